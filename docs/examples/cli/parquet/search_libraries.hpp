#pragma once

#include <cstdlib>

#include <tarn/search.hpp>

namespace cli {

/// Apache's C libraries, from the paths in TARN_VINDEX_LIBRARY and TARN_FTINDEX_LIBRARY.
inline tarn::Result<tarn::SearchLibraries> host_libraries() {
  const auto path = [](const char* variable) {
    const char* value = std::getenv(variable);
    return value ? value : "";
  };
  return tarn::SearchLibraries::load(path("TARN_VINDEX_LIBRARY"), path("TARN_FTINDEX_LIBRARY"));
}

inline constexpr const char* libraries_help =
    "Full text, and vector algorithms other than ivf-flat, need Apache's libraries. Put the paths\n"
    "of libpaimon_ftindex_ffi.so and libpaimon_vindex_ffi.so, from the PyPI wheels paimon-ftindex\n"
    "and paimon-vindex, in TARN_FTINDEX_LIBRARY and TARN_VINDEX_LIBRARY.";

}  // namespace cli
