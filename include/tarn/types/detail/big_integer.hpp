#pragma once

#include <cstddef>
#include <optional>

#include <tarn/core/bytes.hpp>

// Java's BigInteger bytes, which hold a DECIMAL of more than 18 digits: the shortest big-endian
// two's complement. -1 is `ff`, 127 is `7f` and 128 is `00 80`.

namespace tarn::inline v1::detail {

inline constexpr int max_compact_decimal_precision = 18;
inline constexpr std::size_t max_big_integer_size = 16;

/// Returns the end of what it wrote.
inline std::byte* store_big_integer(std::byte* at, Int128 number) {
  int size = 1;
  for (Int128 rest = (number < 0 ? ~number : number) >> 7; rest != 0; rest >>= 8) ++size;
  while (size-- > 0) *at++ = static_cast<std::byte>(number >> (8 * size));
  return at;
}

inline std::optional<Int128> load_big_integer(Bytes bytes) {
  if (bytes.empty() || bytes.size() > max_big_integer_size) return std::nullopt;
  UInt128 bits = bytes[0] >= std::byte{0x80} ? ~UInt128{0} : 0;
  for (const std::byte byte : bytes) bits = bits << 8 | std::to_integer<unsigned>(byte);
  return static_cast<Int128>(bits);
}

}  // namespace tarn::inline v1::detail
