#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/c/detail/handles.hpp>
#include <tarn/scan/split_scanner.hpp>

/// A split, and what C sees of it in another form.
struct tarn_plan {
  tarn::Split split;
  tarn::ByteVector partition{};
  std::vector<std::string> paths{};
  std::vector<std::optional<std::string>> index_paths{};
  std::vector<tarn_range> row_ranges{};
};

struct tarn_scan {
  std::shared_ptr<const void> memory_owner;
  tarn::SplitPlan plan;
  std::vector<tarn_selection> rows{};
  std::vector<std::size_t> groups{};
};

namespace tarn::inline v1::detail {

inline Result<tarn_plan> plan_handle(Split from, const Limits& limits) {
  TARN_CHECK(check_paths_size(from, limits));
  tarn_plan plan{std::move(from)};
  const Split& split = plan.split;
  plan.partition = split.partition.serialize();
  for (const DataFileMeta& file : split.data_files) {
    plan.paths.push_back(file.path(split.bucket_path));
    plan.index_paths.push_back(file.index_path(split.bucket_path));
  }
  if (split.row_ranges) {
    for (const auto range : *split.row_ranges) plan.row_ranges.push_back({range.first, range.last});
  }
  return plan;
}

inline tarn_scan scan_handle(SplitPlan planned, std::shared_ptr<const void> memory_owner) {
  tarn_scan scan{std::move(memory_owner), std::move(planned)};
  for (const FilePlan& file : scan.plan.files) scan.rows.push_back({scan.memory_owner, file.rows});
  scan.groups.resize(scan.rows.size());
  for (const GroupPlan& group : scan.plan.groups) {
    for (const std::size_t file : group.files) scan.groups[file] = group.files[0];
  }
  return scan;
}

}  // namespace tarn::inline v1::detail
