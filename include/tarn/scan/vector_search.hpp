#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/global_index/vector/ivf_flat_reader.hpp>
#include <tarn/scan/sharded_search.hpp>

namespace tarn::inline v1 {
namespace detail {

/// Of every algorithm, since their scores compare if the metric is the same.
inline Result<std::vector<IndexRun>> vector_runs(ShardedSearch& search) {
  std::vector<IndexRun> runs;
  for (const VectorLayout& layout : vector_layouts) {
    TARN_TRY(const auto more, search.runs(layout.type));
    runs.insert(runs.end(), more.begin(), more.end());
  }
  for (const char* closed : {"lumina", "lumina-vector-ann"}) {
    TARN_TRY(const auto more, search.runs(closed));
    for (const IndexRun& run : more) search.skip(run);
  }
  return runs;
}

/// The metric and the dimension that a search goes by. A declaration has the last word. Without
/// one, an index was built by hand, maybe with options that the table never had, so a payload's
/// header stands in for those that are not set.
inline Result<VectorOptions> vector_search_options(const ShardedSearch& search,
                                                   std::span<const IndexRun> runs,
                                                   const VectorQuery& query,
                                                   const Options& overrides) {
  const TableView& view = search.view();
  const Field& column = search.column();
  if (const auto& declared = search.declared()) {
    return VectorOptions::parse(column.type, declared->options, declared->type + ".");
  }
  const std::string type(runs.empty() ? ivf_flat_layout.type : runs.back().entries[0]->type);
  Options defaults{{type + ".dimension", concat(query.vector.size())}};
  if (!runs.empty()) {
    TARN_TRY(const AnySource source, view.open_index(*runs.back().entries[0]));
    if (const auto header = read_vector_header(source, view.table().context())) {
      defaults.set(type + ".dimension", concat(header->dimension));
      defaults.set(type + ".metric", std::string(to_string(header->metric)));
    }
  }
  TARN_TRY(const auto definition, define_index(view.schema(), column.name, type, overrides));
  return VectorOptions::parse(column.type, overlaid(defaults, definition.options), type + ".");
}

inline Result<std::vector<Hit>> search_vector_payload(const TableView& view,
                                                      const IndexEntry& entry,
                                                      const VectorOptions& options,
                                                      const VectorQuery& query,
                                                      const SearchLibraries& libraries) {
  if (!is_plain_vector_meta(meta_of(entry)))
    return unsupported("an unknown variant of ", entry.type);
  const auto search = [&](const auto& reader) -> Result<std::vector<Hit>> {
    if (!reader) return reader.error();
    const VectorHeader& header = reader->header();
    if (header.metric == options.metric && header.dimension == options.dimension)
      return reader->search(query);
    return unsupported("it was built for ", to_string(header.metric), " in ", header.dimension,
                       " dimensions, not ", to_string(options.metric), " in ", options.dimension);
  };
  const bool native = entry.type == ivf_flat_layout.type;
  if (!native && !libraries.vindex) return needs_library(entry.type);
  TARN_TRY(const AnySource source, view.open_index(entry));
  const Context& context = view.table().context();
  return native ? search(IvfFlatReader<AnySource>::open(source, context))
                : search(VindexReader::open(*libraries.vindex, source, context));
}

}  // namespace detail

/// The nearest rows of `column`, less the deleted ones. `query.rows` is in the table's row ids: see
/// `exact_rows`. Unindexed rows are searched exactly, under the same metric. The `fast` mode leaves
/// them out, and fails on a current payload that it cannot use.
inline Result<SearchResult> search_vectors(const TableView& view, std::string_view column,
                                           const VectorQuery& query, const SearchHost& host = {}) {
  TARN_TRY(auto search,
           detail::ShardedSearch::create(view, column, "vector", query.rows, query.top_k, host));
  if (query.vector.empty()) return detail::invalid("the query has no dimensions");
  TARN_TRY(const auto runs, detail::vector_runs(search));
  TARN_TRY(const VectorOptions options,
           detail::vector_search_options(search, runs, query, host.overrides)
               .within("column " + quote(column)));
  TARN_CHECK(detail::check_query_vector(query.vector, options.dimension));

  VectorQuery part = query;
  for (const IndexRun& run : runs) {
    TARN_CHECK(search.search_run(run, [&](const IndexEntry& entry, const RowSet* rows) {
      part.rows = rows;
      return detail::search_vector_payload(view, entry, options, part, host.libraries);
    }));
  }
  const RowSet unindexed = search.rows_to_read();
  part.rows = &unindexed;
  TARN_TRY(auto nearest, detail::NearestRows::create(part, options.dimension, options.metric,
                                                     view.table().context()));
  const auto measure = [&](std::uint64_t first, const ArrowView& values) {
    return detail::for_each_vector(values, first,
                                   [&](std::uint64_t id, std::span<const float> vector) {
                                     return nearest.add_raw(id, vector);
                                   });
  };
  TARN_CHECK(detail::visit_column(view, search.column(), unindexed, host.columns, measure));
  search.add(std::move(nearest).finish());
  return std::move(search).finish();
}

}  // namespace tarn::inline v1
