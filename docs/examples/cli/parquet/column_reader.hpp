#pragma once

#include <memory>
#include <utility>

#include <tarn/table.hpp>

#include "arrow_bridge.hpp"
#include "reader.hpp"

namespace cli {

/// Gives tarn a column's values from a table's data files.
class DataColumnReader final : public tarn::ColumnReader {
 public:
  explicit DataColumnReader(const ReadSettings& settings) : settings_(settings) {}

  tarn::Status read(const tarn::Field& column, const tarn::ColumnSlice& slice,
                    ArrowArrayStream* out) override {
    TARN_TRY(auto reader, GroupReader::open(column, slice, settings_));
    return from_arrow(arrow::ExportRecordBatchReader(std::move(reader), out));
  }

 private:
  ReadSettings settings_;
};

}  // namespace cli
