#pragma once

#include <cstdint>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/io/buffer.hpp>

// A BTree file, little-endian:
//
//   data blocks | null rows, CRC-32 | Bloom filter | index block | footer
//   footer:  Bloom handle | Bloom keys: i64 | index handle | null handle | version: i32 | magic
//   handle:  offset: i64 | size: i32          all zero if the part is absent
//
// The index block maps each data block's last key to its handle, there as two varints.

namespace tarn::inline v1 {

struct BTreeFooter {
  static constexpr std::size_t size = 52;
  static constexpr std::uint32_t magic = 0x50425449;

  Extent bloom_filter{};
  std::uint64_t bloom_key_count = 0;
  Extent index_block{};
  Extent null_rows{};
  std::uint32_t version = 1;

  /// Whether a file that ends with `tail` claims to be a BTree.
  static bool recognises(Bytes tail) {
    return tail.size() >= 4 && detail::load_le<std::uint32_t>(tail.last(4).data()) == magic;
  }
};

namespace detail {

inline Result<BTreeFooter> read_btree_footer(Bytes bytes) {
  if (!BTreeFooter::recognises(bytes)) {
    return corrupt("no BTree magic number at the end: the file is truncated or of another format");
  }
  const auto handle = [&](std::size_t at) {
    return Extent{load_le<std::uint64_t>(&bytes[at]), load_le<std::uint32_t>(&bytes[at + 8])};
  };
  const BTreeFooter footer{handle(0), load_le<std::uint64_t>(&bytes[12]), handle(20), handle(32),
                           load_le<std::uint32_t>(&bytes[44])};
  if (footer.version == 1 || footer.version == 2) return footer;
  return unsupported("BTree file version ", footer.version, " is not one of 1 and 2");
}

inline void write_btree_footer(ByteWriter& out, const BTreeFooter& footer) {
  const auto handle = [&](Extent extent) {
    out.le<std::uint64_t>(extent.offset);
    out.le<std::uint32_t>(static_cast<std::uint32_t>(extent.size));
  };
  handle(footer.bloom_filter);
  out.le<std::uint64_t>(footer.bloom_key_count);
  handle(footer.index_block);
  handle(footer.null_rows);
  out.le<std::uint32_t>(footer.version);
  out.le<std::uint32_t>(BTreeFooter::magic);
}

/// The value under a key: its row ids.
///
///   version 1   count: varint | ids: varints, in any order
///   version 2   u8 0 | id: varint
///               u8 1 | count: varint, at least 2 | first id: varint | gaps: varints, at least 1
///               u8 2 | a portable 64-bit Roaring bitmap
enum class PostingForm : std::uint8_t { single = 0, gaps = 1, bitmap = 2 };

}  // namespace detail
}  // namespace tarn::inline v1
