#pragma once

#include <algorithm>
#include <variant>

#include <tarn/c/detail/handles.hpp>
#include <tarn/file_index/container_reader.hpp>
#include <tarn/global_index/scalar_index_reader.hpp>
#include <tarn/meta/deletion_vector.hpp>

struct tarn_index {
  std::shared_ptr<const tarn::detail::SharedContext> shared;
  std::variant<tarn::ContainerReader, tarn::ScalarIndexReader> reader;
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
    return tarn_index{std::move(shared), std::move(reader)};
  }
  // The bitmap index of Paimon 1.4 has no magic number, but starts with its version.
  const bool is_btree = BTreeFooter::recognises(tail);
  if (!is_btree && !BitmapGlobalFooter::recognises(tail) && head[0] != std::byte{1} &&
      head[0] != std::byte{2}) {
    return corrupt("no magic number of an index: the file is truncated or of another format");
  }
  if (schema.size() != 1) {
    return invalid("a global index needs a schema of one column, not ", schema.size());
  }
  const bool of_arrays = schema[0].type.kind() == TypeKind::array;
  const std::string_view type = is_btree ? "btree" : of_arrays ? "multivalue" : "bitmap";
  TARN_TRY(auto reader, ScalarIndexReader::open(type, std::move(source), schema[0], context));
  return tarn_index{std::move(shared), std::move(reader)};
}

inline Status check_row_count(const RowSet& rows, std::uint64_t row_count) {
  if (rows.empty() || rows.max() < row_count) return {};
  return invalid("`row_count` is ", row_count, ", but the file names row ", rows.max());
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
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_selection> {
    TARN_CHECK(require(index, "index"));
    TARN_CHECK(require(predicate, "predicate"));
    TARN_CHECK(require(match, "match"));
    const auto query = [&](const auto& reader) { return reader.query(predicate->predicate); };
    TARN_TRY(tarn::Match found, std::visit(query, index->reader));
    if (!found.is_unknown()) TARN_CHECK(check_row_count(found.rows(), row_count));
    *match = found.is_unknown() ? TARN_MATCH_UNKNOWN
             : found.is_exact() ? TARN_MATCH_EXACT
                                : TARN_MATCH_SUPERSET;
    return tarn_selection{
        tarn::RowSelection::of(row_count, std::move(found), {}, index->shared->context)};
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
    TARN_CHECK(check_row_count(deleted, row_count));
    return tarn_selection{tarn::RowSelection::of(row_count, std::move(deleted),
                                                 tarn::Polarity::excluded, shared->context)};
  });
}

// NOLINTEND(misc-definitions-in-headers)
