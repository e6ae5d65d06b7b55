#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>

#include <tarn/core/detail/murmur.hpp>

namespace tarn::inline v1::detail {

/// The shape of a BTree's Bloom filter: a bare array of bits, with no checksum, over the Murmur3
/// hashes of its stored keys.
class KeyBloom {
 public:
  /// Java's size for this many distinct keys, at its fixed false-positive rate of 5%.
  static std::size_t size_for(std::size_t keys) {
    constexpr double ln2 = std::numbers::ln2;
    const double bits = -static_cast<double>(keys) * std::log(0.05) / (ln2 * ln2);
    return (static_cast<std::size_t>(std::min(bits, double{8 * max_size})) + 7) / 8;
  }

  /// Whether Java could have written such a filter. Any other is ignored, which is always sound.
  static bool is_plausible(std::uint64_t size, std::uint64_t keys) {
    return size != 0 && size <= max_size && keys != 0 && size / keys < 16;
  }

  KeyBloom(std::size_t size, std::uint64_t keys)
      : bits_(static_cast<std::uint32_t>(8 * size)),
        probes_(std::max(1U, static_cast<std::uint32_t>(std::lround(
                                 bits_ / static_cast<double>(keys) * std::numbers::ln2)))) {}

  void add(std::span<std::byte> filter, std::uint32_t hash) const {
    for (std::uint32_t i = 1; i <= probes_; ++i) {
      const std::uint32_t bit = probe(hash, i);
      filter[bit / 8] |= std::byte{1} << (bit % 8);
    }
  }

  bool may_hold(Bytes filter, std::uint32_t hash) const {
    for (std::uint32_t i = 1; i <= probes_; ++i) {
      const std::uint32_t bit = probe(hash, i);
      if ((filter[bit / 8] & std::byte{1} << (bit % 8)) == std::byte{0}) return false;
    }
    return true;
  }

 private:
  static constexpr std::uint64_t max_size = INT32_MAX / 8;

  std::uint32_t probe(std::uint32_t hash, std::uint32_t i) const {
    const std::uint32_t mixed = hash + i * (hash >> 16);
    return (mixed > INT32_MAX ? ~mixed : mixed) % bits_;
  }

  std::uint32_t bits_;
  std::uint32_t probes_;
};

}  // namespace tarn::inline v1::detail
