#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/types/detail/column_path.hpp>
#include <tarn/types/detail/lexer.hpp>

//   column  = name {"." name | "[" (name | literal) "]"}
//   literal = NULL | TRUE | FALSE | number | [X | DATE | TIME | TIMESTAMP] string
//
// No word is reserved, so the schema and the next token tell a column from a literal.

namespace tarn::inline v1::detail {

/// One side of a comparison.
struct Operand {
  std::optional<DataType> type{};  ///< Nothing for a literal.
  std::string column{};
  std::vector<Value> path{};
  Value literal{};
  bool has_zone_offset = false;

  bool is_column() const { return type.has_value(); }
};

/// Takes operands from a lexer that it borrows.
class OperandParser {
 public:
  OperandParser(Lexer& in, std::span<const Field> schema) : in_(in), schema_(schema) {}

  /// The start of a test, where a column named `null` or `1` hides the literal.
  Result<Operand> subject() {
    const Lexer start = in_;
    if (at_lone_boolean()) return literal();
    Result<Operand> named = column();
    if (named && !in_.next_is("'")) return named;
    if (!at_literal(start)) return named;
    in_ = start;
    return literal();
  }

  /// What `subject` is compared with. At most one of the two is a column.
  Result<Operand> counterpart(const Operand& subject) {
    if (at_literal(in_)) return literal();
    if (!subject.is_column()) return column();
    const Lexer start = in_;
    if (column())
      return start.fault("two columns cannot be compared; a string goes in single quotes");
    in_ = start;
    return literal();
  }

  Result<Operand> column() {
    const Lexer start = in_;
    Operand out;
    TARN_TRY(out.column, in_.name());
    const DataType* type = find_column_type(schema_, out.column);
    while (in_.next_is(".") || in_.next_is("[")) {
      const bool is_subscript = in_.next_is("[");
      TARN_TRY(Value name, is_subscript ? subscript() : member());
      if (out.path.empty() && extend_name(out.column, type, name, is_subscript)) continue;
      if (!type) break;
      const auto step = step_into(*type, name, FloatOrder::paimon);
      if (!step) return start.fault("column ", quote(out.column), ": ", step.error().message());
      type = &step->to->type;
      out.path.push_back(std::move(name));
    }
    if (!type) {
      return start.fault("there is no column ", quote(out.column),
                         start.next_is("\"") ? "; a string goes in single quotes" : "");
    }
    out.type = *type;
    return out;
  }

  Result<Operand> literal() {
    const Lexer start = in_;
    if (in_.accept_keywords("NULL")) return Operand{};
    if (in_.accept_keywords("TRUE")) return Operand{.literal = true};
    if (in_.accept_keywords("FALSE")) return Operand{.literal = false};
    if (const auto number = in_.accept_number()) {
      if (!Numeral::parse(*number)) return start.fault(quote(*number), " is not a number");
      return Operand{.literal = Value::numeral(*number)};
    }
    const std::optional<TypeKind> kind = accept_prefix(in_);
    if (!in_.next_is("'")) return start.expected("a number, a string in single quotes, or NULL");
    TARN_TRY(std::string text, in_.quoted('\''));
    if (!kind) return Operand{.literal = std::move(text)};
    auto value = typed_value(text, *kind);
    if (!value) return start.fault(value.error().message());
    return Operand{.literal = *std::move(value), .has_zone_offset = has_zone_offset(text)};
  }

 private:
  /// The words that give a type to the string after them.
  static std::optional<TypeKind> accept_prefix(Lexer& in) {
    constexpr std::pair<std::string_view, TypeKind> prefixes[] = {
        {"X", TypeKind::varbinary},
        {"DATE", TypeKind::date},
        {"TIME", TypeKind::time},
        {"TIMESTAMP_NTZ", TypeKind::timestamp},
        {"TIMESTAMP WITHOUT TIME ZONE", TypeKind::timestamp},
        {"TIMESTAMP_LTZ", TypeKind::timestamp_ltz},
        {"TIMESTAMPTZ", TypeKind::timestamp_ltz},
        {"TIMESTAMP WITH TIME ZONE", TypeKind::timestamp_ltz},
        {"TIMESTAMP WITH LOCAL TIME ZONE", TypeKind::timestamp_ltz},
        {"TIMESTAMP", TypeKind::timestamp_ltz}};  // as in Spark, it may have an offset
    for (const auto& [words, kind] : prefixes) {
      if (in.accept_keywords(words)) return kind;
    }
    return std::nullopt;
  }

  static Result<Value> typed_value(const std::string& text, TypeKind kind) {
    if (kind == TypeKind::varbinary) {
      TARN_TRY(const auto bytes, from_hex(text));
      return Value::binary(bytes);
    }
    if (kind == TypeKind::time) {
      const auto nanos = parse_time(text);
      if (!nanos || !nanos->exact) return not_a_value_of(text, types::time(9));
      return Value::time(static_cast<std::int64_t>(nanos->number));
    }
    TARN_TRY(const Key key, to_key(text, DataType(kind, 9)));
    if (kind == TypeKind::date) return Value::date(static_cast<std::int32_t>(key.number));
    return Value::timestamp(key.view().millis(), key.view().nanos_of_milli());
  }

  /// A word such as `1st` is left for a column.
  static bool at_literal(Lexer in) {
    if (const auto number = in.accept_number()) return Numeral::parse(*number).has_value();
    if (accept_prefix(in)) return in.next_is("'");
    return in.next_is("'") || in.accept_keywords("NULL") || in.accept_keywords("TRUE") ||
           in.accept_keywords("FALSE");
  }

  /// A whole condition that is TRUE or FALSE is the constant, whatever the columns are called.
  bool at_lone_boolean() const {
    Lexer in = in_;
    if (!in.accept_keywords("TRUE") && !in.accept_keywords("FALSE")) return false;
    return in.at_end() || in.next_is(")") || in.accept_keywords("AND") || in.accept_keywords("OR");
  }

  Result<Value> member() {
    TARN_CHECK(in_.expect("."));
    TARN_TRY(std::string name, in_.name());
    return Value(std::move(name));
  }

  /// A lone word is text, as in Paimon's `m[key]`.
  Result<Value> subscript() {
    TARN_CHECK(in_.expect("["));
    const Lexer start = in_;
    if (auto word = in_.name(); word && in_.accept("]")) return Value(*std::move(word));
    in_ = start;
    TARN_TRY(Operand key, literal());
    TARN_CHECK(in_.expect("]"));
    return std::move(key.literal);
  }

  /// Makes `part` a part of the column's own name, if it is one: `m[k]` is the name that indexes
  /// give a key, and `a.b` may be a column where `a` has no member `b`.
  bool extend_name(std::string& column, const DataType*& type, const Value& part,
                   bool is_subscript) const {
    if (part.kind() != Value::Kind::string) return false;
    if (!is_subscript) {
      if (type && step_into(*type, part, FloatOrder::paimon)) return false;
      column.append(".").append(part.text());
      const Field* field = find_field(schema_, column);
      type = field ? &field->type : nullptr;
      return true;
    }
    std::string name = map_key_column(column, part.text());
    const Field* holder = find_holder(schema_, name);
    if (!holder || (holder->name != name && holder->name != column)) return false;
    column = std::move(name);
    type = find_column_type(schema_, column);
    return true;
  }

  Lexer& in_;
  std::span<const Field> schema_;
};

}  // namespace tarn::inline v1::detail
