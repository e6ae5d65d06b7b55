#include "global_index/harness.hpp"
#include "support/faults.hpp"
#include "support/random.hpp"

// How much a query reads, compares and allocates.

namespace tarn::test {
namespace {

/// 20,000 keys in about 300 blocks: several times the tail that opening reads.
class Work : public testing::Test {
 protected:
  const Built built = build_sequence(20'000, {{"btree-index.block-size", "1000 b"}});
  Counters counters;
  const Context context{.counters = &counters};

  BTree open(const IndexReadOptions& options = {}, IndexFacts facts = {}) const {
    return ok(BTree::open(built.source(), built.column, context, options, std::move(facts)));
  }

  struct Cost {
    std::uint64_t rows, reads, bytes, scanned, searched;
  };
  Cost cost(const BTree& reader, std::string_view where) const {
    Counters own;
    const auto rows = ok(reader.query(built.where(where), {.counters = &own})).rows().count();
    return {rows, own.reads, own.bytes_read, own.blocks_scanned, own.blocks_searched};
  }
};

TEST_F(Work, OpeningTakesOneReadAndALookUpOneMore) {
  const BTree reader = open();
  EXPECT_EQ(counters.reads, 1U);
  EXPECT_EQ(cost(reader, "k = 5").reads, 1U);
  EXPECT_EQ(cost(reader, "k = 19999").reads, 0U);  // in the tail
  EXPECT_EQ(cost(reader, "k > 19999 OR k IS NULL").scanned, 0U);
}

TEST_F(Work, ARangeIsReadOnceInWindows) {
  const Cost whole = cost(open(), "k >= 1010 AND k <= 9010");
  EXPECT_EQ(whole.rows, 8'001U);
  EXPECT_EQ(whole.reads, 1U);
  EXPECT_EQ(whole.searched, 2U);

  const auto options = ok(IndexReadOptions::from({{"btree-index.read-buffer-size", "10 kb"}}));
  const Cost windowed = cost(open(options), "k BETWEEN 1010 AND 9010");
  EXPECT_EQ(windowed.bytes, whole.bytes);
  EXPECT_EQ(windowed.reads, (whole.scanned + 9) / 10);
}

TEST_F(Work, ABoundAtOrPastAnEndComparesNoKeys) {
  const BTree reader = open({}, {built.meta()});
  EXPECT_EQ(cost(reader, "k BETWEEN 0 AND 19999").searched, 0U);
  EXPECT_EQ(cost(reader, "k BETWEEN -5 AND 99999").searched, 0U);
  EXPECT_EQ(cost(reader, "k BETWEEN 1 AND 19999").searched, 1U);
  EXPECT_EQ(cost(reader, "k < 0").scanned, 0U);
  EXPECT_EQ(cost(open(), "k <= 19999").searched, 0U);
}

TEST_F(Work, InVisitsEachBlockOnce) {
  const Cost in = cost(open(), "k IN (5000, 3, 1, 5001, 2, 3)");
  EXPECT_EQ(in.rows, 5U);
  EXPECT_EQ(in.scanned, 2U);
}

TEST_F(Work, ACacheSavesReadsAndFillsItsGaps) {
  const BTree reader = open(ok(IndexReadOptions::from({{"btree-index.cache-size", "1 mb"}})));
  const Cost middle = cost(reader, "k BETWEEN 3000 AND 4000");
  const Cost around = cost(reader, "k BETWEEN 2000 AND 5000");
  EXPECT_EQ(around.reads, 2U);
  EXPECT_EQ(middle.bytes + around.bytes, cost(open(), "k BETWEEN 2000 AND 5000").bytes);
  EXPECT_EQ(cost(reader, "k BETWEEN 2000 AND 5000").reads, 0U);
}

TEST(Cache, KeepsOnlyTheIdsOfTheBlocksInsideARange) {
  std::vector<Row> rows;
  for (std::uint64_t key = 0; key < 20'000; ++key) rows.push_back({key, key * 7'919 % 20'000});
  const Built built = build("btree", types::bigint(), rows, {{"btree-index.block-size", "8 kb"}});
  BlockCache cache(1 << 20);
  const auto reader = built.open({.cache = &cache}, {.read_buffer_size = 100});
  Counters cold;
  Counters warm;
  const Match first = ok(reader.query(Column("k").between(100, 19'900), {.counters = &cold}));
  EXPECT_EQ(ok(reader.query(Column("k").between(100, 19'900), {.counters = &warm})), first);
  EXPECT_EQ(warm.reads, 0U);
  EXPECT_LT(cache.used(), cold.bytes_read / 3);
}

TEST_F(Work, AWarmCountVisitsOnlyTheEndsOfItsRange) {
  const BTree reader = open({.cache_size = 1 << 20});
  EXPECT_EQ(ok(reader.count(ColumnFilter(KeyRange{Key(1'010), Key(9'010)}), {})), 8'000U);
  Counters warm;
  EXPECT_EQ(ok(reader.count(ColumnFilter(KeyRange{Key(2'010), Key(8'010)}), {.counters = &warm})),
            6'000U);
  EXPECT_EQ(warm.blocks_scanned, 2U);
}

TEST_F(Work, BlocksAreFetchedInBatches) {
  const BTree reader = open({.read_buffer_size = 4'000});
  const auto trips = [&](const Predicate& where, std::uint64_t requests) {
    Counters own;
    ok(reader.query(where, {.counters = &own, .reads = {.gap = 0, .in_flight = 32}}));
    EXPECT_GE(own.requests, requests);
    return own.round_trips.load();
  };
  std::vector<Value> scattered;
  for (int key = 0; key < 18'000; key += 180) scattered.emplace_back(key);
  EXPECT_EQ(trips(Column("k").in(scattered), 100), 4U);
  EXPECT_EQ(trips(Column("k") < 18'000, 65), 3U);
}

TEST_F(Work, CachedBlocksOutliveTheMemoryOfTheQueryThatReadThem) {
  const BTree reader = open({.cache_size = 1 << 20});
  MeteredMemory memory;
  EXPECT_EQ(ok(reader.query(Column("k") == 5, {.memory = &memory})), Match::exact({5}));
  EXPECT_EQ(memory.in_use, 0U);
  EXPECT_EQ(cost(reader, "k = 5").reads, 0U);
}

TEST_F(Work, AnEstimateReadsNothingAndIsNearTheLookup) {
  const BTree reader = open();
  const IndexCost guess = ok(reader.estimate(ColumnFilter(KeyRange{Key(2'000), Key(7'000)})));
  EXPECT_EQ(counters.reads, 1U);
  EXPECT_NEAR(guess.share, 0.25, 0.02);
  EXPECT_NEAR(static_cast<double>(guess.bytes),
              static_cast<double>(cost(reader, "k BETWEEN 2000 AND 6999").bytes), 1'000);
}

TEST_F(Work, AKnownRowCountTurnsAWideRangeIntoItsComplement) {
  const Cost wide = cost(open({}, {built.meta(), 20'000}), "k <> 7000");
  EXPECT_EQ(wide.rows, 19'999U);
  EXPECT_EQ(wide.scanned, 1U);
}

TEST_F(Work, TopNReadsFromOneEnd) {
  const BTree reader = open();
  EXPECT_EQ(ok(reader.top_n({.limit = 3})), (RowSet{0, 1, 2}));
  EXPECT_EQ(counters.reads, 2U);
}

TEST(BloomFilter, SavesMostBlocksOfAbsentKeys) {
  std::vector<Row> evens;
  for (std::uint64_t i = 0; i < 2'000; ++i) evens.push_back({2 * i, i});
  const Built built =
      build("btree", types::bigint(), evens, {{"btree-index.bloom-filter.enabled", "true"}});
  for (const bool use : {true, false}) {
    Counters counters;
    const auto reader = built.open({.counters = &counters}, {.use_bloom_filter = use});
    for (int odd = 1; odd < 2'000; odd += 2)
      EXPECT_TRUE(ok(reader.query(Column("k") == odd)).is_empty());
    EXPECT_TRUE(use ? counters.blocks_scanned < 100 : counters.blocks_scanned == 1'000)
        << counters.blocks_scanned;
  }
}

TEST(BloomFilter, VerifyingFindsALostBit) {
  Built built = build_sequence(
      300, {{"btree-index.bloom-filter.enabled", "true"}, {"btree-index.block-size", "1 kb"}});
  EXPECT_EQ(ok(BTree::verify(built.source(), types::bigint())).key_count, 300U);
  const Extent filter =
      ok(detail::read_btree_footer(Bytes(built.bytes).last(BTreeFooter::size))).bloom_filter;
  std::size_t at = filter.offset;
  while (built.bytes[at] == std::byte{0}) ++at;
  built.bytes[at] &= static_cast<std::byte>(std::to_integer<int>(built.bytes[at]) - 1);
  EXPECT_TRUE(fails(BTree::verify(built.source(), types::bigint()), ErrorCode::corrupt,
                    "the Bloom filter lacks a key"));
}

TEST(ScalarIndex, OpensOnlyTheFilesThatItsMetadataCannotRuleOut) {
  const TempFolder folder;
  std::vector<IndexFile> files;
  for (std::uint64_t i = 0; i < 4; ++i) {
    // Each file's last key is the next one's first.
    const Built built = build("btree", types::integer(), rows_of({5 * i, 5 * i + 5}));
    files.push_back({"btree", folder / std::to_string(i), built.written.meta, 100 * i});
    if (i < 3) write_file(files.back().path, built.bytes);
  }
  LocalFileSystem file_system;
  Counters counters;
  const auto index = ok(ScalarIndex::create(files, {"k", types::integer()}, file_system, {},
                                            {.counters = &counters}));
  EXPECT_EQ(ok(index.top_n({.limit = 1})), RowSet{0});
  EXPECT_EQ(counters.files_opened, 1U);
  EXPECT_EQ(ok(index.query(Column("k") == 5)), Match::exact({1, 100}));
  EXPECT_EQ(ok(index.query(Column("k") > 99)), Match::exact({}));
  EXPECT_EQ(counters.files_opened, 2U);
  EXPECT_EQ(counters.files_pruned, 2U + 4);
  EXPECT_TRUE(fails(index.query(Column("k") == 20), ErrorCode::not_found, files[3].path));
}

TEST(Memory, AQueryTakesABitARowPlusAWindow) {
  constexpr std::uint64_t count = 400'000;
  constexpr std::uint64_t window = 32 << 10;
  const TempFolder folder;
  auto file = ok(FileSink::create(folder / "f"));
  MeteredMemory memory;
  AnySink sink(file);
  auto writer = ok(BTreeWriter<AnySink>::create(sink, types::bigint(), {.block_size = 8 << 10},
                                                {.memory = &memory}));
  for (std::uint64_t key = 0; key < count; ++key) ok(writer.add(key, key * 7'919 % count));
  ok(writer.finish());
  ok(file.commit());
  EXPECT_LT(memory.peak, 200'000U);  // of a file of 7 MB

  const auto reader =
      ok(BTree::open(ok(FileSource::open(folder / "f")), {"k", types::bigint()}, {}, {window}));
  for (const std::uint64_t rows : {1'000U, 40'000U, 400'000U}) {
    MeteredMemory own;
    EXPECT_EQ(ok(reader.query(Column("k") < rows, {.memory = &own})).rows().count(), rows);
    const std::uint64_t span = (count + 65'535) / 65'536 * 65'536;
    EXPECT_LT(own.peak, std::min(span / 8, 12 * rows) + window + 8'192);
    EXPECT_EQ(own.in_use, 0U);
  }
}

TEST(Memory, TheBuilderKeepsToItsBudget) {
  const TempFolder folder;
  LocalFileSystem file_system;
  for (const DataType& type : {types::bigint(), types::string()}) {
    MeteredMemory memory;
    constexpr std::uint64_t budget = 400'000;
    auto builder = ok(BTreeBuilder::create(
        type, {.block_size = 4'096}, {budget, &file_system, folder.path()}, {.memory = &memory}));
    Random random(1);
    for (std::uint64_t id = 0; id < 60'000; ++id) {
      const std::string text = std::to_string(random.next());
      ok(builder.add(type.is_text() ? Datum(text) : Datum(random.below(max_row_id)), id));
    }
    EXPECT_GT(names_in(folder.path()).size(), 2U);
    MemorySink sink;
    EXPECT_EQ(ok(builder.finish(sink)).row_count, 60'000U);
    EXPECT_LT(memory.peak, budget + 20'000);
    EXPECT_EQ(ok(BTree::verify(MemorySource(sink.bytes()), type)).rows, RowSet::first_n(60'000));
  }
}

}  // namespace
}  // namespace tarn::test
