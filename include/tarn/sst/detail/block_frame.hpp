#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <tarn/codec/codecs.hpp>
#include <tarn/core/detail/byte_reader.hpp>
#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/io/buffer.hpp>
#include <tarn/sst/compression.hpp>

// A block in a file, little-endian:  stored bytes | codec: u8 | checksum: u32
//
// A block's handle spans only its stored bytes. The checksum covers those and the codec byte; Java
// calls it crc32c, but it is zlib's CRC-32. When compressed, the stored bytes are
//
//   zstd       plain size: varint | one frame
//   LZ4, LZO   plain size: varint | compressed size: i32 | plain size: i32 | one raw block

namespace tarn::inline v1::detail {

inline constexpr std::size_t block_trailer_size = 5;

inline const Codec& codec_for(Compression compression, const Context& context) {
  const Codecs& codecs = codecs_of(context);
  if (compression == Compression::zstd) return codecs.zstd;
  return compression == Compression::lz4 ? codecs.lz4 : codecs.lzo;
}

inline Status check_block_size(std::uint64_t size, const Context& context) {
  const std::uint64_t limit = std::min<std::uint64_t>(context.limits.max_block_bytes, INT32_MAX);
  if (size <= limit) return {};
  return over_limit("a block's size", size, "max_block_bytes", limit);
}

/// Fills `out` from what follows a block's varint, which is all of a block in an fm index.
inline Status decompress_into(std::span<std::byte> out, ByteReader in, Compression compression,
                              const Context& context) {
  const Codec& codec = codec_for(compression, context);
  if (!codec.decompress) return missing_codec(to_string(compression));
  if (compression != Compression::zstd) {
    TARN_TRY(const auto compressed, in.le<std::uint32_t>());
    TARN_TRY(const auto plain, in.le<std::uint32_t>());
    if (compressed != in.remaining() || plain != out.size()) return in.fault("sizes that disagree");
  }
  auto written = codec.decompress(in.rest(), out);
  if (!written && written.error().code() != ErrorCode::limit) return std::move(written).error();
  if (!written || *written != out.size()) return in.fault("another size than it states");
  return {};
}

/// The reverse, for a block that starts at `start` in `out`. As in Java, compression must save more
/// than an eighth. If it does not, this returns false, and what it appended is of no use.
inline Result<bool> append_compressed(ByteWriter& out, std::size_t start, Bytes plain,
                                      BlockCompression compression, const Context& context) {
  const Codec& codec = codec_for(compression.codec, context);
  if (compression.codec == Compression::none || !codec.compress) return false;
  const std::size_t lengths_size = compression.codec == Compression::zstd ? 0 : 8;
  std::byte* const lengths = out.extend(lengths_size + plain.size());
  TARN_TRY(const std::size_t written,
           codec.compress(plain, {lengths + lengths_size, plain.size()}, compression.level));
  if (lengths_size != 0) {
    store_le(lengths, static_cast<std::uint32_t>(written));
    store_le(lengths + 4, static_cast<std::uint32_t>(plain.size()));
  }
  out.resize(out.size() - plain.size() + written);
  return written != 0 && out.size() - start < plain.size() - plain.size() / 8;
}

inline Result<Buffer> decompress_block(ByteReader in, Compression compression,
                                       const Context& context) {
  TARN_TRY(const std::uint64_t size, in.varint());
  TARN_CHECK(check_block_size(size, context));
  NewBuffer out = allocate_buffer(size, context.memory);
  TARN_CHECK(decompress_into(out.bytes, in, compression, context));
  return std::move(out.buffer);
}

/// Verifies a block with its trailer, and gives its plain bytes. If it is not compressed they are
/// part of `framed`, and have no owner.
inline Result<Buffer> open_block(Bytes framed, std::uint64_t offset, const Context& context) {
  const Bytes stored = framed.first(framed.size() - block_trailer_size);
  const auto checksum = load_le<std::uint32_t>(&framed[stored.size() + 1]);
  if (codecs_of(context).crc32(0, framed.first(stored.size() + 1)) != checksum) {
    return corrupt("a block does not match its checksum").at(offset);
  }
  const auto codec = load_le<std::uint8_t>(&framed[stored.size()]);
  if (codec == 0) return Buffer{stored};
  if (codec > 3) return unsupported("a block has the unknown codec ", codec).at(offset);
  return decompress_block({stored, "a compressed block", offset}, static_cast<Compression>(codec),
                          context)
      .at(offset);
}

/// The bytes of a file that have not gone to its sink yet.
class FileOutput : public ByteWriter {
 public:
  FileOutput(BlockCompression compression, const Context& context)
      : ByteWriter(context.memory), compression_(compression), context_(context) {}

  static Status check_codec(Compression codec, const Context& context) {
    if (codec == Compression::none || codec == Compression::lzo ||
        codec_for(codec, context).compress)
      return {};
    return missing_codec(to_string(codec));
  }

  const Context& context() const { return context_; }
  std::uint64_t position() const { return drained_ + size(); }

  Status drain_to(auto& sink) {
    TARN_CHECK(sink.write(bytes()));
    drained_ += size();
    clear();
    return {};
  }

  /// Appends a block and its trailer, and returns its handle.
  Result<Extent> write_block(Bytes plain) {
    TARN_CHECK(check_block_size(plain.size(), context_));
    const std::size_t start = size();
    varint(plain.size());
    TARN_TRY(const bool compressed, append_compressed(*this, start, plain, compression_, context_));
    if (!compressed) {
      resize(start);
      append(plain);
    }
    const Extent handle{drained_ + start, size() - start};
    u8(static_cast<std::uint8_t>(compressed ? compression_.codec : Compression::none));
    le<std::uint32_t>(codecs_of(context_).crc32(0, bytes().subspan(start)));
    return handle;
  }

 private:
  BlockCompression compression_;
  Context context_;
  std::uint64_t drained_ = 0;
};

}  // namespace tarn::inline v1::detail
