#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

#include <tarn/answers.hpp>

#include "planning.hpp"
#include "row_sink.hpp"

// Chooses the library call that leaves a scan the least to read. Unless there is a limit or an
// extreme, a report's `rows_read` and `files_selected` say where every match lies, which takes an
// exact summary.

namespace cli {

class Answers {
 public:
  /// Without a `sink`, no key is read, and the splits are those that hold the rows.
  Answers(const tarn::SnapshotView& view, const tarn::Query& query, const ResultShape& shape,
          RowSink* sink, const Planning::Visitor& visit)
      : view_(view),
        query_(query),
        context_(view.table().context()),
        shape_(shape),
        sink_(sink),
        visit_(visit) {}

  tarn::Result<tarn::PlanSummary> run() const {
    if (shape_.min || shape_.max) return aggregate();
    if (const Names keys = sink_ ? key_columns() : Names(); !keys.empty()) return list_keys(keys);
    return shape_.limit ? cut_to_limit() : plan_all();
  }

 private:
  using Names = std::vector<std::string>;

  tarn::Status visit_all(const std::vector<tarn::PlannedSplit>& splits) const {
    for (const auto& [split, plan] : splits) TARN_CHECK(visit_(split, plan));
    return {};
  }

  /// Has `summary` count only the rows of `left`, and `given` rows that came from an index.
  static tarn::PlanSummary cut_to(const std::vector<tarn::PlannedSplit>& left, std::uint64_t given,
                                  tarn::PlanSummary summary) {
    summary.files_to_read = 0;
    summary.rows_past_limit = summary.pruned.selected() - given;
    for (const tarn::PlannedSplit& planned : left) {
      summary.files_to_read += planned.plan.files.size();
      for (const tarn::GroupPlan& group : planned.plan.groups)
        summary.rows_past_limit -= group.rows.count();
    }
    return summary;
  }

  /// This also serves a count, which needs the rows of every match for its report, and so gains
  /// nothing from `plan_aggregates`. It then takes no more memory than a split.
  tarn::Result<tarn::PlanSummary> plan_all() const {
    TARN_TRY(auto planner, tarn::TablePlanner::create(view_, query_, context_));
    while (true) {
      TARN_TRY(const auto planned, planner.next());
      if (!planned) return planner.summary();
      TARN_CHECK(visit_(planned->split, planned->plan));
    }
  }

  tarn::Result<tarn::PlanSummary> aggregate() const {
    tarn::Aggregates wanted{.count = shape_.counts_rows};
    if (shape_.min) wanted.min = {shape_.min->name};
    if (shape_.max) wanted.max = {shape_.max->name};
    TARN_TRY(const auto plan, tarn::plan_aggregates(view_, query_, wanted, context_));
    if (sink_) {
      sink_->add_count(plan.count);
      if (shape_.min) sink_->add_min(plan.min[0]);
      if (shape_.max) sink_->add_max(plan.max[0]);
    }
    TARN_CHECK(visit_all(plan.left));
    return cut_to(plan.left, 0, plan.summary);
  }

  tarn::Result<tarn::PlanSummary> cut_to_limit() const {
    const tarn::FirstRows wanted{.limit = *shape_.limit,
                                 .order_by = shape_.order_by ? shape_.order_by->name : "",
                                 .order = shape_.order,
                                 .exact_summary = !shape_.order_by};
    TARN_TRY(const auto plan, tarn::plan_first_rows(view_, query_, wanted, context_));
    TARN_CHECK(visit_all(plan.splits));
    return plan.summary;
  }

  /// The columns that are needed beside `_ROW_ID`, with that of any order first, if one index has
  /// them all or they are one partition key.
  Names key_columns() const {
    const tarn::TableSchema& table = view_.schema();
    Names names;
    std::vector<std::int32_t> ids;
    for (const tarn::Field& column : shape_.needed()) {
      const tarn::Field* own = tarn::find_field(table.fields, column.name);
      const bool orders = shape_.order_by && shape_.order_by->name == column.name;
      if (own ? !own->type.is_scalar() : orders) return {};
      if (!own) continue;
      names.insert(orders ? names.begin() : names.end(), own->name);
      ids.push_back(own->id);
    }
    const auto has_all = [&](const tarn::IndexEntry& entry) {
      return entry.global && std::ranges::all_of(ids, [&](std::int32_t id) {
               return id == entry.global->field_id ||
                      std::ranges::count(entry.global->extra_field_ids, id) != 0;
             });
    };
    const bool is_indexed =
        table.primary_keys.empty() && std::ranges::any_of(view_.indexes(), has_all);
    const bool is_partition_key =
        names.size() == 1 && std::ranges::count(table.partition_keys, names[0]) != 0;
    return is_indexed || is_partition_key ? names : Names();
  }

  tarn::Result<tarn::PlanSummary> list_keys(const Names& keys) const {
    tarn::KeyRequest request{.column = keys[0],
                             .exact_summary = !shape_.limit,
                             .extra_columns = {keys.begin() + 1, keys.end()}};
    request.form =
        shape_.needed().size() == keys.size() ? tarn::KeyForm::values : tarn::KeyForm::with_row_ids;
    if (shape_.order_by) {
      request.order = shape_.order;
      request.limit = shape_.limit;
    }
    TARN_TRY(auto reader, tarn::IndexKeyReader::open(view_, query_, request, context_));
    if (reader.left().empty()) sink_->expect_sorted_rows();
    const auto schema = tarn::schema_to_arrow(reader.columns());
    std::vector<std::size_t> rows;
    while (!sink_->is_full()) {
      TARN_TRY(const auto batch, reader.next());
      if (!batch) break;
      TARN_TRY(const auto values, tarn::ArrowView::of(*schema, **batch));
      rows.resize(values.size());
      std::iota(rows.begin(), rows.end(), std::size_t{0});
      TARN_CHECK(sink_->add(values, rows));
    }
    const bool takes_any_rows = shape_.limit && !shape_.order_by;
    if (takes_any_rows && sink_->is_full()) return cut_to({}, *shape_.limit, reader.summary());
    TARN_CHECK(visit_all(reader.left()));
    return reader.summary();
  }

  const tarn::SnapshotView& view_;
  const tarn::Query& query_;
  const tarn::Context& context_;
  const ResultShape& shape_;
  RowSink* sink_;
  const Planning::Visitor& visit_;
};

}  // namespace cli
