#include <tarn/split.hpp>
#include <tarn/table/commit.hpp>

#include "key_table.hpp"
#include "support/recording_files.hpp"

namespace tarn::test::key_plans {
namespace {

constexpr const char* indexed_tests[] = {"v = 105",
                                         "v IS NULL",
                                         "v NOT IN (3, 108, 211)",
                                         "tag = 't2'",
                                         "ARRAY_CONTAINS(tags, 5)",
                                         "v < 110 AND tag = 't2'",
                                         "v = 7 OR tag = 't4'"};

TEST(KeyIndexes, LeaveOnlyMatchesInTheFilesThatTheyCover) {
  const KeyTable table("indexed");
  for (const std::string where : indexed_tests) {
    const TablePlan plan = table.plan(where);
    EXPECT_EQ(table.read(plan, where), table.true_rows(where)) << where;
    EXPECT_GT(plan.pruned.by_row_ids, 0U) << where;
    for (const PlannedSplit& planned : plan.splits) {
      for (std::size_t i = 0; i < planned.plan.files.size(); ++i) {
        // A file that a compaction has only moved is in no payload.
        if (planned.split.data_files[i].file_source == FileSourceKind::append) continue;
        EXPECT_FALSE(planned.plan.files[i].needs_filter) << where;
      }
    }
  }
  const TablePlan plan = table.plan("tag = 't2'");
  ASSERT_EQ(plan.indexes.size(), 1U);
  EXPECT_EQ(plan.indexes[0].column, "tag");
  EXPECT_GE(plan.indexes[0].rows_covered, 50U);
  EXPECT_GT(plan.indexes[0].rows_unindexed, 0U);
}

TEST(KeyIndexes, FindSubstrings) {
  const KeyTable table("substrings");
  for (const std::string where : {"tag LIKE '%2%'", "tag LIKE '%4'", "tag = 't0'", "tag IS NULL"}) {
    const TablePlan plan = table.plan(where);
    EXPECT_EQ(table.read(plan, where), table.true_rows(where)) << where;
    EXPECT_GT(plan.pruned.by_row_ids, 30U) << where;
    EXPECT_TRUE(plan.indexes.at(0).unusable.empty()) << where;
  }
}

TEST(KeyIndexes, ReachAWorkerAsPositions) {
  KeyTable table("indexed");
  const std::string where = "tag = 't2'";
  const auto scanner = ok(SplitScanner::create(ok(table.view.table().schemas()), {}, table.disk));
  int indexed = 0;
  for (const PlannedSplit& planned : table.plan(where).splits) {
    const Split sent = ok(decode_split(ok(encode_split(planned.with_row_ranges()))));
    if (!sent.row_ranges) continue;
    ++indexed;
    EXPECT_FALSE(sent.raw_convertible);
    EXPECT_EQ(ok(scanner.plan(sent)).files.at(0).rows.ranges(),
              planned.plan.files[0].rows.ranges());
  }
  EXPECT_GT(indexed, 2);
  for (const PlannedSplit& planned : table.plan("").splits)
    EXPECT_EQ(planned.with_row_ranges(), planned.split);
}

TEST(KeyIndexes, ComeFromTheQuerysRegistry) {
  const KeyTable table("indexed");
  const std::string where = "v < 110 AND tag = 't2'";
  const auto rows_ruled_out = [&](const Query& query) {
    const TablePlan plan = ok(plan_table(table.view, query, table.context));
    EXPECT_EQ(table.read(plan, where), table.true_rows(where));
    return plan.pruned.by_row_ids;
  };
  Query query = table.query(where);
  const std::uint64_t by_both = rows_ruled_out(query);
  IndexKinds kinds;
  query.kinds = &kinds;
  EXPECT_EQ(rows_ruled_out(query), 0U);

  IndexKind own = *scalar_index_kinds().find("btree");
  std::string setting;
  own.open = [&, open = own.open](const IndexPayload& payload, const Context& context) {
    setting = payload.options.find("btree-index.block-size").value_or("");
    return open(payload, context);
  };
  kinds.add(own);
  query.options.overrides.set("fields.v.pk-btree.index.options", R"({"block-size": "1 kb"})");
  EXPECT_GT(rows_ruled_out(query), 0U);
  EXPECT_LT(rows_ruled_out(query), by_both);
  EXPECT_EQ(setting, "1 kb");

  EXPECT_EQ(rows_ruled_out(table.query(where, {{"global-index.enabled", "false"}})), 0U);
}

TEST(KeyIndexes, AreReadTogetherAndKeptInTheCache) {
  KeyTable table("indexed");
  RecordingFiles files(table.disk);
  BlockCache cache(1 << 20);
  const Context context{.codecs = &all_codecs, .cache = &cache, .reads = {.in_flight = 16}};
  const auto view = ok(SnapshotView::open(files, table.view.table().location(), context));
  const TablePlan plan = ok(plan_table(view, table.query("tag = 't2'"), context));
  ASSERT_GT(plan.indexes.at(0).files_current, 1U);
  const auto has_every_payload = [&](const std::vector<std::string>& batch) {
    return batch.size() == plan.indexes[0].files_current &&
           batch[0].find("/bucket-0/index-") != std::string::npos;
  };
  EXPECT_TRUE(std::any_of(files.batches.begin(), files.batches.end(), has_every_payload));
  const std::size_t requests = files.requests();
  EXPECT_EQ(ok(plan_table(view, table.query("tag = 't2'"), context)).pruned, plan.pruned);
  EXPECT_EQ(files.requests(), requests);
}

TEST(KeyIndexes, AreLeftToTheHostOverABudget) {
  const KeyTable table("indexed");
  IndexKind unknown_cost = *scalar_index_kinds().find("btree");
  unknown_cost.open = [](const IndexPayload&,
                         const Context&) -> Result<std::unique_ptr<IndexReader>> {
    struct Costly : IndexReader {
      Result<Match> query(const Filter&, const Context&) const override { return Match::exact({}); }
    };
    return std::make_unique<Costly>();
  };
  IndexKinds kinds;
  Query query = table.query("v < 110");
  query.kinds = &kinds.add(unknown_cost);
  const std::vector<Json> rows = table.true_rows("v < 110");
  EXPECT_NE(table.read(ok(plan_table(table.view, query, table.context)), "v < 110"), rows);
  query.lookup_budget = 10;
  EXPECT_EQ(table.read(ok(plan_table(table.view, query, table.context)), "v < 110"), rows);
}

TEST(KeyIndexes, CoverNothingIfTheirEntriesDisagreeWithTheFiles) {
  const std::string where = "v < 110";
  const auto plan_after = [&](const std::function<void(IndexEntry&)>& change) {
    const CopiedTable copy("indexed");
    const KeyTable before("indexed", copy.path());
    detail::IndexChanges changes{before.view.snapshot()->id, 0, {}, {}};
    for (const IndexEntry& entry : before.view.indexes()) {
      if (entry.type != "btree") continue;
      changes.retired.insert(entry.file_name);
      change(changes.added.emplace_back(entry));
      changes.added.back().file_name += "-missing";
    }
    ok(detail::IndexCommit(before.view.table(), changes, {}).run());
    const KeyTable after("indexed", copy.path());
    TablePlan plan = after.plan(where);
    EXPECT_EQ(after.read(plan, where), after.true_rows(where));
    EXPECT_EQ(plan.indexes.at(0).rows_covered, 0U);
    return plan.indexes[0].unusable.size();
  };
  EXPECT_EQ(plan_after([](IndexEntry& entry) { entry.global->source_meta->pop_back(); }), 2U);
  EXPECT_EQ(plan_after([](IndexEntry& entry) { entry.global->source_meta.reset(); }), 2U);
  EXPECT_EQ(plan_after([](IndexEntry& entry) { --entry.row_count; }), 2U);
  EXPECT_EQ(plan_after([](IndexEntry& entry) { ++entry.global->rows.last; }), 2U);
}

TEST(KeyIndexes, ThatAreDamagedOrMissingAreNamedAndTheirFilesScanned) {
  const std::string where = "v < 110";
  const CopiedTable copy("indexed");
  const KeyTable table("indexed", copy.path());
  for (const IndexEntry& entry : table.view.indexes()) {
    if (entry.type != "btree") continue;
    const auto partition = entry.partition.number<std::int32_t>(0);
    const std::string path =
        detail::concat(copy.path(), "/p=", partition, "/bucket-0/", entry.file_name);
    ASSERT_TRUE(std::filesystem::remove(path));
    if (partition == 0) write_file(path, ByteVector(entry.file_size));
  }
  const TablePlan plan = table.plan(where);
  EXPECT_EQ(table.read(plan, where), table.true_rows(where));
  EXPECT_EQ(plan.indexes.at(0).unusable.size(), 2U);
  EXPECT_EQ(plan.indexes[0].rows_covered, 0U);
}

TEST(PayloadSources, NumberRowsAcrossFiles) {
  const std::string head = "00000001 00000005 00000002";
  const std::string a = "0001 61 000000000000000a";
  const std::string b = "0001 62 0000000000000003";
  const auto sources = ok(detail::parse_payload_sources(hex(head + a + b)));
  EXPECT_EQ(sources.row_count, 13U);
  EXPECT_EQ(sources.find("b")->first_ordinal, 10U);
  EXPECT_EQ(sources.find("c"), nullptr);
  const std::pair<std::string, const char*> faults[] = {
      {head + b + a, "out of order"},
      {head + a + a, "out of order"},
      {head + a, "a count of 2"},
      {head + a + b + "00", "trailing"},
      {head + a + "0001 62 ffffffffffffffff", "too many rows"},
      {"00000001 00000000 00000000", "level 0"}};
  for (const auto& [digits, words] : faults) {
    EXPECT_TRUE(fails(detail::parse_payload_sources(hex(digits)), ErrorCode::corrupt, words));
  }
  EXPECT_TRUE(fails(detail::parse_payload_sources(detail::encode_source_meta(1)),
                    ErrorCode::unsupported, "version"));
}

}  // namespace
}  // namespace tarn::test::key_plans
