#pragma once

#include <array>
#include <cstdint>

#include <tarn/core/bytes.hpp>

namespace tarn::inline v1::detail {

/// `crc32_tables[k][b]` is the remainder of byte `b` followed by `k` zero bytes.
inline constexpr auto crc32_tables = [] {
  std::array<std::array<std::uint32_t, 256>, 8> tables{};
  for (std::uint32_t byte = 0; byte < 256; ++byte) {
    std::uint32_t crc = byte;
    for (auto& table : tables) {
      for (int bit = 0; bit < 8; ++bit) crc = crc >> 1 ^ ((crc & 1) != 0 ? 0xedb88320 : 0);
      table[byte] = crc;
    }
  }
  return tables;
}();

/// zlib's CRC-32, eight bytes a step. `crc` is 0, or the result for the bytes before these.
inline std::uint32_t portable_crc32(std::uint32_t crc, Bytes bytes) {
  const auto& t = crc32_tables;
  crc = ~crc;
  for (; bytes.size() >= 8; bytes = bytes.subspan(8)) {
    const std::uint64_t w = load_le<std::uint64_t>(bytes.data()) ^ crc;
    crc = t[7][w & 0xff] ^ t[6][w >> 8 & 0xff] ^ t[5][w >> 16 & 0xff] ^ t[4][w >> 24 & 0xff] ^
          t[3][w >> 32 & 0xff] ^ t[2][w >> 40 & 0xff] ^ t[1][w >> 48 & 0xff] ^ t[0][w >> 56];
  }
  for (const std::byte byte : bytes) {
    crc = crc >> 8 ^ t[0][(crc ^ std::to_integer<std::uint32_t>(byte)) & 0xff];
  }
  return ~crc;
}

}  // namespace tarn::inline v1::detail
