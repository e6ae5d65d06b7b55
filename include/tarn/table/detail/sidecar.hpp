#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/codec/codecs.hpp>
#include <tarn/core/detail/byte_reader.hpp>
#include <tarn/io/buffer.hpp>
#include <tarn/meta/binary_row.hpp>
#include <tarn/rows/row_range.hpp>

// A manifest's sidecar says what each of its Avro blocks holds, so that a reader can fetch only
// some. Numbers are unsigned varints unless stated.
//
//   "PMSC" | version, 1 | size, a copy of the manifest's Avro header
//   | n, n x (size, partition as in a manifest entry)
//   | n, n x (offset, size, records, partitions, row ids, buckets)
//   | big-endian CRC-32 of all before
//
// The last three parts of a block are summaries:  u8 0, for unknown  or  u8 encoding | size | body.
// Only encoding 1 is defined. A list in a body is a count, and then each number less the last.

namespace tarn::inline v1::detail {

/// One Avro block of a manifest. The summaries span ADD and DELETE entries alike. Each ascends
/// strictly and is not empty; if one is absent, the block may hold anything.
struct SidecarBlock {
  Extent extent{};  ///< From the block's count of records to the end of its marker.
  std::uint64_t records = 0;
  std::optional<std::vector<std::uint32_t>> partitions{};  ///< Positions in `Sidecar::partitions`.
  std::optional<std::vector<RowRange>> rows{};
  std::optional<std::vector<std::int32_t>> buckets{};
  std::optional<std::int32_t> total_buckets{};  ///< If all of its entries state the same.
};

struct Sidecar {
  Buffer avro_header{};  ///< Followed by any of the blocks, it makes an Avro file.
  std::vector<BinaryRow> partitions{};
  std::vector<SidecarBlock> blocks{};
};

inline constexpr std::string_view sidecar_magic = "PMSC";
/// Marks the sidecar among the `_EXTRA_FILES` of a manifest list's record.
inline constexpr std::string_view sidecar_suffix = ".avro.sidecar";

class SidecarParser {
 public:
  /// `body` is the file without its checksum.
  explicit SidecarParser(Buffer body) : body_(std::move(body)), in_(body_.bytes, subject) {}

  Result<Sidecar> run(std::uint64_t manifest_size, std::uint64_t manifest_records) && {
    TARN_CHECK(in_.take(sidecar_magic.size()));
    TARN_TRY(const std::uint64_t version, in_.varint());
    if (version != 1) return unsupported(subject, " has version ", version, ", not 1");
    TARN_TRY(out_.avro_header, sized_buffer());
    TARN_CHECK(read_partitions());
    TARN_CHECK(read_blocks(manifest_size, manifest_records));
    TARN_CHECK(in_.expect_end());
    return std::move(out_);
  }

 private:
  static constexpr std::string_view subject = "a manifest sidecar";

  static Result<std::size_t> read_count(ByteReader& in, std::size_t min_bytes_each) {
    TARN_TRY(const std::uint64_t stored, in.varint());
    return in.check_count(stored, min_bytes_each);
  }

  /// The number that follows `last` in a list. `last` must not be above `most`.
  static Result<std::uint64_t> read_next(ByteReader& in, std::uint64_t last, std::uint64_t most) {
    TARN_TRY(const std::uint64_t step, in.varint());
    if (step > most - last) return in.fault("a number above ", most, " in a list");
    return last + step;
  }

  /// The distinct numbers of a list that starts from 0.
  template <class T>
  static Result<std::vector<T>> read_set(ByteReader& in, std::size_t size, std::uint64_t most) {
    // It would say that no query needs the block's records.
    if (size == 0) return in.fault("an empty list");
    std::vector<T> numbers;
    numbers.reserve(size);
    for (std::uint64_t last = 0; numbers.size() < size;) {
      TARN_TRY(last, read_next(in, last, most));
      numbers.push_back(static_cast<T>(last));
    }
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    return numbers;
  }

  Result<Buffer> sized_buffer() {
    TARN_TRY(const std::uint64_t size, in_.varint());
    TARN_TRY(const Bytes bytes, in_.take(size));
    return Buffer{bytes, body_.owner};
  }

  Status read_partitions() {
    constexpr std::size_t min_partition_bytes = 1 + 4 + row_header_size(0);
    TARN_TRY(const std::size_t size, read_count(in_, min_partition_bytes));
    out_.partitions.reserve(size);
    while (out_.partitions.size() < size) {
      TARN_TRY(Buffer stored, sized_buffer());
      TARN_TRY(BinaryRow partition, BinaryRow::deserialize(std::move(stored)).at(in_.offset()));
      out_.partitions.push_back(std::move(partition));
    }
    return {};
  }

  /// The blocks must account for all of the manifest, or skipping by them could lose entries.
  Status read_blocks(std::uint64_t manifest_size, std::uint64_t manifest_records) {
    constexpr std::size_t min_block_bytes = 6;
    TARN_TRY(const std::size_t size, read_count(in_, min_block_bytes));
    out_.blocks.resize(size);
    std::uint64_t end = out_.avro_header.bytes.size();
    std::uint64_t records = 0;
    for (SidecarBlock& block : out_.blocks) {
      TARN_CHECK(read_block(block));
      if (block.extent.offset != end) {
        return in_.fault("a block at ", block.extent.offset, " after one that ends at ", end);
      }
      if (block.extent.size == 0 || !block.extent.lies_within({0, manifest_size})) {
        return in_.fault("a block of ", block.extent.size, " bytes at ", end, " in a manifest of ",
                         manifest_size);
      }
      if (block.records > manifest_records - records) {
        return in_.fault("more records than the manifest's ", manifest_records);
      }
      end = block.extent.end();
      records += block.records;
    }
    if (end != manifest_size) return in_.fault(end, " of the manifest's ", manifest_size, " bytes");
    if (records == manifest_records) return {};
    return in_.fault(records, " of the manifest's ", manifest_records, " records");
  }

  Status read_block(SidecarBlock& block) {
    TARN_TRY(block.extent.offset, in_.varint());
    TARN_TRY(block.extent.size, in_.varint());
    TARN_TRY(block.records, in_.varint());
    TARN_CHECK(read_summary(block.partitions, [&](ByteReader& in) { return read_positions(in); }));
    TARN_CHECK(read_summary(block.rows, read_rows));
    return read_summary(block.buckets,
                        [&](ByteReader& in) { return read_buckets(in, block.total_buckets); });
  }

  /// Leaves `summary` absent if it is unknown, or in an encoding that a later Paimon added.
  template <class T, class Read>
  Status read_summary(std::optional<T>& summary, Read read_body) {
    TARN_TRY(const std::uint8_t encoding, in_.u8());
    if (encoding == 0) return {};
    TARN_TRY(const std::uint64_t size, in_.varint());
    TARN_TRY(const Bytes bytes, in_.take(size));
    if (encoding != 1) return {};
    ByteReader body(bytes, subject, in_.offset() - size);
    TARN_TRY(summary, read_body(body));
    return body.expect_end();
  }

  // A list of positions in the sidecar's partitions.
  Result<std::vector<std::uint32_t>> read_positions(ByteReader& in) const {
    if (out_.partitions.empty()) return in.fault("no partitions for a block to name");
    TARN_TRY(const std::size_t size, read_count(in, 1));
    return read_set<std::uint32_t>(in, size,
                                   std::min<std::uint64_t>(out_.partitions.size() - 1, INT32_MAX));
  }

  // big-endian i64 lowest | big-endian i64 highest | a list that starts from the lowest
  // The list has the inner ends of inclusive ranges: the last id of one, the first of the next.
  static Result<std::vector<RowRange>> read_rows(ByteReader& in) {
    TARN_TRY(const auto lowest, in.be<std::uint64_t>());
    TARN_TRY(const auto highest, in.be<std::uint64_t>());
    if (lowest > highest || highest > max_row_id) {
      return in.fault("row ids from ", lowest, " to ", highest);
    }
    TARN_TRY(const std::size_t ends, read_count(in, 1));
    if (ends % 2 != 0) return in.fault("a row range with one end");
    std::vector<RowRange> ranges(ends / 2 + 1, {lowest, highest});
    for (std::size_t i = 1; i < ranges.size(); ++i) {
      TARN_TRY(ranges[i - 1].last, read_next(in, ranges[i - 1].first, highest));
      TARN_TRY(ranges[i].first, read_next(in, ranges[i - 1].last, highest));
      if (ranges[i].first == ranges[i - 1].last) return in.fault("row ranges that overlap");
    }
    return ranges;
  }

  // A list of buckets | a list of the total number of buckets that goes with each, zigzag-coded
  // A bucket is listed once for each of its totals.
  static Result<std::vector<std::int32_t>> read_buckets(ByteReader& in,
                                                        std::optional<std::int32_t>& common_total) {
    TARN_TRY(const std::size_t size, read_count(in, 2));
    TARN_TRY(auto buckets, read_set<std::int32_t>(in, size, INT32_MAX));
    TARN_TRY(const std::uint64_t totals, in.varint());
    if (totals != size) return in.fault(totals, " totals for ", size, " buckets");
    for (std::size_t i = 0; i < size; ++i) {
      TARN_TRY(const std::uint64_t step, in.varint());
      if (i == 0 && step % 2 == 0 && step / 2 <= INT32_MAX)
        common_total = static_cast<std::int32_t>(step / 2);
      if (i != 0 && step != 0) common_total.reset();
    }
    return buckets;
  }

  Buffer body_;
  ByteReader in_;
  Sidecar out_;
};

/// Checks the sidecar against what the manifest list says of its manifest: `manifest_records` is
/// the added and deleted files together. The header and the partitions share `file`'s bytes.
inline Result<Sidecar> parse_sidecar(const Buffer& file, std::uint64_t manifest_size,
                                     std::uint64_t manifest_records, const Context& context) {
  constexpr std::size_t checksum_size = 4;
  const Bytes bytes = file.bytes;
  if (bytes.size() > context.limits.max_metadata_bytes) {
    return over_limit("a manifest sidecar's size", bytes.size(), "max_metadata_bytes",
                      context.limits.max_metadata_bytes);
  }
  if (bytes.size() < sidecar_magic.size() + checksum_size ||
      !as_text(bytes).starts_with(sidecar_magic)) {
    return corrupt("not a manifest sidecar").at(0);
  }
  Buffer body = file.slice(0, bytes.size() - checksum_size);
  if (codecs_of(context).crc32(0, body.bytes) !=
      load_be<std::uint32_t>(bytes.last(checksum_size).data())) {
    return corrupt("a manifest sidecar has a wrong checksum").at(body.bytes.size());
  }
  return SidecarParser(std::move(body)).run(manifest_size, manifest_records);
}

}  // namespace tarn::inline v1::detail
