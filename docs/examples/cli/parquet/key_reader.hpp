#pragma once

#include <memory>
#include <utility>

#include <tarn/merge.hpp>

#include "arrow_bridge.hpp"
#include "reader.hpp"

namespace cli {

/// Gives a merge the key columns of a table's data files.
class DataKeyReader final : public tarn::KeyReader {
 public:
  explicit DataKeyReader(const ReadSettings& settings) : settings_(settings) {}

  tarn::Status read(const tarn::KeyRead& read, ArrowArrayStream* out) override {
    TARN_TRY(auto reader, GroupReader::open(read, settings_));
    return from_arrow(arrow::ExportRecordBatchReader(std::move(reader), out));
  }

 private:
  ReadSettings settings_;
};

}  // namespace cli
