#pragma once

#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>

#include "report.hpp"

namespace cli {

/// The subcommands of `tarn-parquet`.
class Commands {
 public:
  using Action = std::function<tarn::Result<Report>()>;

  Commands() { app_.require_subcommand(1); }

  /// Add the command's own options to what this returns; `action` should keep alive the variables
  /// that they fill. `--format` is there already.
  CLI::App* add(const std::string& name, const std::string& description, Action action) {
    CLI::App* command = app_.add_subcommand(name, description);
    command->add_option("--format", format_, "The form of the output")
        ->check(CLI::IsMember({"text", "json"}));
    actions_.emplace_back(command, std::move(action));
    return command;
  }

  /// Known once an action runs.
  bool prints_json() const { return format_ == "json"; }

  /// Returns the exit status.
  int run(int argc, char** argv) {
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      return fail(usage_error(std::string(error.what()) + " (see tarn --help)"));
    }
    const auto chosen = std::find_if(actions_.begin(), actions_.end(),
                                     [](const auto& action) { return action.first->parsed(); });
    return finish(chosen->second(), prints_json());
  }

 private:
  CLI::App app_{"Reads Apache Paimon tables through their indexes.", "tarn"};
  std::string format_ = "text";
  std::vector<std::pair<CLI::App*, Action>> actions_;
};

// Each is defined in the source of its name.
void add_scan_command(Commands& commands);
void add_maintain_command(Commands& commands);
void add_search_command(Commands& commands);

}  // namespace cli
