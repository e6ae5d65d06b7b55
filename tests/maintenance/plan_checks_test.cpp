// What maintenance refuses before it builds, and what it tells whoever runs it.

#include <tarn/maintenance/status.hpp>

#include "maintenance/model_table.hpp"

namespace tarn::test {
namespace {

class PlanChecks : public testing::Test {
 protected:
  PlanChecks() {
    model.append(10);
    model.before_read = [this] {
      has_read = true;
      return Status();
    };
  }

  Result<MaintenanceReport> run(const Options& overrides = {}) {
    MaintenanceHost host = model.host();
    host.overrides = overrides;
    return maintain(model.table(), host);
  }

  std::string notes(const Options& overrides = {}) {
    std::string all;
    for (const std::string& note : ok(run(overrides)).notes) all += note + "\n";
    return all;
  }

  void rename(std::size_t field, const std::string& name) {
    model.alter([&](TableSchema& schema) { schema.fields[field].name = name; });
  }

  MemoryFiles files;
  ModelTable model{files, {}};
  bool has_read = false;
};

testing::AssertionResult says(const std::string& notes, std::string_view words) {
  if (notes.find(words) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << "the notes are: " << notes;
}

constexpr const char* external_key = "global-index.external-path";

TEST_F(PlanChecks, AnExternalPathMustMeanTheSameEverywhere) {
  for (const char* path : {"idx", "./idx", "~/idx", "file:idx", "file://idx", "//host/idx", "s3://",
                           "s3:bucket", "C:\\idx"}) {
    EXPECT_TRUE(fails(run(declare_a({{external_key, path}})), ErrorCode::invalid_argument,
                      "an absolute path"))
        << path;
  }
  ModelTable remote(files, declare_a({{external_key, "/idx"}}), "s3://lake/t");
  remote.append(1);
  EXPECT_TRUE(
      fails(maintain(remote.table(), remote.host()), ErrorCode::invalid_argument, "a scheme"));
  EXPECT_FALSE(has_read);

  const std::pair<const char*, const char*> folders[] = {
      {"", "/t/index"},           {" ", "/t/index"},          {"/idx// ", "/idx"},
      {"file:/idx", "file:/idx"}, {"hdfs:///i", "hdfs:///i"}, {"s3://b/", "s3://b"}};
  for (const auto& [path, folder] : folders) {
    const ShardTask task =
        ok(plan_maintenance(model.view(), model.host().families, declare_a({{external_key, path}})))
            .tasks.at(0);
    EXPECT_EQ(task.folder, folder);
    EXPECT_EQ(task.is_external, task.folder != "/t/index");
  }
}

TEST_F(PlanChecks, AStoreThatTheHostLacksIsRefusedBeforeBuilding) {
  HookedFiles local(files, [](const HookedFiles::Call& call) {
    return call.path.starts_with("/") ? Status() : detail::unsupported("no such store");
  });
  model.set_options(declare_a({{external_key, "oss://bucket/idx"}}));
  EXPECT_TRUE(fails(maintain(ok(Table::open(local, "/t")), model.host()), ErrorCode::unsupported,
                    "'global-index.external-path': no such store"));
  EXPECT_FALSE(has_read);
}

TEST_F(PlanChecks, AFolderThatCannotBeWrittenIsRefusedBeforeBuilding) {
  const std::pair<std::string, const char*> cases[] = {
      {"/t/index/", ""}, {"/t/manifest/", ""}, {"/idx/", "/idx"}};
  const auto before = files.paths();
  for (const auto& one : cases) {
    HookedFiles guarded(files, [&](const HookedFiles::Call& call) -> Status {
      if (call.name != "create" || !call.path.starts_with(one.first)) return {};
      return Error(ErrorCode::io, "may not write " + call.path);
    });
    MaintenanceHost host = model.host();
    host.overrides = declare_a({{external_key, one.second}});
    EXPECT_TRUE(fails(maintain(ok(Table::open(guarded, "/t")), host), ErrorCode::io,
                      "may not write " + one.first));
  }
  EXPECT_FALSE(has_read);
  EXPECT_EQ(files.paths(), before);
}

TEST_F(PlanChecks, AnIcebergTableNeedsACommitterOfTheHosts) {
  model.set_options(declare_a({{"metadata.iceberg.storage", "table-location"}}));
  const auto before = files.paths();
  EXPECT_TRUE(
      fails(run({{"metadata.iceberg.storage", "disabled"}}), ErrorCode::unsupported, "Iceberg"));
  EXPECT_TRUE(is_error(*ok(table_status(model.view(), model.host())).refusal,
                       ErrorCode::unsupported, "metadata.iceberg.storage"));
  EXPECT_FALSE(has_read);
  EXPECT_EQ(files.paths(), before);

  struct Committer final : SnapshotCommitter {
    Result<bool> commit(const Table&, const Snapshot&, const Snapshot&) override { return true; }
  } committer;
  MaintenanceHost host = model.host();
  host.committer = &committer;
  EXPECT_TRUE(ok(maintain(model.table(), host)).snapshot_id);
  model.set_options({{"metadata.iceberg.storage", "DISABLED"}});
  EXPECT_TRUE(ok(run()).snapshot_id);
}

TEST_F(PlanChecks, AnotherTypeOfTableIsRefused) {
  model.set_options(declare_a({{"type", "format-table"}}));
  EXPECT_TRUE(fails(run(), ErrorCode::unsupported, "'format-table'"));
}

TEST_F(PlanChecks, EitherKeyOfWriteOnlySkipsTheRound) {
  model.set_options(declare_a({{"write.compaction-skip", "true"}}));
  EXPECT_TRUE(says(notes(), "because write.compaction-skip is true"));
  EXPECT_FALSE(has_read);
  EXPECT_TRUE(ok(run({{"write-only", "false"}})).snapshot_id);
}

TEST_F(PlanChecks, SaysWhatAFirstIndexChangesUnlessTheTableUndoesIt) {
  const std::string first = notes(declare_a({{"scalar-index.search-mode", "full"}}));
  EXPECT_TRUE(says(first, "column 'a', Java Paimon's queries that use it leave out rows"));
  EXPECT_TRUE(says(first, "scalar-index.search-mode=full"));
  EXPECT_TRUE(says(first, "global-index.column-update-action"));
  model.append(1);
  EXPECT_EQ(notes(declare_a()), "");

  model.set_options(
      {{"global-index.search-mode", "detail"}, {"global-index.column-update-action", "IGNORE"}});
  EXPECT_EQ(notes({{"global-index.bitmap.index-columns", "b"}}), "");

  IndexEntry composite = model.view().indexes().at(0);
  composite.global->field_id = 2;
  composite.global->extra_field_ids = {0};
  model.commit_indexes({composite});
  model.set_options({{"visibility-callback.enabled", "true"}, {"commit.callbacks", "a.B"}});
  const std::string rare = notes({{"global-index.bitmap.index-columns", "p"}});
  for (const char* words : {"Paimon 2.0.0", "batch writes wait", "commit.callbacks"}) {
    EXPECT_TRUE(says(rare, words));
  }
}

TEST_F(PlanChecks, SaysThatNothingIsDeclaredAndWhatLooksMistyped) {
  EXPECT_TRUE(says(notes(), "no index is declared"));
  for (const char* key : {"global-index.btree.index-colums", "global-index.btree.columns",
                          "global_index.btree.index_columns", "Global-Index.btree.index-columns",
                          "globalindex.btree.index-columns", " global-index.btree.index-columns"}) {
    EXPECT_TRUE(says(notes({{key, "a"}}), "Did you mean 'global-index.btree.index-column")) << key;
  }
  ok(run(declare_a()));
  const std::pair<Options, const char*> slips[] = {
      {{{"btree-index.blocksize", "1"}}, "Did you mean 'btree-index.block-size'?"},
      {{{"btree-index.fanout", "1"}}, "'btree-index.fanout' is unknown"},
      {{{"fields.a.index-options", R"({"compresion": "none"})"}}, "'btree-index.compression'?"},
      {{{"fields.a.index-option", "{}"}}, "Did you mean 'fields.a.index-options'?"},
      {{{"fields.z.index-options", "{}"}}, "no column 'z'"},
      {{{"ivf-flat.dimensions", "2"}}, "Did you mean 'ivf-flat.dimension'?"}};
  for (const auto& [options, words] : slips) EXPECT_TRUE(says(notes(declare_a(options)), words));
  EXPECT_EQ(notes(declare_a({{"btree-index.block-size", "1 kb"},
                             {"global-index.build.max-shard", "4"},
                             {"file-index.bitmap.columns", "b"},
                             {"fields.a.stats-mode", "full"},
                             {"ivf-pq.pq.m", "4"},
                             {"owner", "me"}})),
            "");
}

TEST_F(PlanChecks, DroppingNamesAnUnknownTypeOrAnAbsentIndex) {
  const auto drop = [&](const char* type) {
    return drop_index(model.table(), "a", type, model.host());
  };
  EXPECT_TRUE(fails(drop("btre"), ErrorCode::invalid_argument, "Did you mean 'btree'?"));
  EXPECT_TRUE(fails(drop("BTree"), ErrorCode::invalid_argument, "Did you mean 'btree'?"));
  EXPECT_TRUE(fails(drop("hashed"), ErrorCode::invalid_argument, "not a type of global index"));
  EXPECT_TRUE(says(ok(drop("fm")).notes.at(0), "no index of type 'fm'"));
}

TEST_F(PlanChecks, ADeclarationFollowsItsColumnWithItsOptions) {
  model.set_options({{"global-index.btree.index-columns", "a, b"},
                     {"fields.a.index-options", R"({"sorted-index.records-per-file": 5})"}});
  rename(0, "x");
  rename(0, "y");
  EXPECT_TRUE(fails(validate_declarations(model.schema(), model.host().families),
                    ErrorCode::invalid_argument,
                    "If it was renamed or dropped, change the option"));
  EXPECT_EQ(ok(validate_declarations(model.table(), model.host().families)).size(), 2);
  EXPECT_TRUE(says(notes(), "names the column 'a', which is now 'y'"));
  EXPECT_EQ(ranges_of(model.view().indexes()).size(), 2 + 1);
  EXPECT_TRUE(model.is_indexed("y"));
  EXPECT_TRUE(model.is_indexed("b"));

  model.set_options({{"global-index.bitmap.index-columns", "y"}});
  EXPECT_EQ(ok(run()).added.at(0).type, "bitmap");
  EXPECT_TRUE(fails(run(declare_a()), ErrorCode::invalid_argument, "no column 'a'"));
}

TEST_F(PlanChecks, ADroppedColumnDoesNotStopTheOthers) {
  model.set_options(declare_a({{"global-index.bitmap.index-columns", "b"}}));
  model.alter([](TableSchema& schema) { schema.fields.erase(schema.fields.begin()); });
  EXPECT_TRUE(says(notes(), "names the column 'a', which is gone"));
  EXPECT_TRUE(model.is_indexed("b"));
  model.set_options({{"global-index.btree.index-columns", "never"}});
  EXPECT_TRUE(fails(run(), ErrorCode::invalid_argument, "no column 'never'"));
}

}  // namespace
}  // namespace tarn::test
