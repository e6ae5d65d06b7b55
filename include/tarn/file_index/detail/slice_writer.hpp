#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>

#include <tarn/file_index/detail/stored_bitmaps.hpp>
#include <tarn/simd/detail/slice_kernels.hpp>

namespace tarn::inline v1::detail::file_index {

/// Slices the numbers of ascending rows, 64 rows at a time. It holds little more than the slices.
class SliceWriter {
 public:
  explicit SliceWriter(const Context& context)
      : context_(context), kernels_(&slice_kernels_of(context)), words_(context.memory) {}

  void add(std::uint32_t row, std::uint64_t number) {
    if (row / 64 != word_) [[unlikely]]
      move_to(row / 64);
    numbers_[row % 64] = number;
    present_ |= std::uint64_t{1} << (row % 64);
    max_ = std::max(max_, number);
  }

  bool empty() const { return present_ == 0 && bitmaps_.empty(); }
  std::uint64_t max() const { return max_; }

  /// These end the adding, and each bitmap can be written once. They return its size.
  std::size_t write_present(ByteWriter& out) { return write(out, 0); }
  std::size_t write_slice(ByteWriter& out, std::size_t bit) { return write(out, bit + 1); }

 private:
  std::size_t write(ByteWriter& out, std::size_t i) {
    if (word_ != UINT32_MAX) move_to(UINT32_MAX);
    PortableBuilder bitmap =
        i < bitmaps_.size() ? std::move(bitmaps_[i]) : PortableBuilder(context_);
    return bitmap.write(out);
  }

  void move_to(std::uint32_t next) {
    if (present_ != 0) store_word();
    if (next / container_words != word_ / container_words) {
      for (std::size_t i = 0; i < bitmaps_.size(); ++i) {
        std::memcpy(bitmaps_[i].begin_bits(), &words_[i * stride], container_bytes);
        bitmaps_[i].end_bits(static_cast<std::uint16_t>(word_ / container_words));
      }
      std::fill(words_.begin(), words_.end(), 0);
    }
    word_ = next;
  }

  void store_word() {
    const auto slices = static_cast<std::size_t>(std::bit_width(max_));
    while (bitmaps_.size() <= slices) {
      bitmaps_.emplace_back(context_);
      std::fill_n(words_.extend(stride), stride, 0);
    }
    kernels_->transpose(numbers_.data());
    std::uint64_t* const out = words_.data() + word_ % container_words;
    out[0] = std::exchange(present_, 0);
    for (std::size_t i = 0; i < slices; ++i) out[(i + 1) * stride] = std::exchange(numbers_[i], 0);
  }

  /// With an extra cache line, so that the words of one row do not all compete for one cache set.
  static constexpr std::size_t stride = container_words + 8;

  Context context_;
  const SliceKernels* kernels_;
  std::array<std::uint64_t, 64> numbers_{};  // of the rows of `word_`, and 0 for the absent
  std::uint64_t present_ = 0;
  std::uint32_t word_ = 0;
  std::uint64_t max_ = 0;
  PodVector<std::uint64_t> words_;        // the current container of each bitmap
  std::vector<PortableBuilder> bitmaps_;  // the present rows, and then each slice
};

}  // namespace tarn::inline v1::detail::file_index
