#pragma once

#include <cstdint>
#include <span>

namespace tarn::inline v1 {

/// What a row of a primary-key table's data file does to its key: the column `_VALUE_KIND`.
enum class RecordKind : std::uint8_t {
  insert = 0,  ///< Or 2, the new row of an update, which a merge does not tell from it.
  update_before = 1,
  remove = 3,
};

constexpr bool is_retraction(RecordKind kind) { return kind != RecordKind::insert; }

/// One row of a data file, as a version of its key.
struct MergeRecord {
  std::uint64_t position = 0;
  std::uint32_t file = 0;  ///< In `Split::data_files` and `SplitPlan::files`.
  RecordKind kind = RecordKind::insert;

  friend bool operator==(const MergeRecord&, const MergeRecord&) = default;
};

/// The versions of one key.
struct KeyRecords {
  /// Oldest first. There is at least one, and at most one of each file.
  std::span<const MergeRecord> records{};
  /// If not, there is one record, which is the row unless it is a retraction.
  bool needs_engine = false;
};

}  // namespace tarn::inline v1
