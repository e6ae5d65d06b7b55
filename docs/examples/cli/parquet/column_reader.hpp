#pragma once

#include <memory>
#include <utility>

#include <tarn/table.hpp>

#include "reader.hpp"

namespace cli {

/// Gives tarn a column's values from Parquet files.
class ParquetColumnReader final : public tarn::ColumnReader {
 public:
  /// The files come from `context.files`.
  explicit ParquetColumnReader(const tarn::Context& context) : context_(context) {}

  tarn::Status read(const tarn::Field& column, const tarn::ColumnSlice& slice,
                    ArrowArrayStream* out) override {
    // The slice, as a plan of one file with one column.
    const tarn::RowRange positions{slice.first_position,
                                   slice.first_position + slice.rows.size() - 1};
    const auto rows =
        tarn::RowSelection::of(slice.file_row_count, tarn::RowSet::of_range(positions));
    const auto stored = [&](std::int64_t id) {
      return std::make_shared<const tarn::TableSchema>(
          tarn::TableSchema{id, {slice.stored_column}});
    };
    const tarn::Split split{
        .data_files = {{.file_size = slice.file_size, .row_count = slice.file_row_count}}};
    const tarn::SplitPlan plan{{{slice.path, rows, false, {column.id}}}, {{{0}, rows}}};
    TARN_TRY(auto reader,
             GroupReader::open(stored, split, plan, plan.groups[0], {column}, context_));
    return from_arrow(arrow::ExportRecordBatchReader(std::move(reader), out));
  }

 private:
  tarn::Context context_;
};

}  // namespace cli
