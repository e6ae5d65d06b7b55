// The tarn program: a small host that uses only the public headers.

#include <filesystem>
#include <string>
#include <string_view>

#include <unistd.h>

#include "commands.hpp"
#include "options_command.hpp"

namespace cli {
namespace {

/// Becomes `tarn-parquet`, with the same arguments. It returns only if that is missing.
tarn::Error hand_over(char** argv) {
  std::error_code unknown;
  const auto self = std::filesystem::read_symlink("/proc/self/exe", unknown);
  auto other = unknown ? std::filesystem::path(argv[0]) : self;
  other.replace_filename("tarn-parquet");
  ::execvp(other.c_str(), argv);
  return {tarn::ErrorCode::unsupported,
          std::string(argv[1]) + " needs " + other.string() +
              ", which is built when Arrow's Parquet library is found"};
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) {
  cli::Commands commands;
  cli::add_file_commands(commands);
  cli::add_options_command(commands);
  for (const auto& table : {cli::scan_command, cli::maintain_command, cli::search_command}) {
    // Only the other executable knows these commands' options, so this one must not parse them.
    if (argc > 1 && std::string_view(argv[1]) == table.name) return cli::fail(cli::hand_over(argv));
    commands.add(table.name, table.description,
                 [argv](cli::Output&) { return cli::hand_over(argv); });
  }
  return commands.run(argc, argv);
}
