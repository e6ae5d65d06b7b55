#pragma once

#include <memory>
#include <string_view>
#include <utility>

#include <tarn/global_index/bitmap_reader.hpp>
#include <tarn/global_index/btree_reader.hpp>
#include <tarn/global_index/index_type.hpp>

namespace tarn::inline v1 {

/// One `btree`, `bitmap` or `multivalue` file behind one type. Copies share the file.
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
    } else {
      TARN_TRY(auto bitmap, Bitmap::open(std::move(source), column, context, options));
      reader.bitmap_ = std::make_shared<const Bitmap>(std::move(bitmap));
    }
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
      TARN_TRY(RowSet rows,
               btree_ ? btree_->find(leaf.values, context_) : bitmap_->find(leaf.values, context_));
      return Match::exact(std::move(rows));
    });
  }

  /// For tarn's own use.
  Status offer_to(detail::TopRows& best) const {
    return btree_ ? btree_->offer_to(best, context_) : bitmap_->offer_to(best, context_);
  }

 private:
  using BTree = BTreeReader<AnySource>;
  using Bitmap = BitmapGlobalReader<AnySource>;

  ScalarIndexReader(Field column, const Context& context)
      : column_(std::move(column)), context_(context) {}

  Field column_;
  Context context_;
  std::shared_ptr<const BTree> btree_;
  std::shared_ptr<const Bitmap> bitmap_;
};

}  // namespace tarn::inline v1
