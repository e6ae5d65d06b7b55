#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include <tarn/index/registry.hpp>
#include <tarn/scan/detail/query_scope.hpp>
#include <tarn/scan/detail/shard_lookups.hpp>
#include <tarn/scan/detail/siblings.hpp>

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
        files_(files),
        rules_(rules),
        scope_(scope),
        fetcher_(fetcher),
        proof_(view, manifests, scope, fetcher),
        shards_(rules.options, proof_, fetcher) {}

  Result<IndexAnswer> run(const ScanFilter& filter) && {
    std::vector<const ScanFilter*> tests;
    filter.for_each_leaf([&](const ScanFilter& test) {
      if (test.field && test.map_key.empty() && !test.partition_index) tests.push_back(&test);
    });
    for (const ScanFilter* test : tests) {
      if (!column_of(*test)) TARN_CHECK(add_column(*test->field));
    }
    for (const Field& key : view_.composite_keys()) {
      const auto is_of_key = [&](const ScanFilter* test) { return is_in_key(*test, key); };
      if (std::none_of(tests.begin(), tests.end(), is_of_key)) continue;
      TARN_CHECK(add_column(key));
      if (!columns_.back().runs.empty()) keys_.push_back(&key);
    }
    cut_zones();
    if (answer_.zones.empty()) return std::move(answer_);
    const InPlay everywhere(answer_.zones.size(), unconfined);
    TARN_TRY(Matches matches, filter.is_leaf() && !keys_.empty()
                                  ? combine({&filter, 1}, /*all=*/true, everywhere, keys_)
                                  : evaluate(filter, everywhere, keys_));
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
    for (const IndexedColumn& column : columns_) report(column);
    return std::move(answer_);
  }

 private:
  using Matches = std::vector<ZoneMatch>;
  using Keys = std::span<const Field* const>;
  static constexpr std::uint64_t unconfined = UINT64_MAX;

  struct IndexedColumn {
    const Field* field;  ///< Or a composite key.
    std::vector<RunUse>
        runs{};  ///< Of the wanted buckets, with the kinds that come first in front.
  };
  struct Cost {
    double rows = 0;
    bool is_cheap = true;
  };
  /// What a test's form says of its cost.
  enum class Form : std::uint8_t {
    needs_no_index,
    several_columns,  ///< Of one composite key.
    keys,
    ranges,
    spare,  ///< Of a composite key, for a column that has an index of its own too.
  };
  using Steps = std::vector<std::pair<Form, const Siblings::Step*>>;

  IndexedColumn* column_of(const ScanFilter& test) {
    if (!test.map_key.empty() || test.partition_index) return nullptr;
    for (IndexedColumn& column : columns_) {
      if (column.field == test.field) return &column;
    }
    return nullptr;
  }

  Status add_column(const Field& field) {
    IndexedColumn& column = columns_.emplace_back(IndexedColumn{&field});
    const ColumnRuns& runs = view_.runs_of(field);
    column.runs.reserve(runs.size());
    std::optional<RunJudge> judge;
    for (const IndexKind& kind : rules_.kinds.all()) {
      if (kind.is_composite != is_composite_key(field)) continue;
      for (const Run& run : runs) {
        if (run.type != kind.name || !kind.open || !kind.answers) continue;
        TARN_TRY(const std::size_t bucket, number_of(run.bucket));
        if (run.is_dense) answer_.dense_runs.emplace_back(bucket, run.range);
        if (!answer_.buckets[bucket].is_wanted) continue;
        column.runs.push_back({&run, &kind, bucket});
        if (run.state != RunState::undecided) continue;
        if (!files_) {
          proof_.add(field, run);
          continue;
        }
        if (!judge) judge.emplace(view_, field, fetcher_);
        TARN_CHECK(judge->decide(run, files_->find(run.bucket)));
      }
    }
    return {};
  }

  Result<std::size_t> number_of(const BucketId& id) {
    const auto [place, is_new] = answer_.bucket_at.try_emplace(id, answer_.buckets.size());
    if (is_new) {
      TARN_TRY(const bool wanted, scope_.wants_bucket(id));
      answer_.buckets.push_back({&id, wanted});
    }
    return place->second;
  }

  void cut_zones() {
    struct Edge {
      std::size_t bucket;
      std::uint64_t row;
      bool opens;
      RunUse* use;
    };
    std::vector<Edge> edges;
    for (IndexedColumn& column : columns_) {
      for (RunUse& use : column.runs) {
        edges.push_back({use.bucket, use.run->range.first, true, &use});
        edges.push_back({use.bucket, use.run->range.last + 1, false, &use});
      }
    }
    std::sort(edges.begin(), edges.end(), [](const Edge& a, const Edge& b) {
      return std::pair(a.bucket, a.row) < std::pair(b.bucket, b.row);
    });
    std::vector<Zone>& zones = answer_.zones;
    std::int64_t depth = 0;
    for (std::size_t i = 0; i < edges.size(); ++i) {
      const Edge& edge = edges[i];
      IndexAnswer::Bucket& bucket = answer_.buckets[edge.bucket];
      if (i == 0 || edges[i - 1].bucket != edge.bucket) {
        bucket.first_zone = zones.size();
      } else if (depth > 0 && edges[i - 1].row < edge.row) {
        zones.push_back({{edges[i - 1].row, edge.row - 1}});
      }
      depth += edge.opens ? 1 : -1;
      (edge.opens ? edge.use->first_zone : edge.use->end_zone) = bucket.end_zone = zones.size();
    }
  }

  static bool can_answer(const RunUse& use, const ScanFilter& test) {
    return use.is_usable() && use.kind->answers(*test.field, *test.bound);
  }

  bool has_index(const ScanFilter& test) {
    const IndexedColumn* column = column_of(test);
    return column && std::any_of(column->runs.begin(), column->runs.end(),
                                 [&](const RunUse& use) { return can_answer(use, test); });
  }

  /// Visits the usable runs of the composite keys that have the column of `test`, each with whether
  /// its key starts with that column.
  void for_each_key_run(const ScanFilter& test,
                        const std::function<void(const RunUse&, bool leads)>& visit) const {
    for (const IndexedColumn& key : columns_) {
      if (!is_composite_key(*key.field) || !is_in_key(test, *key.field)) continue;
      for (const RunUse& use : key.runs) {
        if (use.is_usable()) visit(use, key_columns(*key.field)[0].id == test.field->id);
      }
    }
  }

  /// As in Java, a composite key makes only its first column count as indexed.
  bool leaves_out(const ScanFilter& test) {
    if (!rules_.leaves_out_unindexed || !test.field || is_composite_key(*test.field)) return false;
    bool is_indexed = has_index(test);
    for_each_key_run(test, [&](const RunUse&, bool leads) { is_indexed |= leads; });
    return is_indexed;
  }

  /// `keys` are those that its tests may be joined to.
  Form form_of(const ScanFilter& node, Keys keys = {}) {
    Form form = Form::needs_no_index;
    node.for_each_leaf([&](const ScanFilter& test) {
      if (!has_index(test)) {
        const auto has_column = [&](const Field* key) { return is_in_key(test, *key); };
        if (!test.partition_index && std::any_of(keys.begin(), keys.end(), has_column))
          form = Form::ranges;
        return;
      }
      const auto ranges = test.values().ranges().list();
      const auto is_key = [&](const KeyRange& range) {
        return !test.tests_value() || range.is_point(test.field->type);
      };
      form = std::max(
          form, std::all_of(ranges.begin(), ranges.end(), is_key) ? Form::keys : Form::ranges);
    });
    return form;
  }

  Form form_of(const Siblings::Step& step, Keys keys) {
    if (step.joined_columns == 0) return form_of(*step.test, step.settles.empty() ? keys : Keys());
    if (step.joined_columns > 1) return Form::several_columns;
    return form_of(*step.settles[0]) == Form::needs_no_index ? Form::ranges : Form::spare;
  }

  Result<Matches> evaluate(const ScanFilter& node, InPlay in_play, Keys keys) {
    if (!node.is_leaf()) return combine(node.children, node.is_all_of(), std::move(in_play), keys);
    return node.partition_index ? judge_zones(node) : ask(node, std::move(in_play));
  }

  /// The AND of `children` if `all`, and otherwise their OR.
  Result<Matches> combine(std::span<const ScanFilter> children, bool all, InPlay in_play,
                          Keys keys) {
    Siblings siblings(children, all, std::move(in_play), keys);
    Steps left;
    for (const Siblings::Step& step : siblings.steps())
      left.emplace_back(form_of(step, keys), &step);
    if (!all) TARN_CHECK(weigh_joined(left, siblings));
    std::sort(left.begin(), left.end());
    while (true) {
      if (all) std::erase_if(left, [&](auto& each) { return !siblings.is_needed(*each.second); });
      if (left.empty()) return std::move(siblings).finish();
      TARN_TRY(const std::size_t next, all ? most_selective(left, siblings) : 0U);
      const Siblings::Step& step = *left[next].second;
      left.erase(left.begin() + static_cast<std::ptrdiff_t>(next));
      if (!siblings.is_needed(step)) continue;
      TARN_TRY(Matches found, evaluate(*step.test, siblings.in_play_for(step),
                                       step.settles.empty() ? keys : Keys()));
      siblings.add(step, std::move(found), left.empty());
    }
  }

  /// An OR needs all of its children. So the test of a key goes before them only if it is cheap, or
  /// should pass over fewer rows than those that it spares. Of several, the best one does.
  Status weigh_joined(Steps& steps, const Siblings& siblings) {
    Form* best = nullptr;
    double most_saved = 0;
    bool is_chosen = false;
    for (auto& [form, step] : steps) {
      if (step->joined_columns == 0 || std::exchange(form, Form::spare) == Form::spare || is_chosen)
        continue;
      const InPlay in_play = siblings.in_play_for(*step);
      TARN_TRY(const Cost cost, estimate(*step->test, in_play));
      is_chosen = cost.is_cheap;
      double saved = -cost.rows;
      for (std::size_t i = 0; i < step->settles.size() && !is_chosen; ++i) {
        TARN_TRY(const Cost spared, estimate(*step->settles[i], in_play));
        saved += spared.rows;
      }
      if (is_chosen || saved > most_saved) std::tie(best, most_saved) = std::pair(&form, saved);
    }
    if (best) *best = Form::several_columns;
    return {};
  }

  /// The step whose lookups should pass over the fewest rows. `steps` are sorted by their forms. A
  /// cheap lookup of keys goes first without more ado, since opening the other indexes to compare
  /// would cost as much.
  Result<std::size_t> most_selective(const Steps& steps, const Siblings& siblings) {
    const Form first = steps[0].first;
    std::size_t rivals = steps.size();
    while (first != Form::spare && steps[rivals - 1].first == Form::spare) --rivals;
    if (rivals == 1 || first == Form::needs_no_index) return 0U;
    std::size_t best = 0;
    double fewest = 0;
    for (std::size_t i = 0; i < rivals; ++i) {
      const Siblings::Step& step = *steps[i].second;
      TARN_TRY(const Cost cost, estimate(*step.test, siblings.in_play_for(step)));
      if (i == 0 && first <= Form::keys && cost.is_cheap) break;
      if (i == 0 || cost.rows < fewest) std::tie(best, fewest) = std::pair(i, cost.rows);
    }
    return best;
  }

  Result<Cost> estimate(const ScanFilter& node, InPlay in_play) {
    Cost total;
    for (const ScanFilter& child : node.children) {
      TARN_TRY(const Cost cost, estimate(child, in_play));
      const bool is_first = &child == node.children.data();
      total.rows =
          node.is_all_of() && !is_first ? std::min(total.rows, cost.rows) : total.rows + cost.rows;
      total.is_cheap = total.is_cheap && cost.is_cheap;
    }
    if (!node.is_leaf()) return total;
    std::vector<std::size_t> lookup_of(in_play.size());
    std::vector<RunLookup> lookups = choose_runs(node, in_play, {}, lookup_of);
    if (!lookups.empty()) TARN_CHECK(shards_.estimate(lookups, *node.field, *node.bound));
    for (const RunLookup& lookup : lookups) {
      total.rows += lookup.rows;
      total.is_cheap = total.is_cheap && lookup.bytes <= cheap_lookup_bytes;
    }
    for (std::size_t z = 0; z < in_play.size(); ++z) {
      const bool is_covered = lookup_of[z] != no_lookup && lookups[lookup_of[z]].use->is_usable();
      if (in_play[z] != 0 && !is_covered)
        total.rows += static_cast<double>(answer_.zones[z].range.size());
    }
    return total;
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

  static constexpr std::size_t no_lookup = SIZE_MAX;

  /// Gives each zone in play the first run that can answer for it, other than those of `tried`.
  std::vector<RunLookup> choose_runs(const ScanFilter& test, const InPlay& in_play,
                                     std::span<const RunUse* const> tried,
                                     std::vector<std::size_t>& lookup_of) {
    std::fill(lookup_of.begin(), lookup_of.end(), no_lookup);
    std::vector<RunLookup> lookups;
    IndexedColumn* column = column_of(test);
    if (!column) return lookups;
    lookups.reserve(column->runs.size());
    for (RunUse& use : column->runs) {
      if (!can_answer(use, test) || std::binary_search(tried.begin(), tried.end(), &use)) continue;
      std::uint64_t rows = 0;
      for (std::size_t z = use.first_zone; z < use.end_zone; ++z) {
        if (in_play[z] == 0 || lookup_of[z] != no_lookup) continue;
        lookup_of[z] = lookups.size();
        rows += std::min(in_play[z], unconfined - rows);
      }
      if (rows != 0) lookups.push_back({&use, rows});
    }
    return lookups;
  }

  Result<Matches> ask(const ScanFilter& test, InPlay in_play) {
    Matches matches(in_play.size());
    std::vector<std::size_t> lookup_of(in_play.size());
    // Where a run turns out to be of no use, another kind may cover the same rows.
    for (std::vector<const RunUse*> tried;;) {
      std::vector<RunLookup> lookups = choose_runs(test, in_play, tried, lookup_of);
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
    for_each_key_run(test, [&](const RunUse& use, bool /*leads*/) {
      for (std::size_t z = use.first_zone; z < use.end_zone; ++z) in_play[z] = 0;
    });
    choose_runs(test, in_play, {}, lookup_of);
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

  /// A deferred run skips no file, so a test that should leave some files without a match is looked
  /// up as usual. So is a run that shares its rows with another.
  Status defer(std::vector<RunLookup>& lookups, std::span<const std::size_t> lookup_of) {
    const ScanFilter& test = *rules_.deferral->test;
    if (form_of(test) != Form::ranges) return {};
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

  void report(const IndexedColumn& column) {
    if (column.runs.empty()) return;
    ColumnCoverage& coverage = answer_.columns.emplace_back(ColumnCoverage{column.field});
    for (const RunUse& use : column.runs) {
      const bool is_outdated = use.run->state == RunState::outdated;
      (is_outdated ? coverage.files_outdated : coverage.files_current) += use.run->shards.size();
      if (use.fault && !is_outdated) coverage.unusable.push_back(*use.fault);
      if (use.is_usable()) coverage.usable.emplace_back(use.bucket, use.run->range);
    }
  }

  const ViewState& view_;
  const LoadedFiles* files_;
  const LookupRules& rules_;
  const QueryScope& scope_;
  Fetcher& fetcher_;
  RunProof proof_;
  ShardLookups shards_;
  std::list<IndexedColumn> columns_;
  std::vector<const Field*> keys_;  // the composite ones among those, if they have a run
  IndexAnswer answer_;
};

}  // namespace tarn::inline v1::detail
