#pragma once

#include <algorithm>
#include <unordered_map>
#include <vector>

#include <tarn/file_index/container_format.hpp>
#include <tarn/file_index/detail/bloom/filter.hpp>
#include <tarn/file_index/detail/stored_bitmaps.hpp>

#include "btree_data.hpp"

// The usual way to use and build each file index: decode it into CRoaring's objects, and call
// CRoaring. These trust their input, so they skip the validation that tarn does.

namespace tarn::bench {

using namespace detail;  // for CRoaring's functions too
using file_index::KeyLayout;

/// The only payload of a container.
inline AnySource only_payload(const AnySource& file) {
  return SliceSource(file, *ok(read_container_directory(file)).entries[0].payload);
}

inline Buffer read_all(const AnySource& source) {
  return ok(read_extent(source, {0, source.size()}, {}));
}

inline Bitmap take_bitmap(ByteReader& in) {
  return load_bitmap(ok(PortableView::read(in)).bytes());
}
inline std::uint32_t take_int(ByteReader& in) { return ok(in.be<std::uint32_t>()); }

inline std::uint64_t bloom_hash(Datum key, const DataType& type) {
  if (type.holds_bytes()) return file_index::xxhash64(key.bytes);
  return file_index::hash_number(static_cast<std::int64_t>(key.number));
}

/// Reads the whole filter, and probes it.
class BloomBaseline {
 public:
  BloomBaseline(const AnySource& payload, DataType type)
      : type_(std::move(type)),
        bytes_(read_all(payload)),
        shape_{static_cast<std::uint32_t>(8 * (payload.size() - 4)),
               load_be<std::uint32_t>(bytes_.bytes.data())} {}

  bool may_contain(std::span<const Datum> keys) const {
    return std::any_of(keys.begin(), keys.end(), [&](Datum key) {
      return shape_.may_contain(bloom_hash(key, type_),
                                [&](auto i) { return bytes_.bytes[4 + i]; });
    });
  }

 private:
  DataType type_;
  Buffer bytes_;
  file_index::BloomShape shape_;
};

/// For version 2 with no nulls. It decodes a block when it first needs it, reads each key's bitmap,
/// and unites them with one call.
class BitmapBaseline {
 public:
  BitmapBaseline(AnySource payload, const DataType& type)
      : payload_(std::move(payload)),
        layout_(type),
        head_(read({0, std::min<std::uint64_t>(payload_.size(), 8192)})) {
    ByteReader in(head_.bytes.subspan(10), "the head", 10);
    blocks_.resize(take_int(in));
    for (Block& block : blocks_) block = {ok(layout_.read(in)), take_int(in)};
    blocks_.push_back({Key::highest(), take_int(in)});
    blocks_start_ = in.offset();
  }

  RowSet rows_of(std::span<const Datum> keys) {
    std::vector<Bitmap> bitmaps;
    for (const Datum key : keys) {
      const auto next = std::partition_point(
          blocks_.begin(), blocks_.end(), [&](const Block& block) { return block.first <= key; });
      if (next == blocks_.begin()) continue;
      const std::vector<Entry>& entries = decoded(next[-1], next->offset);
      const auto entry = std::partition_point(entries.begin(), entries.end(),
                                              [&](const Entry& e) { return e.key < key; });
      if (entry == entries.end() || entry->key != key) continue;
      if (entry->offset > INT32_MAX) {
        roaring_bitmap_add(bitmaps.emplace_back(new_bitmap()).get(), ~entry->offset);
      } else {
        const std::uint64_t start = blocks_start_ + blocks_.back().offset + entry->offset;
        bitmaps.push_back(load_bitmap(read({start, entry->length}).bytes));
      }
    }
    if (bitmaps.size() == 1) return file_index::to_rows(std::move(bitmaps[0]));
    std::vector<const roaring_bitmap_t*> all(bitmaps.size());
    std::transform(bitmaps.begin(), bitmaps.end(), all.begin(), [](auto& b) { return b.get(); });
    return file_index::to_rows(own(roaring_bitmap_or_many(all.size(), all.data())));
  }

 private:
  struct Entry {
    Datum key;
    std::uint32_t offset;
    std::uint32_t length;
  };
  struct Block {
    Datum first;
    std::uint32_t offset = 0;
    Buffer bytes{};
    std::vector<Entry> entries{};
  };

  Buffer read(Extent extent) const { return ok(read_extent(payload_, extent, {})); }

  const std::vector<Entry>& decoded(Block& block, std::uint32_t end) const {
    if (!block.entries.empty()) return block.entries;
    block.bytes = read({blocks_start_ + block.offset, end - block.offset});
    ByteReader in(block.bytes.bytes, "a block");
    block.entries.resize(take_int(in));
    for (Entry& entry : block.entries) entry = {ok(layout_.read(in)), take_int(in), take_int(in)};
    return block.entries;
  }

  AnySource payload_;
  KeyLayout layout_;
  Buffer head_;
  std::vector<Block> blocks_;
  std::uint64_t blocks_start_ = 0;
};

/// Decodes every slice, and then makes one Roaring operation for each slice and bound. It is given
/// a range-bitmap's codes, so it neither reads nor searches the dictionary.
class SliceBaseline {
 public:
  SliceBaseline(const AnySource& payload, bool is_bsi, const DataType& type) {
    std::uint64_t start = 23;  // after the header of a bsi's first half
    if (!is_bsi) {
      const Buffer head =
          ok(read_extent(payload, {0, std::min<std::uint64_t>(payload.size(), 256)}, {}));
      ByteReader in(head.bytes.subspan(13), "the head", 13);
      for (int bound = 0; bound < 2; ++bound) ok(KeyLayout(type).read(in));
      const std::uint32_t dictionary_size = take_int(in);
      start = in.offset() + dictionary_size;
    }
    const Buffer bytes = ok(read_extent(payload, {start, payload.size() - start}, {}));
    ByteReader in(bytes.bytes, "the slices");
    const Bytes header = is_bsi ? Bytes() : ok(in.take(take_int(in)));
    present_ = take_bitmap(in);
    slices_.resize(is_bsi ? take_int(in) : std::to_integer<std::uint32_t>(header[1]));
    for (Bitmap& slice : slices_) slice = take_bitmap(in);
  }

  Bitmap equal(std::uint64_t number) const {
    Bitmap rows = copy(present_);
    for (std::size_t i = 0; i < slices_.size(); ++i) {
      (bit(number, i) ? roaring_bitmap_and_inplace : roaring_bitmap_andnot_inplace)(
          rows.get(), slices_[i].get());
    }
    return rows;
  }

  /// From the lowest slice that matters, in place.
  Bitmap at_least(std::uint64_t number) const {
    if (number >> slices_.size() != 0) return new_bitmap();
    if (number == 0) return copy(present_);
    auto i = static_cast<std::size_t>(std::countr_zero(number));
    Bitmap rows = copy(slices_[i]);
    while (++i < slices_.size()) {
      (bit(number, i) ? roaring_bitmap_and_inplace : roaring_bitmap_or_inplace)(rows.get(),
                                                                                slices_[i].get());
    }
    return rows;
  }

  /// O'Neil and Quass's comparison, which Paimon's bsi readers use: three operations for each
  /// slice, from the highest.
  Bitmap at_least_by_oneil(std::uint64_t number) const {
    Bitmap above = new_bitmap();
    if (number >> slices_.size() != 0) return above;
    Bitmap below = new_bitmap();
    Bitmap tied = copy(present_);
    for (std::size_t i = slices_.size(); i-- > 0;) {
      Bitmap set = own(roaring_bitmap_and(tied.get(), slices_[i].get()));
      Bitmap clear = own(roaring_bitmap_andnot(tied.get(), slices_[i].get()));
      roaring_bitmap_or_inplace((bit(number, i) ? below : above).get(),
                                (bit(number, i) ? clear : set).get());
      tied = std::move(bit(number, i) ? set : clear);
    }
    roaring_bitmap_or_inplace(above.get(), tied.get());
    return above;
  }

  /// The rows of the `limit` greatest numbers, with ties.
  Bitmap greatest(std::uint64_t limit) const {
    Bitmap ahead = new_bitmap();
    Bitmap tied = copy(present_);
    for (std::size_t i = slices_.size(); i-- > 0;) {
      Bitmap set = own(roaring_bitmap_and(tied.get(), slices_[i].get()));
      if (const std::uint64_t count = roaring_bitmap_get_cardinality(set.get()); count < limit) {
        limit -= count;
        roaring_bitmap_or_inplace(ahead.get(), set.get());
        roaring_bitmap_andnot_inplace(tied.get(), set.get());
      } else {
        tied = std::move(set);
      }
    }
    roaring_bitmap_or_inplace(ahead.get(), tied.get());
    return ahead;
  }

 private:
  static bool bit(std::uint64_t number, std::size_t i) { return (number >> i & 1) != 0; }
  static Bitmap copy(const Bitmap& bitmap) { return own(roaring_bitmap_copy(bitmap.get())); }

  Bitmap present_;
  std::vector<Bitmap> slices_;
};

/// Adds each row to its bitmaps one at a time, and serializes those. It writes no header and no
/// dictionary. Returns the bytes written.
inline std::size_t build_baseline(std::string_view index, std::span<const Datum> values,
                                  const DataType& type) {
  if (index == "bloom-filter") {
    const file_index::BloomShape shape{4'792'536, 3};  // what the default options give
    std::vector<std::uint8_t> bits(shape.bits / 8);
    for (const Datum& value : values) {
      const std::uint64_t hash = bloom_hash(value, type);
      for (std::uint32_t probe = 1; probe <= shape.probes; ++probe) {
        const std::uint32_t bit = shape.bit_of(hash, probe);
        bits[bit / 8] |= static_cast<std::uint8_t>(1 << bit % 8);
      }
    }
    return bits.size() - static_cast<std::size_t>(std::count(bits.begin(), bits.end(), 0));
  }
  std::vector<Bitmap> bitmaps;
  const auto add = [&](std::size_t i, std::uint32_t row) {
    while (bitmaps.size() <= i) bitmaps.push_back(new_bitmap());
    roaring_bitmap_add(bitmaps[i].get(), row);
  };
  const auto hash = [&](Datum key) { return bloom_hash(key, type); };
  std::unordered_map<Datum, std::uint32_t, decltype(hash)> codes(16, hash);
  if (index == "range-bitmap") {
    std::vector<Datum> keys;
    for (const Datum& value : values) {
      if (codes.try_emplace(value, 0).second) keys.push_back(value);
    }
    std::sort(keys.begin(), keys.end());
    for (std::uint32_t code = 0; code < keys.size(); ++code) codes[keys[code]] = code;
  }
  const bool by_key = index == "bitmap";
  for (std::uint32_t row = 0; row < values.size(); ++row) {
    if (by_key) {
      add(codes.try_emplace(values[row], codes.size()).first->second, row);
      continue;
    }
    add(0, row);
    auto bits = codes.empty() ? static_cast<std::uint64_t>(values[row].number) : codes[values[row]];
    for (; bits != 0; bits &= bits - 1)
      add(1 + static_cast<std::size_t>(std::countr_zero(bits)), row);
  }
  ByteWriter out;
  for (const Bitmap& bitmap : bitmaps) {
    roaring_bitmap_run_optimize(bitmap.get());
    std::byte* at = out.extend(roaring_bitmap_portable_size_in_bytes(bitmap.get()));
    roaring_bitmap_portable_serialize(bitmap.get(), reinterpret_cast<char*>(at));
  }
  return out.size();
}

}  // namespace tarn::bench
