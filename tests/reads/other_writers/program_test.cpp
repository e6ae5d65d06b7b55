#include <filesystem>

#include <nlohmann/json.hpp>

#include "support/run.hpp"

namespace tarn::test {
namespace {

using ListedIds = std::vector<int>;

nlohmann::json scan_other(const std::string& table, std::vector<std::string> words) {
  words.insert(words.begin(), {TARN_PROGRAM, "scan", "goldens/other-writers/" + table, "--select",
                               "id", "--format", "json"});
  const Outcome outcome = run_from_root(words);
  EXPECT_EQ(outcome.status, 0) << table << ": " << outcome.err;
  return nlohmann::json::parse(outcome.out);
}

ListedIds listed_ids(const nlohmann::json& report) {
  ListedIds ids;
  for (const auto& row : report.at("rows")) ids.push_back(row["id"]);
  std::sort(ids.begin(), ids.end());
  return ids;
}

TEST(OtherWritersProgram, GivesTheRowsThatWereWritten) {
  const struct {
    const char* table;
    const char* where;
    ListedIds ids;
  } cases[] = {
      {"two-writers", "x = '2026-03-02'", {1, 10}},
      {"local-zone", "x = '2026-01-01 20:00:00'", {1}},
      {"binary-key", "id >= 0", {0, 1}},
      {"pypaimon-keys", "b = TRUE", {0}},
      {"pypaimon-null-key", "x IS NULL", {0}},
      {"pypaimon-statistics", "wide = 0.05 AND micros > '2026-01-02 00:00:00'", {1}},
      {"zeros", "x = 0.0", {1, 4}},
  };
  for (const auto& [table, where, ids] : cases) {
    EXPECT_EQ(listed_ids(scan_other(table, {"--where", where})), ids) << table;
  }
  EXPECT_EQ(listed_ids(scan_other("pypaimon-statistics",
                                  {"--where", "millis = '2026-01-02 12:00:00'", "--option",
                                   "tarn.statistics.read.enabled=false"})),
            ListedIds{1});
}

TEST(OtherWritersProgram, ReportsAnIndexThatItCannotUse) {
  const auto unusable = scan_other("zeros", {"--where", "x > 1"})["global_indexes"][0]["unusable"];
  ASSERT_EQ(unusable.size(), 1U);
  EXPECT_EQ(unusable[0]["reason"], "its keys are out of order for the column's type");
}

TEST(OtherWritersProgram, ReadsEveryKindOfManifestInEveryFormat) {
  for (const std::string table : {"orc-manifests", "parquet-manifests"}) {
    const auto report = scan_other(table, {"--where", "id BETWEEN 2 AND 7"});
    EXPECT_EQ(listed_ids(report), (ListedIds{2, 4, 5, 6, 7})) << table;
    EXPECT_EQ(report["rows_read"], 5) << table;
    EXPECT_EQ(scan_other(table, {"--where", "day = 2"})["manifests_skipped"], 1) << table;
  }
}

TEST(OtherWritersProgram, NamesAManifestThatIsDamaged) {
  for (const std::string table : {"orc-manifests", "parquet-manifests"}) {
    const TempFolder copy;
    std::filesystem::copy(golden("other-writers/" + table), copy.path(),
                          std::filesystem::copy_options::recursive);
    for (const std::string& name : names_in(copy / "manifest")) {
      if (!name.starts_with("index-manifest")) continue;
      std::filesystem::resize_file(copy / ("manifest/" + name), 100);
    }
    const Outcome outcome = run_from_root({TARN_PROGRAM, "scan", copy.path()});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_NE(outcome.err.find("/manifest/index-manifest"), std::string::npos) << outcome.err;
  }
}

}  // namespace
}  // namespace tarn::test
