#include <tarn/arrow/array_view.hpp>
#include <tarn/types/convert.hpp>
#include <tarn/types/type_parser.hpp>

#include "support/arrow.hpp"
#include "support/files.hpp"

namespace tarn::test {
namespace {

using Ints = std::vector<std::int32_t>;
using Longs = std::vector<std::int64_t>;

Result<ArrowView> view_of(const TestArray& array) {
  return ArrowView::of(array.schema(), array.array());
}

std::string show_row(const ArrowView& view, std::size_t row, const DataType& type) {
  if (view.is_null(row)) return "null";
  if (type.is_scalar()) return format_datum(view.value(row), type);
  const auto fields = type.children();
  std::string out;
  if (type.kind() == TypeKind::row) {
    for (const Field& field : fields)
      out += " " + show_row(*view.find(field.name), row, field.type);
  } else {
    const auto [first, count] = view.elements(row);
    for (std::size_t i = first; i < first + count; ++i) {
      for (std::size_t j = 0; j < fields.size(); ++j) {
        out += (j == 0 ? " " : ":") + show_row(view.children()[j], i, fields[j].type);
      }
    }
  }
  return "[" + out.erase(0, 1) + "]";
}

std::string show(const TestArray& array, std::string_view type_text) {
  const DataType type = ok(parse_type(type_text));
  const ArrowView view = ok(view_of(array));
  ok(view.check_type(type));
  std::string out;
  for (std::size_t row = 0; row < view.size(); ++row) out += "|" + show_row(view, row, type);
  return out.erase(0, 1);
}

TEST(ArrowView, ReadsNumbersThroughNullsAndSlices) {
  const auto ints = TestArray::numbers("i", Ints{0, 1, 2, 3, 4, 5, 6, 7, -8, 9, 10});
  EXPECT_EQ(show(ints.with_nulls({0, 9}).sliced(7, 4), "INT"), "7|-8|null|10");
  EXPECT_EQ(ok(view_of(ints)).values<std::int32_t>()->front(), 7);
  EXPECT_FALSE(ok(view_of(ints)).values<float>());
  EXPECT_EQ(show({"c", 2, {hex("80 7f")}}, "TINYINT"), "-128|127");
  EXPECT_EQ(show({"C", 2, {hex("80 ff")}}, "SMALLINT"), "128|255");
  EXPECT_EQ(show({"L", 1, {hex("ffffffffffffffff")}}, "DECIMAL(20, 0)"), "18446744073709551615");
  EXPECT_EQ(show(TestArray("b", 10, {hex("80 02")}).sliced(7, 3), "BOOLEAN"), "true|false|true");
  EXPECT_EQ(show({"n", 2}, "DATE"), "null|null");
  EXPECT_EQ(ok(view_of({"g", 1, {hex("010000000000f8ff")}})).value(0), Datum(0x7ff8000000000000));
}

TEST(ArrowView, ReadsDecimalsOfEveryWidth) {
  EXPECT_EQ(show(TestArray::numbers("d:5,2,32", Ints{-1, 250}), "DECIMAL(5, 2)"), "-0.01|2.50");
  EXPECT_EQ(show(TestArray::numbers("d:5,2,64", Longs{-1}), "DECIMAL(5, 2)"), "-0.01");
  EXPECT_EQ(show({"d:38,0", 2, {TestArray::raw(Longs{-1, -1, 0, 1})}}, "DECIMAL(38, 0)"),
            "-1|18446744073709551616");
  EXPECT_EQ(
      show({"d:9,0,256", 2, {TestArray::raw(Longs{-1, -1, -1, -1, 7, 0, 0, 0})}}, "DECIMAL(9, 0)"),
      "-1|7");
}

TEST(ArrowView, ConvertsTimeUnits) {
  const auto first = [](const char* format, std::int64_t stored) {
    return ok(view_of(TestArray::numbers(format, Longs{stored}))).value(0);
  };
  EXPECT_EQ(first("tss:", -2), Datum::of_timestamp(-2000));
  EXPECT_EQ(first("tsm:UTC", INT64_MAX), Datum::of_timestamp(INT64_MAX));
  EXPECT_EQ(first("tsu:", -1), Datum::of_timestamp(-1, 999'000));
  EXPECT_EQ(first("tsn:", 1'000'001), Datum::of_timestamp(1, 1));
  EXPECT_EQ(first("tdm", -86'400'000), Datum(-1));
  EXPECT_EQ(first("tts", 3), Datum(3000));
  EXPECT_EQ(first("ttu", 3000), Datum(3));
  EXPECT_EQ(first("ttn", 3'000'000), Datum(3));
}

TestArray string_views(const std::string& offset) {
  return {"vu",
          2,
          {hex("02000000 616200000000000000000000  0d000000 61626364 00000000" + offset),
           hex("2d 6162636465666768696a6b6c6d"), TestArray::raw(Longs{14})}};
}

TEST(ArrowView, ReadsBytesInEveryLayout) {
  EXPECT_EQ(show(TestArray::strings({"a", "", "x", "bc"}).with_nulls({2}).sliced(1, 3), "STRING"),
            "|null|bc");
  EXPECT_EQ(show(TestArray::strings({"", ""}), "STRING"), "|");
  EXPECT_EQ(show({"U", 1, {TestArray::raw(Longs{1, 2}), hex("6162")}}, "STRING"), "b");
  EXPECT_EQ(show(TestArray("w:2", 2, {hex("61626364")}).sliced(1, 1), "CHAR(2)"), "cd");
  EXPECT_EQ(show(string_views("01000000"), "STRING"), "ab|abcdefghijklm");
}

TEST(ArrowView, DecodesDictionariesAndRuns) {
  const auto words = TestArray::strings({"skip", "a", "?", "b"}).with_nulls({2}).sliced(1, 3);
  const auto indexes = TestArray("c", 5, {hex("00 02 63 01 00")}).with_nulls({2});
  EXPECT_EQ(show(indexes.with_dictionary(words).sliced(1, 4), "STRING"), "b|null|null|a");
  const TestArray runs("+r", 6, {}, {TestArray::numbers("i", Ints{3, 4, 6}), words});
  EXPECT_EQ(show(runs.sliced(1, 4), "STRING"), "a|a|null|b");
}

TEST(ArrowView, ReadsNestedArraysThroughSlices) {
  const auto numbers = [] { return TestArray::numbers("i", Ints{9, 1, 2, 3, 4}).sliced(1, 4); };
  EXPECT_EQ(
      show(TestArray::list({0, 1, 1, 1, 4}, numbers()).with_nulls({2}).sliced(1, 3), "ARRAY<INT>"),
      "[]|null|[2 3 4]");
  EXPECT_EQ(show(TestArray("+w:2", 2, {}, {numbers()}).sliced(1, 1), "VECTOR<INT, 2>"), "[3 4]");
  const auto map = TestArray::map({0, 1, 3}, TestArray::strings({"a", "b", "c"}), numbers());
  EXPECT_EQ(show(map, "MAP<STRING, INT>"), "[a:1]|[b:2 c:3]");
  const auto inner = TestArray::batch({{"x", numbers()}}).sliced(1, 3);
  const auto batch = TestArray::batch({{"m", map}, {"r", inner}}).sliced(1, 1);
  EXPECT_EQ(show(batch, "ROW<r ROW<x INT>, m MAP<STRING, INT>>"), "[[3] [b:2 c:3]]");
}

TEST(ArrowView, OneColumnIgnoresTheOthers) {
  const auto batch =
      TestArray::batch({{"half", {"e", 2}}, {"a", TestArray::numbers("i", Ints{1, 2})}});
  batch.sliced(1, 1);
  EXPECT_TRUE(fails(view_of(batch), ErrorCode::unsupported, "has no Paimon type"));
  EXPECT_EQ(ok(ArrowView::of_column(batch.schema(), batch.array(), "a")).get(0), Datum(2));
  EXPECT_TRUE(fails(ArrowView::of_column(batch.schema(), batch.array(), "b"),
                    ErrorCode::invalid_argument, "no column"));
}

TEST(ArrowView, RefusesOtherTypes) {
  for (const auto& [format, type] : {std::pair{"l", "INT"},
                                     {"i", "DATE"},
                                     {"g", "FLOAT"},
                                     {"tdD", "INT"},
                                     {"d:10,2", "DECIMAL(10, 3)"},
                                     {"d:11,2", "DECIMAL(10, 2)"},
                                     {"i", "ARRAY<INT>"}}) {
    const TestArray array(format, 0, {{}});
    EXPECT_TRUE(fails(ok(view_of(array)).check_type(ok(parse_type(type))),
                      ErrorCode::invalid_argument, "cannot be read as"))
        << format;
  }
}

TEST(ArrowView, RefusesMalformedArrays) {
  const auto refused = [](const TestArray& array, std::string_view words) {
    return fails(view_of(array), ErrorCode::invalid_argument, words);
  };
  const auto two = [] { return TestArray::numbers("i", Ints{1, 2}); };
  EXPECT_TRUE(refused({"i", 1}, "needs 2"));
  EXPECT_TRUE(refused({"i", 1, {{}}}, "no values"));
  EXPECT_TRUE(refused(two().sliced(-1, 1), "offset of -1"));
  EXPECT_TRUE(refused(TestArray::list({0, 2, 1}, two()), "falling offset"));
  EXPECT_TRUE(refused(TestArray::list({0, 3}, two()), "past its values"));
  EXPECT_TRUE(refused({"+w:3", 1, {}, {two()}}, "too few elements"));
  EXPECT_TRUE(refused({"+l", 0, {{}}}, "wrong children"));
  EXPECT_TRUE(refused({"+m", 0, {{}}, {two()}}, "map entries"));
  EXPECT_TRUE(refused({"+r", 3, {}, {two(), two()}}, "too few runs"));
  EXPECT_TRUE(refused(TestArray::batch({{"a", two()}}).sliced(1, 2), "too short"));
  EXPECT_TRUE(refused(two().with_dictionary(two()), "past its dictionary, in row 1"));
  EXPECT_TRUE(refused(TestArray("c", 1, {hex("ff")}).with_dictionary(two()), "past its dict"));
  EXPECT_TRUE(refused(string_views("02000000"), "outside its buffers"));
  const TestArray released = two();
  released.array().release = nullptr;
  EXPECT_TRUE(refused(released, "released"));
}

}  // namespace
}  // namespace tarn::test
