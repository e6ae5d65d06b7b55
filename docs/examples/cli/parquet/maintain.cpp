#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <tarn/maintenance.hpp>

#include "column_reader.hpp"
#include "commands.hpp"
#include "families.hpp"
#include "interrupts.hpp"
#include "maintenance_arguments.hpp"
#include "memory.hpp"
#include "plan_report.hpp"
#include "storage.hpp"
#include "table_choice.hpp"
#include "threads.hpp"

namespace cli {
namespace {

struct MaintainArguments {
  StorageArguments storage;
  std::vector<std::string> options;
  IndexChoice indexes;
  std::optional<std::int64_t> after_snapshot;
  std::string memory;
  std::size_t threads = std::max(1U, std::thread::hardware_concurrency());
  bool dry_run = false;
};

tarn::Result<tarn::MaintenanceReport> start_round(const tarn::Table& table,
                                                  const MaintainArguments& arguments,
                                                  const std::optional<NamedIndex>& index,
                                                  const tarn::MaintenanceHost& host) {
  if (index && arguments.indexes.build.empty())
    return tarn::drop_index(table, index->column, index->type, host);
  if (index) return tarn::build_index(table, index->column, index->type, host);
  if (arguments.after_snapshot)
    return tarn::maintain_after_commit(table, *arguments.after_snapshot, host);
  return tarn::maintain(table, host);
}

tarn::Result<tarn::MaintenanceReport> run_round(const tarn::Table& table,
                                                const MaintainArguments& arguments,
                                                const std::optional<NamedIndex>& index,
                                                tarn::MaintenanceHost host) {
  Progress progress;
  host.progress = [&](std::uint64_t done, std::uint64_t total) {
    progress.show("rows indexed, of " + std::to_string(total), done);
  };
  Threads workers(host.parallelism - 1);
  host.executor = [&](std::function<void()> job) { workers.run(std::move(job)); };
  const Interrupts interrupts;
  auto done = start_round(table, arguments, index, host);
  workers.finish();
  return done;
}

tarn::Result<Report> maintain(const MaintainArguments& arguments, const Output& output) {
  TARN_TRY(const auto storage, Storage::for_table(arguments.storage));
  TARN_TRY(const MemoryShares memory, MemoryShares::of(arguments.memory, arguments.threads));
  tarn::TemporaryFileSystem spills(spill_folder());
  tarn::MaintenanceHost host{
      .parallelism = memory.threads, .memory_budget = memory.for_builders, .spill_files = &spills};
  TARN_TRY(host.families, host_families());
  TARN_TRY(host.overrides, parse_options(arguments.options));
  TARN_TRY(const auto index, arguments.indexes.named());
  tarn::Context context = storage->context();
  context.cancelled = Interrupts::flag();
  TARN_TRY(const auto table, storage->open_table(host.overrides, context));

  if (arguments.dry_run) {
    TARN_TRY(const auto view, tarn::TableView::latest(table));
    TARN_TRY(const auto plan, arguments.indexes.plan(view, host.families, host.overrides));
    Report report{{"snapshot_id", nullptr}};
    report.update(describe_plan(plan, view.schema()));
    return with_notes(std::move(report), plan.notes, output);
  }
  TARN_TRY(const auto schema, table.latest_schema());
  TARN_TRY(const auto settings, ReadSettings::of(*schema, host.overrides, storage->context()));
  DataColumnReader columns(settings);
  host.columns = &columns;
  TARN_TRY(const auto done, run_round(table, arguments, index, host));
  Report report{{"snapshot_id", done.snapshot_id ? Report(*done.snapshot_id) : Report()},
                {"added", describe_entries(done.added, *schema)},
                {"retired", describe_entries(done.retired, *schema)},
                {"renewed", describe_entries(done.renewed, *schema)},
                {"rows_without_ids", done.rows_without_ids},
                {"rows_read", done.rows_read}};
  return with_notes(std::move(report), done.notes, output);
}

}  // namespace

void add_maintain_command(Commands& commands) {
  const auto arguments = std::make_shared<MaintainArguments>();
  CLI::App* command =
      commands.add(maintain_command.name, maintain_command.description,
                   [arguments](Output& output) { return maintain(*arguments, output); });
  command->footer(libraries_help);
  add_storage_options(*command, arguments->storage);
  add_table_options(*command, arguments->options);
  add_branch_flag(*command, arguments->options);
  add_verify_flag(*command, arguments->options);
  CLI::Option* dry_run =
      command->add_flag("--dry-run", arguments->dry_run, "Only say what would change");
  arguments->indexes.add_options(*command);
  command
      ->add_option("--after-snapshot", arguments->after_snapshot,
                   "Run, or resume, the round that this data commit starts")
      ->excludes(dry_run)
      ->excludes("--build")
      ->excludes("--drop");
  command
      ->add_option("--threads", arguments->threads,
                   "Shards to build at a time, if --memory has 8mb for each")
      ->check(CLI::Range(1, 4096));
  add_memory_option(*command, arguments->memory);
}

}  // namespace cli
