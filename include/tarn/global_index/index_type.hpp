#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string_view>

#include <tarn/sst/detail/key_codec.hpp>
#include <tarn/types/filter.hpp>

namespace tarn::inline v1 {

namespace detail {

enum class ScalarLayout : std::uint8_t { btree, bitmap };

struct ScalarType {
  std::string_view name;
  ScalarLayout layout;
  bool of_elements = false;     ///< Its column is an ARRAY, whose elements are the keys.
  bool had_old_layout = false;  ///< Paimon 1.4 stored the payload of the file index of this name.
};

/// In the order in which a scan prefers them.
inline constexpr ScalarType scalar_types[] = {
    {.name = "btree", .layout = ScalarLayout::btree},
    {.name = "bitmap", .layout = ScalarLayout::bitmap, .had_old_layout = true},
    {.name = "multivalue", .layout = ScalarLayout::bitmap, .of_elements = true}};

/// The type of an index's keys: the column's or, for an ARRAY, that of its elements.
inline const DataType& key_type_of(const DataType& column) {
  return column.kind() == TypeKind::array ? column.children()[0].type : column;
}

/// The type called `name`, if it can index `column`.
inline Result<ScalarType> scalar_type_for(std::string_view name, const DataType& column) {
  for (const ScalarType& type : scalar_types) {
    if (type.name != name) continue;
    if (type.of_elements != (column.kind() == TypeKind::array)) {
      return unsupported("a ", name, " index cannot be on a column of ",
                         printable(column.to_string()));
    }
    TARN_CHECK(KeyCodec::of(key_type_of(column)));
    return type;
  }
  return unsupported("the index type ", quote(name), " is unknown");
}

/// An index of an ARRAY knows its elements, and nothing of the array itself.
inline bool answers_leaf(const Field& column, const Filter& leaf) {
  return leaf.column == column.name &&
         (leaf.kind == Filter::Kind::element) == (column.type.kind() == TypeKind::array);
}

}  // namespace detail

/// Whether `type` is the `_INDEX_TYPE` of a built-in global index that answers predicates.
constexpr bool is_scalar_index_type(std::string_view type) {
  return std::any_of(std::begin(detail::scalar_types), std::end(detail::scalar_types),
                     [&](const detail::ScalarType& known) { return known.name == type; });
}

}  // namespace tarn::inline v1
