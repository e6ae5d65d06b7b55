#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/merge/detail/split_merge.hpp>
#include <tarn/merge/row_combiner.hpp>

namespace tarn::inline v1 {

/// The records of a split's overlapping files, key by key. It has one owner.
class RecordStream {
 public:
  /// The rest of the split: the rows of the files that overlap no other. It needs no merge, and
  /// selects nothing from the files whose records `next` gives.
  const SplitPlan& plan() const { return state_->plan; }

  /// Whether any files overlap. If not, `next` has nothing to give.
  bool has_records() const { return !state_->sections.empty(); }

  /// The next keys, ascending, or none at the end. They last until the next call. Each file's
  /// positions ascend too, so one pass over each file finds the values. An error is final.
  Result<std::span<const KeyRecords>> next() {
    State& state = *state_;
    if (state.status) state.status = state.advance();
    if (!state.status) return state.status.error();
    return std::span<const KeyRecords>(state.keys);
  }

  /// Makes rows of these records by the table's `partial-update` or `aggregation`. `columns` are
  /// fields of the present schema. An aggregate function that they need and tarn lacks is refused.
  Result<RowCombiner> combiner(Schema columns) const {
    const detail::MergeSetup& query = *state_->query;
    return RowCombiner::create(std::move(columns), *query.table, query.options, query.rules);
  }

 private:
  friend class SplitMerger;

  struct State {
    Status advance() {
      keys.clear();
      for (; section < sections.size(); ++section, merge.reset()) {
        if (!merge) merge.emplace(sections[section], query->rules, *reader, context);
        TARN_TRY(const bool has_window, merge->advance());
        if (!has_window) continue;
        list_window();
        break;
      }
      return {};
    }

    void list_window() {
      std::size_t most = 0;
      for (std::size_t i = 0; i < merge->key_count(); ++i) most += merge->key(i).size();
      records.resize(most);
      MergeRecord* out = records.data();
      for (std::size_t i = 0; i < merge->key_count(); ++i) {
        const auto entries = merge->in_merge_order(merge->key(i));
        keys.push_back({{out, entries.size()}, merge->key(i).size() > 1});
        for (const detail::WindowEntry& entry : entries) {
          const detail::RunCursor& run = merge->cursor(entry.run);
          *out++ = {run.position(entry.index), run.file().place, run.kind(entry.index)};
        }
      }
    }

    std::shared_ptr<const detail::MergeSetup> query;
    KeyReader* reader = nullptr;
    Context context;
    SplitPlan plan;
    std::vector<detail::MergeSection> sections;
    std::size_t section = 0;
    std::optional<detail::SectionMerge> merge;  // of that section
    std::vector<MergeRecord> records;
    std::vector<KeyRecords> keys;
    Status status;
  };

  RecordStream() = default;

  std::unique_ptr<State> state_ = std::make_unique<State>();
};

}  // namespace tarn::inline v1
