#include <thread>

#include "global_index/harness.hpp"

// Small inputs on which other implementations have lost rows, crashed or guessed.

namespace tarn::test {
namespace {

class Answers : public testing::TestWithParam<const char*> {
 protected:
  static Built index(const char* type, const std::vector<Value>& values) {
    return build(GetParam(), ok(parse_type(type)), rows_of(values));
  }
  static RowSet top(const Built& built, const TopN& order, const EligibleRows& eligible = {}) {
    if (built.type == "btree")
      return ok(ok(BTree::open(built.source(), built.column)).top_n(order, eligible));
    return ok(ok(BitmapGlobal::open(built.source(), built.column)).top_n(order, eligible));
  }
};

INSTANTIATE_TEST_SUITE_P(Index, Answers, testing::Values("btree", "bitmap"),
                         [](const auto& type) { return type.param; });

TEST_P(Answers, NullsFollowThreeValuedLogic) {
  const Built built = index("INT", {1, nullptr, 2});
  EXPECT_EQ(built.query("k <> 1"), Match::exact({2}));
  EXPECT_EQ(built.query("k IN (1, NULL)"), Match::exact({0}));
  EXPECT_EQ(built.query("k NOT IN (1, NULL)"), Match::exact({}));
  EXPECT_EQ(built.query("NOT k <=> 1"), Match::exact({1, 2}));
  EXPECT_EQ(built.query("k NOT BETWEEN NULL AND 1"), Match::exact({2}));
  EXPECT_EQ(index("INT", {nullptr, nullptr, nullptr}).query("k IS NULL"), Match::exact({0, 1, 2}));
  EXPECT_EQ(index("INT", {}).query("k IS NULL OR k > 0"), Match::exact({}));
}

TEST_P(Answers, FloatsFollowTheHost) {
  const Built built = index("DOUBLE", {-0.0, 1.0, std::bit_cast<double>(0xfff8000000000001)});
  EXPECT_EQ(built.query("k = 0.0"), Match::exact({}));
  EXPECT_EQ(built.query("k = 0.0", {.float_order = FloatOrder::zeros_equal}), Match::exact({0}));
  EXPECT_EQ(built.query("k = 'NaN'"), Match::exact({2}));
  EXPECT_EQ(built.query("k IS NAN"), Match::exact({2}));
  EXPECT_EQ(built.query("k > 5"), Match::exact({2}));
  EXPECT_EQ(built.query("k > 5", {.float_order = FloatOrder::ieee}), Match::exact({}));
  EXPECT_EQ(built.query("k <> 'NaN'", {.float_order = FloatOrder::ieee}), Match::exact({0, 1, 2}));
  EXPECT_NE(to_hex(built.bytes).find("000000000000f87f"), std::string::npos);
}

TEST_P(Answers, KeysCompareAsValues) {
  EXPECT_EQ(index("STRING", {"z", "～", "😀"}).query("k > '～'"), Match::exact({2}));
  EXPECT_EQ(index("INT", {-1, 1, 256}).query("k < 2"), Match::exact({0, 1}));
  EXPECT_EQ(index("DECIMAL(20, 0)", {-1, 127, 128}).query("k < 128"), Match::exact({0, 1}));
  EXPECT_EQ(index("BIGINT", {INT64_MIN, 0, 1}).query("k > -9223372036854775808"),
            Match::exact({1, 2}));
  EXPECT_EQ(index("BOOLEAN", {true, false, true}).query("k = TRUE"), Match::exact({0, 2}));
  EXPECT_EQ(index("STRING", {"ab", "cd"}).query("k LIKE '%b%'"), Match::exact({0}));
  const Built nanos = index("TIMESTAMP(9)", {Value::timestamp(0, 0), Value::timestamp(0, 1)});
  EXPECT_EQ(nanos.query("k <> '1970-01-01 00:00:00'"), Match::exact({1}));
}

TEST_P(Answers, WhatTheIndexCannotKnowIsUnknown) {
  const Built built = index("INT", {1, 2});
  const auto reader = built.open();
  const Column k("k");
  EXPECT_EQ(ok(reader.query(k == 9 || Column("other") == 5)), Match::unknown());
  EXPECT_EQ(ok(reader.query(k == 1 && Column("other") == 5)), Match::superset({0}));
  EXPECT_EQ(ok(reader.query(!(k == 1 || Predicate::opaque()))), Match::superset({1}));
  EXPECT_EQ(ok(reader.query(k == "one")), Match::unknown());
}

TEST_P(Answers, TopNKeepsTiesAndSkipsDeletedRows) {
  const Built nulls = index("INT", {nullptr, nullptr, nullptr, 5});
  EXPECT_EQ(top(nulls, {.limit = 1, .nulls_first = true, .with_ties = true}), (RowSet{0, 1, 2}));
  EXPECT_EQ(top(nulls, {.limit = 2}), (RowSet{0, 3}));
  const Built built = index("INT", {9, 5, 1});
  const RowSet first{0};
  const RowSet last{2};
  EXPECT_EQ(top(built, {.limit = 1, .descending = true}, {.deleted = &first}), RowSet{1});
  EXPECT_EQ(top(built, {.limit = 2, .descending = true}, {.only = &last}), RowSet{2});
}

TEST_P(Answers, TheWriterCopiesKeys) {
  auto builder = ok(ScalarIndexBuilder::create(GetParam(), types::string(), {}));
  std::string buffer = "a";
  ok(builder.add(std::string_view(buffer), 0));
  buffer[0] = 'b';
  ok(builder.add(std::string_view(buffer), 1));
  MemorySink sink;
  ok(builder.finish(sink));
  EXPECT_EQ(sink.take(), index("STRING", {"a", "b"}).bytes);
}

TEST_P(Answers, ThreadsShareAReaderAndItsCache) {
  std::vector<Value> values;
  for (int i = 0; i < 2'000; ++i) values.emplace_back(Value::decimal(i, 0));
  const Built built =
      build(GetParam(), types::decimal(30, 0), rows_of(values),
            {{"btree-index.block-size", "200 b"}, {"bitmap-index.dictionary-block-size", "200 b"}});
  const auto reader = built.open(full_context(), {.cache_size = 10'000});
  std::atomic<int> right = 0;
  std::vector<std::thread> threads;
  for (std::uint64_t t = 0; t < 4; ++t) {
    threads.emplace_back([&, t] {
      for (std::uint64_t i = t; i < 2'000; i += 4)
        right += ok(reader.query(Column("k") == i)) == Match::exact({i}) ? 1 : 0;
    });
  }
  for (auto& thread : threads) thread.join();
  EXPECT_EQ(right, 2'000);
}

TEST(IndexMeta, TheOlderFormNeverHidesAnEmptyString) {
  const ByteVector old = hex("00000000 00000000 01");
  EXPECT_EQ(ok(IndexMeta::parse(old, types::integer())), (IndexMeta{std::nullopt, true}));
  const IndexFacts facts{ok(IndexMeta::parse(old, types::string()))};
  const Built with_key = build("btree", types::string(), rows_of({"", nullptr}));
  EXPECT_EQ(ok(with_key.open({}, {}, facts).query(Column("k") == "")), Match::exact({0}));
  const Built without = build("btree", types::string(), rows_of({nullptr}));
  EXPECT_EQ(ok(without.open({}, {}, facts).query(Column("k") == "")), Match::exact({}));

  EXPECT_EQ(ok(IndexMeta::parse(hex("04000000 ffffffff 04000000 07000000 00"), types::integer())),
            (IndexMeta{{{Key(-1), Key(7)}}, false}));
  EXPECT_TRUE(fails(IndexMeta::parse(hex("ffffff7f 00"), types::integer()), ErrorCode::corrupt,
                    "truncated"));
  EXPECT_TRUE(fails(IndexMeta::parse(hex("00000000 00000000 01 02 03"), types::integer()),
                    ErrorCode::unsupported, "version 2"));
}

TEST(KeysOutOfPlace, AreStillFoundInASmallFile) {
  // Java's writer does not check the order, so drive the encoder as it would be driven.
  detail::FileOutput out({}, {});
  detail::BTreeEncoder encoder({}, {});
  for (std::uint64_t id = 0; id < 100; ++id) {
    const auto key = static_cast<std::int32_t>(id == 55 ? 106 : 2 * id + 1);  // after 109
    ok(encoder.add(std::as_bytes(std::span(&key, 1)), {&id, 1}, out));
  }
  ok(encoder.finish({}, out));
  const auto reader = ok(BTree::open(MemorySource(out.bytes()), {"k", types::integer()}));
  EXPECT_EQ(ok(reader.query(Column("k") == 106)), Match::exact({55}));
  EXPECT_EQ(ok(reader.query(Column("k").between(106, 107))), Match::exact({53, 55}));
  EXPECT_EQ(ok(reader.top_n({.limit = 54})), RowSet::first_n(53) | RowSet{55});
  EXPECT_FALSE(ok(BTree::verify(MemorySource(out.bytes()), types::integer())).keys_ascend);
}

TEST(OldBitmapFormat, IsReadUnderTheSameName) {
  // Version 1, 3 rows, 2 keys, a null in row 1, then 7 in row 0 and 9 in row 2.
  const Built old{"bitmap",
                  {"k", types::integer()},
                  hex("01 00000003 00000002 01 fffffffe 00000007 ffffffff 00000009 fffffffd")};
  EXPECT_EQ(old.query("k > 7 OR k IS NULL"), Match::exact({1, 2}));
}

TEST(Multivalue, AnswersArrayPredicatesAndNothingElse) {
  const Field tags{"tags", types::array(types::string())};
  auto builder = ok(ScalarIndexBuilder::create("multivalue", tags.type, {}));
  const std::vector<std::vector<const char*>> arrays{{"a", "b", "a"}, {}, {"b"}, {"c", "a"}};
  for (std::size_t id = 0; id < arrays.size(); ++id) {
    for (const char* tag : arrays[id]) ok(builder.add(tag, id));
    if (arrays[id].empty()) ok(builder.add_null(id));
  }
  MemorySink sink;
  EXPECT_EQ(ok(builder.finish(sink)).row_count, 4U);
  const auto reader = ok(BitmapGlobal::open(MemorySource(sink.bytes()), tags));
  const auto query = [&](const char* text) {
    return ok(reader.query(ok(parse_predicate(text, {&tags, 1}))));
  };
  EXPECT_EQ(query("ARRAY_CONTAINS(tags, 'a') AND ARRAY_CONTAINS(tags, 'b')"), Match::exact({0}));
  EXPECT_EQ(query("ARRAYS_OVERLAP(tags, 'c', NULL, 'b')"), Match::exact({0, 2, 3}));
  EXPECT_EQ(query("ARRAY_CONTAINS_ALL(tags, 'a', 'c')"), Match::exact({3}));
  EXPECT_EQ(query("ARRAY_CONTAINS_ALL(tags, 'a', NULL)"), Match::exact({}));
  EXPECT_EQ(query("NOT ARRAY_CONTAINS(tags, 'a')"), Match::unknown());
  EXPECT_EQ(query("tags IS NULL"), Match::unknown());
  EXPECT_TRUE(fails(BitmapGlobal::open(MemorySource(sink.bytes()), {"k", types::string()}),
                    ErrorCode::corrupt, "over arrays"));
}

}  // namespace
}  // namespace tarn::test
