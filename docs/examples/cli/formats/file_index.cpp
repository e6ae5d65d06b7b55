#include "format.hpp"

namespace cli {

std::vector<Format> file_index_formats() { return {}; }

}  // namespace cli
