#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/arrow/detail/format.hpp>
#include <tarn/arrow/detail/schema_node.hpp>
#include <tarn/arrow/owner.hpp>
#include <tarn/core/context.hpp>

namespace tarn::inline v1 {
namespace detail {

inline constexpr std::string_view arrow_field_id_key = "PARQUET:field_id";

inline std::optional<std::int32_t> arrow_field_id(const ArrowSchema& schema) {
  for (const std::string_view key : {arrow_field_id_key, std::string_view("paimon.id")}) {
    std::string_view text = find_arrow_metadata(schema, key).value_or("");
    if (const std::int32_t id = take_format_number(text); id >= 0 && text.empty()) return id;
  }
  return std::nullopt;
}

class ArrowTypeImporter {
 public:
  explicit ArrowTypeImporter(const Limits& limits) : limits_(limits) {}

  Result<DataType> convert(const ArrowSchema& schema, std::uint32_t depth = 0) {
    if (depth > limits_.max_nesting_depth) {
      return over_limit("the type's depth", depth, "max_nesting_depth", limits_.max_nesting_depth);
    }
    if (++nodes_ > limits_.max_type_nodes) {
      return over_limit("the type's size", nodes_, "max_type_nodes", limits_.max_type_nodes);
    }
    TARN_TRY(const DataType type, convert_kind(schema, depth + 1));
    return type.with_nullable((schema.flags & ARROW_FLAG_NULLABLE) != 0);
  }

 private:
  Result<DataType> convert_kind(const ArrowSchema& schema, std::uint32_t depth) {
    TARN_TRY(const ArrowFormat format, parse_arrow_node(schema));
    if (schema.dictionary) return convert(*schema.dictionary, depth);
    std::vector<Field> fields;
    for (std::int32_t i = 0; i < schema.n_children; ++i) {
      const ArrowSchema& child = *schema.children[i];
      const std::string name(arrow_name(child));
      TARN_TRY(DataType type, convert(child, depth).within("field " + quote(name)));
      fields.push_back({name, std::move(type), arrow_field_id(child).value_or(i)});
    }
    switch (format.layout) {
      case ArrowLayout::all_null:
        return unsupported("Arrow's null type has no Paimon type");
      case ArrowLayout::list:
        return types::array(fields[0].type);
      case ArrowLayout::fixed_list:
        return types::vector(fields[0].type, format.width);
      case ArrowLayout::map: {
        const auto pair = fields[0].type.children();
        if (fields[0].type.kind() != TypeKind::row || pair.size() != 2) {
          return invalid("the entries of an Arrow map must be a struct of a key and a value");
        }
        return types::map(pair[0].type, pair[1].type);
      }
      case ArrowLayout::structure:
        return types::row(std::move(fields));
      case ArrowLayout::run_ends:
        return fields[1].type;
      default:
        return format.type;
    }
  }

  const Limits& limits_;
  std::uint64_t nodes_ = 0;
};

inline std::string arrow_format_of(const DataType& type) {
  if (type.is_timestamp()) {
    constexpr std::string_view units[] = {"tss:", "tsm:", "tsu:", "tsn:"};
    return concat(units[std::clamp((type.precision() + 2) / 3, 0, 3)],
                  type.kind() == TypeKind::timestamp ? "" : "UTC");
  }
  if (type.kind() == TypeKind::decimal) return concat("d:", type.precision(), ",", type.scale());
  if (type.kind() == TypeKind::vector) return concat("+w:", type.length());
  // In the order of `TypeKind`.
  constexpr std::string_view formats[] = {"b",   "c",  "s", "i",  "l", "f", "g", "",   "tdD",
                                          "ttm", "",   "",  "u",  "u", "z", "z", "+l", "+m",
                                          "+m",  "+s", "",  "+s", "Z", "z", "z"};
  return std::string(formats[static_cast<std::size_t>(type.kind())]);
}

inline std::vector<Field> arrow_children_of(const DataType& type) {
  const auto children = type.children();
  const auto entries = [&](const DataType& value) -> std::vector<Field> {
    const auto pair =
        types::row({{"key", children[0].type.with_nullable(false)}, {"value", value}});
    return {{"entries", pair.with_nullable(false)}};
  };
  if (type.kind() == TypeKind::map) return entries(children[1].type);
  if (type.kind() == TypeKind::multiset) return entries(types::integer().with_nullable(false));
  if (type.kind() == TypeKind::variant) {
    const DataType bytes = types::bytes().with_nullable(false);
    return {{"value", bytes}, {"metadata", bytes}};
  }
  return {children.begin(), children.end()};
}

/// Only the fields of a row have ids, and the entries of an Arrow map are no Paimon row.
inline ArrowOwner<ArrowSchema> export_field(const Field& field, bool with_id, bool is_entries) {
  ArrowSchemaParts parts{arrow_format_of(field.type), field.name,
                         field.type.nullable() ? ARROW_FLAG_NULLABLE : 0};
  if (with_id) parts.metadata.emplace_back(arrow_field_id_key, concat(field.id));
  const bool child_ids = field.type.kind() == TypeKind::row && !is_entries;
  for (const Field& child : arrow_children_of(field.type)) {
    parts.children.push_back(export_field(child, child_ids, parts.format == "+m"));
  }
  return make_arrow_schema(std::move(parts));
}

}  // namespace detail

/// The narrowest Paimon type that holds every value of an Arrow type. Dictionary and run-end
/// encodings give the type of their values. A row's fields take their ids from the metadata
/// `PARQUET:field_id` or `paimon.id`, or else from their positions.
inline Result<DataType> type_from_arrow(const ArrowSchema& schema, const Limits& limits = {}) {
  return detail::ArrowTypeImporter(limits).convert(schema);
}

/// The columns of a record batch.
inline Result<Schema> schema_from_arrow(const ArrowSchema& schema, const Limits& limits = {}) {
  TARN_TRY(const DataType type, type_from_arrow(schema, limits));
  if (type.kind() != TypeKind::row) return detail::invalid("a batch must be an Arrow struct");
  return Schema(type.children().begin(), type.children().end());
}

/// The Arrow type for a Paimon one. Lengths of text and binary are not kept, and a precision
/// becomes the next of Arrow's units.
inline ArrowOwner<ArrowSchema> type_to_arrow(const DataType& type, std::string name = {}) {
  return detail::export_field({std::move(name), type}, false, false);
}

/// The schema of a record batch, with each field's id under `PARQUET:field_id`.
inline ArrowOwner<ArrowSchema> schema_to_arrow(std::span<const Field> schema) {
  return type_to_arrow(types::row({schema.begin(), schema.end()}).with_nullable(false));
}

}  // namespace tarn::inline v1
