#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/core/detail/json.hpp>

namespace tarn::inline v1::detail {

enum class AvroKind : std::uint8_t {
  null,
  boolean,
  int32,
  int64,
  float32,
  float64,
  bytes,
  string,
  fixed,
  enumeration,
  array,
  map,
  record,
  choice,  ///< Avro's union.
};

struct AvroType {
  AvroKind kind = AvroKind::null;
  std::uint64_t size = 0;  ///< A fixed type's bytes, or an enumeration's symbols.
  /// A record's fields, a union's branches, or the one type of an array's or a map's items.
  std::vector<const AvroType*> children{};
  std::vector<std::string> field_names{};
  std::string logical{};  ///< The `logicalType` of a long, which gives a time its unit.
  std::map<std::string, std::size_t, std::less<>> positions{};  ///< Of `field_names`.
};

/// A parsed schema. Its types may form cycles, and stay where they are when it is moved.
class AvroSchema {
 public:
  static Result<AvroSchema> parse(std::string_view text, const Limits& limits) {
    TARN_TRY(Json json, parse_json(text, "the Avro schema", limits));
    return of(std::move(json));
  }

  static Result<AvroSchema> of(Json json) {
    AvroSchema schema;
    schema.json_ = std::move(json);
    TARN_TRY(schema.root_, schema.add(schema.json_, ""));
    return schema;
  }

  const AvroType& root() const { return *root_; }
  const Json& json() const { return json_; }

 private:
  AvroSchema() = default;

  AvroType* make(AvroKind kind) {
    return types_.emplace_back(std::make_unique<AvroType>(AvroType{kind})).get();
  }

  static std::string full_name(const std::string& name, const std::string& space) {
    return space.empty() || name.find('.') != std::string::npos ? name : space + '.' + name;
  }

  Result<const AvroType*> add(const Json& json, const std::string& space) {
    if (json.is_string()) return by_name(json.get_ref<const std::string&>(), space);
    if (json.is_array()) {
      AvroType* choice = make(AvroKind::choice);
      for (const Json& branch : json) {
        TARN_TRY(const AvroType* type, add(branch, space));
        choice->children.push_back(type);
      }
      return choice;
    }
    const JsonObject object(json, "an Avro type");
    TARN_TRY(const Json* type, object.member("type"));
    if (!type->is_string()) return add(*type, space);
    const auto& name = type->get_ref<const std::string&>();
    if (name == "record" || name == "enum" || name == "fixed") return define(name, object, space);
    if (const Json* logical = object.find("logicalType"); logical && name == "long") {
      AvroType* number = make(AvroKind::int64);
      number->logical = json_as_text(*logical);
      return number;
    }
    if (name != "array" && name != "map") return by_name(name, space);
    TARN_TRY(const Json* items, object.member(name == "map" ? "values" : "items"));
    TARN_TRY(const AvroType* item, add(*items, space));
    AvroType* list = make(name == "map" ? AvroKind::map : AvroKind::array);
    list->children = {item};
    return list;
  }

  Result<const AvroType*> by_name(const std::string& name, const std::string& space) {
    constexpr std::string_view primitives[] = {"null",  "boolean", "int",   "long",
                                               "float", "double",  "bytes", "string"};
    for (std::size_t i = 0; i < std::size(primitives); ++i) {
      if (name == primitives[i]) return make(static_cast<AvroKind>(i));
    }
    for (const std::string& candidate : {full_name(name, space), name}) {
      if (const auto found = named_.find(candidate); found != named_.end()) return found->second;
    }
    return corrupt("the Avro schema uses the undefined type ", quote(name));
  }

  Result<const AvroType*> define(std::string_view kind, const JsonObject& object,
                                 const std::string& outer_space) {
    TARN_TRY(const std::string short_name, object.text("name"));
    TARN_TRY(const auto own_space, object.optional_text("namespace"));
    const std::string name = full_name(short_name, own_space.value_or(outer_space));
    AvroType* type = make(AvroKind::record);
    named_[name] = type;
    if (kind == "fixed") {
      TARN_TRY(const std::int64_t size, object.integer("size", 0));
      *type = {AvroKind::fixed, static_cast<std::uint64_t>(size)};
      return type;
    }
    TARN_TRY(const Json* members, object.array(kind == "enum" ? "symbols" : "fields"));
    if (kind == "enum") {
      *type = {AvroKind::enumeration, members->size()};
      return type;
    }
    const std::size_t dot = name.rfind('.');
    const std::string space = name.substr(0, dot == std::string::npos ? 0 : dot);
    for (const Json& member : *members) {
      const JsonObject field(member, "an Avro field");
      TARN_TRY(std::string field_name, field.text("name"));
      TARN_TRY(const Json* field_json, field.member("type"));
      TARN_TRY(const AvroType* field_type, add(*field_json, space));
      type->positions.emplace(field_name, type->field_names.size());
      type->field_names.push_back(std::move(field_name));
      type->children.push_back(field_type);
    }
    return type;
  }

  Json json_;
  std::vector<std::unique_ptr<AvroType>> types_;
  std::map<std::string, const AvroType*> named_;
  const AvroType* root_ = nullptr;
};

/// The list of fields of the record that a valid type is, or holds inside unions and arrays.
template <class J>
J* avro_fields_within(J& type) {
  if (type.is_array()) {
    for (J& branch : type) {
      if (J* fields = avro_fields_within(branch)) return fields;
    }
  }
  if (!type.is_object()) return nullptr;
  if (type["type"] == "record") return &type["fields"];
  return type["type"] == "array" ? avro_fields_within(type["items"]) : nullptr;
}

inline void make_avro_field_optional(Json& field) {
  Json branches = field["type"].is_array() ? field["type"] : Json::array({field["type"]});
  if (std::find(branches.begin(), branches.end(), "null") != branches.end()) return;
  branches.insert(branches.begin(), "null");
  field["type"] = std::move(branches);
  field["default"] = nullptr;
}

/// Extends the valid schema `into` to hold the records of `from` too, at every level. A field that
/// only one of them has becomes optional.
inline void widen_avro_schema(Json& into, const Json& from) {
  Json* ours = avro_fields_within(into);
  const Json* theirs = avro_fields_within(from);
  if (!ours || !theirs) return;
  std::map<Json, const Json*> unmatched;
  for (const Json& field : *theirs) unmatched[field["name"]] = &field;
  for (Json& field : *ours) {
    const auto twin = unmatched.extract(field["name"]);
    if (twin) widen_avro_schema(field["type"], (*twin.mapped())["type"]);
    const Json* other = twin ? &(*twin.mapped())["type"] : nullptr;
    if (!other || (other->is_array() && !field["type"].is_array())) make_avro_field_optional(field);
  }
  for (const Json& field : *theirs) {
    if (!unmatched.contains(field["name"])) continue;
    ours->push_back(field);
    make_avro_field_optional(ours->back());
  }
}

}  // namespace tarn::inline v1::detail
