#include <set>

#include "key_table.hpp"

namespace tarn::test::key_plans {
namespace {

TEST(BucketFunctions, AgreeWithJava) {
  using detail::BucketFunction;
  const Json vectors = Json::parse(read_text(golden("key-plans/buckets.json"))).at("vectors");
  ASSERT_GT(vectors.size(), 100U);
  for (const Json& vector : vectors) {
    const Schema columns = ok(parse_schema(vector.at("schema").get<std::string>()));
    const BinaryRow row =
        ok(BinaryRow::of(Buffer::adopt(hex(vector.at("row_hex"))), columns.size()));
    std::vector<Datum> key;
    for (const Field& column : columns) key.push_back(*ok(row.datum(key.size(), column.type)));
    for (const auto& [name, function] : {std::pair{"default", BucketFunction::murmur},
                                         {"mod", BucketFunction::mod},
                                         {"hive", BucketFunction::hive}}) {
      const auto hash = detail::bucket_hash(function, columns, key);
      EXPECT_EQ(hash ? Json(detail::bucket_of(*hash, vector.at("buckets"))) : Json(),
                vector.at(name))
          << name << " of " << vector;
    }
  }
}

/// Each as its partition and its number.
std::set<std::pair<int, int>> buckets_in(const TablePlan& plan) {
  std::set<std::pair<int, int>> buckets;
  for (const PlannedSplit& planned : plan.splits)
    buckets.emplace(planned.split.partition.number<std::int32_t>(0), planned.split.bucket);
  return buckets;
}

TEST(BucketPruning, LeavesOneBucketInEachPartitionWhateverItsCount) {
  for (const char* name : {"fixed", "postponed", "first-row", "summed", "bucketed-append"}) {
    const KeyTable table(name);
    for (int id = 6; id < 14; ++id) {
      const std::string where = detail::concat("id = ", id);
      const TablePlan plan = table.plan(where);
      EXPECT_EQ(table.read(plan, where), table.true_rows(where)) << name << ": " << where;
      std::set<int> partitions;
      for (const auto& bucket : buckets_in(plan))
        EXPECT_TRUE(partitions.insert(bucket.first).second) << name << ": " << where;
      EXPECT_EQ(plan.pruned.by_row_ids, 0U);
    }
  }
}

TEST(BucketPruning, PairsEachKeyWithItsPartition) {
  const KeyTable table("bucketed-append");
  EXPECT_GT(table.plan("id IN (11, 12)").files_to_read, 2U);
  EXPECT_EQ(table.plan("(p = 0 AND id = 11) OR (p = 1 AND id = 12)").files_to_read, 2U);
}

TEST(BucketPruning, SkipsManifests) {
  // The last commit has one file, and statistics cannot skip a manifest.
  const KeyTable table("bucketed-append");
  std::set<std::uint64_t> skipped;
  for (int id = 38; id < 46; ++id) {
    auto planner = ok(
        TablePlanner::create(table.view, table.query(detail::concat("id = ", id)), table.context));
    while (ok(planner.next())) continue;
    skipped.insert(planner.summary().manifests_skipped);
    if (id == 41) {
      EXPECT_EQ(planner.summary().files_to_read, 1U);
    }
  }
  EXPECT_EQ(skipped, (std::set<std::uint64_t>{0, 1}));
}

TEST(BucketPruning, SkipsTheBlocksThatASidecarRulesOut) {
  LocalFileSystem disk;
  const Context context{.codecs = &all_codecs};
  const auto view = ok(SnapshotView::open(disk, golden("sidecars/bucket-blocks/table"), context));
  std::size_t skipped = 0;
  for (int id = 100; id < 104; ++id) {
    const Query query{.where = Column("id") == id};
    EXPECT_EQ(buckets_in(ok(plan_table(view, query, context))),
              (std::set<std::pair<int, int>>{{0, id % 3}, {1, id % 4}}));
    const auto bound = ok(detail::TableQuery::bind(view, query, context));
    ok(bound->select_buckets());
    skipped +=
        ok(detail::ManifestChooser(bound->manifests, bound->scope).run()).of_other_buckets.size();
  }
  EXPECT_GE(skipped, 2U);
}

TEST(BucketPruning, IsOffWhereAKeyMayLieElsewhere) {
  const auto prunes = [](const KeyTable& table, const std::string& where, Options overrides = {}) {
    return table.plan(where, std::move(overrides)).pruned.by_partition != 0;
  };
  const KeyTable table("bucketed-append");
  EXPECT_TRUE(prunes(table, "id BETWEEN 11 AND 12"));
  EXPECT_FALSE(prunes(table, "id = 11 OR v = 3"));
  EXPECT_FALSE(prunes(table, "id = 11 OR id IS NULL"));
  EXPECT_FALSE(prunes(table, "id = 11", {{"tarn.statistics.read.enabled", "false"}}));
  EXPECT_FALSE(prunes(KeyTable("cross-partition"), "id = 11"));

  CopiedTable copy("bucketed-append");
  copy.alter([](Json& schema) { schema["options"]["write-only"] = "true"; });
  EXPECT_TRUE(prunes(KeyTable("bucketed-append", copy.path()), "id = 11"));
  copy.alter([](Json& schema) { schema["fields"][1]["type"] = "STRING"; });
  EXPECT_FALSE(prunes(KeyTable("bucketed-append", copy.path()), "id = '11'"));
  copy.alter([](Json& schema) { schema["fields"][1]["type"] = "BIGINT"; });
  EXPECT_FALSE(prunes(KeyTable("bucketed-append", copy.path()), "id = 11"));
}

TEST(ScanBucket, IsObeyedByAPlanAndRefusedElsewhere) {
  const KeyTable table("fixed");
  const Options one{{"scan.bucket", "1"}};
  EXPECT_EQ(buckets_in(table.plan("", one)), (std::set<std::pair<int, int>>{{0, 1}, {1, 1}}));
  EXPECT_EQ(buckets_in(table.plan("", {{"scan.bucket", ""}})).size(), 5U);
  Query other = table.query("", one);
  other.buckets = {0, 2};
  EXPECT_TRUE(ok(plan_table(table.view, other, table.context)).splits.empty());
  EXPECT_TRUE(fails(plan_table(table.view, table.query("", {{"scan.bucket", "-1"}}), table.context),
                    ErrorCode::invalid_argument, "'scan.bucket'"));
  EXPECT_TRUE(fails(check_split_overrides({}, one), ErrorCode::unsupported, "'scan.bucket'"));
  const KeyTable append("bucketed-append");
  EXPECT_TRUE(
      fails(matching_rows(ok(TableView::latest(append.view.table())), {}, {.overrides = one}),
            ErrorCode::unsupported, "'scan.bucket'"));
}

}  // namespace
}  // namespace tarn::test::key_plans
