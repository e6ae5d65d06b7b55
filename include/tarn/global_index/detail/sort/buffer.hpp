#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/types/datum.hpp>

namespace tarn::inline v1::detail {

/// A row outside any index's format, for memory and spilled runs:
///   id: varint | size: varint | the text, or the number's 16 bytes
struct SortRecord {
  Datum key;
  std::uint64_t id = 0;

  friend auto operator<=>(const SortRecord&, const SortRecord&) = default;

  static constexpr std::size_t max_overhead = 2 * max_varint_size + sizeof(Int128);

  void write(ByteWriter& out, bool text) const {
    const Bytes bytes = text ? as_bytes(key.bytes) : std::as_bytes(std::span(&key.number, 1));
    out.varint(id);
    out.varint(bytes.size());
    out.append(bytes);
  }

  /// Takes a record from the front of `in`. False if there is none.
  bool read(Bytes& in, bool text) {
    const std::byte* at = in.data();
    const std::byte* const end = at + in.size();
    std::uint64_t size = 0;
    if (!load_varint(at, end, id) || !load_varint(at, end, size) ||
        std::cmp_greater(size, end - at))
      return false;
    if (!text && size != sizeof key.number) return false;
    if (text) key.bytes = as_text({at, size});
    if (!text) std::memcpy(&key.number, at, size);
    in = {at + size, end};
    return true;
  }
};

/// Rows in memory. Each has a 64-bit rank that orders keys as far as it can, and they are sorted on
/// that by radix. Keys that a rank cannot hold are kept as records, and settle its ties.
///
/// Touching new memory costs more than sorting does. So rows wait in chunks that never move. Each
/// chunk is grouped into buckets where it lies, and then one bucket at a time is gathered from all
/// the chunks, and sorted in the processor's cache.
class SortBuffer {
 public:
  SortBuffer(const DataType& type, std::pmr::memory_resource* memory)
      : text_(type.holds_bytes()),
        keeps_records_(text_ || Domain(type).max > INT64_MAX),
        records_(memory) {}

  bool empty() const { return chunks_.empty(); }
  bool is_text() const { return text_; }

  /// Makes room for a row with `key`, unless that would take more than `budget`. The first row
  /// always fits.
  [[nodiscard]] bool make_room(const Datum& key, std::uint64_t budget) {
    const std::size_t record = keeps_records_ ? key.bytes.size() + SortRecord::max_overhead : 0;
    return (size_ < capacity_ && records_.size() + record <= records_.capacity()) ||
           grow(record, budget);
  }

  void add(const Datum& key, std::uint64_t id) {
    const std::uint64_t rank = rank_of(key);
    ranks_.include(rank);
    chunks_.back().push_back({rank, keeps_records_ ? records_.size() : id});
    ++size_;
    if (keeps_records_) SortRecord{key, id}.write(records_, text_);
  }

  /// Calls `visit(SortRecord)`, which returns a `Status`, by key and then id, and empties the
  /// buffer.
  Status drain(auto&& visit) {
    const auto visit_all = [&](std::span<const Item> items) -> Status {
      for (std::size_t i = 0; i < items.size(); ++i) {
        if (keeps_records_) prefetch_after(items, i);
        TARN_CHECK(visit(record_of(items[i])));
      }
      return {};
    };
    if (came_in_order()) {
      for (const auto& chunk : chunks_) TARN_CHECK(visit_all(chunk));
    } else {
      TARN_CHECK(for_each_bucket(visit_all));
    }
    chunks_.clear();
    size_ = capacity_ = 0;
    ranks_ = {};
    records_.clear();
    return {};
  }

 private:
  static constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
  static constexpr std::size_t rank_bytes = sizeof(std::uint64_t);
  static constexpr std::size_t max_ranked_bytes = 128;  // bounds the recursion
  static constexpr std::size_t few = 24;                // rows that insertion sorts best
  static constexpr std::size_t longest_chunk = 1 << 17;
  static constexpr int widest_digit = 10;  // more buckets are slow to fill beyond the cache

  struct Item {
    std::uint64_t rank;
    std::uint64_t payload;  ///< The row's id, or the offset of its record.
  };

  struct Less {
    const SortBuffer* buffer;
    bool operator()(Item a, Item b) const {
      if (a.rank != b.rank) return a.rank < b.rank;
      return buffer->keeps_records_ ? buffer->record_of(a) < buffer->record_of(b)
                                    : a.payload < b.payload;
    }
  };

  /// Where each bucket ends.
  using Ends = PodVector<std::size_t>;

  struct RankSpan {
    std::uint64_t min = UINT64_MAX;
    std::uint64_t max = 0;

    void include(std::uint64_t rank) {
      min = std::min(min, rank);
      max = std::max(max, rank);
    }
  };

  [[gnu::noinline]] bool grow(std::size_t record, std::uint64_t budget) {
    const std::size_t more_items = size_ < capacity_ ? 0 : std::min(size_ / 4 + 64, longest_chunk);
    const std::size_t needed = records_.size() + record;
    const std::size_t records =
        needed <= records_.capacity() ? records_.capacity() : needed + needed / 2 + 64;
    // Items are held twice while they are sorted, and records while they move to a larger buffer.
    if (!empty() && 2 * (capacity_ + more_items) * sizeof(Item) + 2 * records > budget)
      return false;
    records_.reserve(records);
    if (more_items == 0) return true;
    PodVector<Item> chunk(records_.memory());
    chunk.reserve(more_items);
    chunks_.push_back(std::move(chunk));
    capacity_ += more_items;
    return true;
  }

  bool came_in_order() const {
    const Item* last = nullptr;
    for (const auto& chunk : chunks_) {
      if (!std::is_sorted(chunk.begin(), chunk.end(), Less{this})) return false;
      if (chunk.empty()) continue;
      if (last && Less{this}(chunk[0], *last)) return false;
      last = chunk.end() - 1;
    }
    return true;
  }

  /// Calls `visit(items)` for the sorted rows, a part at a time.
  Status for_each_bucket(const auto& visit) {
    std::pmr::memory_resource* const memory = records_.memory();
    PodVector<Item> items(memory);
    const std::vector<Ends> ends = size_ > 2 * longest_chunk ? group_chunks() : std::vector<Ends>();
    const auto piece = [&](std::size_t chunk, std::size_t bucket) {
      const Item* const start = chunks_[chunk].data();
      return std::span(start + (bucket == 0 ? 0 : ends[chunk][bucket - 1]),
                       start + ends[chunk][bucket]);
    };
    std::size_t largest = ends.empty() ? size_ : 0;
    for (std::size_t b = 0; !ends.empty() && b < ends[0].size(); ++b) {
      std::size_t size = 0;
      for (std::size_t c = 0; c < ends.size(); ++c) size += piece(c, b).size();
      largest = std::max(largest, size);
    }
    if (largest > size_ / 4) {  // a bucket and its scratch would not fit beside the chunks
      items.reserve(size_);
      for (const auto& chunk : chunks_) items.append(chunk);
      chunks_.clear();
      sort(items, PodVector<Item>(size_, memory).data());
      return visit(items);
    }
    items.reserve(largest);
    PodVector<Item> scratch(largest, memory);
    for (std::size_t b = 0; b < ends[0].size(); ++b) {
      items.clear();
      for (std::size_t c = 0; c < ends.size(); ++c) items.append(piece(c, b));
      sort(items, scratch.data());
      TARN_CHECK(visit(items));
    }
    return {};
  }

  /// Groups each chunk into the same buckets.
  std::vector<Ends> group_chunks() {
    std::vector<Ends> ends;
    ends.reserve(chunks_.size());
    PodVector<Item> scratch(longest_chunk, records_.memory());
    for (auto& chunk : chunks_) {
      ends.push_back(distribute(chunk, ranks_, widest_digit, scratch.data()));
      if (chunk.size() == scratch.size()) {
        chunk.swap(scratch);
      } else {
        std::copy_n(scratch.data(), chunk.size(), chunk.begin());
      }
    }
    return ends;
  }

  void prefetch_after(std::span<const Item> items, std::size_t i) const {
    if (i + 16 < items.size()) __builtin_prefetch(&records_[items[i + 16].payload]);
  }

  std::uint64_t rank_of(const Datum& key) const {
    if (!text_)
      return static_cast<std::uint64_t>(std::clamp<Int128>(key.number, INT64_MIN, INT64_MAX)) ^
             sign_bit;
    std::byte prefix[8]{};
    copy_bytes(prefix, as_bytes(key.bytes.substr(0, sizeof prefix)));
    return load_be<std::uint64_t>(prefix);
  }

  SortRecord record_of(Item item) const {
    if (!keeps_records_) return {static_cast<std::int64_t>(item.rank ^ sign_bit), item.payload};
    SortRecord record;
    Bytes rest = records_.bytes().subspan(item.payload);
    record.read(rest, text_);
    return record;
  }

  /// Ranks text by its bytes from `offset` on. False if none is that long.
  bool rank_from(std::span<Item> items, std::size_t offset) const {
    bool any = false;
    for (std::size_t i = 0; i < items.size(); ++i) {
      prefetch_after(items, i);
      const std::string_view text = record_of(items[i]).key.bytes;
      any = any || text.size() > offset;
      items[i].rank = rank_of(text.substr(std::min(offset, text.size())));
    }
    return any;
  }

  /// Copies `items` to `out` in buckets, by the highest `width` bits in which `ranks` differ. That
  /// is stable, so rows that came in order of id need no comparison sort however many share a key.
  Ends distribute(std::span<const Item> items, RankSpan ranks, int width, Item* out) const {
    const int shift = std::max(0, static_cast<int>(std::bit_width(ranks.max - ranks.min)) - width);
    Ends ends(((ranks.max - ranks.min) >> shift) + 1, records_.memory());
    std::size_t* const places = ends.data();
    std::fill(ends.begin(), ends.end(), 0);
    for (const Item item : items) ++places[(item.rank - ranks.min) >> shift];
    std::size_t total = 0;
    for (std::size_t& end : ends) total += std::exchange(end, total);
    for (const Item item : items) out[places[(item.rank - ranks.min) >> shift]++] = item;
    return ends;
  }

  static std::size_t largest_of(std::span<const std::size_t> ends) {
    std::size_t largest = ends[0];
    for (std::size_t b = 1; b < ends.size(); ++b)
      largest = std::max(largest, ends[b] - ends[b - 1]);
    return largest;
  }

  /// Sorts `from` into `to`, which may be where it is. No item has far to move.
  void insert(std::span<const Item> from, Item* to) const {
    for (std::size_t i = 0; i < from.size(); ++i) {
      const Item item = from[i];
      std::size_t place = i;
      for (; place != 0 && Less{this}(item, to[place - 1]); --place) to[place] = to[place - 1];
      to[place] = item;
    }
  }

  /// Text that ties is ranked again by its next bytes, after the `skipped` that all of it shares.
  void sort(std::span<Item> items, Item* scratch, std::size_t skipped = 0) const {
    if (items.size() <= few) return insert(items, items.data());
    RankSpan ranks;
    for (const Item item : items) ranks.include(item.rank);
    if (ranks.min == ranks.max) {
      if (text_ && skipped < max_ranked_bytes && rank_from(items, skipped + rank_bytes))
        return sort(items, scratch, skipped + rank_bytes);
      if (!std::is_sorted(items.begin(), items.end(), Less{this}))
        std::sort(items.begin(), items.end(), Less{this});
      return;
    }
    // Items that fit the cache get about a bucket each, if that takes little of the budget.
    const int bits = static_cast<int>(std::bit_width(items.size()));
    const bool is_small = items.size() <= std::min<std::size_t>(32'768, size_ / 16);
    const Ends ends =
        distribute(items, ranks, is_small ? bits : std::clamp(bits - 4, 1, widest_digit), scratch);
    if (largest_of(ends) <= few) return insert({scratch, items.size()}, items.data());
    std::copy_n(scratch, items.size(), items.begin());
    for (std::size_t b = 0, start = 0; b < ends.size(); start = ends[b++]) {
      if (ends[b] - start > 1) sort(items.subspan(start, ends[b] - start), scratch, skipped);
    }
  }

  bool text_;
  bool keeps_records_;
  std::vector<PodVector<Item>> chunks_;  // all but the last are full
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  RankSpan ranks_;
  ByteWriter records_;
};

}  // namespace tarn::inline v1::detail
