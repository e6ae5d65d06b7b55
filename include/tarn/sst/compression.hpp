#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <tarn/core/options.hpp>

namespace tarn::inline v1 {

/// The values are those stored after each block.
enum class Compression : std::uint8_t { none = 0, zstd = 1, lz4 = 2, lzo = 3 };

constexpr std::string_view to_string(Compression compression) {
  constexpr std::string_view names[] = {"none", "zstd", "lz4", "lzo"};
  return names[static_cast<std::size_t>(compression)];
}

struct BlockCompression {
  /// tarn has no LZO encoder, so unless the host supplies one `lzo` stores blocks as they are.
  Compression codec = Compression::none;
  int level = 1;  ///< For zstd.

  /// Reads `<prefix>.compression` and `<prefix>.compression-level`.
  static Result<BlockCompression> from(const Options& options, const std::string& prefix) {
    TARN_TRY(const auto level, options.integer(prefix + ".compression-level", 1, -131'072, 22));
    const std::string key = prefix + ".compression";
    const std::string_view name = detail::trim(options.find(key).value_or("none"));
    for (const auto codec :
         {Compression::none, Compression::zstd, Compression::lz4, Compression::lzo}) {
      if (detail::equal_ignoring_case(name, to_string(codec))) {
        return BlockCompression{codec, static_cast<int>(level)};
      }
    }
    return options.bad_value(key, "none, zstd, lz4 or lzo");
  }
};

}  // namespace tarn::inline v1
