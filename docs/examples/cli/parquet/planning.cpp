#include "planning.hpp"

#include <cstdint>
#include <utility>

#include "answers.hpp"

namespace cli {
namespace {

/// `by_row_ids` is the name under which the rows that row ids ruled out are given.
Report describe_skipped(const tarn::PrunedRows& pruned, const char* by_row_ids) {
  return {{"by_partition", pruned.by_partition},
          {"by_statistics", pruned.by_statistics},
          {by_row_ids, pruned.by_row_ids},
          {"by_file_indexes", pruned.by_file_indexes},
          {"by_deletions", pruned.by_deletions}};
}

Report describe_index_uses(const std::vector<tarn::IndexUse>& uses) {
  Report list = Report::array();
  for (const tarn::IndexUse& use : uses) {
    list.push_back({{"column", use.column},
                    {"rows_covered", use.rows_covered},
                    {"rows_unindexed", use.rows_unindexed},
                    {"files_current", use.files_current},
                    {"files_outdated", use.files_outdated}});
    for (const auto& [path, reason] : use.unusable) {
      list.back()["unusable"].push_back({{"path", path}, {"reason", reason}});
    }
  }
  return list;
}

class ChosenSnapshot final : public Planning {
 public:
  explicit ChosenSnapshot(tarn::SnapshotView view) : view_(std::move(view)) {}

  const tarn::Table& table() const override { return view_.table(); }
  const tarn::Table& table_of(const tarn::Split& split) const override {
    return view_.table_of(split);
  }
  const tarn::TableSchema& schema() const override { return view_.schema(); }

  Merger merger(const tarn::Query& query) const override {
    return {tarn::SplitMerger::create(view_, query, table().context()), table().context()};
  }

  tarn::Result<Report> run(const tarn::Query& query, const ResultShape& shape, RowSink* sink,
                           const Visitor& visit) const override {
    TARN_TRY(const tarn::PlanSummary summary, Answers(view_, query, shape, sink, visit).run());
    Report report{{"rows_read", summary.pruned.selected() - summary.rows_past_limit},
                  {"snapshot_id", view_.snapshot() ? Report(view_.snapshot()->id) : Report()},
                  {"files_in_table", summary.files_in_table},
                  {"files_selected", summary.files_to_read},
                  {"rows_in_table", summary.pruned.total},
                  {"rows_skipped", describe_skipped(summary.pruned, "by_global_indexes")},
                  {"global_indexes", describe_index_uses(summary.indexes)},
                  {"manifests_read", summary.manifests_read},
                  {"manifests_skipped", summary.manifests_skipped},
                  {"lookups", summary.lookups},
                  {"lookups_declined", summary.lookups_declined}};
    if (shape.limit || shape.min || shape.max)
      report["rows_skipped"][shape.limit ? "by_limit" : "by_answer"] = summary.rows_past_limit;
    if (summary.rows_awaiting_compaction != 0)
      report["rows_awaiting_compaction"] = summary.rows_awaiting_compaction;
    return report;
  }

 private:
  tarn::SnapshotView view_;
};

class GivenSplits final : public Planning {
 public:
  GivenSplits(tarn::Table table, std::vector<tarn::TableSchema> schemas,
              std::vector<std::string> paths)
      : table_(std::move(table)), schemas_(std::move(schemas)), paths_(std::move(paths)) {}

  const tarn::Table& table() const override { return table_; }
  const tarn::TableSchema& schema() const override { return schemas_.back(); }

  Merger merger(const tarn::Query& query) const override {
    const tarn::Context& context = table_.context();
    return {tarn::SplitMerger::create(schemas_for(query), query.where, table_.files(), {}, context),
            context};
  }

  tarn::Result<Report> run(const tarn::Query& query, const ResultShape& /*shape*/,
                           RowSink* /*sink*/, const Visitor& visit) const override {
    TARN_TRY(const auto scanner, tarn::SplitScanner::create(schemas_for(query), query.where,
                                                            table_.files(), {}, table_.context()));
    tarn::PrunedRows pruned;
    for (const std::string& path : paths_) {
      TARN_TRY(const tarn::Split split, read_split(path));
      TARN_TRY(const tarn::SplitPlan plan, scanner.plan(split).within(path));
      pruned += plan.pruned;
      TARN_CHECK(visit(split, plan));
    }
    return Report{{"rows_read", pruned.selected()},
                  {"rows_in_splits", pruned.total},
                  {"rows_skipped", describe_skipped(pruned, "by_row_ids")}};
  }

 private:
  std::vector<tarn::TableSchema> schemas_for(const tarn::Query& query) const {
    std::vector<tarn::TableSchema> schemas = schemas_;
    for (const auto& [key, value] : query.options.overrides.entries()) {
      schemas.back().options.set(key, value);
    }
    return schemas;
  }

  static tarn::Result<tarn::Split> read_split(const std::string& path) {
    TARN_TRY(const tarn::AnySource file, tarn::LocalFileSystem().open(path));
    if (file.size() > INT32_MAX) return tarn::Error(tarn::ErrorCode::limit, path + ": over 2 GiB");
    TARN_TRY(const tarn::Buffer bytes, tarn::read_extent(file, {0, file.size()}, {}).within(path));
    return tarn::decode_split(bytes, host_context()).within(path);
  }

  tarn::Table table_;
  std::vector<tarn::TableSchema> schemas_;  // by ascending id
  std::vector<std::string> paths_;
};

}  // namespace

tarn::Result<MergedSplit> Merger::merge(const tarn::Split& split, const tarn::SplitPlan& plan,
                                        tarn::KeyReader& reader) const {
  if (!merger_) return merger_.error();
  if (merger_->selects_rows(split)) {
    TARN_TRY(tarn::SplitPlan survivors, merger_->survivors(split, plan, reader, context_));
    return MergedSplit{std::move(survivors)};
  }
  TARN_TRY(tarn::RecordStream records, merger_->records(split, plan, reader, context_));
  MergedSplit merged{records.plan()};
  if (records.has_records()) merged.records = std::move(records);
  return merged;
}

tarn::Result<std::unique_ptr<Planning>> Planning::open(Storage& storage,
                                                       const std::vector<std::string>& split_files,
                                                       const tarn::Options& overrides,
                                                       const tarn::Context& context) {
  if (split_files.empty()) {
    TARN_TRY(auto view, storage.open_view(overrides, context));
    return std::make_unique<ChosenSnapshot>(std::move(view));
  }
  TARN_TRY(tarn::Table opened, storage.open_table(overrides, context));
  TARN_TRY(auto schemas, opened.schemas());
  if (schemas.empty())
    return tarn::Error(tarn::ErrorCode::not_found, opened.location() + " has just been dropped");
  TARN_CHECK(tarn::check_split_overrides(schemas.back().options, overrides, context));
  return std::make_unique<GivenSplits>(std::move(opened), std::move(schemas), split_files);
}

}  // namespace cli
