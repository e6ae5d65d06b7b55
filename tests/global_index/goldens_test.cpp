#include <sstream>

#include <nlohmann/json.hpp>

#include "global_index/harness.hpp"

namespace tarn::test {
namespace {

Value value_of(const nlohmann::json& cell) {
  if (cell.is_string()) return cell.get<std::string>();
  if (cell.is_boolean()) return cell.get<bool>();
  if (cell.is_number_integer()) return cell.get<std::int64_t>();
  return cell.is_null() ? Value() : Value(cell.get<double>());
}

/// A folder of goldens/, as its README describes.
class Golden : public testing::TestWithParam<std::string> {
 protected:
  const std::string folder = golden(GetParam());
  const nlohmann::json facts = nlohmann::json::parse(read_text(folder + "/case.json"));
  const Field column = ok(parse_schema(facts["schema"].get<std::string>()))[0];
  const DataType key_type = detail::key_type_of(column.type);
  const std::string type =
      facts["index"] == "bitmap-global" ? "bitmap" : facts["index"].get<std::string>();
  const ByteVector meta = hex(facts["meta_hex"]);

  void expect_javas_answers(const AnySource& source, const IndexFacts& known) const {
    const auto reader =
        ok(ScalarIndexReader::open(type, source, column, full_context(), {}, known));
    ASSERT_FALSE(facts["queries"].empty());
    for (const auto& query : facts["queries"]) {
      RowSet expected;
      for (const auto& range : query["ranges"]) expected.add_range({range[0], range[1]});
      const std::string where = query["where"];
      EXPECT_EQ(ok(reader.query(ok(parse_predicate(where, {&column, 1})))), Match::exact(expected))
          << where;
    }
  }
};

std::vector<std::string> golden_folders() {
  std::vector<std::string> folders;
  for (const std::string kind : {"btree/", "bitmap-global/"}) {
    for (const std::string& name : names_in(golden(kind))) folders.push_back(kind + name);
  }
  return folders;
}

INSTANTIATE_TEST_SUITE_P(Java, Golden, testing::ValuesIn(golden_folders()), [](const auto& folder) {
  std::string name = folder.param;
  std::replace_if(name.begin(), name.end(), [](char c) { return c == '-' || c == '/'; }, '_');
  return name;
});

TEST_P(Golden, IsReadAndWrittenAsJavaDoes) {
  const AnySource file = ok(FileSource::open(folder + "/index.bin"));
  const IndexMeta parsed = ok(IndexMeta::parse(meta, key_type));
  expect_javas_answers(file, {});
  expect_javas_answers(ok(MappedSource::open(folder + "/index.bin")), {parsed});
  const auto verify = type == "btree" ? BTree::verify : BitmapGlobal::verify;
  const IndexSummary summary = ok(verify(file, key_type, full_context()));
  EXPECT_EQ(summary.meta, parsed);
  EXPECT_EQ(ok(verify(file, std::nullopt, full_context())).rows, summary.rows);

  auto builder = ok(ScalarIndexBuilder::create(
      type, column.type, Options(facts["options"].get<Options::Map>()), {}, full_context()));
  std::istringstream lines(read_text(folder + "/rows.jsonl"));
  std::size_t number = 0;
  for (std::string line; std::getline(lines, line); ++number) {
    const std::uint64_t id =
        facts.contains("row_ids") ? facts["row_ids"][number].get<std::uint64_t>() : number;
    const auto cell = nlohmann::json::parse(line)[column.name];
    for (const auto& one : cell) {  // a scalar iterates as itself, and null as nothing
      if (!one.is_null()) ok(builder.add(ok(to_key(value_of(one), key_type)), id));
    }
    if (cell.is_null() || cell.is_array()) ok(builder.add_null(id));
  }
  MemorySink sink;
  const WrittenIndex written = ok(builder.finish(sink));
  EXPECT_EQ(written.meta, meta);
  EXPECT_EQ(written.row_count, facts["row_count"]);
  EXPECT_EQ(written.size, sink.bytes().size());
  if (facts["deterministic"]) {
    EXPECT_EQ(to_hex(sink.bytes()), to_hex(read_file(folder + "/index.bin")));
  } else {
    expect_javas_answers(MemorySource(sink.bytes()), {parsed});
  }
}

}  // namespace
}  // namespace tarn::test
