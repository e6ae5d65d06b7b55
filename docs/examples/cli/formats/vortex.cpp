#include "format.hpp"

namespace cli {

std::vector<Format> vortex_formats() { return {}; }

}  // namespace cli
