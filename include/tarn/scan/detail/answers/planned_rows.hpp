#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/scan/detail/answers/part.hpp>
#include <tarn/scan/detail/branch_planning.hpp>

// An answer starts from a query's ordinary plan, which has already dealt with partitions, stale
// indexes, deletions and branches. It then takes out of the plan whatever it can speak for.

namespace tarn::inline v1::detail {

/// The filter's one test of a column that is no partition key, if every row must pass it.
inline const ScanFilter* only_test(const ScanFilter& filter) {
  std::vector<const ScanFilter*> tests;
  filter.for_each_leaf([&](const ScanFilter& test) {
    if (!test.partition_index) tests.push_back(&test);
  });
  return tests.size() == 1 && tests[0]->map_key.empty()
             ? required_test(filter, tests[0]->bound->column)
             : nullptr;
}

/// A query's plan, as parts that can be narrowed or dropped.
class PlannedRows {
 public:
  /// The splits are planned with `columns` as well as the query's own. If `may_defer`, the filter's
  /// test may become a `Deferral`, provided that it is the only one apart from tests of partitions,
  /// and names no column outside `columns`.
  static Result<std::unique_ptr<PlannedRows>> start(const SnapshotView& view, Query query,
                                                    std::span<const std::string> columns,
                                                    bool may_defer, const Context& context,
                                                    bool keeps_splits = true) {
    if (query.columns) query.columns->insert(query.columns->end(), columns.begin(), columns.end());
    auto out = std::make_unique<PlannedRows>();
    TARN_TRY(out->planning_, BranchPlanning::start(view, query, context, keeps_splits));
    for (TableQuery* planned : out->planning_.queries()) {
      out->branches_.emplace_back(*planned);
      const ScanFilter* test = may_defer ? only_test(planned->setup.filter) : nullptr;
      const auto is_tested = [&](const std::string& name) { return name == test->bound->column; };
      if (test && std::all_of(columns.begin(), columns.end(), is_tested))
        planned->deferral.test = test;
    }
    return out;
  }

  /// `start`, and then `add_all`.
  static Result<std::unique_ptr<PlannedRows>> whole(const SnapshotView& view, const Query& query,
                                                    std::span<const std::string> columns,
                                                    bool may_defer, const Context& context) {
    TARN_TRY(auto out, start(view, query, columns, may_defer, context));
    TARN_CHECK(out->add_all());
    return out;
  }

  /// Plans one more split, and returns its parts. There are none after the last.
  Result<std::span<Part>> add_split() {
    TARN_TRY(std::optional<PlannedSplit> next, planning_.next());
    const std::size_t first = parts.size();
    if (next) {
      PlannedSplit& split = splits_.emplace_back(*std::move(next));
      PlannedBranch& branch =
          split.split.is_fallback.value_or(false) ? branches_.back() : branches_.front();
      for (GroupPlan& group : split.plan.groups)
        parts.push_back({&branch, &split, &group, parts.size()});
    }
    return std::span(parts).subspan(first);
  }

  Status add_all() {
    while (true) {
      TARN_TRY(const std::span<Part> added, add_split());
      if (added.empty()) break;
    }
    for (PlannedBranch& branch : branches_) {
      for (const RunUse& use : branch.query.deferral.runs) {
        deferred_.push_back({&branch, use, bucket_of(branch, use.run->bucket)});
        for (Part* part : deferred_.back().parts()) ++part->deferred;
      }
    }
    return {};
  }

  /// Forgets the splits so far. Use it only with `add_split`.
  void clear() {
    parts.clear();
    splits_.clear();
  }

  std::list<PlannedBranch>& branches() { return branches_; }
  const Context& context() const { return branches_.front().context(); }
  const PlanSummary& summary() const { return cut_ ? *cut_ : planning_.summary(); }

  /// Updates the summary with the rows and files that a limit has left.
  void note_cut() {
    cut_ = planning_.summary();
    cut_->files_to_read = 0;
    std::uint64_t rows = 0;
    for_each_wanted([&](const PlannedSplit& split, std::span<const Part> own) {
      for (const Part& part : own) {
        if (part.is_idle() && !split.plan.needs_merge) continue;
        rows += part.rows().count();
        cut_->files_to_read += part.group->files.size();
      }
    });
    cut_->rows_past_limit = cut_->pruned.selected() - std::min(rows, cut_->pruned.selected());
  }

  /// The parts of one bucket. Call it only after `add_all`.
  const BucketParts& bucket_of(const PlannedBranch& branch, const BucketId& id) {
    if (!buckets_) sort_into_buckets();
    return (*buckets_)[&branch == &branches_.front() ? 0 : 1][id];
  }

  /// The query's use of a run, with any readers that planning has left open.
  static RunUse use_of(const PlannedBranch& branch, const Run& run, const IndexKind& kind) {
    for (const RunUse& use : branch.query.deferral.runs) {
      if (use.run == &run) return use;
    }
    return {&run, &kind, 0};
  }

  /// Applies each deferred run that has a part for which `is_wanted`. False if there was none.
  Result<bool> apply_deferred(const std::function<bool(const Part&)>& is_wanted) {
    return apply_runs([&](const Deferred& run) {
      const std::vector<Part*> its = run.parts();
      return std::any_of(its.begin(), its.end(),
                         [&](const Part* part) { return is_wanted(*part); });
    });
  }

  /// Counts the rows of the parts for which `is_counted`, which must be exact. An index counts a
  /// deferred run if all of its rows are in those parts. The other deferred runs are applied.
  Result<std::uint64_t> count(const std::function<bool(const Part&)>& is_counted) {
    const auto is_partial = [&](const Deferred& deferred) {
      const Run& run = *deferred.use.run;
      std::uint64_t rows = 0;
      for (const Part* part : deferred.parts())
        rows += is_counted(*part) ? part->count_in(run.range) : 0;
      return !run.is_dense || !deferred.bucket.are_disjoint || rows != run.range.size();
    };
    // Applying a run may leave a part inexact, and so another run partial.
    for (bool has_changed = true; has_changed;) {
      TARN_TRY(has_changed, apply_runs(is_partial));
      if (has_changed) continue;
      for (PlannedBranch& branch : branches_) TARN_CHECK(count_runs(branch));
      TARN_TRY(has_changed, apply_runs([](const Deferred& run) { return !run.count; }));
    }
    std::uint64_t total = 0;
    for (const Part& part : parts) total += is_counted(part) ? part.rows().count() : 0;
    for (const Deferred& run : deferred_) total -= run.use.run->range.size() - *run.count;
    return total;
  }

  /// What is left to read. No part may be used afterwards.
  std::vector<PlannedSplit> take_splits() { return splits_left(/*may_move=*/true); }
  std::vector<PlannedSplit> copy_splits() { return splits_left(/*may_move=*/false); }

  void report_work() {
    for (PlannedBranch& branch : branches_) branch.query.fetcher.report_work();
  }

  std::vector<Part> parts;

 private:
  struct Deferred {
    PlannedBranch* branch;
    RunUse use;
    const BucketParts& bucket;
    std::optional<std::uint64_t> count{};

    std::vector<Part*> parts() const { return bucket.within(use.run->range); }
  };

  /// Visits each split that has something to read, with its parts.
  void for_each_wanted(const std::function<void(PlannedSplit&, std::span<const Part>)>& visit) {
    std::span<const Part> rest = parts;
    for (PlannedSplit& split : splits_) {
      const auto own = rest.first(split.plan.groups.size());
      rest = rest.subspan(own.size());
      if (!std::all_of(own.begin(), own.end(), std::mem_fn(&Part::is_idle))) visit(split, own);
    }
  }

  /// Takes the splits that are still to be read. The files of a split that needs a merge stay or go
  /// together.
  std::vector<PlannedSplit> splits_left(bool may_move) {
    std::vector<PlannedSplit> out;
    for_each_wanted([&](PlannedSplit& split, std::span<const Part> own) {
      may_move ? out.push_back(std::move(split)) : out.push_back(split);
      if (out.back().plan.needs_merge) return;
      for (std::size_t i = 0; i < own.size(); ++i) {
        if (own[i].is_dropped) out.back().plan.groups[i].rows = {};
      }
      drop_empty_groups(out.back());
    });
    report_work();
    return out;
  }

  void sort_into_buckets() {
    buckets_.emplace();
    for (Part& part : parts) {
      if (!part.group->first_row_id || part.rows().row_count() == 0) continue;
      const Split& split = part.split->split;
      auto& of_branch = (*buckets_)[part.branch == &branches_.front() ? 0 : 1];
      of_branch[{split.partition, split.bucket}].parts.push_back(&part);
    }
    for (auto& of_branch : *buckets_) {
      for (auto& [id, bucket] : of_branch) {
        std::vector<Part*>& list = bucket.parts;
        std::sort(list.begin(), list.end(), [](const Part* a, const Part* b) {
          return a->group->first_row_id < b->group->first_row_id;
        });
        const auto meet = [](Part* a, Part* b) { return overlap(a->row_ids(), b->row_ids()); };
        bucket.are_disjoint = std::adjacent_find(list.begin(), list.end(), meet) == list.end();
      }
    }
  }

  Status count_runs(PlannedBranch& branch) {
    std::vector<RunLookup> lookups;
    std::vector<Deferred*> asked;
    for (Deferred& run : deferred_) {
      if (run.branch != &branch || run.count) continue;
      lookups.push_back({&run.use});
      asked.push_back(&run);
    }
    if (asked.empty()) return {};
    const ScanFilter& test = *branch.query.deferral.test;
    TARN_CHECK(branch.shards.count(lookups, *test.field, *test.bound));
    for (std::size_t i = 0; i < asked.size(); ++i) {
      const RunUse& use = asked[i]->use;
      if (use.is_usable() && lookups[i].count <= use.run->range.size())
        asked[i]->count = lookups[i].count;
    }
    return {};
  }

  Result<bool> apply_runs(const std::function<bool(const Deferred&)>& is_wanted) {
    const std::size_t before = deferred_.size();
    for (PlannedBranch& branch : branches_) {
      std::list<Deferred> chosen;
      for (auto next = deferred_.begin(); next != deferred_.end();) {
        const auto run = next++;
        if (run->branch == &branch && is_wanted(*run)) chosen.splice(chosen.end(), deferred_, run);
      }
      std::erase_if(chosen, [](const Deferred& run) { return run.parts().empty(); });
      if (chosen.empty()) continue;
      std::vector<RunLookup> lookups;
      for (Deferred& run : chosen) lookups.push_back({&run.use});
      const ScanFilter& test = *branch.query.deferral.test;
      TARN_CHECK(branch.shards.query(lookups, *test.field, *test.bound));
      auto lookup = lookups.begin();
      for (const Deferred& run : chosen) {
        Match& found = lookup++->match;
        TARN_CHECK(narrow(run, run.use.is_usable() ? std::move(found) : Match::unknown()));
      }
    }
    return deferred_.size() != before;
  }

  static Status narrow(const Deferred& run, Match match) {
    const Context& context = run.branch->context();
    const bool is_exact = match.is_exact();
    Zone zone{run.use.run->range, match.is_empty() ? Verdict::none : Verdict::all};
    if (!match.is_unknown() && !match.is_empty()) {
      RowSet rows = std::move(match).rows();
      if (rows.max() >= zone.range.size()) rows = rows_from(rows, 0, zone.range.size());
      zone.rows = std::make_shared<const OpenContainers>(std::move(rows), context);
    }
    const BucketAnswer answer{{&zone, 1}, Verdict::all};
    for (Part* part : run.parts()) {
      TARN_TRY(AnsweredRows found, answer.rows_of(part->row_ids(), context));
      part->select(part->rows().is_all() ? std::move(found.rows)
                                         : part->rows().intersect(found.rows, context));
      if (!is_exact) part->require_filter();
      --part->deferred;
    }
    return {};
  }

  BranchPlanning planning_;
  std::list<PlannedBranch> branches_;  // the primary one, and then any fallback
  std::deque<PlannedSplit> splits_;
  std::optional<PlanSummary> cut_;
  std::optional<std::array<BucketMap<BucketParts>, 2>> buckets_;
  std::list<Deferred> deferred_;  // those that are not applied yet
};

}  // namespace tarn::inline v1::detail
