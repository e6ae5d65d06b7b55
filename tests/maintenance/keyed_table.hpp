#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "maintenance/model_table.hpp"
#include "support/recording_files.hpp"

namespace tarn::test {

/// A table at `/t` whose columns `k` and `j` are distinct and shuffled, so that statistics prune
/// nothing and a key may be in any shard. Values follow from row ids, so it has no data files.
class KeyedTable : public TableWriter, public ColumnReader {
 public:
  static constexpr std::int64_t modulus = 1'000'003;

  /// Blocks are small, so that a shard of a few hundred rows takes two reads, as a real one does.
  KeyedTable(FileSystem& files, const Options& options)
      : TableWriter(files, "/t", "k BIGINT, j BIGINT, p INT", with_small_blocks(options), {"p"}) {}

  static std::int64_t k_of(std::uint64_t row) {
    return static_cast<std::int64_t>(row * 618'031 % modulus);
  }
  static std::int64_t j_of(std::uint64_t row) {
    return static_cast<std::int64_t>(row * 414'217 % modulus);
  }

  /// One commit, with files for the partitions from `first` on.
  void append(std::int32_t first, std::int32_t partitions, int files_each, std::uint64_t rows) {
    std::vector<Change> changes;
    for (std::int32_t p = first; p < first + partitions; ++p) {
      for (int i = 0; i < files_each; ++i) changes.push_back({new_file(rows), partition(p)});
    }
    commit(std::move(changes));
  }

  void index(IndexFamilies families = {scalar_family()}) {
    ok(maintain(table(), {std::move(families), this}));
  }

  Status read(const Field& column, const ColumnSlice& slice, ArrowArrayStream* out) override {
    std::vector<std::int64_t> values;
    for (std::uint64_t row = slice.rows.first; row <= slice.rows.last; ++row) {
      values.push_back(column.name == "k" ? k_of(row) : j_of(row));
    }
    *out = stream_of({TestArray::numbers("l", values)});
    return {};
  }

 private:
  static Options with_small_blocks(const Options& options) {
    return detail::overlaid(
        {{"btree-index.block-size", "256 b"}, {"btree-index.read-buffer-size", "512 b"}}, options);
  }
};

/// All that a `TablePlanner` gave.
struct Planned {
  RowSet selected;
  RowSet unfiltered;  ///< Those of them that the plan says need no filter.
  std::vector<PlannedSplit> splits;
  PlanSummary summary;
};

inline Result<Planned> plan_all(const SnapshotView& view, const Query& query,
                                const Context& context = {}) {
  TARN_TRY(TablePlanner planner, TablePlanner::create(view, query, context));
  Planned out;
  while (true) {
    TARN_TRY(std::optional<PlannedSplit> next, planner.next());
    if (!next) break;
    for (const GroupPlan& group : next->plan.groups) {
      if (!group.first_row_id) continue;
      const RowSet rows =
          group.rows.to_row_set().shifted(static_cast<std::int64_t>(*group.first_row_id));
      out.selected |= rows;
      if (!next->plan.files[group.files[0]].needs_filter) out.unfiltered |= rows;
    }
    out.splits.push_back(*std::move(next));
  }
  out.summary = planner.summary();
  return out;
}

inline Planned plan_where(const SnapshotView& view, const Predicate& where,
                          const Context& context = {}) {
  return ok(plan_all(view, {.where = where}, context));
}

}  // namespace tarn::test
