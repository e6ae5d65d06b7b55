// Small inputs on which other implementations have lost rows, and the rules between indexes.

#include <cmath>

#include "containers.hpp"

namespace tarn::test {
namespace {

const std::vector<Flavour> keyed_flavours{bitmap_v1, bitmap_v2, range_bitmap};

TEST(Answers, NullsNeverMatchAComparison) {
  for (const Flavour& flavour : exact_flavours) {
    const Index index(flavour, types::integer(), {1, {}, 2});
    EXPECT_EQ(index.where("c <> 1"), exactly({2}));
    EXPECT_EQ(index.where("c NOT IN (1, 5)"), exactly({2}));
    EXPECT_EQ(index.where("c IN (1, NULL)"), exactly({0}));
    EXPECT_EQ(index.where("c NOT IN (1, NULL)"), exactly({}));
    EXPECT_EQ(index.where("c NOT BETWEEN 2 AND 3"), exactly({0}));
    EXPECT_EQ(ok(index->query(!Column("c").null_safe_equal(1))), exactly({1, 2}));
  }
}

TEST(Answers, ColumnsOfNullsAndSingleRows) {
  for (const Flavour& flavour : exact_flavours) {
    const Index nulls(flavour, types::integer(), Cells(4));
    EXPECT_TRUE(nulls->entries()[0].payload);
    EXPECT_EQ(nulls.where("c IS NULL"), exactly({0, 1, 2, 3}));
    EXPECT_EQ(nulls.where("c IS NOT NULL"), exactly({}));
    const Index one_null(flavour, types::integer(), {{}, 7, 7});
    EXPECT_EQ(one_null.where("c = 7"), exactly({1, 2}));
    EXPECT_EQ(one_null.where("c IS NULL"), exactly({0}));
  }
}

TEST(Answers, LiteralsOutsideAndBetweenTheStoredKeys) {
  for (const Flavour& flavour : exact_flavours) {
    const Index signs(flavour, types::bigint(), {-1, 0, 1, 256});
    EXPECT_EQ(signs.where("c > -9223372036854775808"), exactly({0, 1, 2, 3}));
    EXPECT_EQ(signs.where("c < 2"), exactly({0, 1, 2}));
    EXPECT_EQ(Index(flavour, types::integer(), {1, 2, 3}).where("c = 9"), exactly({}));
    EXPECT_EQ(Index(flavour, types::integer(), {10, 20, 30}).where("c >= 15"), exactly({1, 2}));
  }
}

TEST(Answers, ZerosAndNanFollowTheHost) {
  const Cells cells{Datum::of_double(-0.0), Datum::of_double(1),
                    Datum::of_double(std::bit_cast<double>(0xFFF8000000000001))};
  for (const Flavour& flavour : keyed_flavours) {
    const auto under = [&](FloatOrder order) {
      return Index(flavour, types::float64(), cells, {.float_order = order});
    };
    EXPECT_EQ(under(FloatOrder::paimon).where("c = 0.0"), exactly({}));
    EXPECT_EQ(under(FloatOrder::zeros_equal).where("c = 0.0"), exactly({0}));
    EXPECT_EQ(under(FloatOrder::paimon).where("c > 5"), exactly({2}));
    EXPECT_EQ(under(FloatOrder::ieee).where("c > 5"), exactly({}));
    EXPECT_EQ(under(FloatOrder::ieee).where("c <> 'NaN'"), exactly({0, 1, 2}));
    EXPECT_EQ(ok(under(FloatOrder::ieee)->query(Column("c").is_nan())), exactly({2}));
  }
  EXPECT_EQ(Index(bloom, types::float64(), cells).where("c = 0.0"), exactly({}));
  EXPECT_EQ(Index(bloom, types::float64(), cells).where("c = 'NaN'"), Match::unknown());
  EXPECT_EQ(Index(bloom, types::float64(), cells, {.float_order = FloatOrder::zeros_equal})
                .where("c = 0.0"),
            Match::unknown());
}

TEST(Answers, ANanWithOtherBitsIsStillTheLargestKey) {
  // Java's range-bitmap keeps the bits of the first NaN that it sees.
  std::string digits = to_hex(ok(build_index(
      range_bitmap, types::float64(), {Datum::of_double(std::nan("")), Datum::of_double(1)})));
  for (std::size_t at = 0; (at = digits.find("7ff80000", at)) != std::string::npos;)
    digits[at] = 'f';
  EXPECT_EQ(Index(hex(digits), "c DOUBLE").where("c > 5"), exactly({0}));
}

TEST(Answers, TextComparesAsUnsignedBytes) {
  for (const Flavour& flavour : keyed_flavours) {
    const Index index(flavour, types::string(), {"z", "\uFF5E", "\U0001F600", "", {}, "ab", "cd"});
    EXPECT_EQ(index.where("c > '\uFF5E'"), exactly({2}));
    EXPECT_EQ(index.where("c = ''"), exactly({3}));
    EXPECT_EQ(index.where("c LIKE '%b%'"), exactly({5}));
    EXPECT_EQ(index.where("c NOT LIKE '_'"), exactly({3, 5, 6}));
    EXPECT_EQ(Index(flavour, types::boolean(), {true, false, true}).where("c = TRUE"),
              exactly({0, 2}));
  }
}

TEST(Answers, AKeyMayBeLargerThanABlock) {
  const std::string large(20'000, 'k');
  for (const Flavour& flavour : keyed_flavours) {
    const Index index(flavour, types::string(), {"a", Datum(large), "b", Datum(large)});
    EXPECT_EQ(index.where("c > 'b'"), exactly({1, 3}));
    EXPECT_EQ(ok(index->query(Column("c") == large)), exactly({1, 3}));
  }
}

TEST(Answers, NanosecondsGiveASupersetUnlessTheBoundIsAWholeMicrosecond) {
  for (const Flavour& flavour : {bitmap_v1, bitmap_v2, bsi}) {
    const Index index(flavour, types::timestamp(9), {1000, 1001, {}, -1, 5000});
    const auto at = [](std::int64_t nanos) { return Value::timestamp(0, nanos); };
    EXPECT_EQ(ok(index->query(Column("c") != at(1000))), Match::superset({0, 1, 3, 4}));
    EXPECT_EQ(ok(index->query(Column("c") > at(1000))), Match::superset({0, 1, 4}));
    EXPECT_EQ(ok(index->query(Column("c") == at(1001))), Match::superset({0, 1}));
    EXPECT_EQ(ok(index->query(Column("c") < at(0))), exactly({3}));
    EXPECT_EQ(index.where("c IS NULL"), exactly({2}));
    EXPECT_EQ(index.where("c IS NOT NULL"), exactly({0, 1, 3, 4}));
  }
}

TEST(Answers, ABloomFilterRulesOutListsAndShortRanges) {
  const Index index(bloom, types::integer(), {10, {}, 500});
  EXPECT_EQ(index.where("c IN (1, 2, 3, 77)"), exactly({}));
  EXPECT_EQ(index.where("c BETWEEN 11 AND 20"), exactly({}));
  for (const char* sql : {"c IN (1, 500)", "c BETWEEN 9 AND 11", "c > 600", "c <> 10", "c IS NULL",
                          "c = 1 OR c IS NULL"}) {
    EXPECT_EQ(index.where(sql), Match::unknown()) << sql;
  }
}

Cells top_cells() { return {{}, {}, {}, 5, 9, 1, 5}; }

TEST(TopN, KeepsTiesOnlyWhenAsked) {
  const Index index(range_bitmap, types::integer(), top_cells());
  const auto top = [&](TopN order) { return ok(index->top_n("c", order)); };
  EXPECT_EQ(top({.limit = 1, .nulls_first = true, .with_ties = true}), exactly({0, 1, 2}));
  EXPECT_EQ(top({.limit = 1, .nulls_first = true}), exactly({0}));
  EXPECT_EQ(top({.limit = 2, .descending = true, .with_ties = true}), exactly({3, 4, 6}));
  EXPECT_EQ(top({.limit = 2, .descending = true}), exactly({3, 4}));
  EXPECT_EQ(top({.limit = 5}), exactly({0, 3, 4, 5, 6}));
  EXPECT_EQ(top({.limit = 0, .with_ties = true}), exactly({}));
  EXPECT_EQ(ok(Index(range_bitmap, types::integer(), Cells(4))->top_n("c", {.limit = 3})),
            exactly({0, 1, 2}));
}

TEST(TopN, LeavesOutDeletedRowsFirst) {
  const RowSet live{1, 2, std::uint64_t{1} << 40};
  const Index index(range_bitmap, types::integer(), {9, 5, 1});
  EXPECT_EQ(ok(index->top_n("c", {.limit = 1, .descending = true}, &live)), exactly({1}));
}

TEST(TopN, FollowsTheHostsFloats) {
  Cells cells{Datum::of_float(0.0F), Datum::of_float(-0.0F), Datum::of_float(1)};
  const auto least = [&](FloatOrder order) {
    return ok(Index(range_bitmap, types::float32(), cells, {.float_order = order})
                  ->top_n("c", {.limit = 1, .with_ties = true}));
  };
  EXPECT_EQ(least(FloatOrder::paimon), exactly({1}));
  EXPECT_EQ(least(FloatOrder::zeros_equal), exactly({0, 1}));
  cells.emplace_back(Datum::of_float(std::nanf("")));
  EXPECT_EQ(least(FloatOrder::ieee), Match::unknown());
}

TEST(TopN, IsUnknownWithoutARangeBitmap) {
  const Index index(bsi, types::integer(), top_cells());
  EXPECT_EQ(ok(index->top_n("c", {.limit = 1})), Match::unknown());
  EXPECT_EQ(ok(index->top_n("other", {.limit = 1})), Match::unknown());
}

TEST(Tree, WhatIsNotIndexedRulesOutNothing) {
  const Index index(ok(build_index(bitmap_v2, types::integer(), {1, 2})), "c INT, b INT");
  EXPECT_EQ(index.where("c = 9 OR b = 5"), Match::unknown());
  EXPECT_EQ(index.where("c = 2 AND b = 5"), Match::superset({1}));
  EXPECT_EQ(index.where("c = 9 AND b = 5"), exactly({}));
  EXPECT_EQ(index.where("NOT (c = 1 OR b = 5)"), Match::superset({1}));
  EXPECT_EQ(ok(index->query(Column("c") == 1 || Predicate::opaque())), Match::unknown());
}

TEST(Tree, AnEmptyEntryMeansThatEveryRowIsNull) {
  MemorySink sink;
  auto writer = ok(ContainerWriter<ContainerV1, MemorySink>::create(sink));
  ok(writer.write_index("c", "future", nullptr));
  ok(writer.finish());
  const ByteVector bytes = sink.take();
  EXPECT_EQ(Index(bytes, "c INT, d INT").where("c = 1"), exactly({}));
  EXPECT_EQ(Index(bytes, "c INT, d INT").where("c <> 1"), exactly({}));
  EXPECT_EQ(Index(bytes, "c INT, d INT").where("c IS NULL"), Match::unknown());
  EXPECT_EQ(Index(bytes, "c INT, d INT").where("d = 1"), Match::unknown());
  EXPECT_EQ(Index(bytes, "c INT", {}, {.row_count = 2}).where("c IS NULL"), exactly({0, 1}));
}

TEST(Tree, UnknownTypesAndVersionsAreListedAndSkipped) {
  const auto known = ok(create_payload_writer("bsi", types::integer()));
  ok(known->add(Cells{1, 2}));
  MemorySink sink;
  auto writer = ok(ContainerWriter<ContainerV2, MemorySink>::create(sink));
  for (const char* column : {"c", "d"}) {
    ok(writer.write_index(column, "future", writing("anything")));
    ok(writer.write_index(column, "bitmap", writing("\x03 a later version")));
  }
  ok(writer.write_index("c", "bsi", [&](PayloadSink& out) { return known->write_to(out); }));
  ok(writer.finish());
  const Index index(sink.take(), "c INT, d INT");
  EXPECT_EQ(index->entries().size(), 5U);
  EXPECT_EQ(index.where("c = 2"), exactly({1}));
  EXPECT_EQ(index.where("d = 2"), Match::unknown());
}

TEST(Tree, AnIndexThatDoesNotFitTheFileIsIgnored) {
  const ByteVector bytes = ok(build_index(bsi, types::integer(), {1, 2}));
  EXPECT_EQ(Index(bytes, "c INT", {}, {.row_count = 2}).where("c = 2"), exactly({1}));
  EXPECT_EQ(Index(bytes, "c INT", {}, {.row_count = 3}).where("c = 2"), Match::unknown());
  EXPECT_EQ(Index(bytes, "c INT", {}, {.row_count = 1ULL << 32 | 2}).where("c = 2"),
            Match::unknown());
  EXPECT_EQ(Index(bytes, "c STRING").where("c = '2'"), Match::unknown());
}

}  // namespace
}  // namespace tarn::test
