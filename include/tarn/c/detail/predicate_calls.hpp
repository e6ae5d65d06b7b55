#pragma once

#include <algorithm>
#include <iterator>
#include <span>

#include <tarn/c/detail/handles.hpp>
#include <tarn/types/predicate_parser.hpp>

namespace tarn::inline v1::detail {

/// In the order of `tarn_op`, which is fixed where that of `Op` is not.
inline constexpr Op c_ops[] = {Op::equal,          Op::less,
                               Op::less_equal,     Op::greater,
                               Op::greater_equal,  Op::null_safe_equal,
                               Op::starts_with,    Op::ends_with,
                               Op::contains,       Op::like,
                               Op::between,        Op::in,
                               Op::arrays_overlap, Op::array_contains_all,
                               Op::is_null,        Op::is_nan,
                               Op::all_of,         Op::any_of,
                               Op::negation,       Op::opaque};
static_assert(std::size(c_ops) == TARN_OP_OPAQUE + 1);

inline Status check_operand_count(tarn_op op, const void* operands, std::size_t count) {
  if (count != 0) TARN_CHECK(require(operands, "operands or literals"));
  const bool any_number = (op >= TARN_OP_IN && op <= TARN_OP_ARRAY_CONTAINS_ALL) ||
                          op == TARN_OP_AND || op == TARN_OP_OR;
  const std::size_t wanted = op == TARN_OP_BETWEEN ? 2 : op < TARN_OP_BETWEEN || op == TARN_OP_NOT;
  if (any_number || count == wanted) return {};
  return invalid("operator ", op, " takes ", wanted, " operands, not ", count);
}

inline Result<Value> from_c_value(const tarn_value& value) {
  switch (value.kind) {
    case TARN_VALUE_NULL:
      return Value();
    case TARN_VALUE_BOOLEAN:
      return Value(value.integer != 0);
    case TARN_VALUE_INTEGER:
      return Value(value.integer);
    case TARN_VALUE_DOUBLE:
      return Value(value.real);
    case TARN_VALUE_STRING:
    case TARN_VALUE_BINARY: {
      if (value.text.size != 0) TARN_CHECK(require(value.text.data, "text"));
      const std::string_view text(value.text.data, value.text.size);
      return value.kind == TARN_VALUE_STRING ? Value(text) : Value::binary(as_bytes(text));
    }
    default:
      return invalid(value.kind, " is not a tarn_value_kind");
  }
}

inline std::uint32_t depth_of(const Predicate& predicate) {
  std::uint32_t depth = 0;
  for (const Predicate& child : predicate.children) depth = std::max(depth, depth_of(child) + 1);
  return depth;
}

}  // namespace tarn::inline v1::detail

// NOLINTBEGIN(misc-definitions-in-headers): one file includes this

tarn_error* tarn_schema_from_json(const char* json, size_t size, tarn_schema** out) {
  return tarn::detail::make_handle(out, [&]() -> tarn::Result<tarn_schema> {
    TARN_TRY(const auto text, tarn::detail::require_input(json, size, "json"));
    TARN_TRY(auto schema, tarn::parse_table_schema(text, tarn::c_base_context().limits));
    return tarn_schema{std::move(schema)};
  });
}

tarn_error* tarn_schema_from_sql(const char* columns, size_t size, tarn_schema** out) {
  return tarn::detail::make_handle(out, [&]() -> tarn::Result<tarn_schema> {
    TARN_TRY(const auto text, tarn::detail::require_input(columns, size, "columns"));
    TARN_TRY(auto fields, tarn::parse_schema(text, tarn::c_base_context().limits));
    return tarn_schema{{.fields = std::move(fields)}};
  });
}

void tarn_schema_free(tarn_schema* schema) { delete schema; }

tarn_error* tarn_predicate_parse(const char* sql, size_t size, const tarn_schema* schema,
                                 tarn_predicate** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_predicate> {
    TARN_TRY(const auto text, require_input(sql, size, "sql"));
    TARN_CHECK(require(schema, "schema"));
    TARN_TRY(auto predicate,
             tarn::parse_predicate(text, schema->schema.fields, tarn::c_base_context().limits));
    const std::uint32_t depth = depth_of(predicate);
    return tarn_predicate{std::move(predicate), depth};
  });
}

tarn_error* tarn_predicate_test(tarn_op op, const char* column, size_t column_size,
                                const tarn_value* literals, size_t count, tarn_predicate** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_predicate> {
    if (op < 0 || op >= TARN_OP_AND) return invalid("operator ", op, " does not test a column");
    TARN_TRY(const auto name, require_input(column, column_size, "column"));
    TARN_CHECK(check_operand_count(op, literals, count));
    tarn::Predicate test{c_ops[op], std::string(name)};
    for (const tarn_value& literal : std::span(literals, count)) {
      TARN_TRY(test.literals.emplace_back(), from_c_value(literal));
    }
    return tarn_predicate{std::move(test)};
  });
}

tarn_error* tarn_predicate_combine(tarn_op op, const tarn_predicate* const* operands, size_t count,
                                   tarn_predicate** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_predicate> {
    if (op < TARN_OP_AND || op > TARN_OP_OPAQUE) {
      return invalid("operator ", op, " does not combine predicates");
    }
    TARN_CHECK(check_operand_count(op, operands, count));
    tarn_predicate parent{{c_ops[op]}};
    for (const tarn_predicate* operand : std::span(operands, count)) {
      TARN_CHECK(require(operand, "an operand"));
      parent.predicate.children.push_back(operand->predicate);
      parent.depth = std::max(parent.depth, operand->depth + 1);
    }
    // Copying and freeing a predicate recurse, so the limit cannot wait until it is used.
    const std::uint32_t limit = tarn::c_base_context().limits.max_predicate_depth;
    if (parent.depth <= limit) return parent;
    return over_limit("the predicate's depth", parent.depth, "max_predicate_depth", limit);
  });
}

void tarn_predicate_free(tarn_predicate* predicate) { delete predicate; }

// NOLINTEND(misc-definitions-in-headers)
