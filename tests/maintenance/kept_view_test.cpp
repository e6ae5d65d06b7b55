// What lasts from one query to the next: the cache, and a view that is refreshed.

#include <memory_resource>
#include <thread>

#include "maintenance/keyed_table.hpp"
#include "support/faults.hpp"
#include "support/threads.hpp"

namespace tarn::test {
namespace {

/// 2,000 rows in 5 manifests and 10 shards.
class KeptView : public testing::Test {
 protected:
  KeptView() {
    for (int commit = 0; commit < 5; ++commit) table.append(0, 2, 10, 20);
    table.index();
  }

  static Predicate key_of(std::uint64_t row) { return Column("k") == KeyedTable::k_of(row); }
  SnapshotView open() { return ok(SnapshotView::open(files, "/t")); }

  MemoryFiles files;
  KeyedTable table{files, {{"global-index.btree.index-columns", "k"}}};
};

TEST_F(KeptView, ARepeatedQueryReadsNothingEvenThroughAnotherView) {
  BlockCache cache(16 << 20);
  plan_where(open(), key_of(777), {.cache = &cache});
  const std::uint64_t used = cache.used();
  for (const SnapshotView& view : {open(), SnapshotView(table.view())}) {
    Counters counters;
    EXPECT_EQ(plan_where(view, key_of(777), {.cache = &cache, .counters = &counters}).unfiltered,
              RowSet{777});
    EXPECT_EQ(counters.requests, 0);
    EXPECT_EQ(counters.cache_misses, 0);
    EXPECT_GE(counters.cache_hits, 20);  // a reader and a block for each shard
    EXPECT_EQ(cache.used(), used);
  }
}

TEST_F(KeptView, TheCacheKeepsToItsBudgetInItsOwnMemory) {
  MeteredMemory memory;
  {
    BlockCache cache(60'000, &memory);
    const SnapshotView view = open();
    for (std::uint64_t row = 0; row < 2000; row += 37) {
      ASSERT_EQ(plan_where(view, key_of(row), {.cache = &cache}).unfiltered, RowSet{row});
      ASSERT_LE(cache.used(), cache.budget());
      ASSERT_LE(memory.in_use, cache.used());
    }
    EXPECT_GT(memory.in_use, 5'000);
  }
  EXPECT_EQ(memory.in_use, 0);
}

TEST_F(KeptView, NothingThatLastsIsOfAQuerysMemoryOrStorage) {
  BlockCache cache(16 << 20);
  const SnapshotView view = open();
  for (const std::uint64_t row : {5U, 5U, 6U, 1999U, 5U}) {
    MeteredMemory memory;
    {
      std::pmr::unsynchronized_pool_resource arena(&memory);
      RecordingFiles own(files);
      const Context context{
          .memory = row == 6 ? static_cast<std::pmr::memory_resource*>(&arena) : &memory,
          .cache = &cache,
          .reads = {.in_flight = 4},
          .files = &own};
      EXPECT_EQ(plan_where(view, key_of(row), context).unfiltered, RowSet{row});
    }
    EXPECT_GT(memory.peak, 0);
    EXPECT_EQ(memory.in_use, 0);
  }
}

TEST_F(KeptView, EachQueryHasItsOwnCancellationAndCounters) {
  Counters of_table;
  const SnapshotView view = ok(SnapshotView::open(files, "/t", {.counters = &of_table}));
  const std::uint64_t opening = of_table.requests;
  const std::atomic<bool> cancelled = true;
  EXPECT_TRUE(fails(plan_all(view, {.where = key_of(1)}, {.cancelled = &cancelled}),
                    ErrorCode::cancelled, "cancelled"));
  Counters own;
  EXPECT_EQ(plan_where(view, key_of(1), {.counters = &own}).unfiltered, RowSet{1});
  EXPECT_EQ(own.files_opened, 10);
  EXPECT_EQ(of_table.requests, opening);
}

TEST_F(KeptView, ThreadsShareAViewAndASmallCache) {
  table.append(0, 1, 1, 10);  // so that the threads race to prove the indexes current
  BlockCache cache(100'000);
  const SnapshotView view = open();
  std::atomic<int> wrong = 0;
  {
    Threads pool;
    std::vector<std::jthread> queries;
    for (std::uint32_t thread = 0; thread < 6; ++thread) {
      queries.emplace_back([&, thread] {
        for (std::uint64_t row = thread; row < 2000; row += 97) {
          std::pmr::monotonic_buffer_resource arena;
          const Context context{
              .memory = &arena,
              .cache = &cache,
              .reads = {.in_flight = 1 + thread % 3U, .executor = &pool.executor}};
          const auto found = plan_all(row % 5 == 0 ? ok(view.refreshed(context)) : view,
                                      {.where = key_of(row)}, context);
          if (!found || found->unfiltered != RowSet{row} || cache.used() > cache.budget()) ++wrong;
        }
      });
    }
  }
  EXPECT_EQ(wrong, 0);
}

TEST_F(KeptView, RefreshingReadsOnlyWhatIsNew) {
  BlockCache cache(16 << 20);
  RecordingFiles store(files);
  const Context context{.cache = &cache, .reads = {.in_flight = 32}, .files = &store};
  SnapshotView view = open();
  plan_where(view, key_of(777), context);
  store.batches.clear();
  view = ok(view.refreshed(context));
  EXPECT_EQ(store.batches.size(), 1);

  for (const std::uint64_t last : {2009U, 2019U}) {
    table.append(0, 1, 1, 10);
    store.batches.clear();
    view = ok(view.refreshed(context));
    EXPECT_EQ(plan_where(view, key_of(777), context).selected,
              RowSet{777} | RowSet::of_range({2000, last}));
    EXPECT_EQ(store.requests("/manifest/"), 3);  // two lists and the new manifest
    EXPECT_EQ(store.requests("index"), 0);
  }
  table.set_options({{"comment", "new"}});
  EXPECT_EQ(ok(view.refreshed(context)).schema(), table.schema());
}

TEST_F(KeptView, RefreshingNoticesARollback) {
  table.append(0, 1, 1, 10);
  const TableView before = table.view();
  ok(files.remove("/t/snapshot/snapshot-7"));
  EXPECT_EQ(ok(before.refreshed({})).live_rows(), RowSet::first_n(2000));
  table.append(1, 1, 1, 3);
  const TableView after = ok(before.refreshed({}));
  EXPECT_EQ(after.snapshot()->id, before.snapshot()->id);
  EXPECT_EQ(after.live_rows(), RowSet::first_n(2003));
  EXPECT_EQ(&ok(after.refreshed({})).buckets(), &after.buckets());
}

TEST_F(KeptView, AFastForwardReplacesTheSchemasThatWereKept) {
  const Table kept = table.table();
  const SnapshotView before = ok(SnapshotView::latest(kept, {}));
  EXPECT_EQ(ok(kept.schema(0))->fields[1].name, "j");
  const TableWriter other_history(files, "/t", "k BIGINT, renamed BIGINT, p INT", {}, {"p"});
  EXPECT_EQ(ok(before.refreshed({})).schema(), other_history.schema());
  EXPECT_EQ(ok(TableView::latest(kept)).schema(), other_history.schema());
  EXPECT_EQ(*ok(kept.schema(0)), other_history.schema());
  EXPECT_EQ(ok(before.table().schema(0))->fields[1].name, "j");
}

}  // namespace
}  // namespace tarn::test
