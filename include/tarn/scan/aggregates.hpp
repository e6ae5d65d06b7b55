#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/scan/detail/answers/extremes.hpp>
#include <tarn/scan/detail/answers/top_guess.hpp>

namespace tarn::inline v1 {

/// Aggregates over the rows of a query. Later releases add members, so set them by name.
struct Aggregates {
  bool count = false;              ///< `COUNT(*)`.
  std::vector<std::string> min{};  ///< The columns of `MIN`.
  std::vector<std::string> max{};
  /// Whether the summary must be the one that `plan_table` would give. That takes the rows of every
  /// match. Without it, all the rows of a shard that was only counted or walked may be reported.
  bool exact_summary = false;
};

/// The aggregates of part of a query's rows, and the rows that are left.
struct AggregatePlan {
  std::uint64_t count = 0;  ///< 0 unless it was asked for.
  /// One for each column that was asked for. Nothing: no value but NULL was found.
  std::vector<std::optional<Key>> min{};
  std::vector<std::optional<Key>> max{};
  /// Aggregate these rows, add the counts, and take the lesser `min` and the greater `max`. If
  /// there are none, the members above are the answer.
  std::vector<PlannedSplit> left{};
  PlanSummary summary{};  ///< Of the plan, before any rows were answered for.
};

/// Answers `COUNT`, `MIN` and `MAX` from indexes, statistics and deletion vectors, as far as they
/// settle them. It reads no data file. The memory of `context` must outlive the splits.
inline Result<AggregatePlan> plan_aggregates(const SnapshotView& view, const Query& query,
                                             const Aggregates& wanted, const Context& context) {
  std::vector<std::string> names = wanted.min;
  names.insert(names.end(), wanted.max.begin(), wanted.max.end());
  Schema columns;
  for (const std::string& name : names) {
    TARN_TRY(Field column, detail::ordered_column(view.schema(), name));
    columns.push_back(std::move(column));
  }
  // One extreme alone is the first row of an order.
  const TopN first{.limit = 1, .descending = wanted.min.empty()};
  TARN_TRY(const auto planned,
           !wanted.count && columns.size() == 1
               ? detail::plan_for_top(view, query, columns[0], first, wanted.exact_summary, context)
               : detail::PlannedRows::whole(view, query, names, !wanted.exact_summary, context));

  AggregatePlan out;
  std::vector<bool> is_unsettled(planned->parts.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const bool is_max = i >= wanted.min.size();
    TARN_TRY((is_max ? out.max : out.min).emplace_back(),
             detail::Extreme(*planned, columns[i], is_max).find(is_unsettled));
  }
  const auto is_left = [&](const detail::Part& part) {
    return is_unsettled[part.number] || (wanted.count && !part.is_exact());
  };
  if (wanted.count) {
    TARN_TRY(out.count, planned->count([&](const auto& part) { return !is_left(part); }));
  } else {
    TARN_CHECK(planned->apply_deferred(is_left));
  }
  for (detail::Part& part : planned->parts) part.is_dropped = !is_left(part);
  out.left = planned->take_splits();
  out.summary = planned->summary();
  return out;
}

}  // namespace tarn::inline v1
