#pragma once

#include <charconv>
#include <cstdint>
#include <iterator>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/core/context.hpp>
#include <tarn/types/data_type.hpp>
#include <tarn/types/detail/lexer.hpp>

namespace tarn::inline v1 {
namespace detail {

class TypeParser {
 public:
  TypeParser(std::string_view text, std::string_view subject, const Limits& limits)
      : in_(text, subject), limits_(limits) {}

  Result<DataType> type(std::uint32_t depth) {
    if (depth > limits_.max_nesting_depth) {
      return over_limit("a type's depth", depth, "max_nesting_depth", limits_.max_nesting_depth);
    }
    TARN_TRY(DataType type, nullable_type(depth));
    if (in_.accept_keywords("NOT NULL")) return type.with_nullable(false);
    in_.accept_keywords("NULL");
    return type;
  }

  Result<Schema> fields(std::uint32_t depth) {
    Schema schema;
    std::set<std::string> names;
    do {
      TARN_TRY(std::string name, in_.name());
      if (!names.insert(name).second) return in_.fault("column ", quote(name), " is listed twice");
      in_.accept(":");
      const std::int32_t id = next_id_++;
      TARN_TRY(DataType field_type, type(depth));
      schema.push_back({std::move(name), std::move(field_type), id});
    } while (in_.accept(","));
    return schema;
  }

  Status expect_end() const { return in_.at_end() ? Status() : in_.expected("the end"); }

 private:
  Result<TypeKind> kind() {
    // As Spark, Flink, DuckDB, PostgreSQL and Arrow spell them. A name precedes its prefixes.
    constexpr std::pair<std::string_view, TypeKind> synonyms[] = {
        {"BOOL", TypeKind::boolean},
        {"BYTE", TypeKind::tinyint},
        {"SHORT", TypeKind::smallint},
        {"INT2", TypeKind::smallint},
        {"INT16", TypeKind::smallint},
        {"INTEGER", TypeKind::integer},
        {"INT4", TypeKind::integer},
        {"INT32", TypeKind::integer},
        {"LONG", TypeKind::bigint},
        {"INT64", TypeKind::bigint},
        {"REAL", TypeKind::float32},
        {"FLOAT4", TypeKind::float32},
        {"FLOAT32", TypeKind::float32},
        {"DOUBLE PRECISION", TypeKind::float64},
        {"FLOAT8", TypeKind::float64},
        {"FLOAT64", TypeKind::float64},
        {"DEC", TypeKind::decimal},
        {"NUMERIC", TypeKind::decimal},
        {"DATETIME", TypeKind::timestamp},
        {"TIMESTAMP_NTZ", TypeKind::timestamp},
        {"TIMESTAMP_LTZ", TypeKind::timestamp_ltz},
        {"TIMESTAMPTZ", TypeKind::timestamp_ltz},
        {"CHARACTER VARYING", TypeKind::varchar},
        {"CHARACTER", TypeKind::character},
        {"STRUCT", TypeKind::row}};
    if (Lexer(in_).accept_keywords("INT8")) {
      return in_.fault(
          "INT8 has 8 bits in some systems and 8 bytes in others; write TINYINT or BIGINT");
    }
    for (const auto& [name, kind] : synonyms) {
      if (in_.accept_keywords(name)) return kind;
    }
    for (std::size_t i = 0; i < std::size(type_names); ++i) {
      if (in_.accept_keywords(type_names[i])) return static_cast<TypeKind>(i);
    }
    return in_.expected("a type");
  }

  Result<DataType> nullable_type(std::uint32_t depth) {
    if (in_.accept_keywords("STRING") || in_.accept_keywords("TEXT")) return types::string();
    if (in_.accept_keywords("BYTES") || in_.accept_keywords("BYTEA")) return types::bytes();
    TARN_TRY(TypeKind kind, this->kind());
    DataType bare(kind);
    if (kind == TypeKind::decimal) return decimal();
    if (bare.holds_bytes()) {
      TARN_TRY(const int length, parameter("a length", 1, 1, DataType::max_length));
      return DataType(kind, length);
    }
    if (bare.is_timestamp() || kind == TypeKind::time) {
      TARN_TRY(const int precision, parameter("a precision", bare.is_timestamp() ? 6 : 0, 0, 9));
      if (bare.is_timestamp() &&
          (in_.accept_keywords("WITH LOCAL TIME ZONE") || in_.accept_keywords("WITH TIME ZONE"))) {
        return types::timestamp_ltz(precision);
      }
      in_.accept_keywords("WITHOUT TIME ZONE");
      return DataType(kind, precision);
    }
    if (kind >= TypeKind::array && kind <= TypeKind::vector) {
      const bool in_parentheses = in_.accept("(");
      if (!in_parentheses) TARN_CHECK(in_.expect("<"));
      TARN_TRY(DataType nested, nested_type(kind, depth + 1));
      TARN_CHECK(in_.expect(in_parentheses ? ")" : ">"));
      return nested;
    }
    if (kind >= TypeKind::geometry && in_.next_is("(")) TARN_CHECK(skip_spatial_parameters());
    return bare;
  }

  Result<DataType> nested_type(TypeKind kind, std::uint32_t depth) {
    if (kind == TypeKind::row) {
      if (in_.next_is(">")) return types::row({});
      TARN_TRY(Schema children, fields(depth));
      return types::row(std::move(children));
    }
    TARN_TRY(DataType first, type(depth));
    if (kind == TypeKind::array) return types::array(std::move(first));
    if (kind == TypeKind::multiset) return types::multiset(std::move(first));
    TARN_CHECK(in_.expect(","));
    if (kind == TypeKind::vector) {
      TARN_TRY(const int length, number("a length", 1, DataType::max_length));
      return types::vector(std::move(first), length);
    }
    TARN_TRY(DataType value, type(depth));
    return types::map(std::move(first), std::move(value));
  }

  Result<DataType> decimal() {
    if (!in_.accept("(")) return types::decimal(10, 0);
    TARN_TRY(const int precision, number("a precision", 1, 38));
    TARN_TRY(const int scale, in_.accept(",") ? number("a scale", 0, precision) : Result<int>(0));
    TARN_CHECK(in_.expect(")"));
    return types::decimal(precision, scale);
  }

  /// No index depends on a spatial type's reference system, so it is not kept.
  Status skip_spatial_parameters() {
    TARN_CHECK(in_.expect("("));
    while (!in_.accept(")")) {
      if (in_.accept(",") || in_.accept(":")) continue;
      TARN_CHECK(in_.next_is("'") ? in_.quoted('\'') : in_.name());
    }
    return {};
  }

  Result<int> parameter(std::string_view what, int fallback, int min, int max) {
    if (!in_.accept("(")) return fallback;
    TARN_TRY(const int value, number(what, min, max));
    TARN_CHECK(in_.expect(")"));
    return value;
  }

  Result<int> number(std::string_view what, int min, int max) {
    const Lexer before = in_;
    const std::string_view text = in_.accept_number().value_or("");
    int value = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
    if (error != std::errc() || end != text.data() + text.size() || value < min || value > max) {
      return before.expected(concat(what, " from ", min, " to ", max));
    }
    return value;
  }

  Lexer in_;
  Limits limits_;
  std::int32_t next_id_ = 0;
};

}  // namespace detail

/// Reads a type in Paimon's SQL, such as `MAP<STRING, DECIMAL(10, 2)> NOT NULL`.
inline Result<DataType> parse_type(std::string_view text, const Limits& limits = {}) {
  detail::TypeParser parser(text, "type", limits);
  TARN_TRY(DataType type, parser.type(0));
  TARN_CHECK(parser.expect_end());
  return type;
}

/// Reads columns such as ``id BIGINT NOT NULL, `unit price` DOUBLE``. Field ids count from 0.
inline Result<Schema> parse_schema(std::string_view text, const Limits& limits = {}) {
  detail::TypeParser parser(text, "schema", limits);
  TARN_TRY(Schema schema, parser.fields(0));
  TARN_CHECK(parser.expect_end());
  return schema;
}

}  // namespace tarn::inline v1
