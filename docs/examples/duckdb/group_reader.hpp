#pragma once

// Reads a group: the selected rows of files that each hold some of their columns.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <duckdb/planner/table_filter_state.hpp>

#include "parquet_file.hpp"

namespace tarn_duckdb {

/// A column of a scan.
struct ScanColumn {
  /// Its value where no file has one: a NULL of its type, unless it is not one of the table's.
  Value fallback;
  std::optional<std::size_t> stored{};  ///< Its place in `Group::columns`.
  bool is_output = true;
  const duckdb::TableFilter* filter = nullptr;
  /// Whether the filter can be left out for a group that tarn says needs none.
  bool is_filter_settled = false;
};

/// One thread's share of a group: ranges of rows that lie in one row group of each file.
using Piece = std::vector<tarn::RowRange>;

/// A group's open files. Threads may share it.
class OpenGroup {
 public:
  OpenGroup(const Session& session, Group group, std::span<const ScanColumn> columns);

  /// Row groups without a selected row are in none of them.
  const std::vector<Piece>& pieces() const { return pieces_; }
  std::size_t row_group_count() const;

 private:
  friend class GroupCursor;

  struct File {
    std::unique_ptr<ParquetFile> parquet;
    duckdb::vector<duckdb::column_t> columns;
    duckdb::TableFilterSet filters;
  };
  struct Source {
    std::size_t file;
    std::size_t place;  ///< Among the columns that are read from that file.
    const tarn::ValueRecipe* recipe;
  };
  struct Column {
    Value fallback;
    std::vector<Source> sources{};
    bool is_as_stored = false;
    const duckdb::TableFilter* late_filter = nullptr;  ///< One that no file's reader applies.
  };

  void add_column(const ScanColumn& wanted);
  Source add_source(const StoredColumn& stored);
  void cut_pieces(const std::vector<tarn::RowRange>& ranges);

  const Session& session_;
  Group group_;
  std::vector<File> files_;  // those of `group_`, of which only the needed ones are open
  /// The file whose reader masks and filters the rows. The others read the rows that it keeps.
  std::optional<std::size_t> lead_;
  std::vector<Column> columns_;
  std::vector<Piece> pieces_;
};

/// One thread's reader of a group.
class GroupCursor {
 public:
  explicit GroupCursor(std::shared_ptr<const OpenGroup> group);

  const OpenGroup& group() const { return *group_; }
  /// Goes to one of the group's pieces. False if nothing of it need be read from a file.
  bool start(const Piece& piece);
  /// The piece's next rows that pass the filters, in all the scan's columns. Null at its end.
  DataChunk* next();

 private:
  idx_t read_files();
  void assemble(idx_t count);
  idx_t apply_late_filters(idx_t count);

  std::shared_ptr<const OpenGroup> group_;
  ClientContext& context_;
  std::vector<std::unique_ptr<ParquetCursor>> files_;
  std::vector<duckdb::unique_ptr<duckdb::TableFilterState>> filter_states_;
  DataChunk rows_;
  bool is_reading_ = false;
  std::uint64_t rows_left_ = 0;  // where no file is needed
};

}  // namespace tarn_duckdb
