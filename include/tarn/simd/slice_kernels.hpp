#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <xsimd/xsimd.hpp>

#include <tarn/core/context.hpp>
#include <tarn/simd/bit_kernels.hpp>
#include <tarn/simd/kernels.hpp>

namespace tarn::inline v1::detail {

/// Every architecture's tile divides this many words.
inline constexpr std::size_t slice_tile_words = 32;

/// The values of one container's rows. Bit `r` of `slices[i]` is bit `i` of the value of row `r`.
/// The words are little-endian and need not be aligned.
struct SliceBatch {
  const std::byte* const* slices;
  unsigned count;            ///< Of slices: below 64.
  const std::byte* present;  ///< The rows that have a value.
  std::size_t words;         ///< A multiple of `slice_tile_words`.
};

template <class Arch>
struct BitSliceKernels {
  /// Sets the bits in `out` of the rows whose values lie from `first` to `last`.
  ///
  /// A tile of rows stays in registers while the slices pass over it, the highest first. Each slice
  /// settles about half of the rows that still equal the bound, so a tile seldom needs more than a
  /// dozen, however wide the values are.
  static void select_range(const SliceBatch& batch, std::uint64_t first, std::uint64_t last,
                           std::uint64_t* out) {
    for (std::size_t word = 0; word < batch.words; word += width * U64::size) {
      Lanes keep[width];
      each([&](std::size_t k) { keep[k] = load(batch.present + 8 * word, k); });
      if (first == last) {
        keep_equal(batch, 8 * word, first, keep);
      } else {
        keep_within<false>(batch, 8 * word, first, keep);
        keep_within<true>(batch, 8 * word, ~last, keep);
      }
      each([&](std::size_t k) {
        keep[k] |= load(reinterpret_cast<const std::byte*>(out + word), k);
        std::memcpy(out + word + k * U64::size, &keep[k].data, sizeof keep[k].data);
      });
    }
  }

  /// Swaps the rows and columns of a 64 x 64 matrix of bits: 64 values become a word of each slice,
  /// and the other way round.
  static void transpose(std::uint64_t* words) {
    swap_corners<32>(words, 0x00000000ffffffff);
    swap_corners<16>(words, 0x0000ffff0000ffff);
    swap_corners<8>(words, 0x00ff00ff00ff00ff);
    swap_corners<4>(words, 0x0f0f0f0f0f0f0f0f);
    swap_corners<2>(words, 0x3333333333333333);
    swap_corners<1>(words, 0x5555555555555555);
  }

 private:
  using U64 = xsimd::batch<std::uint64_t, Arch>;
  using Lanes = xsimd::batch<std::uint32_t, Arch>;  // SSE2 cannot compare wider ones
  static constexpr std::size_t width = 4;           // registers in a tile
  /// Slices to apply before it is worth asking whether a tile is settled.
  static constexpr unsigned unchecked = 8;
  static_assert(slice_tile_words % (width * U64::size) == 0);

  [[gnu::always_inline]] static void each(auto step) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < width; ++k) step(k);
  }
  [[gnu::always_inline]] static Lanes load(const std::byte* tile, std::size_t k) {
    return load_batch<Lanes>(tile + 8 * k * U64::size);
  }
  [[gnu::always_inline]] static bool none(const Lanes* tile) {
    return xsimd::all((tile[0] | tile[1] | tile[2] | tile[3]) == Lanes(0));
  }

  [[gnu::always_inline]] static void keep_equal(const SliceBatch& batch, std::size_t offset,
                                                std::uint64_t value, Lanes* keep) {
    for (unsigned i = batch.count; i-- > 0;) {
      const std::byte* tile = batch.slices[i] + offset;
      const Lanes flip(static_cast<std::uint32_t>((value >> i & 1) - 1));
      each([&](std::size_t k) { keep[k] &= load(tile, k) ^ flip; });
      if (batch.count - i > unchecked && none(keep)) return;
    }
  }

  /// Drops the rows whose values are below `bound`; or, if `inverted`, those whose complements are.
  template <bool inverted>
  [[gnu::always_inline]] static void keep_within(const SliceBatch& batch, std::size_t offset,
                                                 std::uint64_t bound, Lanes* keep) {
    Lanes tied[width];
    each([&](std::size_t k) { tied[k] = keep[k]; });
    // Nothing is below the zeros that end a bound.
    const auto lowest = static_cast<unsigned>(std::countr_zero(bound));
    for (unsigned i = batch.count; i-- > lowest;) {
      const std::byte* tile = batch.slices[i] + offset;
      if ((bound >> i & 1) != 0) {
        each([&](std::size_t k) {
          const Lanes below = tied[k] & (inverted ? load(tile, k) : ~load(tile, k));
          keep[k] ^= below;
          tied[k] ^= below;
        });
      } else {
        each([&](std::size_t k) { tied[k] &= inverted ? load(tile, k) : ~load(tile, k); });
      }
      if (batch.count - i > unchecked && none(tied)) return;
    }
  }

  /// In each square of side 2 x `side` on the grid, swaps the two corners off its diagonal.
  template <std::size_t side>
  [[gnu::always_inline]] static void swap_corners(std::uint64_t* words, std::uint64_t mask) {
    constexpr int shift = side;
    for (std::uint64_t* top = words; top != words + 64; top += 2 * side) {
      if constexpr (side >= U64::size) {
        for (std::size_t k = 0; k < side; k += U64::size) {
          const U64 upper = U64::load_unaligned(top + k);
          const U64 lower = U64::load_unaligned(top + k + side);
          const U64 change = ((upper >> shift) ^ lower) & U64(mask);
          (upper ^ (change << shift)).store_unaligned(top + k);
          (lower ^ change).store_unaligned(top + k + side);
        }
      } else {
        for (std::size_t k = 0; k < side; ++k) {
          const std::uint64_t change = (top[k] >> shift ^ top[k + side]) & mask;
          top[k] ^= change << shift;
          top[k + side] ^= change;
        }
      }
    }
  }
};

/// The kernels of the indexes that store a bitmap for each bit of a value.
struct SliceKernels {
  void (*select_range)(const SliceBatch&, std::uint64_t, std::uint64_t, std::uint64_t*);
  void (*transpose)(std::uint64_t*);
};

template <class Arch>
inline constexpr SliceKernels slice_kernels_for{BitSliceKernels<Arch>::select_range,
                                                BitSliceKernels<Arch>::transpose};

inline const SliceKernels& slice_kernels_of(const Context& context) {
  if (context.kernels && context.kernels->slices) return *context.kernels->slices;
  return slice_kernels_for<xsimd::default_arch>;
}

}  // namespace tarn::inline v1::detail
