#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include <tarn/scan/split_plan.hpp>
#include <tarn/split/split.hpp>
#include <tarn/table/detail/row_ranges.hpp>

namespace tarn::inline v1 {
namespace detail {

/// The selected rows of a split that is one file of a primary-key table. None if it is not, if its
/// deletion vector says as much, or if Java would find them too scattered to list.
inline std::vector<RowRange> key_file_positions(const Split& split, const SplitPlan& plan) {
  constexpr std::size_t most_ranges = 4096;
  if (plan.needs_merge || plan.files.size() != 1 || split.data_files.size() != 1) return {};
  const DataFileMeta& file = split.data_files[0];
  if (file.min_key.size() == 0 || file.row_count > INT32_MAX) return {};
  std::uint64_t deleted = 0;
  if (split.deletion_files && !split.deletion_files->empty() && split.deletion_files->front())
    deleted = split.deletion_files->front()->cardinality.value_or(0);
  if (plan.files[0].rows.count() + deleted >= file.row_count) return {};
  std::vector<RowRange> ranges = plan.files[0].rows.ranges();
  return ranges.size() <= most_ranges ? ranges : std::vector<RowRange>();
}

}  // namespace detail

/// One worker's share of a table, and the rows to read from it. Every group has some.
struct PlannedSplit {
  Split split{};     ///< `SnapshotView::table_of` gives its branch's schemas.
  SplitPlan plan{};  ///< Its `pruned` is left empty: see `TablePlan`.

  /// The split as an IndexedSplit of the selected rows, to encode for another machine. Files
  /// without row ids have no such form, so their split stays whole, unless it is one file of a
  /// primary-key table that an index has narrowed: the ranges are then positions in that file.
  Split with_row_ranges() const {
    Split out = split;
    std::vector<RowRange> ranges = detail::key_file_positions(split, plan);
    if (!ranges.empty()) {
      out.raw_convertible = false;  // or an engine would read the file whole
    } else {
      for (const GroupPlan& group : plan.groups) {
        if (!group.first_row_id) return out;
        for (const RowRange rows : group.rows.ranges()) {
          ranges.push_back({*group.first_row_id + rows.first, *group.first_row_id + rows.last});
        }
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
