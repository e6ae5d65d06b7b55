#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tarn/io/file_system.hpp>

#include "common.hpp"

namespace tarn_duckdb {

/// A connection's file system, with its secrets and its limits on access, as tarn's. Each call
/// throws if the query has been interrupted.
class Storage final : public tarn::FileSystem {
 public:
  explicit Storage(ClientContext& context) : context_(context) {}

  tarn::Result<tarn::AnySource> open(const std::string& path) override;
  tarn::Result<std::vector<std::string>> list(const std::string& path) override;
  /// Runs a batch side by side, on DuckDB's pool for I/O.
  std::optional<std::vector<tarn::Result<tarn::Buffer>>> read_files(
      std::span<const tarn::FileRead> reads, const tarn::Context& context) override;

 private:
  ClientContext& context_;
};

}  // namespace tarn_duckdb
