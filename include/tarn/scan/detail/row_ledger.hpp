#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <utility>
#include <vector>

#include <tarn/scan/detail/query_scope.hpp>
#include <tarn/scan/plan_summary.hpp>
#include <tarn/table/detail/file_stream.hpp>

namespace tarn::inline v1::detail {

/// Accounts for the rows of the files that a plan never looked at, a bucket at a time.
class RowLedger {
 public:
  RowLedger(const QueryScope& scope, bool data_evolution, PlanSummary& out)
      : scope_(scope), answer_(scope.answer()), data_evolution_(data_evolution), out_(out) {
    for (const ColumnCoverage& column : answer_.columns) {
      covered_.push_back(by_bucket(column.usable));
      out_.indexes.push_back({column.column->name, 0, 0, column.files_current,
                              column.files_outdated, column.unusable});
    }
  }

  Status add(const LoadedFiles& files) {
    for (std::size_t i = 0; i < files.buckets.size(); ++i) {
      const TableBucket& bucket = files.buckets[i];
      const BucketId id{bucket.partition, bucket.bucket};
      TARN_TRY(const bool wanted, scope_.wants_bucket(id));
      add_bucket(id, wanted, bucket.live_ranges, files.totals[i]);
      out_.files_in_table += bucket.files.size();
    }
    return {};
  }

  /// Accounts for what `stream` skipped. Call it once the stream is done.
  void add(FileStream& stream, const ViewState& view) {
    std::uint64_t rows_in_files = 0;
    std::vector<RowRange> seen;
    for (std::size_t i = 0; i < stream.bucket_count(); ++i) {
      StreamBucket& bucket = stream.bucket(i);
      const RangeList live = live_ranges(bucket.steps);
      add_bucket(bucket.id, bucket.wanted.has_value(), live, bucket.rows);
      seen.insert(seen.end(), live.begin(), live.end());
      rows_in_files += bucket.rows.in_files;
    }
    for (const ManifestMeta& manifest : view.manifests) {
      out_.files_in_table += manifest.added_files - manifest.deleted_files.value_or(0);
    }
    out_.files_in_table = natural(out_.files_in_table);
    const auto listed =
        static_cast<std::uint64_t>(view.snapshot->total_record_count.value_or(INT64_MAX));
    add_skipped(stream.choice(), merged_ranges(std::move(seen)),
                natural(listed - natural(rows_in_files)));
  }

  /// The global indexes get the credit for what no other step ruled out, unless the table is of a
  /// kind that has none.
  void close(std::uint64_t selected) {
    PrunedRows& rows = out_.pruned;
    const std::uint64_t known = rows.by_partition + rows.by_statistics + rows.by_file_indexes +
                                rows.by_deletions + selected;
    const std::uint64_t by_key_indexes = scope_.hides_files() ? rows.by_row_ids : 0;
    rows.total = std::max(rows.total, known + by_key_indexes);
    rows.by_row_ids = by_key_indexes;
    (scope_.hides_files() ? rows.by_partition : rows.by_row_ids) +=
        rows.total - known - by_key_indexes;
    std::sort(out_.indexes.begin(), out_.indexes.end(),
              [](auto& a, auto& b) { return a.column < b.column; });
  }

 private:
  /// Clamps a sum of rows at 0. It can be negative if it counts a deletion whose addition was in a
  /// skipped manifest.
  static std::uint64_t natural(std::uint64_t sum) { return sum > INT64_MAX ? 0 : sum; }

  static RangeList live_ranges(std::vector<DepthStep>& steps) {
    compact(steps);
    RangeList live;
    std::int64_t depth = 0;
    for (std::size_t i = 0; i + 1 < steps.size(); ++i) {
      depth += steps[i].files;
      if (depth > 0) extend(live, {steps[i].row, steps[i + 1].row - 1});
    }
    return live;
  }

  void add_bucket(const BucketId& id, bool is_wanted, const RangeList& live, RowTotals totals) {
    const std::uint64_t with_ids = rows_in(live);
    const std::uint64_t rows =
        data_evolution_ ? with_ids + natural(totals.without_ids) : natural(totals.in_files);
    out_.pruned.total += rows;
    if (!is_wanted) out_.pruned.by_partition += rows;
    if (!is_wanted || covered_.empty()) return;
    const auto number = answer_.bucket_at.find(id);
    for (std::size_t c = 0; c < covered_.size(); ++c) {
      const auto ranges =
          number == answer_.bucket_at.end() ? covered_[c].end() : covered_[c].find(number->second);
      const std::uint64_t covered =
          ranges == covered_[c].end() ? 0 : rows_in(ranges_within(live, ranges->second));
      out_.indexes[c].rows_covered += covered;
      out_.indexes[c].rows_unindexed += with_ids - covered;
    }
  }

  /// Estimates the rows of the skipped manifests as the lesser of their number of ids and the rows
  /// of the snapshot that are not yet accounted for. Both figures are exact, unless rows were
  /// dropped or some files hold only added columns.
  void add_skipped(const ManifestChoice& choice, const RangeList& seen, std::uint64_t left_over) {
    std::vector<RowRange> ids;
    for (const ManifestUnit& unit : choice.of_other_rows) ids.push_back(*unit.rows);
    const RangeList of_other_rows = ranges_without(merged_ranges(ids), seen);
    for (const ManifestUnit& unit : choice.of_other_buckets)
      ids.push_back(unit.rows.value_or(every_row_id));
    std::uint64_t rows =
        std::min(left_over, rows_in(ranges_without(merged_ranges(std::move(ids)), seen)));
    if (rows > INT64_MAX / 2) rows = 0;  // nothing bounds them
    for (const IndexAnswer::Bucket& bucket : answer_.buckets) {
      const RangeList indexed =
          ranges_within(of_other_rows, BucketAnswer{answer_.zones_of(bucket)}.zone_ranges());
      const std::uint64_t count = rows_in(indexed);
      if (count == 0 || count > rows) continue;
      add_bucket(*bucket.id, true, indexed, {count, 0});
      rows -= count;
    }
    out_.pruned.total += rows;
    if (scope_.tests_buckets()) out_.pruned.by_partition += rows;
  }

  const QueryScope& scope_;
  const IndexAnswer& answer_;
  bool data_evolution_;
  PlanSummary& out_;
  std::vector<std::map<std::size_t, RangeList>> covered_;  // for each of the answer's columns
};

}  // namespace tarn::inline v1::detail
