#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <tuple>
#include <vector>

#include <tarn/meta/data_file.hpp>
#include <tarn/scan/split_plan.hpp>

// In a table with data evolution, files whose row ids overlap form a group. Each column comes from
// the newest ordinary file that has it, and the deletion vector is that of the oldest.

namespace tarn::inline v1::detail {

inline Status check_row_ids(const DataFileMeta& file, bool required) {
  if (required && !file.first_row_id) {
    return corrupt("data file ", quote(file.file_name), " has no first row id, which data ",
                   "evolution needs");
  }
  const std::uint64_t first = file.first_row_id.value_or(0);
  if (first <= max_row_id && file.row_count <= max_row_id - first) return {};
  return corrupt("data file ", quote(file.file_name), " has row ids beyond the largest");
}

inline Status order_group(GroupPlan& group, std::span<const DataFileMeta> files) {
  if (group.files.size() == 1) return {};
  std::sort(group.files.begin(), group.files.end(), [&](std::size_t a, std::size_t b) {
    return std::tuple(files[a].is_dedicated(), files[a].first_row_id, files[b].max_sequence_number,
                      a) < std::tuple(files[b].is_dedicated(), files[b].first_row_id,
                                      files[a].max_sequence_number, b);
  });
  for (const std::size_t i : group.files) {
    if (files[i].is_dedicated() || files[i].row_count == group.rows.row_count()) continue;
    return unsupported("data file ", quote(files[i].file_name),
                       " has only some of the rows of the files that it overlaps");
  }
  return {};
}

/// Groups with all of their rows selected.
inline Result<std::vector<GroupPlan>> group_files(std::span<const DataFileMeta> files,
                                                  bool data_evolution) {
  for (const DataFileMeta& file : files) TARN_CHECK(check_row_ids(file, data_evolution));
  std::vector<std::size_t> order(files.size());
  std::iota(order.begin(), order.end(), std::size_t{0});
  if (data_evolution) {
    std::sort(order.begin(), order.end(), [&](std::size_t a, std::size_t b) {
      return std::tuple(files[a].first_row_id, files[a].row_count, a) <
             std::tuple(files[b].first_row_id, files[b].row_count, b);
    });
  }
  std::vector<GroupPlan> groups;
  std::uint64_t end = 0;
  for (const std::size_t i : order) {
    const std::uint64_t first = files[i].first_row_id.value_or(0);
    if (!data_evolution || first >= end) {
      groups.push_back({.first_row_id = files[i].first_row_id});
      end = first;
    }
    end = std::max(end, first + files[i].row_count);
    groups.back().files.push_back(i);
    groups.back().rows = RowSelection::all(end - groups.back().first_row_id.value_or(0));
  }
  for (GroupPlan& group : groups) TARN_CHECK(order_group(group, files));
  return groups;
}

/// The file whose deletion vector applies to the whole group.
inline Result<std::size_t> anchor_of(const GroupPlan& group, std::span<const DataFileMeta> files) {
  const auto rank = [&](std::size_t i) {
    return std::tuple(files[i].is_dedicated(), files[i].max_sequence_number,
                      std::string_view(files[i].file_name));
  };
  const std::size_t anchor = *std::min_element(group.files.begin(), group.files.end(),
                                               [&](auto a, auto b) { return rank(a) < rank(b); });
  if (!files[anchor].is_dedicated()) return anchor;
  return corrupt("the split has deletion vectors, but no ordinary file beside ",
                 quote(files[anchor].file_name), " to carry one");
}

}  // namespace tarn::inline v1::detail
