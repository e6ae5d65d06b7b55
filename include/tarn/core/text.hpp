#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include <tarn/core/bytes.hpp>

namespace tarn::inline v1 {
namespace detail {

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }
constexpr bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr char to_lower(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }

constexpr bool equal_ignoring_case(std::string_view a, std::string_view b) {
  return std::equal(a.begin(), a.end(), b.begin(), b.end(),
                    [](char x, char y) { return to_lower(x) == to_lower(y); });
}

constexpr std::string_view trim(std::string_view text) {
  while (!text.empty() && is_space(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_space(text.back())) text.remove_suffix(1);
  return text;
}

struct CodePoint {
  char32_t value = 0;
  std::size_t size = 0;  ///< In bytes. 0 means malformed.
};

/// The UTF-8 character at the front of non-empty `text`. Refuses overlong forms and surrogates.
constexpr CodePoint first_code_point(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const auto size = static_cast<std::size_t>(std::countl_one(lead));
  if (size < 2 || size > 4 || size > text.size()) return {};
  char32_t value = lead & (0x7fU >> size);
  for (std::size_t i = 1; i < size; ++i) {
    const auto next = static_cast<unsigned char>(text[i]);
    if ((next & 0xc0) != 0x80) return {};
    value = value << 6 | (next & 0x3fU);
  }
  constexpr char32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
  if (value < smallest[size] || value > 0x10ffff || (value >= 0xd800 && value <= 0xdfff)) return {};
  return {value, size};
}

constexpr bool is_utf8(std::string_view text) {
  while (!text.empty()) {
    const std::size_t size = first_code_point(text).size;
    if (size == 0) return false;
    text.remove_prefix(size);
  }
  return true;
}

/// Whether `name`, joined to a folder's path, stays inside that folder.
constexpr bool is_bare_name(std::string_view name) {
  constexpr auto absent = std::string_view::npos;
  return name.find('/') == absent && name.find('\0') == absent && name != "..";
}

constexpr bool is_control(char32_t c) { return c < 0x20 || (c >= 0x7f && c <= 0x9f); }

}  // namespace detail

/// Untrusted text made fit for one line of a message or a terminal: control characters and
/// malformed UTF-8 become `\xNN`.
inline std::string printable(std::string_view text) {
  std::string out;
  while (!text.empty()) {
    const auto [value, size] = detail::first_code_point(text);
    const bool plain = size != 0 && !detail::is_control(value);
    const std::string_view piece = text.substr(0, plain ? size : 1);
    out += plain ? std::string(piece) : "\\x" + to_hex(as_bytes(piece));
    text.remove_prefix(piece.size());
  }
  return out;
}

/// `printable`, in quotes. Of long text it keeps both ends, since a path's name comes last.
inline std::string quote(std::string_view text) {
  constexpr std::size_t half = 100;
  if (text.size() <= 2 * half) return "'" + printable(text) + "'";
  return "'" + printable(text.substr(0, half)) + "..." +
         printable(text.substr(text.size() - half)) + "'";
}

}  // namespace tarn::inline v1
