#include <chrono>
#include <cmath>

#include <tarn/types/convert.hpp>
#include <tarn/types/detail/big_integer.hpp>
#include <tarn/types/type_parser.hpp>

#include "support/files.hpp"
#include "support/random.hpp"

namespace tarn::test {
namespace {

TEST(TypeParser, ReadsWhatItPrints) {
  for (const char* text :
       {"BOOLEAN", "BIGINT NOT NULL", "DECIMAL(38, 18)", "CHAR(3)", "VARCHAR(9)", "STRING", "BYTES",
        "TIME(3)", "TIMESTAMP(9) WITH LOCAL TIME ZONE NOT NULL", "VECTOR<FLOAT NOT NULL, 128>",
        "MAP<STRING NOT NULL, ARRAY<INT>>", "ROW<`a``b` DATE, `c` MULTISET<DOUBLE>>", "VARIANT"}) {
    EXPECT_EQ(ok(parse_type(text)).to_string(), text);
  }
  EXPECT_EQ(ok(parse_type("integer null")), types::integer());
  EXPECT_EQ(ok(parse_type("numeric")), types::decimal(10, 0));
  EXPECT_EQ(ok(parse_type("timestamp_ltz")), types::timestamp_ltz(6));
  EXPECT_EQ(ok(parse_schema("名前 string,`unit price` Double Precision")),
            (Schema{{"名前", types::string(), 0}, {"unit price", types::float64(), 1}}));
}

TEST(TypeParser, ReadsTheNamesOfOtherEngines) {
  const std::pair<const char*, const char*> synonyms[] = {
      {"bool", "BOOLEAN"},
      {"byte", "TINYINT"},
      {"short", "SMALLINT"},
      {"int4", "INT"},
      {"long", "BIGINT"},
      {"real", "FLOAT"},
      {"float8", "DOUBLE"},
      {"text", "STRING"},
      {"bytea", "BYTES"},
      {"character varying(9)", "VARCHAR(9)"},
      {"character(2)", "CHAR(2)"},
      {"datetime", "TIMESTAMP(6)"},
      {"timestamp_ntz(3)", "TIMESTAMP(3)"},
      {"timestamptz", "TIMESTAMP(6) WITH LOCAL TIME ZONE"},
      {"timestamp(3) with time zone", "TIMESTAMP(3) WITH LOCAL TIME ZONE"},
      {"struct<a:int,b:array<long>>", "ROW<`a` INT, `b` ARRAY<BIGINT>>"},
      {"STRUCT(\"a \"\"b\" MAP(TEXT, INT))", "ROW<`a \"b` MAP<STRING, INT>>"}};
  for (const auto& [text, paimons] : synonyms) EXPECT_EQ(ok(parse_type(text)).to_string(), paimons);
}

TEST(TypeParser, NamesWhatIsWrong) {
  const std::pair<const char*, const char*> cases[] = {{"", "a column name"},
                                                       {"a UUID", "a type, but found 'UUID'"},
                                                       {"a INT8", "TINYINT or BIGINT"},
                                                       {"a ROW(b INT>", "')'"},
                                                       {"a DECIMAL(39)", "from 1 to 38"},
                                                       {"a DECIMAL(5, 6)", "from 0 to 5"},
                                                       {"a INT, a INT", "listed twice"},
                                                       {"a ARRAY<INT", "'>'"},
                                                       {"`a INT", "never closed"},
                                                       {"a INT b", "the end"},
                                                       {"a GEOMETRY(", "the end"}};
  for (const auto& [text, words] : cases) {
    EXPECT_TRUE(fails(parse_schema(text), ErrorCode::invalid_argument, words)) << text;
  }
  std::string deep;
  for (int i = 0; i < 100'000; ++i) deep += "ARRAY<";
  EXPECT_TRUE(fails(parse_type(deep), ErrorCode::limit, "max_nesting_depth"));
}

TEST(Datum, OrdersFloatsAsPaimonDoes) {
  constexpr double infinity = std::numeric_limits<double>::infinity();
  const double ascending[] = {-infinity, -1, -5e-324, -0.0, 0.0, 5e-324, 1, infinity, std::nan("")};
  for (std::size_t i = 1; i < std::size(ascending); ++i) {
    EXPECT_LT(Datum::of_double(ascending[i - 1]), Datum::of_double(ascending[i])) << i;
  }
  const Datum odd_nan = Datum::of_double(std::bit_cast<double>(0xfff8000000000001));
  EXPECT_EQ(std::bit_cast<std::uint64_t>(odd_nan.to_double()), 0x7ff8000000000000U);
  EXPECT_EQ(std::bit_cast<std::uint32_t>(Datum::of_float(-std::nanf("7")).to_float()), 0x7fc00000U);
}

TEST(Values, RoundTripThroughText) {
  const std::pair<const char*, const char*> cases[] = {
      {"BIGINT", "-9223372036854775808"},
      {"DECIMAL(38, 2)", "-999999999999999999999999999999999999.99"},
      {"DECIMAL(5, 5)", "0.00100"},
      {"DOUBLE", "-0.0"},
      {"DOUBLE", "5e-324"},
      {"FLOAT", "0.1"},
      {"FLOAT", "-Infinity"},
      {"DOUBLE", "NaN"},
      {"DATE", "-0001-12-31"},
      {"DATE", "2024-02-29"},
      {"TIME(3)", "23:59:59.999"},
      {"TIMESTAMP(9)", "1969-12-31 23:59:59.999999999"},
      {"TIMESTAMP(0)", "292278993-01-01 00:00:00"},
      {"BOOLEAN", "true"}};
  for (const auto& [name, text] : cases) {
    const DataType type = ok(parse_type(name));
    EXPECT_EQ(format_datum(ok(to_key(text, type)), type), text);
  }
}

TEST(Values, AreRefusedUnlessTheTypeHoldsThemExactly) {
  const std::pair<const char*, const char*> cases[] = {
      {"TINYINT", "128"},
      {"INT", "1.5"},
      {"INT", "1e"},
      {"INT", ""},
      {"BIGINT", "1e999999999999999999999"},
      {"DECIMAL(4, 2)", "100"},
      {"DECIMAL(4, 2)", "0.001"},
      {"DATE", "2023-02-29"},
      {"DATE", "2024-01-01 00:01"},
      {"DATE", "01/02/2024"},
      {"TIME(3)", "24:00:00"},
      {"TIME(3)", "00:00:00.0001"},
      {"TIMESTAMP(3)", "2024-01-01 00:00:00.0001"},
      {"TIMESTAMP(3)", "2024-01-01 00:00:00+01:00"},
      {"BOOLEAN", "1"}};
  for (const auto& [name, text] : cases) {
    EXPECT_TRUE(fails(to_key(text, ok(parse_type(name))), ErrorCode::invalid_argument, name))
        << text;
  }
}

TEST(Values, OfAnInstantMayHaveAZoneOffset) {
  const DataType instant = types::timestamp_ltz(3);
  for (const char* text :
       {"1970-01-01T00:00:01Z", "1970-01-01 00:00:01 UTC", "1970-01-01 00:00:01+00",
        "1970-01-01T01:00:01.000+01:00", "1970-01-01 05:30:01 +0530", "1969-12-31 20:30:01-03:30",
        "1970-01-01 00:09:22+00:09:21"}) {
    EXPECT_EQ(ok(to_key(text, instant)).view(), Datum::of_timestamp(1'000)) << text;
  }
  for (const char* zone :
       {"+", "+19", "+01:", "+100", "+01:60", "+01:00Z", " ", " CET", "+01:00:00:00"}) {
    EXPECT_TRUE(fails(to_key(std::string("1970-01-01 00:00:01") + zone, instant),
                      ErrorCode::invalid_argument, "offset"))
        << zone;
  }
  EXPECT_EQ(ok(to_key("1970-01-01 00:00:00+00:00", types::timestamp())).view(), Datum(0));
}

TEST(Values, RoundOnceToFloat) {
  // Through a double, this would land on the midpoint of two floats and round down to 1.
  EXPECT_EQ(
      ok(to_key(Value::numeral("1.00000005960464477539062500000001"), types::float32())).view(),
      Datum::of_float(std::nextafter(1.0F, 2.0F)));
  EXPECT_EQ(ok(to_key(Value::numeral("-1e-999"), types::float64())).view(), Datum::of_double(-0.0));
  EXPECT_EQ(format_datum(ok(to_key(1e300, types::float32())), types::float32()), "Infinity");
}

TEST(Calendar, AgreesWithChrono) {
  Random random(1);
  for (int i = 0; i < 3'000; ++i) {
    const std::int64_t days = random.between(-4'000'000, 4'000'000);
    const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
    const std::string text = detail::concat(detail::padded(int{date.year()}, 4), "-",
                                            detail::padded(unsigned{date.month()}, 2), "-",
                                            detail::padded(unsigned{date.day()}, 2));
    ASSERT_EQ(format_datum(days, types::date()), text);
    ASSERT_EQ(ok(to_key(text, types::date())).view(), Datum(days));
  }
}

TEST(BigInteger, IsTheShortestTwosComplement) {
  const std::pair<int, const char*> cases[] = {{0, "00"},     {-1, "ff"},   {127, "7f"},
                                               {128, "0080"}, {-128, "80"}, {-129, "ff7f"}};
  for (const auto& [number, digits] : cases) {
    std::byte bytes[detail::max_big_integer_size];
    EXPECT_EQ(to_hex({bytes, detail::store_big_integer(bytes, number)}), digits);
    EXPECT_TRUE(detail::load_big_integer(hex(digits)) == number);
  }
}

}  // namespace
}  // namespace tarn::test
