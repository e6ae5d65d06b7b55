#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include <boost/endian/conversion.hpp>

#include <tarn/core/result.hpp>

namespace tarn::inline v1 {

static_assert(std::endian::native == std::endian::little,
              "tarn's kernels read little-endian words in place");

/// A view. Whoever hands it out says how long it lasts.
using Bytes = std::span<const std::byte>;
using ByteVector = std::vector<std::byte>;

__extension__ using Int128 = __int128;
__extension__ using UInt128 = unsigned __int128;

inline Bytes as_bytes(std::string_view text) {
  return {reinterpret_cast<const std::byte*>(text.data()), text.size()};
}

inline std::string_view as_text(Bytes bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

inline std::string to_hex(Bytes bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string out;
  out.reserve(2 * bytes.size());
  for (const std::byte byte : bytes) {
    out += digits[std::to_integer<std::size_t>(byte) >> 4];
    out += digits[std::to_integer<std::size_t>(byte) & 15];
  }
  return out;
}

inline Result<ByteVector> from_hex(std::string_view text) {
  const auto value_of = [](char c) {
    if (c >= '0' && c <= '9') return c - '0';
    const int lower = c | 0x20;
    return lower >= 'a' && lower <= 'f' ? lower - 'a' + 10 : -1;
  };
  if (text.size() % 2 != 0) return detail::invalid("odd number of hexadecimal digits");
  ByteVector out(text.size() / 2);
  for (std::size_t i = 0; i < out.size(); ++i) {
    const int high = value_of(text[2 * i]);
    const int low = value_of(text[2 * i + 1]);
    if (high < 0 || low < 0) return detail::invalid("not hexadecimal digits");
    out[i] = static_cast<std::byte>(high << 4 | low);
  }
  return out;
}

namespace detail {

template <class T>
concept Scalar = std::integral<T> || std::floating_point<T>;

template <Scalar T>
[[gnu::always_inline]] inline T load_le(const std::byte* at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return value;
}

template <Scalar T>
[[gnu::always_inline]] inline void store_le(std::byte* at, T value) {
  std::memcpy(at, &value, sizeof value);
}

template <Scalar T>
T load_be(const std::byte* at) {
  return boost::endian::endian_load<T, sizeof(T), boost::endian::order::big>(
      reinterpret_cast<const unsigned char*>(at));
}

template <Scalar T>
void store_be(std::byte* at, T value) {
  boost::endian::endian_store<T, sizeof(T), boost::endian::order::big>(
      reinterpret_cast<unsigned char*>(at), value);
}

/// As `memcpy`, but an empty view may have a null pointer. Returns the end of the copy.
inline std::byte* copy_bytes(std::byte* to, Bytes from) {
  if (!from.empty()) std::memcpy(to, from.data(), from.size());
  return to + from.size();
}

/// As `copy_bytes`. For most keys, two moves that may overlap cost less than a call.
[[gnu::always_inline]] inline std::byte* copy_short_bytes(std::byte* to, Bytes from) {
  const std::size_t size = from.size();
  if (size < 4 || size > 16) return copy_bytes(to, from);
  if (size < 8) {
    std::memcpy(to, from.data(), 4);
    std::memcpy(to + size - 4, from.data() + size - 4, 4);
  } else {
    std::memcpy(to, from.data(), 8);
    std::memcpy(to + size - 8, from.data() + size - 8, 8);
  }
  return to + size;
}

}  // namespace detail
}  // namespace tarn::inline v1
