#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/scan/detail/answers/part_values.hpp>
#include <tarn/scan/detail/answers/planned_rows.hpp>

namespace tarn::inline v1 {

/// A figure for an optimizer. Only one that is exact may stand in for reading the rows.
template <class T>
struct Statistic {
  T value{};
  bool is_exact = true;

  friend bool operator==(const Statistic&, const Statistic&) = default;
};

struct ColumnStatistics {
  std::string column{};
  Statistic<std::uint64_t> null_count{};
  /// No value lies outside them, even if they are estimates. An exact bound is the `MIN` or the
  /// `MAX`, and is absent if every row is NULL. An estimate is absent if nothing is known.
  Statistic<std::optional<Key>> min{};
  Statistic<std::optional<Key>> max{};
};

struct TableStatistics {
  Statistic<std::uint64_t> row_count{};  ///< An estimate is never too low.
  std::vector<ColumnStatistics> columns{};
};

namespace detail {

class ColumnTally {
 public:
  explicit ColumnTally(const Field& column) : judge_(column), name_(column.name) {}

  Status add(const Part& part) {
    TARN_TRY(const PartValues values, judge_.of(part));
    if (values.rows == 0) return {};
    if (values.fewest_nulls == values.most_nulls) {
      nulls_.value += values.most_nulls;
      nulls_.is_exact &= part.is_exact() || values.most_nulls == 0;
    } else {
      const double share = static_cast<double>(values.stored_nulls.value_or(0)) /
                           static_cast<double>(part.rows().row_count());
      nulls_.value +=
          static_cast<std::uint64_t>(std::round(share * static_cast<double>(values.rows)));
      nulls_.is_exact = false;
    }
    if (values.is_all_null()) return {};
    const bool are_values = part.is_exact() && values.has_bounds_as_values;
    widen(min_, values.low, are_values, !min_.value || values.low < *min_.value);
    widen(max_, values.high, are_values, !max_.value || values.high > *max_.value);
    return {};
  }

  ColumnStatistics finish() && {
    if (min_.value == Key::lowest()) min_.value.reset();
    if (max_.value == Key::highest()) max_.value.reset();
    return {std::move(name_), nulls_, std::move(min_), std::move(max_)};
  }

 private:
  using Bound = Statistic<std::optional<Key>>;

  static void widen(Bound& bound, const Key& key, bool is_value, bool is_further) {
    if (is_further) bound = {key, is_value};
    bound.is_exact |= is_value && bound.value == key;
  }

  ValueJudge judge_;
  std::string name_;
  Statistic<std::uint64_t> nulls_;
  Bound min_;
  Bound max_;
};

}  // namespace detail

/// Describes the rows of a query, and each of `Query::columns` or else every column. It plans the
/// query, one split at a time, and goes by the statistics of the files that are selected.
inline Result<TableStatistics> table_statistics(const SnapshotView& view, const Query& query,
                                                const Context& context) {
  using namespace detail;
  Schema columns = query.columns ? Schema() : view.schema().fields;
  for (std::size_t i = 0; query.columns && i < query.columns->size(); ++i) {
    TARN_TRY(Field column, requested_column(view.schema(), (*query.columns)[i]));
    columns.push_back(std::move(column));
  }
  std::vector<ColumnTally> tallies(columns.begin(), columns.end());
  TARN_TRY(const auto planned, PlannedRows::start(view, query, {}, /*may_defer=*/false, context,
                                                  /*keeps_splits=*/false));
  TableStatistics out;
  for (;; planned->clear()) {
    TARN_TRY(const std::span<Part> parts, planned->add_split());
    if (parts.empty()) break;
    for (const Part& part : parts) {
      out.row_count.value += part.rows().count();
      out.row_count.is_exact &= part.is_exact();
      for (ColumnTally& tally : tallies) TARN_CHECK(tally.add(part));
    }
  }
  for (ColumnTally& tally : tallies) out.columns.push_back(std::move(tally).finish());
  return out;
}

}  // namespace tarn::inline v1
