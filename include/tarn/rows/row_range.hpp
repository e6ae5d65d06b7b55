#pragma once

#include <cstdint>

namespace tarn::inline v1 {

/// Row ids from `first` to `last`, both inclusive, as Paimon states them.
struct RowRange {
  std::uint64_t first = 0;
  std::uint64_t last = 0;

  std::uint64_t size() const { return last - first + 1; }
  friend bool operator==(RowRange, RowRange) = default;
};

/// Java's ids are signed, so no file may hold a larger one.
inline constexpr std::uint64_t max_row_id = INT64_MAX;

}  // namespace tarn::inline v1
