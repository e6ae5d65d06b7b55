#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include <tarn/table/column_reader.hpp>

namespace tarn::inline v1::detail {

/// Whether the types hold the same values, which nullability does not affect.
inline bool same_values(const DataType& a, const DataType& b) {
  const auto ours = a.children();
  const auto theirs = b.children();
  return a.kind() == b.kind() && a.length() == b.length() && a.scale() == b.scale() &&
         std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(),
                    [](const Field& x, const Field& y) { return same_values(x.type, y.type); });
}

/// Tells whether runs still describe a column.
class RunJudge {
 public:
  /// The view has a snapshot.
  RunJudge(const ViewState& view, const Field& column, Fetcher& fetcher)
      : view_(view),
        column_(column),
        fetcher_(fetcher),
        locator_(view.table, column.id, &fetcher),
        history_(view.folder(), view.snapshot->id, fetcher) {}

  /// Without data evolution a changed row leaves its file, and sequence numbers may count rows.
  static Result<bool> files_can_outdate(const ViewState& view) {
    return view.schema.schema->options.boolean("data-evolution.enabled", false);
  }

  ColumnLocator& locator() { return locator_; }

  /// Whether the run was built for the column's present type.
  Result<bool> has_present_type(const Run& run) {
    for (const Shard& shard : run.shards) {
      if (source_of(*shard.entry).schema_id >= view_.schema.schema->id) continue;
      if (!type_change_) {
        TARN_TRY(type_change_, last_type_change());
      }
      if (*type_change_ == 0) return true;
      TARN_TRY(const bool seen, history_.has_seen_schema(*shard.entry, *type_change_));
      if (!seen) return false;
    }
    return true;
  }

  /// Raises `last` to the last snapshot that may have changed the column, in the rows that one
  /// whole group has of `range`. A value that its row was born with does not count: any index of
  /// that row has seen it.
  Status note_rewrites(std::span<const DataFileMeta> group, RowRange range,
                       std::optional<std::int64_t>& last) {
    std::int64_t birth = INT64_MAX;
    for (const DataFileMeta& file : group) birth = std::min(birth, file.min_sequence_number);
    for (const DataFileMeta& file : group) {
      if (!overlap(row_range_of(file), range)) continue;
      TARN_TRY(const auto stored, locator_.find(file));
      if (!stored) continue;
      if (stored->sequence == birth && file.file_source == FileSourceKind::append) continue;
      last = std::max(last.value_or(INT64_MIN), stored->sequence);
    }
    return {};
  }

  Result<bool> has_seen(const Run& run, std::optional<std::int64_t> last_rewrite) {
    for (const Shard& shard : run.shards) {
      if (!last_rewrite) break;
      TARN_TRY(const bool seen, history_.has_seen_snapshot(*shard.entry, *last_rewrite));
      if (!seen) return false;
    }
    return true;
  }

  /// Settles the state of a run, given all the live files of its bucket, which may be none.
  Status decide(const Run& run, const TableBucket* bucket) {
    if (run.state != RunState::undecided) return {};
    bool current = bucket && !overlapping(bucket->live_ranges, run.range).empty();
    if (current) {
      TARN_TRY(current, has_present_type(run));
    }
    TARN_TRY(const bool can_outdate, files_can_outdate(view_));
    if (current && can_outdate) {
      std::optional<std::int64_t> last;
      for (const FileGroup& group : groups_overlapping(*bucket, run.range)) {
        TARN_CHECK(note_rewrites(files_of(*bucket, group), run.range, last));
      }
      TARN_TRY(current, has_seen(run, last));
    }
    run.state = current ? RunState::current : RunState::outdated;
    return {};
  }

 private:
  /// The schema that gave the column its present type, or 0 if it never had another.
  Result<std::int64_t> last_type_change() {
    constexpr std::int64_t batch = 16;
    const TableFolder& folder = view_.folder();
    for (std::int64_t id = view_.schema.schema->id; id > 0; --id) {
      if (!folder.known_schema(id - 1)) {
        std::vector<std::int64_t> ids(static_cast<std::size_t>(std::min(id, batch)));
        std::iota(ids.begin(), ids.end(), id - std::ssize(ids));
        TARN_CHECK(folder.fetch_schemas(std::move(ids), fetcher_));
      }
      TARN_TRY(const auto earlier, if_found(folder.schema(id - 1, fetcher_)));
      if (!earlier) return id;
      const Field* before = (*earlier)->find_by_id(column_.id);
      if (!before) break;
      if (!same_values(before->type, column_.type)) return id;
    }
    return 0;
  }

  const ViewState& view_;
  const Field& column_;
  Fetcher& fetcher_;
  ColumnLocator locator_;
  IndexHistory history_;
  std::optional<std::int64_t> type_change_;
};

}  // namespace tarn::inline v1::detail
