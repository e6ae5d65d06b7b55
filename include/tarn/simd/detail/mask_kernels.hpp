#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

#include <xsimd/xsimd.hpp>

#include <tarn/core/context.hpp>
#include <tarn/simd/detail/bit_kernels.hpp>
#include <tarn/simd/kernels.hpp>

// Kernels that turn bits into the selections that engines consume. Bit i of a mask is bit i % 64
// of word i / 64.

namespace tarn::inline v1::detail {

/// For each byte, the places of its set bits, and then zeros.
struct BitPlaces {
  alignas(32) std::uint32_t of[256][8]{};
  std::uint8_t count[256]{};

  constexpr BitPlaces() {
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      for (std::uint32_t bit = 0; bit < 8; ++bit) {
        if ((byte >> bit & 1) != 0) of[byte][count[byte]++] = bit;
      }
    }
  }
};

inline constexpr BitPlaces bit_places;

template <class Arch>
struct MaskKernelsOn {
  /// AVX-512F alone cannot interleave bytes, and a byte of a mask fills only eight lanes.
  using Narrow =
      std::conditional_t<(xsimd::batch<std::uint8_t, Arch>::size > 32), xsimd::avx2, Arch>;
  using U8 = xsimd::batch<std::uint8_t, Narrow>;
  using U32 = xsimd::batch<std::uint32_t, Narrow>;
  using U64 = xsimd::batch<std::uint64_t, Arch>;

  /// Fills `count` words with the bits of `from` that start at bit `shift`, which is below 64.
  /// Reads `count` words, and one more unless `shift` is 0.
  static void copy_bits(const std::byte* from, unsigned shift, std::size_t count,
                        std::uint64_t* out) {
    if (shift == 0) {
      std::memcpy(out, from, 8 * count);
      return;
    }
    const auto down = static_cast<std::int32_t>(shift);
    std::size_t i = 0;
    for (; i + U64::size <= count; i += U64::size) {
      const U64 low = load_batch<U64>(from + 8 * i);
      const U64 high = load_batch<U64>(from + 8 * i + 8);
      ((low >> down) | (high << (64 - down))).store_unaligned(out + i);
    }
    for (; i < count; ++i) {
      std::uint64_t pair[2];
      std::memcpy(pair, from + 8 * i, sizeof pair);
      out[i] = pair[0] >> shift | pair[1] << (64 - shift);
    }
  }

  static void invert(std::uint64_t* words, std::size_t count) {
    std::size_t i = 0;
    for (; i + U64::size <= count; i += U64::size) {
      (~U64::load_unaligned(words + i)).store_unaligned(words + i);
    }
    for (; i < count; ++i) words[i] = ~words[i];
  }

  /// Writes a 0 or a 1 for each of `count` bits.
  static void to_bytes(const std::uint64_t* words, std::size_t count, std::uint8_t* out) {
    const auto* bits = reinterpret_cast<const std::byte*>(words);
    std::uint8_t weights[U8::size];
    for (std::size_t lane = 0; lane < U8::size; ++lane) {
      weights[lane] = static_cast<std::uint8_t>(1U << (lane % 8));
    }
    const U8 weight = U8::load_unaligned(weights);
    std::size_t i = 0;
    for (; i + 8 * U8::size <= count; i += 8 * U8::size) {
      spread<8>(load_batch<U8>(bits + i / 8), weight, out + i);
    }
    for (; i + 8 <= count; i += 8) {
      // Copies the byte eight times, keeps another bit of each copy, and carries it to bit 7.
      const std::uint64_t copies = (words[i / 64] >> (i % 64) & 0xff) * 0x0101010101010101;
      const std::uint64_t ones =
          ((copies & 0x8040201008040201) + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101;
      std::memcpy(out + i, &ones, 8);
    }
    for (; i < count; ++i) out[i] = words[i / 64] >> (i % 64) & 1;
  }

  /// Lists `base` plus the place of each set bit among `count`, and returns how many there are.
  /// Later bits of the last word must be clear. `out` has room for `count`, and is scratch beyond
  /// the list.
  static std::size_t to_indexes(const std::uint64_t* words, std::size_t count, std::uint32_t base,
                                std::uint32_t* out) {
    std::uint32_t* next = out;
    for (std::size_t i = 0; i < count; i += 64, base += 64) {
      std::uint64_t word = words[i / 64];
      std::uint64_t beyond_four = word;
      for (int k = 0; k < 4; ++k) beyond_four &= beyond_four - 1;
      if (beyond_four == 0 || i + 64 > count) {
        for (; word != 0; word &= word - 1) {
          *next++ = base + static_cast<std::uint32_t>(std::countr_zero(word));
        }
        continue;
      }
      U32 first(base);
#pragma GCC unroll 8
      for (int k = 0; k < 8; ++k, word >>= 8, first += U32(8)) {
        for (std::size_t lane = 0; lane < 8; lane += U32::size) {
          (first + U32::load_aligned(bit_places.of[word & 0xff] + lane))
              .store_unaligned(next + lane);
        }
        next += bit_places.count[word & 0xff];
      }
    }
    return static_cast<std::size_t>(next - out);
  }

 private:
  /// Repeats each byte `Times` times by interleaving, then tests one bit of each copy.
  template <std::size_t Times>
  [[gnu::always_inline]] static void spread(U8 bytes, U8 weight, std::uint8_t* out) {
    if constexpr (Times == 1) {
      xsimd::min(bytes & weight, U8(1)).store_unaligned(out);
    } else {
      spread<Times / 2>(xsimd::zip_lo(bytes, bytes), weight, out);
      spread<Times / 2>(xsimd::zip_hi(bytes, bytes), weight, out + Times / 2 * U8::size);
    }
  }
};

struct MaskKernels {
  void (*copy_bits)(const std::byte*, unsigned, std::size_t, std::uint64_t*);
  void (*invert)(std::uint64_t*, std::size_t);
  void (*to_bytes)(const std::uint64_t*, std::size_t, std::uint8_t*);
  std::size_t (*to_indexes)(const std::uint64_t*, std::size_t, std::uint32_t, std::uint32_t*);
};

template <class Arch>
inline constexpr MaskKernels mask_kernels_for{
    MaskKernelsOn<Arch>::copy_bits, MaskKernelsOn<Arch>::invert, MaskKernelsOn<Arch>::to_bytes,
    MaskKernelsOn<Arch>::to_indexes};

template <class Arch = xsimd::default_arch>
const MaskKernels& mask_kernels_of(const Context& context) {
  if (context.kernels && context.kernels->masks) return *context.kernels->masks;
  return mask_kernels_for<Arch>;
}

}  // namespace tarn::inline v1::detail
