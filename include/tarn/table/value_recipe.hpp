#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include <tarn/types/cast.hpp>

namespace tarn::inline v1 {

/// What Paimon does to a stored value to give it its present type.
enum class Cast : std::uint8_t {
  none,     ///< The kind of type is the same. Of a nested value, see each of the children.
  widen,    ///< A wider type holds the same values, as from INT to BIGINT.
  convert,  ///< Each value may change: see `cast_datum`.
  print,    ///< An ARRAY, a MAP or a ROW becomes text: `[1, null]`, `{k -> 1}` or `{1, x}`.
};

/// How to get a column, or something inside one, from one data file.
struct ValueRecipe {
  Field field;  ///< As the table has it now.
  /// As the file has it. Look for it by this name, since not every writer stores ids. Absent: the
  /// value is not in this file.
  std::optional<Field> stored{};
  Cast cast = Cast::none;
  /// One for each of `field.type.children()`, if it is stored. Stored members that none of them
  /// names have been dropped, or replaced by another file.
  std::vector<ValueRecipe> children{};

  /// Whether nothing has changed at any depth, but perhaps this value's own name.
  bool is_verbatim() const {
    if (!stored || cast != Cast::none) return false;
    const auto before = stored->type.children();
    return std::equal(children.begin(), children.end(), before.begin(), before.end(),
                      [](const ValueRecipe& child, const Field& old) {
                        return child.is_verbatim() && child.stored->id == old.id &&
                               child.field.name == old.name;
                      });
  }

  friend bool operator==(const ValueRecipe&, const ValueRecipe&) = default;
};

namespace detail {

inline bool can_print(const DataType& type) {
  const TypeKind kind = type.kind();
  if (kind != TypeKind::array && kind != TypeKind::map && kind != TypeKind::row) {
    return type.is_scalar();
  }
  const auto children = type.children();
  return std::all_of(children.begin(), children.end(),
                     [](const Field& child) { return can_print(child.type); });
}

inline std::optional<Cast> cast_between(const DataType& from, const DataType& to) {
  if (from.is_scalar()) {
    if (from.with_nullable(true) == to.with_nullable(true)) return Cast::none;
    if (keeps_datums(from, to)) return Cast::widen;
    if (can_cast(from, to)) return Cast::convert;
  } else if (from.kind() == to.kind() && from.length() == to.length()) {
    return Cast::none;
  } else if (to.is_text() && can_print(from)) {
    return Cast::print;
  }
  return std::nullopt;
}

}  // namespace detail

/// How to read `stored`, a field of an earlier schema, as `field`. Members are matched by their
/// ids. It is `unsupported` if the type has changed, in several steps, to one that Paimon cannot
/// cast to.
inline Result<ValueRecipe> value_recipe(const Field& stored, const Field& field) {
  const auto cast = detail::cast_between(stored.type, field.type);
  if (!cast) {
    return detail::unsupported("the type of ", quote(field.name), " has changed from ",
                               printable(stored.type.to_string()), " to ",
                               printable(field.type.to_string()), ", for which Paimon has no cast");
  }
  ValueRecipe recipe{field, stored, *cast};
  const auto before = stored.type.children();
  for (const Field& child : field.type.children()) {
    const auto old = std::find_if(before.begin(), before.end(), [&](const Field& each) {
      return field.type.kind() == TypeKind::row ? each.id == child.id : each.name == child.name;
    });
    TARN_TRY(ValueRecipe inner, old == before.end() ? Result<ValueRecipe>(ValueRecipe{child})
                                                    : value_recipe(*old, child));
    recipe.children.push_back(std::move(inner));
  }
  return recipe;
}

}  // namespace tarn::inline v1
