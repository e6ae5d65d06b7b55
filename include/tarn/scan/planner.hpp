#pragma once

// The planner's interface. Its code comes with tarn/scan.hpp, or from tarn/compiled/planner.ipp.

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/scan/plan_summary.hpp>
#include <tarn/scan/planned_split.hpp>
#include <tarn/scan/query.hpp>
#include <tarn/table/snapshot_view.hpp>

namespace tarn::inline v1 {
namespace detail {

class SplitStream {
 public:
  virtual ~SplitStream() = default;
  virtual Result<std::optional<PlannedSplit>> next() = 0;
  virtual const PlanSummary& summary() const = 0;
};

/// Defined in branch_planning.hpp. It is a template only so that a unit may leave it to another.
template <class = void>
Result<std::unique_ptr<SplitStream>> start_planning(const SnapshotView& view, const Query& query,
                                                    const Context& context, bool keeps_splits);

}  // namespace detail

/// Plans one query on a table, and gives each split as soon as it is full, so that an engine can
/// start reading. It reads no data file. It has one owner.
class TablePlanner {
 public:
  /// It checks the query, and reads nothing yet. `context` serves this query alone. Its memory must
  /// outlive the splits, whose selections are made of it.
  static Result<TablePlanner> create(const SnapshotView& view, const Query& query,
                                     const Context& context) {
    TARN_TRY(auto planning, detail::start_planning(view, query, context, /*keeps_splits=*/false));
    return TablePlanner(std::move(planning));
  }

  /// Nothing after the last. An error is final: later calls repeat it.
  Result<std::optional<PlannedSplit>> next() { return planning_->next(); }

  /// Complete once `next` has given nothing.
  const PlanSummary& summary() const { return planning_->summary(); }

 private:
  explicit TablePlanner(std::unique_ptr<detail::SplitStream> planning)
      : planning_(std::move(planning)) {}

  std::unique_ptr<detail::SplitStream> planning_;
};

/// Every split of a query, and the first members of its `PlanSummary`.
struct TablePlan {
  std::vector<PlannedSplit> splits{};
  PrunedRows pruned{};  ///< `by_row_ids` is the work of the global indexes.
  std::vector<IndexUse> indexes{};
  std::uint64_t files_in_table = 0;
  std::uint64_t files_to_read = 0;
};

/// The rows of a table that a query must read, after partition values, buckets, the table's
/// indexes, statistics, file indexes and deletion vectors: all that a `TablePlanner` gives.
inline Result<TablePlan> plan_table(const SnapshotView& view, const Query& query,
                                    const Context& context) {
  TARN_TRY(const auto planning,
           detail::start_planning(view, query, context, /*keeps_splits=*/true));
  std::vector<PlannedSplit> splits;
  while (true) {
    TARN_TRY(std::optional<PlannedSplit> split, planning->next());
    if (!split) break;
    splits.push_back(*std::move(split));
  }
  const PlanSummary& summary = planning->summary();
  return TablePlan{std::move(splits), summary.pruned, summary.indexes, summary.files_in_table,
                   summary.files_to_read};
}

}  // namespace tarn::inline v1
