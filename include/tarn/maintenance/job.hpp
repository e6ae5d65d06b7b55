#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>

#include <tarn/core/detail/sha256.hpp>
#include <tarn/maintenance/serialization.hpp>

// For an engine whose workers may die or run a task twice. A job is one plan, and those that
// replace it after lost races. Its payloads have its id in their names, so the coordinator can find
// even those whose results never arrived.

namespace tarn::inline v1 {

/// For the `ShardTask::job` of every task of a job.
inline Result<std::string> new_job_id() {
  TARN_TRY(const std::string uuid, detail::random_uuid());
  return uuid.substr(0, detail::job_id_size);
}

/// Hexadecimal digits that are the same for two tasks of a job if the payload of one serves the
/// other. Results that are kept by it outlive a lost race.
inline std::string shard_key(ShardTask task) {
  task.snapshot_id = 0;
  return to_hex(detail::sha256(encode_message(task))).substr(0, 32);
}

/// What to publish for `task`, given the result of a task with the same key. Nothing if its payload
/// is no longer whole, so that it must be built again.
inline Result<std::optional<ShardResult>> adopt_result(const Table& table, const ShardTask& task,
                                                       ShardResult result) {
  if (!detail::answers(result, task) ||
      (result.entry &&
       result.entry->file_name.find(detail::job_marker(task)) == std::string::npos)) {
    return detail::invalid("it is the result of another task");
  }
  if (!result.entry) return result;
  TARN_TRY(const auto file, detail::if_found(table.files().open(table.index_path(*result.entry))));
  if (!file || file->size() != result.entry->file_size) return std::nullopt;
  // After a rollback, the id that it was built from may come to name a later snapshot.
  result.entry->global->source_meta = detail::encode_source_meta(task.snapshot_id);
  return result;
}

namespace detail {

/// The paths of the files, whole or not, that tasks of the plan's job have made, by name.
inline Result<std::map<std::string, std::string>> files_of_job(FileSystem& files,
                                                               const MaintenancePlan& plan) {
  std::set<std::pair<std::string, std::string>> places;
  for (const ShardTask& task : plan.tasks) {
    TARN_CHECK(check_job_id(task.job));
    if (!task.job.empty()) places.emplace(task.folder, job_marker(task));
  }
  std::map<std::string, std::string> found;
  for (const auto& [folder, marker] : places) {
    TARN_TRY(const auto names, files.list(folder));
    for (const std::string& name : names) {
      if (name.find(marker) != std::string::npos) found[name] = concat(folder, "/", name);
    }
  }
  return found;
}

/// Takes out of `files` those that the latest snapshot lists, or any after `base`.
inline Status spare_published(const Table& table, std::int64_t base,
                              std::map<std::string, std::string>& files) {
  std::set<std::optional<std::string>> seen;
  const auto spare = [&](const std::optional<Snapshot>& snapshot) -> Status {
    if (!snapshot || !seen.insert(snapshot->index_manifest).second) return {};
    TARN_TRY(const auto listed, table.indexes(*snapshot));
    for (const IndexEntry& entry : listed) files.erase(entry.file_name);
    return {};
  };
  TARN_TRY(const auto latest, table.latest_snapshot());
  TARN_CHECK(spare(latest));
  TARN_TRY(const auto ids, table.snapshot_ids());
  for (const std::int64_t id : ids) {
    if (id <= base || files.empty()) continue;
    TARN_TRY(const auto snapshot, if_found(table.snapshot(id)));
    TARN_CHECK(spare(snapshot));
  }
  return {};
}

}  // namespace detail

/// Removes the files of the plan's job that no snapshot lists, except those of `keep`, and returns
/// their number. Never call it while the outcome of `publish` is unknown.
inline Result<std::size_t> sweep_job(const Table& table, const MaintenancePlan& plan,
                                     std::span<const ShardResult> keep = {}) {
  TARN_TRY(auto strays, detail::files_of_job(table.files(), plan));
  for (const ShardResult& result : keep) {
    if (result.entry) strays.erase(result.entry->file_name);
  }
  if (!strays.empty()) TARN_CHECK(detail::spare_published(table, plan.snapshot_id, strays));
  for (const auto& [name, path] : strays) TARN_CHECK(table.files().remove(path));
  return strays.size();
}

}  // namespace tarn::inline v1
