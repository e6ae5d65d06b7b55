#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <utility>

#include <tarn/file_index/open_payload.hpp>
#include <tarn/global_index/bitmap_reader.hpp>
#include <tarn/global_index/btree_reader.hpp>
#include <tarn/global_index/index_type.hpp>
#include <tarn/index/reader.hpp>

namespace tarn::inline v1 {

/// One `btree`, `bitmap` or `multivalue` file behind one type. Copies share the file. It also reads
/// the `bitmap` files of Paimon 1.4, which hold the payload of a bitmap file index.
class ScalarIndexReader : public IndexReader {
 public:
  static Result<ScalarIndexReader> open(std::string_view type, AnySource source,
                                        const Field& column, const Context& context = {},
                                        const IndexReadOptions& options = {},
                                        IndexFacts facts = {}) {
    TARN_TRY(const detail::ScalarType known, detail::scalar_type_for(type, column.type));
    ScalarIndexReader reader(column, context);
    if (known.layout == detail::ScalarLayout::btree) {
      TARN_TRY(auto btree,
               BTree::open(std::move(source), column, context, options, std::move(facts)));
      reader.btree_ = std::make_shared<const BTree>(std::move(btree));
      return reader;
    }
    auto bitmap = Bitmap::open(source, column, context, options, facts);
    if (bitmap) {
      reader.bitmap_ = std::make_shared<const Bitmap>(*std::move(bitmap));
      return reader;
    }
    if (!known.had_old_layout || facts.meta || bitmap.error().code() != ErrorCode::corrupt) {
      return std::move(bitmap).error();
    }
    TARN_TRY(const bool is_old, is_old_bitmap(source, context));
    if (!is_old) return std::move(bitmap).error();
    TARN_TRY(reader.old_bitmap_, open_payload(type, std::move(source), column.type, context));
    return reader;
  }

  Result<Match> query(const Predicate& predicate) const { return query(predicate, context_); }
  Result<Match> query(const Predicate& predicate, const Context& context) const {
    TARN_TRY(const Filter filter, bind_predicate(predicate, {&column_, 1}, context));
    return query(filter, context);
  }

  /// `filter` must be bound to a schema in which the column has this index's type.
  Result<Match> query(const Filter& filter) const { return query(filter, context_); }
  Result<Match> query(const Filter& filter, const Context& context) const override {
    return evaluate_leaves(filter, [&](const Filter& leaf) -> Result<Match> {
      if (!detail::answers_leaf(column_, leaf)) return Match::unknown();
      if (old_bitmap_) return old_bitmap_->query(leaf.values, context);
      TARN_TRY(RowSet rows,
               btree_ ? btree_->find(leaf.values, context) : bitmap_->find(leaf.values, context));
      return Match::exact(std::move(rows));
    });
  }

  Result<std::optional<IndexCost>> estimate(const Filter& filter,
                                            const Context& context) const override {
    if (old_bitmap_ || !detail::answers_leaf(column_, filter)) return std::nullopt;
    TARN_TRY(const IndexCost cost,
             btree_ ? btree_->estimate(filter.values) : bitmap_->estimate(filter.values, context));
    return cost;
  }

  Result<std::optional<std::uint64_t>> count(const Filter& test,
                                             const Context& context) const override {
    if (old_bitmap_ || !detail::answers_leaf(column_, test)) return std::nullopt;
    TARN_TRY(const std::uint64_t rows,
             btree_ ? btree_->count(test.values, context) : bitmap_->count(test.values, context));
    return rows;
  }

  Result<std::unique_ptr<KeyCursor>> keys(const ColumnFilter& values, KeyWalk walk,
                                          const Context& context) const override {
    if (old_bitmap_) return std::unique_ptr<KeyCursor>();
    return btree_ ? btree_->keys(values, walk, context) : bitmap_->keys(values, walk, context);
  }

  std::optional<std::uint64_t> size_in_bytes() const override {
    if (old_bitmap_) return std::nullopt;
    return sizeof *this + (btree_ ? btree_->size_in_bytes() : bitmap_->size_in_bytes());
  }

 private:
  friend class detail::TopRows;

  using BTree = BTreeReader<AnySource>;
  using Bitmap = BitmapGlobalReader<AnySource>;

  ScalarIndexReader(Field column, const Context& context)
      : column_(std::move(column)), context_(context) {}

  /// The old format starts with its version, 1 or 2, and a row count. So would the new one, were it
  /// cut short, but there the count would read as 0.
  static Result<bool> is_old_bitmap(const AnySource& source, const Context& context) {
    if (source.size() < 9) return false;
    const Extent extents[] = {{0, 5}, {source.size() - 4, 4}};
    TARN_TRY(const auto ends, read_extents(source, extents, context));
    const Bytes head = ends[0].bytes;
    return !BitmapGlobalFooter::recognises(ends[1].bytes) &&
           (head[0] == std::byte{1} || head[0] == std::byte{2}) &&
           detail::load_be<std::int32_t>(&head[1]) > 0;
  }

  Status offer_to(detail::TopRows& best, const Context& context) const {
    if (old_bitmap_)
      return detail::unsupported("a bitmap index of Paimon 1.4 cannot order its rows");
    return btree_ ? best.take_from(*btree_, context) : best.take_from(*bitmap_, context);
  }

  Field column_;
  Context context_;
  std::shared_ptr<const BTree> btree_;
  std::shared_ptr<const Bitmap> bitmap_;
  std::shared_ptr<const PayloadReader> old_bitmap_;
};

}  // namespace tarn::inline v1
