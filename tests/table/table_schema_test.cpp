#include <tarn/table/table_schema.hpp>

#include "support/check.hpp"

namespace tarn::test {
namespace {

std::string schema_json(const std::string& fields, const std::string& rest = "") {
  return R"({"version": 3, "id": 4, "fields": [)" + fields + "]" + rest + "}";
}

TEST(TableSchema, ReadsFieldsKeysAndOptions) {
  const TableSchema schema = ok(parse_table_schema(schema_json(
      R"json({"id": 0, "name": "id", "type": "BIGINT NOT NULL", "description": "[{"},
         {"id": 3, "name": "day", "type": "TIMESTAMP(3) WITH LOCAL TIME ZONE"},
         {"id": 4, "name": "tags", "type": {"type": "ARRAY NOT NULL", "element": "STRING"}},
         {"id": 5, "name": "v", "type": {"type": "VECTOR", "element": "FLOAT", "length": 8}},
         {"id": 6, "name": "m", "type": {"type": "MAP", "key": "INT NOT NULL", "value":
           {"type": "ROW", "fields": [{"id": 7, "name": "x", "type":
             {"type": "MULTISET", "element": "DATE"}}]}}})json",
      R"(, "partitionKeys": ["day"], "primaryKeys": [], "options": {"a": "b", "n": 2})")));
  EXPECT_EQ(schema.id, 4);
  EXPECT_EQ(types::row(schema.fields).to_string(),
            "ROW<`id` BIGINT NOT NULL, `day` TIMESTAMP(3) WITH LOCAL TIME ZONE, "
            "`tags` ARRAY<STRING> NOT NULL, `v` VECTOR<FLOAT, 8>, "
            "`m` MAP<INT NOT NULL, ROW<`x` MULTISET<DATE>>>>");
  EXPECT_EQ(schema.find_by_id(3)->name, "day");
  EXPECT_EQ(schema.find_by_id(1), nullptr);
  EXPECT_EQ(schema.partition_fields(), Schema{schema.fields[1]});
  EXPECT_EQ(schema.options, (Options{{"a", "b"}, {"n", "2"}}));
}

TEST(TableSchema, OldVersionsKeepTheirDefaults) {
  EXPECT_EQ(ok(parse_table_schema(R"({"id": 0, "fields": []})")).options,
            (Options{{"bucket", "1"}, {"file.format", "orc"}}));
  EXPECT_EQ(ok(parse_table_schema(R"({"version": 2, "id": 0, "fields": [],
                                      "options": {"file.format": "avro"}})"))
                .options,
            (Options{{"file.format", "avro"}}));
}

TEST(TableSchema, NamesWhatIsWrong) {
  const std::string a = R"({"id": 0, "name": "a", "type": "INT"})";
  EXPECT_TRUE(fails(parse_table_schema("{"), ErrorCode::corrupt, "not valid JSON"));
  EXPECT_TRUE(fails(parse_table_schema("[]"), ErrorCode::corrupt, "'id'"));
  EXPECT_TRUE(fails(parse_table_schema(schema_json("7")), ErrorCode::corrupt, "'name'"));
  EXPECT_TRUE(fails(parse_table_schema(schema_json(a + "," + a)), ErrorCode::corrupt, "repeats"));
  EXPECT_TRUE(fails(parse_table_schema(schema_json(a, R"(, "primaryKeys": ["b"])")),
                    ErrorCode::corrupt, "key 'b'"));
  EXPECT_TRUE(fails(parse_table_schema(schema_json(a, R"(, "options": [])")), ErrorCode::corrupt,
                    "'options'"));
  EXPECT_TRUE(fails(parse_table_schema(schema_json(R"({"id": 0, "name": "a", "type": "SOON"})")),
                    ErrorCode::unsupported, "field 'a'"));
  EXPECT_TRUE(
      fails(parse_table_schema(std::string(100'000, '[')), ErrorCode::limit, "max_nesting_depth"));
}

TEST(TableSchema, ReadsAFileAsEditorsSaveItOrNamesTheLine) {
  const std::string clean =
      "{\n\"id\": 0,\n\"fields\": [{\"id\": 0, \"name\": \"é\", \"type\": \"INT\"}],\n"
      "\"partitionKeys\": [],\n\"primaryKeys\": []\n}";
  const auto changed = [&](std::string_view from, std::string_view to) {
    std::string text = clean;
    for (std::size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
      text.replace(at, from.size(), to);
    }
    return text;
  };
  for (const std::string& text : {"\xef\xbb\xbf" + changed("\n", "\r\n"), changed("\n", "\r"),
                                  changed("\n", " \n\n\t"), "\n" + clean + "\r\n\r\n"}) {
    EXPECT_EQ(ok(parse_table_schema(text)), ok(parse_table_schema(clean)));
  }
  const std::pair<std::string, const char*> faults[] = {
      {std::string("\xff\xfe{\0", 4), "line 1 is UTF-16"},
      {std::string("{\0\n\0", 4), "line 1 is UTF-16"},
      {changed("é", "\xe9"), "line 3 is not UTF-8"},
      {changed("\"partitionKeys\"", "“partitionKeys”"), "line 4 is malformed at byte 1"},
      {changed(": 0,\n",
               ":\u00a0"
               "0,\n"),
       "line 2 is malformed at byte 6"},
      {changed("[]\n", "[],\n"), "line 6 is malformed at byte 1"},
      {clean + "\n\x1a", "line 7 is malformed"},
      {clean.substr(0, 8), "cut short in line 2"},
      {"", "cut short in line 1"}};
  for (const auto& [text, words] : faults) {
    EXPECT_TRUE(fails(parse_table_schema(text), ErrorCode::corrupt, words));
  }
}

}  // namespace
}  // namespace tarn::test
