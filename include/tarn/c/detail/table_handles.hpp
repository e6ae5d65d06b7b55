#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/c/detail/handles.hpp>
#include <tarn/c/detail/split_handles.hpp>
#include <tarn/c/table.h>
#include <tarn/scan/detail/projection.hpp>
#include <tarn/scan/table_scan.hpp>
#include <tarn/types/fields_by_name.hpp>
#include <tarn/types/value_order.hpp>

struct tarn_table {
  std::shared_ptr<const tarn::detail::SharedContext> shared;
  tarn::SnapshotView view;
};

namespace tarn::inline v1::detail {

/// A `tarn_query` on one table. Its planner, splits and batches share it.
struct BoundQuery {
  std::shared_ptr<const SharedContext> shared;  ///< Null if the query has no context of its own.
  tarn_table table;
  Context context;
  Query query{};
  Schema columns{};  ///< Those that a group has recipes for.
  std::string order_by{};
  SortOrder order{};
  std::optional<std::uint64_t> limit{};
  bool with_ties = false;
  bool counts = false;
};

/// The context of one call or query on `table`.
inline Context context_for(const tarn_table& table, const tarn_context* context) {
  return context ? context->shared->context : table.view.table().context();
}

inline Status read_flags(const tarn_query& given, BoundQuery& bound) {
  const auto has = [&](std::uint64_t flags) { return (given.flags & flags) != 0; };
  if (given.flags >= std::uint64_t{TARN_QUERY_WITH_TIES} * 2)
    return invalid("the query's flags ", given.flags, " include an unknown one");
  bound.counts = has(TARN_QUERY_COUNT);
  bound.order = {has(TARN_QUERY_DESCENDING), has(TARN_QUERY_NULLS_FIRST)};
  bound.with_ties = has(TARN_QUERY_WITH_TIES);
  if (has(TARN_QUERY_LIMIT)) bound.limit = given.limit;
  if (!bound.limit && given.limit != 0) return invalid("a `limit` needs TARN_QUERY_LIMIT");
  if (bound.order_by.empty() &&
      has(TARN_QUERY_DESCENDING | TARN_QUERY_NULLS_FIRST | TARN_QUERY_WITH_TIES)) {
    return invalid("the query has the flags of an order, but no `order_by`");
  }
  if (bound.counts && (bound.limit || !bound.order_by.empty()))
    return invalid("a count cannot have an order or a limit");
  return {};
}

/// The columns that were asked for, and then the others that the plan keeps.
inline Result<Schema> recipe_columns(const Query& query, const TableSchema& table) {
  if (!query.columns) return table.fields;
  const FieldsByName fields(table.fields);
  Schema columns;
  std::vector<std::int32_t> asked;
  for (const std::string& name : *query.columns) {
    const Field* field = fields.find(name);
    if (!field) return invalid("the table has no column ", quote(name));
    columns.push_back(*field);
    asked.push_back(field->id);
  }
  std::sort(asked.begin(), asked.end());
  TARN_TRY(const Projection kept, Projection::of(query, table));
  for (const Field& field : table.fields) {
    if (kept.has(field.id) && !std::binary_search(asked.begin(), asked.end(), field.id))
      columns.push_back(field);
  }
  return columns;
}

inline Result<std::shared_ptr<const BoundQuery>> bind_query(const tarn_table* table,
                                                            const tarn_query* query,
                                                            const tarn_context* context) {
  TARN_CHECK(require(table, "table"));
  TARN_TRY(const tarn_query given, copy_sized(query, "query"));
  BoundQuery bound{context ? context->shared : nullptr, *table, context_for(*table, context)};
  TARN_TRY(bound.order_by, from_c_string(given.order_by, "order_by"));
  TARN_CHECK(read_flags(given, bound));
  if (given.where) bound.query.where = given.where->predicate;
  if (given.lookup_budget != 0) bound.query.lookup_budget = given.lookup_budget;
  if (given.column_count != 0) TARN_CHECK(require(given.columns, "columns"));
  if (given.columns || bound.counts) {
    std::vector<std::string>& names = bound.query.columns.emplace();
    for (const tarn_string name : std::span(given.columns, given.column_count)) {
      TARN_TRY(names.emplace_back(), from_c_string(name, "a column"));
    }
    if (!bound.order_by.empty() && std::count(names.begin(), names.end(), bound.order_by) == 0)
      names.push_back(bound.order_by);
  }
  TARN_TRY(bound.columns, recipe_columns(bound.query, table->view.schema()));
  return std::make_shared<const BoundQuery>(std::move(bound));
}

}  // namespace tarn::inline v1::detail

/// It has either a live planner, or splits that were planned at once.
struct tarn_planner {
  std::shared_ptr<const tarn::detail::BoundQuery> query;
  std::optional<tarn::TablePlanner> live{};
  std::vector<tarn::PlannedSplit> planned{};
  tarn::PlanSummary summary{};
  std::uint64_t counted_rows = 0;
  std::size_t taken = 0;
  tarn::Status status{};
};

struct tarn_split {
  std::shared_ptr<const tarn::detail::BoundQuery> query;
  tarn_plan plan;
  tarn_scan scan;
};
