#include <cstdint>
#include <functional>
#include <string>

#include <tarn/codec/all.hpp>
#include <tarn/meta/binary_row_writer.hpp>
#include <tarn/scan.hpp>

#include "support/files.hpp"

namespace tarn::test {
namespace {

/// A table of goldens/columns, planned as one split.
struct PlannedColumns {
  explicit PlannedColumns(const std::string& name, const std::string& where = "id >= 0",
                          std::optional<std::vector<std::string>> columns = {})
      : view(ok(SnapshotView::open(files, golden("columns/" + name + "/table"), context))) {
    const Query query{.where = ok(parse_predicate(where, view.schema().fields)),
                      .columns = std::move(columns)};
    planned = ok(ok(TablePlanner::create(view, query, context)).next()).value_or(PlannedSplit());
  }

  const Field& field(std::string_view name) const {
    return *find_field(view.schema().fields, name);
  }

  Result<ColumnRecipe> recipe(const Field& column, std::size_t group) const {
    TARN_TRY(
        const auto recipes,
        column_recipes({&column, 1}, planned.split, planned.plan, planned.plan.groups.at(group),
                       [&](std::int64_t id) { return view.table().schema(id); }));
    return recipes.at(0);
  }

  std::vector<std::uint64_t> first_row_ids() const {
    std::vector<std::uint64_t> ids;
    for (const GroupPlan& group : planned.plan.groups) ids.push_back(*group.first_row_id);
    return ids;
  }

  LocalFileSystem files;
  Context context{.codecs = &all_codecs};
  SnapshotView view;
  PlannedSplit planned;
};

/// The stored names, with `-` for what is absent and a mark for each cast.
std::string outline(const ValueRecipe& value) {
  if (!value.stored) return "-";
  constexpr const char* marks[] = {"", ":widen", ":convert", ":print"};
  std::string text = value.stored->name + marks[static_cast<std::size_t>(value.cast)];
  for (const ValueRecipe& child : value.children) {
    text += (&child == value.children.data() ? "(" : " ") + outline(child);
  }
  return value.children.empty() ? text : text + ")";
}

std::string outline(const ColumnRecipe& recipe) {
  std::string text;
  for (const ColumnSource& source : recipe.sources) {
    text += (text.empty() ? "" : recipe.merges_members ? " + " : ", ") + outline(source.value);
  }
  return text;
}

TEST(Recipes, FollowIdsThroughEveryDepth) {
  const PlannedColumns table("evolved-parquet", "id = 0");
  for (const auto& [column, expected] :
       std::map<std::string, std::string>{{"id", "id"},
                                          {"flag", "tiny"},  // its name was once another column's
                                          {"small", ""},     // dropped, and added again
                                          {"milli", "milli:widen"},
                                          {"brief", "brief:convert"},  // a longer limit still cuts
                                          {"shown", "shown:print"},
                                          {"n", "n(a in(a:convert b) -)"},
                                          {"list", "list(element(b -))"},
                                          {"by_name", "by_name(key value(a:widen b))"},
                                          {"by_number", "by_number(key value(element:convert))"}}) {
    EXPECT_EQ(outline(ok(table.recipe(table.field(column), 0))), expected);
  }
}

TEST(Recipes, SayWhenNothingHasChanged) {
  const auto is_verbatim = [](std::string_view before, std::string_view now) {
    return ok(value_recipe(ok(parse_schema(before))[0], ok(parse_schema(now))[0])).is_verbatim();
  };
  EXPECT_TRUE(is_verbatim("old ARRAY<ROW<a INT NOT NULL>>", "new ARRAY<ROW<a INT>>"));
  EXPECT_FALSE(is_verbatim("n ROW<a INT>", "n ROW<b INT>"));
  EXPECT_FALSE(is_verbatim("n ROW<a INT, b INT>", "n ROW<a INT>"));
  EXPECT_FALSE(is_verbatim("n MAP<INT, INT>", "n MAP<INT, BIGINT>"));
}

TEST(Recipes, RefuseAChangeThatPaimonCannotRead) {
  const auto recipe = value_recipe({"a", types::integer()}, {"a", types::date()});
  ASSERT_FALSE(recipe.ok());
  EXPECT_EQ(recipe.error().code(), ErrorCode::unsupported);
}

TEST(Recipes, TakeEachMemberFromItsNewestFile) {
  const PlannedColumns table("members");
  const Field& n = table.field("n");
  EXPECT_EQ(outline(ok(table.recipe(n, 0))), "n(- - c -) + n(a:widen - - -) + n(- b - -)");
  EXPECT_EQ(outline(ok(table.recipe(n, 1))), "n(- b c -) + n(a:widen - - -)");
  EXPECT_EQ(outline(ok(table.recipe(n, 2))), "n(a:widen b c -)");
  // The files that have none of the wanted members still say whether the row is NULL.
  const Field only_b{"n", types::row({n.type.children()[1]}), n.id};
  EXPECT_EQ(outline(ok(table.recipe(only_b, 0))), "n(-) + n(-) + n(b)");
}

TEST(Recipes, RefuseAColumnThatWasNotPlanned) {
  const PlannedColumns table("evolved-parquet", "id = 0", std::vector<std::string>{"id"});
  const auto recipe = table.recipe(table.field("day"), 0);
  ASSERT_FALSE(recipe.ok());
  EXPECT_EQ(recipe.error().code(), ErrorCode::invalid_argument);
}

using ReadColumn =
    std::function<void(const std::string& path, tarn::RowRange rows, const std::string& name)>;

tarn::Status read_group(const tarn::SnapshotView& view, const tarn::Schema& columns,
                        const tarn::PlannedSplit& planned, const tarn::GroupPlan& group,
                        const ReadColumn& read_column) {
  const auto schemas = [&](std::int64_t id) { return view.table_of(planned.split).schema(id); };
  TARN_TRY(const auto recipes,
           tarn::column_recipes(columns, planned.split, planned.plan, group, schemas));
  for (const tarn::ColumnRecipe& recipe : recipes) {
    for (const tarn::ColumnSource& source : recipe.sources) {
      read_column(planned.plan.files[source.file].path, source.rows, source.value.stored->name);
    }
  }
  return {};
}

TEST(Recipes, AreReadAsTheManualShows) {
  const PlannedColumns table("evolved-parquet", "id = 0");
  const Schema columns{table.field("swap")};
  std::vector<std::string> read;
  const auto read_column = [&](const std::string& path, RowRange, const std::string& name) {
    read.push_back(name + " of " + path.substr(path.rfind('.')));
  };
  ok(read_group(table.view, columns, table.planned, table.planned.plan.groups[0], read_column));
  EXPECT_EQ(read, std::vector<std::string>{"flag of .parquet"});
}

TEST(WriteColumns, StatisticsDoNotAnswerForARowThatIsPartlyReplaced) {
  PlannedColumns table("members");
  // Paimon's own writers count no NULLs of a ROW. Here each file says that it has nothing else.
  Split split = table.planned.split;
  BinaryRowWriter no_bound(1);
  no_bound.add_null();
  const BinaryRow unknown = ok(std::move(no_bound).finish());
  for (DataFileMeta& file : split.data_files) {
    file.value_stats = {unknown, unknown, {static_cast<std::int64_t>(file.row_count)}};
    file.value_stats_cols = std::vector<std::string>{"n"};
  }
  const Predicate present = ok(parse_predicate("n IS NOT NULL", table.view.schema().fields));
  const auto scanner =
      ok(SplitScanner::create({*ok(table.view.table().schema(0))}, present, table.files));
  std::vector<std::uint64_t> selected;
  for (const GroupPlan& group : ok(scanner.plan(split)).groups)
    selected.push_back(group.rows.count());
  // Only the last group has all of `n` in one file.
  EXPECT_EQ(selected, (std::vector<std::uint64_t>{4, 2, 0}));
}

TEST(WriteColumns, ASliceNeverGivesPartOfARow) {
  const PlannedColumns table("members");
  const TableView view = ok(TableView::latest(table.view.table()));
  const auto merged = column_slices(view, table.field("n"), {0, 3});
  ASSERT_FALSE(merged.ok());
  EXPECT_EQ(merged.error().code(), ErrorCode::unsupported);
  EXPECT_EQ(ok(column_slices(view, table.field("n"), {6, 6})).size(), 1U);
}

TEST(WriteColumns, AFileThatListsNoneMayLackVectorsAndBlobs) {
  const PlannedColumns table("omitted");
  const TableView view = ok(TableView::latest(table.view.table()));
  for (const auto& [column, ending] : {std::pair{"v", ".vector.parquet"}, {"picture", ".blob"}}) {
    const ColumnRecipe recipe = ok(table.recipe(table.field(column), 0));
    ASSERT_EQ(recipe.sources.size(), 1U);
    const std::string& path = table.planned.plan.files[recipe.sources[0].file].path;
    EXPECT_TRUE(path.ends_with(ending)) << path;
    // The last row was written without them.
    EXPECT_EQ(outline(ok(table.recipe(table.field(column), 1))), "");
    const auto slices = ok(column_slices(view, table.field(column), {0, 2}));
    ASSERT_EQ(slices.size(), 2U);
    EXPECT_EQ(slices[0].path, path);
    EXPECT_EQ(slices[1].path, "");
  }
  EXPECT_FALSE(table.planned.split.data_files.back().write_cols);
  // Its statistics leave those columns out too.
  EXPECT_EQ(PlannedColumns("omitted", "k = 30").first_row_ids(), std::vector<std::uint64_t>{2});
  EXPECT_EQ(PlannedColumns("omitted", "k = 20").first_row_ids(), std::vector<std::uint64_t>{0});
}

}  // namespace
}  // namespace tarn::test
