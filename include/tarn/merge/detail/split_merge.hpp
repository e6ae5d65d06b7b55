#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/merge/detail/survivor_cache.hpp>
#include <tarn/scan/detail/group_steps.hpp>

namespace tarn::inline v1::detail {

/// What the merges of one query on one branch share. It is immutable once it is made.
struct MergeSetup {
  using Lookup = std::function<Result<std::shared_ptr<const TableSchema>>(std::int64_t, Fetcher&)>;

  /// Call it once `table` and `options` are set.
  Status bind(const Predicate& predicate, const ScanOptions& chosen, const Context& context) {
    TARN_TRY(filter, bind_predicate(predicate, table->fields, context));
    TARN_TRY(rules, MergeRules::of(*table, options));
    TARN_TRY(const bool by_options, options.boolean("tarn.statistics.read.enabled", true));
    rules.trusts_metadata = chosen.use_statistics.value_or(by_options);
    scan_options = chosen;
    return {};
  }

  std::shared_ptr<const TableSchema> table;
  Options options;
  Lookup schemas;
  FileSystem* files = nullptr;
  Filter filter;
  MergeRules rules;
  ScanOptions scan_options;
  std::vector<FileIndexType> more_index_types;
};

/// Turns one plan that needs a merge into one that does not.
///
/// A row that survives is a row of its file, so the file's statistics and indexes may be asked
/// about any column. They are asked first, since a section in which they leave nothing need not be
/// merged.
class SplitMerge {
 public:
  SplitMerge(const MergeSetup& query, const Split& split, const Context& context)
      : query_(query),
        split_(split),
        context_(context),
        fetcher_(*query.files, context),
        setup_(query.table, query.filter),
        steps_(setup_, fetcher_, pruned_),
        site_{split.partition, split.bucket_path, false} {}

  /// Moves to `left_out` the sections whose records must be combined, if it is not null.
  Result<SplitPlan> run(SplitPlan plan, KeyReader& reader, std::vector<MergeSection>* left_out) && {
    TARN_CHECK(prepare(plan));
    TARN_TRY(auto sections, MergeFiles::sections(split_, plan, query_.rules, setup_.schemas));
    for (MergeSection& section : sections) {
      if (!section.overlaps() || (!left_out && query_.rules.selects_rows())) continue;
      if (!left_out) {
        return unsupported("under the merge engine ", quoted_name(query_.rules.engine), ", a row ",
                           "is made of several records, so no selection of the files gives it");
      }
      section.for_each_file([&](const MergeFile& file) {
        groups_[file.place].rows = RowSelection::none(file.rows.row_count());
      });
      section.tests = KeyTests(query_.filter, query_.rules.key);
      left_out->push_back(std::exchange(section, {}));
    }
    for (ScanGroup& group : groups_) {
      pruned_.total += group.rows.count();
      TARN_CHECK(steps_.apply_metadata(group));
    }
    TARN_CHECK(steps_.apply_file_indexes(groups_));
    if (context_.cache) cache_.emplace(split_, query_.rules, setup_.filter, context_);
    for (MergeSection& section : sections) TARN_CHECK(apply_survivors(section, reader));
    return finish(std::move(plan));
  }

 private:
  Status prepare(const SplitPlan& plan) {
    if (!is_of_split(plan)) return invalid("the plan is not of this split");
    TARN_CHECK(setup_.configure(query_.options, query_.scan_options));
    setup_.file_index_types.insert(setup_.file_index_types.end(), query_.more_index_types.begin(),
                                   query_.more_index_types.end());
    for (const DataFileMeta& file : split_.data_files) {
      if (!setup_.schemas.has(file.schema_id)) {
        TARN_TRY(const auto schema, query_.schemas(file.schema_id, fetcher_));
        setup_.schemas.add(schema);
      }
      const RowSelection& rows = plan.files[groups_.size()].rows;
      TARN_TRY(groups_.emplace_back(), make_group(site_, {&file}, /*data_evolution=*/false));
      groups_.back().rows = rows;
    }
    return {};
  }

  bool is_of_split(const SplitPlan& plan) const {
    const std::size_t count = split_.data_files.size();
    if (plan.files.size() != count || query_.rules.key.empty()) return false;
    for (std::size_t i = 0; i < count; ++i) {
      if (plan.files[i].rows.row_count() != split_.data_files[i].row_count) return false;
    }
    return std::all_of(plan.groups.begin(), plan.groups.end(), [&](const GroupPlan& group) {
      return group.files.size() == 1 && group.files[0] < count;
    });
  }

  Status apply_survivors(MergeSection& section, KeyReader& reader) {
    bool is_needed = false;
    section.for_each_file([&](const MergeFile& file) {
      is_needed |= !file.read.columns.empty() && !groups_[file.place].rows.empty();
    });
    if (!is_needed) return {};
    TARN_TRY(SectionRows survivors, survivors_of(section, reader));
    for (auto& [place, rows] : survivors) {
      groups_[place].narrow(std::move(rows), pruned_.by_deletions, context_);
    }
    return {};
  }

  Result<SectionRows> survivors_of(MergeSection& section, KeyReader& reader) const {
    if (auto kept = cache_ ? cache_->find(section) : std::nullopt) return *std::move(kept);
    // Survivors that go into the cache must serve queries for other keys too, so the whole section
    // is merged.
    const bool keeps = cache_ && cache_->is_whole(section);
    if (!keeps) section.tests = KeyTests(query_.filter, query_.rules.key);
    TARN_TRY(Survivors found, find_survivors(section, query_.rules, reader, context_));
    if (keeps) return cache_->keep(section, std::move(found));
    SectionRows rows;
    for (auto& [place, positions] : found) {
      rows[place] = RowSelection::of(split_.data_files[place].row_count, std::move(positions),
                                     Polarity::selected, context_);
    }
    return rows;
  }

  SplitPlan finish(SplitPlan plan) const {
    for (std::size_t i = 0; i < groups_.size(); ++i) {
      plan.files[i].rows = groups_[i].rows;
      plan.files[i].needs_filter = !groups_[i].all_match && !groups_[i].rows.empty();
    }
    for (GroupPlan& group : plan.groups) group.rows = plan.files[group.files[0]].rows;
    plan.needs_merge = false;
    plan.pruned = pruned_;
    return plan;
  }

  const MergeSetup& query_;
  const Split& split_;
  const Context& context_;
  Fetcher fetcher_;
  ScanSetup setup_;
  PrunedRows pruned_;
  GroupSteps steps_;
  GroupSite site_;
  std::vector<ScanGroup> groups_;  // one for each file of the split
  std::optional<SurvivorCache> cache_;
};

}  // namespace tarn::inline v1::detail
