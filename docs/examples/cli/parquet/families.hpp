#pragma once

#include <tarn/maintenance/scalar_family.hpp>

#include "host.hpp"

namespace cli {

/// The kinds of global index that this program can build.
inline tarn::Result<tarn::IndexFamilies> host_families() {
  return tarn::IndexFamilies{tarn::scalar_family(host_context())};
}

}  // namespace cli
