// The table function `tarn_scan`.

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <set>
#include <string>

#include <duckdb/main/query_profiler.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include "filters.hpp"
#include "functions.hpp"
#include "values.hpp"
#include "work_queue.hpp"

namespace tarn_duckdb {
namespace {

void require_option(const View& view, const char* key,
                    std::initializer_list<const char*> readable) {
  const auto value = view.options().find(key);
  if (!value) return;
  std::string choices;
  for (const char* choice : readable) {
    if (duckdb::StringUtil::CIEquals(std::string(*value), choice)) return;
    choices += (choices.empty() ? "" : " and ") + std::string(choice);
  }
  refuse("the option " + tarn::quote(key) + " is " + tarn::quote(*value) +
         ", and the extension reads only " + choices);
}

duckdb::unique_ptr<duckdb::FunctionData> bind_scan(ClientContext& context,
                                                   duckdb::TableFunctionBindInput& input,
                                                   duckdb::vector<LogicalType>& types,
                                                   duckdb::vector<duckdb::Identifier>& names) {
  auto bound = duckdb::make_uniq<BoundScan>(Session::open(context, input));
  const View& view = *bound->table.view;
  require_option(view, "file.format", {"parquet"});
  if (view.has_primary_key()) require_option(view, "merge-engine", {"deduplicate", "first-row"});
  for (auto& [name, type] : logical_members(view.columns())) {
    names.push_back(std::move(name));
    types.push_back(std::move(type));
  }
  return bound;
}

void note_later_filters(ClientContext& /*context*/, duckdb::LogicalGet& get,
                        duckdb::FunctionData* data,
                        duckdb::vector<duckdb::unique_ptr<Expression>>& filters) {
  auto& bound = data->Cast<BoundScan>();
  for (const auto& filter : filters) {
    std::set<const tarn::Field*> columns;
    Translation translation = translate(*filter, [&](const Expression& expression) {
      const tarn::Field* column = bound.column_of(expression, get);
      if (column) columns.insert(column);
      return column;
    });
    if (columns.size() > 1) bound.later_filters.push_back(std::move(translation.predicate));
  }
}

/// The most bytes of an index that a test is worth. Past about a sixth of a BTree of numbers, it is
/// quicker to read the column.
std::uint64_t lookup_budget(const View& view) {
  return std::max<std::uint64_t>(3 * view.record_count(), 1 << 20);
}

/// Planning waits until the scan starts, when any join above it has derived its filters.
class ScanState final : public duckdb::GlobalTableFunctionState {
 public:
  ScanState(const BoundScan& bound, const duckdb::TableFunctionInitInput& input) {
    output_.assign(input.projection_ids.begin(), input.projection_ids.end());
    for (idx_t i = 0; input.projection_ids.empty() && i < input.column_ids.size(); ++i)
      output_.push_back(i);
    for (const duckdb::column_t id : input.column_ids) add_column(*bound.table.view, id, input);
    if (bound.table.session->pushes_down()) push_down(bound);
    plan_ = unwrap(bound.table.view->plan(request_, bound.table.host()));
    queue_.emplace(*bound.table.session, *plan_, columns_);
  }

  idx_t MaxThreads() const override { return plan_->useful_threads(); }

  /// True for one caller, which must then call `read_without_files` until that gives no rows.
  bool claim_rows_without_files() { return !is_claimed_.exchange(true); }

  void read_without_files(DataChunk& out) {
    if (plan_->known_totals() && !std::exchange(has_given_totals_, true)) {
      stand_in_for(*plan_->known_totals(), out);
    } else if (const tarn::ArrowView* keys = unwrap(plan_->next_keys())) {
      copy_keys(*keys, request_.columns[0].type, out.data[0]);
      out.SetChildCardinality(keys->size());
    }
  }

  void read_files(std::optional<GroupCursor>& cursor, DataChunk& out) {
    while (true) {
      if (DataChunk* rows = cursor ? cursor->next() : nullptr) {
        out.ReferenceColumns(*rows, output_);
        return;
      }
      auto work = queue_->take();
      if (!work) return;
      if (!cursor || &cursor->group() != work->group.get()) cursor.emplace(work->group);
      row_groups_read_ += cursor->start(*work->piece) ? 1 : 0;
    }
  }

  void report(duckdb::OperatorMetrics& metrics) const {
    for (auto& [name, value] : plan_->profile()) metrics.AddExtraInfo(name, std::move(value));
    metrics.AddExtraInfo("Row groups in opened files", std::to_string(queue_->row_group_count()));
    metrics.AddExtraInfo("Row groups read", std::to_string(row_groups_read_));
  }

 private:
  void add_column(const View& view, duckdb::column_t id,
                  const duckdb::TableFunctionInitInput& input) {
    const duckdb::ProjectionIndex place(columns_.size());
    ScanColumn& column = columns_.emplace_back();
    column.is_output = std::find(output_.begin(), output_.end(), idx_t{place}) != output_.end();
    if (input.filters) column.filter = input.filters->TryGetFilterByColumnIndex(place).get();
    if (duckdb::IsVirtualColumn(id)) {
      column.fallback = id == BoundScan::weight_column ? Value::BIGINT(1) : Value::BOOLEAN(true);
      return;
    }
    column.stored = request_.columns.size();
    request_.columns.push_back(view.columns()[id]);
    column.fallback = Value(logical_type(request_.columns.back().type));
  }

  void push_down(const BoundScan& bound) {
    std::vector<tarn::Predicate> tests = bound.later_filters;
    bool is_exact = true;
    bool tests_only_order = tests.empty();
    for (ScanColumn& column : columns_) {
      if (!column.filter) continue;
      const tarn::Field* field = column.stored ? &request_.columns[*column.stored] : nullptr;
      const Expression& filter = *column.filter->Cast<duckdb::ExpressionFilter>().expr;
      Translation test = translate(filter, [&](const Expression& part) {
        return part.GetExpressionClass() == duckdb::ExpressionClass::BOUND_REF ? field : nullptr;
      });
      is_exact &= test.is_exact;
      tests_only_order &= field && bound.limit && field->name == bound.limit->order_by;
      column.is_filter_settled = test.is_exact && !(test.lacks_optional_part && column.is_output);
      tests.push_back(std::move(test.predicate));
    }
    std::erase(tests, tarn::Predicate());
    request_.where = tarn::Predicate::all_of(std::move(tests));
    request_.lookup_budget = lookup_budget(*bound.table.view);
    if (!is_exact) return;

    request_.totals = bound.totals;
    request_.limit = bound.limit;
    request_.takes_keys = columns_.size() == 1 && request_.columns.size() == 1 &&
                          request_.columns[0].type.is_scalar();
    // These count an index or walk from one end of it, which is cheap for a range of any size.
    if (bound.totals ? request_.columns.size() <= 1 : bound.limit && tests_only_order)
      request_.lookup_budget.reset();
  }

  /// Two rows whose aggregates are those of all the rows that tarn has answered for.
  void stand_in_for(const KnownTotals& known, DataChunk& out) const {
    for (idx_t i = 0; i < output_.size(); ++i) {
      const ScanColumn& column = columns_[output_[i]];
      Vector& values = out.data[i];
      if (column.stored) {
        const tarn::Field& field = request_.columns[*column.stored];
        values.Append(extreme_of(field, request_.totals->min, known.min));
        values.Append(extreme_of(field, request_.totals->max, known.max));
      } else {
        const bool is_weight = values.GetType() == LogicalType::BIGINT;
        values.Append(is_weight ? Value::BIGINT(static_cast<std::int64_t>(known.count)) : Value());
        values.Append(Value());
      }
    }
    out.SetChildCardinality(2);
  }

  static Value extreme_of(const tarn::Field& column, const std::vector<std::string>& names,
                          const std::vector<std::optional<tarn::Key>>& keys) {
    for (std::size_t i = 0; i < names.size(); ++i) {
      if (names[i] == column.name && keys[i]) return value_of(keys[i]->view(), column.type);
    }
    return Value();
  }

  duckdb::vector<duckdb::column_t> output_;  // places in `columns_`
  std::vector<ScanColumn> columns_;
  Request request_;
  std::unique_ptr<Plan> plan_;
  std::optional<WorkQueue> queue_;
  std::atomic<bool> is_claimed_{false};
  bool has_given_totals_ = false;
  std::atomic<std::uint64_t> row_groups_read_{0};
};

struct ThreadState final : duckdb::LocalTableFunctionState {
  bool has_rows_without_files = false;
  std::optional<GroupCursor> cursor;
};

void read_rows(ClientContext& context, duckdb::TableFunctionInput& input, DataChunk& out) {
  auto& scan = input.global_state->Cast<ScanState>();
  auto& thread = input.local_state->Cast<ThreadState>();
  if (thread.has_rows_without_files || scan.claim_rows_without_files()) {
    context.InterruptCheck();
    scan.read_without_files(out);
    thread.has_rows_without_files = out.size() != 0;
    if (thread.has_rows_without_files) return;
  }
  scan.read_files(thread.cursor, out);
}

}  // namespace

const tarn::Field* BoundScan::column_of(const Expression& expression,
                                        const duckdb::LogicalGet& get) const {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF) return nullptr;
  const auto& reference = expression.Cast<duckdb::BoundColumnRefExpression>();
  if (reference.Depth() != 0 || reference.Binding().table_index != get.table_index) return nullptr;
  const idx_t id = get.GetColumnIndex(reference.Binding()).GetPrimaryIndex();
  return id < table.view->columns().size() ? &table.view->columns()[id] : nullptr;
}

duckdb::TableFunction scan_function() {
  using duckdb::FunctionData;
  using duckdb::TableFunctionInitInput;
  duckdb::TableFunction scan("tarn_scan", Session::table_arguments(), read_rows, bind_scan);
  scan.projection_pushdown = true;
  scan.filter_pushdown = true;
  scan.filter_prune = true;
  scan.order_preservation_type = duckdb::OrderPreservationType::NO_ORDER;
  scan.pushdown_complex_filter = note_later_filters;
  scan.pushdown_expression = [](ClientContext&, const duckdb::LogicalGet&, Expression&) {
    return true;
  };
  scan.init_global = [](ClientContext&, TableFunctionInitInput& input) {
    return duckdb::make_uniq_base<duckdb::GlobalTableFunctionState, ScanState>(
        input.bind_data->Cast<BoundScan>(), input);
  };
  scan.init_local = [](duckdb::ExecutionContext&, TableFunctionInitInput&,
                       duckdb::GlobalTableFunctionState*) {
    return duckdb::make_uniq_base<duckdb::LocalTableFunctionState, ThreadState>();
  };
  // DuckDB asks for this column where it needs none.
  scan.get_virtual_columns = [](ClientContext&, duckdb::optional_ptr<FunctionData>) {
    duckdb::virtual_column_map_t columns;
    columns.emplace(duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", LogicalType::BOOLEAN));
    return columns;
  };
  scan.cardinality = [](ClientContext&, const FunctionData* data) {
    return duckdb::make_uniq<duckdb::NodeStatistics>(
        data->Cast<BoundScan>().table.view->record_count());
  };
  scan.to_string = [](duckdb::TableFunctionToStringInput& input) {
    duckdb::InsertionOrderPreservingMap<std::string> lines;
    lines["Table"] = input.bind_data->Cast<BoundScan>().table.location;
    return lines;
  };
  scan.get_metrics = [](duckdb::TableFunctionGetMetricsInput& input) {
    input.global_state->Cast<ScanState>().report(input.operator_metrics);
  };
  return scan;
}

}  // namespace tarn_duckdb
