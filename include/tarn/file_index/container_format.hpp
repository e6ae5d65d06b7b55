#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/core/detail/modified_utf.hpp>
#include <tarn/io/source.hpp>

// A file index container. Numbers are big-endian and names are Java's modified UTF-8.
//
//   version 1   magic | i32 1 | i32 head size | directory | i32 0 | payloads
//   version 2   magic | i32 2 | payloads | directory | i32 directory size | "PAFIDX02"
//   directory   i32 columns, each { name | i32 indexes, each { type | start | length } }
//
// A start counts from the magic, and is -1 for an entry with no payload.

namespace tarn::inline v1 {

/// The directory comes first, so nothing can be written before the last payload is known.
struct ContainerV1 {
  static constexpr int version = 1;
  using Offset = std::int32_t;
};

/// Payloads come first and stream. Paimon 2.1 and earlier cannot read it.
struct ContainerV2 {
  static constexpr int version = 2;
  using Offset = std::int64_t;
};

template <class V>
concept ContainerVersion = std::same_as<V, ContainerV1> || std::same_as<V, ContainerV2>;

/// One index in a container.
struct ContainerEntry {
  std::string column;  ///< `m[k]` for the key `k` of the map `m`.
  std::string type;
  /// Nothing for an empty entry, which says that the column has no value but NULL.
  std::optional<Extent> payload{};

  friend bool operator==(const ContainerEntry&, const ContainerEntry&) = default;
};

struct ContainerDirectory {
  int version = 0;
  std::vector<ContainerEntry> entries;  ///< In the stored order.
};

namespace detail::file_index {

inline constexpr std::int64_t container_magic = 1493475289347502;
inline constexpr std::string_view container_tail_magic = "PAFIDX02";
inline constexpr std::size_t container_prefix_size = 12;
inline constexpr std::size_t container_trailer_size = 12;
/// A container's head, or its directory, seldom needs a second read of this size.
inline constexpr std::uint64_t container_probe_size = 4096;

inline Status check_container_version(int version) {
  if (version == 1 || version == 2) return {};
  return invalid("a container's version must be 1 or 2, not ", version);
}

/// For messages.
inline std::string index_name(std::string_view type, std::string_view column) {
  return concat("the ", quote(type), " index of ", quote(column));
}

/// Lists each column where it first occurs. `base` is added to every start.
template <ContainerVersion V>
Status write_directory(ByteWriter& out, std::span<const ContainerEntry> entries,
                       std::uint64_t base) {
  using Offset = typename V::Offset;
  std::map<std::string_view, std::vector<const ContainerEntry*>> by_column;
  for (const ContainerEntry& entry : entries) by_column[entry.column].push_back(&entry);
  out.be<std::int32_t>(static_cast<std::int32_t>(by_column.size()));
  for (const ContainerEntry& first : entries) {
    const auto& group = by_column[first.column];
    if (group[0] != &first) continue;
    TARN_CHECK(write_modified_utf(out, first.column));
    out.be<std::int32_t>(static_cast<std::int32_t>(group.size()));
    for (const ContainerEntry* entry : group) {
      TARN_CHECK(write_modified_utf(out, entry->type));
      out.be<Offset>(entry->payload ? static_cast<Offset>(base + entry->payload->offset) : -1);
      out.be<Offset>(entry->payload ? static_cast<Offset>(entry->payload->size) : 0);
    }
  }
  return {};
}

template <ContainerVersion V>
Result<ContainerDirectory> read_directory(ByteReader& in, Extent payloads, const Limits& limits) {
  using Offset = typename V::Offset;
  ContainerDirectory directory{V::version, {}};
  std::uint64_t name_bytes = 0;  // a column's name is stored once, but copied for each index
  TARN_TRY(const std::size_t columns, in.count_be(6));
  for (std::size_t c = 0; c < columns; ++c) {
    TARN_TRY(const std::string column, read_modified_utf(in));
    TARN_TRY(const std::size_t indexes, in.count_be(2 + 2 * sizeof(Offset)));
    if (name_bytes += indexes * column.size(); name_bytes > limits.max_metadata_bytes) {
      return over_limit("the size of the container's column names", name_bytes,
                        "max_metadata_bytes", limits.max_metadata_bytes);
    }
    for (std::size_t i = 0; i < indexes; ++i) {
      ContainerEntry& entry = directory.entries.emplace_back(ContainerEntry{column, {}});
      TARN_TRY(entry.type, read_modified_utf(in));
      TARN_TRY(const Offset start, in.template be<Offset>());
      TARN_TRY(const Offset length, in.template be<Offset>());
      if (start == -1 && length == 0) continue;
      entry.payload = {static_cast<std::uint64_t>(start), static_cast<std::uint64_t>(length)};
      if (!entry.payload->lies_within(payloads)) {
        return in.fault("an index of ", length, " bytes at ", start, ", outside the payloads");
      }
    }
  }
  return directory;
}

/// Reads `extent`, unless it lies in `known`, which was read at `known_offset`.
template <Source S>
Result<Buffer> read_directory_bytes(const S& source, Extent extent, const Buffer& known,
                                    std::uint64_t known_offset, const Context& context) {
  if (const std::uint64_t limit = context.limits.max_metadata_bytes; extent.size > limit) {
    return over_limit("the size of the container's directory", extent.size, "max_metadata_bytes",
                      limit);
  }
  if (!extent.lies_within({known_offset, known.bytes.size()})) {
    return read_extent(source, extent, context);
  }
  return known.slice(extent.offset - known_offset, extent.size);
}

template <Source S>
Result<ContainerDirectory> read_v1(const S& source, const Buffer& head, ByteReader& prefix,
                                   const Context& context) {
  TARN_TRY(const auto stated, prefix.be<std::int32_t>());
  const auto head_size = static_cast<std::uint64_t>(stated);
  if (stated < 24 || head_size > source.size()) {
    return prefix.fault("a head of ", stated, " bytes, in ", source.size());
  }
  TARN_TRY(const Buffer bytes,
           read_directory_bytes(source, {16, head_size - 20}, head, 0, context));
  ByteReader in(bytes.bytes, "the container's directory", 16);
  return read_directory<ContainerV1>(in, {head_size, source.size() - head_size}, context.limits);
}

template <Source S>
Result<ContainerDirectory> read_v2(const S& source, const Buffer& head, const Context& context) {
  constexpr std::size_t framing = container_prefix_size + container_trailer_size;
  const std::uint64_t size = source.size();
  if (size < framing + 4) return corrupt("the container is truncated: it has ", size, " bytes");
  std::uint64_t tail_start = 0;
  Buffer tail = head;
  if (head.bytes.size() != size) {
    tail_start = size - container_probe_size;
    TARN_TRY(tail, read_extent(source, {tail_start, container_probe_size}, context));
  }
  const std::uint64_t end = size - container_trailer_size;
  const Bytes trailer = tail.bytes.last(container_trailer_size);
  if (as_text(trailer.subspan(4)) != container_tail_magic) {
    return corrupt("the container is truncated or damaged: it has no tail magic").at(end + 4);
  }
  const auto stated = load_be<std::int32_t>(trailer.data());
  const auto length = static_cast<std::uint64_t>(stated);
  if (stated < 4 || length > size - framing) {
    return corrupt("the container has a directory of ", stated, " bytes, in ", size).at(end);
  }
  TARN_TRY(const Buffer bytes,
           read_directory_bytes(source, {end - length, length}, tail, tail_start, context));
  ByteReader in(bytes.bytes, "the container's directory", end - length);
  return read_directory<ContainerV2>(in, {container_prefix_size, size - framing - length},
                                     context.limits);
}

inline bool has_container_magic(Bytes head) {
  return head.size() >= 8 && load_be<std::int64_t>(head.data()) == container_magic;
}

/// `head` is the whole container, or at least its first `container_probe_size` bytes.
template <Source S>
Result<ContainerDirectory> read_directory_after(const Buffer& head, const S& source,
                                                const Context& context) {
  ByteReader in(head.bytes, "the container");
  TARN_CHECK(in.take(8));
  if (!has_container_magic(head.bytes)) return corrupt("not a file index container").at(0);
  TARN_TRY(const auto version, in.be<std::int32_t>());
  if (version == 1) return read_v1(source, head, in, context);
  if (version == 2) return read_v2(source, head, context);
  return unsupported("the container has version ", version, "; tarn reads 1 and 2").at(8);
}

}  // namespace detail::file_index

/// Whether a file that starts with `head` is a container, of any version.
inline bool is_container(Bytes head) { return detail::file_index::has_container_magic(head); }

/// Lists a container's indexes, whatever their types, and checks that their payloads lie inside it.
/// A version after 2 is `ErrorCode::unsupported`.
inline Result<ContainerDirectory> read_container_directory(const AnySource& source,
                                                           const Context& context = {}) {
  using namespace detail::file_index;
  TARN_TRY(const Buffer head,
           read_extent(source, {0, std::min(source.size(), container_probe_size)}, context));
  return read_directory_after(head, source, context);
}

}  // namespace tarn::inline v1
