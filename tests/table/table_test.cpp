#include <tarn/codec/all.hpp>
#include <tarn/core/detail/sha256.hpp>
#include <tarn/io/local_file_system.hpp>
#include <tarn/table/coverage.hpp>

#include "support/files.hpp"
#include "support/memory_files.hpp"
#include "support/rows.hpp"
#include "support/table_writer.hpp"

namespace tarn::test {
namespace {

const Context with_codecs{.codecs = &all_codecs};

void put_text(FileSystem& files, const std::string& path, std::string_view text) {
  ok(detail::write_whole_file(files, path, as_bytes(text), IfExists::replace));
}

/// Copies a golden table to `/t`.
void load_golden_table(const std::string& name, FileSystem& files) {
  const std::string folder = golden("table/" + name + "/table");
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    const std::string path = entry.path().string();
    if (entry.is_regular_file())
      put_text(files, "/t" + path.substr(folder.size()), read_text(path));
  }
}

TEST(Table, ListsTheFilesThatJavaDoes) {
  const auto names = names_in(golden("table"));
  ASSERT_EQ(names.size(), 7);
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    LocalFileSystem files;
    const std::string folder = golden("table/" + name + "/table/");
    const TableView view = ok(TableView::latest(ok(Table::open(files, folder, with_codecs))));
    std::set<detail::Json> found;
    for (const TableBucket& bucket : view.buckets()) {
      for (const DataFileMeta& file : bucket.files) {
        found.insert(detail::Json{
            {"path", file.path(bucket.path).substr(folder.size())},
            {"size", file.file_size},
            {"rows", file.row_count},
            {"first_row_id", file.first_row_id ? detail::Json(*file.first_row_id) : detail::Json()},
            {"sequence", file.max_sequence_number}});
      }
    }
    for (const IndexEntry& entry : view.indexes()) {
      found.insert(
          detail::Json{{"type", entry.type}, {"name", entry.file_name}, {"rows", entry.row_count}});
    }
    const auto java = detail::Json::parse(read_text(golden("table/" + name + "/case.json")));
    std::set<detail::Json> expected(java["files"].begin(), java["files"].end());
    expected.insert(java["indexes"].begin(), java["indexes"].end());
    EXPECT_EQ(detail::Json(found).dump(1), detail::Json(expected).dump(1));
    if (name.starts_with("codec-")) {
      const auto list =
          ok(detail::open_manifest(view.table(), view.snapshot()->delta_manifest_list));
      EXPECT_EQ(list.codec(), name.substr(6));
    }
  }
}

TEST(Table, JavasIndexesCoverWhatWasNotUpdatedSince) {
  for (const char* name : {"history-2.0.0", "history-2.1.1"}) {
    MemoryFiles files;
    load_golden_table(name, files);
    const Table table = ok(Table::open(files, "/t", with_codecs));
    const TableView view = ok(TableView::latest(table));
    const Field& k = *find_field(view.schema().fields, "k");
    const Coverage coverage = ok(index_coverage(view, k, "btree"));
    EXPECT_EQ(coverage.covered, RowSet::first_n(40));
    EXPECT_EQ(coverage.runs.at(0).entries.size(), 2);
    EXPECT_EQ(coverage.outdated.at(0).range, (RowRange{40, 79}));
    EXPECT_EQ(ok(index_coverage(ok(TableView::at(table, 3)), k, "btree")).covered,
              RowSet::first_n(80));

    const auto slices = ok(column_slices(view, k, {35, 45}));
    const auto untouched = ok(column_slices(view, view.schema().fields[0], {35, 45}));
    ASSERT_EQ(slices.size(), 2);
    EXPECT_EQ(slices[0].first_position, 35);
    EXPECT_EQ(slices[1].rows, (RowRange{40, 45}));
    EXPECT_EQ(slices[0].path, untouched.at(0).path);
    EXPECT_NE(slices[1].path, untouched.at(1).path);
  }
}

TEST(Table, AColumnMayLieInFilesOverPartsOfItsGroup) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "id INT, v VECTOR<FLOAT, 2>");
  const std::vector<std::string> v{"v"};
  writer.commit({{writer.new_file(10, {}, {{"id"}})},
                 {writer.new_file(4, 0, v)},
                 {writer.new_file(4, 4, v)}});
  writer.commit({{writer.new_file(3, 2, v)}});
  std::string found;
  for (const ColumnSlice& slice :
       ok(column_slices(writer.view(), writer.schema().fields[1], {1, 20}))) {
    found += detail::concat(slice.rows.first, "-", slice.rows.last, slice.path, "@",
                            slice.first_position, " ");
  }
  EXPECT_EQ(found,
            "1-1/t/bucket-0/data-1.parquet@1 2-4/t/bucket-0/data-6.parquet@0 "
            "5-7/t/bucket-0/data-2.parquet@1 8-9@0 ");
}

TEST(Table, ADeletionCancelsOnlyTheSameFileInAnyOrder) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "id INT");
  const DataFileMeta gone = writer.new_file(5, 0);
  const DataFileMeta moved = writer.new_file(5, 5);
  DataFileMeta raised = moved;
  raised.level = 1;
  writer.commit({{gone, {}, false}, {moved}});
  writer.commit({{gone}, {raised}, {moved, {}, false}});
  const TableView view = writer.view();
  ASSERT_EQ(view.buckets().at(0).files.size(), 1);
  EXPECT_EQ(view.buckets()[0].files[0].level, 1);
  EXPECT_EQ(view.live_rows(), RowSet::of_range({5, 9}));
}

TEST(Table, TheLatestHintIsOnlyAHint) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "id INT");
  EXPECT_FALSE(ok(writer.table().latest_snapshot()));
  for (int i = 0; i < 11; ++i) writer.commit({});
  writer.expire_before(5);
  put_text(files, "/t/snapshot/snapshot-99.tmp", "");
  for (const char* hint : {"11", "9", "1", "40", "", "x", "-1", "9223372036854775807"}) {
    put_text(files, "/t/snapshot/LATEST", hint);
    EXPECT_EQ(ok(writer.table().latest_snapshot())->id, 11) << hint;
  }
  EXPECT_EQ(ok(writer.table().find_commit("writer", 7))->id, 7);
  EXPECT_FALSE(ok(writer.table().find_commit("writer", 7, 7)));
  EXPECT_FALSE(ok(writer.table().find_commit("writer", 2)));
}

TEST(Table, ABranchHasItsOwnSchemasAndSnapshots) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "id INT");
  writer.commit({{writer.new_file(5)}});
  put_text(files, "/t/branch/branch-b/schema/schema-0", R"({"version": 3, "id": 0, "fields": []})");
  put_text(files, "/t/branch/branch-b/snapshot/snapshot-1",
           to_json(ok(writer.table().snapshot(1))));
  writer.commit({{writer.new_file(5)}});
  EXPECT_EQ(ok(TableView::latest(ok(Table::open(files, "/t", {}, "b")))).live_rows().count(), 5);
  EXPECT_TRUE(fails(Table::open(files, "/t", {}, "c"), ErrorCode::not_found, "not a Paimon table"));
}

TEST(Table, BadMetadataIsNamed) {
  MemoryFiles files;
  TableWriter writer(files, "/t", "id INT");
  writer.commit({{writer.new_file(std::uint64_t{1} << 60)}});
  EXPECT_TRUE(fails(TableView::latest(writer.table()), ErrorCode::limit, "max_payload_bytes"));
  writer.commit({{writer.new_file(2, max_row_id)}});
  EXPECT_TRUE(fails(TableView::latest(writer.table()), ErrorCode::corrupt, "_FIRST_ROW_ID"));
  Snapshot snapshot = ok(writer.table().snapshot(2));
  snapshot.base_manifest_list = writer.write_avro(R"("int")", {1});
  writer.write_snapshot(snapshot);
  EXPECT_TRUE(fails(TableView::latest(writer.table()), ErrorCode::corrupt, "_FILE_NAME"));
  put_text(files, "/t/snapshot/snapshot-3", to_json(snapshot));
  EXPECT_TRUE(fails(TableView::latest(writer.table()), ErrorCode::corrupt, "holds snapshot 2"));
  put_text(files, "/t/snapshot/snapshot-3", R"({"id": 3})");
  EXPECT_TRUE(fails(TableView::latest(writer.table()), ErrorCode::corrupt, "'schemaId'"));
}

TEST(Table, ANameCannotLeadOutOfItsFolder) {
  const auto refuses = [](const std::function<void(TableWriter&)>& forge, std::string_view field) {
    MemoryFiles files;
    TableWriter writer(files, "/t", "id INT");
    writer.commit({{writer.new_file(1)}});
    forge(writer);
    const auto view = TableView::latest(writer.table());
    EXPECT_TRUE(fails(view, ErrorCode::corrupt, field));
    EXPECT_TRUE(fails(view, ErrorCode::corrupt, "a bare file name"));
  };
  const auto with_file = [](const auto& change) {
    return [=](TableWriter& writer) {
      DataFileMeta file = writer.new_file(1);
      change(file);
      writer.commit({{file}});
    };
  };
  const auto with_snapshot = [](const auto& change) {
    return [=](TableWriter& writer) {
      Snapshot snapshot = ok(writer.table().snapshot(1));
      change(snapshot, writer);
      ++snapshot.id;
      writer.write_snapshot(snapshot);
    };
  };
  const std::string name = "../../secret.index";
  refuses(with_file([&](auto& file) { file.file_name = name; }), "_FILE_NAME");
  refuses(with_file([&](auto& file) { file.extra_files = {name}; }), "_EXTRA_FILES");
  refuses(with_snapshot([&](auto& s, auto&) { s.base_manifest_list = name; }), "baseManifestList");
  refuses(with_snapshot([&](auto& s, auto&) { s.delta_manifest_list = name; }),
          "deltaManifestList");
  refuses(with_snapshot([&](auto& s, auto&) { s.index_manifest = name; }), "indexManifest");
  const std::vector<detail::Json> records(
      1, detail::Json::array({0, std::string(12, '\0'), 0, "btree", name}));
  const auto write = [&](TableWriter& writer) {
    return writer.write_avro(R"({"type": "record", "name": "r", "fields": [
        {"name": "_KIND", "type": "int"}, {"name": "_PARTITION", "type": "bytes"},
        {"name": "_BUCKET", "type": "int"}, {"name": "_INDEX_TYPE", "type": "string"},
        {"name": "_FILE_NAME", "type": "string"}]})",
                             records);
  };
  refuses(with_snapshot([&](auto& s, auto& w) { s.base_manifest_list = write(w); }), "_FILE_NAME");
  refuses(with_snapshot([&](auto& s, auto& w) { s.index_manifest = write(w); }), "_FILE_NAME");
  MemoryFiles files;
  EXPECT_TRUE(
      fails(Table::open(files, "/t", {}, "x/../.."), ErrorCode::invalid_argument, "branch"));
}

TEST(Table, DamagedManifestsGiveErrorsNotCrashes) {
  MemoryFiles files;
  load_golden_table("codec-null", files);
  const Table table = ok(Table::open(files, "/t"));
  int refused = 0;
  for (const std::string& name : ok(files.list("/t/manifest"))) {
    const std::string original = read_text(golden("table/codec-null/table/manifest/" + name));
    // The records lie at the end, after the schema.
    for (std::size_t i = original.size() - 200; i < original.size(); ++i) {
      std::string damaged = original;
      damaged[i] = static_cast<char>(damaged[i] ^ (i % 2 == 0 ? 0x81 : 0x02));
      put_text(files, "/t/manifest/" + name, damaged);
      const auto view = TableView::latest(table);
      refused += view ? 0 : 1;
      EXPECT_TRUE(view || view.error().message().find("/t/manifest/") != std::string::npos ||
                  view.error().message().find("partition") != std::string::npos);
    }
    put_text(files, "/t/manifest/" + name, original);
  }
  EXPECT_GT(refused, 300);
}

detail::Json manifest_records(const Table& table, const std::string& name) {
  const AnySource file = ok(table.files().open(detail::folder_of(table).manifest_path(name)));
  return detail::Json::parse(ok(describe_avro_file(file, with_codecs)))["records"];
}

TEST(Commit, CarriesOverAllThatItDoesNotRetire) {
  MemoryFiles files;
  load_golden_table("history-2.1.1", files);
  const Table table = ok(Table::open(files, "/t", with_codecs));
  Snapshot base = *ok(table.latest_snapshot());
  base.watermark = 12;
  base.statistics = "stat-1";
  put_text(files, detail::folder_of(table).snapshot_path(base.id), to_json(base));
  const std::vector<IndexEntry> entries = ok(table.indexes(base));
  const detail::IndexChanges changes{base.id, base.schema_id, {}, {entries[0].file_name}};
  const Snapshot next = *ok(detail::IndexCommit(table, changes, {}).run()).snapshot;
  EXPECT_EQ(ok(table.latest_snapshot()), next);
  EXPECT_EQ(std::tie(next.watermark, next.statistics, next.next_row_id, next.total_record_count),
            std::tie(base.watermark, base.statistics, base.next_row_id, base.total_record_count));
  EXPECT_NE(next.uuid, base.uuid);

  detail::Json manifests = manifest_records(table, base.base_manifest_list);
  for (const auto& record : manifest_records(table, base.delta_manifest_list))
    manifests.push_back(record);
  EXPECT_TRUE(manifests[0].contains("_EXTRA_FILES"));  // which tarn knows nothing of
  EXPECT_EQ(manifest_records(table, next.base_manifest_list), manifests);
  EXPECT_TRUE(manifest_records(table, next.delta_manifest_list).empty());
  EXPECT_EQ(next.base_manifest_list_size,
            ok(files.open(detail::folder_of(table).manifest_path(next.base_manifest_list))).size());
  detail::Json kept = manifest_records(table, *base.index_manifest);
  kept.erase(0);
  EXPECT_EQ(manifest_records(table, *next.index_manifest), kept);
}

TEST(Commit, Sha256GivesTheStandardsDigests) {
  const auto digest = [](std::string_view text) { return to_hex(detail::sha256(as_bytes(text))); };
  EXPECT_EQ(digest(""), "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855");
  EXPECT_EQ(digest("abc"), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  EXPECT_EQ(digest("abcdbcdecdefdefgefghfghighijhijkijkljklmklmnlmnomnopnopq"),
            "248d6a61d20638b8e5c026930c3e6039a33ce45964ff2167f6ecedd419db06c1");
}

}  // namespace
}  // namespace tarn::test
