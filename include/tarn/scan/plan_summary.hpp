#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tarn/scan/split_plan.hpp>

namespace tarn::inline v1 {

/// A payload that a query opened and could not use, so that its run's rows count as unindexed.
struct UnusableIndex {
  std::string path{};
  std::string reason{};  ///< Its keys are out of order, or it needs what tarn lacks.

  friend bool operator==(const UnusableIndex&, const UnusableIndex&) = default;
};

/// What one column's global indexes were worth to a query.
struct IndexUse {
  std::string column{};  ///< For a composite key, its columns between commas.
  /// Of the rows in the partitions that the query left, those that a usable index covers.
  std::uint64_t rows_covered = 0;
  std::uint64_t rows_unindexed = 0;
  std::uint64_t files_current = 0;
  std::uint64_t files_outdated = 0;
  std::vector<UnusableIndex> unusable{};  ///< At most one for each run.

  friend bool operator==(const IndexUse&, const IndexUse&) = default;
};

/// What planning a query took, and what it saved. Later releases add members.
struct PlanSummary {
  /// `by_row_ids` is the work of the global indexes. The rows of skipped manifests, here and in
  /// `indexes`, are estimated from their bounds and the snapshot's total. `selected()` is exact.
  PrunedRows pruned{};
  std::vector<IndexUse> indexes{};
  std::uint64_t files_in_table = 0;
  std::uint64_t files_to_read = 0;
  /// Read, in whole or in part, from storage or from the cache. Both are 0 for a `TableView`.
  std::uint64_t manifests_read = 0;
  std::uint64_t manifests_skipped = 0;
  /// Tests put to a run of a global index, and those left to the host as too costly.
  std::uint64_t lookups = 0;
  std::uint64_t lookups_declined = 0;
  /// Records of a primary-key table that no reader sees until a compaction, in the buckets that the
  /// query asks for. They are part of `pruned.by_partition`.
  std::uint64_t rows_awaiting_compaction = 0;
  /// Of the selected rows, those that a limit then spared. `files_to_read` leaves out their files.
  std::uint64_t rows_past_limit = 0;
};

}  // namespace tarn::inline v1
