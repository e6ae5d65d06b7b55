#pragma once

#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <tarn/meta/deletion_vector.hpp>
#include <tarn/scan/detail/split_planner.hpp>
#include <tarn/scan/query.hpp>
#include <tarn/table/read_options.hpp>

namespace tarn::inline v1 {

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
    std::vector<std::shared_ptr<const TableSchema>> all;
    for (TableSchema& schema : schemas)
      all.push_back(std::make_shared<const TableSchema>(std::move(schema)));
    const auto table =
        *std::max_element(all.begin(), all.end(), [](auto& a, auto& b) { return a->id < b->id; });
    TARN_CHECK(check_split_overrides(table->options, {}, context));
    TARN_TRY(Filter filter, bind_predicate(predicate, table->fields, context));
    auto setup = std::make_shared<detail::ScanSetup>(table, std::move(filter));
    TARN_CHECK(setup->configure(table->options, options));
    for (const auto& schema : all) setup->schemas.add(schema);
    return SplitScanner(std::move(setup), files, options.fallback_branch, context);
  }

  /// The schema whose columns the predicate and `FilePlan::field_ids` refer to.
  const TableSchema& schema() const { return setup_->schemas.table(); }

  /// `by_row_id` is what global indexes have answered for the whole predicate, if they were asked.
  Result<SplitPlan> plan(const Split& split, const Match& by_row_id = Match::unknown()) const {
    return plan(split, by_row_id, context_);
  }

  /// With this call's own memory, counters, cancellation and storage.
  Result<SplitPlan> plan(const Split& split, const Match& by_row_id, const Context& context) const {
    TARN_CHECK(check_not_primary(split));
    detail::Fetcher fetcher(*files_, context);
    return detail::SplitPlanner(*setup_, split, fetcher).run(by_row_id, fallback_branch_);
  }

 private:
  SplitScanner(std::shared_ptr<const detail::ScanSetup> setup, FileSystem& files,
               bool fallback_branch, const Context& context)
      : setup_(std::move(setup)),
        files_(&files),
        fallback_branch_(fallback_branch),
        context_(context) {}

  /// Under `scan.primary-branch`, the splits that do not fall back are those of the other branch.
  Status check_not_primary(const Split& split) const {
    const bool is_marked = split.is_fallback || !split.fallback_frames.empty();
    if (!is_marked || split.reads_fallback_branch()) return {};
    const auto primary = schema().options.find("scan.primary-branch");
    if (detail::trim(primary.value_or("")).empty()) return {};
    return detail::refusal_of({"scan.primary-branch", *primary},
                              "and the split is from that branch, unlike the schemas given");
  }

  std::shared_ptr<const detail::ScanSetup> setup_;
  FileSystem* files_;
  bool fallback_branch_;
  Context context_;
};

}  // namespace tarn::inline v1
