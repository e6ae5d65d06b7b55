#pragma once

#include <bit>
#include <compare>
#include <concepts>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include <tarn/core/bytes.hpp>
#include <tarn/types/data_type.hpp>

namespace tarn::inline v1 {
namespace detail {

inline constexpr std::int64_t nanos_per_milli = 1'000'000;
inline constexpr std::int64_t nanos_per_second = 1'000'000'000;
inline constexpr std::int64_t nanos_per_day = 86'400 * nanos_per_second;

constexpr Int128 power_of_ten(int exponent) {
  Int128 power = 1;
  for (; exponent > 0; --exponent) power *= 10;
  return power;
}

/// Rounds down, where `/` rounds toward zero. `divisor` is positive.
constexpr Int128 floor_divide(Int128 number, Int128 divisor) {
  return number / divisor - (number % divisor < 0 ? 1 : 0);
}

/// Maps a float's bits to an integer with the same order as Paimon's. It is its own inverse.
template <std::signed_integral Bits>
constexpr Bits flip_negative(Bits bits) {
  return bits < 0 ? bits ^ std::numeric_limits<Bits>::max() : bits;
}

}  // namespace detail

/// One non-null value of a column whose type is known, as a view. Whatever the type, datums compare
/// as Paimon orders the values, so code that sorts and searches needs no case for each type.
///
///   BOOLEAN, integers   `number` is the value
///   DECIMAL             `number` is unscaled, at the column's scale
///   DATE, TIME          `number` is days since 1970, or milliseconds since midnight
///   TIMESTAMP           `number` is nanoseconds since 1970, whatever the precision
///   FLOAT, DOUBLE       `number` is the value's rank: use `of_float` and `of_double`
///   text, binary        `bytes`, compared as unsigned
struct Datum {
  Int128 number = 0;
  std::string_view bytes{};

  constexpr Datum() = default;
  template <class T>
    requires std::integral<T> || std::same_as<T, Int128>
  constexpr Datum(T value) : number(value) {}
  constexpr Datum(std::string_view text) : bytes(text) {}
  constexpr Datum(const char* text) : bytes(text) {}
  constexpr Datum(Int128 value, std::string_view text) : number(value), bytes(text) {}

  /// Every NaN becomes Java's canonical one.
  static constexpr Datum of_float(float value) {
    const auto bits = std::bit_cast<std::int32_t>(value);
    return (bits & INT32_MAX) > 0x7f800000 ? 0x7fc00000 : detail::flip_negative(bits);
  }
  static constexpr Datum of_double(double value) {
    const auto bits = std::bit_cast<std::int64_t>(value);
    return (bits & INT64_MAX) > 0x7ff0000000000000 ? 0x7ff8000000000000
                                                   : detail::flip_negative(bits);
  }
  static constexpr Datum of_timestamp(std::int64_t millis, std::int64_t nanos_of_milli = 0) {
    return Int128{millis} * detail::nanos_per_milli + nanos_of_milli;
  }

  constexpr float to_float() const {
    return std::bit_cast<float>(detail::flip_negative(static_cast<std::int32_t>(number)));
  }
  constexpr double to_double() const {
    return std::bit_cast<double>(detail::flip_negative(static_cast<std::int64_t>(number)));
  }
  /// A timestamp's whole milliseconds, rounded down, and what they leave.
  constexpr std::int64_t millis() const {
    return static_cast<std::int64_t>(detail::floor_divide(number, detail::nanos_per_milli));
  }
  constexpr std::int32_t nanos_of_milli() const {
    return static_cast<std::int32_t>(number - Int128{millis()} * detail::nanos_per_milli);
  }

  friend constexpr bool operator==(const Datum&, const Datum&) = default;
  friend constexpr std::strong_ordering operator<=>(const Datum& a, const Datum& b) {
    if (a.number != b.number) return a.number <=> b.number;
    return a.bytes.compare(b.bytes) <=> 0;
  }
};

/// A `Datum` that owns its bytes.
struct Key {
  Int128 number = 0;
  std::string bytes{};

  Key() = default;
  explicit Key(Datum datum) : number(datum.number), bytes(datum.bytes) {}

  /// Beyond every value of every type, with room to step past them.
  static Key lowest() { return Key(-highest().number); }
  static Key highest() { return Key(Int128{3} << 125); }

  Datum view() const { return {number, bytes}; }
  operator Datum() const { return view(); }

  friend bool operator==(const Key&, const Key&) = default;
  friend std::strong_ordering operator<=>(const Key& a, const Key& b) {
    return a.view() <=> b.view();
  }
};

namespace detail {

/// The datums that a scalar type can hold: numbers from `min` to `max` that are multiples of
/// `step`.
struct Domain {
  Int128 min = 0;
  Int128 max = 0;
  std::int64_t step = 1;
  bool has_bytes = false;

  explicit Domain(const DataType& type) : has_bytes(type.holds_bytes()) {
    const auto span = [&](Datum first, Datum last) {
      min = first.number;
      max = last.number;
    };
    constexpr double infinity = std::numeric_limits<double>::infinity();
    constexpr double nan = std::numeric_limits<double>::quiet_NaN();
    switch (type.kind()) {
      case TypeKind::boolean:
        span(0, 1);
        break;
      case TypeKind::tinyint:
        span(INT8_MIN, INT8_MAX);
        break;
      case TypeKind::smallint:
        span(INT16_MIN, INT16_MAX);
        break;
      case TypeKind::integer:
      case TypeKind::date:
      case TypeKind::time:
        span(INT32_MIN, INT32_MAX);
        break;
      case TypeKind::bigint:
        span(INT64_MIN, INT64_MAX);
        break;
      case TypeKind::float32:
        span(Datum::of_float(static_cast<float>(-infinity)),
             Datum::of_float(static_cast<float>(nan)));
        break;
      case TypeKind::float64:
        span(Datum::of_double(-infinity), Datum::of_double(nan));
        break;
      case TypeKind::decimal:
        span(1 - power_of_ten(type.precision()), power_of_ten(type.precision()) - 1);
        break;
      case TypeKind::timestamp:
      case TypeKind::timestamp_ltz:
        span(Datum::of_timestamp(INT64_MIN), Datum::of_timestamp(INT64_MAX, nanos_per_milli - 1));
        // Paimon keeps milliseconds up to precision 3, and nanoseconds above it.
        step = type.precision() <= 3 ? nanos_per_milli : 1;
        break;
      default:
        break;
    }
  }

  bool contains(const Datum& datum) const {
    return datum.number >= min && datum.number <= max && (has_bytes || datum.bytes.empty()) &&
           (step == 1 || datum.number % step == 0);
  }
};

}  // namespace detail
}  // namespace tarn::inline v1
