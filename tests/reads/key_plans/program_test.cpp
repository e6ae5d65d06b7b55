#include "key_table.hpp"
#include "support/run.hpp"

namespace tarn::test::key_plans {
namespace {

class KeyPlanProgram : public testing::Test {
 protected:
  void SetUp() override {
    if (TARN_HAS_PARQUET == 0) GTEST_SKIP() << "Arrow's Parquet library was not found";
  }

  Outcome run(const char* command, std::vector<std::string> words) const {
    words.insert(words.begin(), {TARN_PROGRAM, command, table.path(), "--format", "json"});
    return run_from_root(words);
  }

  Json explain(std::vector<std::string> words) const {
    words.emplace_back("--explain");
    const Outcome outcome = run("scan", std::move(words));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return Json::parse(outcome.out);
  }

  CopiedTable table{"indexed"};
  TempFolder scratch;
};

TEST_F(KeyPlanProgram, SavesSplitsThatItReadsBack) {
  const std::string folder = scratch / "new/";
  const Json planned = explain({"--where", "tag = 't2'", "--save-splits", folder});
  EXPECT_EQ(planned.at("rows_awaiting_compaction"), 28);
  std::vector<std::string> words;
  for (const std::string& name : names_in(folder))
    words.insert(words.end(), {"--split", folder + name});
  ASSERT_FALSE(words.empty());
  EXPECT_EQ(explain(words).at("rows_read"), planned.at("rows_read"));

  const Outcome again = run("scan", {"--explain", "--save-splits", folder});
  EXPECT_EQ(again.status, 2);
  EXPECT_NE(again.err.find("is not empty"), std::string::npos) << again.err;
}

TEST_F(KeyPlanProgram, MaintenanceLeavesTheIndexesAlone) {
  const std::vector<std::string> before = names_in(table.path() + "/snapshot");
  const Outcome outcome = run("maintain", {"--option", "global-index.btree.index-columns=v"});
  EXPECT_NE(outcome.err.find("primary key"), std::string::npos) << outcome.err;
  run("maintain", {});
  EXPECT_EQ(names_in(table.path() + "/snapshot"), before);
}

}  // namespace
}  // namespace tarn::test::key_plans
