#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include <tarn/rows/row_selection.hpp>

namespace tarn::inline v1 {

/// What to read from one data file.
struct FilePlan {
  std::string path{};
  /// Where it is empty, do not open the file.
  RowSelection rows{};
  /// Whether some of those rows may fail the predicate, so that the host must still apply it.
  bool needs_filter = true;
  /// The table's columns that this file supplies. The file knows them by the names and types of its
  /// own schema, `DataFileMeta::schema_id`. A column that no file of the group supplies is NULL.
  /// Several files may each supply part of one: `column_recipes` works all this out.
  std::vector<std::int32_t> field_ids{};
};

/// Files that hold different columns of the same rows. Without data evolution, just one file.
struct GroupPlan {
  /// Indexes into `SplitPlan::files`: ordinary files, newest first, then blob and vector files.
  /// Only the latter may start after the group does, or end before it.
  std::vector<std::size_t> files{};
  RowSelection rows{};
  /// The row id of position 0, where the files' metadata has it.
  std::optional<std::uint64_t> first_row_id{};
  /// If the split has scores, those of the selected rows.
  std::vector<float> scores{};
};

/// How many rows each step ruled out, in the order of the steps. The first less the rest is the
/// number selected.
struct PrunedRows {
  std::uint64_t total = 0;
  std::uint64_t by_partition = 0;
  std::uint64_t by_statistics = 0;
  std::uint64_t by_row_ids = 0;
  std::uint64_t by_file_indexes = 0;
  std::uint64_t by_deletions = 0;

  std::uint64_t selected() const {
    return total - by_partition - by_statistics - by_row_ids - by_file_indexes - by_deletions;
  }

  PrunedRows& operator+=(const PrunedRows& other) {
    total += other.total;
    by_partition += other.by_partition;
    by_statistics += other.by_statistics;
    by_row_ids += other.by_row_ids;
    by_file_indexes += other.by_file_indexes;
    by_deletions += other.by_deletions;
    return *this;
  }

  friend bool operator==(const PrunedRows&, const PrunedRows&) = default;
};

/// The rows of a split that a query must read.
struct SplitPlan {
  /// One for each of `Split::data_files`, in their order.
  std::vector<FilePlan> files{};
  std::vector<GroupPlan> groups{};
  /// Whether the host must merge the files by primary key, and drop retracted keys, before it
  /// applies the predicate. Where files share keys, only tests of key and partition columns have
  /// then narrowed their rows.
  bool needs_merge = false;
  PrunedRows pruned{};
};

}  // namespace tarn::inline v1
