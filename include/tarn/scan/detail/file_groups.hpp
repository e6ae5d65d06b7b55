#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include <boost/container/small_vector.hpp>

#include <tarn/rows/row_selection.hpp>
#include <tarn/table/detail/column_source.hpp>

// In a table with data evolution, files whose row ids overlap form a group. Each column comes from
// one of them, and the deletion vector is that of the oldest. In other tables each file is a group.

namespace tarn::inline v1::detail {

/// Where a group lies.
struct GroupSite {
  BinaryRow partition{};
  std::string bucket_path{};
  bool needs_merge = false;  ///< As in `SplitPlan`.
};

/// For a split of a primary-key table. Paimon marks files that are too old to count their
/// retractions as raw, yet merges them itself.
inline bool must_merge(bool raw_convertible, std::span<const DataFileMeta> files) {
  return !raw_convertible || std::any_of(files.begin(), files.end(), [](const DataFileMeta& file) {
    return file.delete_row_count != 0U;
  });
}

/// A group on its way through the steps of a plan, whether from manifests or from a split.
struct ScanGroup {
  using Files = boost::container::small_vector<const DataFileMeta*, 2>;

  const GroupSite* site = nullptr;
  Files files{};  ///< As they were listed.
  std::optional<std::uint64_t> first_row_id{};
  RowSelection rows{};
  bool all_match = false;  ///< Every row that is left passes the predicate.
  std::optional<DeletionFile> deletions{};
  std::optional<std::uint64_t> deletion_file_size{};

  const DataFileMeta& file(std::size_t i) const { return *files[i]; }
  RowRange row_ids() const { return {*first_row_id, *first_row_id + rows.row_count() - 1}; }

  /// Keeps the rows that `others` selects too, and adds to `pruned` how many went.
  void narrow(RowSelection others, std::uint64_t& pruned, const Context& context) {
    const std::uint64_t before = rows.count();
    if (!others.is_all())
      rows = rows.is_all() ? std::move(others) : rows.intersect(others, context);
    pruned += before - rows.count();
  }
};

/// With all of its rows selected. `files` is not empty.
inline Result<ScanGroup> make_group(const GroupSite& site, ScanGroup::Files files,
                                    bool data_evolution) {
  std::uint64_t first = UINT64_MAX;
  std::uint64_t end = 0;
  for (const DataFileMeta* file : files) {
    if (data_evolution && !file->first_row_id) {
      return corrupt("data file ", quote(file->file_name), " has no first row id, which data ",
                     "evolution needs");
    }
    const std::uint64_t start = file->first_row_id.value_or(0);
    if (start > max_row_id || file->row_count > max_row_id - start) {
      return corrupt("data file ", quote(file->file_name), " has row ids beyond the largest");
    }
    first = std::min(first, start);
    end = std::max(end, start + file->row_count);
  }
  for (const DataFileMeta* file : files) {
    if (file->row_count == end - first || file->is_dedicated()) continue;
    return unsupported("data file ", quote(file->file_name),
                       " has only some of the rows of the files that it overlaps");
  }
  const auto first_row_id = files[0]->first_row_id ? std::optional(first) : std::nullopt;
  return ScanGroup{&site, std::move(files), first_row_id, RowSelection::all(end - first)};
}

/// The groups of a split, whose files may come in any order.
inline Result<std::vector<ScanGroup>> group_files(const GroupSite& site,
                                                  std::span<const DataFileMeta> files,
                                                  bool data_evolution) {
  std::vector<const DataFileMeta*> sorted;
  for (const DataFileMeta& file : files) sorted.push_back(&file);
  if (data_evolution) {
    std::sort(sorted.begin(), sorted.end(), [](const DataFileMeta* a, const DataFileMeta* b) {
      return std::tuple(a->first_row_id, a->row_count, a) <
             std::tuple(b->first_row_id, b->row_count, b);
    });
  }
  const auto range_of = [](const DataFileMeta* file) {
    const std::uint64_t first = file->first_row_id.value_or(0);
    return RowRange{first, first + std::max<std::uint64_t>(file->row_count, 1) - 1};
  };
  std::vector<ScanGroup> groups;
  for (std::span rest(sorted); !rest.empty();) {
    const std::size_t count =
        data_evolution && has_row_ids(*rest[0]) ? first_group(rest, range_of).second : 1;
    ScanGroup::Files members(rest.data(), rest.data() + count);
    std::sort(members.begin(), members.end());
    TARN_TRY(groups.emplace_back(), make_group(site, std::move(members), data_evolution));
    rest = rest.subspan(count);
  }
  return groups;
}

/// The places of a group's files in the order of `GroupPlan::files`.
inline FilePlaces reading_order(const ScanGroup& group) {
  FilePlaces order(group.files.size());
  if (order.size() == 1) return order;
  std::iota(order.begin(), order.end(), std::size_t{0});
  std::sort(order.begin(), order.end(), [&](std::size_t i, std::size_t j) {
    const DataFileMeta& a = group.file(i);
    const DataFileMeta& b = group.file(j);
    return std::tuple(a.is_dedicated(), a.first_row_id, b.max_sequence_number, i) <
           std::tuple(b.is_dedicated(), b.first_row_id, a.max_sequence_number, j);
  });
  return order;
}

/// The file whose deletion vector applies to the whole group.
inline Result<const DataFileMeta*> anchor_of(const ScanGroup& group, bool data_evolution) {
  const auto rank = [](const DataFileMeta* file) {
    return std::tuple(file->is_dedicated(), file->max_sequence_number,
                      std::string_view(file->file_name));
  };
  const DataFileMeta* anchor = *std::min_element(
      group.files.begin(), group.files.end(), [&](auto* a, auto* b) { return rank(a) < rank(b); });
  if (!data_evolution || !anchor->is_dedicated()) return anchor;
  return corrupt("the split has deletion vectors, but no ordinary file beside ",
                 quote(anchor->file_name), " to carry one");
}

}  // namespace tarn::inline v1::detail
