#include "global_index/fm_harness.hpp"
#include "support/faults.hpp"

// What an fm index reads, holds and refuses.

namespace tarn::test::fm {
namespace {

/// Serves batches itself, as a host on an object store does.
struct BatchedBytes {
  Bytes bytes;
  std::size_t* batches;

  std::uint64_t size() const { return bytes.size(); }
  Result<Buffer> read(Extent extent, const Context& context) const {
    return ok(read_many({&extent, 1}, context))[0];
  }
  Result<std::vector<Buffer>> read_many(std::span<const Extent> extents, const Context&) const {
    ++*batches;
    std::vector<Buffer> buffers;
    for (const Extent extent : extents)
      buffers.push_back({bytes.subspan(extent.offset, extent.size)});
    return buffers;
  }
};

TEST(FmWork, ReadsAreBatchedAndBlocksAreCached) {
  const Indexed index(log_lines(2000), {.partition_row_count = 250, .sample_rate = 16});
  std::size_t batches = 0;
  BlockCache cache(8 << 20);
  Context context = full_context();
  context.reads = {.gap = 0, .in_flight = 64};
  const AnySource source = BatchedBytes{index.bytes, &batches};
  const auto batches_for = [&](const FmReader& reader, const char* text, std::uint64_t rows) {
    batches = 0;
    EXPECT_EQ(ok(reader.query(where(text), context)).rows().count(), rows) << text;
    return batches;
  };

  const FmReader reader =
      ok(FmReader::open(source, text_column(), context, {.meta = index.written.meta}));
  EXPECT_EQ(batches, 2U);  // all footers, and then all directories
  // The partitions are searched together, a level at a time. Each has four levels.
  EXPECT_LE(batches_for(reader, "k LIKE '%TEG%'", 0), 4U);
  // 2,000 occurrences take a partition's marks, samples and row ends, each once.
  EXPECT_LE(batches_for(reader, "k LIKE '%GET%'", 2000), 4U + 3 * 8);
  // Where a round trip is worth more than the bytes, one batch has them all.
  context.reads.gap = 1 << 20;
  EXPECT_EQ(batches_for(reader, "k LIKE '%GET%'", 2000), 1U);

  context.cache = &cache;
  const auto open_cached = [&] {
    return ok(FmReader::open(source, text_column(), context, {.path = "logs"}));
  };
  EXPECT_EQ(batches_for(open_cached(), "k LIKE '%id=77;%'", 1), 1U);
  EXPECT_EQ(batches_for(open_cached(), "k LIKE '%id=77;%'", 1), 0U);
}

TEST(FmWork, WeighsTheCostOfLocating) {
  const Indexed index(log_lines(2000));
  const FmReader reader = index.open(full_context(), {.weighs_costs = true});
  const auto answer = [&](std::string_view text) { return ok(reader.query(where(text))); };
  EXPECT_EQ(answer("k LIKE '%id=77;%'"), Match::exact({77}));
  EXPECT_EQ(answer("k LIKE '%id=77%'").rows().count(),
            11U);  // by Java's ratio, two would be the most
  EXPECT_EQ(answer("k LIKE '%GET%'"), Match::unknown());
  EXPECT_EQ(answer("k LIKE '%GET%' AND k LIKE '%id=77;%'"), Match::superset({77}));
  EXPECT_EQ(answer("k LIKE '%GET%' OR k LIKE '%id=77;%'"), Match::unknown());
  EXPECT_EQ(answer("k NOT LIKE '%id=77;%'"), Match::exact(RowSet::first_n(2000) - RowSet{77}));
}

struct DiscardingSink {
  Status write(Bytes) { return {}; }
  Status flush() { return {}; }
};

TEST(FmWork, TheWritersMemoryFollowsOnePartition) {
  constexpr std::uint64_t partition_size = 16 << 10;
  MeteredMemory memory;
  DiscardingSink sink;
  FmWriter writer = ok(FmWriter::create(sink, best_sorter, {.partition_size = partition_size},
                                        {.memory = &memory, .codecs = &all_codecs}));
  for (const auto& line : log_lines(6000)) ok(writer.add(*line));
  EXPECT_GT(ok(writer.finish()).size, 10 * partition_size);
  EXPECT_LT(memory.peak, 10 * partition_size);
}

TEST(FmErrors, TheWriterNamesWhatItCannotTake) {
  constexpr auto invalid = ErrorCode::invalid_argument;
  MemorySink sink;
  const auto create = [&](const FmWriteOptions& options) {
    return FmWriter::create(sink, best_sorter, options, full_context());
  };
  EXPECT_TRUE(fails(FmWriter::create(sink, nullptr), ErrorCode::unsupported, "libdivsufsort"));
  EXPECT_TRUE(fails(FmWriter::create(sink, best_sorter), ErrorCode::unsupported, "lz4"));
  EXPECT_TRUE(fails(create({.sample_rate = 3}), invalid, "power of two"));
  for (const auto& [key, value] : {std::pair{"fm-index.sa-sample-rate", "24"},
                                   {"fm-index.sa-sample-rate", "2048"},
                                   {"fm-index.partition-size", "2 gb"},
                                   {"fm-index.partition-row-count", "0"},
                                   {"fm-index.compression", "gzip"}}) {
    EXPECT_TRUE(fails(FmWriteOptions::from({{key, value}}), invalid, key));
  }

  EXPECT_EQ(ok(ok(create({})).finish()).size, 0U);
  FmWriter writer = ok(create({.partition_size = 8}));
  ok(writer.add("sixsix"));
  EXPECT_TRUE(fails(writer.add("seven77"), invalid, "fm-index.partition-size"));
  EXPECT_TRUE(fails(writer.finish(), invalid, "fm-index.partition-size"));
  EXPECT_TRUE(sink.bytes().empty());
}

TEST(FmErrors, TheReaderNamesEachFault) {
  constexpr auto corrupt = ErrorCode::corrupt;
  const Indexed index(log_lines(50), {.compression = {Compression::zstd}});
  const auto ask = [](Bytes bytes, const Context& context = full_context(),
                      const FmReadOptions& options = {}) -> Result<Match> {
    TARN_TRY(const auto reader,
             FmReader::open(MemorySource(bytes), text_column(), context, options));
    return reader.query(where("k LIKE '%GET%'"));
  };
  const auto flipped = [&](std::size_t at) {
    ByteVector bytes = index.bytes;
    bytes[at] ^= std::byte{1};
    return bytes;
  };
  EXPECT_TRUE(fails(ask(Bytes(index.bytes).first(10)), corrupt, "too few"));
  EXPECT_TRUE(fails(ask(Bytes(index.bytes).first(900)), corrupt, "truncated"));
  EXPECT_TRUE(fails(ask(flipped(5)), corrupt, "checksum"));
  EXPECT_TRUE(fails(ask(flipped(index.bytes.size() - 30)), corrupt, "checksum"));
  EXPECT_TRUE(fails(ask(index.bytes, {}), ErrorCode::unsupported, "zstd"));
  const ByteVector other_meta = Indexed(log_lines(3)).written.meta;
  EXPECT_TRUE(fails(ask(index.bytes, full_context(), {.meta = other_meta}), corrupt, "fm index"));
  EXPECT_TRUE(fails(FmReader::open(MemorySource(Bytes(index.bytes)), {"k", types::integer()}),
                    ErrorCode::unsupported, "INT"));
  const auto under = [&](const Limits& limits) {
    return ask(index.bytes, {.limits = limits, .codecs = &all_codecs});
  };
  EXPECT_TRUE(fails(under({.max_block_bytes = 99}), ErrorCode::limit, "max_block_bytes"));
  EXPECT_TRUE(fails(under({.max_payload_bytes = 999}), ErrorCode::limit, "max_payload_bytes"));
  EXPECT_TRUE(fails(under({.max_metadata_bytes = 999}), ErrorCode::limit, "max_metadata_bytes"));

  const Field column = text_column();
  const Options none;
  const IndexPayload payload{MemorySource(Bytes(index.bytes)), column, none, {}, 51};
  EXPECT_TRUE(fails(fm_index_kind().open(payload, full_context()), corrupt, "the table lists 51"));
}

TEST(FmWork, ALimitOnMemoryCutsALookupIntoBands) {
  const Indexed index(log_lines(400), {.partition_row_count = 20});
  Context context = full_context();
  context.limits.max_payload_bytes = 30'000;
  MeteredMemory memory;
  const FmReader reader = index.open(context);
  context.memory = &memory;
  const Predicate asked = where("k LIKE '%1;%'");
  EXPECT_EQ(ok(reader.query(asked, context)), Match::exact(index.scan(asked)));
  EXPECT_LT(memory.peak, 60'000U);
}

}  // namespace
}  // namespace tarn::test::fm
