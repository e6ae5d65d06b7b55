#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <xsimd/xsimd.hpp>

#include <tarn/core/bytes.hpp>

// Kernels that decode row ids work in two passes: a scalar one copies the four bytes at the start
// of each varint into an array, which is faster than a gather instruction, and a vector one decodes
// the array in place. They handle varints of up to four bytes (ids below 2^28), and leave anything
// else, valid or not, to the caller's general decoder.

namespace tarn::inline v1::detail {

/// The most ids that one call decodes, and the room that its output needs.
inline constexpr std::size_t id_batch_size = 512;
inline constexpr std::size_t id_batch_room = id_batch_size + 96;

struct VarintRun {
  std::size_t count;  ///< Varints decoded.
  std::size_t size;   ///< Bytes that they took.
};

template <class Arch>
struct VarintKernels {
  using U32 = xsimd::batch<std::uint32_t, Arch>;

  /// Decodes the varints that start at `at`, up to `wanted` or `id_batch_size` of them. It reads
  /// nothing from `limit` on, so it may stop early, even at none.
  static VarintRun decode_run(const std::byte* at, const std::byte* limit, std::size_t wanted,
                              std::uint32_t* ids) {
    wanted = wanted < id_batch_size ? wanted : id_batch_size;
    const auto available = static_cast<std::size_t>(limit - at);
    std::size_t count = 0;
    std::size_t size = 0;
    std::uint64_t starts_first = 1;
    for (std::size_t chunk = 0; count < wanted && chunk + 64 + 4 <= available; chunk += 64) {
      const std::uint64_t ends = ~continuation_bits(at + chunk);
      std::uint64_t starts = ends << 1 | starts_first;
      starts_first = ends >> 63;
      const auto found = static_cast<std::size_t>(std::popcount(starts));
      if (found == 0) break;
      copy_starts(at + chunk, starts, ids + count);
      // Find the start of the last varint that is kept.
      for (count += found; count > wanted; --count) {
        starts ^= std::uint64_t{1} << (63 - std::countl_zero(starts));
      }
      size = chunk + static_cast<std::size_t>(63 - std::countl_zero(starts));
    }
    if (count == 0) return {0, 0};
    size += static_cast<std::size_t>(std::countr_zero(~ids[count - 1] & 0x80808080)) / 8 + 1;

    U32(0).store_unaligned(ids + count);
    U32 too_long(0);
    for (std::size_t i = 0; i < count; i += U32::size) {
      const U32 raw = U32::load_unaligned(ids + i);
      too_long |= varint_bytes(raw) & raw;
      decode(raw).store_unaligned(ids + i);
    }
    if (xsimd::any((too_long >> 31) != U32(0))) return {0, 0};
    return {count, size};
  }

  /// Gives the ids that are `count` gaps on from `start`, one after another. False if a gap is 0 or
  /// an id passes 32 bits, and perhaps if one comes within 16 of that. Both arrays need room for a
  /// whole batch of lanes past their last.
  static bool sum_gaps(std::uint32_t* gaps, std::size_t count, std::uint32_t start,
                       std::uint32_t* ids) {
    U32(1).store_unaligned(gaps + count);
    U32 before(start);
    U32 faults(0);
    for (std::size_t i = 0; i < count; i += U32::size) {
      const U32 some = U32::load_unaligned(gaps + i);
      const U32 local = running_sums(some);
      std::uint32_t lanes[U32::size];
      local.store_unaligned(lanes);
      const U32 sums = before + local;
      sums.store_unaligned(ids + i);
      // An id that is no larger than the one before it had a gap of 0, or has wrapped around.
      faults |= xsimd::select(xsimd::max(sums - some, sums) == sums - some, U32(1), U32(0));
      before += U32(lanes[U32::size - 1]);
    }
    return xsimd::all(faults == U32(0));
  }

  /// In each lane, ones over the bytes of the varint that starts it; all ones if it is longer.
  [[gnu::always_inline]] static U32 varint_bytes(U32 raw) {
    const U32 ends = ~raw & U32(0x80808080);
    return ends ^ (ends - U32(1));
  }

  [[gnu::always_inline]] static U32 decode(U32 raw) {
    U32 x = raw & varint_bytes(raw);
    x = (x & U32(0x007f007f)) | ((x & U32(0x7f007f00)) >> 1);
    return (x & U32(0x00003fff)) | ((x & U32(0x3fff0000)) >> 2);
  }

 private:
  /// Each lane, plus those below it.
  template <std::size_t Distance = 1>
  [[gnu::always_inline]] static U32 running_sums(U32 lanes) {
    if constexpr (Distance >= U32::size) {
      return lanes;
    } else {
      return running_sums<2 * Distance>(lanes + xsimd::slide_left<4 * Distance>(lanes));
    }
  }

  /// Copies the four bytes at each set bit of `starts`. It reads 68 bytes, and may write 7 more
  /// ids.
  [[gnu::always_inline]] static void copy_starts(const std::byte* at, std::uint64_t starts,
                                                 std::uint32_t* ids) {
    // A key's ids usually ascend, and from 2^21 on they all take four bytes.
    if (const int first = std::countr_zero(starts);
        first < 4 && starts >> first == 0x1111'1111'1111'1111) {
      std::memcpy(ids, at + first, 64);
      return;
    }
    // Eight at a time whether or not they are there. With no bit left, this reads at 64.
    for (; starts != 0; ids += 8) {
#pragma GCC unroll 8
      for (std::size_t k = 0; k < 8; ++k) {
        ids[k] = load_le<std::uint32_t>(at + std::countr_zero(starts));
        starts &= starts - 1;
      }
    }
  }

  /// The top bit of each of 64 bytes.
  [[gnu::always_inline]] static std::uint64_t continuation_bits(const std::byte* at) {
    using I8 = xsimd::batch<std::int8_t, Arch>;
    std::uint64_t bits = 0;
    for (std::size_t i = 0; i < 64; i += I8::size) {
      const I8 bytes = I8::load_unaligned(reinterpret_cast<const std::int8_t*>(at) + i);
      bits |= ((bytes < I8(0)).mask() & (~std::uint64_t{0} >> (64 - I8::size))) << i;
    }
    return bits;
  }
};

}  // namespace tarn::inline v1::detail
