#pragma once

#include <algorithm>
#include <climits>

#include <lz4.h>

#include <tarn/codec/codecs.hpp>

namespace tarn::inline v1 {
namespace detail {

inline int lz4_size(std::size_t size) {
  return static_cast<int>(std::min<std::size_t>(size, INT_MAX));
}

/// LZ4 does not tell a full `out` from damage, so both are `corrupt`.
inline Result<std::size_t> lz4_decompress(Bytes in, std::span<std::byte> out) {
  const int size = LZ4_decompress_safe(reinterpret_cast<const char*>(in.data()),
                                       reinterpret_cast<char*>(out.data()), lz4_size(in.size()),
                                       lz4_size(out.size()));
  if (size < 0) return corrupt("LZ4 cannot decompress the data");
  return static_cast<std::size_t>(size);
}

inline Result<std::size_t> lz4_compress(Bytes in, std::span<std::byte> out, int /*level*/) {
  return static_cast<std::size_t>(LZ4_compress_default(reinterpret_cast<const char*>(in.data()),
                                                       reinterpret_cast<char*>(out.data()),
                                                       lz4_size(in.size()), lz4_size(out.size())));
}

}  // namespace detail

/// LZ4's raw block format. Needs liblz4.
inline constexpr Codec lz4_codec{detail::lz4_decompress, detail::lz4_compress};

}  // namespace tarn::inline v1
