#include "planning.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include <tarn/answers.hpp>
#include <tarn/arrow.hpp>
#include <tarn/codec/all.hpp>
#include <tarn/merge.hpp>
#include <tarn/simd/dispatch.hpp>

namespace tarn_duckdb {
namespace {

tarn::Context context_of(const Host& host, tarn::Counters* counters = nullptr) {
  tarn::Context context{.float_order = tarn::FloatOrder::zeros_equal,
                        .codecs = &tarn::all_codecs,
                        .kernels = &tarn::dispatched_kernels(),
                        .cache = host.cache.get(),
                        .counters = counters};
  if (host.is_remote) context.reads = {.gap = 256 << 10, .window = 4 << 20, .in_flight = 32};
  return context;
}

class QueryPlan final : public Plan {
 public:
  QueryPlan(tarn::SnapshotView view, const Request& request, const Host& host)
      : view_(std::move(view)),
        columns_(request.columns),
        cache_(host.cache),
        context_(context_of(host, &counters_)) {}

  tarn::Status make(const Request& request) {
    tarn::Query query{.where = request.where, .lookup_budget = request.lookup_budget};
    query.columns.emplace();
    for (const tarn::Field& column : columns_) query.columns->push_back(column.name);

    if (request.totals) {
      TARN_CHECK(plan_totals(query, *request.totals));
    } else if (request.takes_keys && (!request.limit || !request.limit->order_by.empty())) {
      TARN_CHECK(plan_keys(query, request.limit));
    } else if (request.limit) {
      TARN_CHECK(plan_limit(query, *request.limit));
    } else {
      TARN_CHECK(plan_rows(query));
    }
    const auto needs_merge = [](const auto& planned) { return planned.plan.needs_merge; };
    if (std::any_of(splits_.begin(), splits_.end(), needs_merge)) {
      TARN_TRY(merger_, tarn::SplitMerger::create(view_, query, context_));
    }
    return {};
  }

  std::size_t split_count() const override { return splits_.size(); }

  std::uint64_t useful_threads() const override {
    constexpr std::uint64_t rows_per_thread = 50'000;
    std::uint64_t threads = keys_ ? 1 : 0;
    for (const tarn::PlannedSplit& planned : splits_) {
      for (const tarn::GroupPlan& group : planned.plan.groups)
        threads += std::min(group.rows.count(), group.rows.row_count() / rows_per_thread + 1);
    }
    return std::max<std::uint64_t>(threads, 1);
  }

  tarn::Result<std::vector<Group>> groups_of(std::size_t index, tarn::KeyReader& keys) override {
    const auto& [split, plan] = splits_[index];
    if (!plan.needs_merge) return describe(split, plan);
    if (!merger_->selects_rows(split)) {
      return tarn::Error(tarn::ErrorCode::unsupported,
                         "the option 'merge-engine' of the split's branch combines rows");
    }
    TARN_TRY(const tarn::SplitPlan survivors, merger_->survivors(split, plan, keys, context_));
    rows_merged_away_ += survivors.pruned.total - survivors.pruned.selected();
    return describe(split, survivors);
  }

  const std::optional<KnownTotals>& known_totals() const override { return totals_; }

  tarn::Result<const tarn::ArrowView*> next_keys() override {
    if (!keys_) return nullptr;
    TARN_TRY(key_batch_, keys_->next());
    if (!key_batch_) return nullptr;
    TARN_TRY(key_view_, tarn::ArrowView::of(*key_schema_, **key_batch_));
    rows_without_files_ += key_view_->size();
    return key_view_->children().data();
  }

  Profile profile() const override {
    Profile out;
    const auto add = [&](const char* name, std::uint64_t number) {
      out.emplace_back(name, std::to_string(number));
    };
    if (view_.snapshot()) out.emplace_back("Snapshot", std::to_string(view_.snapshot()->id));
    add("Rows in table", summary_.pruned.total);
    add("Pruned by partitions", summary_.pruned.by_partition);
    add("Pruned by global indexes", summary_.pruned.by_row_ids);
    add("Pruned by statistics", summary_.pruned.by_statistics);
    add("Pruned by file indexes", summary_.pruned.by_file_indexes);
    add("Pruned by deletions", summary_.pruned.by_deletions);
    if (merger_) add("Pruned by merging", rows_merged_away_);
    if (summary_.rows_past_limit != 0) add("Pruned by limit", summary_.rows_past_limit);
    if (summary_.lookups_declined != 0) add("Lookups declined", summary_.lookups_declined);
    if (totals_ || keys_) add("Rows without data files", rows_without_files_);
    add("Metadata bytes read", counters_.bytes_read);
    return out;
  }

 private:
  tarn::Status plan_rows(const tarn::Query& query) {
    TARN_TRY(auto planner, tarn::TablePlanner::create(view_, query, context_));
    while (true) {
      TARN_TRY(auto planned, planner.next());
      if (!planned) break;
      splits_.push_back(*std::move(planned));
    }
    summary_ = planner.summary();
    return {};
  }

  tarn::Status plan_totals(const tarn::Query& query, const Totals& totals) {
    const tarn::Aggregates wanted{.count = totals.count, .min = totals.min, .max = totals.max};
    TARN_TRY(auto plan, tarn::plan_aggregates(view_, query, wanted, context_));
    totals_ = {plan.count, std::move(plan.min), std::move(plan.max)};
    rows_without_files_ = plan.count;
    splits_ = std::move(plan.left);
    summary_ = std::move(plan.summary);
    return {};
  }

  tarn::Status plan_limit(const tarn::Query& query, const Limit& limit) {
    const tarn::FirstRows wanted{.limit = limit.top.limit,
                                 .order_by = limit.order_by,
                                 .order = order_of(limit),
                                 .with_ties = limit.top.with_ties};
    TARN_TRY(auto plan, tarn::plan_first_rows(view_, query, wanted, context_));
    splits_ = std::move(plan.splits);
    summary_ = std::move(plan.summary);
    return {};
  }

  /// With one column, rows that tie are equal, so it does not matter which of them are kept.
  tarn::Status plan_keys(const tarn::Query& query, const std::optional<Limit>& limit) {
    tarn::KeyRequest request{
        .column = columns_[0].name, .form = tarn::KeyForm::values, .batch_size = key_batch_size};
    if (limit) {
      request.order = order_of(*limit);
      request.limit = limit->top.limit;
    }
    TARN_TRY(keys_, tarn::IndexKeyReader::open(view_, query, request, context_));
    key_schema_ = tarn::schema_to_arrow(keys_->columns());
    splits_ = keys_->left();
    summary_ = keys_->summary();
    return {};
  }

  static tarn::SortOrder order_of(const Limit& limit) {
    return {.descending = limit.top.descending, .nulls_first = limit.top.nulls_first};
  }

  tarn::Result<std::vector<Group>> describe(const tarn::Split& split,
                                            const tarn::SplitPlan& plan) const {
    const tarn::SchemaLookup schemas = [&](std::int64_t id) {
      return view_.table_of(split).schema(id);
    };
    std::vector<Group> groups;
    for (const tarn::GroupPlan& planned : plan.groups) {
      if (planned.rows.empty()) continue;
      Group& group =
          groups.emplace_back(Group{planned.rows, plan.files[planned.files[0]].needs_filter});
      std::map<std::size_t, std::size_t> place_in_group;
      for (const std::size_t i : planned.files) {
        place_in_group[i] = group.files.size();
        const tarn::DataFileMeta& file = split.data_files[i];
        group.files.push_back({plan.files[i].path, file.file_size, file.row_count});
      }
      TARN_TRY(auto recipes, tarn::column_recipes(columns_, split, plan, planned, schemas));
      for (tarn::ColumnRecipe& recipe : recipes) {
        auto& stored = group.columns.emplace_back();
        for (tarn::ColumnSource& source : recipe.sources)
          stored.push_back({place_in_group[source.file], std::move(source.value)});
      }
    }
    return groups;
  }

  tarn::SnapshotView view_;
  tarn::Schema columns_;
  std::shared_ptr<tarn::BlockCache> cache_;
  tarn::Counters counters_;
  tarn::Context context_;

  std::vector<tarn::PlannedSplit> splits_;
  tarn::PlanSummary summary_;
  std::optional<tarn::SplitMerger> merger_;
  std::optional<KnownTotals> totals_;
  std::optional<tarn::IndexKeyReader> keys_;
  tarn::ArrowOwner<ArrowSchema> key_schema_;
  std::optional<tarn::ArrowOwner<ArrowArray>> key_batch_;
  std::optional<tarn::ArrowView> key_view_;
  std::atomic<std::uint64_t> rows_merged_away_{0};
  std::atomic<std::uint64_t> rows_without_files_{0};
};

class KeptView final : public View {
 public:
  KeptView(tarn::SnapshotView view, tarn::Options overrides)
      : view_(std::move(view)), overrides_(std::move(overrides)) {}

  tarn::Result<Shared> refreshed(const Host& host) const override {
    TARN_TRY(auto view, view_.refreshed(context_of(host)));
    return Shared(std::make_shared<KeptView>(std::move(view), overrides_));
  }

  const tarn::Schema& columns() const override { return view_.schema().fields; }
  bool has_primary_key() const override { return !view_.schema().primary_keys.empty(); }
  const tarn::Options& options() const override { return view_.options(); }

  std::uint64_t record_count() const override {
    const auto& snapshot = view_.snapshot();
    const std::int64_t count = snapshot ? snapshot->total_record_count.value_or(0) : 0;
    return static_cast<std::uint64_t>(std::max<std::int64_t>(count, 0));
  }

  tarn::Result<std::unique_ptr<Plan>> plan(const Request& request,
                                           const Host& host) const override {
    auto plan = std::make_unique<QueryPlan>(view_, request, host);
    TARN_CHECK(plan->make(request));
    return std::unique_ptr<Plan>(std::move(plan));
  }

  tarn::Result<std::vector<IndexInfo>> indexes(const Host& host) const override {
    TARN_TRY(const auto files, tarn::TableView::open(view_.table(), overrides_, context_of(host)));
    std::map<std::pair<std::vector<std::int32_t>, std::string>, IndexInfo> by_key_and_type;
    for (const tarn::IndexEntry& entry : files.indexes()) {
      if (!entry.global) continue;
      std::vector<std::int32_t> ids = entry.global->extra_field_ids;
      ids.insert(ids.begin(), entry.global->field_id);
      IndexInfo& index = by_key_and_type[{std::move(ids), entry.type}];
      index.files += 1;
      index.bytes += entry.file_size;
    }
    const std::uint64_t rows = has_primary_key() ? record_count() : files.live_rows().count();
    std::vector<IndexInfo> out;
    for (auto& [key, index] : by_key_and_type) {
      const tarn::Field* column = nullptr;
      for (const std::int32_t id : key.first) {
        column = files.schema().find_by_id(id);
        index.columns.push_back(column ? column->name : "");
      }
      index.type = key.second;
      index.rows_in_table = rows;
      if (column && key.first.size() == 1 && !has_primary_key()) {
        TARN_TRY(const tarn::Coverage coverage, tarn::index_coverage(files, *column, index.type));
        index.rows_covered = coverage.covered.count();
      }
      out.push_back(std::move(index));
    }
    return out;
  }

 private:
  tarn::SnapshotView view_;
  tarn::Options overrides_;
};

}  // namespace

tarn::Result<View::Shared> View::open(const std::string& location, const tarn::Options& overrides,
                                      const Host& host) {
  // The view keeps this context, and may outlive the cache.
  const tarn::Context lasting = context_of({.is_remote = host.is_remote});
  TARN_TRY(auto view, tarn::SnapshotView::open(*host.files, location, overrides, lasting));
  return Shared(std::make_shared<KeptView>(std::move(view), overrides));
}

}  // namespace tarn_duckdb
