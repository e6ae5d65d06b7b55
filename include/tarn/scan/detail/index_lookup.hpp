#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/index/registry.hpp>
#include <tarn/scan/detail/query_scope.hpp>
#include <tarn/scan/detail/shard_lookups.hpp>
#include <tarn/scan/detail/siblings.hpp>
#include <tarn/scan/detail/test_order.hpp>
#include <tarn/scan/detail/zoned_runs.hpp>

namespace tarn::inline v1::detail {

/// A test that the caller means to put to the indexes itself, to count its rows or to walk its
/// keys. The plan takes it to be true for every row of `runs`, so that no row set is built for
/// them.
struct Deferral {
  const ScanFilter* test = nullptr;  ///< Every row of the result must pass it.
  std::vector<RunUse> runs{};        ///< Filled in by the lookup. No two of a bucket overlap.
};

/// How many files the view's manifest lists say are live.
inline double files_listed(const ViewState& view) {
  double files = 0;
  for (const ManifestMeta& manifest : view.manifests) {
    files += static_cast<double>(manifest.added_files) -
             static_cast<double>(manifest.deleted_files.value_or(0));
  }
  return files;
}

struct LookupRules {
  const IndexKinds& kinds;
  const Options& options;
  bool leaves_out_unindexed;
  bool weighs_costs;  ///< Whether a lookup may be left to the host because few rows are left.
  std::optional<std::uint64_t> budget;
  Deferral* deferral = nullptr;
};

/// Answers a filter from the global indexes, in all zones at once. Unindexed rows join each test's
/// answer, not the final one, so under an AND one column's index prunes where another's is missing.
class IndexLookup {
 public:
  /// `files` is null unless the view has listed them all.
  IndexLookup(const ViewState& view, const LoadedFiles* files, const LookupRules& rules,
              const QueryScope& scope, ManifestReader& manifests, Fetcher& fetcher)
      : view_(view),
        rules_(rules),
        fetcher_(fetcher),
        proof_(view, manifests, scope, fetcher),
        shards_(rules.options, proof_, fetcher),
        runs_(view, files, rules.kinds, scope, proof_, fetcher, answer_),
        order_(runs_, shards_, answer_.zones) {}

  Result<IndexAnswer> run(const ScanFilter& filter) && {
    std::vector<const ScanFilter*> tests;
    filter.for_each_leaf([&](const ScanFilter& test) {
      if (test.field && test.map_key.empty() && !test.partition_index) tests.push_back(&test);
    });
    TARN_CHECK(runs_.gather(tests));
    if (answer_.zones.empty()) return std::move(answer_);
    const InPlay everywhere(answer_.zones.size(), unconfined);
    const CompositeKeys keys = runs_.composite_keys();
    TARN_TRY(Matches matches, filter.is_leaf() && !keys.empty()
                                  ? combine({&filter, 1}, /*all=*/true, everywhere, keys)
                                  : evaluate(filter, everywhere, keys));
    TARN_CHECK(shards_.await_proof());
    for (std::size_t z = 0; z < matches.size(); ++z) {
      answer_.zones[z].verdict = matches[z].verdict;
      if (!matches[z].rows) continue;
      answer_.zones[z].rows =
          std::make_shared<const OpenContainers>(*std::move(matches[z].rows), fetcher_.context());
    }
    for (const ScanFilter* test : tests) {
      if (leaves_out(*test)) answer_.covered_only.push_back(test);
    }
    runs_.report_coverage();
    return std::move(answer_);
  }

 private:
  using Matches = std::vector<ZoneMatch>;

  /// Whether the `fast` search mode takes `test` to be false for unindexed rows, which it does if
  /// the column has an index. As in Java, a composite key counts only for its first column.
  bool leaves_out(const ScanFilter& test) {
    if (!rules_.leaves_out_unindexed || !test.field || is_composite_key(*test.field)) return false;
    bool is_indexed = runs_.has_index(test);
    runs_.for_each_key_run(test, [&](const RunUse&, bool leads) { is_indexed |= leads; });
    return is_indexed;
  }

  Result<Matches> evaluate(const ScanFilter& node, InPlay in_play, CompositeKeys keys) {
    if (!node.is_leaf()) return combine(node.children, node.is_all_of(), std::move(in_play), keys);
    return node.partition_index ? judge_zones(node) : ask(node, std::move(in_play));
  }

  /// The AND of `children` if `all`, and otherwise their OR.
  Result<Matches> combine(std::span<const ScanFilter> children, bool all, InPlay in_play,
                          CompositeKeys keys) {
    Siblings siblings(children, all, std::move(in_play), keys);
    TestOrder::Steps left;
    for (const Siblings::Step& step : siblings.steps())
      left.emplace_back(order_.form_of(step, keys), &step);
    if (!all) TARN_CHECK(order_.weigh_joined(left, siblings));
    std::sort(left.begin(), left.end());
    while (true) {
      if (all) std::erase_if(left, [&](auto& each) { return !siblings.is_needed(*each.second); });
      if (left.empty()) return std::move(siblings).finish();
      TARN_TRY(const std::size_t next, all ? order_.most_selective(left, siblings) : 0U);
      const Siblings::Step& step = *left[next].second;
      left.erase(left.begin() + static_cast<std::ptrdiff_t>(next));
      if (!siblings.is_needed(step)) continue;
      TARN_TRY(Matches found, evaluate(*step.test, siblings.in_play_for(step),
                                       step.settles.empty() ? keys : CompositeKeys()));
      siblings.add(step, std::move(found), left.empty());
    }
  }

  Result<Matches> judge_zones(const ScanFilter& test) const {
    Matches matches(answer_.zones.size());
    for (const IndexAnswer::Bucket& bucket : answer_.buckets) {
      TARN_TRY(const Verdict verdict, judge_partition(test, bucket.id->partition));
      for (std::size_t z = bucket.first_zone; z < bucket.end_zone; ++z)
        matches[z].verdict = verdict;
    }
    return matches;
  }

  Result<Matches> ask(const ScanFilter& test, InPlay in_play) {
    Matches matches(in_play.size());
    std::vector<std::size_t> lookup_of(in_play.size());
    // Where a run turns out to be of no use, another kind may cover the same rows.
    for (std::vector<const RunUse*> tried;;) {
      std::vector<RunLookup> lookups = runs_.choose_runs(test, in_play, tried, lookup_of);
      if (lookups.empty()) break;
      TARN_CHECK(decline_costly(lookups, test));
      if (rules_.deferral && rules_.deferral->test == &test) TARN_CHECK(defer(lookups, lookup_of));
      TARN_CHECK(shards_.query(lookups, *test.field, *test.bound));
      for (std::size_t z = 0; z < in_play.size(); ++z) {
        if (lookup_of[z] == no_lookup) continue;
        RunLookup& lookup = lookups[lookup_of[z]];
        if (!lookup.use->is_usable() || lookup.match.is_unknown()) continue;
        if (lookup.is_deferred) {
          matches[z].verdict = Verdict::all;
        } else if (!lookup.is_declined) {
          matches[z] = cut(lookup, answer_.zones[z].range);
        }
        in_play[z] = 0;
      }
      for (const RunLookup& lookup : lookups)
        ++(lookup.is_declined ? answer_.lookups_declined : answer_.lookups);
      if (std::none_of(in_play.begin(), in_play.end(), std::identity())) break;
      for (const RunLookup& lookup : lookups) tried.push_back(lookup.use);
      std::sort(tried.begin(), tried.end());
    }
    if (!rules_.leaves_out_unindexed) return matches;
    TARN_CHECK(shards_.await_proof());
    if (!leaves_out(test)) return matches;
    runs_.for_each_key_run(test, [&](const RunUse& use, bool /*leads*/) {
      for (std::size_t z = use.first_zone; z < use.end_zone; ++z) in_play[z] = 0;
    });
    runs_.choose_runs(test, in_play, {}, lookup_of);
    for (std::size_t z = 0; z < in_play.size(); ++z) {
      if (in_play[z] != 0 && lookup_of[z] == no_lookup) matches[z].verdict = Verdict::none;
    }
    return matches;
  }

  Status decline_costly(std::vector<RunLookup>& lookups, const ScanFilter& test) {
    const auto is_confined = [&](const RunLookup& lookup) {
      return rules_.weighs_costs && lookup.rows_in_play != unconfined;
    };
    if (!rules_.budget && std::none_of(lookups.begin(), lookups.end(), is_confined)) return {};
    TARN_CHECK(shards_.estimate(lookups, *test.field, *test.bound));
    std::uint64_t total = 0;
    for (RunLookup& lookup : lookups) {
      lookup.is_declined =
          is_confined(lookup) && !is_worth_reading(lookup.bytes, lookup.rows_in_play);
      if (!lookup.is_declined) total += lookup.bytes;
    }
    for (RunLookup& lookup : lookups)
      lookup.is_declined |= total > rules_.budget.value_or(UINT64_MAX) && lookup.bytes != 0;
    return {};
  }

  /// Chooses the runs for which the test is deferred. A deferred run skips no file, so nothing is
  /// deferred if the test is selective enough to leave files without a match. Nor is a run that
  /// shares its rows with another.
  Status defer(std::vector<RunLookup>& lookups, std::span<const std::size_t> lookup_of) {
    const ScanFilter& test = *rules_.deferral->test;
    if (order_.form_of(test) != TestOrder::Form::ranges) return {};
    for (RunLookup& lookup : lookups) lookup.rows = 0;
    TARN_CHECK(shards_.estimate(lookups, *test.field, *test.bound));
    double spare_rows = -4 * files_listed(view_);
    for (const RunLookup& lookup : lookups) spare_rows += lookup.rows;
    for (std::size_t i = 0; i < lookups.size() && spare_rows >= 0; ++i) {
      const RunUse& use = *lookups[i].use;
      const auto zones = lookup_of.subspan(use.first_zone, use.end_zone - use.first_zone);
      lookups[i].is_deferred =
          use.is_usable() && use.kind->key_bounds && lookups[i].rows > 0 &&
          std::all_of(zones.begin(), zones.end(), [&](std::size_t own) { return own == i; });
      if (lookups[i].is_deferred) rules_.deferral->runs.push_back(use);
    }
    return {};
  }

  /// One zone's share of a run's answer.
  static ZoneMatch cut(RunLookup& lookup, RowRange zone) {
    const RowRange run = lookup.use->run->range;
    const bool exact = lookup.match.is_exact();
    const RowSet& rows = lookup.match.rows();
    if (rows.empty()) return {Verdict::none};
    if (zone == run && rows.max() < run.size())
      return ZoneMatch::of(std::move(lookup.match).rows(), exact);
    return ZoneMatch::of(rows_from(rows, zone.first - run.first, zone.size()), exact);
  }

  const ViewState& view_;
  const LookupRules& rules_;
  Fetcher& fetcher_;
  RunProof proof_;
  ShardLookups shards_;
  IndexAnswer answer_;
  ZonedRuns runs_;
  TestOrder order_;
};

}  // namespace tarn::inline v1::detail
