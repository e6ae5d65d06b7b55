#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/scan/detail/scan_filter.hpp>
#include <tarn/scan/global_filter.hpp>
#include <tarn/table/table_view.hpp>

// What the global indexes say about a filter. The ends of the runs cut each bucket's row ids into
// zones, within which every test has one index or none. Answers stay by zone, in the ids that its
// payload uses, so that a large one is neither joined to others nor cut up again for each file.

namespace tarn::inline v1::detail {

/// A filter's rows in one zone, while tests are being combined.
struct ZoneMatch {
  /// Of `rows`, or of the whole zone if they are absent. No other row matches.
  Verdict verdict = Verdict::maybe;
  std::optional<RowSet> rows{};  ///< From the zone's first id. Never empty.

  static ZoneMatch of(RowSet found, bool exact) {
    if (found.empty()) return {Verdict::none};
    return {exact ? Verdict::all : Verdict::maybe, std::move(found)};
  }

  void intersect(ZoneMatch other) {
    verdict = std::min(verdict, other.verdict);
    if (rows && other.rows) *rows &= *other.rows;
    if (!rows) rows = std::move(other.rows);
    if (verdict == Verdict::none || (rows && rows->empty())) *this = {Verdict::none};
  }

  void unite(ZoneMatch other) {
    if (other.verdict == Verdict::none || (verdict == Verdict::all && !rows)) return;
    if (verdict == Verdict::none || !other.rows) {
      *this = std::move(other);
    } else if (rows) {
      *rows |= *std::move(other.rows);
      verdict = std::min(verdict, other.verdict);
    }
  }
};

struct Zone {
  RowRange range;
  Verdict verdict = Verdict::maybe;  ///< As in `ZoneMatch`.
  std::shared_ptr<const OpenContainers> rows{};
};

/// The rows of a group that an answer leaves.
struct AnsweredRows {
  RowSelection rows;
  bool all_match;
};

/// One bucket's share of an answer.
struct BucketAnswer {
  std::span<const Zone> zones{};  ///< Ascending.
  Verdict rest = Verdict::maybe;  ///< Of the rows outside them.

  RangeList zone_ranges() const {
    RangeList ranges;
    for (const Zone& zone : zones) extend(ranges, zone.range);
    return ranges;
  }

  /// Ranges that take in every id that may match.
  RangeList wanted() const {
    RangeList ranges;
    std::uint64_t next = 0;
    for (const Zone& zone : zones) {
      if (rest != Verdict::none && next < zone.range.first)
        extend(ranges, {next, zone.range.first - 1});
      next = zone.range.last + 1;
      add_wanted(zone, [&](RowRange range) { extend(ranges, range); });
    }
    if (rest != Verdict::none && next <= max_row_id) extend(ranges, {next, max_row_id});
    return ranges;
  }

  static void add_wanted(const Zone& zone, const auto& add) {
    if (zone.verdict == Verdict::none) return;
    if (!zone.rows) return add(zone.range);
    zone.rows->for_each_span([&](RowRange span) {
      add(RowRange{zone.range.first + span.first,
                   std::min(zone.range.first + span.last, zone.range.last)});
    });
  }

  Result<AnsweredRows> rows_of(RowRange ids, const Context& context) const {
    const auto first = std::partition_point(
        zones.begin(), zones.end(), [&](const Zone& zone) { return zone.range.last < ids.first; });
    if (first == zones.end() || first->range.first > ids.last) return whole(rest, ids);
    if (first->range.first > ids.first || first->range.last < ids.last)
      return join({first, zones.end()}, ids, context);
    if (!first->rows) return whole(first->verdict, ids);
    const RowRange window{ids.first - first->range.first, ids.last - first->range.first};
    return AnsweredRows{SelectionWindow::of(first->rows, window), first->verdict == Verdict::all};
  }

 private:
  static AnsweredRows whole(Verdict verdict, RowRange ids) {
    return {
        verdict == Verdict::none ? RowSelection::none(ids.size()) : RowSelection::all(ids.size()),
        verdict == Verdict::all};
  }

  /// For ids that lie in several zones, or partly in none.
  Result<AnsweredRows> join(std::span<const Zone> from, RowRange ids,
                            const Context& context) const {
    TARN_CHECK(check_row_set_size(ids.size(), context.limits));
    RowSet rows;
    bool all_match = true;
    const auto add = [&](Verdict verdict, RowRange part, const Zone* zone) {
      all_match = all_match && verdict != Verdict::maybe;
      if (zone && zone->rows) {
        const std::uint64_t base = zone->range.first;
        const RowSet& found = zone->rows->rows();
        const auto shift = static_cast<std::int64_t>(base - ids.first);
        rows |= part == zone->range
                    ? found.shifted(shift)
                    : found.within({part.first - base, part.last - base}).shifted(shift);
      } else if (verdict != Verdict::none) {
        rows.add_range({part.first - ids.first, part.last - ids.first});
      }
    };
    std::uint64_t next = ids.first;
    for (const Zone& zone : from) {
      if (zone.range.first > ids.last) break;
      if (next < zone.range.first) add(rest, {next, zone.range.first - 1}, nullptr);
      add(zone.verdict, intersection(zone.range, ids), &zone);
      next = zone.range.last + 1;
    }
    if (next <= ids.last) add(rest, {next, ids.last}, nullptr);
    return AnsweredRows{RowSelection::of(ids.size(), std::move(rows), Polarity::selected, context),
                        all_match};
  }
};

/// Ranges of row ids, each after the number of its bucket in an `IndexAnswer`.
using BucketRanges = std::vector<std::pair<std::size_t, RowRange>>;

inline std::map<std::size_t, RangeList> by_bucket(const BucketRanges& ranges) {
  std::map<std::size_t, RangeList> lists;
  for (const auto& [bucket, range] : ranges) lists[bucket].push_back(range);
  for (auto& [bucket, list] : lists) list = merged_ranges(std::move(list));
  return lists;
}

/// The runs of one column that the query's buckets have.
struct ColumnCoverage {
  const Field* column;
  std::uint64_t files_current = 0;
  std::uint64_t files_outdated = 0;
  BucketRanges usable{};
  std::vector<UnusableIndex> unusable{};
};

struct IndexAnswer {
  struct Bucket {
    const BucketId* id;
    bool is_wanted;
    std::size_t first_zone = 0;
    std::size_t end_zone = 0;
  };

  std::span<const Zone> zones_of(const Bucket& bucket) const {
    return std::span(zones).subspan(bucket.first_zone, bucket.end_zone - bucket.first_zone);
  }
  const Bucket* find(const BucketId& id) const {
    const auto found = bucket_at.find(id);
    return found == bucket_at.end() ? nullptr : &buckets[found->second];
  }
  bool leaves_out(const ScanFilter& test) const {
    return std::find(covered_only.begin(), covered_only.end(), &test) != covered_only.end();
  }

  std::vector<Bucket> buckets;  ///< Those with a run of one of the filter's columns.
  BucketMap<std::size_t> bucket_at;
  std::vector<Zone> zones;
  BucketRanges dense_runs;  ///< See `Run::is_dense`.
  /// The tests that the `fast` mode takes to be false wherever no index covers them.
  std::vector<const ScanFilter*> covered_only;
  std::vector<ColumnCoverage> columns;
  std::uint64_t lookups = 0;
  std::uint64_t lookups_declined = 0;
};

}  // namespace tarn::inline v1::detail
