#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>

#include <tarn/maintenance/detail/key_feed.hpp>
#include <tarn/maintenance/plan.hpp>
#include <tarn/table/commit.hpp>

// The second and third steps of maintenance: building a shard, on any machine, and publishing.

namespace tarn::inline v1 {

struct ShardResult {
  std::string type{};  ///< These three tell which task it is for.
  std::int32_t field_id = 0;
  RowRange rows{};
  /// Absent if the rows need no payload, as when every vector is null.
  std::optional<IndexEntry> entry{};

  friend bool operator==(const ShardResult&, const ShardResult&) = default;
};

namespace detail {

class CountingSink {
 public:
  explicit CountingSink(OutputFile& file) : file_(file) {}

  Status write(Bytes bytes) {
    size_ += bytes.size();
    return file_.write(bytes);
  }
  Status flush() { return file_.flush(); }
  std::uint64_t size() const { return size_; }

 private:
  OutputFile& file_;
  std::uint64_t size_ = 0;
};

inline Status feed_builder(const ShardTask& task, ColumnReader& reader, PayloadBuilder& builder,
                           const Context& context,
                           const std::function<void(std::uint64_t)>& on_rows) {
  if (!task.definition.extra_columns.empty())
    return feed_composite_key(task, reader, builder, context, on_rows);
  std::uint64_t next = task.rows.first;
  const auto advance = [&](std::uint64_t rows) {
    next += rows;
    if (on_rows) on_rows(rows);
  };
  for (const ColumnSlice& slice : task.slices) {
    if (slice.rows.first != next || slice.rows.last < next || slice.rows.last > task.rows.last)
      break;
    TARN_CHECK(check_cancelled(context));
    if (slice.path.empty()) {
      TARN_CHECK(builder.add_nulls(slice.rows.size()));
      advance(slice.rows.size());
      continue;
    }
    TARN_CHECK(read_slice(reader, task.definition.column, slice, context,
                          [&](const ArrowSchema& type, const ArrowArray& values) -> Status {
                            TARN_CHECK(builder.add(type, values));
                            advance(static_cast<std::uint64_t>(values.length));
                            return {};
                          }));
  }
  if (next == task.rows.last + 1) return {};
  return invalid("the task has no slice for row ", next);
}

/// A job's id is the first three groups of the UUID in each of its payloads' names.
inline constexpr std::size_t job_id_size = 18;

inline Status check_job_id(const std::string& job) {
  if (job.empty() || (job.size() == job_id_size &&
                      job.find_first_not_of("0123456789abcdef-") == std::string::npos))
    return {};
  return invalid(quote(job), " is not the id of a job");
}

inline std::string job_marker(const ShardTask& task) { return "-global-index-" + task.job; }

inline Result<std::optional<IndexEntry>> write_payload(const ShardTask& task,
                                                       PayloadBuilder& builder, FileSystem& files) {
  const std::string& type = task.definition.type;
  TARN_TRY(const std::string uuid, random_uuid());
  std::string name =
      concat(is_vector_type(type) ? "vector-" : "", type, job_marker(task),
             uuid.substr(task.job.size()), schema_name_marker, task.schema_id, payload_extension);
  const std::string path = task.folder + "/" + name;
  TARN_TRY(const auto file, files.create(path, IfExists::replace));
  CountingSink sink(*file);
  TARN_TRY(std::optional<ByteVector> meta, builder.finish(sink));
  if (!meta) return std::nullopt;
  UnpublishedFiles on_failure(files);
  on_failure.add(path);
  TARN_CHECK(file->commit());
  on_failure.keep();
  const std::vector<std::int32_t> ids = field_ids_of(task.definition.key());
  return IndexEntry{.partition = task.partition,
                    .bucket = task.bucket,
                    .type = type,
                    .file_name = std::move(name),
                    .file_size = sink.size(),
                    .row_count = task.rows.size(),
                    .external_path = task.is_external ? std::optional(path) : std::nullopt,
                    .global = GlobalIndexEntry{task.rows,
                                               ids[0],
                                               {ids.begin() + 1, ids.end()},
                                               std::move(meta),
                                               encode_source_meta(task.snapshot_id)}};
}

inline bool answers(const ShardResult& result, const ShardTask& task) {
  if (result.type != task.definition.type || result.field_id != task.definition.column.id ||
      result.rows != task.rows) {
    return false;
  }
  const std::optional<IndexEntry>& entry = result.entry;
  return !entry || (entry->type == result.type && has_key(*entry, task.definition.key()) &&
                    entry->global->rows == task.rows && entry->partition == task.partition &&
                    entry->bucket == task.bucket);
}

inline Result<CommitOutcome> commit_results(const Table& table, const MaintenancePlan& plan,
                                            std::span<const ShardResult> results,
                                            const CommitOptions& options,
                                            const std::function<void()>& before_swap = {},
                                            RetryBudget* retries = nullptr) {
  if (results.size() != plan.tasks.size()) {
    return invalid("the plan has ", plan.tasks.size(), " tasks, but there are ", results.size(),
                   " results");
  }
  IndexChanges changes{plan.snapshot_id, plan.schema_id, {}, {}, plan.base_fingerprint};
  for (std::size_t i = 0; i < results.size(); ++i) {
    if (!answers(results[i], plan.tasks[i])) {
      return invalid("result ", i, " is not that of task ", i);
    }
    if (results[i].entry) changes.added.push_back(*results[i].entry);
  }
  for (const IndexEntry& entry : plan.retired) changes.retired.insert(entry.file_name);
  for (const IndexEntry& entry : plan.renewed) {
    if (!entry.global) return invalid("only a global index can be renewed");
    changes.retired.insert(entry.file_name);
    changes.added.push_back(entry);
  }
  if (changes.added.empty() && changes.retired.empty()) {
    return CommitOutcome{CommitOutcome::Kind::committed};
  }
  return IndexCommit(table, changes, options).run(before_swap, retries);
}

/// A snapshot that lists these very payloads: the one after the plan's or, if that has expired, the
/// oldest that is left.
inline Result<std::optional<Snapshot>> find_publication(const Table& table,
                                                        const MaintenancePlan& plan,
                                                        std::span<const ShardResult> results) {
  const auto built = std::find_if(results.begin(), results.end(), [](const ShardResult& result) {
    return result.entry.has_value();
  });
  if (built == results.end()) return std::nullopt;
  TARN_TRY(const auto ids, table.snapshot_ids());
  const auto next = std::upper_bound(ids.begin(), ids.end(), plan.snapshot_id);
  if (next == ids.end()) return std::nullopt;
  TARN_TRY(Snapshot snapshot, table.snapshot(*next));
  TARN_TRY(const auto listed, table.indexes(snapshot));
  if (std::find(listed.begin(), listed.end(), *built->entry) == listed.end()) return std::nullopt;
  return snapshot;
}

}  // namespace detail

/// Refuses a plan that is bound to fail once it is built: by `check_can_commit`, or because no file
/// can be started in a folder that it needs. `maintain` does this before it builds, and a host that
/// runs the steps itself should too. It leaves no file.
inline Status check_can_publish(const Table& table, const MaintenancePlan& plan,
                                const SnapshotCommitter* committer = nullptr) {
  if (plan.empty()) return {};
  TARN_CHECK(check_can_commit(table, committer));
  std::set<std::string> paths{detail::folder_of(table).manifest_path("index-manifest")};
  for (const ShardTask& task : plan.tasks) paths.insert(task.folder + "/global-index.index");
  // A file that is never committed never appears.
  for (const std::string& path : paths) TARN_CHECK(table.files().create(path, IfExists::replace));
  return {};
}

/// Reads a task's values and writes its payload, synced, under a new name: running a task twice is
/// safe. A failure leaves no file. `on_rows` is told how many more rows have been read.
inline Result<ShardResult> build_shard(const ShardTask& task, FileSystem& files,
                                       ColumnReader& reader, const IndexFamilies& families,
                                       const BuildResources& resources = {},
                                       const std::function<void(std::uint64_t)>& on_rows = {}) {
  const IndexDefinition& definition = task.definition;
  const std::string subject = detail::concat("indexing ", detail::describe_key(definition.key()),
                                             " from row id ", task.rows.first);
  TARN_CHECK(detail::check_job_id(task.job));
  TARN_TRY(const IndexFamily* family, detail::family_for(families, definition));
  TARN_TRY(const auto builder, family->new_builder(definition, resources).within(subject));
  TARN_CHECK(
      detail::feed_builder(task, reader, *builder, resources.context, on_rows).within(subject));
  TARN_TRY(auto entry, detail::write_payload(task, *builder, files).within(subject));
  return ShardResult{definition.type, definition.column.id, task.rows, std::move(entry)};
}

/// Makes one attempt to commit a plan's additions and retirements as one snapshot. `results` are
/// those of its tasks, in their order. An error means that this call committed nothing. Call it
/// again to settle an unknown outcome: if the results have been published, it says `committed`.
/// Retired payloads stay for older snapshots, and new ones stay whatever happens: see `discard`.
inline Result<CommitOutcome> publish(const Table& table, const MaintenancePlan& plan,
                                     std::span<const ShardResult> results,
                                     const CommitOptions& options = {}) {
  if (!plan.empty()) TARN_CHECK(check_can_commit(table, options.committer));
  TARN_TRY(CommitOutcome outcome, detail::commit_results(table, plan, results, options));
  if (outcome.kind != CommitOutcome::Kind::superseded) return outcome;
  // What came first may be an earlier attempt of this plan, whose payloads must not be discarded.
  TARN_TRY(auto earlier, detail::find_publication(table, plan, results));
  if (earlier) return CommitOutcome{CommitOutcome::Kind::committed, std::move(earlier)};
  return outcome;
}

/// Removes the payloads of results that were superseded, or were never offered to `publish`.
inline void discard(const Table& table, std::span<const ShardResult> results) {
  detail::UnpublishedFiles files(table.files());
  for (const ShardResult& result : results) {
    if (result.entry) files.add(table.index_path(*result.entry));
  }
}

}  // namespace tarn::inline v1
