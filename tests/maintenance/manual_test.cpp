// The manual's examples of planning a table.

#include <cstdint>
#include <optional>
#include <string>

#include <tarn/codec/all.hpp>
#include <tarn/maintenance.hpp>
#include <tarn/scan.hpp>

#include "maintenance/keyed_table.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace {

tarn::Result<std::uint64_t> count_rows_to_read(const std::string& folder) {
  tarn::LocalFileSystem files;
  const tarn::Context context{.codecs = &tarn::all_codecs};
  TARN_TRY(const auto view, tarn::SnapshotView::open(files, folder, context));
  TARN_TRY(auto planner,
           tarn::TablePlanner::create(view, {.where = tarn::Column("k") == 3}, context));
  std::uint64_t rows = 0;
  while (true) {
    TARN_TRY(const std::optional<tarn::PlannedSplit> next, planner.next());
    if (!next) return rows;
    // An engine would hand `next` to a worker, which reads each file's selected rows.
    for (const tarn::GroupPlan& group : next->plan.groups) rows += group.rows.count();
  }
}

tarn::Result<tarn::TablePlan> plan_one_query(tarn::SnapshotView& kept, const tarn::Query& query,
                                             tarn::BlockCache& cache, const tarn::Executor& pool,
                                             tarn::Counters& profile) {
  const tarn::Context context{
      .codecs = &tarn::all_codecs,
      .cache = &cache,
      .counters = &profile,
      .reads = {.gap = 256 << 10, .window = 4 << 20, .in_flight = 32, .executor = &pool}};
  TARN_TRY(kept, kept.refreshed(context));
  return tarn::plan_table(kept, query, context);
}

}  // namespace

namespace tarn::test {
namespace {

TEST(Manual, PlansATable) {
  const std::string folder = golden("table/history-2.1.1/table");
  LocalFileSystem files;
  const Table table = ok(Table::open(files, folder, {.codecs = &all_codecs}));
  const PrunedRows expected = ok(plan_table(ok(TableView::latest(table)), Column("k") == 3)).pruned;
  EXPECT_LT(expected.selected(), expected.total);
  EXPECT_EQ(ok(count_rows_to_read(folder)), expected.selected());

  SnapshotView kept = ok(SnapshotView::at(table, 1, table.context()));
  BlockCache cache(1 << 20);
  Threads threads;
  Counters first;
  Counters second;
  for (Counters* profile : {&first, &second}) {
    const Query query{.where = Column("k") == 3};
    EXPECT_EQ(ok(plan_one_query(kept, query, cache, threads.executor, *profile)).pruned, expected);
  }
  EXPECT_GT(first.round_trips, 3);
  EXPECT_EQ(second.round_trips, 1);  // to learn that nothing is new
}

TEST(ExactRows, RunUnderTheCallsOwnContext) {
  MemoryFiles files;
  ModelTable model(files, declare_a());
  ok(maintain_after_commit(model.table(), model.append(50), model.host()));
  Counters of_table;
  const TableView view = ok(TableView::latest(model.table({.counters = &of_table})));
  const std::uint64_t before = of_table.requests;
  RecordingFiles own(files);
  EXPECT_EQ(ok(exact_rows(view.under({.files = &own}), Column("a") == 3, nullptr)),
            model.truth([](ModelTable::Row& row) { return row[0] == 3; }));
  EXPECT_EQ(own.requests(), 1);
  EXPECT_EQ(of_table.requests, before);
}

}  // namespace
}  // namespace tarn::test
