#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <numeric>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/global_index/scalar_kinds.hpp>
#include <tarn/scan/detail/group_steps.hpp>
#include <tarn/scan/detail/index_lookup.hpp>
#include <tarn/table/declarations.hpp>

namespace tarn::inline v1::detail {

inline void for_each_column_name(const Predicate& predicate, const auto& visit) {
  std::vector<const Predicate*> pending{&predicate};
  while (!pending.empty()) {
    const Predicate* next = pending.back();
    pending.pop_back();
    if (!next->column.empty()) visit(next->column);
    for (const Predicate& child : next->children) pending.push_back(&child);
  }
}

/// A query bound to a view, up to and including what the global indexes say about it.
class TableQuery {
 public:
  static Result<std::unique_ptr<TableQuery>> bind(const SnapshotView& view, const Query& query,
                                                  const Context& context) {
    TARN_CHECK(ViewParts::reading(view).check_query(query.options.overrides, context));
    const TableSchema& table = view.schema();
    bool names_row_id = false;
    for_each_column_name(query.where,
                         [&](const std::string& name) { names_row_id |= name == row_id_column; });
    Schema extended;
    if (names_row_id) {
      extended = table.fields;
      extended.push_back({std::string(row_id_column), types::bigint().with_nullable(false), -1});
    }
    TARN_TRY(Filter filter,
             bind_predicate(query.where, names_row_id ? extended : table.fields, context));
    auto out = std::make_unique<TableQuery>(view, query, std::move(filter), context);
    TARN_CHECK(out->setup.configure(out->options(), query.options.files));
    if (!trim(out->options().find("scan.bucket").value_or("")).empty()) {
      TARN_TRY(const std::int64_t bucket, out->options().integer("scan.bucket", 0, 0, INT32_MAX));
      out->scope.confine_to(static_cast<std::int32_t>(bucket));
    }
    for (const IndexKind& kind : out->kinds_.all()) {
      if (kind.file_index) out->setup.file_index_types.push_back(*kind.file_index);
    }
    return out;
  }

  TableQuery(const SnapshotView& of, const Query& query, Filter filter, const Context& context)
      : view(of),
        state(ViewParts::state(view)),
        fetcher(view.table().files(), context),
        manifests(state.folder(), state.manifests, fetcher),
        setup(state.schema.schema, std::move(filter)),
        scope(ViewParts::reading(view), setup.filter, query.buckets),
        kinds_(query.kinds ? *query.kinds : scalar_index_kinds()),
        mode_(query.options.search_mode),
        budget_(query.lookup_budget) {
    if (!query.options.overrides.entries().empty())
      overlaid_ = overlaid(view.options(), query.options.overrides);
  }

  const Options& options() const { return overlaid_ ? *overlaid_ : view.options(); }

  Result<SearchMode> mode_of_search() const {
    return mode_ ? Result<SearchMode>(*mode_) : search_mode(options(), "scalar");
  }
  const IndexKinds& kinds() const { return kinds_; }
  std::optional<std::uint64_t> lookup_budget() const { return budget_; }

  /// Rules out the buckets to which no wanted value of the bucket key goes.
  Status select_buckets() {
    TARN_TRY(auto selector, BucketSelector::of(state, setup.filter, fetcher));
    scope.set_selector(std::move(selector));
    return {};
  }

  /// See `LookupRules`.
  Status ask_indexes(bool weighs_costs) {
    TARN_TRY(const SearchMode mode, mode_of_search());
    TARN_TRY(const bool enabled, options().boolean("global-index.enabled", true));
    if (!enabled || view.indexes().empty()) return {};
    // Ids outside live files select nothing, so `full` and `detail` come to the same here.
    const LookupRules rules{kinds_,       options(), mode == SearchMode::fast,
                            weighs_costs, budget_,   &deferral};
    TARN_TRY(IndexAnswer answer,
             IndexLookup(state, ViewParts::files(view), rules, scope, manifests, fetcher)
                 .run(setup.filter));
    scope.set_answer(std::move(answer));
    return {};
  }

  /// Makes sure that `setup` has the schema that a file was written with.
  Status add_schema_of(const DataFileMeta& file) {
    constexpr std::int64_t batch = 16;
    const std::int64_t id = file.schema_id;
    if (setup.schemas.has(id)) return {};
    if (id > view.schema().id) return corrupt("a data file has schema ", id, ", after the table's");
    if (!state.folder().known_schema(id) && requests_in_flight(fetcher.context()) > 1) {
      // Later files are likely to have the next ones.
      std::vector<std::int64_t> ids(
          static_cast<std::size_t>(id < 0 ? 0 : std::min(batch, view.schema().id - id)));
      std::iota(ids.begin(), ids.end(), id);
      TARN_CHECK(state.folder().fetch_schemas(std::move(ids), fetcher));
    }
    TARN_TRY(const auto schema, state.folder().schema(id, fetcher));
    setup.schemas.add(schema);
    return {};
  }

  const SnapshotView view;
  const ViewState& state;
  Fetcher fetcher;
  ManifestReader manifests;
  ScanSetup setup;
  QueryScope scope;
  Deferral deferral;  ///< Its test must be set before the indexes are asked.

 private:
  const IndexKinds& kinds_;
  std::optional<SearchMode> mode_;
  std::optional<std::uint64_t> budget_;
  std::optional<Options> overlaid_;
};

}  // namespace tarn::inline v1::detail
