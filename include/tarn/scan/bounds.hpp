#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include <tarn/types/column_filter.hpp>

namespace tarn::inline v1 {

/// Which of some rows match a filter, as far as their description tells.
enum class Verdict : std::uint8_t { none, maybe, all };

/// One column's statistics over a file, a row group or a page. Whatever is absent is unknown.
struct ColumnBounds {
  std::uint64_t row_count = 0;
  std::optional<std::uint64_t> null_count{};
  /// They need not be values of the column: writers shorten long strings.
  std::optional<Datum> min{};
  std::optional<Datum> max{};
};

/// For rows that all have one value, as in a partition. Nothing stands for NULL.
inline Verdict judge_value(const ColumnFilter& filter, std::optional<Datum> value) {
  return (value ? filter.matches(*value) : filter.matches_null()) ? Verdict::all : Verdict::none;
}

namespace detail {

constexpr Verdict of_both(Verdict some_rows, Verdict other_rows) {
  return some_rows == other_rows ? some_rows : Verdict::maybe;
}

inline Verdict judge_range(const ColumnFilter& filter, Datum min, Datum max) {
  if (min == max) return judge_value(filter, min);
  if (!filter.ranges().overlaps(min, max)) return Verdict::none;
  return !filter.tests_keys() && filter.ranges().covers(min, max) ? Verdict::all : Verdict::maybe;
}

inline Datum float_of(const DataType& type, float value) {
  return type.kind() == TypeKind::float32 ? Datum::of_float(value)
                                          : Datum::of_double(double{value});
}

/// Two values between which every writer's rows lie, other than NULL and NaN.
inline std::optional<std::pair<Datum, Datum>> reliable_range(const DataType& type,
                                                             const ColumnBounds& bounds) {
  // Writers have differed on whether bytes are signed.
  if (!bounds.min || !bounds.max || *bounds.min > *bounds.max || type.is_binary()) {
    return std::nullopt;
  }
  auto [min, max] = std::pair(*bounds.min, *bounds.max);
  if (type.is_floating()) {
    // Parquet and ORC writers may leave NaN out of the bounds, and take the two zeros as one.
    if (max >= float_of(type, NAN)) return std::nullopt;
    if (min == float_of(type, 0.0F)) min = float_of(type, -0.0F);
    if (max == float_of(type, -0.0F)) max = float_of(type, 0.0F);
  } else if (type.is_timestamp() && type.precision() > 3) {
    // ORC has kept such bounds in whole milliseconds, rounded toward zero.
    min.number -= nanos_per_milli - 1;
    max.number += nanos_per_milli - 1;
  }
  return std::pair(min, max);
}

inline Verdict judge_non_null(const ColumnFilter& filter, const DataType& type,
                              const ColumnBounds& bounds) {
  if (filter.ranges().empty()) return Verdict::none;
  if (filter.ranges().is_all() && !filter.tests_keys()) return Verdict::all;
  const auto range = reliable_range(type, bounds);
  if (!range) return Verdict::maybe;
  const Verdict numbers = judge_range(filter, range->first, range->second);
  return type.is_floating() ? of_both(numbers, judge_value(filter, float_of(type, NAN))) : numbers;
}

}  // namespace detail

/// Never `none` or `all` unless that holds for every writer of Paimon's statistics.
inline Verdict judge_bounds(const ColumnFilter& filter, const DataType& type,
                            const ColumnBounds& bounds) {
  const Verdict nulls = judge_value(filter, std::nullopt);
  if (bounds.null_count == bounds.row_count && !bounds.min && !bounds.max) return nulls;
  const Verdict values = detail::judge_non_null(filter, type, bounds);
  return bounds.null_count == 0U ? values : detail::of_both(values, nulls);
}

}  // namespace tarn::inline v1
