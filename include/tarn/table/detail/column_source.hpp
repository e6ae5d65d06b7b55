#pragma once

#include <algorithm>
#include <cstddef>
#include <tuple>

#include <boost/container/small_vector.hpp>

#include <tarn/meta/data_file.hpp>
#include <tarn/table/detail/row_ranges.hpp>

// The one rule for which of a group's files has a column's present values. Scans and index builds
// must agree on it, or an exact index would describe values that no scan reads.

namespace tarn::inline v1::detail {

inline bool has_row_ids(const DataFileMeta& file) {
  return file.first_row_id && file.row_count != 0;
}

inline RowRange row_range_of(const DataFileMeta& file) {
  return {*file.first_row_id, *file.first_row_id + file.row_count - 1};
}

using FilePlaces = boost::container::small_vector<std::size_t, 4>;

/// `holders` are the places, in a group, of the files that list a column. This leaves its sources,
/// best first: each row takes its value from the first that has the row.
///
/// The newest file wins; then a blob or vector file; then, as in Java, the one listed first. A file
/// that names no columns is taken to lack those that a blob or vector file has.
void choose_sources(FilePlaces& holders, const auto& file_at) {
  if (holders.size() < 2) return;
  const auto is_dedicated = [&](std::size_t i) { return file_at(i).is_dedicated(); };
  if (std::any_of(holders.begin(), holders.end(), is_dedicated)) {
    const auto only_implies = [&](std::size_t i) {
      return !file_at(i).write_cols && !is_dedicated(i);
    };
    holders.erase(std::remove_if(holders.begin(), holders.end(), only_implies), holders.end());
  }
  std::sort(holders.begin(), holders.end(), [&](std::size_t a, std::size_t b) {
    return std::tuple(file_at(b).max_sequence_number, is_dedicated(b), a) <
           std::tuple(file_at(a).max_sequence_number, is_dedicated(a), b);
  });
}

}  // namespace tarn::inline v1::detail
