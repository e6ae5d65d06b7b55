#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include <tarn/rows/row_selection.hpp>
#include <tarn/split/split.hpp>
#include <tarn/table/detail/row_ranges.hpp>

namespace tarn::inline v1::detail {

/// An IndexedSplit's ranges and scores, which may come in any order, sorted for look-up.
class IndexedRows {
 public:
  /// `split` has row ranges.
  static Result<IndexedRows> of(const Split& split, const Limits& limits) {
    IndexedRows out;
    out.limit_ = limits.max_metadata_bytes;
    std::vector<RowRange> sorted = *split.row_ranges;
    UInt128 rows = 0;
    for (const RowRange range : sorted) {
      if (range.first > range.last || range.last > max_row_id) {
        return corrupt("the split's row range from ", range.first, " is inverted or too large");
      }
      rows += range.size();
    }
    if (split.scores) {
      if (rows != split.scores->size()) {
        return corrupt("the split has ", split.scores->size(), " scores, not one for each row");
      }
      for (const RowRange range : sorted) {
        for (std::uint64_t id = range.first; id <= range.last; ++id) {
          out.places_.emplace_back(id, out.places_.size());
        }
      }
      std::sort(out.places_.begin(), out.places_.end());
      out.scores_ = *split.scores;
    }
    out.ranges_ = merged_ranges(std::move(sorted));
    return out;
  }

  /// The positions that the ranges name among the `count` rows from id `first`. Unknown if that is
  /// all of them.
  Result<Match> positions(std::uint64_t first, std::uint64_t count) {
    const std::uint64_t last = first + count - 1;
    auto range = std::partition_point(ranges_.begin(), ranges_.end(),
                                      [&](RowRange r) { return r.last < first; });
    RowSet rows;
    for (; count != 0 && range != ranges_.end() && range->first <= last; ++range) {
      const RowRange part{std::max(range->first, first) - first,
                          std::min(range->last, last) - first};
      if (part.size() == count) return Match::unknown();
      // Sixteen forged bytes could ask for any number of Roaring containers.
      bytes_ += part.size() / container_bits * bytes_per_container;
      if (bytes_ > limit_) {
        return over_limit("the size of the split's row ranges in memory", bytes_,
                          "max_metadata_bytes", limit_);
      }
      rows.add_range(part);
    }
    return Match::superset(std::move(rows));
  }

  std::vector<float> scores(std::uint64_t first, const RowSelection& rows) const {
    std::vector<float> out;
    auto place = std::partition_point(places_.begin(), places_.end(),
                                      [&](auto& p) { return p.first < first; });
    for (; place != places_.end() && place->first - first < rows.row_count(); ++place) {
      const bool repeated = place != places_.begin() && place[-1].first == place->first;
      if (!repeated && rows.contains(place->first - first)) out.push_back(scores_[place->second]);
    }
    return out;
  }

 private:
  static constexpr std::uint64_t bytes_per_container = 128;

  RangeList ranges_;
  std::vector<float> scores_;
  std::vector<std::pair<std::uint64_t, std::size_t>> places_;  // each id, and where its score is
  std::uint64_t bytes_ = 0;
  std::uint64_t limit_ = 0;
};

}  // namespace tarn::inline v1::detail
