#include <tarn/scan/vector_search.hpp>

#include "reads/other_writers/other_writers.hpp"

namespace tarn::test {
namespace {

/// Partition 0 has the ids 0 to 19, with an index. Partition 1 has the ids 0 to 9, without.
class SharedRowIds : public testing::Test {
 protected:
  SharedRowIds() {
    model.append(20, 0);
    model.commit_indexes({undated_index(model, {0, 19}, TableWriter::partition(0))});
    model.commit({{model.new_file(10, 0), TableWriter::partition(1)}});
  }

  RowSet low_values() const {
    return model.truth([](ModelTable::Row& row) { return row[0] && row[0] < 5; });
  }

  MemoryFiles files;
  ModelTable model{files, {}, "/t", /*partitioned=*/true};
};

TEST_F(SharedRowIds, AnIndexAnswersOnlyForItsOwnPartition) {
  for (const bool merged : {false, true}) {
    model.merges_manifests = merged;
    model.commit({});
    for (const SnapshotView& view : {latest_of(model.table()), SnapshotView(model.view())}) {
      for (const auto& [where, rows] : {std::pair("a < 5", low_values()), {"a = 99", RowSet()}}) {
        std::map<std::int32_t, RowSet> selected;
        for (const auto& [split, plan] : plan_where(view, where).splits) {
          const auto part = split.partition.number<std::int32_t>(0);
          selected[part] = plan.groups[0].rows.to_row_set();
          EXPECT_EQ(plan.files[0].needs_filter, part == 1);
        }
        EXPECT_EQ(selected[0], rows);
        EXPECT_EQ(selected[1], RowSet::first_n(10));
      }
    }
  }
}

TEST_F(SharedRowIds, ThatTheSnapshotsCountsHideAreFoundWithoutStatistics) {
  model.merges_manifests = true;
  model.commit({});
  Snapshot snapshot = *model.view().snapshot();
  snapshot.next_row_id = 1000;  // as if many rows had since been written and dropped
  model.write_snapshot(snapshot);
  const TablePlan plan =
      plan_where(latest_of(model.table()), "a = 99", {.files = {.use_statistics = false}});
  ASSERT_EQ(plan.splits.size(), 1U);
  EXPECT_EQ(plan.splits[0].split.partition, TableWriter::partition(1));
}

TEST_F(SharedRowIds, AreNeverAnExactAnswer) {
  const TableView view = model.view();
  const Predicate in_first = Column("a") < 5 && Column("p") == 0;
  EXPECT_EQ(ok(matching_rows(view, in_first)), Match::superset(low_values()));
  EXPECT_TRUE(fails(exact_rows(view, in_first, &model), ErrorCode::unsupported, "share"));
  EXPECT_EQ(ok(exact_rows(view, Column("a") == 99 && Column("p") == 0, &model)), RowSet());
  EXPECT_EQ(ok(index_coverage(view, view.schema().fields[0], "btree")).covered,
            RowSet::first_n(20) - RowSet::first_n(10));
}

TEST(SharedRowIdsInASearch, AreRefusedUnlessTheFilterLeavesThemOut) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "p INT, v ARRAY<FLOAT>", {}, {"p"});
  writer.commit({{writer.new_file(4), TableWriter::partition(0)},
                 {writer.new_file(2, 0), TableWriter::partition(1)}});
  const float point[] = {1, 2};
  VectorQuery query{.vector = point, .top_k = 1};
  const SearchHost host{.search_mode = SearchMode::fast};
  EXPECT_TRUE(fails(search_vectors(writer.view(), "v", query, host), ErrorCode::unsupported,
                    "row id 0 does not name one row"));
  const RowSet others{2, 3};
  query.rows = &others;
  EXPECT_EQ(ok(search_vectors(writer.view(), "v", query, host)).rows_unindexed, 2U);
}

}  // namespace
}  // namespace tarn::test
