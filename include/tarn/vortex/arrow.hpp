#pragma once

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/arrow/detail/schema_node.hpp>
#include <tarn/vortex/extensions.hpp>

// Between Vortex's types and schemas of the Arrow C data interface. docs/vortex.md has the table.

namespace tarn::inline v1 {
namespace detail {

inline constexpr std::string_view arrow_extension_name = "ARROW:extension:name";
inline constexpr std::string_view arrow_extension_metadata = "ARROW:extension:metadata";
inline constexpr std::string_view arrow_variant = "arrow.parquet.variant";
/// In the order of `PType`, and of `TimeUnit`.
inline constexpr std::string_view arrow_primitive_letters = "CSILcsilefg";
inline constexpr std::string_view arrow_unit_letters = "numsD";
/// The letter after the `t` of a temporal format.
inline constexpr std::pair<char, std::string_view> arrow_temporal_letters[] = {
    {'d', vortex::ids::date},
    {'t', vortex::ids::time},
    {'s', vortex::ids::timestamp},
    {'D', vortex::ids::duration}};

class ArrowOfDType {
 public:
  explicit ArrowOfDType(const vortex::Extensions& extensions) : encoder_(extensions) {}

  Result<ArrowSchemaParts> convert(const vortex::DType& type) {
    TARN_TRY(ArrowSchemaParts out, type.kind() == Kind::extension ? extension(type) : plain(type));
    if (type.nullable()) out.flags |= ARROW_FLAG_NULLABLE;
    return out;
  }

 private:
  using Kind = vortex::Kind;

  static Error refuse(const vortex::DType& type) {
    return unsupported("Arrow has no type for ", brief_dtype(type));
  }
  static bool has_nul(std::string_view text) { return text.find('\0') != std::string_view::npos; }

  static Result<std::string> format_of(const vortex::DType& type) {
    if (type.kind() == Kind::primitive) {
      return std::string(1, arrow_primitive_letters[static_cast<std::size_t>(type.ptype())]);
    }
    if (type.kind() == Kind::decimal) {
      return concat("d:", type.precision(), ",", type.scale(), type.precision() > 38 ? ",256" : "");
    }
    // In the order of `Kind`.
    constexpr std::string_view formats[] = {"n",  "b", "",    "",   "u",    "z", "+s",
                                            "+l", "",  "+w:", "+s", "+us:", "+m"};
    std::string format(formats[static_cast<std::size_t>(type.kind()) - 1]);
    if (type.list_size() > INT32_MAX) return refuse(type);
    if (type.kind() == Kind::fixed_size_list) format += concat(type.list_size());
    for (const vortex::Member& member : type.children()) {
      if (member.type_id > INT8_MAX) return refuse(type);
      if (type.kind() != Kind::tagged_union) continue;
      format += concat(format.ends_with(':') ? "" : ",", member.type_id);
    }
    return format;
  }

  Result<ArrowSchemaParts> plain(const vortex::DType& type) {
    ArrowSchemaParts out;
    TARN_TRY(out.format, format_of(type));
    for (const vortex::Member& member : type.children()) {
      if (has_nul(member.name))
        return unsupported("Arrow cannot hold the name ", quote(member.name));
      TARN_TRY(auto child, convert(member.type).within("field " + quote(member.name)));
      child.name = member.name;
      out.children.push_back(make_arrow_schema(std::move(child)));
    }
    if (type.kind() == Kind::map) {
      auto entries = make_arrow_schema({"+s", "entries", 0, {}, std::exchange(out.children, {})});
      out.children.push_back(std::move(entries));
      if (type.keys_sorted()) out.flags |= ARROW_FLAG_MAP_KEYS_SORTED;
    } else if (type.kind() == Kind::variant) {
      out.children.push_back(make_arrow_schema({"z", "metadata"}));
      out.children.push_back(make_arrow_schema({"z", "value", ARROW_FLAG_NULLABLE}));
      name_extension(out, arrow_variant, {});
    }
    return out;
  }

  Result<ArrowSchemaParts> extension(const vortex::DType& type) {
    TARN_TRY(const Bytes metadata, encoder_.encode(type));
    if (is_temporal_id(type.id())) return temporal(type, metadata);
    const bool uuid = type.id() == vortex::ids::uuid && metadata.empty();
    TARN_TRY(ArrowSchemaParts out, uuid ? ArrowSchemaParts{"w:16"} : convert(type.storage()));
    if (!out.metadata.empty()) return refuse(type);  // a field names one extension at most
    const bool json = type.id() == vortex::ids::json;
    name_extension(out, uuid ? "arrow.uuid" : json ? "arrow.json" : type.id(), metadata);
    return out;
  }

  static Result<ArrowSchemaParts> temporal(const vortex::DType& type, Bytes bytes) {
    TARN_TRY(const auto metadata, parse_temporal(type.id(), bytes, type.storage()));
    std::string format = "t";
    for (const auto& [letter, id] : arrow_temporal_letters) {
      if (id == type.id()) format += letter;
    }
    format += arrow_unit_letters[std::to_integer<std::size_t>(bytes[0])];
    if (const auto* stamp = metadata.get_if<vortex::TimestampMetadata>()) {
      if (stamp->unit == vortex::TimeUnit::days || has_nul(stamp->zone)) return refuse(type);
      format += ':' + stamp->zone;
    }
    return ArrowSchemaParts{std::move(format)};
  }

  static void name_extension(ArrowSchemaParts& out, std::string_view name, Bytes metadata) {
    out.metadata.emplace_back(arrow_extension_name, name);
    out.metadata.emplace_back(arrow_extension_metadata, as_text(metadata));
  }

  MetadataEncoder encoder_;
};

/// Leaves other extensions than the temporal ones opaque.
class DTypeOfArrow {
 public:
  explicit DTypeOfArrow(const Limits& limits) : limits_(limits) {}

  Result<vortex::DType> convert(const ArrowSchema* schema, std::uint64_t depth) {
    TARN_CHECK(check_dtype_size(depth, ++nodes_, limits_));
    if (!schema || !schema->release || !schema->format || schema->n_children < 0 ||
        (schema->n_children > 0 && !schema->children)) {
      return invalid("the Arrow schema is incomplete or has been released");
    }
    TARN_TRY(const vortex::DType type, with_extension(*schema, depth));
    return type.with_nullable((schema->flags & ARROW_FLAG_NULLABLE) != 0);
  }

 private:
  using Members = std::vector<vortex::Member>;

  static Error refuse(std::string_view format) {
    return unsupported("Vortex has no type for the Arrow format ", quote(format));
  }

  /// The comma-separated numbers after the colon. None if that text is malformed.
  static std::vector<std::int32_t> parameters(std::string_view format) {
    std::vector<std::int32_t> numbers;
    const char* const end = format.data() + format.size();
    for (const char* at = format.data() + format.find(':'); at != end;) {
      const auto parsed = std::from_chars(at + 1, end, numbers.emplace_back());
      if (parsed.ec != std::errc() || (parsed.ptr != end && *parsed.ptr != ',')) return {};
      at = parsed.ptr;
    }
    return numbers;
  }

  Result<vortex::DType> with_extension(const ArrowSchema& schema, std::uint64_t depth) {
    namespace dtypes = vortex::dtypes;
    const auto name = find_arrow_metadata(schema, arrow_extension_name);
    if (name == arrow_variant) return dtypes::variant();
    if (name == "arrow.uuid" && std::string_view(schema.format) == "w:16") {
      return dtypes::extension(std::string(vortex::ids::uuid),
                               dtypes::fixed_size_list(dtypes::primitive(vortex::PType::u8), 16));
    }
    TARN_TRY(vortex::DType type, storage(schema, depth));
    if (!name) return type;
    if (name == "arrow.json") return dtypes::extension(std::string(vortex::ids::json), type);
    const Bytes bytes =
        as_bytes(find_arrow_metadata(schema, arrow_extension_metadata).value_or(""));
    TARN_CHECK(check_metadata_size(bytes.size()).within(extension_subject(*name)));
    return dtypes::extension(std::string(*name), std::move(type),
                             vortex::OpaqueMetadata{{bytes.begin(), bytes.end()}});
  }

  Result<vortex::DType> storage(const ArrowSchema& schema, std::uint64_t depth) {
    if (schema.dictionary) return convert(schema.dictionary, depth + 1);
    const std::string_view format = schema.format;
    if (!format.starts_with('+')) return scalar(format);
    Members members;
    for (std::int64_t i = 0; i < schema.n_children; ++i) {
      const ArrowSchema* child = schema.children[i];
      const std::string name = child && child->release && child->name ? child->name : "";
      TARN_TRY(vortex::DType type, convert(child, depth + 1).within("field " + quote(name)));
      members.push_back({name, std::move(type)});
    }
    return nested(format, std::move(members), (schema.flags & ARROW_FLAG_MAP_KEYS_SORTED) != 0);
  }

  static Result<vortex::DType> scalar(std::string_view format) {
    namespace dtypes = vortex::dtypes;
    if (format == "n") return dtypes::null();
    if (format == "b") return dtypes::boolean();
    if (format == "u" || format == "U" || format == "vu") return dtypes::utf8();
    if (format == "z" || format == "Z" || format == "vz") return dtypes::binary();
    if (const std::size_t ptype = arrow_primitive_letters.find(format);
        format.size() == 1 && ptype != std::string_view::npos) {
      return dtypes::primitive(static_cast<vortex::PType>(ptype));
    }
    if (format.starts_with("d:")) {
      const auto numbers = parameters(format);
      if (numbers.size() == 2 || numbers.size() == 3)
        return dtypes::decimal(numbers[0], numbers[1]);
    }
    const std::size_t unit = format.size() >= 3 && format[0] == 't'
                                 ? arrow_unit_letters.find(format[2])
                                 : std::string_view::npos;
    for (const auto& [letter, id] : arrow_temporal_letters) {
      if (unit == std::string_view::npos || letter != format[1]) continue;
      const auto typed = static_cast<vortex::TimeUnit>(unit);
      if (id != vortex::ids::timestamp && format.size() == 3)
        return temporal_dtype(id, typed, typed);
      if (id == vortex::ids::timestamp && format.substr(3).starts_with(':')) {
        return dtypes::timestamp(typed, std::string(format.substr(4)));
      }
    }
    return refuse(format);
  }

  static Result<vortex::DType> nested(std::string_view format, Members members, bool keys_sorted) {
    namespace dtypes = vortex::dtypes;
    if (format == "+s") return dtypes::structure(std::move(members));
    if (format == "+r" && members.size() == 2) return members[1].type;
    if (format.starts_with("+us:") || format.starts_with("+ud:")) {
      const auto type_ids = parameters(format);
      if (type_ids.size() != members.size()) return refuse(format);
      for (std::size_t i = 0; i < members.size(); ++i) {
        if (type_ids[i] < 0 || type_ids[i] > INT8_MAX) return refuse(format);
        members[i].type_id = static_cast<std::uint8_t>(type_ids[i]);
      }
      return dtypes::tagged_union(std::move(members));
    }
    if (members.size() != 1) return refuse(format);
    const vortex::DType& child = members[0].type;
    if (format == "+l" || format == "+L" || format == "+vl" || format == "+vL") {
      return dtypes::list(child);
    }
    if (format == "+m" && child.kind() == vortex::Kind::structure && child.children().size() == 2) {
      return dtypes::map(child.children()[0].type, child.children()[1].type, keys_sorted);
    }
    if (format.starts_with("+w:")) {
      const auto size = parameters(format);
      if (size.size() != 1 || size[0] < 0) return refuse(format);
      return dtypes::fixed_size_list(child, static_cast<std::uint32_t>(size[0]));
    }
    return refuse(format);
  }

  Limits limits_;
  std::uint64_t nodes_ = 0;
};

}  // namespace detail

namespace vortex {

/// A struct gives the schema of a record batch. An extension that Arrow lacks travels as an Arrow
/// extension type of the same id, with its metadata encoded as for a file.
inline Result<ArrowOwner<ArrowSchema>> to_arrow(const DType& type,
                                                const Extensions& extensions = {},
                                                const Context& context = {}) {
  TARN_CHECK(detail::check_dtype_size(type, context.limits));
  TARN_TRY(auto parts, detail::ArrowOfDType(extensions).convert(type));
  return detail::make_arrow_schema(std::move(parts));
}

/// Resolves Arrow's extension types as `parse_dtype` resolves a file's. Encodings, such as
/// dictionaries and views, give the type of their values. It keeps no view of `schema`.
inline Result<DType> from_arrow(const ArrowSchema& schema, const ReadOptions& options = {},
                                const Context& context = {}) {
  TARN_TRY(const DType type, detail::DTypeOfArrow(context.limits).convert(&schema, 1));
  return detail::resolve_dtype(type, options, context);
}

}  // namespace vortex
}  // namespace tarn::inline v1
