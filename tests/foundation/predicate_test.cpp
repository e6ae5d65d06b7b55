#include <tarn/types/filter.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/types/type_parser.hpp>

#include "support/check.hpp"

namespace tarn::test {
namespace {

const Schema& predicate_schema() {
  static const Schema schema =
      ok(parse_schema("i INT, s STRING, d DECIMAL(5, 2), f DOUBLE, t TIME(3), day DATE, b BYTES, m "
                      "MAP<STRING, INT>, a ARRAY<INT>"));
  return schema;
}

Result<Predicate> parsed(std::string_view text) {
  return parse_predicate(text, predicate_schema());
}

/// Whether `where`, which tests one column, is TRUE when that column is `value`.
bool holds(std::string_view where, const Value& value, FloatOrder order = FloatOrder::paimon) {
  const Filter filter =
      ok(bind_predicate(ok(parsed(where)), predicate_schema(), {.float_order = order}));
  if (filter.kind != Filter::Kind::column) throw std::runtime_error("not fused into one filter");
  if (value.is_null()) return filter.values.matches_null();
  return filter.values.matches(
      ok(to_key(value, *find_column_type(predicate_schema(), filter.column))));
}

TEST(PredicateParser, FollowsSqlPrecedenceAndSpelling) {
  const Column i("i");
  const auto n = Value::numeral;
  EXPECT_EQ(ok(parsed("i=1 or NOT i<2 And i is not null")),
            (i == n("1")) || (!(i < n("2")) && i.is_not_null()));
  EXPECT_EQ(ok(parsed("i not between -1 and 1e3")), !i.between(n("-1"), n("1e3")));
  EXPECT_EQ(ok(parsed("`i` != 1")), i != n("1"));
  EXPECT_EQ(ok(parsed("s IN ('it''s', NULL, '\\')")), Column("s").in({"it's", nullptr, "\\"}));
  EXPECT_EQ(ok(parsed("b = x'00ff'")), Column("b") == Value::binary(as_bytes({"\0\xff", 2})));
  EXPECT_EQ(ok(parsed("m['a b'] <=> NULL")), Column("m[a b]").null_safe_equal(nullptr));
  EXPECT_EQ(ok(parsed("array_contains_all(a, 1, 2)")),
            Column("a").array_contains_all({n("1"), n("2")}));
}

TEST(PredicateParser, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {{"", "a column name"},
                                                       {"x = 1", "no column 'x'"},
                                                       {"i = 'one'", "'one' is not a value of INT"},
                                                       {"i = 1x", "not a number"},
                                                       {"i LIKE 'a'", "only text"},
                                                       {"s = \"a\"", "single quotes"},
                                                       {"s = 'a", "never closed"},
                                                       {"s LIKE 'a\\b'", "must be followed"},
                                                       {"(i = 1", "')'"},
                                                       {"i = 1 i = 2", "AND, OR or the end"},
                                                       {"day = '2024-13-01'", "DATE"},
                                                       {"i IN ()", "a number"},
                                                       {"lower(s) = 'a'", "no function"},
                                                       {"ARRAY_CONTAINS(i, 1)", "no ARRAY column"}};
  for (const auto& [text, words] : cases)
    EXPECT_TRUE(fails(parsed(text), ErrorCode::invalid_argument, words)) << text;
  EXPECT_TRUE(fails(parsed(std::string(100'000, '(')), ErrorCode::limit, "max_predicate_depth"));
}

TEST(Binding, ComparesLiteralsByTheirExactValue) {
  EXPECT_TRUE(holds("i < 1.5", 1));
  EXPECT_FALSE(holds("i >= 1.000000000000000000000000000000000000000000001", 1));
  EXPECT_TRUE(holds("i > -1.5", -1));
  EXPECT_FALSE(holds("i > -1.5", -2));
  EXPECT_FALSE(holds("i = 1.5", 1));
  EXPECT_TRUE(holds("i <> 1.5", 1));
  EXPECT_TRUE(holds("i = 100e-2", 1));
  EXPECT_TRUE(holds("i BETWEEN -1e400 AND 1e400", INT32_MAX));
  EXPECT_FALSE(holds("i = 4294967297", 1));
  EXPECT_FALSE(holds("i NOT BETWEEN -1e400 AND 1e400", INT32_MIN));
  EXPECT_TRUE(holds("d > 0.999 AND d < 1.001", 1));
  EXPECT_TRUE(holds("t < '12:00:00.0000000001'", "12:00"));
  EXPECT_FALSE(holds("day >= '2024-01-31 00:00:01'", "2024-01-31"));
}

TEST(Binding, FollowsTheHostsFloatRules) {
  constexpr auto zeros_equal = FloatOrder::zeros_equal;
  constexpr auto ieee = FloatOrder::ieee;
  EXPECT_FALSE(holds("f = 0.0", -0.0));
  EXPECT_TRUE(holds("f = 0.0", -0.0, zeros_equal));
  EXPECT_TRUE(holds("f <= -0.0", 0.0, ieee));
  EXPECT_TRUE(holds("f > 5", "NaN", zeros_equal));
  EXPECT_FALSE(holds("f > 5", "NaN", ieee));
  EXPECT_TRUE(holds("NOT f > 5", "NaN", ieee));
  EXPECT_FALSE(holds("f <> 'NaN'", "NaN"));
  EXPECT_TRUE(holds("f <> 'NaN'", "NaN", ieee));
  EXPECT_TRUE(holds("f IS NAN", "NaN", ieee));
}

TEST(Binding, FusesBoundsOnOneColumnAcrossNesting) {
  const Filter filter =
      ok(bind_predicate(ok(parsed("i >= 3 AND (s = 'a' AND NOT i > 9)")), predicate_schema()));
  ASSERT_EQ(filter.children.size(), 2U);
  EXPECT_EQ(filter.children[0].values.ranges(), KeyRanges(KeyRange{Key(3), Key(10)}));
}

TEST(Binding, NeverGuesses) {
  const Column i("i");
  for (const Predicate& predicate :
       {Column("absent") == 1, i == "one", !(i == true), i.is_nan(), !Predicate::opaque(),
        !Column("a").array_contains(1), Column("a") == 1}) {
    EXPECT_EQ(ok(bind_predicate(predicate, predicate_schema())).kind, Filter::Kind::unknown);
  }
  EXPECT_TRUE(fails(bind_predicate({Op::between, "i", {1}}, predicate_schema()),
                    ErrorCode::invalid_argument, "2 literals"));
}

TEST(Like, MatchesCharactersAndEscapes) {
  EXPECT_TRUE(holds("s LIKE '_😀_'", "é😀\n"));
  EXPECT_FALSE(holds("s LIKE '%__'", "😀"));
  EXPECT_TRUE(holds("s LIKE '50\\%\\_\\\\'", "50%_\\"));
  EXPECT_FALSE(holds("s LIKE '50\\%'", "500"));
  EXPECT_FALSE(holds("s LIKE 'ab%ba'", "aba"));
  EXPECT_FALSE(holds("s NOT LIKE 'a%'", nullptr));
  EXPECT_TRUE(holds("s LIKE '\xff%'", "\xff\xff"));
  // A backtracking matcher would take longer than the age of the universe.
  std::string pattern;
  for (int i = 0; i < 50; ++i) pattern += "%a_";
  EXPECT_FALSE(holds("s LIKE '" + pattern + "%b'", std::string(5'000, 'a')));
}

}  // namespace
}  // namespace tarn::test
