#pragma once

#include <charconv>
#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/types/value.hpp>

// Between literals, a column's datums and text.

namespace tarn::inline v1 {
namespace detail {

/// Where a literal falls among a type's datums: on `floor`, or between it and the next one.
struct Location {
  Key floor;
  bool exact = true;
};

inline std::optional<Floor> locate_boolean(const Value& value) {
  if (value.kind() == Value::Kind::boolean) return Floor{value.number()};
  if (value.kind() != Value::Kind::string) return std::nullopt;
  if (equal_ignoring_case(value.text(), "true")) return Floor{1};
  if (equal_ignoring_case(value.text(), "false")) return Floor{0};
  return std::nullopt;
}

inline std::optional<Numeral> to_numeral(const Value& value) {
  switch (value.kind()) {
    case Value::Kind::integer:
      return Numeral::parse(value.to_string());
    case Value::Kind::numeral:
    case Value::Kind::string:
      return Numeral::parse(value.text());
    case Value::Kind::floating: {
      constexpr int digits_of_any_double = 767;
      char text[digits_of_any_double + 16];
      return Numeral::parse(
          {text, std::to_chars(text, text + sizeof text, value.floating(),
                               std::chars_format::scientific, digits_of_any_double)
                     .ptr});
    }
    default:
      return std::nullopt;
  }
}

inline std::optional<Floor> locate_fixed_point(const Value& value, int scale) {
  if (value.kind() == Value::Kind::integer && scale == 0) return Floor{value.number()};
  const auto numeral = to_numeral(value);
  return numeral ? std::optional(numeral->scaled(scale)) : std::nullopt;
}

template <std::floating_point T>
std::optional<T> round_to(const Value& value) {
  using Numbers = std::numeric_limits<T>;
  if (const auto numeral = to_numeral(value)) return numeral->template nearest<T>();
  if (value.kind() == Value::Kind::floating) return static_cast<T>(value.floating());  // not finite
  if (value.kind() != Value::Kind::string) return std::nullopt;
  std::string_view text = value.text();
  if (equal_ignoring_case(text, "NaN")) return Numbers::quiet_NaN();
  const bool negative = !take_one_of(text, "+") && take_one_of(text, "-");
  if (!equal_ignoring_case(text, "Infinity") && !equal_ignoring_case(text, "Inf"))
    return std::nullopt;
  return negative ? -Numbers::infinity() : Numbers::infinity();
}

/// The result counts `unit`s of nanoseconds. Only an instant may have a zone offset: for the other
/// types, some engines apply it and some drop it.
inline std::optional<Floor> locate_temporal(const Value& value, TypeKind type, Int128 unit) {
  const bool is_time = type == TypeKind::time;
  std::optional<Floor> nanos;
  if (value.kind() == (is_time ? Value::Kind::time : Value::Kind::timestamp))
    nanos = Floor{value.number()};
  if (value.kind() == Value::Kind::string) {
    nanos = is_time ? parse_time(value.text())
                    : parse_timestamp(value.text(), type == TypeKind::timestamp_ltz);
  }
  if (!nanos) return std::nullopt;
  return Floor{floor_divide(nanos->number, unit), nanos->exact && nanos->number % unit == 0};
}

inline std::optional<Floor> locate_number(const Value& value, const DataType& type) {
  if (type.is_integer()) return locate_fixed_point(value, 0);
  if (type.is_timestamp()) return locate_temporal(value, type.kind(), 1);
  switch (type.kind()) {
    case TypeKind::boolean:
      return locate_boolean(value);
    case TypeKind::decimal:
      return locate_fixed_point(value, type.scale());
    case TypeKind::date:
      return locate_temporal(value, type.kind(), nanos_per_day);
    case TypeKind::time:
      return locate_temporal(value, type.kind(), nanos_per_milli);
    case TypeKind::float32:
      if (const auto rounded = round_to<float>(value))
        return Floor{Datum::of_float(*rounded).number};
      return std::nullopt;
    case TypeKind::float64:
      if (const auto rounded = round_to<double>(value))
        return Floor{Datum::of_double(*rounded).number};
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

/// Empty if `value` is NULL or cannot be compared with `type`.
inline std::optional<Location> locate(const Value& value, const DataType& type) {
  if (!type.holds_bytes()) {
    const auto floor = locate_number(value, type);
    if (!floor) return std::nullopt;
    return Location{Key(floor->number), floor->exact};
  }
  if (value.kind() != Value::Kind::string && value.kind() != Value::Kind::binary) {
    return std::nullopt;
  }
  return Location{Key(Datum(value.text()))};
}

/// Whether `text` is a timestamp in another zone than UTC.
inline bool has_zone_offset(std::string_view text) {
  return !parse_timestamp(text) && parse_timestamp(text, /*any_zone=*/true);
}

/// Ends the message that `value` is not one of `type`.
inline std::string_view advice_on(const Value& value, const DataType& type) {
  if (value.kind() == Value::Kind::timestamp && type.is_text()) return "; use a plain string";
  if (value.kind() != Value::Kind::string) return "";
  const std::string& text = value.text();
  if (type.kind() == TypeKind::timestamp_ltz) {
    if (parse_timestamp(text, /*any_zone=*/true)) return "";
    return "; write it as 2024-01-31 12:00:00, in UTC or with an offset such as +01:00";
  }
  const bool is_local = type.is_timestamp() || type.kind() == TypeKind::date;
  return is_local && has_zone_offset(text) ? ", which has no time zone; leave out the offset" : "";
}

inline Error not_a_value_of(const Value& value, const DataType& type) {
  const bool is_string = value.kind() == Value::Kind::string;
  const std::string text = is_string ? value.text() : value.to_string();
  // Times, timestamps and NaN come in quotes already.
  return invalid(!is_string && text.starts_with('\'') ? text : quote(text), " is not a value of ",
                 printable(type.with_nullable(true).to_string()), advice_on(value, type));
}

}  // namespace detail

/// The datum that equals `value`. It is an error if `type` cannot hold it exactly, except that
/// numbers are rounded to FLOAT and DOUBLE.
inline Result<Key> to_key(const Value& value, const DataType& type) {
  auto location = detail::locate(value, type);
  if (!location || !location->exact || !detail::Domain(type).contains(location->floor)) {
    return detail::not_a_value_of(value, type);
  }
  return std::move(location->floor);
}

/// A datum as text for people, without quotes. Binary is in hexadecimal.
inline std::string format_datum(Datum datum, const DataType& type) {
  if (type.is_text()) return std::string(datum.bytes);
  if (type.is_binary()) return to_hex(as_bytes(datum.bytes));
  if (type.is_timestamp()) return detail::format_timestamp(datum.number, type.precision());
  const auto narrow = static_cast<std::int64_t>(datum.number);
  switch (type.kind()) {
    case TypeKind::boolean:
      return narrow != 0 ? "true" : "false";
    case TypeKind::float32:
      return detail::format_floating(datum.to_float());
    case TypeKind::float64:
      return detail::format_floating(datum.to_double());
    case TypeKind::date:
      return detail::format_date(narrow);
    case TypeKind::time:
      return detail::format_time(narrow * detail::nanos_per_milli, type.precision());
    default:
      return detail::format_decimal(datum.number, type.scale());
  }
}

}  // namespace tarn::inline v1
