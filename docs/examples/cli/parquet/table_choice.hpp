#pragma once

#include <string>
#include <vector>

#include <CLI/CLI.hpp>

// The flags that choose a branch and a snapshot. Each is short for one of Paimon's options.

namespace cli {

/// Adds `key=value` to `options`, unless `--option` has set the key to something else.
inline void set_by_flag(std::vector<std::string>& options, const std::string& flag,
                        const std::string& key, const std::string& value) {
  // A blank option is an unset one, so a shell variable that is empty would give the latest rows.
  if (value.find_first_not_of(" \t") == std::string::npos) {
    throw CLI::ValidationError(flag, "needs a value");
  }
  const std::string setting = key + "=" + value;
  for (const std::string& other : options) {
    if (!other.starts_with(key + "=") || other == setting) continue;
    throw CLI::ValidationError(flag, "contradicts --option " + other);
  }
  options.push_back(setting);
}

/// Call it after `add_table_options`, with the same `options`.
inline void add_branch_flag(CLI::App& command, std::vector<std::string>& options) {
  command.add_option_function<std::string>(
      "--branch",
      [&options](const std::string& name) { set_by_flag(options, "--branch", "branch", name); },
      "A branch other than main");
}

/// `--branch`, and at most one of `--snapshot`, `--tag` and `--as-of`. As `add_branch_flag`.
inline void add_time_travel_flags(CLI::App& command, std::vector<std::string>& options) {
  add_branch_flag(command, options);
  const auto add = [&](const char* flag, const char* description, auto key_for) {
    const auto set = [&options, flag, key_for](const std::string& value) {
      set_by_flag(options, flag, key_for(value), value);
    };
    return command.add_option_function<std::string>(flag, set, description);
  };
  CLI::Option* snapshot =
      add("--snapshot", "Read the snapshot of this id", [](auto&) { return "scan.snapshot-id"; });
  CLI::Option* tag =
      add("--tag", "Read the snapshot of this tag", [](auto&) { return "scan.tag-name"; });
  const auto time_key = [](const std::string& time) {
    const bool is_number = time.find_first_not_of("0123456789") == std::string::npos;
    return is_number ? "scan.timestamp-millis" : "scan.timestamp";
  };
  tag->excludes(snapshot);
  add("--as-of", "Read the table as it was at a date and time, or milliseconds since 1970",
      time_key)
      ->excludes(snapshot, tag);
}

}  // namespace cli
