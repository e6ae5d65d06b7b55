#pragma once

#include <array>
#include <cerrno>
#include <cstddef>
#include <string>
#include <string_view>
#include <system_error>

#include <sys/random.h>

#include <tarn/core/result.hpp>
#include <tarn/core/text.hpp>

// Names that no other process will choose.

namespace tarn::inline v1::detail {

inline Result<std::array<std::byte, 16>> random_bytes() {
  std::array<std::byte, 16> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) == 0) return bytes;
  const int number = errno;
  return Error(ErrorCode::io,
               concat("cannot get random bytes: ", std::generic_category().message(number)),
               number);
}

inline Result<std::string> random_uuid() {
  TARN_TRY(auto bytes, random_bytes());
  bytes[6] = (bytes[6] & std::byte{0x0f}) | std::byte{0x40};  // version 4
  bytes[8] = (bytes[8] & std::byte{0x3f}) | std::byte{0x80};
  std::string text = to_hex(bytes);
  for (const std::size_t dash : {20U, 16U, 12U, 8U}) text.insert(dash, 1, '-');
  return text;
}

/// A name for a temporary file in `folder`, hidden and unique.
inline Result<std::string> temporary_path(std::string_view folder) {
  TARN_TRY(const auto bytes, random_bytes());
  return concat(folder, "/.tarn-", to_hex(Bytes(bytes).first(12)), ".tmp");
}

}  // namespace tarn::inline v1::detail
