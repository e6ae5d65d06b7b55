#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tarn/btree.hpp>
#include <tarn/codec/all.hpp>
#include <tarn/global_index.hpp>
#include <tarn/simd/dispatch.hpp>

#include "global_index/harness.hpp"
#include "support/suffix_sorter.hpp"

// The code in docs/global-indexes.md, docs/context.md and docs/predicates.md.

namespace tarn::test {
namespace {

tarn::Result<tarn::WrittenIndex> write_names(const std::string& path) {
  TARN_TRY(auto file, tarn::FileSink::create(path));
  TARN_TRY(auto writer, tarn::BTreeWriter<tarn::FileSink>::create(file, tarn::types::string()));
  TARN_CHECK(writer.add("ada", 2));
  TARN_CHECK(writer.add("bob", 0));
  TARN_CHECK(writer.add_null(1));
  TARN_TRY(tarn::WrittenIndex written, writer.finish());
  TARN_CHECK(file.commit());
  return written;
}

tarn::Result<tarn::RowSet> least_name_with_o(const std::string& path,
                                             const tarn::ByteVector& meta) {
  tarn::LocalFileSystem storage;
  const tarn::IndexFile file{.type = "btree", .path = path, .meta = meta, .first_row_id = 1000};
  TARN_TRY(auto index, tarn::ScalarIndex::create({file}, {"name", tarn::types::string()}, storage));
  TARN_TRY(const tarn::Match match, index.query(tarn::Column("name").like("%o%")));
  return index.top_n({.limit = 1}, {.only = &match.rows()});
}

TEST(Manual, ManyFiles) {
  const TempFolder folder;
  const std::string path = folder / "names";
  EXPECT_EQ(ok(least_name_with_o(path, ok(write_names(path)).meta)), RowSet{1000});
}

tarn::Result<tarn::Match> find_in_oslo() {
  const tarn::Field key =
      tarn::index_key({{"city", tarn::types::string()}, {"age", tarn::types::integer()}});
  using Values = std::vector<std::optional<tarn::Datum>>;
  TARN_TRY(auto builder, tarn::CompositeBTreeBuilder::create(key));
  TARN_CHECK(builder.add(Values{"Oslo", 31}, 0));
  TARN_CHECK(builder.add(Values{"Rome", 40}, 1));
  TARN_CHECK(builder.add(Values{"Oslo", std::nullopt}, 2));
  tarn::MemorySink file;
  TARN_CHECK(builder.finish(file));

  TARN_TRY(const auto index,
           tarn::CompositeBTreeReader::open(tarn::MemorySource(file.take()), key));
  return index.query(tarn::Column("city") == "Oslo" && tarn::Column("age") > 30);
}

TEST(Manual, CompositeKey) { EXPECT_EQ(ok(find_in_oslo()), Match::exact({0})); }

tarn::Result<tarn::Match> find_timeouts(tarn::SuffixSorter sorter) {
  tarn::MemorySink file;
  const tarn::FmWriteOptions uncompressed{.compression = {}};
  TARN_TRY(auto writer, tarn::FmWriter::create(file, sorter, uncompressed));
  TARN_CHECK(writer.add("GET /cart 200"));
  TARN_CHECK(writer.add("GET /pay timeout"));
  TARN_CHECK(writer.finish());

  const tarn::Field column{"line", tarn::types::string()};
  TARN_TRY(const auto index, tarn::FmReader::open(tarn::MemorySource(file.take()), column));
  return index.query(tarn::Column("line").like("%time%"));
}

TEST(Manual, Substrings) { EXPECT_EQ(ok(find_timeouts(best_sorter)), Match::exact({1})); }

struct EngineFile {
  ByteVector bytes;
  int read_at(std::uint64_t offset, std::span<std::byte> out) const {
    std::copy_n(&bytes[offset], out.size(), out.begin());
    return 0;
  }
};

struct EngineSource {
  std::shared_ptr<const EngineFile> file;
  std::uint64_t file_size;

  std::uint64_t size() const { return file_size; }
  tarn::Result<tarn::Buffer> read(tarn::Extent extent, const tarn::Context& context) const {
    tarn::NewBuffer out = tarn::allocate_buffer(extent.size, context.memory);
    const int status = file->read_at(extent.offset, out.bytes);
    if (status != 0) return tarn::Error(tarn::ErrorCode::io, "the read failed", status);
    return out.buffer;
  }
};

tarn::Context engine_context(tarn::BlockCache& cache, tarn::Counters& counters) {
  return {.float_order = tarn::FloatOrder::zeros_equal,
          .codecs = &tarn::all_codecs,
          .kernels = &tarn::dispatched_kernels(),
          .cache = &cache,
          .counters = &counters};
}

tarn::Predicate some_ids() {
  const tarn::Column id("id");
  return (id.between(10, 19) || id.in({42, 43})) && id != 15;
}

TEST(Manual, AHostsSourceAndContext) {
  BlockCache cache(256 << 20);
  Counters counters;
  const Context context = engine_context(cache, counters);
  const Built built = build_sequence(100, {{"btree-index.compression", "zstd"}});
  const EngineSource source{std::make_shared<EngineFile>(EngineFile{built.bytes}),
                            built.bytes.size()};
  const auto index = ok(BTree::open(source, {"id", types::bigint()}, context));
  EXPECT_EQ(ok(index.query(some_ids())).rows().ranges(),
            (std::vector<RowRange>{{10, 14}, {16, 19}, {42, 43}}));
  EXPECT_EQ(counters.reads, 1U);
}

}  // namespace
}  // namespace tarn::test
