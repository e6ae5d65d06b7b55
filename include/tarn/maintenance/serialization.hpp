#pragma once

#include <concepts>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <tarn/maintenance/build.hpp>

// Plans, tasks and results as bytes, for an engine to send between its machines:
//   "TRNM" | u8 version | u8 kind ('P', 'T' or 'R') | the value | u32 LE CRC-32 of all before it
// A number is a varint of its 64 bits. Text, bytes and lists are a count and then their items, an
// optional is a list of at most one, and a struct is its members in the order of `members_of`.
// From version 2, those of `members_since_2` follow. A message is of version 1 if none of them is
// set, so that workers of the first release can take it.

namespace tarn::inline v1 {
namespace detail {

template <class T, class U>
concept IsA = std::same_as<std::remove_const_t<T>, U>;

auto members_of(IsA<RowRange> auto& v) { return std::tie(v.first, v.last); }
auto members_of(IsA<Field> auto& v) { return std::tie(v.name, v.type, v.id); }
auto members_of(IsA<IndexDefinition> auto& v) { return std::tie(v.type, v.column, v.options); }
auto members_of(IsA<ColumnSlice> auto& v) {
  return std::tie(v.rows, v.path, v.file_size, v.file_row_count, v.first_position, v.stored_column);
}
auto members_of(IsA<GlobalIndexEntry> auto& v) {
  return std::tie(v.rows, v.field_id, v.extra_field_ids, v.meta, v.source_meta);
}
auto members_of(IsA<IndexEntry> auto& v) {
  return std::tie(v.partition, v.bucket, v.type, v.file_name, v.file_size, v.row_count,
                  v.external_path, v.global);
}
auto members_of(IsA<ShardTask> auto& v) {
  return std::tie(v.definition, v.partition, v.bucket, v.rows, v.slices, v.snapshot_id, v.schema_id,
                  v.folder, v.is_external);
}
auto members_of(IsA<ShardResult> auto& v) { return std::tie(v.type, v.field_id, v.rows, v.entry); }
auto members_of(IsA<MaintenancePlan> auto& v) {
  return std::tie(v.snapshot_id, v.schema_id, v.tasks, v.retired, v.rows_without_ids);
}

template <class T>
auto members_since_2(T& v) {
  if constexpr (IsA<T, MaintenancePlan>) {
    return std::tie(v.base_fingerprint, v.renewed, v.notes);
  } else if constexpr (IsA<T, ShardTask>) {
    return std::tie(v.job, v.extra_slices);
  } else if constexpr (IsA<T, IndexDefinition>) {
    return std::tie(v.extra_columns);
  } else {
    return std::tuple();
  }
}

inline constexpr std::string_view message_magic = "TRNM";
inline constexpr std::uint8_t message_version = 2;

struct MessageWriter {
  std::uint8_t version;
  ByteWriter out{};
  bool has_left_out = false;  ///< Whether a member is set that this version lacks.

  void put(std::integral auto number) { out.varint(static_cast<std::uint64_t>(number)); }
  void put(const std::string& text) {
    put(text.size());
    out.append(as_bytes(text));
  }
  void put(const ByteVector& bytes) { put(std::string(as_text(bytes))); }
  void put(const BinaryRow& row) { put(row.serialize()); }
  void put(const DataType& type) { put(type.to_string()); }
  void put(const Options& options) {
    put(options.entries().size());
    for (const auto& [key, value] : options.entries()) {
      put(key);
      put(value);
    }
  }
  template <class T>
  void put(const std::vector<T>& items) {
    put(items.size());
    for (const T& item : items) put(item);
  }
  template <class T>
  void put(const std::optional<T>& item) {
    put(item.has_value());
    if (item) put(*item);
  }
  template <class T>
    requires std::is_class_v<T>
  void put(const T& value) {
    const auto put_all = [&](const auto&... members) { (put(members), ...); };
    const auto are_empty = [](const auto&... members) { return (members.empty() && ...); };
    std::apply(put_all, members_of(value));
    if (version >= 2) {
      std::apply(put_all, members_since_2(value));
    } else {
      has_left_out |= !std::apply(are_empty, members_since_2(value));
    }
  }
};

/// A value to read into.
template <class T>
T blank() {
  if constexpr (std::same_as<T, ShardTask>) {
    return {{"", {"", types::boolean()}}};
  } else if constexpr (std::same_as<T, Field>) {
    return {"", types::boolean()};
  } else {
    return {};
  }
}

struct MessageReader {
  ByteReader in;
  Limits limits;
  std::uint8_t version;

  template <std::integral T>
  Status get(T& number) {
    TARN_TRY(const std::uint64_t bits, in.varint());
    number = static_cast<T>(bits);
    if (static_cast<std::uint64_t>(number) == bits) return {};
    return in.fault("a number out of range");
  }
  Result<Bytes> take() {
    TARN_TRY(const std::uint64_t size, in.varint());
    return in.take(size);
  }
  Status get(std::string& text) {
    TARN_TRY(const Bytes bytes, take());
    text = as_text(bytes);
    return {};
  }
  Status get(ByteVector& out) {
    TARN_TRY(const Bytes bytes, take());
    out.assign(bytes.begin(), bytes.end());
    return {};
  }
  Status get(BinaryRow& row) {
    TARN_TRY(const Bytes bytes, take());
    TARN_TRY(row, BinaryRow::deserialize(Buffer::adopt({bytes.begin(), bytes.end()})));
    return {};
  }
  Status get(DataType& type) {
    TARN_TRY(const Bytes text, take());
    TARN_TRY(type, parse_type(as_text(text), limits));
    return {};
  }
  Status get(Options& options) {
    TARN_TRY(std::uint64_t count, in.varint());
    for (; count != 0; --count) {
      TARN_TRY(const Bytes key, take());
      TARN_TRY(const Bytes value, take());
      options.set(std::string(as_text(key)), std::string(as_text(value)));
    }
    return {};
  }
  /// The list grows only as items are read, so a forged count allocates nothing.
  template <class T>
  Status get(std::vector<T>& items) {
    TARN_TRY(std::uint64_t count, in.varint());
    for (; count != 0; --count) TARN_CHECK(get(items.emplace_back(blank<T>())));
    return {};
  }
  template <class T>
  Status get(std::optional<T>& item) {
    bool present = false;
    TARN_CHECK(get(present));
    return present ? get(item.emplace()) : Status();
  }
  template <class T>
    requires std::is_class_v<T>
  Status get(T& value) {
    Status status;
    const auto get_all = [&](auto&... members) {
      static_cast<void>(((status = get(members)).ok() && ...));
    };
    std::apply(get_all, members_of(value));
    if (status && version >= 2) std::apply(get_all, members_since_2(value));
    return status;
  }
};

template <class T>
concept MaintenanceMessage =
    std::same_as<T, MaintenancePlan> || std::same_as<T, ShardTask> || std::same_as<T, ShardResult>;

template <class T>
inline constexpr std::uint8_t message_kind = std::same_as<T, MaintenancePlan> ? 'P'
                                             : std::same_as<T, ShardTask>     ? 'T'
                                                                              : 'R';

}  // namespace detail

/// A `MaintenancePlan`, a `ShardTask` or a `ShardResult` as bytes.
template <detail::MaintenanceMessage T>
ByteVector encode_message(const T& value) {
  for (std::uint8_t version = 1;; ++version) {
    detail::MessageWriter writer{version};
    writer.out.append(as_bytes(detail::message_magic));
    writer.out.u8(version);
    writer.out.u8(detail::message_kind<T>);
    writer.put(value);
    if (writer.has_left_out) continue;
    writer.out.le<std::uint32_t>(detail::portable_crc32(0, writer.out.bytes()));
    return writer.out.to_vector();
  }
}

template <detail::MaintenanceMessage T>
Result<T> decode_message(Bytes bytes, const Limits& limits = {}) {
  constexpr std::size_t header = detail::message_magic.size() + 2;
  if (bytes.size() < header + 4 || !as_text(bytes).starts_with(detail::message_magic) ||
      bytes[header - 2] == std::byte{0} || bytes[header - 2] > std::byte{detail::message_version} ||
      bytes[header - 1] != std::byte{detail::message_kind<T>}) {
    return detail::corrupt("not a maintenance message of this kind and version").at(0);
  }
  const Bytes checked = bytes.first(bytes.size() - 4);
  if (detail::portable_crc32(0, checked) != detail::load_le<std::uint32_t>(bytes.last(4).data())) {
    return detail::corrupt("the maintenance message has a wrong checksum");
  }
  detail::MessageReader reader{{checked.subspan(header), "the maintenance message", header},
                               limits,
                               std::to_integer<std::uint8_t>(bytes[header - 2])};
  T value = detail::blank<T>();
  TARN_CHECK(reader.get(value));
  TARN_CHECK(reader.in.expect_end());
  return value;
}

}  // namespace tarn::inline v1
