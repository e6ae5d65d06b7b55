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
  if (!local_offset_at(millis / 1000)) return std::nullopt;
  const auto offset_at = [](std::int64_t at) { return local_offset_at(at).value_or(0); };
  return millis - offset_for_local(millis / 1000, offset_at) * 1000;
}

}  // namespace tarn::inline v1::detail
