#pragma once

// Queries of the column `k` that need no data file. Each returns how many rows its result has.

#include <cstdint>

#include <tarn/answers.hpp>

#include "support/ok.hpp"

namespace tarn::bench {

using Answerer = std::uint64_t (*)(const SnapshotView&, const Query&, const Context&);

inline std::uint64_t count_by_index(const SnapshotView& view, const Query& query,
                                    const Context& context) {
  return test::ok(plan_aggregates(view, query, {.count = true}, context)).count;
}

/// What a host would do without `plan_aggregates`.
inline std::uint64_t count_by_rows(const SnapshotView& view, const Query& query,
                                   const Context& context) {
  return test::ok(plan_table(view, query, context)).pruned.selected();
}

inline std::uint64_t select_top_10(const SnapshotView& view, const Query& query,
                                   const Context& context) {
  const FirstRowsPlan plan = test::ok(plan_first_rows(view, query, {10, "k"}, context));
  std::uint64_t rows = 0;
  for (const PlannedSplit& split : plan.splits) {
    for (const GroupPlan& group : split.plan.groups) rows += group.rows.count();
  }
  return rows;
}

template <KeyForm Form>
std::uint64_t list_keys(const SnapshotView& view, const Query& query, const Context& context) {
  auto reader = test::ok(IndexKeyReader::open(view, query, {"k", Form}, context));
  std::uint64_t rows = 0;
  while (const auto batch = test::ok(reader.next()))
    rows += static_cast<std::uint64_t>((*batch)->length);
  return rows;
}

}  // namespace tarn::bench
