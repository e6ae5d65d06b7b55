#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <tarn/core/detail/byte_reader.hpp>
#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/core/text.hpp>

// Java's `writeUTF`:  size: big-endian u16 | each UTF-16 code unit in 1 to 3 bytes
// It differs from UTF-8 in two ways: U+0000 is `c0 80`, and a character above U+FFFF is a pair of
// three-byte surrogates.

namespace tarn::inline v1::detail {

/// Writes nothing if `text` is not UTF-8 or is too long.
inline Status write_modified_utf(ByteWriter& out, std::string_view text) {
  std::string encoded;
  const auto put = [&](char32_t bits) { encoded += static_cast<char>(bits); };
  const auto put_unit = [&](char32_t unit) {
    if (unit != 0 && unit < 0x80) return put(unit);
    if (unit >= 0x800) put(0xe0 | unit >> 12);
    put(unit < 0x800 ? 0xc0 | unit >> 6 : 0x80 | (unit >> 6 & 0x3f));
    put(0x80 | (unit & 0x3f));
  };
  for (std::string_view rest = text; !rest.empty();) {
    const auto [value, size] = first_code_point(rest);
    if (size == 0) return invalid(quote(text), " is not UTF-8");
    if (value > 0xffff) put_unit(0xd800 + ((value - 0x10000) >> 10));
    put_unit(value > 0xffff ? 0xdc00 + (value & 0x3ff) : value);
    rest.remove_prefix(size);
  }
  if (encoded.size() > 0xffff) {
    return make_error(ErrorCode::limit, {quote(text), " is longer than the format's 65535 bytes"});
  }
  out.be<std::uint16_t>(static_cast<std::uint16_t>(encoded.size()));
  out.append(as_bytes(encoded));
  return {};
}

/// Returns UTF-8. Plain UTF-8 is accepted too, because paimon-cpp writes it in these places.
inline Result<std::string> read_modified_utf(ByteReader& in) {
  TARN_TRY(const auto size, in.be<std::uint16_t>());
  TARN_TRY(const Bytes bytes, in.take(size));
  std::string_view rest = as_text(bytes);
  if (is_utf8(rest)) return std::string(rest);

  // The ten bits of the surrogate at `at`, whose second byte must start with `kind`; or -1.
  const auto surrogate = [&](std::size_t at, int kind) {
    const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(rest[at + i]); };
    const bool found = rest.size() >= at + 3 && byte(0) == 0xed && (byte(1) & 0xf0) == kind &&
                       (byte(2) & 0xc0) == 0x80;
    return found ? (byte(1) & 0x0f) << 6 | (byte(2) & 0x3f) : -1;
  };
  std::string out;
  while (!rest.empty()) {
    if (const std::size_t plain = first_code_point(rest).size; plain != 0) {
      out += rest.substr(0, plain);
      rest.remove_prefix(plain);
    } else if (rest.starts_with("\xc0\x80")) {
      out += '\0';
      rest.remove_prefix(2);
    } else if (const int high = surrogate(0, 0xa0), low = surrogate(3, 0xb0); (high | low) >= 0) {
      const int value = 0x10000 + (high << 10 | low);
      out += static_cast<char>(0xf0 | value >> 18);
      for (const int shift : {12, 6, 0}) out += static_cast<char>(0x80 | (value >> shift & 0x3f));
      rest.remove_prefix(6);
    } else {
      return in.fault("malformed modified UTF-8");
    }
  }
  return out;
}

}  // namespace tarn::inline v1::detail
