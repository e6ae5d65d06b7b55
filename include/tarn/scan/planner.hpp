#pragma once

#include <optional>
#include <utility>

#include <tarn/scan/detail/branch_planning.hpp>
#include <tarn/scan/plan_summary.hpp>
#include <tarn/scan/planned_split.hpp>
#include <tarn/scan/query.hpp>
#include <tarn/table/snapshot_view.hpp>

namespace tarn::inline v1 {

/// Plans one query on a table, and gives each split as soon as it is full, so that an engine can
/// start reading. It reads no data file. It has one owner.
class TablePlanner {
 public:
  /// It checks the query, and reads nothing yet. `context` serves this query alone. Its memory must
  /// outlive the splits, whose selections are made of it.
  static Result<TablePlanner> create(const SnapshotView& view, const Query& query,
                                     const Context& context) {
    TARN_TRY(auto planning,
             detail::BranchPlanning::start(view, query, context, /*keeps_splits=*/false));
    return TablePlanner(std::move(planning));
  }

  /// Nothing after the last. An error is final: later calls repeat it.
  Result<std::optional<PlannedSplit>> next() { return planning_.next(); }

  /// Complete once `next` has given nothing.
  const PlanSummary& summary() const { return planning_.summary(); }

 private:
  explicit TablePlanner(detail::BranchPlanning planning) : planning_(std::move(planning)) {}

  detail::BranchPlanning planning_;
};

}  // namespace tarn::inline v1
