#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include <tarn/table.hpp>

#include "arrow_bridge.hpp"
#include "reader.hpp"

namespace cli {

/// Gives tarn a column's values from a table's data files, a piece at a time.
class DataColumnReader final : public tarn::ColumnReader {
 public:
  /// About what one stream takes: a piece as it is stored, a page, and a piece as it is decoded.
  static constexpr std::uint64_t memory_per_stream = 4 << 20;

  explicit DataColumnReader(const ReadSettings& settings) : settings_(settings) {
    settings_.piece_size = 1 << 20;
  }

  tarn::Status read(const tarn::Field& column, const tarn::ColumnSlice& slice,
                    ArrowArrayStream* out) override {
    TARN_TRY(auto reader, GroupReader::open(column, slice, settings_));
    return from_arrow(arrow::ExportRecordBatchReader(std::move(reader), out));
  }

 private:
  ReadSettings settings_;
};

}  // namespace cli
