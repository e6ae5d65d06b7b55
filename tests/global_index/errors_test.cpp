#include "global_index/harness.hpp"
#include "support/faults.hpp"

namespace tarn::test {
namespace {

constexpr auto corrupt = ErrorCode::corrupt;
constexpr auto invalid = ErrorCode::invalid_argument;
constexpr auto unsupported = ErrorCode::unsupported;

Result<Match> ask(const Built& built, const AnySource& source, const Predicate& where,
                  const Context& context = full_context(), const IndexReadOptions& options = {}) {
  TARN_TRY(const auto reader,
           ScalarIndexReader::open(built.type, source, built.column, context, options));
  return reader.query(where);
}

Built small_index(const std::string& type, const Options& options) {
  std::vector<Value> values;
  for (int i = 0; i < 40; ++i)
    values.push_back(i % 9 == 0 ? Value() : Value("key-key-key-" + std::to_string(i % 13)));
  return build(type, types::string(), rows_of(values), options);
}

TEST(Damage, EveryFlippedBitGivesTheRightRowsOrAnError) {
  const Predicate where = Column("k") >= "key-key-key-11" || Column("k").is_null();
  for (const char* codec : {"none", "lz4", "zstd"}) {
    for (const char* version : {"1", "2"}) {
      Built built = small_index("btree", {{"btree-index.block-size", "120 b"},
                                          {"btree-index.compression", codec},
                                          {"btree-index.file-version", version}});
      const Match truth = ok(ask(built, built.source(), where));
      for (std::size_t bit = 0; bit < 8 * built.bytes.size(); ++bit) {
        built.bytes[bit / 8] ^= std::byte{1} << (bit % 8);
        if (const auto match = ask(built, built.source(), where)) {
          ASSERT_EQ(*match, truth) << codec << ", version " << version << ", bit " << bit;
        }
        built.bytes[bit / 8] ^= std::byte{1} << (bit % 8);
      }
    }
  }
}

TEST(Damage, EveryTruncationIsAnError) {
  for (const char* type : {"btree", "bitmap"}) {
    const Built built = small_index(type, {});
    for (std::size_t cut = 1; cut <= built.bytes.size(); ++cut) {
      const Bytes bytes = built.bytes;
      EXPECT_TRUE(
          fails(ask(built, MemorySource(bytes.first(bytes.size() - cut)), Column("k").is_null()),
                corrupt, "truncated"));
      EXPECT_TRUE(
          fails(ask(built, MemorySource(bytes.subspan(cut)), Column("k").is_null()), corrupt, ""));
    }
  }
}

/// With checksums that always agree, the damage reaches the parsers behind them.
TEST(Damage, BehindAValidChecksumGivesAnAnswerOrAnError) {
  Codecs blind = all_codecs;
  blind.crc32 = [](std::uint32_t, Bytes) { return 0U; };
  const Context context{.limits = {.max_block_bytes = 1 << 20}, .codecs = &blind};
  std::size_t errors = 0;
  for (const auto& [type, version] : {std::pair{"btree", "1"}, {"btree", "2"}, {"bitmap", "1"}}) {
    auto builder = ok(ScalarIndexBuilder::create(
        type, types::integer(),
        {{"btree-index.block-size", "150 b"}, {"btree-index.file-version", version}}, {}, context));
    for (std::uint64_t id = 0; id < 130; ++id) ok(builder.add(id < 100 ? id / 80 : id, id));
    MemorySink sink;
    ok(builder.finish(sink));
    Built built{type, {"k", types::integer()}, sink.take()};
    for (std::size_t bit = 0; bit < 8 * built.bytes.size(); bit += 3) {
      built.bytes[bit / 8] ^= std::byte{1} << (bit % 8);
      if (const auto match = ask(built, built.source(), Column("k") != 110, context); !match) {
        ASSERT_NE(match.error().code(), invalid) << match.error().message();
        ++errors;
      }
      built.bytes[bit / 8] ^= std::byte{1} << (bit % 8);
    }
  }
  EXPECT_GT(errors, 1'000U);
}

TEST(Damage, IsNamed) {
  Built built = build_sequence(100, {{"btree-index.compression", "zstd"}});
  const Predicate all = Column("k") >= 0;
  EXPECT_TRUE(fails(ask(built, built.source(), all, {}), unsupported, "zstd codec"));
  EXPECT_TRUE(fails(
      ask(built, built.source(), all, {.limits = {.max_block_bytes = 999}, .codecs = &all_codecs}),
      ErrorCode::limit, "max_block_bytes"));
  EXPECT_TRUE(fails(ask(built, MemorySource(ByteVector(200)), all), corrupt, "another format"));
  EXPECT_TRUE(fails(BTree::open(built.source(), built.column, full_context(), {},
                                {IndexMeta{{{Key(0), Key(98)}}}}),
                    corrupt, "another file"));

  built.bytes[9] ^= std::byte{1};
  const auto flipped = ask(built, built.source(), all);
  ASSERT_TRUE(fails(flipped, corrupt, "checksum"));
  EXPECT_EQ(flipped.error().offset(), 0U);
  built.bytes[built.bytes.size() - 8] = std::byte{3};
  EXPECT_TRUE(fails(ask(built, built.source(), all), unsupported, "version 3"));
}

TEST(WrongKeyType, IsAnErrorWhereTheBytesRevealIt) {
  for (const char* type : {"btree", "bitmap"}) {
    Built built = build(type, types::integer(), rows_of({-1, 7, 256}));
    for (const char* wrong : {"BIGINT", "SMALLINT", "TIMESTAMP(9)", "STRING"}) {
      built.column.type = ok(parse_type(wrong));
      const Predicate where =
          built.column.type.is_integer() ? Column("k") == -1 : Column("k") >= "1970-01-01";
      EXPECT_TRUE(
          fails(ask(built, built.source(), where), corrupt, std::string("keys are not ") + wrong))
          << type;
    }
    built.column.type = types::bytes();
    EXPECT_TRUE(fails(ask(built, built.source(), Column("k").is_null()), unsupported, "BYTES"));
  }
}

TEST(Writer, RefusesBadOptionsBeforeAnyRow) {
  const std::pair<const char*, const char*> cases[] = {
      {"btree-index.block-size", "0"},     {"btree-index.block-size", "big"},
      {"btree-index.compression", "gzip"}, {"btree-index.compression-level", "99"},
      {"btree-index.file-version", "3"},   {"btree-index.bloom-filter.enabled", "yes"}};
  for (const auto& [key, value] : cases) {
    EXPECT_TRUE(
        fails(ScalarIndexBuilder::create("btree", types::integer(), {{key, value}}), invalid, key));
  }
  EXPECT_TRUE(fails(IndexReadOptions::from({{"btree-index.read-buffer-size", "0"}}), invalid,
                    "read-buffer-size"));
  EXPECT_TRUE(fails(BTreeBuilder::create(types::integer(), {.compression = {Compression::lz4}}),
                    unsupported, "lz4 codec"));
  EXPECT_TRUE(
      fails(ScalarIndexBuilder::create("rtree", types::integer(), {}), unsupported, "'rtree'"));
  EXPECT_TRUE(
      fails(ScalarIndexBuilder::create("multivalue", types::integer(), {}), unsupported, "INT"));
}

TEST(Writer, RefusesBadRowsAndStaysFailed) {
  MemorySink memory;
  AnySink sink(memory);
  const auto fresh = [&](std::uint32_t version = 1) {
    auto writer =
        ok(BTreeWriter<AnySink>::create(sink, types::tinyint(), {.file_version = version}));
    ok(writer.add(5, 9));
    return writer;
  };
  auto unsorted = fresh();
  EXPECT_TRUE(fails(unsorted.add(4, 1), invalid, "'4' of row 1 follows '5'"));
  EXPECT_TRUE(fails(unsorted.add(6, 2), invalid, "must ascend"));
  EXPECT_TRUE(fails(unsorted.finish(), invalid, "must ascend"));
  EXPECT_TRUE(fails(fresh().add(128, 1), invalid, "not a value of TINYINT"));
  EXPECT_TRUE(fails(fresh().add("text", 1), invalid, "not a value of TINYINT"));
  EXPECT_TRUE(fails(fresh().add_null(max_row_id + 1), invalid, "row id"));
  auto descending_ids = fresh(2);
  ok(descending_ids.add(5, 8));
  EXPECT_TRUE(fails(descending_ids.finish(), invalid, "row ids must ascend"));
  EXPECT_TRUE(memory.bytes().empty());

  auto builder = ok(BTreeBuilder::create(types::bigint(), {}, {.memory_budget = 1'000}));
  for (std::uint64_t id = 0; id < 1'000 && builder.add(id, id);) ++id;
  EXPECT_TRUE(fails(builder.finish(sink), ErrorCode::limit, "memory budget"));
}

/// Passes everything on, but fails its Nth call with a code of the host's own.
struct Flaky {
  Status step() const {
    return (*calls_left)-- == 0 ? Status(Error(ErrorCode::io, "throttled", 503)) : Status();
  }
  std::uint64_t size() const { return source.size(); }
  Result<Buffer> read(Extent extent, const Context& context) const {
    TARN_CHECK(step());
    return source.read(extent, context);
  }
  Status write(Bytes bytes) const {
    TARN_CHECK(step());
    return file->write(bytes);
  }
  Status flush() const { return step(); }

  int* calls_left;
  MemorySource source{Bytes()};
  FileSink* file = nullptr;
};

TEST(Faults, AFailedReadKeepsTheHostsCode) {
  for (const char* type : {"btree", "bitmap"}) {
    const Built built = small_index(type, {{"btree-index.block-size", "50 b"}});
    for (int n = 0;; ++n) {
      int calls_left = n;
      const auto match = ask(built, Flaky{&calls_left, MemorySource(Bytes(built.bytes))},
                             !Column("k").null_safe_equal("a") && Column("k").like("%1%"), {},
                             {.read_buffer_size = 1});
      if (calls_left >= 0) {
        EXPECT_GT(n, 4);
        EXPECT_EQ(ok(match), built.query("k LIKE '%1%'"));
        break;
      }
      ASSERT_TRUE(fails(match, ErrorCode::io, "throttled"));
      EXPECT_EQ(match.error().host_code(), 503);
    }
  }
}

TEST(Faults, AFailedWriteLeavesNoFile) {
  const TempFolder folder;
  LocalFileSystem file_system;
  for (int n = 0; n < 3; ++n) {
    {
      auto builder =
          ok(BTreeBuilder::create(types::bigint(), {}, {100'000, &file_system, folder.path()}));
      for (std::uint64_t id = 0; id < 8'000; ++id) ok(builder.add(id, id));
      auto file = ok(FileSink::create(folder / "index"));
      int calls_left = n;
      Flaky sink{.calls_left = &calls_left, .file = &file};
      EXPECT_TRUE(fails(builder.finish(sink), ErrorCode::io, "throttled"));
    }
    EXPECT_TRUE(names_in(folder.path()).empty());
  }
}

TEST(Faults, AFailedAllocationUnwindsCleanly) {
  for (std::size_t n = 0;; ++n) {
    MeteredMemory memory;
    memory.fail_at = n;
    const Context context{.memory = &memory, .codecs = &all_codecs};
    try {
      auto builder = ok(BTreeBuilder::create(
          types::bigint(), {.block_size = 900, .compression = {Compression::lz4}}, {}, context));
      for (std::uint64_t id = 0; id < 300; ++id) ok(builder.add(id * 7 % 300, id));
      MemorySink sink;
      ok(builder.finish(sink));
      const auto reader = ok(BTree::open(MemorySource(sink.bytes()), {"k", types::bigint()},
                                         context, {.cache_size = 3'000}));
      EXPECT_EQ(ok(reader.query(Column("k") >= 0)), Match::exact(RowSet::first_n(300)));
      EXPECT_GT(n, 20U);
      break;
    } catch (const std::bad_alloc&) {
      ASSERT_EQ(memory.in_use, 0U) << "allocation " << n;
    }
  }
}

}  // namespace
}  // namespace tarn::test
