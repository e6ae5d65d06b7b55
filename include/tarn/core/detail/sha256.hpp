#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include <tarn/core/bytes.hpp>

// SHA-256 (FIPS 180-4), for naming things. It is short rather than fast.

namespace tarn::inline v1::detail {

/// The first 32 bits after the point of the `degree`-th roots of the first primes, which is how the
/// standard defines its constants.
template <std::size_t count>
constexpr std::array<std::uint32_t, count> prime_root_bits(int degree) {
  std::array<std::uint32_t, count> out{};
  std::size_t found = 0;
  for (std::uint32_t candidate = 2; found < count; ++candidate) {
    std::uint32_t divisor = 2;
    while (candidate % divisor != 0) ++divisor;
    if (divisor != candidate) continue;
    UInt128 root = 0;
    for (int bit = 36; bit >= 0; --bit) {
      const UInt128 trial = root | UInt128{1} << bit;
      if (trial * trial * (degree == 3 ? trial : 1) <= UInt128{candidate} << 32 * degree) {
        root = trial;
      }
    }
    out[found++] = static_cast<std::uint32_t>(root);
  }
  return out;
}

inline void sha256_block(std::array<std::uint32_t, 8>& state, const std::byte* block) {
  static constexpr auto round_constants = prime_root_bits<64>(3);
  using std::rotr;
  std::array<std::uint32_t, 64> w{};
  for (std::size_t i = 0; i < 16; ++i) w[i] = load_be<std::uint32_t>(block + 4 * i);
  for (std::size_t i = 16; i < 64; ++i) {
    w[i] = w[i - 16] + (rotr(w[i - 15], 7) ^ rotr(w[i - 15], 18) ^ w[i - 15] >> 3) + w[i - 7] +
           (rotr(w[i - 2], 17) ^ rotr(w[i - 2], 19) ^ w[i - 2] >> 10);
  }
  std::array<std::uint32_t, 8> v = state;
  for (std::size_t i = 0; i < 64; ++i) {
    const auto [a, b, c, d, e, f, g, h] = v;
    const std::uint32_t t1 = h + (rotr(e, 6) ^ rotr(e, 11) ^ rotr(e, 25)) + ((e & f) ^ (~e & g)) +
                             round_constants[i] + w[i];
    const std::uint32_t t2 =
        (rotr(a, 2) ^ rotr(a, 13) ^ rotr(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
    v = {t1 + t2, a, b, c, d + t1, e, f, g};
  }
  for (std::size_t i = 0; i < 8; ++i) state[i] += v[i];
}

inline std::array<std::byte, 32> sha256(Bytes message) {
  ByteVector padded((message.size() + 9 + 63) / 64 * 64);
  *copy_bytes(padded.data(), message) = std::byte{0x80};
  store_be<std::uint64_t>(&padded[padded.size() - 8], 8 * message.size());
  static constexpr auto initial = prime_root_bits<8>(2);
  std::array<std::uint32_t, 8> state = initial;
  for (std::size_t at = 0; at < padded.size(); at += 64) sha256_block(state, &padded[at]);
  std::array<std::byte, 32> digest{};
  for (std::size_t i = 0; i < 8; ++i) store_be(&digest[4 * i], state[i]);
  return digest;
}

}  // namespace tarn::inline v1::detail
