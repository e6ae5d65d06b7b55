#pragma once

#include <array>
#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <tarn/io/detail/random.hpp>
#include <tarn/table/commit_checks.hpp>
#include <tarn/table/detail/index_runs.hpp>
#include <tarn/table/detail/row_ranges.hpp>
#include <tarn/table/detail/snapshot_swap.hpp>

// A commit that changes only indexes. It writes a whole new index manifest, a base manifest list
// that holds the previous base and delta, an empty delta list, and last the snapshot that names
// them. Until that exists, nothing refers to the others.

namespace tarn::inline v1 {

struct CommitOptions {
  /// Null: ask the catalog that the table was opened through. Without one, create the snapshot's
  /// file, which needs `FileSystem::has_atomic_create`.
  SnapshotCommitter* committer = nullptr;
  std::string user = "tarn";
  std::int64_t identifier = INT64_MAX;  ///< The default is that of Paimon's batch commits.
};

namespace detail {

/// Files that nothing refers to yet, and that go when this does unless it is told to keep them.
class UnpublishedFiles {
 public:
  explicit UnpublishedFiles(FileSystem& files) : files_(files) {}
  UnpublishedFiles(const UnpublishedFiles&) = delete;
  UnpublishedFiles& operator=(const UnpublishedFiles&) = delete;
  ~UnpublishedFiles() {
    // One that cannot be removed is an orphan, which harms no reader.
    for (const std::string& path : paths_) static_cast<void>(files_.remove(path));
  }

  /// Call it before writing: a write that reports failure may still have taken effect.
  void add(std::string path) { paths_.push_back(std::move(path)); }
  void keep() { paths_.clear(); }

 private:
  FileSystem& files_;
  std::vector<std::string> paths_;
};

struct IndexChanges {
  std::int64_t snapshot_id = 0;  ///< What they were planned from.
  std::int64_t schema_id = 0;
  std::vector<IndexEntry> added;
  std::set<std::string> retired;   ///< File names.
  std::string base_fingerprint{};  ///< Empty: the ids alone identify the base.
};

class IndexCommit {
 public:
  IndexCommit(const Table& table, const IndexChanges& changes, const CommitOptions& options)
      : table_(table), changes_(changes), options_(options), written_(table.files()) {}

  /// Offers one snapshot, and spends `retries` only on settling an unknown outcome. An error means
  /// that nothing was committed. So does an exception, unless `before_swap` has been called.
  Result<CommitOutcome> run(const std::function<void()>& before_swap = {},
                            RetryBudget* retries = nullptr) && {
    TARN_TRY(const std::optional<Snapshot> base, unchanged_base());
    if (!base) return CommitOutcome{};
    TARN_TRY(const Snapshot next, prepare(*base));
    TARN_TRY(const std::optional<Snapshot> still, unchanged_base());
    if (still != base) return CommitOutcome{};

    UnpublishedFiles if_lost(table_.files());
    if (before_swap) before_swap();
    written_.keep();  // from here on, even a host's exception leaves the outcome unknown
    Result<CommitOutcome> outcome =
        SnapshotSwap(table_, options_.committer, *base, next).run(retries, [&] {
          const auto now = unchanged_base();
          return now && *now == base;
        });
    if (!outcome || outcome->kind == CommitOutcome::Kind::superseded) {
      for (const std::string& name :
           {next.base_manifest_list, next.delta_manifest_list, *next.index_manifest}) {
        if_lost.add(folder_of(table_).manifest_path(name));
      }
    } else if (outcome->kind == CommitOutcome::Kind::committed && !options_.committer &&
               !folder_of(table_).snapshot_catalog()) {
      // Readers check the hint, so failing to write it fails nothing.
      static_cast<void>(write_whole_file(table_.files(), folder_of(table_).latest_hint_path(),
                                         as_bytes(std::to_string(next.id)), IfExists::replace));
    }
    return outcome;
  }

 private:
  Result<std::optional<Snapshot>> unchanged_base() const {
    TARN_TRY(const auto schema, table_.latest_schema());
    TARN_TRY(std::optional<Snapshot> latest, table_.latest_snapshot());
    if (schema->id != changes_.schema_id || !latest || latest->id != changes_.snapshot_id) {
      return std::nullopt;
    }
    const std::string& planned = changes_.base_fingerprint;
    if (!planned.empty() && planned != fingerprint_of(*latest, *schema)) return std::nullopt;
    return latest;
  }

  Result<Snapshot> prepare(const Snapshot& base) {
    TARN_TRY(const std::string uuid, random_uuid());
    Snapshot next{
        .id = base.id + 1,
        .schema_id = changes_.schema_id,
        .uuid = uuid,
        .base_manifest_list = "manifest-list-" + uuid + "-0",
        .delta_manifest_list = "manifest-list-" + uuid + "-1",
        .index_manifest = "index-manifest-" + uuid + "-0",
        .commit_user = options_.user,
        .commit_identifier = options_.identifier,
        .commit_kind = "APPEND",
        .total_record_count = base.total_record_count,
        .delta_record_count = 0,
        .watermark = base.watermark,
        .statistics = base.schema_id == changes_.schema_id ? base.statistics : std::nullopt,
        .next_row_id = base.next_row_id,  // without it, the next writer starts again from 0
        .max_sequence_number = base.max_sequence_number};
    TARN_CHECK(write_index_manifest(base, *next.index_manifest));
    TARN_CHECK(write_manifest_lists(base, next));
    const auto now = std::chrono::system_clock::now().time_since_epoch();
    next.time_millis = std::chrono::duration_cast<std::chrono::milliseconds>(now).count();
    return next;
  }

  /// Returns the file's size.
  Result<std::int64_t> write_avro(const std::string& name, const AvroSchema& schema,
                                  const std::function<Status(AvroWriter&)>& fill) {
    TARN_TRY(const auto marker, random_bytes());
    AvroWriter writer(schema, marker, table_.context());
    TARN_CHECK(fill(writer));
    TARN_TRY(const ByteVector bytes, writer.finish());
    const std::string path = folder_of(table_).manifest_path(name);
    written_.add(path);
    TARN_CHECK(write_whole_file(table_.files(), path, bytes, IfExists::replace));
    return std::ssize(bytes);
  }

  Status write_manifest_lists(const Snapshot& base, Snapshot& next) {
    TARN_TRY(const AvroFile older, open_manifest(table_, base.base_manifest_list));
    TARN_TRY(const AvroFile newer, open_manifest(table_, base.delta_manifest_list));
    Json json = newer.schema().json();
    widen_avro_schema(json, older.schema().json());
    TARN_TRY(const AvroSchema schema, AvroSchema::of(std::move(json)));
    const auto copy_both = [&](AvroWriter& out) {
      const auto copy = [&](const AvroValue& record) { return out.add(record); };
      const Status first = older.for_each(copy);
      return first ? newer.for_each(copy) : first;
    };
    TARN_TRY(next.base_manifest_list_size, write_avro(next.base_manifest_list, schema, copy_both));
    TARN_TRY(next.delta_manifest_list_size,
             write_avro(next.delta_manifest_list, schema, [](AvroWriter&) { return Status(); }));
    return {};
  }

  Status write_index_manifest(const Snapshot& base, const std::string& name) {
    TARN_TRY(const AvroSchema ours, AvroSchema::parse(index_manifest_schema, {}));
    Json json = ours.json();
    std::optional<AvroFile> previous;
    if (base.index_manifest) {
      TARN_TRY(previous, open_manifest(table_, *base.index_manifest));
      widen_avro_schema(json, previous->schema().json());
    }
    TARN_TRY(const AvroSchema schema, AvroSchema::of(std::move(json)));
    TARN_CHECK(write_avro(name, schema, [&](AvroWriter& out) -> Status {
      TARN_CHECK(copy_retained(previous, out));
      for (const IndexEntry& entry : changes_.added) {
        TARN_CHECK(out.add(index_entry_to_avro(entry, entry.partition.serialize(), ours.root())));
      }
      return {};
    }));
    return {};
  }

  /// Also makes Java's checks: what is retired is listed, and what is added overlaps nothing that
  /// stays.
  Status copy_retained(const std::optional<AvroFile>& previous, AvroWriter& out) const {
    std::map<std::pair<std::string, std::vector<std::int32_t>>, RangeList> added;
    for (const IndexEntry& entry : changes_.added) {
      added[{entry.type, field_ids_of(*entry.global)}].push_back(entry.global->rows);
    }
    for (auto& [index, ranges] : added) ranges = merged_ranges(std::move(ranges));
    std::set<std::string> unseen = changes_.retired;
    const auto copy = [&](const AvroValue& record) -> Status {
      TARN_TRY(const IndexEntry entry, index_entry_from_avro(record));
      unseen.erase(entry.file_name);
      if (changes_.retired.contains(entry.file_name)) return {};
      if (entry.global &&
          !overlapping(added[{entry.type, field_ids_of(*entry.global)}], entry.global->rows)
               .empty()) {
        return invalid("a new index overlaps ", quote(entry.file_name), ", which is not retired");
      }
      return out.add(record);
    };
    if (previous) TARN_CHECK(previous->for_each(copy));
    if (unseen.empty()) return {};
    return invalid("the index ", quote(*unseen.begin()), " cannot be retired: it is not listed");
  }

  const Table& table_;
  const IndexChanges& changes_;
  const CommitOptions& options_;
  UnpublishedFiles written_;
};

}  // namespace detail
}  // namespace tarn::inline v1
