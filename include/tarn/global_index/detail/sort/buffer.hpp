#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>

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
class SortBuffer {
 public:
  SortBuffer(const DataType& type, std::pmr::memory_resource* memory)
      : text_(type.holds_bytes()),
        keeps_records_(text_ || Domain(type).max > INT64_MAX),
        items_(memory),
        records_(memory) {}

  bool empty() const { return items_.empty(); }
  bool is_text() const { return text_; }

  /// Makes room for a row with `key`, unless that would take more than `budget`. The first row
  /// always fits.
  [[nodiscard]] bool make_room(const Datum& key, std::uint64_t budget) {
    const std::size_t record = keeps_records_ ? key.bytes.size() + SortRecord::max_overhead : 0;
    if (items_.size() < items_.capacity() && records_.size() + record <= records_.capacity())
      return true;
    const auto grown = [](const auto& vector, std::size_t more) {
      const std::size_t needed = vector.size() + more;
      return needed <= vector.capacity() ? vector.capacity() : needed + needed / 2 + 64;
    };
    const std::size_t items = grown(items_, 1);
    const std::size_t records = grown(records_, record);
    // Items are held twice while they are sorted, and records while they move to a larger buffer.
    if (!empty() && 2 * items * sizeof(Item) + 2 * records > budget) return false;
    items_.reserve(items);
    records_.reserve(records);
    return true;
  }

  void add(const Datum& key, std::uint64_t id) {
    items_.push_back({rank_of(key), keeps_records_ ? records_.size() : id});
    if (keeps_records_) SortRecord{key, id}.write(records_, text_);
  }

  /// Calls `visit(SortRecord)`, which returns a `Status`, by key and then id, and empties the
  /// buffer.
  Status drain(auto&& visit) {
    if (!std::is_sorted(items_.begin(), items_.end(), Less{this})) {
      PodVector<Item> scratch(items_.size(), items_.memory());
      sort(items_, scratch.data());
    }
    constexpr std::size_t ahead = 16;
    for (std::size_t i = 0; i < items_.size(); ++i) {
      if (keeps_records_ && i + ahead < items_.size())
        __builtin_prefetch(&records_[items_[i + ahead].payload]);
      TARN_CHECK(visit(record_of(items_[i])));
    }
    items_.clear();
    records_.clear();
    return {};
  }

 private:
  static constexpr std::uint64_t sign_bit = std::uint64_t{1} << 63;
  static constexpr std::size_t rank_bytes = sizeof(std::uint64_t);
  static constexpr std::size_t max_ranked_bytes = 128;  // bounds the recursion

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
      if (i + 16 < items.size()) __builtin_prefetch(&records_[items[i + 16].payload]);
      const std::string_view text = record_of(items[i]).key.bytes;
      any = any || text.size() > offset;
      items[i].rank = rank_of(text.substr(std::min(offset, text.size())));
    }
    return any;
  }

  /// Splits on the highest bits in which the ranks differ. That is stable, so rows that came in
  /// order of id need no comparison sort however many share a key.
  /// Text that ties is ranked again by its next bytes, after the `skipped` that all of it shares.
  void sort(std::span<Item> items, Item* scratch, std::size_t skipped = 0) const {
    std::uint64_t min = UINT64_MAX;
    std::uint64_t max = 0;
    for (const Item item : items) {
      min = std::min(min, item.rank);
      max = std::max(max, item.rank);
    }
    if (text_ && min == max && items.size() > 24 && skipped < max_ranked_bytes &&
        rank_from(items, skipped + rank_bytes)) {
      return sort(items, scratch, skipped + rank_bytes);
    }
    if (min >= max || items.size() <= 24) {
      if (!std::is_sorted(items.begin(), items.end(), Less{this}))
        std::sort(items.begin(), items.end(), Less{this});
      return;
    }
    const int width = std::min(10, static_cast<int>(std::bit_width(items.size())) - 1);
    const int shift = std::max(0, static_cast<int>(std::bit_width(max - min)) - width);
    const std::size_t buckets = ((max - min) >> shift) + 1;
    PodVector<std::size_t> ends(buckets, items_.memory());
    std::fill(ends.begin(), ends.end(), 0);
    for (const Item item : items) ++ends[(item.rank - min) >> shift];
    std::size_t total = 0;
    for (std::size_t& end : ends) total += std::exchange(end, total);
    for (const Item item : items) scratch[ends[(item.rank - min) >> shift]++] = item;
    std::copy_n(scratch, items.size(), items.begin());
    std::size_t start = 0;
    for (const std::size_t end : ends) {
      if (end - start > 1) sort(items.subspan(start, end - start), scratch, skipped);
      start = end;
    }
  }

  bool text_;
  bool keeps_records_;
  PodVector<Item> items_;
  ByteWriter records_;
};

}  // namespace tarn::inline v1::detail
