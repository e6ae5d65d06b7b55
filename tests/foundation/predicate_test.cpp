#include <tarn/types/filter.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/types/type_parser.hpp>

#include "support/check.hpp"

namespace tarn::test {
namespace {

const Schema& predicate_schema() {
  static const Schema schema = ok(parse_schema(
      "i INT, s STRING, d DECIMAL(5, 2), f DOUBLE, t TIME(3), day DATE, b BYTES, m "
      "MAP<STRING, INT>, a ARRAY<INT>, flag BOOLEAN, ts TIMESTAMP(3), z TIMESTAMP_LTZ(9), "
      "r ROW<x INT, tags ARRAY<INT>, m MAP<DATE, ROW<y INT>>>"));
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

TEST(ColumnFilter, RequiresOnlySubstringsThatEveryMatchHas) {
  using Texts = std::vector<std::string>;
  const auto required = [](std::string_view where) {
    const Filter filter = ok(bind_predicate(ok(parsed(where)), predicate_schema(), {}));
    const auto views = filter.values.required_substrings();
    return Texts(views.begin(), views.end());
  };
  EXPECT_EQ(required("s LIKE '%ab_c%\\%'"), (Texts{"ab", "c", "%"}));
  EXPECT_EQ(required("s LIKE '%a%' AND s NOT LIKE '%b%' AND s LIKE '%c'"), (Texts{"a", "c"}));
  EXPECT_EQ(required("s LIKE '%a%' OR s = 'b'"), Texts());
  EXPECT_EQ(required("NOT (s LIKE '%a%' AND s LIKE '%b%')"), Texts());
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

TEST(PredicateParser, ReadsTheSpellingsOfOtherEngines) {
  const std::pair<const char*, const char*> synonyms[] = {
      {"\"i\" == 7", "i = 7"},
      {"5 < i", "i > 5"},
      {"-5 >= i", "i <= -5"},
      {"5 > i OR 6 <= i", "i < 5 OR i >= 6"},
      {"'a' <> s", "s <> 'a'"},
      {"NULL <=> i", "i <=> NULL"},
      {"5 NOT BETWEEN i AND r.x", "NOT (i <= 5 AND r.x >= 5)"},
      {"5 IN (i, r.x)", "i = 5 OR r.x = 5"},
      {"flag AND NOT flag", "flag = TRUE AND flag <> TRUE"},
      {"FALSE = flag", "flag = FALSE"},
      {"flag IS TRUE", "flag <=> TRUE"},
      {"flag is not false", "NOT flag <=> FALSE"},
      {"i IS DISTINCT FROM 1", "NOT i <=> 1"},
      {"i IS NOT DISTINCT FROM NULL", "i <=> NULL"},
      {"NOT i > 1 IS TRUE", "(i > 1) IS NOT TRUE"},
      {"r['x'] = 1", "\"r\" . `x` = 1"},
      {"m[\"k\"] = 1", "m['k'] = 1"},
      {"DATE'2024-01-31' < day", "day > date '2024-01-31'"},
      {"z = TIMESTAMP '2024-01-31 13:00+01:00'",
       "z = TIMESTAMP WITH TIME ZONE '2024-01-31T12:00Z'"}};
  for (const auto& [text, plain] : synonyms) EXPECT_EQ(ok(parsed(text)), ok(parsed(plain))) << text;
}

TEST(PredicateParser, ReadsTypedLiterals) {
  EXPECT_EQ(ok(parsed("day = DATE '1969-12-31'")), Column("day") == Value::date(-1));
  EXPECT_EQ(ok(parsed("t = TIME '00:00:01.000000002'")), Column("t") == Value::time(1'000'000'002));
  EXPECT_EQ(ok(parsed("ts = TIMESTAMP '1969-12-31 23:59:59.9995'")),
            Column("ts") == Value::timestamp(-1, 500'000));
  EXPECT_TRUE(holds("ts >= DATE '2024-01-31'", "2024-01-31 00:00"));
  EXPECT_FALSE(holds("day >= TIMESTAMP '2024-01-31 00:00:01'", "2024-01-31"));
  EXPECT_TRUE(holds("z = '2024-01-31 23:30-01:00'", "2024-02-01 00:30"));
}

TEST(PredicateParser, FollowsMembersAndKeys) {
  const Value one = Value::numeral("1");
  EXPECT_EQ(ok(parsed("r.x = 1")), Column("r").at("x") == one);
  EXPECT_EQ(ok(parsed("r.m[DATE '1970-01-02'].y = 1")),
            Column("r").at("m").at(Value::date(1)).at("y") == one);
  EXPECT_EQ(ok(parsed("ARRAY_CONTAINS(r.tags, 1)")), Column("r").at("tags").array_contains(one));
  EXPECT_EQ(ok(parsed("m[k] = 1")), Column("m[k]") == one);
}

TEST(PredicateParser, ReservesNoName) {
  const Schema schema =
      ok(parse_schema("date DATE, x BYTES, `true` BOOLEAN, `null` INT, `1` INT, `1st` INT, `a.b` "
                      "INT, a ROW<b INT>, "
                      "`a.c` INT, `p.q` INT, `m[k]` INT, m MAP<STRING, INT>"));
  const Value one = Value::numeral("1");
  const std::pair<const char*, Predicate> cases[] = {
      {"date = DATE '1970-01-01'", Column("date") == Value::date(0)},
      {"DATE '1970-01-01' = date", Column("date") == Value::date(0)},
      {"X'' = x", Column("x") == Value::binary({})},
      {"true", Predicate::all_of({})},
      {"(true) AND true OR true", (Predicate::all_of({{}, {}})) || Predicate::all_of({})},
      {"`true`", Column("true") == true},
      {"true = true", Column("true") == true},
      {"null IS NULL", Column("null").is_null()},
      {"1 = 1", Column("1") == one},
      {"1.0 < 1st", Column("1st") > Value::numeral("1.0")},
      {"`a.b` = 1", Column("a.b") == one},
      {"a.b = 1", Column("a").at("b") == one},
      {"a.c = 1", Column("a.c") == one},
      {"p.q = 1", Column("p.q") == one},
      {"m['k'] = 1", Column("m[k]") == one},
      {"m.k = 1", Column("m").at("k") == one}};
  for (const auto& [text, predicate] : cases)
    EXPECT_EQ(ok(parse_predicate(text, schema)), predicate) << text;
  // The column `m[k]` and its indexes say nothing about that key of `m`.
  EXPECT_EQ(ok(bind_predicate(Column("m").at("k") == 1, schema)).kind, Filter::Kind::unknown);
  EXPECT_EQ(ok(bind_predicate(Column("m").at("j") == 1, schema)).column, "m[j]");
}

TEST(PredicateParser, SettlesConstants) {
  for (const char* text : {"TRUE", "1 = 1", "1 = 1.0", "0.1 < 0.10000000000000000001", "2 > '1'",
                           "'10' > 9", "-1e300 < 0", "'a' < 'b'", "'ab' LIKE 'a%'", "NULL IS NULL",
                           "NULL <=> NULL", "DATE '2024-01-31' < '2024-02-01'", "TRUE IS TRUE"}) {
    EXPECT_EQ(ok(parsed(text)).op, Op::all_of) << text;
  }
  for (const char* text : {"FALSE", "1 = 0", "'10' > '9'", "1 IS NULL", "1 <=> NULL"}) {
    EXPECT_EQ(ok(parsed(text)), Predicate::any_of({})) << text;
  }
  for (const char* text : {"NULL", "1 = NULL", "NULL < 1", "NULL = NULL"}) {
    EXPECT_EQ(ok(parsed(text)).op, Op::null) << text;
  }
  // An index can then be exact.
  EXPECT_TRUE(holds("1 = 1 AND (1 = 1 OR s = 'a') AND (1 = 0 OR i = 7)", 7));
}

TEST(PredicateParser, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {
      {"", "a column name"},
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
      {"\"on\" = s", "a string goes in single quotes"},
      {"s = \"on\"", "single quotes"},
      {"i = r.x", "two columns"},
      {"i", "a comparison"},
      {"flag NOT", "a comparison"},
      {"1", "a comparison"},
      {"i IS TRUE", "not a value of INT"},
      {"i IS DISTINCT 1", "DISTINCT FROM"},
      {"1 = 'a'", "'a' is not a value"},
      {"r.z = 1", "no column 'r.z'"},
      {"r.x.y = 1", "no member 'y' in INT"},
      {"r.m['soon'].y = 1", "the key 'soon' is not a value of DATE"},
      {"r. = 1", "a column name"},
      {"m['k' = 1", "']'"},
      {"a[0] = 1", "count from 0 or from 1"},
      {"day = DATE '2023-02-29'", "not a value of DATE"},
      {"t = TIME '25:00'", "not a value of TIME"},
      {"s = DATE '2024-01-31'", "not a value of STRING; use a plain string"},
      {"ts = '2024-01-31 12:00+01:00'", "no time zone"},
      {"ts = TIMESTAMP '2024-01-31 12:00+01:00'", "no time zone"},
      {"z = '2024-01-31 12:00 Europe/Paris'", "an offset such as"},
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
        !Column("a").array_contains(1), Column("a") == 1,
        !Predicate::is_true(Column("a").array_contains(1)), Column("r").at("x").is_null(),
        Column("r").at("tags").array_contains(1), i.at("x") == 1}) {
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
