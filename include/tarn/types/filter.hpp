#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <boost/container/flat_map.hpp>

#include <tarn/types/detail/comparison.hpp>

namespace tarn::inline v1 {

/// A predicate bound to a schema: a tree of AND and OR with no negation left, in which sibling
/// tests of one column are fused into one `ColumnFilter`.
struct Filter {
  enum class Kind : std::uint8_t {
    all_of,   ///< With no children, every row.
    any_of,   ///< With no children, no row.
    column,   ///< The value of `column` is among `values`.
    element,  ///< Some element of the ARRAY `column` is among `values`.
    unknown,  ///< Could be true for any row.
  };

  Kind kind = Kind::all_of;
  std::string column{};
  ColumnFilter values{};
  std::vector<Filter> children{};
};

namespace detail {

class Binder {
 public:
  Binder(std::span<const Field> schema, const Context& context)
      : schema_(schema), context_(context) {}

  Result<Filter> bind(const Predicate& predicate, bool negated, std::uint32_t depth) const {
    if (const std::uint32_t limit = context_.limits.max_predicate_depth; depth > limit) {
      return over_limit("the predicate's depth", depth, "max_predicate_depth", limit);
    }
    switch (predicate.op) {
      case Op::opaque:
        return Filter{Filter::Kind::unknown};
      case Op::negation:
        if (predicate.children.size() != 1) return invalid("NOT takes one operand");
        return bind(predicate.children[0], !negated, depth + 1);
      case Op::all_of:
      case Op::any_of:
        return bind_group(predicate, negated, depth);
      default:
        return bind_test(predicate, negated);
    }
  }

 private:
  Result<Filter> bind_test(const Predicate& test, bool negated) const {
    const DataType* type = find_column_type(schema_, test.column);
    if (!type) return Filter{Filter::Kind::unknown};
    if (test.op == Op::arrays_overlap || test.op == Op::array_contains_all) {
      // Engines disagree on when these are FALSE rather than NULL, so a negation rules out nothing.
      if (negated || type->kind() != TypeKind::array) return Filter{Filter::Kind::unknown};
      return bind_elements(test, type->children()[0].type);
    }
    auto values = ComparisonBinder(*type, context_.float_order).bind(test, negated);
    if (values) return Filter{Filter::Kind::column, test.column, *std::move(values)};
    if (values.error().code() == ErrorCode::unsupported) return Filter{Filter::Kind::unknown};
    return std::move(values).error().within("column " + quote(test.column));
  }

  Filter bind_elements(const Predicate& test, const DataType& element) const {
    const auto holds_any = [&](std::vector<Value> literals) {
      auto values = ComparisonBinder(element, context_.float_order)
                        .bind({Op::in, {}, std::move(literals)}, false);
      if (!values) return Filter{Filter::Kind::unknown};
      return Filter{Filter::Kind::element, test.column, *std::move(values)};
    };
    if (test.op == Op::arrays_overlap) return holds_any(test.literals);
    if (test.literals.empty()) return Filter{Filter::Kind::unknown};
    Filter all{Filter::Kind::all_of};
    for (const Value& literal : test.literals) all.children.push_back(holds_any({literal}));
    return all;
  }

  Result<Filter> bind_group(const Predicate& group, bool negated, std::uint32_t depth) const {
    const bool all = (group.op == Op::all_of) != negated;
    const Filter::Kind kind = all ? Filter::Kind::all_of : Filter::Kind::any_of;
    boost::container::flat_map<std::string, std::vector<ColumnFilter>> by_column;
    std::vector<Filter> others;
    for (const Predicate& child : group.children) {
      TARN_TRY(Filter bound, bind(child, negated, depth + 1));
      for (Filter& part : bound.kind == kind ? std::span(bound.children) : std::span(&bound, 1)) {
        if (part.kind == Filter::Kind::column) {
          by_column[part.column].push_back(std::move(part.values));
        } else {
          others.push_back(std::move(part));
        }
      }
    }
    Filter out{kind};
    for (auto& [column, parts] : by_column) {
      out.children.push_back(
          {Filter::Kind::column, column, ColumnFilter::combine(std::move(parts), all)});
    }
    for (Filter& other : others) out.children.push_back(std::move(other));
    return out.children.size() == 1 ? std::move(out.children[0]) : std::move(out);
  }

  std::span<const Field> schema_;
  const Context& context_;
};

}  // namespace detail

/// A test becomes `unknown` if `schema` lacks its column or its literal cannot be compared with the
/// column's type. A malformed predicate is an error.
inline Result<Filter> bind_predicate(const Predicate& predicate, std::span<const Field> schema,
                                     const Context& context = {}) {
  return detail::Binder(schema, context).bind(predicate, /*negated=*/false, 0);
}

}  // namespace tarn::inline v1
