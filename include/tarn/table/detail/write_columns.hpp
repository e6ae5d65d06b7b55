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

#include <tarn/meta/data_file.hpp>
#include <tarn/table/table_schema.hpp>

// Which columns a data file has. `DataFileMeta::write_cols` is read by the names and the options of
// the schema that the file was written with, which is what `schema` means throughout.

namespace tarn::inline v1::detail {

inline bool is_switched_on(const TableSchema& schema, std::string_view option) {
  const auto value = schema.options.boolean(option, false);
  return value.ok() && *value;
}

/// Whether a file may have only some members of a ROW, which it then lists as `column.member`.
inline bool writes_members(const TableSchema& schema) {
  return is_switched_on(schema, "data-evolution.nested-field.enabled");
}

inline bool is_blob_column(const DataType& type) {
  const bool is_collection = type.kind() == TypeKind::array || type.kind() == TypeKind::map;
  return (is_collection ? type.children().back().type : type).kind() == TypeKind::blob;
}

/// Whether an option's names, between commas, include `name`.
inline bool lists_name(std::optional<std::string_view> option, std::string_view name) {
  for (std::string_view rest = option.value_or(""); !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    if (trim(item) == name) return true;
    rest.remove_prefix(std::min(rest.size(), item.size() + 1));
  }
  return false;
}

/// Whether a file that lists no columns has this one. An option lets it lack those that go to blob
/// and vector files.
inline bool is_implied(const TableSchema& schema, const Field& column) {
  const bool is_vector = column.type.kind() == TypeKind::vector;
  if (!is_vector && !is_blob_column(column.type)) return true;
  if (!is_switched_on(schema, "data-evolution.enabled") ||
      !is_switched_on(schema, "data-evolution.write-cols-optimization.enabled")) {
    return true;
  }
  const Options& options = schema.options;
  if (is_vector) return !options.find("vector.file.format");
  const auto descriptors = options.find("blob-descriptor-field");
  return lists_name(descriptors ? descriptors : options.find("blob.stored-descriptor-fields"),
                    column.name) ||
         lists_name(options.find("blob-view-field"), column.name);
}

/// The first of `fields` on a path, and the rest of the path. A whole name beats a path that is
/// spelled the same. Null if the path leads nowhere.
inline std::pair<const Field*, std::string_view> follow_path(std::span<const Field> fields,
                                                             std::string_view path) {
  if (const Field* whole = find_field(fields, path)) return {whole, {}};
  const std::size_t dot = path.find('.');
  const Field* first = find_field(fields, path.substr(0, dot));
  if (!first || first->type.kind() != TypeKind::row) return {};
  const std::string_view rest = path.substr(dot + 1);
  if (!follow_path(first->type.children(), rest).first) return {};
  return {first, rest};
}

/// `field`, one of `siblings`, with only the members that `paths` lead to.
inline Field cut_to_paths(const Field& field, std::span<const Field> siblings,
                          const std::vector<std::string_view>& paths) {
  std::vector<std::string_view> inner;
  for (const std::string_view path : paths) {
    const auto [first, rest] = follow_path(siblings, path);
    if (first != &field) continue;
    if (rest.empty()) return field;
    inner.push_back(rest);
  }
  const auto all = field.type.children();
  Schema members;
  for (const std::string_view path : inner) {
    const Field& member = *follow_path(all, path).first;
    if (!find_field(members, member.name)) members.push_back(cut_to_paths(member, all, inner));
  }
  return {field.name, types::row(std::move(members)).with_nullable(field.type.nullable()),
          field.id};
}

/// Where a column first comes among those of a file.
struct ColumnPlace {
  std::size_t position = 0;
  std::size_t count = 0;
};

/// `column` is one of `schema.fields`. Nothing if the file has no part of it.
inline std::optional<ColumnPlace> place_of(const TableSchema& schema, const DataFileMeta& file,
                                           const Field& column) {
  if (!file.write_cols) {
    if (!is_implied(schema, column)) return std::nullopt;
    ColumnPlace place;
    for (const Field& field : schema.fields) {
      if (&field == &column) place.position = place.count;
      if (is_implied(schema, field)) ++place.count;
    }
    return place;
  }
  const std::vector<std::string>& names = *file.write_cols;
  const bool has_paths = column.type.kind() == TypeKind::row && writes_members(schema);
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (has_paths ? follow_path(schema.fields, names[i]).first == &column
                  : names[i] == column.name) {
      return ColumnPlace{i, names.size()};
    }
  }
  return std::nullopt;
}

/// As much of `column`, one of `schema.fields`, as is in a file that has some of it.
inline Field as_written(const TableSchema& schema, const DataFileMeta& file, const Field& column) {
  if (!file.write_cols || column.type.kind() != TypeKind::row) return column;
  if (std::find(file.write_cols->begin(), file.write_cols->end(), column.name) !=
      file.write_cols->end())
    return column;
  return cut_to_paths(column, schema.fields, {file.write_cols->begin(), file.write_cols->end()});
}

}  // namespace tarn::inline v1::detail
