// Finds the scans whose rows go straight to an aggregate or a limit. DuckDB keeps those operators,
// so the answer is right whether or not tarn can then spare any rows.

#include <cstdint>
#include <optional>
#include <vector>

#include <duckdb/function/aggregate_function.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_top_n.hpp>

#include "functions.hpp"

namespace tarn_duckdb {
namespace {

using duckdb::BoundColumnRefExpression;
using duckdb::LogicalOperator;
using duckdb::LogicalOperatorType;

/// A `tarn_scan`, and the projections between it and an operator.
class ScanBelow {
 public:
  static std::optional<ScanBelow> of(LogicalOperator& parent) {
    ScanBelow out;
    LogicalOperator* child = parent.children[0].get();
    for (; child->type == LogicalOperatorType::LOGICAL_PROJECTION; child = child->children[0].get())
      out.projections_.push_back(&child->Cast<duckdb::LogicalProjection>());
    if (child->type != LogicalOperatorType::LOGICAL_GET) return std::nullopt;
    out.get_ = &child->Cast<duckdb::LogicalGet>();
    if (out.get_->function.GetName() != "tarn_scan" ||
        !dynamic_cast<BoundScan*>(out.get_->bind_data.get())) {
      return std::nullopt;
    }
    return out;
  }

  BoundScan& bound() const { return get_->bind_data->Cast<BoundScan>(); }

  /// The name of the scalar column that an expression of the operator is, unchanged.
  std::optional<std::string> column_of(const Expression& expression) const {
    const Expression* source = &expression;
    for (const duckdb::LogicalProjection* projection : projections_) {
      if (source->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) break;
      const duckdb::ColumnBinding binding = source->Cast<BoundColumnRefExpression>().Binding();
      if (binding.table_index != projection->table_index) break;
      source = projection->expressions[binding.column_index].get();
    }
    const tarn::Field* column = bound().column_of(*source, *get_);
    return column && column->type.is_scalar() ? std::optional(column->name) : std::nullopt;
  }

  /// Adds the weight column to the scan, and passes it up to the operator.
  duckdb::ColumnBinding add_weight() const {
    get_->virtual_columns.emplace(BoundScan::weight_column,
                                  duckdb::TableColumn("weight", LogicalType::BIGINT));
    duckdb::ColumnBinding weight(get_->table_index, get_->AddColumnId(BoundScan::weight_column));
    if (!get_->projection_ids.empty()) get_->projection_ids.push_back(weight.column_index);
    for (auto at = projections_.rbegin(); at != projections_.rend(); ++at) {
      auto& expressions = (*at)->expressions;
      expressions.push_back(
          duckdb::make_uniq<BoundColumnRefExpression>(LogicalType::BIGINT, weight));
      weight = {(*at)->table_index, duckdb::ProjectionIndex(expressions.size() - 1)};
    }
    return weight;
  }

 private:
  duckdb::LogicalGet* get_ = nullptr;
  std::vector<duckdb::LogicalProjection*> projections_;  // from the top down
};

/// Unlike `sum`, it gives a BIGINT, and 0 for no rows.
struct WeightedCount {
  struct State {
    std::int64_t total;
  };

  template <class Input, class, class>
  static void Operation(State& state, const Input& weight, duckdb::AggregateUnaryInput&) {
    state.total += weight;
  }
  template <class Input, class, class>
  static void ConstantOperation(State& state, const Input& weight, duckdb::AggregateUnaryInput&,
                                idx_t rows) {
    state.total += weight * static_cast<std::int64_t>(rows);
  }
  template <class, class>
  static void Combine(const State& part, State& whole, duckdb::AggregateInputData&) {
    whole.total += part.total;
  }
  template <class Result, class>
  static void Finalize(State& state, Result& out, duckdb::AggregateFinalizeData&) {
    out = state.total;
  }
  static bool IgnoreNull() { return true; }

  static duckdb::unique_ptr<Expression> of(ClientContext& context, duckdb::ColumnBinding weight) {
    auto function =
        duckdb::AggregateFunction::UnaryAggregate<State, std::int64_t, std::int64_t, WeightedCount>(
            LogicalType::BIGINT, LogicalType::BIGINT);
    function.SetName("tarn_count");
    duckdb::vector<duckdb::unique_ptr<Expression>> arguments;
    arguments.push_back(duckdb::make_uniq<BoundColumnRefExpression>(LogicalType::BIGINT, weight));
    return duckdb::FunctionBinder(context).BindAggregateFunction(function, std::move(arguments));
  }
};

void offer_totals(ClientContext& context, duckdb::LogicalAggregate& aggregate) {
  const auto scan = ScanBelow::of(aggregate);
  if (!scan || !aggregate.groups.empty() || aggregate.expressions.empty()) return;
  Totals totals;
  std::vector<duckdb::unique_ptr<Expression>*> counts;
  for (auto& expression : aggregate.expressions) {
    const auto& call = expression->Cast<duckdb::BoundAggregateExpression>();
    if (call.GetFilter() || call.GetOrderBys() ||
        call.StateExportMode() != duckdb::AggregateStateExportMode::NONE) {
      return;
    }
    const duckdb::Identifier& name = call.Function().GetName();
    if (name == "count_star") {
      counts.push_back(&expression);
      continue;
    }
    if ((name != "min" && name != "max") || call.GetChildren().size() != 1) return;
    const auto column = scan->column_of(*call.GetChildren()[0]);
    if (!column) return;
    (name == "min" ? totals.min : totals.max).push_back(*column);
  }
  totals.count = !counts.empty();
  if (totals.count) {
    const duckdb::ColumnBinding weight = scan->add_weight();
    for (auto* count : counts) *count = WeightedCount::of(context, weight);
  }
  scan->bound().totals = std::move(totals);
}

void offer_top(duckdb::LogicalTopN& top) {
  const auto scan = ScanBelow::of(top);
  if (!scan) return;
  const duckdb::BoundOrderByNode& order = top.orders[0];
  const auto column = scan->column_of(*order.expression);
  if (!column) return;
  scan->bound().limit = {{.limit = top.limit + top.offset,
                          .descending = order.type == duckdb::OrderType::DESCENDING,
                          .nulls_first = order.null_order == duckdb::OrderByNullType::NULLS_FIRST,
                          .with_ties = top.orders.size() > 1},
                         *column};
}

void offer_limit(duckdb::LogicalLimit& limit) {
  using Kind = duckdb::LimitNodeType;
  const auto scan = ScanBelow::of(limit);
  const Kind offset = limit.offset_val.Type();
  if (!scan || limit.limit_val.Type() != Kind::CONSTANT_VALUE) return;
  if (offset != Kind::UNSET && offset != Kind::CONSTANT_VALUE) return;
  const idx_t skipped = offset == Kind::UNSET ? 0 : limit.offset_val.GetConstantValue();
  scan->bound().limit = Limit{{.limit = limit.limit_val.GetConstantValue() + skipped}};
}

void offer_shortcuts(ClientContext& context, LogicalOperator& node) {
  for (const auto& child : node.children) offer_shortcuts(context, *child);
  if (node.type == LogicalOperatorType::LOGICAL_AGGREGATE_AND_GROUP_BY)
    offer_totals(context, node.Cast<duckdb::LogicalAggregate>());
  if (node.type == LogicalOperatorType::LOGICAL_TOP_N) offer_top(node.Cast<duckdb::LogicalTopN>());
  if (node.type == LogicalOperatorType::LOGICAL_LIMIT)
    offer_limit(node.Cast<duckdb::LogicalLimit>());
}

}  // namespace

duckdb::OptimizerExtension shortcuts() {
  duckdb::OptimizerExtension extension;
  extension.optimize_function = [](duckdb::OptimizerExtensionInput& input,
                                   duckdb::unique_ptr<LogicalOperator>& plan) {
    offer_shortcuts(input.context, *plan);
  };
  return extension;
}

}  // namespace tarn_duckdb
