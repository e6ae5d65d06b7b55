// The tarn program: a small host that uses only the public headers.

#include <filesystem>
#include <span>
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

/// Whether the arguments of `inspect` name a table: a folder or a URL, or else no file at all,
/// beside an option that only a table takes.
bool names_table(std::span<char*> arguments) {
  bool names_file = false;
  bool has_table_option = false;
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const std::string_view word = arguments[i];
    const std::string_view flag = word.substr(0, word.find('='));
    std::error_code absent;
    if (flag == "--schema" || flag == "--key" || flag == "--option" || flag == "--format") {
      if (flag == word) ++i;  // its value
    } else if (word.starts_with('-')) {
      has_table_option = has_table_option || (word != "--help" && word != "-h" && word != "--");
    } else if (const auto found = std::filesystem::status(word, absent); exists(found)) {
      if (is_directory(found)) return true;
      names_file = true;
    } else if (word.find(":/") != std::string_view::npos) {
      return true;
    }
  }
  return has_table_option && !names_file;
}

}  // namespace
}  // namespace cli

int main(int argc, char** argv) {
  if (argc > 1 && std::string_view(argv[1]) == "inspect" &&
      cli::names_table({argv + 2, argv + argc})) {
    return cli::fail(cli::hand_over(argv));
  }
  cli::Commands commands;
  cli::add_file_commands(commands);
  cli::add_options_command(commands);
  for (const auto& table :
       {cli::scan_command, cli::maintain_command, cli::search_command, cli::plan_command,
        cli::build_shard_command, cli::publish_command, cli::discard_command}) {
    // Only the other executable knows these commands' options, so this one must not parse them.
    if (argc > 1 && std::string_view(argv[1]) == table.name) return cli::fail(cli::hand_over(argv));
    commands.add(table.name, table.description,
                 [argv](cli::Output&) { return cli::hand_over(argv); });
  }
  return commands.run(argc, argv);
}
