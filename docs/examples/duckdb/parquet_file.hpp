#pragma once

// DuckDB's own Parquet reader, driven by tarn's selections.

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <duckdb/common/multi_file/multi_file_data.hpp>
#include <duckdb/planner/table_filter_set.hpp>

#include "common.hpp"
#include "planning.hpp"
#include "session.hpp"

namespace duckdb {
class ParquetReader;
struct ParquetReaderScanState;
}  // namespace duckdb

namespace tarn_duckdb {

/// An open data file. After `select`, threads may share it.
class ParquetFile {
 public:
  ParquetFile(const Session& session, DataFile file);

  /// The number of the top-level column with this name, which the file must have.
  idx_t column_named(const std::string& name) const;
  const LogicalType& type_of(idx_t column) const { return types_[column]; }

  /// Chooses the columns, the filters on them by their places among those, and any mask of rows.
  void select(const duckdb::vector<duckdb::column_t>& columns, duckdb::TableFilterSet& filters,
              const std::optional<tarn::RowSelection>& mask);

  /// The first row of each row group, and then the number of rows.
  const std::vector<std::uint64_t>& row_group_starts() const { return starts_; }

 private:
  friend class ParquetCursor;

  const Session& session_;
  DataFile file_;
  duckdb::vector<duckdb::Identifier> names_;
  duckdb::vector<LogicalType> types_;
  duckdb::vector<LogicalType> selected_types_;
  std::vector<std::uint64_t> starts_;
  bool has_cached_footer_ = false;
  duckdb::unique_ptr<duckdb::FunctionData> bound_;
  std::unique_ptr<duckdb::DeleteFilter> mask_;
  duckdb::unique_ptr<duckdb::GlobalTableFunctionState> state_;
  duckdb::ParquetReader* reader_ = nullptr;  // in `state_`
};

/// Consecutive rows of a file, and which of them a cursor has kept.
struct Window {
  std::uint64_t first = 0;
  idx_t size = 0;
  const duckdb::SelectionVector* kept = nullptr;
  idx_t kept_count = 0;
};

/// One thread's place in a file.
class ParquetCursor {
 public:
  explicit ParquetCursor(const ParquetFile& file);

  /// Goes to some ascending ranges of rows, which lie in one row group. Pages outside them are
  /// skipped. False if the filters rule them all out.
  bool start(std::span<const tarn::RowRange> ranges);
  /// Reads the next rows that pass the mask and the filters. Nothing at the end of the ranges.
  std::optional<Window> next();
  /// Reads the rows that another file's cursor has just kept. Use it in place of `next`.
  void follow(const Window& window);

  DataChunk& chunk() { return chunk_; }

 private:
  duckdb::ParquetReaderScanState& scan_state();
  void read_only_wanted_pages();

  const ParquetFile& file_;
  ClientContext& context_;
  duckdb::unique_ptr<duckdb::GlobalTableFunctionState> counters_;
  duckdb::unique_ptr<duckdb::LocalTableFunctionState> state_;
  DataChunk chunk_;
};

}  // namespace tarn_duckdb
