#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tarn/table/column_reader.hpp>
#include <tarn/table/index_family.hpp>

namespace tarn::inline v1 {

/// All that a worker needs to build one payload.
struct ShardTask {
  IndexDefinition definition;
  BinaryRow partition{};
  std::int32_t bucket = 0;
  RowRange rows{};
  std::vector<ColumnSlice> slices{};  ///< They make up `rows`, in order.
  std::int64_t snapshot_id = 0;       ///< What it was planned from.
  std::int64_t schema_id = 0;
  std::string folder{};      ///< For the payload.
  bool is_external = false;  ///< Whether `folder` is other than the table's own.
  std::string job{};  ///< Empty, or from `new_job_id`. It becomes part of the payload's name.
  /// As `slices`, for each of `IndexDefinition::extra_columns`.
  std::vector<std::vector<ColumnSlice>> extra_slices{};

  friend bool operator==(const ShardTask&, const ShardTask&) = default;
};

/// Changes to publish as one snapshot, directly after the one that they were planned from.
struct MaintenancePlan {
  std::int64_t snapshot_id = 0;
  std::int64_t schema_id = 0;
  std::vector<ShardTask> tasks{};
  std::vector<IndexEntry> retired{};
  /// Rows that no index can cover, because their files keep row ids in a column. Compaction and
  /// updates make such files in a table without data evolution.
  std::uint64_t rows_without_ids = 0;
  /// Tells the snapshot and the schema from others that get their ids after a rollback or a
  /// fast-forward. If it is empty, as in a message of version 1, only the ids are compared.
  std::string base_fingerprint{};
  /// Entries to list in place of those with the same files, as if built from this plan's snapshot.
  /// They then outlast the history that shows them current: see `IndexRun::rests_on_history`.
  std::vector<IndexEntry> renewed{};
  /// For whoever runs it: what is repaired and why, options that look wrong, and what a column's
  /// first index changes for other engines. Each is one line.
  std::vector<std::string> notes{};

  bool empty() const { return tasks.empty() && retired.empty() && renewed.empty(); }
  friend bool operator==(const MaintenancePlan&, const MaintenancePlan&) = default;
};

}  // namespace tarn::inline v1
