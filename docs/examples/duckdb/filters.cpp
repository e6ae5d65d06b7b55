#include "filters.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>

#include "values.hpp"

namespace tarn_duckdb {
namespace {

using duckdb::BoundFunctionExpression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using tarn::Predicate;

bool is_collated(const LogicalType& type) {
  return type.id() == LogicalTypeId::VARCHAR && !duckdb::StringType::GetCollation(type).empty();
}

bool is_exact_number(const LogicalType& type) {
  return type.id() == LogicalTypeId::DECIMAL ||
         (type.IsIntegral() && type.id() != LogicalTypeId::UHUGEINT);
}

int scale_of(const LogicalType& type) {
  return type.id() == LogicalTypeId::DECIMAL ? duckdb::DecimalType::GetScale(type) : 0;
}

std::optional<tarn::Value> literal_of(const Expression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) return std::nullopt;
  const Value& value = expression.Cast<duckdb::BoundConstantExpression>().GetValue();
  const LogicalType& type = value.type();
  if (value.IsNull()) return tarn::Value();
  if (is_collated(type)) return std::nullopt;
  if (is_exact_number(type)) return tarn::Value::decimal(unscaled(value), scale_of(type));
  if (const auto nanos = nanos_of(value)) {
    // The infinities also stand for stored times that are out of DuckDB's range.
    if (!duckdb::timestamp_t(value.GetValueUnsafe<std::int64_t>()).IsFinite()) return std::nullopt;
    const tarn::Datum instant(*nanos);
    return tarn::Value::timestamp(instant.millis(), instant.nanos_of_milli());
  }
  switch (type.id()) {
    case LogicalTypeId::BOOLEAN:
      return tarn::Value(duckdb::BooleanValue::Get(value));
    case LogicalTypeId::FLOAT:
      return tarn::Value(double{duckdb::FloatValue::Get(value)});
    case LogicalTypeId::DOUBLE:
      return tarn::Value(duckdb::DoubleValue::Get(value));
    case LogicalTypeId::VARCHAR:
      return tarn::Value(duckdb::StringValue::Get(value));
    case LogicalTypeId::BLOB:
      return tarn::Value::binary(tarn::as_bytes(duckdb::StringValue::Get(value)));
    case LogicalTypeId::DATE:
      return tarn::Value::date(duckdb::DateValue::Get(value).days);
    case LogicalTypeId::TIME:
      return tarn::Value::time(duckdb::TimeValue::Get(value).value * 1000);
    default:
      return std::nullopt;
  }
}

/// The call, if `expression` calls one of these functions with two arguments.
const BoundFunctionExpression* call_of(const Expression& expression,
                                       std::initializer_list<const char*> names) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return nullptr;
  const auto& call = expression.Cast<BoundFunctionExpression>();
  for (const char* name : names) {
    if (call.GetChildren().size() == 2 && call.Function().GetName() == name) return &call;
  }
  return nullptr;
}

/// In tarn's LIKE a backslash escapes, and in DuckDB's it is an ordinary character.
std::string like_pattern(const std::string& pattern) {
  return duckdb::StringUtil::Replace(pattern, "\\", "\\\\");
}

/// Gives predicates with the same TRUE, FALSE and NULL as the expressions, or nothing. A collation
/// or a time zone shows as a function or a cast around the column, so such tests stay with DuckDB.
class Translator {
 public:
  explicit Translator(const ColumnFinder& find_column) : find_column_(find_column) {}

  /// Here only TRUE matters, so it may give a predicate that passes more rows.
  Predicate weaken(const Expression& filter, bool is_optional, Translation& notes) const {
    if (const auto inner = duckdb::ExpressionFilter::GetOptionalFilterChild(filter))
      return weaken(*inner, /*is_optional=*/true, notes);
    if (filter.GetExpressionClass() == ExpressionClass::BOUND_CONJUNCTION) {
      const bool is_and = filter.GetExpressionType() == ExpressionType::CONJUNCTION_AND;
      std::vector<Predicate> parts;
      for (const auto& child : filter.Cast<duckdb::BoundConjunctionExpression>().GetChildren())
        parts.push_back(weaken(*child, is_optional, notes));
      const bool had_true = std::erase(parts, Predicate()) != 0;
      if (is_and) return Predicate::all_of(std::move(parts));
      return had_true ? Predicate() : Predicate::any_of(std::move(parts));
    }
    // Where a list lacks the value but holds a NULL, DuckDB gives FALSE and tarn gives NULL.
    if (const auto* call = call_of(filter, {"list_contains", "array_contains", "list_has"})) {
      if (const auto test = test_of(*call)) return test->column.array_contains(test->literal);
    }
    if (auto predicate = exactly(filter)) return *std::move(predicate);
    notes.is_exact &= is_optional;
    notes.lacks_optional_part |= is_optional;
    return {};
  }

 private:
  struct Test {
    tarn::Column column;
    tarn::Value literal;
  };

  std::optional<tarn::Column> column_of(const Expression& expression) const {
    using Cast = duckdb::BoundCastExpression;
    if (is_collated(expression.GetReturnType())) return std::nullopt;
    if (const tarn::Field* field = find_column_(expression)) return tarn::Column(field->name);
    if (Cast::IsCast(expression)) {
      // tarn compares numbers by their exact values, so a cast that keeps those makes no odds.
      const Expression& inner = Cast::Child(expression.Cast<BoundFunctionExpression>());
      const LogicalType& from = inner.GetReturnType();
      const LogicalType& to = expression.GetReturnType();
      std::uint8_t from_width = 0, from_scale = 0, to_width = 0, to_scale = 0;
      const bool keeps_values = is_exact_number(from) && is_exact_number(to) && !to.IsUnsigned() &&
                                from.GetDecimalProperties(from_width, from_scale) &&
                                to.GetDecimalProperties(to_width, to_scale) &&
                                to_scale >= from_scale &&
                                to_width - to_scale >= from_width - from_scale;
      return keeps_values ? column_of(inner) : std::nullopt;
    }
    if (const auto* call = call_of(expression, {"map_extract_value"})) {
      const auto key = test_of(*call);
      if (key && key->literal.kind() == tarn::Value::Kind::string)
        return key->column.at(key->literal);
    }
    return std::nullopt;
  }

  std::optional<Test> test_of(const Expression& operand, const Expression& constant) const {
    auto column = column_of(operand);
    auto literal = literal_of(constant);
    if (!column || !literal) return std::nullopt;
    return Test{*std::move(column), *std::move(literal)};
  }

  std::optional<Test> test_of(const BoundFunctionExpression& call) const {
    return test_of(*call.GetChildren()[0], *call.GetChildren()[1]);
  }

  std::optional<Predicate> exactly(const Expression& expression) const {
    const ExpressionType type = expression.GetExpressionType();
    if (duckdb::BoundComparisonExpression::IsComparison(expression)) {
      const auto& sides = expression.Cast<BoundFunctionExpression>().GetChildren();
      if (auto test = compare(*sides[0], type, *sides[1])) return test;
      return compare(*sides[1], duckdb::FlipComparisonExpression(type), *sides[0]);
    }
    switch (expression.GetExpressionClass()) {
      case ExpressionClass::BOUND_CONJUNCTION:
        return conjunction(expression.Cast<duckdb::BoundConjunctionExpression>());
      case ExpressionClass::BOUND_OPERATOR:
        return operation(expression.Cast<duckdb::BoundOperatorExpression>());
      case ExpressionClass::BOUND_FUNCTION:
        if (type == ExpressionType::COMPARE_BETWEEN)
          return between(expression.Cast<BoundFunctionExpression>());
        return text_test(expression);
      default:
        if (const auto flag = column_of(expression)) return *flag == true;
        return std::nullopt;
    }
  }

  std::optional<Predicate> compare(const Expression& operand, ExpressionType type,
                                   const Expression& constant) const {
    const auto test = test_of(operand, constant);
    if (!test || operand.GetReturnType().IsNested()) return std::nullopt;
    const auto& [column, literal] = *test;
    switch (type) {
      case ExpressionType::COMPARE_EQUAL:
        return column == literal;
      case ExpressionType::COMPARE_NOTEQUAL:
        return column != literal;
      case ExpressionType::COMPARE_LESSTHAN:
        return column < literal;
      case ExpressionType::COMPARE_LESSTHANOREQUALTO:
        return column <= literal;
      case ExpressionType::COMPARE_GREATERTHAN:
        return column > literal;
      case ExpressionType::COMPARE_GREATERTHANOREQUALTO:
        return column >= literal;
      case ExpressionType::COMPARE_NOT_DISTINCT_FROM:
        return column.null_safe_equal(literal);
      case ExpressionType::COMPARE_DISTINCT_FROM:
        return !column.null_safe_equal(literal);
      default:
        return std::nullopt;
    }
  }

  std::optional<Predicate> between(const BoundFunctionExpression& test) const {
    using Between = duckdb::BoundBetweenExpression;
    const Expression& operand = Between::Input(test);
    auto low = compare(operand, Between::LowerComparisonType(test), Between::LowerBound(test));
    auto high = compare(operand, Between::UpperComparisonType(test), Between::UpperBound(test));
    if (!low || !high) return std::nullopt;
    return *std::move(low) && *std::move(high);
  }

  std::optional<Predicate> conjunction(const duckdb::BoundConjunctionExpression& whole) const {
    std::vector<Predicate> parts;
    for (const auto& child : whole.GetChildren()) {
      auto part = exactly(*child);
      if (!part) return std::nullopt;
      parts.push_back(*std::move(part));
    }
    return whole.GetExpressionType() == ExpressionType::CONJUNCTION_AND
               ? Predicate::all_of(std::move(parts))
               : Predicate::any_of(std::move(parts));
  }

  std::optional<Predicate> operation(const duckdb::BoundOperatorExpression& whole) const {
    const ExpressionType type = whole.GetExpressionType();
    const auto& children = whole.GetChildren();
    if (type == ExpressionType::OPERATOR_NOT) {
      auto inner = exactly(*children[0]);
      return inner ? std::optional(!*std::move(inner)) : std::nullopt;
    }
    const auto column = children.empty() ? std::nullopt : column_of(*children[0]);
    if (!column) return std::nullopt;
    if (type == ExpressionType::OPERATOR_IS_NULL) return column->is_null();
    if (type == ExpressionType::OPERATOR_IS_NOT_NULL) return column->is_not_null();
    const bool is_in = type == ExpressionType::COMPARE_IN;
    if (!is_in && type != ExpressionType::COMPARE_NOT_IN) return std::nullopt;
    if (children[0]->GetReturnType().IsNested()) return std::nullopt;
    std::vector<tarn::Value> literals;
    for (std::size_t i = 1; i < children.size(); ++i) {
      auto literal = literal_of(*children[i]);
      if (!literal) return std::nullopt;
      literals.push_back(*std::move(literal));
    }
    return is_in ? column->in(std::move(literals)) : column->not_in(std::move(literals));
  }

  std::optional<Predicate> text_test(const Expression& expression) const {
    const auto* call = call_of(
        expression, {"prefix", "starts_with", "suffix", "ends_with", "contains", "~~", "!~~"});
    if (!call || call->GetChildren()[0]->GetReturnType() != LogicalType::VARCHAR)
      return std::nullopt;
    const auto test = test_of(*call);
    if (!test || test->literal.is_null()) return std::nullopt;
    const auto& [column, text] = *test;
    const duckdb::Identifier& name = call->Function().GetName();
    if (name == "prefix" || name == "starts_with") return column.starts_with(text);
    if (name == "suffix" || name == "ends_with") return column.ends_with(text);
    if (name == "contains") return column.contains(text);
    Predicate like = column.like(like_pattern(text.text()));
    return name == "~~" ? like : !like;
  }

  const ColumnFinder& find_column_;
};

}  // namespace

Translation translate(const Expression& filter, const ColumnFinder& find_column) {
  Translation out;
  out.predicate = Translator(find_column).weaken(filter, /*is_optional=*/false, out);
  return out;
}

}  // namespace tarn_duckdb
