#pragma once

#include <tarn/codec/libdeflate.hpp>
#include <tarn/codec/lz4.hpp>
#include <tarn/codec/snappy.hpp>
#include <tarn/codec/zstd.hpp>

namespace tarn::inline v1 {

/// For a host that links zstd, LZ4, libdeflate and snappy.
inline constexpr Codecs all_codecs{.zstd = zstd_codec,
                                   .lz4 = lz4_codec,
                                   .deflate = deflate_codec,
                                   .snappy = snappy_codec,
                                   .crc32 = libdeflate_crc};

}  // namespace tarn::inline v1
