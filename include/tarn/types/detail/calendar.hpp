#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/types/detail/numeral.hpp>

// Dates in the proleptic Gregorian calendar, over the whole range of Paimon's types, which is wider
// than that of <chrono>'s years. A year here runs from March, so that a leap day is its last.

namespace tarn::inline v1::detail {

constexpr std::int64_t days_before_march_of(std::int64_t year) {
  const auto multiples = [&](int n) { return static_cast<std::int64_t>(floor_divide(year, n)); };
  constexpr std::int64_t days_from_year_0_to_1970 = 719'468;
  return 365 * year + multiples(4) - multiples(100) + multiples(400) - days_from_year_0_to_1970;
}

/// Days since 1970. A `month` of 13 is the next January.
constexpr std::int64_t days_before_month(std::int64_t year, std::int64_t month) {
  const std::int64_t months_since_march = (month + 9) % 12;
  return days_before_march_of(month <= 2 ? year - 1 : year) + (153 * months_since_march + 2) / 5;
}

/// The offset for a time on a zone's clocks, given `offset_at` an instant, all in seconds. As in
/// Java, and unlike `mktime`, a time that they repeat or skip has the offset from before the
/// change.
template <class OffsetAt>
std::int64_t offset_for_local(std::int64_t local, const OffsetAt& offset_at) {
  constexpr std::int64_t day = 24 * 60 * 60;
  const std::int64_t before = offset_at(local - day);
  const std::int64_t after = offset_at(local + day);
  return offset_at(local - before) != before && offset_at(local - after) == after ? after : before;
}

inline std::string padded(std::int64_t number, std::size_t width) {
  std::string digits = std::to_string(number < 0 ? -number : number);
  digits.insert(0, width - std::min(width, digits.size()), '0');
  return number < 0 ? '-' + digits : digits;
}

inline std::string format_date(std::int64_t days) {
  auto year = 1971 + static_cast<std::int64_t>(floor_divide(Int128{days} * 400, 146'097));
  while (days_before_month(year, 1) > days) --year;
  std::int64_t month = 12;
  while (days_before_month(year, month) > days) --month;
  const std::int64_t day = days - days_before_month(year, month) + 1;
  return concat(padded(year, 4), "-", padded(month, 2), "-", padded(day, 2));
}

/// With at least `precision` digits of fraction, and more if the value has them.
inline std::string format_time(std::int64_t nanos, int precision) {
  if (nanos < 0) return '-' + format_time(-nanos, precision);
  const std::int64_t seconds = nanos / nanos_per_second;
  std::string fraction = padded(nanos % nanos_per_second, 9);
  while (std::ssize(fraction) > precision && fraction.ends_with('0')) fraction.pop_back();
  return concat(padded(seconds / 3600, 2), ":", padded(seconds / 60 % 60, 2), ":",
                padded(seconds % 60, 2), fraction.empty() ? "" : ".", fraction);
}

inline std::string format_timestamp(Int128 nanos, int precision) {
  const Int128 days = floor_divide(nanos, nanos_per_day);
  return format_date(static_cast<std::int64_t>(days)) + ' ' +
         format_time(static_cast<std::int64_t>(nanos - days * nanos_per_day), precision);
}

/// Takes `min_digits` to `max_digits` digits, and gives -1 unless they are at most `max`.
inline std::int64_t take_field(std::string_view& text, std::size_t min_digits,
                               std::size_t max_digits, std::int64_t max) {
  std::int64_t value = 0;
  std::size_t size = 0;
  for (; size < std::min(max_digits, text.size()) && is_digit(text[size]); ++size) {
    value = value * 10 + (text[size] - '0');
  }
  text.remove_prefix(size);
  return size >= min_digits && value <= max ? value : -1;
}

inline bool take_one_of(std::string_view& text, std::string_view characters) {
  if (text.empty() || characters.find(text.front()) == std::string_view::npos) return false;
  text.remove_prefix(1);
  return true;
}

/// `HH:MM[:SS[.fraction]]`, in nanoseconds.
inline std::optional<Floor> parse_time(std::string_view text) {
  const std::int64_t hour = take_field(text, 1, 2, 23);
  const std::int64_t minute = take_one_of(text, ":") ? take_field(text, 2, 2, 59) : -1;
  const bool has_seconds = take_one_of(text, ":");
  const std::int64_t second = has_seconds ? take_field(text, 2, 2, 59) : 0;
  if (hour < 0 || minute < 0 || second < 0) return std::nullopt;
  Floor nanos;
  if (!text.empty()) {
    if (!has_seconds || text.size() < 2 || text[0] != '.' ||
        text.find_first_not_of("0123456789", 1) != std::string_view::npos) {
      return std::nullopt;
    }
    nanos = Numeral::parse(text)->scaled(9);
  }
  nanos.number += Int128{(hour * 60 + minute) * 60 + second} * nanos_per_second;
  return nanos;
}

/// `Z`, `UTC`, or a sign and `HH[[:]MM[[:]SS]]`; in seconds east of Greenwich.
inline std::optional<std::int64_t> parse_zone_offset(std::string_view text) {
  if (equal_ignoring_case(text, "Z") || equal_ignoring_case(text, "UTC")) return 0;
  const bool west = text.starts_with('-');
  if (!take_one_of(text, "+-")) return std::nullopt;
  const auto take_sixtieths = [&]() -> std::int64_t {
    if (text.empty()) return 0;
    take_one_of(text, ":");
    return take_field(text, 2, 2, 59);
  };
  const std::int64_t hours = take_field(text, 1, 2, 18);
  const std::int64_t minutes = take_sixtieths();
  const std::int64_t seconds = take_sixtieths();
  if (hours < 0 || minutes < 0 || seconds < 0 || !text.empty()) return std::nullopt;
  return ((hours * 60 + minutes) * 60 + seconds) * (west ? -1 : 1);
}

/// A time and perhaps its zone, in nanoseconds since that day's midnight in UTC.
inline std::optional<Floor> parse_zoned_time(std::string_view text, bool any_zone) {
  const std::size_t end = text.find_first_not_of("0123456789:.");
  std::optional<Floor> nanos = parse_time(text.substr(0, end));
  if (!nanos || end == std::string_view::npos) return nanos;
  const auto offset = parse_zone_offset(text.substr(text[end] == ' ' ? end + 1 : end));
  if (!offset || (*offset != 0 && !any_zone)) return std::nullopt;
  nanos->number -= Int128{*offset} * nanos_per_second;
  return nanos;
}

/// `YYYY-MM-DD`, then optionally a space or `T`, a time and a zone; in nanoseconds since 1970.
/// The zone must be UTC unless `any_zone`.
inline std::optional<Floor> parse_timestamp(std::string_view text, bool any_zone = false) {
  const bool negative = !take_one_of(text, "+") && take_one_of(text, "-");
  const std::int64_t years = take_field(text, 4, 9, INT64_MAX);
  const std::int64_t month = take_one_of(text, "-") ? take_field(text, 1, 2, 12) : -1;
  const std::int64_t day = take_one_of(text, "-") ? take_field(text, 1, 2, 31) : -1;
  if (years < 0 || month < 1 || day < 1) return std::nullopt;
  const std::int64_t year = negative ? -years : years;
  const std::int64_t days = days_before_month(year, month) + day - 1;
  if (days >= days_before_month(year, month + 1)) return std::nullopt;

  std::optional<Floor> nanos = Floor{};
  if (!text.empty()) {
    if (!take_one_of(text, " T")) return std::nullopt;
    nanos = parse_zoned_time(text, any_zone);
  }
  if (nanos) nanos->number += Int128{days} * nanos_per_day;
  return nanos;
}

}  // namespace tarn::inline v1::detail
