#pragma once

#include <exception>
#include <functional>
#include <map>
#include <new>
#include <string>
#include <utility>
#include <vector>

#include <CLI/CLI.hpp>

#include <tarn/version.hpp>

#include "memory.hpp"
#include "output.hpp"

namespace cli {

/// The subcommands of an executable: their arguments, their output and their exit status.
class Commands {
 public:
  /// It may stream rows to the output. The report that it returns follows them.
  using Action = std::function<tarn::Result<Report>(Output&)>;

  Commands() {
    app_.set_version_flag("--version", "tarn " + std::string(tarn::version_string));
    app_.require_subcommand(1);
  }

  /// Add the command's own options to what this returns; `action` should keep alive the variables
  /// that they fill. `--format` is there already.
  CLI::App* add(const std::string& name, const std::string& description, Action action,
                const std::vector<std::string>& formats = {"text", "json"}) {
    CLI::App* command = app_.add_subcommand(name, description);
    command->add_option("--format", format_, "The form of the output")
        ->check(CLI::IsMember(formats));
    actions_.emplace(command, std::move(action));
    return command;
  }

  /// Returns the exit status.
  int run(int argc, char** argv) {
    report_failed_allocations();
    try {
      app_.parse(argc, argv);
    } catch (const CLI::Success& help) {
      return app_.exit(help);
    } catch (const CLI::ParseError& error) {
      return fail(usage_error(std::string(error.what()) + " (see tarn --help)"));
    }
    Output output(format_ == "text"   ? Output::Form::text
                  : format_ == "json" ? Output::Form::json
                                      : Output::Form::json_lines);
    const tarn::Status status = output.finish(run_action(output));
    return status ? 0 : fail(status.error());
  }

 private:
  tarn::Result<Report> run_action(Output& output) const {
    try {
      return actions_.at(app_.get_subcommands().front())(output);
    } catch (const std::bad_alloc&) {
      return tarn::Error(tarn::ErrorCode::limit, "out of memory");
    } catch (const std::exception& error) {
      // Parts of the Parquet library throw on a damaged file.
      return tarn::Error(tarn::ErrorCode::corrupt, error.what());
    }
  }

  CLI::App app_{"Reads and writes Apache Paimon's indexes.", "tarn"};
  std::string format_ = "text";
  std::map<const CLI::App*, Action> actions_;
};

/// `--option`, whose values are for `parse_options`.
inline void add_table_options(CLI::App& command, std::vector<std::string>& options) {
  command.add_option("--option", options, "A Paimon table option, as KEY=VALUE")
      ->allow_extra_args(false);
}

/// `--floats`.
inline void add_float_order(CLI::App& command, tarn::FloatOrder& order) {
  const auto set = [&order](const std::string& name) {
    order = name == "paimon" ? tarn::FloatOrder::paimon
            : name == "ieee" ? tarn::FloatOrder::ieee
                             : tarn::FloatOrder::zeros_equal;
  };
  command.add_option_function<std::string>("--floats", set, "How zeros and NaN compare")
      ->check(CLI::IsMember({"paimon", "zeros-equal", "ieee"}));
}

/// `query`, `build` and `inspect`, which `tarn` runs itself.
void add_file_commands(Commands& commands);

/// A command that reads data files. These live in `tarn-parquet`, so `tarn` starts without Arrow.
struct TableCommand {
  const char* name;
  const char* description;
};

inline constexpr TableCommand scan_command{"scan",
                                           "Read the rows of a table that match a predicate"};
inline constexpr TableCommand maintain_command{
    "maintain", "Bring a table's declared global indexes up to date"};
inline constexpr TableCommand search_command{
    "search", "Find nearest neighbours or full-text hits in a table"};
inline constexpr TableCommand plan_command{
    "plan", "Start maintenance in steps: write a task for each shard to build"};
inline constexpr TableCommand build_shard_command{"build-shard",
                                                  "Run one task of a plan, on any machine"};
inline constexpr TableCommand publish_command{"publish",
                                              "Commit the shards of a plan as one snapshot"};
inline constexpr TableCommand discard_command{"discard",
                                              "Remove the shards of a plan that was not published"};

// Each is defined in parquet/, in the source of its name.
void add_job_commands(Commands& commands);
void add_scan_command(Commands& commands);
void add_maintain_command(Commands& commands);
void add_search_command(Commands& commands);
void add_inspect_command(Commands& commands);

}  // namespace cli
