// The examples of docs/merging.md.

#include <cstdint>
#include <map>
#include <vector>

#include "reads/merge/merge_bucket.hpp"

// clang-format off
#include <functional>
#include <tarn/merge.hpp>

using ReadFile = std::function<tarn::Status(const tarn::FilePlan&)>;

tarn::Status read_table(const tarn::SnapshotView& view, const tarn::Query& query,
                        tarn::KeyReader& keys, const ReadFile& read, const tarn::Context& context) {
  TARN_TRY(auto planner, tarn::TablePlanner::create(view, query, context));
  TARN_TRY(const auto merger, tarn::SplitMerger::create(view, query, context));
  while (true) {
    TARN_TRY(const auto next, planner.next());
    if (!next) return {};
    TARN_TRY(const auto plan, merger.survivors(next->split, next->plan, keys, context));
    for (const tarn::FilePlan& file : plan.files) {
      if (!file.rows.empty()) TARN_CHECK(read(file));
    }
  }
}
// clang-format on

#include <tarn/codec/all.hpp>
#include <tarn/io/local_file_system.hpp>

#include "support/files.hpp"

namespace tarn::test {
namespace {

/// Paimon wrote the ids 0 to 299, and then 20 multiples of 7 again.
class GoldenKeys final : public KeyReader {
 public:
  Status read(const KeyRead& read, ArrowArrayStream* out) override {
    ++reads;
    std::vector<std::int64_t> ids;
    for (std::uint64_t i = read.positions.first; i <= read.positions.last; ++i) {
      ids.push_back(static_cast<std::int64_t>(read.file_row_count == 300 ? i : 7 * i));
    }
    *out = stream_of({TestArray::numbers("l", ids)});
    return {};
  }

  int reads = 0;
};

TEST(MergeManual, ReadsATableAndThenFindsItsSurvivorsInTheCache) {
  LocalFileSystem files;
  BlockCache cache(1 << 20);
  const Context context{.codecs = &all_codecs, .cache = &cache};
  const SnapshotView view = ok(SnapshotView::open(files, golden("scan/shop.db/unmerged"), context));
  GoldenKeys keys;
  const auto selected = [&](const Predicate& where) {
    std::map<std::uint64_t, RowSet> by_size;
    const auto note = [&](const FilePlan& file) {
      by_size[file.rows.row_count()] = file.rows.to_row_set();
      return Status();
    };
    ok(read_table(view, {.where = where}, keys, note, context));
    return by_size;
  };
  RowSet kept = RowSet::first_n(300);
  for (std::uint64_t i = 0; i < 20; ++i) kept -= RowSet{7 * i};
  const auto all = selected({});
  EXPECT_EQ(all, (std::map<std::uint64_t, RowSet>{{20, RowSet::first_n(20)}, {300, kept}}));
  EXPECT_EQ(keys.reads, 2);

  EXPECT_EQ(selected(Column("id") == 14), (std::map<std::uint64_t, RowSet>{{20, RowSet{2}}}));
  // The file index on a value prunes again.
  const auto gold = selected(Column("tier") == "gold");
  EXPECT_TRUE((gold.at(300) - kept).empty());
  EXPECT_LT(gold.at(300).count(), 150U);
  EXPECT_EQ(keys.reads, 2);
}

}  // namespace
}  // namespace tarn::test
