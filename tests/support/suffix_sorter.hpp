#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <span>
#include <string_view>

#include <tarn/codec/suffix_sorter.hpp>

#ifdef TARN_HAS_DIVSUFSORT
#include <tarn/codec/divsufsort.hpp>
#endif

namespace tarn::test {

/// Sorts suffixes by the definition of their order.
inline Status plain_sorter(Bytes text, std::span<std::int32_t> starts) {
  const auto suffix = [text](std::int32_t start) {
    return as_text(text).substr(static_cast<std::size_t>(start));
  };
  std::iota(starts.begin(), starts.end(), 0);
  std::sort(starts.begin(), starts.end(),
            [&](std::int32_t a, std::int32_t b) { return suffix(a) < suffix(b); });
  return {};
}

#ifdef TARN_HAS_DIVSUFSORT
inline constexpr SuffixSorter best_sorter = divsufsort_sorter;
#else
inline constexpr SuffixSorter best_sorter = plain_sorter;
#endif

}  // namespace tarn::test
