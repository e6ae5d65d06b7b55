#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/core/result.hpp>
#include <tarn/types/convert.hpp>
#include <tarn/types/detail/big_integer.hpp>
#include <tarn/types/detail/java_text.hpp>

namespace tarn::inline v1::detail {

/// Whether values written as `stored` keep their datums when they are read as `read`.
inline bool keeps_datums(const DataType& stored, const DataType& read) {
  if (stored.is_integer() && read.is_integer()) return stored.kind() <= read.kind();
  if (stored.kind() != read.kind()) return false;
  switch (stored.kind()) {
    case TypeKind::decimal:
    case TypeKind::timestamp:
    case TypeKind::timestamp_ltz:
      return stored.scale() == read.scale() && stored.precision() <= read.precision();
    case TypeKind::varchar:
    case TypeKind::varbinary:
      // Writers need not enforce a length, and any cast cuts what is over the new one.
      return read.length() == stored.length() || read.length() == DataType::max_length;
    default:
      return stored.with_nullable(true) == read.with_nullable(true);
  }
}

inline bool is_numeric(const DataType& type) {
  return type.is_integer() || type.is_floating() || type.kind() == TypeKind::decimal;
}

inline bool is_temporal(const DataType& type) {
  return type.is_timestamp() || type.kind() == TypeKind::date || type.kind() == TypeKind::time;
}

/// Java's narrowing, which keeps the low bits.
inline Int128 wrap_to(TypeKind integer, Int128 number) {
  if (integer == TypeKind::tinyint) return static_cast<std::int8_t>(number);
  if (integer == TypeKind::smallint) return static_cast<std::int16_t>(number);
  if (integer == TypeKind::bigint) return static_cast<std::int64_t>(number);
  return static_cast<std::int32_t>(number);
}

/// Java's cast of a float, which stops at the ends of a BIGINT or else of an INT, and then narrows.
inline Int128 truncate_to(TypeKind integer, double number) {
  if (std::isnan(number)) return 0;
  const Int128 end = Int128{1} << (integer == TypeKind::bigint ? 63 : 31);
  const auto whole = static_cast<Int128>(std::clamp(number, -1e30, 1e30));
  return wrap_to(integer, std::clamp(whole, -end, end - 1));
}

/// Cuts text to its type's characters, or binary to its bytes, and pads a type of fixed length.
inline std::string fit_to(const DataType& type, std::string_view bytes) {
  const auto length = static_cast<std::size_t>(type.length());
  std::size_t count = 0;
  std::size_t end = 0;
  for (; end < bytes.size() && count < length; ++count) {
    end += type.is_text() ? std::max<std::size_t>(first_code_point(bytes.substr(end)).size, 1) : 1;
  }
  std::string out(bytes.substr(0, end));
  if (type.kind() == TypeKind::character) out.append(length - count, ' ');
  if (type.kind() == TypeKind::binary) out.append(length - count, '\0');
  return out;
}

/// One value on its way from one scalar type to another, between which Paimon has a cast.
class DatumCast {
 public:
  using Outcome = Result<std::optional<Key>>;
  using Zone = std::function<std::int32_t(std::int64_t)>;

  DatumCast(Datum value, const DataType& from, const DataType& to, const Zone& zone)
      : value_(value), from_(from), to_(to), zone_(zone) {}

  Outcome run() const {
    if (from_.is_binary() && to_.is_text()) return Key(value_);  // whatever the length
    if (to_.holds_bytes()) {
      Key out;
      TARN_TRY(out.bytes, text());
      out.bytes = fit_to(to_, out.bytes);
      return out;
    }
    if (to_.kind() == TypeKind::decimal) return decimal();
    TARN_TRY(const Datum out, from_.is_text()    ? parsed()
                              : is_temporal(to_) ? temporal()
                                                 : Result<Datum>(number()));
    return Key(out);
  }

 private:
  Error not_convertible() const {
    return invalid("the stored value ", quote(format_datum(value_, from_)), " cannot be read as ",
                   printable(to_.with_nullable(true).to_string()), ", which its type has become");
  }

  template <class T>
  Result<Datum> or_error(const std::optional<T>& value) const {
    if (!value) return not_convertible();
    if constexpr (std::same_as<T, float>) return Datum::of_float(*value);
    if constexpr (std::same_as<T, double>) return Datum::of_double(*value);
    if constexpr (!std::floating_point<T>) return Datum(*value);
  }

  double floating() const {
    return from_.kind() == TypeKind::float32 ? double{value_.to_float()} : value_.to_double();
  }

  Status check_has_zone() const {
    if (zone_) return {};
    return unsupported("the cast from ", printable(from_.to_string()), " to ",
                       printable(to_.to_string()), " needs a time zone");
  }

  static std::int64_t seconds_of(Int128 nanos) {
    return static_cast<std::int64_t>(floor_divide(nanos, nanos_per_second));
  }

  /// The zone's offset at an instant, in nanoseconds.
  Result<Int128> offset_at(Int128 instant) const {
    TARN_CHECK(check_has_zone());
    return Int128{zone_(seconds_of(instant))} * nanos_per_second;
  }

  Result<Int128> instant_of(Int128 local) const {
    TARN_CHECK(check_has_zone());
    return local - Int128{offset_for_local(seconds_of(local), zone_)} * nanos_per_second;
  }

  /// The value, which is a timestamp, as the zone's clocks show it.
  Result<Int128> local_time() const {
    if (from_.kind() == TypeKind::timestamp) return value_.number;
    TARN_TRY(const Int128 offset, offset_at(value_.number));
    return value_.number + offset;
  }

  Result<std::string> text() const {
    if (from_.holds_bytes()) return std::string(value_.bytes);
    if (from_.kind() == TypeKind::float32) return java_float_text(value_.to_float());
    if (from_.kind() == TypeKind::float64) return java_float_text(value_.to_double());
    if (from_.kind() == TypeKind::time) {
      return java_time_text(static_cast<std::int64_t>(value_.number), from_.precision());
    }
    if (!from_.is_timestamp()) return format_datum(value_, from_);
    TARN_TRY(const Int128 local, local_time());
    return format_timestamp(local, from_.precision());
  }

  /// Rounds half away from zero. What then has too many digits is NULL.
  Outcome decimal() const {
    const std::string digits = from_.is_text()       ? std::string(value_.bytes)
                               : from_.is_floating() ? java_float_text(floating())
                                                     : format_decimal(value_.number, from_.scale());
    const auto numeral = Numeral::parse(digits);
    if (!numeral) return not_convertible();
    const Datum rounded = numeral->rounded(to_.scale());
    return Domain(to_).contains(rounded) ? std::optional(Key(rounded)) : std::nullopt;
  }

  /// To a BOOLEAN, an integer or a float, from anything but text.
  Datum number() const {
    if (to_.kind() == TypeKind::boolean) return value_.number != 0;
    if (to_.is_integer()) {
      if (from_.is_floating()) return truncate_to(to_.kind(), floating());
      if (from_.is_timestamp())
        return wrap_to(to_.kind(), floor_divide(value_.number, nanos_per_second));
      return wrap_to(to_.kind(), value_.number / power_of_ten(from_.scale()));
    }
    const auto whole = static_cast<std::int64_t>(value_.number);
    const bool narrow = to_.kind() == TypeKind::float32;
    auto wide = static_cast<double>(whole);
    if (from_.is_floating()) {
      wide = floating();
    } else if (from_.kind() != TypeKind::decimal) {
      if (narrow) return Datum::of_float(static_cast<float>(whole));  // rounded only once
    } else if (from_.precision() <= max_compact_decimal_precision) {
      wide /= static_cast<double>(power_of_ten(from_.scale()));
    } else {
      wide = Numeral::parse(format_decimal(value_.number, from_.scale()))->nearest<double>();
    }
    return narrow ? Datum::of_float(static_cast<float>(wide)) : Datum::of_double(wide);
  }

  /// To a date, a time or a timestamp, from anything but text.
  Result<Datum> temporal() const {
    const bool to_instant = to_.kind() == TypeKind::timestamp_ltz;
    if (from_.is_integer()) {
      // Seconds. For an instant, Paimon adds the zone's offset to them.
      const Int128 nanos = wrap_to(TypeKind::bigint, value_.number * 1000) * nanos_per_milli;
      TARN_TRY(const Int128 offset, to_instant ? offset_at(nanos) : Result<Int128>(0));
      return nanos + offset;
    }
    if (from_.kind() == TypeKind::time) return value_.number * nanos_per_milli;
    Int128 nanos = value_.number;
    if (from_.kind() == TypeKind::date) nanos *= nanos_per_day;
    if (from_.kind() == TypeKind::timestamp_ltz && !to_instant) {
      TARN_TRY(nanos, local_time());
    } else if (from_.kind() != TypeKind::timestamp_ltz && to_instant) {
      TARN_TRY(nanos, instant_of(nanos));
    }
    const Int128 days = floor_divide(nanos, nanos_per_day);
    if (to_.kind() == TypeKind::date) return wrap_to(TypeKind::integer, days);
    if (to_.kind() == TypeKind::time) return (nanos - days * nanos_per_day) / nanos_per_milli;
    return from_.precision() <= to_.precision() ? nanos : at_precision(nanos);
  }

  Int128 at_precision(Int128 nanos) const {
    const Int128 step = power_of_ten(9 - to_.precision());
    return floor_divide(nanos, step) * step;
  }

  /// From text, to anything but bytes or a DECIMAL.
  Result<Datum> parsed() const {
    const std::string_view text = value_.bytes;
    if (to_.kind() == TypeKind::boolean) return or_error(java_boolean(text));
    if (to_.kind() == TypeKind::float32) return or_error(java_floating<float>(text));
    if (to_.kind() == TypeKind::float64) return or_error(java_floating<double>(text));
    if (to_.is_integer() || (is_whole_number(text) && to_.kind() != TypeKind::timestamp_ltz)) {
      const auto count = java_integer(text);
      if (!count || !Domain(to_.is_timestamp() ? types::bigint() : to_).contains(*count)) {
        return not_convertible();
      }
      if (!to_.is_timestamp()) return *count;
      if (to_.precision() % 3 != 0) return not_convertible();
      return *count * power_of_ten(9 - to_.precision());
    }
    if (to_.kind() == TypeKind::date) return or_error(java_date(text));
    if (to_.kind() == TypeKind::time) {
      TARN_TRY(const Datum millis, or_error(java_time(text)));
      return wrap_to(TypeKind::integer, millis.number);
    }
    TARN_TRY(const Datum local, or_error(java_timestamp(text)));
    if (to_.kind() == TypeKind::timestamp) return at_precision(local.number);
    TARN_TRY(const Int128 instant, instant_of(at_precision(local.number)));
    return instant;
  }

  Datum value_;
  const DataType& from_;
  const DataType& to_;
  const Zone& zone_;
};

}  // namespace tarn::inline v1::detail
