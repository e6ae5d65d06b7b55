#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <tuple>

#include <boost/container/small_vector.hpp>

#include <tarn/meta/data_file.hpp>
#include <tarn/table/detail/row_ranges.hpp>
#include <tarn/table/detail/write_columns.hpp>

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

/// A data file, and the schema that it was written with.
struct WrittenFile {
  const DataFileMeta& file;
  const TableSchema& schema;
};

/// Adds the ids of what `field` holds, down through every ROW. True if any of them is new.
inline bool add_leaf_ids(const Field& field, std::set<std::int32_t>& ids) {
  if (field.type.kind() != TypeKind::row) return ids.insert(field.id).second;
  bool added = false;
  for (const Field& member : field.type.children()) added |= add_leaf_ids(member, ids);
  return added;
}

/// Keeps the files that are the first to have some member of a ROW. As in Java, a member that has
/// since been dropped counts too, so its file still says whether the ROW is NULL.
void keep_member_sources(FilePlaces& sorted, std::int32_t field_id, const auto& file_at) {
  std::set<std::int32_t> seen;
  FilePlaces kept;
  for (const std::size_t i : sorted) {
    const WrittenFile written = file_at(i);
    const Field field =
        as_written(written.schema, written.file, *written.schema.find_by_id(field_id));
    if (add_leaf_ids(field, seen) || kept.empty()) kept.push_back(i);
  }
  sorted = kept;
}

/// `holders` are the places, in a group, of the files that have some of a column, and `file_at`
/// gives the `WrittenFile` at a place. This leaves the column's sources, best first: each row takes
/// its value from the first that has the row. But if it returns true, the column is a ROW, each
/// member comes from the first that has the member, and no one file knows the value.
///
/// The newest file wins; then a blob or vector file; then, as in Java, the one listed first. A file
/// that names no columns is taken to lack those that a blob or vector file has.
[[nodiscard]] bool choose_sources(FilePlaces& holders, std::int32_t field_id, const auto& file_at) {
  if (holders.size() < 2) return false;
  const auto is_dedicated = [&](std::size_t i) { return file_at(i).file.is_dedicated(); };
  const bool has_dedicated = std::any_of(holders.begin(), holders.end(), is_dedicated);
  if (has_dedicated) {
    const auto only_implies = [&](std::size_t i) {
      return !file_at(i).file.write_cols && !is_dedicated(i);
    };
    holders.erase(std::remove_if(holders.begin(), holders.end(), only_implies), holders.end());
  }
  std::sort(holders.begin(), holders.end(), [&](std::size_t a, std::size_t b) {
    return std::tuple(file_at(b).file.max_sequence_number, is_dedicated(b), a) <
           std::tuple(file_at(a).file.max_sequence_number, is_dedicated(a), b);
  });
  const auto may_be_partial = [&](std::size_t i) { return writes_members(file_at(i).schema); };
  if (has_dedicated || std::none_of(holders.begin(), holders.end(), may_be_partial) ||
      file_at(holders[0]).schema.find_by_id(field_id)->type.kind() != TypeKind::row) {
    return false;
  }
  keep_member_sources(holders, field_id, file_at);
  return holders.size() > 1;
}

}  // namespace tarn::inline v1::detail
