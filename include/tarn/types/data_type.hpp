#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/core/text.hpp>

namespace tarn::inline v1 {

/// Paimon's types. The scalar ones, which have an order and can be indexed, come first.
enum class TypeKind : std::uint8_t {
  boolean,
  tinyint,
  smallint,
  integer,
  bigint,
  float32,
  float64,
  decimal,
  date,
  time,
  timestamp,
  timestamp_ltz,
  character,
  varchar,
  binary,
  varbinary,
  array,
  multiset,
  map,
  row,
  vector,
  variant,
  blob,
  geometry,
  geography,
};

struct Field;

/// A Paimon type, as an immutable value that is cheap to copy. Make one with `types::` below or
/// with `parse_type`.
class DataType {
 public:
  static constexpr std::int32_t max_length = INT32_MAX;

  explicit DataType(TypeKind kind, std::int32_t size = 0, std::int32_t scale = 0)
      : kind_(kind), size_(size), scale_(scale) {}
  inline DataType(TypeKind kind, std::vector<Field> children, std::int32_t size = 0);

  TypeKind kind() const { return kind_; }
  bool nullable() const { return nullable_; }
  /// Of a decimal, a time or a timestamp.
  std::int32_t precision() const { return size_; }
  std::int32_t scale() const { return scale_; }
  /// Of text, binary or a vector.
  std::int32_t length() const { return size_; }
  /// A row's fields; "element" of an array, multiset or vector; or "key" and "value" of a map.
  inline std::span<const Field> children() const;

  DataType with_nullable(bool nullable) const {
    DataType copy = *this;
    copy.nullable_ = nullable;
    return copy;
  }

  bool is_scalar() const { return kind_ <= TypeKind::varbinary; }
  bool is_integer() const { return kind_ >= TypeKind::tinyint && kind_ <= TypeKind::bigint; }
  bool is_floating() const { return kind_ == TypeKind::float32 || kind_ == TypeKind::float64; }
  bool is_text() const { return kind_ == TypeKind::character || kind_ == TypeKind::varchar; }
  bool is_binary() const { return kind_ == TypeKind::binary || kind_ == TypeKind::varbinary; }
  bool is_timestamp() const {
    return kind_ == TypeKind::timestamp || kind_ == TypeKind::timestamp_ltz;
  }
  /// Whether a `Datum` of this type is its bytes, rather than its number.
  bool holds_bytes() const { return is_text() || is_binary(); }

  /// Paimon's SQL form, such as `DECIMAL(10, 2) NOT NULL`.
  inline std::string to_string() const;

  friend inline bool operator==(const DataType& a, const DataType& b);

 private:
  TypeKind kind_;
  bool nullable_ = true;
  std::int32_t size_ = 0;
  std::int32_t scale_ = 0;
  std::shared_ptr<const std::vector<Field>> children_;
};

struct Field {
  std::string name;
  DataType type;
  std::int32_t id = 0;  ///< Stays the same when the column is renamed.

  friend bool operator==(const Field&, const Field&) = default;
};

using Schema = std::vector<Field>;

/// Names are case-sensitive. Null if there is no such field.
inline const Field* find_field(std::span<const Field> schema, std::string_view name) {
  for (const Field& field : schema) {
    if (field.name == name) return &field;
  }
  return nullptr;
}

namespace types {

inline DataType boolean() { return DataType(TypeKind::boolean); }
inline DataType tinyint() { return DataType(TypeKind::tinyint); }
inline DataType smallint() { return DataType(TypeKind::smallint); }
inline DataType integer() { return DataType(TypeKind::integer); }
inline DataType bigint() { return DataType(TypeKind::bigint); }
inline DataType float32() { return DataType(TypeKind::float32); }
inline DataType float64() { return DataType(TypeKind::float64); }
inline DataType decimal(int precision, int scale) {
  TARN_ASSERT(precision >= 1 && precision <= 38 && scale >= 0 && scale <= precision);
  return DataType(TypeKind::decimal, precision, scale);
}
inline DataType date() { return DataType(TypeKind::date); }
inline DataType time(int precision = 0) { return DataType(TypeKind::time, precision); }
inline DataType timestamp(int precision = 6) { return DataType(TypeKind::timestamp, precision); }
inline DataType timestamp_ltz(int precision = 6) {
  return DataType(TypeKind::timestamp_ltz, precision);
}
inline DataType character(int length) { return DataType(TypeKind::character, length); }
inline DataType varchar(int length) { return DataType(TypeKind::varchar, length); }
inline DataType string() { return varchar(DataType::max_length); }
inline DataType binary(int length) { return DataType(TypeKind::binary, length); }
inline DataType varbinary(int length) { return DataType(TypeKind::varbinary, length); }
inline DataType bytes() { return varbinary(DataType::max_length); }
inline DataType array(DataType element) {
  return {TypeKind::array, {{"element", std::move(element)}}};
}
inline DataType multiset(DataType element) {
  return {TypeKind::multiset, {{"element", std::move(element)}}};
}
inline DataType vector(DataType element, int length) {
  return {TypeKind::vector, {{"element", std::move(element)}}, length};
}
inline DataType map(DataType key, DataType value) {
  return {TypeKind::map, {{"key", std::move(key)}, {"value", std::move(value)}}};
}
inline DataType row(std::vector<Field> fields) { return {TypeKind::row, std::move(fields)}; }

}  // namespace types

namespace detail {

/// In the order of `TypeKind`.
inline constexpr std::string_view type_names[] = {
    "BOOLEAN", "TINYINT",   "SMALLINT", "INT",       "BIGINT",    "FLOAT", "DOUBLE",
    "DECIMAL", "DATE",      "TIME",     "TIMESTAMP", "TIMESTAMP", "CHAR",  "VARCHAR",
    "BINARY",  "VARBINARY", "ARRAY",    "MULTISET",  "MAP",       "ROW",   "VECTOR",
    "VARIANT", "BLOB",      "GEOMETRY", "GEOGRAPHY"};

/// `text` between two `mark`s, with each one inside it doubled.
inline std::string sql_quoted(std::string_view text, char mark) {
  std::string out(1, mark);
  for (const char c : text) out.append(c == mark ? 2 : 1, c);
  return out + mark;
}

}  // namespace detail

inline DataType::DataType(TypeKind kind, std::vector<Field> children, std::int32_t size)
    : kind_(kind),
      size_(size),
      children_(std::make_shared<const std::vector<Field>>(std::move(children))) {}

inline std::span<const Field> DataType::children() const {
  return children_ ? std::span<const Field>(*children_) : std::span<const Field>();
}

inline std::string DataType::to_string() const {
  std::string out(detail::type_names[static_cast<std::size_t>(kind_)]);
  if (kind_ == TypeKind::varchar && size_ == max_length) {
    out = "STRING";
  } else if (kind_ == TypeKind::varbinary && size_ == max_length) {
    out = "BYTES";
  } else if (kind_ == TypeKind::decimal) {
    out += detail::concat("(", size_, ", ", scale_, ")");
  } else if (holds_bytes() || is_timestamp() || kind_ == TypeKind::time) {
    out += detail::concat("(", size_, ")");
    if (kind_ == TypeKind::timestamp_ltz) out += " WITH LOCAL TIME ZONE";
  } else if (children_) {
    out += '<';
    for (const Field& child : *children_) {
      if (&child != children_->data()) out += ", ";
      if (kind_ == TypeKind::row) out += detail::sql_quoted(child.name, '`') + ' ';
      out += child.type.to_string();
    }
    out += kind_ == TypeKind::vector ? detail::concat(", ", size_, ">") : ">";
  }
  return nullable_ ? out : out + " NOT NULL";
}

inline bool operator==(const DataType& a, const DataType& b) {
  const auto ours = a.children();
  const auto theirs = b.children();
  return a.kind_ == b.kind_ && a.nullable_ == b.nullable_ && a.size_ == b.size_ &&
         a.scale_ == b.scale_ && std::equal(ours.begin(), ours.end(), theirs.begin(), theirs.end());
}

}  // namespace tarn::inline v1
