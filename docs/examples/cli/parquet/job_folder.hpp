#pragma once

#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <tarn/maintenance.hpp>

#include "host.hpp"
#include "output_file.hpp"

namespace cli {

/// A plan, a task or a result, from a local file.
template <class Message>
tarn::Result<Message> read_message(const std::string& path) {
  TARN_TRY(const auto file, tarn::MappedSource::open(path));
  TARN_TRY(const tarn::Buffer bytes, file.read({0, file.size()}, {}));
  return tarn::decode_message<Message>(bytes.bytes).within(path);
}

inline tarn::Status write_whole(const std::string& path, tarn::Bytes bytes) {
  OutputFile file(path);
  TARN_CHECK(file.write(bytes));
  return file.commit();
}

/// Where the result of the task at `path` goes.
inline std::string result_beside(const std::string& path) {
  return std::filesystem::path(path).replace_extension(".result").string();
}

/// What the steps of maintenance pass to each other. Other files in the folder are left alone.
///
///   job.plan          there from `plan` until the job is published or discarded
///   job.table         the table and branch that it is for
///   job.offered       there while the outcome of `publish` is not known
///   shard-KEY.task    named by `tarn::shard_key`, so a result outlives a plan that lost a race
///   shard-KEY.result
class JobFolder {
 public:
  /// Refuses the job of another table.
  static tarn::Result<JobFolder> open(const std::string& folder, const tarn::Table& table) {
    if (folder.empty()) return usage_error("--job needs a folder");
    JobFolder out(folder, table);
    if (!out.has("job.plan")) return out;
    TARN_TRY(const auto file, tarn::FileSource::open(out.path("job.table")));
    TARN_TRY(const tarn::Buffer owner, file.read({0, file.size()}, {}));
    if (tarn::as_text(owner.bytes) != out.owner()) {
      return usage_error("the job in " + tarn::quote(folder) + " is for the table " +
                         std::string(tarn::as_text(owner.bytes)) + ", not " + out.owner());
    }
    TARN_TRY(out.plan_, read_message<tarn::MaintenancePlan>(out.path("job.plan")));
    return out;
  }

  const std::optional<tarn::MaintenancePlan>& plan() const { return plan_; }

  std::string task_path(const tarn::ShardTask& task) const {
    return path("shard-" + tarn::shard_key(task) + ".task");
  }

  /// Nothing if the task has yet to be built.
  tarn::Result<std::optional<tarn::ShardResult>> result_of(const tarn::ShardTask& task) const {
    const std::string file = result_beside(task_path(task));
    auto result = read_message<tarn::ShardResult>(file);
    if (!result && result.error().code() == tarn::ErrorCode::not_found) return std::nullopt;
    if (!result) return result.error();
    return tarn::adopt_result(*table_, task, *std::move(result)).within(file);
  }

  /// Replaces the plan, and keeps the results that serve the new one.
  tarn::Status store(const tarn::MaintenancePlan& plan) {
    if (std::error_code failure;
        !std::filesystem::create_directories(folder_, failure) && failure) {
      return tarn::Error(tarn::ErrorCode::io, "cannot create " + tarn::quote(folder_.string()) +
                                                  ": " + failure.message());
    }
    TARN_CHECK(mark_offered(false));
    std::set<std::string> wanted;
    for (const tarn::ShardTask& task : plan.tasks) {
      const std::string file = task_path(task);
      TARN_CHECK(write_whole(file, tarn::encode_message(task)));
      wanted.insert({file, result_beside(file)});
    }
    TARN_CHECK(write_whole(path("job.table"), tarn::as_bytes(owner())));
    TARN_CHECK(write_whole(path("job.plan"), tarn::encode_message(plan)));
    return remove_shards_except(wanted);
  }

  bool is_offered() const { return plan_ && has("job.offered"); }
  tarn::Status mark_offered(bool offered) const {
    const std::string file = path("job.offered");
    return offered ? write_whole(file, {}) : tarn::LocalFileSystem().remove(file);
  }

  /// Payloads that may be published, now or later, must be neither removed nor built over.
  tarn::Status check_settled() const {
    if (!is_offered()) return {};
    return tarn::Error(tarn::ErrorCode::conflict,
                       "the job in " + tarn::quote(folder_.string()) +
                           " may have been published: run tarn publish again to find out");
  }

  /// Ends the job.
  tarn::Status clear() const {
    for (const char* name : {"job.plan", "job.table", "job.offered"}) {
      TARN_CHECK(tarn::LocalFileSystem().remove(path(name)));
    }
    return remove_shards_except({});
  }

 private:
  JobFolder(const std::string& folder, const tarn::Table& table)
      : folder_(std::filesystem::absolute(folder)), table_(&table) {}

  std::string owner() const { return table_->location() + " (branch " + table_->branch() + ")"; }
  std::string path(const std::string& name) const { return (folder_ / name).string(); }
  bool has(const std::string& name) const {
    std::error_code unknown;  // then it is taken to be there, and reading it says why not
    return std::filesystem::exists(path(name), unknown) || unknown;
  }

  tarn::Status remove_shards_except(const std::set<std::string>& wanted) const {
    tarn::LocalFileSystem disk;
    TARN_TRY(const auto names, disk.list(folder_.string()));
    for (const std::string& name : names) {
      const bool is_ours =
          name.starts_with("shard-") && (name.ends_with(".task") || name.ends_with(".result"));
      if (is_ours && !wanted.contains(path(name))) TARN_CHECK(disk.remove(path(name)));
    }
    return {};
  }

  std::filesystem::path folder_;
  const tarn::Table* table_;
  std::optional<tarn::MaintenancePlan> plan_;
};

}  // namespace cli
