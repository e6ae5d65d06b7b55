#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include <tarn/types/detail/casts.hpp>

// Paimon rewrites no file when a column's type changes, and casts the old values on each read.

namespace tarn::inline v1 {

/// How many seconds a zone's clocks are ahead of UTC at an instant, given in seconds since 1970.
using TimeZone = std::function<std::int32_t(std::int64_t instant)>;

/// Whether Paimon can read a scalar that was written as `from` as a `to`.
inline bool can_cast(const DataType& from, const DataType& to) {
  if (!from.is_scalar() || !to.is_scalar()) return false;
  if (from.is_text() || to.is_text() || detail::keeps_datums(from, to)) return true;
  const auto counts_seconds = [](const DataType& type) {
    return type.kind() == TypeKind::integer || type.kind() == TypeKind::bigint;
  };
  if (from.is_binary()) return to.is_binary();
  if (to.is_timestamp()) return detail::is_temporal(from) || counts_seconds(from);
  if (from.is_timestamp()) return detail::is_temporal(to) || counts_seconds(to);
  if (to.kind() == TypeKind::boolean) return from.is_integer();
  return detail::is_numeric(to) && (detail::is_numeric(from) || from.kind() == TypeKind::boolean);
}

/// What Java Paimon makes of `value`. Nothing is NULL, which a DECIMAL that overflows becomes.
/// Where Java fails the read, as on text that is no number, this is an error.
///
/// Casts to or from a timestamp with a local time zone need `zone`, for which Java takes its own.
inline Result<std::optional<Key>> cast_datum(Datum value, const DataType& from, const DataType& to,
                                             const TimeZone& zone = {}) {
  if (!can_cast(from, to)) {
    return detail::unsupported("Paimon has no cast from ", printable(from.to_string()), " to ",
                               printable(to.to_string()));
  }
  if (detail::keeps_datums(from, to)) return Key(value);
  return detail::DatumCast(value, from, to, zone).run();
}

}  // namespace tarn::inline v1
