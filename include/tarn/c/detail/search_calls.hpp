#pragma once

#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include <tarn/c/detail/handles.hpp>
#include <tarn/global_index/search_libraries.hpp>
#include <tarn/global_index/vector/ivf_flat_reader.hpp>

struct tarn_search_libraries {
  tarn::SearchLibraries libraries;
};

struct tarn_search_index {
  std::shared_ptr<const tarn::detail::SharedContext> shared;
  std::variant<tarn::IvfFlatReader<tarn::AnySource>, tarn::VindexReader, tarn::FullTextReader>
      reader;
};

namespace tarn::inline v1::detail {

/// No exception may unwind through Apache's libraries, so a source lent to one must not throw.
struct CatchingSource {
  AnySource source;

  std::uint64_t size() const { return source.size(); }
  Result<Buffer> read(Extent extent, const Context& context) const {
    try {
      return source.read(extent, context);
    } catch (...) {
      return Error(ErrorCode::io, "an exception was thrown during a read");
    }
  }
};

inline Result<tarn_search_index> open_search_index(const AnySource& file,
                                                   const SearchLibraries& libraries,
                                                   std::shared_ptr<const SharedContext> shared) {
  const Context& context = shared->context;
  const auto handle = [&](auto reader) -> Result<tarn_search_index> {
    if (!reader) return std::move(reader).error();
    return tarn_search_index{std::move(shared), *std::move(reader)};
  };
  TARN_TRY(const Buffer head, read_vector_head(file, context));
  if (is_full_text_index(head.bytes)) {
    if (!libraries.ftindex) return needs_library(full_text_type);
    return handle(FullTextReader::open(*libraries.ftindex, CatchingSource{file}, context));
  }
  TARN_TRY(const VectorHeader header, parse_vector_header(head.bytes));
  if (header.type == ivf_flat_layout.type)
    return handle(IvfFlatReader<AnySource>::open(file, context));
  if (!libraries.vindex) return needs_library(header.type);
  return handle(VindexReader::open(*libraries.vindex, CatchingSource{file}, context));
}

/// Runs `search(rows)`, and merges its hits into the caller's.
Status merge_search(const tarn_search_index* index, const tarn_search* options, tarn_hit* hits,
                    std::size_t* found, const auto& search) {
  TARN_CHECK(require(index, "index"));
  TARN_CHECK(require(options, "search"));
  TARN_CHECK(require(hits, "hits"));
  TARN_CHECK(require(found, "found"));
  if (*found > options->top_k) return invalid("`*found` is more than `top_k`");
  if (options->first_row_id > max_row_id)
    return invalid("`first_row_id` is past the largest row id");
  std::optional<RowSet> rows;
  if (options->rows) rows = options->rows->rows.to_row_set();
  TARN_TRY(const std::vector<Hit> more, search(rows ? &*rows : nullptr));
  TopHits best(options->top_k);
  for (const tarn_hit& hit : std::span(hits, *found)) best.add({hit.row_id, hit.score});
  best.add_shard(more, options->first_row_id);
  const std::vector<Hit> merged = std::move(best).finish();
  *found = merged.size();
  for (const Hit& hit : merged) *hits++ = {hit.row_id, hit.score};
  return {};
}

}  // namespace tarn::inline v1::detail

// NOLINTBEGIN(misc-definitions-in-headers): one file includes this

tarn_error* tarn_search_libraries_load(const char* vindex_path, const char* ftindex_path,
                                       tarn_search_libraries** out) {
  return tarn::detail::make_handle(out, [&]() -> tarn::Result<tarn_search_libraries> {
    TARN_TRY(auto libraries, tarn::SearchLibraries::load(vindex_path ? vindex_path : "",
                                                         ftindex_path ? ftindex_path : ""));
    return tarn_search_libraries{std::move(libraries)};
  });
}

void tarn_search_libraries_free(tarn_search_libraries* libraries) { delete libraries; }

tarn_error* tarn_search_index_open(const tarn_source* source,
                                   const tarn_search_libraries* libraries,
                                   const tarn_context* context, tarn_search_index** out) {
  using namespace tarn::detail;
  OwnedSource owned(source);
  return make_handle(out, [&]() -> tarn::Result<tarn_search_index> {
    TARN_TRY(const tarn::AnySource file, std::move(owned).share());
    return open_search_index(file, libraries ? libraries->libraries : tarn::SearchLibraries(),
                             share_context(context));
  });
}

tarn_error* tarn_search_vector(const tarn_search_index* index, const float* vector,
                               size_t dimension, const tarn_search* search, tarn_hit* hits,
                               size_t* found) {
  using namespace tarn::detail;
  const auto run = [&](const tarn::RowSet* rows) -> tarn::Result<std::vector<tarn::Hit>> {
    TARN_CHECK(require(vector, "vector"));
    const tarn::VectorQuery query{
        {vector, dimension}, search->top_k, search->nprobe, search->l_search, rows};
    if (const auto* native = std::get_if<0>(&index->reader)) return native->search(query);
    if (const auto* adapted = std::get_if<1>(&index->reader)) return adapted->search(query);
    return invalid("a full-text index cannot search for a vector");
  };
  return guarded([&] { return merge_search(index, search, hits, found, run); });
}

tarn_error* tarn_search_text(const tarn_search_index* index, const char* json, size_t size,
                             const tarn_search* search, tarn_hit* hits, size_t* found) {
  using namespace tarn::detail;
  const auto run = [&](const tarn::RowSet* rows) -> tarn::Result<std::vector<tarn::Hit>> {
    TARN_TRY(const std::string_view query, require_input(json, size, "json"));
    const auto* reader = std::get_if<tarn::FullTextReader>(&index->reader);
    if (!reader) return invalid("a vector index cannot search for text");
    return reader->search({query, search->top_k, rows});
  };
  return guarded([&] { return merge_search(index, search, hits, found, run); });
}

void tarn_search_index_free(tarn_search_index* index) { delete index; }

// NOLINTEND(misc-definitions-in-headers)
