#include "commands.hpp"

namespace cli {

void add_search_command(Commands& /*commands*/) {}

}  // namespace cli
