// An index outlives a compaction exactly where the table's history shows that its values stayed.

#include <tarn/maintenance/serialization.hpp>

#include "maintenance/keyed_table.hpp"

namespace tarn::test {
namespace {

/// The rows that the index of `a` answers for. A view that skips manifests must agree.
RowSet proven_rows(const ModelTable& model) {
  const TableView view = model.view();
  RowSet covered = ok(index_coverage(view, view.schema().fields[0], "btree")).covered;
  const SnapshotView lazy = ok(SnapshotView::latest(model.table(), {}));
  const Planned planned = ok(plan_all(lazy, {.where = Column("a") == 99}));
  EXPECT_EQ(planned.selected, view.live_rows() - covered);
  return covered;
}

/// Rows 0 to 39, in two files, all indexed.
class Compaction : public testing::Test {
 protected:
  Compaction() {
    model.append(20);
    model.append(20);
    ok(maintain(model.table(), model.host()));
  }

  /// Replaces the live files of `removed` by one over rows 0 to 39, as `alter` changes it.
  void rewrite(
      const std::vector<std::size_t>& removed, const std::string& kind,
      const std::function<void(DataFileMeta&)>& alter = [](DataFileMeta&) {}) {
    const TableView view = model.view();
    DataFileMeta merged = model.new_file(40, 0);
    merged.file_source = FileSourceKind::compact;
    merged.min_sequence_number = 1;
    merged.max_sequence_number = view.snapshot()->id;
    alter(merged);
    std::vector<TableWriter::Change> changes{{merged}};
    for (const std::size_t i : removed) changes.push_back({view.buckets()[0].files[i], {}, false});
    model.commit(changes, kind);
  }

  MemoryFiles files;
  ModelTable model{files, declare_a({{"sorted-index.records-per-file", "20"}})};
};

TEST_F(Compaction, KeepsTheIndexOfAColumnThatWasNotUpdated) {
  model.update("b", {0, 19});
  model.update("a", {20, 39});
  model.append(10);
  model.compact({0, 49});
  EXPECT_EQ(proven_rows(model), RowSet::first_n(20));

  const MaintenanceReport report = ok(maintain(model.table(), model.host()));
  EXPECT_EQ(ranges_of(report.renewed), (Ranges{{0, 19}}));
  EXPECT_EQ(ranges_of(report.retired), (Ranges{{20, 39}}));
  EXPECT_EQ(report.rows_read, 30);
  model.expire_before(*report.snapshot_id);
  EXPECT_TRUE(model.is_indexed("a"));
  EXPECT_FALSE(ok(maintain(model.table(), model.host())).snapshot_id);
}

TEST_F(Compaction, ARenewalAloneIsAPlanThatTravelsAndKeepsItsFiles) {
  model.update("b", {0, 19});
  model.compact({0, 39});
  const MaintenancePlan plan = ok(plan_maintenance(model.view(), model.host().families));
  EXPECT_TRUE(plan.tasks.empty() && plan.retired.empty() && !plan.empty());
  EXPECT_EQ(ok(decode_message<MaintenancePlan>(encode_message(plan))), plan);
  model.expire_before(ok(publish(model.table(), plan, {})).snapshot->id);
  EXPECT_EQ(model.view().indexes(), plan.renewed);
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST_F(Compaction, LooksThroughSeveralButNotPastAnExpiredOne) {
  model.update("b", {0, 19});
  const std::int64_t first = model.compact({0, 19});
  for (int i = 0; i < 40; ++i) model.commit({});
  model.compact({0, 39});
  model.expire_before(first);
  EXPECT_EQ(proven_rows(model), RowSet::first_n(40));
  model.expire_before(first + 1);
  EXPECT_EQ(proven_rows(model), RowSet::of_range({20, 39}));
}

TEST_F(Compaction, TheRewriteThatTheRefusalsVaryIsAccepted) {
  model.update("b", {0, 19});
  rewrite({0, 1, 2}, "COMPACT");
  EXPECT_EQ(proven_rows(model), RowSet::first_n(40));
}

TEST_F(Compaction, AnotherKindOfCommitProvesNothing) {
  model.update("b", {0, 19});
  rewrite({0, 1, 2}, "OVERWRITE");
  EXPECT_EQ(proven_rows(model), RowSet());
}

TEST_F(Compaction, AFileNewerThanItsInputsHasNewValues) {
  model.commit({});
  rewrite({0, 1}, "COMPACT");
  EXPECT_EQ(proven_rows(model), RowSet());
}

TEST_F(Compaction, AFileThatHidesOneItDidNotReadProvesNothing) {
  model.compact({0, 39});
  model.update("b", {0, 39});
  rewrite({1}, "COMPACT");
  EXPECT_EQ(proven_rows(model), RowSet());
}

TEST_F(Compaction, AFailureToReadHistoryIsAnError) {
  model.update("b", {0, 19});
  const std::string path = detail::concat("/t/snapshot/snapshot-", model.compact({0, 39}));
  model.commit({});
  HookedFiles failing(files, [&](const HookedFiles::Call& call) {
    return call.path == path ? Status(Error(ErrorCode::io, "no disk")) : Status();
  });
  EXPECT_TRUE(
      fails(maintain(ok(Table::open(failing, "/t")), model.host()), ErrorCode::io, "no disk"));
}

class CompactionHistories : public testing::TestWithParam<std::uint64_t> {};

/// The oracle is the set of rows whose `a` has been written since the last round.
TEST_P(CompactionHistories, KeepJustTheRunsWhoseValuesStayed) {
  Random random(GetParam());
  MemoryFiles files;
  ModelTable model(files, declare_a({{"sorted-index.records-per-file", "16"}}));
  const bool expires = GetParam() % 3 == 0;
  RowSet written;
  std::size_t renewed = 0;
  model.append(30);
  ok(maintain(model.table(), model.host()));
  for (int step = 0; step < 40; ++step) {
    SCOPED_TRACE(step);
    model.merges_manifests = random.one_in(8);
    const TableView view = model.view();
    const std::vector<FileGroup>& groups = view.buckets()[0].groups;
    const std::size_t first = random.below(groups.size());
    const std::size_t last = std::min(groups.size() - 1, first + random.below(2));
    const std::uint64_t choice = random.below(12);
    if (choice < 3) {
      model.append(1 + random.below(10));
    } else if (choice < 5) {
      model.update("b", groups[first].rows);
    } else if (choice == 5) {
      model.update("a", groups[first].rows);
      written.add_range(groups[first].rows);
    } else if (choice < 10) {
      model.compact({groups[first].rows.first, groups[last].rows.last});
    } else {
      renewed += ok(maintain(model.table(), model.host())).renewed.size();
      written = {};
      // What a round leaves needs no history.
      model.expire_before(model.commit({}));
      ASSERT_TRUE(model.is_indexed("a"));
    }
    if (expires && random.one_in(4)) model.expire_before(view.snapshot()->id);

    RowSet unchanged;
    const TableView now = model.view();
    for (const IndexEntry& entry : now.indexes()) {
      const RowSet rows = RowSet::of_range(entry.global->rows);
      if ((rows & written).empty()) unchanged |= rows;
    }
    const RowSet covered = proven_rows(model);
    ASSERT_EQ(covered, expires ? covered & unchanged : unchanged);
  }
  EXPECT_GT(renewed, 0);
}

INSTANTIATE_TEST_SUITE_P(Seeds, CompactionHistories, testing::Range<std::uint64_t>(1, 5));

}  // namespace
}  // namespace tarn::test
