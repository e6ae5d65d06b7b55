#pragma once

#include <cstdint>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tarn/core/detail/json.hpp>
#include <tarn/core/options.hpp>
#include <tarn/types/type_parser.hpp>

namespace tarn::inline v1 {

/// One version of a table's definition: the file `schema/schema-<id>`.
struct TableSchema {
  std::int64_t id = 0;
  Schema fields;
  std::vector<std::string> partition_keys{};  ///< Each names one of `fields`.
  std::vector<std::string> primary_keys{};
  Options options{};

  /// Null if the column has been dropped, or not yet added.
  const Field* find_by_id(std::int32_t field_id) const {
    for (const Field& field : fields) {
      if (field.id == field_id) return &field;
    }
    return nullptr;
  }

  /// The columns of a partition's binary row.
  Schema partition_fields() const {
    Schema out;
    for (const std::string& key : partition_keys) {
      if (const Field* field = find_field(fields, key)) out.push_back(*field);
    }
    return out;
  }

  friend bool operator==(const TableSchema&, const TableSchema&) = default;
};

namespace detail {

inline Result<DataType> type_from_json(const Json& json, const Limits& limits);

inline Result<Schema> fields_from_json(const JsonObject& owner, const Limits& limits) {
  TARN_TRY(const Json* items, owner.array("fields"));
  Schema fields;
  std::set<std::string> names;
  std::set<std::int64_t> ids;
  for (const Json& item : *items) {
    const JsonObject field(item, "a field");
    TARN_TRY(std::string name, field.text("name"));
    TARN_TRY(const std::int64_t id, field.integer("id", 0, INT32_MAX));
    TARN_TRY(const Json* type_json, field.member("type"));
    TARN_TRY(DataType type, type_from_json(*type_json, limits).within("field " + quote(name)));
    if (!names.insert(name).second || !ids.insert(id).second) {
      return corrupt("field ", quote(name), " repeats the name or the id of another");
    }
    fields.push_back({std::move(name), std::move(type), static_cast<std::int32_t>(id)});
  }
  return fields;
}

inline Result<DataType> nested_type_from_json(std::string_view name, const JsonObject& type,
                                              const Limits& limits) {
  const auto child = [&](std::string_view key) -> Result<DataType> {
    TARN_TRY(const Json* json, type.member(key));
    return type_from_json(*json, limits);
  };
  if (name == "ROW") {
    TARN_TRY(Schema fields, fields_from_json(type, limits));
    return types::row(std::move(fields));
  }
  if (name == "MAP") {
    TARN_TRY(DataType key, child("key"));
    TARN_TRY(DataType value, child("value"));
    return types::map(std::move(key), std::move(value));
  }
  if (name != "ARRAY" && name != "MULTISET" && name != "VECTOR") {
    return unsupported("the type ", quote(name), " is not known");
  }
  TARN_TRY(DataType element, child("element"));
  if (name == "ARRAY") return types::array(std::move(element));
  if (name == "MULTISET") return types::multiset(std::move(element));
  TARN_TRY(const std::int64_t length, type.integer("length", 1, DataType::max_length));
  return types::vector(std::move(element), static_cast<int>(length));
}

// An atomic type is its SQL text. A nested one is {"type": "ARRAY NOT NULL", "element": ...}.
inline Result<DataType> type_from_json(const Json& json, const Limits& limits) {
  if (json.is_string()) {
    auto type = parse_type(json.get_ref<const std::string&>(), limits);
    if (type || type.error().code() == ErrorCode::limit) return type;
    return unsupported(type.error().message());
  }
  const JsonObject type(json, "a type");
  TARN_TRY(const std::string words, type.text("type"));
  const std::string_view name = std::string_view(words).substr(0, words.find_first_of(" <"));
  TARN_TRY(const DataType nested, nested_type_from_json(name, type, limits));
  return nested.with_nullable(!words.ends_with("NOT NULL"));
}

}  // namespace detail

/// Reads the JSON of a schema file, of any Paimon version. Needs nlohmann JSON.
inline Result<TableSchema> parse_table_schema(std::string_view text, const Limits& limits = {}) {
  TARN_TRY(const detail::Json json, detail::parse_json(text, "the schema", limits));
  const detail::JsonObject object(json, "the schema");
  TableSchema schema;
  TARN_TRY(schema.id, object.integer("id", 0));
  TARN_TRY(schema.fields, detail::fields_from_json(object, limits));
  TARN_TRY(schema.partition_keys, object.texts("partitionKeys"));
  TARN_TRY(schema.primary_keys, object.texts("primaryKeys"));
  for (const auto* keys : {&schema.partition_keys, &schema.primary_keys}) {
    for (const std::string& key : *keys) {
      if (!find_field(schema.fields, key)) {
        return detail::corrupt("the schema's key ", quote(key), " is not one of its fields");
      }
    }
  }
  // Two defaults have changed since. Old files rely on the old ones.
  TARN_TRY(const auto version, object.optional_integer("version"));
  if (version.value_or(1) <= 1) schema.options.set("bucket", "1");
  if (version.value_or(1) <= 2) schema.options.set("file.format", "orc");
  if (const detail::Json* options = object.find("options")) {
    if (!options->is_object()) return object.lacks("options", "an object");
    for (auto entry = options->begin(); entry != options->end(); ++entry) {
      schema.options.set(entry.key(), detail::json_as_text(entry.value()));
    }
  }
  return schema;
}

}  // namespace tarn::inline v1
