#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <tarn/meta/data_file.hpp>
#include <tarn/scan/bounds.hpp>

// From the statistics in a table's metadata to bounds that can be relied on. Whatever is malformed,
// or is known to be wrong from some writer, is left unknown and is never an error.

namespace tarn::inline v1::detail {

/// Row tracking writes these after the table's columns.
inline bool is_tracking_column(std::string_view name) {
  return name == "_ROW_ID" || name == "_SEQUENCE_NUMBER";
}

inline bool has_width(const SimpleStats& stats, std::size_t width) {
  return stats.min_values.size() == width && stats.max_values.size() == width &&
         stats.null_counts.size() == width;
}

/// Nothing if the column has no statistics, or they are not as wide as the metadata implies.
inline std::optional<std::size_t> place_in_stats(const DataFileMeta& file, const Schema& fields,
                                                 const Field& field) {
  const std::size_t width = file.value_stats.null_counts.size();
  if (!has_width(file.value_stats, width)) return std::nullopt;
  const auto& names = file.value_stats_cols ? file.value_stats_cols : file.write_cols;
  if (!names) {
    if (width != fields.size()) return std::nullopt;
    return static_cast<std::size_t>(&field - fields.data());
  }
  const auto columns_end = std::find_if(names->begin(), names->end(), is_tracking_column);
  const auto found = std::find(names->begin(), columns_end, field.name);
  const bool as_wide =
      width == names->size() || (std::cmp_equal(width, columns_end - names->begin()) &&
                                 std::all_of(columns_end, names->end(), is_tracking_column));
  if (found == columns_end || !as_wide) return std::nullopt;
  return static_cast<std::size_t>(found - names->begin());
}

/// Nothing if it is NULL or malformed. An offset that is no offset may still lead somewhere inside
/// the row, so what it finds there must be a value of the type too.
inline std::optional<Datum> bound_at(const BinaryRow& row, std::size_t i, const DataType& type) {
  constexpr std::int64_t ten_thousand_years = 315'569'520'000'000;  // in milliseconds
  if (!type.is_scalar()) return std::nullopt;
  const auto bound = row.datum(i, type);
  if (!bound || !*bound) return std::nullopt;
  const Datum value = **bound;
  if (type.holds_bytes() && row.number<std::uint64_t>(i) == 0) return std::nullopt;
  if (is_wide_decimal(type) && !Domain(type).contains(value)) return std::nullopt;
  if (is_wide_timestamp(type) &&
      (value.millis() < -ten_thousand_years || value.millis() > ten_thousand_years)) {
    return std::nullopt;
  }
  return value;
}

/// Of the column at `place`, in statistics over `rows` rows.
inline ColumnBounds bounds_at(const SimpleStats& stats, std::size_t place, const DataType& type,
                              std::uint64_t rows) {
  ColumnBounds bounds{.row_count = rows,
                      .min = bound_at(stats.min_values, place, type),
                      .max = bound_at(stats.max_values, place, type)};
  if (const auto nulls = stats.null_counts[place];
      nulls >= 0 && std::cmp_less_equal(*nulls, rows)) {
    bounds.null_count = static_cast<std::uint64_t>(*nulls);
  }
  return bounds;
}

/// Of the column at `place` in one of the file's two sets of statistics.
inline ColumnBounds file_bounds_at(const DataFileMeta& file, const SimpleStats& stats,
                                   std::size_t place, const DataType& type) {
  ColumnBounds bounds = bounds_at(stats, place, type, file.row_count);
  // ORC compares and records CHAR values padded with spaces, but they are read without. Trimming
  // would not mend the bounds, since padding puts "a" after "a\t".
  if (type.kind() == TypeKind::character && file.file_name.ends_with(".orc")) {
    bounds.min = bounds.max = std::nullopt;
  }
  return bounds;
}

/// `field` is one of `fields`, which are those of the file's schema, and is in the file.
inline ColumnBounds bounds_in(const DataFileMeta& file, const Schema& fields, const Field& field) {
  const auto place = place_in_stats(file, fields, field);
  if (!place) return {.row_count = file.row_count};
  return file_bounds_at(file, file.value_stats, *place, field.type);
}

/// From the statistics of the file's keys. `key` is the trimmed key of the file's schema.
inline ColumnBounds key_bounds_in(const DataFileMeta& file, const Schema& key, const Field& field) {
  for (std::size_t i = 0; i < key.size() && has_width(file.key_stats, key.size()); ++i) {
    if (key[i].id == field.id) return file_bounds_at(file, file.key_stats, i, field.type);
  }
  return {.row_count = file.row_count};
}

/// Of one of `key_count` partition keys, over a manifest's entries. Writers give both bounds unless
/// every value is NULL, and old pypaimon counts no NULL even then.
inline ColumnBounds partition_bounds(const SimpleStats& stats, std::size_t key,
                                     std::size_t key_count, const DataType& type,
                                     std::uint64_t entries) {
  const ColumnBounds unknown{.row_count = entries};
  if (!has_width(stats, key_count)) return unknown;
  const ColumnBounds bounds = bounds_at(stats, key, type, entries);
  const bool all_null = stats.min_values.is_null(key) && stats.max_values.is_null(key) &&
                        bounds.null_count == entries;
  return all_null || (bounds.min && bounds.max) ? bounds : unknown;
}

}  // namespace tarn::inline v1::detail
