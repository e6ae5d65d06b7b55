#include <utility>

#include <tarn/scan/table_scan.hpp>

#include "scan.hpp"

namespace cli {

tarn::Result<PlannedTable> plan_table(const ScanRequest& request) {
  TARN_TRY(const auto table, tarn::Table::open(request.files, request.table, request.context));
  TARN_TRY(const auto view, tarn::TableView::latest(table));
  if (view.schema().id != request.schemas.back().id) {
    return tarn::Error(tarn::ErrorCode::conflict, "the table's schema has just changed: try again");
  }
  TARN_TRY(tarn::TablePlan plan,
           tarn::plan_table(view, request.predicate, {.overrides = request.options}));

  PlannedTable out;
  for (auto& [split, rows] : plan.splits) out.splits.push_back({std::move(split), std::move(rows)});
  out.notes["snapshot_id"] = view.snapshot() ? Report(view.snapshot()->id) : Report();
  out.notes["files_in_table"] = plan.files_in_table;
  out.notes["files_selected"] = plan.files_to_read;
  out.notes["rows_in_table"] = plan.pruned.total;
  out.notes["rows_skipped"] = {{"by_partition", plan.pruned.by_partition},
                               {"by_statistics", plan.pruned.by_statistics},
                               {"by_global_indexes", plan.pruned.by_row_ids},
                               {"by_file_indexes", plan.pruned.by_file_indexes},
                               {"by_deletions", plan.pruned.by_deletions}};
  Report& indexes = out.notes["global_indexes"] = Report::array();
  for (const tarn::IndexUse& use : plan.indexes) {
    indexes.push_back({{"column", use.column},
                       {"rows_covered", use.rows_covered},
                       {"rows_unindexed", use.rows_unindexed},
                       {"files_current", use.files_current},
                       {"files_outdated", use.files_outdated}});
  }
  return out;
}

}  // namespace cli
