#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tarn/global_index/scalar_index.hpp>
#include <tarn/scan/bounds.hpp>
#include <tarn/table/coverage.hpp>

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

}  // namespace tarn::inline v1
