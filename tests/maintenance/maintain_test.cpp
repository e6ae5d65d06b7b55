#include <thread>

#include <tarn/maintenance.hpp>

#include "maintenance/model_table.hpp"

// The manual's examples.
namespace {

tarn::Status write_with_indexes(const tarn::Table& table, tarn::ColumnReader& reader,
                                const std::function<std::int64_t()>& commit_data) {
  const tarn::MaintenanceHost host{.families = {tarn::scalar_family(table.context())},
                                   .columns = &reader};
  // A bad declaration then fails the write, and not the index.
  TARN_CHECK(tarn::validate_declarations(table, host.families));
  const std::int64_t snapshot_id = commit_data();
  TARN_CHECK(tarn::maintain_after_commit(table, snapshot_id, host));
  return {};
}

tarn::Result<tarn::ByteVector> on_worker(tarn::Bytes message, tarn::FileSystem& files,
                                         tarn::ColumnReader& reader) {
  TARN_TRY(const auto task, tarn::decode_message<tarn::ShardTask>(message));
  TARN_TRY(const auto result, tarn::build_shard(task, files, reader, {tarn::scalar_family()}));
  return tarn::encode_message(result);
}

tarn::Result<tarn::CommitOutcome> on_coordinator(
    const tarn::Table& table,
    const std::function<tarn::Result<tarn::ByteVector>(tarn::Bytes)>& call_worker) {
  TARN_TRY(const auto view, tarn::TableView::latest(table));
  TARN_TRY(const auto plan, tarn::plan_maintenance(view, {tarn::scalar_family()}));
  TARN_CHECK(tarn::check_can_publish(table, plan));
  std::vector<tarn::ShardResult> results;
  for (const tarn::ShardTask& task : plan.tasks) {
    TARN_TRY(const tarn::ByteVector reply, call_worker(tarn::encode_message(task)));
    TARN_TRY(results.emplace_back(), tarn::decode_message<tarn::ShardResult>(reply));
  }
  return tarn::publish(table, plan, results);
}

}  // namespace

namespace tarn::test {
namespace {

constexpr const char* width_key = "sorted-index.records-per-file";

TEST(Maintain, OneCallAfterEachWriteCoversEveryRow) {
  MemoryFiles files;
  ModelTable model(files, {{"global-index.btree.index-columns", "a"},
                           {"global-index.bitmap.index-columns", "b"}});
  const Table table = model.table();
  const std::int64_t written = model.append(100);
  const MaintenanceHost host = model.host();
  const MaintenanceReport report = ok(maintain_after_commit(table, written, host));
  EXPECT_EQ(report.snapshot_id, written + 1);
  EXPECT_EQ(ranges_of(report.added), (Ranges{{0, 99}, {0, 99}}));
  EXPECT_TRUE(model.is_indexed("a"));
  EXPECT_TRUE(model.is_indexed("b"));

  const Snapshot snapshot = ok(table.snapshot(written + 1));
  EXPECT_EQ(snapshot.next_row_id, 100);
  EXPECT_EQ(snapshot.commit_identifier, written);
  EXPECT_TRUE(snapshot.commit_user.starts_with("writer-auto-index-build-"));
  EXPECT_EQ(snapshot.commit_user.size(), 24 + 64);
  EXPECT_EQ(to_hex(*report.added[0].global->source_meta), "44454958000000010000000000000001");

  const auto before = files.paths();
  EXPECT_FALSE(ok(maintain_after_commit(table, written, host)).snapshot_id);
  EXPECT_FALSE(ok(maintain(table, host)).snapshot_id);
  EXPECT_EQ(files.paths(), before);
}

TEST(Maintain, ABadDeclarationStopsTheWriteButAFailedBuildDoesNot) {
  MemoryFiles files;
  ModelTable model(files, declare_a());
  const auto write = [&] {
    return write_with_indexes(model.table(), model, [&] { return model.append(5); });
  };
  ok(write());
  model.before_read = [] { return Error(ErrorCode::io, "no disk"); };
  EXPECT_TRUE(fails(write(), ErrorCode::io, "no disk"));
  EXPECT_EQ(model.view().live_rows().count(), 10);
  model.set_options({{"global-index.rtree.index-columns", "b"}});
  EXPECT_TRUE(fails(write(), ErrorCode::unsupported, "'rtree'"));
  EXPECT_EQ(model.view().live_rows().count(), 10);
}

TEST(Maintain, ReadsOnlyWhatWasAppended) {
  MemoryFiles files;
  ModelTable model(files, declare_a({{width_key, "100"}}));
  model.append(250);
  EXPECT_EQ(ranges_of(ok(maintain(model.table(), model.host())).added),
            (Ranges{{0, 99}, {100, 199}, {200, 249}}));
  model.append(60);
  const MaintenanceReport report = ok(maintain(model.table(), model.host()));
  EXPECT_EQ(ranges_of(report.added), (Ranges{{250, 299}, {300, 309}}));
  EXPECT_EQ(report.rows_read, 60);
  EXPECT_TRUE(report.retired.empty());
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST(Maintain, CoalescesSmallPayloadsAndLeavesTheirFiles) {
  MemoryFiles files;
  ModelTable model(files, declare_a());
  MaintenanceReport report;
  for (const std::uint64_t rows : {1000U, 10U, 10U, 10U, 10U}) {
    EXPECT_TRUE(report.retired.empty());
    report = ok(maintain_after_commit(model.table(), model.append(rows), model.host()));
  }
  EXPECT_EQ(ranges_of(report.added), (Ranges{{1000, 1039}}));
  EXPECT_EQ(ranges_of(report.retired), (Ranges{{1000, 1009}, {1010, 1019}, {1020, 1029}}));
  EXPECT_TRUE(model.is_indexed("a"));
  const TableView old = ok(TableView::at(model.table(), *report.snapshot_id - 2));
  EXPECT_EQ(ModelTable::scan(old, "a = 3", {SearchMode::fast}).selected,
            model.truth([](auto& row) { return row[0] == 3; }).within({0, 1029}));
}

TEST(Maintain, TheCoalescingRule) {
  const auto merged = [](const std::vector<std::uint64_t>& newest_first) {
    return detail::CoalescingRule().runs_to_merge(newest_first);
  };
  EXPECT_EQ(merged({1, 1, 1, 1}), 0);
  EXPECT_EQ(merged({1, 1, 1, 1, 1}), 5);
  EXPECT_EQ(merged({1, 1, 2, 50, 1000}), 3);
  EXPECT_EQ(merged({1, 10, 100, 1000, 10'000}), 0);
  EXPECT_EQ(merged({1, 10, 100, 1000, 10'000, 100'000}), 2);
  EXPECT_EQ(merged({50, 60, 130, 400, 300}), 5);
}

TEST(Maintain, RebuildsOnlyTheRangeWhoseColumnWasOverwritten) {
  MemoryFiles files;
  ModelTable model(files, {{"global-index.btree.index-columns", "a,b"}, {width_key, "50"}});
  model.append(50);
  model.append(50);
  ok(maintain(model.table(), model.host()));
  const auto report =
      ok(maintain_after_commit(model.table(), model.update("b", {50, 99}), model.host()));
  EXPECT_EQ(ranges_of(report.added), (Ranges{{50, 99}}));
  EXPECT_EQ(ranges_of(report.retired), (Ranges{{50, 99}}));
  EXPECT_EQ(report.added[0].global->field_id, 1);
  EXPECT_TRUE(model.is_indexed("a"));
  EXPECT_TRUE(model.is_indexed("b"));
}

TEST(Maintain, ACompactionOfIndexedValuesNeedsNoBuild) {
  MemoryFiles files;
  ModelTable model(files, declare_a());
  model.append(50);
  model.append(50);
  ok(maintain(model.table(), model.host()));
  const auto report =
      ok(maintain_after_commit(model.table(), model.compact({0, 99}), model.host()));
  EXPECT_FALSE(report.snapshot_id);
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST(Maintain, AnOverwriteRetiresTheIndexesOfItsPartition) {
  MemoryFiles files;
  ModelTable model(files, declare_a(), "/t", true);
  model.append(10, 1);
  model.append(10, 2);
  model.append(10, 1);
  EXPECT_EQ(ranges_of(ok(maintain(model.table(), model.host())).added),
            (Ranges{{0, 9}, {10, 19}, {20, 29}}));
  const auto report = ok(maintain_after_commit(model.table(), model.overwrite(5, 1), model.host()));
  EXPECT_EQ(ranges_of(report.retired), (Ranges{{0, 9}, {20, 29}}));
  EXPECT_EQ(ranges_of(report.added), (Ranges{{30, 34}}));
  EXPECT_EQ(report.added[0].partition, TableWriter::partition(1));
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST(Maintain, FollowsAColumnThroughAddingRenamingAndRetyping) {
  MemoryFiles files;
  ModelTable model(files, {});
  model.append(20);
  model.alter([](TableSchema& schema) { schema.fields.push_back({"c", types::integer(), 3}); });
  model.append(20);
  model.alter([](TableSchema& schema) {
    schema.fields[3].name = "d";
    schema.options.set("global-index.btree.index-columns", "d");
  });
  ok(maintain(model.table(), model.host()));
  EXPECT_TRUE(model.is_indexed("d"));

  model.alter([](TableSchema& schema) { schema.fields[3].type = types::bigint(); });
  EXPECT_EQ(ModelTable::scan(model.view(), "d = 3").plan.indexes.at(0).files_outdated, 1);
  const MaintenanceReport report = ok(maintain(model.table(), model.host()));
  EXPECT_EQ(ranges_of(report.retired), (Ranges{{0, 39}}));
  EXPECT_TRUE(model.is_indexed("d"));
  // The new payload stays trusted when the snapshots that could date it have gone.
  model.expire_before(model.append(1));
  EXPECT_TRUE(ok(maintain(model.table(), model.host())).retired.empty());
}

TEST(Maintain, KeepsWhatOthersBuilt) {
  MemoryFiles files;
  ModelTable model(files, declare_a({{width_key, "10"}}));
  model.append(45);
  const IndexEntry wide = undated_index(model, {0, 34});
  std::vector<IndexEntry> theirs{wide, undated_index(model, {0, 34}), wide, wide};
  theirs[2].type = theirs[2].file_name = "fm";
  theirs[3].file_name = "another column";
  theirs[3].global->field_id = 1;
  model.commit_indexes(theirs);
  const MaintenanceReport report = ok(maintain(model.table(), model.host()));
  EXPECT_TRUE(report.retired.empty());
  EXPECT_EQ(ranges_of(report.added), (Ranges{{35, 39}, {40, 44}}));
  theirs.insert(theirs.end(), report.added.begin(), report.added.end());
  EXPECT_EQ(model.view().indexes(), theirs);
}

TEST(Maintain, ARangeDoesNotCoverAnotherPartitionsRows) {
  MemoryFiles files;
  ModelTable model(files, declare_a(), "/t", true);
  for (const int part : {1, 2, 1}) model.append(10, part);
  model.commit_indexes({undated_index(model, {0, 29}, TableWriter::partition(1))});
  EXPECT_EQ(ModelTable::scan(model.view(), "a = 3").plan.indexes.at(0).rows_unindexed, 10);
  const MaintenanceReport report = ok(maintain(model.table(), model.host()));
  EXPECT_EQ(ranges_of(report.retired), (Ranges{{0, 29}}));
  EXPECT_EQ(ranges_of(report.added), (Ranges{{0, 9}, {10, 19}, {20, 29}}));
}

/// Stands in for a vector family: its payloads' metadata is the metric that they were built with.
class MetricFamily final : public IndexFamily {
 public:
  bool builds(std::string_view type) const override { return type.starts_with("ivf-"); }
  Status validate(const IndexDefinition&, const TableSchema&) const override { return {}; }
  Result<std::unique_ptr<PayloadBuilder>> new_builder(const IndexDefinition& definition,
                                                      const BuildResources&) const override {
    return std::make_unique<Builder>(metric(definition));
  }
  Result<PayloadFit> fit(const IndexDefinition& definition, const StoredPayload& payload,
                         const Context&) const override {
    if (as_text(payload.meta) == "foreign") return PayloadFit::foreign;
    return as_text(payload.meta) == metric(definition) ? PayloadFit::compatible
                                                       : PayloadFit::incompatible;
  }

 private:
  static std::string metric(const IndexDefinition& definition) {
    return std::string(definition.options.find(definition.type + ".metric").value_or("l2"));
  }

  struct Builder final : PayloadBuilder {
    explicit Builder(std::string name) : metric(std::move(name)) {}
    Status add(const ArrowSchema&, const ArrowArray&) override { return {}; }
    Status add_nulls(std::uint64_t) override { return {}; }
    Result<std::optional<ByteVector>> finish(AnySink) override {
      if (metric == "none") return std::nullopt;
      return ByteVector(as_bytes(metric).begin(), as_bytes(metric).end());
    }
    std::string metric;
  };
};

TEST(Maintain, AChangedDefinitionReplacesTheWholeColumnInOneSnapshot) {
  MemoryFiles files;
  ModelTable model(files, {{"global-index.vector.index-columns", "a"},
                           {"global-index.row-count-per-shard", "10"},
                           {"fields.a.global-index.vector.index-type", "ivf-flat"},
                           {"ivf-flat.metric", "foreign"}});
  const MaintenanceHost host{.families = {std::make_shared<MetricFamily>()}, .columns = &model};
  const auto run = [&](const Options& change) {
    model.set_options(change);
    return ok(maintain(model.table(), host));
  };
  model.append(10);
  EXPECT_TRUE(run({}).added.at(0).file_name.starts_with("vector-ivf-flat-global-index-"));
  model.append(20);
  const Ranges ours{{10, 19}, {20, 29}};
  EXPECT_EQ(ranges_of(run({{"ivf-flat.metric", "l2"}}).added), ours);
  EXPECT_FALSE(run({{"ivf-flat.nlist", "7"}}).snapshot_id);
  const MaintenanceReport metric =
      run({{"fields.a.global-index.vector.distance-metric", "cosine"}});
  EXPECT_EQ(ranges_of(metric.retired), ours);
  EXPECT_EQ(ranges_of(metric.added), ours);
  const MaintenanceReport algorithm = run({{"fields.a.global-index.vector.index-type", "ivf-pq"}});
  EXPECT_EQ(algorithm.retired.size(), 3);
  EXPECT_EQ(model.view().indexes(), algorithm.added);

  EXPECT_EQ(ok(drop_index(model.table(), "a", "vector")).retired.size(), 3);
  const std::size_t before = files.paths().size();
  EXPECT_FALSE(run({{"fields.a.global-index.vector.distance-metric", "none"}}).snapshot_id);
  EXPECT_EQ(files.paths().size(), before + 1);  // the schema
}

TEST(Maintain, ManualBuildAndDrop) {
  MemoryFiles files;
  ModelTable model(files, {{"write-only", "true"}, {"global-index.fm.index-columns", "nowhere"}});
  EXPECT_FALSE(
      ok(maintain_after_commit(model.table(), model.append(30), model.host())).snapshot_id);
  MaintenanceHost host = model.host();
  host.overrides = {{width_key, "20"}, {"global-index.external-path", "/elsewhere/"}};
  const MaintenanceReport built = ok(build_index(model.table(), "b", "bitmap", host));
  EXPECT_EQ(ranges_of(built.added), (Ranges{{0, 19}, {20, 29}}));
  EXPECT_EQ(built.added[0].external_path, "/elsewhere/" + built.added[0].file_name);
  EXPECT_TRUE(model.is_indexed("b"));
  EXPECT_FALSE(ok(drop_index(model.table(), "b", "btree")).snapshot_id);
  EXPECT_EQ(ok(drop_index(model.table(), "b", "bitmap")).retired, built.added);
  EXPECT_TRUE(model.view().indexes().empty());
  EXPECT_TRUE(fails(drop_index(model.table(), "z", "btree"), ErrorCode::invalid_argument, "'z'"));
}

TEST(Maintain, ValidationNamesWhatCannotBeBuilt) {
  const auto validate = [](const Options& options, std::vector<std::string> keys = {}) {
    const TableSchema schema{0,
                             ok(parse_schema("a INT, tags ARRAY<INT>")),
                             {},
                             std::move(keys),
                             detail::overlaid({{"row-tracking.enabled", "true"}}, options)};
    return validate_declarations(schema, {scalar_family()});
  };
  constexpr ErrorCode unsupported = ErrorCode::unsupported;
  EXPECT_EQ(ok(validate(declare_a({{"global-index.multivalue.index-columns", "tags"}}))).size(), 2);
  EXPECT_TRUE(fails(validate({{"global-index.fm.index-columns", "a"}}), unsupported, "'fm'"));
  EXPECT_TRUE(fails(validate({{"global-index.rtree.index-columns", "a"}}), unsupported, "'rtree'"));
  EXPECT_TRUE(
      fails(validate({{"global-index.btree.index-columns", "tags"}}), unsupported, "ARRAY"));
  EXPECT_TRUE(fails(validate(declare_a({{"bucket", "4"}})), unsupported, "bucket = -1"));
  EXPECT_TRUE(fails(validate(declare_a(), {"a"}), unsupported, "primary key"));
  EXPECT_TRUE(
      fails(validate(declare_a({{"row-tracking.enabled", "false"}})), unsupported, "row-tracking"));
  EXPECT_TRUE(
      fails(validate(declare_a({{"btree-index.compression", "zstd"}})), unsupported, "zstd"));
  EXPECT_TRUE(
      fails(validate(declare_a({{width_key, "0"}})), ErrorCode::invalid_argument, width_key));
  EXPECT_TRUE(ok(validate({}, {"a"})).empty());
}

TEST(Maintain, CommitsThatAddNoDataStartNoRound) {
  MemoryFiles files;
  ModelTable model(files, declare_a());
  EXPECT_FALSE(ok(maintain(model.table(), model.host())).snapshot_id);
  const std::int64_t data = model.append(5);
  const std::int64_t empty = model.commit({});
  EXPECT_FALSE(ok(maintain_after_commit(model.table(), empty, model.host())).snapshot_id);
  EXPECT_TRUE(
      fails(maintain_after_commit(model.table(), 9, model.host()), ErrorCode::not_found, "9"));
  model.expire_before(empty);
  EXPECT_TRUE(ok(maintain_after_commit(model.table(), data, model.host())).snapshot_id);
}

TEST(Maintain, FilesWithoutRowIdsAreReportedAndAlwaysRead) {
  MemoryFiles files;
  ModelTable model(files, declare_a({{"data-evolution.enabled", "false"}}));
  for (int i = 0; i < 3; ++i)
    ok(maintain_after_commit(model.table(), model.append(10), model.host()));
  const auto report =
      ok(maintain_after_commit(model.table(), model.compact({0, 19}, false), model.host()));
  EXPECT_EQ(report.rows_without_ids, 20);
  EXPECT_EQ(ranges_of(report.retired), (Ranges{{0, 9}, {10, 19}}));
  EXPECT_EQ(ModelTable::scan(model.view(), "a = 99", {SearchMode::fast}).plan.pruned.selected(),
            20);
}

TEST(Maintain, ACoordinatorHasWorkersBuild) {
  MemoryFiles files;
  ModelTable model(files, declare_a({{width_key, "16"}}));
  model.append(20);
  int calls = 0;
  const CommitOutcome outcome = ok(on_coordinator(model.table(), [&](Bytes message) {
    ++calls;
    return on_worker(message, files, model);
  }));
  EXPECT_EQ(outcome.kind, CommitOutcome::Kind::committed);
  EXPECT_EQ(calls, 2);
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST(Maintain, StepsTravelAsBytes) {
  MemoryFiles files;
  ModelTable model(files, declare_a({{width_key, "16"}}), "/t", true);
  model.append(20, 1);
  ok(maintain(model.table(), model.host()));
  model.update("a", {0, 19});
  model.append(20, -5);

  const Table table = model.table();
  const IndexFamilies families{scalar_family()};
  ColumnReader& reader = model;
  const TableView view = ok(TableView::latest(table));
  const auto definitions = ok(validate_declarations(view.schema(), families));
  const MaintenancePlan plan = ok(plan_indexes(view, definitions, families));
  std::vector<ShardResult> results;
  for (const ShardTask& task : plan.tasks) {
    // On a worker:
    const ShardTask received = ok(decode_message<ShardTask>(encode_message(task)));
    const ShardResult result = ok(build_shard(received, files, reader, families));
    // Back on the coordinator:
    results.push_back(ok(decode_message<ShardResult>(encode_message(result))));
  }
  EXPECT_TRUE(fails(publish(table, plan, {}), ErrorCode::invalid_argument, "0 results"));
  std::swap(results[0], results[1]);
  EXPECT_TRUE(fails(publish(table, plan, results), ErrorCode::invalid_argument, "result 0"));
  std::swap(results[0], results[1]);
  MaintenancePlan careless = plan;
  careless.retired.pop_back();
  EXPECT_TRUE(fails(publish(table, careless, results), ErrorCode::invalid_argument, "overlaps"));
  careless.retired = plan.retired;
  careless.retired.push_back(*results[0].entry);
  EXPECT_TRUE(fails(publish(table, careless, results), ErrorCode::invalid_argument, "not listed"));

  EXPECT_EQ(ok(publish(table, plan, results)).kind, CommitOutcome::Kind::committed);
  // Repeating it is not mistaken for a lost race, unlike publishing a second build of the tasks.
  EXPECT_EQ(ok(publish(table, plan, results)).snapshot->id, plan.snapshot_id + 1);
  const auto published = files.paths();
  for (std::size_t i = 0; i < results.size(); ++i) {
    results[i] = ok(build_shard(plan.tasks[i], files, reader, families));
  }
  EXPECT_EQ(ok(publish(table, plan, results)).kind, CommitOutcome::Kind::superseded);
  discard(table, results);
  EXPECT_EQ(files.paths(), published);
  EXPECT_TRUE(model.is_indexed("a"));

  ByteVector bytes = encode_message(plan);
  EXPECT_EQ(ok(decode_message<MaintenancePlan>(bytes)), plan);
  EXPECT_TRUE(fails(decode_message<ShardTask>(bytes), ErrorCode::corrupt, "of this kind"));
  for (std::size_t i = 6; i < bytes.size() - 4; i += 7) {
    ByteVector forged = bytes;
    forged[i] ^= std::byte{0xc1};
    EXPECT_TRUE(fails(decode_message<MaintenancePlan>(forged), ErrorCode::corrupt, "checksum"));
    detail::store_le(&forged[forged.size() - 4],
                     detail::portable_crc32(0, Bytes(forged).first(forged.size() - 4)));
    const auto decoded = decode_message<MaintenancePlan>(forged);
    EXPECT_TRUE(!decoded || *decoded != plan);
  }
}

TEST(Maintain, BuildsOnTheHostsThreadsWithProgress) {
  MemoryFiles files;
  ModelTable model(files, declare_a({{width_key, "50"}}));
  model.append(1000);
  std::vector<std::thread> threads;
  std::vector<std::uint64_t> seen;
  MaintenanceHost host = model.host();
  host.parallelism = 3;
  host.executor = [&](std::function<void()> job) { threads.emplace_back(std::move(job)); };
  host.progress = [&](std::uint64_t done, std::uint64_t total) {
    EXPECT_EQ(total, 1000);
    seen.push_back(done);
  };
  EXPECT_EQ(ok(maintain(model.table(), host)).added.size(), 20);
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(threads.size(), 2);
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end()) && seen.back() == 1000);
  EXPECT_TRUE(model.is_indexed("a"));

  // A pool that is too busy to start its jobs delays nothing.
  model.append(200);
  std::vector<std::function<void()>> queued;
  host.progress = {};
  host.executor = [&](std::function<void()> job) { queued.push_back(std::move(job)); };
  EXPECT_EQ(ok(maintain(model.table(), host)).added.size(), 4);
  for (const auto& job : queued) job();
}

TEST(Maintain, SpillsToStayWithinTheBudget) {
  MemoryFiles files;
  ModelTable model(files, declare_a());
  model.append(20'000);
  MaintenanceHost host = model.host();
  host.memory_budget = 64 << 10;
  EXPECT_TRUE(fails(maintain(model.table(), host), ErrorCode::limit, "budget"));
  MemoryFiles scratch;
  int spills = 0;
  HookedFiles counted(scratch, [&](const HookedFiles::Call& call) {
    spills += call.name == "commit" && call.done ? 1 : 0;
    return Status();
  });
  host.spill_files = &counted;
  host.spill_folder = "/spill";
  ok(maintain(model.table(), host));
  EXPECT_GT(spills, 1);
  EXPECT_TRUE(scratch.paths().empty());
  EXPECT_TRUE(model.is_indexed("a"));
}

TEST(Maintain, IndexesTheElementsOfArrays) {
  struct Lists final : ColumnReader {
    Status read(const Field&, const ColumnSlice&, ArrowArrayStream* out) override {
      // [1, 2], [], NULL, [2, NULL, 2], [NULL]
      const auto elements = TestArray::numbers<std::int32_t>("i", {1, 2, 2, 0, 2, 0});
      *out = stream_of(
          {TestArray::list({0, 2, 2, 2, 5, 6}, elements.with_nulls({3, 5})).with_nulls({2})});
      return {};
    }
  } lists;
  MemoryFiles files;
  TableWriter writer(files, "/t", "tags ARRAY<INT>",
                     {{"global-index.multivalue.index-columns", "tags"}});
  writer.commit({{writer.new_file(5)}});
  EXPECT_EQ(ok(maintain(writer.table(), {{scalar_family()}, &lists})).added.at(0).row_count, 5);
  EXPECT_EQ(ModelTable::scan(writer.view(), "ARRAY_CONTAINS(tags, 2)").unfiltered, (RowSet{0, 3}));
  EXPECT_EQ(ModelTable::scan(writer.view(), "ARRAY_CONTAINS_ALL(tags, 1, 2)").selected, RowSet{0});
  EXPECT_EQ(ModelTable::scan(writer.view(), "tags IS NULL").selected, RowSet::first_n(5));

  // A host that miscounts would shift every later id.
  writer.commit({{writer.new_file(6)}});
  EXPECT_TRUE(fails(maintain(writer.table(), {{scalar_family()}, &lists}),
                    ErrorCode::invalid_argument, "has 5 of the 6 rows"));
}

TEST(Maintain, NarrowShardsGetSmallBlocksUnlessTheTableChoosesASize) {
  const auto blocks_under = [](const Options& options) {
    MemoryFiles files;
    ModelTable model(files, declare_a(options));
    model.append(20'000);
    const IndexEntry built = ok(maintain(model.table(), model.host())).added.at(0);
    const AnySource file = ok(model.view().open_index(built));
    return ok(BTreeReader<AnySource>::verify(file, types::integer())).block_count;
  };
  EXPECT_GT(blocks_under({}), 1);
  EXPECT_EQ(blocks_under({{"btree-index.block-size", "64 kb"}}), 1);
  EXPECT_EQ(blocks_under({{"sorted-index.records-per-file", "3000000"}}), 1);
}

}  // namespace
}  // namespace tarn::test
