#pragma once

#include <memory>

#include <libdeflate.h>

#include <tarn/codec/codecs.hpp>

namespace tarn::inline v1 {
namespace detail {

inline Result<std::size_t> deflate_decompress(Bytes in, std::span<std::byte> out) {
  const std::unique_ptr<libdeflate_decompressor, void (*)(libdeflate_decompressor*)> state(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (!state) return make_error(ErrorCode::io, {"libdeflate is out of memory"});
  std::size_t size = 0;
  const libdeflate_result result = libdeflate_deflate_decompress(state.get(), in.data(), in.size(),
                                                                 out.data(), out.size(), &size);
  if (result == LIBDEFLATE_SUCCESS) return size;
  if (result != LIBDEFLATE_INSUFFICIENT_SPACE) return corrupt("deflate data is damaged");
  return make_error(ErrorCode::limit, {"deflate data expands past ", out.size(), " bytes"});
}

}  // namespace detail

/// Raw deflate, for reading only. Needs libdeflate.
inline constexpr Codec deflate_codec{.decompress = detail::deflate_decompress};

/// A CRC-32 on the processor's carry-less multiplier, for `Codecs::crc32`. Needs libdeflate.
inline std::uint32_t libdeflate_crc(std::uint32_t crc, Bytes bytes) {
  // libdeflate takes a null pointer as a request to start again.
  return bytes.empty() ? crc : libdeflate_crc32(crc, bytes.data(), bytes.size());
}

}  // namespace tarn::inline v1
