#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <tarn/global_index/bitmap_writer.hpp>
#include <tarn/global_index/btree_builder.hpp>
#include <tarn/global_index/index_type.hpp>

namespace tarn::inline v1 {

/// Builds a bitmap or multivalue global index from rows in any order.
using BitmapGlobalBuilder = SortedIndexBuilder<detail::BitmapGlobalEncoder>;

/// Builds a `btree`, `bitmap` or `multivalue` index, configured by a table's options. For the last,
/// add a row's non-null elements one after another, or `add_null` if it has none.
class ScalarIndexBuilder {
 public:
  static Result<ScalarIndexBuilder> create(std::string_view type, const DataType& column_type,
                                           const Options& options, SortOptions sort = {},
                                           const Context& context = {}) {
    TARN_TRY(const detail::ScalarType known, detail::scalar_type_for(type, column_type));
    const DataType& key_type = detail::key_type_of(column_type);
    ScalarIndexBuilder builder;
    builder.multivalue_ = known.of_elements;
    if (known.layout == detail::ScalarLayout::btree) {
      TARN_TRY(const auto parsed, BTreeWriteOptions::from(options));
      TARN_TRY(builder.btree_, BTreeBuilder::create(key_type, parsed, std::move(sort), context));
    } else {
      TARN_TRY(const auto parsed, BitmapGlobalWriteOptions::from(options, builder.multivalue_));
      TARN_TRY(builder.bitmap_,
               BitmapGlobalBuilder::create(key_type, parsed, std::move(sort), context));
    }
    return builder;
  }

  Status add(const Datum& key, std::uint64_t row_id) {
    count_row(row_id);
    return btree_ ? btree_->add(key, row_id) : bitmap_->add(key, row_id);
  }

  Status add_null(std::uint64_t row_id) {
    count_row(row_id);
    if (multivalue_) return {};
    return btree_ ? btree_->add_null(row_id) : bitmap_->add_null(row_id);
  }

  Result<WrittenIndex> finish(AnySink sink) {
    TARN_TRY(WrittenIndex written, btree_ ? btree_->finish(sink) : bitmap_->finish(sink));
    if (multivalue_) written.row_count = row_count_;
    return written;
  }

 private:
  ScalarIndexBuilder() = default;

  void count_row(std::uint64_t id) { row_count_ += std::exchange(last_id_, id) != id ? 1U : 0U; }

  std::optional<BTreeBuilder> btree_;
  std::optional<BitmapGlobalBuilder> bitmap_;
  bool multivalue_ = false;
  std::uint64_t row_count_ = 0;
  std::uint64_t last_id_ = UINT64_MAX;
};

}  // namespace tarn::inline v1
