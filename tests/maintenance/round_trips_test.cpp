// What planning asks of an object store.

#include <atomic>
#include <latch>

#include <tarn/file_index/data_file_index_writer.hpp>
#include <tarn/meta/deletion_vector.hpp>

#include "maintenance/keyed_table.hpp"
#include "support/threads.hpp"

namespace tarn::test {
namespace {

/// 1,000 files in 20 manifests and 50 partitions, with 100 shards of `k`.
class RoundTrips : public testing::Test {
 protected:
  RoundTrips() {
    for (std::int32_t commit = 0; commit < 20; ++commit) table.append(commit % 10 * 5, 5, 10, 20);
    table.index();
  }

  /// From nothing.
  Planned plan(const Predicate& where) {
    const Context context{.counters = &counters, .reads = {.in_flight = 32}};
    Planned planned = plan_where(ok(SnapshotView::open(store, "/t", context)), where, context);
    EXPECT_EQ(counters.round_trips, store.batches.size());
    EXPECT_EQ(counters.requests, store.requests());
    EXPECT_LE(store.largest_batch(), 32);
    EXPECT_TRUE(store.opened.empty());
    return planned;
  }

  MemoryFiles files;
  KeyedTable table{files, {{"global-index.btree.index-columns", "k"}}};
  RecordingFiles store{files};
  Counters counters;
  const Predicate point = Column("k") == KeyedTable::k_of(12'345);
};

TEST_F(RoundTrips, APointQueryReadsOneManifest) {
  const Planned found = plan(point);
  EXPECT_EQ(found.unfiltered, RowSet{12'345});
  EXPECT_LE(counters.round_trips, 11);
  EXPECT_GT(store.requests("/index/"), 180);
  EXPECT_EQ(found.summary.manifests_read, 1);
  EXPECT_EQ(found.summary.manifests_skipped, 19);
  EXPECT_EQ(found.summary.files_in_table, 1000);
  EXPECT_EQ(found.summary.pruned, (PrunedRows{.total = 20'000, .by_row_ids = 19'999}));
  EXPECT_EQ(found.summary.indexes, (std::vector<IndexUse>{{"k", 20'000, 0, 100, 0}}));
}

TEST_F(RoundTrips, APartitionLeavesItsOwnShardsAndManifests) {
  const Planned found = plan(Column("p") == 11 && point);
  EXPECT_EQ(found.unfiltered, RowSet{12'345});
  EXPECT_EQ(counters.round_trips, 6);
  EXPECT_EQ(store.requests("/index/"), 4);
  EXPECT_EQ(found.summary.manifests_read, 1);
  EXPECT_EQ(found.summary.pruned,
            (PrunedRows{.total = 20'000, .by_partition = 19'600, .by_row_ids = 399}));
}

TEST_F(RoundTrips, TheIndexesSnapshotVouchesForItsManifestsAtNoFurtherTrip) {
  for (int i = 0; i < 3; ++i) table.append(0, 1, 1, 10);
  const Planned found = plan(point);
  EXPECT_EQ(found.selected, RowSet{12'345} | RowSet::of_range({20'000, 20'029}));
  EXPECT_LE(counters.round_trips, 11);
  EXPECT_EQ(found.summary.manifests_read, 4);
}

TEST_F(RoundTrips, WithoutThatSnapshotEveryManifestIsReadBesideTheShards) {
  table.append(0, 1, 1, 10);
  table.expire_before(22);
  const Planned found = plan(point);
  EXPECT_EQ(found.unfiltered, RowSet{12'345});
  EXPECT_EQ(found.summary.manifests_read, 21);
  EXPECT_LE(counters.round_trips, 12);
}

TEST_F(RoundTrips, AnOverwriteFarFromTheHitIsNotSkipped) {
  table.commit({{table.new_file(20, 40, {{"k"}}), TableWriter::partition(0)}});
  table.commit({{table.new_file(20, 240, {{"j"}}), TableWriter::partition(1)}});
  const Planned found = plan(point);
  EXPECT_EQ(found.selected, RowSet{12'345} | RowSet::first_n(200));
  EXPECT_EQ(found.summary.indexes.at(0).files_outdated, 1);
}

TEST_F(RoundTrips, AnExecutorHasRequestsInFlightTogetherAndSizesReachOpen) {
  struct Meeting final : FileSystem {
    explicit Meeting(FileSystem& inner) : files(inner) {}
    Result<AnySource> open(const std::string& path) override { return files.open(path); }
    Result<AnySource> open_file(const FileRef& file) override {
      if (file.path.ends_with(".index") && arrivals++ < 8) first_batch.arrive_and_wait();
      TARN_TRY(AnySource source, files.open(file.path));
      sized += file.size == source.size() ? 1 : 0;
      return source;
    }
    FileSystem& files;
    std::latch first_batch{8};  // it opens only if eight threads are here at once
    std::atomic<int> arrivals = 0;
    std::atomic<int> sized = 0;
  } meeting(files);
  Threads threads;
  const SnapshotView view = ok(SnapshotView::open(files, "/t"));
  const Context context{.reads = {.in_flight = 8, .executor = &threads.executor},
                        .files = &meeting};
  EXPECT_EQ(plan_where(view, point, context).unfiltered, RowSet{12'345});
  EXPECT_EQ(meeting.sized, meeting.arrivals + 1);  // the shards and the manifest
}

TEST(Requests, EveryFailedOneFailsThePlanForGood) {
  MemoryFiles files;
  KeyedTable table(files, {{"global-index.btree.index-columns", "k"}});
  for (std::int32_t commit = 0; commit < 6; ++commit) table.append(0, 1, 2, 100);
  table.index();
  table.commit({{table.new_file(100, 0, {{"j"}}), TableWriter::partition(0)}});
  const Query query{.where = Column("k") < 300'000};
  const RowSet whole = ok(plan_all(ok(SnapshotView::open(files, "/t")), query)).selected;
  for (const std::uint32_t in_flight : {1U, 4U}) {
    int failing = 0;
    for (bool failed = true; failed; ++failing) {
      const SnapshotView view = ok(SnapshotView::open(files, "/t"));
      int calls = 0;
      HookedFiles faulty(files, [&](const HookedFiles::Call& call) {
        return call.done && calls++ == failing ? Status(Error(ErrorCode::io, "dropped", 7))
                                               : Status();
      });
      auto planner = ok(TablePlanner::create(
          view, query, {.reads = {.window = 1 << 20, .in_flight = in_flight}, .files = &faulty}));
      auto next = planner.next();
      while (next && *next) next = planner.next();
      failed = calls > failing;
      ASSERT_EQ(next.ok(), !failed) << failing;
      if (!failed) break;
      EXPECT_EQ(next.error().host_code(), 7);
      EXPECT_TRUE(fails(planner.next(), ErrorCode::io, "dropped"));
      ASSERT_EQ(ok(plan_all(view, query)).selected, whole);
    }
    EXPECT_GT(failing, 20);
  }
}

TEST(Requests, AHundredIndexFilesAndTheirDeletionsShareRoundTrips) {
  constexpr std::uint64_t rows = 12'000;
  const TableSchema schema{0, ok(parse_schema("c INT"))};
  std::vector<std::optional<Datum>> cells;
  for (std::uint64_t row = 0; row < rows; ++row) cells.emplace_back(row * 7 % 6000);
  for (const std::string type : {"bloom-filter", "bitmap", "range-bitmap", "bsi"}) {
    SCOPED_TRACE(type);
    auto writer = ok(DataFileIndexWriter::create(schema.fields, {.indexes = {{"c", type}}}));
    ok(writer.add_column("c", cells));
    MemorySink index;
    ok(writer.write_to(index));
    MemorySink vectors;
    auto deletions = ok(DeletionFileWriter<MemorySink>::create(vectors, "/deletions",
                                                               DeletionVectorKind::bitmap32));
    MemoryFiles files;
    Split split{.bucket_path = "/b", .deletion_files = {{}}};
    split.deletion_files->clear();
    for (int i = 0; i < 100; ++i) {
      const std::string name = std::to_string(i);
      split.data_files.push_back(
          {.file_name = name, .row_count = rows, .extra_files = {name + ".index"}});
      split.deletion_files->emplace_back(ok(deletions.add({1})));
      ok(detail::write_whole_file(files, "/b/" + name + ".index", index.bytes(), IfExists::fail));
    }
    ok(detail::write_whole_file(files, "/deletions", vectors.bytes(), IfExists::fail));

    const auto scanner = ok(SplitScanner::create({schema}, Column("c") == 7, files));
    const PrunedRows in_turn = ok(scanner.plan(split)).pruned;
    EXPECT_EQ(in_turn.selected(), type == "bloom-filter" ? 100 * (rows - 1) : 100);
    BlockCache cache(256 << 20);
    Counters first;
    Counters second;
    for (Counters* counters : {&first, &second}) {
      const Context context{.cache = &cache, .counters = counters, .reads = {.in_flight = 32}};
      EXPECT_EQ(ok(scanner.plan(split, Match::unknown(), context)).pruned, in_turn);
    }
    EXPECT_LE(first.round_trips, 20);
    EXPECT_GE(first.requests, 300);
    EXPECT_EQ(second.requests, 0);
  }
}

}  // namespace
}  // namespace tarn::test
