#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>

#include <boost/container/small_vector.hpp>

#include <tarn/core/context.hpp>
#include <tarn/io/buffer.hpp>
#include <tarn/sst/detail/key_codec.hpp>
#include <tarn/types/column_filter.hpp>

namespace tarn::inline v1::detail {

inline Result<Extent> block_handle(const Block& index, std::size_t i) {
  TARN_TRY(const BlockEntry entry, entry_at(index, i));
  const std::byte* at = entry.value.data();
  const std::byte* const end = at + entry.value.size();
  Extent handle;
  if (load_varint(at, end, handle.offset) && load_varint(at, end, handle.size) && at == end) {
    return handle;
  }
  return corrupt("the index block has a malformed handle").at(index.file_offset);
}

/// Ascending stretches of a block's entries, each from a first one up to an end.
using EntryRuns = boost::container::small_vector<std::pair<std::size_t, std::size_t>, 4>;

/// Finds the wanted entries of a block whose keys a `KeyCodec` cannot compare.
class EntryChooser {
 public:
  virtual ~EntryChooser() = default;
  virtual Status choose(const Block& block, EntryRuns& out) const = 0;
};

/// The data blocks that some key ranges touch. Finding both ends of each range in the index block
/// first leaves keys to compare only in the blocks where a range starts or stops.
class BTreePlan {
 public:
  /// `first_key` is the file's smallest, or `Key::lowest()` if that is not known.
  BTreePlan(const Block& index, const KeyCodec& codec, const Key& first_key)
      : index_(index), codec_(codec), first_key_(first_key) {}

  /// Keys and ranges come in ascending order, and must outlive the plan.
  Status add(const Datum& key) { return add_key(key, {.key = &key}); }
  Status add(const Key& key) { return add_key(key, {.from = &key, .to = &key}); }

  Status add(const KeyRange& range) {
    if (range.to <= first_key_) return {};
    const bool from_start = range.from <= first_key_;
    std::size_t first = 0;
    if (!from_start) {
      TARN_TRY(first, codec_.lower_bound(index_, range.from, last_block()));
    }
    if (first == index_.count) return {};
    // The first block whose last key is past the range, if there is one.
    std::size_t stop = first;
    TARN_TRY(Datum last_key, codec_.key_at(index_, first));
    if (range.to == Key::highest()) {
      stop = index_.count;
    } else if (last_key < range.to.view()) {
      TARN_TRY(stop, codec_.lower_bound(index_, range.to, first + 1));
      TARN_TRY(last_key, codec_.key_at(index_, stop - 1));
    }
    const bool ends_with_block =
        stop == index_.count ||
        (stop > first && KeyRange::after(Key(last_key), codec_.type()) == range.to);
    const std::size_t last = ends_with_block ? stop - 1 : stop;

    if (blocks_.empty()) {
      blocks_.reserve(last - first + 1);
      visits_.reserve(last - first + 1);
      steps_.reserve(last - first + 1);
    }
    for (std::size_t block = first; block <= last; ++block) {
      TARN_CHECK(add_block(block));
      steps_.push_back({block == first && !from_start ? &range.from : nullptr,
                        block == last && !ends_with_block ? &range.to : nullptr});
    }
    return {};
  }

  /// In place of keys and ranges: blocks `first` up to `end`, which follow any before. They are
  /// taken whole if `chooser` is null. A plan has at most one chooser, which must outlive it.
  Status add_blocks(std::size_t first, std::size_t end, const EntryChooser* chooser) {
    if (chooser) chooser_ = chooser;
    for (std::size_t block = first; block < end; ++block) {
      TARN_CHECK(add_block(block));
      visits_.back().is_chosen = chooser != nullptr;
      steps_.emplace_back();
    }
    return {};
  }

  std::span<const Extent> blocks() const { return {blocks_.data(), blocks_.size()}; }

  /// The place of `blocks()[i]` in the index block.
  std::size_t number_of(std::size_t i) const { return visits_[i].number; }

  /// Whether every key of `blocks()[i]` is in one range.
  bool takes_whole(std::size_t i) const {
    const Step& step = steps_[visits_[i].first_step];
    return !step.from && !step.to && !step.key && !visits_[i].is_chosen;
  }

  /// Calls `visit(first, end)`, which returns a `Status`, for each ascending run of the entries of
  /// `block` that are wanted. It is `blocks()[i]`. If `residual` is not null, only keys that match
  /// it count.
  Status for_each_run(std::size_t i, const Block& block, const ColumnFilter* residual,
                      const Context& context, auto&& visit) const {
    count(context, &Counters::blocks_scanned);
    if (residual || !takes_whole(i)) count(context, &Counters::blocks_searched);
    if (visits_[i].is_chosen) {
      EntryRuns runs;
      TARN_CHECK(chooser_->choose(block, runs));
      for (const auto& [first, end] : runs) TARN_CHECK(visit(first, end));
      return {};
    }
    const std::size_t end_step = i + 1 < visits_.size() ? visits_[i + 1].first_step : steps_.size();
    for (std::size_t s = visits_[i].first_step, first = 0; s < end_step; ++s) {
      TARN_TRY(const std::size_t end, locate(steps_[s], block, first));
      for (std::size_t e = first; residual && e < end; ++e) {
        TARN_TRY(const Datum key, codec_.key_at(block, e));
        if (residual->matches(key)) continue;
        if (first < e) TARN_CHECK(visit(first, e));
        first = e + 1;
      }
      if (first < end) TARN_CHECK(visit(first, end));
      first = end;
    }
    return {};
  }

 private:
  /// One key, or one range's part of a block. A null bound lies outside the block.
  struct Step {
    const Key* from = nullptr;
    const Key* to = nullptr;     ///< The same as `from` for one key.
    const Datum* key = nullptr;  ///< One key that is a view, in place of the others.
  };

  struct Visit {
    std::size_t number;
    std::size_t first_step;
    bool is_chosen = false;
  };

  std::size_t last_block() const { return visits_.empty() ? 0 : visits_.back().number; }

  Status add_key(const Datum& key, Step step) {
    if (key < first_key_.view()) return {};
    TARN_TRY(const std::size_t block, codec_.lower_bound(index_, key, last_block()));
    if (block == index_.count) return {};
    TARN_CHECK(add_block(block));
    steps_.push_back(step);
    return {};
  }

  Status add_block(std::size_t block) {
    if (!visits_.empty() && block == last_block()) return {};
    TARN_TRY(const Extent handle, block_handle(index_, block));
    blocks_.push_back(handle);
    visits_.push_back({block, steps_.size()});
    return {};
  }

  /// Moves `first` forward to where the step's entries start, and returns where they end.
  Result<std::size_t> locate(const Step& step, const Block& block, std::size_t& first) const {
    if (step.key || (step.from && step.from == step.to)) {
      const Datum key = step.key ? *step.key : step.from->view();
      TARN_TRY(first, codec_.lower_bound(block, key, first));
      // The index block promised a key that is no smaller.
      if (first == block.count) return codec_.out_of_order().at(block.file_offset);
      TARN_TRY(const Datum found, codec_.key_at(block, first));
      return found == key ? first + 1 : first;
    }
    if (step.from) {
      TARN_TRY(first, codec_.lower_bound(block, *step.from, first));
    }
    return step.to ? codec_.lower_bound(block, *step.to, first) : block.count;
  }

  const Block& index_;
  const KeyCodec& codec_;
  const Key& first_key_;
  const EntryChooser* chooser_ = nullptr;
  boost::container::small_vector<Extent, 4> blocks_;
  boost::container::small_vector<Visit, 4> visits_;
  boost::container::small_vector<Step, 4> steps_;
};

}  // namespace tarn::inline v1::detail
