#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/index/registry.hpp>
#include <tarn/scan/detail/query_scope.hpp>
#include <tarn/scan/detail/shard_lookups.hpp>
#include <tarn/scan/detail/siblings.hpp>

namespace tarn::inline v1::detail {

using CompositeKeys = std::span<const Field* const>;

/// In `InPlay`, a zone in which no earlier test has ruled out a row.
inline constexpr std::uint64_t unconfined = UINT64_MAX;
/// In the `lookup_of` of `choose_runs`, a zone that no run was chosen for.
inline constexpr std::size_t no_lookup = SIZE_MAX;

/// The runs of a filter's columns, and the zones that their ends cut the row ids into. It fills in
/// the buckets, zones and coverage of an `IndexAnswer`, and opens no payload.
class ZonedRuns {
 public:
  /// `files` is null unless the view has listed them all. If it is null, `proof` is given the runs
  /// that may be outdated.
  ZonedRuns(const ViewState& view, const LoadedFiles* files, const IndexKinds& kinds,
            const QueryScope& scope, RunProof& proof, Fetcher& fetcher, IndexAnswer& answer)
      : view_(view),
        files_(files),
        kinds_(kinds),
        scope_(scope),
        proof_(proof),
        fetcher_(fetcher),
        answer_(answer) {}

  Status gather(std::span<const ScanFilter* const> tests) {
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
    return {};
  }

  /// Those that have a run, and a column that is tested.
  CompositeKeys composite_keys() const { return keys_; }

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

  void report_coverage() {
    for (const IndexedColumn& column : columns_) report(column);
  }

 private:
  struct IndexedColumn {
    const Field* field;  ///< Or a composite key.
    /// Of the wanted buckets, in the order that the registry lists their kinds.
    std::vector<RunUse> runs{};
  };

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
    for (const IndexKind& kind : kinds_.all()) {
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
  const IndexKinds& kinds_;
  const QueryScope& scope_;
  RunProof& proof_;
  Fetcher& fetcher_;
  IndexAnswer& answer_;
  std::list<IndexedColumn> columns_;
  std::vector<const Field*> keys_;
};

}  // namespace tarn::inline v1::detail
