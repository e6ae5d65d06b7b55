#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <utility>

#include <tarn/rows/row_range.hpp>
#include <tarn/sst/detail/block_frame.hpp>
#include <tarn/types/data_type.hpp>

// The outer parts of an fm file, which docs/formats/fm.md explains. All is big-endian.
//
//   file              partition... | meta, as a block | file footer
//   partition         data block... | directory, as a block | partition footer
//   handle            i64 offset | i32 stored size | i32 plain size | i32 codec | u32 checksum
//   meta              "FMME" | i32 1 | i64 first row | i64 rows
//                     | i32 n, n x (i64 start, i64 end, i64 first row, i32 rows) | u32 checksum
//   file footer       meta's handle | i64 first row | i64 rows | i32 n | ending
//   partition footer  directory's handle | i64 first row | i32 rows | i32 length | i32 rate
//                     | ending
//   ending            i32 features = 7 | i32 0 | i32 version = 1 | magic | u32 checksum
//
// A checksum is zlib's CRC-32 of the bytes and then of one byte for their codec. A block has no
// trailer. With LZ4 or LZO it starts with its compressed and plain sizes, as little-endian i32s.

namespace tarn::inline v1::detail::fm {

inline constexpr std::string_view type_name = "fm";
inline constexpr std::string_view file_magic = "FMIX";
inline constexpr std::string_view partition_magic = "FMIP";
inline constexpr std::string_view meta_magic = "FMME";
inline constexpr std::uint32_t format_version = 1;
inline constexpr std::uint32_t format_features = 7;
inline constexpr std::size_t footer_size = 64;
inline constexpr std::size_t handle_size = 24;

inline constexpr std::uint32_t words_per_block = 4096;
inline constexpr std::uint32_t words_per_count = 64;  ///< A block states its counts this often.
inline constexpr std::uint32_t digits_per_block = words_per_block * 32;
inline constexpr std::uint32_t bits_per_block = words_per_block * 64;
inline constexpr std::uint32_t samples_per_block = 8192;
inline constexpr std::uint32_t max_sample_rate = 1024;

// The symbols of a partition's text. The bytes that occur in it follow, in their order.
inline constexpr std::uint32_t text_end = 0;
inline constexpr std::uint32_t row_end = 1;
inline constexpr std::uint32_t first_byte_symbol = 2;
inline constexpr std::uint32_t max_symbols = first_byte_symbol + 256;

/// A symbol is stored as this many digits of two bits, one in each level.
constexpr std::uint32_t levels_for(std::uint32_t symbol_count) {
  return static_cast<std::uint32_t>(33 - std::countl_zero(symbol_count - 1)) / 2;
}
inline constexpr std::uint32_t max_levels = levels_for(max_symbols);

inline Status check_column(const DataType& type) {
  if (type.is_text()) return {};
  return unsupported("an fm index needs CHAR, VARCHAR or STRING, not ",
                     printable(type.to_string()));
}

constexpr std::uint32_t divide_up(std::uint32_t count, std::uint32_t each) {
  return count / each + (count % each != 0 ? 1 : 0);
}

/// Takes numbers from bytes that are known to hold them.
class Fields {
 public:
  explicit Fields(Bytes bytes) : at_(bytes.data()) {}
  std::uint32_t u32() { return load_be<std::uint32_t>(std::exchange(at_, at_ + 4)); }
  std::uint64_t u64() { return load_be<std::uint64_t>(std::exchange(at_, at_ + 8)); }

 private:
  const std::byte* at_;
};

inline std::uint32_t checksum_of(Bytes bytes, std::uint32_t codec, const Context& context) {
  const auto last = static_cast<std::byte>(codec);
  const auto crc32 = codecs_of(context).crc32;
  return crc32(crc32(0, bytes), {&last, 1});
}

/// Whether `bytes` end in the checksum of the others.
inline bool is_sealed(Bytes bytes, const Context& context) {
  return checksum_of(bytes.first(bytes.size() - 4), 0, context) == Fields(bytes.last(4)).u32();
}

struct Handle {
  Extent stored;
  std::uint32_t plain_size;
  std::uint32_t codec;
  std::uint32_t checksum;

  static Handle read(Fields& in) { return {{in.u64(), in.u32()}, in.u32(), in.u32(), in.u32()}; }

  void write(ByteWriter& out) const {
    out.be<std::uint64_t>(stored.offset);
    for (const auto field : {static_cast<std::uint32_t>(stored.size), plain_size, codec, checksum})
      out.be<std::uint32_t>(field);
  }

  /// Compression is kept only if it saves something, so the plain size bounds both.
  bool is_plausible(Extent within) const {
    return stored.lies_within(within) && stored.size != 0 &&
           (codec == 0 ? stored.size == plain_size : stored.size <= plain_size);
  }
};

/// Verifies a block, and gives its plain bytes, which lie in `stored` or in `scratch`. The caller
/// has bounded the plain size.
inline Result<Bytes> unpack(const Handle& handle, Bytes stored, ByteWriter& scratch,
                            const Context& context) {
  const std::uint64_t offset = handle.stored.offset;
  if (checksum_of(stored, handle.codec, context) != handle.checksum) {
    return corrupt("a block does not match its checksum").at(offset);
  }
  if (handle.codec == 0) return stored;
  if (handle.codec > 3)
    return unsupported("a block has the unknown codec ", handle.codec).at(offset);
  scratch.resize(handle.plain_size);
  TARN_CHECK(decompress_into(scratch, {stored, "a compressed block", offset},
                             static_cast<Compression>(handle.codec), context)
                 .at(offset));
  return scratch.bytes();
}

inline bool ends_with_footer(Bytes tail, std::string_view magic) {
  return tail.size() >= footer_size && as_text(tail.last(8).first(4)) == magic;
}

/// Checks a footer's ending, and gives the fields before it.
inline Result<Fields> open_footer(Bytes footer, std::string_view magic, std::uint64_t offset,
                                  const Context& context) {
  const char* const name = magic == file_magic ? "an fm index" : "a partition of the fm index";
  if (!ends_with_footer(footer, magic)) {
    return corrupt("no footer of ", name, ": the file is truncated or of another format")
        .at(offset);
  }
  if (!is_sealed(footer, context))
    return corrupt("the footer of ", name, " does not match its checksum").at(offset);
  Fields ending(footer.last(20));
  const std::uint32_t features = ending.u32();
  const std::uint32_t reserved = ending.u32();
  if (const std::uint32_t version = ending.u32(); version != format_version)
    return unsupported("version ", version, " of the fm index is not supported");
  if (features != format_features || reserved != 0)
    return unsupported("the fm index has the unknown feature flags ", features, " and ", reserved);
  return Fields(footer);
}

/// A partition, as the meta lists it.
struct PartitionEntry {
  static constexpr std::size_t stored_size = 28;

  Extent extent;
  std::uint64_t first_row;
  std::uint32_t rows;
};

/// The partitions follow one another, in the file and in their rows. There is at least one.
inline Result<PodVector<PartitionEntry>> parse_meta(Bytes meta, const Context& context) {
  constexpr std::size_t head_size = 28;
  if (meta.size() < head_size + 4 || as_text(meta.first(4)) != meta_magic)
    return corrupt("the index metadata is not that of an fm index");
  if (!is_sealed(meta, context)) return corrupt("the index metadata does not match its checksum");
  Fields in(meta.subspan(4));
  if (const std::uint32_t version = in.u32(); version != format_version)
    return unsupported("version ", version, " of the fm index's metadata is not supported");
  const std::uint64_t first_row = in.u64();
  const std::uint64_t rows = in.u64();
  const std::uint32_t count = in.u32();
  if (count == 0 || meta.size() != head_size + count * PartitionEntry::stored_size + 4)
    return corrupt("the index metadata has ", meta.size(), " bytes for ", count, " partitions");
  if (first_row > max_row_id || rows > max_row_id - first_row)
    return corrupt("the index metadata has a negative row id");
  PodVector<PartitionEntry> entries(count, context.memory);
  std::uint64_t offset = 0;
  std::uint64_t row = first_row;
  for (PartitionEntry& entry : entries) {
    const std::uint64_t start = in.u64();
    const std::uint64_t end = in.u64();
    entry = {{start, end - start}, in.u64(), in.u32()};
    if (start != offset || end < start || entry.extent.size < footer_size ||
        entry.first_row != row || entry.rows == 0) {
      return corrupt("the index metadata has partitions that do not follow one another");
    }
    offset = end;
    row += entry.rows;
  }
  if (row - first_row != rows)
    return corrupt("the index metadata states ", rows, " rows, but lists ", row - first_row);
  return entries;
}

}  // namespace tarn::inline v1::detail::fm
