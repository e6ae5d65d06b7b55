#include "format.hpp"

namespace cli {

std::vector<Format> global_index_formats() { return {}; }

}  // namespace cli
