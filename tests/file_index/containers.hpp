#pragma once

#include <optional>
#include <string>
#include <vector>

#include <tarn/file_index/container_reader.hpp>
#include <tarn/file_index/data_file_index_writer.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/types/type_parser.hpp>

#include "support/files.hpp"
#include "support/rows.hpp"

namespace tarn::test {

using Cells = std::vector<std::optional<Datum>>;

/// An index type with settings under which a few keys make several blocks or chunks.
struct Flavour {
  std::string type;
  Options options;
};

inline const Flavour bloom{"bloom-filter", {{"items", "300"}, {"fpp", "0.001"}}};
inline const Flavour bitmap_v1{"bitmap", {{"version", "1"}}};
inline const Flavour bitmap_v2{"bitmap", {{"index-block-size", "100 b"}}};
inline const Flavour range_bitmap{"range-bitmap", {{"chunk-size", "40 b"}}};
inline const Flavour bsi{"bsi", {}};
inline const std::vector<Flavour> exact_flavours{bitmap_v1, bitmap_v2, range_bitmap, bsi};
inline const std::vector<Flavour> all_flavours{bloom, bitmap_v1, bitmap_v2, range_bitmap, bsi};

inline ByteVector container_of(DataFileIndexWriter& writer) {
  MemorySink sink;
  ok(writer.write_to(sink));
  return sink.take();
}

/// A container with one index on a column `c`.
inline Result<ByteVector> build_index(const Flavour& flavour, const DataType& type,
                                      const Cells& cells, const Context& context = {}) {
  TARN_TRY(auto writer,
           DataFileIndexWriter::create(
               Schema{{"c", type}}, {.indexes = {{"c", flavour.type, flavour.options}}}, context));
  TARN_CHECK(writer.add_column("c", cells));
  return container_of(writer);
}

/// A reader that takes SQL.
class Index {
 public:
  Index(AnySource source, Schema schema, const Context& context = {},
        const ContainerReadOptions& options = {})
      : schema_(std::move(schema)),
        reader_(ok(ContainerReader::open(std::move(source), schema_, context, options))) {}
  Index(ByteVector bytes, std::string_view schema, const Context& context = {},
        const ContainerReadOptions& options = {})
      : Index(MemorySource(std::move(bytes)), ok(parse_schema(schema)), context, options) {}
  Index(const Flavour& flavour, const DataType& type, const Cells& cells,
        const Context& context = {})
      : Index(MemorySource(ok(build_index(flavour, type, cells, context))), {{"c", type}},
              context) {}

  Match where(const std::string& sql) const {
    return ok(reader_.query(ok(parse_predicate(sql, schema_))));
  }
  const ContainerReader* operator->() const { return &reader_; }

 private:
  Schema schema_;
  ContainerReader reader_;
};

inline Match exactly(RowSet rows) { return Match::exact(std::move(rows)); }

inline testing::AssertionResult is_sound(const Match& match, const RowSet& truth) {
  if (match.is_unknown() ||
      (match.is_exact() ? match.rows() == truth : (truth - match.rows()).empty())) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << testing::PrintToString(match) << ", but the truth is " << testing::PrintToString(truth);
}

inline PayloadCallback writing(std::string text) {
  return [text = std::move(text)](PayloadSink& sink) -> Result<bool> {
    TARN_CHECK(sink.write(as_bytes(text)));
    return true;
  };
}

}  // namespace tarn::test
