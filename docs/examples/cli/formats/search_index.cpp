#include "format.hpp"

namespace cli {

std::vector<Format> search_index_formats() { return {}; }

}  // namespace cli
