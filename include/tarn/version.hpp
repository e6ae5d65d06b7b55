#pragma once

#include <string_view>

#define TARN_VERSION_MAJOR 0
#define TARN_VERSION_MINOR 2
#define TARN_VERSION_PATCH 0
/// Grows with each release: 1.2.3 is 10203.
#define TARN_VERSION (TARN_VERSION_MAJOR * 10000 + TARN_VERSION_MINOR * 100 + TARN_VERSION_PATCH)

namespace tarn::inline v1 {

inline constexpr int version_number = TARN_VERSION;
inline constexpr std::string_view version_string = "0.2.0";

}  // namespace tarn::inline v1
