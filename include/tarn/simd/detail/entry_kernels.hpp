#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <tarn/simd/detail/bit_kernels.hpp>
#include <tarn/simd/detail/varint_kernels.hpp>

// Kernels over a block's entries, for keys that have one row each:
//
//   key size: varint | key | value size: u8 | tag: u8 | id: varint

namespace tarn::inline v1::detail {

/// Stands for an id that a kernel did not decode.
inline constexpr std::uint32_t undecoded_id = UINT32_MAX;

/// Consecutive entries of a block.
struct EntryBatch {
  const std::byte* data;  ///< All of the block's entries.
  std::size_t data_size;
  const std::byte* offsets;  ///< A little-endian u32 for each entry; or null, for those below.
  std::size_t first_offset;
  std::size_t stride;
  std::size_t count;
  std::uint8_t tag;
};

/// Bits for the ids from `first` to `last`.
struct BitTarget {
  std::uint64_t* words;
  std::uint32_t first;
  std::uint32_t last;
};

template <class Arch>
struct EntryKernels {
  /// Entries are taken this many at a time.
  static constexpr std::size_t group = 32;

  /// Gives the id of each of up to `id_batch_size` entries, or `undecoded_id` where an entry has
  /// another form or is among the last five bytes. Returns whether it decoded them all.
  static bool decode_single_ids(const EntryBatch& batch, std::uint32_t* ids) {
    U32 seen(0);
    for (std::size_t first = 0; first < batch.count; first += group) {
      Values values;
      const std::size_t count = batch.count - first < group ? batch.count - first : group;
      if (count < group || !gather(batch, first, values, [](std::size_t) {})) {
        gather_with_care(batch, first, count, values);
      }
      decode(batch.tag, count, values, [&](std::size_t i, U32 some) {
        seen |= some;
        some.store_unaligned(ids + first + i);
      });
    }
    return xsimd::all((seen >> 31) == U32(0));
  }

  /// Sets the bits of the leading entries' ids, and returns how many entries that was. It stops
  /// before any group that is short, or has an id that it cannot decode or that `bits` lacks.
  ///
  /// Both the entries and the bits usually miss the processor's cache. So while it gathers a group,
  /// it fetches the bits of the one before, and sets those of the one before that.
  static std::size_t set_single_ids(const EntryBatch& batch, const BitTarget& bits) {
    struct Pending {
      std::uint32_t places[group];  // in 32-bit words
      std::uint32_t masks[group];
    } pending[2]{};
    Pending* older = &pending[0];
    Pending* newer = &pending[1];
    auto* const words = reinterpret_cast<std::byte*>(bits.words);
    const auto set = [&](const Pending* some, std::size_t i) {
      std::byte* const word = words + 4 * std::size_t{some->places[i]};
      store_le(word, load_le<std::uint32_t>(word) | some->masks[i]);
    };
    const auto advance = [&](std::size_t i) {
      __builtin_prefetch(words + 4 * std::size_t{newer->places[i]});
      set(older, i);
    };
    const U32 base(bits.first);
    const U32 limit((bits.last < undecoded_id ? bits.last : undecoded_id - 1) - bits.first);
    std::size_t done = 0;
    for (; done + group <= batch.count; done += group) {
      Values values;
      if (!gather(batch, done, values, advance)) break;
      Pending* const next = older;
      older = newer;
      U32 farthest = limit;
      decode(batch.tag, group, values, [&](std::size_t i, U32 some) {
        const U32 bit = some - base;
        farthest = xsimd::max(farthest, bit);
        (bit >> 5).store_unaligned(next->places + i);
        (U32(1) << (bit & U32(31))).store_unaligned(next->masks + i);
      });
      if (!xsimd::all(farthest == limit)) break;
      newer = next;
    }
    for (std::size_t i = 0; i < group; ++i) {  // setting a bit twice does no harm
      set(older, i);
      set(newer, i);
    }
    return done;
  }

 private:
  using U32 = xsimd::batch<std::uint32_t, Arch>;
  using Varints = VarintKernels<Arch>;

  /// The size, the tag and an id of four bytes.
  static constexpr std::size_t longest_value = 6;

  /// The first eight bytes of each value of a group. One load and one store for
  /// each is the least that can be done without a fast gather instruction.
  using Values = std::uint64_t[group];

  /// Where entry `i` goes, so that `lanes_at` gives the entries in order.
  [[gnu::always_inline]] static std::size_t slot_of(std::size_t i) {
    return i - i % U32::size + i % U32::size / 2 + i % 2 * (U32::size / 2);
  }

  /// Four bytes, from `offset` on, of the value of each entry from `i`. Even lanes come from the
  /// first half of their slots, and odd lanes from the second.
  [[gnu::always_inline]] static U32 lanes_at(const Values& values, std::size_t i,
                                             std::size_t offset) {
    const std::byte* const at = reinterpret_cast<const std::byte*>(values + i) + offset;
    const auto even = std::bit_cast<U32>(xsimd::batch<std::uint64_t, Arch>(UINT32_MAX));
    return (load_batch<U32>(at) & even) | (load_batch<U32>(at + sizeof(U32) - 4) & ~even);
  }

  /// Copies the start of each value in a whole group, calling `also(i)` as it goes. False if the
  /// group is too near the end to go unchecked, or has a key of 128 bytes or more.
  [[gnu::always_inline]] static bool gather(const EntryBatch& batch, std::size_t first,
                                            Values& values, auto also) {
    constexpr std::size_t reach = 1 + 255 + sizeof values[0];
    if (batch.data_size < reach) return false;
    const std::byte* const data = batch.data;
    std::size_t key_sizes = 0;
    const auto take_all = [&](auto offset_of) {
      for (std::size_t i = 0; i < group; i += U32::size) {
#pragma GCC unroll 16
        for (std::size_t k = 0; k < U32::size; ++k) {
          const std::byte* const entry = data + offset_of(i + k);
          if (k % 4 == 0) prefetch_ahead(entry);
          const auto key_size = static_cast<std::size_t>(*entry);
          key_sizes |= key_size;
          asm("" : "+r"(key_sizes));  // or GCC regroups these, and runs out of registers
          // Volatile, or the compiler would assemble vectors from the words, more slowly.
          static_cast<volatile std::uint64_t*>(values)[i + slot_of(k)] =
              load_le<std::uint64_t>(entry + 1 + key_size);
          also(i + k);
        }
      }
    };

    if (!batch.offsets) {
      const std::size_t stride = batch.stride;
      const std::size_t start = batch.first_offset + first * stride;
      if (start + (group - 1) * stride > batch.data_size - reach) return false;
      take_all([=](std::size_t i) { return start + i * stride; });
      return key_sizes < 128;
    }
    const std::byte* const offsets = batch.offsets + 4 * first;
    const U32 limit(static_cast<std::uint32_t>(batch.data_size - reach));
    U32 largest = limit;
    for (std::size_t i = 0; i < group; i += U32::size) {
      if (i % 16 == 0) prefetch_ahead(offsets + 4 * i);
      largest = xsimd::max(largest, load_batch<U32>(offsets + 4 * i));
    }
    if (!xsimd::all(largest == limit)) return false;
    take_all([=](std::size_t i) { return load_le<std::uint32_t>(offsets + 4 * i); });
    return key_sizes < 128;
  }

  /// Checks each entry, and pads the group with valid ones.
  static void gather_with_care(const EntryBatch& batch, std::size_t first, std::size_t count,
                               Values& values) {
    for (std::size_t i = 0; i < group; ++i) {
      values[slot_of(i)] = i < count ? 0 : one_byte_head(batch.tag);
    }
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t offset = batch.offsets
                                     ? load_le<std::uint32_t>(batch.offsets + 4 * (first + i))
                                     : batch.first_offset + (first + i) * batch.stride;
      if (offset >= batch.data_size) continue;
      const auto key_size = static_cast<std::size_t>(batch.data[offset]);
      const std::size_t value = offset + 1 + key_size;
      if (key_size < 128 && value + longest_value <= batch.data_size) {
        std::memcpy(values + slot_of(i), batch.data + value, longest_value);
      }
    }
  }

  /// The value's size and tag, if its id takes one byte.
  [[gnu::always_inline]] static std::uint32_t one_byte_head(std::uint8_t tag) {
    return 2 | std::uint32_t{tag} << 8;
  }

  [[gnu::always_inline]] static void decode(std::uint8_t tag, std::size_t count,
                                            const Values& values, auto deliver) {
    for (std::size_t i = 0; i < count; i += U32::size) {
      const U32 raw = lanes_at(values, i, 2);
      const U32 more = Varints::varint_bytes(raw) & raw & U32(0x80808080);
      const U32 extra_bytes = ((more >> 7) + (more >> 15) + (more >> 23)) & U32(3);
      const U32 mismatch =
          (U32(one_byte_head(tag)) + extra_bytes) ^ (lanes_at(values, i, 0) & U32(0xffff));
      const U32 id = xsimd::select((mismatch | (more >> 31)) == U32(0), Varints::decode(raw),
                                   U32(undecoded_id));
      deliver(i, id);
    }
  }

  /// The processor's own prefetcher stops at each page. These bytes are read once, so they should
  /// not displace the bits. The address may be outside the block, so it is formed as an integer.
  [[gnu::always_inline]] static void prefetch_ahead(const std::byte* at) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void*>(reinterpret_cast<std::uintptr_t>(at) + 2048),
                       0, 0);
  }
};

}  // namespace tarn::inline v1::detail
