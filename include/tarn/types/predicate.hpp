#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/types/value.hpp>

namespace tarn::inline v1 {

enum class Op : std::uint8_t {
  // One literal.
  equal,
  less,
  less_equal,
  greater,
  greater_equal,
  null_safe_equal,  ///< `<=>`: never NULL, and true for two NULLs.
  starts_with,
  ends_with,
  contains,
  like,                ///< `%` is any text, `_` is one character, and `\` escapes those and itself.
  between,             ///< Two literals, both inclusive.
  in,                  ///< Any number of literals.
  arrays_overlap,      ///< An ARRAY holds any of the literals.
  array_contains_all,  ///< An ARRAY holds all of the literals.
  // No literal.
  is_null,
  is_nan,
  // Children.
  all_of,  ///< With no children, TRUE.
  any_of,  ///< With no children, FALSE.
  negation,
  opaque,   ///< A part of the host's filter that tarn cannot express. It rules out no row.
  is_true,  ///< One child. Never NULL, so its negation holds where the child is FALSE or NULL.
  null,     ///< NULL for every row, as `1 = NULL` is.
};

/// A filter under SQL's three-valued logic. Build one from `Column`s with `&&`, `||` and `!`, or
/// with `parse_predicate`. `<>`, NOT IN and the like are negations.
struct Predicate {
  Op op = Op::all_of;
  std::string column{};
  std::vector<Value> literals{};
  std::vector<Predicate> children{};
  /// From `column` down to the value that is tested: names of ROW members, and keys of MAPs.
  std::vector<Value> path{};

  static Predicate all_of(std::vector<Predicate> children) {
    return {.op = Op::all_of, .children = std::move(children)};
  }
  static Predicate any_of(std::vector<Predicate> children) {
    return {.op = Op::any_of, .children = std::move(children)};
  }
  static Predicate opaque() { return {.op = Op::opaque}; }
  static Predicate is_true(Predicate child) {
    Predicate parent{.op = Op::is_true};
    parent.children.push_back(std::move(child));
    return parent;
  }

  friend bool operator==(const Predicate&, const Predicate&) = default;
};

namespace detail {

/// Extends `left` if it has the same operator, so that a long chain stays one level deep.
inline Predicate join(Op op, Predicate left, Predicate right) {
  if (left.op != op) {
    Predicate parent{.op = op};
    parent.children.push_back(std::move(left));
    left = std::move(parent);
  }
  left.children.push_back(std::move(right));
  return left;
}

}  // namespace detail

inline Predicate operator&&(Predicate left, Predicate right) {
  return detail::join(Op::all_of, std::move(left), std::move(right));
}
inline Predicate operator||(Predicate left, Predicate right) {
  return detail::join(Op::any_of, std::move(left), std::move(right));
}
inline Predicate operator!(Predicate child) {
  if (child.op == Op::negation && child.children.size() == 1) return std::move(child.children[0]);
  Predicate parent{.op = Op::negation};
  parent.children.push_back(std::move(child));
  return parent;
}

/// `Column("id").between(100, 200) && Column("name") != "x"`
class Column {
 public:
  explicit Column(std::string name) : name_(std::move(name)) {}

  /// A member of a ROW, or the value of a key of a MAP. It is NULL if the key is absent, or if
  /// anything that holds it is NULL.
  Column at(Value member_or_key) const {
    Column part = *this;
    part.path_.push_back(std::move(member_or_key));
    return part;
  }

  Predicate operator==(Value value) const { return test(Op::equal, {std::move(value)}); }
  Predicate operator!=(Value value) const { return !test(Op::equal, {std::move(value)}); }
  Predicate operator<(Value value) const { return test(Op::less, {std::move(value)}); }
  Predicate operator<=(Value value) const { return test(Op::less_equal, {std::move(value)}); }
  Predicate operator>(Value value) const { return test(Op::greater, {std::move(value)}); }
  Predicate operator>=(Value value) const { return test(Op::greater_equal, {std::move(value)}); }
  Predicate null_safe_equal(Value value) const {
    return test(Op::null_safe_equal, {std::move(value)});
  }
  Predicate between(Value low, Value high) const {
    return test(Op::between, {std::move(low), std::move(high)});
  }
  Predicate in(std::vector<Value> values) const { return test(Op::in, std::move(values)); }
  Predicate not_in(std::vector<Value> values) const { return !in(std::move(values)); }
  Predicate is_null() const { return test(Op::is_null, {}); }
  Predicate is_not_null() const { return !is_null(); }
  Predicate is_nan() const { return test(Op::is_nan, {}); }
  Predicate starts_with(Value text) const { return test(Op::starts_with, {std::move(text)}); }
  Predicate ends_with(Value text) const { return test(Op::ends_with, {std::move(text)}); }
  Predicate contains(Value text) const { return test(Op::contains, {std::move(text)}); }
  Predicate like(Value pattern) const { return test(Op::like, {std::move(pattern)}); }

  Predicate array_contains(Value value) const { return arrays_overlap({std::move(value)}); }
  Predicate arrays_overlap(std::vector<Value> values) const {
    return test(Op::arrays_overlap, std::move(values));
  }
  Predicate array_contains_all(std::vector<Value> values) const {
    return test(Op::array_contains_all, std::move(values));
  }

 private:
  Predicate test(Op op, std::vector<Value> literals) const {
    return {op, name_, std::move(literals), {}, path_};
  }

  std::string name_;
  std::vector<Value> path_;
};

/// The name under which predicates and indexes know one key of a MAP column.
inline std::string map_key_column(std::string_view column, std::string_view key) {
  return detail::concat(column, "[", key, "]");
}

namespace detail {

/// The field that holds what a predicate calls `column`, which for `m[k]` is the MAP `m`. Or null.
inline const Field* find_holder(std::span<const Field> schema, std::string_view column) {
  if (const Field* field = find_field(schema, column)) return field;
  if (!column.ends_with(']')) return nullptr;
  const Field* map = find_field(schema, column.substr(0, column.find('[')));
  return map && map->type.kind() == TypeKind::map ? map : nullptr;
}

}  // namespace detail

/// The type of the column that a predicate names: a field's own or, for `m[k]`, that of the values
/// of the MAP `m`. Null if `schema` has no such column.
inline const DataType* find_column_type(std::span<const Field> schema, std::string_view column) {
  const Field* field = detail::find_holder(schema, column);
  if (!field) return nullptr;
  return field->name == column ? &field->type : &field->type.children()[1].type;
}

/// `ORDER BY column LIMIT limit`.
struct TopN {
  std::uint64_t limit = 0;
  bool descending = false;
  bool nulls_first = false;
  /// Also keep every row that ties with the last one, as a further sort key needs.
  bool with_ties = false;
};

}  // namespace tarn::inline v1
