#pragma once

#include <cmath>
#include <compare>
#include <optional>
#include <string_view>

#include <tarn/core/context.hpp>
#include <tarn/core/text.hpp>
#include <tarn/types/predicate.hpp>

namespace tarn::test {

/// A plain scan. It evaluates a predicate on one integer, double or string, straight from SQL's
/// rules, and shares nothing with tarn's binding. No answer stands for NULL.
class Oracle {
 public:
  using Truth = std::optional<bool>;

  explicit Oracle(FloatOrder order) : order_(order) {}

  std::partial_ordering compare(const Value& a, const Value& b) const {
    if (a.kind() == Value::Kind::string) return a.text() <=> b.text();
    if (a.kind() == Value::Kind::integer && b.kind() == Value::Kind::integer)
      return a.number() <=> b.number();
    const double x =
        a.kind() == Value::Kind::integer ? static_cast<double>(a.number()) : a.floating();
    const double y = b.floating();
    if (order_ != FloatOrder::ieee && (std::isnan(x) || std::isnan(y)))
      return std::isnan(x) <=> std::isnan(y);
    if (order_ == FloatOrder::paimon && x == y) return std::signbit(y) <=> std::signbit(x);
    return x <=> y;
  }

  Truth evaluate(const Predicate& predicate, const Value& value) const {
    const auto& literals = predicate.literals;
    Truth truth = predicate.op == Op::all_of;
    switch (predicate.op) {
      case Op::all_of:
      case Op::any_of:
        for (const Predicate& child : predicate.children)
          truth = join(predicate.op == Op::all_of, truth, evaluate(child, value));
        return truth;
      case Op::negation:
        truth = evaluate(predicate.children[0], value);
        return truth ? Truth(!*truth) : truth;
      case Op::in:
        for (const Value& literal : literals)
          truth = join(false, truth, test(Op::equal, value, literal));
        return truth;
      case Op::between:
        return join(true, test(Op::greater_equal, value, literals[0]),
                    test(Op::less_equal, value, literals[1]));
      case Op::is_null:
        return value.is_null();
      case Op::null_safe_equal:
        return test(Op::equal, value, literals[0])
            .value_or(value.is_null() && literals[0].is_null());
      default:
        return test(predicate.op, value, literals[0]);
    }
  }

 private:
  static Truth join(bool all, Truth a, Truth b) {
    if (a == !all || b == !all) return !all;
    return a && b ? Truth(all) : std::nullopt;
  }

  static bool like(std::string_view text, std::string_view pattern) {
    if (pattern.empty()) return text.empty();
    if (pattern[0] == '%' && like(text, pattern.substr(1))) return true;
    if (text.empty()) return false;
    const std::size_t character = detail::first_code_point(text).size;
    if (pattern[0] == '%') return like(text.substr(character), pattern);
    if (pattern[0] == '_') return like(text.substr(character), pattern.substr(1));
    return text[0] == pattern[0] && like(text.substr(1), pattern.substr(1));
  }

  Truth test(Op op, const Value& value, const Value& literal) const {
    if (value.is_null() || literal.is_null()) return std::nullopt;
    switch (op) {
      case Op::starts_with:
        return value.text().starts_with(literal.text());
      case Op::ends_with:
        return value.text().ends_with(literal.text());
      case Op::contains:
        return value.text().find(literal.text()) != std::string::npos;
      case Op::like:
        return like(value.text(), literal.text());
      case Op::less:
        return std::is_lt(compare(value, literal));
      case Op::less_equal:
        return std::is_lteq(compare(value, literal));
      case Op::greater:
        return std::is_gt(compare(value, literal));
      case Op::greater_equal:
        return std::is_gteq(compare(value, literal));
      default:
        return std::is_eq(compare(value, literal));
    }
  }

  FloatOrder order_;
};

}  // namespace tarn::test
