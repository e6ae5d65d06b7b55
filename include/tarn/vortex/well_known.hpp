#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/vortex/dtype.hpp>

// The extensions that Vortex defines. Those about time have typed metadata:
//   date, time, duration   unit: u8
//   timestamp              unit: u8 | zone length: u16 LE, 0 for none | zone: UTF-8
// Bytes after these are ignored. The others are checked, and their metadata stays opaque.

namespace tarn::inline v1 {
namespace vortex::ids {

inline constexpr std::string_view date = "vortex.date";
inline constexpr std::string_view time = "vortex.time";
inline constexpr std::string_view timestamp = "vortex.timestamp";
inline constexpr std::string_view duration = "vortex.duration";
inline constexpr std::string_view uuid = "vortex.uuid";
inline constexpr std::string_view json = "vortex.json";
inline constexpr std::string_view vector = "vortex.tensor.vector";

}  // namespace vortex::ids

namespace detail {

inline bool is_temporal_id(std::string_view id) {
  namespace ids = vortex::ids;
  return id == ids::date || id == ids::time || id == ids::timestamp || id == ids::duration;
}

inline bool is_primitive(const vortex::DType& type, vortex::PType ptype) {
  return type.kind() == vortex::Kind::primitive && type.ptype() == ptype;
}

/// What a temporal id stores values of this unit in. Nothing if it cannot have that unit.
inline std::optional<vortex::PType> temporal_storage(std::string_view id, vortex::TimeUnit unit) {
  using enum vortex::TimeUnit;
  using vortex::PType;
  if (unit > days) return std::nullopt;
  if (id == vortex::ids::date) {
    if (unit == days) return PType::i32;
    return unit == milliseconds ? std::optional(PType::i64) : std::nullopt;
  }
  if (id == vortex::ids::timestamp) return PType::i64;  // Vortex lets even days through
  if (unit == days) return std::nullopt;
  return id == vortex::ids::time && unit >= milliseconds ? PType::i32 : PType::i64;
}

/// The unit of a temporal extension that holds the metadata and the storage which its id calls for.
inline std::optional<vortex::TimeUnit> temporal_unit(const vortex::DType& type) {
  if (type.kind() != vortex::Kind::extension || !is_temporal_id(type.id())) return std::nullopt;
  const auto* unit = type.metadata().get_if<vortex::TimeUnit>();
  if (type.id() == vortex::ids::timestamp) {
    const auto* stamp = type.metadata().get_if<vortex::TimestampMetadata>();
    unit = stamp ? &stamp->unit : nullptr;
  }
  const auto ptype = unit ? temporal_storage(type.id(), *unit) : std::nullopt;
  if (!ptype || !is_primitive(type.storage(), *ptype)) return std::nullopt;
  return *unit;
}

inline Result<vortex::DType> temporal_dtype(std::string_view id, vortex::TimeUnit unit,
                                            vortex::Metadata metadata) {
  const auto ptype = temporal_storage(id, unit);
  if (!ptype) return invalid(extension_subject(id), " cannot have the unit ", to_string(unit));
  return vortex::dtypes::extension(std::string(id), vortex::dtypes::primitive(*ptype),
                                   std::move(metadata));
}

inline Result<vortex::Metadata> parse_temporal(std::string_view id, Bytes bytes,
                                               const vortex::DType& storage) {
  if (bytes.empty()) return corrupt("the metadata is empty");
  const auto unit = static_cast<vortex::TimeUnit>(bytes[0]);
  if (unit > vortex::TimeUnit::days) return corrupt("unknown time unit ", static_cast<int>(unit));
  const auto ptype = temporal_storage(id, unit);
  if (!ptype) return corrupt("the unit cannot be ", to_string(unit));
  if (!is_primitive(storage, *ptype)) {
    return corrupt("the unit ", to_string(unit), " cannot be stored as ", brief_dtype(storage));
  }
  if (id != vortex::ids::timestamp) return vortex::Metadata(unit);
  if (bytes.size() < 3 || load_le<std::uint16_t>(&bytes[1]) > bytes.size() - 3) {
    return corrupt("the zone is truncated");
  }
  const std::string_view zone = as_text(bytes.subspan(3, load_le<std::uint16_t>(&bytes[1])));
  if (!is_utf8(zone)) return corrupt("the zone ", quote(zone), " is not UTF-8");
  return vortex::Metadata(vortex::TimestampMetadata{unit, std::string(zone)});
}

/// The bytes of metadata that needs no encoder: opaque bytes, or a built-in record under its own
/// id. A zone too long for its length field is over `max_metadata_size`, which callers check.
inline std::optional<ByteVector> built_in_bytes(std::string_view id,
                                                const vortex::Metadata& metadata) {
  if (const auto* opaque = metadata.get_if<vortex::OpaqueMetadata>()) return opaque->bytes;
  if (id == vortex::ids::timestamp) {
    const auto* stamp = metadata.get_if<vortex::TimestampMetadata>();
    if (!stamp) return std::nullopt;
    ByteVector bytes(3 + stamp->zone.size(), static_cast<std::byte>(stamp->unit));
    store_le(&bytes[1], static_cast<std::uint16_t>(stamp->zone.size()));
    copy_bytes(bytes.data() + 3, as_bytes(stamp->zone));
    return bytes;
  }
  const auto* unit = metadata.get_if<vortex::TimeUnit>();
  if (!unit || !is_temporal_id(id)) return std::nullopt;
  return ByteVector{static_cast<std::byte>(*unit)};
}

/// A fixed-size list of primitives from `first` to `last` that are not nullable.
inline bool is_dense_list(const vortex::DType& type, vortex::PType first, vortex::PType last) {
  if (type.kind() != vortex::Kind::fixed_size_list) return false;
  const vortex::DType& element = type.element();
  return element.kind() == vortex::Kind::primitive && !element.nullable() &&
         element.ptype() >= first && element.ptype() <= last;
}

/// Non-null f64 members that are named for two to four axes, once with each suffix.
inline bool is_coordinates(const vortex::DType& type,
                           std::initializer_list<std::string_view> suffixes) {
  if (type.kind() != vortex::Kind::structure) return false;
  const auto members = type.children();
  const auto has_axes = [&](std::string_view axes) {
    if (members.size() != axes.size() * suffixes.size()) return false;
    auto member = members.begin();
    for (const std::string_view suffix : suffixes) {
      for (const char axis : axes) {
        if (member->name != axis + std::string(suffix) || member->type.nullable() ||
            !is_primitive(member->type, vortex::PType::f64)) {
          return false;
        }
        ++member;
      }
    }
    return true;
  };
  return has_axes("xy") || has_axes("xyz") || has_axes("xym") || has_axes("xyzm");
}

template <int Levels>
bool is_points(Bytes metadata, const vortex::DType& type) {
  if constexpr (Levels == 0) {
    return is_coordinates(type, {""});
  } else {
    return type.kind() == vortex::Kind::list && is_points<Levels - 1>(metadata, type.element());
  }
}

inline bool is_uuid(Bytes metadata, const vortex::DType& type) {
  const int version = metadata.empty() ? 0 : std::to_integer<int>(metadata[0]);
  return metadata.size() <= 1 && (version <= 8 || version == 0x0f || version == 0xff) &&
         is_dense_list(type, vortex::PType::u8, vortex::PType::u8) && type.list_size() == 16;
}

/// A well-known id whose metadata stays opaque.
struct OpaqueRule {
  std::string_view id;
  std::string_view needs;
  bool (*holds)(Bytes metadata, const vortex::DType& storage);
};

inline constexpr OpaqueRule opaque_rules[] = {
    {vortex::ids::uuid, "at most a version byte, over 16 non-null u8", is_uuid},
    {vortex::ids::json, "no metadata, over utf8",
     [](Bytes metadata, const vortex::DType& type) {
       return metadata.empty() && type.kind() == vortex::Kind::utf8;
     }},
    {vortex::ids::vector, "no metadata, over a fixed-size list of non-null floats",
     [](Bytes metadata, const vortex::DType& type) {
       return metadata.empty() && is_dense_list(type, vortex::PType::f16, vortex::PType::f64);
     }},
    {"vortex.tensor.fixed_shape_tensor", "a fixed-size list of non-null primitives",
     [](Bytes, const vortex::DType& type) {
       return is_dense_list(type, vortex::PType::u8, vortex::PType::f64);
     }},
    {"vortex.st.wkb", "binary",
     [](Bytes, const vortex::DType& type) { return type.kind() == vortex::Kind::binary; }},
    {"vortex.st.box", "a struct of each axis's least value, then of each one's greatest",
     [](Bytes, const vortex::DType& type) { return is_coordinates(type, {"min", "max"}); }},
    {"vortex.st.point", "a struct of coordinates", is_points<0>},
    {"vortex.st.linestring", "a list of points", is_points<1>},
    {"vortex.st.multipoint", "a list of points", is_points<1>},
    {"vortex.st.polygon", "two levels of lists of points", is_points<2>},
    {"vortex.st.multilinestring", "two levels of lists of points", is_points<2>},
    {"vortex.st.multipolygon", "three levels of lists of points", is_points<3>},
};

inline const OpaqueRule* find_opaque_rule(std::string_view id) {
  const auto* rule = std::find_if(std::begin(opaque_rules), std::end(opaque_rules),
                                  [&](const OpaqueRule& each) { return each.id == id; });
  return rule == std::end(opaque_rules) ? nullptr : rule;
}

/// Any other id passes.
inline Status check_well_known(std::string_view id, Bytes metadata, const vortex::DType& storage) {
  if (is_temporal_id(id)) TARN_CHECK(parse_temporal(id, metadata, storage));
  const OpaqueRule* rule = find_opaque_rule(id);
  if (!rule || rule->holds(metadata, storage)) return {};
  return corrupt("it needs ", rule->needs, ", but has ", metadata.size(),
                 " bytes of metadata over ", brief_dtype(storage));
}

inline Status check_metadata_size(std::size_t size) {
  if (size <= vortex::max_metadata_size) return {};
  return make_error(ErrorCode::limit, {"the metadata is ", size, " bytes, over the cap of ",
                                       vortex::max_metadata_size});
}

}  // namespace detail

/// Each picks the storage that its unit calls for, and refuses a unit that it cannot have.
namespace vortex::dtypes {

inline Result<DType> date(TimeUnit unit = TimeUnit::days) {
  return detail::temporal_dtype(ids::date, unit, unit);
}
inline Result<DType> time(TimeUnit unit) { return detail::temporal_dtype(ids::time, unit, unit); }
inline Result<DType> duration(TimeUnit unit) {
  return detail::temporal_dtype(ids::duration, unit, unit);
}
inline Result<DType> timestamp(TimeUnit unit, std::string zone = {}) {
  return detail::temporal_dtype(ids::timestamp, unit, TimestampMetadata{unit, std::move(zone)});
}

}  // namespace vortex::dtypes
}  // namespace tarn::inline v1
