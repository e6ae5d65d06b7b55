#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include <tarn/merge/key_reader.hpp>
#include <tarn/merge/record_stream.hpp>
#include <tarn/table/snapshot_view.hpp>

namespace tarn::inline v1 {

/// Merges by primary key the splits of one query, from the few columns that settle the order of
/// records. Immutable, cheap to copy, and safe to share between threads.
///
/// A host may first narrow a plan's `FilePlan::rows` by the predicate's tests of key columns, as
/// from the statistics of row groups. Only the rows from the first selected to the last are read.
class SplitMerger {
 public:
  /// For the splits that a planner gives for this view and query. It reads nothing.
  static Result<SplitMerger> create(const SnapshotView& view, const Query& query,
                                    const Context& context) {
    SplitMerger out;
    TARN_TRY(out.own_, setup_of(view, query, context));
    if (const auto& other = detail::ViewParts::reading(view).choice.other) {
      TARN_TRY(out.fallback_, setup_of(detail::ViewParts::other_branch(view), query, context));
      if (other->is_primary) std::swap(out.own_, out.fallback_);
    }
    return out;
  }

  /// For the plans of a `SplitScanner` that was created with the same arguments.
  static Result<SplitMerger> create(std::vector<TableSchema> schemas, const Predicate& predicate,
                                    FileSystem& files, const ScanOptions& options = {},
                                    const Context& context = {}) {
    if (schemas.empty()) return detail::invalid("a merge needs the table's schemas");
    using Shared = std::shared_ptr<const TableSchema>;
    std::map<std::int64_t, Shared> by_id;
    for (TableSchema& schema : schemas) {
      const std::int64_t id = schema.id;
      by_id[id] = std::make_shared<const TableSchema>(std::move(schema));
    }
    auto setup = std::make_shared<detail::MergeSetup>();
    setup->table = by_id.rbegin()->second;
    setup->options = setup->table->options;
    setup->files = &files;
    setup->schemas = [all = std::move(by_id)](std::int64_t id, detail::Fetcher&) -> Result<Shared> {
      if (const auto found = all.find(id); found != all.end()) return found->second;
      return detail::not_found("schema ", id, " is not among those given");
    };
    TARN_CHECK(setup->bind(predicate, options, context));
    SplitMerger out;
    out.own_ = std::move(setup);
    return out;
  }

  /// Whether each row of the split is one of its key's records, as under `deduplicate` and
  /// `first-row`, so that `survivors` serves. Otherwise use `records`.
  bool selects_rows(const Split& split) const { return setup_for(split)->rules.selects_rows(); }

  /// `plan`, narrowed to the rows that survive the merge and that statistics and file indexes then
  /// leave. It needs no merge: read it as you would an append table's. Its `pruned` starts from the
  /// rows that `plan` selects, and counts those that the merge drops as deletions. A plan that
  /// needs no merge comes back as it is.
  ///
  /// If `context` has a cache, survivors are kept there, and later queries read nothing for them.
  /// Otherwise only the keys that pass the predicate's tests of key columns are merged.
  Result<SplitPlan> survivors(const Split& split, const SplitPlan& plan, KeyReader& reader,
                              const Context& context) const {
    if (!plan.needs_merge) return plan;
    return detail::SplitMerge(*setup_for(split), split, context).run(plan, reader, nullptr);
  }

  /// Each key's records in merge order, under any engine, less the keys that fail the predicate's
  /// tests of key columns. Only `reader`, and what `context` points to, must outlive the stream.
  Result<RecordStream> records(const Split& split, const SplitPlan& plan, KeyReader& reader,
                               const Context& context) const {
    RecordStream stream;
    RecordStream::State& state = *stream.state_;
    state.query = setup_for(split);
    state.reader = &reader;
    state.context = context;
    state.plan = plan;
    if (!plan.needs_merge) return stream;
    TARN_TRY(state.plan,
             detail::SplitMerge(*state.query, split, context).run(plan, reader, &state.sections));
    return stream;
  }

 private:
  using Setup = std::shared_ptr<const detail::MergeSetup>;

  SplitMerger() = default;

  static Result<Setup> setup_of(const SnapshotView& view, const Query& query,
                                const Context& context) {
    TARN_CHECK(detail::ViewParts::reading(view).check_query(query.options.overrides, context));
    auto setup = std::make_shared<detail::MergeSetup>();
    setup->table = detail::ViewParts::state(view).schema.schema;
    setup->options = detail::overlaid(view.options(), query.options.overrides);
    setup->files = &view.table().files();
    setup->schemas = [view](std::int64_t id, detail::Fetcher& fetcher) {
      return detail::folder_of(view.table()).schema(id, fetcher);
    };
    for (const IndexKind& kind : query.kinds ? query.kinds->all() : std::span<const IndexKind>()) {
      if (kind.file_index) setup->more_index_types.push_back(*kind.file_index);
    }
    TARN_CHECK(setup->bind(query.where, query.options.files, context));
    return setup;
  }

  const Setup& setup_for(const Split& split) const {
    return fallback_ && split.reads_fallback_branch() ? fallback_ : own_;
  }

  Setup own_;
  Setup fallback_;  // null unless the view has two branches
};

}  // namespace tarn::inline v1
