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

#include <tarn/scan/detail/answers/index_cover.hpp>
#include <tarn/scan/detail/answers/projected_cursor.hpp>
#include <tarn/types/value_order.hpp>

namespace tarn::inline v1::detail {

/// Selected rows of one run that have one key. Other entries may have the same key.
struct ShardEntry {
  Datum key;
  /// Only in a walk with no order. If not null, it is the key of each row, in place of `key`.
  const Datum* keys = nullptr;
  std::uint64_t count = 0;
  std::span<const std::uint64_t> ids{};  ///< From the run's first, if they were asked for.
  CoveringRun* run = nullptr;
};

/// Walks the keys of the covered rows that are not NULL, through all the shards of a cover. In an
/// ordered walk, a shard is not opened until its first key is due.
class ShardMerge {
 public:
  struct Rules {
    std::optional<ValueOrder> order{};  ///< Absent: one shard after another.
    bool with_ids = true;
    std::uint64_t limit = UINT64_MAX;  ///< About how many rows will be taken.
  };

  ShardMerge(IndexCover& cover, const Rules& rules) : cover_(cover), rules_(rules) {}

  /// With `opens_all`, it finds at once which runs are unusable, as far as that can be known
  /// without walking them.
  Status start(bool opens_all) {
    if (cover_.test().values.ranges().empty()) return {};
    for (CoveringRun* run : cover_.runs()) {
      for (std::size_t i = 0; i < run->use.run->shards.size() && run->use.is_usable(); ++i)
        TARN_CHECK(add_shard(*run, i));
    }
    if (rules_.order) {
      std::sort(walks_.begin(), walks_.end(), [&](const Walk& a, const Walk& b) {
        return rules_.order->before(a.first_key, b.first_key);
      });
    }
    if (opens_all) TARN_CHECK(open(walks_, /*probes=*/true));
    is_broken_ = cover_.is_broken();
    return {};
  }

  /// Valid until the next call. Null at the end, or once the cover is broken.
  Result<const ShardEntry*> next() {
    while (!is_broken_) {
      if (current_) {
        TARN_TRY(const bool has_more, advance(*current_));
        if (!has_more) {
          std::exchange(current_, nullptr)->end();
          continue;
        }
        if (!heap_.empty() && is_before(heap_.front()->entry.key, current_->entry.key))
          current_ = replace_first(current_);
      }
      if (begun_ < walks_.size() && is_due(walks_[begun_])) {
        if (current_) push(std::exchange(current_, nullptr));
        TARN_CHECK(begin_more());
        continue;
      }
      if (!current_) {
        if (heap_.empty()) break;
        std::pop_heap(heap_.begin(), heap_.end(), Later{this});
        current_ = heap_.back();
        heap_.pop_back();
      }
      if (current_->entry.count != 0) return &current_->entry;
    }
    return nullptr;
  }

 private:
  /// The progress of the walk through one shard.
  struct Walk {
    ShardEntry entry{};
    std::size_t shard = 0;
    Key first_key{};  ///< None of its keys comes before this.
    std::shared_ptr<const IndexReader> reader{};
    std::unique_ptr<KeyCursor> cursor{};
    KeyBatch batch{};
    std::size_t next = 0;  ///< In the batch.
    std::vector<std::uint64_t> selected{};
    std::vector<Datum> selected_keys{};

    /// Releases the cursor first, since it borrows from its reader.
    void end() {
      cursor.reset();
      reader.reset();
      selected = std::vector<std::uint64_t>();
      selected_keys = std::vector<Datum>();
    }
  };

  struct Later {
    const ShardMerge* merge;
    bool operator()(const Walk* a, const Walk* b) const {
      return merge->is_before(b->entry.key, a->entry.key);
    }
  };

  bool is_before(const Datum& a, const Datum& b) const {
    return rules_.order && rules_.order->before(a, b);
  }
  bool is_descending() const { return rules_.order && rules_.order->descending(); }

  bool is_due(const Walk& waiting) const {
    const Walk* first = current_ ? current_ : heap_.empty() ? nullptr : heap_.front();
    return !first || is_before(waiting.first_key, first->entry.key);
  }

  void push(Walk* walk) {
    heap_.push_back(walk);
    std::push_heap(heap_.begin(), heap_.end(), Later{this});
  }

  /// Takes the heap's first walk, and lets `walk` sink from its place.
  Walk* replace_first(Walk* walk) {
    Walk* const first = heap_.front();
    const Later is_later{this};
    std::size_t hole = 0;
    for (std::size_t child = 1; child < heap_.size(); child = 2 * hole + 1) {
      if (child + 1 < heap_.size() && is_later(heap_[child], heap_[child + 1])) ++child;
      if (!is_later(walk, heap_[child])) break;
      heap_[std::exchange(hole, child)] = heap_[child];
    }
    heap_[hole] = walk;
    return first;
  }

  Status add_shard(CoveringRun& run, std::size_t shard) {
    Walk walk;
    walk.entry.run = &run;
    walk.shard = shard;
    walk.first_key = is_descending() ? Key::highest() : Key::lowest();
    const auto& meta = run.use.run->shards[shard].entry->global->meta;
    if (meta && run.projection && run.use.kind->may_match) {
      auto may_match = run.use.kind->may_match(*meta, *run.field, run.projection->filter);
      if (!may_match.ok()) return note_failure(walk, std::move(may_match).error());
      if (!*may_match) return {};
    } else if (meta && !run.projection) {
      auto span = run.use.kind->key_bounds(*meta, *run.field);
      if (!span) return note_failure(walk, std::move(span).error());
      const KeyRanges& wanted = cover_.test().values.ranges();
      if (!*span || !wanted.overlaps((*span)->first, (*span)->second)) return {};
      walk.first_key = is_descending() ? (*span)->second : (*span)->first;
    }
    walks_.push_back(std::move(walk));
    return {};
  }

  /// Damage is returned as an error. A format that tarn cannot read only marks the cover as broken,
  /// so that the rows can be left to the host.
  Status note_failure(const Walk& walk, Error error) {
    RunLookup lookup{&walk.entry.run->use};
    ShardLookups::note_failure(lookup, walk.shard, std::move(error));
    is_broken_ |= !lookup.use->is_usable();
    return lookup.status;
  }

  /// Runs `task` for each of `walks`, with the reads of a branch's walks in the same batches.
  Status for_each(std::span<Walk> walks, const std::function<Status(Walk&, Fetcher&)>& task) {
    for (std::size_t first = 0, end = 0; first < walks.size(); first = end) {
      const PlannedBranch* branch = walks[first].entry.run->branch;
      while (end < walks.size() && walks[end].entry.run->branch == branch) ++end;
      Fetcher& fetcher = branch->query.fetcher;
      TARN_CHECK(fetcher.run(end - first, [&](std::size_t i) -> Status {
        Walk& walk = walks[first + i];
        if (!walk.entry.run->use.is_usable()) return {};
        Status status = task(walk, fetcher);
        return status || fetcher.is_waiting() ? Status()
                                              : note_failure(walk, std::move(status).error());
      }));
    }
    return {};
  }

  Status open(std::span<Walk> walks, bool probes) {
    return for_each(walks, [&](Walk& walk, Fetcher& fetcher) -> Status {
      if (walk.cursor) return {};
      CoveringRun& run = *walk.entry.run;
      TARN_TRY(walk.reader, run.branch->shards.reader_of(run.use, walk.shard, *run.field));
      if (fetcher.is_waiting()) return {};
      if (probes && run.field->type.is_floating()) {
        // Spark may write the two zeros out of order, which only a lookup of them shows.
        const KeyRange zeros{Key(Datum::of_double(-0.0)), Key(Datum::of_double(0.0).number + 1)};
        const Filter test{Filter::Kind::column, run.field->name, ColumnFilter(zeros)};
        TARN_CHECK(walk.reader->count(test, fetcher.context()));
        if (fetcher.is_waiting()) return {};
      }
      const KeyWalk how{is_descending(), rules_.with_ids || !run.is_whole};
      TARN_TRY(walk.cursor, run.projection
                                ? ProjectedCursor::open(*walk.reader, *run.projection, rules_.order,
                                                        how, fetcher.context())
                                : walk.reader->keys(cover_.test().values, how, fetcher.context()));
      return walk.cursor ? Status() : unsupported("it cannot list its keys");
    });
  }

  /// Begins the walk that is due, and as many others as the limit may need and a batch can hold.
  Status begin_more() {
    const Context& context = walks_[begun_].entry.run->branch->context();
    const std::uint64_t most = std::min<std::uint64_t>(requests_in_flight(context), rules_.limit);
    const auto walks =
        std::span(walks_).subspan(begun_, std::clamp<std::size_t>(most, 1, walks_.size() - begun_));
    begun_ += walks.size();
    TARN_CHECK(open(walks, /*probes=*/false));
    TARN_CHECK(for_each(walks, [&](Walk& walk, Fetcher&) { return read_batch(walk); }));
    for (Walk& walk : walks) {
      if (is_broken_ || walk.batch.keys.empty()) continue;
      take(walk);
      push(&walk);
    }
    return {};
  }

  /// Reads a walk's next batch of keys. At the end of its shard, the batch is left empty.
  static Status read_batch(Walk& walk) {
    const CoveringRun& run = *walk.entry.run;
    TARN_CHECK(check_cancelled(run.branch->context()));
    walk.next = 0;
    TARN_TRY(const bool has_batch, walk.cursor->next(walk.batch, run.branch->context()));
    if (!has_batch) walk.batch = {};
    std::uint64_t largest = 0;
    for (const std::uint64_t id : walk.batch.ids) largest = std::max(largest, id);
    if (!run.is_whole || largest < run.use.run->range.size()) return {};
    return corrupt("the index has row ", largest, ", which is outside its range");
  }

  Result<bool> advance(Walk& walk) {
    if (walk.entry.run->rows == 0) return false;
    if (walk.next == walk.batch.keys.size()) {
      if (Status status = read_batch(walk); !status) {
        TARN_CHECK(note_failure(walk, std::move(status).error()));
        return false;
      }
      if (walk.batch.keys.empty()) return false;
    }
    take(walk);
    return true;
  }

  void take(Walk& walk) const {
    ShardEntry& entry = walk.entry;
    entry.keys = nullptr;
    if (rules_.order || !take_batch(walk)) take_entry(walk);
    entry.count = std::min(entry.count, entry.run->rows);
    entry.run->rows -= entry.count;
  }

  /// Takes the selected rows of a new batch, with a key for each. It leaves a batch whose keys have
  /// many rows each, since those are cheaper to take one key at a time.
  static bool take_batch(Walk& walk) {
    constexpr std::uint64_t few_rows = 8;
    const KeyBatch& batch = walk.batch;
    ShardEntry& entry = walk.entry;
    const CoveringRun& run = *entry.run;
    const std::uint64_t rows = batch.ends.back();
    if (walk.next != 0 || rows > few_rows * batch.keys.size()) return false;
    walk.next = batch.keys.size();
    if (run.is_whole && rows == batch.keys.size()) {
      entry = {{}, batch.keys.data(), rows, batch.ids, entry.run};
      return true;
    }
    walk.selected.clear();
    walk.selected_keys.clear();
    for (std::size_t i = 0, row = 0; i < batch.keys.size(); ++i) {
      for (; row < batch.ends[i]; ++row) {
        if (!run.is_whole && !run.selects(run.use.run->range.first + batch.ids[row])) continue;
        walk.selected_keys.push_back(batch.keys[i]);
        if (!batch.ids.empty()) walk.selected.push_back(batch.ids[row]);
      }
    }
    entry = {{}, walk.selected_keys.data(), walk.selected_keys.size(), walk.selected, entry.run};
    return true;
  }

  /// Takes the batch's next key that has a selected row. Failing that, it takes the last key with
  /// no rows, so that the next batch is read only once the other shards have got this far.
  static void take_entry(Walk& walk) {
    const KeyBatch& batch = walk.batch;
    ShardEntry& entry = walk.entry;
    const CoveringRun& run = *entry.run;
    do {
      const std::size_t i = walk.next++;
      const std::uint64_t start = i == 0 ? 0 : batch.ends[i - 1];
      entry.key = batch.keys[i];
      entry.count = batch.ends[i] - start;
      if (!batch.ids.empty()) entry.ids = batch.ids.subspan(start, entry.count);
      if (run.is_whole) break;
      walk.selected.clear();
      for (const std::uint64_t id : entry.ids) {
        if (run.selects(run.use.run->range.first + id)) walk.selected.push_back(id);
      }
      entry.ids = walk.selected;
      entry.count = walk.selected.size();
    } while (entry.count == 0 && walk.next < batch.keys.size());
  }

  IndexCover& cover_;
  Rules rules_;
  std::vector<Walk> walks_;  // by their first keys
  std::size_t begun_ = 0;
  std::vector<Walk*> heap_;  // those that have begun and not ended, other than the current one
  Walk* current_ = nullptr;
  bool is_broken_ = false;
};

}  // namespace tarn::inline v1::detail
