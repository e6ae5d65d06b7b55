#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/types/detail/constant_test.hpp>
#include <tarn/types/detail/operand_parser.hpp>

//   function = (ARRAY_CONTAINS | ARRAYS_OVERLAP | ARRAY_CONTAINS_ALL) "(" column {"," literal} ")"
//   test     = operand [operator operand
//                      | IS [NOT] (NULL | NAN | TRUE | FALSE | DISTINCT FROM operand)
//                      | [NOT] IN "(" operand {"," operand} ")"
//                      | [NOT] BETWEEN operand AND operand
//                      | [NOT] LIKE literal]
//   operand  = column | literal

namespace tarn::inline v1::detail {

/// Takes one `function` or `test` from a lexer that it borrows.
class TestParser {
 public:
  TestParser(Lexer& in, std::span<const Field> schema)
      : in_(in), start_(in), operands_(in, schema) {}

  Result<Predicate> parse() {
    if (const auto name = in_.name(); name && in_.accept("(")) return array_test(*name);
    in_ = start_;
    TARN_TRY(const Operand subject, operands_.subject());
    // A symbol comes before any that is its prefix.
    constexpr std::pair<std::string_view, Op> symbols[] = {{"<=>", Op::null_safe_equal},
                                                           {"<=", Op::less_equal},
                                                           {">=", Op::greater_equal},
                                                           {"<>", Op::equal},
                                                           {"!=", Op::equal},
                                                           {"==", Op::equal},
                                                           {"=", Op::equal},
                                                           {"<", Op::less},
                                                           {">", Op::greater}};
    for (const auto& [symbol, op] : symbols) {
      if (in_.accept(symbol))
        return negate_if(symbol == "<>" || symbol == "!=", comparison(subject, op));
    }
    const bool is = in_.accept_keywords("IS");
    const bool negated = in_.accept_keywords("NOT");
    if (is) return negate_if(negated, is_test(subject));
    if (in_.accept_keywords("IN")) return negate_if(negated, in_list(subject));
    if (in_.accept_keywords("BETWEEN")) return negate_if(negated, between(subject));
    if (in_.accept_keywords("LIKE")) {
      TARN_TRY(Operand pattern, operands_.literal());
      return negate_if(negated, make(subject, Op::like, {std::move(pattern)}));
    }
    if (negated || !is_boolean(subject))
      return in_.expected("a comparison, IS, IN, BETWEEN or LIKE");
    return make(subject, Op::equal, {Operand{.literal = true}});
  }

 private:
  static bool is_boolean(const Operand& operand) {
    if (operand.is_column()) return operand.type->kind() == TypeKind::boolean;
    return operand.literal.is_null() || operand.literal.kind() == Value::Kind::boolean;
  }

  static Result<Predicate> negate_if(bool negated, Result<Predicate> test) {
    if (!negated || !test) return test;
    return !*std::move(test);
  }

  /// The operator that says the same with its operands swapped.
  static Op mirrored(Op op) {
    if (op == Op::less) return Op::greater;
    if (op == Op::greater) return Op::less;
    if (op == Op::less_equal) return Op::greater_equal;
    return op == Op::greater_equal ? Op::less_equal : op;
  }

  Result<Predicate> comparison(const Operand& subject, Op op) {
    TARN_TRY(const Operand other, operands_.counterpart(subject));
    return compare(subject, op, other);
  }

  Result<Predicate> is_test(const Operand& subject) {
    if (in_.accept_keywords("NULL")) return make(subject, Op::is_null, {});
    if (in_.accept_keywords("NAN")) return make(subject, Op::is_nan, {});
    if (in_.accept_keywords("DISTINCT FROM"))
      return negate_if(true, comparison(subject, Op::null_safe_equal));
    const bool truth = in_.accept_keywords("TRUE");
    if (!truth && !in_.accept_keywords("FALSE"))
      return in_.expected("NULL, NAN, TRUE, FALSE or DISTINCT FROM");
    return make(subject, Op::null_safe_equal, {Operand{.literal = truth}});
  }

  Result<Predicate> in_list(const Operand& subject) {
    TARN_CHECK(in_.expect("("));
    std::vector<Operand> items;
    do {
      TARN_TRY(Operand item, operands_.counterpart(subject));
      items.push_back(std::move(item));
    } while (in_.accept(","));
    TARN_CHECK(in_.expect(")"));
    if (subject.is_column()) return make(subject, Op::in, std::move(items));
    Predicate any{Op::any_of};
    for (const Operand& item : items) {
      TARN_TRY(Predicate equal, compare(subject, Op::equal, item));
      any.children.push_back(std::move(equal));
    }
    return any;
  }

  Result<Predicate> between(const Operand& subject) {
    TARN_TRY(const Operand low, operands_.counterpart(subject));
    if (!in_.accept_keywords("AND")) return in_.expected("AND");
    TARN_TRY(const Operand high, operands_.counterpart(subject));
    if (subject.is_column()) return make(subject, Op::between, {low, high});
    TARN_TRY(Predicate from, compare(subject, Op::greater_equal, low));
    TARN_TRY(Predicate to, compare(subject, Op::less_equal, high));
    return std::move(from) && std::move(to);
  }

  Result<Predicate> array_test(std::string_view function) {
    const bool one = equal_ignoring_case(function, "ARRAY_CONTAINS");
    const bool all = equal_ignoring_case(function, "ARRAY_CONTAINS_ALL");
    if (!one && !all && !equal_ignoring_case(function, "ARRAYS_OVERLAP")) {
      return start_.fault("there is no function ", quote(function));
    }
    TARN_TRY(Operand array, operands_.column());
    if (array.type->kind() != TypeKind::array) {
      return start_.fault("there is no ARRAY column ", quote(array.column));
    }
    TARN_CHECK(in_.expect(","));
    std::vector<Operand> items;
    do {
      TARN_TRY(Operand item, operands_.literal());
      items.push_back(std::move(item));
    } while (!one && in_.accept(","));
    TARN_CHECK(in_.expect(")"));
    // The literals are checked as those of an IN on one element.
    array.type = DataType(array.type->children()[0].type);
    TARN_TRY(Predicate test, make(array, Op::in, std::move(items)));
    test.op = all ? Op::array_contains_all : Op::arrays_overlap;
    return test;
  }

  Result<Predicate> compare(const Operand& left, Op op, const Operand& right) const {
    return right.is_column() ? make(right, mirrored(op), {left}) : make(left, op, {right});
  }

  /// Checks the literals against a column, or settles a test of a literal.
  Result<Predicate> make(const Operand& subject, Op op, std::vector<Operand> literals) const {
    Predicate test{.op = op, .column = subject.column, .path = subject.path};
    for (Operand& operand : literals) test.literals.push_back(std::move(operand.literal));
    if (!subject.is_column()) {
      auto constant = fold_constant(subject.literal, test);
      if (!constant) return start_.fault(constant.error().message());
      return constant;
    }
    const auto bound = ComparisonBinder(*subject.type, FloatOrder::paimon).bind(test, false);
    if (!bound) return start_.fault("column ", quote(test.column), ": ", bound.error().message());
    const auto is_zoned = [](const Operand& operand) { return operand.has_zone_offset; };
    if (subject.type->kind() != TypeKind::timestamp_ltz &&
        std::any_of(literals.begin(), literals.end(), is_zoned)) {
      return start_.fault("column ", quote(test.column), " has no time zone; leave out the offset");
    }
    return test;
  }

  Lexer& in_;
  Lexer start_;
  OperandParser operands_;
};

}  // namespace tarn::inline v1::detail
