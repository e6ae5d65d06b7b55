#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#if defined(__x86_64__)
#include <immintrin.h>
#endif

// What an engine does without an index, at its best: the column is already decoded and in memory.

namespace tarn::bench {

#if defined(__x86_64__)
/// As `scan_column`, for whole words.
template <class T>
[[gnu::target("avx2")]] void scan_words(const T* values, T first, T last,
                                        std::span<std::uint64_t> mask) {
  constexpr std::size_t lanes = 32 / sizeof(T);
  for (std::uint64_t& word : mask) {
    std::uint64_t outside = 0;
#pragma GCC unroll 16
    for (std::size_t i = 0; i < 64; i += lanes, values += lanes) {
      const __m256i some = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(values));
      int bits = 0;
      if constexpr (sizeof(T) == 8) {
        bits = _mm256_movemask_pd(
            _mm256_castsi256_pd(_mm256_cmpgt_epi64(_mm256_set1_epi64x(first), some) |
                                _mm256_cmpgt_epi64(some, _mm256_set1_epi64x(last))));
      } else {
        bits = _mm256_movemask_ps(
            _mm256_castsi256_ps(_mm256_cmpgt_epi32(_mm256_set1_epi32(first), some) |
                                _mm256_cmpgt_epi32(some, _mm256_set1_epi32(last))));
      }
      outside |= static_cast<std::uint64_t>(bits) << i;
    }
    word = ~outside;
  }
}
#endif

/// Gives each value a bit, set if it lies from `first` to `last`.
template <class T>
void scan_column(std::span<const T> values, T first, T last, std::span<std::uint64_t> mask) {
  std::size_t row = 0;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) {
    scan_words(values.data(), first, last, mask.first(values.size() / 64));
    row = values.size() / 64 * 64;
  }
#endif
  while (row < values.size()) {
    std::uint64_t& word = mask[row / 64] = 0;
    for (std::size_t bit = 0; bit < 64 && row < values.size(); ++bit, ++row)
      word |= std::uint64_t{values[row] >= first && values[row] <= last} << bit;
  }
}

}  // namespace tarn::bench
