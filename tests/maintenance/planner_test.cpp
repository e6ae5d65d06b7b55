#include <tarn/codec/all.hpp>
#include <tarn/io/local_file_system.hpp>
#include <tarn/scan.hpp>

#include "maintenance/keyed_table.hpp"
#include "support/faults.hpp"
#include "support/files.hpp"

namespace tarn::test {
namespace {

/// Four shards of 25,000 rows on each of two columns.
class Conjunction : public testing::Test {
 protected:
  static constexpr std::uint64_t rows = 100'000;

  static const MemoryFiles& indexed() {
    static const MemoryFiles files = [] {
      MemoryFiles made;
      KeyedTable table(made, {{"global-index.btree.index-columns", "k,j"},
                              {"btree-index.block-size", "4 kb"},
                              {"btree-index.read-buffer-size", "8 kb"},
                              {"sorted-index.records-per-file", "25000"}});
      table.append(0, 1, 4, rows / 4);
      table.index();
      return made;
    }();
    return files;
  }

  Planned plan(const Query& query) {
    counters.bytes_read = counters.files_opened = 0;
    return ok(plan_all(ok(SnapshotView::open(files, "/t")), query, {.counters = &counters}));
  }

  static RowSet rows_where(bool (*test)(std::int64_t k, std::int64_t j)) {
    RowSet found;
    for (std::uint64_t row = 0; row < rows; ++row) {
      if (test(KeyedTable::k_of(row), KeyedTable::j_of(row))) found.add(row);
    }
    return found;
  }

  MemoryFiles files = indexed();
  Counters counters;
};

TEST_F(Conjunction, PaysForItsCheapestSideAndLeavesACostlyOneToTheHost) {
  const Predicate point = Column("k") == KeyedTable::k_of(60'000);
  plan({.where = point});
  const std::uint64_t point_bytes = counters.bytes_read;
  for (const Predicate& where : {point && Column("j") < 500'000, Column("j") < 500'000 && point}) {
    const Planned found = plan({.where = where});
    EXPECT_EQ(found.selected, RowSet{60'000});
    EXPECT_EQ(found.unfiltered, RowSet());
    EXPECT_EQ(found.summary.lookups_declined, 1);
    EXPECT_EQ(counters.files_opened, 5);
    EXPECT_LT(counters.bytes_read, point_bytes * 5 / 4);
  }
  const Match exact = ok(matching_rows(ok(TableView::latest(ok(Table::open(files, "/t")))),
                                       point && Column("j") < 500'000));
  EXPECT_EQ(exact, Match::exact(KeyedTable::j_of(60'000) < 500'000 ? RowSet{60'000} : RowSet()));
}

TEST_F(Conjunction, OfTwoRangesAsksTheNarrowerFirstWhicheverColumnThatIs) {
  EXPECT_EQ(plan({.where = Column("k") < 2'000 && Column("j") < 500'000}).selected,
            rows_where([](std::int64_t k, std::int64_t) { return k < 2'000; }));
  EXPECT_EQ(plan({.where = Column("k") < 500'000 && Column("j") < 2'000}).selected,
            rows_where([](std::int64_t, std::int64_t j) { return j < 2'000; }));
  EXPECT_EQ(plan({.where = Column("k") < 100'000 && Column("j") < 500'000}).unfiltered,
            rows_where([](std::int64_t k, std::int64_t j) { return k < 100'000 && j < 500'000; }));
}

TEST_F(Conjunction, ALookupPastTheBudgetIsDeclinedAndLosesNoRowEvenInTheFastMode) {
  const Planned wide = plan(
      {.where = Column("k") < 300'000, .options = {SearchMode::fast}, .lookup_budget = 100'000});
  EXPECT_EQ(wide.selected, RowSet::first_n(rows));
  EXPECT_EQ(wide.unfiltered, RowSet());
  EXPECT_EQ(wide.summary.lookups_declined, 4);
  EXPECT_LT(counters.bytes_read, 40'000);
  EXPECT_EQ(plan({.where = Column("k") < 20'000, .lookup_budget = 100'000}).unfiltered,
            rows_where([](std::int64_t k, std::int64_t) { return k < 20'000; }));
}

/// A host's kind of index: a payload holds its least and its greatest value.
class BoundsFamily final : public IndexFamily {
 public:
  static IndexKind kind() {
    return {.name = "bounds",
            .answers = [](const Field&,
                          const Filter& test) { return test.kind == Filter::Kind::column; },
            .open = [](const IndexPayload& payload,
                       const Context& context) -> Result<std::unique_ptr<IndexReader>> {
              TARN_TRY(const Buffer stored,
                       read_extent(payload.source, {0, sizeof(Bounds)}, context));
              auto reader = std::make_unique<Reader>();
              std::memcpy(&reader->bounds, stored.bytes.data(), sizeof(Bounds));
              return reader;
            },
            .family = std::make_shared<BoundsFamily>()};
  }

  bool builds(std::string_view type) const override { return type == "bounds"; }
  Status validate(const IndexDefinition& /*definition*/,
                  const TableSchema& /*schema*/) const override {
    return {};
  }
  Result<std::unique_ptr<PayloadBuilder>> new_builder(
      const IndexDefinition& /*definition*/, const BuildResources& /*resources*/) const override {
    return std::make_unique<Builder>();
  }

 private:
  struct Bounds {
    std::int64_t min = INT64_MAX;
    std::int64_t max = INT64_MIN;
    std::uint64_t rows = 0;
  };

  struct Builder final : PayloadBuilder {
    Status add(const ArrowSchema& type, const ArrowArray& array) override {
      TARN_TRY(const ArrowView values, ArrowView::of(type, array));
      for (std::size_t i = 0; i < values.size(); ++i) {
        const auto value = static_cast<std::int64_t>(values.value(i).number);
        bounds = {std::min(bounds.min, value), std::max(bounds.max, value), bounds.rows + 1};
      }
      return {};
    }
    Status add_nulls(std::uint64_t /*count*/) override {
      return Error(ErrorCode::unsupported, "nulls");
    }
    Result<std::optional<ByteVector>> finish(AnySink out) override {
      TARN_CHECK(out.write(std::as_bytes(std::span(&bounds, 1))));
      return ByteVector();
    }
    Bounds bounds;
  };

  struct Reader final : IndexReader {
    Result<Match> query(const Filter& test, const Context& /*context*/) const override {
      return Match::superset(
          RowSet::first_n(test.values.ranges().overlaps(bounds.min, bounds.max) ? bounds.rows : 0));
    }
    std::optional<std::uint64_t> size_in_bytes() const override { return sizeof *this; }
    Bounds bounds;
  };
};

TEST(IndexKinds, AHostsOwnIsBuiltByMaintenanceAndUsedByAScan) {
  MemoryFiles files;
  KeyedTable table(files, {{"global-index.bounds.index-columns", "k"},
                           {"global-index.btree.index-columns", "j"},
                           {"sorted-index.records-per-file", "2"}});
  table.append(0, 1, 1, 6);
  IndexKinds kinds = buildable_index_kinds();
  kinds.add(BoundsFamily::kind());
  table.index(kinds.families());

  const SnapshotView view = ok(SnapshotView::open(files, "/t"));
  Query query{.where = Column("k") == KeyedTable::k_of(3)};  // the greatest of the six
  EXPECT_EQ(ok(plan_all(view, query)).selected, RowSet::first_n(6));
  query.kinds = &kinds;
  BlockCache cache(1 << 20);
  for (const std::uint64_t round_trips : {2U, 0U}) {
    Counters counters;
    const Planned found = ok(
        plan_all(view, query, {.cache = &cache, .counters = &counters, .reads = {.in_flight = 8}}));
    EXPECT_EQ(found.selected, (RowSet{2, 3}));
    EXPECT_EQ(found.unfiltered, RowSet());
    EXPECT_EQ(counters.round_trips, round_trips);
  }
  query.where = query.where && Column("j") == KeyedTable::j_of(3);
  EXPECT_EQ(ok(plan_all(view, query)).selected, RowSet{3});
}

TEST(Planner, GivesSplitsBeforeItHasReadEveryManifestAndHoldsOnlyAFew) {
  for (const bool has_row_ids : {true, false}) {
    MemoryFiles files;
    TableWriter writer(files, "/t", "a INT",
                       {{"data-evolution.enabled", has_row_ids ? "true" : "false"}});
    writer.writes_bounds = has_row_ids;
    writer.entries_per_manifest = 10;
    std::vector<TableWriter::Change> changes;
    for (int i = 0; i < 400; ++i) {
      changes.push_back({writer.new_file(1)});
      changes.back().file.extra_files = {std::string(40'000, 'x')};
    }
    writer.commit(std::move(changes));
    const SnapshotView view = ok(SnapshotView::open(files, "/t"));
    RecordingFiles store(files);
    const Context context{.limits = {.max_manifest_bytes = 8 << 20}, .files = &store};
    TablePlanner planner = ok(TablePlanner::create(view, {}, context));
    ASSERT_TRUE(ok(planner.next()));
    EXPECT_LT(store.requests(), 10);
    while (ok(planner.next())) {
    }
    EXPECT_EQ(planner.summary().files_to_read, 400);
    // These two hold every file, which takes 16 MB.
    EXPECT_TRUE(fails(plan_table(view, {}, context), ErrorCode::limit, "max_manifest_bytes"));
    EXPECT_TRUE(
        fails(TableView::latest(writer.table(), context), ErrorCode::limit, "max_manifest_bytes"));
  }
}

TEST(Planner, SkipsManifestsByBucketAndByRowId) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "a INT");
  for (std::int32_t bucket = 0; bucket < 4; ++bucket)
    writer.commit({{writer.new_file(10), {}, true, bucket}});
  const SnapshotView view = ok(SnapshotView::open(files, "/t"));
  const Planned of_bucket = ok(plan_all(view, {.buckets = {{2}}}));
  EXPECT_EQ(of_bucket.selected, RowSet::of_range({20, 29}));
  EXPECT_EQ(of_bucket.summary.manifests_read, 1);
  const Planned of_ids = plan_where(view, Column("_ROW_ID").between(15, 29));
  EXPECT_EQ(of_ids.selected, RowSet::of_range({15, 29}));
  EXPECT_EQ(of_ids.summary.manifests_read, 2);
  EXPECT_EQ(plan_where(view, Column("_ROW_ID") == 5 || Column("a") == 1).selected,
            RowSet::first_n(40));
}

TEST(Planner, AGroupIsWholeThoughSomeOfItsFilesHaveNoWantedRow) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "id INT, v VECTOR<FLOAT, 2>");
  writer.entries_per_manifest = 1;
  std::vector<TableWriter::Change> changes{{writer.new_file(9, {}, {{"id"}})}};
  for (const std::uint64_t first : {0U, 3U, 6U}) {
    changes.push_back({writer.new_file(3, first, {{"v"}})});
    changes.back().file.file_name += ".vector.lance";
  }
  writer.commit(changes);
  const SnapshotView view = ok(SnapshotView::open(files, "/t"));
  const SplitPlan plan = plan_where(view, Column("_ROW_ID") == 4).splits.at(0).plan;
  ASSERT_EQ(plan.files.size(), 4);
  EXPECT_EQ(plan.files[1].rows.count(), 0);
  EXPECT_EQ(plan.files[2].rows.to_row_set(), RowSet{1});
}

TEST(Planner, AProjectionLeavesOutTheFilesOfOtherColumns) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "a INT, b INT, c INT");
  writer.commit({{writer.new_file(5)}});
  for (const std::string column : {"a", "b"}) writer.commit({{writer.new_file(5, 0, {{column}})}});
  const SnapshotView view = ok(SnapshotView::open(files, "/t"));
  using Ids = std::vector<std::vector<std::int32_t>>;
  const auto ids = [&](const Query& query) {
    Ids out;
    const Planned planned = ok(plan_all(view, query));
    for (const FilePlan& file : planned.splits.at(0).plan.files) out.push_back(file.field_ids);
    return out;
  };
  using Names = std::vector<std::string>;
  EXPECT_EQ(ids({}), (Ids{{1}, {0}, {2}}));
  EXPECT_EQ(ids({.columns = Names{"a"}}), Ids{{0}});
  EXPECT_EQ(ids({.where = Column("b") > 0, .columns = Names{"c"}}), (Ids{{1}, {2}}));
  EXPECT_EQ(ids({.columns = Names{"_ROW_ID"}}), Ids(1));
  EXPECT_TRUE(
      fails(plan_all(view, {.columns = Names{"d"}}), ErrorCode::invalid_argument, "no column 'd'"));
}

TEST(Planner, ScansAndBuildsTakeAColumnFromTheSameFile) {
  Random random(3);
  for (int round = 0; round < 40; ++round) {
    MemoryFiles files;
    TableWriter writer(files, "/t", "id INT, v BYTES");
    std::vector<TableWriter::Change> changes;
    for (int i = 0; i < 4; ++i) {
      DataFileMeta file = writer.new_file(5, 0);
      file.min_sequence_number = file.max_sequence_number = random.between(1, 2);
      if (random.one_in(2)) file.write_cols = {{"v"}};
      if (file.write_cols && random.one_in(2)) file.file_name += ".blob";
      changes.push_back({file});
    }
    writer.commit(changes);
    const TableView view = writer.view();
    std::vector<std::string> scanned;
    const TablePlan plan = ok(plan_table(view, {}));
    for (const FilePlan& file : plan.splits.at(0).plan.files) {
      if (std::count(file.field_ids.begin(), file.field_ids.end(), 1) != 0)
        scanned.push_back(file.path);
    }
    EXPECT_EQ(scanned,
              std::vector{ok(column_slices(view, view.schema().fields[1], {0, 4})).at(0).path});
  }
}

TEST(Planner, AnIndexDoesNotSpeakForAnotherPartitionWithTheSameIds) {
  for (const std::size_t entries_per_manifest : {1U, 2U}) {
    MemoryFiles files;
    KeyedTable table(files, {{"global-index.btree.index-columns", "k"}});
    table.entries_per_manifest = entries_per_manifest;
    table.commit({{table.new_file(3), TableWriter::partition(1)},
                  {table.new_file(3, 0), TableWriter::partition(2)}});
    const TableView whole = table.view();
    const IndexDefinition index = ok(define_index(whole.schema(), "k", "btree"));
    MaintenancePlan plan = ok(plan_indexes(whole, {&index, 1}, {scalar_family()}));
    plan.tasks.resize(1, plan.tasks[0]);
    const ShardResult built = ok(build_shard(plan.tasks[0], files, table, {scalar_family()}));
    ok(publish(table.table(), plan, {&built, 1}));

    const Planned found = plan_where(ok(SnapshotView::open(files, "/t")), Column("k") == -1);
    ASSERT_EQ(found.splits.size(), 1);
    EXPECT_NE(found.splits[0].split.partition, plan.tasks[0].partition);
    EXPECT_EQ(found.selected, RowSet::first_n(3));
  }
}

TEST(Planner, AFileThatIsShorterThanListedIsAnErrorNotAShortAnswer) {
  MemoryFiles files;
  KeyedTable table(files, {{"global-index.btree.index-columns", "k"}});
  table.append(0, 1, 3000, 1);
  table.index();
  const SnapshotView view = ok(SnapshotView::open(files, "/t"));
  const auto cut = [&](const std::string& path, const auto& size_of) {
    const AnySource file = ok(files.open(path));
    const Buffer bytes = ok(read_extent(file, {0, file.size()}, {}));
    ok(detail::write_whole_file(files, path, bytes.bytes.first(size_of(as_text(bytes.bytes))),
                                IfExists::replace));
  };
  cut(view.table().index_path(view.indexes().at(0)),
      [](std::string_view all) { return all.size() - 1; });
  EXPECT_TRUE(fails(plan_all(view, {.where = Column("k") == 0}), ErrorCode::corrupt, "truncated"));
  // After a whole block, where the rest is still valid Avro.
  cut("/t/manifest/" + detail::ViewParts::state(view).manifests.at(0).file_name,
      [](std::string_view all) {
        return all.rfind(std::string(16, '\0'), all.size() - 10'000) + 16;
      });
  EXPECT_TRUE(fails(plan_all(view, {}), ErrorCode::corrupt, "truncated"));
}

TEST(Planner, SidecarsNarrowJavasManifestsToTheBlocksThatMatter) {
  LocalFileSystem files;
  const Context context{.codecs = &all_codecs};
  const Table table = ok(Table::open(files, golden("sidecars/row-ids/table"), context));
  const TableView whole = ok(TableView::latest(table));
  const SnapshotView view = ok(SnapshotView::latest(table, context));
  HookedFiles without_sidecars(files, [](const HookedFiles::Call& call) {
    return call.path.ends_with(".sidecar") ? Status(Error(ErrorCode::not_found, "gone")) : Status();
  });
  std::uint64_t with = 0;
  std::uint64_t without = 0;
  for (std::uint64_t row = 0; row <= whole.live_rows().max(); row += 7) {
    for (const Predicate& where :
         {Column("_ROW_ID") == row, Column("_ROW_ID") >= row && Column("p") == 1}) {
      MeteredMemory memory;
      MeteredMemory plain_memory;
      const RowSet expected = plan_where(whole, where, context).selected;
      ASSERT_EQ(plan_where(view, where, {.memory = &memory, .codecs = &all_codecs}).selected,
                expected);
      ASSERT_EQ(
          plan_where(view, where,
                     {.memory = &plain_memory, .codecs = &all_codecs, .files = &without_sidecars})
              .selected,
          expected);
      with += memory.peak;
      without += plain_memory.peak;
    }
  }
  EXPECT_LT(with, without * 9 / 10);
}

}  // namespace
}  // namespace tarn::test
