#pragma once

#include <tarn/maintenance.hpp>
#include <tarn/search.hpp>

#include "host.hpp"
#include "search_libraries.hpp"

namespace cli {

/// The kinds of global index that this program can build.
inline tarn::Result<tarn::IndexFamilies> host_families() {
  TARN_TRY(const auto libraries, host_libraries());
  tarn::IndexFamilies families = tarn::search_families(libraries);
  families.push_back(tarn::scalar_family(host_context()));
  families.push_back(tarn::fm_family(host_sorter, host_context()));
  return families;
}

}  // namespace cli
