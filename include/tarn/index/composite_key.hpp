#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/core/result.hpp>
#include <tarn/core/text.hpp>
#include <tarn/types/data_type.hpp>

// An index's key is one `Field`, whether it has one column or several.

namespace tarn::inline v1 {
namespace detail {

/// No column has this id, so a composite key is never taken for a column that is a ROW.
inline constexpr std::int32_t composite_key_id = INT32_MIN;

inline std::vector<std::string_view> split_names(std::string_view list, char separator = ',') {
  std::vector<std::string_view> names;
  for (std::size_t end = 0; end != std::string_view::npos; list.remove_prefix(end + 1)) {
    end = list.find(separator);
    names.push_back(trim(list.substr(0, end)));
  }
  return names;
}

}  // namespace detail

/// The key of an index on `columns`, in that order. One column is its own key. Several make a
/// composite key: a ROW of them, whose name is theirs between commas.
inline Field index_key(std::vector<Field> columns) {
  if (columns.size() == 1) return std::move(columns[0]);
  std::string name;
  for (const Field& column : columns) name += (&column == columns.data() ? "" : ",") + column.name;
  return {std::move(name), DataType(TypeKind::row, std::move(columns)), detail::composite_key_id};
}

/// The column called `name` or, failing that, the composite key of those that it lists between
/// commas.
inline Result<Field> find_key(std::span<const Field> schema, std::string_view name) {
  if (const Field* field = find_field(schema, name)) return *field;
  const bool is_list = name.find(',') != std::string_view::npos;
  std::vector<Field> columns;
  for (const std::string_view part : is_list ? detail::split_names(name) : std::vector{name}) {
    const Field* field = find_field(schema, part);
    if (!field) return detail::invalid("the schema has no column ", quote(part), " to index");
    if (find_field(columns, part))
      return detail::invalid("the key ", quote(name), " has column ", quote(part), " twice");
    columns.push_back(*field);
  }
  return index_key(std::move(columns));
}

/// Whether `index_key` made it of several columns.
inline bool is_composite_key(const Field& key) { return key.id == detail::composite_key_id; }

/// What `index_key` was given. The view lasts as long as `key`.
inline std::span<const Field> key_columns(const Field& key) {
  return is_composite_key(key) ? key.type.children() : std::span(&key, 1);
}

namespace detail {

inline std::optional<std::size_t> place_in_key(const Field& key, std::string_view column) {
  const auto columns = key_columns(key);
  const Field* found = find_field(columns, column);
  return found ? std::optional(static_cast<std::size_t>(found - columns.data())) : std::nullopt;
}

inline std::vector<std::int32_t> field_ids_of(const Field& key) {
  std::vector<std::int32_t> ids;
  for (const Field& column : key_columns(key)) ids.push_back(column.id);
  return ids;
}

/// The key of the columns with these ids. Nothing if `schema` lacks one.
inline std::optional<Field> key_with_ids(std::span<const Field> schema,
                                         std::span<const std::int32_t> ids) {
  std::vector<Field> columns;
  for (const std::int32_t id : ids) {
    const auto found = std::find_if(schema.begin(), schema.end(),
                                    [&](const Field& field) { return field.id == id; });
    if (found == schema.end()) return std::nullopt;
    columns.push_back(*found);
  }
  return index_key(std::move(columns));
}

}  // namespace detail
}  // namespace tarn::inline v1
