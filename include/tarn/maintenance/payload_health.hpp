#pragma once

#include <cstdint>
#include <string_view>

namespace tarn::inline v1 {

/// What a look at one payload of a global index found, from the best to the worst.
enum class PayloadHealth : std::uint8_t {
  sound,
  unchecked,   ///< It was not looked for, or nothing that the host links can read it.
  outdated,    ///< It covers nothing: see `Coverage::outdated`. Its file was not looked for.
  disordered,  ///< Its keys are out of order, so scans read its rows without it.
  damaged,     ///< With this and the next two, a query that needs it fails.
  truncated,
  lost,
};

constexpr std::string_view to_string(PayloadHealth health) {
  constexpr std::string_view names[] = {"sound",   "unchecked", "outdated", "disordered",
                                        "damaged", "truncated", "lost"};
  return names[static_cast<std::uint8_t>(health)];
}

}  // namespace tarn::inline v1
