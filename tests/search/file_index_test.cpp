#include <tarn/file_index/container_reader.hpp>
#include <tarn/file_index/data_file_index_writer.hpp>
#include <tarn/search/vector_file_index.hpp>

#include "support/arrow.hpp"
#include "support/faults.hpp"
#include "vectors.hpp"

namespace tarn::test {
namespace {

const Schema embedding_schema{{"before", types::integer()},
                              {"v", types::array(types::float32())},
                              {"after", types::vector(types::float32(), 1)}};

/// A version 2 container with an index on either side of the vectors', written to a sink that
/// holds three bytes already. Row n has the vector (n, 0, ...) unless it is among `nulls`.
SliceSource<MemorySource> container_of(std::int32_t rows, std::int32_t dimension,
                                       const std::vector<std::size_t>& nulls,
                                       const Context& context = {}) {
  const Options options{{"file-index.format.version", "2"},
                        {"file-index.bitmap.columns", "before"},
                        {"file-index.tarn-ivf-flat.columns", "v,after"},
                        {"file-index.tarn-ivf-flat.v.metric", "l2"},
                        {"file-index.tarn-ivf-flat.v.nlist", "2"},
                        {"file-index.tarn-ivf-flat.v.dimension", std::to_string(dimension)}};
  const FileIndexType types[] = {ivf_flat_file_index()};
  auto writer = ok(DataFileIndexWriter::create(
      embedding_schema, ok(FileIndexOptions::parse(options)), context, types));
  for (std::int32_t row = 0; row < rows; ++row) {
    Vector vector(static_cast<std::size_t>(dimension));
    vector[0] = static_cast<float>(row);
    const TestArray column = TestArray::list({0, dimension}, TestArray::numbers("f", vector));
    if (std::count(nulls.begin(), nulls.end(), row) != 0) column.with_nulls({0});
    const auto parity = TestArray::numbers<std::int32_t>("i", {row % 2});
    const TestArray last("+w:1", 1, {}, {TestArray::numbers("f", Vector{vector[0]})});
    const auto batch = TestArray::batch({{"before", parity}, {"v", column}, {"after", last}});
    ok(writer.add_batch(batch.schema(), batch.array()));
  }
  MemorySink sink;
  ok(sink.write(hex("aabbcc")));
  const std::uint64_t size = ok(writer.write_to(sink));
  return {MemorySource(sink.take()), {3, size}};
}

std::vector<Hit> search_entry(const AnySource& file, const ContainerEntry& entry,
                              const VectorQuery& query) {
  return ok(ok(IvfFlatReader<AnySource>::open(SliceSource(file, *entry.payload))).search(query));
}

TEST(VectorFileIndex, StreamsBetweenOtherPayloads) {
  const auto file = container_of(6, 2, {3});
  const FileIndexType types[] = {ivf_flat_file_index()};
  const auto container = ok(ContainerReader::open(file, embedding_schema, {}, {.types = types}));
  ASSERT_EQ(container.entries().size(), 3);
  EXPECT_EQ(container.version(), 2);
  const ContainerEntry& entry = container.entries()[1];
  ASSERT_EQ(entry.type, "tarn-ivf-flat");
  EXPECT_EQ(container.entries()[0].payload->end(), entry.payload->offset);
  EXPECT_EQ(entry.payload->end(), container.entries()[2].payload->offset);
  EXPECT_TRUE(ok(container.query(Column("v").is_not_null())).is_unknown());

  const Match odd = ok(container.query(Column("before") == 1));
  EXPECT_EQ(search_entry(file, entry, {.vector = Vector{2, 0}, .rows = &odd.rows()}),
            (std::vector<Hit>{{1, 0.5F}, {5, 0.1F}}));
  EXPECT_EQ(search_entry(file, container.entries()[2], {Vector{2}, 1}),
            (std::vector<Hit>{{5, 10}}));
}

TEST(VectorFileIndex, HasNoPayloadWithoutVectors) {
  const auto file = container_of(2, 2, {0, 1});
  const auto container = ok(ContainerReader::open(file, embedding_schema));
  EXPECT_EQ(container.entries()[1].type, "tarn-ivf-flat");
  EXPECT_FALSE(container.entries()[1].payload);
  EXPECT_EQ(search_entry(file, container.entries()[2], {Vector{2}, 1}), (std::vector<Hit>{{1, 2}}));
}

TEST(VectorFileIndex, HoldsNoSecondCopyOfItsPayload) {
  MeteredMemory memory;
  const std::uint64_t size = container_of(1024, 2048, {}, {.memory = &memory}).size();
  EXPECT_GT(memory.peak, size * 9 / 10);
  EXPECT_LT(memory.peak, size * 11 / 10);
}

TEST(VectorFileIndex, LuminaIsListedAndSkipped) {
  MemorySink sink;
  auto writer = ok(AnyContainerWriter<MemorySink>::create(2, sink));
  ok(writer.write_index("v", "lumina", [](PayloadSink& out) -> Result<bool> {
    TARN_CHECK(out.write(as_bytes("closed")));
    return true;
  }));
  ok(writer.finish());
  const auto container = ok(ContainerReader::open(MemorySource(sink.take()), embedding_schema));
  EXPECT_EQ(container.entries()[0].type, "lumina");
  EXPECT_TRUE(ok(container.query(Column("v").is_null())).is_unknown());
}

}  // namespace
}  // namespace tarn::test
