#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <tarn/maintenance/detail/coalescing.hpp>
#include <tarn/maintenance/detail/payload_checker.hpp>
#include <tarn/maintenance/detail/payload_folder.hpp>
#include <tarn/maintenance/maintenance_plan.hpp>
#include <tarn/table/coverage.hpp>

namespace tarn::inline v1::detail {

inline std::vector<const IndexEntry*> entries_of(const std::vector<IndexRun>& runs) {
  std::vector<const IndexEntry*> all;
  for (const IndexRun& run : runs) all.insert(all.end(), run.entries.begin(), run.entries.end());
  return all;
}

/// Plans the index of one column, or of one composite key.
class ColumnPlanner {
 public:
  ColumnPlanner(const TableView& view, const IndexDefinition& definition, MaintenancePlan& plan)
      : view_(view), definition_(definition), key_(definition.key()), plan_(plan) {
    for (const Field& column : key_columns(key_)) locators_.emplace_back(view.table(), column.id);
  }

  Status run(const IndexFamily& family, PayloadChecker& checker) {
    TARN_TRY(width_, shard_width(definition_));
    TARN_TRY(rule_, CoalescingRule::of(definition_.options));
    TARN_TRY(const Coverage coverage, index_coverage(view_, key_, definition_.type));
    for (const IndexRun& run : coverage.outdated) retire(run);
    TARN_CHECK(checker.check(entries_of(coverage.runs), key_, &family, definition_.options));
    TARN_CHECK(keep_compatible(coverage.runs, family, checker));
    find_gaps();
    for (const auto& [bucket, gaps] : gaps_) TARN_CHECK(plan_bucket(*bucket, gaps));
    renew_kept();
    return {};
  }

 private:
  /// A stretch of one shard: a run that exists, or a gap if that is null.
  struct Piece {
    RowRange rows;
    const IndexRun* run;
  };

  void retire(const IndexRun& run) {
    retired_.insert(&run);
    for (const IndexEntry* entry : run.entries) plan_.retired.push_back(*entry);
  }

  /// Nothing if the run must be rebuilt, which it then notes.
  Result<std::optional<PayloadFit>> fit_of(const IndexRun& run, const IndexFamily& family,
                                           const PayloadChecker& checker) {
    PayloadFit worst = PayloadFit::compatible;
    for (const IndexEntry* entry : run.entries) {
      Diagnosis diagnosis = checker.diagnosis_of(*entry);
      if (!diagnosis.needs_rebuild()) {
        const StoredPayload payload{entry->global->meta ? *entry->global->meta : Bytes(),
                                    [&] { return view_.open_index(*entry); }};
        auto fit = family.fit(definition_, payload, view_.table().context());
        if (fit) {
          worst = std::max(worst, *fit);
          continue;
        }
        if (!is_damage(fit.error())) return std::move(fit).error().within(quote(entry->file_name));
        TARN_TRY(diagnosis, Diagnosis::of(fit.error()));
      }
      plan_.notes.push_back(concat("the index ", quote(entry->file_name), " of ",
                                   describe_key(key_), " is to be rebuilt: ", diagnosis.reason));
      return std::nullopt;
    }
    return worst;
  }

  /// Payloads of two definitions never stand together: their scores would not compare.
  Status keep_compatible(const std::vector<IndexRun>& runs, const IndexFamily& family,
                         const PayloadChecker& checker) {
    for (const IndexEntry& entry : view_.indexes()) {
      if (has_key(entry, key_) && entry.type != definition_.type &&
          family_name(entry.type) == family_name(definition_.type)) {
        plan_.retired.push_back(entry);
      }
    }
    bool replace_all = false;
    std::vector<const IndexRun*> ours;
    for (const IndexRun& run : runs) {
      TARN_TRY(const std::optional<PayloadFit> fit, fit_of(run, family, checker));
      replace_all = replace_all || fit == PayloadFit::incompatible;
      if (!fit) {
        retire(run);
      } else if (fit == PayloadFit::foreign) {
        foreign_.push_back(run.range);
      } else {
        ours.push_back(&run);
      }
    }
    foreign_ = merged_ranges(std::move(foreign_));
    for (const IndexRun* run : ours) {
      if (replace_all) {
        retire(*run);
      } else {
        kept_[run->bucket].push_back(run);
      }
    }
    return {};
  }

  /// A run's range may span rows of another partition, which it does not cover. If those need a new
  /// index, the two would overlap, so the run goes and its own rows become a gap in turn.
  void find_gaps() {
    for (bool settled = false; !settled;) {
      gaps_.clear();
      std::vector<RowRange> all;
      for (const TableBucket& bucket : view_.buckets()) {
        std::vector<RowRange> taken;
        for (const IndexRun* run : kept_[&bucket]) taken.push_back(run->range);
        RangeList gaps = ranges_without(
            ranges_without(bucket.live_ranges, merged_ranges(std::move(taken))), foreign_);
        all.insert(all.end(), gaps.begin(), gaps.end());
        if (!gaps.empty()) gaps_[&bucket] = std::move(gaps);
      }
      all = merged_ranges(std::move(all));
      settled = true;
      for (auto& [bucket, runs] : kept_) {
        std::erase_if(runs, [&](const IndexRun* run) {
          if (overlapping(all, run->range).empty()) return false;
          retire(*run);
          settled = false;
          return true;
        });
      }
    }
    // Two runs that overlap are both right, but one new payload could not replace just one.
    std::vector<RowRange> ranges;
    for (const auto& [bucket, runs] : kept_) {
      for (const IndexRun* run : runs) ranges.push_back(run->range);
    }
    contested_ = contested_ranges(std::move(ranges));
  }

  /// Only shards with a gap are touched, so planning again after publishing finds nothing to do.
  Status plan_bucket(const TableBucket& bucket, const RangeList& gaps) {
    std::uint64_t next = 0;
    for (const RowRange gap : gaps) {
      TARN_CHECK(check_room_for(gap.last / width_ - gap.first / width_));
      for (next = std::max(next, gap.first); next <= gap.last;) {
        const std::uint64_t start = next - next % width_;
        const RowRange live = overlapping(bucket.live_ranges, {next, next}).front();
        const RowRange shard = intersection(live, {start, start + (width_ - 1)});
        TARN_CHECK(plan_shard(bucket, shard, gaps));
        next = shard.last + 1;
      }
    }
    return {};
  }

  Status plan_shard(const TableBucket& bucket, RowRange shard, const RangeList& gaps) {
    std::vector<Piece> pieces;
    for (const RowRange gap : ranges_within(gaps, shard)) pieces.push_back({gap, nullptr});
    const std::vector<const IndexRun*>& runs = kept_[&bucket];
    for (auto run = std::partition_point(runs.begin(), runs.end(),
                                         [&](auto* r) { return r->range.first < shard.first; });
         run != runs.end() && (*run)->range.first <= shard.last; ++run) {
      const RowRange rows = (*run)->range;
      if (rows.last <= shard.last && overlapping(contested_, rows).empty()) {
        pieces.push_back({rows, *run});
      }
    }
    std::sort(pieces.begin(), pieces.end(),
              [](const Piece& a, const Piece& b) { return a.rows.first > b.rows.first; });
    std::vector<std::uint64_t> sizes{pieces[0].rows.size()};
    for (std::size_t i = 1; i < pieces.size(); ++i) {
      if (pieces[i].rows.last + 1 != pieces[i - 1].rows.first) break;
      sizes.push_back(pieces[i].rows.size());
    }
    const std::size_t merged = rule_.runs_to_merge(sizes);
    for (std::size_t i = pieces.size(); i-- > 0;) {
      if (i < merged && pieces[i].run) retire(*pieces[i].run);
      if (i >= merged && !pieces[i].run) TARN_CHECK(add_task(bucket, pieces[i].rows));
    }
    if (merged == 0) return {};
    return add_task(bucket, {pieces[merged - 1].rows.first, pieces[0].rows.last});
  }

  /// A few bytes of a manifest can state any number of rows, and so of tasks, at about 1 KiB each.
  Status check_room_for(std::uint64_t more_tasks) const {
    const std::uint64_t size = 1024 * std::min(plan_.tasks.size() + more_tasks, UINT64_MAX / 1024);
    const std::uint64_t limit = view_.table().context().limits.max_payload_bytes;
    if (size <= limit) return {};
    return over_limit("the size of the plan", size, "max_payload_bytes", limit);
  }

  Status add_task(const TableBucket& bucket, RowRange rows) {
    TARN_CHECK(check_room_for(0));
    if (!folder_) {
      TARN_TRY(folder_, PayloadFolder::of(view_.table(), definition_.options));
    }
    plan_.tasks.push_back({definition_,
                           bucket.partition,
                           bucket.bucket,
                           rows,
                           {},
                           plan_.snapshot_id,
                           plan_.schema_id,
                           folder_->path,
                           folder_->is_external});
    ShardTask& task = plan_.tasks.back();
    for (ColumnLocator& locator : locators_) {
      const bool is_first = &locator == locators_.data();
      TARN_CHECK(slice_bucket(bucket, rows, locator,
                              is_first ? task.slices : task.extra_slices.emplace_back()));
    }
    return {};
  }

  /// A commit may add no entry that overlaps one that stays, so such runs are left to expire.
  void renew_kept() {
    for (const auto& [bucket, runs] : kept_) {
      for (const IndexRun* run : runs) {
        if (!run->rests_on_history || retired_.contains(run)) continue;
        if (!overlapping(contested_, run->range).empty()) continue;
        if (!overlapping(foreign_, run->range).empty()) continue;
        for (const IndexEntry* entry : run->entries) {
          plan_.renewed.emplace_back(*entry).global->source_meta =
              encode_source_meta(plan_.snapshot_id);
        }
      }
    }
  }

  const TableView& view_;
  const IndexDefinition& definition_;
  Field key_;
  MaintenancePlan& plan_;
  std::vector<ColumnLocator> locators_;  // for each of the key's columns
  std::uint64_t width_ = 1;
  CoalescingRule rule_;
  std::map<const TableBucket*, std::vector<const IndexRun*>> kept_;  // each list ascends
  std::map<const TableBucket*, RangeList> gaps_;
  std::set<const IndexRun*> retired_;
  std::optional<PayloadFolder> folder_;
  RangeList foreign_;
  RangeList contested_;
};

}  // namespace tarn::inline v1::detail
