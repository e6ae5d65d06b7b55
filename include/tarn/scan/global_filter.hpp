#pragma once

#include <cstdint>
#include <string>

#include <tarn/global_index/scalar_index.hpp>
#include <tarn/scan/bounds.hpp>
#include <tarn/table/coverage.hpp>

namespace tarn::inline v1 {

/// What one column's global indexes were worth to a query.
struct IndexUse {
  std::string column{};
  /// Of the rows in the partitions that the query left, those that a usable index covers.
  std::uint64_t rows_covered = 0;
  std::uint64_t rows_unindexed = 0;
  std::uint64_t files_current = 0;
  std::uint64_t files_outdated = 0;

  friend bool operator==(const IndexUse&, const IndexUse&) = default;
};

}  // namespace tarn::inline v1
