#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <tarn/core/bytes.hpp>

// Unsigned LEB128: seven bits a byte, lowest first, with the top bit set on all but the last byte.

namespace tarn::inline v1::detail {

inline constexpr std::size_t max_varint_size = 10;

constexpr std::size_t varint_size(std::uint64_t value) {
  return (static_cast<std::size_t>(std::bit_width(value | 1)) * 9 + 64) / 64;  // 9/64 is near 1/7
}

/// Returns the end of what it wrote.
inline std::byte* store_varint(std::byte* at, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) *at++ = static_cast<std::byte>(value | 0x80);
  *at++ = static_cast<std::byte>(value);
  return at;
}

/// As `store_varint`, but it may overwrite up to eight bytes at `at`. Shuffled ids vary in length,
/// and this takes no branch on it below 2^56.
[[gnu::always_inline]] inline std::byte* store_varint_wide(std::byte* at, std::uint64_t value) {
  const std::size_t size = varint_size(value);
  if (size > 8) [[unlikely]]
    return store_varint(at, value);
  value = (value & 0x000000000fffffff) | (value & 0x00fffffff0000000) << 4;
  value = (value & 0x00003fff00003fff) | (value & 0x0fffc0000fffc000) << 2;
  value = (value & 0x007f007f007f007f) | (value & 0x3f803f803f803f80) << 1;
  store_le(at, value | std::uint64_t{0x0080808080808080} >> 8 * (8 - size));
  return at + size;
}

/// Advances `at`. False if the varint is cut short by `end` or does not fit 64 bits.
[[nodiscard, gnu::always_inline]] inline bool load_varint(const std::byte*& at,
                                                          const std::byte* end,
                                                          std::uint64_t& value) {
  if (at != end && *at < std::byte{0x80}) [[likely]] {
    value = std::to_integer<std::uint64_t>(*at++);
    return true;
  }
  value = 0;
  for (int shift = 0; at != end && shift < 64; shift += 7) {
    const auto byte = std::to_integer<std::uint64_t>(*at++);
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return shift < 63 || byte <= 1;
  }
  return false;
}

}  // namespace tarn::inline v1::detail
