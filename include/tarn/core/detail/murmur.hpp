#pragma once

#include <bit>
#include <cstdint>

#include <tarn/core/bytes.hpp>

namespace tarn::inline v1::detail {

/// Paimon's 32-bit Murmur3, seeded with 42. Unlike the standard one, it sign-extends each of the
/// last one to three bytes and mixes it as a whole word.
inline std::uint32_t murmur3(Bytes bytes) {
  std::uint32_t hash = 42;
  const auto mix = [&](std::uint32_t word) {
    hash ^= std::rotl(word * 0xcc9e2d51, 15) * 0x1b873593;
    hash = std::rotl(hash, 13) * 5 + 0xe6546b64;
  };
  std::size_t at = 0;
  for (; at + 4 <= bytes.size(); at += 4) mix(load_le<std::uint32_t>(&bytes[at]));
  for (; at < bytes.size(); ++at) {
    mix(static_cast<std::uint32_t>(std::int32_t{load_le<std::int8_t>(&bytes[at])}));
  }
  hash ^= static_cast<std::uint32_t>(bytes.size());
  hash = (hash ^ hash >> 16) * 0x85ebca6b;
  hash = (hash ^ hash >> 13) * 0xc2b2ae35;
  return hash ^ hash >> 16;
}

}  // namespace tarn::inline v1::detail
