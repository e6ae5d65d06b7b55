#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include <tarn/core/bytes.hpp>
#include <tarn/core/detail/varint.hpp>
#include <tarn/types/datum.hpp>

// A block's plain bytes, little-endian:
//
//   aligned   entries, all of one size | entry size: i32 | u8 0
//   indexed   entries | offset of each: i32 | count: i32 | u8 1
//   entry     key size: varint | key | value size: varint | value

namespace tarn::inline v1::detail {

inline constexpr std::size_t block_footer_size = 5;

struct AlignedLayout {
  std::size_t stride;
  std::size_t offset(std::size_t i) const { return i * stride; }
};

struct IndexedLayout {
  const std::byte* offsets;
  std::size_t offset(std::size_t i) const { return load_le<std::uint32_t>(offsets + 4 * i); }
};

struct BlockEntry {
  Bytes key;
  Bytes value;
};

/// A view of a block. Its entries are checked as they are visited.
struct Block {
  Bytes entries;
  const std::byte* offsets = nullptr;  ///< Null if the block is aligned.
  std::size_t stride = 0;
  std::size_t count = 0;
  std::uint64_t file_offset = 0;

  static Result<Block> parse(Bytes plain, std::uint64_t file_offset) {
    if (plain.size() >= block_footer_size) {
      const Bytes body = plain.first(plain.size() - block_footer_size);
      const std::size_t number = load_le<std::uint32_t>(&plain[body.size()]);
      if (plain.back() == std::byte{0} && number != 0 && body.size() % number == 0) {
        return Block{body, nullptr, number, body.size() / number, file_offset};
      }
      if (plain.back() == std::byte{1} && number <= body.size() / 4) {
        const Bytes entries = body.first(body.size() - 4 * number);
        return Block{entries, body.data() + entries.size(), 0, number, file_offset};
      }
    }
    return corrupt("a block has a malformed footer").at(file_offset);
  }

  /// Calls `visit` with this block's layout, so that a loop over its entries has no choice in it.
  auto with_layout(auto&& visit) const {
    return offsets ? visit(IndexedLayout{offsets}) : visit(AlignedLayout{stride});
  }

  Error bad_entry() const { return corrupt("an entry runs past its block").at(file_offset); }
};

/// The key order for a pass that needs only values.
struct SkipKeys {};

/// A position in a block. `KeyOrder::decode(Bytes)` gives a key's datum, or nothing if the bytes
/// cannot be one.
template <class Layout, class KeyOrder>
class BlockIterator {
 public:
  BlockIterator(const Block& block, Layout layout, std::size_t position)
      : entries_(block.entries), layout_(layout), count_(block.count), position_(position) {}

  std::size_t position() const { return position_; }
  void next() { ++position_; }

  /// Nothing if the entry is malformed.
  [[gnu::always_inline]] std::optional<BlockEntry> entry() const {
    const std::byte* at = start_of(position_);
    BlockEntry entry;
    if (!take(at, entry.key) || !take(at, entry.value)) return std::nullopt;
    return entry;
  }

  /// Nothing if the key is malformed.
  [[gnu::always_inline]] std::optional<Datum> key_at(std::size_t i) const
    requires(!std::same_as<KeyOrder, SkipKeys>)
  {
    const std::byte* at = start_of(i);
    Bytes stored;
    return take(at, stored) ? KeyOrder::decode(stored) : std::nullopt;
  }

  /// Moves forward to the first key that is not below `target`. False if it meets a malformed key.
  [[nodiscard]] bool seek(Datum target) {
    return bisect(count_, [&](Datum key) { return KeyOrder::less(key, target); });
  }

  /// Moves forward to the first key before `end` for which `is_below` is false, or else to `end`.
  [[nodiscard]] bool bisect(std::size_t end, auto is_below) {
    while (position_ < end) {
      if (!narrow(position_ + (end - position_) / 2, end, is_below)) return false;
    }
    return true;
  }

  /// One step of a search. `probe` is from the position up to `end`, and one of those moves to it.
  [[nodiscard, gnu::always_inline]] bool narrow(std::size_t probe, std::size_t& end,
                                                auto is_below) {
    const std::optional<Datum> key = key_at(probe);
    if (!key) return false;
    if (is_below(*key)) {
      position_ = probe + 1;
    } else {
      end = probe;
    }
    return true;
  }

 private:
  const std::byte* start_of(std::size_t i) const {
    return entries_.data() + std::min(layout_.offset(i), entries_.size());
  }

  [[gnu::always_inline]] bool take(const std::byte*& at, Bytes& field) const {
    const std::byte* const end = entries_.data() + entries_.size();
    std::uint64_t size = 0;
    if (!load_varint(at, end, size) || size > static_cast<std::size_t>(end - at)) return false;
    field = {at, size};
    at += size;
    return true;
  }

  Bytes entries_;
  Layout layout_;
  std::size_t count_;
  std::size_t position_;
};

/// One entry, for code that is not a hot loop. `i` is below the block's count.
inline Result<BlockEntry> entry_at(const Block& block, std::size_t i) {
  const auto entry = block.with_layout([&]<class Layout>(Layout layout) {
    return BlockIterator<Layout, SkipKeys>(block, layout, i).entry();
  });
  if (!entry) return block.bad_entry();
  return *entry;
}

}  // namespace tarn::inline v1::detail
