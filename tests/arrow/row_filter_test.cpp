#include <cstddef>
#include <vector>

#include <tarn/arrow.hpp>
#include <tarn/arrow/row_filter.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/types/type_parser.hpp>

#include "support/arrow.hpp"
#include "support/check.hpp"
#include "support/random.hpp"

namespace tarn::test {
namespace {

using Positions = std::vector<std::size_t>;

TestArray int_array(const std::vector<std::int32_t>& values) {
  return TestArray::numbers("i", values);
}

tarn::Result<std::vector<std::size_t>> filter_batch(const tarn::Predicate& where,
                                                    const tarn::Schema& schema,
                                                    const tarn::ArrowView& batch) {
  TARN_TRY(const auto filter, tarn::RowFilter::bind(where, schema));
  return filter.select(batch);
}

struct FilteredBatch {
  const char* columns;
  TestArray batch;

  Result<Positions> select(const Predicate& where) const {
    return filter_batch(where, ok(parse_schema(columns)),
                        ok(ArrowView::of(batch.schema(), batch.array())));
  }
  /// A letter for each row: T, F, or N for NULL.
  std::string truths(const std::string& sql) const {
    const Predicate where = ok(parse_predicate(sql, ok(parse_schema(columns))));
    std::string out(static_cast<std::size_t>(batch.array().length), 'N');
    for (const std::size_t row : ok(select(where))) out[row] = 'T';
    for (const std::size_t row : ok(select(!where))) out[row] = out[row] == 'T' ? '!' : 'F';
    return out;
  }
};

TEST(RowFilter, AMemberIsNullUnderANullRow) {
  // The last row is NULL, over children that would match.
  const TestArray geo = TestArray::batch({{"lat", int_array({1, 1, 2, 1})}}).with_nulls({1});
  const TestArray addr =
      TestArray::batch({{"zip", int_array({10, 60, 70, 80}).with_nulls({2})}, {"geo", geo}})
          .with_nulls({3});
  const FilteredBatch rows{
      "addr ROW<zip INT, geo ROW<lat INT>>, `addr.zip` INT",
      TestArray::batch({{"addr", addr}, {"addr.zip", int_array({99, 0, 0, 99})}})};
  EXPECT_EQ(rows.truths("addr.zip > 50"), "FTNN");
  EXPECT_EQ(rows.truths("`addr.zip` > 50"), "TFFT");
  EXPECT_EQ(rows.truths("addr.zip < 50 AND `addr.zip` > 50"), "TFFN");
  EXPECT_EQ(rows.truths("addr.zip IS NULL"), "FFTT");
  EXPECT_EQ(rows.truths("addr IS NULL"), "FFFT");
  EXPECT_EQ(rows.truths("addr.geo IS NULL"), "FTFT");
  EXPECT_EQ(rows.truths("addr.geo.lat = 1"), "TNFN");
  EXPECT_EQ(rows.truths("addr.geo.lat = 2 OR addr.zip = 60"), "FTTN");
  EXPECT_EQ((FilteredBatch{rows.columns, rows.batch.sliced(1, 3)}.truths("addr.geo.lat = 1")),
            "NFN");
}

TEST(RowFilter, FindsKeysAtAnyDepth) {
  // {a: {1: 5, 2: 6}, a][1: {}},  {b: {1: 5}, a: {1: NULL, -3: 7}},  {},  NULL
  const TestArray inner = TestArray::map({0, 2, 2, 3, 5, 6}, int_array({1, 2, 1, 1, -3, 1}),
                                         int_array({5, 6, 5, 5, 7, 5}).with_nulls({3}));
  const TestArray outer =
      TestArray::map({0, 2, 4, 4, 5}, TestArray::strings({"a", "a][1", "b", "a", "a"}), inner)
          .with_nulls({3});
  const FilteredBatch rows{"m MAP<STRING, MAP<INT, INT>>", TestArray::batch({{"m", outer}})};
  EXPECT_EQ(rows.truths("m['a'][1] = 5"), "TNNN");
  EXPECT_EQ(rows.truths("m.a[-3] = 7"), "NTNN");
  EXPECT_EQ(rows.truths("m['a'] IS NULL"), "FFTT");
  EXPECT_EQ(rows.truths("m['a][1'] IS NULL"), "FTTT");
  EXPECT_EQ(rows.truths("m['a'][1] = 5 AND m['a'][2] = 6"), "TNNN");
  EXPECT_EQ(ok(rows.select(Column("m").at("b").at(1) == 5)), Positions{1});
}

TEST(RowFilter, ReadsTheKeyInAColumnsNameAsItsType) {
  const TestArray values = int_array({1, 2});
  const FilteredBatch rows{
      "n MAP<INT, INT>, b MAP<BYTES, INT>",
      TestArray::batch(
          {{"n", TestArray::map({0, 1, 2}, int_array({7, 8}), values)},
           {"b", TestArray::map({0, 1, 2}, TestArray::strings({"A", "41"}), values)}})};
  EXPECT_EQ(rows.truths("n[8] = 2"), "NT");
  EXPECT_EQ(rows.truths("n['seven'] IS NULL"), "TT");
  EXPECT_EQ(rows.truths("b['41'] > 0"), "TN");
  EXPECT_EQ(rows.truths("b[X'3431'] > 0"), "NT");
}

TEST(RowFilter, ArrayTestsFollowSqlsNullRules) {
  // [1, 2],  [2],  [1, NULL],  [2, NULL],  [],  NULL
  const TestArray elements = int_array({1, 2, 2, 1, 1, 2, 1, 1}).with_nulls({4, 6});
  const TestArray lists = TestArray::list({0, 2, 3, 5, 7, 7, 8}, elements).with_nulls({5});
  const FilteredBatch rows{"r ROW<a ARRAY<INT>>",
                           TestArray::batch({{"r", TestArray::batch({{"a", lists}})}})};
  EXPECT_EQ(rows.truths("ARRAY_CONTAINS(r.a, 1)"), "TFTNFN");
  EXPECT_EQ(rows.truths("NOT ARRAY_CONTAINS(r.a, 1)"), "FTFNTN");
  EXPECT_EQ(rows.truths("ARRAY_CONTAINS(r.a, 1) IS NOT TRUE"), "FTFTTT");
  EXPECT_EQ(rows.truths("ARRAY_CONTAINS(r.a, NULL)"), "NNNNFN");
  EXPECT_EQ(rows.truths("ARRAYS_OVERLAP(r.a, 1, 3)"), "TFTNFN");
  EXPECT_EQ(rows.truths("ARRAYS_OVERLAP(r.a, 1, NULL)"), "TNTNFN");
  EXPECT_EQ(rows.truths("ARRAY_CONTAINS_ALL(r.a, 1, 2)"), "TFNNFN");
  EXPECT_EQ(ok(rows.select(Column("r").at("a").array_contains_all({}))),
            (Positions{0, 1, 2, 3, 4}));
  EXPECT_EQ(ok(rows.select(!Column("r").at("a").arrays_overlap({}))), (Positions{0, 1, 2, 3, 4}));
}

/// Some SQL, and its letter for each row.
using Condition = std::pair<std::string, std::string>;

Condition random_condition(Random& random, int depth) {
  static const Condition leaves[] = {
      {"i = 1", "TTTFFFNNN"},          {"1 < i", "FFFTTTNNN"},
      {"i IN (2, NULL)", "NNNTTTNNN"}, {"i IS DISTINCT FROM 1", "FFFTTTTTT"},
      {"s LIKE '%b'", "TFNTFNTFN"},    {"s LIKE '_a'", "FTNFTNFTN"},
      {"s IS NULL", "FFTFFTFFT"},      {"1 = 1", "TTTTTTTTT"},
      {"1 = 0", "FFFFFFFFF"},          {"1 = NULL", "NNNNNNNNN"}};
  if (depth == 0) return leaves[random.between(0, std::ssize(leaves) - 1)];
  auto [sql, truths] = random_condition(random, depth - 1);
  const std::string_view order = "FNT";
  if (const auto choice = random.between(0, 9); choice < 5) {
    // What each makes of F, N and T.
    constexpr std::pair<const char*, const char*> unary[] = {{"", "TNF"},
                                                             {" IS TRUE", "FFT"},
                                                             {" IS NOT TRUE", "TTF"},
                                                             {" IS FALSE", "TFF"},
                                                             {" IS NOT FALSE", "FTT"}};
    for (char& truth : truths) truth = unary[choice].second[order.find(truth)];
    return {(choice == 0 ? "NOT (" : "(") + sql + ")" + unary[choice].first, truths};
  }
  const bool all = random.between(0, 1) == 0;
  const auto [other_sql, others] = random_condition(random, depth - 1);
  // In the alphabet too, F < N < T.
  for (std::size_t row = 0; row < truths.size(); ++row) {
    truths[row] = all ? std::min(truths[row], others[row]) : std::max(truths[row], others[row]);
  }
  return {"(" + sql + (all ? ") AND (" : ") OR (") + other_sql + ")", truths};
}

TEST(RowFilter, AgreesWithTruthTables) {
  const FilteredBatch rows{
      "i INT, s STRING",
      TestArray::batch({{"i", int_array({1, 1, 1, 2, 2, 2, 1, 1, 1}).with_nulls({6, 7, 8})},
                        {"s", TestArray::strings({"ab", "ba", "", "ab", "ba", "", "ab", "ba", ""})
                                  .with_nulls({2, 5, 8})}})};
  Random random(1);
  for (int i = 0; i < 1'000; ++i) {
    const auto [sql, truths] = random_condition(random, i % 5);
    ASSERT_EQ(rows.truths(sql), truths) << sql;
  }
}

TEST(RowFilter, NamesWhatItCannotDecide) {
  const FilteredBatch rows{"i INT, r ROW<a INT>, s STRING, m MAP<INT, INT>",
                           TestArray::batch({{"i", int_array({1})}, {"s", int_array({1})}})};
  const std::pair<Predicate, const char*> cases[] = {
      {Column("i") == 1 && Predicate::opaque(), "opaque"},
      {Column("x") == 1, "column 'x': there is no such column"},
      {Column("i") == "one", "column 'i': 'one' is not a value of INT"},
      {Column("r").at("b") == 1, "no member 'b'"},
      {Column("m").at("b") == 1, "the key 'b' is not a value of INT"},
      {Column("i").array_contains(1), "not an ARRAY"}};
  for (const auto& [where, words] : cases) {
    EXPECT_TRUE(fails(rows.select(where), ErrorCode::unsupported, words)) << words;
  }
  EXPECT_TRUE(
      fails(rows.select(Column("r").is_null()), ErrorCode::invalid_argument, "no column 'r'"));
  EXPECT_TRUE(fails(rows.select(Column("s") == "a"), ErrorCode::invalid_argument,
                    "cannot be read as STRING"));
  Predicate deep = Column("i") == 1;
  for (std::uint32_t i = 0; i <= Limits().max_predicate_depth; ++i)
    deep = Predicate::is_true(std::move(deep));
  EXPECT_TRUE(fails(rows.select(deep), ErrorCode::limit, "max_predicate_depth"));
}

TEST(RowFilter, ListsEachTopColumnOnce) {
  const Schema schema = ok(parse_schema("i INT, r ROW<a INT, b INT>, m MAP<STRING, INT>"));
  const Predicate where = ok(parse_predicate("r.a = 1 OR m['k'] = 2 OR r.b = 3", schema));
  EXPECT_EQ(ok(RowFilter::bind(where, schema)).columns(), (Schema{schema[1], schema[2]}));
}

}  // namespace
}  // namespace tarn::test
