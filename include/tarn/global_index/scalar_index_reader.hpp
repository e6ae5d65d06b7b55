#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include <tarn/file_index/open_payload.hpp>
#include <tarn/global_index/bitmap_reader.hpp>
#include <tarn/global_index/btree_reader.hpp>
#include <tarn/global_index/index_type.hpp>

namespace tarn::inline v1 {

/// One `btree`, `bitmap` or `multivalue` file behind one type. Copies share the file. It also reads
/// the `bitmap` files of Paimon 1.4, which hold the payload of a bitmap file index.
class ScalarIndexReader {
 public:
  static Result<ScalarIndexReader> open(std::string_view type, AnySource source,
                                        const Field& column, const Context& context = {},
                                        const IndexReadOptions& options = {},
                                        IndexFacts facts = {}) {
    TARN_CHECK(detail::check_index_type(type, column.type));
    ScalarIndexReader reader(column, context);
    if (type == "btree") {
      TARN_TRY(auto btree,
               BTree::open(std::move(source), column, context, options, std::move(facts)));
      reader.btree_ = std::make_shared<const BTree>(std::move(btree));
      return reader;
    }
    auto bitmap = Bitmap::open(source, column, context, options);
    if (bitmap) {
      reader.bitmap_ = std::make_shared<const Bitmap>(*std::move(bitmap));
      return reader;
    }
    if (type != "bitmap" || facts.meta || bitmap.error().code() != ErrorCode::corrupt ||
        !is_old_bitmap(source, context)) {
      return std::move(bitmap).error();
    }
    TARN_TRY(reader.old_bitmap_, open_payload(type, std::move(source), column.type, context));
    return reader;
  }

  Result<Match> query(const Predicate& predicate) const {
    TARN_TRY(const Filter filter, bind_predicate(predicate, {&column_, 1}, context_));
    return query(filter);
  }

  /// `filter` must be bound to a schema in which the column has this index's type.
  Result<Match> query(const Filter& filter) const {
    return evaluate_leaves(filter, [&](const Filter& leaf) -> Result<Match> {
      if (!detail::answers_leaf(column_, leaf)) return Match::unknown();
      if (old_bitmap_) return old_bitmap_->query(leaf.values);
      TARN_TRY(RowSet rows,
               btree_ ? btree_->find(leaf.values, context_) : bitmap_->find(leaf.values, context_));
      return Match::exact(std::move(rows));
    });
  }

  /// For tarn's own use.
  Status offer_to(detail::TopRows& best) const {
    if (old_bitmap_)
      return detail::unsupported("a bitmap index of Paimon 1.4 cannot order its rows");
    return btree_ ? btree_->offer_to(best, context_) : bitmap_->offer_to(best, context_);
  }

 private:
  using BTree = BTreeReader<AnySource>;
  using Bitmap = BitmapGlobalReader<AnySource>;

  ScalarIndexReader(Field column, const Context& context)
      : column_(std::move(column)), context_(context) {}

  /// The old format starts with its version, 1 or 2, and a row count. So would the new one, were it
  /// cut short, but there the count would read as 0.
  static bool is_old_bitmap(const AnySource& source, const Context& context) {
    if (source.size() < 9) return false;
    const auto head = read_extent(source, {0, 5}, context);
    const auto tail = read_extent(source, {source.size() - 4, 4}, context);
    return head && tail && !BitmapGlobalFooter::recognises(tail->bytes) &&
           (head->bytes[0] == std::byte{1} || head->bytes[0] == std::byte{2}) &&
           detail::load_be<std::int32_t>(&head->bytes[1]) > 0;
  }

  Field column_;
  Context context_;
  std::shared_ptr<const BTree> btree_;
  std::shared_ptr<const Bitmap> bitmap_;
  std::shared_ptr<const PayloadReader> old_bitmap_;
};

}  // namespace tarn::inline v1
