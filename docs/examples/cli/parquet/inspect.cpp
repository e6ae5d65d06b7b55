// `inspect` for a table. `tarn` itself inspects files.

#include <memory>
#include <string>
#include <vector>

#include <tarn/maintenance.hpp>

#include "commands.hpp"
#include "families.hpp"
#include "plan_report.hpp"
#include "storage.hpp"
#include "table_choice.hpp"
#include "table_report.hpp"

namespace cli {
namespace {

struct InspectArguments {
  StorageArguments storage;
  std::vector<std::string> options;
  bool lists_all_payloads = false;
};

Report describe_snapshot(const std::optional<tarn::Snapshot>& snapshot) {
  if (!snapshot) return nullptr;
  return {{"id", snapshot->id},
          {"commit_kind", snapshot->commit_kind},
          {"commit_user", snapshot->commit_user},
          {"time_millis", snapshot->time_millis}};
}

Report describe_payload(const tarn::PayloadStatus& payload) {
  const tarn::IndexEntry& entry = payload.entry;
  Report out{{"file_name", entry.file_name},
             {"file_size", entry.file_size},
             {"first_row_id", entry.global->rows.first},
             {"last_row_id", entry.global->rows.last},
             {"health", to_string(payload.health)}};
  if (!payload.reason.empty()) out["reason"] = payload.reason;
  return out;
}

Report describe_status(const tarn::IndexStatus& index, std::uint64_t rows, bool lists_all) {
  std::string key;
  for (const std::string& column : index.columns) key += (key.empty() ? "" : ",") + column;
  Report out{{"column", key},
             {"type", index.type},
             {"declared", index.is_declared},
             {"health", index.payloads.empty() ? "unbuilt" : to_string(index.health)},
             {"rows_covered", index.rows_covered ? Report(*index.rows_covered) : Report()},
             {"rows_uncovered", index.rows_covered ? Report(rows - *index.rows_covered) : Report()},
             {"files", index.payloads.size()},
             {"size", index.size}};
  // A plain round leaves alone what is not declared.
  if (index.health >= tarn::PayloadHealth::disordered && !index.is_declared && index.rows_covered) {
    out["repair"] = "tarn maintain TABLE --verify --build " + tarn::quote(key + "=" + index.type);
  }
  for (const tarn::PayloadStatus& payload : index.payloads) {
    if (lists_all || payload.health > tarn::PayloadHealth::unchecked) {
      out["payloads"].push_back(describe_payload(payload));
    }
  }
  return out;
}

tarn::Result<Report> inspect_table(const InspectArguments& arguments, const Output& output) {
  TARN_TRY(const auto storage, Storage::for_table(arguments.storage));
  tarn::MaintenanceHost host;
  TARN_TRY(host.families, host_families());
  TARN_TRY(host.overrides, parse_options(arguments.options));
  TARN_TRY(const auto table, storage->open_table(host.overrides, storage->context()));
  TARN_TRY(const auto view, blaming(host.overrides, tarn::TableView::open(table, host.overrides)));
  TARN_TRY(const auto status, blaming(host.overrides, tarn::table_status(view, host)));

  Report indexes = Report::array();
  for (const tarn::IndexStatus& index : status.indexes) {
    indexes.push_back(describe_status(index, status.rows, arguments.lists_all_payloads));
  }
  Report maintenance = Report::object();
  if (status.plan) {
    maintenance =
        with_notes(describe_plan(*status.plan, view.schema()), status.plan->notes, output);
  }
  if (status.refusal) maintenance["refusal"] = status.refusal->to_string();
  return Report{{"kind", "table"},
                {"branch", view.table().branch()},
                {"schema", describe_schema(view.schema())},
                {"snapshot", describe_snapshot(view.snapshot())},
                {"rows_in_table", status.rows},
                {"indexes", indexes},
                {"maintenance", maintenance}};
}

}  // namespace

void add_inspect_command(Commands& commands) {
  const auto arguments = std::make_shared<InspectArguments>();
  CLI::App* command =
      commands.add("inspect", "Show a table's indexes, their health, and what maintain would do",
                   [arguments](Output& output) { return inspect_table(*arguments, output); });
  command->footer(libraries_help);
  add_storage_options(*command, arguments->storage);
  add_table_options(*command, arguments->options);
  add_time_travel_flags(*command, arguments->options);
  add_verify_flag(*command, arguments->options);
  command->add_flag("--payloads", arguments->lists_all_payloads,
                    "List every index file, not just those with a fault");
}

}  // namespace cli
