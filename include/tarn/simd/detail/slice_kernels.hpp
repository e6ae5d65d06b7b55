#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <xsimd/xsimd.hpp>

#include <tarn/core/context.hpp>
#include <tarn/simd/detail/bit_kernels.hpp>
#include <tarn/simd/kernels.hpp>

namespace tarn::inline v1::detail {

/// Every architecture's tile divides this many words.
inline constexpr std::size_t slice_tile_words = 32;

/// The values of one container's rows. Bit `r` of `slices[i]` is bit `i` of the value of row `r`.
/// The words are little-endian and need not be aligned.
struct SliceBatch {
  const std::byte* const* slices;
  unsigned count;            ///< Of slices: below 64.
  const std::byte* present;  ///< The rows that have a value. Null for all.
  std::size_t words;         ///< A multiple of `slice_tile_words`.
};

template <class Arch>
struct BitSliceKernels {
  /// Finds the rows whose values lie from `first` to `last`. Their bits replace those of `out` or,
  /// with `unite`, join them.
  ///
  /// A tile of rows stays in registers while the slices pass over it, the highest first. Each slice
  /// settles about half of the rows that still equal the bound, so a tile seldom needs more than
  /// 14, however wide the values are.
  [[gnu::flatten]] static void select_range(const SliceBatch& given, std::uint64_t first,
                                            std::uint64_t last, bool unite, std::byte* out) {
    const SliceBatch batch = given;  // the stores below could alias it
    for (std::size_t word = 0; word < batch.words; word += width * U64::size) {
      Lanes keep[width];
      each([&](std::size_t k) {
        keep[k] = batch.present ? load(batch.present + 8 * word, k) : Lanes(UINT32_MAX);
      });
      if (first == last) {
        keep_equal(batch, 8 * word, first, keep);
      } else {
        keep_within<false>(batch, 8 * word, first, keep);
        keep_within<true>(batch, 8 * word, ~last, keep);
      }
      each([&](std::size_t k) {
        if (unite) keep[k] |= load(out + 8 * word, k);
        std::memcpy(out + 8 * (word + k * U64::size), &keep[k].data, sizeof keep[k].data);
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
  /// Slices to apply before asking whether a tile is settled, and then between one time and the
  /// next. Asking sooner gets an answer that the processor cannot predict, which costs more.
  static constexpr unsigned first_round = std::bit_width(64 * width * U64::size) + 3;
  static constexpr unsigned later_round = 3;
  static_assert(slice_tile_words % (width * U64::size) == 0);

  [[gnu::always_inline]] static void each(auto step) {
#pragma GCC unroll 4
    for (std::size_t k = 0; k < width; ++k) step(k);
  }
  [[gnu::always_inline]] static Lanes load(const std::byte* tile, std::size_t k) {
    return load_batch<Lanes>(tile + 8 * k * U64::size);
  }
  /// Calls `apply(i)` for the slices from the highest down to `lowest`, until `unsettled(k)` is
  /// zero in every register.
  [[gnu::always_inline]] static void descend(unsigned count, unsigned lowest, auto apply,
                                             auto unsettled) {
    for (unsigned i = count, round = first_round; i > lowest; round = later_round) {
      for (const unsigned stop = i - lowest > round ? i - round : lowest; i > stop;) apply(--i);
      Lanes left(0);
      each([&](std::size_t k) { left |= unsettled(k); });
      if (i == lowest || xsimd::all(left == Lanes(0))) return;
    }
  }

  [[gnu::always_inline]] static void keep_equal(const SliceBatch& batch, std::size_t offset,
                                                std::uint64_t value, Lanes* keep) {
    const auto apply = [&](unsigned i) {
      const std::byte* tile = batch.slices[i] + offset;
      const Lanes flip(static_cast<std::uint32_t>((value >> i & 1) - 1));
      each([&](std::size_t k) { keep[k] &= load(tile, k) ^ flip; });
    };
    descend(batch.count, 0, apply, [&](std::size_t k) { return keep[k]; });
  }

  /// Drops the rows whose values are below `bound`; or, if `inverted`, those whose complements are.
  template <bool inverted>
  [[gnu::always_inline]] static void keep_within(const SliceBatch& batch, std::size_t offset,
                                                 std::uint64_t bound, Lanes* keep) {
    // A row leaves `keep` when it lacks a bit of the bound, but by then it may be known to be
    // above.
    Lanes above[width];
    each([&](std::size_t k) { above[k] = Lanes(0); });
    const auto apply = [&](unsigned i) {
      const std::byte* tile = batch.slices[i] + offset;
      const auto bits = [&](std::size_t k) { return inverted ? ~load(tile, k) : load(tile, k); };
      if ((bound >> i & 1) != 0) {
        each([&](std::size_t k) { keep[k] &= bits(k); });
      } else {
        each([&](std::size_t k) { above[k] |= keep[k] & bits(k); });
      }
    };
    // Nothing is below the zeros that end a bound.
    descend(batch.count, static_cast<unsigned>(std::countr_zero(bound)), apply,
            [&](std::size_t k) { return keep[k] & ~above[k]; });
    each([&](std::size_t k) { keep[k] |= above[k]; });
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
  void (*select_range)(const SliceBatch&, std::uint64_t, std::uint64_t, bool, std::byte*);
  void (*transpose)(std::uint64_t*);
};

template <class Arch>
inline constexpr SliceKernels slice_kernels_for{BitSliceKernels<Arch>::select_range,
                                                BitSliceKernels<Arch>::transpose};

template <class Arch = xsimd::default_arch>
const SliceKernels& slice_kernels_of(const Context& context) {
  if (context.kernels && context.kernels->slices) return *context.kernels->slices;
  return slice_kernels_for<Arch>;
}

}  // namespace tarn::inline v1::detail
