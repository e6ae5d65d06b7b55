#pragma once

#include <cstdint>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/table/column_reader.hpp>
#include <tarn/table/declarations.hpp>
#include <tarn/table/detail/run_judge.hpp>

// Which rows a column's global indexes can answer for. Scans, searches and maintenance share this.

namespace tarn::inline v1 {

/// The payloads of one column over one range of row ids. Java divides a large range's keys among
/// several files, which are then searched, kept and retired together. It borrows from its view.
struct IndexRun {
  RowRange range{};  ///< Ids inside the payloads count from `range.first`.
  std::vector<const IndexEntry*> entries{};
  const TableBucket* bucket = nullptr;  ///< Null if the entries' bucket has no live file.
  /// The rows that it answers for: those of `range` in live files of its own bucket.
  RowSet rows{};
  /// Its rows have been compacted, and only that commit's snapshot shows that their values stayed.
  /// Once the snapshot expires the run is outdated, unless maintenance has renewed it.
  bool rests_on_history = false;
};

struct Coverage {
  std::vector<IndexRun> runs{};  ///< Ascending by their first row.
  RowSet covered{};              ///< The rows of `runs`, less ids that partitions share.
  /// Runs that must not be used: their rows are gone, or the column was overwritten or has changed
  /// its type since they were built.
  std::vector<IndexRun> outdated{};
};

/// The indexes of one type on `column`, which is a field of the view's schema or the `index_key` of
/// several. An index on other columns too covers nothing.
inline Result<Coverage> index_coverage(const TableView& view, const Field& column,
                                       std::string_view type) {
  Coverage coverage;
  const auto present = detail::key_with_ids(view.schema().fields, detail::field_ids_of(column));
  if (!view.snapshot() || !present) return coverage;
  const detail::ViewState& state = detail::ViewParts::state(view);
  detail::Fetcher fetcher(view.table().files(), view.table().context());
  detail::RunJudge judge(state, *present, fetcher);
  std::vector<RowRange> covered;
  for (const detail::Run& run : state.runs_of(*present)) {
    if (run.type != type) continue;
    IndexRun out{run.range, {}, view.find_bucket(run.bucket.partition, run.bucket.bucket)};
    for (const detail::Shard& shard : run.shards) out.entries.push_back(shard.entry);
    TARN_CHECK(judge.decide(run, out.bucket));
    const auto live = out.bucket ? detail::ranges_within(out.bucket->live_ranges, run.range)
                                 : detail::RangeList();
    out.rests_on_history = run.rests_on_history;
    out.rows = detail::row_set_of(live);
    const bool current = run.state == detail::RunState::current && !live.empty();
    if (current) covered.insert(covered.end(), live.begin(), live.end());
    (current ? coverage.runs : coverage.outdated).push_back(std::move(out));
  }
  coverage.covered = detail::row_set_of(detail::merged_ranges(std::move(covered)));
  coverage.covered -= detail::shared_rows(view);
  return coverage;
}

/// The rows that `mode` adds to what indexes found.
inline Result<RowSet> unindexed_rows(const TableView& view, const RowSet& covered,
                                     SearchMode mode) {
  if (mode == SearchMode::fast || !view.snapshot()) return RowSet();
  if (mode == SearchMode::detail) return view.live_rows() - covered;
  const auto issued = static_cast<std::uint64_t>(view.snapshot()->next_row_id.value_or(0));
  TARN_CHECK(detail::check_row_set_size(issued, view.table().context().limits));
  // A writer that dropped `nextRowId` must not make rows vanish.
  return (RowSet::first_n(issued) | view.live_rows()) - covered;
}

}  // namespace tarn::inline v1
