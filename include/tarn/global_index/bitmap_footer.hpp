#pragma once

#include <cstdint>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/io/buffer.hpp>

// A bitmap or multivalue global index:
//
//   bitmaps and dictionary blocks | null rows | non-null rows | index block | footer
//   footer, big-endian:  null handle | non-null handle | index handle | keys: i32 | i32 1 | "BGIX"
//   handle:              offset: i64 | size: i32
//   block, in varints:   count | count x (key size | key | offset | size)
//
// A dictionary block maps keys to their bitmaps, and the index block maps the first key of each
// dictionary block to it. Blocks are framed as in a BTree. Bitmaps are bare portable 64-bit
// Roaring, with no checksum. In a multivalue index, keys are an array's elements and the null and
// non-null bitmaps are empty.

namespace tarn::inline v1 {

struct BitmapGlobalFooter {
  static constexpr std::size_t size = 48;
  static constexpr std::uint32_t magic = 0x42474958;

  Extent null_rows{};
  Extent non_null_rows{};
  Extent index_block{};
  std::uint32_t key_count = 0;

  /// Whether a file that ends with `tail` claims to be a bitmap or multivalue global index.
  static bool recognises(Bytes tail) {
    return tail.size() >= 4 && detail::load_be<std::uint32_t>(tail.last(4).data()) == magic;
  }
};

namespace detail {

inline Result<BitmapGlobalFooter> read_bitmap_footer(Bytes bytes) {
  if (!BitmapGlobalFooter::recognises(bytes)) {
    return corrupt(
        "no bitmap index magic number at the end: the file is truncated or of another format");
  }
  if (const auto version = load_be<std::uint32_t>(&bytes[40]); version != 1) {
    return unsupported("bitmap global index version ", version, " is not 1");
  }
  const auto handle = [&](std::size_t at) {
    return Extent{load_be<std::uint64_t>(&bytes[at]), load_be<std::uint32_t>(&bytes[at + 8])};
  };
  return BitmapGlobalFooter{handle(0), handle(12), handle(24), load_be<std::uint32_t>(&bytes[36])};
}

inline void write_bitmap_footer(ByteWriter& out, const BitmapGlobalFooter& footer) {
  for (const Extent handle : {footer.null_rows, footer.non_null_rows, footer.index_block}) {
    out.be<std::uint64_t>(handle.offset);
    out.be<std::uint32_t>(static_cast<std::uint32_t>(handle.size));
  }
  for (const std::uint32_t word : {footer.key_count, 1U, BitmapGlobalFooter::magic}) {
    out.be<std::uint32_t>(word);
  }
}

}  // namespace detail
}  // namespace tarn::inline v1
