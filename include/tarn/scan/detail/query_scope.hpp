#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/scan/detail/bucket_selector.hpp>
#include <tarn/scan/detail/index_answer.hpp>
#include <tarn/table/detail/file_scope.hpp>
#include <tarn/table/detail/reading.hpp>

namespace tarn::inline v1::detail {

/// The files that a query needs, by partition, bucket and row id.
class QueryScope final : public FileScope {
 public:
  QueryScope(const Reading& reading, const ScanFilter& filter,
             std::optional<std::vector<std::int32_t>> buckets)
      : reading_(reading), view_(*reading.state), filter_(filter), buckets_(std::move(buckets)) {
    filter.for_each_leaf(
        [&](const ScanFilter& test) { tests_partitions_ |= test.partition_index.has_value(); });
    for (const ScanFilter& test :
         filter.is_all_of() ? std::span(filter.children) : std::span(&filter, 1)) {
      if (test.is_row_id) row_ids_ = ids_of(test.values());
    }
  }

  /// Until this is called, no index has ruled anything out.
  void set_answer(IndexAnswer answer) { answer_ = std::move(answer); }
  void set_selector(std::optional<BucketSelector> selector) { selector_ = std::move(selector); }
  /// Wants no bucket but `bucket`, and that one only if it was wanted before.
  void confine_to(std::int32_t bucket) {
    if (!buckets_) buckets_ = {bucket};
    std::erase_if(*buckets_, [&](std::int32_t other) { return other != bucket; });
  }
  const IndexAnswer& answer() const { return answer_; }
  /// What a test of `_ROW_ID` leaves, if the filter has one that every row must pass.
  const std::optional<RangeList>& row_ids() const { return row_ids_; }
  bool tests_buckets() const {
    return tests_partitions_ || buckets_ || reading_.hidden || selector_;
  }
  /// Whether files of a wanted bucket may be passed over, by their bucket key or their level.
  bool hides_files() const { return selector_ || has_primary_key(); }

  Result<bool> wants_bucket(const BucketId& id) const {
    if (reading_.hides(id.partition)) return false;
    if (buckets_ && std::find(buckets_->begin(), buckets_->end(), id.bucket) == buckets_->end())
      return false;
    TARN_TRY(const Verdict verdict, filter_.judge([&](const ScanFilter& test) {
      return judge_partition(test, id.partition);
    }));
    return verdict != Verdict::none;
  }

  Result<BucketAnswer> answer_for(const BucketId& id) const {
    BucketAnswer out;
    if (const auto* bucket = answer_.find(id)) out.zones = answer_.zones_of(*bucket);
    TARN_TRY(out.rest, filter_.judge([&](const ScanFilter& test) {
      return answer_.leaves_out(test) ? Verdict::none : judge_partition(test, id.partition);
    }));
    return out;
  }

  bool is_selective() const override {
    return tests_buckets() || row_ids_ || !answer_.zones.empty();
  }

  bool may_hold(const ManifestMeta& manifest) const override {
    const auto is_inside = [&](std::int32_t bucket) {
      return bucket >= manifest.buckets->first && bucket <= manifest.buckets->second;
    };
    if (buckets_ && manifest.buckets && std::none_of(buckets_->begin(), buckets_->end(), is_inside))
      return false;
    return judge(manifest, /*outside_zones=*/false) != Verdict::none;
  }

  bool wants(const ManifestMeta& manifest, RowRange rows) const override {
    const RangeList asked = row_ids_ ? ranges_within(*row_ids_, rows) : RangeList{rows};
    if (!ranges_within(overview().selected, asked).empty()) return true;
    if (judge(manifest, /*outside_zones=*/true) == Verdict::none) return false;
    const std::optional<BucketId> only = only_bucket_of(manifest);
    if (!only) return !ranges_without(asked, overview().spoken_for).empty();
    const auto* bucket = answer_.find(*only);
    return !ranges_without(
                asked, bucket ? BucketAnswer{answer_.zones_of(*bucket)}.zone_ranges() : RangeList())
                .empty();
  }

  Result<std::optional<RangeList>> rows_of(const BucketId& id) const override {
    TARN_TRY(const bool wanted, wants_bucket(id));
    if (!wanted) return std::nullopt;
    TARN_TRY(const BucketAnswer answer, answer_for(id));
    return row_ids_ ? ranges_within(answer.wanted(), *row_ids_) : answer.wanted();
  }

  bool wants_files(const BucketId& id, std::optional<std::int32_t> total) const override {
    return !selector_ || selector_->wants(id, total);
  }

  /// Whether a manifest's entries for a bucket must be read. In an append table, and only there,
  /// the number of buckets may change while files are live. The entry that deletes such a file may
  /// state another number than the one that added it, and must still be read.
  bool wants_entries(const ManifestMeta& manifest, BucketRange buckets,
                     std::optional<std::int32_t> total) const override {
    return !selector_ || (manifest.deleted_files != 0U && !has_primary_key()) ||
           selector_->wants_any(buckets.first, buckets.second, total);
  }

 private:
  bool has_primary_key() const { return !view_.schema.schema->primary_keys.empty(); }

  /// The answer without regard to buckets, for manifests that have several.
  struct Overview {
    RangeList selected;    ///< What the zones want.
    RangeList spoken_for;  ///< Ids that lie outside no zone of a wanted bucket.
  };

  static RangeList ids_of(const ColumnFilter& values) {
    RangeList ids;
    for (const auto& [from, to] : values.ranges().list()) {
      const Int128 first = std::max<Int128>(from.number, 0);
      const Int128 last = std::min<Int128>(to.number - 1, max_row_id);
      if (first <= last)
        extend(ids, {static_cast<std::uint64_t>(first), static_cast<std::uint64_t>(last)});
    }
    return ids;
  }

  Verdict judge(const ManifestMeta& manifest, bool outside_zones) const {
    const std::size_t keys = view_.schema.schema->partition_keys.size();
    return *filter_.judge([&](const ScanFilter& test) -> Result<Verdict> {
      if (outside_zones && answer_.leaves_out(test)) return Verdict::none;
      return judge_partitions(test, manifest.partitions, manifest.records(), keys);
    });
  }

  std::optional<BucketId> only_bucket_of(const ManifestMeta& manifest) const {
    const SimpleStats& stats = manifest.partitions;
    const std::size_t keys = view_.schema.schema->partition_keys.size();
    const auto is_zero = [](std::optional<std::int64_t> nulls) { return nulls == 0; };
    if (!filter_.use_statistics || !manifest.buckets ||
        manifest.buckets->first != manifest.buckets->second || !has_width(stats, keys) ||
        stats.min_values != stats.max_values ||
        !std::all_of(stats.null_counts.begin(), stats.null_counts.end(), is_zero)) {
      return std::nullopt;
    }
    return BucketId{stats.min_values, manifest.buckets->first};
  }

  /// Whether the counts show that no two partitions share a row id. A writer that loses `nextRowId`
  /// makes them share some, and the table then has more rows than ids. A table whose files add
  /// columns to existing rows has more too, and cannot be told apart. Dropping rows can hide the
  /// excess, so the counts are believed only if statistics are.
  bool ids_are_unique() const {
    const Snapshot& snapshot = *view_.snapshot;
    return view_.schema.schema->partition_keys.empty() ||
           (filter_.use_statistics && snapshot.total_record_count &&
            snapshot.total_record_count <= snapshot.next_row_id);
  }

  /// Works out which row ids may match in any bucket. A run that has every id of its range proves
  /// that those ids belong to its bucket, even if it is outdated. If that bucket is wanted, its
  /// zones decide. Otherwise the ids are not wanted either.
  const Overview& overview() const {
    if (overview_) return *overview_;
    Overview& out = overview_.emplace();
    for (const Zone& zone : answer_.zones) {
      BucketAnswer::add_wanted(zone, [&](RowRange range) { out.selected.push_back(range); });
    }
    out.selected = merged_ranges(std::move(out.selected));
    if (!ids_are_unique()) return out;
    std::vector<RowRange> claims;
    for (const auto& [bucket, ranges] : by_bucket(answer_.dense_runs))
      claims.insert(claims.end(), ranges.begin(), ranges.end());
    out.spoken_for = ranges_without(merged_ranges(claims), contested_ranges(claims));
    return out;
  }

  const Reading& reading_;
  const ViewState& view_;
  const ScanFilter& filter_;
  std::optional<std::vector<std::int32_t>> buckets_;
  std::optional<BucketSelector> selector_;
  bool tests_partitions_ = false;
  std::optional<RangeList> row_ids_;
  IndexAnswer answer_;
  mutable std::optional<Overview> overview_;
};

}  // namespace tarn::inline v1::detail
