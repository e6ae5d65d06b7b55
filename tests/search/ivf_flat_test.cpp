#include <tarn/global_index/full_text/envelope.hpp>
#include <tarn/simd/dispatch.hpp>

#include "support/arrow.hpp"
#include "vectors.hpp"

namespace tarn::test {
namespace {

// The byte vector of the format's specification.
const std::string published_ivf_flat =
    "4c465649 01000000 02000000 02000000 00000000 0300000000000000 01000000" +
    std::string(64, '0') +
    "00000000 00000000 00002041 00002041"
    "7000000000000000 02000000 02000000 8e00000000000000 01000000 01000000"
    "0700000000000000 02000000 0023 00000000 00000000 0000803f 00000000"
    "6300000000000000 01000000 00 00002041 00002041";

TEST(IvfFlat, WritesThePublishedBytes) {
  auto writer = ok(IvfFlatWriter::create({.dimension = 2, .metric = VectorMetric::l2}));
  for (const auto& [id, vector] : Vectors{{7, {0, 0}}, {42, {1, 0}}, {99, {10, 10}}}) {
    ok(writer.add(id, vector));
  }
  MemorySink sink;
  ok(writer.finish(sink, Vector{0, 0, 10, 10}));
  EXPECT_EQ(to_hex(sink.bytes()), to_hex(hex(published_ivf_flat)));
  EXPECT_TRUE(
      fails(writer.finish(sink, Vector{0, 0, 1}), ErrorCode::invalid_argument, "centroids"));
}

TEST(IvfFlat, AnswersAsApachesLibraryDoes) {
  const auto queries = detail::Json::parse(read_text(golden("search/ivf-flat-queries.json")));
  for (const VectorMetric metric : all_metrics) {
    const std::string name(to_string(metric));
    const auto reader = open_ivf_flat(read_file(golden("search/ivf-flat-" + name + ".index")));
    EXPECT_EQ(reader.header(), (VectorHeader{"ivf-flat", 11, metric}));
    ok(reader.verify());
    ASSERT_EQ(queries[name].size(), 3);
    for (const auto& query : queries[name]) {
      std::vector<Hit> expected;
      for (std::size_t i = 0; i < 5; ++i) {
        const float distance = query["distances"][i];
        const float scores[] = {1 / (1 + distance), -distance, 1 - distance};
        expected.push_back({query["ids"][i], scores[static_cast<int>(metric)]});
      }
      const auto vector = query["vector"].get<Vector>();
      EXPECT_TRUE(same_hits(ok(reader.search({vector, 5, query["nprobe"]})), expected));
    }
  }
}

TEST(IvfFlat, EqualsBruteForceWithEveryListProbed) {
  Random random(11);
  for (int round = 0; round < 36; ++round) {
    const Context context{.kernels = round % 2 ? &dispatched_kernels() : nullptr};
    const VectorOptions options{.dimension = static_cast<std::uint32_t>(random.between(3, 40)),
                                .metric = all_metrics[round % 3],
                                .nlist = static_cast<std::uint32_t>(random.below(70))};
    const Vectors vectors = random_vectors(random, 1 + random.below(200), options.dimension);
    const auto reader = open_ivf_flat(ivf_flat_of(vectors, options, context), context);
    ASSERT_EQ(reader.vector_count(), vectors.size());
    RowSet some;
    for (std::uint64_t id = 0; id < 300; id += 1 + random.below(3)) some.add(id);
    const Vector vector = random_vector(random, options.dimension);
    for (const RowSet* rows : std::initializer_list<const RowSet*>{nullptr, &some}) {
      const VectorQuery query{vector, random.below(20), reader.nlist(), 0, rows};
      ASSERT_TRUE(same_hits(ok(reader.search(query)), brute_force(vectors, query, options.metric)));
    }
  }
}

/// Sixteen tight clusters, far from the origin, whose members are every sixteenth row.
Vectors clustered_vectors(Random& random) {
  Vectors vectors;
  for (std::uint64_t id = 0; id < 800; ++id) {
    vectors[id] = random_vector(random, 16);
    vectors[id][id % 16] += 500;
    for (float& value : vectors[id]) value += 1e6F;
  }
  return vectors;
}

TEST(IvfFlat, FindsClustersAndReadsOnlyTheListsThatItProbes) {
  Random random(12);
  const Vectors vectors = clustered_vectors(random);
  const VectorOptions options{.dimension = 16, .metric = VectorMetric::l2, .nlist = 16};
  const ByteVector bytes = ivf_flat_of(vectors, options);
  EXPECT_EQ(ivf_flat_of(vectors, options), bytes);
  EXPECT_NE(ivf_flat_of(vectors, {16, VectorMetric::l2, 16, 1, /*seed=*/1}), bytes);
  Counters counters;
  const auto reader = open_ivf_flat(bytes, {.counters = &counters});
  EXPECT_EQ(counters.reads, 2);
  for (std::uint64_t id = 0; id < 16; ++id) {
    counters.reads = counters.bytes_read = 0;
    const VectorQuery query{vectors.at(id), 3, /*nprobe=*/1};
    EXPECT_TRUE(same_hits(ok(reader.search(query)), brute_force(vectors, query, options.metric)));
    EXPECT_EQ(counters.reads, 1);
    EXPECT_EQ(counters.bytes_read, 12 + 50 * (1 + 16 * sizeof(float)));
  }
}

TEST(IvfFlat, ASearchMayBringItsOwnContext) {
  Random random(12);
  const Vectors vectors = clustered_vectors(random);
  const ByteVector bytes =
      ivf_flat_of(vectors, {.dimension = 16, .metric = VectorMetric::l2, .nlist = 16});
  Counters opening;
  const auto reader = open_ivf_flat(bytes, {.counters = &opening});
  const VectorQuery query{vectors.at(0), 3, /*nprobe=*/1};
  const std::atomic<bool> cancelled = true;
  EXPECT_TRUE(
      fails(reader.search(query, {.cancelled = &cancelled}), ErrorCode::cancelled, "cancelled"));
  Counters own;
  EXPECT_TRUE(same_hits(ok(reader.search(query, {.counters = &own})),
                        brute_force(vectors, query, VectorMetric::l2)));
  EXPECT_EQ(own.reads, 1);
  EXPECT_EQ(opening.reads, 2);
}

TEST(IvfFlat, ProbesOnUntilAFilterIsSatisfied) {
  Random random(13);
  const Vectors vectors = clustered_vectors(random);
  const auto reader = open_ivf_flat(ivf_flat_of(vectors, {16, VectorMetric::l2, 16}));
  for (std::uint64_t id = 1; id < 16; ++id) {
    RowSet rows = RowSet::of_range({1000, 9000});  // these make the filter look wide
    rows.add(id);
    EXPECT_EQ(ok(reader.search({vectors.at(0), 1, 0, 0, &rows})).size(), 1);
    EXPECT_EQ(ok(reader.search({vectors.at(0), 1, 1, 0, &rows})).size(), 0);
  }
}

TEST(IvfFlat, TakesZeroEqualAndExtremeVectors) {
  const Vectors vectors{{0, {0, 0}},
                        {1, {3e38F, 3e38F}},
                        {2, {-3e38F, 1e-44F}},
                        {3, {0, 0}},
                        {max_row_id, {1e-44F, 0}}};
  for (const VectorMetric metric : all_metrics) {
    const auto reader = open_ivf_flat(ivf_flat_of(vectors, {2, metric, 9}));
    for (const auto& [id, vector] : vectors) {
      const VectorQuery query{vector, SIZE_MAX};
      const std::vector<Hit> hits = ok(reader.search(query));
      EXPECT_EQ(hits.size(), 5);
      for (const Hit& hit : hits) EXPECT_FALSE(std::isnan(hit.score));
      if (metric != VectorMetric::cosine) continue;
      EXPECT_TRUE(same_hits(hits, brute_force(vectors, query, metric)));
    }
  }
}

TEST(IvfFlat, SkipsNullsAndNamesABadRow) {
  constexpr auto invalid = ErrorCode::invalid_argument;
  auto writer = ok(IvfFlatWriter::create({.dimension = 2}));
  MemorySink sink;
  EXPECT_EQ(ok(writer.finish(sink)), 0);
  const auto add = [&](std::uint64_t first, const TestArray& column) {
    return writer.add(first, ok(ArrowView::of(column.schema(), column.array())));
  };
  const auto floats = [](const Vector& values) { return TestArray::numbers("f", values); };
  ok(add(10, TestArray::list({0, 2, 2, 4}, floats({1, 0, 2, 0})).with_nulls({1})));
  ok(add(13, TestArray("+w:2", 2, {}, {floats({NAN, NAN, 3, 0}).with_nulls({0})}).with_nulls({0})));
  EXPECT_TRUE(fails(add(20, TestArray::list({0, 3}, floats({1, 2, 3}))), invalid,
                    "row 20 has 3 dimensions, but the index has 2"));
  EXPECT_TRUE(fails(add(21, TestArray::list({0, 2}, floats({1, 2}).with_nulls({1}))), invalid,
                    "row 21 has a null value, at index 1"));
  EXPECT_TRUE(fails(add(22, floats({1})), invalid, "cannot be read as"));
  for (const float bad : {NAN, INFINITY, -INFINITY}) {
    EXPECT_TRUE(fails(writer.add(23, Vector{0, bad}), invalid,
                      "row 23 has a value that is not finite, at index 1"));
  }
  EXPECT_TRUE(fails(writer.add(14, Vector{0, 0}), invalid, "must rise"));
  EXPECT_TRUE(fails(writer.add(max_row_id + 1, Vector{0, 0}), invalid, "largest"));
  ok(writer.finish(sink));
  const auto reader = open_ivf_flat(sink.take());
  EXPECT_EQ(ok(reader.search({Vector{1, 0}})), (std::vector<Hit>{{14, 3}, {12, 2}, {10, 1}}));
  EXPECT_TRUE(fails(reader.search({Vector{1}}), invalid, "the query has 1 dimensions"));
  EXPECT_TRUE(fails(reader.search({Vector{1, NAN}}), invalid, "the query has a value that is not"));
}

TEST(IvfFlat, ReadsPaimonsOptions) {
  const DataType array = types::array(types::float32());
  const auto parse = [&](const Options& options) {
    return VectorOptions::parse(array, options, "x.");
  };
  EXPECT_EQ(ok(parse({})).dimension, 128);
  EXPECT_EQ(ok(parse({})).metric, VectorMetric::inner_product);
  EXPECT_EQ(ok(parse({{"x.distance.metric", "COSINE"}})).metric, VectorMetric::cosine);
  EXPECT_EQ(ok(parse({{"x.nlist", "auto"}})).nlist, 0);
  EXPECT_EQ(
      ok(VectorOptions::parse(types::vector(types::float32(), 3), {{"dimension", "9"}})).dimension,
      3);
  for (const char* key : {"x.dimension", "x.metric", "x.nlist", "x.train.sample-ratio"}) {
    EXPECT_TRUE(fails(parse({{key, "0"}}), ErrorCode::invalid_argument, key));
  }
  EXPECT_TRUE(fails(VectorOptions::parse(types::array(types::float64()), {}),
                    ErrorCode::invalid_argument, "ARRAY<DOUBLE>"));
}

Result<std::vector<Hit>> open_and_search(Bytes bytes) {
  TARN_TRY(const auto reader, IvfFlatReader<MemorySource>::open(MemorySource(bytes)));
  return reader.search({Vector{1, 1}});
}

TEST(IvfFlat, RefusesDamage) {
  const ByteVector sound = hex(published_ivf_flat);
  const auto with = [&](std::size_t at, int value) {
    ByteVector bytes = sound;
    bytes[at] = static_cast<std::byte>(value);
    return open_and_search(bytes);
  };
  EXPECT_TRUE(fails(with(0, 0), ErrorCode::corrupt, "magic"));
  EXPECT_TRUE(fails(with(4, 2), ErrorCode::unsupported, "version 2"));
  EXPECT_TRUE(fails(with(15, 0x7f), ErrorCode::corrupt, "too short"));
  EXPECT_TRUE(fails(with(16, 3), ErrorCode::unsupported, "metric 3"));
  EXPECT_TRUE(fails(with(20, 4), ErrorCode::corrupt, "header says 4"));
  EXPECT_TRUE(fails(with(28, 3), ErrorCode::unsupported, "flags"));
  EXPECT_TRUE(fails(with(63, 1), ErrorCode::unsupported, "reserved"));
  EXPECT_TRUE(fails(with(91, 0xff), ErrorCode::corrupt, "list 0 does not fit"));
  EXPECT_TRUE(fails(with(119, 0x80), ErrorCode::corrupt, "an id that no row can have"));
  EXPECT_TRUE(fails(with(120, 3), ErrorCode::corrupt, "disagree"));
  EXPECT_TRUE(fails(with(125, 0x80), ErrorCode::corrupt, "malformed id"));
  for (std::size_t at = 0; at < sound.size(); ++at) {
    EXPECT_FALSE(open_and_search(Bytes(sound).first(at)).ok());
    for (const int value : {0, 1, 0x7f, 0x80, 0xff}) {
      const auto hits = with(at, value);
      EXPECT_TRUE(!hits.ok() || hits->size() == 3);
    }
  }
}

TEST(VectorHeader, RecognisesTheOtherAlgorithms) {
  for (const std::string type : {"ivf-pq", "ivf-sq", "ivf-rq", "diskann"}) {
    const ByteVector bytes = read_file(golden("search/" + type + ".index"));
    EXPECT_EQ(ok(read_vector_header(MemorySource(bytes))),
              (VectorHeader{type, 8, VectorMetric::cosine}));
    EXPECT_TRUE(fails(open_and_search(bytes), ErrorCode::unsupported, type));
  }
}

TEST(FullTextEnvelope, IsReadWithoutTheLibrary) {
  ByteVector bytes = read_file(golden("search/full-text.index"));
  const auto envelope = ok(read_full_text_envelope(MemorySource(bytes)));
  EXPECT_EQ(envelope.document_count, 3);
  EXPECT_TRUE(envelope.tantivy_version.starts_with("tantivy v0.26"));
  EXPECT_EQ(detail::Json::parse(envelope.config)["tokenizer"]["tokenizer"], "simple");
  EXPECT_EQ(envelope.files.back().extent.end(), bytes.size());
  for (const std::size_t size : {0UL, 12UL, 100UL, bytes.size() - 1}) {
    EXPECT_TRUE(fails(read_full_text_envelope(MemorySource(Bytes(bytes).first(size))),
                      ErrorCode::corrupt, size == 0 ? "magic" : "truncated"));
  }
  bytes[16] = std::byte{'['};
  EXPECT_TRUE(fails(read_full_text_envelope(MemorySource(bytes)), ErrorCode::corrupt, "JSON"));
  bytes[12] = std::byte{2};
  EXPECT_TRUE(fails(read_full_text_envelope(MemorySource(bytes)), ErrorCode::corrupt, "16 MiB"));
  bytes[11] = std::byte{2};
  EXPECT_TRUE(
      fails(read_full_text_envelope(MemorySource(bytes)), ErrorCode::unsupported, "version 2"));
}

TEST(TopHits, MergesShardsAndBreaksTiesByRowId) {
  TopHits best(3);
  best.add_shard(std::vector<Hit>{{0, 0.5F}, {1, NAN}, {2, 0.25F}}, 100);
  best.add_shard(std::vector<Hit>{{7, 1}, {3, 0.25F}}, 0);
  EXPECT_EQ(std::move(best).finish(), (std::vector<Hit>{{7, 1}, {100, 0.5F}, {3, 0.25F}}));
}

}  // namespace
}  // namespace tarn::test
