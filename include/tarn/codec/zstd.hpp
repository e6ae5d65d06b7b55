#pragma once

#include <zstd.h>
#include <zstd_errors.h>

#include <tarn/codec/codecs.hpp>

namespace tarn::inline v1 {
namespace detail {

inline Result<std::size_t> zstd_decompress(Bytes in, std::span<std::byte> out) {
  const std::size_t size = ZSTD_decompress(out.data(), out.size(), in.data(), in.size());
  if (ZSTD_isError(size) == 0) return size;
  const bool full = ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall;
  return make_error(full ? ErrorCode::limit : ErrorCode::corrupt,
                    {"zstd cannot decompress the data: ", ZSTD_getErrorName(size)});
}

inline Result<std::size_t> zstd_compress(Bytes in, std::span<std::byte> out, int level) {
  const std::size_t size = ZSTD_compress(out.data(), out.size(), in.data(), in.size(), level);
  if (ZSTD_isError(size) == 0) return size;
  if (ZSTD_getErrorCode(size) == ZSTD_error_dstSize_tooSmall) return std::size_t{0};
  return make_error(ErrorCode::io, {"zstd cannot compress the data: ", ZSTD_getErrorName(size)});
}

}  // namespace detail

/// Needs libzstd.
inline constexpr Codec zstd_codec{detail::zstd_decompress, detail::zstd_compress};

}  // namespace tarn::inline v1
