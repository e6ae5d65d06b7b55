#include <tarn/codec/all.hpp>
#include <tarn/maintenance/fm_family.hpp>
#include <tarn/maintenance/status.hpp>

#include "maintenance/keyed_table.hpp"
#include "support/suffix_sorter.hpp"

namespace tarn::test {
namespace {

/// A table whose column `line` follows from the row id, and has an fm index.
class FmTable : public testing::Test, public ColumnReader {
 protected:
  FmTable() { writer.codecs = &all_codecs; }

  static bool is_null(std::uint64_t row) { return row % 50 == 7; }

  Status read(const Field& /*column*/, const ColumnSlice& slice, ArrowArrayStream* out) override {
    std::vector<std::string> lines;
    std::vector<std::size_t> nulls;
    for (std::uint64_t row = slice.rows.first; row <= slice.rows.last; ++row) {
      if (is_null(row)) nulls.push_back(lines.size());
      lines.push_back(detail::concat("GET /文/", row, "/é"));
    }
    *out = stream_of({TestArray::strings(lines).with_nulls(nulls)});
    return {};
  }

  void append(std::uint64_t rows) { writer.commit({{writer.new_file(rows)}}); }
  MaintenanceReport run() { return ok(maintain(writer.table(context), host)); }

  Planned plan(const std::string& where, const Context& own) {
    const SnapshotView view = ok(SnapshotView::open(files, "/t", context));
    return plan_where(view, ok(parse_predicate(where, view.schema().fields)), own);
  }
  Planned plan(const std::string& where) { return plan(where, context); }

  MemoryFiles files;
  const Context context{.codecs = &all_codecs};
  TableWriter writer{files,
                     "/t",
                     "line STRING, n INT",
                     {{"global-index.fm.index-columns", "line"},
                      {"fields.line.index-options", R"({"partition-size": "4 kb"})"},
                      {"global-index.num-sorted-run.compaction-trigger", "3"}}};
  MaintenanceHost host{buildable_index_kinds(context, best_sorter).families(), this};
};

TEST_F(FmTable, IsBuiltCoalescedAndRetired) {
  append(100);
  EXPECT_EQ(ranges_of(run().added), (Ranges{{0, 99}}));
  append(100);
  const Planned partly = plan("line LIKE '%/42/%'");
  EXPECT_EQ(partly.unfiltered, RowSet{42});
  EXPECT_EQ(partly.selected, RowSet{42} | RowSet::of_range({100, 199}));
  EXPECT_EQ(ranges_of(run().added), (Ranges{{100, 199}}));
  append(100);
  const MaintenanceReport coalesced = run();
  EXPECT_EQ(ranges_of(coalesced.added), (Ranges{{0, 299}}));
  EXPECT_EQ(coalesced.retired.size(), 2U);

  EXPECT_EQ(plan("line LIKE '%42/é'").unfiltered, (RowSet{42, 142, 242}));
  EXPECT_EQ(plan("line = 'GET /文/299/é'").unfiltered, RowSet{299});
  EXPECT_EQ(plan("line IS NULL").unfiltered, (RowSet{7, 57, 107, 157, 207, 257}));
  const Planned pieces = plan("line LIKE '%/é%/42/%'");
  EXPECT_EQ(pieces.selected, RowSet{42});
  EXPECT_TRUE(pieces.unfiltered.empty());

  // New values of the column outdate the payload.
  writer.commit({{writer.new_file(100, 100, {{"line"}})}});
  EXPECT_TRUE(plan("line LIKE '%/42/%'").unfiltered.empty());
  EXPECT_EQ(ranges_of(run().retired), (Ranges{{0, 299}}));
  EXPECT_EQ(plan("line LIKE '%/42/%'").selected, RowSet{42});
}

TEST_F(FmTable, ACommonSubstringIsLeftToTheScan) {
  append(2000);
  run();
  const Planned common = plan("line LIKE '%GET%'");
  EXPECT_EQ(common.selected, RowSet::first_n(2000));
  EXPECT_TRUE(common.unfiltered.empty());
  EXPECT_EQ(plan("line LIKE '%/1234/%'").unfiltered, RowSet{1234});
}

TEST_F(FmTable, ShardsShareRoundTrips) {
  writer.set_options({{"sorted-index.records-per-file", "50"}});
  append(400);
  EXPECT_EQ(run().added.size(), 8U);
  RecordingFiles store(files);
  Context remote = context;
  remote.files = &store;
  remote.reads = {.gap = 1 << 20, .in_flight = 32};
  EXPECT_EQ(plan("line LIKE '%23/%'", remote).unfiltered, (RowSet{23, 123, 223, 323}));
  const auto has_payload = [](const std::vector<std::string>& batch) {
    return batch.back().find("fm-global-index-") != std::string::npos;
  };
  // Footers, directories and blocks.
  EXPECT_EQ(std::count_if(store.batches.begin(), store.batches.end(), has_payload), 3);
}

TEST_F(FmTable, TheOutputWaitsInAFileAndNotInMemory) {
  append(600);
  host.memory_budget = 2000;
  EXPECT_TRUE(fails(maintain(writer.table(context), host), ErrorCode::limit, "memory budget"));
  MemoryFiles spills;
  host.spill_files = &spills;
  host.spill_folder = "/spills";
  EXPECT_GT(run().added.at(0).file_size, 2 * host.memory_budget);
  EXPECT_TRUE(ok(spills.list("/spills")).empty());
  EXPECT_EQ(plan("line LIKE '%/599/%'").unfiltered, RowSet{599});
}

TEST_F(FmTable, ADamagedPayloadIsAnErrorAndIsThenRebuilt) {
  append(100);
  const IndexEntry built = run().added.at(0);
  const std::string path = writer.table().index_path(built);
  const Buffer sound = ok(read_extent(ok(files.open(path)), {0, built.file_size}, {}));
  ByteVector damaged(sound.bytes.begin(), sound.bytes.end());
  damaged[20] ^= std::byte{1};
  ok(detail::write_whole_file(files, path, damaged, IfExists::replace));

  const SnapshotView view = ok(SnapshotView::open(files, "/t", context));
  EXPECT_TRUE(fails(plan_all(view, {.where = Column("line").like("%/42/%")}, context),
                    ErrorCode::corrupt, "checksum"));
  writer.set_options({{"tarn.payload-check", "full"}});
  EXPECT_EQ(run().retired.at(0).file_name, built.file_name);
  EXPECT_EQ(plan("line LIKE '%/42/%'").unfiltered, RowSet{42});
}

TEST_F(FmTable, ADeclarationThatCannotBeBuiltIsRefused) {
  EXPECT_TRUE(fails(validate_declarations(writer.schema(), {fm_family(nullptr, context)}),
                    ErrorCode::unsupported, "libdivsufsort"));
  writer.set_options({{"global-index.fm.index-columns", "n"}});
  EXPECT_TRUE(fails(validate_declarations(writer.schema(), host.families), ErrorCode::unsupported,
                    "CHAR, VARCHAR or STRING"));
}

}  // namespace
}  // namespace tarn::test
