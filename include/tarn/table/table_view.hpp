#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include <tarn/rows/row_set.hpp>
#include <tarn/table/detail/partition_path.hpp>
#include <tarn/table/detail/row_ranges.hpp>
#include <tarn/table/table.hpp>

namespace tarn::inline v1 {

/// Files whose row ids overlap. Under data evolution each holds some columns of the same rows.
struct FileGroup {
  RowRange rows{};
  std::size_t first_file = 0;  ///< In its bucket's `files`.
  std::size_t file_count = 0;
};

/// The live files of one partition and bucket.
struct TableBucket {
  BinaryRow partition{};
  std::int32_t bucket = 0;
  std::optional<std::int32_t> total_buckets{};
  std::string path{};
  /// Those with row ids by their first id, then the others in the order of their commits.
  std::vector<DataFileMeta> files{};
  std::vector<FileGroup> groups{};      ///< Of the files with row ids, ascending.
  std::vector<RowRange> live_ranges{};  ///< The groups' ranges, joined where they touch.
  std::map<std::string, DeletionFile, std::less<>> deletion_files{};  ///< By data file name.
};

namespace detail {

inline bool has_row_ids(const DataFileMeta& file) {
  return file.first_row_id && file.row_count != 0;
}

inline RowRange row_range_of(const DataFileMeta& file) {
  return {*file.first_row_id, *file.first_row_id + file.row_count - 1};
}

inline std::span<const DataFileMeta> files_of(const TableBucket& bucket, const FileGroup& group) {
  return std::span(bucket.files).subspan(group.first_file, group.file_count);
}

inline std::span<const FileGroup> groups_overlapping(const TableBucket& bucket, RowRange window) {
  return overlapping(bucket.groups, window, [](const FileGroup& group) { return group.rows; });
}

inline std::string bucket_key(const BinaryRow& partition, std::int32_t bucket) {
  return concat(bucket, " ", as_text(partition.bytes()));
}

/// A bitmap takes memory in proportion to its ranges, however few bytes stated them.
inline Status check_row_count(std::uint64_t rows, const Limits& limits) {
  if (rows / 1024 <= limits.max_payload_bytes) return {};
  return over_limit("the size of a set of the table's rows", rows / 1024, "max_payload_bytes",
                    limits.max_payload_bytes);
}

inline RowSet row_set_of(const RangeList& ranges) {
  RowSet rows;
  for (const RowRange range : ranges) rows.add_range(range);
  return rows;
}

/// Replays manifest entries. A deletion cancels the addition of the same file, wherever either
/// stands: merging manifests may reorder them.
class LiveFiles {
 public:
  void apply(ManifestEntry entry) {
    const auto [place, is_new] =
        bucket_at_.try_emplace(bucket_key(entry.partition, entry.bucket), buckets_.size());
    if (is_new) buckets_.push_back({entry.partition, entry.bucket, entry.total_buckets});
    Tally& tally = tallies_[identity(place->second, entry.file)];
    tally.balance += entry.is_addition ? 1 : -1;
    if (!entry.is_addition) return;
    tally.latest = additions_.size();
    additions_.push_back({place->second, &tally, std::move(entry.file)});
  }

  std::vector<TableBucket> finish() && {
    std::vector<std::vector<Ranked>> live(buckets_.size());
    for (std::size_t i = 0; i < additions_.size(); ++i) {
      Addition& added = additions_[i];
      if (added.tally->balance > 0 && added.tally->latest == i) {
        const std::uint64_t first_row =
            has_row_ids(added.file) ? *added.file.first_row_id : UINT64_MAX;
        live[added.bucket].emplace_back(first_row, i);
      }
    }
    for (std::size_t i = 0; i < buckets_.size(); ++i) arrange(live[i], buckets_[i]);
    std::erase_if(buckets_, [](const TableBucket& bucket) { return bucket.files.empty(); });
    return std::move(buckets_);
  }

 private:
  struct Tally {
    std::int64_t balance = 0;
    std::size_t latest = 0;
  };
  struct Addition {
    std::size_t bucket;
    const Tally* tally;
    DataFileMeta file;
  };

  /// A file's first row id, or the largest number if it has none, and its place in `additions_`.
  using Ranked = std::pair<std::uint64_t, std::size_t>;

  /// Adding an index to a file, or moving it up a level, deletes and adds one name.
  static std::string identity(std::size_t bucket, const DataFileMeta& file) {
    std::string key = concat(bucket, " ", file.level, " ", file.extra_files.size());
    const auto add = [&](std::string_view part) { key += concat(" ", part.size(), " ", part); };
    add(file.file_name);
    for (const std::string& name : file.extra_files) add(name);
    add(file.embedded_index ? as_text(*file.embedded_index) : "");
    add(file.external_path.value_or(""));
    return key;
  }

  void arrange(std::vector<Ranked>& files, TableBucket& bucket) {
    std::sort(files.begin(), files.end());
    bucket.files.reserve(files.size());
    for (const Ranked& ranked : files) {
      DataFileMeta& file = additions_[ranked.second].file;
      if (has_row_ids(file)) {
        const RowRange rows = row_range_of(file);
        if (bucket.groups.empty() || rows.first > bucket.groups.back().rows.last) {
          bucket.groups.push_back({rows, bucket.files.size()});
        }
        FileGroup& group = bucket.groups.back();
        group.rows.last = std::max(group.rows.last, rows.last);
        ++group.file_count;
      }
      bucket.files.push_back(std::move(file));
    }
    std::vector<RowRange> ranges;
    for (const FileGroup& group : bucket.groups) ranges.push_back(group.rows);
    bucket.live_ranges = merged_ranges(std::move(ranges));
  }

  std::vector<TableBucket> buckets_;
  std::unordered_map<std::string, std::size_t> bucket_at_;
  std::unordered_map<std::string, Tally> tallies_;
  std::deque<Addition> additions_;  // a vector would move them all as it grew
};

}  // namespace detail

/// A table frozen at one moment: a schema, a snapshot, and that snapshot's files and indexes. It is
/// immutable, so many threads and many queries may share one.
class TableView {
 public:
  /// The latest snapshot, under the latest schema.
  static Result<TableView> latest(const Table& table) {
    TARN_TRY(std::optional<Snapshot> snapshot, table.latest_snapshot());
    TARN_TRY(auto schema, table.latest_schema());
    return load(table, std::move(snapshot), std::move(schema));
  }

  /// An earlier snapshot, under the schema that it had.
  static Result<TableView> at(const Table& table, std::int64_t snapshot_id) {
    TARN_TRY(Snapshot snapshot, table.snapshot(snapshot_id));
    TARN_TRY(auto schema, table.schema(snapshot.schema_id));
    return load(table, std::move(snapshot), std::move(schema));
  }

  const Table& table() const { return table_; }
  const TableSchema& schema() const { return *schema_; }
  /// Nothing for a table that was never written.
  const std::optional<Snapshot>& snapshot() const { return snapshot_; }
  const std::vector<TableBucket>& buckets() const { return buckets_; }
  const std::vector<IndexEntry>& indexes() const { return indexes_; }
  /// The ids of the rows in live files, before deletion vectors.
  const RowSet& live_rows() const { return live_rows_; }

  /// Null if it has no live file.
  const TableBucket* find_bucket(const BinaryRow& partition, std::int32_t bucket) const {
    const auto found = bucket_at_.find(detail::bucket_key(partition, bucket));
    return found == bucket_at_.end() ? nullptr : &buckets_[found->second];
  }

  Result<AnySource> open_index(const IndexEntry& entry) const {
    return table_.files().open(table_.index_path(entry));
  }

 private:
  TableView(Table table, std::optional<Snapshot> snapshot,
            std::shared_ptr<const TableSchema> schema)
      : table_(std::move(table)), snapshot_(std::move(snapshot)), schema_(std::move(schema)) {}

  static Result<TableView> load(const Table& table, std::optional<Snapshot> snapshot,
                                std::shared_ptr<const TableSchema> schema) {
    TableView view(table, std::move(snapshot), std::move(schema));
    if (!view.snapshot_) return view;
    TARN_CHECK(view.load_files(*view.snapshot_));
    TARN_TRY(view.indexes_, table.indexes(*view.snapshot_));
    TARN_CHECK(view.attach_deletion_files());
    return view;
  }

  Status load_files(const Snapshot& snapshot) {
    detail::LiveFiles live;
    for (const auto* list : {&snapshot.base_manifest_list, &snapshot.delta_manifest_list}) {
      TARN_TRY(const auto manifests, table_.read_manifest_list(*list));
      for (const detail::ManifestMeta& manifest : manifests) {
        TARN_CHECK(table_.read_manifest(manifest.file_name, [&](const auto& record) -> Status {
          TARN_TRY(detail::ManifestEntry entry, detail::manifest_entry_from_avro(record));
          live.apply(std::move(entry));
          return {};
        }));
      }
    }
    buckets_ = std::move(live).finish();
    std::vector<RowRange> ranges;
    for (std::size_t i = 0; i < buckets_.size(); ++i) {
      TableBucket& bucket = buckets_[i];
      TARN_TRY(bucket.path,
               detail::bucket_path(table_.location(), *schema_, bucket.partition, bucket.bucket));
      bucket_at_[detail::bucket_key(bucket.partition, bucket.bucket)] = i;
      ranges.insert(ranges.end(), bucket.live_ranges.begin(), bucket.live_ranges.end());
    }
    ranges = detail::merged_ranges(std::move(ranges));
    std::uint64_t rows = 0;
    for (const RowRange range : ranges) rows += range.size();
    TARN_CHECK(detail::check_row_count(rows, table_.context().limits));
    live_rows_ = detail::row_set_of(ranges);
    return {};
  }

  Status attach_deletion_files() {
    TARN_TRY(const bool beside_data,
             schema_->options.boolean("index-file-in-data-file-dir", false));
    for (const IndexEntry& entry : indexes_) {
      if (entry.deletion_vectors.empty()) continue;
      const auto found = bucket_at_.find(detail::bucket_key(entry.partition, entry.bucket));
      if (found == bucket_at_.end()) continue;
      TableBucket& bucket = buckets_[found->second];
      const std::string path = beside_data && !entry.external_path
                                   ? bucket.path + "/" + entry.file_name
                                   : table_.index_path(entry);
      for (const DeletionVectorEntry& vector : entry.deletion_vectors) {
        bucket.deletion_files[vector.data_file] = {path, vector.offset, vector.length,
                                                   vector.cardinality};
      }
    }
    return {};
  }

  Table table_;
  std::optional<Snapshot> snapshot_;
  std::shared_ptr<const TableSchema> schema_;
  std::vector<TableBucket> buckets_;
  std::unordered_map<std::string, std::size_t> bucket_at_;
  std::vector<IndexEntry> indexes_;
  RowSet live_rows_;
};

}  // namespace tarn::inline v1
