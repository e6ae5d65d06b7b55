#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <tarn/core/detail/sha256.hpp>
#include <tarn/core/detail/work_queue.hpp>
#include <tarn/maintenance/build.hpp>
#include <tarn/maintenance/parallel.hpp>

// Planning, building and publishing in one call, on one machine.

namespace tarn::inline v1 {

/// What the host lends to maintenance. Cancellation is the table's `Context::cancelled`.
struct MaintenanceHost {
  IndexFamilies families{};
  ColumnReader* columns = nullptr;
  SnapshotCommitter* committer = nullptr;  ///< See `CommitOptions`.
  Options overrides{};                     ///< They beat the table's options and each column's.
  Executor executor{};                     ///< Empty: all is built on the calling thread.
  std::size_t parallelism = 1;             ///< Builds at a time, the calling thread's included.
  /// Shared equally among the builds under way. See `BuildResources`.
  std::uint64_t memory_budget = std::uint64_t{1} << 30;
  FileSystem* spill_files = nullptr;
  std::string spill_folder{};
  /// Called by one thread at a time. It starts again from 0 if a lost race needs more builds.
  std::function<void(std::uint64_t rows_read, std::uint64_t rows_in_all)> progress{};
};

struct MaintenanceReport {
  std::optional<std::int64_t> snapshot_id{};  ///< Absent if this call had nothing to publish.
  std::vector<IndexEntry> added{};
  std::vector<IndexEntry> retired{};
  std::uint64_t rows_read = 0;
  std::uint64_t rows_without_ids = 0;  ///< For these three, see `MaintenancePlan`.
  std::vector<IndexEntry> renewed{};
  std::vector<std::string> notes{};
};

/// The commit user and identifier of the index snapshot that follows the data commit `data`. Every
/// process derives the same, which lets a retry see that the round is done.
inline CommitOptions index_commit_identity(const Table& table, const Snapshot& data) {
  const std::string source = table.location() + table.branch() + data.delta_manifest_list;
  return {
      .user = data.commit_user + "-auto-index-build-" + to_hex(detail::sha256(as_bytes(source))),
      .identifier = data.id};
}

namespace detail {

/// Plans, builds and publishes until that succeeds or the retries run out.
class MaintenanceRound {
 public:
  using Planner = std::function<Result<MaintenancePlan>(const TableView&)>;

  /// `data` is the commit that started the round, if one did.
  MaintenanceRound(const Table& table, const MaintenanceHost& host, std::optional<Snapshot> data)
      : table_(table), host_(host), data_(std::move(data)) {
    if (data_) commit_ = index_commit_identity(table, *data_);
    commit_.committer = host.committer;
  }
  MaintenanceRound(const MaintenanceRound&) = delete;
  MaintenanceRound& operator=(const MaintenanceRound&) = delete;
  ~MaintenanceRound() { discard(table_, results_); }

  Result<MaintenanceReport> run(const Planner& planner) {
    TARN_TRY(const auto schema, table_.latest_schema());
    TARN_CHECK(check_maintenance_choice(schema->options, host_.overrides, table_.branch()));
    TARN_TRY(RetryBudget budget, RetryBudget::of(overlaid(schema->options, host_.overrides)));
    for (std::optional<Error> setback;;) {
      TARN_TRY(const TableView view, TableView::latest(table_));
      TARN_TRY(auto done, probe(view));
      if (done) return *std::move(done);
      TARN_TRY(MaintenancePlan plan, planner(view));
      if (plan.empty()) return report(plan, std::nullopt);
      if (setback && !budget.spend()) return *std::move(setback);
      TARN_CHECK(check_can_publish(table_, plan, host_.committer));
      TARN_CHECK(build(plan));

      // While the outcome is open, nothing may discard the payloads, not even unwinding.
      std::vector<ShardResult> offered;
      Result<CommitOutcome> outcome =
          commit_results(table_, plan, results_, commit_, [&] { offered.swap(results_); }, &budget);
      if (outcome && outcome->kind == CommitOutcome::Kind::committed) {
        return report(plan, outcome->snapshot, offered);
      }
      if (outcome && outcome->kind == CommitOutcome::Kind::unknown) {
        return std::move(*outcome->cause).within("the index commit's outcome is unknown");
      }
      if (!offered.empty()) results_ = std::move(offered);
      if (!outcome) return std::move(outcome).error();
      built_for_ = std::move(plan.tasks);
      setback = lost_race(view);
      TARN_CHECK(budget.wait(table_.context()));
    }
  }

 private:
  /// Why the commit after `view` was declined, for when no retry is left.
  Error lost_race(const TableView& view) const {
    if (folder_of(table_).snapshot_catalog() && view.snapshot()) {
      const auto latest = table_.latest_snapshot();
      const std::int64_t next = view.snapshot()->id + 1;
      if (latest && *latest == view.snapshot() && table_.snapshot(next)) {
        return make_error(ErrorCode::conflict, {"the table's folder has a snapshot ", next,
                                                " that its catalog does not know: ",
                                                "something has committed past the catalog"});
      }
    }
    return {ErrorCode::conflict, "other commits kept coming before the index's"};
  }

  MaintenanceReport report(const MaintenancePlan& plan, const std::optional<Snapshot>& snapshot,
                           std::span<const ShardResult> results = {}) const {
    MaintenanceReport out{.retired = plan.retired,
                          .rows_read = rows_read_,
                          .rows_without_ids = plan.rows_without_ids,
                          .renewed = plan.renewed,
                          .notes = plan.notes};
    if (snapshot) out.snapshot_id = snapshot->id;
    for (const ShardResult& result : results) {
      if (result.entry) out.added.push_back(*result.entry);
    }
    return out;
  }

  /// The round's report, if it turns out to have been published by the time of `view`.
  Result<std::optional<MaintenanceReport>> probe(const TableView& view) const {
    if (!data_) return std::nullopt;
    if (!view.snapshot() || view.snapshot()->id < data_->id) {
      return make_error(ErrorCode::conflict, {"snapshot ", data_->id, " has been rolled back"});
    }
    TARN_TRY(const auto found, table_.find_commit(commit_.user, commit_.identifier, data_->id));
    if (found) return MaintenanceReport{.rows_read = rows_read_};
    return std::nullopt;
  }

  Result<std::size_t> builds_at_a_time(const MaintenancePlan& plan,
                                       const std::vector<std::size_t>& missing) const {
    std::uint64_t most = host_.executor ? host_.parallelism : 1;
    for (const std::size_t i : missing) {
      const ShardTask& task = plan.tasks[i];
      TARN_TRY(const IndexFamily* family, family_for(host_.families, task.definition));
      const std::uint64_t least = family->least_memory(task.definition, task.rows.size());
      if (least != 0) most = std::min(most, host_.memory_budget / least);
    }
    return std::clamp<std::size_t>(most, 1, missing.size());
  }

  /// Fills `results_` for the plan's tasks.
  Status build(const MaintenancePlan& plan) {
    const std::vector<std::size_t> missing = reuse_results(plan.tasks);
    if (missing.empty()) return {};
    if (!host_.columns) return invalid("building an index needs MaintenanceHost::columns");
    TARN_TRY(const std::size_t threads, builds_at_a_time(plan, missing));
    const BuildResources resources{table_.context(), host_.memory_budget / threads,
                                   host_.spill_files, host_.spill_folder};
    std::uint64_t total = 0;
    for (const std::size_t i : missing) total += plan.tasks[i].rows.size();
    const std::uint64_t before = rows_read_;
    std::mutex mutex;
    const std::function on_rows = [&](std::uint64_t rows) {
      const std::lock_guard lock(mutex);
      rows_read_ += rows;
      if (host_.progress) host_.progress(rows_read_ - before, total);
    };
    return run_in_parallel(missing.size(), threads, host_.executor, [&](std::size_t i) -> Status {
      TARN_TRY(results_[missing[i]],
               build_shard(plan.tasks[missing[i]], table_.files(), *host_.columns, host_.families,
                           resources, on_rows));
      return {};
    });
  }

  /// Keeps what was built before a lost race wherever the new plan reads the very same values, so
  /// that a long build is not starved by frequent appends. Returns the tasks that are left.
  std::vector<std::size_t> reuse_results(const std::vector<ShardTask>& tasks) {
    const auto name_of = [](const ShardTask& task) {
      return std::pair(field_ids_of(task.definition.key()), task.rows.first);
    };
    std::map<std::pair<std::vector<std::int32_t>, std::uint64_t>, std::size_t> earlier;
    for (std::size_t i = 0; i < built_for_.size(); ++i) earlier[name_of(built_for_[i])] = i;
    const auto inputs = [](const ShardTask& task) {
      return std::tie(task.definition, task.partition, task.bucket, task.rows, task.slices,
                      task.extra_slices, task.schema_id);
    };
    std::vector<ShardResult> old = std::exchange(results_, std::vector<ShardResult>(tasks.size()));
    std::vector<std::size_t> missing;
    for (std::size_t i = 0; i < tasks.size(); ++i) {
      const auto twin = earlier.find(name_of(tasks[i]));
      if (twin != earlier.end() && inputs(built_for_[twin->second]) == inputs(tasks[i])) {
        results_[i] = std::exchange(old[twin->second], {});
        // After a rollback, the id that it was built from may come to name a later snapshot.
        if (auto& entry = results_[i].entry)
          entry->global->source_meta = encode_source_meta(tasks[i].snapshot_id);
      } else {
        missing.push_back(i);
      }
    }
    discard(table_, old);
    built_for_.clear();
    return missing;
  }

  const Table& table_;
  const MaintenanceHost& host_;
  std::optional<Snapshot> data_;
  CommitOptions commit_;
  std::vector<ShardResult> results_;  // payloads that no snapshot names or may come to name
  std::vector<ShardTask> built_for_;  // their tasks, after a lost race
  std::uint64_t rows_read_ = 0;
};

inline Result<MaintenanceReport> maintain_declared(const Table& table, const MaintenanceHost& host,
                                                   std::optional<Snapshot> data) {
  TARN_TRY(const auto schema, table.latest_schema());
  TARN_CHECK(check_maintenance_choice(schema->options, host.overrides, table.branch()));
  TARN_TRY(auto declared, declarations_of(table, *schema, host.families, host.overrides));
  if (declared.definitions.empty()) {
    return MaintenanceReport{.notes = std::move(declared.notes)};  // without reading a manifest
  }
  Options overrides = host.overrides;
  // The hook follows every write, so it should not have to open every payload.
  if (data && !schema->options.find(payload_check_key)) {
    overrides = overlaid({{std::string(payload_check_key), "none"}}, overrides);
  }
  return MaintenanceRound(table, host, std::move(data)).run([&](const TableView& view) {
    return plan_maintenance(view, host.families, overrides);
  });
}

}  // namespace detail

/// Makes the declared indexes cover every row, and rebuilds their lost or damaged payloads, in at
/// most one snapshot. A failure leaves the table as it was, and calling again is always safe.
inline Result<MaintenanceReport> maintain(const Table& table, const MaintenanceHost& host) {
  return detail::maintain_declared(table, host, std::nullopt);
}

/// The hook for after an append, an overwrite or a compaction that made the snapshot `snapshot_id`.
/// As `maintain`, but it does nothing if that commit added no data file, or if its round has been
/// published, and it checks payloads only if `tarn.payload-check` is set. A host that lost the id
/// in a crash gets it from `Table::find_commit`.
inline Result<MaintenanceReport> maintain_after_commit(const Table& table, std::int64_t snapshot_id,
                                                       const MaintenanceHost& host) {
  TARN_TRY(std::optional<Snapshot> data, detail::if_found(table.snapshot(snapshot_id)));
  if (!data) {
    TARN_TRY(const auto latest, table.latest_snapshot());
    if (latest && latest->id > snapshot_id && snapshot_id > 0)
      return maintain(table, host);  // expired
    return detail::not_found("the table has no snapshot ", snapshot_id);
  }
  TARN_TRY(const auto manifests, detail::read_manifest_list(table, data->delta_manifest_list));
  if (std::none_of(manifests.begin(), manifests.end(),
                   [](auto& m) { return m.added_files != 0; })) {
    return MaintenanceReport();
  }
  return detail::maintain_declared(table, host, std::move(data));
}

/// Builds one index, declared or not, and whatever `write-only` says. See `define_index`.
inline Result<MaintenanceReport> build_index(const Table& table, std::string_view column,
                                             std::string_view type, const MaintenanceHost& host) {
  return detail::MaintenanceRound(table, host, std::nullopt)
      .run([&](const TableView& view) -> Result<MaintenancePlan> {
        TARN_TRY(const auto definition, define_index(view.schema(), column, type, host.overrides));
        return plan_indexes(view, {&definition, 1}, host.families);
      });
}

/// Retires one index. If it is still declared, the next round builds it again.
inline Result<MaintenanceReport> drop_index(const Table& table, std::string_view column,
                                            std::string_view type,
                                            const MaintenanceHost& host = {}) {
  return detail::MaintenanceRound(table, host, std::nullopt).run([&](const TableView& view) {
    return plan_drop(view, column, type, host.families);
  });
}

}  // namespace tarn::inline v1
