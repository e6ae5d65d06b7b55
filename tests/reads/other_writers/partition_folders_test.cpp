#include <filesystem>
#include <set>

#include "reads/other_writers/other_writers.hpp"

namespace tarn::test {
namespace {

using Paths = std::multiset<std::string>;

Paths planned_paths(const TablePlan& plan) {
  Paths paths;
  for (const PlannedSplit& split : plan.splits) {
    for (const FilePlan& file : split.plan.files) paths.insert(file.path);
  }
  return paths;
}

/// Notes the folders that are listed, by their paths below `root`.
struct ListingSpy {
  ListingSpy(FileSystem& inner, const std::string& root)
      : files(inner, [this, root](const HookedFiles::Call& call) -> Status {
          if (call.name != "list" || call.done || call.path.ends_with("/schema")) return {};
          listed.insert(call.path.substr(root.size()));
          return outcome;
        }) {}

  Paths listed;
  Status outcome;
  HookedFiles files;
};

TEST(PartitionFolders, AreFoundHoweverTheyAreSpelled) {
  for (const std::string name :
       {"pypaimon-keys", "pypaimon-null-key", "two-writers", "local-zone", "binary-key"}) {
    Paths on_disk;
    for (const auto& entry :
         std::filesystem::recursive_directory_iterator(golden("other-writers/" + name))) {
      if (entry.path().extension() == ".parquet") on_disk.insert(entry.path());
    }
    ASSERT_FALSE(on_disk.empty());
    const SnapshotView view = other_writer(name);
    EXPECT_EQ(planned_paths(plan_where(view, "")), on_disk) << name;
    EXPECT_EQ(planned_paths(plan_where(ok(TableView::latest(view.table())), "")), on_disk) << name;
  }
}

TEST(PartitionFolders, AreListedOnlyAsFarAsTheyAreInDoubt) {
  ListingSpy spy(local_disk, golden("other-writers/two-writers"));
  const SnapshotView view = other_writer("two-writers", spy.files);
  EXPECT_EQ(plan_where(view, "id > 100 AND x = '2026-03-01'").files_to_read, 0U);
  EXPECT_EQ(spy.listed, Paths());
  EXPECT_EQ(plan_where(view, "x <> '2026-03-02'").files_to_read, 2U);
  EXPECT_EQ(spy.listed, Paths{""});
  for (int again = 0; again < 2; ++again) {
    EXPECT_EQ(plan_where(view, "x = '2026-03-02'").files_to_read, 2U);
    EXPECT_EQ(spy.listed, (Paths{"", "/x=20514/bucket-0", "/x=2026-03-02/bucket-0"}));
  }
}

TEST(PartitionFolders, ThatAllWritersSpellAlikeCostNoRequest) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "i INT, s STRING, n DECIMAL(9, 2), d DATE",
                     {{"partition.legacy-name", "false"}}, {"i", "s", "n", "d"});
  writer.writes_bounds = false;
  BinaryRowWriter row(4);
  row.add_number<std::int32_t>(-7);
  row.add_text("north east");
  row.add_number<std::int64_t>(5);
  row.add_number<std::int32_t>(0);
  writer.commit({{writer.new_file(1), ok(std::move(row).finish())}});
  ListingSpy spy(files, "/t");
  EXPECT_EQ(planned_paths(plan_where(ok(TableView::latest(ok(Table::open(spy.files, "/t")))), "")),
            Paths{"/t/i=-7/s=north east/n=0.05/d=1970-01-01/bucket-0/data-0.parquet"});
  EXPECT_EQ(spy.listed, Paths());
}

TEST(PartitionFolders, HoldDeletionFilesUnderAnySpelling) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "d DATE", {{"index-file-in-data-file-dir", "true"}}, {"d"});
  writer.commit({{writer.new_file(1), TableWriter::partition(0)}});
  for (const char* path : {"/t/d=0/bucket-0/other", "/t/d=1970-01-01/bucket-0/vectors"}) {
    ok(detail::write_whole_file(files, path, {}, IfExists::fail));
  }
  const TableView view = writer.view();
  detail::ViewState state(view.table());
  state.schema = detail::ViewParts::state(view).schema;
  state.indexes = std::make_shared<const detail::IndexList>(
      std::vector<IndexEntry>{{.partition = TableWriter::partition(0),
                               .file_name = "vectors",
                               .deletion_vectors = {{"data-0.parquet"}}}});
  detail::Fetcher fetcher(files, {});
  const auto folder = ok(detail::BucketFolder::of(state, {TableWriter::partition(0)}, fetcher));
  EXPECT_EQ(folder.locate(folder.deletions->at("data-0.parquet")).path,
            "/t/d=1970-01-01/bucket-0/vectors");
}

TEST(PartitionFolders, AreJavasWhereStorageCannotList) {
  ListingSpy spy(local_disk, golden("other-writers/two-writers"));
  const SnapshotView view = other_writer("two-writers", spy.files);
  spy.outcome = Error(ErrorCode::io, "the network is down");
  EXPECT_TRUE(fails(plan_table(view, {}, view.table().context()), ErrorCode::io, "network"));
  spy.outcome = Error(ErrorCode::unsupported, "no listings");
  const Paths paths = planned_paths(plan_where(view, "x = '2026-03-01'"));
  ASSERT_EQ(paths.size(), 1U);
  EXPECT_TRUE(std::filesystem::exists(*paths.begin()));
}

}  // namespace
}  // namespace tarn::test
