#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/rows/row_range.hpp>

// Sets of row ids as lists of ranges. Metadata has few ranges, each of any size, so these cost in
// proportion to the files, where a bitmap would cost in proportion to the rows.

namespace tarn::inline v1::detail {

/// Ascending ranges that neither overlap nor touch.
using RangeList = std::vector<RowRange>;

inline constexpr RowRange every_row_id{0, max_row_id};

inline bool overlap(RowRange a, RowRange b) { return a.first <= b.last && b.first <= a.last; }

/// The ranges must overlap.
inline RowRange intersection(RowRange a, RowRange b) {
  return {std::max(a.first, b.first), std::min(a.last, b.last)};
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

inline RangeList ranges_within(const RangeList& list, const RangeList& windows) {
  RangeList out;
  for (const RowRange window : windows) {
    for (const RowRange range : overlapping(list, window))
      out.push_back(intersection(range, window));
  }
  return out;
}

inline std::uint64_t rows_in(const RangeList& list) {
  std::uint64_t rows = 0;
  for (const RowRange range : list) rows += range.size();
  return rows;
}

/// Adds a range that starts no earlier than the list's last.
inline void extend(RangeList& list, RowRange range) {
  if (list.empty() || range.first > list.back().last + 1) list.push_back(range);
  list.back().last = std::max(list.back().last, range.last);
}

inline RangeList merged_ranges(std::vector<RowRange> ranges) {
  std::sort(ranges.begin(), ranges.end(), [](RowRange a, RowRange b) { return a.first < b.first; });
  RangeList out;
  for (const RowRange range : ranges) extend(out, range);
  return out;
}

/// The ids that two or more of `ranges` have.
inline RangeList contested_ranges(std::vector<RowRange> ranges) {
  std::sort(ranges.begin(), ranges.end(), [](RowRange a, RowRange b) { return a.first < b.first; });
  RangeList contested;
  std::optional<RowRange> furthest;
  for (const RowRange range : ranges) {
    if (furthest && overlap(*furthest, range)) extend(contested, intersection(*furthest, range));
    if (!furthest || range.last > furthest->last) furthest = range;
  }
  return contested;
}

/// Files whose row ids overlap form a group. `items` are sorted by their first ids; this gives the
/// ids of the group at their front, and how many it has.
template <class T>
std::pair<RowRange, std::size_t> first_group(std::span<T> items, const auto& range_of) {
  RowRange rows = range_of(items[0]);
  std::size_t count = 1;
  for (; count < items.size() && range_of(items[count]).first <= rows.last; ++count) {
    rows.last = std::max(rows.last, range_of(items[count]).last);
  }
  return {rows, count};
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
