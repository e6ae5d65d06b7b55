#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/scan/detail/branch_planning.hpp>
#include <tarn/scan/global_filter.hpp>
#include <tarn/scan/planner.hpp>
#include <tarn/scan/split_scanner.hpp>

namespace tarn::inline v1 {

/// Under the table's own context.
inline Result<TablePlan> plan_table(const TableView& view, const Predicate& predicate,
                                    const TableScanOptions& options = {}) {
  return plan_table(view, Query{.where = predicate, .options = options}, view.table().context());
}

/// What partition values and global indexes say about `predicate`, in row ids. Deleted rows are not
/// taken out, and files without row ids are not spoken for.
inline Result<Match> matching_rows(const TableView& view, const Predicate& predicate,
                                   const TableScanOptions& options = {}) {
  const Context& context = view.table().context();
  TARN_CHECK(detail::ViewParts::reading(view).check_one_branch(options.overrides, context));
  TARN_TRY(const auto query,
           detail::TableQuery::bind(view, {.where = predicate, .options = options}, context));
  TARN_CHECK(query->ask_indexes(/*weighs_costs=*/false));
  if (!query->scope.is_selective()) return Match::unknown();
  RowSetBuilder found(context);
  bool exact = true;
  for (const TableBucket& bucket : view.buckets()) {
    TARN_TRY(const detail::BucketAnswer answer,
             query->scope.answer_for({bucket.partition, bucket.bucket}));
    for (const RowRange live : bucket.live_ranges) {
      TARN_TRY(const detail::AnsweredRows answered, answer.rows_of(live, context));
      exact = exact && (answered.all_match || answered.rows.empty());
      found.add(answered.rows.to_row_set().shifted(static_cast<std::int64_t>(live.first)));
    }
  }
  RowSet rows = std::move(found).finish();
  // An id that partitions share may match in one and not in another.
  if (exact && detail::check_ids_name_rows(view, rows)) return Match::exact(std::move(rows));
  return rows == view.live_rows() ? Match::unknown() : Match::superset(std::move(rows));
}

/// The row ids that deletion vectors remove.
inline Result<RowSet> deleted_rows(const TableView& view) {
  const Context& context = view.table().context();
  using namespace detail;
  TARN_TRY(const bool data_evolution,
           view.schema().options.boolean("data-evolution.enabled", false));
  Fetcher fetcher(view.table().files(), context);
  const GroupSite anywhere;
  std::vector<ScanGroup> groups;
  for (const TableBucket& bucket : view.buckets()) {
    if (bucket.deletion_files.empty()) continue;
    TARN_TRY(const auto folder,
             BucketFolder::of(ViewParts::state(view), {bucket.partition, bucket.bucket}, fetcher));
    for (const FileGroup& overlapping : bucket.groups) {
      TARN_TRY(auto some, group_files(anywhere, files_of(bucket, overlapping), data_evolution));
      for (ScanGroup& group : some) {
        TARN_CHECK(find_deletions(group, folder, data_evolution));
        if (group.deletions) groups.push_back(std::move(group));
      }
    }
  }
  RowSetBuilder deleted(context);
  TARN_CHECK(read_deletions(groups, fetcher, [&](const ScanGroup& group, const RowSet& positions) {
    deleted.add(positions.shifted(static_cast<std::int64_t>(*group.first_row_id)));
  }));
  RowSet rows = std::move(deleted).finish();
  TARN_CHECK(check_ids_name_rows(view, rows));
  return rows;
}

}  // namespace tarn::inline v1
