#include "values.hpp"

#include <algorithm>
#include <cstdint>
#include <string>

#include <duckdb/common/vector/flat_vector.hpp>

namespace tarn_duckdb {
namespace {

bool has_nanos(const tarn::DataType& type) { return type.precision() > 6; }

/// As in DuckDB's Parquet reader, a time that 64 bits cannot hold becomes an infinity.
Value timestamp_of(tarn::Datum datum, const tarn::DataType& type) {
  const tarn::Int128 micros = tarn::Int128{datum.millis()} * 1000 + datum.nanos_of_milli() / 1000;
  const auto ticks = static_cast<std::int64_t>(
      std::clamp<tarn::Int128>(has_nanos(type) ? datum.number : micros, -INT64_MAX, INT64_MAX));
  if (type.kind() == tarn::TypeKind::timestamp) {
    return has_nanos(type) ? Value::TIMESTAMPNS(duckdb::timestamp_ns_t(ticks))
                           : Value::TIMESTAMP(duckdb::timestamp_t(ticks));
  }
  return has_nanos(type) ? Value::TIMESTAMPTZNS(duckdb::timestamp_tz_ns_t(ticks))
                         : Value::TIMESTAMPTZ(duckdb::timestamp_tz_t(ticks));
}

Value decimal_of(tarn::Int128 number, const tarn::DataType& type) {
  const auto width = static_cast<std::uint8_t>(type.precision());
  const auto scale = static_cast<std::uint8_t>(type.scale());
  if (width <= 18) return Value::DECIMAL(static_cast<std::int64_t>(number), width, scale);
  const duckdb::hugeint_t wide(static_cast<std::int64_t>(number >> 64),
                               static_cast<std::uint64_t>(number));
  return Value::DECIMAL(wide, width, scale);
}

template <class T>
bool copy_numbers(const tarn::ArrowView& keys, Vector& out) {
  const auto numbers = keys.values<T>();
  if (!numbers) return false;
  std::copy(numbers->begin(), numbers->end(), duckdb::FlatVector::GetDataMutable<T>(out));
  duckdb::FlatVector::SetSize(out, keys.size());
  for (std::size_t row = 0; keys.may_have_nulls() && row < keys.size(); ++row) {
    if (keys.is_null(row)) duckdb::FlatVector::SetNull(out, row, true);
  }
  return true;
}

}  // namespace

LogicalType logical_type(const tarn::DataType& type) {
  using Kind = tarn::TypeKind;
  const auto child = [&](std::size_t i) { return logical_type(type.children()[i].type); };
  switch (type.kind()) {
    case Kind::boolean:
      return LogicalType::BOOLEAN;
    case Kind::tinyint:
      return LogicalType::TINYINT;
    case Kind::smallint:
      return LogicalType::SMALLINT;
    case Kind::integer:
      return LogicalType::INTEGER;
    case Kind::bigint:
      return LogicalType::BIGINT;
    case Kind::float32:
      return LogicalType::FLOAT;
    case Kind::float64:
      return LogicalType::DOUBLE;
    case Kind::decimal:
      return LogicalType::DECIMAL(static_cast<std::uint8_t>(type.precision()),
                                  static_cast<std::uint8_t>(type.scale()));
    case Kind::date:
      return LogicalType::DATE;
    case Kind::time:
      return LogicalType::TIME;
    case Kind::timestamp:
      return has_nanos(type) ? LogicalType::TIMESTAMP_NS : LogicalType::TIMESTAMP;
    case Kind::timestamp_ltz:
      return has_nanos(type) ? LogicalType::TIMESTAMP_TZ_NS : LogicalType::TIMESTAMP_TZ;
    case Kind::character:
    case Kind::varchar:
      return LogicalType::VARCHAR;
    case Kind::array:
    case Kind::vector:
      return LogicalType::LIST(child(0));
    case Kind::multiset:
      return LogicalType::MAP(child(0), LogicalType::INTEGER);
    case Kind::map:
      return LogicalType::MAP(child(0), child(1));
    case Kind::row:
      return LogicalType::STRUCT(logical_members(type.children()));
    case Kind::variant:
      return LogicalType::VARIANT();
    default:
      return LogicalType::BLOB;
  }
}

duckdb::child_list_t<LogicalType> logical_members(std::span<const tarn::Field> fields) {
  duckdb::child_list_t<LogicalType> members;
  duckdb::identifier_set_t names;
  for (const tarn::Field& field : fields) {
    members.emplace_back(duckdb::Identifier(field.name), logical_type(field.type));
    if (!names.insert(members.back().first).second)
      refuse("the name " + tarn::quote(field.name) + " differs from another only in its case");
  }
  return members;
}

Value value_of(std::optional<tarn::Datum> datum, const tarn::DataType& type) {
  using Kind = tarn::TypeKind;
  if (!datum) return Value(logical_type(type));
  if (type.is_text()) return Value(std::string(datum->bytes));
  if (type.is_binary()) return Value::BLOB_RAW(datum->bytes);
  if (type.is_timestamp()) return timestamp_of(*datum, type);
  const auto number = static_cast<std::int64_t>(datum->number);
  switch (type.kind()) {
    case Kind::boolean:
      return Value::BOOLEAN(number != 0);
    case Kind::float32:
      return Value::FLOAT(datum->to_float());
    case Kind::float64:
      return Value::DOUBLE(datum->to_double());
    case Kind::decimal:
      return decimal_of(datum->number, type);
    case Kind::date:
      return Value::DATE(duckdb::date_t(static_cast<std::int32_t>(number)));
    case Kind::time:
      return Value::TIME(duckdb::dtime_t(number * 1000));
    default:
      return Value::BIGINT(number).DefaultCastAs(logical_type(type));
  }
}

std::optional<tarn::Int128> nanos_of(const Value& value) {
  const auto times = [&](int unit) {
    return tarn::Int128{value.GetValueUnsafe<std::int64_t>()} * unit;
  };
  switch (value.type().id()) {
    case LogicalTypeId::TIMESTAMP_MS:
      return times(1'000'000);
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ:
      return times(1000);
    case LogicalTypeId::TIMESTAMP_NS:
    case LogicalTypeId::TIMESTAMP_TZ_NS:
      return times(1);
    default:
      return std::nullopt;
  }
}

tarn::Int128 unscaled(const Value& value) {
  const duckdb::hugeint_t number = duckdb::IntegralValue::Get(value);
  return tarn::Int128{number.upper} << 64 | number.lower;
}

void copy_keys(const tarn::ArrowView& keys, const tarn::DataType& type, Vector& out) {
  // For these, Arrow's layout is DuckDB's.
  const tarn::TypeKind kind = type.kind();
  if (kind == tarn::TypeKind::bigint && copy_numbers<std::int64_t>(keys, out)) return;
  if (kind == tarn::TypeKind::integer && copy_numbers<std::int32_t>(keys, out)) return;
  if (kind == tarn::TypeKind::float64 && copy_numbers<double>(keys, out)) return;
  for (std::size_t row = 0; row < keys.size(); ++row) out.Append(value_of(keys.get(row), type));
}

}  // namespace tarn_duckdb
