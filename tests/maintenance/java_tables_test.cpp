#include <tarn/codec/all.hpp>
#include <tarn/io/local_file_system.hpp>

#include "maintenance/model_table.hpp"
#include "support/files.hpp"

namespace tarn::test {
namespace {

TEST(JavaTables, AScanSkipsDeletedRowsAndTrustsOnlyCurrentIndexes) {
  for (const std::string name : {"table/history-2.0.0", "table/history-2.1.1"}) {
    LocalFileSystem files;
    const std::string folder = golden(name + "/table");
    const Table table = ok(Table::open(files, folder, {.codecs = &all_codecs}));
    const TableView view = ok(TableView::latest(table));
    const TablePlan plan = ok(plan_table(view, Column("k") < 0));
    RowSet selected;
    for (const auto& [split, rows] : plan.splits) {
      for (const GroupPlan& group : rows.groups) {
        selected |= group.rows.to_row_set().shifted(static_cast<std::int64_t>(*group.first_row_id));
      }
    }

    RowSet live;
    RowSet matching;
    const auto java = detail::Json::parse(read_text(golden(name + "/case.json")));
    for (const auto& row : java["rows"]) {
      live.add(row["id"]);
      if (row["k"].is_number() && row["k"].get<int>() < 0) matching.add(row["id"]);
    }
    EXPECT_EQ(selected, matching.within({0, 39}) | RowSet::of_range({40, 99}));
    EXPECT_EQ(plan.indexes, (std::vector<IndexUse>{{"k", 40, 60, 2, 2}}));
    EXPECT_EQ(ok(deleted_rows(view)), RowSet::first_n(100) - live);
    EXPECT_EQ(ok(matching_rows(view, Column("k") < 0, {SearchMode::fast})).rows() & live,
              matching.within({0, 39}));
  }
}

}  // namespace
}  // namespace tarn::test
