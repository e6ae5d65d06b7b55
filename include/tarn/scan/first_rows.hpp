#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include <tarn/scan/detail/answers/top_cut.hpp>
#include <tarn/scan/detail/answers/top_guess.hpp>

namespace tarn::inline v1 {

/// `LIMIT`, with or without `ORDER BY`. Later releases add members, so set them by name.
struct FirstRows {
  std::uint64_t limit = 0;  ///< With an `OFFSET`, their sum.
  std::string order_by{};   ///< A column. Empty: any rows will do.
  SortOrder order{};
  /// Also keep every row that ties with the last one, as a further sort key needs.
  bool with_ties = false;
  /// As in `Aggregates`. Without it and without an order, planning stops once it has enough rows,
  /// and leaves the summary incomplete.
  bool exact_summary = false;
};

/// Rows that include a query's first ones.
struct FirstRowsPlan {
  /// In no order. Filter and merge them as their plans say, and then sort them and apply the limit.
  std::vector<PlannedSplit> splits{};
  PlanSummary summary{};
};

namespace detail {

/// If the exact parts have `limit` rows between them, no others are kept.
inline Status keep_any_rows(PlannedRows& planned, std::uint64_t limit, bool plans_all) {
  std::uint64_t missing = limit;
  while (missing != 0 || plans_all) {
    TARN_TRY(const std::span<Part> parts, planned.add_split());
    if (parts.empty()) break;
    for (Part& part : parts) {
      part.is_dropped = missing == 0;
      if (part.is_dropped || !part.is_exact()) continue;
      const std::uint64_t count = std::min(missing, part.rows().count());
      TARN_TRY(RowSelection rows, first_rows(part.rows(), count, planned.context()));
      part.select(std::move(rows));
      missing -= count;
    }
  }
  for (Part& part : planned.parts) part.is_dropped |= missing == 0 && !part.is_exact();
  planned.note_cut();
  return {};
}

}  // namespace detail

/// Plans a query that wants only its first rows. Where the filter is settled and the column is
/// indexed, just those rows are selected. Any other file is kept unless its bounds rule it out.
/// Which of the rows that tie for the last places are kept is not specified. It reads no data file.
/// The memory of `context` must outlive the splits.
inline Result<FirstRowsPlan> plan_first_rows(const SnapshotView& view, const Query& query,
                                             const FirstRows& wanted, const Context& context) {
  using namespace detail;
  if (wanted.order_by.empty()) {
    if (wanted.with_ties) return invalid("rows can tie only under an order");
    TARN_TRY(const auto planned, PlannedRows::start(view, query, {}, false, context));
    TARN_CHECK(keep_any_rows(*planned, wanted.limit, wanted.exact_summary));
    return FirstRowsPlan{planned->take_splits(), planned->summary()};
  }
  TARN_TRY(const Field column, ordered_column(view.schema(), wanted.order_by));
  const TopN top{wanted.limit, wanted.order.descending, wanted.order.nulls_first, wanted.with_ties};
  TARN_TRY(const auto planned,
           plan_for_top(view, query, column, top, wanted.exact_summary, context));
  IndexCover cover(*planned, column);
  TARN_CHECK(TopCut(*planned, cover, column, top).run());
  return FirstRowsPlan{planned->take_splits(), planned->summary()};
}

}  // namespace tarn::inline v1
