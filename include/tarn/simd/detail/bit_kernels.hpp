#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include <xsimd/xsimd.hpp>

// Kernels over bitsets and lists of ids. Like all kernels they are templates on the architecture
// and call nothing that is not inlined, so that no code for one processor is shared with another.

namespace tarn::inline v1::detail {

/// A Roaring container holds the ids that share their high 16 bits.
inline constexpr std::size_t container_bits = 65536;
inline constexpr std::size_t container_words = container_bits / 64;
inline constexpr std::uint32_t max_array_cardinality = 4096;

/// Loads from bytes at any address, which `load_unaligned` allows only for whole elements.
template <class Batch>
[[gnu::always_inline]] inline Batch load_batch(const std::byte* at) {
  Batch batch;
  std::memcpy(&batch.data, at, sizeof batch.data);
  return batch;
}

struct IdSummary {
  std::uint32_t min;
  std::uint32_t max;
  bool consecutive;  ///< Each id is one more than the one before.
  friend bool operator==(IdSummary, IdSummary) = default;
};

template <class Arch>
struct BitKernels {
  using U32 = xsimd::batch<std::uint32_t, Arch>;
  using U64 = xsimd::batch<std::uint64_t, Arch>;

  /// `count` is at least 1.
  static IdSummary summarize(const std::uint32_t* ids, std::size_t count) {
    U32 low(ids[0]);
    U32 high(ids[0]);
    U32 gaps(0);
    std::size_t i = 1;
    for (; i + U32::size <= count; i += U32::size) {
      const U32 next = U32::load_unaligned(ids + i);
      low = xsimd::min(low, next);
      high = xsimd::max(high, next);
      gaps |= (next - U32::load_unaligned(ids + i - 1)) ^ U32(1);
    }
    std::uint32_t lows[U32::size];
    std::uint32_t highs[U32::size];
    low.store_unaligned(lows);
    high.store_unaligned(highs);
    IdSummary out{ids[0], ids[0], xsimd::all(gaps == U32(0))};
    const auto include = [&](std::uint32_t id) {
      out.min = id < out.min ? id : out.min;
      out.max = id > out.max ? id : out.max;
    };
    for (std::size_t lane = 0; lane < U32::size; ++lane) {
      include(lows[lane]);
      include(highs[lane]);
    }
    for (; i < count; ++i) {
      include(ids[i]);
      out.consecutive &= ids[i] == ids[i - 1] + 1;
    }
    out.consecutive &= out.min == ids[0];  // the steps above wrap around
    return out;
  }

  /// Sets bit `id - base` for each id. No instruction set scatters bits, but this gains from BMI2.
  static void set_bits(const std::uint32_t* ids, std::size_t count, std::uint32_t base,
                       std::uint64_t* words) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t bit = ids[i] - base;
      words[bit / 64] |= std::uint64_t{1} << (bit % 64);
    }
  }

  /// The set bits in one container's words, which need not be aligned.
  static std::uint32_t count_bits(const std::byte* words) {
    const auto repeated = [](std::uint64_t byte) { return U64(byte * 0x0101010101010101); };
    U64 total(0);  // in 16-bit fields
    for (std::size_t group = 0; group < container_words; group += 16 * U64::size) {
      U64 bytes(0);  // each grows by at most 8 a step, so 16 steps fit
      for (std::size_t step = 0; step < 16; ++step) {
        U64 x = load_batch<U64>(words + 8 * (group + step * U64::size));
        x -= (x >> 1) & repeated(0x55);
        x = (x & repeated(0x33)) + ((x >> 2) & repeated(0x33));
        bytes += (x + (x >> 4)) & repeated(0x0f);
      }
      const U64 low_bytes(0x00ff00ff00ff00ff);
      total += (bytes & low_bytes) + ((bytes >> 8) & low_bytes);
    }
    std::uint64_t lanes[U64::size];
    total.store_unaligned(lanes);
    std::uint64_t sum = 0;
    for (const std::uint64_t lane : lanes) sum += lane * 0x0001000100010001 >> 48;
    return static_cast<std::uint32_t>(sum);
  }

  /// Writes the container that holds `lows`, which may repeat, and returns its cardinality. A
  /// value's place in the array is the number of bits below its own, so nothing is compared.
  static std::uint32_t pack_container(const std::uint16_t* lows, std::size_t count,
                                      std::byte* out) {
    std::uint64_t words[container_words]{};
    for (std::size_t i = 0; i < count; ++i)
      words[lows[i] / 64] |= std::uint64_t{1} << (lows[i] % 64);
    std::uint32_t before[container_words];
    std::uint32_t cardinality = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < container_words; ++i) {
      before[i] = cardinality;
      cardinality += static_cast<std::uint32_t>(std::popcount(words[i]));
    }
    if (cardinality > max_array_cardinality) {
      std::memcpy(out, words, sizeof words);
      return cardinality;
    }
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint16_t low = lows[i];
      const std::uint64_t below = words[low / 64] & ((std::uint64_t{1} << (low % 64)) - 1);
      const std::size_t place = before[low / 64] + static_cast<std::uint32_t>(std::popcount(below));
      std::memcpy(out + 2 * place, &low, 2);
    }
    return cardinality;
  }

  /// Lists the set bits of one container's words. It may write 8 values past the last.
  static void list_bits(const std::uint64_t* words, std::uint16_t* out) {
    for (std::size_t i = 0; i < container_words; ++i) {
      std::uint64_t word = words[i];
      std::uint16_t* const next = out + std::popcount(word);
      // Four at a time whether or not they are there: a branch for each bit would be unpredictable.
      do {
        for (int k = 0; k < 4; ++k) {
          *out++ =
              static_cast<std::uint16_t>(i * 64 + static_cast<unsigned>(std::countr_zero(word)));
          word &= word - 1;
        }
      } while (word != 0);
      out = next;
    }
  }
};

}  // namespace tarn::inline v1::detail
