#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <numeric>
#include <optional>
#include <span>
#include <vector>

#include <tarn/table/column_reader.hpp>
#include <tarn/table/detail/compaction_history.hpp>

namespace tarn::inline v1::detail {

/// Whether the types hold the same values, which nullability does not affect.
inline bool same_values(const DataType& a, const DataType& b) {
  const auto ours = a.children();
  const auto theirs = b.children();
  return a.kind() == b.kind() && a.length() == b.length() && a.scale() == b.scale() &&
         std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end(),
                    [](const Field& x, const Field& y) { return same_values(x.type, y.type); });
}

/// When some files may have changed a column, in the rows of one run.
struct Rewrites {
  std::optional<std::int64_t> last{};
  /// Files that claim a change in the snapshot of their key, but may only have carried values over.
  std::multimap<std::int64_t, CompactedFile> compacted{};
};

/// Tells whether runs still describe a column, or every column of a composite key.
class RunJudge {
 public:
  /// The view has a snapshot.
  RunJudge(const ViewState& view, const Field& key, Fetcher& fetcher)
      : view_(view),
        key_(key),
        fetcher_(fetcher),
        history_(view.folder(), view.snapshot->id, fetcher),
        compactions_(view, fetcher) {
    for (const Field& column : key_columns(key))
      locators_.emplace_back(view.table, column.id, &fetcher);
  }

  /// Without data evolution a changed row leaves its file, and sequence numbers may count rows.
  static Result<bool> files_can_outdate(const ViewState& view) {
    return view.schema.schema->options.boolean("data-evolution.enabled", false);
  }

  const Field& key() const { return key_; }

  /// Whether `file` has a column of the key that was changed after `snapshot_id`.
  Result<bool> is_written_after(const DataFileMeta& file, std::optional<std::int64_t> snapshot_id) {
    for (ColumnLocator& locator : locators_) {
      TARN_TRY(const auto stored, locator.find(file));
      if (stored && stored->sequence > snapshot_id) return true;
    }
    return false;
  }

  /// Whether the run was built for the present types.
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

  /// Adds what one whole group may have changed in the run's rows.
  Status note_rewrites(std::span<const DataFileMeta> group, const Run& run, Rewrites& out) {
    return note_rewrites(group, run, view_.snapshot->id, out);
  }

  /// Whether the run was built after every change. A compacted file that seems too new is replaced
  /// by its inputs, so the verdict is the one that the run would get without that compaction.
  Result<bool> has_seen(const Run& run, Rewrites rewrites) {
    for (bool looked_back = false;; looked_back = true) {
      TARN_TRY(const bool seen, has_seen_snapshot(run, rewrites.last));
      if (!seen) return false;
      std::optional<std::int64_t> claimed;
      if (!rewrites.compacted.empty()) claimed = rewrites.compacted.rbegin()->first;
      TARN_TRY(const bool seen_all, has_seen_snapshot(run, claimed));
      if (seen_all) {
        run.rests_on_history = looked_back;
        return true;
      }
      const auto newest = rewrites.compacted.extract(std::prev(rewrites.compacted.end()));
      TARN_TRY(const auto inputs, compactions_.inputs_of(run.bucket, newest.mapped()));
      if (!inputs) return false;
      for (std::span<const DataFileMeta> rest(inputs->files); !rest.empty();) {
        const std::size_t count = first_group(rest, row_range_of).second;
        TARN_CHECK(note_rewrites(rest.first(count), run, inputs->snapshot_id - 1, rewrites));
        rest = rest.subspan(count);
      }
    }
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
      Rewrites rewrites;
      for (const FileGroup& group : groups_overlapping(*bucket, run.range)) {
        TARN_CHECK(note_rewrites(files_of(*bucket, group), run, rewrites));
      }
      TARN_TRY(current, has_seen(run, std::move(rewrites)));
    }
    run.state = current ? RunState::current : RunState::outdated;
    return {};
  }

 private:
  /// `group` was live in the snapshot `live_at`. A value that its row was born with does not count:
  /// any index of that row has seen it.
  Status note_rewrites(std::span<const DataFileMeta> group, const Run& run, std::int64_t live_at,
                       Rewrites& out) {
    std::map<const DataFileMeta*, std::int64_t> compacted;
    for (ColumnLocator& locator : locators_) {
      TARN_TRY(const auto change, last_change(group, run, locator));
      if (change && change->compacted) {
        std::int64_t& last = compacted.try_emplace(change->compacted, INT64_MIN).first->second;
        last = std::max(last, change->snapshot_id);
      } else if (change) {
        out.last = std::max(out.last.value_or(INT64_MIN), change->snapshot_id);
      }
    }
    for (const auto& [file, last] : compacted) {
      out.compacted.emplace(last, CompactedFile{file->file_name, row_range_of(*file),
                                                file->max_sequence_number, live_at});
    }
    return {};
  }

  struct Change {
    std::int64_t snapshot_id;
    const DataFileMeta* compacted;  ///< If not null, this file may only have carried values over.
  };

  /// Of one column. Nothing if the run is known to have seen it.
  static Result<std::optional<Change>> last_change(std::span<const DataFileMeta> group,
                                                   const Run& run, ColumnLocator& locator) {
    std::int64_t birth = INT64_MAX;
    for (const DataFileMeta& file : group) birth = std::min(birth, file.min_sequence_number);
    std::size_t holders = 0;
    const DataFileMeta* holder = nullptr;
    std::optional<std::int64_t> last;
    for (const DataFileMeta& file : group) {
      if (!overlap(row_range_of(file), run.range)) continue;
      TARN_TRY(const auto stored, locator.find(file));
      if (!stored) continue;
      ++holders;
      holder = &file;
      if (stored->sequence == birth && file.file_source == FileSourceKind::append) continue;
      last = std::max(last.value_or(INT64_MIN), stored->sequence);
    }
    if (!last || (run.source && *last <= *run.source)) return std::nullopt;
    // Beside another holder, a compacted file might hide values that were not among its inputs.
    // Paimon 2.0.0 marks one as appended, but only a compaction gives a file several sequence
    // numbers.
    const bool is_carried =
        holders == 1 && (holder->file_source == FileSourceKind::compact ||
                         holder->min_sequence_number != holder->max_sequence_number);
    return Change{*last, is_carried ? holder : nullptr};
  }

  Result<bool> has_seen_snapshot(const Run& run, std::optional<std::int64_t> id) {
    for (const Shard& shard : run.shards) {
      if (!id) break;
      TARN_TRY(const bool seen, history_.has_seen_snapshot(*shard.entry, *id));
      if (!seen) return false;
    }
    return true;
  }

  /// The last schema that gave a column of the key its present type, or 0 if none had another.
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
      bool has_any = false;
      for (const Field& column : key_columns(key_)) {
        const Field* before = (*earlier)->find_by_id(column.id);
        if (before && !same_values(before->type, column.type)) return id;
        has_any = has_any || before;
      }
      if (!has_any) break;
    }
    return 0;
  }

  const ViewState& view_;
  const Field& key_;
  Fetcher& fetcher_;
  std::vector<ColumnLocator> locators_;
  IndexHistory history_;
  CompactionHistory compactions_;
  std::optional<std::int64_t> type_change_;
};

}  // namespace tarn::inline v1::detail
