#include <filesystem>

#include <nlohmann/json.hpp>

#include "support/run.hpp"

namespace tarn::test {
namespace {

using nlohmann::json;

std::string table_of(const std::string& name) { return golden("columns/" + name + "/table"); }

/// In the zone of the goldens' writer, two hours ahead of UTC.
Outcome run_on(const std::string& command, const std::string& table,
               std::vector<std::string> words = {}) {
  words.insert(words.begin(),
               {"env", "TZ=XXX-2", TARN_PROGRAM, command, table, "--format", "json"});
  return run_from_root(words);
}

json rows_of(const std::string& table, const std::vector<std::string>& words) {
  const Outcome outcome = run_on("scan", table, words);
  if (outcome.status != 0) return outcome.err;
  json rows = json::parse(outcome.out).at("rows");
  std::sort(rows.begin(), rows.end(), [](auto& a, auto& b) { return a["id"] < b["id"]; });
  return rows;
}

std::vector<int> ids_where(const std::string& table, const std::string& where) {
  std::vector<int> ids;
  for (const json& row : rows_of(table, {"--select", "id", "--where", where})) {
    ids.push_back(row.at("id"));
  }
  return ids;
}

testing::AssertionResult is_refused(const Outcome& outcome, std::string_view words) {
  if (outcome.status == 1 && outcome.out.empty() && outcome.err.find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "exit " << outcome.status << ": " << outcome.err;
}

std::string copy_of(const std::string& name, const TempFolder& scratch) {
  std::filesystem::copy(table_of(name), scratch / name, std::filesystem::copy_options::recursive);
  return scratch / name;
}

class ColumnProgram : public testing::Test {
  void SetUp() override {
    if (TARN_HAS_PARQUET == 0) GTEST_SKIP() << "Arrow's Parquet library was not found";
  }
};

class EveryColumnTable : public ColumnProgram, public testing::WithParamInterface<std::string> {};

TEST_P(EveryColumnTable, HasTheRowsThatJavaReads) {
  const json java = json::parse(read_text(golden("columns/" + GetParam() + "/case.json")))["rows"];
  std::string columns;
  for (const auto& column : java.at(0).items()) {
    columns += (columns.empty() ? "" : ",") + column.key();
  }
  EXPECT_EQ(rows_of(table_of(GetParam()), {"--select", columns, "--where", "id < 10"}), java);
}

INSTANTIATE_TEST_SUITE_P(Parquet, EveryColumnTable,
                         testing::Values("members", "omitted", "shredded-variant", "shredded-map",
                                         "old-map-keys", "old-timestamp-widened"));

class EveryDataFormat : public ColumnProgram, public testing::WithParamInterface<std::string> {};

TEST_P(EveryDataFormat, TestsTheValuesAfterTheirCasts) {
  const std::string table = table_of(GetParam());
  EXPECT_EQ(ids_where(table, "digits > 9"), (std::vector{0, 3}));  // as text, "9" is the largest
  EXPECT_EQ(ids_where(table, "big = 705032704"), std::vector{0});
  EXPECT_EQ(ids_where(table, "price IS NULL"), (std::vector{1, 2, 3}));
  EXPECT_EQ(ids_where(table, "n.b IS NULL"), (std::vector{0, 1, 2}));
}

TEST_P(EveryDataFormat, NamesADamagedFile) {
  const TempFolder scratch;
  const std::string table = copy_of(GetParam(), scratch);
  for (const auto& file : std::filesystem::directory_iterator(table + "/bucket-0")) {
    ByteVector bytes = read_file(file.path());
    std::fill(bytes.end() - 24, bytes.end(), std::byte{0x7f});
    write_file(file.path(), bytes);
  }
  EXPECT_TRUE(is_refused(run_on("scan", table), "bucket-0/data-"));
}

std::vector<std::string> evolved_tables() {
#ifdef TARN_HAS_ORC
  return {"evolved-parquet", "evolved-avro", "evolved-orc"};
#else
  return {"evolved-parquet", "evolved-avro"};
#endif
}

INSTANTIATE_TEST_SUITE_P(Evolved, EveryColumnTable, testing::ValuesIn(evolved_tables()));
INSTANTIATE_TEST_SUITE_P(Evolved, EveryDataFormat, testing::ValuesIn(evolved_tables()));

TEST_F(ColumnProgram, FiltersWhatAWiderVarcharCuts) {
  // The file has "longer" in a VARCHAR(2), which is now a VARCHAR(4).
  EXPECT_EQ(ids_where(table_of("evolved-parquet"), "brief = 'long'"), std::vector{0});
  EXPECT_EQ(ids_where(table_of("evolved-parquet"), "brief = 'longer'"), std::vector<int>{});
}

TEST_F(ColumnProgram, FiltersMembersThatLieInSeveralFiles) {
  EXPECT_EQ(ids_where(table_of("members"), "n IS NULL"), (std::vector{3, 5, 6}));
  EXPECT_EQ(ids_where(table_of("members"), "n.first > 10 OR n.b = 'y'"), (std::vector{1, 2, 4}));
}

TEST_F(ColumnProgram, RefusesWhatItCannotDecodeByName) {
  EXPECT_TRUE(is_refused(run_on("scan", table_of("shredded-variant")), "shredded VARIANT"));
  EXPECT_TRUE(is_refused(run_on("scan", table_of("shredded-map")), "shared-shredding"));
  EXPECT_TRUE(is_refused(run_on("scan", table_of("omitted")), "BLOB"));
  // This row has no blob file.
  EXPECT_EQ(rows_of(table_of("omitted"), {"--select", "id,picture", "--where", "id = 2"}),
            json::parse(R"([{"id": 2, "picture": null}])"));
}

TEST_F(ColumnProgram, IndexesAVectorThatOtherFilesOmit) {
  const TempFolder scratch;
  const std::string table = copy_of("omitted", scratch);
  const Outcome built = run_on("maintain", table, {"--build", "v=ivf-flat"});
  ASSERT_EQ(built.status, 0) << built.err;
  const Outcome found = run_on("search", table, {"--column", "v", "--vector", "0,1"});
  ASSERT_EQ(found.status, 0) << found.err;
  const json hits = json::parse(found.out).at("hits");
  ASSERT_EQ(hits.size(), 2U);
  EXPECT_EQ(hits[0].at("row_id"), 1);
}

#ifdef TARN_HAS_ORC
TEST_F(ColumnProgram, NeverReadsAnOrcRowIndex) {
  const TempFolder scratch;
  const std::string table = copy_of("evolved-orc", scratch);
  for (const auto& file : std::filesystem::directory_iterator(table + "/bucket-0")) {
    ByteVector bytes = read_file(file.path());
    std::fill_n(bytes.begin() + 3, 100, std::byte{0});  // the indexes follow "ORC"
    write_file(file.path(), bytes);
  }
  EXPECT_EQ(ids_where(table, "flag > 0"), (std::vector{2, 3}));
}

TEST_F(ColumnProgram, SelectsRowsAcrossStripesAndBlocks) {
  // `id` is in an ORC file, and `text` in an Avro file. The ORC file's second stripe has no match.
  const TempFolder scratch;
  const std::string table = copy_of("long", scratch);
  for (const std::string index : {"id=btree", "text=btree"}) {
    const Outcome built = run_on("maintain", table, {"--build", index});
    ASSERT_EQ(built.status, 0) << built.err;
  }
  const std::vector<std::string> query{
      "--where", "id IN (3, 4, 4994, 11000, 11001, 11994) AND text = 'the same text 3'"};
  json expected;
  for (const int id : {3, 4994, 11000, 11994}) {
    expected.push_back({{"id", id}, {"text", "the same text 3"}});
  }
  EXPECT_EQ(rows_of(table, query), expected);
  EXPECT_EQ(rows_of(table_of("long"), query), expected);
  EXPECT_EQ(ids_where(table, "_ROW_ID = 11994"), std::vector{11994});
}
#endif

}  // namespace
}  // namespace tarn::test
