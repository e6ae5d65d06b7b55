#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include <tarn/scan/global_filter.hpp>
#include <tarn/scan/split_scanner.hpp>

namespace tarn::inline v1 {

struct TableScanOptions {
  /// Absent: the table's options decide, and without those, unindexed rows are included.
  std::optional<SearchMode> search_mode{};
  Options overrides{};  ///< They beat the table's options.
  ScanOptions files{};
};

/// One worker's share of a table, and the rows to read from it. Every group has some.
struct PlannedSplit {
  Split split{};
  SplitPlan plan{};  ///< Its `pruned` is left empty: see `TablePlan`.

  /// The split as an IndexedSplit of the selected rows, to encode for another machine. Files
  /// without row ids have no such form, so their split stays whole.
  Split with_row_ranges() const {
    Split out = split;
    std::vector<RowRange> ranges;
    for (const GroupPlan& group : plan.groups) {
      if (!group.first_row_id) return out;
      for (const RowRange rows : group.rows.ranges()) {
        ranges.push_back({*group.first_row_id + rows.first, *group.first_row_id + rows.last});
      }
    }
    out.row_ranges = detail::merged_ranges(std::move(ranges));
    return out;
  }
};

struct TablePlan {
  std::vector<PlannedSplit> splits{};
  PrunedRows pruned{};  ///< `by_row_ids` is the work of the global indexes.
  std::vector<IndexUse> indexes{};
  std::uint64_t files_in_table = 0;
  std::uint64_t files_to_read = 0;
};

namespace detail {

inline Result<Match> ask_global_indexes(const TableView& view, const Predicate& predicate,
                                        const TableScanOptions& options,
                                        std::vector<IndexUse>& uses) {
  const Options all = overlaid(view.schema().options, options.overrides);
  TARN_TRY(const Filter filter,
           bind_predicate(predicate, view.schema().fields, view.table().context()));
  TARN_TRY(const SearchMode mode, options.search_mode ? Result<SearchMode>(*options.search_mode)
                                                      : search_mode(all, "scalar"));
  TARN_TRY(const bool enabled, all.boolean("global-index.enabled", true));
  if (!enabled) return Match::unknown();
  TARN_TRY(const auto reading, IndexReadOptions::from(all));
  GlobalFilter global(view, mode, reading);
  TARN_TRY(Match match, global.run(filter));
  uses = global.uses();
  return match;
}

inline Result<SplitScanner> scanner_for(const TableView& view, const Predicate& predicate,
                                        const ScanOptions& options, Options table_options) {
  std::set<std::int64_t> ids;
  for (const TableBucket& bucket : view.buckets()) {
    for (const DataFileMeta& file : bucket.files) ids.insert(file.schema_id);
  }
  ids.erase(view.schema().id);
  std::vector<TableSchema> schemas;
  for (const std::int64_t id : ids) {
    if (id > view.schema().id) return corrupt("a data file has schema ", id, ", after the table's");
    TARN_TRY(const auto schema, view.table().schema(id));
    schemas.push_back(*schema);
  }
  schemas.push_back(view.schema());
  schemas.back().options = std::move(table_options);
  return SplitScanner::create(std::move(schemas), predicate, view.table().files(), options,
                              view.table().context());
}

/// Packs the groups that have rows to read into splits of about the target size. Packing after
/// pruning keeps a selective query from making many nearly empty splits.
class SplitPacker {
 public:
  SplitPacker(const TableView& view, const SplitScanner& scanner, TablePlan& out)
      : view_(view), scanner_(scanner), out_(out) {}

  Status run(const Options& options, const Match& by_row_id) {
    TARN_TRY(target_size_, options.memory_size("source.split.target-size", 128 << 20));
    TARN_TRY(open_cost_, options.memory_size("source.split.open-file-cost", 4 << 20));
    for (const TableBucket& bucket : view_.buckets()) {
      open_size_.reset();
      for (std::size_t next = 0; next < bucket.files.size();) {
        Split batch = take_batch(bucket, next);
        TARN_TRY(SplitPlan plan, scanner_.plan(batch, by_row_id));
        out_.pruned += plan.pruned;
        pack(bucket, batch, plan);
      }
      out_.files_in_table += bucket.files.size();
    }
    return {};
  }

 private:
  /// Files are planned about this many at a time, so that memory is held only for those selected,
  /// and a large bucket does not pass the limits on one split.
  static constexpr std::size_t batch_files = 512;

  /// The files from `next` on, which it advances. No group is divided.
  Split take_batch(const TableBucket& bucket, std::size_t& next) const {
    std::size_t end = std::min(next + batch_files, bucket.files.size());
    const auto after = std::partition_point(bucket.groups.begin(), bucket.groups.end(),
                                            [&](auto& group) { return group.first_file < end; });
    if (after != bucket.groups.begin()) {
      end = std::max(end, after[-1].first_file + after[-1].file_count);
    }
    Split batch = empty_split(bucket);
    batch.data_files.reserve(end - next);
    for (; next < end; ++next) {
      if (bucket.files[next].row_count != 0) add_file(batch, bucket, bucket.files[next]);
    }
    return batch;
  }

  Split empty_split(const TableBucket& bucket) const {
    Split split{view_.snapshot()->id, bucket.partition, bucket.bucket, bucket.path,
                bucket.total_buckets};
    if (!bucket.deletion_files.empty()) split.deletion_files.emplace();
    split.raw_convertible = true;
    return split;
  }

  static void add_file(Split& split, const TableBucket& bucket, DataFileMeta file) {
    if (split.deletion_files) {
      const auto found = bucket.deletion_files.find(file.file_name);
      split.deletion_files->emplace_back();
      if (found != bucket.deletion_files.end()) split.deletion_files->back() = found->second;
    }
    if (file.write_cols_sequences) split.encoding.version = 9;
    split.data_files.push_back(std::move(file));
  }

  void pack(const TableBucket& bucket, Split& batch, SplitPlan& plan) {
    for (GroupPlan& group : plan.groups) {
      if (group.rows.empty()) continue;
      UInt128 weight = 0;
      for (const std::size_t i : group.files) weight += batch.data_files[i].file_size;
      weight = std::max<UInt128>(weight, open_cost_);
      if (!open_size_ || *open_size_ + weight > target_size_) {
        out_.splits.push_back({empty_split(bucket)});
        open_size_ = 0;
      }
      *open_size_ += weight;
      PlannedSplit& open = out_.splits.back();
      if (group.files.size() > 1) open.split.raw_convertible = false;
      for (std::size_t& i : group.files) {
        add_file(open.split, bucket, std::move(batch.data_files[i]));
        open.plan.files.push_back(std::move(plan.files[i]));
        i = open.plan.files.size() - 1;
      }
      out_.files_to_read += group.files.size();
      open.plan.groups.push_back(std::move(group));
    }
  }

  const TableView& view_;
  const SplitScanner& scanner_;
  TablePlan& out_;
  std::uint64_t target_size_ = 0;
  std::uint64_t open_cost_ = 0;
  std::optional<UInt128> open_size_;  // of the last split, if it is of this bucket
};

}  // namespace detail

/// What partition values and global indexes say about `predicate`, in row ids. Deleted rows are not
/// taken out, and files without row ids are not spoken for.
inline Result<Match> matching_rows(const TableView& view, const Predicate& predicate,
                                   const TableScanOptions& options = {}) {
  std::vector<IndexUse> unused;
  return detail::ask_global_indexes(view, predicate, options, unused);
}

/// The rows of a table without a primary key that a query must read, after partition values,
/// statistics, global indexes, file indexes and deletion vectors. It reads no data file.
inline Result<TablePlan> plan_table(const TableView& view, const Predicate& predicate,
                                    const TableScanOptions& options = {}) {
  const Options all = detail::overlaid(view.schema().options, options.overrides);
  if (!view.schema().primary_keys.empty()) {
    return detail::unsupported("tarn cannot plan a table with a primary key: scan its splits");
  }
  if (!all.find("scan.fallback-branch").value_or("").empty()) {
    return detail::unsupported("tarn cannot plan a table with scan.fallback-branch, some of whose ",
                               "partitions are in another branch: scan its splits");
  }
  TablePlan plan;
  TARN_TRY(Match match, detail::ask_global_indexes(view, predicate, options, plan.indexes));
  if (plan.indexes.empty()) match = Match::unknown();  // the scanner tests partitions for less
  TARN_TRY(const auto scanner, detail::scanner_for(view, predicate, options.files, all));
  TARN_CHECK(detail::SplitPacker(view, scanner, plan).run(all, match));
  return plan;
}

/// The row ids that deletion vectors remove.
inline Result<RowSet> deleted_rows(const TableView& view) {
  const auto& buckets = view.buckets();
  if (std::all_of(buckets.begin(), buckets.end(),
                  [](auto& b) { return b.deletion_files.empty(); })) {
    return RowSet();
  }
  TARN_TRY(const TablePlan plan, plan_table(view, {}));
  RowSetBuilder kept(view.table().context());
  for (const PlannedSplit& split : plan.splits) {
    for (const GroupPlan& group : split.plan.groups) {
      if (!group.first_row_id) continue;
      kept.add(group.rows.to_row_set().shifted(static_cast<std::int64_t>(*group.first_row_id)));
    }
  }
  return view.live_rows() - std::move(kept).finish();
}

}  // namespace tarn::inline v1
