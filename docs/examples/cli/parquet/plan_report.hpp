#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

#include <tarn/maintenance.hpp>

#include "output.hpp"
#include "table_choice.hpp"

namespace cli {

inline Report describe_index(const std::string& type, const std::string& column,
                             tarn::RowRange rows) {
  return {
      {"column", column}, {"type", type}, {"first_row_id", rows.first}, {"last_row_id", rows.last}};
}

inline Report describe_entries(const std::vector<tarn::IndexEntry>& entries,
                               const tarn::TableSchema& schema) {
  Report list = Report::array();
  for (const tarn::IndexEntry& entry : entries) {
    const auto name_of = [&](std::int32_t id) {
      const tarn::Field* field = schema.find_by_id(id);
      return field ? field->name : "";
    };
    std::string key = name_of(entry.global->field_id);
    for (const std::int32_t id : entry.global->extra_field_ids) key += "," + name_of(id);
    Report& item = list.emplace_back(describe_index(entry.type, key, entry.global->rows));
    item["file_name"] = entry.file_name;
    item["file_size"] = entry.file_size;
  }
  return list;
}

inline Report describe_plan(const tarn::MaintenancePlan& plan, const tarn::TableSchema& schema) {
  Report added = Report::array();
  for (const tarn::ShardTask& task : plan.tasks) {
    added.push_back(describe_index(task.definition.type, task.definition.key().name, task.rows));
  }
  return {{"added", added},
          {"retired", describe_entries(plan.retired, schema)},
          {"renewed", describe_entries(plan.renewed, schema)},
          {"rows_without_ids", plan.rows_without_ids}};
}

/// Prints the notes on standard error. A report in JSON gets them too.
inline Report with_notes(Report report, const std::vector<std::string>& notes,
                         const Output& output) {
  for (const std::string& note : notes) {
    std::fprintf(stderr, "tarn: note: %s\n", tarn::printable(note).c_str());
  }
  if (output.form() != Output::Form::text) report["notes"] = notes;
  return report;
}

/// `--verify`. Call it after `add_table_options`, with the same `options`.
inline void add_verify_flag(CLI::App& command, std::vector<std::string>& options) {
  command.add_flag_callback(
      "--verify", [&options] { set_by_flag(options, "--verify", "tarn.payload-check", "full"); },
      "Read all of each index file in search of damage, not just its ends");
}

}  // namespace cli
