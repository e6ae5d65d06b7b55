#include "format.hpp"

namespace cli {

std::vector<Format> split_formats() { return {}; }

}  // namespace cli
