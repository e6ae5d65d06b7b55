// The examples of docs/file-indexes.md.

#include <string>

#include <tarn/file_index.hpp>

#include "containers.hpp"
#include "support/arrow.hpp"

namespace {

tarn::Result<tarn::StoredFileIndex> index_orders(const tarn::Schema& schema,
                                                 const ArrowSchema& batch_schema,
                                                 const ArrowArray& batch, tarn::FileSystem& files,
                                                 const std::string& data_file) {
  const tarn::Options table{{"file-index.range-bitmap.columns", "price"},
                            {"file-index.bitmap.columns", "city"}};
  TARN_TRY(const auto options, tarn::FileIndexOptions::parse(table));
  TARN_TRY(auto writer, tarn::DataFileIndexWriter::create(schema, options));
  TARN_CHECK(writer.add_batch(batch_schema, batch));
  return writer.finish(files, data_file);
}

tarn::Result<tarn::Match> dearest_in_oslo(const tarn::AnySource& source,
                                          const tarn::Schema& schema) {
  TARN_TRY(const auto reader, tarn::ContainerReader::open(source, schema));
  TARN_TRY(tarn::Match match,
           reader.query(tarn::Column("city") == "Oslo" && tarn::Column("price") < 100));
  if (!match.is_exact()) return match;
  return reader.top_n("price", {.limit = 1, .descending = true}, &match.rows());
}

tarn::Status write_own_index(tarn::FileSink& file, tarn::Bytes bytes) {
  TARN_TRY(auto writer, tarn::ContainerWriter<tarn::ContainerV2, tarn::FileSink>::create(file));
  TARN_CHECK(writer.write_index("id", "mine", [&](tarn::PayloadSink& sink) -> tarn::Result<bool> {
    TARN_CHECK(sink.write(bytes));
    return true;
  }));
  TARN_CHECK(writer.finish());
  return file.commit();
}

}  // namespace

namespace tarn::test {
namespace {

TEST(Examples, WriteAndQuery) {
  const TempFolder folder;
  LocalFileSystem files;
  const Schema schema = ok(parse_schema("city STRING, price INT"));
  const auto batch =
      TestArray::batch({{"city", TestArray::strings({"Oslo", "Rome", "Oslo", "Oslo"})},
                        {"price", TestArray::numbers<std::int32_t>("i", {20, 90, 70, 150})}});
  StoredFileIndex stored =
      ok(index_orders(schema, batch.schema(), batch.array(), files, folder / "data.parquet"));
  EXPECT_EQ(ok(dearest_in_oslo(MemorySource(std::move(stored.embedded)), schema)), exactly({2}));
}

TEST(Examples, OwnIndex) {
  const TempFolder folder;
  auto file = ok(FileSink::create(folder / "own.index"));
  ok(write_own_index(file, hex("010203")));
  EXPECT_EQ(ok(read_container_directory(ok(FileSource::open(folder / "own.index")))).entries,
            (std::vector<ContainerEntry>{{"id", "mine", Extent{12, 3}}}));
}

}  // namespace
}  // namespace tarn::test
