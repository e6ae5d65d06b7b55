#include "commands.hpp"

namespace cli {

void add_maintain_command(Commands& /*commands*/) {}

}  // namespace cli
