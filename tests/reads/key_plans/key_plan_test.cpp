#include <set>

#include <tarn/scan/vector_search.hpp>

#include "key_table.hpp"
#include "support/random.hpp"

namespace tarn::test::key_plans {
namespace {

std::multiset<Json> described(const TablePlan& plan) {
  std::multiset<Json> splits;
  for (const PlannedSplit& planned : plan.splits) {
    std::set<std::string> files;
    for (const DataFileMeta& file : planned.split.data_files) files.insert(file.file_name);
    splits.insert(Json{{"bucket", planned.split.bucket},
                       {"total_buckets", planned.split.total_buckets.value_or(0)},
                       {"raw_convertible", planned.split.raw_convertible},
                       {"files", files}});
  }
  return splits;
}

TEST(KeyPlan, HasJavasSplits) {
  for (const char* name : table_names) {
    const KeyTable table(name);
    const Json& splits = table.java.at("splits");
    const TablePlan plan = table.plan("");
    EXPECT_EQ(described(plan), std::multiset<Json>(splits.begin(), splits.end())) << name;
    EXPECT_EQ(table.read(plan, ""), table.true_rows("")) << name;
  }
}

TEST(KeyPlan, SelectsNoMoreFilesThanJava) {
  for (const std::string name : table_names) {
    const KeyTable table(name);
    for (const Json& query : table.java.at("queries")) {
      const std::string where = query.at("where");
      const TablePlan plan = table.plan(where);
      EXPECT_EQ(table.read(plan, where), table.true_rows(where)) << name << ": " << where;
      if (name == "summed" && where.find("v ") != where.npos) continue;
      EXPECT_LE(plan.files_to_read, query.at("java_files")) << name << ": " << where;
    }
  }
}

TEST(KeyPlan, FindsTheSumsThatJavaLoses) {
  const KeyTable table("summed");
  const Json& query = table.java.at("queries").at(5);
  const std::string where = query.at("where");
  EXPECT_EQ(query.at("java_rows"), 0);
  EXPECT_GT(table.read(table.plan(where), where).size(), 3U);
}

TEST(KeyPlan, GivesTheTrueRowsFromEitherKindOfView) {
  Random random(14);
  for (const char* name : table_names) {
    const KeyTable table(name);
    const TableView loaded = ok(TableView::latest(table.view.table()));
    for (int i = 0; i < 15; ++i) {
      const std::string where = random_filter(random, 2);
      SCOPED_TRACE(detail::concat(name, ": ", where));
      const TablePlan plan = table.plan(where);
      const TablePlan other = ok(plan_table(loaded, table.query(where), table.context));
      EXPECT_EQ(table.read(plan, where), table.true_rows(where));
      EXPECT_EQ(table.read(other, where), table.true_rows(where));
      EXPECT_EQ(described(plan), described(other));
      std::uint64_t selected = 0;
      for (const PlannedSplit& planned : plan.splits) {
        for (const FilePlan& file : planned.plan.files) selected += file.rows.count();
      }
      EXPECT_EQ(plan.pruned.selected(), selected);
    }
  }
}

TEST(KeyPlan, DropsASectionWithNoMatchThoughItsBucketHasOne) {
  const KeyTable table("fixed");
  const TablePlan plan = table.plan("v BETWEEN 200 AND 239");
  ASSERT_EQ(plan.files_to_read, 2U);
  for (const PlannedSplit& planned : plan.splits) EXPECT_FALSE(planned.plan.needs_merge);
}

TEST(KeyPlan, ReadsAnEarlierSnapshot) {
  KeyTable table("fixed");
  const SnapshotView first =
      ok(SnapshotView::open(table.view.table(), {{"scan.snapshot-id", "1"}}, table.context));
  const TablePlan plan = ok(plan_table(first, table.query("p = 1 AND id = 15"), table.context));
  ASSERT_EQ(plan.files_to_read, 1U);
  EXPECT_EQ(plan.splits[0].split.total_buckets, 2);
  EXPECT_EQ(table.plan("p = 1 AND id = 15").splits.at(0).split.total_buckets, 3);
}

std::uint64_t rows_awaiting_compaction(const KeyTable& table, Options overrides = {}) {
  auto planner =
      ok(TablePlanner::create(table.view, table.query("", std::move(overrides)), table.context));
  while (ok(planner.next())) continue;
  return planner.summary().rows_awaiting_compaction;
}

TEST(KeyPlan, CountsTheRowsThatAreNotVisible) {
  const std::string merge_on_read = "deletion-vectors.merge-on-read";
  EXPECT_EQ(rows_awaiting_compaction(KeyTable("fixed")), 0U);
  EXPECT_EQ(rows_awaiting_compaction(KeyTable("postponed")), 36U);
  EXPECT_EQ(rows_awaiting_compaction(KeyTable("first-row")), 28U);
  EXPECT_EQ(rows_awaiting_compaction(KeyTable("indexed")), 28U);
  EXPECT_EQ(rows_awaiting_compaction(KeyTable("indexed"), {{merge_on_read, "true"}}), 0U);
  EXPECT_EQ(rows_awaiting_compaction(KeyTable("summed"), {{merge_on_read, "false"}}), 8U);
}

TEST(KeyPlan, KeepsTheColumnsThatAMergeNeeds) {
  CopiedTable copy("fixed");
  copy.alter([](Json& schema) { schema["options"]["sequence.field"] = "v"; });
  const KeyTable table("fixed", copy.path());
  const auto columns_read = [&](const std::string& where) {
    Query query = table.query(where);
    query.columns = {"tag"};
    return ok(plan_table(table.view, query, table.context)).splits.at(0).plan.files[0].field_ids;
  };
  EXPECT_EQ(columns_read(""), (std::vector{1, 2, 3}));
  EXPECT_EQ(columns_read("id = 41"), (std::vector{1, 3})) << "one file has that key";
}

TEST(KeyPlan, RefusesWhatItCannotGetRight) {
  const auto refuses = [](const KeyTable& table, Options overrides, std::string_view words) {
    return fails(plan_table(table.view, table.query("", std::move(overrides)), table.context),
                 ErrorCode::unsupported, words);
  };
  const auto altered = [&](const char* name, const char* path, const char* value,
                           std::string_view words) {
    CopiedTable copy(name);
    copy.alter([&](Json& schema) { schema[Json::json_pointer(path)] = value; });
    return refuses(KeyTable(name, copy.path()), {}, words);
  };
  EXPECT_TRUE(refuses(KeyTable("postponed"), {{"postpone.merge-on-read", "true"}}, "postpone"));
  EXPECT_TRUE(refuses(KeyTable("fixed"), {{"merge-engine", "first-row"}}, "'merge-engine'"));
  EXPECT_TRUE(altered("postponed", "/options/bucket", "3", "no longer postpones"));
  EXPECT_TRUE(altered("fixed", "/options/pk-clustering-override", "true", "not sorted by key"));
  EXPECT_TRUE(altered("fixed", "/fields/1/type", "STRING NOT NULL", "types have changed"));

  const KeyTable table("indexed");
  const TableView loaded = ok(TableView::latest(table.view.table()));
  EXPECT_TRUE(fails(matching_rows(loaded, Column("v") == 1), ErrorCode::unsupported, "row ids"));
  EXPECT_TRUE(fails(search_vectors(loaded, "tags", {}, {}), ErrorCode::unsupported, "row ids"));
}

TEST(KeyPlan, FollowsARenamedKey) {
  CopiedTable copy("fixed");
  copy.alter([](Json& schema) { schema["fields"][1]["name"] = schema["primaryKeys"][1] = "k"; });
  EXPECT_EQ(described(KeyTable("fixed", copy.path()).plan("k = 15")),
            described(KeyTable("fixed").plan("id = 15")));
}

TEST(KeySections, JoinFilesThatShareAKey) {
  const auto span = [](std::optional<Datum> first, int last) {
    return detail::KeySpan{{first}, {Datum(last)}};
  };
  const detail::KeySpan files[] = {span(21, 30), span(10, 12),          span(5, 20),
                                   span(1, 5),   span(std::nullopt, 0), span(13, 20)};
  EXPECT_EQ(detail::sections_of(files),
            (std::vector<detail::Section>{{{4}}, {{3, 1, 5}, {2}}, {{0}}}));
}

}  // namespace
}  // namespace tarn::test::key_plans
