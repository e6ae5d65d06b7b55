#pragma once

#include <snappy-c.h>

#include <tarn/codec/codecs.hpp>

namespace tarn::inline v1 {
namespace detail {

inline Result<std::size_t> snappy_decompress(Bytes in, std::span<std::byte> out) {
  std::size_t size = out.size();
  const snappy_status status =
      snappy_uncompress(reinterpret_cast<const char*>(in.data()), in.size(),
                        reinterpret_cast<char*>(out.data()), &size);
  if (status == SNAPPY_OK) return size;
  if (status != SNAPPY_BUFFER_TOO_SMALL) return corrupt("snappy data is damaged");
  return make_error(ErrorCode::limit, {"snappy data expands past ", out.size(), " bytes"});
}

}  // namespace detail

/// Snappy's raw format, for reading only. Needs libsnappy.
inline constexpr Codec snappy_codec{.decompress = detail::snappy_decompress};

}  // namespace tarn::inline v1
