#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/scan/detail/table_query.hpp>
#include <tarn/scan/planned_split.hpp>

namespace tarn::inline v1::detail {

/// One branch's query, kept after its plan so that its indexes can be asked more.
struct PlannedBranch {
  explicit PlannedBranch(TableQuery& planned)
      : query(planned),
        proof(query.state, query.manifests, query.scope, query.fetcher),
        shards(query.options(), proof, query.fetcher) {}

  const Context& context() const { return query.fetcher.context(); }

  TableQuery& query;
  RunProof proof;
  ShardLookups shards;
};

/// One file group of a planned split, which is the unit that an answer either settles or leaves to
/// the host.
struct Part {
  PlannedBranch* branch;
  PlannedSplit* split;
  GroupPlan* group;
  std::size_t number = 0;  ///< In `PlannedRows::parts`.
  /// The deferred runs that have not yet been applied to its rows: see `Deferral`.
  std::size_t deferred = 0;
  bool is_dropped = false;  ///< The host need not read it.

  const RowSelection& rows() const { return group->rows; }
  bool is_idle() const { return is_dropped || rows().empty(); }
  RowRange row_ids() const {
    return {*group->first_row_id, *group->first_row_id + rows().row_count() - 1};
  }
  /// Whether each of its rows is a row of the result, once the deferred runs have been applied.
  bool is_exact() const {
    return !split->plan.needs_merge && !split->plan.files[group->files[0]].needs_filter;
  }
  /// The selected rows among `ids`, which overlap its own.
  std::uint64_t count_in(RowRange ids) const {
    const RowRange shared = intersection(ids, row_ids());
    return rows().count_in(shared.first - *group->first_row_id, shared.size());
  }

  void select(RowSelection kept) const {
    group->rows = std::move(kept);
    for (const std::size_t i : group->files) {
      split->plan.files[i].rows =
          rows_of_file(rows(), group->first_row_id, split->split.data_files[i], branch->context());
    }
  }

  void require_filter() const {
    for (const std::size_t i : group->files) split->plan.files[i].needs_filter = true;
  }
};

/// The parts of one bucket that have row ids, ascending by their first.
struct BucketParts {
  std::vector<Part*> parts;
  bool are_disjoint = true;

  std::vector<Part*> within(RowRange ids) const {
    const auto some =
        are_disjoint ? overlapping(parts, ids, [](const Part* part) { return part->row_ids(); })
                     : std::span(parts);
    std::vector<Part*> out;
    for (Part* part : some) {
      if (overlap(part->row_ids(), ids)) out.push_back(part);
    }
    return out;
  }
};

/// The first `count` of the selected rows, which are at least that many.
inline Result<RowSelection> first_rows(const RowSelection& rows, std::uint64_t count,
                                       const Context& context) {
  if (count == rows.count()) return rows;
  std::uint64_t end = count;
  for (std::uint64_t enough = rows.row_count(); end < enough;) {
    const std::uint64_t middle = end + (enough - end) / 2;
    rows.count_in(0, middle) < count ? end = middle + 1 : enough = middle;
  }
  TARN_CHECK(check_row_set_size(end, context.limits));
  return rows.intersect(
      RowSelection::of(rows.row_count(), RowSet::first_n(end), Polarity::selected, context),
      context);
}

/// Takes out the groups that have no row, and their files.
inline void drop_empty_groups(PlannedSplit& planned) {
  auto& [split, plan] = planned;
  if (std::erase_if(plan.groups, [](const GroupPlan& group) { return group.rows.empty(); }) == 0)
    return;
  auto files = std::exchange(split.data_files, {});
  auto plans = std::exchange(plan.files, {});
  auto deletions = split.deletion_files;
  if (deletions) split.deletion_files->clear();
  for (GroupPlan& group : plan.groups) {
    for (std::size_t& i : group.files) {
      split.data_files.push_back(std::move(files[i]));
      plan.files.push_back(std::move(plans[i]));
      if (deletions) split.deletion_files->push_back(std::move((*deletions)[i]));
      i = plan.files.size() - 1;
    }
  }
}

/// The test of `column` that every row of the result must pass, if there is one.
inline const ScanFilter* required_test(const ScanFilter& filter, std::string_view column) {
  for (const ScanFilter& test :
       filter.is_all_of() ? std::span(filter.children) : std::span(&filter, 1)) {
    if (test.field && test.tests_value() && test.bound->column == column) return &test;
  }
  return nullptr;
}

/// None for several columns, whose joint name a column may have too.
inline const ScanFilter* required_test(const ScanFilter& filter, const Field& column) {
  return is_composite_key(column) ? nullptr : required_test(filter, column.name);
}

}  // namespace tarn::inline v1::detail
