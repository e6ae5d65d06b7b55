// Random columns and queries, with a scan as the oracle.

#include <algorithm>
#include <thread>

#include <tarn/simd/dispatch.hpp>

#include "containers.hpp"
#include "support/random.hpp"

namespace tarn::test {
namespace {

RowSet scan(const Cells& cells, const ColumnFilter& filter) {
  std::vector<std::uint64_t> rows;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (cells[row] ? filter.matches(*cells[row]) : filter.matches_null()) rows.push_back(row);
  }
  RowSet set;
  set.add_many(rows);
  return set;
}

/// Stretches that are null, constant, ascending, sparse or random give every kind of container.
Cells random_numbers(Random& random, std::size_t rows, int bits) {
  const auto any = [&] {
    const auto magnitude = static_cast<std::int64_t>(random.next() >> (64 - bits));
    return random.one_in(4) ? -magnitude : magnitude;
  };
  Cells cells;
  while (cells.size() < rows) {
    const std::uint64_t shape = random.below(5);
    const std::int64_t base = any() / 2;
    for (std::int64_t i = 0, count = random.between(1, std::int64_t(rows / 2 + 1));
         i < count && cells.size() < rows; ++i) {
      auto& cell = cells.emplace_back();
      if (shape == 1 || shape == 2) cell = base + (shape == 2 ? i / 50 : 0);
      if (shape == 4 || (shape == 3 && random.one_in(40))) cell = any();
    }
  }
  return cells;
}

/// From one range up to enough for the slices to be decoded rather than compared.
ColumnFilter random_filter(Random& random, const Cells& cells) {
  const auto bound = [&] { return random.pick(cells).value_or(0).number + random.between(-1, 1); };
  std::vector<KeyRange> ranges(random.pick(std::array<std::size_t, 5>{1, 1, 1, 3, 400}));
  for (KeyRange& range : ranges) {
    range.from = Key(bound());
    range.to = Key(ranges.size() > 3 || random.one_in(3) ? range.from.number + 1 : bound());
    if (ranges.size() == 1 && random.one_in(3)) range.from = Key::lowest();
  }
  const KeyRanges keys(std::move(ranges));
  return ColumnFilter(random.one_in(2) ? keys : keys.complement(), random.one_in(4));
}

void check_numbers(Random& random, const Cells& cells, int queries) {
  std::vector<Index> indexes;
  for (const Flavour& flavour : all_flavours) {
    const Context context{.kernels = random.one_in(2) ? &dispatched_kernels() : nullptr};
    indexes.emplace_back(flavour, types::bigint(), cells, context);
  }
  for (int i = 0; i < queries; ++i) {
    const ColumnFilter filter = random_filter(random, cells);
    const RowSet truth = scan(cells, filter);
    for (const Index& index : indexes) {
      const Match match = ok(index->query("c", filter));
      const std::string& type = index->entries()[0].type;
      ASSERT_TRUE(is_sound(match, truth)) << type << ", query " << i;
      ASSERT_TRUE(match.is_exact() || type == "bloom-filter");
    }
  }
}

TEST(Properties, SmallColumnsOfAnyWidth) {
  for (int bits = 1; bits <= 63; ++bits) {
    SCOPED_TRACE(bits);
    Random random(static_cast<std::uint64_t>(bits));
    check_numbers(random, random_numbers(random, 1 + random.below(600), bits), 10);
  }
}

TEST(Properties, ColumnsOfSeveralContainers) {
  for (const int bits : {3, 11, 40}) {
    SCOPED_TRACE(bits);
    Random random(static_cast<std::uint64_t>(bits));
    check_numbers(random, random_numbers(random, bits == 40 ? 70'000 : 140'000, bits), 12);
  }
}

TEST(Properties, FullContainersOfRandomAndSortedNumbers) {
  Random random(1);
  Cells cells;
  for (int row = 0; row < 65'536; ++row) cells.emplace_back(random.below(3000));
  for (int row = 0; row < 66'000; ++row) cells.emplace_back(4096 + row / 64);
  check_numbers(random, cells, 15);
}

TEST(Properties, TextRangesAndPatterns) {
  Random random(2);
  const auto word = [&](std::string_view letters) {
    std::string text(random.below(5), ' ');
    for (char& letter : text) letter = random.pick(letters);
    return (random.one_in(2) ? "a shared prefix " : "") + text;
  };
  std::vector<std::string> words(2000);
  Cells cells;
  for (std::string& text : words) {
    text = word(std::string_view("abcd\0", 5));
    cells.push_back(random.one_in(9) ? std::nullopt : std::optional<Datum>(Datum(text)));
  }
  const Schema schema{{"c", types::string()}};
  const Column c("c");
  for (const Flavour& flavour : {bloom, bitmap_v1, bitmap_v2, range_bitmap}) {
    const Index index(flavour, types::string(), cells);
    for (int i = 0; i < 60; ++i) {
      const Predicate test = random.pick(
          std::vector{c == word("abcd"), c.between(word("abc"), word("abc")), c.like(word("ab%_")),
                      c.ends_with(word("b")) || c.is_null(), c.contains("a") && c > word("abcd")});
      const Filter filter = ok(bind_predicate(random.one_in(3) ? !test : test, schema));
      const Match match = ok(index->query(filter));
      ASSERT_TRUE(is_sound(match, scan(cells, filter.values))) << flavour.type << ", query " << i;
      ASSERT_TRUE(match.is_exact() || flavour.type == "bloom-filter");
    }
  }
}

RowSet sort_and_cut(const Cells& cells, const RowSet& among, const TopN& order) {
  std::vector<std::uint64_t> rows = among.to_vector();
  std::sort(rows.begin(), rows.end(), [&](std::uint64_t a, std::uint64_t b) {
    if (cells[a] == cells[b]) return a < b;
    if (!cells[a] || !cells[b])
      return order.nulls_first ? cells[a] < cells[b] : cells[b] < cells[a];
    return order.descending ? cells[b] < cells[a] : cells[a] < cells[b];
  });
  std::size_t end = std::min<std::size_t>(order.limit, rows.size());
  while (order.with_ties && end > 0 && end < rows.size() &&
         cells[rows[end]] == cells[rows[end - 1]])
    ++end;
  RowSet first;
  first.add_many(std::span(rows).first(end));
  return first;
}

TEST(Properties, TopNMatchesASort) {
  Random random(3);
  for (int round = 0; round < 30; ++round) {
    const std::size_t rows = round == 0 ? 67'000 : 1 + random.below(300);
    const Cells cells = random_numbers(random, rows, static_cast<int>(random.between(2, 12)));
    const Index index(range_bitmap, types::bigint(), cells);
    for (int i = 0; i < 6; ++i) {
      const TopN order{random.below(random.one_in(2) ? 10 : rows + 5), random.one_in(2),
                       random.one_in(2), random.one_in(2)};
      const bool all = random.one_in(2);
      RowSet among = RowSet::first_n(all ? rows : 0);
      for (std::size_t row = 0; !all && row < rows; row += 1 + random.below(4)) among.add(row);
      ASSERT_EQ(ok(index->top_n("c", order, all ? nullptr : &among)),
                exactly(sort_and_cut(cells, among, order)))
          << "round " << round << ", query " << i;
    }
  }
}

TEST(Properties, ThreadsShareAReader) {
  Random random(4);
  const Cells cells = random_numbers(random, 3000, 9);
  for (const Flavour& flavour : all_flavours) {
    const Index index(flavour, types::bigint(), cells);
    std::vector<std::thread> threads(4);
    for (std::thread& thread : threads) {
      thread = std::thread([&, own = Random(random.next())]() mutable {
        for (int i = 0; i < 10; ++i) {
          const ColumnFilter filter = random_filter(own, cells);
          EXPECT_TRUE(is_sound(ok(index->query("c", filter)), scan(cells, filter)));
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
  }
}

/// Refuses to hand out much more memory than a small container could justify.
class FrugalMemory final : public std::pmr::memory_resource {
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    if (size > 1 << 20) throw std::bad_alloc();
    return std::pmr::new_delete_resource()->allocate(size, alignment);
  }
  void do_deallocate(void* at, std::size_t size, std::size_t alignment) override {
    std::pmr::new_delete_resource()->deallocate(at, size, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

/// Returns whether it noticed damage.
bool ask_damaged(Bytes bytes, const Schema& schema, const std::vector<Filter>& filters) {
  FrugalMemory memory;
  const auto reader = ContainerReader::open(MemorySource(bytes), schema, {.memory = &memory});
  if (!reader) return true;
  bool noticed = !reader->top_n("c", {.limit = 2, .with_ties = true}).ok();
  for (const Filter& filter : filters) {
    const auto match = reader->query(filter);
    EXPECT_TRUE(match.ok() || match.error().code() == ErrorCode::corrupt)
        << match.error().to_string();
    noticed |= !match.ok();
  }
  return noticed;
}

TEST(Damage, EveryFlippedBitEndsInAnAnswerOrAnError) {
  for (const DataType& type : {types::integer(), types::string()}) {
    const Schema schema{{"c", type}};
    const Cells cells = type.is_text() ? Cells{"7", "7", "8", "8", {}, "9", {}, "long enough", "x"}
                                       : Cells{7, 7, 8, 8, {}, -2, {}, 3, 3, 3, 3, 3, 3};
    std::vector<Filter> filters;
    for (const char* sql : {"c = '7'", "c IN ('3', '8', '9') OR c IS NULL", "c < '8'"}) {
      filters.push_back(ok(bind_predicate(ok(parse_predicate(sql, schema)), schema)));
    }
    for (const Flavour& flavour : {Flavour{"bloom-filter", {{"items", "9"}}},
                                   bitmap_v1,
                                   {"bitmap", {{"index-block-size", "40"}}},
                                   {"range-bitmap", {{"chunk-size", "10"}}},
                                   bsi}) {
      if (flavour.type == "bsi" && type.is_text()) continue;
      ByteVector bytes = ok(build_index(flavour, type, cells));
      ASSERT_FALSE(ask_damaged(bytes, schema, filters));
      std::size_t noticed = 0;
      for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
        bytes[bit / 8] ^= std::byte{1} << bit % 8;
        noticed += ask_damaged(bytes, schema, filters) ? 1U : 0U;
        bytes[bit / 8] ^= std::byte{1} << bit % 8;
      }
      EXPECT_GT(noticed, 3 * bytes.size()) << flavour.type;
    }
  }
}

TEST(Damage, ACutPayloadNeverGivesWrongRows) {
  for (const Flavour& flavour : exact_flavours) {
    const ByteVector bytes = ok(build_index(flavour, types::integer(), {7, 7, {}, -8, -8}));
    const Extent extent =
        *ok(read_container_directory(MemorySource(Bytes(bytes)))).entries[0].payload;
    for (std::size_t size = 0; size < extent.size; ++size) {
      const MemorySource cut(Bytes(bytes).subspan(extent.offset, size));
      const auto reader = open_payload(flavour.type, cut, types::integer());
      const ColumnFilter seven(KeyRange{Key(7), Key(8)});
      const ColumnFilter negative(KeyRange{Key::lowest(), Key(0)});
      const auto high = reader ? (*reader)->query(seven) : reader.error();
      const auto low = reader ? (*reader)->query(negative) : reader.error();
      EXPECT_FALSE(high.ok() && low.ok()) << flavour.type << " " << size;
      EXPECT_TRUE(high.ok() ? *high == exactly({0, 1}) : high.error().code() == ErrorCode::corrupt);
      EXPECT_TRUE(low.ok() ? *low == exactly({3, 4}) : low.error().code() == ErrorCode::corrupt);
    }
  }
}

TEST(Damage, AnErrorNamesTheIndexAndThePlaceInTheContainer) {
  ByteVector bytes = ok(build_index(bitmap_v2, types::integer(), {7, 7, 8, 8}));
  const std::size_t last_bitmap = bytes.size() - 20;
  bytes[last_bitmap] = std::byte{0};
  const auto match = Index(bytes, "c INT")->query(Column("c") == 8);
  ASSERT_TRUE(fails(match, ErrorCode::corrupt, "the 'bitmap' index of 'c'"));
  EXPECT_EQ(match.error().offset(), last_bitmap + 4);
}

}  // namespace
}  // namespace tarn::test
