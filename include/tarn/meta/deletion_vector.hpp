#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/codec/codecs.hpp>
#include <tarn/io/detail/fetch.hpp>
#include <tarn/io/sink.hpp>
#include <tarn/io/source.hpp>
#include <tarn/meta/data_file.hpp>
#include <tarn/rows/serialization.hpp>

// A deletion file is a version byte, 1, and then vectors back to back:
//
//   big-endian i32 size | magic | bitmap | big-endian CRC-32
//
// The size and the checksum cover the magic and the bitmap. The magic says whether the bitmap has
// 32 or 64 bits. `DeletionFile::length` is the size for the first, but the size plus 8 for the
// second.

namespace tarn::inline v1 {

enum class DeletionVectorKind : std::uint8_t { bitmap32, bitmap64 };

/// One entry of a deletion file.
struct DeletionVector {
  DeletionVectorKind kind = DeletionVectorKind::bitmap32;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;  ///< As in `DeletionFile`.
  RowSet positions{};
};

namespace detail {

inline constexpr std::byte deletion_file_version{1};
/// Both as big-endian numbers.
inline constexpr std::uint32_t deletion_magic32 = 0x5e43f2d0;
inline constexpr std::uint32_t deletion_magic64 = 0xd1d33964;
/// The size field and the checksum.
inline constexpr std::uint64_t deletion_framing_size = 8;

inline constexpr ReadShape deletion_read_shape{.gap = 256 << 10, .window = 16 << 20};

constexpr std::uint64_t recorded_length(DeletionVectorKind kind, std::uint64_t size) {
  return kind == DeletionVectorKind::bitmap32 ? size : size + deletion_framing_size;
}

inline Status check_deletion_size(std::uint64_t size, const Limits& limits) {
  if (size <= limits.max_payload_bytes) return {};
  return over_limit("a deletion vector's size", size, "max_payload_bytes",
                    limits.max_payload_bytes);
}

/// Takes one entry from `in`, whose offsets must be those of the file.
inline Result<DeletionVector> read_deletion_entry(ByteReader& in, const Context& context) {
  DeletionVector out{.offset = in.offset()};
  TARN_TRY(const auto size, in.be<std::uint32_t>());
  TARN_TRY(const Bytes covered, in.take(size));
  TARN_TRY(const auto checksum, in.be<std::uint32_t>());
  ByteReader body(covered, "the deletion vector", out.offset + 4);
  TARN_TRY(const auto magic, body.be<std::uint32_t>());
  if (magic != deletion_magic32 && magic != deletion_magic64) {
    return body.fault("an unknown magic number");
  }
  if (checksum != codecs_of(context).crc32(0, covered)) return body.fault("a wrong checksum");
  const bool narrow = magic == deletion_magic32;
  out.kind = narrow ? DeletionVectorKind::bitmap32 : DeletionVectorKind::bitmap64;
  out.length = recorded_length(out.kind, size);
  TARN_TRY(out.positions, narrow ? read_roaring32(body, context) : read_roaring64(body, context));
  TARN_CHECK(body.expect_end());
  return out;
}

/// `bytes` start at the vector, and may go on past it.
inline Result<RowSet> decode_deletion_vector(Bytes bytes, const DeletionFile& wanted,
                                             const Context& context) {
  ByteReader in(bytes, "the deletion vector", wanted.offset);
  TARN_TRY(DeletionVector found, read_deletion_entry(in, context));
  if (found.length != wanted.length) {
    return in.fault("a length of ", found.length, ", but is listed with ", wanted.length);
  }
  if (wanted.cardinality && *wanted.cardinality != found.positions.count()) {
    return in.fault(found.positions.count(), " rows, but is listed with ", *wanted.cardinality);
  }
  return std::move(found.positions);
}

/// Java's 64-bit bitmap has a part for every high word up to the last, empty or not.
inline void write_dense_roaring64(ByteWriter& out, const RowSet& rows) {
  const std::uint32_t parts = rows.empty() ? 0 : high_of(rows.max()) + 1;
  out.le<std::uint64_t>(parts);
  auto bucket = rows.buckets().begin();
  for (std::uint32_t high = 0; high < parts; ++high) {
    out.le<std::uint32_t>(high);
    if (bucket->high == high) {
      write_bitmap(out, bucket++->low);
    } else {
      write_as_java(out, PortableView());
    }
  }
}

}  // namespace detail

/// The deleted positions of each of `wanted`, which all lie in `file`, in any order; their paths
/// are not used. Neighbours share a read, and a `BatchSource` gets a batch of reads in one call.
/// Checksums, lengths and cardinalities are verified.
template <Source S>
Result<std::vector<RowSet>> read_deletion_vectors(const S& file,
                                                  std::span<const DeletionFile> wanted,
                                                  const Context& context = {}) {
  std::vector<std::size_t> order(wanted.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::sort(order.begin(), order.end(),
            [&](std::size_t a, std::size_t b) { return wanted[a].offset < wanted[b].offset; });

  std::vector<Extent> extents;
  for (const std::size_t i : order) {
    const Extent listed{wanted[i].offset, wanted[i].length};
    TARN_CHECK(detail::check_deletion_size(listed.size, context.limits));
    TARN_CHECK(detail::check_inside(listed, file.size()));
    // Only the vector itself says whether its length counts the framing.
    const std::uint64_t end = std::min(listed.end() + detail::deletion_framing_size, file.size());
    extents.push_back({listed.offset, end - listed.offset});
  }

  std::vector<RowSet> vectors(wanted.size());
  TARN_CHECK(detail::fetch(file, extents, detail::deletion_read_shape, context,
                           [&](std::size_t k, const Buffer& stored) -> Status {
                             TARN_TRY(vectors[order[k]],
                                      detail::decode_deletion_vector(stored.bytes, wanted[order[k]],
                                                                     context));
                             return {};
                           }));
  return vectors;
}

/// One vector, in one read.
template <Source S>
Result<RowSet> read_deletion_vector(const S& file, const DeletionFile& wanted,
                                    const Context& context = {}) {
  TARN_TRY(auto vectors, read_deletion_vectors(file, {&wanted, 1}, context));
  return std::move(vectors[0]);
}

/// Whether `head`, a file's first 9 bytes or more, starts a deletion file with a vector in it.
inline bool has_deletion_file_magic(Bytes head) {
  if (head.size() < 9 || head[0] != detail::deletion_file_version) return false;
  const auto magic = detail::load_be<std::uint32_t>(head.data() + 5);
  return magic == detail::deletion_magic32 || magic == detail::deletion_magic64;
}

/// Every vector of a deletion file, in one read.
template <Source S>
Result<std::vector<DeletionVector>> read_deletion_file(const S& file, const Context& context = {}) {
  TARN_CHECK(detail::check_deletion_size(file.size(), context.limits));
  TARN_TRY(const Buffer whole, read_extent(file, {0, file.size()}, context));
  detail::ByteReader in(whole.bytes, "the deletion file");
  TARN_TRY(const auto version, in.u8());
  if (std::byte{version} != detail::deletion_file_version) {
    return detail::unsupported("deletion file version ", version, " is not supported");
  }
  std::vector<DeletionVector> vectors;
  while (!in.at_end()) {
    TARN_TRY(vectors.emplace_back(), detail::read_deletion_entry(in, context));
  }
  return vectors;
}

/// Writes a deletion file in Java's bytes. After an error from the sink, discard the file.
template <Sink S>
class DeletionFileWriter {
 public:
  /// Borrows `sink`. `path` only fills in what `add` returns.
  static Result<DeletionFileWriter> create(S& sink, std::string path, DeletionVectorKind kind,
                                           const Context& context = {}) {
    TARN_CHECK(sink.write({&detail::deletion_file_version, 1}));
    return DeletionFileWriter(sink, std::move(path), kind, context);
  }

  /// Appends one data file's vector, and returns its entry for a split or an index manifest.
  /// Positions must be below 2^31 for the 32-bit kind, and below 2^52 for the other.
  Result<DeletionFile> add(const RowSet& positions) {
    const bool narrow = kind_ == DeletionVectorKind::bitmap32;
    if (!positions.empty() && positions.max() >> (narrow ? 31 : 52) != 0) {
      return detail::invalid("position ", positions.max(), " is too large for a ", narrow ? 32 : 64,
                             "-bit deletion vector");
    }
    detail::ByteWriter out(context_.memory);
    out.zeros(4);
    out.be<std::uint32_t>(narrow ? detail::deletion_magic32 : detail::deletion_magic64);
    (narrow ? detail::write_roaring32 : detail::write_dense_roaring64)(out, positions);
    const std::uint64_t size = out.size() - 4;
    if (size + detail::deletion_framing_size > INT32_MAX) {
      return Error(ErrorCode::limit, "the deletion vector is over the format's 2 GiB");
    }
    detail::store_be(out.data(), static_cast<std::uint32_t>(size));
    out.be<std::uint32_t>(detail::codecs_of(context_).crc32(0, out.bytes().subspan(4)));
    TARN_CHECK(sink_->write(out.bytes()));
    return DeletionFile{path_, std::exchange(size_, size_ + out.size()),
                        detail::recorded_length(kind_, size), positions.count()};
  }

  /// The bytes written so far. The file is complete after each `add`.
  std::uint64_t size() const { return size_; }

 private:
  DeletionFileWriter(S& sink, std::string path, DeletionVectorKind kind, const Context& context)
      : sink_(&sink), path_(std::move(path)), kind_(kind), context_(context) {}

  S* sink_;
  std::string path_;
  DeletionVectorKind kind_;
  Context context_;
  std::uint64_t size_ = 1;
};

}  // namespace tarn::inline v1
