#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <tarn/file_index/index_type.hpp>
#include <tarn/index/registry.hpp>
#include <tarn/table/search_mode.hpp>
#include <tarn/types/predicate.hpp>

namespace tarn::inline v1 {

struct ScanOptions {
  /// Absent: the table's `file-index.read.enabled` decides.
  std::optional<bool> use_file_indexes{};
  /// The host's own kinds of file index, beside the built-in ones. They must outlive the scanner.
  std::span<const FileIndexType> file_index_types{};
  /// Whether the schemas are those of the table's fallback branch, which under
  /// `scan.primary-branch` is the table's own. Branches number their schemas separately, so a split
  /// of the other one is refused.
  bool fallback_branch = false;
  /// Whether to believe the bounds and null counts of files and manifests. Absent: the table's
  /// `tarn.statistics.read.enabled` decides.
  std::optional<bool> use_statistics{};
};

struct TableScanOptions {
  /// Absent: the table's options decide, and without those, unindexed rows are included.
  std::optional<SearchMode> search_mode{};
  /// They beat the view's options. Those that ask for another snapshot or branch are refused.
  Options overrides{};
  ScanOptions files{};
};

/// What an engine wants of a table. Later releases add members, so set them by name.
struct Query {
  Predicate where{};
  /// The columns that the engine will read, beside those that `where` names. Files that hold only
  /// others are left out of the splits. Absent: every column.
  std::optional<std::vector<std::string>> columns{};
  TableScanOptions options{};
  /// A test whose lookup in the global indexes would read more bytes than this is left to the host.
  std::optional<std::uint64_t> lookup_budget{};
  /// Only the files of these buckets are planned. Absent: those of all.
  std::optional<std::vector<std::int32_t>> buckets{};
  /// It must outlive the planner. Null: `scalar_index_kinds()`.
  const IndexKinds* kinds = nullptr;
};

}  // namespace tarn::inline v1
