#include <thread>

#include "vectors.hpp"

namespace tarn::test {
namespace {

const DataType vector_column = types::vector(types::float32(), 16);

std::vector<std::uint64_t> ids_of(const std::vector<Hit>& hits) {
  std::vector<std::uint64_t> ids(hits.size());
  std::transform(hits.begin(), hits.end(), ids.begin(), [](Hit hit) { return hit.row_id; });
  return ids;
}

struct FullDisk {
  static Status write(Bytes /*bytes*/) { return Error(ErrorCode::io, "the disk is full", 28); }
  static Status flush() { return {}; }
};

/// Serves reads until `broken` is set.
struct FlakySource {
  MemorySource source;
  const bool* broken;

  std::uint64_t size() const { return source.size(); }
  Result<Buffer> read(Extent extent, const Context& context) const {
    if (*broken) return Error(ErrorCode::io, "the store is down", 5);
    return source.read(extent, context);
  }
};

TEST(SearchLibraries, SayWhyOneCannotBeLoaded) {
  const TempFolder folder;
  write_file(folder / "text.so", as_bytes("not a library"));
  EXPECT_TRUE(fails(SearchLibraries::load(folder / "absent.so", ""), ErrorCode::io, "absent.so"));
  EXPECT_TRUE(fails(SearchLibraries::load("", folder / "text.so"), ErrorCode::io, "text.so"));
  EXPECT_TRUE(fails(VindexLibrary::load(""), ErrorCode::io, "cannot load"));
  EXPECT_FALSE(ok(SearchLibraries::load("", "")).vindex);
}

TEST_F(WithLibraries, TheWrongLibraryIsRefused) {
  EXPECT_TRUE(fails(VindexLibrary::load(std::getenv("TARN_FTINDEX_LIBRARY")),
                    ErrorCode::unsupported, "no function paimon_vindex_last_error"));
}

TEST_F(WithLibraries, ApacheAndTarnReadEachOthersIvfFlat) {
  Random random(21);
  for (const VectorMetric metric : all_metrics) {
    Vectors vectors = random_vectors(random, 500, 16);
    vectors[1ULL << 40] = random_vector(random, 16);
    const Options options{{"ivf-flat.metric", std::string(to_string(metric))},
                          {"ivf-flat.nlist", "12"}};
    const RowSet some = RowSet::of_range({100, 400});
    for (const ByteVector& payload :
         {ivf_flat_of(vectors, {16, metric, 12}),
          payload_of(
              ok(VindexWriter::create(*libraries.vindex, "ivf-flat", vector_column, options)),
              vectors)}) {
      const auto ours = open_ivf_flat(payload);
      const auto theirs = ok(VindexReader::open(*libraries.vindex, MemorySource(payload)));
      for (std::uint32_t nprobe = 1; nprobe <= 12; ++nprobe) {
        const Vector vector = random_vector(random, 16);
        const VectorQuery query{vector, 20, nprobe, 0, nprobe % 2 ? &some : nullptr};
        EXPECT_TRUE(same_hits(ok(ours.search(query)), ok(theirs.search(query))));
        if (nprobe != 12) continue;
        EXPECT_TRUE(same_hits(ok(theirs.search(query)), brute_force(vectors, query, metric)));
      }
    }
  }
}

TEST_F(WithLibraries, ApacheReadsEmptyLists) {
  const Vectors twins{{1, Vector(16, 1)}, {2, Vector(16, 1)}, {3, Vector(16, 1)}};
  const auto reader = ok(VindexReader::open(
      *libraries.vindex, MemorySource(ivf_flat_of(twins, {16, VectorMetric::l2, 3}))));
  EXPECT_EQ(ok(reader.search({twins.at(1), 5, 3})), (std::vector<Hit>{{1, 1}, {2, 1}, {3, 1}}));
}

TEST_F(WithLibraries, BuildsAndSearchesTheOtherAlgorithms) {
  Random random(22);
  for (const std::string type : {"ivf-pq", "ivf-sq", "ivf-rq", "diskann"}) {
    for (const std::size_t count : {1U, 400U}) {
      SCOPED_TRACE(type);
      const Vectors vectors = random_vectors(random, count, 16);
      const auto writer = [&] {
        return ok(VindexWriter::create(*libraries.vindex, type, vector_column,
                                       {{type + ".metric", "l2"}}));
      };
      const auto reader =
          ok(VindexReader::open(*libraries.vindex, MemorySource(payload_of(writer(), vectors))));
      EXPECT_EQ(reader.header(), (VectorHeader{type, 16, VectorMetric::l2}));
      EXPECT_EQ(reader.vector_count(), count);
      const auto& [id, vector] = *vectors.rbegin();
      EXPECT_EQ(ok(reader.search({vector, 3, 4, 64})).at(0).row_id, id);
      const RowSet first{vectors.begin()->first};
      EXPECT_EQ(ids_of(ok(reader.search({vector, SIZE_MAX, 0, 0, &first}))),
                std::vector{first.min()});
      const RowSet absent = RowSet::of_range({9000, 9999});
      EXPECT_TRUE(ok(reader.search({vector, 3, 0, 0, &absent})).empty());
      EXPECT_EQ(ok(reader.search({vector, count, 1})).at(0).row_id, id);  // more than a list has
      EXPECT_TRUE(fails(reader.search({Vector{1}}), ErrorCode::invalid_argument, "dimensions"));
      EXPECT_TRUE(payload_of(writer(), {}).empty());
    }
  }
  EXPECT_TRUE(fails(
      VindexWriter::create(*libraries.vindex, "ivf-pq", vector_column, {{"ivf-pq.pq.m", "5"}}),
      ErrorCode::invalid_argument, "paimon-vindex: "));
}

FullTextWriter writer_of_lakes(const FtindexLibrary& library, const Options& options = {}) {
  auto writer = ok(FullTextWriter::create(library, options));
  ok(writer.add(0, "Apache Paimon is a lake format"));
  ok(writer.add(2, "A tarn is a mountain lake, a small lake"));
  ok(writer.add(1ULL << 40, {"Running\0dogs \"quoted\"", 21}));
  return writer;
}

TEST_F(WithLibraries, BuildsAndSearchesFullText) {
  auto writer = writer_of_lakes(*libraries.ftindex);
  EXPECT_TRUE(fails(writer.add(9, "\xff"), ErrorCode::invalid_argument, "row 9 is not UTF-8"));
  EXPECT_EQ(as_text(writer.meta()), "{}");
  MemorySink sink;
  ok(writer.finish(sink));
  EXPECT_TRUE(fails(writer.add(9, "late"), ErrorCode::invalid_argument, "finished"));
  Counters counters;
  const auto reader = ok(
      FullTextReader::open(*libraries.ftindex, MemorySource(sink.take()), {.counters = &counters}));
  const auto find = [&](std::string_view text, const RowSet* rows = nullptr) {
    return ids_of(ok(reader.search({match_query(text), SIZE_MAX, rows})));
  };
  using Ids = std::vector<std::uint64_t>;
  const RowSet first{0};
  const RowSet none;
  std::thread other([&] { EXPECT_EQ(find("lakes"), (Ids{2, 0})); });
  EXPECT_EQ(find("lakes", &first), Ids{0});
  other.join();
  EXPECT_EQ(find("lakes", &none), Ids{});
  EXPECT_EQ(find("dog\"}"), Ids{1ULL << 40});
  EXPECT_GT(counters.reads, 2);
  EXPECT_TRUE(fails(reader.search({"{"}), ErrorCode::invalid_argument, "paimon-ftindex: "));
  EXPECT_TRUE(fails(FullTextWriter::create(*libraries.ftindex, {{"full-text.tokenizer", "odd"}}),
                    ErrorCode::invalid_argument, "odd"));

  const auto unstemmed = ok(FullTextReader::open(
      *libraries.ftindex, MemorySource(read_file(golden("search/full-text.index")))));
  EXPECT_EQ(ids_of(ok(unstemmed.search({match_query("running lakes")}))), Ids{5});
}

TEST_F(WithLibraries, AHostsErrorsPassThroughTheLibraries) {
  FullDisk disk;
  auto vectors = ok(VindexWriter::create(*libraries.vindex, "ivf-sq", vector_column, {}));
  ok(vectors.add(0, Vector(16, 1)));
  for (const auto& written :
       {vectors.finish(disk), writer_of_lakes(*libraries.ftindex).finish(disk)}) {
    ASSERT_TRUE(fails(written, ErrorCode::io, "the disk is full"));
    EXPECT_EQ(written.error().host_code(), 28);
  }
  bool broken = false;
  const auto flaky = [&](const char* name) {
    return FlakySource{MemorySource(read_file(golden(name))), &broken};
  };
  const auto nearest = ok(VindexReader::open(*libraries.vindex, flaky("search/ivf-sq.index")));
  const auto text = ok(FullTextReader::open(*libraries.ftindex, flaky("search/full-text.index")));
  broken = true;
  EXPECT_TRUE(fails(nearest.search({Vector(8, 1)}), ErrorCode::io, "the store is down"));
  EXPECT_TRUE(fails(text.search({match_query("lake")}), ErrorCode::io, "the store is down"));
}

}  // namespace
}  // namespace tarn::test
