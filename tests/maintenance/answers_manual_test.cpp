// The manual's examples of answers.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include <tarn/answers.hpp>

#include "maintenance/answer_table.hpp"

namespace {

using CountInFiles = std::function<std::uint64_t(const tarn::PlannedSplit&)>;

tarn::Result<std::uint64_t> count_large(const tarn::SnapshotView& view,
                                        const tarn::Context& context,
                                        const CountInFiles& read_and_count) {
  const tarn::Query query{.where = tarn::Column("a") >= 5};
  TARN_TRY(const auto plan, tarn::plan_aggregates(view, query, {.count = true}, context));
  std::uint64_t count = plan.count;
  for (const tarn::PlannedSplit& split : plan.left) count += read_and_count(split);
  return count;
}

tarn::Result<tarn::FirstRowsPlan> plan_ten_largest(const tarn::SnapshotView& view,
                                                   const tarn::Context& context) {
  const tarn::FirstRows top{.limit = 10, .order_by = "a", .order = {.descending = true}};
  return tarn::plan_first_rows(view, {.where = tarn::Column("p") == 0}, top, context);
}

using Histogram = std::map<std::optional<std::int64_t>, std::int64_t>;

tarn::Result<std::vector<tarn::PlannedSplit>> group_by_a(const tarn::SnapshotView& view,
                                                         const tarn::Context& context,
                                                         Histogram& counts) {
  const tarn::KeyRequest request{.column = "a", .form = tarn::KeyForm::distinct};
  TARN_TRY(auto reader, tarn::IndexKeyReader::open(view, {}, request, context));
  const auto schema = tarn::schema_to_arrow(reader.columns());
  while (true) {
    TARN_TRY(const auto batch, reader.next());
    if (!batch) return reader.left();  // the engine adds these rows to the groups
    TARN_TRY(const auto rows, tarn::ArrowView::of(*schema, **batch));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      std::optional<std::int64_t> key;
      if (const auto value = rows.children()[0].get(i))
        key = static_cast<std::int64_t>(value->number);
      counts[key] = static_cast<std::int64_t>(rows.children()[1].value(i).number);
    }
  }
}

}  // namespace

namespace tarn::test {
namespace {

TEST(Manual, AnswersFromIndexes) {
  MemoryFiles files;
  AnswerTable table(files, declare_a());
  ok(maintain_after_commit(table.table(), table.append(100), table.host()));
  table.append(20);
  const RowSet unindexed = RowSet::of_range({100, 119});
  const RowSet large = table.truth([](ModelTable::Row& row) { return row[0] >= 5; });
  const auto count_in = [&](const PlannedSplit& split) {
    return (ids_in({split}) & large).count();
  };
  EXPECT_EQ(ok(count_large(table.view(), {}, count_in)), large.count());
  // Eight indexed rows have the largest value, and the other file's bounds promise a ninth.
  const RowSet nines = table.truth([](ModelTable::Row& row) { return row[0] == 9; });
  const RowSet eights = table.truth([](ModelTable::Row& row) { return row[0] == 8; });
  EXPECT_EQ(ids_in(ok(plan_ten_largest(table.view(), {})).splits),
            unindexed | nines | eights.smallest(1));

  Histogram expected;
  for (auto [id, row] : table.live_rows()) {
    if (id < 100) ++expected[row[0]];
  }
  Histogram counts;
  EXPECT_EQ(ids_in(ok(group_by_a(table.view(), {}, counts))), unindexed);
  EXPECT_EQ(counts, expected);
}

}  // namespace
}  // namespace tarn::test
