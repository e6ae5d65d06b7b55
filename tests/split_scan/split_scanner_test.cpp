#include <thread>

#include "split_scan/scan_goldens.hpp"

namespace tarn::test {
namespace {

TEST(SplitScanner, NeverLosesARowAndIsExactWhereItSaysSo) {
  for (const std::string name : scan_tables) {
    ScanGolden table(name);
    const auto answers = scan_answers(name);
    std::map<std::string, std::vector<std::uint64_t>> ids_in_file;
    for (const auto& file : answers["files"]) {
      auto& ids = ids_in_file[file["name"]];
      for (const auto& range : file["ids"]) {
        for (std::uint64_t id = range[0]; id <= range[1]; ++id) ids.push_back(id);
      }
    }
    PrunedRows pruned;
    for (const auto& query : answers["queries"]) {
      SCOPED_TRACE(name + ": " + query["where"].get<std::string>());
      RowSet selected;
      RowSet promised;
      std::uint64_t count = 0;
      for (std::size_t s = 0; s < table.splits.size(); ++s) {
        const SplitPlan plan = table.plan(query["where"], s);
        pruned += plan.pruned;
        count += plan.pruned.selected();
        for (const GroupPlan& group : plan.groups) {
          const std::size_t first = group.files[0];
          const auto& ids = ids_in_file.at(table.splits[s].data_files[first].file_name);
          std::vector<std::uint64_t> rows = group.rows.to_row_set().to_vector();
          for (std::uint64_t& row : rows) row = ids.at(row);
          selected.add_many(rows);
          if (!plan.files[first].needs_filter) promised.add_many(rows);
        }
      }
      const RowSet truth = ids_of_answer(query);
      EXPECT_EQ(truth - selected, RowSet());
      EXPECT_EQ(promised - truth, RowSet());
      EXPECT_EQ(count, selected.count());
    }
    EXPECT_GT(pruned.by_statistics, 0U) << name;
    EXPECT_EQ(pruned.by_file_indexes > 0 && pruned.by_deletions > 0, name != "types") << name;
  }
}

std::vector<bool> filter_needs(const SplitPlan& plan) {
  std::vector<bool> needs;
  for (const GroupPlan& group : plan.groups)
    needs.push_back(plan.files[group.files[0]].needs_filter);
  return needs;
}

TEST(SplitScanner, WhatMetadataSettlesCostsNoRead) {
  ScanGolden orders("orders");
  EXPECT_EQ(orders.plan("region = 'us' AND status = 'paid'").pruned.by_partition, 1200U);
  EXPECT_EQ(orders.plan("region IS NOT NULL", 1).pruned.by_partition, 10U);
  EXPECT_EQ(orders.plan("id > 5000 OR status = 'zzz'").pruned.by_statistics, 1200U);
  EXPECT_EQ(orders.counters.files_opened, 0U);

  // Four vectors, one file, one read; and no index, since the statistics prove the predicate.
  const SplitPlan all = orders.plan("region = 'eu' AND (id >= 0 OR status = 'paid')");
  EXPECT_EQ(filter_needs(all), std::vector(4, false));
  EXPECT_EQ(all.pruned.by_deletions, 37U + 145 + 35 + 1);
  EXPECT_EQ(orders.counters.files_opened, 1U);
  EXPECT_EQ(orders.counters.reads, 1U);
}

TEST(SplitScanner, SaysForEachFileWhetherTheFilterIsStillNeeded) {
  ScanGolden orders("orders");
  EXPECT_EQ(filter_needs(orders.plan("status = 'returned' AND id < 600")),
            (std::vector{false, true, false, false}));
  EXPECT_TRUE(orders.plan("customer = 'c6'").files[0].needs_filter);  // a Bloom filter

  orders.schemas.back().options.set("file-index.read.enabled", "false");
  EXPECT_EQ(orders.plan("status = 'returned'").pruned.by_file_indexes, 0U);
  orders.options.use_file_indexes = true;
  EXPECT_GT(orders.plan("status = 'returned'").pruned.by_file_indexes, 1000U);
}

TEST(SplitScanner, AnEmbeddedIndexWinsAndOnlyALaterVersionIsPassedOver) {
  ScanGolden orders("orders");
  DataFileMeta& file = orders.splits[1].data_files[0];
  file.extra_files = {"absent.index"};
  EXPECT_FALSE(orders.plan("status = 'paid'", 1).files[0].needs_filter);
  (*file.embedded_index)[11] = std::byte{99};
  EXPECT_TRUE(orders.plan("status = 'paid'", 1).files[0].needs_filter);
  file.embedded_index->resize(5);
  EXPECT_TRUE(fails(orders.try_plan("status = 'paid'", 1), ErrorCode::corrupt, file.file_name));
  file.embedded_index.reset();
  EXPECT_TRUE(fails(orders.try_plan("status = 'paid'", 1), ErrorCode::not_found, "absent.index"));
}

TEST(SplitScanner, FollowsFieldIdsAcrossSchemas) {
  ScanGolden altered("altered");
  const auto old_file = [&](const char* where) { return altered.plan(where).files[0]; };
  EXPECT_EQ(old_file("").field_ids, (std::vector{0, 2, 3, 4}));
  // The old file's index is under the name `a`, which now means another column.
  EXPECT_TRUE(old_file("a = 1").rows.empty());
  EXPECT_EQ(old_file("a IS NULL AND gone IS NULL").rows.count(), 88U);
  EXPECT_FALSE(old_file("b = 1").rows.empty() || old_file("b = 1").needs_filter);
  // A wider integer keeps its statistics and its index. Another scale does not.
  EXPECT_TRUE(old_file("n = 4294967296").rows.empty());
  EXPECT_EQ(old_file("price > 99").rows.count(), 88U);

  altered.schemas.erase(altered.schemas.begin());
  EXPECT_TRUE(fails(altered.try_plan(""), ErrorCode::not_found, "schema 0"));
}

TEST(SplitScanner, TakesEachColumnFromItsNewestFile) {
  ScanGolden patched("patched");
  for (int order = 0; order < 2; ++order) {
    const auto place = [&](std::size_t i) { return order == 0 ? i : 4 - i; };
    const SplitPlan plan = patched.plan("c = 21 AND tag = 'red'");
    ASSERT_EQ(plan.groups.size(), 2U);
    EXPECT_EQ(plan.groups[0].files, (std::vector{place(2), place(1), place(0)}));
    EXPECT_EQ(plan.files[place(2)].field_ids, std::vector{1});
    EXPECT_TRUE(plan.files[place(1)].field_ids.empty());
    EXPECT_EQ(plan.files[place(0)].field_ids, (std::vector{0, 2}));
    EXPECT_FALSE(plan.groups[0].rows.empty() || plan.files[place(0)].needs_filter);
    for (const std::size_t i : plan.groups[0].files) {
      EXPECT_EQ(plan.files[i].rows.ranges(), plan.groups[0].rows.ranges());
    }
    EXPECT_TRUE(patched.plan("c < 20").groups[0].rows.empty());
    EXPECT_EQ(patched.plan("").pruned.by_deletions, 35U);
    Split& split = patched.splits[0];
    std::reverse(split.data_files.begin(), split.data_files.end());
    std::reverse(split.deletion_files->begin(), split.deletion_files->end());
  }
}

TEST(SplitScanner, GivesABlobFileItsOwnPartOfTheGroup) {
  ScanGolden patched("patched");
  DataFileMeta& blob = patched.splits[0].data_files[2];
  blob.first_row_id = 10;
  blob.row_count = 10;
  EXPECT_TRUE(fails(patched.try_plan(""), ErrorCode::unsupported, "only some of the rows"));
  blob.file_name = "part.blob";
  const SplitPlan plan = patched.plan("c = 77");
  EXPECT_TRUE(plan.files[2].needs_filter);
  EXPECT_EQ(plan.files[2].rows.ranges(), (std::vector<RowRange>{{0, 3}, {5, 9}}));  // 14 is deleted
}

TEST(SplitScanner, AppliesRowRangesAndKeepsTheirScores) {
  ScanGolden patched("patched");
  Split& split = patched.splits[0];
  split.row_ranges = {{399, 401}, {0, 2}, {9000, 9000}};
  split.scores = {1, 2, 3, 4, 5, 6, 7};
  const SplitPlan plan = patched.plan("");
  EXPECT_EQ(plan.groups[0].rows.to_row_set(), (RowSet{0, 2, 399}));
  EXPECT_EQ(plan.groups[0].scores, (std::vector<float>{4, 6, 1}));
  EXPECT_EQ(plan.groups[1].rows.to_row_set(), (RowSet{0, 1}));
  EXPECT_EQ(plan.groups[1].scores, (std::vector<float>{2, 3}));
  EXPECT_EQ(plan.pruned, (PrunedRows{.total = 450, .by_row_ids = 444, .by_deletions = 1}));

  split.scores->pop_back();
  EXPECT_TRUE(fails(patched.try_plan(""), ErrorCode::corrupt, "6 scores"));
  split.scores.reset();
  split.row_ranges->clear();
  EXPECT_EQ(patched.plan("").pruned.selected(), 0U);
  split.row_ranges = {{0, max_row_id}, {5, 6}};
  EXPECT_EQ(patched.plan("").pruned.by_row_ids, 0U);
}

TEST(SplitScanner, TrustsAnExactAnswerByRowId) {
  ScanGolden patched("patched");
  const SplitPlan exact = ok(patched.try_plan("id <> 7", 0, Match::exact({1, 2, 449})));
  EXPECT_EQ(exact.groups[0].rows.to_row_set(), RowSet{2});
  EXPECT_EQ(exact.groups[1].rows.to_row_set(), RowSet{49});
  EXPECT_FALSE(exact.files[0].needs_filter);
  EXPECT_TRUE(ok(patched.try_plan("id <> 7", 0, Match::superset({2}))).files[0].needs_filter);

  // These files have no row ids for the answer to apply to.
  const SplitPlan without = ok(ScanGolden("orders").try_plan("id <> 7", 0, Match::exact({2})));
  EXPECT_EQ(without.pruned.by_row_ids, 0U);
  EXPECT_TRUE(without.files[0].needs_filter);
}

TEST(SplitScanner, FiltersFilesThatMustBeMergedByKeyAlone) {
  ScanGolden unmerged("unmerged");
  const SplitPlan by_value = unmerged.plan("tier = 'gold' AND balance > 5000");
  EXPECT_TRUE(by_value.needs_merge);
  EXPECT_EQ(by_value.pruned.selected(), 320U);
  const SplitPlan by_key = unmerged.plan("id = 7 AND tier = 'none'");
  EXPECT_EQ(by_key.pruned.selected(), 2U);
  EXPECT_EQ(filter_needs(by_key), std::vector(2, true));

  ScanGolden accounts("accounts");
  EXPECT_FALSE(accounts.plan("").needs_merge);
  accounts.splits[0].data_files[0].delete_row_count.reset();
  EXPECT_TRUE(accounts.plan("").needs_merge);
}

TEST(SplitScanner, RangesOfAKeyedTableArePositions) {
  ScanGolden accounts("accounts");
  Split& split = accounts.splits[0];
  split.row_ranges = {{6, 8}};
  EXPECT_TRUE(fails(accounts.try_plan(""), ErrorCode::corrupt, "one data file"));
  split.data_files.pop_back();
  split.deletion_files->pop_back();
  split.raw_convertible = false;
  EXPECT_FALSE(accounts.plan("").needs_merge);
  EXPECT_EQ(accounts.plan("").files[0].rows.to_row_set(), (RowSet{6, 8}));
  split.row_ranges = {{6, 300}};
  EXPECT_TRUE(fails(accounts.try_plan(""), ErrorCode::corrupt, "outside its file"));
}

TEST(SplitScanner, RefusesWhatItCannotAnswer) {
  const auto changed = [](auto change) {
    ScanGolden orders("orders");
    change(orders.splits[0]);
    return orders.try_plan("");
  };
  constexpr auto unsupported = ErrorCode::unsupported;
  EXPECT_TRUE(fails(changed([](Split& s) { s.is_streaming = true; }), unsupported, "streaming"));
  EXPECT_TRUE(fails(changed([](Split& s) { s.is_fallback = true; }), unsupported, "fallback"));
  EXPECT_TRUE(
      fails(changed([](Split& s) { s.row_ranges = {{0, 1}}; }), unsupported, "first row id"));
  EXPECT_TRUE(
      fails(changed([](Split& s) { s.partition = {}; }), ErrorCode::invalid_argument, "partition"));
  EXPECT_TRUE(fails(changed([](Split& s) { s.data_files[0].row_count = 3; }), ErrorCode::corrupt,
                    "deletes row"));
  EXPECT_TRUE(fails(changed([](Split& s) { s.data_files[0].first_row_id = max_row_id; }),
                    ErrorCode::corrupt, "row ids"));
  const auto vast = [](Split& s) {
    s.data_files[0].first_row_id = 0;
    s.data_files[0].row_count = max_row_id;
    s.row_ranges = {{1, max_row_id}};
  };
  EXPECT_TRUE(fails(changed(vast), ErrorCode::limit, "max_metadata_bytes"));

  const auto long_paths = [](Split& s) {
    s.bucket_path.assign(65535, 'p');
    s.data_files.resize(1025);
    s.deletion_files.reset();
  };
  EXPECT_TRUE(fails(changed(long_paths), ErrorCode::limit, "the split's paths"));

  ScanGolden branch("orders");
  branch.options.fallback_branch = true;
  EXPECT_TRUE(fails(branch.try_plan(""), unsupported, "not from the table's fallback"));
  branch.splits[0].fallback_frames = {false, true};
  EXPECT_TRUE(branch.try_plan("").ok());
}

TEST(SplitScanner, ThreadsShareAScanner) {
  ScanGolden orders("orders");
  const auto scanner =
      ok(SplitScanner::create(orders.schemas, Column("status") == "returned", orders.files));
  const PrunedRows alone = ok(scanner.plan(orders.splits[0])).pruned;
  const auto work = [&] {
    for (int i = 0; i < 10; ++i) EXPECT_EQ(ok(scanner.plan(orders.splits[0])).pruned, alone);
  };
  std::thread other(work);
  work();
  other.join();
}

TEST(Bounds, AllowForWhatWritersLeaveOut) {
  const auto judge = [](const char* column, const char* where, ColumnBounds bounds) {
    const Schema schema = ok(parse_schema(column));
    const Filter filter = ok(bind_predicate(ok(parse_predicate(where, schema)), schema));
    return judge_bounds(filter.values, schema[0].type, bounds);
  };
  using enum Verdict;
  EXPECT_EQ(judge("c INT", "c > 0", {9, 0, 1, 5}), all);
  EXPECT_EQ(judge("c INT", "c > 0", {9, 1, 1, 5}), maybe);
  EXPECT_EQ(judge("c INT", "c > 0", {9, std::nullopt, 1, 5}), maybe);
  EXPECT_EQ(judge("c INT", "c > 5", {9, std::nullopt, 1, 5}), none);
  EXPECT_EQ(judge("c INT", "c > 5", {9, 0, 5, 1}), maybe);
  EXPECT_EQ(judge("c INT", "c <> 5", {9, 9}), none);
  EXPECT_EQ(judge("c INT", "c IS NULL", {9}), maybe);
  EXPECT_EQ(judge("c STRING", "c LIKE '%a'", {9, 0, "a", "ba"}), maybe);
  EXPECT_EQ(judge("c BYTES", "c = X'80'", {9, 0, "\x01", "\x02"}), maybe);

  const ColumnBounds floats{9, 0, Datum::of_double(0.0), Datum::of_double(2.0)};
  EXPECT_EQ(judge("c DOUBLE", "c > 5", floats), maybe);  // NaN
  EXPECT_EQ(judge("c DOUBLE", "c < 5", floats), maybe);
  EXPECT_EQ(judge("c DOUBLE", "c = -0.0", floats), maybe);
  EXPECT_EQ(judge("c DOUBLE", "c = 5", floats), none);

  EXPECT_EQ(judge("c TIMESTAMP(6)", "c = '1970-01-01 00:00:00.0005'", {9, 0, 0, 0}), maybe);
  EXPECT_EQ(judge("c TIMESTAMP(6)", "c = '1970-01-01 00:00:00.001'", {9, 0, 0, 0}), none);
}

}  // namespace
}  // namespace tarn::test
