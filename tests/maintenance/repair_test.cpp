// What `table_status` finds in a table's payloads, and what maintenance does about it.

#include <tarn/codec/all.hpp>
#include <tarn/io/local_file_system.hpp>
#include <tarn/maintenance.hpp>

#include "maintenance/model_table.hpp"
#include "support/files.hpp"
#include "support/threads.hpp"

namespace {

/// The manual's example.
tarn::Result<bool> needs_attention(const tarn::Table& table, const tarn::MaintenanceHost& host) {
  TARN_TRY(const auto view, tarn::TableView::latest(table));
  TARN_TRY(const tarn::TableStatus status, tarn::table_status(view, host));
  for (const tarn::IndexStatus& index : status.indexes) {
    if (index.health >= tarn::PayloadHealth::disordered) return true;
  }
  return status.refusal || !status.plan->empty();
}

}  // namespace

namespace tarn::test {
namespace {

/// Rows 0 to 59, with two payloads on each of `a` and `b`.
class Repair : public testing::Test {
 protected:
  Repair() {
    model.append(60);
    built = ok(maintain(model.table(), model.host())).added;
  }

  /// Changes the bytes of an entry's file.
  void edit(const IndexEntry& entry, const std::function<void(ByteVector&)>& change) {
    const std::string path = model.table().index_path(entry);
    const AnySource file = ok(files.open(path));
    const Buffer old = ok(read_extent(file, {0, file.size()}, {}));
    ByteVector bytes(old.bytes.begin(), old.bytes.end());
    change(bytes);
    ok(detail::write_whole_file(files, path, bytes, IfExists::replace));
  }

  TableStatus status(const Options& overrides = {}) {
    MaintenanceHost host = model.host();
    host.overrides = overrides;
    return ok(table_status(model.view(), host));
  }

  MemoryFiles files;
  ModelTable model{files, declare_a({{"global-index.bitmap.index-columns", "b"},
                                     {"sorted-index.records-per-file", "30"}})};
  std::vector<IndexEntry> built;
};

TEST_F(Repair, StatusGivesCoverageSizeAndThePlanAndWritesNothing) {
  model.append(5);
  model.update("b", {0, 59});
  const auto before = files.paths();
  const TableStatus found = status({{"global-index.btree.index-columns", "a,p"}});
  EXPECT_EQ(files.paths(), before);
  EXPECT_EQ(found.rows, 65);
  ASSERT_EQ(found.indexes.size(), 3);
  const IndexStatus& a = found.indexes[0];
  EXPECT_EQ(a.columns, std::vector<std::string>{"a"});
  EXPECT_EQ(a.rows_covered, 60);
  EXPECT_EQ(a.health, PayloadHealth::sound);
  EXPECT_EQ(a.size, built[2].file_size + built[3].file_size);
  EXPECT_EQ(found.indexes[1].health, PayloadHealth::outdated);
  EXPECT_EQ(found.indexes[1].rows_covered, 0);
  EXPECT_TRUE(found.indexes[2].is_declared && found.indexes[2].payloads.empty());
  EXPECT_FALSE(found.refusal);
  EXPECT_EQ(found.plan->tasks.size(), 1 + 3 + 3);
  EXPECT_EQ(found.plan->retired.size(), 2);
}

TEST_F(Repair, StatusDescribesWhatMaintenanceCannotPlanOrRead) {
  std::vector<IndexEntry> theirs{built[0], built[0], built[0]};
  theirs[0].type = "fm";
  theirs[1].type = "btree";
  theirs[1].global->extra_field_ids = {0};
  theirs[1].file_name = "composite";
  theirs[2].global->field_id = 9;
  const std::int64_t id = model.commit_indexes(theirs);
  const TableStatus found = status({{"global-index.btree.index-columns", "nowhere"}});
  EXPECT_TRUE(is_error(*found.refusal, ErrorCode::invalid_argument, "'nowhere'"));
  std::string text;
  for (const IndexStatus& index : found.indexes) {
    text += detail::concat(index.type, " ", index.columns.back(), " ", to_string(index.health), " ",
                           index.rows_covered ? std::to_string(*index.rows_covered) : "?", "; ");
  }
  EXPECT_EQ(text,
            "btree a sound 60; bitmap b sound 60; fm b unchecked 30; btree a lost 0; "
            "bitmap  outdated 0; ");

  const TableStatus past = ok(table_status(ok(TableView::at(model.table(), id - 1)), model.host()));
  EXPECT_EQ(past.indexes.size(), 2);
  EXPECT_FALSE(past.plan);
}

TEST_F(Repair, EachKindOfDamageIsNamedAndRebuilt) {
  const std::pair<PayloadHealth, std::function<void(ByteVector&)>> harms[] = {
      {PayloadHealth::lost, nullptr},
      {PayloadHealth::truncated, [](ByteVector& bytes) { bytes.pop_back(); }},
      {PayloadHealth::truncated, [](ByteVector& bytes) { bytes.clear(); }},
      {PayloadHealth::damaged, [](ByteVector& bytes) { bytes.back() ^= std::byte{1}; }}};
  for (const auto& [health, harm] : harms) {
    for (const std::size_t field : {0U, 1U}) {
      const std::string column = field == 0 ? "a" : "b";
      SCOPED_TRACE(detail::concat(column, " ", to_string(health)));
      const IndexEntry victim = status().indexes[field].payloads[1].entry;
      harm ? edit(victim, harm) : ok(files.remove(model.table().index_path(victim)));

      const auto scan = plan_table(model.view(), Column(column) >= 3);
      EXPECT_TRUE(fails(scan, harm ? ErrorCode::corrupt : ErrorCode::not_found,
                        "tarn maintain TABLE --verify --build '" + column + "=" + victim.type));
      const IndexStatus found = status().indexes[field];
      EXPECT_EQ(found.health, health);
      EXPECT_EQ(found.payloads[0].health, PayloadHealth::sound);
      EXPECT_EQ(found.rows_covered, 30);
      EXPECT_TRUE(ok(needs_attention(model.table(), model.host())));

      const MaintenanceReport report = ok(maintain(model.table(), model.host()));
      EXPECT_EQ(report.retired, std::vector{victim});
      EXPECT_EQ(report.rows_read, 30);
      ASSERT_EQ(report.notes.size(), 1);
      EXPECT_NE(report.notes[0].find(victim.file_name), std::string::npos);
      EXPECT_TRUE(model.is_indexed(column));
      EXPECT_FALSE(ok(needs_attention(model.table(), model.host())));
    }
  }
}

TEST_F(Repair, OnlyAFullCheckReadsEveryBlock) {
  const IndexEntry bitmap = built[0];
  edit(bitmap, [](ByteVector& bytes) { bytes[0] = std::byte{0xff}; });
  EXPECT_FALSE(ok(maintain(model.table(), model.host())).snapshot_id);
  MaintenanceHost host = model.host();
  host.overrides = {{"tarn.payload-check", "full"}};
  EXPECT_EQ(ok(maintain(model.table(), host)).retired, std::vector{bitmap});
  EXPECT_FALSE(ok(maintain(model.table(), host)).snapshot_id);
  host.overrides = {{"tarn.payload-check", "deep"}};
  EXPECT_TRUE(fails(maintain(model.table(), host), ErrorCode::invalid_argument, "quick or full"));
}

TEST_F(Repair, TheHookChecksPayloadsOnlyIfAskedTo) {
  ok(files.remove(model.table().index_path(built[0])));
  EXPECT_TRUE(
      ok(maintain_after_commit(model.table(), model.append(1), model.host())).retired.empty());
  model.set_options({{"tarn.payload-check", "quick"}});
  EXPECT_EQ(ok(maintain_after_commit(model.table(), model.append(1), model.host())).retired,
            std::vector{built[0]});
}

TEST_F(Repair, AnOutageIsNoLossAndACacheHidesNone) {
  HookedFiles failing(files, [](const HookedFiles::Call& call) {
    return call.path.starts_with("/t/index/") ? Status(Error(ErrorCode::io, "no disk")) : Status();
  });
  const auto before = files.paths();
  EXPECT_TRUE(
      fails(maintain(ok(Table::open(failing, "/t")), model.host()), ErrorCode::io, "no disk"));
  EXPECT_EQ(files.paths(), before);

  BlockCache cache(1 << 20);
  const Table table = model.table({.cache = &cache});
  ok(plan_table(ok(TableView::latest(table)), Column("a") >= 0));
  edit(built[2], [](ByteVector& bytes) { bytes[0] ^= std::byte{1}; });
  EXPECT_EQ(ok(maintain(table, model.host())).retired, std::vector{built[2]});
}

TEST_F(Repair, ChecksPayloadsSideBySide) {
  Counters counters;
  Threads threads;
  const Context context{.counters = &counters,
                        .reads = {.in_flight = 32, .executor = &threads.executor}};
  const auto round_trips = [&] {
    const TableView view = ok(TableView::latest(model.table(context)));
    const std::uint64_t before = counters.round_trips;
    EXPECT_TRUE(ok(plan_maintenance(view, model.host().families)).empty());
    return counters.round_trips - before;
  };
  const std::uint64_t of_two = round_trips();
  model.append(600);
  ok(maintain(model.table(), model.host()));
  EXPECT_GT(of_two, 0);
  EXPECT_EQ(round_trips(), of_two);
}

TEST(PayloadHealth, JavasIndexesAreSoundAndSparksZerosAreNot) {
  LocalFileSystem files;
  const MaintenanceHost host{.families = {scalar_family()},
                             .overrides = {{"tarn.payload-check", "full"}}};
  const auto first_payload = [&](const char* folder) {
    const Table table = ok(Table::open(files, golden(folder), {.codecs = &all_codecs}));
    return ok(table_status(ok(TableView::latest(table)), host)).indexes.at(0).payloads.at(0);
  };
  EXPECT_EQ(first_payload("table/history-2.0.0/table").health, PayloadHealth::sound);
  EXPECT_EQ(first_payload("table/history-2.1.1/table").health, PayloadHealth::sound);
  EXPECT_EQ(first_payload("other-writers/zeros").health, PayloadHealth::disordered);
}

}  // namespace
}  // namespace tarn::test
