#pragma once

#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/scan/detail/planning.hpp>
#include <tarn/scan/planner.hpp>

namespace tarn::inline v1::detail {

inline void add_summary(PlanSummary& total, const PlanSummary& part) {
  total.pruned += part.pruned;
  total.files_in_table += part.files_in_table;
  total.files_to_read += part.files_to_read;
  total.manifests_read += part.manifests_read;
  total.manifests_skipped += part.manifests_skipped;
  total.lookups += part.lookups;
  total.lookups_declined += part.lookups_declined;
  total.rows_awaiting_compaction += part.rows_awaiting_compaction;
  for (const IndexUse& use : part.indexes) {
    auto at = std::find_if(total.indexes.begin(), total.indexes.end(),
                           [&](const IndexUse& other) { return other.column >= use.column; });
    if (at == total.indexes.end() || at->column != use.column) {
      at = total.indexes.insert(at, IndexUse{use.column});
    }
    at->rows_covered += use.rows_covered;
    at->rows_unindexed += use.rows_unindexed;
    at->files_current += use.files_current;
    at->files_outdated += use.files_outdated;
    at->unusable.insert(at->unusable.end(), use.unusable.begin(), use.unusable.end());
  }
}

/// A view's plan: that of its branch or, if it has two, the primary one's and then the fallback's.
class BranchPlanning final : public SplitStream {
 public:
  static Result<BranchPlanning> start(const SnapshotView& view, const Query& query,
                                      const Context& context, bool keeps_splits) {
    BranchPlanning out;
    TARN_TRY(out.first_, Planning::start(view, query, context, keeps_splits));
    const std::optional<OtherBranch>& other = ViewParts::reading(view).choice.other;
    if (!other) return out;
    TARN_TRY(out.second_,
             Planning::start(ViewParts::other_branch(view), query, context, keeps_splits)
                 .within(other->key()));
    if (other->is_primary) std::swap(out.first_, out.second_);
    return out;
  }

  Result<std::optional<PlannedSplit>> next() override {
    return second_ ? next_of_two() : first_->next();
  }

  const PlanSummary& summary() const override { return both_ ? *both_ : first_->summary(); }

  /// The primary branch's, and then any fallback's.
  std::vector<TableQuery*> queries() {
    if (!second_) return {&first_->query()};
    return {&first_->query(), &second_->query()};
  }

 private:
  Result<std::optional<PlannedSplit>> next_of_two() {
    for (Planning* branch : {first_.get(), second_.get()}) {
      TARN_TRY(std::optional<PlannedSplit> planned, branch->next());
      if (!planned) continue;
      planned->split.is_fallback = branch == second_.get();
      return planned;
    }
    both_ = first_->summary();
    add_summary(*both_, second_->summary());
    return std::nullopt;
  }

  std::unique_ptr<Planning> first_;
  std::unique_ptr<Planning> second_;
  std::optional<PlanSummary> both_;
};

template <class>
Result<std::unique_ptr<SplitStream>> start_planning(const SnapshotView& view, const Query& query,
                                                    const Context& context, bool keeps_splits) {
  TARN_TRY(auto planning, BranchPlanning::start(view, query, context, keeps_splits));
  return std::make_unique<BranchPlanning>(std::move(planning));
}

}  // namespace tarn::inline v1::detail
