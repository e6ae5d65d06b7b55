#pragma once

#include <cstdint>
#include <optional>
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

/// The rows wanted of a predicate: those where it is TRUE or, if `negated`, FALSE.
struct Wanted {
  bool negated = false;
  bool or_null = false;  ///< And those where it is NULL.
};

class Binder {
 public:
  Binder(std::span<const Field> schema, const Context& context)
      : schema_(schema), context_(context) {}

  Result<Filter> bind(const Predicate& predicate, Wanted wanted, std::uint32_t depth) const {
    if (const std::uint32_t limit = context_.limits.max_predicate_depth; depth > limit) {
      return over_limit("the predicate's depth", depth, "max_predicate_depth", limit);
    }
    switch (predicate.op) {
      case Op::opaque:
        return Filter{Filter::Kind::unknown};
      case Op::null:
        return Filter{wanted.or_null ? Filter::Kind::all_of : Filter::Kind::any_of};
      case Op::negation:
        if (predicate.children.size() != 1) return invalid("NOT takes one operand");
        return bind(predicate.children[0], {!wanted.negated, wanted.or_null}, depth + 1);
      case Op::is_true:
        if (predicate.children.size() != 1) return invalid("IS TRUE takes one operand");
        return bind(predicate.children[0], {wanted.negated, wanted.negated}, depth + 1);
      case Op::all_of:
      case Op::any_of:
        return bind_group(predicate, wanted, depth);
      default:
        return bind_test(predicate, wanted);
    }
  }

 private:
  /// What statistics and indexes call the value that `test` is about. Of the values within a
  /// column, they know only the keys of a MAP with text keys.
  std::optional<std::string> indexed_name(const Predicate& test) const {
    if (test.path.empty()) return test.column;
    if (test.path.size() != 1 || test.path[0].kind() != Value::Kind::string) return std::nullopt;
    std::string name = map_key_column(test.column, test.path[0].text());
    const Field* map = find_holder(schema_, name);
    if (!map || map->name != test.column || !map->type.children()[0].type.is_text()) {
      return std::nullopt;
    }
    return name;
  }

  Result<Filter> bind_test(const Predicate& test, Wanted wanted) const {
    std::optional<std::string> column = indexed_name(test);
    const DataType* type = column ? find_column_type(schema_, *column) : nullptr;
    if (!type) return Filter{Filter::Kind::unknown};
    if (is_array_test(test.op)) {
      // Engines disagree on when these are FALSE rather than NULL, so only TRUE rules out rows.
      if (wanted.negated || wanted.or_null || type->kind() != TypeKind::array) {
        return Filter{Filter::Kind::unknown};
      }
      return bind_elements(test, *column, type->children()[0].type);
    }
    // "TRUE or NULL" is all but FALSE, and the other way round.
    auto values =
        ComparisonBinder(*type, context_.float_order).bind(test, wanted.negated != wanted.or_null);
    if (values) {
      return Filter{Filter::Kind::column, *std::move(column),
                    wanted.or_null ? values->complement() : *std::move(values)};
    }
    if (values.error().code() == ErrorCode::unsupported) return Filter{Filter::Kind::unknown};
    return std::move(values).error().within("column " + quote(*column));
  }

  Filter bind_elements(const Predicate& test, const std::string& column,
                       const DataType& element) const {
    const auto holds_any = [&](std::vector<Value> literals) {
      auto values = ComparisonBinder(element, context_.float_order)
                        .bind({Op::in, {}, std::move(literals)}, false);
      if (!values) return Filter{Filter::Kind::unknown};
      return Filter{Filter::Kind::element, column, *std::move(values)};
    };
    if (test.op == Op::arrays_overlap) return holds_any(test.literals);
    if (test.literals.empty()) return Filter{Filter::Kind::unknown};
    Filter all{Filter::Kind::all_of};
    for (const Value& literal : test.literals) all.children.push_back(holds_any({literal}));
    return all;
  }

  Result<Filter> bind_group(const Predicate& group, Wanted wanted, std::uint32_t depth) const {
    const bool all = (group.op == Op::all_of) != wanted.negated;
    const Filter::Kind kind = all ? Filter::Kind::all_of : Filter::Kind::any_of;
    boost::container::flat_map<std::string, std::vector<ColumnFilter>> by_column;
    std::vector<Filter> others;
    const Filter::Kind opposite = all ? Filter::Kind::any_of : Filter::Kind::all_of;
    bool is_settled = false;  // by a FALSE under AND, or a TRUE under OR
    for (const Predicate& child : group.children) {
      TARN_TRY(Filter bound, bind(child, wanted, depth + 1));
      is_settled |= bound.kind == opposite && bound.children.empty();
      for (Filter& part : bound.kind == kind ? std::span(bound.children) : std::span(&bound, 1)) {
        if (part.kind == Filter::Kind::column) {
          by_column[part.column].push_back(std::move(part.values));
        } else {
          others.push_back(std::move(part));
        }
      }
    }
    if (is_settled) return Filter{opposite};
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
/// column's type. So do the tests that only rows can decide, which a `RowFilter` applies: those of
/// members and of nested keys, and negated array tests. A malformed predicate is an error.
inline Result<Filter> bind_predicate(const Predicate& predicate, std::span<const Field> schema,
                                     const Context& context = {}) {
  return detail::Binder(schema, context).bind(predicate, {}, 0);
}

}  // namespace tarn::inline v1
