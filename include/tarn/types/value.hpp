#pragma once

#include <concepts>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/types/datum.hpp>
#include <tarn/types/detail/calendar.hpp>
#include <tarn/types/detail/numeral.hpp>

namespace tarn::inline v1 {

/// A literal. It belongs to no column until it is compared with one; then the column's type
/// interprets it. A string can spell a value of any scalar type.
class Value {
 public:
  enum class Kind : std::uint8_t {
    null,
    boolean,
    integer,
    floating,
    numeral,
    string,
    binary,
    time,
    timestamp
  };

  /// NULL.
  Value() = default;
  Value(std::nullptr_t) {}
  template <std::integral T>
  Value(T value) : kind_(std::same_as<T, bool> ? Kind::boolean : Kind::integer), number_(value) {}
  Value(double value) : kind_(Kind::floating), number_(Datum::of_double(value).number) {}
  Value(std::string text) : kind_(Kind::string), text_(std::move(text)) {}
  Value(std::string_view text) : Value(std::string(text)) {}
  Value(const char* text) : Value(std::string(text)) {}

  /// A number of any size and precision in decimal text, such as `-1.5e300`.
  static Value numeral(std::string_view text) { return {Kind::numeral, 0, text}; }
  static Value decimal(Int128 unscaled, int scale) {
    return numeral(detail::concat(detail::format_decimal(unscaled, 0), "e", -std::int64_t{scale}));
  }
  static Value binary(Bytes bytes) { return {Kind::binary, 0, as_text(bytes)}; }
  static Value date(std::int32_t days) {
    return {Kind::timestamp, Int128{days} * detail::nanos_per_day, {}};
  }
  static Value time(std::int64_t nanos_since_midnight) {
    return {Kind::time, nanos_since_midnight, {}};
  }
  static Value timestamp(std::int64_t millis, std::int64_t nanos_of_milli = 0) {
    return {Kind::timestamp, Datum::of_timestamp(millis, nanos_of_milli).number, {}};
  }

  Kind kind() const { return kind_; }
  bool is_null() const { return kind_ == Kind::null; }
  /// Of a boolean or an integer; or the nanoseconds of a time or a timestamp.
  Int128 number() const { return number_; }
  double floating() const { return Datum(number_).to_double(); }
  /// Of a numeral, a string or binary.
  const std::string& text() const { return text_; }

  /// As SQL.
  std::string to_string() const {
    switch (kind_) {
      case Kind::null:
        return "NULL";
      case Kind::boolean:
        return number_ != 0 ? "TRUE" : "FALSE";
      case Kind::integer:
        return detail::format_decimal(number_, 0);
      case Kind::floating: {
        const std::string text = detail::format_floating(floating());
        return detail::is_digit(text.back()) ? text : detail::sql_quoted(text, '\'');
      }
      case Kind::numeral:
        return text_;
      case Kind::string:
        return detail::sql_quoted(text_, '\'');
      case Kind::binary:
        return "X'" + to_hex(as_bytes(text_)) + "'";
      case Kind::time:
        return "'" + detail::format_time(static_cast<std::int64_t>(number_), 0) + "'";
      case Kind::timestamp:
        return "'" + detail::format_timestamp(number_, 0) + "'";
    }
    return {};
  }

  friend bool operator==(const Value&, const Value&) = default;

 private:
  Value(Kind kind, Int128 number, std::string_view text)
      : kind_(kind), number_(number), text_(text) {}

  Kind kind_ = Kind::null;
  Int128 number_ = 0;
  std::string text_;
};

}  // namespace tarn::inline v1
