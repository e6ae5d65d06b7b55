#pragma once

#include <optional>
#include <utility>
#include <vector>

#include <tarn/scan/detail/answers/shard_merge.hpp>

namespace tarn::inline v1::detail {

/// Finds the MIN or the MAX of a column: from statistics where they are values, and then from the
/// indexes of the parts that could still beat it.
class Extreme {
 public:
  Extreme(PlannedRows& planned, const Field& column, bool is_max)
      : planned_(planned),
        judge_(column),
        cover_(planned, column),
        order_(column.type, {.descending = is_max}, planned.context().float_order) {}

  /// Marks the parts that may hold a better value than the best so far, by their numbers.
  Result<std::optional<Key>> find(std::vector<bool>& is_unsettled) && {
    for (const Part& part : planned_.parts) TARN_CHECK(add_statistics(part));
    for (bool is_retry = false; !is_retry || cover_.is_broken(); is_retry = true) {
      TARN_CHECK(cover_.choose([&](const Part& part) { return may_be_better(part); }, 1));
      ShardMerge merge(cover_, {order_, /*with_ids=*/false, /*limit=*/1});
      TARN_CHECK(merge.start(/*opens_all=*/is_retry));
      TARN_TRY(const ShardEntry* first, merge.next());
      if (first) keep_better(best_, first->key);
    }
    for (const Part& part : planned_.parts) {
      if (!cover_.covers(part) && may_be_better(part)) is_unsettled[part.number] = true;
    }
    return std::move(best_);
  }

 private:
  void keep_better(std::optional<Key>& best, const Datum& key) const {
    if (!best || order_.before(key, *best)) best.emplace(key);
  }

  Status add_statistics(const Part& part) {
    TARN_TRY(const PartValues values, judge_.of(part));
    const Key& first = order_.descending() ? values.high : values.low;
    first_keys_.push_back(values.is_all_null() ? std::nullopt : std::optional(first));
    if (!part.is_exact() || part.deferred != 0 || values.is_all_null()) return {};
    if (values.has_bounds_as_values) keep_better(best_, first);
    if (values.most_nulls < values.rows)
      keep_better(at_worst_, order_.descending() ? values.low : values.high);
    return {};
  }

  bool may_be_better(const Part& part) const {
    const std::optional<Key>& first = first_keys_[part.number];
    return first && (!best_ || order_.before(*first, *best_)) &&
           (!at_worst_ || order_.before(*first, *at_worst_));
  }

  PlannedRows& planned_;
  ValueJudge judge_;
  IndexCover cover_;
  ValueOrder order_;
  std::vector<std::optional<Key>> first_keys_;  // no value of a part is better than its own
  std::optional<Key> best_;
  std::optional<Key> at_worst_;  // a part that is kept has this value, or a better one
};

}  // namespace tarn::inline v1::detail
