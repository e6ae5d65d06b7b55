#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/compute/api_vector.h>
#include <arrow/compute/cast.h>
#include <arrow/datum.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/schema.h>
#include <parquet/column_reader.h>
#include <parquet/exception.h>
#include <parquet/file_reader.h>

#include "arrow_cell.hpp"
#include "data_file.hpp"
#include "parquet_maps.hpp"

namespace cli {

class ParquetReader final : public FileReader {
 public:
  /// It fetches the first row groups too, if they are small.
  static tarn::Result<std::unique_ptr<FileReader>> open(const FileRead& read,
                                                        const ReadSettings& settings) {
    auto out = std::make_unique<ParquetReader>();
    out->rows_ = read.rows;
    out->piece_size_ = settings.piece_size;
    TARN_TRY(out->builder_, BatchBuilder::of(read.columns));
    TARN_TRY(out->bytes_, DataFile::open(read.file, settings.context));
    TARN_CHECK(guarded([&] { return out->read_footer(); }));
    return out;
  }

  tarn::Result<BatchPointer> next() override {
    TARN_TRY(const BatchPointer stored, guarded([&] { return next_batch(); }));
    if (!stored) return BatchPointer();
    arrow::ArrayVector ready;
    for (const auto& array : stored->columns()) {
      const std::size_t column = ready.size();
      TARN_TRY(ready.emplace_back(), as_it_is(column, array));
      for (std::int64_t row = 0; !ready.back() && row < array->length(); ++row) {
        TARN_CHECK(builder_.add(column, ArrowCell(*array, row)));
      }
    }
    return builder_.finish(std::move(ready));
  }

 private:
  /// How much is fetched before it is needed. A scan has several files open, each with this much.
  static constexpr std::int64_t read_ahead = 8 << 20;

  /// Parts of the Parquet library throw on a damaged file.
  template <class Step>
  static std::invoke_result_t<Step> guarded(const Step& step) {
    try {
      return step();
    } catch (const parquet::ParquetException& error) {
      return tarn::Error(tarn::ErrorCode::corrupt, error.what());
    }
  }

  /// Null if the values must be converted one by one.
  tarn::Result<std::shared_ptr<arrow::Array>> as_it_is(
      std::size_t column, const std::shared_ptr<arrow::Array>& array) const {
    const auto& type = builder_.schema()->fields()[column]->type();
    if (!builder_.columns()[column].is_verbatim()) return nullptr;
    if (array->type()->Equals(type)) return array;
    const bool is_vector = type->id() == arrow::Type::FIXED_SIZE_LIST &&
                           array->type_id() == arrow::Type::LIST && array->null_count() == 0 &&
                           array->type()->field(0)->type()->Equals(type->field(0)->type());
    if (!is_vector) return nullptr;
    return from_arrow(arrow::compute::Cast(*array, type));
  }

  tarn::Status read_footer() {
    // Arrow keeps a page of each column chunk, and reads ahead only where `bytes_` may not.
    parquet::ReaderProperties decoding;
    decoding.enable_buffered_stream();
    if (piece_size_) decoding.set_buffer_size(*piece_size_);
    parquet::ArrowReaderProperties properties;
    properties.set_batch_size(rows_in_batch);
    properties.set_pre_buffer(false);
    parquet::arrow::FileReaderBuilder builder;
    TARN_CHECK(from_arrow(builder.Open(bytes_, decoding)));
    metadata_ = builder.raw_reader()->metadata();
    allow_optional_map_keys(*metadata_);
    TARN_TRY(file_, from_arrow(builder.properties(properties)->Build()));
    std::uint64_t stored_rows = 0;
    for (int i = 0; i < metadata_->num_row_groups(); ++i) stored_rows += rows_in_group(i);
    if (stored_rows != rows_.row_count()) {
      return wrong_row_count(std::to_string(stored_rows), rows_.row_count());
    }
    TARN_CHECK(find_leaves());
    return fetch_row_groups(0, 0);
  }

  tarn::Result<BatchPointer> next_batch() {
    // A row group is left as soon as it has no more selected rows.
    while (rows_.count_in(position_, group_end_ - position_) != 0 || next_row_group()) {
      if (!batches_) TARN_CHECK(open_row_group());
      TARN_TRY(BatchPointer batch, from_arrow(batches_->Next()));
      if (!batch) return tarn::Error(tarn::ErrorCode::corrupt, "a row group is truncated");
      const auto size = static_cast<std::size_t>(batch->num_rows());
      const std::uint64_t first = std::exchange(position_, position_ + size);
      const std::uint64_t selected = rows_.count_in(first, size);
      if (selected == size) return batch;
      if (selected == 0) continue;

      const RowMask bits(rows_, first, size);
      const arrow::BooleanArray mask(batch->num_rows(), arrow::Buffer::Wrap(bits.words));
      TARN_TRY(const arrow::Datum kept, from_arrow(arrow::compute::Filter(batch, mask)));
      return kept.record_batch();
    }
    return BatchPointer();
  }

  std::uint64_t rows_in_group(int group) const {
    return static_cast<std::uint64_t>(metadata_->RowGroup(group)->num_rows());
  }

  tarn::Status find_leaves() {
    std::map<std::string_view, const parquet::arrow::SchemaField*> stored;
    for (const auto& field : file_->manifest().schema_fields)
      stored.emplace(field.field->name(), &field);
    for (const tarn::ValueRecipe& column : builder_.columns()) {
      const auto found = stored.find(column.stored->name);
      if (found == stored.end()) return not_stored(column.stored->name);
      add_leaves(*found->second);
    }
    return {};
  }

  void add_leaves(const parquet::arrow::SchemaField& field) {
    if (field.is_leaf()) leaves_.push_back(field.column_index);
    for (const auto& child : field.children) add_leaves(child);
  }

  /// Moves to the next row group that has a selected row.
  bool next_row_group() {
    batches_.reset();
    while (row_group_ + 1 < metadata_->num_row_groups()) {
      position_ = group_end_;
      group_end_ += rows_in_group(++row_group_);
      if (rows_.count_in(position_, group_end_ - position_) != 0) return true;
    }
    return false;
  }

  /// Fetches the wanted columns of the row groups from `group` on that have selected rows: the
  /// current one in any case, and others as far as `read_ahead` goes. `group` starts at
  /// `first_row`.
  tarn::Status fetch_row_groups(int group, std::uint64_t first_row) {
    const auto ranges_of = [&](const std::vector<int>& groups) {
      return from_arrow(
          file_->parquet_reader()->GetReadRanges(groups, leaves_, bytes_->gap(), INT64_MAX));
    };
    std::vector<int> groups;
    std::int64_t size = 0;
    for (; group < metadata_->num_row_groups(); first_row += rows_in_group(group++)) {
      if (rows_.count_in(first_row, rows_in_group(group)) == 0) continue;
      TARN_TRY(const auto ranges, ranges_of({group}));
      for (const arrow::io::ReadRange& range : ranges) size += range.length + bytes_->gap();
      if (size > piece_size_.value_or(read_ahead) && group != row_group_) break;
      groups.push_back(group);
    }
    fetched_end_ = group;
    TARN_TRY(const auto ranges, ranges_of(groups));
    return bytes_->fetch(ranges, piece_size_);
  }

  tarn::Status open_row_group() {
    if (row_group_ >= fetched_end_) TARN_CHECK(fetch_row_groups(row_group_, position_));
    for (const int leaf : leaves_) {
      const parquet::ColumnDescriptor& column = *metadata_->schema()->Column(leaf);
      if (column.physical_type() != parquet::Type::INT96 || fits_nanoseconds(leaf)) continue;
      return tarn::Error(tarn::ErrorCode::unsupported,
                         "the column " + tarn::quote(column.name()) +
                             " has timestamps outside the years 1678 to 2261, which Arrow's "
                             "nanoseconds cannot hold");
    }
    if (piece_size_) file_->set_batch_size(rows_in(*piece_size_));
    TARN_TRY(batches_, from_arrow(file_->GetRecordBatchReader({row_group_}, leaves_)));
    return {};
  }

  /// About how many rows of the present row group decode to `size` bytes, up to a usual batch.
  std::int64_t rows_in(std::int64_t size) const {
    const auto group = metadata_->RowGroup(row_group_);
    double total = 1;
    for (const int leaf : leaves_) {
      total += std::abs(static_cast<double>(group->ColumnChunk(leaf)->total_uncompressed_size()));
    }
    const double rows = static_cast<double>(size) / total * static_cast<double>(group->num_rows());
    return static_cast<std::int64_t>(std::clamp<double>(rows, 1, rows_in_batch));
  }

  /// Arrow would wrap such values around without a word.
  bool fits_nanoseconds(int leaf) const {
    constexpr std::int64_t batch = 1024;
    constexpr std::int64_t most_days = INT64_MAX / parquet::kNanosecondsPerDay - 1;
    const auto reader = std::static_pointer_cast<parquet::Int96Reader>(
        file_->parquet_reader()->RowGroup(row_group_)->Column(leaf));
    std::vector<std::int16_t> definitions(batch);
    std::vector<std::int16_t> repetitions(batch);
    std::vector<parquet::Int96> values(batch);
    const auto fits = [](const parquet::Int96& value) {
      return std::abs(std::int64_t{value.value[2]} - parquet::kJulianToUnixEpochDays) <= most_days;
    };
    for (std::int64_t count = 0; reader->HasNext();) {
      reader->ReadBatch(batch, definitions.data(), repetitions.data(), values.data(), &count);
      if (!std::all_of(values.begin(), values.begin() + count, fits)) return false;
    }
    return true;
  }

  BatchBuilder builder_;
  tarn::RowSelection rows_;
  std::optional<std::int64_t> piece_size_;
  std::shared_ptr<DataFile> bytes_;
  std::unique_ptr<parquet::arrow::FileReader> file_;
  std::shared_ptr<parquet::FileMetaData> metadata_;
  std::vector<int> leaves_;
  std::unique_ptr<arrow::RecordBatchReader> batches_;
  int row_group_ = -1;
  int fetched_end_ = 0;  // the first row group that has not been fetched
  std::uint64_t position_ = 0;
  std::uint64_t group_end_ = 0;
};

}  // namespace cli
