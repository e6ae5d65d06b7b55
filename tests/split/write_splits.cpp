// Usage: write_splits VERSION FOLDER. Builds splits and deletion files from nothing, for Java to
// read.

#include <cstdio>
#include <string>

#include <tarn/io/file_sink.hpp>
#include <tarn/meta/deletion_vector.hpp>
#include <tarn/split/encode.hpp>
#include <tarn/types/convert.hpp>

namespace {

using namespace tarn;

Result<DeletionFile> write_deletions(const std::string& path, DeletionVectorKind kind) {
  TARN_TRY(auto sink, FileSink::create(path));
  TARN_TRY(auto writer, DeletionFileWriter<FileSink>::create(sink, path, kind));
  TARN_CHECK(writer.add({1}));
  TARN_TRY(DeletionFile second, writer.add({3, 10, 11, 12, 13, 70000}));
  TARN_CHECK(sink.commit());
  return second;
}

Status save(const Split& split, const std::string& path) {
  TARN_TRY(const ByteVector bytes, encode_split(split));
  TARN_TRY(auto sink, FileSink::create(path));
  TARN_CHECK(sink.write(bytes));
  return sink.commit();
}

Status write_all(int version, const std::string& folder) {
  BinaryRowWriter fields(3);
  fields.add_text("longer than a slot");
  TARN_TRY(const Key decimal, to_key("123456789012345678901.5", types::decimal(30, 1)));
  fields.add_datum(decimal.view(), types::decimal(30, 1));
  fields.add_null();
  TARN_TRY(const BinaryRow row, std::move(fields).finish());

  const SimpleStats stats{row, row, {0, std::nullopt, 7}};
  DataFileMeta full{"data-0.parquet",
                    1,
                    80000,
                    row,
                    row,
                    stats,
                    stats,
                    2,
                    3,
                    4,
                    5,
                    {"a.index"},
                    6,
                    7,
                    ByteVector(9, std::byte{8}),
                    FileSourceKind::compact,
                    {{"id"}},
                    "s3://x/data-0.parquet",
                    9,
                    {{"id", "a long name"}}};
  if (version >= 9) full.write_cols_sequences = {2, 3};

  using namespace std::string_literals;
  Split split{.snapshot_id = 10,
              .partition = row,
              .bucket = 2,
              .bucket_path = "t/city=\0\U0001F600/bucket-2"s,
              .total_buckets = 4,
              .data_files = {full, {.file_name = "f.orc", .creation_time_millis = 0}},
              .raw_convertible = true,
              .encoding = {.version = version}};
  TARN_TRY(const auto narrow, write_deletions(folder + "/dv-32", DeletionVectorKind::bitmap32));
  TARN_TRY(const auto wide, write_deletions(folder + "/dv-64", DeletionVectorKind::bitmap64));
  split.deletion_files = {narrow, wide};
  TARN_CHECK(save(split, folder + "/raw.bin"));

  Split fallback = split;
  fallback.is_fallback = fallback.encoding.framed = true;
  TARN_CHECK(save(fallback, folder + "/fallback.bin"));

  split.row_ranges = {{9, 10}, {500, 500}};
  split.scores = {0.5F, -1.25F, 3.0F};
  TARN_CHECK(save(split, folder + "/indexed.bin"));
  split.encoding.framed = true;
  return save(split, folder + "/framed.bin");
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const Status status = write_all(std::stoi(argv[1]), argv[2]);
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.error().to_string().c_str());
  return status.ok() ? 0 : 1;
}
