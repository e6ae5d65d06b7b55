#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/types/detail/comparison.hpp>
#include <tarn/types/detail/lexer.hpp>

//   any     = all {OR all}
//   all     = term {AND term}
//   term    = NOT term | "(" any ")" | TRUE | FALSE | column test
//           | (ARRAY_CONTAINS | ARRAYS_OVERLAP | ARRAY_CONTAINS_ALL) "(" name {"," literal} ")"
//   column  = name ["[" string "]"]
//   test    = operator literal | IS [NOT] (NULL | NAN)
//           | [NOT] (IN "(" literal {"," literal} ")" | BETWEEN literal AND literal | LIKE literal)

namespace tarn::inline v1 {
namespace detail {

class PredicateParser {
 public:
  PredicateParser(std::string_view text, std::span<const Field> schema, const Limits& limits)
      : in_(text, "predicate"), schema_(schema), limits_(limits) {}

  Result<Predicate> parse() {
    TARN_TRY(Predicate predicate, chain(Op::any_of, 0));
    if (!in_.at_end()) return in_.expected("AND, OR or the end");
    return predicate;
  }

 private:
  Result<Predicate> chain(Op op, std::uint32_t depth) {
    Predicate group{op};
    do {
      TARN_TRY(Predicate part, op == Op::any_of ? chain(Op::all_of, depth) : term(depth));
      group.children.push_back(std::move(part));
    } while (in_.accept_keywords(op == Op::any_of ? "OR" : "AND"));
    return group.children.size() == 1 ? std::move(group.children[0]) : std::move(group);
  }

  Result<Predicate> term(std::uint32_t depth) {
    if (const std::uint32_t limit = limits_.max_predicate_depth; depth > limit) {
      return over_limit("the predicate's depth", depth, "max_predicate_depth", limit);
    }
    if (in_.accept_keywords("NOT")) {
      TARN_TRY(Predicate operand, term(depth + 1));
      return !std::move(operand);
    }
    if (in_.accept("(")) {
      TARN_TRY(Predicate inner, chain(Op::any_of, depth + 1));
      TARN_CHECK(in_.expect(")"));
      return inner;
    }
    if (in_.accept_keywords("TRUE")) return Predicate::all_of({});
    if (in_.accept_keywords("FALSE")) return Predicate::any_of({});
    return column_test();
  }

  // Not inlined, to keep its locals out of the recursion above.
  [[gnu::noinline]] Result<Predicate> column_test() {
    const Lexer start = in_;
    Predicate test;
    TARN_TRY(test.column, in_.name());
    if (in_.accept("(")) return array_test(test.column, start);
    if (in_.accept("[")) {
      TARN_TRY(const std::string key, in_.next_is("'") ? in_.quoted('\'') : in_.name());
      TARN_CHECK(in_.expect("]"));
      test.column = map_key_column(test.column, key);
    }
    const DataType* type = find_column_type(schema_, test.column);
    if (!type) return start.fault("there is no column ", quote(test.column));

    TARN_TRY(const bool negated, operation(test));
    TARN_CHECK(check_literals(test, *type, start));
    return negated ? !std::move(test) : std::move(test);
  }

  Result<Predicate> array_test(std::string_view function, const Lexer& start) {
    const bool one = equal_ignoring_case(function, "ARRAY_CONTAINS");
    const bool all = equal_ignoring_case(function, "ARRAY_CONTAINS_ALL");
    if (!one && !all && !equal_ignoring_case(function, "ARRAYS_OVERLAP")) {
      return start.fault("there is no function ", quote(function));
    }
    Predicate test{Op::in};
    TARN_TRY(test.column, in_.name());
    const DataType* type = find_column_type(schema_, test.column);
    if (!type || type->kind() != TypeKind::array) {
      return start.fault("there is no ARRAY column ", quote(test.column));
    }
    TARN_CHECK(in_.expect(","));
    do {
      TARN_CHECK(add_literal(test));
    } while (!one && in_.accept(","));
    TARN_CHECK(in_.expect(")"));
    TARN_CHECK(check_literals(test, type->children()[0].type, start));
    test.op = all ? Op::array_contains_all : Op::arrays_overlap;
    return test;
  }

  static Status check_literals(const Predicate& test, const DataType& type, const Lexer& start) {
    const auto bound = ComparisonBinder(type, FloatOrder::paimon).bind(test, /*negated=*/false);
    if (bound) return {};
    return start.fault("column ", quote(test.column), ": ", bound.error().message());
  }

  /// Fills in the operator and literals of `test`, and says whether it is negated.
  Result<bool> operation(Predicate& test) {
    // A symbol comes before any that is its prefix.
    constexpr std::pair<std::string_view, Op> symbols[] = {{"<=>", Op::null_safe_equal},
                                                           {"<=", Op::less_equal},
                                                           {">=", Op::greater_equal},
                                                           {"<>", Op::equal},
                                                           {"!=", Op::equal},
                                                           {"=", Op::equal},
                                                           {"<", Op::less},
                                                           {">", Op::greater}};
    for (const auto& [symbol, op] : symbols) {
      if (!in_.accept(symbol)) continue;
      test.op = op;
      TARN_CHECK(add_literal(test));
      return op == Op::equal && symbol != "=";
    }
    const bool is = in_.accept_keywords("IS");
    const bool negated = in_.accept_keywords("NOT");
    if (is) {
      test.op = in_.accept_keywords("NAN") ? Op::is_nan : Op::is_null;
      if (test.op == Op::is_null && !in_.accept_keywords("NULL"))
        return in_.expected("NULL or NAN");
    } else if (in_.accept_keywords("IN")) {
      test.op = Op::in;
      TARN_CHECK(in_.expect("("));
      do {
        TARN_CHECK(add_literal(test));
      } while (in_.accept(","));
      TARN_CHECK(in_.expect(")"));
    } else if (in_.accept_keywords("BETWEEN")) {
      test.op = Op::between;
      TARN_CHECK(add_literal(test));
      if (!in_.accept_keywords("AND")) return in_.expected("AND");
      TARN_CHECK(add_literal(test));
    } else if (in_.accept_keywords("LIKE")) {
      test.op = Op::like;
      TARN_CHECK(add_literal(test));
    } else {
      return in_.expected("a comparison, IS, IN, BETWEEN or LIKE");
    }
    return negated;
  }

  Status add_literal(Predicate& test) {
    TARN_TRY(Value value, literal());
    test.literals.push_back(std::move(value));
    return {};
  }

  Result<Value> literal() {
    const Lexer start = in_;
    if (in_.accept_keywords("NULL")) return Value();
    if (in_.accept_keywords("TRUE")) return Value(true);
    if (in_.accept_keywords("FALSE")) return Value(false);
    if (const auto number = in_.accept_number()) {
      if (!Numeral::parse(*number)) return start.fault(quote(*number), " is not a number");
      return Value::numeral(*number);
    }
    const bool hex = in_.accept_keywords("X");
    if (!in_.next_is("'")) return start.expected("a number, a string in single quotes, or NULL");
    TARN_TRY(std::string text, in_.quoted('\''));
    if (!hex) return Value(std::move(text));
    const auto bytes = from_hex(text);
    if (!bytes) return start.fault(bytes.error().message());
    return Value::binary(*bytes);
  }

  Lexer in_;
  std::span<const Field> schema_;
  Limits limits_;
};

}  // namespace detail

/// Reads a SQL condition such as `id BETWEEN 1 AND 9 AND name NOT LIKE 'a%'`. A column that
/// `schema` lacks, or a literal that its column cannot interpret, is an error.
inline Result<Predicate> parse_predicate(std::string_view text, std::span<const Field> schema,
                                         const Limits& limits = {}) {
  return detail::PredicateParser(text, schema, limits).parse();
}

}  // namespace tarn::inline v1
