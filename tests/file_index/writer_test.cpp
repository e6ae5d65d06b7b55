// Table options, and the writer that they configure.

#include <tuple>

#include <tarn/io/local_file_system.hpp>

#include "containers.hpp"
#include "support/arrow.hpp"

namespace tarn::test {
namespace {

using Int32s = std::vector<std::int32_t>;

Result<DataFileIndexWriter> writer_for(std::string_view schema, const Options& table,
                                       std::span<const FileIndexType> types = {}) {
  TARN_TRY(const auto options, FileIndexOptions::parse(table));
  return DataFileIndexWriter::create(ok(parse_schema(schema)), options, {}, types);
}

Status add(DataFileIndexWriter& writer, const TestArray& batch) {
  return writer.add_batch(batch.schema(), batch.array());
}

TEST(FileIndexOptions, HavePaimonsDefaults) {
  EXPECT_EQ(ok(FileIndexOptions::parse({{"bucket", "1"}, {"file-index.read.enabled", "true"}})),
            (FileIndexOptions{1, 500, {}}));
}

TEST(FileIndexOptions, AMapsSettingsYieldToAKeysOwn) {
  const Options table{{"file-index.format.version", "2"},
                      {"file-index.in-manifest-threshold", "1 kb"},
                      {"file-index.bloom-filter.columns", "m[a], m[b] ,x.y,m[a],"},
                      {"file-index.bloom-filter.m.fpp", "0.5"},
                      {"file-index.bloom-filter.m[b].fpp", "0.25"},
                      {"file-index.bloom-filter.x.y.items", "9"},
                      {"file-index.bloom-filter.not.a.column", "ignored"}};
  EXPECT_EQ(ok(FileIndexOptions::parse(table)),
            (FileIndexOptions{2,
                              1024,
                              {{"m[a]", "bloom-filter", {{"fpp", "0.5"}}},
                               {"m[b]", "bloom-filter", {{"fpp", "0.25"}}},
                               {"x.y", "bloom-filter", {{"items", "9"}}}}}));
}

TEST(FileIndexOptions, ABadOptionIsNamed) {
  for (const auto& [key, value] : {std::pair{"file-index.format.version", "3"},
                                   {"file-index.format.version", "0"},
                                   {"file-index.in-manifest-threshold", "2 gb"},
                                   {"file-index.bitmap.columns", "a,,b"},
                                   {"file-index.bitmap.undeclared.version", "1"}}) {
    EXPECT_TRUE(fails(FileIndexOptions::parse({{key, value}}), ErrorCode::invalid_argument, key));
  }
  const auto refused = [](const std::string& type, const std::string& key, const char* value) {
    return fails(build_index({type, {{key, value}}}, types::integer(), {}),
                 ErrorCode::invalid_argument, "index of 'c': option '" + key);
  };
  EXPECT_TRUE(refused("bloom-filter", "fpp", "0"));
  EXPECT_TRUE(refused("bloom-filter", "fpp", "1.5"));
  EXPECT_TRUE(refused("bloom-filter", "items", "0"));
  EXPECT_TRUE(refused("bitmap", "version", "3"));
  EXPECT_TRUE(refused("bitmap", "index-block-size", "large"));
  EXPECT_TRUE(refused("range-bitmap", "chunk-size", "4 gb"));
  EXPECT_TRUE(fails(build_index({"bloom-filter", {{"items", "2000000000"}}}, types::integer(), {}),
                    ErrorCode::limit, "'items' and 'fpp'"));
}

TEST(FileIndexOptions, RenamingKeepsTheVersionAndTheSettings) {
  const Options before{{"bucket-key", "a"},
                       {"file-index.format.version", "2"},
                       {"file-index.bitmap.columns", "a, b,m[a]"},
                       {"file-index.bitmap.a.version", "1"},
                       {"file-index.bitmap.b.version", "2"},
                       {"file-index.bitmap.m.version", "1"},
                       {"file-index.bitmap.m[a].index-block-size", "1 kb"}};
  const Options after{{"bucket-key", "a"},
                      {"file-index.format.version", "2"},
                      {"file-index.bitmap.columns", "b,a,n[a]"},
                      {"file-index.bitmap.b.version", "1"},
                      {"file-index.bitmap.a.version", "2"},
                      {"file-index.bitmap.n.version", "1"},
                      {"file-index.bitmap.n[a].index-block-size", "1 kb"}};
  EXPECT_EQ(
      ok(rename_file_index_columns(before, {{"a", "b"}, {"b", "a"}, {"m", "n"}, {"format", "x"}})),
      after);
  EXPECT_TRUE(fails(rename_file_index_columns(before, {{"a", "b"}}), ErrorCode::invalid_argument,
                    "two options"));
  EXPECT_TRUE(fails(rename_file_index_columns(before, {{"a", "x,y"}}), ErrorCode::invalid_argument,
                    "cannot hold"));
}

TEST(DataFileIndexWriter, RefusesWhatJavaRefuses) {
  const auto create = [](const std::string& type, const char* column) {
    return writer_for(
        "b BOOLEAN, d DECIMAL(19, 0), t TIMESTAMP(7), f FLOAT, y BYTES, m MAP<INT, INT>",
        {{"file-index." + type + ".columns", column}});
  };
  for (const auto& [type, column] : {std::pair{"bloom-filter", "b"},
                                     {"bloom-filter", "d"},
                                     {"bitmap", "d"},
                                     {"bitmap", "y"},
                                     {"bitmap", "m"},
                                     {"range-bitmap", "d"},
                                     {"range-bitmap", "t"},
                                     {"bsi", "f"}}) {
    EXPECT_TRUE(fails(create(type, column), ErrorCode::unsupported, "cannot hold"))
        << type << column;
  }
  EXPECT_TRUE(fails(create("future", "b"), ErrorCode::unsupported, "no index type"));
  EXPECT_TRUE(fails(create("bitmap", "_ROW_ID"), ErrorCode::invalid_argument, "no such column"));
  EXPECT_TRUE(fails(create("bitmap", "m[1]"), ErrorCode::invalid_argument, "not a map from text"));
  EXPECT_TRUE(fails(create("bitmap", "f[1]"), ErrorCode::invalid_argument, "not a map from text"));
}

TEST(DataFileIndexWriter, RefusesValuesThatItWouldChange) {
  const auto refused = [](const Flavour& flavour, const DataType& type, Datum value,
                          const char* words) {
    return fails(build_index(flavour, type, {value}), ErrorCode::invalid_argument, words);
  };
  EXPECT_TRUE(refused(bsi, types::bigint(), INT64_MIN, "-2^63"));
  EXPECT_TRUE(refused(bsi, types::decimal(38, 0), Int128{1} << 64, "64 bits"));
  for (const Flavour& flavour : all_flavours) {
    EXPECT_TRUE(refused(flavour, types::tinyint(), 128, "not of the type TINYINT"));
    EXPECT_TRUE(refused(flavour, types::integer(), "text", "not of the type INT"));
    EXPECT_TRUE(refused(flavour, types::timestamp(6), Datum::of_timestamp(INT64_MAX), "64 bits"));
  }
}

TEST(DataFileIndexWriter, ArrowBatchesAndSpansGiveTheSameBytes) {
  constexpr const char* schema = "n INT, s STRING, unindexed DOUBLE";
  const Options table{{"file-index.bitmap.columns", "n,s"},
                      {"file-index.bloom-filter.columns", "s"},
                      {"file-index.bloom-filter.s.items", "10"},
                      {"file-index.bsi.columns", "n"}};
  auto from_arrow = ok(writer_for(schema, table));
  const auto encoded = TestArray("c", 4, {hex("00 01 7f 00")}).with_nulls({2});
  ok(add(from_arrow,
         TestArray::batch(
             {{"s", encoded.with_dictionary(TestArray::strings({"a", "b"}))},
              {"n", TestArray::numbers("i", Int32s{0, 0, 1, 2, 3}).with_nulls({4}).sliced(1, 4)}})
             .sliced(1, 3)));
  ok(add(from_arrow, TestArray::batch({{"n", TestArray::numbers("i", Int32s{-4})},
                                       {"s", TestArray::strings({"b"})}})));

  auto from_spans = ok(writer_for(schema, table));
  EXPECT_EQ(from_spans.columns(), (std::vector<std::string>{"n", "s"}));
  const std::uint8_t nulls[] = {0, 0, 1, 0};
  ok(from_spans.add_column<std::int32_t>("n", Int32s{1, 2, 99, -4}, nulls));
  std::string reused = "b";
  ok(from_spans.add_column("s", Cells{Datum(reused), {}}));
  reused[0] = 'a';
  ok(from_spans.add_column<std::string_view>("s", std::vector<std::string_view>{reused, "b"}));

  const ByteVector bytes = container_of(from_arrow);
  EXPECT_EQ(bytes, container_of(from_spans));
  const Index index(bytes, schema);
  EXPECT_EQ(index->entries().size(), 4U);
  EXPECT_EQ(index.where("s = 'b' AND n > 0"), exactly({0}));
  EXPECT_EQ(index.where("s = 'a' OR s IS NULL"), exactly({1, 2}));
  EXPECT_EQ(index.where("n IS NULL"), exactly({2}));
}

TEST(DataFileIndexWriter, TakesLongSpansOfFloats) {
  auto writer = ok(writer_for("c FLOAT", {{"file-index.range-bitmap.columns", "c"}}));
  std::vector<float> values(1000);
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = 500.5F - static_cast<float>(i);
  ok(writer.add_column<float>("c", values));
  EXPECT_EQ(Index(container_of(writer), "c FLOAT").where("c < 0"),
            exactly(RowSet::of_range({501, 999})));
}

TEST(DataFileIndexWriter, MapKeysKeepTheirRowsAndAbsentOnesAreEmpty) {
  constexpr const char* schema = "m MAP<STRING, INT>";
  auto writer = ok(writer_for(schema, {{"file-index.bitmap.columns", "m[k],m[absent],m[null]"}}));
  // The rows are {}, NULL over an entry, and {null: NULL, k: 1}.
  const auto map = TestArray::map({0, 0, 1, 3}, TestArray::strings({"k", "null", "k"}),
                                  TestArray::numbers("i", Int32s{1, 0, 1}).with_nulls({1}));
  ok(add(writer, TestArray::batch({{"m", map.with_nulls({1})}})));
  const Index index(container_of(writer), schema);
  EXPECT_EQ(ok(index->query(Column("m[k]") == 1)), exactly({2}));
  EXPECT_EQ(index->entries()[1], (ContainerEntry{"m[absent]", "bitmap"}));
  EXPECT_EQ(ok(index->query(Column("m[absent]") == 1)), exactly({}));
  EXPECT_EQ(ok(index->query(Column("m[null]").is_null())), exactly({0, 1, 2}));

  auto twice = ok(writer_for(schema, {{"file-index.bitmap.columns", "m[k]"}}));
  const auto repeated =
      TestArray::map({0, 2}, TestArray::strings({"k", "k"}), TestArray::numbers("i", Int32s{1, 2}));
  EXPECT_TRUE(
      fails(add(twice, TestArray::batch({{"m", repeated}})), ErrorCode::invalid_argument, "twice"));
}

TEST(DataFileIndexWriter, AFailureIsFinal) {
  const auto after = [](auto&& mistake) {
    auto writer = ok(writer_for("a INT, b INT", {{"file-index.bsi.columns", "a,b"}}));
    std::ignore = mistake(writer);
    MemorySink sink;
    auto size = writer.write_to(sink);
    EXPECT_TRUE(sink.bytes().empty());
    return size.ok() ? "no error" : size.error().message();
  };
  const auto ints = TestArray::numbers("i", Int32s{1});
  EXPECT_EQ(after([&](auto& w) { return add(w, TestArray::batch({{"a", ints}})); }),
            "the batch has no column 'b'");
  EXPECT_EQ(after([&](auto& w) {
              return add(w, TestArray::batch({{"a", TestArray::strings({""})}, {"b", ints}}));
            }),
            "column 'a': the Arrow format 'u' cannot be read as INT");
  EXPECT_EQ(after([](auto& w) { return w.add_column("a", Cells{1}); }),
            "column 'b' has 0 rows, but 'a' has 1");
  EXPECT_EQ(after([](auto& w) { return w.add_column("z", Cells{1}); }),
            "'z' is not an indexed column of a scalar type");
  EXPECT_EQ(after([](auto& w) { return w.template add_column<double>("a", std::vector{1.0}); }),
            "the values or nulls given for 'a' do not suit INT");
}

TEST(DataFileIndexWriter, EmbedsOrSpillsInTheChosenVersion) {
  const TempFolder folder;
  LocalFileSystem files;
  Options table{{"file-index.bsi.columns", "c"}, {"file-index.format.version", "2"}};
  auto small = ok(writer_for("c INT", table));
  ok(small.add_column("c", Cells{1, 2}));
  const StoredFileIndex embedded = ok(small.finish(files, folder / "d.parquet"));
  EXPECT_EQ(Index(embedded.embedded, "c INT")->version(), 2);
  EXPECT_TRUE(fails(small.add_column("c", Cells{3}), ErrorCode::invalid_argument, "finished"));
  EXPECT_TRUE(names_in(folder.path()).empty());

  table.set("file-index.in-manifest-threshold", "10 B");
  auto large = ok(writer_for("c INT", table));
  ok(large.add_column("c", Cells{1, 2}));
  EXPECT_EQ(ok(large.finish(files, folder / "d.parquet")).file_name, "d.parquet.index");
  EXPECT_EQ(read_file(folder / "d.parquet.index"), embedded.embedded);
  ok(large.abort());
  EXPECT_TRUE(names_in(folder.path()).empty());

  const StoredFileIndex none = ok(ok(writer_for("c INT", {})).finish(files, folder / "d.parquet"));
  EXPECT_TRUE(none.embedded.empty() && none.file_name.empty());
}

/// Notes the size of each batch of a nested column, and has no payload if it got none.
class BatchSizes final : public PayloadWriter {
 public:
  Status add(std::span<const std::optional<Datum>>) override { return {}; }
  Status add_nested(const ArrowView& values) override {
    sizes_.push_back(static_cast<std::byte>(values.size()));
    return {};
  }

 private:
  Result<std::optional<ByteVector>> serialize() override {
    if (sizes_.empty()) return std::nullopt;
    return sizes_;
  }

  ByteVector sizes_;
};

/// Gives the rows that its payload lists, as a superset.
class ListedRows final : public PayloadReader {
 public:
  explicit ListedRows(const AnySource& payload) {
    const Buffer bytes = ok(read_extent(payload, {0, payload.size()}, {}));
    for (const std::byte row : bytes.bytes) rows_.add(std::to_integer<std::uint64_t>(row));
  }
  Result<Match> query(const ColumnFilter&) const override { return Match::superset(rows_); }

 private:
  RowSet rows_;
};

TEST(HostTypes, AWriterMayOfferOnlyItsBytesAndTakeNestedColumns) {
  const FileIndexType sizes{"sizes", nullptr,
                            [](auto&...) { return std::make_unique<BatchSizes>(); }};
  constexpr const char* schema = "v ARRAY<INT>, n INT";
  auto writer = ok(writer_for(schema, {{"file-index.sizes.columns", "v,n"}}, {&sizes, 1}));
  const auto ints = [] { return TestArray::numbers("i", Int32s{1, 2}); };
  ok(add(writer, TestArray::batch({{"v", TestArray::list({0, 1, 2}, ints())}, {"n", ints()}})));
  const ByteVector bytes = container_of(writer);
  const Index index(bytes, schema, {}, {.types = {&sizes, 1}});
  EXPECT_EQ(index->entries()[0].payload, (Extent{bytes.size() - 1, 1}));
  EXPECT_EQ(bytes.back(), std::byte{2});
  EXPECT_FALSE(index->entries()[1].payload);
  EXPECT_EQ(index.where("v IS NULL"), Match::unknown());
}

TEST(HostTypes, TheAnswersOfAColumnsIndexesAreIntersected) {
  MemorySink sink;
  auto writer = ok(ContainerWriter<ContainerV1, MemorySink>::create(sink));
  ok(writer.write_index("c", "x", writing("\1\2")));
  ok(writer.write_index("c", "y", writing("\2\3")));
  ok(writer.finish());
  const auto open = [](const AnySource& payload, auto&...) {
    return std::make_unique<ListedRows>(payload);
  };
  const Index index(sink.take(), "c INT", {},
                    {std::vector<FileIndexType>{{"x", open}, {"y", open}}});
  EXPECT_EQ(index.where("c = 1"), Match::superset({2}));
}

}  // namespace
}  // namespace tarn::test
