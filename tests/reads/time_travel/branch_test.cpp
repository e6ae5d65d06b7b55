#include <map>
#include <memory>
#include <string>
#include <vector>

#include <tarn/maintenance.hpp>
#include <tarn/scan.hpp>
#include <tarn/search.hpp>

#include "reads/time_travel/history.hpp"

namespace tarn::test {
namespace {

/// A file's size is its partition, plus 10 in `main` and 20 in `dev`.
class Branches : public History {
 protected:
  Branches() {
    main.time_millis = 100;
    append(main, 11, 1);
    dev.time_millis = 200;
    append(dev, 22, 2);
    main.time_millis = 300;
    twelve = append(main, 12, 2);
    dev.time_millis = 400;
    append(dev, 23, 3);
  }

  TableWriter dev = main.empty_branch("dev");
  DataFileMeta twelve;
};

TEST_F(Branches, TheOptionChoosesOne) {
  EXPECT_EQ(ok(read({{"branch", "dev"}})), (Sizes{22, 23}));
  EXPECT_EQ(ok(read({{"branch", " "}})), (Sizes{11, 12}));
  EXPECT_EQ(ok(read({{"branch", "dev"}, {"scan.snapshot-id", "1"}})), Sizes{22});
  EXPECT_EQ(ok(files_read(ok(TableView::open(dev.table())))), (Sizes{22, 23}));
  dev.tag("v", 1);
  EXPECT_EQ(ok(read({{"branch", "dev"}, {"scan.tag-name", "v"}})), Sizes{22});
  EXPECT_TRUE(fails(open({{"scan.tag-name", "v"}}), ErrorCode::not_found, "'main'"));
  EXPECT_TRUE(fails(open({{"branch", "nope"}}), ErrorCode::not_found, "branch 'nope'"));
  EXPECT_TRUE(fails(open({{"branch", "../dev"}}), ErrorCode::invalid_argument, "branch"));
}

TEST_F(Branches, AStoredOneIsFollowedOnce) {
  const SnapshotView before = ok(open());
  main.set_options({{"branch", "dev"}});
  dev.set_options({{"branch", "main"}});
  const SnapshotView after = ok(before.refreshed({}));
  EXPECT_EQ(ok(files_read(after)), (Sizes{22, 23}));
  EXPECT_EQ(ok(read({{"branch", "main"}})), (Sizes{11, 12}));
  EXPECT_TRUE(fails(plan_table(main.view(), {}), ErrorCode::unsupported, "'branch'"));
  EXPECT_EQ(ok(open_branch(files, "/t", {})).branch(), "dev");
  EXPECT_EQ(ok(open_branch(files, "/t", {{"branch", "main"}})).branch(), "main");
  main.set_options({{"branch", ""}});
  EXPECT_EQ(ok(files_read(ok(after.refreshed({})))), (Sizes{11, 12}));
}

TEST_F(Branches, AFallbackFillsGapsAndAPrimaryReplaces) {
  EXPECT_EQ(ok(read({{"scan.fallback-branch", "dev"}})), (Sizes{11, 12, 23}));
  EXPECT_EQ(ok(read({{"scan.primary-branch", "dev"}})), (Sizes{11, 22, 23}));
  EXPECT_EQ(ok(read({{"branch", "dev"}, {"scan.fallback-branch", "main"}})), (Sizes{11, 22, 23}));
  EXPECT_EQ(ok(read({{"scan.primary-branch", "main"}})), (Sizes{11, 12}));
  main.set_options({{"scan.primary-branch", "dev"}});
  dev.set_options({{"scan.primary-branch", "nope"}});  // not followed
  EXPECT_EQ(ok(read()), (Sizes{11, 22, 23}));
  EXPECT_EQ(ok(files_read(ok(TableView::open(main.table())))), (Sizes{11, 22, 23}));
  EXPECT_EQ(ok(read({{"scan.primary-branch", ""}})), (Sizes{11, 12}));
  EXPECT_TRUE(fails(plan_table(main.view(), {}), ErrorCode::unsupported, "scan.primary-branch"));
}

TEST_F(Branches, APartitionWithAFileHidesItsTwinWhateverTheFilter) {
  const SnapshotView view = ok(open({{"scan.fallback-branch", "dev"}}));
  const auto rows_with_id = [&](const SnapshotView& of) {
    return sizes_in(ok(plan_table(of, {.where = Column("_ROW_ID") == 22'000}, {})));
  };
  EXPECT_EQ(rows_with_id(view), Sizes());
  main.commit({{twelve, TableWriter::partition(2), /*is_addition=*/false}}, "OVERWRITE");
  EXPECT_EQ(rows_with_id(ok(view.refreshed({}))), Sizes{22});
  append(dev, 24, 4);
  EXPECT_EQ(ok(files_read(ok(view.refreshed({})))), (Sizes{11, 22, 23, 24}));
}

tarn::Result<std::shared_ptr<const tarn::TableSchema>> schema_of_first_file(
    const tarn::SnapshotView& view, const tarn::Split& split) {
  return view.table_of(split).schema(split.data_files[0].schema_id);
}

TEST_F(Branches, EachSplitSaysWhoseSchemasItNeeds) {
  dev.set_options({{"owner", "dev"}});
  append(dev, 24, 4);
  main.set_options({{"scan.primary-branch", "dev"}});
  const SnapshotView view = ok(open());
  const TablePlan plan = ok(plan_table(view, {}, {}));
  std::map<std::string, int> splits;
  for (const PlannedSplit& planned : plan.splits) {
    const Table& table = view.table_of(planned.split);
    const auto schema = ok(schema_of_first_file(view, planned.split));
    EXPECT_EQ(schema->options.find("owner").has_value(), schema->id == 1);
    EXPECT_EQ(table.branch(), planned.split.data_files[0].row_count > 20 ? "dev" : "main");
    ++splits[table.branch()];
    // As Paimon marks them.
    EXPECT_EQ(planned.split.is_fallback, table.branch() == "main");
    const Split sent = ok(decode_split(ok(encode_split(planned.with_row_ranges()))));
    const auto scan = [&](const Table& of) {
      const ScanOptions options{.fallback_branch = sent.reads_fallback_branch()};
      return ok(SplitScanner::create(ok(of.schemas()), {}, files, options)).plan(sent);
    };
    EXPECT_TRUE(scan(table).ok());
    if (table.branch() == "dev") {
      EXPECT_TRUE(fails(scan(view.table()), ErrorCode::unsupported, "scan.primary-branch"));
    }
  }
  EXPECT_EQ(splits, (std::map<std::string, int>{{"dev", 3}, {"main", 1}}));
  EXPECT_EQ(plan.pruned, (PrunedRows{.total = 11 + 12 + 22 + 23 + 24, .by_partition = 12}));
  EXPECT_EQ(plan.files_in_table, 5);
  EXPECT_EQ(plan.files_to_read, 4);
}

TEST_F(Branches, TheirUsesOfIndexesAreSummedByColumn) {
  PlanSummary total{.indexes = {{"b", 1, 2, 3, 4}}};
  detail::add_summary(total, {.indexes = {{"a", 1}, {"b", 1, 1, 1, 1, {{"path", "why"}}}}});
  EXPECT_EQ(total.indexes, (std::vector<IndexUse>{{"a", 1}, {"b", 2, 3, 4, 5, {{"path", "why"}}}}));
}

TEST_F(Branches, BothTravelToTheSameTime) {
  main.set_options({{"scan.fallback-branch", "dev"}});
  EXPECT_EQ(ok(read({{"scan.timestamp-millis", "250"}})), (Sizes{11, 22}));
  EXPECT_EQ(ok(read({{"scan.snapshot-id", "2"}})), (Sizes{11, 12}));
  main.tag("v", 1);
  EXPECT_TRUE(fails(open({{"scan.tag-name", "v"}}), ErrorCode::not_found, "'dev'"));
}

TEST_F(Branches, TwoThatCannotBeReadAsOneAreRefused) {
  const Options both{{"scan.fallback-branch", "dev"}};
  EXPECT_TRUE(fails(open({{"scan.fallback-branch", "dev"}, {"scan.primary-branch", "dev"}}),
                    ErrorCode::invalid_argument, "only one"));
  EXPECT_TRUE(
      fails(open({{"scan.fallback-branch", "x"}}), ErrorCode::not_found, "fallback-branch"));
  const TableView view = ok(TableView::open(main.table(), both));
  EXPECT_TRUE(fails(exact_rows(view, {}, nullptr), ErrorCode::unsupported, "fallback-branch"));
  EXPECT_TRUE(fails(search_vectors(view, "id", {}), ErrorCode::unsupported, "fallback-branch"));
  dev.set_options({{"query-auth.enabled", "true"}});
  EXPECT_TRUE(fails(read(both), ErrorCode::unsupported, "query-auth"));
  dev.alter([](TableSchema& schema) { schema.fields[0].type = types::bigint(); });
  EXPECT_TRUE(fails(open(both), ErrorCode::unsupported, "differ"));
}

TEST_F(Branches, MaintenanceWorksOnTheLatestSnapshotOfItsOwnBranch) {
  const auto drop = [](const Table& table, const Options& overrides) {
    return drop_index(table, "id", "btree", {.overrides = overrides});
  };
  main.set_options({{"scan.snapshot-id", "99"}, {"scan.primary-branch", "nope"}});
  EXPECT_TRUE(drop(main.table(), {}).ok());
  const Options on_dev{{"branch", "dev"}};
  EXPECT_TRUE(drop(ok(open_branch(files, "/t", on_dev)), on_dev).ok());
  EXPECT_TRUE(fails(drop(main.table(), on_dev), ErrorCode::unsupported, "'branch'"));
  EXPECT_TRUE(
      fails(maintain(main.table(), {.overrides = on_dev}), ErrorCode::unsupported, "'dev'"));
  EXPECT_TRUE(
      fails(drop(main.table(), {{"scan.version", "1"}}), ErrorCode::unsupported, "version"));
}

}  // namespace
}  // namespace tarn::test
