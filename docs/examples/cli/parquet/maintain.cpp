#include <atomic>
#include <csignal>
#include <filesystem>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include <tarn/maintenance.hpp>

#include "column_reader.hpp"
#include "commands.hpp"
#include "families.hpp"
#include "plan_report.hpp"
#include "storage.hpp"
#include "table_choice.hpp"

namespace cli {
namespace {

struct MaintainArguments {
  StorageArguments storage;
  std::vector<std::string> options;
  std::string build;
  std::string drop;
  std::optional<std::int64_t> after_snapshot;
  std::string memory = "1 gb";
  std::size_t threads = std::max(1U, std::thread::hardware_concurrency());
  bool dry_run = false;
};

struct NamedIndex {
  std::string column;
  std::string type;
};

std::atomic<bool> interrupted = false;

/// The first interrupt lets maintenance remove its unpublished files. A second ends the process.
void cancel_on_interrupt() {
  for (const int number : {SIGINT, SIGTERM}) {
    static_cast<void>(std::signal(number, [](int caught) {
      interrupted = true;
      static_cast<void>(std::signal(caught, SIG_DFL));
    }));
  }
}

tarn::Result<NamedIndex> named_index(const std::string& argument) {
  const std::size_t equals = argument.rfind('=');
  if (equals == 0 || equals == std::string::npos || equals + 1 == argument.size()) {
    return usage_error("--build and --drop need COLUMN=TYPE, not " + tarn::quote(argument));
  }
  return NamedIndex{argument.substr(0, equals), argument.substr(equals + 1)};
}

tarn::Result<tarn::MaintenancePlan> plan_only(const tarn::TableView& view,
                                              const MaintainArguments& arguments,
                                              const std::optional<NamedIndex>& index,
                                              const tarn::MaintenanceHost& host) {
  if (!arguments.drop.empty())
    return tarn::plan_drop(view, index->column, index->type, host.families);
  if (index) {
    TARN_TRY(const auto one,
             tarn::define_index(view.schema(), index->column, index->type, host.overrides));
    return tarn::plan_indexes(view, {&one, 1}, host.families);
  }
  return tarn::plan_maintenance(view, host.families, host.overrides);
}

tarn::Result<tarn::MaintenanceReport> run_round(const tarn::Table& table,
                                                const MaintainArguments& arguments,
                                                const std::optional<NamedIndex>& index,
                                                tarn::MaintenanceHost host) {
  Progress progress;
  host.progress = [&](std::uint64_t done, std::uint64_t total) {
    progress.show("rows indexed, of " + std::to_string(total), done);
  };
  std::vector<std::future<void>> workers;  // each is joined on the way out
  host.executor = [&](std::function<void()> job) {
    workers.push_back(std::async(std::launch::async, std::move(job)));
  };
  cancel_on_interrupt();
  if (!arguments.drop.empty()) return tarn::drop_index(table, index->column, index->type, host);
  if (index) return tarn::build_index(table, index->column, index->type, host);
  if (arguments.after_snapshot)
    return tarn::maintain_after_commit(table, *arguments.after_snapshot, host);
  return tarn::maintain(table, host);
}

tarn::Result<Report> maintain(const MaintainArguments& arguments, const Output& output) {
  TARN_TRY(const auto storage, Storage::for_table(arguments.storage));
  tarn::MaintenanceHost host{.parallelism = arguments.threads,
                             .spill_files = storage.get(),
                             .spill_folder = std::filesystem::temp_directory_path().string()};
  TARN_TRY(host.families, host_families());
  TARN_TRY(host.overrides, parse_options(arguments.options));
  TARN_TRY(host.memory_budget, parse_size("--memory", arguments.memory));
  std::optional<NamedIndex> index;
  if (const std::string name = arguments.build + arguments.drop; !name.empty()) {
    TARN_TRY(index, named_index(name));
  }
  tarn::Context context = storage->context();
  context.cancelled = &interrupted;
  TARN_TRY(const auto table, storage->open_table(host.overrides, context));

  if (arguments.dry_run) {
    TARN_CHECK(tarn::check_maintenance_overrides(table, host.overrides));
    TARN_TRY(const auto view, tarn::TableView::latest(table));
    TARN_TRY(const auto plan, plan_only(view, arguments, index, host));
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
  CLI::Option* build =
      command->add_option("--build", arguments->build, "Build just this index, as COLUMN=TYPE");
  CLI::Option* drop =
      command->add_option("--drop", arguments->drop, "Retire this index, as COLUMN=TYPE")
          ->excludes(build);
  command
      ->add_option("--after-snapshot", arguments->after_snapshot,
                   "Run, or resume, the round that this data commit starts")
      ->excludes(build, drop, dry_run);
  command->add_option("--threads", arguments->threads, "Shards to build at a time")
      ->check(CLI::Range(1, 4096));
  command
      ->add_option("--memory", arguments->memory, "For sorting, beyond which rows spill to TMPDIR")
      ->capture_default_str();
}

}  // namespace cli
