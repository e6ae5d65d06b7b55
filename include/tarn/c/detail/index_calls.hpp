#pragma once

#include <algorithm>
#include <variant>

#include <tarn/c/detail/handles.hpp>
#include <tarn/file_index/container_reader.hpp>
#include <tarn/global_index/scalar_kinds.hpp>
#include <tarn/meta/deletion_vector.hpp>

struct tarn_index {
  std::shared_ptr<const tarn::detail::SharedContext> shared;
  std::variant<tarn::ContainerReader, std::shared_ptr<const tarn::IndexReader>> reader;
  tarn::Schema schema;
};

namespace tarn::inline v1::detail {

inline Result<tarn_index> open_any_index(AnySource source, const Schema& schema,
                                         std::shared_ptr<const SharedContext> shared) {
  const Context& context = shared->context;
  const std::uint64_t size = std::min<std::uint64_t>(source.size(), 64);
  if (size == 0) return corrupt("the index is empty");
  const Extent extents[] = {{0, size}, {source.size() - size, size}};
  TARN_TRY(const auto ends, read_extents(source, extents, context));
  const Bytes head = ends[0].bytes;
  const Bytes tail = ends[1].bytes;
  if (is_container(head)) {
    TARN_TRY(auto reader, ContainerReader::open(std::move(source), schema, context));
    return tarn_index{std::move(shared), std::move(reader), schema};
  }
  const Field column = schema.empty() ? Field{"", types::boolean()} : index_key(schema);
  const IndexKind* kind = scalar_index_kinds().recognise(head, tail, column);
  if (!kind && (schema.empty() || !scalar_index_kinds().recognise(head, tail, schema[0])))
    return corrupt("no magic number of an index: the file is truncated or of another format");
  if (!kind || schema.empty())
    return invalid("this global index needs a schema of one column, not ", schema.size());
  TARN_TRY(std::shared_ptr<const IndexReader> reader,
           kind->open({std::move(source), column, {}}, context));
  return tarn_index{std::move(shared), std::move(reader), schema};
}

inline Status check_rows_fit(const RowSet& rows, std::uint64_t row_count) {
  if (rows.empty() || rows.max() < row_count) return {};
  return invalid("`row_count` is ", row_count, ", but the file names row ", rows.max());
}

inline Result<Match> query_any_index(const tarn_index& index, const Predicate& predicate,
                                     const Context& context) {
  TARN_CHECK(check_cancelled(context));
  TARN_TRY(const Filter filter, bind_predicate(predicate, index.schema, context));
  const auto* container = std::get_if<ContainerReader>(&index.reader);
  return container ? container->query(filter, context)
                   : std::get<1>(index.reader)->query(filter, context);
}

}  // namespace tarn::inline v1::detail

// NOLINTBEGIN(misc-definitions-in-headers): one file includes this

tarn_error* tarn_index_open(const tarn_source* source, const tarn_schema* schema,
                            const tarn_context* context, tarn_index** out) {
  using namespace tarn::detail;
  OwnedSource owned(source);
  return make_handle(out, [&]() -> tarn::Result<tarn_index> {
    TARN_TRY(tarn::AnySource file, std::move(owned).share());
    TARN_CHECK(require(schema, "schema"));
    return open_any_index(std::move(file), schema->schema.fields, share_context(context));
  });
}

tarn_error* tarn_index_query(const tarn_index* index, const tarn_predicate* predicate,
                             uint64_t row_count, tarn_match* match, tarn_selection** out) {
  return tarn_index_query_with(index, predicate, nullptr, row_count, match, out);
}

tarn_error* tarn_index_query_with(const tarn_index* index, const tarn_predicate* predicate,
                                  const tarn_context* context, uint64_t row_count,
                                  tarn_match* match, tarn_selection** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_selection> {
    TARN_CHECK(require(index, "index"));
    TARN_CHECK(require(predicate, "predicate"));
    TARN_CHECK(require(match, "match"));
    std::shared_ptr<const SharedContext> shared = index->shared;
    if (context) shared = context->shared;
    const tarn::Context& own = shared->context;
    TARN_TRY(tarn::Match found, query_any_index(*index, predicate->predicate, own));
    if (!found.is_unknown()) TARN_CHECK(check_rows_fit(found.rows(), row_count));
    *match = found.is_unknown() ? TARN_MATCH_UNKNOWN
             : found.is_exact() ? TARN_MATCH_EXACT
                                : TARN_MATCH_SUPERSET;
    return tarn_selection{shared, tarn::RowSelection::of(row_count, std::move(found), {}, own)};
  });
}

void tarn_index_free(tarn_index* index) { delete index; }

tarn_error* tarn_deletion_vector_read(const tarn_source* source, const tarn_deletion_file* vector,
                                      uint64_t row_count, const tarn_context* context,
                                      tarn_selection** out) {
  using namespace tarn::detail;
  OwnedSource owned(source);
  return make_handle(out, [&]() -> tarn::Result<tarn_selection> {
    TARN_TRY(const tarn::AnySource file, std::move(owned).share());
    TARN_CHECK(require(vector, "vector"));
    const auto shared = share_context(context);
    tarn::DeletionFile wanted{.offset = vector->offset, .length = vector->length};
    if (vector->cardinality >= 0) wanted.cardinality = static_cast<uint64_t>(vector->cardinality);
    TARN_TRY(tarn::RowSet deleted, tarn::read_deletion_vector(file, wanted, shared->context));
    TARN_CHECK(check_rows_fit(deleted, row_count));
    return tarn_selection{
        shared, tarn::RowSelection::of(row_count, std::move(deleted), tarn::Polarity::excluded,
                                       shared->context)};
  });
}

// NOLINTEND(misc-definitions-in-headers)
