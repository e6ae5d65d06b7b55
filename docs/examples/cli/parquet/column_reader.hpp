#pragma once

#include <memory>
#include <string>

#include <parquet/exception.h>

#include <tarn/table/column_reader.hpp>

#include "reader.hpp"

namespace cli {

/// Gives tarn a column's values from Parquet files.
class ParquetColumnReader final : public tarn::ColumnReader {
 public:
  tarn::Status read(const tarn::Field& column, const tarn::ColumnSlice& slice,
                    ArrowArrayStream* out) override {
    // The slice, as a plan of one file with one column.
    const tarn::RowRange positions{slice.first_position,
                                   slice.first_position + slice.rows.size() - 1};
    const auto rows =
        tarn::RowSelection::of(slice.file_row_count, tarn::RowSet::of_range(positions));
    const tarn::TableSchema stored{0, {slice.stored_column}};
    const tarn::Split split{.data_files = {{.row_count = slice.file_row_count}}};
    const tarn::SplitPlan plan{{{slice.path, rows, false, {column.id}}}, {{{0}, rows}}};
    TARN_TRY(auto reader, GroupReader::open({&stored, 1}, split, plan, plan.groups[0], {column}));
    return from_arrow(arrow::ExportRecordBatchReader(std::make_shared<Guarded>(reader), out));
  }

 private:
  /// Parts of the Parquet library throw on a damaged file, which must not cross Arrow's C
  /// interface.
  struct Guarded final : arrow::RecordBatchReader {
    explicit Guarded(std::shared_ptr<GroupReader> reader) : inner(std::move(reader)) {}

    std::shared_ptr<arrow::Schema> schema() const override { return inner->schema(); }
    arrow::Status ReadNext(BatchPointer* batch) override {
      try {
        return inner->ReadNext(batch);
      } catch (const parquet::ParquetException& error) {
        return arrow::Status::Invalid(error.what());
      }
    }

    std::shared_ptr<GroupReader> inner;
  };
};

}  // namespace cli
