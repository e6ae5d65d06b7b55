#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <tarn/core/options.hpp>

namespace tarn::inline v1::detail {

/// When the small payloads of one shard are rebuilt as one. This is universal compaction: runs of
/// like size merge, so a shard keeps few files and a row is reread only a few times.
struct CoalescingRule {
  std::int64_t trigger = 5;
  std::int64_t max_amplification_percent = 200;
  std::int64_t size_ratio_percent = 1;

  static Result<CoalescingRule> of(const Options& options) {
    CoalescingRule rule;
    TARN_TRY(rule.trigger, options.integer("global-index.num-sorted-run.compaction-trigger",
                                           rule.trigger, 1, INT32_MAX));
    TARN_TRY(rule.max_amplification_percent,
             options.integer("global-index.compaction.max-size-amplification-percent",
                             rule.max_amplification_percent, 0, INT32_MAX));
    TARN_TRY(rule.size_ratio_percent, options.integer("global-index.compaction.size-ratio",
                                                      rule.size_ratio_percent, 0, INT32_MAX));
    return rule;
  }

  /// How many of the newest runs to merge: none, or at least two. `rows` starts with the newest.
  std::size_t runs_to_merge(std::span<const std::uint64_t> rows) const {
    const auto limit = static_cast<std::size_t>(trigger);
    if (rows.size() < limit || rows.size() < 2) return 0;
    if (sum(rows.first(rows.size() - 1)) * 100 > Int128{max_amplification_percent} * rows.back()) {
      return rows.size();
    }
    if (const std::size_t count = extend(rows, 1); count > 1) return count;
    return rows.size() > limit ? extend(rows, rows.size() - limit + 1) : 0;
  }

 private:
  static Int128 sum(std::span<const std::uint64_t> rows) {
    Int128 total = 0;
    for (const std::uint64_t size : rows) total += size;
    return total;
  }

  /// Takes each further run that is not much larger than all before it.
  std::size_t extend(std::span<const std::uint64_t> rows, std::size_t count) const {
    Int128 total = sum(rows.first(count));
    while (count < rows.size() && total * (100 + size_ratio_percent) >= Int128{rows[count]} * 100) {
      total += rows[count++];
    }
    return count;
  }
};

}  // namespace tarn::inline v1::detail
