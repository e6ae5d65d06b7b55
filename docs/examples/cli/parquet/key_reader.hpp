#pragma once

#include <memory>
#include <utility>

#include <tarn/merge.hpp>

#include "arrow_bridge.hpp"
#include "reader.hpp"
#include "s3_file_system.hpp"

namespace cli {

/// Gives a merge the key columns of a table's data files.
class DataKeyReader final : public tarn::KeyReader {
 public:
  explicit DataKeyReader(const ReadSettings& settings) : settings_(settings) {}

  tarn::Status read(const tarn::KeyRead& read, ArrowArrayStream* out) override {
    // A merge has a file of each run open, so none may hold a whole row group.
    ReadSettings settings = settings_;
    settings.piece_size = is_s3_path(read.path) ? 8 << 20 : 256 << 10;
    TARN_TRY(auto reader, GroupReader::open(read, settings));
    return from_arrow(arrow::ExportRecordBatchReader(std::move(reader), out));
  }

 private:
  ReadSettings settings_;
};

}  // namespace cli
