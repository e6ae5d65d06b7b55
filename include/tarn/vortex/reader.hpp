#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/io/source.hpp>
#include <tarn/vortex/detail/flatbuffer.hpp>
#include <tarn/vortex/extensions.hpp>

namespace tarn::inline v1 {
namespace detail {

// A type is a table of two slots: the `Kind` as a u8, and a table with these slots.
//   null                        none
//   boolean, utf8, binary, variant   nullable
//   primitive                   ptype: u8, nullable
//   decimal                     precision: u8, scale: i8, nullable
//   structure                   names: [string], types: [type], nullable
//   tagged_union                names, types, type ids: [u8], nullable
//   list                        element, nullable
//   fixed_size_list             element, size: u32, nullable
//   map                         key, value, keys sorted, nullable
//   extension                   id: string, storage, metadata: [u8]
// Tables and strings may be shared, so a small buffer can stand for a huge type. The parser counts
// every node that it visits and every byte that it copies.
class DTypeParser {
 public:
  explicit DTypeParser(const Limits& limits) : limits_(limits) {}

  Result<vortex::DType> parse(const FlatTable& type, std::uint64_t depth) {
    TARN_CHECK(check_dtype_size(depth, ++nodes_, limits_));
    TARN_TRY(const auto tag, type.scalar<std::uint8_t>(0));
    if (tag == 0) return corrupt("a type has no kind");
    if (tag > static_cast<int>(Kind::map)) return unsupported("unknown kind of Vortex type ", tag);
    TARN_TRY(const FlatTable table, type.table(1, "a type's table"));
    DTypeNode node{.kind = static_cast<Kind>(tag)};
    TARN_TRY(const std::size_t nullable_slot, parse_fields(table, node, depth));
    if (nullable_slot != no_slot) {
      TARN_TRY(const auto nullable, table.scalar<std::uint8_t>(nullable_slot));
      node.nullable = nullable != 0;
    }
    return checked_dtype(std::move(node), ErrorCode::corrupt);
  }

 private:
  using Kind = vortex::Kind;
  static constexpr std::size_t no_slot = SIZE_MAX;

  /// Returns the slot that says whether the type is nullable.
  Result<std::size_t> parse_fields(const FlatTable& table, DTypeNode& node, std::uint64_t depth) {
    switch (node.kind) {
      case Kind::null:
        return no_slot;
      case Kind::primitive: {
        TARN_TRY(const auto ptype, table.scalar<std::uint8_t>(0));
        node.ptype = static_cast<vortex::PType>(ptype);
        return 1U;
      }
      case Kind::decimal: {
        TARN_TRY(node.precision, table.scalar<std::uint8_t>(0));
        TARN_TRY(const auto scale, table.scalar<std::uint8_t>(1));
        node.scale = scale < 128 ? scale : scale - 256;
        return 2U;
      }
      case Kind::structure:
        TARN_CHECK(add_members(table, node, depth));
        return 2U;
      case Kind::tagged_union:
        TARN_CHECK(add_members(table, node, depth));
        TARN_CHECK(add_type_ids(table, node));
        return 3U;
      case Kind::list:
        TARN_CHECK(add_child(table, 0, "element", node, depth));
        return 1U;
      case Kind::fixed_size_list: {
        TARN_CHECK(add_child(table, 0, "element", node, depth));
        TARN_TRY(node.list_size, table.scalar<std::uint32_t>(1));
        return 2U;
      }
      case Kind::map: {
        TARN_CHECK(add_child(table, 0, "key", node, depth));
        TARN_CHECK(add_child(table, 1, "value", node, depth));
        TARN_TRY(const auto sorted, table.scalar<std::uint8_t>(2));
        node.keys_sorted = sorted != 0;
        return 3U;
      }
      case Kind::extension:
        TARN_CHECK(add_extension(table, node, depth));
        return no_slot;
      default:
        return 0U;
    }
  }

  Status add_child(const FlatTable& table, std::size_t slot, std::string_view name, DTypeNode& node,
                   std::uint64_t depth) {
    if (!table.has(slot)) return corrupt("a type's ", name, " is missing");
    TARN_TRY(const FlatTable child, table.table(slot, name));
    TARN_TRY(vortex::DType type, parse(child, depth + 1));
    node.children.push_back({std::string(name), std::move(type)});
    return {};
  }

  Status add_members(const FlatTable& table, DTypeNode& node, std::uint64_t depth) {
    TARN_TRY(const Bytes types, table.vector(1, 4, "a list of member types"));
    TARN_TRY(const Bytes names, table.vector(0, 4, "a list of member names"));
    if (names.size() != types.size()) {
      return corrupt("a type has ", names.size() / 4, " names for ", types.size() / 4, " members");
    }
    for (std::size_t i = 0; i < types.size() / 4; ++i) {
      TARN_TRY(const Bytes name, table.string_in(names, i));
      TARN_CHECK(charge(name));
      if (!is_utf8(as_text(name)))
        return corrupt("the name ", quote(as_text(name)), " is not UTF-8");
      TARN_TRY(const FlatTable child, table.table_in(types, i));
      TARN_TRY(vortex::DType type, parse(child, depth + 1));
      node.children.push_back({std::string(as_text(name)), std::move(type)});
    }
    return {};
  }

  static Status add_type_ids(const FlatTable& table, DTypeNode& node) {
    TARN_TRY(const Bytes ids, table.vector(2, 1, "a union's list of type ids"));
    if (ids.size() != node.children.size()) {
      return corrupt("a union has ", ids.size(), " type ids for ", node.children.size(),
                     " members");
    }
    for (std::size_t i = 0; i < ids.size(); ++i) {
      node.children[i].type_id = std::to_integer<std::uint8_t>(ids[i]);
    }
    return {};
  }

  Status add_extension(const FlatTable& table, DTypeNode& node, std::uint64_t depth) {
    TARN_TRY(const Bytes id, table.vector(0, 1, "an extension's id"));
    TARN_CHECK(charge(id));
    node.id = as_text(id);
    TARN_CHECK(add_child(table, 1, "storage", node, depth));
    auto metadata = parse_metadata(table, node.id, node.children[0].type);
    if (!metadata) return std::move(metadata).error().within(extension_subject(node.id));
    node.metadata = *std::move(metadata);
    return {};
  }

  Result<vortex::Metadata> parse_metadata(const FlatTable& table, std::string_view id,
                                          const vortex::DType& storage) {
    TARN_TRY(const Bytes bytes, table.vector(2, 1, "the metadata"));
    TARN_CHECK(check_metadata_size(bytes.size()));
    TARN_CHECK(charge(bytes));
    if (is_temporal_id(id)) return parse_temporal(id, bytes, storage);
    return vortex::Metadata(vortex::OpaqueMetadata{{bytes.begin(), bytes.end()}});
  }

  Status charge(Bytes copied) {
    copied_ += copied.size();
    if (copied_ <= limits_.max_metadata_bytes) return {};
    return over_limit("the size of a type's names and metadata", copied_, "max_metadata_bytes",
                      limits_.max_metadata_bytes);
  }

  Limits limits_;
  std::uint64_t nodes_ = 0;
  std::uint64_t copied_ = 0;
};

inline constexpr std::string_view vortex_magic = "VTXF";
inline constexpr std::size_t vortex_end_size = 8;
/// The longest postscript and what follows it.
inline constexpr std::uint64_t vortex_tail_size = 65535;

// File:  "VTXF" | segments | postscript | version: u16 = 1 | postscript length: u16 | "VTXF"
// The postscript is a FlatBuffer whose slot 0 locates the type:
//   offset: u64, length: u32, alignment exponent: u8, compression: table, encryption: table
inline Result<Extent> find_dtype_segment(Bytes tail, std::uint64_t file_size) {
  if (as_text(tail).ends_with("VRTX")) return unsupported("an obsolete Vortex file, of 2024");
  if (tail.size() < vortex_magic.size() + vortex_end_size ||
      !as_text(tail).ends_with(vortex_magic)) {
    return corrupt("no Vortex magic number at the end: the file is truncated or of another format");
  }
  const Bytes end = tail.last(vortex_end_size);
  const auto version = load_le<std::uint16_t>(&end[0]);
  if (version != 1) return unsupported("Vortex file version ", version);
  const auto size = load_le<std::uint16_t>(&end[2]);
  if (size > tail.size() - vortex_end_size) {
    return corrupt("the postscript cannot be ", size, " bytes long").at(file_size - 6);
  }
  TARN_TRY(const FlatTable postscript,
           FlatTable::root(tail.last(size + vortex_end_size).first(size)));
  if (!postscript.has(0)) return not_found("the Vortex file was written without its type");
  TARN_TRY(const FlatTable segment, postscript.table(0, "the type's segment"));
  if (segment.has(3)) {
    TARN_TRY(const FlatTable compression, segment.table(3, "the compression"));
    TARN_TRY(const auto scheme, compression.scalar<std::uint8_t>(0));
    if (scheme != 0) return unsupported("the type's segment is compressed");
  }
  if (segment.has(4)) return unsupported("the type's segment is encrypted");
  Extent extent;
  TARN_TRY(extent.offset, segment.scalar<std::uint64_t>(0));
  TARN_TRY(extent.size, segment.scalar<std::uint32_t>(1));
  TARN_CHECK(check_inside(extent, file_size - vortex_end_size - size));
  return extent;
}

}  // namespace detail

namespace vortex {

/// The type in a serialized `DType` FlatBuffer, with its extensions resolved. It keeps no view of
/// `flatbuffer`.
inline Result<DType> parse_dtype(Bytes flatbuffer, const ReadOptions& options = {},
                                 const Context& context = {}) {
  TARN_TRY(const auto root, detail::FlatTable::root(flatbuffer));
  TARN_TRY(const DType type, detail::DTypeParser(context.limits).parse(root, 1));
  return detail::resolve_dtype(type, options, context);
}

/// The type of a `.vortex` file. It takes one read, or two if the type starts more than 64 KiB from
/// the end. A file that was written without its type gives `ErrorCode::not_found`.
template <Source S>
Result<DType> read_dtype(const S& file, const ReadOptions& options = {},
                         const Context& context = {}) {
  const std::uint64_t start = file.size() - std::min(file.size(), detail::vortex_tail_size);
  TARN_TRY(Buffer buffer, read_extent(file, {start, file.size() - start}, context));
  TARN_TRY(const Extent segment, detail::find_dtype_segment(buffer.bytes, file.size()));
  if (segment.size > context.limits.max_metadata_bytes) {
    return detail::over_limit("the type's size", segment.size, "max_metadata_bytes",
                              context.limits.max_metadata_bytes);
  }
  if (segment.offset >= start) {
    buffer = buffer.slice(segment.offset - start, segment.size);
  } else {
    TARN_TRY(buffer, read_extent(file, segment, context));
  }
  return parse_dtype(buffer.bytes, options, context);
}

}  // namespace vortex
}  // namespace tarn::inline v1
