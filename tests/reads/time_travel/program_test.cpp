#include <string>
#include <vector>

#include <tarn/codec/all.hpp>

#include "reads/time_travel/history.hpp"
#include "support/run.hpp"

namespace tarn::test {
namespace {

/// `main` has commits of 1, 2 and 4 rows, a second apart, and `dev` one of 8. No data file exists,
/// since a count opens none.
class TravellingProgram : public testing::Test {
 protected:
  void SetUp() override {
    if (TARN_HAS_PARQUET == 0) GTEST_SKIP() << "Arrow's Parquet library was not found";
    for (const std::uint64_t rows : {1U, 2U, 4U}) {
      main.time_millis += 1000;
      main.commit({{main.new_file(rows)}});
    }
    main.tag("v1", 1);
    dev.commit({{dev.new_file(8)}});
  }

  Outcome run(const char* command, std::vector<std::string> words) const {
    words.insert(words.begin(), {TARN_PROGRAM, command, folder.path(), "--format", "json"});
    return run_from_root(words);
  }

  std::uint64_t count(std::vector<std::string> words) const {
    words.emplace_back("--count");
    const Outcome outcome = run("scan", std::move(words));
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    return nlohmann::json::parse(outcome.out).at("rows_matched");
  }

  static testing::AssertionResult ends(const Outcome& outcome, int status, std::string_view words) {
    if (outcome.status == status && outcome.err.find(words) != std::string::npos) {
      return testing::AssertionSuccess();
    }
    return testing::AssertionFailure() << "exit " << outcome.status << ": " << outcome.err;
  }

  TempFolder folder;
  LocalFileSystem files;
  TableWriter main{files, folder.path(), "id INT"};
  TableWriter dev = main.empty_branch("dev");
};

TEST_F(TravellingProgram, FlagsAndOptionsChooseTheRows) {
  EXPECT_EQ(count({}), 7);
  EXPECT_EQ(count({"--snapshot", "2"}), 3);
  EXPECT_EQ(count({"--tag", "v1"}), 1);
  EXPECT_EQ(count({"--as-of", "2999"}), 3);
  EXPECT_EQ(count({"--as-of", "1970-01-01 00:00:01Z"}), 1);
  EXPECT_EQ(count({"--branch", "dev", "--snapshot", "1"}), 8);
  EXPECT_EQ(count({"--option", "scan.primary-branch=dev"}), 8);
  main.set_options({{"scan.version", "v1"}});
  EXPECT_EQ(count({}), 1);
  EXPECT_EQ(count({"--snapshot", "2"}), 3);
  EXPECT_EQ(count({"--option", "scan.version="}), 7);
}

TEST_F(TravellingProgram, WhatCannotBeObeyedIsAnError) {
  EXPECT_TRUE(ends(run("scan", {"--tag", "v2"}), 1, "no tag 'v2'"));
  EXPECT_TRUE(ends(run("search", {"--column", "id", "--vector", "1", "--tag", "v2"}), 1, "no tag"));
  EXPECT_TRUE(ends(run("scan", {"--tag", ""}), 2, "--tag"));
  EXPECT_TRUE(ends(run("scan", {"--as-of", "noon"}), 2, "'noon'"));
  EXPECT_TRUE(ends(run("scan", {"--tag", "v1", "--snapshot", "1"}), 2, "excludes"));
  EXPECT_TRUE(ends(run("scan", {"--branch", "dev", "--option", "branch=b"}), 2, "contradicts"));
  EXPECT_TRUE(ends(run("scan", {"--option", "incremental-between=1,2"}), 1, "incremental-between"));
  EXPECT_TRUE(ends(run("scan", {"--split", "any", "--snapshot", "1"}), 1, "scan.snapshot-id"));
  EXPECT_TRUE(ends(run("maintain", {"--dry-run", "--option", "scan.version=1"}), 1, "version"));
  main.set_options({{"query-auth.enabled", "true"}});
  EXPECT_TRUE(ends(run("scan", {"--count"}), 1, "query-auth.enabled"));
  EXPECT_TRUE(ends(run("scan", {"--split", "any", "--option", "query-auth.enabled=false"}), 1,
                   "query-auth"));
}

TEST_F(TravellingProgram, MaintenanceCommitsToTheBranch) {
  dev.codecs = &all_codecs;
  for (const char* flag : {"--branch=dev", "--option=branch=dev"}) {
    const IndexEntry entry{.type = "btree", .file_name = "i", .global = GlobalIndexEntry{{0, 7}}};
    const std::int64_t indexed = dev.commit_indexes({entry});
    EXPECT_TRUE(ends(run("maintain", {"--drop", "id=btree", flag}), 0, ""));
    const TableView view = ok(TableView::latest(dev.table({.codecs = &all_codecs})));
    EXPECT_EQ(view.snapshot()->id, indexed + 1);
    EXPECT_TRUE(view.indexes().empty());
    EXPECT_EQ(main.view().snapshot()->id, 3);
  }
}

}  // namespace
}  // namespace tarn::test
