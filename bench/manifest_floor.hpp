#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

#include <zstd.h>

#include <tarn/avro/avro_file.hpp>
#include <tarn/io/file_source.hpp>

#include "support/ok.hpp"

namespace tarn::bench {

/// The least that loading a manifest can cost: read it, undo zstd, and step over every value. It
/// keeps nothing and trusts its input.
class ManifestFloor {
 public:
  /// The schema is taken once, from `sample`.
  explicit ManifestFloor(const std::string& sample)
      : sample_(test::ok(detail::AvroFile::open(test::ok(FileSource::open(sample)), {}))) {}

  /// Returns the number of records.
  std::int64_t pass(const std::string& path) {
    const FileSource source = test::ok(FileSource::open(path));
    const Buffer file = test::ok(source.read({0, source.size()}, {}));
    const std::string_view text = as_text(file.bytes);
    const std::string_view marker = text.substr(text.size() - detail::avro_marker_size);
    std::int64_t total = 0;
    for (const std::byte* at = file.bytes.data() + text.find(marker) + marker.size();
         at != file.bytes.data() + file.bytes.size(); at += marker.size()) {
      const std::int64_t records = read_long(at);
      const auto stored = static_cast<std::size_t>(read_long(at));
      const std::size_t size =
          ZSTD_decompressDCtx(zstd_.get(), plain_.data(), plain_.size(), at, stored);
      if (ZSTD_isError(size) != 0) throw std::runtime_error(ZSTD_getErrorName(size));
      const std::byte* value = plain_.data();
      for (std::int64_t i = 0; i < records; ++i) value = skip(sample_.schema().root(), value);
      if (value != plain_.data() + size) throw std::runtime_error("the floor lost its place");
      at += stored;
      total += records;
    }
    return total;
  }

 private:
  using Kind = detail::AvroKind;

  static std::int64_t read_long(const std::byte*& at) {
    std::uint64_t zigzag = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = std::to_integer<std::uint64_t>(*at++);
      zigzag |= (byte & 0x7f) << shift;
      if (byte < 0x80) return static_cast<std::int64_t>(zigzag >> 1 ^ (0 - (zigzag & 1)));
    }
  }

  /// Knows the kinds that manifests use. Only records and arrays cost a call.
  [[gnu::always_inline]] static const std::byte* skip(const detail::AvroType& declared,
                                                      const std::byte* at) {
    const detail::AvroType& type = declared.kind == Kind::choice
                                       ? *declared.children[static_cast<std::size_t>(read_long(at))]
                                       : declared;
    if (type.kind == Kind::null) return at;
    if (type.kind == Kind::record || type.kind == Kind::array) return skip_children(type, at);
    const std::int64_t number = read_long(at);
    return type.kind == Kind::bytes || type.kind == Kind::string ? at + number : at;
  }

  static const std::byte* skip_children(const detail::AvroType& type, const std::byte* at) {
    if (type.kind == Kind::record) {
      for (const detail::AvroType* field : type.children) at = skip(*field, at);
      return at;
    }
    while (std::int64_t items = read_long(at)) {
      for (; items > 0; --items) at = skip(*type.children[0], at);
    }
    return at;
  }

  detail::AvroFile sample_;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> zstd_{ZSTD_createDCtx(), ZSTD_freeDCtx};
  ByteVector plain_ = ByteVector(1 << 20);  // Paimon ends a block at 64,000 bytes
};

}  // namespace tarn::bench
