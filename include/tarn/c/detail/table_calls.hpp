#pragma once

#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <tarn/arrow/schema.hpp>
#include <tarn/c/detail/table_handles.hpp>
#include <tarn/scan/aggregates.hpp>
#include <tarn/scan/first_rows.hpp>

namespace tarn::inline v1::detail {

inline Result<Options> from_c_options(const tarn_option* options, std::size_t count) {
  if (count != 0) TARN_CHECK(require(options, "options"));
  Options out;
  for (const tarn_option& option : std::span(options, count)) {
    TARN_TRY(std::string key, from_c_string(option.key, "an option's key"));
    TARN_TRY(std::string value, from_c_string(option.value, "an option's value"));
    if (out.find(key)) return invalid("the option ", quote(key), " is given twice");
    out.set(std::move(key), std::move(value));
  }
  return out;
}

inline Result<tarn_planner> start_planner(const std::shared_ptr<const BoundQuery>& bound) {
  const SnapshotView& view = bound->table.view;
  tarn_planner planner{bound};
  if (bound->counts) {
    TARN_TRY(auto plan, plan_aggregates(view, bound->query, {.count = true}, bound->context));
    planner.planned = std::move(plan.left);
    planner.summary = std::move(plan.summary);
    planner.counted_rows = plan.count;
  } else if (bound->limit) {
    const FirstRows first{*bound->limit, bound->order_by, bound->order, bound->with_ties};
    TARN_TRY(auto plan, plan_first_rows(view, bound->query, first, bound->context));
    planner.planned = std::move(plan.splits);
    planner.summary = std::move(plan.summary);
  } else if (!bound->order_by.empty()) {
    return invalid("splits come in no order, so `order_by` needs a limit");
  } else {
    TARN_TRY(planner.live, TablePlanner::create(view, bound->query, bound->context));
  }
  return planner;
}

/// Null after the last.
inline Result<std::unique_ptr<tarn_split>> next_split(tarn_planner& planner) {
  std::optional<PlannedSplit> next;
  if (planner.live) {
    TARN_TRY(next, planner.live->next());
  } else if (planner.taken < planner.planned.size()) {
    next = std::move(planner.planned[planner.taken++]);
  }
  if (!next) return std::unique_ptr<tarn_split>();
  TARN_TRY(tarn_plan plan, plan_handle(std::move(next->split), planner.query->context.limits));
  return std::make_unique<tarn_split>(tarn_split{
      planner.query, std::move(plan), scan_handle(std::move(next->plan), planner.query)});
}

}  // namespace tarn::inline v1::detail

// NOLINTBEGIN(misc-definitions-in-headers): one file includes this

tarn_error* tarn_table_open(const char* location, size_t size, const tarn_option* options,
                            size_t option_count, const tarn_context* context, tarn_table** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_table> {
    TARN_TRY(const auto path, require_input(location, size, "location"));
    TARN_TRY(const tarn::Options overrides, from_c_options(options, option_count));
    if (!context || !context->shared->context.files)
      return invalid("a table needs a context with storage, from `tarn_context_from_host`");
    const tarn::Context& opening = context->shared->context;
    tarn::Context lasting = opening;
    lasting.cancelled = nullptr;
    lasting.counters = nullptr;
    TARN_TRY(auto folder, TableFolder::of(std::string(path), {}));
    const tarn::Table table = TableParts::join(*opening.files, std::move(folder), lasting);
    TARN_TRY(auto view, tarn::SnapshotView::open(table, overrides, opening));
    return tarn_table{context->shared, std::move(view)};
  });
}

tarn_error* tarn_table_refresh(const tarn_table* table, const tarn_context* context,
                               tarn_table** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_table> {
    TARN_CHECK(require(table, "table"));
    TARN_TRY(auto view, table->view.refreshed(context_for(*table, context)));
    return tarn_table{table->shared, std::move(view)};
  });
}

int64_t tarn_table_snapshot_id(const tarn_table* table) {
  return table && table->view.snapshot() ? table->view.snapshot()->id : 0;
}

tarn_error* tarn_table_schema(const tarn_table* table, tarn_schema** out) {
  return tarn::detail::make_handle(out, [&]() -> tarn::Result<tarn_schema> {
    TARN_CHECK(tarn::detail::require(table, "table"));
    return tarn_schema{table->view.schema()};
  });
}

void tarn_table_free(tarn_table* table) { delete table; }

tarn_error* tarn_schema_to_arrow(const tarn_schema* schema, ArrowSchema* out) {
  using namespace tarn::detail;
  return guarded([&]() -> tarn::Status {
    TARN_CHECK(require(out, "out"));
    *out = {};
    TARN_CHECK(require(schema, "schema"));
    *out = tarn::schema_to_arrow(schema->schema.fields).take();
    return {};
  });
}

tarn_error* tarn_table_plan(const tarn_table* table, const tarn_query* query,
                            const tarn_context* context, tarn_planner** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_planner> {
    TARN_TRY(const auto bound, bind_query(table, query, context));
    return start_planner(bound);
  });
}

tarn_error* tarn_planner_next(tarn_planner* planner, tarn_split** out) {
  using namespace tarn::detail;
  return guarded([&]() -> tarn::Status {
    TARN_CHECK(require(out, "out"));
    *out = nullptr;
    TARN_CHECK(require(planner, "planner"));
    // A call that fails, or that an exception ends, may have lost a split.
    TARN_CHECK(planner->status);
    planner->status = tarn::Error(tarn::ErrorCode::io, "planning was ended by an earlier failure");
    auto split = next_split(*planner);
    planner->status = split ? tarn::Status() : tarn::Status(split.error());
    if (split) *out = split->release();
    return planner->status;
  });
}

uint64_t tarn_planner_counted_rows(const tarn_planner* planner) {
  return planner ? planner->counted_rows : 0;
}

uint64_t tarn_planner_figure(const tarn_planner* planner, tarn_figure figure) {
  if (!planner || figure < 0 || figure > TARN_FIGURE_FILES_TO_READ) return 0;
  const tarn::PlanSummary& all = planner->live ? planner->live->summary() : planner->summary;
  const uint64_t figures[] = {
      all.pruned.total,      all.pruned.by_partition,    all.pruned.by_statistics,
      all.pruned.by_row_ids, all.pruned.by_file_indexes, all.pruned.by_deletions,
      all.rows_past_limit,   all.files_in_table,         all.files_to_read};
  static_assert(std::size(figures) == TARN_FIGURE_FILES_TO_READ + 1);
  return figures[figure];
}

void tarn_planner_free(tarn_planner* planner) { delete planner; }

// NOLINTEND(misc-definitions-in-headers)
