#include <set>

#include <tarn/scan/exact_rows.hpp>
#include <tarn/scan/table_scan.hpp>

#include "maintenance/model_table.hpp"

namespace tarn::test {
namespace {

/// Three rows, with each column in a file of its own. No column has a NULL, and the files say so.
class NestedTable : public testing::Test, public ColumnReader {
 protected:
  NestedTable() {
    for (const Field& column : writer_.schema().fields) {
      const auto first_row_id =
          column.name == "id" ? std::nullopt : std::optional<std::uint64_t>(0);
      DataFileMeta file = writer_.new_file(3, first_row_id, std::vector{column.name});
      file.file_name = column.name;
      BinaryRowWriter no_bound(1);
      no_bound.add_null();
      const BinaryRow bound = ok(std::move(no_bound).finish());
      file.value_stats = {bound, bound, {0}};
      writer_.commit({{std::move(file)}});
    }
  }

  Predicate parse(std::string_view sql) const {
    return ok(parse_predicate(sql, writer_.schema().fields));
  }

  /// The files that `SELECT id` reads, each with a `?` if its rows need the filter.
  std::set<std::string> files_read(std::string_view sql) const {
    const Table table = writer_.table();
    auto planner = ok(
        TablePlanner::create(ok(SnapshotView::latest(table, {})),
                             {.where = parse(sql), .columns = std::vector<std::string>{"id"}}, {}));
    std::set<std::string> names;
    while (const auto planned = ok(planner.next())) {
      for (const FilePlan& file : planned->plan.files) {
        EXPECT_EQ(file.rows.count(), 3U);
        names.insert(file.path.substr(file.path.rfind('/') + 1) + (file.needs_filter ? "?" : ""));
      }
    }
    return names;
  }

  RowSet rows(std::string_view sql) { return ok(exact_rows(writer_.view(), parse(sql), this)); }

  Status read(const Field& column, const ColumnSlice& /*slice*/, ArrowArrayStream* out) override {
    const TestArray numbers = TestArray::numbers<std::int32_t>("i", {1, 2, 3});
    TestArray values = numbers;
    if (column.name == "addr") values = TestArray::batch({{"zip", numbers.with_nulls({1})}});
    if (column.name == "tags") values = TestArray::list({0, 1, 3, 3}, numbers.with_nulls({1}));
    if (column.name == "a.b")
      values = TestArray::map({0, 1, 2, 3}, TestArray::strings({"k", "j", "k"}), numbers);
    *out = stream_of({values});
    return {};
  }

 private:
  MemoryFiles files_;
  TableWriter writer_{files_, "table",
                      "id INT, addr ROW<zip INT>, `a.b` MAP<STRING, INT>, tags ARRAY<INT>"};
};

using FileNames = std::set<std::string>;

TEST_F(NestedTable, AColumnsStatisticsSayNothingOfItsParts) {
  EXPECT_EQ(files_read("addr IS NULL"), FileNames{});
  EXPECT_EQ(files_read("addr IS NOT NULL"), (FileNames{"id", "addr"}));
  EXPECT_EQ(files_read("addr.zip IS NULL"), (FileNames{"id?", "addr?"}));
  EXPECT_EQ(files_read("addr.zip IS NOT NULL"), (FileNames{"id?", "addr?"}));
  EXPECT_EQ(files_read("`a.b`['k'] IS NULL"), (FileNames{"id?", "a.b?"}));
  EXPECT_EQ(files_read("NOT ARRAY_CONTAINS(tags, 1)"), (FileNames{"id?", "tags?"}));
}

TEST_F(NestedTable, ASearchFiltersByMembersKeysAndElements) {
  EXPECT_EQ(rows("addr.zip IS NULL"), RowSet{1});
  EXPECT_EQ(rows("`a.b`['k'] > 0 AND addr.zip <> 1"), RowSet{2});
  EXPECT_EQ(rows("NOT ARRAY_CONTAINS(tags, 1)"), RowSet{2});
  EXPECT_EQ(rows("1 = 1 OR addr.zip = 1"), RowSet::first_n(3));
}

}  // namespace
}  // namespace tarn::test
