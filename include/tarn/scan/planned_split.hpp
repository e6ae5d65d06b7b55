#pragma once

#include <utility>
#include <vector>

#include <tarn/scan/split_plan.hpp>
#include <tarn/split/split.hpp>
#include <tarn/table/detail/row_ranges.hpp>

namespace tarn::inline v1 {

/// One worker's share of a table, and the rows to read from it. Every group has some.
struct PlannedSplit {
  Split split{};     ///< `SnapshotView::table_of` gives its branch's schemas.
  SplitPlan plan{};  ///< Its `pruned` is left empty: see `TablePlan`.

  /// The split as an IndexedSplit of the selected rows, to encode for another machine. Files
  /// without row ids have no such form, so their split stays whole.
  Split with_row_ranges() const {
    Split out = split;
    std::vector<RowRange> ranges;
    for (const GroupPlan& group : plan.groups) {
      if (!group.first_row_id) return out;
      for (const RowRange rows : group.rows.ranges()) {
        ranges.push_back({*group.first_row_id + rows.first, *group.first_row_id + rows.last});
      }
    }
    out.row_ranges = detail::merged_ranges(std::move(ranges));
    if (const auto flag = std::exchange(out.is_fallback, std::nullopt)) {
      out.fallback_frames = {*flag};  // an IndexedSplit has no flag of its own
      out.encoding.framed = true;
    }
    return out;
  }
};

}  // namespace tarn::inline v1
