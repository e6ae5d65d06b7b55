#pragma once

#include <optional>
#include <string>
#include <vector>

#include <tarn/codec/all.hpp>
#include <tarn/global_index/scalar_index.hpp>
#include <tarn/global_index/scalar_index_builder.hpp>
#include <tarn/io/local_file_system.hpp>
#include <tarn/simd/dispatch.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/types/type_parser.hpp>

#include "support/files.hpp"
#include "support/rows.hpp"

namespace tarn::test {

using BTree = BTreeReader<AnySource>;
using BitmapGlobal = BitmapGlobalReader<AnySource>;

inline Context full_context() { return {.codecs = &all_codecs, .kernels = &dispatched_kernels()}; }

struct Row {
  Value value;
  std::uint64_t id;
};

/// Row n has id n.
inline std::vector<Row> rows_of(const std::vector<Value>& values) {
  std::vector<Row> rows;
  rows.reserve(values.size());
  for (const Value& value : values) rows.push_back({value, rows.size()});
  return rows;
}

/// An index of the column `k`, in memory.
struct Built {
  std::string type;
  Field column;
  ByteVector bytes;
  WrittenIndex written;

  AnySource source() const { return MemorySource(Bytes(bytes)); }
  IndexMeta meta() const { return ok(IndexMeta::parse(written.meta, column.type)); }
  ScalarIndexReader open(const Context& context = full_context(),
                         const IndexReadOptions& options = {}, IndexFacts facts = {}) const {
    return ok(ScalarIndexReader::open(type, source(), column, context, options, std::move(facts)));
  }
  Predicate where(std::string_view text) const { return ok(parse_predicate(text, {&column, 1})); }
  Match query(std::string_view text, const Context& context = full_context()) const {
    return ok(open(context).query(where(text)));
  }
};

inline Built build(const std::string& type, const DataType& key_type, const std::vector<Row>& rows,
                   const Options& options = {}, const SortOptions& sort = {}) {
  auto builder = ok(ScalarIndexBuilder::create(type, key_type, options, sort, full_context()));
  for (const auto& [value, id] : rows) {
    ok(value.is_null() ? builder.add_null(id) : builder.add(ok(to_key(value, key_type)), id));
  }
  MemorySink sink;
  WrittenIndex written = ok(builder.finish(sink));
  return {type, {"k", key_type}, sink.take(), std::move(written)};
}

/// The keys 0 to `count` - 1, each in the row of the same id.
inline Built build_sequence(std::uint64_t count, const Options& options) {
  std::vector<Row> rows;
  for (std::uint64_t i = 0; i < count; ++i) rows.push_back({i, i});
  return build("btree", types::bigint(), rows, options);
}

}  // namespace tarn::test
