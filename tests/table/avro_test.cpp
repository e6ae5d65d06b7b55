#include <tarn/avro.hpp>
#include <tarn/codec/all.hpp>

#include "support/files.hpp"

namespace tarn::test {
namespace {

using detail::AvroFile;
using detail::AvroSchema;
using detail::AvroValue;
using detail::Json;

/// A container with one uncompressed block, laid out by hand.
ByteVector avro_container(std::string_view schema, std::int64_t records, const ByteVector& block,
                          std::string_view codec = "null") {
  detail::ByteWriter out;
  out.append(hex("4f626a01 04"));
  for (const std::string_view text :
       {std::string_view("avro.codec"), codec, std::string_view("avro.schema"), schema}) {
    detail::write_avro_bytes(out, as_bytes(text));
  }
  out.zeros(1 + 16);
  detail::write_avro_long(out, records);
  detail::write_avro_bytes(out, block);
  out.zeros(16);
  return out.to_vector();
}

Result<std::string> describe(ByteVector file, const Context& context = {.codecs = &all_codecs}) {
  return describe_avro_file(MemorySource(std::move(file)), context);
}

Json records_of(ByteVector file) { return Json::parse(ok(describe(std::move(file))))["records"]; }

constexpr std::string_view every_kind =
    R"({"type": "record", "name": "R", "namespace": "n", "fields": [
  {"name": "long", "type": {"type": "long", "logicalType": "timestamp-millis"}},
  {"name": "text", "type": "string"}, {"name": "flag", "type": "boolean"},
  {"name": "float", "type": "float"}, {"name": "double", "type": "double"},
  {"name": "fixed", "type": {"type": "fixed", "name": "F", "size": 2}},
  {"name": "again", "type": "n.F"},
  {"name": "enum", "type": {"type": "enum", "name": "E", "symbols": ["A", "B"]}},
  {"name": "list", "type": {"type": "array", "items": "int"}},
  {"name": "map", "type": {"type": "map", "values": "bytes"}},
  {"name": "next", "type": ["R", "null"]}]})";

// The list has a block with its size, then one without.
ByteVector every_kind_record() {
  return hex(
      "7f 06666f6f 01 0000c03f 00000000000004c0 0102 0304 02 03040636 020100 02026b02ff00 02");
}

TEST(Avro, ReadsEveryKindOfValue) {
  EXPECT_EQ(records_of(avro_container(every_kind, 1, every_kind_record())), Json::parse(R"([{
    "long": -64, "text": "foo", "flag": true, "float": 1.5, "double": -2.5, "fixed": "0102",
    "again": "0304", "enum": 1, "list": [3, 27, -1], "map": {"k": "ff"}, "next": null}])"));
}

TEST(Avro, ViewsValuesAsPaimonTypes) {
  const MemorySource file(avro_container(every_kind, 1, every_kind_record()));
  AvroReader reader = ok(AvroReader::open(file));
  const AvroView row = *ok(reader.next());
  // The logical type gives the unit, whatever the precision.
  EXPECT_EQ(ok(row.member("long")->value(types::timestamp(6))), Datum::of_timestamp(-64));
  EXPECT_EQ(ok(row.member("fixed")->value(types::decimal(4, 1))), Datum(0x102));
  EXPECT_EQ(ok(row.member("list")->element(2).value(types::tinyint())), Datum(-1));
  EXPECT_EQ(ok(row.member("map")->entry(0).first.value(types::string())), Datum("k"));
  EXPECT_TRUE(row.member("next")->is_null());
  EXPECT_FALSE(row.member("absent"));
  EXPECT_FALSE(row.member("list")->entry_count());
  EXPECT_EQ(row.member("text")->value(types::integer()).error().code(), ErrorCode::corrupt);
  EXPECT_FALSE(ok(reader.next()));
}

/// The lengths of the texts that are a file's records.
Result<std::vector<std::size_t>> text_lengths(ByteVector file) {
  TARN_TRY(AvroReader reader, AvroReader::open(MemorySource(std::move(file))));
  for (std::vector<std::size_t> lengths;;) {
    TARN_TRY(const auto record, reader.next());
    if (!record) return lengths;
    TARN_TRY(const Datum text, record->value(types::string()));
    lengths.push_back(text.bytes.size());
  }
}

ByteVector file_of_texts(const std::vector<std::size_t>& lengths) {
  const AvroSchema schema = ok(AvroSchema::parse(R"("string")", {}));
  detail::AvroWriter writer(schema, {}, {});
  for (const std::size_t length : lengths) {
    const std::string text(length, 'x');
    ok(writer.add(AvroValue::of(std::string_view(text))));
  }
  return ok(writer.finish());
}

TEST(Avro, ReadsBlocksThatCrossOrExceedItsWindow) {
  const std::vector<std::size_t> lengths{3 << 20, 2 << 20, 1, 5 << 20, 0, 70'000, 2};
  EXPECT_EQ(ok(text_lengths(file_of_texts(lengths))), lengths);
}

TEST(Avro, NeverTakesPartOfABlockForTheEnd) {
  const ByteVector file = file_of_texts({3, 1});
  for (std::size_t size = file_of_texts({}).size() + 1; size < file.size(); ++size) {
    EXPECT_FALSE(text_lengths({file.data(), file.data() + size}).ok()) << size;
  }
}

ByteVector rewrite_all(const std::vector<ByteVector>& inputs, const Context& context) {
  std::vector<AvroFile> files;
  files.reserve(inputs.size());
  for (const ByteVector& input : inputs)
    files.push_back(ok(AvroFile::open(MemorySource(input), {})));
  Json widened = files[0].schema().json();
  for (const AvroFile& file : files) detail::widen_avro_schema(widened, file.schema().json());
  const AvroSchema schema = ok(AvroSchema::of(widened));
  detail::AvroWriter writer(schema, {}, context);
  for (const AvroFile& file : files)
    ok(file.for_each([&](const AvroValue& r) { return writer.add(r); }));
  return ok(writer.finish());
}

TEST(Avro, RewritesEveryKindOfValueOverSeveralBlocks) {
  const ByteVector one = every_kind_record();
  ByteVector many;
  for (int i = 0; i < 2000; ++i) many.insert(many.end(), one.begin(), one.end());
  const ByteVector file = avro_container(every_kind, 2000, many);
  const std::string expected = records_of(file).dump();
  EXPECT_EQ(ok(describe(rewrite_all({file}, {}))),
            R"({"codec":"null","records":)" + expected + "}");
  EXPECT_EQ(ok(describe(rewrite_all({file}, {.codecs = &all_codecs}))),
            R"({"codec":"zstandard","records":)" + expected + "}");
}

TEST(Avro, RecordsOfTwoSchemasKeepAllTheirFields) {
  const ByteVector older = avro_container(R"({"type": "record", "name": "r", "fields": [
    {"name": "a", "type": "int"}, {"name": "gone", "type": "string"},
    {"name": "in", "type": ["null", {"type": "record", "name": "i", "fields": [
      {"name": "x", "type": "long"}]}]}]})",
                                          1, hex("02 0267 02 04"));
  const ByteVector newer = avro_container(R"({"type": "record", "name": "r", "fields": [
    {"name": "in", "type": ["null", {"type": "record", "name": "i", "fields": [
      {"name": "y", "type": "boolean"}, {"name": "x", "type": "long"}]}]},
    {"name": "a", "type": ["null", "int"]},
    {"name": "more", "type": {"type": "array", "items": "string"}}]})",
                                          1, hex("02 01 06 00 02026d00"));
  const Json expected = Json::parse(R"([
    {"a": 1, "gone": "g", "in": {"x": 2, "y": null}, "more": null},
    {"a": null, "gone": null, "in": {"x": 3, "y": true}, "more": ["m"]}])");
  EXPECT_EQ(records_of(rewrite_all({older, newer}, {})), expected);
}

TEST(Avro, NamesWhatIsWrong) {
  constexpr ErrorCode corrupt = ErrorCode::corrupt;
  const std::string nulls = R"({"type": "array", "items": "null"})";
  const std::string endless =
      R"({"type": "record", "name": "r", "fields": [{"name": "f", "type": "r"}]})";
  EXPECT_TRUE(fails(describe(hex("4f5243 00")), ErrorCode::unsupported, "ORC"));
  EXPECT_TRUE(fails(describe(hex("0000000000")), corrupt, "not an Avro file"));
  EXPECT_TRUE(
      fails(describe(avro_container(R"("what")", 0, {})), corrupt, "undefined type 'what'"));
  EXPECT_TRUE(fails(describe(avro_container(R"("int")", 1, hex("00"), "xz")),
                    ErrorCode::unsupported, "'xz'"));
  EXPECT_TRUE(fails(describe(avro_container(R"("int")", 1, hex("00"), "deflate"), {}),
                    ErrorCode::unsupported, "deflate"));
  EXPECT_TRUE(fails(describe(avro_container(R"("int")", 1, hex("010000 00000000"), "snappy")),
                    corrupt, "checksum"));
  EXPECT_TRUE(fails(describe(avro_container(R"("int")", 1, hex("0000"))), corrupt, "trailing"));
  EXPECT_TRUE(fails(describe(avro_container(R"("null")", INT64_MAX, {})), corrupt, "a count of"));
  EXPECT_TRUE(fails(describe(avro_container(R"(["int"])", 1, hex("02"))), corrupt, "no branch 1"));
  EXPECT_TRUE(
      fails(describe(avro_container(nulls, 1, hex("feffffffffffff7f00"))), corrupt, "more values"));
  EXPECT_TRUE(fails(describe(avro_container(endless, 1, hex("00"))), ErrorCode::limit,
                    "max_nesting_depth"));

  const ByteVector large =
      rewrite_all({avro_container(R"("int")", 5000, ByteVector(5000))}, {.codecs = &all_codecs});
  EXPECT_TRUE(fails(describe(large, {.limits = {.max_block_bytes = 4999}, .codecs = &all_codecs}),
                    ErrorCode::limit, "max_block_bytes"));
}

TEST(Avro, ATruncatedFileNeverGivesPartOfABlock) {
  const ByteVector file = avro_container(every_kind, 1, every_kind_record());
  for (auto end = file.begin(); end != file.end(); ++end) {
    const auto text = describe({file.begin(), end});
    EXPECT_TRUE(!text || text->ends_with("[]}")) << end - file.begin();
  }
}

}  // namespace
}  // namespace tarn::test
