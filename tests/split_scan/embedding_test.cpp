// The examples of docs/embedding.md.

#include <array>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include <tarn/file_index.hpp>
#include <tarn/file_index/container_reader.hpp>
#include <tarn/meta/deletion_vector.hpp>
#include <tarn/scan.hpp>
#include <tarn/scan/split_scanner.hpp>
#include <tarn/split.hpp>
#include <tarn/split/decode.hpp>
#include <tarn/split/encode.hpp>

#include "split_scan/scan_goldens.hpp"

namespace engine {

/// Stands for an engine's reader of data files.
struct Reader {
  std::uint64_t rows = 0;
  void read_batch(const std::string& /*path*/, std::uint64_t /*first*/,
                  std::span<const std::uint64_t> mask, bool /*needs_filter*/) {
    for (const std::uint64_t word : mask) rows += static_cast<unsigned>(std::popcount(word));
  }
};

tarn::Result<tarn::SplitScanner> prepare(std::vector<tarn::TableSchema> schemas,
                                         tarn::FileSystem& storage) {
  using tarn::Column;
  const auto predicate = Column("status") == "returned" && Column("amount") > 400;
  return tarn::SplitScanner::create(std::move(schemas), predicate, storage);
}

tarn::Status read_split(const tarn::SplitScanner& scanner, tarn::Bytes bytes, Reader& reader) {
  TARN_TRY(const tarn::Split split, tarn::decode_split(bytes));
  TARN_TRY(const tarn::SplitPlan plan, scanner.plan(split));
  for (const tarn::FilePlan& file : plan.files) {
    for (std::uint64_t first = 0; first < file.rows.row_count(); first += 4096) {
      if (file.rows.count_in(first, 4096) == 0) continue;
      std::array<std::uint64_t, 4096 / 64> mask;
      file.rows.fill_mask(first, 4096, mask);
      reader.read_batch(file.path, first, mask, file.needs_filter);
    }
  }
  return {};
}

tarn::Result<tarn::RowSelection> select(const tarn::AnySource& index_file,
                                        const tarn::Schema& file_schema,
                                        const tarn::Predicate& predicate,
                                        const tarn::AnySource& deletion_file,
                                        const tarn::DeletionFile& vector, std::uint64_t row_count) {
  TARN_TRY(const auto index, tarn::ContainerReader::open(index_file, file_schema));
  TARN_TRY(tarn::Match match, index.query(predicate));
  TARN_TRY(tarn::RowSet deleted, tarn::read_deletion_vector(deletion_file, vector));
  return tarn::RowSelection::of(row_count, std::move(match), std::move(deleted));
}

}  // namespace engine

namespace tarn::test {
namespace {

TEST(Embedding, FromSplitBytesToMasks) {
  ScanGolden orders("orders");
  engine::Reader reader;
  ok(engine::read_split(ok(engine::prepare(orders.schemas, orders.files)),
                        ok(encode_split(orders.splits[0])), reader));
  EXPECT_EQ(reader.rows, 9U);
}

TEST(Embedding, ThePiecesWorkWithoutASplit) {
  ScanGolden orders("orders");
  const Split& split = orders.splits[0];
  const DeletionFile& vector = *split.deletion_files->at(0);
  const RowSelection rows = ok(engine::select(
      ok(orders.files.open(*split.data_files[0].index_path(split.bucket_path))),
      orders.schemas[0].fields, Column("status") == "returned" && Column("amount") > 400,
      ok(orders.files.open(vector.path)), vector, 400));
  EXPECT_EQ(rows.to_row_set(), (RowSet{7, 191, 214, 283, 398}));
}

}  // namespace
}  // namespace tarn::test
