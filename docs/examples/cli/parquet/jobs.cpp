// Maintenance a step at a time, for an engine to spread over its machines.

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/maintenance.hpp>

#include "commands.hpp"
#include "families.hpp"
#include "interrupts.hpp"
#include "job_folder.hpp"
#include "maintenance_arguments.hpp"
#include "memory.hpp"
#include "plan_report.hpp"
#include "storage.hpp"
#include "table_choice.hpp"

namespace cli {
namespace {
namespace jobs {

struct Arguments {
  StorageArguments storage;
  std::vector<std::string> options;
  IndexChoice indexes;
  std::string job;
  std::string task;
  std::string memory;
};

/// What every step starts from.
struct OpenTable {
  static tarn::Result<OpenTable> of(const Arguments& arguments) {
    // Tasks name their files by path, for workers that have other working folders.
    StorageArguments place = arguments.storage;
    if (std::error_code absent;
        !place.catalog.url && std::filesystem::path(place.table).is_relative()) {
      const auto whole = std::filesystem::canonical(place.table, absent);
      if (!absent) place.table = whole.string();
    }
    TARN_TRY(auto storage, Storage::for_table(place));
    TARN_TRY(tarn::Options overrides, parse_options(arguments.options));
    tarn::Context context = storage->context();
    context.cancelled = Interrupts::flag();
    TARN_TRY(tarn::Table table, storage->open_table(overrides, context));
    return OpenTable{std::move(storage), std::move(overrides), std::move(table)};
  }

  std::unique_ptr<Storage> storage;
  tarn::Options overrides;
  tarn::Table table;
};

tarn::Result<Report> plan(const Arguments& arguments, const Output& output) {
  TARN_TRY(const OpenTable open, OpenTable::of(arguments));
  TARN_TRY(JobFolder folder, JobFolder::open(arguments.job, open.table));
  TARN_CHECK(folder.check_settled());
  TARN_TRY(const auto families, host_families());
  TARN_TRY(const auto view, tarn::TableView::latest(open.table));
  TARN_TRY(tarn::MaintenancePlan planned, arguments.indexes.plan(view, families, open.overrides));
  TARN_CHECK(tarn::check_can_publish(open.table, planned));

  const std::optional<tarn::MaintenancePlan>& earlier = folder.plan();
  TARN_TRY(std::string id, tarn::new_job_id());
  if (earlier && !earlier->tasks.empty()) id = earlier->tasks[0].job;
  std::vector<tarn::ShardResult> kept;
  Report to_build = Report::array();
  for (tarn::ShardTask& task : planned.tasks) {
    task.job = id;
    TARN_TRY(auto result, folder.result_of(task));
    if (result) {
      kept.push_back(*std::move(result));
      continue;
    }
    Report& shard = to_build.emplace_back(
        describe_index(task.definition.type, task.definition.key().name, task.rows));
    shard["task"] = folder.task_path(task);
    shard["result"] = result_beside(folder.task_path(task));
  }
  if (earlier) TARN_CHECK(tarn::sweep_job(open.table, *earlier, kept));
  TARN_CHECK(folder.store(planned));

  Report report{{"base_snapshot_id", planned.snapshot_id}};
  report.update(describe_plan(planned, view.schema()));
  report["to_build"] = std::move(to_build);
  return with_notes(std::move(report), planned.notes, output);
}

tarn::Result<tarn::ShardResult> run_task(const tarn::ShardTask& task, const OpenTable& open,
                                         std::uint64_t memory) {
  TARN_TRY(const auto families, host_families());
  TARN_TRY(const auto schema, open.table.latest_schema());
  TARN_TRY(const auto settings,
           ReadSettings::of(*schema, task.definition.options, open.storage->context()));
  DataColumnReader columns(settings);
  tarn::TemporaryFileSystem spills(spill_folder());
  Progress progress;
  std::uint64_t rows_read = 0;
  const Interrupts interrupts;
  return tarn::build_shard(
      task, *open.storage, columns, families, {open.table.context(), memory, &spills},
      [&](std::uint64_t rows) { progress.show("rows indexed", rows_read += rows); });
}

tarn::Result<Report> build_shard(const Arguments& arguments, const Output& /*output*/) {
  TARN_TRY(const MemoryShares memory, MemoryShares::of(arguments.memory, 1));
  TARN_TRY(const auto task, read_message<tarn::ShardTask>(arguments.task));
  TARN_TRY(const OpenTable open, OpenTable::of(arguments));
  const std::string path = result_beside(std::filesystem::absolute(arguments.task).string());
  OutputFile file(path);
  TARN_CHECK(file.check());
  TARN_TRY(const tarn::ShardResult result, run_task(task, open, memory.for_builders));
  TARN_CHECK(file.write(tarn::encode_message(result)));
  TARN_CHECK(file.commit());
  Report report = describe_index(result.type, task.definition.key().name, result.rows);
  report["file_name"] = result.entry ? Report(result.entry->file_name) : Report();
  report["file_size"] = result.entry ? result.entry->file_size : 0;
  report["result"] = path;
  return report;
}

tarn::Result<std::vector<tarn::ShardResult>> all_results(const JobFolder& folder,
                                                         const tarn::MaintenancePlan& planned) {
  std::vector<tarn::ShardResult> results;
  for (const tarn::ShardTask& task : planned.tasks) {
    TARN_TRY(auto result, folder.result_of(task));
    if (!result) {
      return tarn::Error(
          tarn::ErrorCode::not_found,
          "the shard of " + tarn::quote(task.definition.key().name) + " from row id " +
              std::to_string(task.rows.first) +
              " has not been built, or its index file has gone: run tarn build-shard on " +
              folder.task_path(task));
    }
    results.push_back(*std::move(result));
  }
  return results;
}

/// Returns the id of the snapshot, or null if the plan needed none.
tarn::Result<Report> commit(const tarn::Table& table, const JobFolder& folder,
                            const tarn::MaintenancePlan& planned,
                            const std::vector<tarn::ShardResult>& results) {
  using Kind = tarn::CommitOutcome::Kind;
  const bool was_offered = folder.is_offered();
  TARN_CHECK(folder.mark_offered(true));
  const auto outcome = tarn::publish(table, planned, results);
  // An error says only that this call committed nothing.
  if (outcome ? outcome->kind == Kind::superseded : !was_offered)
    TARN_CHECK(folder.mark_offered(false));
  if (!outcome) return outcome.error();
  if (outcome->kind == Kind::superseded) {
    return tarn::Error(tarn::ErrorCode::conflict,
                       "the table has changed since the plan was made: run tarn plan again, which "
                       "keeps the shards that still serve, or tarn discard",
                       -exit_superseded);
  }
  if (outcome->kind == Kind::unknown) {
    return tarn::Error(tarn::ErrorCode::io,
                       "the commit's outcome is unknown, so run tarn publish again: " +
                           (outcome->cause ? outcome->cause->to_string() : ""),
                       -exit_outcome_unknown);
  }
  return outcome->snapshot ? Report(outcome->snapshot->id) : Report();
}

tarn::Result<Report> publish(const Arguments& arguments, const Output& /*output*/) {
  TARN_TRY(const OpenTable open, OpenTable::of(arguments));
  TARN_TRY(const JobFolder folder, JobFolder::open(arguments.job, open.table));
  const std::optional<tarn::MaintenancePlan>& planned = folder.plan();
  if (!planned) {
    return tarn::Error(
        tarn::ErrorCode::not_found,
        tarn::quote(arguments.job) +
            " has no job: it has been published or discarded, or tarn plan has not run");
  }
  TARN_TRY(const auto schema, open.table.latest_schema());
  TARN_TRY(const auto results, all_results(folder, *planned));
  const Interrupts interrupts;
  TARN_TRY(const Report snapshot_id, commit(open.table, folder, *planned, results));
  constexpr const char* late = "the job is published, but cleaning up failed";
  TARN_TRY(const std::size_t removed, tarn::sweep_job(open.table, *planned, results).within(late));
  TARN_CHECK(folder.clear().within(late));

  std::vector<tarn::IndexEntry> added;
  for (const tarn::ShardResult& result : results) {
    if (result.entry) added.push_back(*result.entry);
  }
  Report report{{"snapshot_id", snapshot_id}};
  report.update(describe_plan(*planned, *schema));
  report["added"] = describe_entries(added, *schema);
  report["files_removed"] = removed;
  return report;
}

tarn::Result<Report> discard(const Arguments& arguments, const Output& /*output*/) {
  TARN_TRY(const OpenTable open, OpenTable::of(arguments));
  TARN_TRY(const JobFolder folder, JobFolder::open(arguments.job, open.table));
  TARN_CHECK(folder.check_settled());
  TARN_TRY(const std::size_t removed,
           tarn::sweep_job(open.table, folder.plan().value_or(tarn::MaintenancePlan())));
  TARN_CHECK(folder.clear());
  return Report{{"files_removed", removed}};
}

}  // namespace jobs
}  // namespace

void add_job_commands(Commands& commands) {
  const auto arguments = std::make_shared<jobs::Arguments>();
  const auto add = [&](const TableCommand& step,
                       tarn::Result<Report> (*action)(const jobs::Arguments&, const Output&)) {
    CLI::App* command =
        commands.add(step.name, step.description,
                     [arguments, action](Output& output) { return action(*arguments, output); });
    add_storage_options(*command, arguments->storage);
    add_table_options(*command, arguments->options);
    add_branch_flag(*command, arguments->options);
    return command;
  };

  CLI::App* planning = add(plan_command, jobs::plan)->footer(libraries_help);
  add_verify_flag(*planning, arguments->options);
  arguments->indexes.add_options(*planning);

  CLI::App* building = add(build_shard_command, jobs::build_shard)->footer(libraries_help);
  building
      ->add_option("--task", arguments->task, "A file that plan wrote. Its result goes beside it")
      ->required();
  add_memory_option(*building, arguments->memory);

  for (CLI::App* command :
       {planning, add(publish_command, jobs::publish), add(discard_command, jobs::discard)}) {
    command
        ->add_option("--job", arguments->job,
                     "A local folder for the plan, its tasks and their results")
        ->required();
  }
}

}  // namespace cli
