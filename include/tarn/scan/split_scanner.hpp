#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/meta/deletion_vector.hpp>
#include <tarn/scan/detail/file_groups.hpp>
#include <tarn/scan/detail/group_filter.hpp>
#include <tarn/scan/detail/indexed_rows.hpp>

namespace tarn::inline v1 {

struct ScanOptions {
  /// Absent: the table's `file-index.read.enabled` decides.
  std::optional<bool> use_file_indexes{};
  /// The host's own kinds of file index, beside the built-in ones. They must outlive the scanner.
  std::span<const FileIndexType> file_index_types{};
  /// Whether the schemas are those of the table's fallback branch. Branches number their schemas
  /// separately, so a split of the other one is refused.
  bool fallback_branch = false;
};

namespace detail {

/// A split states its bucket's path once, but a plan repeats it for each file.
inline Status check_paths_size(const Split& split, const Limits& limits) {
  const std::uint64_t size = split.bucket_path.size() * split.data_files.size();
  if (size <= limits.max_metadata_bytes) return {};
  return over_limit("the size of the split's paths", size, "max_metadata_bytes",
                    limits.max_metadata_bytes);
}

struct ScanSetup {
  ScanSchemas schemas;
  FileSystem& files;
  ScanOptions options;
  Context context;
  bool data_evolution = false;
  ScanFilter filter{};
  std::size_t filter_nodes = 0;

  ScanSetup(std::vector<TableSchema> all, FileSystem& storage, const ScanOptions& chosen,
            const Context& host)
      : schemas(std::move(all)), files(storage), options(chosen), context(host) {}
};

/// Plans one split. Each step sees only the groups that the cheaper ones before it have left.
class SplitPlanner {
 public:
  SplitPlanner(const ScanSetup& setup, const Split& split, const Match& by_row_id)
      : setup_(setup),
        split_(split),
        by_row_id_(by_row_id),
        filter_(setup.filter, setup.filter_nodes, setup.schemas, split, plan_) {}

  Result<SplitPlan> run() && {
    TARN_CHECK(check_split());
    TARN_CHECK(check_paths_size(split_, setup_.context.limits));
    plan_.needs_merge = needs_merge();
    if (split_.row_ranges) {
      TARN_TRY(indexed_, IndexedRows::of(split_, setup_.context.limits));
    }
    TARN_TRY(plan_.groups, group_files(split_.data_files, setup_.data_evolution));
    plan_.files.resize(split_.data_files.size());
    TARN_TRY(const Verdict partition, filter_.judge_partition());
    choices_.resize(plan_.groups.size());
    for (std::size_t i = 0; i < choices_.size(); ++i) {
      TARN_CHECK(check_cancelled(setup_.context));
      TARN_CHECK(assign_columns(plan_.groups[i]));
      TARN_TRY(choices_[i].match, choose_rows(plan_.groups[i], partition, choices_[i].all_match));
    }
    TARN_CHECK(read_deletions());
    for (std::size_t i = 0; i < choices_.size(); ++i) select(plan_.groups[i], choices_[i]);
    return std::move(plan_);
  }

 private:
  /// A group's rows, by position.
  struct Choice {
    Match match = Match::unknown();
    bool all_match = false;  ///< Every row that `match` leaves passes the predicate.
    RowSet deleted{};
  };

  const TableSchema& table() const { return setup_.schemas.table(); }
  bool has_primary_key() const { return !table().primary_keys.empty(); }

  Status check_split() const {
    if (split_.is_streaming) {
      return unsupported("a streaming split holds changes, not rows, and cannot be scanned");
    }
    if (split_.reads_fallback_branch() != setup_.options.fallback_branch) {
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

  /// Paimon marks files that are too old to count their retractions as raw, yet merges them itself.
  /// The positions of an indexed split are final.
  bool needs_merge() const {
    if (!has_primary_key() || split_.row_ranges) return false;
    return !split_.raw_convertible ||
           std::any_of(split_.data_files.begin(), split_.data_files.end(),
                       [](const DataFileMeta& file) { return file.delete_row_count != 0U; });
  }

  Status assign_columns(const GroupPlan& group) {
    std::set<std::int32_t> taken;
    for (const std::size_t i : group.files) {
      const DataFileMeta& file = split_.data_files[i];
      FilePlan& out = plan_.files[i];
      out.path = file.path(split_.bucket_path);
      TARN_TRY(const StoredSchema* schema, setup_.schemas.of(file));
      TARN_TRY(out.field_ids, schema->ids_in(file));
      if (group.files.size() == 1 || file.is_dedicated()) continue;
      std::erase_if(out.field_ids, [&](std::int32_t id) { return !taken.insert(id).second; });
    }
    return {};
  }

  /// The id by which the split's ranges know the group's first row.
  std::optional<std::uint64_t> first_indexed_id(const GroupPlan& group) const {
    return has_primary_key() ? 0 : group.first_row_id;
  }

  Result<Match> choose_rows(const GroupPlan& group, Verdict partition, bool& all_match) {
    const std::uint64_t row_count = group.rows.row_count();
    Match match = Match::unknown();
    std::uint64_t left = row_count;
    const auto narrow = [&](Match by, std::uint64_t& pruned) {
      match = std::move(match) & std::move(by);
      if (match.is_unknown()) return;
      const std::uint64_t now = match.rows().count();
      pruned += std::exchange(left, now) - now;
    };
    PrunedRows& pruned = plan_.pruned;
    pruned.total += row_count;

    TARN_TRY(const Verdict verdict,
             partition == Verdict::maybe ? filter_.judge_group(group) : partition);
    if (verdict == Verdict::none || row_count == 0) {
      count(setup_.context, &Counters::files_pruned, group.files.size());
      (partition == Verdict::none ? pruned.by_partition : pruned.by_statistics) += row_count;
      return Match::exact({});
    }
    all_match = verdict == Verdict::all;

    if (indexed_) {
      const auto first = first_indexed_id(group);
      if (!first) {
        return unsupported("the split selects row ids, but data file ",
                           quote(split_.data_files[group.files[0]].file_name),
                           " has no first row id");
      }
      TARN_TRY(Match positions, indexed_->positions(*first, row_count));
      narrow(std::move(positions), pruned.by_row_ids);
    }
    if (!by_row_id_.is_unknown() && group.first_row_id && !has_primary_key()) {
      narrow(Match::superset(rows_from(by_row_id_.rows(), *group.first_row_id, row_count)),
             pruned.by_row_ids);
      all_match |= by_row_id_.is_exact();
    }
    if (!all_match && left != 0 && *setup_.options.use_file_indexes) {
      TARN_TRY(Match found,
               filter_.look_up(setup_.files, setup_.options.file_index_types, setup_.context));
      if (!found.is_unknown() && !found.is_empty() && found.rows().max() >= row_count) {
        return corrupt("an index of ", quote(split_.data_files[group.files[0]].file_name),
                       " has row ", found.rows().max(), ", which is outside the file");
      }
      all_match = found.is_exact();
      narrow(std::move(found), pruned.by_file_indexes);
    }
    return match;
  }

  Status read_deletions() {
    if (!split_.deletion_files) return {};
    const auto& listed = *split_.deletion_files;
    if (std::none_of(listed.begin(), listed.end(), [](auto& f) { return f.has_value(); }))
      return {};
    struct Batch {
      std::vector<DeletionFile> vectors;
      std::vector<std::size_t> groups;
    };
    std::map<std::string, Batch> by_path;
    for (std::size_t i = 0; i < choices_.size(); ++i) {
      if (choices_[i].match.is_empty()) continue;
      const GroupPlan& group = plan_.groups[i];
      TARN_TRY(const std::size_t anchor,
               setup_.data_evolution ? anchor_of(group, split_.data_files) : group.files[0]);
      if (!listed[anchor]) continue;
      Batch& batch = by_path[listed[anchor]->path];
      batch.vectors.push_back(*listed[anchor]);
      batch.groups.push_back(i);
    }
    for (const auto& [path, batch] : by_path) {
      count(setup_.context, &Counters::files_opened);
      TARN_TRY(const AnySource file, setup_.files.open(path));
      TARN_TRY(auto vectors,
               read_deletion_vectors(file, batch.vectors, setup_.context).within(quote(path)));
      for (std::size_t k = 0; k < vectors.size(); ++k) {
        const std::size_t i = batch.groups[k];
        if (!vectors[k].empty() && vectors[k].max() >= plan_.groups[i].rows.row_count()) {
          return corrupt(quote(path), " deletes row ", vectors[k].max(), " of a file with ",
                         plan_.groups[i].rows.row_count());
        }
        choices_[i].deleted = std::move(vectors[k]);
      }
    }
    return {};
  }

  void select(GroupPlan& group, const Choice& choice) {
    const std::uint64_t row_count = group.rows.row_count();
    group.rows = RowSelection::of(row_count, choice.match, choice.deleted, setup_.context);
    plan_.pruned.by_deletions +=
        (choice.match.is_unknown() ? row_count : choice.match.rows().count()) - group.rows.count();
    if (indexed_ && !group.rows.empty()) {
      group.scores = indexed_->scores(*first_indexed_id(group), group.rows);
    }
    for (const std::size_t i : group.files) {
      const DataFileMeta& file = split_.data_files[i];
      FilePlan& out = plan_.files[i];
      // A merge may join these rows with those of a file that the predicate was not settled for.
      out.needs_filter = plan_.needs_merge || (!choice.all_match && !group.rows.empty());
      out.rows = group.rows;
      if (file.row_count == row_count) continue;
      const auto part = [&](const RowSet& rows) {
        return rows_from(rows, *file.first_row_id - *group.first_row_id, file.row_count);
      };
      out.rows = RowSelection::of(
          file.row_count,
          choice.match.is_unknown() ? Match::unknown() : Match::superset(part(choice.match.rows())),
          part(choice.deleted), setup_.context);
    }
  }

  const ScanSetup& setup_;
  const Split& split_;
  const Match& by_row_id_;
  SplitPlan plan_;
  GroupFilter filter_;
  std::optional<IndexedRows> indexed_;
  std::vector<Choice> choices_;
};

}  // namespace detail

/// Turns splits into the rows that one predicate needs. Immutable, cheap to copy, and safe to share
/// between threads.
///
/// A planner leaves out of a split the data-evolution files that its projection does not need. So
/// plan with a projection that includes every column of the predicate.
class SplitScanner {
 public:
  /// `schemas` has every schema that the splits' files were written with. `predicate` names the
  /// columns of the one with the highest id. `files` opens indexes and deletion files, never data,
  /// and must outlive the scanner.
  static Result<SplitScanner> create(std::vector<TableSchema> schemas, const Predicate& predicate,
                                     FileSystem& files, const ScanOptions& options = {},
                                     const Context& context = {}) {
    if (schemas.empty()) return detail::invalid("a scan needs the table's schemas");
    auto setup = std::make_shared<detail::ScanSetup>(std::move(schemas), files, options, context);
    const TableSchema& table = setup->schemas.table();
    TARN_TRY(setup->data_evolution, table.options.boolean("data-evolution.enabled", false));
    if (!options.use_file_indexes) {
      TARN_TRY(setup->options.use_file_indexes,
               table.options.boolean("file-index.read.enabled", true));
    }
    TARN_TRY(Filter filter, bind_predicate(predicate, table.fields, context));
    setup->filter = detail::ScanFilter::of(std::move(filter), table, setup->filter_nodes);
    return SplitScanner(std::move(setup));
  }

  /// The schema whose columns the predicate and `FilePlan::field_ids` refer to.
  const TableSchema& schema() const { return setup_->schemas.table(); }

  /// `by_row_id` is what global indexes have answered for the whole predicate, if they were asked.
  Result<SplitPlan> plan(const Split& split, const Match& by_row_id = Match::unknown()) const {
    return detail::SplitPlanner(*setup_, split, by_row_id).run();
  }

 private:
  explicit SplitScanner(std::shared_ptr<const detail::ScanSetup> setup)
      : setup_(std::move(setup)) {}

  std::shared_ptr<const detail::ScanSetup> setup_;
};

}  // namespace tarn::inline v1
