#include <tarn/global_index.hpp>

#include "reads/other_writers/other_writers.hpp"

namespace tarn::test {
namespace {

TEST(SparksZeros, AreNoCoverageAndAreReported) {
  const TablePlan plan = plan_where(other_writer("zeros"), "x = 0.0");
  ASSERT_EQ(plan.splits.size(), 1U);
  EXPECT_EQ(plan.splits[0].plan.groups[0].rows.count(), 6U);
  EXPECT_TRUE(plan.splits[0].plan.files[0].needs_filter);
  const IndexUse& use = plan.indexes.at(0);
  EXPECT_EQ(use.rows_covered, 0U);
  EXPECT_EQ(use.rows_unindexed, 6U);
  ASSERT_EQ(use.unusable.size(), 1U);
  EXPECT_TRUE(std::filesystem::exists(use.unusable[0].path));
  EXPECT_NE(use.unusable[0].reason.find("out of order"), std::string::npos);
}

/// A table of one DOUBLE column, whose BTree has its rows in the order given, as Java's would.
class DoublesInOrder {
 public:
  explicit DoublesInOrder(std::vector<double> values, std::uint32_t block_size = 4096)
      : values_(std::move(values)) {
    detail::FileOutput out({}, {});
    detail::BTreeEncoder encoder({.block_size = block_size}, {});
    for (std::uint64_t id = 0; id < values_.size(); ++id) {
      ok(encoder.add(std::as_bytes(std::span(&values_[id], 1)), {&id, 1}, out));
    }
    ok(encoder.finish({}, out));
    ok(detail::write_whole_file(files_, "/t/index/c.index", out.bytes(), IfExists::fail));
    const IndexMeta meta{
        {{Key(Datum::of_double(values_.front())), Key(Datum::of_double(values_.back()))}}};
    writer_.commit({{writer_.new_file(values_.size())}});
    writer_.commit_indexes({{.type = "btree",
                             .file_name = "c.index",
                             .file_size = out.bytes().size(),
                             .row_count = values_.size(),
                             .global = {{.rows = {0, values_.size() - 1},
                                         .meta = ok(meta.serialize(types::float64()))}}}});
  }

  /// Whether the index was used. Either way, the plan must be right.
  bool answers(const std::string& where) const {
    const TableView view = writer_.view();
    const Schema& fields = view.schema().fields;
    const Filter filter = ok(bind_predicate(ok(parse_predicate(where, fields)), fields, {}));
    RowSet truth;
    for (std::uint64_t id = 0; id < values_.size(); ++id) {
      if (filter.values.matches(Datum::of_double(values_[id]))) truth.add(id);
    }
    const ModelTable::Scan scan = ModelTable::scan(view, where);
    const bool is_used = scan.plan.indexes.at(0).unusable.empty();
    EXPECT_EQ(scan.selected, is_used ? truth : RowSet::first_n(values_.size())) << where;
    EXPECT_EQ(scan.unfiltered, is_used ? truth : RowSet()) << where;
    return is_used;
  }

  auto reader() {
    return ok(
        BTreeReader<AnySource>::open(ok(files_.open("/t/index/c.index")), {"c", types::float64()}));
  }

 private:
  std::vector<double> values_;
  MemoryFiles files_;
  TableWriter writer_{files_, "/t", "c DOUBLE"};
};

/// Too many for the file to be read whole when it is opened.
std::vector<double> around(const std::vector<double>& middle, int below, int above = 8000) {
  std::vector<double> values;
  for (int i = -below; i < 0; ++i) values.push_back(i);
  values.insert(values.end(), middle.begin(), middle.end());
  for (int i = 1; i <= above; ++i) values.push_back(i);
  return values;
}

constexpr const char* tests_of_zero[] = {"c = 0.0", "c = -0.0", "c < 0.0", "c > -0.0", "c <> 0.0"};

TEST(ZerosInALargeIndex, AreNoticedByTheLookupsThatTheyWouldMislead) {
  for (const auto& zeros : {std::vector{0.0, -0.0}, {-0.0, 0.0, -0.0, 0.0}}) {
    for (const auto& [below, above] : {std::pair(0, 8000), {8000, 0}, {5000, 5000}}) {
      const DoublesInOrder table(around(zeros, below, above));
      for (const char* where : tests_of_zero) EXPECT_FALSE(table.answers(where)) << where;
      EXPECT_TRUE(table.answers("c BETWEEN -3 AND 3"));
    }
  }
}

TEST(ZerosInALargeIndex, AreNoticedAcrossTheEndOfABlock) {
  // A block holds fewer than eight keys, so one of these ends it between the zeros.
  for (int below = 0; below < 8; ++below) {
    const DoublesInOrder table(around({0.0, -0.0}, below), /*block_size=*/64);
    for (const char* where : {"c = -0.0", "c <= 0.0"}) EXPECT_FALSE(table.answers(where)) << below;
  }
}

TEST(ZerosInALargeIndex, ThatAreInOrderAreAnswered) {
  const DoublesInOrder table(around({-0.0, 0.0}, 5000, 5000));
  for (const char* where : tests_of_zero) EXPECT_TRUE(table.answers(where)) << where;
}

TEST(ZerosInALargeIndex, FailAReaderRatherThanLoseARow) {
  DoublesInOrder table(around({0.0, -0.0}, 0));
  EXPECT_TRUE(fails(table.reader().query(Column("c") == -0.0), ErrorCode::corrupt, "out of order"));
  EXPECT_TRUE(fails(table.reader().top_n({.limit = 1}), ErrorCode::corrupt, "out of order"));
}

TEST(BlocksOutOfOrder, AreNoticedAnywhereInTheIndexBlock) {
  std::vector<double> values = around({}, 0, 40'000);
  std::reverse(values.begin() + 700, values.begin() + 1500);
  EXPECT_FALSE(DoublesInOrder(values).answers("c = 800"));
}

}  // namespace
}  // namespace tarn::test
