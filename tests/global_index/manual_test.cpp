#include "global_index/harness.hpp"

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

TEST(Manual, ManyFiles) {
  const TempFolder folder;
  const std::string path = folder / "names";
  const WrittenIndex written = ok(write_names(path));
  const auto run = [&]() -> Status {
    tarn::LocalFileSystem storage;
    const tarn::IndexFile file{
        .type = "btree", .path = path, .meta = written.meta, .first_row_id = 1000};
    TARN_TRY(auto index,
             tarn::ScalarIndex::create({file}, {"name", tarn::types::string()}, storage));
    TARN_TRY(tarn::Match match, index.query(tarn::Column("name").like("%o%")));
    TARN_TRY(tarn::RowSet first, index.top_n({.limit = 1}));
    EXPECT_EQ(match, Match::exact({1000}));
    EXPECT_EQ(first, RowSet{1002});
    return {};
  };
  ok(run());
}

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

TEST(Manual, AHostsSourceAndContext) {
  tarn::BlockCache cache(256 << 20);
  tarn::Counters counters;
  const tarn::Context context{.float_order = tarn::FloatOrder::zeros_equal,
                              .codecs = &tarn::all_codecs,
                              .kernels = &tarn::dispatched_kernels(),
                              .cache = &cache,
                              .counters = &counters};
  const Built built = build_sequence(100, {{"btree-index.compression", "zstd"}});
  const EngineSource source{std::make_shared<EngineFile>(EngineFile{built.bytes}),
                            built.bytes.size()};
  const auto index = ok(BTree::open(source, {"id", types::bigint()}, context));

  const tarn::Column id("id");
  const tarn::Predicate where = (id.between(10, 19) || id.in({42, 43})) && id != 15;
  EXPECT_EQ(ok(index.query(where)).rows().ranges(),
            (std::vector<RowRange>{{10, 14}, {16, 19}, {42, 43}}));
  EXPECT_EQ(counters.reads, 1U);
}

}  // namespace
}  // namespace tarn::test
