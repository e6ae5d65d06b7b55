#pragma once

#include <cstddef>
#include <optional>

#include <tarn/types/detail/comparison.hpp>

// Tests of a literal, such as `1 = 1`. The literal is taken as the value of a column, so that it
// compares as a column would.

namespace tarn::inline v1::detail {

/// One that holds `number` exactly, if a DECIMAL can.
inline DataType type_for_number(const Value& number) {
  constexpr int max_precision = 38;
  for (int scale = 0; scale <= max_precision; ++scale) {
    DataType type = types::decimal(max_precision, scale);
    if (to_key(number, type)) return type;
  }
  return types::float64();
}

/// A string can spell any type, so the first literal that is not a string decides.
inline DataType type_for_constant(const Value& subject, const Predicate& test) {
  for (std::size_t i = 0; i <= test.literals.size(); ++i) {
    switch ((i == 0 ? subject : test.literals[i - 1]).kind()) {
      case Value::Kind::null:
      case Value::Kind::string:
        continue;
      case Value::Kind::boolean:
        return types::boolean();
      case Value::Kind::binary:
        return types::bytes();
      case Value::Kind::time:
        return types::time(3);
      case Value::Kind::timestamp:
        return types::timestamp_ltz(9);
      default:
        return type_for_number(subject);
    }
  }
  return types::string();
}

/// The constant that `test` is, with `subject` in place of its column: TRUE, FALSE or NULL.
inline Result<Predicate> fold_constant(const Value& subject, const Predicate& test) {
  const DataType type = test.op == Op::is_nan ? types::float64() : type_for_constant(subject, test);
  std::optional<Key> key;
  if (!subject.is_null()) {
    TARN_TRY(key, to_key(subject, type));
  }
  for (const bool negated : {false, true}) {
    TARN_TRY(const auto values,
             ComparisonBinder(type, FloatOrder::zeros_equal).bind(test, negated));
    if (key ? values.matches(*key) : values.matches_null()) {
      return Predicate{negated ? Op::any_of : Op::all_of};
    }
  }
  return Predicate{Op::null};
}

}  // namespace tarn::inline v1::detail
