// What a merge reads, what it keeps, and what it refuses.

#include <atomic>
#include <string>
#include <vector>

#include "reads/merge/merge_bucket.hpp"
#include "support/faults.hpp"

namespace tarn::test {
namespace {

using Reads = std::vector<std::string>;
using FileRows = std::vector<RowSet>;

/// Three files that overlap, and one that does not.
class MergeSurvivors : public testing::Test {
 protected:
  MergeSurvivors() {
    bucket.write({{"1", "10"}, {"2", "20"}, {"5", "50"}, {"9", "90"}}, 5);
    bucket.write({{"1", "11"}, {"-", "2", ""}});
    bucket.write({{"8", "81"}, {"9", "91"}});
    bucket.write({{"20", "200"}, {"21", "210"}});
  }

  void set(const char* key, const char* value) { bucket.schemas.back().options.set(key, value); }
  void use_cache() { bucket.context.cache = &cache; }
  std::vector<Version>& rows(const char* path) { return bucket.files[path].rows; }

  BlockCache cache{1 << 20};
  MergeBucket bucket{"id BIGINT NOT NULL, v INT", 1};
  const FileRows all{{2}, {0}, {0, 1}, {0, 1}};
};

TEST_F(MergeSurvivors, GiveAPlanThatNeedsNoMerge) {
  const SplitPlan plan = ok(bucket.try_merge());
  EXPECT_FALSE(plan.needs_merge);
  EXPECT_EQ(plan.pruned, (PrunedRows{.total = 10, .by_deletions = 4}));
  for (const GroupPlan& group : plan.groups) {
    EXPECT_EQ(group.rows.to_row_set(), all[group.files[0]]);
    EXPECT_FALSE(plan.files[group.files[0]].needs_filter);
  }
}

TEST_F(MergeSurvivors, ReadOnlyWhatTheMetadataLeavesOpen) {
  EXPECT_EQ(bucket.survivors(), all);
  EXPECT_EQ(bucket.reads, (Reads{"b/data-1 id _VALUE_KIND", "b/data-0 id", "b/data-2 id"}));

  bucket.split.data_files[2].min_sequence_number = 3;
  bucket.split.data_files[3].delete_row_count.reset();
  EXPECT_EQ(bucket.survivors(), all);
  EXPECT_EQ(bucket.reads, (Reads{"b/data-1 id _VALUE_KIND", "b/data-0 id _SEQUENCE_NUMBER",
                                 "b/data-2 id _SEQUENCE_NUMBER", "b/data-3 _VALUE_KIND"}));
}

TEST_F(MergeSurvivors, ReadEveryOrderingColumnIfStatisticsAreOff) {
  bucket.split.data_files[1].delete_row_count = 0;
  bucket.split.data_files[0].min_sequence_number = 90;
  bucket.split.data_files[0].max_sequence_number = 99;
  set("tarn.statistics.read.enabled", "false");
  EXPECT_EQ(bucket.survivors(), all);
}

TEST_F(MergeSurvivors, LetStatisticsPruneByValue) {
  // The files that cannot match still replace rows of the one that can.
  EXPECT_EQ(bucket.survivors("v = 20"), (FileRows{{2}, {}, {}, {}}));
  EXPECT_EQ(bucket.survivors("v >= 200"), (FileRows{{}, {}, {}, {0, 1}}));
  EXPECT_EQ(bucket.reads, Reads());
  EXPECT_FALSE(ok(bucket.try_merge("v >= 200")).files[3].needs_filter);
  EXPECT_TRUE(ok(bucket.try_merge("v = 200")).files[3].needs_filter);
}

TEST_F(MergeSurvivors, ReadNoRowOutsideThoseThatTheHostLeft) {
  SplitPlan plan = bucket.plan("id >= 5");
  plan.files[0].rows = RowSelection::of(4, RowSet{2, 3});
  std::vector<RowRange> asked;
  bucket.tamper = [&](const KeyRead& read) { asked.push_back(read.positions); };
  const SplitPlan merged =
      ok(ok(bucket.merger("id >= 5")).survivors(bucket.split, plan, bucket, {}));
  EXPECT_EQ(asked, (std::vector<RowRange>{{2, 3}, {0, 1}}));
  EXPECT_EQ(merged.files[0].rows.to_row_set(), RowSet{2});
}

TEST_F(MergeSurvivors, OfALookupLieInOneFile) {
  EXPECT_EQ(bucket.survivors("id = 9"), (FileRows{{}, {}, {1}, {}}));
  EXPECT_EQ(bucket.survivors("id = 2"), FileRows(4));
  EXPECT_EQ(bucket.survivors("id = 9 OR v = 50"), (FileRows{{2}, {}, {0, 1}, {}}));
}

TEST_F(MergeSurvivors, ReadNoFurtherThanTheLastWantedKey) {
  bucket.batch_size = 1;
  rows("b/data-0")[3].cells[0].reset();
  EXPECT_EQ(bucket.survivors("id <= 2"), (FileRows{{}, {0}, {}, {}}));
  EXPECT_TRUE(fails(bucket.try_merge("id <= 5"), ErrorCode::corrupt, "'id' has a NULL"));
}

/// Row r of file f has the key 2r, or one more if r + f is a multiple of 3.
class CountingKeys final : public KeyReader {
 public:
  Status read(const KeyRead& read, ArrowArrayStream* out) override {
    const std::int64_t file = read.path.back() - '0';
    std::vector<TestArray> batches;
    std::vector<std::int64_t> keys(2048);
    for (std::int64_t row = 0; static_cast<std::uint64_t>(row) < read.file_row_count;) {
      for (std::int64_t& key : keys) {
        key = 2 * row + ((row + file) % 3 == 0 ? 1 : 0);
        ++row;
      }
      batches.push_back(TestArray::numbers("l", keys));
    }
    *out = stream_of(batches);
    return {};
  }
};

TEST(MergeMemory, IsABatchForEachRunAndABitForEachRow) {
  const auto peak_of = [](std::uint64_t rows_in_file) {
    MergeBucket bucket("id BIGINT NOT NULL", 1);
    for (int file = 0; file < 3; ++file) bucket.write({{"0"}, {"999999"}}).row_count = rows_in_file;
    const auto scanner = ok(SplitScanner::create(bucket.schemas, Predicate(), bucket.storage));
    MeteredMemory memory;
    CountingKeys keys;
    const SplitPlan plan =
        ok(ok(bucket.merger())
               .survivors(bucket.split, ok(scanner.plan(bucket.split)), keys, {.memory = &memory}));
    EXPECT_EQ(plan.pruned.selected(), 2 * rows_in_file);
    std::uint64_t bytes = memory.peak;
    for (const FilePlan& file : plan.files) bytes += file.rows.to_row_set().size_in_bytes();
    return bytes;
  };
  constexpr std::uint64_t few = 8192;
  constexpr std::uint64_t many = 131072;
  const std::uint64_t fixed = peak_of(few);
  EXPECT_LT(fixed, 512U << 10);
  EXPECT_LE(peak_of(many), fixed + 3 * (many - few) / 8);
}

TEST_F(MergeSurvivors, FollowSchemaChanges) {
  TableSchema next = bucket.schemas.back();
  next.id = 1;
  next.fields[1] = {"renamed", types::bigint(), 1};
  next.fields.push_back({"added", types::integer(), 2});
  next.options.set("sequence.field", "added,renamed");
  bucket.schemas.push_back(next);
  bucket.write({{"5", "49", ""}, {"9", "1", "0"}});
  // The delete of key 2 has a NULL, which is older than 20.
  EXPECT_EQ(bucket.survivors(), (FileRows{{1, 2}, {0}, {0}, {0, 1}, {1}}));
  EXPECT_EQ(bucket.reads[1], "b/data-0 id v");
}

TEST_F(MergeSurvivors, StayInTheCacheForLaterQueries) {
  use_cache();
  EXPECT_EQ(bucket.survivors(), all);
  bucket.split.snapshot_id = 2;
  EXPECT_EQ(bucket.survivors("v < 60"), (FileRows{{2}, {0}, {}, {}}));
  EXPECT_EQ(bucket.reads, Reads());
}

TEST_F(MergeSurvivors, InTheCacheServeAQueryThatSeesFewerFiles) {
  use_cache();
  EXPECT_EQ(bucket.survivors(), all);
  bucket.split.data_files.erase(bucket.split.data_files.begin() + 1);
  EXPECT_EQ(bucket.survivors("id = 9"), (FileRows{{2}, {0, 1}, {}}));
  EXPECT_EQ(bucket.reads, Reads());
  // With no test that rules the missing file out, this is another snapshot under the same id.
  EXPECT_EQ(bucket.survivors(), (FileRows{{0, 1, 2}, {0, 1}, {0, 1}}));
}

TEST_F(MergeSurvivors, OfAFilteredQueryServeNoWiderOne) {
  use_cache();
  EXPECT_EQ(bucket.survivors("id = 9"), (FileRows{{0, 1, 2}, {}, {0, 1}, {}}));
  SplitPlan narrowed = bucket.plan("id IN (1, 9)");
  narrowed.files[1].rows = RowSelection::of(2, RowSet{0});
  ok(ok(bucket.merger("id IN (1, 9)")).survivors(bucket.split, narrowed, bucket, bucket.context));
  EXPECT_EQ(bucket.survivors(), all);
}

TEST_F(MergeSurvivors, InTheCacheDependOnFilesVectorsAndOptions) {
  use_cache();
  EXPECT_EQ(bucket.survivors(), all);
  set("ignore-delete", "true");
  EXPECT_EQ(bucket.survivors()[0], (RowSet{1, 2}));

  rows("b/data-2")[1].is_deleted = true;
  bucket.split.deletion_files.emplace(4).at(2) = DeletionFile{"vectors", 1, 20, 1};
  EXPECT_EQ(bucket.survivors()[0], (RowSet{1, 2, 3}));
  EXPECT_EQ(bucket.survivors()[0], (RowSet{1, 2, 3}));
  EXPECT_EQ(bucket.reads, Reads());

  bucket.write({{"5", "52"}});
  EXPECT_EQ(bucket.survivors()[0], (RowSet{1, 3}));
}

TEST_F(MergeSurvivors, RefuseFilesThatAreNotSortedByKey) {
  for (const std::uint64_t batch_size : {1U, 100U}) {
    bucket.batch_size = batch_size;
    for (const int key : {1, 2}) {
      rows("b/data-0")[2].cells[0] = Key(key);
      EXPECT_TRUE(fails(bucket.try_merge(), ErrorCode::unsupported,
                        "'b/data-0': the file is not sorted by key: that of row 2"));
    }
  }
  set("pk-clustering-override", "true");
  EXPECT_TRUE(fails(bucket.try_merge(), ErrorCode::unsupported, "pk-clustering-override"));
  bucket.split.bucket = -2;
  EXPECT_TRUE(fails(bucket.try_merge(), ErrorCode::unsupported, "not been given a bucket"));
}

TEST_F(MergeSurvivors, RefuseDamagedFiles) {
  rows("b/data-1")[0].kind = static_cast<RecordKind>(4);
  EXPECT_TRUE(fails(bucket.try_merge(), ErrorCode::corrupt, "_VALUE_KIND"));
  rows("b/data-1")[0].cells[0].reset();
  EXPECT_TRUE(fails(bucket.try_merge(), ErrorCode::corrupt, "'id' has a NULL"));
}

TEST_F(MergeSurvivors, RefuseOptionsByName) {
  set("merge-engine", "first-row");
  EXPECT_TRUE(fails(bucket.try_merge(), ErrorCode::unsupported, "ignore-delete"));
  set("merge-engine", "aggregation");
  EXPECT_FALSE(ok(bucket.merger()).selects_rows(bucket.split));
  EXPECT_TRUE(fails(bucket.try_merge(), ErrorCode::unsupported, "'aggregation'"));
  set("sequence.field", "w");
  EXPECT_TRUE(fails(bucket.merger(), ErrorCode::invalid_argument, "'sequence.field' names 'w'"));
  set("merge-engine", "newest");
  EXPECT_TRUE(fails(bucket.merger(), ErrorCode::invalid_argument, "'merge-engine' is 'newest'"));
}

TEST_F(MergeSurvivors, CheckWhatTheHostGives) {
  constexpr ErrorCode invalid = ErrorCode::invalid_argument;
  bucket.tamper = [](KeyRead& read) { --read.positions.last; };
  EXPECT_TRUE(fails(bucket.try_merge(), invalid, "has 1 of the 2 rows"));
  bucket.tamper = [](KeyRead& read) { read.columns.push_back(read.columns[0]); };
  EXPECT_TRUE(fails(bucket.try_merge(), invalid, "exactly the 2 columns"));
  bucket.tamper = [](KeyRead& read) { read.columns[0].field.type = types::string(); };
  EXPECT_TRUE(fails(bucket.try_merge(), invalid, "column 'id'"));

  SplitPlan plan = bucket.plan();
  plan.files[0].rows = RowSelection::of(4, RowSet{0});
  bucket.tamper = [](KeyRead& read) { read.positions.last = read.file_row_count - 1; };
  const SplitMerger merger = ok(bucket.merger());
  EXPECT_TRUE(fails(merger.survivors(bucket.split, plan, bucket, {}), invalid, "more than the 1"));
  plan.files.pop_back();
  EXPECT_TRUE(
      fails(merger.survivors(bucket.split, plan, bucket, {}), invalid, "not of this split"));
}

TEST_F(MergeSurvivors, StopWhenCancelled) {
  std::atomic<bool> cancelled = false;
  bucket.context.cancelled = &cancelled;
  bucket.tamper = [&](KeyRead&) { cancelled = true; };
  EXPECT_TRUE(fails(bucket.try_merge(), ErrorCode::cancelled, ""));
}

}  // namespace
}  // namespace tarn::test
