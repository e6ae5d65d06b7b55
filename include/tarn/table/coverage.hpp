#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <tarn/table/column_reader.hpp>
#include <tarn/table/declarations.hpp>
#include <tarn/table/detail/provenance.hpp>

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
};

struct Coverage {
  std::vector<IndexRun> runs{};  ///< Ascending by their first row.
  RowSet covered{};              ///< The rows of `runs`.
  /// Runs that must not be used: their rows are gone, or the column was overwritten or has changed
  /// its type since they were built.
  std::vector<IndexRun> outdated{};
};

namespace detail {

inline bool indexes_only(const IndexEntry& entry, std::int32_t field_id) {
  return entry.global && entry.global->field_id == field_id &&
         entry.global->extra_field_ids.empty();
}

/// Whether the types hold the same values, which nullability does not affect.
inline bool same_values(const DataType& a, const DataType& b) {
  const auto ours = a.children();
  const auto theirs = b.children();
  return a.kind() == b.kind() && a.length() == b.length() && a.scale() == b.scale() &&
         std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(),
                    [](const Field& x, const Field& y) { return same_values(x.type, y.type); });
}

/// The schema that gave `column` its present type, if it ever had another.
inline Result<std::optional<std::int64_t>> last_type_change(const TableView& view,
                                                            const Field& column) {
  for (std::int64_t id = view.schema().id; id > 0; --id) {
    TARN_TRY(const auto earlier, if_found(view.table().schema(id - 1)));
    if (!earlier) return id;
    const Field* before = (*earlier)->find_by_id(column.id);
    if (!before) break;
    if (!same_values(before->type, column.type)) return id;
  }
  return std::nullopt;
}

/// Tells whether runs still describe a column.
class RunJudge {
 public:
  RunJudge(const TableView& view, const Field& column, std::optional<std::int64_t> type_change,
           bool data_evolution)
      : locator_(view.table(), column.id),
        history_(view.table(), view.snapshot()->id),
        type_change_(type_change),
        data_evolution_(data_evolution) {}

  Result<bool> is_current(const IndexRun& run) {
    if (run.rows.empty()) return false;
    TARN_TRY(const auto rewritten, last_rewrite(run));
    for (const IndexEntry* entry : run.entries) {
      if (type_change_) {
        TARN_TRY(const bool seen, history_.has_seen_schema(*entry, *type_change_));
        if (!seen) return false;
      }
      if (rewritten) {
        TARN_TRY(const bool seen, history_.has_seen_snapshot(*entry, *rewritten));
        if (!seen) return false;
      }
    }
    return true;
  }

 private:
  /// The last snapshot that may have changed the column in the run's rows, unless every value is
  /// still the one that its row was born with, which any index of that row has seen.
  Result<std::optional<std::int64_t>> last_rewrite(const IndexRun& run) {
    // Without data evolution a changed row leaves its file, and sequence numbers may count rows.
    if (!data_evolution_) return std::nullopt;
    std::optional<std::int64_t> last;
    for (const FileGroup& group : groups_overlapping(*run.bucket, run.range)) {
      const auto files = files_of(*run.bucket, group);
      std::int64_t birth = INT64_MAX;
      for (const DataFileMeta& file : files) birth = std::min(birth, file.min_sequence_number);
      for (const DataFileMeta& file : files) {
        if (!overlap(row_range_of(file), run.range)) continue;
        TARN_TRY(const auto stored, locator_.find(file));
        if (!stored) continue;
        if (stored->sequence == birth && file.file_source == FileSourceKind::append) continue;
        last = std::max(last.value_or(INT64_MIN), stored->sequence);
      }
    }
    return last;
  }

  ColumnLocator locator_;
  IndexHistory history_;
  std::optional<std::int64_t> type_change_;
  bool data_evolution_;
};

inline std::vector<IndexRun> runs_of(const TableView& view, std::int32_t field_id,
                                     std::string_view type) {
  std::map<std::tuple<std::uint64_t, std::uint64_t, const TableBucket*>, IndexRun> by_range;
  for (const IndexEntry& entry : view.indexes()) {
    if (entry.type != type || !indexes_only(entry, field_id)) continue;
    const RowRange range = entry.global->rows;
    const TableBucket* bucket = view.find_bucket(entry.partition, entry.bucket);
    IndexRun& run = by_range[{range.first, range.last, bucket}];
    if (run.entries.empty()) {
      run = {range, {}, bucket};
      if (bucket) run.rows = row_set_of(ranges_within(bucket->live_ranges, range));
    }
    run.entries.push_back(&entry);
  }
  std::vector<IndexRun> runs;
  runs.reserve(by_range.size());
  for (auto& [key, run] : by_range) runs.push_back(std::move(run));
  return runs;
}

}  // namespace detail

/// The single-column indexes of one type on `column`, a field of the view's schema. Entries with a
/// composite key cover nothing.
inline Result<Coverage> index_coverage(const TableView& view, const Field& column,
                                       std::string_view type) {
  Coverage coverage;
  std::vector<IndexRun> runs = detail::runs_of(view, column.id, type);
  if (runs.empty()) return coverage;
  TARN_TRY(const auto type_change, detail::last_type_change(view, column));
  TARN_TRY(const bool data_evolution,
           view.schema().options.boolean("data-evolution.enabled", false));
  detail::RunJudge judge(view, column, type_change, data_evolution);
  std::vector<RowRange> covered;
  for (IndexRun& run : runs) {
    TARN_TRY(const bool current, judge.is_current(run));
    if (current) {
      const auto live = detail::ranges_within(run.bucket->live_ranges, run.range);
      covered.insert(covered.end(), live.begin(), live.end());
    }
    (current ? coverage.runs : coverage.outdated).push_back(std::move(run));
  }
  coverage.covered = detail::row_set_of(detail::merged_ranges(std::move(covered)));
  return coverage;
}

/// The rows that `mode` adds to what indexes found.
inline Result<RowSet> unindexed_rows(const TableView& view, const RowSet& covered,
                                     SearchMode mode) {
  if (mode == SearchMode::fast || !view.snapshot()) return RowSet();
  if (mode == SearchMode::detail) return view.live_rows() - covered;
  const auto issued = static_cast<std::uint64_t>(view.snapshot()->next_row_id.value_or(0));
  TARN_CHECK(detail::check_row_count(issued, view.table().context().limits));
  // A writer that dropped `nextRowId` must not make rows vanish.
  return (RowSet::first_n(issued) | view.live_rows()) - covered;
}

}  // namespace tarn::inline v1
