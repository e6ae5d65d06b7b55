#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include <tarn/types/detail/test_parser.hpp>

//   any  = all {OR all}
//   all  = term {AND term}
//   term = NOT term | ("(" any ")" | function | test) [IS [NOT] (TRUE | FALSE)]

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
    const bool is_group = in_.accept("(");
    TARN_TRY(Predicate condition, is_group ? chain(Op::any_of, depth + 1) : test());
    if (is_group) TARN_CHECK(in_.expect(")"));
    accept_truth_test(condition);
    return condition;
  }

  // These two are not inlined, to keep their locals out of the recursion above.
  [[gnu::noinline]] Result<Predicate> test() { return TestParser(in_, schema_).parse(); }

  [[gnu::noinline]] void accept_truth_test(Predicate& condition) {
    Lexer ahead = in_;
    if (!ahead.accept_keywords("IS")) return;
    const bool negated = ahead.accept_keywords("NOT");
    const bool truth = ahead.accept_keywords("TRUE");
    if (!truth && !ahead.accept_keywords("FALSE")) return;
    in_ = ahead;
    condition = Predicate::is_true(truth ? std::move(condition) : !std::move(condition));
    if (negated) condition = !std::move(condition);
  }

  Lexer in_;
  std::span<const Field> schema_;
  Limits limits_;
};

}  // namespace detail

/// Reads a SQL condition such as `id BETWEEN 1 AND 9 AND addr.town NOT LIKE 'a%'`. A column that
/// `schema` lacks, or a literal that its column cannot interpret, is an error.
inline Result<Predicate> parse_predicate(std::string_view text, std::span<const Field> schema,
                                         const Limits& limits = {}) {
  return detail::PredicateParser(text, schema, limits).parse();
}

}  // namespace tarn::inline v1
