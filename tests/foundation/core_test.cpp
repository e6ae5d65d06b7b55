#include <tarn/core/detail/modified_utf.hpp>
#include <tarn/core/options.hpp>

#include "support/files.hpp"

namespace tarn::test {
namespace {

using namespace std::string_literals;

TEST(Result, CarriesAnErrorUpWithItsCodesAndClosestOffset) {
  const auto inner = []() -> Result<int> { return Error(ErrorCode::io, "throttled", 503).at(7); };
  const auto outer = [&]() -> Status {
    TARN_TRY(const int value, inner().at(99).within("file"));
    return detail::invalid("unreachable ", value);
  };
  const Status status = outer();
  ASSERT_TRUE(fails(status, ErrorCode::io, "throttled"));
  EXPECT_EQ(status.error().host_code(), 503);
  EXPECT_EQ(Status(status).error().to_string(), "file: throttled (at byte 7)");
}

TEST(MemorySize, ReadsPaimonsSpellings) {
  EXPECT_EQ(ok(parse_memory_size("64 kb")), 65'536U);
  EXPECT_EQ(ok(parse_memory_size("1MB")), 1U << 20);
  EXPECT_EQ(ok(parse_memory_size(" 500 B ")), 500U);
  EXPECT_EQ(ok(parse_memory_size("12")), 12U);
  EXPECT_EQ(ok(parse_memory_size("2 gibibytes")), 1ULL << 31);
  EXPECT_EQ(ok(parse_memory_size("3t")), 3ULL << 40);
  for (const char* bad : {"", "kb", "-1 kb", "1.5 mb", "1 kib", "1 k b"}) {
    EXPECT_TRUE(fails(parse_memory_size(bad), ErrorCode::invalid_argument, "not a size")) << bad;
  }
  for (const char* huge : {"8388608 tb", "99999999999999999999"}) {
    EXPECT_TRUE(fails(parse_memory_size(huge), ErrorCode::invalid_argument, "too large")) << huge;
  }
}

TEST(Options, NameTheKeyOfABadValue) {
  const Options options{{"n", " +12"}, {"flag", "TRUE"}, {"rate", "0.25"}, {"bad", "nan"}};
  EXPECT_EQ(ok(options.integer("n", 0)), 12);
  EXPECT_EQ(ok(options.integer("absent", 5)), 5);
  EXPECT_TRUE(ok(options.boolean("flag", false)));
  EXPECT_EQ(ok(options.number("rate", 0)), 0.25);
  constexpr auto invalid = ErrorCode::invalid_argument;
  EXPECT_TRUE(fails(options.integer("n", 0, 1, 2), invalid,
                    "'n' is ' +12', but must be a whole number from 1 to 2"));
  EXPECT_TRUE(fails(options.boolean("bad", false), invalid, "'bad'"));
  EXPECT_TRUE(fails(options.number("bad", 0), invalid, "finite"));
  EXPECT_TRUE(fails(options.memory_size("bad", 0), invalid, "'bad'"));
}

TEST(Varint, RoundTripsAtEveryWidth) {
  for (int bits = 0; bits <= 64; ++bits) {
    const std::uint64_t value = bits == 0 ? 0 : UINT64_MAX >> (64 - bits);
    detail::ByteWriter out;
    out.varint(value);
    EXPECT_EQ(out.size(), std::max(1, (bits + 6) / 7));
    detail::ByteReader in(out.bytes(), "it");
    EXPECT_EQ(ok(in.varint()), value);
    std::byte wide[detail::max_varint_size];
    EXPECT_EQ(as_text(Bytes(wide, detail::store_varint_wide(wide, value))), as_text(out.bytes()));
    EXPECT_TRUE(in.at_end());
  }
  for (const char* bad : {"", "80", "ffffffffffffffffff02", "8080808080808080808000"}) {
    const ByteVector bytes = hex(bad);
    EXPECT_TRUE(fails(detail::ByteReader(bytes, "it").varint(), ErrorCode::corrupt, "varint"))
        << bad;
  }
}

TEST(ByteReader, RefusesCountsThatTheBytesCannotHold) {
  const ByteVector bytes = hex("00000003 0102030405");
  EXPECT_EQ(ok(detail::ByteReader(bytes, "list").count_be(1)), 3U);
  EXPECT_TRUE(fails(detail::ByteReader(bytes, "list").count_be(2), ErrorCode::corrupt,
                    "list has a count of 3"));
  EXPECT_TRUE(
      fails(detail::ByteReader(bytes, "list").check_count(-1, 1), ErrorCode::corrupt, "-1"));
  EXPECT_TRUE(fails(detail::ByteReader(bytes, "list").take(10), ErrorCode::corrupt, "truncated"));
}

TEST(ModifiedUtf, WritesNulAndSurrogatePairsAsJavaDoes) {
  const std::string text = "a\0é€😀"s;
  const ByteVector expected = hex("000e 61 c080 c3a9 e282ac eda0bd edb880");
  detail::ByteWriter out;
  ok(detail::write_modified_utf(out, text));
  EXPECT_EQ(out.to_vector(), expected);
  detail::ByteReader in(expected, "name");
  EXPECT_EQ(ok(detail::read_modified_utf(in)), text);

  for (const char* bad : {"0003 eda0bd", "0001 c3", "0002 c181", "0006 edb880 eda0bd"}) {
    const ByteVector bytes = hex(bad);
    detail::ByteReader reader(bytes, "name");
    EXPECT_TRUE(fails(detail::read_modified_utf(reader), ErrorCode::corrupt, "malformed")) << bad;
  }
  EXPECT_TRUE(
      fails(detail::write_modified_utf(out, std::string(65'536, 'a')), ErrorCode::limit, "65535"));
}

TEST(Quote, KeepsUntrustedTextOnOneLine) {
  EXPECT_EQ(quote("a\n\x1b[2J\xff é"), "'a\\x0a\\x1b[2J\\xff é'");
  EXPECT_LT(quote(std::string(100'000, 'x')).size(), 300U);
}

}  // namespace
}  // namespace tarn::test
