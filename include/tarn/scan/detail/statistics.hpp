#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <tarn/meta/data_file.hpp>
#include <tarn/scan/bounds.hpp>

namespace tarn::inline v1::detail {

/// Row tracking writes these after the table's columns.
inline bool is_tracking_column(std::string_view name) {
  return name == "_ROW_ID" || name == "_SEQUENCE_NUMBER";
}

/// Nothing if the column has no statistics, or they are not as wide as the metadata implies.
inline std::optional<std::size_t> place_in_stats(const DataFileMeta& file, const Schema& fields,
                                                 const Field& field) {
  const SimpleStats& stats = file.value_stats;
  const std::size_t width = stats.null_counts.size();
  if (stats.min_values.size() != width || stats.max_values.size() != width) return std::nullopt;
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

/// `field` is one of `fields`, and is in `file`.
inline Result<ColumnBounds> bounds_in(const DataFileMeta& file, const Schema& fields,
                                      const Field& field) {
  ColumnBounds bounds{.row_count = file.row_count};
  const auto place = place_in_stats(file, fields, field);
  if (!place) return bounds;
  const SimpleStats& stats = file.value_stats;
  if (const auto nulls = stats.null_counts[*place]; nulls && *nulls >= 0) {
    bounds.null_count = static_cast<std::uint64_t>(*nulls);
  }
  if (field.type.is_scalar()) {
    TARN_TRY(bounds.min, stats.min_values.datum(*place, field.type));
    TARN_TRY(bounds.max, stats.max_values.datum(*place, field.type));
  }
  return bounds;
}

}  // namespace tarn::inline v1::detail
