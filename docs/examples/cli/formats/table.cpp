#include "format.hpp"

namespace cli {

std::vector<Format> table_formats() { return {}; }

}  // namespace cli
