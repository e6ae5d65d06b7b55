#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include <tarn/simd/detail/row_kernels.hpp>

namespace tarn::inline v1::detail {

/// At least one id, in roughly ascending order. Only speed depends on the order.
struct IdList {
  std::span<const std::uint32_t> ids;
  std::uint32_t min;
  std::uint32_t max;
};

/// Several lists, taken together.
class IdLists {
 public:
  explicit IdLists(std::span<const IdList> lists) : lists_(lists) {
    for (const IdList& list : lists) {
      count_ += list.ids.size();
      min_ = std::min(min_, list.min);
      max_ = std::max(max_, list.max);
    }
  }

  std::span<const IdList> lists() const { return lists_; }
  std::size_t count() const { return count_; }
  std::uint32_t min() const { return min_; }
  std::uint32_t max() const { return max_; }

  /// Sets bit `id - base` for each id. One list after another would sweep all of the bits each
  /// time. So each pass takes the same fraction of every list, and those ids fall in one stretch of
  /// the bits, which stays in the processor's cache.
  void set_bits(std::uint32_t base, std::uint64_t* words, const RowKernels& kernels) const {
    if (lists_.empty()) return;
    constexpr std::size_t stretch = std::size_t{1} << 20;  // 128 KiB of bits
    constexpr std::size_t shortest_piece = 128;
    const std::size_t passes =
        1 + std::min<std::size_t>((max_ - min_) / stretch, count_ / lists_.size() / shortest_piece);
    for (std::size_t pass = 0; pass < passes; ++pass) {
      for (const IdList& list : lists_) {
        const std::size_t first = list.ids.size() * pass / passes;
        const std::size_t end = list.ids.size() * (pass + 1) / passes;
        kernels.set_bits(list.ids.data() + first, end - first, base, words);
      }
    }
  }

 private:
  std::span<const IdList> lists_;
  std::size_t count_ = 0;
  std::uint32_t min_ = UINT32_MAX;
  std::uint32_t max_ = 0;
};

}  // namespace tarn::inline v1::detail
