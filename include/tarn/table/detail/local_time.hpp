#pragma once

#include <cstdint>
#include <ctime>
#include <optional>
#include <string_view>

#include <tarn/types/detail/calendar.hpp>

// The text of `scan.timestamp`, which Paimon reads in the process's time zone.

namespace tarn::inline v1::detail {

/// How many seconds the process's clocks are ahead of UTC at a moment.
inline std::optional<std::int64_t> local_offset_at(std::int64_t seconds) {
  const auto moment = static_cast<std::time_t>(seconds);
  std::tm local{};
  if (moment != seconds || !::localtime_r(&moment, &local)) return std::nullopt;
  const std::int64_t days =
      days_before_month(std::int64_t{local.tm_year} + 1900, local.tm_mon + 1) + local.tm_mday - 1;
  return ((days * 24 + local.tm_hour) * 60 + local.tm_min) * 60 + local.tm_sec - seconds;
}

/// The offset for a time on the process's clocks. As in Java, and unlike `mktime`, one that they
/// repeat or skip always has the offset from before they changed.
inline std::optional<std::int64_t> offset_for_local(std::int64_t local_seconds) {
  constexpr std::int64_t day = 24 * 60 * 60;
  const auto before = local_offset_at(local_seconds - day);
  const auto after = local_offset_at(local_seconds + day);
  if (!before || !after) return std::nullopt;
  const auto fits = [&](std::int64_t offset) {
    return local_offset_at(local_seconds - offset) == offset;
  };
  return fits(*before) || !fits(*after) ? before : after;
}

/// Milliseconds since 1970, of a date and time that is local unless it states its zone.
inline std::optional<std::int64_t> parse_moment(std::string_view text) {
  constexpr std::int64_t per_milli = nanos_per_second / 1000;
  const auto nanos = parse_timestamp(text, /*any_zone=*/true);
  if (!nanos) return std::nullopt;
  const Int128 floor = nanos->number / per_milli - (nanos->number % per_milli < 0 ? 1 : 0);
  if (floor < INT64_MIN / 2 || floor > INT64_MAX / 2) return std::nullopt;
  const auto millis = static_cast<std::int64_t>(floor);
  const bool has_zone = text.find_first_not_of("0123456789:.", text.find(':')) != text.npos;
  if (has_zone) return millis;
  const auto offset = offset_for_local(millis / 1000);
  return offset ? std::optional(millis - *offset * 1000) : std::nullopt;
}

}  // namespace tarn::inline v1::detail
