#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include <CLI/CLI.hpp>

#include <tarn/maintenance.hpp>

#include "column_reader.hpp"
#include "host.hpp"

// What `maintain` shares with the commands that take its steps one at a time.

namespace cli {

struct NamedIndex {
  std::string column;
  std::string type;
};

/// `--build` or `--drop`, or with neither the declared indexes.
struct IndexChoice {
  std::string build;
  std::string drop;

  void add_options(CLI::App& command) {
    CLI::Option* first = command.add_option(
        "--build", build,
        "Build just this index, as COLUMN=TYPE, or A,B=btree for a composite key");
    command.add_option("--drop", drop, "Retire this index, as COLUMN=TYPE")->excludes(first);
  }

  tarn::Result<std::optional<NamedIndex>> named() const {
    const std::string argument = build + drop;
    if (argument.empty()) return std::nullopt;
    const std::size_t equals = argument.rfind('=');
    if (equals == 0 || equals == std::string::npos || equals + 1 == argument.size()) {
      return usage_error("--build and --drop need COLUMN=TYPE, not " + tarn::quote(argument));
    }
    return NamedIndex{argument.substr(0, equals), argument.substr(equals + 1)};
  }

  tarn::Result<tarn::MaintenancePlan> plan(const tarn::TableView& view,
                                           const tarn::IndexFamilies& families,
                                           const tarn::Options& overrides) const {
    TARN_TRY(const auto index, named());
    TARN_CHECK(tarn::check_maintenance_overrides(view.table(), overrides));
    if (!index) return tarn::plan_maintenance(view, families, overrides);
    if (!drop.empty()) return tarn::plan_drop(view, index->column, index->type, families);
    TARN_TRY(const auto one,
             tarn::define_index(view.schema(), index->column, index->type, overrides));
    return tarn::plan_indexes(view, {&one, 1}, families);
  }
};

inline void add_memory_option(CLI::App& command, std::string& memory) {
  memory = "1 gb";
  command
      .add_option("--memory", memory, "For reading and sorting; beyond it, rows spill to TMPDIR")
      ->capture_default_str();
}

/// How `--memory` is spent. Each build first takes what reading its column needs.
struct MemoryShares {
  static tarn::Result<MemoryShares> of(const std::string& argument, std::size_t most_threads) {
    constexpr std::uint64_t reading = DataColumnReader::memory_per_stream;
    TARN_TRY(const std::uint64_t total, parse_size("--memory", argument));
    // A build that could sort in less than it reads in would spend its time merging.
    const auto threads = std::clamp<std::uint64_t>(total / (2 * reading), 1, most_threads);
    return MemoryShares{threads, total - std::min(threads * reading, total / 2)};
  }

  std::size_t threads;
  std::uint64_t for_builders;  ///< Of all threads together.
};

}  // namespace cli
