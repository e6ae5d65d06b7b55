#pragma once

#include <limits>
#include <utility>
#include <vector>

#include <tarn/core/context.hpp>
#include <tarn/types/column_filter.hpp>
#include <tarn/types/convert.hpp>
#include <tarn/types/predicate.hpp>

namespace tarn::inline v1::detail {

constexpr bool is_array_test(Op op) {
  return op == Op::arrays_overlap || op == Op::array_contains_all;
}

/// Turns one comparison on a column into the values for which it is TRUE.
class ComparisonBinder {
 public:
  ComparisonBinder(const DataType& type, FloatOrder order)
      : type_(type), order_(type.is_floating() ? order : FloatOrder::paimon) {}

  /// A literal that the type cannot be compared with is `ErrorCode::unsupported`.
  Result<ColumnFilter> bind(const Predicate& test, bool negated) const {
    TARN_CHECK(check_arity(test));
    const std::vector<Value>& literals = test.literals;
    switch (test.op) {
      case Op::is_null:
        return null_test(negated);
      case Op::is_nan:
        if (!type_.is_floating()) return unsupported("only FLOAT and DOUBLE can be NaN");
        return outcome(KeyRange{of(nan), KeyRange::after(of(nan), type_)}, negated);
      case Op::in:
        return bind_in(literals, negated);
      case Op::between: {
        std::vector<ColumnFilter> bounds(2);
        TARN_TRY(bounds[0], compare(Op::greater_equal, literals[0], negated));
        TARN_TRY(bounds[1], compare(Op::less_equal, literals[1], negated));
        return ColumnFilter::combine(std::move(bounds), /*all=*/!negated);
      }
      case Op::null_safe_equal: {
        if (literals[0].is_null()) return null_test(negated);
        TARN_TRY(const ColumnFilter equal, compare(Op::equal, literals[0], negated));
        return ColumnFilter(equal.ranges(), /*matches_null=*/negated);
      }
      case Op::starts_with:
      case Op::ends_with:
      case Op::contains:
      case Op::like:
        return bind_pattern(test.op, literals[0], negated);
      default:
        return compare(test.op, literals[0], negated);
    }
  }

  /// The keys that the host takes as equal to `key` when it sorts.
  KeyRange ties_of(Key key) const {
    if (order_ != FloatOrder::paimon && (key == of(0.0) || key == of(-0.0))) {
      return {of(-0.0), KeyRange::after(of(0.0), type_)};
    }
    Key next = KeyRange::after(key, type_);
    return {std::move(key), std::move(next)};
  }

 private:
  static constexpr double nan = std::numeric_limits<double>::quiet_NaN();

  static Status check_arity(const Predicate& test) {
    const std::size_t wanted = test.op == Op::between ? 2 : test.op < Op::between ? 1 : 0;
    if (test.op == Op::in || test.literals.size() == wanted) return {};
    return invalid("the operator takes ", wanted, " literals, not ", test.literals.size());
  }

  static ColumnFilter null_test(bool negated) {
    return ColumnFilter(negated ? KeyRanges::all() : KeyRanges(), /*matches_null=*/!negated);
  }

  static ColumnFilter outcome(KeyRanges true_keys, bool negated) {
    return ColumnFilter(negated ? true_keys.complement() : std::move(true_keys));
  }

  Key of(double value) const {
    const bool narrow = type_.kind() == TypeKind::float32;
    return Key(narrow ? Datum::of_float(static_cast<float>(value)) : Datum::of_double(value));
  }

  /// The keys for which `op` with non-null `literal` is true.
  Result<KeyRange> true_keys(Op op, const Value& literal) const {
    auto location = locate(literal, type_);
    if (!location) return unsupported(not_a_value_of(literal, type_).message());
    const bool ieee = order_ == FloatOrder::ieee;
    if (ieee && location->floor == of(nan)) return KeyRange{Key(), Key()};

    KeyRange equal = ties_of(std::move(location->floor));
    if (equal.to > Key::highest()) equal.to = Key::highest();
    if (!location->exact) equal.from = equal.to;
    switch (op) {
      case Op::less:
        return KeyRange{Key::lowest(), std::move(equal.from)};
      case Op::less_equal:
        return KeyRange{Key::lowest(), std::move(equal.to)};
      case Op::greater:
        return KeyRange{std::move(equal.to), ieee ? of(nan) : Key::highest()};
      case Op::greater_equal:
        return KeyRange{std::move(equal.from), ieee ? of(nan) : Key::highest()};
      default:
        return equal;
    }
  }

  Result<ColumnFilter> compare(Op op, const Value& literal, bool negated) const {
    if (literal.is_null()) return ColumnFilter();
    TARN_TRY(KeyRange keys, true_keys(op, literal));
    return outcome(std::move(keys), negated);
  }

  Result<ColumnFilter> bind_in(const std::vector<Value>& literals, bool negated) const {
    std::vector<KeyRange> keys;
    keys.reserve(literals.size());
    for (const Value& literal : literals) {
      if (literal.is_null()) continue;
      TARN_TRY(KeyRange equal, true_keys(Op::equal, literal));
      keys.push_back(std::move(equal));
    }
    // With a NULL in the list, IN is never FALSE. With nothing in it, it is FALSE even for NULL.
    if (negated && keys.size() != literals.size()) return ColumnFilter();
    if (negated && literals.empty()) return ColumnFilter(KeyRanges::all(), /*matches_null=*/true);
    return outcome(KeyRanges(std::move(keys)), negated);
  }

  Result<ColumnFilter> bind_pattern(Op op, const Value& literal, bool negated) const {
    if (!type_.is_text()) return unsupported("only text can match a pattern");
    if (literal.is_null()) return ColumnFilter();
    if (literal.kind() != Value::Kind::string) return unsupported("a pattern must be a string");
    if (op != Op::like) {
      return ColumnFilter::of_pattern(
          Pattern::around(literal.text(), op != Op::starts_with, op != Op::ends_with), negated);
    }
    TARN_TRY(Pattern pattern, Pattern::like(literal.text()));
    return ColumnFilter::of_pattern(std::move(pattern), negated);
  }

  const DataType& type_;
  FloatOrder order_;
};

}  // namespace tarn::inline v1::detail
