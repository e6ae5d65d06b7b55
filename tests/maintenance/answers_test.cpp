// What answers cost and leave, in cases where that is known.

#include "maintenance/answer_table.hpp"
#include "maintenance/keyed_table.hpp"

namespace tarn::test {
namespace {

/// Four shards of 500 distinct, shuffled keys, each over two files.
class Answers : public testing::Test {
 protected:
  Answers() {
    table.append(0, 2, 4, 250);
    table.index();
  }

  SnapshotView view() { return ok(SnapshotView::open(files, "/t")); }

  /// The keys of the rows below `end`, ascending, with their ids.
  static std::vector<KeyRow> sorted_keys(std::uint64_t end = 2000) {
    std::vector<KeyRow> rows;
    for (std::uint64_t id = 0; id < end; ++id) rows.emplace_back(KeyedTable::k_of(id), id);
    std::sort(rows.begin(), rows.end());
    return rows;
  }

  MemoryFiles files;
  KeyedTable table{
      files, {{"global-index.btree.index-columns", "k"}, {"sorted-index.records-per-file", "500"}}};
};

/// A host's kind, which passes calls on to the BTree's reader, and may refuse some.
struct Spy {
  struct Reader final : IndexReader {
    Reader(Spy& owner, std::unique_ptr<IndexReader> real) : spy(owner), inner(std::move(real)) {}

    Result<Match> query(const Filter& test, const Context& context) const override {
      ++spy.queries;
      return inner->query(test, context);
    }
    Result<std::optional<IndexCost>> estimate(const Filter& test,
                                              const Context& context) const override {
      return inner->estimate(test, context);
    }
    Result<std::optional<std::uint64_t>> count(const Filter& test,
                                               const Context& context) const override {
      return spy.only_queries ? IndexReader::count(test, context) : inner->count(test, context);
    }
    Result<std::unique_ptr<KeyCursor>> keys(const ColumnFilter& values, KeyWalk walk,
                                            const Context& context) const override {
      return spy.only_queries ? IndexReader::keys(values, walk, context)
                              : inner->keys(values, walk, context);
    }

    Spy& spy;
    std::unique_ptr<IndexReader> inner;
  };

  Spy() {
    IndexKind kind = *scalar_index_kinds().find("btree");
    kind.open = [this, real = kind.open](
                    const IndexPayload& payload,
                    const Context& context) -> Result<std::unique_ptr<IndexReader>> {
      TARN_TRY(auto inner, real(payload, context));
      ++opened;
      return std::make_unique<Reader>(*this, std::move(inner));
    };
    kinds.add(std::move(kind));
  }

  IndexKinds kinds;
  bool only_queries = false;
  int opened = 0;
  int queries = 0;
};

TEST_F(Answers, ARangeOfWholeShardsBuildsNoRows) {
  const std::vector<KeyRow> keys = sorted_keys();
  Spy spy;
  const auto key_at = [&](std::size_t i) {
    return static_cast<std::int64_t>(keys[i].first->number);
  };
  const Query query{.where = Column("k") >= key_at(700) && Column("k") < key_at(1500),
                    .kinds = &spy.kinds};
  const AggregatePlan plan =
      ok(plan_aggregates(view(), query, {.count = true, .min = {"k"}, .max = {"k"}}, {}));
  EXPECT_EQ(plan.count, 800);
  EXPECT_EQ(plan.min[0], keys[700].first);
  EXPECT_EQ(plan.max[0], keys[1499].first);
  EXPECT_TRUE(plan.left.empty());
  EXPECT_EQ(spy.opened, 4);

  auto reader = ok(IndexKeyReader::open(view(), query, {.column = "k", .order = SortOrder()}, {}));
  EXPECT_EQ(drain(reader), std::vector(keys.begin() + 700, keys.begin() + 1500));
  EXPECT_TRUE(reader.left().empty());
  EXPECT_EQ(spy.queries, 0);
}

TEST_F(Answers, AKindThatOnlyQueriesStillCountsAndLeavesTheRest) {
  Spy spy;
  spy.only_queries = true;
  const Query query{.where = Column("k") >= 500'000, .kinds = &spy.kinds};
  const RowSet matches = plan_where(view(), query.where).selected;
  const AggregatePlan counted = ok(plan_aggregates(view(), query, {.count = true}, {}));
  EXPECT_EQ(counted.count, matches.count());
  EXPECT_TRUE(counted.left.empty());
  EXPECT_EQ(ids_in(ok(plan_aggregates(view(), query, {.min = {"k"}}, {})).left), matches);
  EXPECT_EQ(ids_in(ok(plan_first_rows(view(), query, {3, "k"}, {})).splits), matches);
  auto reader = ok(IndexKeyReader::open(view(), query, {"k"}, {}));
  EXPECT_EQ(ids_in(reader.left(), /*only_exact=*/true), matches);
  EXPECT_TRUE(drain(reader).empty());
}

TEST_F(Answers, TheFirstRowsOpenOnlyTheShardsThatAreDue) {
  Spy spy;
  const std::vector<KeyRow> keys = sorted_keys();
  const FirstRows last{.limit = 1, .order_by = "k", .order = {.descending = true}};
  EXPECT_EQ(ids_in(ok(plan_first_rows(view(), {.kinds = &spy.kinds}, last, {})).splits),
            RowSet{keys.back().second});
  EXPECT_EQ(spy.opened, 1);

  RowSet expected;
  for (std::size_t i = 0; i < 10; ++i) expected.add(keys[i].second);
  const TableView loaded = table.view();
  Counters counters;
  const Context remote{.counters = &counters, .reads = {.in_flight = 32}};
  EXPECT_EQ(ids_in(ok(plan_first_rows(loaded, {}, {10, "k"}, remote)).splits), expected);
  EXPECT_LE(2 * counters.round_trips, counters.requests);
}

TEST_F(Answers, UnindexedRowsAreLeftEvenInTheFastMode) {
  table.append(0, 1, 1, 30);
  const RowSet tail = RowSet::of_range({2000, 2029});
  const Query query{.options = {SearchMode::fast}};
  EXPECT_EQ(ids_in(ok(plan_first_rows(view(), query, {1, "k"}, {})).splits), tail | RowSet{0});
  const AggregatePlan plan = ok(plan_aggregates(view(), query, {.count = true, .max = {"k"}}, {}));
  EXPECT_EQ(plan.count, 2000);
  EXPECT_EQ(plan.max[0], sorted_keys().back().first);
  EXPECT_EQ(ids_in(plan.left), tail);
}

TEST_F(Answers, ObeyTheOptionsThatRuleOutIndexes) {
  for (const Query& query : {Query{.options = {.overrides = {{"global-index.enabled", "false"}}}},
                             Query{.lookup_budget = 0}}) {
    EXPECT_EQ(ids_in(ok(plan_first_rows(view(), query, {1, "k"}, {})).splits).count(), 2000);
  }
}

TEST_F(Answers, APlainLimitStopsPlanning) {
  table.set_options({{"source.split.target-size", "1 b"}});
  const FirstRowsPlan plan = ok(plan_first_rows(table.view(), {}, {.limit = 300}, {}));
  EXPECT_EQ(ids_in(plan.splits), RowSet::first_n(300));
  EXPECT_LT(plan.summary.files_to_read, 8);
}

TEST_F(Answers, RefuseByName) {
  constexpr ErrorCode invalid = ErrorCode::invalid_argument;
  table.alter([](TableSchema& t) { t.fields.push_back({"l", types::array(types::bigint()), 3}); });
  EXPECT_TRUE(fails(plan_aggregates(view(), {}, {.min = {"x"}}, {}), invalid, "no column 'x'"));
  EXPECT_TRUE(fails(plan_first_rows(view(), {}, {1, "l"}, {}), invalid, "has no order"));
  EXPECT_TRUE(fails(plan_first_rows(view(), {}, {.with_ties = true}, {}), invalid, "tie"));
  EXPECT_TRUE(
      fails(IndexKeyReader::open(view(), {}, {.column = "k", .limit = 1}, {}), invalid, "order"));
  EXPECT_TRUE(fails(IndexKeyReader::open(view(), {}, {.column = "k", .batch_size = 0}, {}), invalid,
                    "batch"));
}

TEST_F(Answers, ACancelledReaderStaysFailed) {
  std::atomic<bool> cancelled = false;
  auto reader = ok(IndexKeyReader::open(view(), {}, {"k"}, {.cancelled = &cancelled}));
  cancelled = true;
  EXPECT_TRUE(fails(reader.next(), ErrorCode::cancelled, ""));
  cancelled = false;
  EXPECT_TRUE(fails(reader.next(), ErrorCode::cancelled, ""));
}

TEST(AnswerCosts, AFewRowsAreReadRatherThanALargeIndex) {
  MemoryFiles files;
  KeyedTable table(files, {{"global-index.btree.index-columns", "k"}});
  table.append(0, 1, 1, 12'000);
  table.index();
  const auto left_of = [&](const Predicate& where) {
    return ids_in(ok(IndexKeyReader::open(table.view(), {.where = where}, {"k"}, {})).left());
  };
  table.append(1, 1, 1, 5);
  EXPECT_EQ(left_of(Column("k") == KeyedTable::k_of(7) && Column("p") == 0), RowSet());
  EXPECT_EQ(left_of(Column("p") == 0), RowSet());
  table.set_options({{"global-index.btree.index-columns", "k,j"}});
  table.index();
  EXPECT_EQ(left_of(Column("j") == KeyedTable::j_of(7)), RowSet{7});
}

TEST(AnswerCosts, TheFirstRowsOfManyFilesPlanFewOfThem) {
  MemoryFiles files;
  KeyedTable table(files, {{"global-index.btree.index-columns", "k"}});
  table.entries_per_manifest = 10;
  table.append(0, 1, 20, 1);
  table.append(1, 1, 520, 1);
  table.index();
  table.append(1, 1, 1, 5);
  std::vector<std::uint64_t> ids = RowSet::first_n(540).to_vector();
  std::ranges::sort(ids, {}, KeyedTable::k_of);
  const RowSet unindexed = RowSet::of_range({540, 544});
  const auto view = [&] { return ok(SnapshotView::open(files, "/t")); };
  const FirstRowsPlan last = ok(plan_first_rows(view(), {}, {2, "k", {true, true}}, {}));
  EXPECT_EQ(ids_in(last.splits), (unindexed | RowSet{ids[538], ids[539]}));
  EXPECT_GT(last.summary.manifests_skipped, 30);
  const AggregatePlan most = ok(plan_aggregates(view(), {}, {.max = {"k"}}, {}));
  EXPECT_EQ(most.max[0], Key(KeyedTable::k_of(ids.back())));
  EXPECT_EQ(ids_in(most.left), unindexed);
  EXPECT_GT(most.summary.manifests_skipped, 30);

  // The index still has the rows of the files that go, so its first keys are no longer enough.
  const TableView before = table.view();
  std::vector<TableWriter::Change> gone;
  for (const TableBucket& bucket : before.buckets()) {
    for (const DataFileMeta& file : bucket.files) {
      if (std::count(ids.begin(), ids.begin() + 15, file.first_row_id) != 0)
        gone.push_back({file, bucket.partition, false});
    }
  }
  table.commit(gone, "OVERWRITE");
  EXPECT_EQ(ids_in(ok(plan_first_rows(view(), {}, {1, "k"}, {})).splits),
            unindexed | RowSet{ids[15]});
}

/// Large blocks, which a walk decodes in bulk and uses where the cache has them.
TEST(AnswerBatches, OfLargeBlocksMatchTheRows) {
  /// In the second shard, some keys have three rows.
  struct Table : KeyedTable {
    using KeyedTable::KeyedTable;
    static std::int64_t key_of(std::uint64_t row) {
      return k_of(row >= 3000 && row % 50 < 3 ? row / 50 * 50 : row);
    }
    Status read(const Field& /*column*/, const ColumnSlice& slice, ArrowArrayStream* out) override {
      std::vector<std::int64_t> values;
      for (std::uint64_t row = slice.rows.first; row <= slice.rows.last; ++row)
        values.push_back(key_of(row));
      *out = stream_of({TestArray::numbers("l", values)});
      return {};
    }
  };
  for (const char* version : {"1", "2"}) {
    MemoryFiles files;
    Table table(files, {{"global-index.btree.index-columns", "k"},
                        {"btree-index.block-size", "16 kb"},
                        {"btree-index.file-version", version},
                        {"sorted-index.records-per-file", "3000"}});
    table.append(0, 1, 2, 3000);
    table.index();
    std::vector<KeyRow> expected;
    for (std::uint64_t id = 0; id < 6000; ++id) {
      const std::int64_t key = Table::key_of(id);
      if (key >= 100'000) expected.emplace_back(key, id);
    }
    std::sort(expected.begin(), expected.end());
    const TableView view = table.view();
    BlockCache cache(1 << 20);
    for (const std::optional<SortOrder> order : {std::optional<SortOrder>(),
                                                 {SortOrder{.descending = true}},
                                                 std::optional<SortOrder>()}) {
      const KeyRequest request{.column = "k", .order = order, .batch_size = 700};
      auto reader = ok(IndexKeyReader::open(view, {.where = Column("k") >= 100'000}, request,
                                            {.cache = &cache}));
      std::vector<KeyRow> rows = drain(reader);
      EXPECT_TRUE(!order || std::ranges::is_sorted(rows, std::greater(), &KeyRow::first));
      std::sort(rows.begin(), rows.end());
      EXPECT_EQ(rows, expected);
    }
  }
}

/// Three files of 20 rows with no index and no NULL, whose cells are 1 to 3, 4 to 6 and 7 to 9.
class AnswersFromBounds : public testing::Test {
 protected:
  AnswersFromBounds() {
    for (const std::int32_t least : {1, 4, 7}) {
      table.style = {least, least + 2, 0};
      table.append(20);
    }
  }

  AggregatePlan extremes(const std::string& column, const Query& query = {}) {
    return ok(plan_aggregates(table.view(), query, {.min = {column}, .max = {column}}, {}));
  }

  MemoryFiles files;
  AnswerTable table{files, {}};
};

TEST_F(AnswersFromBounds, SettleOnlyWhatIsSurelyAValue) {
  EXPECT_EQ(extremes("a").min[0], Key(1));
  EXPECT_EQ(extremes("a").max[0], Key(9));
  EXPECT_TRUE(extremes("a").left.empty());
  EXPECT_EQ(extremes("_ROW_ID").max[0], Key(59));
  // Text may be cut short, and any file may have a NaN.
  EXPECT_EQ(ids_in(extremes("s").left), RowSet::first_n(60) - RowSet::of_range({20, 39}));
  EXPECT_EQ(ids_in(extremes("f").left), RowSet::first_n(60));
  EXPECT_EQ(ids_in(extremes("a", {.options = {.files = {.use_statistics = false}}}).left),
            RowSet::first_n(60));
  table.delete_rows({0});
  EXPECT_EQ(ids_in(extremes("a").left), RowSet::of_range({1, 19}));
}

TEST_F(AnswersFromBounds, KeepOnlyTheFilesThatMayComeFirst) {
  const auto first = [&](std::uint64_t limit) {
    return ids_in(ok(plan_first_rows(table.view(), {}, {limit, "a", {true}}, {})).splits);
  };
  EXPECT_EQ(first(20), RowSet::of_range({40, 59}));
  EXPECT_EQ(first(21), RowSet::of_range({20, 59}));
}

TEST_F(AnswersFromBounds, MarkStatisticsExactOrEstimated) {
  using Count = Statistic<std::uint64_t>;
  using Bound = Statistic<std::optional<Key>>;
  const TableStatistics all = ok(table_statistics(table.view(), {}, {}));
  EXPECT_EQ(all.row_count, (Count{60, true}));
  EXPECT_EQ(all.columns[0].null_count, (Count{0, true}));
  EXPECT_EQ(all.columns[0].max, (Bound{Key(9), true}));
  EXPECT_EQ(all.columns[4].min, (Bound{Key("a"), false}));
  const TableStatistics some = ok(table_statistics(table.view(), {.where = Column("a") > 4}, {}));
  EXPECT_EQ(some.row_count, (Count{40, false}));
  EXPECT_EQ(some.columns[0].min, (Bound{Key(4), false}));
  EXPECT_EQ(some.columns[0].max, (Bound{Key(9), true}));
}

TEST(AnswerBranches, EachSpeaksForItsOwnPartitionsWithItsOwnRowIds) {
  MemoryFiles files;
  KeyedTable main(files, {{"global-index.btree.index-columns", "k"}});
  TableWriter dev = main.empty_branch("dev");
  main.append(0, 1, 1, 50);
  main.index();
  dev.commit(
      {{dev.new_file(7), TableWriter::partition(1)}, {dev.new_file(9), TableWriter::partition(0)}});
  const auto view = ok(SnapshotView::open(files, "/t", {{"scan.fallback-branch", "dev"}}, {}));
  EXPECT_EQ(ok(plan_aggregates(view, {}, {.count = true}, {})).count, 57);
  auto keys = ok(IndexKeyReader::open(view, {}, {"k"}, {}));
  EXPECT_EQ(drain(keys).size(), 50);
  EXPECT_EQ(ids_in(keys.left()), RowSet::first_n(7));
  EXPECT_TRUE(keys.left().at(0).split.reads_fallback_branch());
  auto partitions = ok(IndexKeyReader::open(view, {}, {"p", KeyForm::distinct}, {}));
  EXPECT_EQ(drain(partitions), (std::vector<KeyRow>{{Key(0), 50}, {Key(1), 7}}));
}

TEST(AnswerBatches, HoldEveryScalarType) {
  const std::pair<DataType, Datum> values[] = {
      {types::boolean(), 1},
      {types::tinyint(), -128},
      {types::smallint(), -300},
      {types::date(), -1},
      {types::time(3), 86'399'999},
      {types::float32(), Datum::of_float(-0.0F)},
      {types::decimal(38, 2), 1 - detail::power_of_ten(38)},
      {types::timestamp(0), Datum::of_timestamp(-1)},
      {types::timestamp_ltz(6), Datum::of_timestamp(-1, 1000)},
      {types::timestamp(9), Datum::of_timestamp(1, 1)},
      {types::timestamp(3), Datum::of_timestamp(1'700'000'000'123)},
      {types::timestamp(6), Datum::of_timestamp(253'402'300'799'999, 999'000)},
      {types::bytes(), "a value that is longer than a slot"}};
  for (const auto& [type, value] : values) {
    SCOPED_TRACE(type.to_string());
    MemoryFiles files;
    TableWriter table(files, "/t", "p " + type.to_string(), {}, {"p"});
    table.writes_bounds = false;
    for (const std::optional<Datum> key : {std::optional(value), std::optional<Datum>()}) {
      BinaryRowWriter partition(1);
      partition.add_datum(key, type);
      table.commit({{table.new_file(9), ok(std::move(partition).finish())}});
    }
    auto reader =
        ok(IndexKeyReader::open(table.view(), {}, {"p", KeyForm::values, SortOrder()}, {}));
    std::vector<KeyRow> expected(9, {Key(value), 1});
    expected.resize(18, {std::nullopt, 1});
    EXPECT_EQ(drain(reader), expected);
  }
}

}  // namespace
}  // namespace tarn::test
