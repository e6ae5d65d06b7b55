#include <tarn/split/decode.hpp>
#include <tarn/split/encode.hpp>

#include "maintenance/model_table.hpp"

namespace tarn::test {
namespace {

bool a_is_3(ModelTable::Row& row) { return row[0] == 3; }

TEST(TableScan, UnindexedRowsAreIncludedUnlessSomeoneSaysOtherwise) {
  MemoryFiles files;
  ModelTable model(files, declare_a());
  ok(maintain_after_commit(model.table(), model.append(100), model.host()));
  model.append(20);
  const RowSet hits = model.truth(a_is_3).within({0, 99});
  const RowSet with_tail = hits | RowSet::of_range({100, 119});
  const auto selected = [&](const TableScanOptions& options) {
    return ModelTable::scan(model.view(), "a = 3", options).selected;
  };
  EXPECT_EQ(selected({}), with_tail);
  EXPECT_EQ(selected({SearchMode::detail}), with_tail);
  EXPECT_EQ(selected({SearchMode::fast}), hits);
  EXPECT_EQ(selected({.overrides = {{"global-index.enabled", "false"}}}), RowSet::first_n(120));
  model.set_options({{"global-index.search-mode", "FAST"}});
  EXPECT_EQ(selected({}), hits);
  EXPECT_EQ(selected({SearchMode::full}), with_tail);
  EXPECT_EQ(selected({.overrides = {{"scalar-index.search-mode", "full"}}}), with_tail);

  const TablePlan plan = ModelTable::scan(model.view(), "a = 3", {SearchMode::full}).plan;
  EXPECT_EQ(plan.pruned, (PrunedRows{.total = 120, .by_row_ids = 100 - hits.count()}));
  EXPECT_EQ(plan.indexes, (std::vector<IndexUse>{{"a", 100, 20, 1, 0}}));
}

TEST(TableScan, FullAddsEveryIssuedIdAndDetailOnlyLiveOnes) {
  MemoryFiles files;
  ModelTable model(files, {});
  model.append(10);
  model.overwrite(10);
  const TableView view = model.view();
  const RowSet covered = RowSet::of_range({10, 14});
  EXPECT_EQ(ok(unindexed_rows(view, covered, SearchMode::fast)), RowSet());
  EXPECT_EQ(ok(unindexed_rows(view, covered, SearchMode::detail)), RowSet::of_range({15, 19}));
  EXPECT_EQ(ok(unindexed_rows(view, covered, SearchMode::full)), RowSet::first_n(20) - covered);
}

TEST(TableScan, NoHitIsAnEmptyPlanAndSoIsAnEmptyTable) {
  MemoryFiles files;
  ModelTable model(files, declare_a());
  EXPECT_TRUE(ModelTable::scan(model.view(), "a = 3").plan.splits.empty());
  ok(maintain_after_commit(model.table(), model.append(100), model.host()));
  EXPECT_TRUE(ModelTable::scan(model.view(), "a = 99").plan.splits.empty());
  EXPECT_EQ(ModelTable::scan(model.view(), "a = 99 OR b = 1").selected, RowSet::first_n(100));
}

TEST(TableScan, OpensOnlyTheIndexesOfTheWantedPartition) {
  MemoryFiles files;
  ModelTable model(files, declare_a(), "/t", true);
  for (const int part : {1, 2, 3}) model.append(50, part);
  ok(maintain(model.table(), model.host()));
  int opened = 0;
  HookedFiles counted(files, [&](const HookedFiles::Call& call) {
    opened += call.name == "open" && call.done && call.path.ends_with(".index") ? 1 : 0;
    return Status();
  });
  const TableView view = ok(TableView::latest(ok(Table::open(counted, "/t"))));
  const ModelTable::Scan found = ModelTable::scan(view, "p = 2 AND a = 3");
  EXPECT_EQ(found.unfiltered, model.truth(a_is_3).within({50, 99}));
  EXPECT_EQ(found.plan.pruned.by_partition, 100);
  EXPECT_EQ(found.plan.splits.at(0).split.bucket_path, "/t/p=2/bucket-0");
  EXPECT_EQ(opened, 1);
  EXPECT_EQ(ModelTable::scan(view, "p = 2 OR a = 3").selected,
            model.truth(a_is_3) | RowSet::of_range({50, 99}));
}

/// The rows of `a` that indexes answer for.
RowSet covered_rows(const ModelTable& model) {
  return ok(index_coverage(model.view(), model.schema().fields[0], "btree")).covered;
}

TEST(Coverage, AnUndatedEntryIsDatedByTheSnapshotsThatListIt) {
  MemoryFiles files;
  ModelTable model(files, {});
  for (int i = 0; i < 4; ++i) model.append(10);
  model.update("a", {0, 9});
  std::vector<IndexEntry> entries;
  for (const std::uint64_t first : {0U, 10U, 20U, 30U}) {
    entries.push_back(undated_index(model, {first, first + 9}));
  }
  model.commit_indexes(entries);
  model.update("a", {10, 19});
  model.update("b", {20, 29});
  model.update("a", {30, 39});
  const std::int64_t last = model.compact({30, 39});
  EXPECT_EQ(covered_rows(model), RowSet::first_n(10) | RowSet::of_range({20, 29}));
  // Without history, only values that were never rewritten are sure. One file is not proof of that:
  // the last range has one, from a compaction.
  model.expire_before(last);
  EXPECT_EQ(covered_rows(model), RowSet::of_range({20, 29}));
}

TEST(Coverage, AColumnsOwnSequenceNumberOutlivesACompaction) {
  MemoryFiles files;
  ModelTable model(files, declare_a());
  ok(maintain_after_commit(model.table(), model.append(10), model.host()));
  const std::int64_t update = model.update("b", {0, 9});
  model.compact({0, 9});
  EXPECT_EQ(covered_rows(model), RowSet::first_n(10));
  model.expire_before(model.commit({}));
  EXPECT_EQ(covered_rows(model), RowSet());
  const DataFileMeta merged = model.view().buckets()[0].files[0];
  DataFileMeta dated = merged;
  dated.level = 1;
  dated.write_cols_sequences = {{1, update, 1}};
  model.commit({{merged, {}, false}, {dated}});
  EXPECT_EQ(covered_rows(model), RowSet::first_n(10));
}

TEST(Coverage, WithoutDataEvolutionSequenceNumbersAreNotSnapshots) {
  MemoryFiles files;
  ModelTable model(files, declare_a({{"data-evolution.enabled", "false"}}));
  ok(maintain_after_commit(model.table(), model.append(10), model.host()));
  // As Java numbers the second file of one write.
  const DataFileMeta file = model.view().buckets()[0].files[0];
  DataFileMeta rolled = file;
  rolled.level = 1;
  rolled.min_sequence_number = 1000;
  rolled.max_sequence_number = 1009;
  model.commit({{file, {}, false}, {rolled}});
  EXPECT_EQ(covered_rows(model), RowSet::first_n(10));
}

TEST(Coverage, AnUndatedEntryDoesNotSurviveANewType) {
  MemoryFiles files;
  ModelTable model(files, {});
  model.append(10);
  model.commit_indexes({undated_index(model, {0, 9})});
  model.alter(
      [](TableSchema& schema) { schema.fields[0].type = types::integer().with_nullable(false); });
  EXPECT_EQ(covered_rows(model), RowSet::first_n(10));
  model.alter([](TableSchema& schema) { schema.fields[0].type = types::bigint(); });
  EXPECT_EQ(covered_rows(model), RowSet());
  model.append(10);
  model.commit_indexes({undated_index(model, {10, 19})});
  EXPECT_EQ(covered_rows(model), RowSet::of_range({10, 19}));
}

TEST(Coverage, UnknownColumnsTypesAndVersionsCoverNothing) {
  MemoryFiles files;
  ModelTable model(files, {});
  model.append(40);
  IndexEntry unknown_type = undated_index(model, {0, 9});
  unknown_type.type = "future";
  const IndexEntry unknown_version = undated_index(model, {10, 19});
  const IndexEntry sound = undated_index(model, {30, 39});
  model.commit_indexes({unknown_type, unknown_version, sound});
  const std::string path = model.table().index_path(unknown_version);
  const AnySource source = ok(files.open(path));
  const Buffer stored = ok(read_extent(source, {0, source.size()}, {}));
  ByteVector bytes(stored.bytes.begin(), stored.bytes.end());
  bytes[bytes.size() - 8] = std::byte{9};
  const RowSet expected = RowSet::first_n(30) | model.truth(a_is_3);
  ok(detail::write_whole_file(files, path, bytes, IfExists::replace));
  EXPECT_EQ(ModelTable::scan(model.view(), "a = 3").selected, expected);

  IndexEntry composite = undated_index(model, {20, 29});
  composite.global->extra_field_ids = {9};
  model.commit_indexes({composite});
  EXPECT_EQ(ModelTable::scan(model.view(), "a = 3").selected, expected);
  const MaintenanceReport report = ok(build_index(model.table(), "a", "btree", model.host()));
  EXPECT_EQ(ranges_of(report.added), (Ranges{{0, 9}, {20, 29}}));
  EXPECT_EQ(model.view().indexes().at(3), composite);

  // Damage is not taken for an absent index.
  ok(detail::write_whole_file(files, path, as_bytes("damaged"), IfExists::replace));
  EXPECT_TRUE(fails(plan_table(model.view(), Column("a") > 0), ErrorCode::corrupt,
                    unknown_version.file_name));
}

TEST(TableScan, SplitsArePackedAfterPruningAndCanTravel) {
  MemoryFiles files;
  ModelTable model(files, declare_a({{"source.split.target-size", "12 mb"}}));
  for (int i = 0; i < 7; ++i) model.append(40);
  model.update("b", {0, 39});
  ok(maintain(model.table(), model.host()));
  const ModelTable::Scan found = ModelTable::scan(model.view(), "a = 3");
  ASSERT_EQ(found.plan.splits.size(), 3);
  EXPECT_EQ(found.plan.files_to_read, 8);
  EXPECT_FALSE(found.plan.splits[0].split.raw_convertible);
  EXPECT_TRUE(found.plan.splits[1].split.raw_convertible);
  RowSet sent;
  for (const PlannedSplit& planned : found.plan.splits) {
    const Split copy = ok(decode_split(Buffer::adopt(ok(encode_split(planned.with_row_ranges())))));
    EXPECT_EQ(copy.data_files, planned.split.data_files);
    for (const RowRange range : *copy.row_ranges) sent.add_range(range);
  }
  EXPECT_EQ(sent, model.truth(a_is_3));
}

TEST(TableScan, ALargeBucketIsNotHeldToOneSplitsLimitsAndItsGroupsStayWhole) {
  MemoryFiles files;
  TableWriter writer(files, "/" + std::string(200, 't'), "a INT, b INT", {});
  constexpr std::uint64_t groups = 700;
  std::vector<TableWriter::Change> changes;
  for (std::uint64_t i = 0; i < groups; ++i) changes.push_back({writer.new_file(10)});
  writer.commit(std::exchange(changes, {}));
  for (const std::string column : {"a", "b"}) {
    for (std::uint64_t i = 0; i < groups; ++i) {
      changes.push_back({writer.new_file(10, 10 * i, {{column}})});
    }
    writer.commit(std::exchange(changes, {}));
  }
  Context context;
  context.limits.max_metadata_bytes = 200'000;  // the paths take twice that
  const TablePlan plan =
      ModelTable::scan(ok(TableView::latest(writer.table(context))), "a = 3").plan;
  EXPECT_EQ(plan.pruned.total, 10 * groups);
  EXPECT_EQ(plan.splits.size(), (groups + 31) / 32);  // 128 MiB a split, and 4 MiB a group
  std::uint64_t next_row = 0;
  for (const PlannedSplit& planned : plan.splits) {
    for (const GroupPlan& group : planned.plan.groups) {
      ASSERT_EQ(group.files.size(), 3);
      ASSERT_EQ(group.first_row_id, std::exchange(next_row, next_row + 10));
    }
  }
  EXPECT_EQ(next_row, 10 * groups);
}

TEST(TableScan, RefusesTablesWhoseRowsItWouldMiss) {
  MemoryFiles files;
  ModelTable model(files, {{"scan.fallback-branch", "old"}});
  EXPECT_TRUE(fails(plan_table(model.view(), {}), ErrorCode::unsupported, "fallback-branch"));
}

void random_write(ModelTable& model, Random& random) {
  const TableView view = model.view();
  const auto part = static_cast<std::int32_t>(random.below(3));
  const std::uint64_t choice = view.buckets().empty() ? 0 : random.below(10);
  if (choice < 4) return static_cast<void>(model.append(1 + random.below(25), part));
  const TableBucket& bucket = random.pick(view.buckets());
  if (choice < 7) {
    model.update(random.one_in(2) ? "a" : "b", random.pick(bucket.groups).rows);
  } else if (choice == 7) {
    model.compact(random.pick(bucket.live_ranges));
  } else if (choice == 8) {
    model.overwrite(1 + random.below(25), part);
  } else {
    model.expire_before(view.snapshot()->id);
  }
}

TEST(TableScan, NoHistoryLosesARow) {
  const std::pair<const char*, bool (*)(Row&)> queries[] = {
      {"a = 3", a_is_3},
      {"a > 4 AND b IS NULL", [](Row& r) { return r[0] > 4 && !r[1]; }},
      {"a = 1 OR b <> 2", [](Row& r) { return r[0] == 1 || (r[1] && r[1] != 2); }},
      {"(p = 1 AND a IN (1, 2)) OR b = 7",
       [](Row& r) { return (r[2] == 1 && (r[0] == 1 || r[0] == 2)) || r[1] == 7; }}};
  for (std::uint64_t seed = 1; seed <= 4; ++seed) {
    Random random(seed);
    MemoryFiles files;
    ModelTable model(files,
                     declare_a({{"global-index.bitmap.index-columns", "b"},
                                {"sorted-index.records-per-file", "40"},
                                {"global-index.num-sorted-run.compaction-trigger", "3"}}),
                     "/t", true);
    for (int step = 0; step < 25; ++step) {
      SCOPED_TRACE(detail::concat("seed ", seed, ", step ", step));
      random_write(model, random);
      if (random.one_in(8)) ok(build_index(model.table(), "a", "bitmap", model.host()));
      const TableView view = model.view();
      for (const auto& [where, test] : queries) {
        const ModelTable::Scan found = ModelTable::scan(view, where);
        const RowSet truth = model.truth(test);
        ASSERT_EQ(truth - found.selected, RowSet()) << where;
        ASSERT_EQ(found.unfiltered - truth, RowSet()) << where;
      }
      if (random.one_in(2)) continue;
      ok(maintain(model.table(), model.host()));
      ASSERT_TRUE(model.is_indexed("a"));
      ASSERT_TRUE(model.is_indexed("b"));
      ASSERT_FALSE(ok(maintain(model.table(), model.host())).snapshot_id);
    }
  }
}

}  // namespace
}  // namespace tarn::test
