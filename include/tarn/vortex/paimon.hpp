#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/types/data_type.hpp>
#include <tarn/vortex/well_known.hpp>

// Between Vortex's types and Paimon's. docs/vortex.md has the table.

namespace tarn::inline v1 {
namespace vortex {

/// What becomes of an extension that Paimon has no type for.
enum class ForeignExtensions : std::uint8_t { refuse, use_storage };

}  // namespace vortex

namespace detail {

inline constexpr std::pair<TypeKind, vortex::PType> paimon_primitives[] = {
    {TypeKind::tinyint, vortex::PType::i8},  {TypeKind::smallint, vortex::PType::i16},
    {TypeKind::integer, vortex::PType::i32}, {TypeKind::bigint, vortex::PType::i64},
    {TypeKind::float32, vortex::PType::f32}, {TypeKind::float64, vortex::PType::f64}};

/// Numbers the fields of rows in the order in which it meets them.
class PaimonTypeOfDType {
 public:
  explicit PaimonTypeOfDType(vortex::ForeignExtensions foreign) : foreign_(foreign) {}

  Result<DataType> convert(const vortex::DType& type) {
    TARN_TRY(const std::optional<DataType> converted, counterpart(type));
    if (converted) return converted->with_nullable(type.nullable());
    return unsupported("Paimon has no type for ", brief_dtype(type));
  }

 private:
  using Kind = vortex::Kind;
  using Counterpart = Result<std::optional<DataType>>;

  Counterpart counterpart(const vortex::DType& type) {
    switch (type.kind()) {
      case Kind::boolean:
        return types::boolean();
      case Kind::primitive:
        for (const auto& [kind, ptype] : paimon_primitives) {
          if (ptype == type.ptype()) return DataType(kind);
        }
        return std::nullopt;
      case Kind::decimal:
        if (type.precision() > 38 || type.scale() < 0) return std::nullopt;
        return types::decimal(type.precision(), type.scale());
      case Kind::utf8:
        return types::string();
      case Kind::binary:
        return types::bytes();
      case Kind::variant:
        return DataType(TypeKind::variant);
      case Kind::structure:
        return row(type);
      case Kind::list:
      case Kind::fixed_size_list:
        return list(type);
      case Kind::map: {
        TARN_TRY(DataType key, convert(type.children()[0].type));
        TARN_TRY(DataType value, convert(type.children()[1].type));
        return types::map(std::move(key), std::move(value));
      }
      case Kind::extension:
        return extension(type);
      default:
        return std::nullopt;
    }
  }

  Counterpart row(const vortex::DType& type) {
    std::vector<Field> fields;
    for (const vortex::Member& member : type.children()) {
      const std::int32_t id = next_id_++;
      auto converted = convert(member.type);
      if (!converted) return std::move(converted).error().within("field " + quote(member.name));
      fields.push_back({member.name, *std::move(converted), id});
    }
    return types::row(std::move(fields));
  }

  Counterpart list(const vortex::DType& type) {
    TARN_TRY(DataType element, convert(type.element()));
    if (type.kind() == Kind::list) return types::array(std::move(element));
    if (element.kind() > TypeKind::float64 || type.list_size() == 0 ||
        type.list_size() > INT32_MAX) {
      return std::nullopt;
    }
    return types::vector(std::move(element), static_cast<int>(type.list_size()));
  }

  Counterpart extension(const vortex::DType& type) {
    namespace ids = vortex::ids;
    if (!is_temporal_id(type.id())) {
      const bool plain = type.id() == ids::json || type.id() == ids::vector;
      if (!plain && foreign_ == vortex::ForeignExtensions::refuse) return std::nullopt;
      return counterpart(type.storage());
    }
    const auto unit = temporal_unit(type);
    if (!unit || type.id() == ids::duration) return std::nullopt;
    if (type.id() == ids::date) return types::date();
    const int precision = 9 - 3 * static_cast<int>(*unit);
    if (precision < 0) return std::nullopt;
    if (type.id() == ids::time) return types::time(precision);
    const bool zoned = !type.metadata().get_if<vortex::TimestampMetadata>()->zone.empty();
    return zoned ? types::timestamp_ltz(precision) : types::timestamp(precision);
  }

  vortex::ForeignExtensions foreign_;
  std::int32_t next_id_ = 0;
};

inline Result<vortex::DType> dtype_of_paimon_type(const DataType& type, bool nullable) {
  namespace dtypes = vortex::dtypes;
  using vortex::TimeUnit;
  std::vector<vortex::Member> children;
  for (const Field& child : type.children()) {
    const bool is_key = type.kind() == TypeKind::map && children.empty();
    auto converted = dtype_of_paimon_type(child.type, child.type.nullable() && !is_key);
    if (!converted) return std::move(converted).error().within("field " + quote(child.name));
    children.push_back({child.name, *std::move(converted)});
  }
  const auto counterpart = [&]() -> Result<vortex::DType> {
    for (const auto& [kind, ptype] : paimon_primitives) {
      if (kind == type.kind()) return dtypes::primitive(ptype);
    }
    if (type.is_text()) return dtypes::utf8();
    if (type.is_binary()) return dtypes::binary();
    if (type.is_timestamp()) {
      return dtypes::timestamp(static_cast<TimeUnit>(3 - (type.precision() + 2) / 3),
                               type.kind() == TypeKind::timestamp_ltz ? "UTC" : "");
    }
    switch (type.kind()) {
      case TypeKind::boolean:
        return dtypes::boolean();
      case TypeKind::decimal:
        return dtypes::decimal(type.precision(), type.scale());
      case TypeKind::date:
        return dtypes::date(TimeUnit::days);
      case TypeKind::time:
        return dtypes::time(TimeUnit::milliseconds);
      case TypeKind::array:
        return dtypes::list(children[0].type);
      case TypeKind::vector:
        return dtypes::fixed_size_list(children[0].type, static_cast<std::uint32_t>(type.length()));
      case TypeKind::map:
        return dtypes::map(children[0].type, children[1].type);
      case TypeKind::row:
        return dtypes::structure(std::move(children));
      case TypeKind::variant:
        return dtypes::variant();
      default:
        return unsupported("Vortex has no type for ", printable(type.to_string()));
    }
  };
  TARN_TRY(const vortex::DType converted, counterpart());
  return converted.with_nullable(nullable);
}

}  // namespace detail

namespace vortex {

/// A struct gives a ROW, whose `children` are a `Schema`. A type with no counterpart gives
/// `ErrorCode::unsupported` and a message that names it and its field.
inline Result<DataType> to_paimon(const DType& type,
                                  ForeignExtensions foreign = ForeignExtensions::refuse,
                                  const Context& context = {}) {
  TARN_CHECK(detail::check_dtype_size(type, context.limits));
  return detail::PaimonTypeOfDType(foreign).convert(type);
}

/// The type in which Paimon's `vortex` file format stores `type`.
inline Result<DType> from_paimon(const DataType& type) {
  return detail::dtype_of_paimon_type(type, type.nullable());
}

}  // namespace vortex
}  // namespace tarn::inline v1
