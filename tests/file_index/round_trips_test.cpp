// Queries on a source that answers only later, and queries with a context of their own.

#include <deque>

#include "containers.hpp"
#include "support/faults.hpp"
#include "support/random.hpp"

namespace tarn::test {
namespace {

/// 60,000 rows. `c` has the index under test, and comes first in the container or after `a`.
struct Sample {
  std::string type;
  std::string column_type;
  bool comes_first;

  Schema schema() const { return ok(parse_schema("a INT, c " + column_type)); }
  bool is_text() const { return column_type == "STRING"; }
  std::string literal(std::int64_t n) const {
    return is_text() ? "'" + text_of(n) + "'" : std::to_string(n);
  }
  static std::string text_of(std::int64_t n) {
    return "a-key-of-thirty-bytes-#" + std::to_string(2'000'000 + n);
  }

  ByteVector build() const {
    Random random(5);
    std::deque<std::string> texts;
    Cells numbers(60'000);
    for (auto& cell : numbers) cell = random.between(-30'000, 30'000);
    numbers[0] = numbers[1] = 77;
    Cells cells = numbers;
    if (is_text()) {
      for (auto& cell : cells) {
        cell =
            std::string_view(texts.emplace_back(text_of(static_cast<std::int64_t>(cell->number))));
      }
    }
    FileIndexOptions options{.indexes = {{"c", type, {}}}};
    if (!comes_first) options.indexes.insert(options.indexes.begin(), {"a", "bloom-filter", {}});
    auto writer = ok(DataFileIndexWriter::create(schema(), options));
    if (!comes_first) ok(writer.add_column("a", numbers));
    ok(writer.add_column("c", cells));
    return container_of(writer);
  }

  std::vector<Predicate> predicates() const {
    std::vector<Predicate> all;
    for (const std::string& sql :
         {"c = " + literal(77), "c <> " + literal(77), "c < " + literal(-20'000),
          "c > " + literal(-20'000), "c > " + literal(5),
          "c BETWEEN " + literal(-5000) + " AND " + literal(9000)}) {
      all.push_back(ok(parse_predicate(sql, schema())));
    }
    return all;
  }
};

void PrintTo(const Sample& sample, std::ostream* out) {
  *out << sample.type << " " << sample.column_type << (sample.comes_first ? " first" : " second");
}

/// Fails each read and notes it, unless it is of the last batch to be delivered.
class LateSource {
 public:
  static constexpr int not_yet = 4242;
  struct Store {
    Bytes file;
    std::vector<Extent> asked{};
    std::vector<Extent> delivered{};
  };

  explicit LateSource(Store& store) : store_(&store) {}
  std::uint64_t size() const { return store_->file.size(); }

  Result<Buffer> read(Extent extent, const Context& context) const {
    TARN_TRY(const auto buffers, read_many({&extent, 1}, context));
    return buffers[0];
  }
  Result<std::vector<Buffer>> read_many(std::span<const Extent> extents,
                                        const Context& /*context*/) const {
    store_->asked.assign(extents.begin(), extents.end());
    if (store_->asked != store_->delivered) return Error(ErrorCode::io, "not yet", not_yet);
    std::vector<Buffer> buffers;
    for (const Extent extent : extents)
      buffers.push_back({store_->file.subspan(extent.offset, extent.size)});
    return buffers;
  }

 private:
  Store* store_;
};

struct Trips {
  std::size_t in_turn = 0;
  std::size_t requests = 0;
};

/// Repeats `call` until it succeeds, delivering what it asks for each time.
template <class Call>
auto replay(LateSource::Store& store, Trips& trips, const Call& call) {
  for (;;) {
    auto result = call();
    if (result.ok() || result.error().host_code() != LateSource::not_yet || trips.in_turn > 20) {
      return ok(std::move(result));
    }
    const std::vector<Extent> asked = store.asked;
    EXPECT_FALSE(call().ok());
    EXPECT_EQ(store.asked, asked);
    store.delivered = asked;
    ++trips.in_turn;
    trips.requests += asked.size();
  }
}

/// Gives buffers from the memory of the context that it is given, as a file does.
struct CopyingSource {
  Bytes file;

  std::uint64_t size() const { return file.size(); }
  Result<Buffer> read(Extent extent, const Context& context) const {
    return copy_buffer(file.subspan(extent.offset, extent.size), context.memory);
  }
};

class EveryType : public testing::TestWithParam<Sample> {
 protected:
  /// From opening the container to the answer.
  Trips trips_for(const Predicate& predicate, const Context& context) const {
    LateSource::Store store{bytes};
    Trips trips;
    const auto reader = replay(store, trips, [&] {
      return BasicContainerReader<LateSource>::open(LateSource(store), GetParam().schema(),
                                                    context);
    });
    EXPECT_EQ(replay(store, trips, [&] { return reader.query(predicate); }),
              ok(plain->query(predicate)));
    return trips;
  }

  const ByteVector bytes = GetParam().build();
  const Index plain{MemorySource(Bytes(bytes)), GetParam().schema()};
};

TEST_P(EveryType, AQueryWaitsAtMostFourTimes) {
  const std::string& type = GetParam().type;
  const std::size_t most =
      (type == "bloom-filter" || type == "bsi" ? 2U : 3U) + (GetParam().comes_first ? 0 : 1);
  // The directory's read is too short for these dictionaries' lists of blocks.
  const bool long_list = GetParam().comes_first && GetParam().is_text() && type != "bloom-filter";
  const auto predicates = GetParam().predicates();
  for (const Predicate& predicate : predicates) {
    EXPECT_LE(trips_for(predicate, {}).in_turn, long_list ? 4 : most);
  }
  // So 100 files take 16 round trips at 32 requests in flight, or 19 with a fifth request each.
  EXPECT_LE(trips_for(predicates[0], {}).requests, 5U);
}

TEST_P(EveryType, AWideGapBringsThePayloadWithTheDirectory) {
  for (const Predicate& predicate : GetParam().predicates()) {
    EXPECT_EQ(trips_for(predicate, {.reads = {.gap = bytes.size()}}).requests, 1U);
  }
}

TEST_P(EveryType, NothingThatIsKeptComesFromAQuerysContext) {
  MeteredMemory lasting;
  Counters opening;
  const auto reader = ok(ContainerReader::open(CopyingSource{bytes}, GetParam().schema(),
                                               {.memory = &lasting, .counters = &opening}));
  const std::size_t after_open = lasting.in_use;
  std::uint64_t reads = 0;
  const auto with_own_context = [&](const auto& check) {
    MeteredMemory arena;
    Counters counters;
    check(Context{.memory = &arena, .counters = &counters});
    ASSERT_EQ(arena.in_use, 0U);
    reads += counters.reads;
  };
  std::vector<Predicate> predicates = GetParam().predicates();
  std::string list = GetParam().literal(78);  // long enough to load a Bloom filter
  for (int n = 0; n < 50; ++n) list += ", " + GetParam().literal(100 * n);
  predicates.push_back(ok(parse_predicate("c IN (" + list + ")", GetParam().schema())));
  for (int round = 0; round < 2; ++round) {
    for (const Predicate& predicate : predicates) {
      with_own_context([&](const Context& own) {
        EXPECT_EQ(ok(reader.query(predicate, own)), ok(plain->query(predicate)));
      });
    }
    with_own_context([&](const Context& own) {
      EXPECT_EQ(ok(reader.top_n("c", {.limit = 3}, nullptr, own)),
                ok(plain->top_n("c", {.limit = 3})));
    });
  }
  EXPECT_EQ(opening.reads, 1U);
  EXPECT_GT(reads, 0U);
  EXPECT_GT(lasting.in_use, after_open);
}

TEST_P(EveryType, CancellingOneQueryLeavesTheReaderUsable) {
  const auto reader =
      ok(BasicContainerReader<MemorySource>::open(MemorySource(Bytes(bytes)), GetParam().schema()));
  const Predicate predicate = GetParam().predicates()[0];
  const std::atomic<bool> cancelled = true;
  EXPECT_TRUE(
      fails(reader.query(predicate, {.cancelled = &cancelled}), ErrorCode::cancelled, "cancelled"));
  EXPECT_EQ(ok(reader.query(predicate)), ok(plain->query(predicate)));
}

std::vector<Sample> samples() {
  std::vector<Sample> all;
  for (const bool first : {true, false}) {
    for (const char* type : {"bloom-filter", "bitmap", "range-bitmap", "bsi"})
      all.push_back({type, "INT", first});
    for (const char* type : {"bitmap", "range-bitmap"}) all.push_back({type, "STRING", first});
    all.push_back({"range-bitmap", "SMALLINT", first});  // each key is a chunk
  }
  return all;
}

INSTANTIATE_TEST_SUITE_P(Reads, EveryType, testing::ValuesIn(samples()));

TEST(RepeatedQueries, ABloomProbeIsNotReadOrChargedTwice) {
  const Sample sample{"bloom-filter", "INT", false};
  const ByteVector bytes = sample.build();
  Counters counters;
  const Index index(MemorySource(Bytes(bytes)), sample.schema(), {.counters = &counters});
  const Match first = index.where("a = 77 AND c = 40000");
  EXPECT_EQ(first, exactly({}));
  counters.reads = 0;
  for (int i = 0; i < 100; ++i) EXPECT_EQ(index.where("a = 77 AND c = 40000"), first);
  EXPECT_EQ(index.where("a = 77"), Match::unknown());
  EXPECT_EQ(counters.reads, 0U);
}

TEST(HostTypes, AReaderMayTakeTheQuerysContext) {
  struct Counting final : PayloadReader {
    Result<Match> query(const ColumnFilter& filter) const override {
      return query_with(filter, {});
    }
    Result<Match> query_with(const ColumnFilter& /*filter*/,
                             const Context& context) const override {
      if (context.counters) ++context.counters->blocks_scanned;
      return Match::unknown();
    }
  };
  MemorySink sink;
  auto writer = ok(ContainerWriter<ContainerV1, MemorySink>::create(sink));
  ok(writer.write_index("c", "x", writing("1")));
  ok(writer.finish());
  const FileIndexType type{"x", [](const auto&...) { return std::make_unique<Counting>(); }};
  const Index index(sink.take(), "c INT", {}, {.types = {&type, 1}});
  Counters counters;
  ok(index->query(Column("c") == 1, {.counters = &counters}));
  EXPECT_EQ(counters.blocks_scanned, 1U);
}

}  // namespace
}  // namespace tarn::test
