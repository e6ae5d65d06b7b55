#include "recipes.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "values.hpp"

namespace tarn_duckdb {
namespace {

[[noreturn]] void refuse_layout(const Value& value, const tarn::DataType& type) {
  refuse("a value of the type " + type.to_string() + " is stored as " + value.type().ToString() +
         ", which the extension cannot read");
}

tarn::Datum stored_datum(const Value& value, const tarn::DataType& type) {
  using Kind = tarn::TypeKind;
  const LogicalTypeId id = value.type().id();
  if (type.holds_bytes() && (id == LogicalTypeId::VARCHAR || id == LogicalTypeId::BLOB))
    return std::string_view(duckdb::StringValue::Get(value));
  if (type.is_integer() && value.type().IsIntegral()) return unscaled(value);
  if (type.is_timestamp()) {
    if (const auto nanos = nanos_of(value)) return *nanos;
    // Paimon 0.6 did not state a timestamp's unit.
    if (id == LogicalTypeId::BIGINT && type.precision() <= 6)
      return unscaled(value) * (type.precision() <= 3 ? 1'000'000 : 1000);
  }
  if (type.kind() == Kind::time && (id == LogicalTypeId::TIME || id == LogicalTypeId::TIME_TZ))
    return duckdb::TimeValue::Get(value.DefaultCastAs(LogicalType::TIME)).value / 1000;
  if (value.type() != logical_type(type)) refuse_layout(value, type);
  switch (type.kind()) {
    case Kind::boolean:
      return duckdb::BooleanValue::Get(value);
    case Kind::float32:
      return tarn::Datum::of_float(duckdb::FloatValue::Get(value));
    case Kind::float64:
      return tarn::Datum::of_double(duckdb::DoubleValue::Get(value));
    default:
      return unscaled(value);  // a DECIMAL or a DATE
  }
}

/// The elements of a list, or the entries of a map, each a struct of a key and a value.
const duckdb::vector<Value>& stored_items(const Value& value, const tarn::DataType& type) {
  const bool is_map = type.kind() == tarn::TypeKind::map || type.kind() == tarn::TypeKind::multiset;
  if (value.type().id() != (is_map ? LogicalTypeId::MAP : LogicalTypeId::LIST))
    refuse_layout(value, type);
  return is_map ? duckdb::MapValue::GetChildren(value) : duckdb::ListValue::GetChildren(value);
}

const Value& stored_member(const Value& row, const tarn::DataType& type, const std::string& name) {
  if (row.type().id() != LogicalTypeId::STRUCT) refuse_layout(row, type);
  const auto& members = duckdb::StructType::GetChildTypes(row.type());
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (members[i].first.GetIdentifierName() == name)
      return duckdb::StructValue::GetChildren(row)[i];
  }
  refuse_layout(row, type);
}

/// Works on one value at a time, since only files from before a change of type need it.
class Converter {
 public:
  explicit Converter(ClientContext& context)
      : zone_([&context](std::int64_t instant) { return zone_offset(context, instant); }) {}

  Value convert(const Value& value, const tarn::ValueRecipe& recipe,
                const LogicalType& target) const {
    if (value.IsNull()) return Value(target);
    const tarn::DataType& from = recipe.stored->type;
    if (recipe.cast == tarn::Cast::print) return Value(print(value, from));
    if (from.is_scalar()) {
      const tarn::DataType& to = recipe.field.type;
      const auto cast = unwrap(tarn::cast_datum(stored_datum(value, from), from, to, zone_));
      return cast ? value_of(cast->view(), to) : Value(target);
    }
    switch (target.id()) {
      case LogicalTypeId::STRUCT:
        return convert_row(value, recipe, target);
      case LogicalTypeId::LIST:
        return convert_list(value, recipe, duckdb::ListType::GetChildType(target));
      case LogicalTypeId::MAP:
        return convert_map(value, recipe, target);
      default:
        if (value.type() != target) refuse_layout(value, from);
        return value;
    }
  }

 private:
  static std::int32_t zone_offset(ClientContext& context, std::int64_t instant) {
    constexpr std::int64_t furthest = std::int64_t{1} << 42;  // within DuckDB's range
    const std::int64_t micros = std::clamp(instant, -furthest, furthest) * 1'000'000;
    const Value local =
        Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(micros)).CastAs(context, LogicalType::TIMESTAMP);
    return static_cast<std::int32_t>((duckdb::TimestampValue::Get(local).value - micros) /
                                     1'000'000);
  }

  Value convert_row(const Value& row, const tarn::ValueRecipe& recipe,
                    const LogicalType& target) const {
    duckdb::vector<Value> members;
    for (const tarn::ValueRecipe& member : recipe.children) {
      const LogicalType& type = duckdb::StructType::GetChildType(target, members.size());
      members.push_back(
          member.stored
              ? convert(stored_member(row, recipe.stored->type, member.stored->name), member, type)
              : Value(type));
    }
    return Value::STRUCT(target, std::move(members));
  }

  Value convert_list(const Value& list, const tarn::ValueRecipe& recipe,
                     const LogicalType& element_type) const {
    duckdb::vector<Value> elements;
    for (const Value& element : stored_items(list, recipe.stored->type))
      elements.push_back(convert(element, recipe.children[0], element_type));
    return Value::LIST(element_type, std::move(elements));
  }

  /// A MULTISET has no recipe for its values, which are counts.
  Value convert_map(const Value& map, const tarn::ValueRecipe& recipe,
                    const LogicalType& target) const {
    const LogicalType& key_type = duckdb::MapType::KeyType(target);
    const LogicalType& value_type = duckdb::MapType::ValueType(target);
    duckdb::vector<Value> keys;
    duckdb::vector<Value> values;
    for (const Value& entry : stored_items(map, recipe.stored->type)) {
      const auto& parts = duckdb::StructValue::GetChildren(entry);
      keys.push_back(convert(parts[0], recipe.children[0], key_type));
      values.push_back(recipe.children.size() == 1
                           ? parts[1]
                           : convert(parts[1], recipe.children[1], value_type));
    }
    return Value::MAP(key_type, value_type, std::move(keys), std::move(values));
  }

  std::string print(const Value& value, const tarn::DataType& type) const {
    if (value.IsNull()) return "null";
    if (type.is_scalar()) {
      const auto text =
          unwrap(tarn::cast_datum(stored_datum(value, type), type, tarn::types::string(), zone_));
      return text ? text->bytes : "null";
    }
    const auto parts = type.children();
    const bool is_array = type.kind() == tarn::TypeKind::array;
    duckdb::vector<std::string> items;
    if (type.kind() == tarn::TypeKind::row) {
      for (const tarn::Field& member : parts)
        items.push_back(print(stored_member(value, type, member.name), member.type));
    } else {
      for (const Value& item : stored_items(value, type))
        items.push_back(is_array ? print(item, parts[0].type) : print_entry(item, type));
    }
    const std::string joined = duckdb::StringUtil::Join(items, ", ");
    return is_array ? "[" + joined + "]" : "{" + joined + "}";
  }

  std::string print_entry(const Value& entry, const tarn::DataType& map) const {
    const auto& parts = duckdb::StructValue::GetChildren(entry);
    return print(parts[0], map.children()[0].type) + " -> " +
           print(parts[1], map.children()[1].type);
  }

  tarn::TimeZone zone_;
};

/// `rows` has the ROW as each source gives it.
Value merge_members(std::span<const StoredValues> sources, const std::vector<Value>& rows) {
  const LogicalType& type = rows[0].type();
  if (std::all_of(rows.begin(), rows.end(), [](const Value& row) { return row.IsNull(); }))
    return Value(type);
  duckdb::vector<Value> members;
  for (const auto& member : duckdb::StructType::GetChildTypes(type))
    members.emplace_back(member.second);
  for (std::size_t source = 0; source < rows.size(); ++source) {
    for (std::size_t i = 0; !rows[source].IsNull() && i < members.size(); ++i) {
      if (sources[source].recipe->children[i].stored)
        members[i] = duckdb::StructValue::GetChildren(rows[source])[i];
    }
  }
  return Value::STRUCT(type, std::move(members));
}

bool keeps_values(const tarn::ValueRecipe& recipe) {
  return recipe.field.type.is_scalar() &&
         (recipe.cast == tarn::Cast::none || recipe.cast == tarn::Cast::widen);
}

/// Whether DuckDB's own cast, which knows no time zone, gives what the recipe asks for.
bool is_plain_cast(const tarn::ValueRecipe& recipe, const LogicalType& from,
                   const LogicalType& to) {
  if (!keeps_values(recipe)) return false;
  if (from.id() == LogicalTypeId::TIME_TZ) return to.id() == LogicalTypeId::TIME;
  if (from.id() == LogicalTypeId::DECIMAL) return to.id() == LogicalTypeId::DECIMAL;
  return from.IsIntegral() && to.IsIntegral();
}

}  // namespace

bool needs_no_work(const tarn::ValueRecipe& recipe, const LogicalType& stored) {
  return (recipe.is_verbatim() || keeps_values(recipe)) &&
         stored == logical_type(recipe.field.type);
}

void follow_recipes(ClientContext& context, std::span<const StoredValues> sources, idx_t count,
                    Vector& out) {
  Vector& first = *sources[0].values;
  if (is_plain_cast(*sources[0].recipe, first.GetType(), out.GetType())) {
    duckdb::VectorOperations::DefaultCast(first, out, count);
    return;
  }
  const Converter converter(context);
  std::vector<Value> values(sources.size());
  for (idx_t row = 0; row < count; ++row) {
    for (std::size_t i = 0; i < sources.size(); ++i) {
      values[i] =
          converter.convert(sources[i].values->GetValue(row), *sources[i].recipe, out.GetType());
    }
    out.Append(sources.size() == 1 ? values[0] : merge_members(sources, values));
  }
}

}  // namespace tarn_duckdb
