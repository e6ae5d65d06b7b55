#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/types/detail/calendar.hpp>

// Values as Java Paimon prints them, and as it reads text whose column has been given another type.
// It accepts more than tarn's own literals, and in places means something else by it.

namespace tarn::inline v1::detail {

/// As Java prints a float: plain from 0.001 up to 10^7, and like `1.5E10` otherwise. Before JDK 19
/// it gave a few values more digits than they need, which this does not.
template <std::floating_point T>
std::string java_float_text(T value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  const T size = std::abs(value);
  const bool plain = size == 0 || (size >= static_cast<T>(0.001) && size < 10'000'000);
  char buffer[40];
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string text(buffer, std::to_chars(buffer, buffer + sizeof buffer, value, format).ptr);
  const std::size_t e = text.find('e');
  std::string out = text.substr(0, e);
  if (out.find('.') == std::string::npos) out += ".0";
  if (plain) return out;
  return concat(out, text[e + 1] == '-' ? "E-" : "E",
                text.substr(text.find_first_not_of('0', e + 2)));
}

/// With as many digits of fraction as it needs, and at least one if `precision` allows any.
inline std::string java_time_text(std::int64_t millis, int precision) {
  constexpr std::int64_t day = nanos_per_day / nanos_per_milli;
  if (millis < 0) millis -= static_cast<std::int64_t>(floor_divide(millis, day)) * day;
  std::string whole = format_time(millis / 1000 % (100 * 3600) * nanos_per_second, 0);
  std::string fraction = padded(millis % 1000, 3);
  while (fraction.size() > 1 && fraction.ends_with('0')) fraction.pop_back();
  if (precision == 0) return whole;
  return concat(whole, ".", fraction.substr(0, static_cast<std::size_t>(precision)));
}

inline bool is_all_digits(std::string_view text) {
  return std::all_of(text.begin(), text.end(), is_digit);
}

/// A date, a time or a timestamp that is written like this counts its type's units.
inline bool is_whole_number(std::string_view text) {
  take_one_of(text, "-");
  return !text.empty() && is_all_digits(text);
}

inline std::string_view java_trim(std::string_view text) {
  const auto is_blank = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  while (!text.empty() && is_blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return text;
}

inline std::optional<bool> java_boolean(std::string_view text) {
  constexpr std::string_view words[] = {"t", "true", "y", "yes", "1", "f", "false", "n", "no", "0"};
  for (std::size_t i = 0; i < std::size(words); ++i) {
    if (equal_ignoring_case(text, words[i])) return i < std::size(words) / 2;
  }
  return std::nullopt;
}

/// A fraction is dropped. Text of over 38 digits gives a number beyond every type's.
inline std::optional<Int128> java_integer(std::string_view text) {
  const bool negative = !take_one_of(text, "+") && take_one_of(text, "-");
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr(std::min(text.size(), whole.size() + 1));
  if (text.empty() || !is_all_digits(whole) || !is_all_digits(fraction)) return std::nullopt;
  const Int128 size = whole.empty() ? 0 : Numeral::parse(whole)->scaled(0).number;
  return negative ? -size : size;
}

/// Java also reads hexadecimal floats, which this does not.
template <std::floating_point T>
std::optional<T> java_floating(std::string_view text) {
  text = java_trim(text);
  std::string_view word = text;
  const bool negative = !take_one_of(word, "+") && take_one_of(word, "-");
  constexpr T infinity = std::numeric_limits<T>::infinity();
  if (word == "NaN") return std::numeric_limits<T>::quiet_NaN();
  if (word == "Infinity") return negative ? -infinity : infinity;
  if (!text.empty() && (to_lower(text.back()) == 'f' || to_lower(text.back()) == 'd')) {
    text.remove_suffix(1);
  }
  const auto numeral = Numeral::parse(text);
  return numeral ? std::optional(numeral->template nearest<T>()) : std::nullopt;
}

/// Up to `N` numbers between `separator`s, each perhaps among blanks. `parts` has the values of
/// those that are left out.
template <std::size_t N>
std::optional<std::array<std::int64_t, N>> java_parts(std::string_view text, char separator,
                                                      std::array<std::int64_t, N> parts) {
  for (std::int64_t& part : parts) {
    const std::size_t end = text.find(separator);
    const std::string_view digits = java_trim(text.substr(0, end));
    const auto number = is_all_digits(digits) ? java_integer(digits) : std::nullopt;
    if (!number || *number > INT32_MAX) return std::nullopt;
    part = static_cast<std::int64_t>(*number);
    if (end == std::string_view::npos) return parts;
    text.remove_prefix(end + 1);
  }
  return std::nullopt;
}

/// `year[-month[-day]]`, in days. What follows a space is ignored.
inline std::optional<std::int64_t> java_date(std::string_view text) {
  if (!text.starts_with(' ')) text = text.substr(0, text.find(' '));
  const auto parts = java_parts<3>(text, '-', {0, 1, 1});
  if (!parts) return std::nullopt;
  const auto [year, month, day] = *parts;
  if (year > 9999 || month < 1 || month > 12 || day < 1) return std::nullopt;
  const std::int64_t days = days_before_month(year, month) + day - 1;
  return days < days_before_month(year, month + 1) ? std::optional(days) : std::nullopt;
}

/// `hour[:minute[:second[.fraction]]][+hour[:minute]]`, in milliseconds. No part has an upper
/// bound, the fraction is rounded, and the offset is added.
inline std::optional<std::int64_t> java_time(std::string_view text) {
  std::int64_t millis = 0;
  const std::size_t sign = text.find(text.find('-') == std::string_view::npos ? '+' : '-');
  if (sign != std::string_view::npos) {
    const auto offset = java_parts<2>(text.substr(sign + 1), ':', {});
    if (!offset) return std::nullopt;
    millis = ((*offset)[0] * 60 + (*offset)[1]) * (text[sign] == '-' ? -60'000 : 60'000);
    text = text.substr(0, sign);
  }
  if (const std::size_t dot = text.find('.'); dot != std::string_view::npos) {
    const std::string_view fraction = java_trim(text.substr(dot + 1));
    text = text.substr(0, dot);
    if (std::count(text.begin(), text.end(), ':') != 2) return std::nullopt;
    std::int64_t weight = 100;
    for (const char c : fraction.substr(0, 3)) {
      if (is_digit(c)) millis += weight * (c - '0');
      weight /= 10;
    }
    if (fraction.size() > 3 && static_cast<unsigned char>(fraction[3]) >= '5') ++millis;
  }
  const auto parts = java_parts<3>(text, ':', {});
  if (!parts) return std::nullopt;
  return millis + (((*parts)[0] * 60 + (*parts)[1]) * 60 + (*parts)[2]) * 1000;
}

/// What follows a timestamp's date, in nanoseconds. The seconds may be left out after a `T`, but
/// not after a space.
inline std::optional<std::int64_t> java_time_of_day(std::string_view text) {
  if (text.empty()) return 0;
  const bool needs_seconds = text.starts_with(' ');
  const std::int64_t hour = take_one_of(text, " T") ? take_field(text, 1, 2, 24) : -1;
  const std::int64_t minute = take_one_of(text, ":") ? take_field(text, 1, 2, 59) : -1;
  const bool has_seconds = take_one_of(text, ":");
  const std::int64_t second = has_seconds ? take_field(text, 1, 2, 59) : needs_seconds ? -1 : 0;
  if (hour < 0 || minute < 0 || second < 0) return std::nullopt;
  std::int64_t nanos = ((hour * 60 + minute) * 60 + second) * nanos_per_second;
  if (has_seconds && take_one_of(text, ".") && text.size() <= 9) {
    const auto unit = static_cast<std::int64_t>(power_of_ten(9 - static_cast<int>(text.size())));
    nanos += take_field(text, 0, 9, INT64_MAX) * unit;
  }
  return text.empty() && nanos <= nanos_per_day ? std::optional(nanos) : std::nullopt;
}

/// In nanoseconds. A day beyond the end of its month, up to the 31st, means the month's last.
inline std::optional<Int128> java_timestamp(std::string_view text) {
  const std::int64_t year = take_field(text, 4, 4, 9999);
  const std::int64_t month = take_one_of(text, "-") ? take_field(text, 1, 2, 12) : -1;
  const std::int64_t day = take_one_of(text, "-") ? take_field(text, 1, 2, 31) : -1;
  const auto time = java_time_of_day(text);
  if (year < 1 || month < 1 || day < 1 || !time) return std::nullopt;
  const std::int64_t days =
      std::min(days_before_month(year, month) + day, days_before_month(year, month + 1)) - 1;
  return Int128{days} * nanos_per_day + *time;
}

}  // namespace tarn::inline v1::detail
