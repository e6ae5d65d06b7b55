#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/rows/row_set.hpp>
#include <tarn/table/detail/bucket_folder.hpp>
#include <tarn/table/detail/column_source.hpp>
#include <tarn/table/detail/file_stream.hpp>
#include <tarn/table/snapshot_view.hpp>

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
  std::optional<std::int32_t> total_buckets{};  ///< Absent too if the files differ in it.
  std::string path{};
  /// Those with row ids by their first id, then the others in the order of their commits.
  std::vector<DataFileMeta> files{};
  std::vector<FileGroup> groups{};      ///< Of the files with row ids, ascending.
  std::vector<RowRange> live_ranges{};  ///< The groups' ranges, joined where they touch.
  std::map<std::string, DeletionFile, std::less<>> deletion_files{};  ///< By data file name.
};

namespace detail {

inline std::span<const DataFileMeta> files_of(const TableBucket& bucket, const FileGroup& group) {
  return std::span(bucket.files).subspan(group.first_file, group.file_count);
}

inline std::span<const FileGroup> groups_overlapping(const TableBucket& bucket, RowRange window) {
  return overlapping(bucket.groups, window, [](const FileGroup& group) { return group.rows; });
}

/// A bitmap takes memory in proportion to its ranges, however few bytes stated them.
inline Status check_row_set_size(std::uint64_t rows, const Limits& limits) {
  if (rows / 1024 <= limits.max_payload_bytes) return {};
  return over_limit("the size of a set of the table's rows", rows / 1024, "max_payload_bytes",
                    limits.max_payload_bytes);
}

inline RowSet row_set_of(const RangeList& ranges) {
  RowSet rows;
  for (const RowRange range : ranges) rows.add_range(range);
  return rows;
}

/// Every live file of a snapshot.
struct LoadedFiles {
  const TableBucket* find(const BucketId& id) const {
    const auto found = bucket_at.find(id);
    return found == bucket_at.end() ? nullptr : &buckets[found->second];
  }

  std::vector<TableBucket> buckets;
  std::vector<RowTotals> totals;  ///< For each bucket.
  BucketMap<std::size_t> bucket_at;
  RowSet live_rows;
  /// Ids that name a row in each of several buckets, because a writer lost `nextRowId`.
  RowSet shared_rows;
};

inline void add_group(TableBucket& bucket, std::span<DataFileMeta> files) {
  if (has_row_ids(files[0])) {
    const RowRange rows = first_group(files, row_range_of).first;
    bucket.groups.push_back({rows, bucket.files.size(), files.size()});
    extend(bucket.live_ranges, rows);
  }
  for (DataFileMeta& file : files) bucket.files.push_back(std::move(file));
}

/// With only their files, groups and ranges filled in, in the order of their first commits.
inline Result<std::vector<TableBucket>> load_buckets(const ViewState& view,
                                                     const Context& context) {
  Fetcher fetcher(view.table.files(), context);
  ManifestReader manifests(view.folder(), view.manifests, fetcher);
  const FileScope everything;
  FileStream stream(manifests, everything, Grouping::equal_files);
  std::vector<TableBucket> met;
  const auto add = [&](const StreamBucket& bucket, std::span<DataFileMeta> files) -> Status {
    TARN_TRY(files, stream.keep(bucket, files));
    met.resize(stream.bucket_count());
    // A file's metadata is large, so moving it as the list grows would show in a profile.
    std::vector<DataFileMeta>& kept = met[bucket.number].files;
    if (kept.size() + files.size() > kept.capacity()) {
      kept.reserve(std::max(2 * kept.size(), std::min<std::size_t>(2 * bucket.additions, 4096)));
    }
    std::optional<std::int32_t>& total = met[bucket.number].total_buckets;
    total = kept.empty() || total == bucket.total_buckets ? bucket.total_buckets : std::nullopt;
    if (!files.empty()) add_group(met[bucket.number], files);
    return {};
  };
  while (!stream.is_done()) TARN_CHECK(stream.step(add));

  std::vector<const StreamBucket*> order;
  for (std::size_t i = 0; i < met.size(); ++i) {
    if (!met[i].files.empty()) order.push_back(&stream.bucket(i));
  }
  std::sort(order.begin(), order.end(),
            [](auto* a, auto* b) { return a->first_mention < b->first_mention; });
  std::vector<TableBucket> buckets;
  for (const StreamBucket* source : order) {
    TableBucket& bucket = buckets.emplace_back(std::move(met[source->number]));
    bucket.partition = source->id.partition;
    bucket.bucket = source->id.bucket;
  }
  return buckets;
}

inline Result<LoadedFiles> load_files(const ViewState& view, const Context& context) {
  LoadedFiles out;
  TARN_TRY(out.buckets, load_buckets(view, context));
  Fetcher fetcher(view.table.files(), context);
  std::vector<RowRange> ranges;
  for (TableBucket& bucket : out.buckets) {
    const BucketId id{bucket.partition, bucket.bucket};
    TARN_TRY(BucketFolder folder, BucketFolder::of(view, id, fetcher));
    TARN_CHECK(folder.place(bucket.files, fetcher));
    bucket.path = folder.path;
    if (folder.deletions) {
      for (const auto& [name, vector] : *folder.deletions)
        bucket.deletion_files.emplace(name, folder.locate(vector));
    }
    RowTotals& totals = out.totals.emplace_back();
    for (const DataFileMeta& file : bucket.files) {
      totals.in_files += file.row_count;
      if (!has_row_ids(file)) totals.without_ids += file.row_count;
    }
    out.bucket_at.emplace(id, out.bucket_at.size());
    ranges.insert(ranges.end(), bucket.live_ranges.begin(), bucket.live_ranges.end());
  }
  const RangeList shared = contested_ranges(ranges);
  ranges = merged_ranges(std::move(ranges));
  TARN_CHECK(check_row_set_size(rows_in(ranges), context.limits));
  out.shared_rows = row_set_of(shared);
  out.live_rows = row_set_of(ranges);
  return out;
}

inline const RowSet& shared_rows(const SnapshotView& loaded) {
  return ViewParts::files(loaded)->shared_rows;
}

/// For an answer that is made of row ids alone.
inline Status check_ids_name_rows(const SnapshotView& loaded, const RowSet& ids) {
  if (shared_rows(loaded).empty()) return {};
  const RowSet ambiguous = ids & shared_rows(loaded);
  if (ambiguous.empty()) return {};
  return unsupported("row id ", ambiguous.min(), " does not name one row: partitions share it. ",
                     "Scan the table, or reassign its row ids");
}

}  // namespace detail

/// A `SnapshotView` that has read every manifest, and lists every live file. Maintenance and
/// searches need one. Scans do not, but then read no manifest of their own.
class TableView : public SnapshotView {
 public:
  /// What the table's options choose: see `SnapshotView::open`.
  static Result<TableView> open(const Table& table, const Options& overrides = {}) {
    return open(table, overrides, table.context());
  }
  static Result<TableView> open(const Table& table, const Options& overrides,
                                const Context& context) {
    return load(SnapshotView::open(table, overrides, context), context);
  }

  /// The latest snapshot, under the latest schema, whatever the options choose.
  static Result<TableView> latest(const Table& table) { return latest(table, table.context()); }
  static Result<TableView> latest(const Table& table, const Context& context) {
    return load(SnapshotView::latest(table, context), context);
  }

  /// An earlier snapshot, under the schema that it had.
  static Result<TableView> at(const Table& table, std::int64_t snapshot_id) {
    return at(table, snapshot_id, table.context());
  }
  static Result<TableView> at(const Table& table, std::int64_t snapshot_id,
                              const Context& context) {
    return load(SnapshotView::at(table, snapshot_id, context), context);
  }

  /// As `SnapshotView::refreshed`. If anything is new, it reads the manifests that no cache holds.
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): each gives its own kind of view
  Result<TableView> refreshed(const Context& context) const {
    Result<SnapshotView> now = SnapshotView::refreshed(context);
    if (!now || now->state_ != state_) return load(std::move(now), context);
    now->files_ = files_;
    return TableView(*std::move(now));
  }

  /// The same view, whose `table()` has `context`: for one query's calls that take none.
  TableView under(const Context& context) const {
    TableView out = *this;
    out.table_ = std::make_shared<const Table>(
        detail::TableParts::join(table().files(), state_->folder(), context));
    return out;
  }

  const std::vector<TableBucket>& buckets() const { return files_->buckets; }
  /// The ids of the rows in live files, before deletion vectors.
  const RowSet& live_rows() const { return files_->live_rows; }

  /// Null if it has no live file.
  const TableBucket* find_bucket(const BinaryRow& partition, std::int32_t bucket) const {
    return files_->find({partition, bucket});
  }

 private:
  explicit TableView(SnapshotView view) : SnapshotView(std::move(view)) {}

  static Result<TableView> load(Result<SnapshotView> loaded, const Context& context) {
    TARN_TRY(SnapshotView view, std::move(loaded));
    TARN_TRY(detail::LoadedFiles files, detail::load_files(*view.state_, context));
    view.files_ = std::make_shared<const detail::LoadedFiles>(std::move(files));
    return TableView(std::move(view));
  }
};

}  // namespace tarn::inline v1
