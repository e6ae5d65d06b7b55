#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/scan/detail/group_steps.hpp>
#include <tarn/scan/detail/indexed_rows.hpp>
#include <tarn/split/split.hpp>

namespace tarn::inline v1::detail {

/// A split states its bucket's path once, but a plan repeats it for each file.
inline Status check_paths_size(const Split& split, const Limits& limits) {
  const std::uint64_t size = split.bucket_path.size() * split.data_files.size();
  if (size <= limits.max_metadata_bytes) return {};
  return over_limit("the size of the split's paths", size, "max_metadata_bytes",
                    limits.max_metadata_bytes);
}

/// Takes the groups of one split through the steps.
class SplitPlanner {
 public:
  SplitPlanner(const ScanSetup& setup, const Split& split, Fetcher& fetcher)
      : setup_(setup),
        split_(split),
        context_(fetcher.context()),
        steps_(setup, fetcher, plan_.pruned) {}

  Result<SplitPlan> run(const Match& by_row_id, bool fallback_branch) && {
    TARN_CHECK(check_split(fallback_branch));
    TARN_CHECK(check_paths_size(split_, context_.limits));
    plan_.needs_merge = needs_merge();
    if (split_.row_ranges) {
      TARN_TRY(indexed_, IndexedRows::of(split_, context_.limits));
    }
    const GroupSite site{split_.partition, split_.bucket_path, plan_.needs_merge};
    TARN_TRY(auto groups, group_files(site, split_.data_files, setup_.data_evolution));
    TARN_TRY(const Verdict partition, setup_.filter.judge([&](const ScanFilter& test) {
      return judge_partition(test, split_.partition);
    }));
    for (ScanGroup& group : groups) {
      TARN_CHECK(check_cancelled(context_));
      plan_.pruned.total += group.rows.row_count();
      if (partition == Verdict::none) steps_.rule_out(group, plan_.pruned.by_partition);
      TARN_CHECK(steps_.apply_metadata(group));
      if (!group.rows.empty()) TARN_CHECK(apply_row_ids(group, by_row_id));
    }
    TARN_CHECK(steps_.apply_file_indexes(groups));
    TARN_CHECK(find_deletions(groups));
    TARN_CHECK(steps_.apply_deletions(groups));
    plan_.files.resize(split_.data_files.size());
    for (const ScanGroup& group : groups) TARN_CHECK(add_to_plan(group));
    return std::move(plan_);
  }

 private:
  const TableSchema& table() const { return setup_.schemas.table(); }
  bool has_primary_key() const { return !table().primary_keys.empty(); }

  Status check_split(bool fallback_branch) const {
    if (split_.is_streaming) {
      return unsupported("a streaming split holds changes, not rows, and cannot be scanned");
    }
    if (split_.reads_fallback_branch() != fallback_branch) {
      return unsupported("the split is ", split_.reads_fallback_branch() ? "" : "not ",
                         "from the table's fallback branch, unlike the schemas given");
    }
    if (split_.partition.size() != table().partition_keys.size()) {
      return invalid("the split has ", split_.partition.size(), " partition values, but the table ",
                     table().partition_keys.size(), " partition keys");
    }
    if (split_.deletion_files && split_.deletion_files->size() != split_.data_files.size()) {
      return corrupt("the split does not have one deletion entry for each data file");
    }
    if (split_.row_ranges && has_primary_key()) {
      if (split_.data_files.size() != 1) {
        return corrupt("an indexed split of a primary-key table must have one data file");
      }
      for (const RowRange range : *split_.row_ranges) {
        if (range.last < split_.data_files[0].row_count) continue;
        return corrupt("the split selects position ", range.last, ", which is outside its file");
      }
    }
    return {};
  }

  /// The positions of an indexed split are final.
  bool needs_merge() const {
    return has_primary_key() && !split_.row_ranges &&
           must_merge(split_.raw_convertible, split_.data_files);
  }

  std::size_t place_of(const DataFileMeta* file) const {
    return static_cast<std::size_t>(file - split_.data_files.data());
  }

  /// The id by which the split's ranges know the group's first row.
  std::optional<std::uint64_t> first_indexed_id(const ScanGroup& group) const {
    return has_primary_key() ? 0 : group.first_row_id;
  }

  Status apply_row_ids(ScanGroup& group, const Match& by_row_id) {
    const std::uint64_t row_count = group.rows.row_count();
    const auto narrow = [&](Match positions) {
      group.narrow(RowSelection::of(row_count, std::move(positions), {}, context_),
                   plan_.pruned.by_row_ids, context_);
    };
    if (indexed_) {
      const auto first = first_indexed_id(group);
      if (!first) {
        return unsupported("the split selects row ids, but data file ",
                           quote(group.file(0).file_name), " has no first row id");
      }
      TARN_TRY(Match positions, indexed_->positions(*first, row_count));
      narrow(std::move(positions));
    }
    if (!by_row_id.is_unknown() && group.first_row_id && !has_primary_key()) {
      narrow(Match::superset(rows_from(by_row_id.rows(), *group.first_row_id, row_count)));
      group.all_match |= by_row_id.is_exact();
    }
    return {};
  }

  Status find_deletions(std::vector<ScanGroup>& groups) const {
    if (!split_.deletion_files) return {};
    const auto& listed = *split_.deletion_files;
    if (std::none_of(listed.begin(), listed.end(), [](auto& f) { return f.has_value(); }))
      return {};
    for (ScanGroup& group : groups) {
      if (group.rows.empty()) continue;
      TARN_TRY(const DataFileMeta* anchor, anchor_of(group, setup_.data_evolution));
      group.deletions = listed[place_of(anchor)];
    }
    return {};
  }

  Status add_to_plan(const ScanGroup& group) {
    std::vector<FilePlan> files(group.files.size());
    TARN_CHECK(steps_.describe(group, files));
    GroupPlan& out = plan_.groups.emplace_back(GroupPlan{{}, group.rows, group.first_row_id});
    for (const std::size_t i : reading_order(group)) {
      out.files.push_back(place_of(group.files[i]));
      plan_.files[out.files.back()] = std::move(files[i]);
    }
    if (indexed_ && !group.rows.empty())
      out.scores = indexed_->scores(*first_indexed_id(group), group.rows);
    return {};
  }

  const ScanSetup& setup_;
  const Split& split_;
  const Context& context_;
  SplitPlan plan_;
  GroupSteps steps_;
  std::optional<IndexedRows> indexed_;
};

}  // namespace tarn::inline v1::detail
