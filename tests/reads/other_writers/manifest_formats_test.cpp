#include <tarn/table/manifest_formats.hpp>

#include "reads/other_writers/other_writers.hpp"

// The program's tests read real ORC and Parquet. Here a file is "ORC" and then a name.

namespace tarn::test {
namespace {

class CannedFormats final : public ManifestFormats {
 public:
  Result<ArrowOwner<ArrowArrayStream>> read(std::string_view format, Bytes file,
                                            const Context& /*context*/) const override {
    const auto found = batches.find(std::string(as_text(file).substr(3)));
    if (found == batches.end()) return Error(ErrorCode::corrupt, "bad " + std::string(format), 7);
    ArrowArrayStream stream = stream_of_batches(found->second);
    return ArrowOwner(&stream);
  }

  std::map<std::string, std::vector<TestArray>> batches;
};

TestArray one_long(std::int64_t value, const char* format = "l") {
  return TestArray::numbers(format, std::vector{value});
}

TestArray one_row(const BinaryRow& row = {}) {
  const ByteVector bytes = row.serialize();
  const std::vector<std::int32_t> offsets{0, static_cast<std::int32_t>(bytes.size())};
  return {"z", 1, {TestArray::raw(offsets), bytes}};
}

TestArray entry_of(const std::string& name, std::int32_t value) {
  const BinaryRow bound = TableWriter::partition(value);
  const auto byte = [](std::int8_t number) { return TestArray::numbers("c", std::vector{number}); };
  return TestArray::batch(
      {{"_KIND", byte(0)},
       {"_PARTITION", one_row()},
       {"_BUCKET", one_long(0)},
       {"_OF_A_LATER_RELEASE", TestArray::numbers("g", std::vector{0.5})},
       {"_FILE", TestArray::batch(
                     {{"_FILE_NAME", byte(0).with_dictionary(TestArray::strings({name}))},
                      {"_FILE_SIZE", one_long(100)},
                      {"_ROW_COUNT", one_long(2)},
                      {"_MIN_KEY", one_row()},
                      {"_MAX_KEY", one_row()},
                      {"_VALUE_STATS",
                       TestArray::batch({{"_MIN_VALUES", one_row(bound)},
                                         {"_MAX_VALUES", one_row(bound)},
                                         {"_NULL_COUNTS", TestArray::list({0, 1}, one_long(0))}})},
                      {"_MIN_SEQUENCE_NUMBER", one_long(0)},
                      {"_MAX_SEQUENCE_NUMBER", one_long(0)},
                      {"_SCHEMA_ID", one_long(0)},
                      {"_LEVEL", one_long(0)},
                      {"_CREATION_TIME", one_long(1'234'000'000, "tsn:")},
                      {"_FIRST_ROW_ID", one_long(value)},
                      {"_DELETE_ROW_COUNT", one_long(9).with_nulls({0})}})}});
}

class ForeignManifests : public testing::Test {
 protected:
  ForeignManifests() {
    const TestArray list = TestArray::batch(
        {{"_FILE_NAME", TestArray::strings({"entries"})}, {"_NUM_ADDED_FILES", one_long(2)}});
    formats.batches = {{"delta", {list}}, {"entries", {entry_of("a", 0), entry_of("b", 2)}}};
    for (const std::string name : {"delta", "entries"}) {
      ok(detail::write_whole_file(files, "/t/manifest/" + name, as_bytes("ORC" + name),
                                  IfExists::fail));
    }
    writer.commit({});
    Snapshot snapshot = *ok(writer.table().latest_snapshot());
    snapshot.delta_manifest_list = "delta";
    writer.write_snapshot(snapshot);
  }

  Result<TableView> load(const Limits& limits = {}) const {
    return TableView::latest(writer.table({.limits = limits, .manifest_formats = &formats}));
  }

  MemoryFiles files;
  TableWriter writer{files, "/t", "c INT"};
  CannedFormats formats;
};

TEST_F(ForeignManifests, AreReadThroughTheHost) {
  const Table table = ok(Table::open(files, "/t", {.manifest_formats = &formats}));
  const TablePlan plan = plan_where(latest_of(table), "c = 2");
  EXPECT_EQ(plan.files_in_table, 2U);
  ASSERT_EQ(plan.files_to_read, 1U);
  const DataFileMeta& file = plan.splits[0].split.data_files[0];
  EXPECT_EQ(file.file_name, "b");
  EXPECT_EQ(file.creation_time_millis, 1234);
  EXPECT_EQ(file.first_row_id, 2U);
  EXPECT_EQ(file.delete_row_count, std::nullopt);
}

TEST_F(ForeignManifests, AreRefusedByNameWithoutIt) {
  EXPECT_TRUE(fails(TableView::latest(writer.table()), ErrorCode::unsupported,
                    "ORC, which needs Context::manifest_formats"));
}

TEST_F(ForeignManifests, AreCheckedAsAvroIs) {
  formats.batches["entries"] = {entry_of("a", 0)};
  EXPECT_TRUE(fails(load(), ErrorCode::corrupt, "truncated"));
  formats.batches["entries"] = {entry_of("a", 0), entry_of("../b", 2)};
  EXPECT_TRUE(fails(load(), ErrorCode::corrupt, "bare file name"));
  formats.batches["entries"] = {one_long(1)};
  EXPECT_TRUE(fails(load(), ErrorCode::invalid_argument, "not Arrow structs"));
  formats.batches.erase("entries");
  EXPECT_EQ(load().error().host_code(), 7);
}

TEST_F(ForeignManifests, ExpandNoFurtherThanTheLimit) {
  const TestArray nulls = TestArray::list({0, INT32_MAX}, TestArray("n", INT32_MAX));
  formats.batches["entries"] = {TestArray::batch({{"_EXTRA", nulls}})};
  EXPECT_TRUE(fails(load({.max_manifest_bytes = 1 << 20}), ErrorCode::limit, "max_manifest_bytes"));
}

TEST_F(ForeignManifests, AreNotMaintained) {
  const auto plan_for = [](const TableView& view) {
    const IndexDefinition definition = ok(define_index(view.schema(), "c", "btree"));
    return plan_indexes(view, {&definition, 1}, {scalar_family()});
  };
  EXPECT_TRUE(fails(plan_for(ok(load())), ErrorCode::unsupported, "manifest.format"));

  TableWriter switched(files, "/switched", "c INT");
  switched.commit({{switched.new_file(1)}});
  EXPECT_FALSE(ok(plan_for(switched.view())).empty());
  switched.set_options({{"manifest.format", "orc"}});
  EXPECT_TRUE(fails(plan_for(switched.view()), ErrorCode::unsupported, "manifest.format"));
}

}  // namespace
}  // namespace tarn::test
