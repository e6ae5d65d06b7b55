#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <tarn/scan/detail/deletions.hpp>
#include <tarn/scan/detail/group_filter.hpp>
#include <tarn/scan/query.hpp>
#include <tarn/scan/split_plan.hpp>

// The steps that every group takes, whether it comes from manifests or from a split. Each sees only
// the rows that the cheaper ones before it have left.

namespace tarn::inline v1::detail {

/// A predicate, bound once, and what applying it to files takes.
struct ScanSetup {
  ScanSetup(std::shared_ptr<const TableSchema> table, Filter predicate)
      : schemas(std::move(table)),
        bound(std::move(predicate)),
        filter(ScanFilter::of(bound, schemas.table())) {}
  ScanSetup(const ScanSetup&) = delete;
  ScanSetup& operator=(const ScanSetup&) = delete;

  /// `options` are the table's.
  Status configure(const Options& options, const ScanOptions& chosen) {
    TARN_TRY(data_evolution, options.boolean("data-evolution.enabled", false));
    TARN_TRY(use_file_indexes, chosen.use_file_indexes
                                   ? Result<bool>(*chosen.use_file_indexes)
                                   : options.boolean("file-index.read.enabled", true));
    TARN_TRY(const bool use_statistics,
             chosen.use_statistics ? Result<bool>(*chosen.use_statistics)
                                   : options.boolean("tarn.statistics.read.enabled", true));
    if (!use_statistics) filter.distrust_statistics();
    file_index_types.assign(chosen.file_index_types.begin(), chosen.file_index_types.end());
    return {};
  }

  ScanSchemas schemas;
  Filter bound;
  ScanFilter filter;
  bool data_evolution = false;
  bool use_file_indexes = true;
  std::vector<FileIndexType> file_index_types;
};

/// A file's share of the rows of its group.
inline RowSelection rows_of_file(const RowSelection& group,
                                 std::optional<std::uint64_t> first_row_id,
                                 const DataFileMeta& file, const Context& context) {
  if (file.row_count == group.row_count()) return group;
  const Polarity fewer =
      2 * group.count() > group.row_count() ? Polarity::excluded : Polarity::selected;
  RowSet rows =
      rows_from(group.to_row_set(fewer), *file.first_row_id - *first_row_id, file.row_count);
  return RowSelection::of(file.row_count, std::move(rows), fewer, context);
}

class GroupSteps {
 public:
  GroupSteps(const ScanSetup& setup, Fetcher& fetcher, PrunedRows& pruned)
      : setup_(setup), fetcher_(fetcher), context_(fetcher.context()), pruned_(pruned) {}

  /// Narrows a group by its partition values and its statistics.
  Status apply_metadata(ScanGroup& group) {
    if (group.all_match || group.rows.empty()) return {};
    TARN_TRY(const Verdict verdict, GroupFilter(group, setup_.schemas).judge(setup_.filter));
    group.all_match = verdict == Verdict::all;
    if (verdict == Verdict::none) rule_out(group, pruned_.by_statistics);
    return {};
  }

  void rule_out(ScanGroup& group, std::uint64_t& pruned) {
    count(context_, &Counters::files_pruned, group.files.size());
    group.narrow(RowSelection::none(group.rows.row_count()), pruned, context_);
  }

  bool may_use_file_indexes(const ScanGroup& group) const {
    const auto has_index = [](const DataFileMeta* file) {
      return file->embedded_index || !file->extra_files.empty();
    };
    return setup_.use_file_indexes && !group.all_match && !group.rows.empty() &&
           std::any_of(group.files.begin(), group.files.end(), has_index);
  }

  Status apply_file_indexes(std::span<ScanGroup> groups) {
    std::vector<ScanGroup*> open;
    for (ScanGroup& group : groups) {
      if (may_use_file_indexes(group)) open.push_back(&group);
    }
    std::map<std::size_t, GroupFilter> begun;  // each keeps its readers until it has its answer
    return fetcher_.run(open.size(), [&](std::size_t i) -> Status {
      ScanGroup& group = *open[i];
      GroupFilter& filter = begun.try_emplace(i, group, setup_.schemas).first->second;
      TARN_TRY(Match found, filter.look_up(setup_.filter, setup_.file_index_types, fetcher_));
      if (fetcher_.is_waiting()) return {};
      begun.erase(i);
      if (found.is_unknown()) return {};
      const std::uint64_t row_count = group.rows.row_count();
      if (!found.is_empty() && found.rows().max() >= row_count) {
        return corrupt("an index of ", quote(group.file(0).file_name), " has row ",
                       found.rows().max(), ", which is outside the file");
      }
      group.all_match = found.is_exact();
      group.narrow(
          RowSelection::of(row_count, std::move(found).rows(), Polarity::selected, context_),
          pruned_.by_file_indexes, context_);
      return {};
    });
  }

  Status apply_deletions(std::span<ScanGroup> groups) {
    return read_deletions(groups, fetcher_, [&](ScanGroup& group, RowSet deleted) {
      group.narrow(RowSelection::of(group.rows.row_count(), std::move(deleted), Polarity::excluded,
                                    context_),
                   pruned_.by_deletions, context_);
    });
  }

  /// Fills in a plan for each of the group's files, in their order.
  Status describe(const ScanGroup& group, std::span<FilePlan> plans) const {
    for (std::size_t i = 0; i < plans.size(); ++i) {
      const DataFileMeta& file = group.file(i);
      FilePlan& plan = plans[i];
      plan.path = file.path(group.site->bucket_path);
      TARN_TRY(const StoredSchema* schema, setup_.schemas.of(file));
      TARN_TRY(plan.field_ids, schema->ids_in(file));
      // A merge may join these rows with those of a file that the predicate was not settled for.
      plan.needs_filter = group.site->needs_merge || (!group.all_match && !group.rows.empty());
      plan.rows = rows_of_file(group.rows, group.first_row_id, file, context_);
    }
    if (plans.size() > 1) drop_replaced_columns(group, plans);
    return {};
  }

 private:
  /// Takes each column out of the files whose copies newer ones have replaced. It stays with its
  /// sources up to the first that has all of the group's rows or, for a ROW that is spread over
  /// files, with each that supplies a member.
  void drop_replaced_columns(const ScanGroup& group, std::span<FilePlan> plans) const {
    const auto file_at = [&](std::size_t i) {
      return WrittenFile{group.file(i), (*setup_.schemas.of(group.file(i)))->schema()};
    };
    std::map<std::int32_t, FilePlaces> sources;
    for (std::size_t i = 0; i < plans.size(); ++i) {
      for (const std::int32_t id : plans[i].field_ids) sources[id].push_back(i);
    }
    for (auto& [id, places] : sources) {
      if (choose_sources(places, id, file_at)) continue;
      const auto whole = std::find_if(places.begin(), places.end(), [&](std::size_t i) {
        return group.file(i).row_count == group.rows.row_count();
      });
      if (whole != places.end()) places.erase(whole + 1, places.end());
    }
    for (std::size_t i = 0; i < plans.size(); ++i) {
      std::erase_if(plans[i].field_ids, [&](std::int32_t id) {
        return std::find(sources[id].begin(), sources[id].end(), i) == sources[id].end();
      });
    }
  }

  const ScanSetup& setup_;
  Fetcher& fetcher_;
  const Context& context_;
  PrunedRows& pruned_;
};

}  // namespace tarn::inline v1::detail
