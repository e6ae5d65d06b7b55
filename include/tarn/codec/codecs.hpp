#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include <tarn/codec/detail/crc32.hpp>
#include <tarn/codec/detail/lzo.hpp>
#include <tarn/core/context.hpp>

namespace tarn::inline v1 {

/// One compression format, without any of Paimon's framing. Both functions must be thread-safe.
struct Codec {
  /// Returns the size that it wrote, or `ErrorCode::limit` if `out` is too small.
  Result<std::size_t> (*decompress)(Bytes in, std::span<std::byte> out) = nullptr;
  /// Returns the size that it wrote, or 0 if `out` is too small.
  Result<std::size_t> (*compress)(Bytes in, std::span<std::byte> out, int level) = nullptr;
};

/// The codecs that a host links. Each optional one has a header beside this one:
/// `Codecs{.zstd = zstd_codec, .lz4 = lz4_codec, .crc32 = libdeflate_crc}`.
struct Codecs {
  Codec zstd{};
  Codec lz4{};
  Codec lzo{.decompress = detail::lzo_decompress};
  Codec deflate{};
  Codec snappy{};
  /// zlib's CRC-32 of `bytes`, continued from `crc`.
  std::uint32_t (*crc32)(std::uint32_t crc, Bytes bytes) = detail::portable_crc32;
};

namespace detail {

inline constexpr Codecs built_in_codecs{};

inline const Codecs& codecs_of(const Context& context) {
  return context.codecs ? *context.codecs : built_in_codecs;
}

inline Error missing_codec(std::string_view name) {
  return unsupported("the ", name, " codec is needed, but Context::codecs does not have it");
}

}  // namespace detail
}  // namespace tarn::inline v1
