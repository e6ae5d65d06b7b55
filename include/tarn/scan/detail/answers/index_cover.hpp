#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/scan/detail/answers/key_projection.hpp>
#include <tarn/scan/detail/answers/part_values.hpp>
#include <tarn/scan/detail/answers/planned_rows.hpp>

namespace tarn::inline v1::detail {

/// A current run whose keys can be walked, and the rows of a plan that it speaks for.
struct CoveringRun {
  struct Piece {
    RowRange ids;
    Part* part;
  };

  PlannedBranch* branch;
  const Field* field;  ///< Its key, which may be composite.
  RunUse use;
  const KeyProjection* projection = nullptr;  ///< For a composite key.
  bool is_declined = false;
  std::optional<std::uint64_t> bytes{};  ///< About what a walk of all the wanted keys reads.
  std::vector<Piece> pieces{};           ///< Ascending.
  /// How many rows the pieces select. A walk through the keys counts them down, and stops at 0.
  std::uint64_t rows = 0;
  bool is_whole = false;  ///< Every id that it holds is selected.

  /// The piece that has a row id, or null if none has.
  const Piece* piece_of(std::uint64_t id) const {
    const auto found = std::partition_point(
        pieces.begin(), pieces.end(), [&](const Piece& piece) { return piece.ids.last < id; });
    return found != pieces.end() && found->ids.first <= id ? &*found : nullptr;
  }

  bool selects(std::uint64_t id) const {
    const Piece* piece = piece_of(id);
    return piece && piece->part->rows().contains(id - *piece->part->group->first_row_id);
  }
};

/// Some selected rows of one part that all have one value.
struct EqualRows {
  std::optional<Key> value;  ///< Nothing stands for NULL.
  Part* part;
  RowSelection rows;
};

/// Chooses the parts whose values of one column, or of the `index_key` of several, can be taken
/// from global indexes. Those parts are *covered*, and reading their indexes' keys is a *walk*. A
/// part is covered only if it is exact, and current runs have all of its ids.
class IndexCover {
 public:
  using PartTest = std::function<bool(const Part&)>;

  IndexCover(PlannedRows& planned, const Field& column, Sorting sorting = Sorting::first_column)
      : planned_(planned), column_(column), sorting_(sorting) {
    const ScanFilter* test = required_test(planned.branches().front().query.setup.filter, column);
    has_test_ = test != nullptr;
    test_ = {Filter::Kind::column, column.name,
             test ? test->values() : ColumnFilter(KeyRanges::all(), /*matches_null=*/true)};
  }

  /// Covers as many as it can of the parts for which `is_wanted` holds, provided that a walk which
  /// stops after `limit` rows should cost less than reading them. Call it again if a run then turns
  /// out to be unusable.
  Status choose(const PartTest& is_wanted, std::uint64_t limit) {
    const auto is_candidate = [&](const Part& part) {
      return part.is_exact() && !part.is_idle() && is_wanted(part);
    };
    if (std::any_of(planned_.parts.begin(), planned_.parts.end(), is_candidate) &&
        !std::exchange(has_sought_runs_, true)) {
      for (PlannedBranch& branch : planned_.branches()) TARN_CHECK(find_runs(branch));
    }
    for (bool has_changed = true; has_changed;) {
      assign(is_candidate);
      TARN_TRY(has_changed, decline_costly(limit));
      if (has_changed) continue;
      // A walk applies a deferred test as it goes. The parts that it does not cover are read by the
      // host, so their selections must have that test applied.
      TARN_TRY(has_changed, planned_.apply_deferred([&](const Part& part) {
        return !part.is_dropped && is_wanted(part) && !covers(part);
      }));
    }
    return {};
  }

  /// Use this in place of `choose`, before anything is planned. It covers every row of the wanted
  /// buckets' runs, even if the row is deleted or the run outdated, so a walk then gives only a
  /// guess.
  Status choose_unproven() {
    for (PlannedBranch& branch : planned_.branches()) {
      const auto is_wanted = [&](const Run& run) {
        return branch.query.scope.wants_bucket(run.bucket);
      };
      if (const Field* field = field_in(branch, column_))
        TARN_CHECK(add_runs(branch, {field}, is_wanted));
    }
    for (CoveringRun& run : runs_) {
      run.rows = run.use.run->range.size();
      run.is_whole = true;
      if (run.use.is_usable()) chosen_.push_back(&run);
    }
    return {};
  }

  /// Counts the covered rows again, after a walk has narrowed the covered parts.
  void recount() {
    const std::vector<bool> covered = covered_;
    assign([&](const Part& part) { return covered[part.number] && !part.rows().empty(); });
  }

  bool covers(const Part& part) const { return covered_[part.number]; }
  std::span<CoveringRun* const> runs() const { return chosen_; }
  /// The values that a row of the result may have.
  const Filter& test() const { return test_; }

  /// Whether a chosen run has turned out to be unusable, so that what was walked is incomplete.
  bool is_broken() const {
    return std::any_of(chosen_.begin(), chosen_.end(),
                       [](const CoveringRun* run) { return !run->use.is_usable(); });
  }

  /// Looks up `values` of the column in `runs`, in one batch for each key of each branch.
  using Ask = Status (ShardLookups::*)(std::span<RunLookup>, const Field&, const Filter&);
  Result<std::vector<RunLookup>> look_up(std::span<CoveringRun* const> runs, Ask ask,
                                         const ColumnFilter& values) {
    std::vector<RunLookup> lookups;
    for (CoveringRun* run : runs) lookups.push_back({&run->use});
    for (std::size_t first = 0, end = 0; first < runs.size(); first = end) {
      const CoveringRun& run = *runs[first];
      while (end < runs.size() && runs[end]->branch == run.branch && runs[end]->field == run.field)
        ++end;
      const Filter test = run.projection ? run.projection->filter_with(values)
                                         : Filter{Filter::Kind::column, column_.name, values};
      TARN_CHECK((run.branch->shards.*ask)(std::span(lookups).subspan(first, end - first),
                                           *run.field, test));
    }
    return lookups;
  }

  /// The covered rows that are NULL. Call it at most once for each choice.
  Result<std::vector<EqualRows>> null_rows() {
    std::vector<EqualRows> out;
    if (!test_.values.matches_null() || is_composite_key(column_)) return out;
    TARN_TRY(const auto lookups,
             look_up(chosen_, &ShardLookups::query, ColumnFilter({}, /*matches_null=*/true)));
    for (std::size_t i = 0; i < lookups.size(); ++i) {
      CoveringRun& run = *chosen_[i];
      const Match& nulls = lookups[i].match;
      if (run.use.is_usable() && !nulls.is_exact())
        run.use.fault = {run.use.run->shards[0].path, "it cannot list its NULL rows"};
      if (!run.use.is_usable() || nulls.is_empty()) continue;
      for (const auto& [ids, part] : run.pieces) {
        const Context& context = run.branch->context();
        const auto start = static_cast<std::int64_t>(ids.first - *part->group->first_row_id);
        RowSet found = rows_from(nulls.rows(), ids.first - run.use.run->range.first, ids.size());
        RowSelection rows =
            part->rows().intersect(RowSelection::of(part->rows().row_count(), found.shifted(start),
                                                    Polarity::selected, context),
                                   context);
        run.rows -= std::min(run.rows, rows.count());
        if (!rows.empty()) out.push_back({std::nullopt, part, std::move(rows)});
      }
    }
    return out;
  }

 private:
  /// An index key that has the wanted values.
  struct KeySource {
    const Field* key;
    const KeyProjection* projection = nullptr;
  };

  /// The keys that could supply the values, best first. The column's own indexes go before a
  /// composite key, unless the filter would shorten a walk of the composite key.
  std::vector<KeySource> sources_of(const PlannedBranch& branch) {
    std::vector<KeySource> sources;
    if (const Field* field = field_in(branch, column_)) sources.push_back({field});
    for (const Field& key : branch.query.state.composite_keys()) {
      auto projection = KeyProjection::of(key, column_, branch.query.setup.filter, sorting_);
      if (!projection) continue;
      const bool goes_first = projection->tests_others && !projection->must_sort;
      sources.insert(goes_first ? sources.begin() : sources.end(),
                     {&key, &projections_.emplace_back(*std::move(projection))});
    }
    return sources;
  }

  /// Adds the runs of the kinds that list their keys, as far as `is_wanted`.
  Status add_runs(PlannedBranch& branch, const KeySource& source,
                  const std::function<Result<bool>(const Run&)>& is_wanted) {
    const TableQuery& query = branch.query;
    TARN_TRY(const bool enabled, query.options().boolean("global-index.enabled", true));
    if (!enabled || !query.view.schema().primary_keys.empty()) return {};
    for (const IndexKind& kind : query.kinds().all()) {
      const bool lists_keys =
          source.projection ? kind.is_composite : !kind.is_composite && kind.key_bounds;
      if (!kind.open || !lists_keys) continue;
      for (const Run& run : query.state.runs_of(*source.key)) {
        if (run.type != kind.name) continue;
        TARN_TRY(const bool wanted, is_wanted(run));
        if (!wanted) continue;
        runs_.push_back(
            {&branch, source.key, PlannedRows::use_of(branch, run, kind), source.projection});
      }
    }
    return {};
  }

  /// Adds the runs that have some planned rows, and has them judged.
  Status find_runs(PlannedBranch& branch) {
    const LoadedFiles* files = ViewParts::files(branch.query.view);
    for (const KeySource& source : sources_of(branch)) {
      RunJudge judge(branch.query.state, *source.key, branch.query.fetcher);
      TARN_CHECK(add_runs(branch, source, [&](const Run& run) -> Result<bool> {
        const BucketParts& bucket = planned_.bucket_of(branch, run.bucket);
        if (!bucket.are_disjoint || bucket.within(run.range).empty()) return false;
        if (files) TARN_CHECK(judge.decide(run, files->find(run.bucket)));
        if (run.state == RunState::undecided) branch.proof.add(*source.key, run);
        return true;
      }));
    }
    return branch.shards.await_proof();
  }

  /// Gives each id to the first run that has it, and then keeps the parts that lack none.
  void assign(const PartTest& is_candidate) {
    std::vector<std::uint64_t> ids_held(planned_.parts.size());
    std::map<const BucketParts*, RangeList> taken;
    for (CoveringRun& run : runs_) {
      run.pieces.clear();
      if (run.is_declined || !run.use.is_usable()) continue;
      const RowRange range = run.use.run->range;
      const BucketParts& bucket = planned_.bucket_of(*run.branch, run.use.run->bucket);
      RangeList& before = taken[&bucket];
      for (const RowRange own : ranges_without({range}, before)) {
        for (Part* part : bucket.within(own)) {
          if (!is_candidate(*part)) continue;
          run.pieces.push_back({intersection(own, part->row_ids()), part});
          ids_held[part->number] += run.pieces.back().ids.size();
        }
      }
      if (before.empty() || before.back().first <= range.first) {
        extend(before, range);
      } else {
        before.push_back(range);
        before = merged_ranges(std::move(before));
      }
    }
    covered_.assign(ids_held.size(), false);
    for (const Part& part : planned_.parts) {
      covered_[part.number] =
          ids_held[part.number] != 0 && ids_held[part.number] == part.rows().row_count();
    }
    chosen_.clear();
    for (CoveringRun& run : runs_) {
      std::erase_if(run.pieces, [&](const auto& piece) { return !covers(*piece.part); });
      run.rows = 0;
      for (const auto& [ids, part] : run.pieces) run.rows += part->count_in(ids);
      run.is_whole = run.use.run->is_dense && run.rows == run.use.run->range.size();
      if (run.rows != 0) chosen_.push_back(&run);
    }
  }

  /// Drops the runs that cost more to walk than their rows cost to read. The selected rows are
  /// assumed to be spread evenly over the keys, so a limit saves the same share of each run's
  /// bytes, unless its keys must all be read to be sorted.
  Result<bool> decline_costly(std::uint64_t limit) {
    double selected = 0;
    for (const CoveringRun* run : chosen_) selected += static_cast<double>(run->rows);
    const double share = std::min(1.0, static_cast<double>(limit) / std::max(selected, 1.0));
    const auto cost_of = [&](const CoveringRun& run) {
      double bytes = 0;
      for (const Shard& shard : run.use.run->shards)
        bytes += static_cast<double>(shard.entry->file_size);
      if (run.bytes) bytes = static_cast<double>(*run.bytes);
      return run.projection && run.projection->must_sort ? bytes : std::ceil(share * bytes);
    };
    const auto is_costly = [&](const CoveringRun& run) {
      return !is_worth_reading(static_cast<std::uint64_t>(std::min(cost_of(run), 1e18)), run.rows);
    };
    const auto budget = planned_.branches().front().query.lookup_budget();
    // The size of its files is enough to tell that a run is cheap, and spares opening it.
    std::vector<CoveringRun*> unsure;
    for (CoveringRun* run : chosen_) {
      if ((has_test_ || run->projection) && !run->bytes && (budget || is_costly(*run)))
        unsure.push_back(run);
    }
    TARN_TRY(const auto lookups, look_up(unsure, &ShardLookups::estimate, test_.values));
    for (std::size_t i = 0; i < unsure.size(); ++i) unsure[i]->bytes = lookups[i].bytes;
    double total = 0;
    for (CoveringRun* run : chosen_) {
      run->is_declined = is_costly(*run);
      if (!run->is_declined) total += cost_of(*run);
    }
    bool has_changed = is_broken();
    for (CoveringRun* run : chosen_) {
      run->is_declined |= budget && total > static_cast<double>(*budget);
      has_changed |= run->is_declined;
    }
    return has_changed;
  }

  PlannedRows& planned_;
  const Field& column_;
  Sorting sorting_;
  Filter test_;
  bool has_test_ = false;
  bool has_sought_runs_ = false;
  std::list<KeyProjection> projections_;
  std::list<CoveringRun> runs_;  // by branch, with the kinds that come first in front
  std::vector<CoveringRun*> chosen_;
  std::vector<bool> covered_;  // by the number of the part
};

}  // namespace tarn::inline v1::detail
