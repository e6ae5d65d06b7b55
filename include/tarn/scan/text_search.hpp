#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/scan/sharded_search.hpp>

namespace tarn::inline v1 {
namespace detail {

/// A declaration has the last word. Without one, the options that a payload was built with by hand
/// stand in for those that are not set.
inline Result<IndexDefinition> text_search_definition(const ShardedSearch& search,
                                                      std::span<const IndexRun> runs,
                                                      const Options& overrides) {
  if (search.declared()) return *search.declared();
  const TableView& view = search.view();
  TARN_TRY(auto definition,
           define_index(view.schema(), search.column().name, full_text_type, overrides));
  if (runs.empty()) return definition;
  const auto meta = parse_json(as_text(meta_of(*runs.back().entries[0])), "the metadata",
                               view.table().context().limits);
  if (!meta || !meta->is_object()) return definition;
  for (auto entry = meta->begin(); entry != meta->end(); ++entry) {
    const std::string key = concat(full_text_type, ".", entry.key());
    if (!definition.options.find(key)) definition.options.set(key, json_as_text(*entry));
  }
  return definition;
}

inline Result<std::vector<Hit>> search_text_payload(const TableView& view, const IndexEntry& entry,
                                                    const Options& options, const TextQuery& query,
                                                    const FtindexLibrary& library) {
  const Context& context = view.table().context();
  TARN_TRY(const AnySource source, view.open_index(entry));
  const auto open = [&] { return Result<AnySource>(source); };
  TARN_TRY(const bool same, has_analyzer(library, options, meta_of(entry), open, context));
  if (!same) return unsupported("it was built with another analyzer");
  TARN_TRY(const auto reader, FullTextReader::open(library, source, context));
  return reader.search(query);
}

/// Indexes `rows` in memory and searches them. They include those that the query's filter rejects,
/// so that the scores are what a payload of these rows would give.
inline Result<std::vector<Hit>> search_raw_text(const TableView& view,
                                                const IndexDefinition& definition,
                                                const RowSet& rows, const TextQuery& query,
                                                const SearchHost& host) {
  const FtindexLibrary& library = *host.libraries.ftindex;
  TARN_TRY(auto writer, FullTextWriter::create(library, definition.options));
  const auto add = [&](std::uint64_t first, const ArrowView& values) -> Status {
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (values.is_null(row) || !rows.contains(first + row)) continue;
      TARN_CHECK(writer.add(first + row, values.value(row).bytes));
    }
    return {};
  };
  TARN_CHECK(visit_column(view, definition.column, rows, host.columns, add));
  MemorySink payload;
  TARN_CHECK(writer.finish(payload));
  TARN_TRY(const auto reader, FullTextReader::open(library, MemorySource(payload.take())));
  return reader.search(query);
}

}  // namespace detail

/// The best matches in `column`, as `search_vectors` finds the nearest. It needs the library.
/// Unindexed rows are indexed in memory, a shard at a time, with the same analyzer. As in Paimon,
/// each shard scores by its own statistics.
inline Result<SearchResult> search_text(const TableView& view, std::string_view column,
                                        const TextQuery& query, const SearchHost& host) {
  TARN_TRY(auto search, detail::ShardedSearch::create(view, column, detail::full_text_type,
                                                      query.rows, query.top_k, host));
  TARN_CHECK(detail::check_text_column(search.column().type).within("column " + quote(column)));
  if (!host.libraries.ftindex) return detail::needs_library(detail::full_text_type);
  TARN_TRY(const auto runs, search.runs(detail::full_text_type));
  TARN_TRY(const auto definition, detail::text_search_definition(search, runs, host.overrides));

  RowSet unindexed = view.live_rows();
  for (const IndexRun& run : runs) {
    const auto search_payload = [&](const IndexEntry& entry, const RowSet* rows) {
      return detail::search_text_payload(view, entry, definition.options,
                                         {query.json, query.top_k, rows}, *host.libraries.ftindex);
    };
    TARN_TRY(const bool served, search.search_run(run, search_payload));
    if (served) unindexed -= run.rows;
  }
  TARN_TRY(const std::uint64_t width, detail::shard_width(definition));
  for (RowSet left = search.rows_to_read(); !left.empty();) {
    const std::uint64_t first = left.min() - left.min() % width;
    const RowRange shard{first, first + (width - 1)};
    const RowSet wanted = left.within(shard);
    TARN_TRY(const auto hits, detail::search_raw_text(view, definition, unindexed.within(shard),
                                                      {query.json, query.top_k, &wanted}, host));
    search.add(hits);
    left -= wanted;
  }
  return std::move(search).finish();
}

}  // namespace tarn::inline v1
