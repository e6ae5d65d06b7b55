#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <span>
#include <utility>

namespace tarn::test {

/// SplitMix64. Unlike the standard distributions, it gives the same values everywhere.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}
  /// Each two bytes of `tape` settle one value, so that a fuzzer can change a choice and keep the
  /// others. It borrows them, and goes on by itself after the last.
  explicit Random(std::span<const std::byte> tape) : tape_(tape) {}

  std::uint64_t next() {
    if (tape_.size() >= 2) {
      state_ =
          std::to_integer<std::uint64_t>(tape_[0]) << 8 | std::to_integer<std::uint64_t>(tape_[1]);
      tape_ = tape_.subspan(2);
    }
    std::uint64_t z = state_ += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
  }
  std::uint64_t below(std::uint64_t bound) { return next() % bound; }
  std::int64_t between(std::int64_t min, std::int64_t max) {
    return min + static_cast<std::int64_t>(below(static_cast<std::uint64_t>(max - min) + 1));
  }
  bool one_in(std::uint64_t n) { return below(n) == 0; }
  const auto& pick(const auto& items) { return std::data(items)[below(std::size(items))]; }
  void shuffle(auto& items) {
    for (std::size_t i = items.size(); i > 1; --i) std::swap(items[i - 1], items[below(i)]);
  }

 private:
  std::uint64_t state_ = 0;
  std::span<const std::byte> tape_;
};

}  // namespace tarn::test
