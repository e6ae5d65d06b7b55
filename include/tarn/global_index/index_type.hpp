#pragma once

#include <string_view>

#include <tarn/sst/detail/key_codec.hpp>
#include <tarn/types/filter.hpp>

namespace tarn::inline v1 {

/// Whether `type` is the `_INDEX_TYPE` of a global index that answers predicates.
constexpr bool is_scalar_index_type(std::string_view type) {
  return type == "btree" || type == "bitmap" || type == "multivalue";
}

namespace detail {

/// The type of an index's keys: the column's or, for an ARRAY, that of its elements.
inline const DataType& key_type_of(const DataType& column) {
  return column.kind() == TypeKind::array ? column.children()[0].type : column;
}

inline Status check_index_type(std::string_view type, const DataType& column) {
  if (!is_scalar_index_type(type))
    return unsupported("the index type ", quote(type), " is unknown");
  if ((type == "multivalue") != (column.kind() == TypeKind::array)) {
    return unsupported("a ", type, " index cannot be on a column of ",
                       printable(column.to_string()));
  }
  TARN_CHECK(KeyCodec::of(key_type_of(column)));
  return {};
}

/// An index of an ARRAY knows its elements, and nothing of the array itself.
inline bool answers_leaf(const Field& column, const Filter& leaf) {
  return leaf.column == column.name &&
         (leaf.kind == Filter::Kind::element) == (column.type.kind() == TypeKind::array);
}

}  // namespace detail
}  // namespace tarn::inline v1
