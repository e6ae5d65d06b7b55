#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <numeric>
#include <span>
#include <utility>

#include <tarn/index/key_cursor.hpp>
#include <tarn/rows/detail/id_sinks.hpp>

namespace tarn::inline v1::detail {

/// What the cursors of the BTree and the bitmap share: making batches of the keys that they find.
class BatchingCursor : public KeyCursor {
 public:
  Result<bool> next(KeyBatch& batch, const Context& context) final {
    keys_.clear();
    ends_.clear();
    ids_.clear();
    while (keys_.empty() && large_rows_.empty()) {
      TARN_TRY(const bool more, fill(context));
      if (!more) return false;
    }
    const bool is_large = keys_.empty();
    if (is_large) add_part_of_large();
    batch = {keys_, ends_, ids_, is_large && !large_rows_.empty()};
    most_keys_ = std::min<std::size_t>(2 * most_keys_, 1024);
    return true;
  }

 protected:
  /// A key with more rows than this is given in parts.
  static constexpr std::uint64_t most_ids = 8192;

  BatchingCursor(KeyWalk walk, std::pmr::memory_resource* memory)
      : walk_(walk), keys_(memory), ends_(memory), ids_(memory), sink_(ids_, UINT64_MAX) {}

  /// Moves on, adding keys while there is room. False at the end. Since it is called with an empty
  /// batch, it may read, and drop the bytes of earlier keys, but only before it adds a key.
  virtual Result<bool> fill(const Context& context) = 0;

  const KeyWalk& walk() const { return walk_; }
  /// How many more keys the batch takes, if each has one row.
  std::size_t room() const {
    if (keys_.size() >= most_keys_ || ids_.size() >= most_ids || !large_rows_.empty()) return 0;
    return std::min<std::size_t>(most_keys_ - keys_.size(), most_ids - ids_.size());
  }
  bool has_room() const { return room() != 0; }

  void add_counted(Datum key, std::uint64_t rows) {
    if (rows == 0) return;
    keys_.push_back(key);
    ends_.push_back((ends_.empty() ? 0 : ends_.back()) + rows);
  }

  /// Keys that have one row each. There is room for them.
  void add_singles(std::span<const Datum> keys, const std::uint32_t* ids) {
    const std::uint64_t before = ends_.empty() ? 0 : ends_.back();
    keys_.append(keys);
    std::uint64_t* const ends = ends_.extend(keys.size());
    std::iota(ends, ends_.end(), before + 1);
    if (walk_.with_ids) std::copy_n(ids, keys.size(), ids_.extend(keys.size()));
  }

  /// Takes the ids of one key, for `add_listed`.
  IdSink& sink() { return sink_; }

  /// The key of the ids that `sink` has taken since the last one.
  void add_listed(Datum key) {
    const std::size_t start = ends_.empty() ? 0 : ends_.back();
    std::uint64_t* const first = ids_.data() + start;
    if (std::adjacent_find(first, ids_.end(), std::greater_equal()) != ids_.end()) {
      std::sort(first, ids_.end());
      ids_.resize(static_cast<std::size_t>(std::unique(first, ids_.end()) - ids_.begin()));
    }
    add_counted(key, ids_.size() - start);
  }

  void add_large(Datum key, RowSet rows) {
    large_key_ = Key(key);
    large_rows_ = std::move(rows);
  }

 private:
  void add_part_of_large() {
    const RowSet part = large_rows_.smallest(most_ids);
    part.for_each_range([&](RowRange range) { sink_.add_range(range); });
    large_rows_ -= part;
    add_counted(large_key_, ids_.size());
  }

  KeyWalk walk_;
  std::size_t most_keys_ = 64;  // small at first, as MIN needs just one
  PodVector<Datum> keys_;
  PodVector<std::uint64_t> ends_;
  PodVector<std::uint64_t> ids_;
  ListSink sink_;
  Key large_key_;
  RowSet large_rows_;  // those not yet given
};

}  // namespace tarn::inline v1::detail
