#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include <tarn/rows/row_range.hpp>

// Sets of row ids as lists of ranges. Metadata has few ranges, each of any size, so these cost in
// proportion to the files, where a bitmap would cost in proportion to the rows.

namespace tarn::inline v1::detail {

/// Ascending ranges that neither overlap nor touch.
using RangeList = std::vector<RowRange>;

inline bool overlap(RowRange a, RowRange b) { return a.first <= b.last && b.first <= a.last; }

/// The ranges must overlap.
inline RowRange intersection(RowRange a, RowRange b) {
  return {std::max(a.first, b.first), std::min(a.last, b.last)};
}

inline RangeList merged_ranges(std::vector<RowRange> ranges) {
  std::sort(ranges.begin(), ranges.end(), [](RowRange a, RowRange b) { return a.first < b.first; });
  RangeList out;
  for (const RowRange range : ranges) {
    if (out.empty() || range.first > out.back().last + 1) out.push_back(range);
    out.back().last = std::max(out.back().last, range.last);
  }
  return out;
}

/// Those of `items` that overlap `window`. Their ranges must ascend and be disjoint.
template <class T>
std::span<const T> overlapping(const std::vector<T>& items, RowRange window, auto&& range_of) {
  const auto first = std::partition_point(items.begin(), items.end(), [&](const T& item) {
    return range_of(item).last < window.first;
  });
  const auto end = std::partition_point(
      first, items.end(), [&](const T& item) { return range_of(item).first <= window.last; });
  return {first, end};
}

inline std::span<const RowRange> overlapping(const RangeList& list, RowRange window) {
  return overlapping(list, window, [](RowRange range) { return range; });
}

inline RangeList ranges_within(const RangeList& list, RowRange window) {
  RangeList out;
  for (const RowRange range : overlapping(list, window)) out.push_back(intersection(range, window));
  return out;
}

inline RangeList ranges_without(const RangeList& list, const RangeList& removed) {
  RangeList out;
  for (RowRange rest : list) {
    for (const RowRange hole : overlapping(removed, rest)) {
      if (hole.first > rest.first) out.push_back({rest.first, hole.first - 1});
      rest.first = hole.last + 1;
    }
    if (rest.first <= rest.last) out.push_back(rest);
  }
  return out;
}

}  // namespace tarn::inline v1::detail
