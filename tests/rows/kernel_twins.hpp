#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <set>
#include <string_view>
#include <vector>

#include <tarn/core/detail/varint.hpp>
#include <tarn/simd/detail/distance_kernels.hpp>
#include <tarn/simd/detail/mask_kernels.hpp>
#include <tarn/simd/detail/row_kernels.hpp>
#include <tarn/simd/detail/slice_kernels.hpp>

#include "support/random.hpp"

namespace tarn::test {

/// What the entry kernels must give for one entry.
inline std::uint32_t single_id_twin(Bytes data, std::size_t offset, std::uint8_t tag) {
  if (offset >= data.size() || data[offset] >= std::byte{128}) return detail::undecoded_id;
  const std::size_t value = offset + 1 + std::to_integer<std::size_t>(data[offset]);
  if (value + 6 > data.size() || data[value + 1] != std::byte{tag}) return detail::undecoded_id;
  const std::byte* at = &data[value + 2];
  std::uint64_t id = 0;
  const bool valid = detail::load_varint(at, at + 4, id) &&
                     at - &data[value + 1] == std::to_integer<int>(data[value]);
  return valid ? static_cast<std::uint32_t>(id) : detail::undecoded_id;
}

/// Runs kernels of every family on arbitrary bytes, beside plain loops. Inputs and outputs are heap
/// blocks of their exact size, so that AddressSanitizer sees any stray access.
class KernelTwins {
 public:
  /// `bytes` must not be empty.
  KernelTwins(const ByteVector& bytes, Random& random, const Context& context)
      : bytes_(bytes), random_(random), context_(context) {}

  /// The kernel that disagrees with its twin, or no text.
  std::string_view first_difference() {
    if (!varints_agree()) return "decode_run";
    if (!gaps_agree()) return "sum_gaps";
    if (!entries_agree()) return "decode_single_ids or set_single_ids";
    if (!containers_agree()) return "pack_container";
    if (!slices_agree()) return "transpose or select_range";
    if (!masks_agree()) return "copy_bits, invert, to_bytes or to_indexes";
    return distances_agree() ? "" : "squared_l2 or negated_dot";
  }

 private:
  using Words = std::vector<std::uint64_t>;

  static bool bit(const Words& words, std::size_t i) { return (words[i / 64] >> i % 64 & 1) != 0; }

  /// The bytes as numbers, over and over.
  template <class T>
  std::vector<T> repeated(std::size_t count) const {
    std::vector<T> out(count);
    const auto raw = std::as_writable_bytes(std::span(out));
    for (std::size_t at = 0; at < raw.size(); at += bytes_.size()) {
      std::copy_n(bytes_.data(), std::min(bytes_.size(), raw.size() - at), &raw[at]);
    }
    return out;
  }

  bool varints_agree() {
    std::vector<std::uint32_t> ids(detail::id_batch_room);
    const std::byte* at = bytes_.data();
    const std::byte* const end = at + bytes_.size();
    const std::size_t wanted = 1 + random_.below(700);
    const auto run = detail::row_kernels_of(context_).decode_run(at, end, wanted, ids.data());
    for (std::size_t i = 0; i < run.count; ++i) {
      std::uint64_t twin = 0;
      if (!detail::load_varint(at, end, twin) || twin != ids[i]) return false;
    }
    return run.count <= wanted && at == bytes_.data() + run.size;
  }

  bool gaps_agree() {
    const std::size_t count = 1 + random_.below(detail::id_batch_size);
    auto gaps = repeated<std::uint32_t>(detail::id_batch_room);
    const std::uint64_t narrowing = random_.below(32);
    const std::uint32_t least = random_.one_in(4) ? 0 : 1;
    for (std::uint32_t& gap : gaps) gap = std::max(gap >> narrowing, least);
    const auto start = static_cast<std::uint32_t>(random_.next() >> random_.below(64));
    std::vector<std::uint32_t> twin;
    std::uint64_t id = start;
    for (std::size_t i = 0; i < count && gaps[i] != 0; ++i)
      twin.push_back(static_cast<std::uint32_t>(id += gaps[i]));
    const bool valid = twin.size() == count && id <= UINT32_MAX;
    std::vector<std::uint32_t> ids(detail::id_batch_room);
    if (!detail::row_kernels_of(context_).sum_gaps(gaps.data(), count, start, ids.data()))
      return !valid || id > UINT32_MAX - 16;
    return valid && std::equal(twin.begin(), twin.end(), ids.begin());
  }

  bool entries_agree() {
    const auto tag = static_cast<std::uint8_t>(random_.below(2));
    const std::size_t count = 1 + random_.below(std::min(bytes_.size(), detail::id_batch_size));
    const std::size_t stride = bytes_.size() / count;
    const bool aligned = random_.one_in(2);
    std::vector<std::uint32_t> offsets(count);
    for (std::size_t i = 0; i < count; ++i) {
      offsets[i] = static_cast<std::uint32_t>(
          aligned || !random_.one_in(9) ? i * stride : random_.next() >> random_.below(64));
    }
    const detail::EntryBatch batch{bytes_.data(),
                                   bytes_.size(),
                                   aligned ? nullptr : std::as_bytes(std::span(offsets)).data(),
                                   0,
                                   stride,
                                   count,
                                   tag};
    const detail::RowKernels& kernels = detail::row_kernels_of(context_);
    std::vector<std::uint32_t> ids(detail::id_batch_room);
    kernels.decode_single_ids(batch, ids.data());
    Words words(detail::container_words);
    Words twin_words = words;
    const std::size_t done = kernels.set_single_ids(batch, {words.data(), 0, UINT16_MAX});
    for (std::size_t i = 0; i < count; ++i) {
      const std::uint32_t twin = single_id_twin(bytes_, offsets[i], tag);
      if (ids[i] != twin || (i < done && twin > UINT16_MAX)) return false;
      if (i < done) twin_words[twin / 64] |= std::uint64_t{1} << twin % 64;
    }
    return words == twin_words;
  }

  bool containers_agree() {
    const auto lows =
        repeated<std::uint16_t>(1 + random_.below(std::min<std::size_t>(bytes_.size(), 4096)));
    const std::set<std::uint16_t> distinct(lows.begin(), lows.end());
    const std::vector<std::uint16_t> twin(distinct.begin(), distinct.end());
    std::vector<std::uint16_t> packed(twin.size());
    const std::uint32_t count = detail::row_kernels_of(context_).pack_container(
        lows.data(), lows.size(), std::as_writable_bytes(std::span(packed)).data());
    return count == twin.size() && packed == twin;
  }

  bool slices_agree() {
    constexpr std::size_t words = detail::slice_tile_words;
    const detail::SliceKernels& kernels = detail::slice_kernels_of(context_);
    const auto width = static_cast<unsigned>(1 + random_.below(63));
    Words values = repeated<std::uint64_t>(64 * words);
    for (std::uint64_t& value : values) value >>= 64 - width;
    std::vector<Words> slices(width, Words(words));
    for (std::size_t word = 0; word < words; ++word) {
      Words square(&values[64 * word], &values[64 * word] + 64);
      kernels.transpose(square.data());
      for (unsigned i = 0; i < width; ++i) slices[i][word] = square[i];
    }
    std::vector<const std::byte*> starts(width);
    for (unsigned i = 0; i < width; ++i) starts[i] = std::as_bytes(std::span(slices[i])).data();
    const auto bound = [&] {
      return random_.one_in(2) ? random_.pick(values) : random_.next() >> (64 - width);
    };
    const auto [first, last] = std::minmax({bound(), bound()});
    const Words present = repeated<std::uint64_t>(words);
    const bool all_present = random_.one_in(2);
    Words out(words);
    kernels.select_range({starts.data(), width,
                          all_present ? nullptr : std::as_bytes(std::span(present)).data(), words},
                         first, last, random_.one_in(2),
                         std::as_writable_bytes(std::span(out)).data());
    for (std::size_t row = 0; row < values.size(); ++row) {
      const bool inside = values[row] >= first && values[row] <= last;
      if (bit(out, row) != (inside && (all_present || bit(present, row)))) return false;
    }
    return true;
  }

  bool masks_agree() {
    const detail::MaskKernels& kernels = detail::mask_kernels_of(context_);
    const std::size_t count = 1 + random_.below(1'500);
    const auto shift = static_cast<unsigned>(random_.below(64));
    Words words((count + 63) / 64);
    const Words from = repeated<std::uint64_t>(words.size() + (shift != 0 ? 1 : 0));
    kernels.copy_bits(std::as_bytes(std::span(from)).data(), shift, words.size(), words.data());
    kernels.invert(words.data(), words.size());
    if (count % 64 != 0) words.back() &= (std::uint64_t{1} << count % 64) - 1;
    std::vector<std::uint8_t> filter(count);
    kernels.to_bytes(words.data(), count, filter.data());
    std::vector<std::uint32_t> indexes(count);
    indexes.resize(kernels.to_indexes(words.data(), count, 7, indexes.data()));
    std::vector<std::uint32_t> twin;
    for (std::uint32_t i = 0; i < count; ++i) {
      if (filter[i] != (bit(from, i + shift) ? 0 : 1)) return false;
      if (filter[i] != 0) twin.push_back(7 + i);
    }
    return indexes == twin;
  }

  /// Sums of small whole numbers are exact in any order.
  bool distances_agree() {
    const std::size_t dimension = 1 + random_.below(70);
    const std::size_t count = 1 + random_.below(40);
    const auto numbers = repeated<std::int8_t>(dimension * (count + 1));
    const std::vector<float> query(numbers.data(), numbers.data() + dimension);
    const std::vector<float> vectors(numbers.data() + dimension, numbers.data() + numbers.size());
    const detail::DistanceKernels& kernels = detail::distance_kernels_of(context_);
    const std::byte* stored = std::as_bytes(std::span(vectors)).data();
    std::vector<float> squares(count);
    std::vector<float> dots(count);
    kernels.squared_l2(query.data(), stored, count, dimension, squares.data());
    kernels.negated_dot(query.data(), stored, count, dimension, dots.data());
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t d = 0; d < dimension; ++d) {
        const float value = vectors[i * dimension + d];
        squares[i] -= (query[d] - value) * (query[d] - value);
        dots[i] += query[d] * value;
      }
    }
    return squares == std::vector<float>(count) && dots == squares;
  }

  const ByteVector& bytes_;
  Random& random_;
  const Context& context_;
};

}  // namespace tarn::test
