#pragma once

#include <tarn/merge/key_reader.hpp>

#include "session.hpp"

namespace tarn_duckdb {

/// Gives a merge the key columns of Parquet files.
class ParquetKeyReader final : public tarn::KeyReader {
 public:
  explicit ParquetKeyReader(const Session& session) : session_(session) {}

  tarn::Status read(const tarn::KeyRead& read, ArrowArrayStream* out) override;

 private:
  const Session& session_;
};

}  // namespace tarn_duckdb
