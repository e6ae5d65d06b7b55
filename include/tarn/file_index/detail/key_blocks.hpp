#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include <tarn/file_index/detail/key_layout.hpp>
#include <tarn/file_index/detail/lazy.hpp>
#include <tarn/file_index/detail/payload.hpp>

namespace tarn::inline v1::detail::file_index {

/// Entries in place, each a key and a fixed number of further bytes.
class KeyBlock {
 public:
  /// Takes `count` entries from `in`, which reads `owner`.
  static Result<KeyBlock> read(ByteReader& in, const Buffer& owner, std::size_t count,
                               std::size_t extra, const KeyLayout& layout,
                               std::pmr::memory_resource* memory) {
    const std::size_t stride = layout.size_of({}) + extra;
    TARN_CHECK(in.check_count(count, stride));
    const Bytes bytes = in.rest();
    KeyBlock block({bytes, owner.owner}, count, stride, memory);
    std::size_t end = count * stride;
    if (layout.width() == 0) {
      block.starts_.resize(count);
      end = 0;
      for (std::uint32_t& start : block.starts_) {
        if (end + 4 > bytes.size()) return in.fault("keys that pass its end");
        start = static_cast<std::uint32_t>(end);
        end += stride + load_be<std::uint32_t>(bytes.data() + end);
      }
    }
    TARN_CHECK(in.take(end));
    return block;
  }

  std::size_t count() const { return count_; }
  const std::byte* entry(std::size_t i) const {
    return bytes_.bytes.data() + (starts_.empty() ? i * stride_ : starts_[i]);
  }

  /// For entries that were stored in no order.
  void sort(const KeyLayout& layout) {
    PodVector<Datum> keys(count_, starts_.memory());
    for (std::size_t i = 0; i < count_; ++i) keys[i] = layout.load(entry(i));
    auto order = sorted_order(keys, layout, starts_.memory());
    for (std::uint32_t& i : order) i = static_cast<std::uint32_t>(entry(i) - bytes_.bytes.data());
    starts_ = std::move(order);
  }

 private:
  KeyBlock(Buffer bytes, std::size_t count, std::size_t stride, std::pmr::memory_resource* memory)
      : bytes_(std::move(bytes)), count_(count), stride_(stride), starts_(memory) {}

  Buffer bytes_;
  std::size_t count_;
  std::size_t stride_;
  PodVector<std::uint32_t> starts_;  // empty if the stride gives them
};

/// A key's place in a dictionary. The place after a block's last key is the next block's first.
struct KeyPlace {
  std::uint32_t block = 0;
  std::uint32_t index = 0;

  friend auto operator<=>(KeyPlace, KeyPlace) = default;
};

/// From `from` up to, but not including, `to`.
struct KeySpan {
  KeyPlace from;
  KeyPlace to;
};

/// Ascending and apart.
using KeySpans = boost::container::small_vector<KeySpan, 2>;

/// A sorted dictionary whose blocks are read when a query first needs them, and then kept. It does
/// no I/O: it says which blocks a filter needs, so that a reader can fetch them at once.
class KeyBlocks {
 public:
  /// A block starts with its count, and holds its first key too: { key | i32 offset | i32 length }.
  /// A chunk holds only the keys after its first.
  enum class Form : std::uint8_t { blocks, chunks };

  struct Handle {
    Datum first;
    Extent extent;
    std::uint32_t further_keys = 0;  ///< Of a chunk.
  };

  /// Two places for each range of a filter, as far as the first keys settle them: see `approach`.
  using Bounds = boost::container::small_vector<KeyPlace, 4>;
  /// Blocks that are still to be read, ascending.
  using Wanted = boost::container::small_vector<std::uint32_t, 4>;

  /// Borrows `layout`. No key is above `last`.
  KeyBlocks(const KeyLayout& layout, Form form, std::vector<Handle> handles, Datum last)
      : layout_(&layout),
        unstored_(form == Form::chunks ? 1 : 0),
        last_(last),
        handles_(std::move(handles)),
        blocks_(handles_.size()) {}

  /// For a dictionary that is one block, already read.
  void set_only_block(KeyBlock block) { blocks_[0].set(std::move(block)); }

  KeyPlace end() const { return {static_cast<std::uint32_t>(handles_.size()), 0}; }

  Bounds bounds_of(const ColumnFilter& filter) const {
    Bounds bounds;
    for (const KeyRange& range : filter.ranges().list()) {
      for (const Key* key : {&range.from, &range.to}) {
        bounds.push_back(approach(*key, bounds.empty() ? end().block : bounds.back().block));
      }
    }
    return bounds;
  }

  /// What `find` needs: the blocks where ranges end or, if keys must be tested, all that they
  /// touch.
  Wanted wanted_to_find(const ColumnFilter& filter, const Bounds& bounds) const {
    if (filter.tests_keys()) return touched_by(bounds);
    Wanted wanted;
    for (const KeyPlace bound : bounds) {
      if (bound.index != 0) want(bound.block, wanted);
    }
    return wanted;
  }

  /// What it takes to `find` the keys and then walk either them or the others, whichever have the
  /// smaller `share_of`. If the first keys cannot tell which, that is every block.
  Wanted wanted_to_walk(const ColumnFilter& filter, const Bounds& bounds) const {
    std::uint32_t touched = 0;
    std::uint32_t filled = 0;
    for (std::uint32_t i = 0, counted = 0; i < bounds.size(); i += 2) {
      const std::uint32_t stop = ceiling(bounds[i + 1]);
      touched += stop - std::min(stop, std::max(bounds[i].block, counted));
      counted = stop;
      filled += bounds[i + 1].block - std::min(bounds[i + 1].block, ceiling(bounds[i]));
    }
    if (touched <= end().block / 2) return touched_by(bounds);
    Wanted wanted;
    std::uint32_t next = 0;
    if (!filter.tests_keys() && filled > end().block / 2) {
      for (std::size_t i = 0; i < bounds.size(); i += 2) {
        for (; next < ceiling(bounds[i]); ++next) want(next, wanted);
        next = std::max(next, bounds[i + 1].block);
      }
    }
    for (; next < end().block; ++next) want(next, wanted);
    return wanted;
  }

  std::vector<Extent> extents_of(const Wanted& wanted) const {
    std::vector<Extent> extents;
    extents.reserve(wanted.size() + 1);
    for (const std::uint32_t block : wanted) extents.push_back(handles_[block].extent);
    return extents;
  }

  /// Checks a block's bytes, and keeps them.
  Status set_block(std::uint32_t i, const Buffer& buffer, std::pmr::memory_resource* memory) const {
    ByteReader in(buffer.bytes, "a block of the dictionary", handles_[i].extent.offset);
    std::size_t count = handles_[i].further_keys;
    if (unstored_ == 0) {
      TARN_TRY(count, read_size(in));
      if (count == 0) return in.fault("no keys");
    }
    TARN_TRY(KeyBlock block,
             KeyBlock::read(in, buffer, count, unstored_ == 0 ? 8 : 0, *layout_, memory));
    TARN_CHECK(in.expect_end());
    blocks_[i].set(std::move(block));
    return {};
  }

  /// The keys that match. The blocks that are `wanted_to_find` must have been set.
  KeySpans find(const ColumnFilter& filter, const Bounds& bounds) const {
    KeySpans spans;
    auto next = bounds.begin();
    for (const KeyRange& range : filter.ranges().list()) {
      const KeyPlace from = lower_bound(range.from, *next++, {});
      append(spans, {from, lower_bound(range.to, *next++, from)});
    }
    if (!filter.tests_keys()) return spans;
    KeySpans passed;
    for_each(spans, [&](KeyPlace place) {
      if (filter.matches(key_at(place))) append(passed, {place, after(place)});
    });
    return passed;
  }

  KeySpans complement(const KeySpans& spans) const {
    KeySpans gaps;
    KeyPlace from;
    for (const KeySpan& span : spans) append(gaps, {std::exchange(from, span.to), span.from});
    append(gaps, {from, end()});
    return gaps;
  }

  /// About what share of the keys `spans` hold, taking all blocks to be equally full.
  double share_of(const KeySpans& spans) const {
    const auto position = [&](KeyPlace place) -> double {
      if (place.index == 0) return place.block;
      return place.block + place.index / static_cast<double>(size_of(place.block));
    };
    double blocks = 0;
    for (const KeySpan& span : spans) blocks += position(span.to) - position(span.from);
    return spans.empty() ? 0 : blocks / end().block;
  }

  /// Calls `visit(place)` for each key in `spans`, whose blocks must have been set.
  void for_each(const KeySpans& spans, const auto& visit) const {
    for (const auto& [from, to] : spans) {
      for (KeyPlace at = from; at < to; at = after(at)) visit(at);
    }
  }

  /// The bytes that follow a key, in a block that has been read.
  const std::byte* after_key(KeyPlace place) const {
    const std::byte* entry = blocks_[place.block].peek()->entry(place.index);
    return entry +
           (layout_->width() != 0 ? layout_->width() : layout_->size_of(layout_->load(entry)));
  }

 private:
  /// The first block that lies wholly at or after `bound`.
  static std::uint32_t ceiling(KeyPlace bound) { return bound.block + (bound.index != 0 ? 1 : 0); }

  /// Damaged keys may be out of order, but the spans never are.
  static void append(KeySpans& spans, KeySpan span) {
    if (span.from >= span.to) return;
    if (spans.empty() || spans.back().to < span.from) return spans.push_back(span);
    spans.back().to = std::max(spans.back().to, span.to);
  }

  void want(std::uint32_t block, Wanted& wanted) const {
    if (blocks_[block].peek() || (!wanted.empty() && wanted.back() == block)) return;
    wanted.push_back(block);
  }

  Wanted touched_by(const Bounds& bounds) const {
    Wanted wanted;
    for (std::size_t i = 0; i < bounds.size(); i += 2) {
      for (auto block = bounds[i].block; block < ceiling(bounds[i + 1]); ++block)
        want(block, wanted);
    }
    return wanted;
  }

  std::size_t size_of(std::uint32_t block) const {
    return unstored_ + blocks_[block].peek()->count();
  }
  Datum key_at(KeyPlace place) const {
    if (place.index == 0) return handles_[place.block].first;
    return layout_->load(blocks_[place.block].peek()->entry(place.index - unstored_));
  }
  KeyPlace after(KeyPlace place) const {
    if (place.index + 1 < size_of(place.block)) return {place.block, place.index + 1};
    return {place.block + 1, 0};
  }

  /// The lower bound of `key` if the first keys settle it. Otherwise index 1 of the block to
  /// search.
  KeyPlace approach(Datum key, std::uint32_t likely_block) const {
    if (key > last_) return end();
    if (likely_block + 1 < handles_.size() && handles_[likely_block].first < key &&
        key < handles_[likely_block + 1].first) {
      return {likely_block, 1};
    }
    const auto next = std::partition_point(handles_.begin(), handles_.end(),
                                           [&](const Handle& block) { return block.first < key; });
    const auto block = static_cast<std::uint32_t>(next - handles_.begin());
    if (block == 0 || (next != handles_.end() && next->first == key)) return {block, 0};
    return {block - 1, 1};
  }

  /// `low` is what `approach` gave. The result is not before `start`, and often the place after it.
  KeyPlace lower_bound(Datum key, KeyPlace low, KeyPlace start) const {
    if (low.index == 0) return low;
    auto high = static_cast<std::uint32_t>(size_of(low.block));
    if (start.block == low.block && start.index != 0) {
      low = start;
      if (low.index + 1 < high && key_at({low.block, low.index + 1}) >= key) high = low.index + 1;
    }
    while (low.index < high) {
      const std::uint32_t middle = low.index + (high - low.index) / 2;
      if (key_at({low.block, middle}) < key) {
        low.index = middle + 1;
      } else {
        high = middle;
      }
    }
    return after({low.block, low.index - 1});
  }

  const KeyLayout* layout_;
  std::uint32_t unstored_;  // keys that a block lacks, at its front
  Datum last_;
  std::vector<Handle> handles_;
  std::vector<Lazy<KeyBlock>> blocks_;
};

}  // namespace tarn::inline v1::detail::file_index
