#include <sstream>

#include <nlohmann/json.hpp>

#include "containers.hpp"

namespace tarn::test {
namespace {

std::vector<std::optional<Key>> read_keys(const std::string& path, const DataType& type) {
  std::vector<std::optional<Key>> keys;
  std::istringstream lines(read_text(path));
  for (std::string line; std::getline(lines, line);) {
    const auto cell = nlohmann::json::parse(line)["k"];
    const std::string text = cell.is_string() ? cell.get<std::string>() : cell.dump();
    if (cell.is_null()) {
      keys.emplace_back();
    } else {
      keys.emplace_back(type.is_binary() ? Key(as_text(hex(text))) : ok(to_key(text, type)));
    }
  }
  return keys;
}

std::vector<std::string> golden_cases() {
  auto names = names_in(golden("file-index"));
  std::erase(names, "map-keys.bin");
  return names;
}

TEST(FileIndexGoldens, JavasFilesAndOursAnswerAsAScanDoes) {
  int containers = 0;
  for (const std::string& name : golden_cases()) {
    const std::string folder = golden("file-index/" + name + "/");
    const auto description = nlohmann::json::parse(read_text(folder + "case.json"));
    const Schema schema = ok(parse_schema(description["schema"].get<std::string>()));
    const DataType& type = schema[0].type;
    const auto keys = read_keys(folder + "rows.jsonl", type);
    for (const auto& index : description["indexes"]) {
      const auto file = index["file"].get<std::string>();
      SCOPED_TRACE(folder + file);
      const Options options(index["options"].get<Options::Map>());
      auto writer = ok(DataFileIndexWriter::create(schema, ok(FileIndexOptions::parse(options))));
      ok(writer.add_column("k", Cells(keys.begin(), keys.end())));
      const ByteVector ours = container_of(writer);
      const ByteVector javas = read_file(folder + file);
      EXPECT_EQ(ours.size(), javas.size());
      if (index["deterministic"]) {
        EXPECT_EQ(ours, javas);
      }
      ++containers;

      const bool is_bloom = file == "bloom-filter.bin";
      const bool lossy = type.is_timestamp() && type.precision() > 6;
      for (const ByteVector* bytes : {&javas, &ours}) {
        const Index reader(MemorySource(Bytes(*bytes)), schema);
        for (const auto& query : description["queries"]) {
          const auto where = query["where"].get<std::string>();
          RowSet truth;
          for (const auto& range : query["ranges"]) truth.add_range({range[0], range[1]});
          const Match match = reader.where(where);
          EXPECT_TRUE(is_sound(match, truth)) << where;
          EXPECT_TRUE(is_bloom || (lossy ? !match.is_unknown() : match.is_exact())) << where;
        }
      }
    }
  }
  EXPECT_GT(containers, 100);
}

TEST(FileIndexGoldens, JavasMapKeysKeepTheirPositions) {
  const Index index(read_file(golden("file-index/map-keys.bin")), "m MAP<STRING, INT>");
  EXPECT_EQ(ok(index->query(Column("m[k]") == 1)), exactly({2}));
  EXPECT_EQ(ok(index->query(Column("m[k]").is_null())), exactly({0, 1}));
  EXPECT_EQ(ok(index->query(Column("m[absent]").is_not_null())), exactly({}));
  EXPECT_EQ(ok(index->query(Column("m[other]") == 1)), Match::unknown());
}

}  // namespace
}  // namespace tarn::test
