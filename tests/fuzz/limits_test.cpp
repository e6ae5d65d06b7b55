// Input far past each default limit, in a process that could not hold what the input asks for.

#include <fstream>

#include <sys/resource.h>
#include <unistd.h>

#include <tarn/codec/all.hpp>
#include <tarn/file_index/container_reader.hpp>
#include <tarn/global_index/vector/ivf_flat_reader.hpp>
#include <tarn/maintenance/plan.hpp>
#include <tarn/maintenance/scalar_family.hpp>
#include <tarn/meta/deletion_vector.hpp>
#include <tarn/split/decode.hpp>
#include <tarn/types/predicate_parser.hpp>
#include <tarn/vortex/arrow.hpp>

#include "support/memory_files.hpp"
#include "support/table_writer.hpp"
#include "vortex/types.hpp"

namespace tarn::test {
namespace {

constexpr std::uint64_t mebibyte = 1 << 20;
constexpr std::uint64_t terabyte = std::uint64_t{1} << 40;

/// Lets the address space grow by only so much, while it lasts.
class MemoryCap {
 public:
  explicit MemoryCap(std::uint64_t room) {
    std::uint64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    EXPECT_EQ(::getrlimit(RLIMIT_AS, &before_), 0);
    const rlimit capped{pages * static_cast<std::uint64_t>(::sysconf(_SC_PAGESIZE)) + room,
                        before_.rlim_max};
    if (pages != 0) {
      EXPECT_EQ(::setrlimit(RLIMIT_AS, &capped), 0);
    }
  }
  MemoryCap(const MemoryCap&) = delete;
  MemoryCap& operator=(const MemoryCap&) = delete;
  ~MemoryCap() { ::setrlimit(RLIMIT_AS, &before_); }

 private:
  rlimit before_{};
};

/// Some bytes, and then zeros up to any size.
struct HugeFile {
  ByteVector head;
  std::uint64_t file_size;

  std::uint64_t size() const { return file_size; }
  Result<Buffer> read(Extent extent, const Context& /*context*/) const {
    ByteVector out(extent.size);
    for (std::uint64_t i = extent.offset; i < std::min(extent.end(), head.size()); ++i) {
      out[i - extent.offset] = head[i];
    }
    return Buffer::adopt(std::move(out));
  }
};

std::string times(std::size_t count, std::string_view piece) {
  std::string text;
  for (; count > 0; --count) text += piece;
  return text;
}

template <class T>
testing::AssertionResult over(const Result<T>& result, std::string_view limit) {
  return fails(result, ErrorCode::limit, limit);
}

TEST(Limits, ABlockThatStatesAHugeSizeIsRefusedAtOnce) {
  const MemoryCap cap(32 * mebibyte);
  detail::ByteWriter block;
  block.varint(2'000'000'000);
  block.u8(static_cast<std::uint8_t>(Compression::zstd));
  block.le<std::uint32_t>(libdeflate_crc(0, block.bytes()));
  EXPECT_TRUE(
      over(detail::open_block(block.bytes(), 0, {.codecs = &all_codecs}), "max_block_bytes"));
}

TEST(Limits, AnAvroBlockStopsExpandingAtTheLimit) {
  const MemoryCap cap(700 * mebibyte);
  const Context context{.codecs = &all_codecs};
  // A zstd frame of 4 GiB: blocks that each repeat one byte 131,072 times.
  const ByteVector frame = hex("28b52ffd 0038" + times(32'767, "020010 00") + "030010 00");
  const auto schema = ok(detail::AvroSchema::parse("\"long\"", {}));
  detail::ByteWriter file;
  file.append(ok(detail::AvroWriter(schema, {}, context).finish()));
  detail::write_avro_long(file, 1);
  detail::write_avro_bytes(file, frame);
  file.zeros(detail::avro_marker_size);
  EXPECT_TRUE(over(describe_avro_file(MemorySource(file.bytes()), context), "max_block_bytes"));
}

TEST(Limits, HugePayloadsAreNotRead) {
  const MemoryCap cap(32 * mebibyte);
  const HugeFile zeros{{}, terabyte};
  EXPECT_TRUE(over(read_deletion_file(zeros), "max_payload_bytes"));
  EXPECT_TRUE(over(read_deletion_vector(zeros, {"", 1, terabyte / 2}), "max_payload_bytes"));
  EXPECT_TRUE(over(describe_avro_file(zeros), "max_payload_bytes"));
  EXPECT_TRUE(over(open_payload("bitmap", zeros, types::integer()), "2 GiB"));
  HugeFile vectors{read_file(golden("search/ivf-flat-l2.index")), terabyte};
  detail::store_le<std::int32_t>(&vectors.head[12], INT32_MAX);  // lists
  EXPECT_TRUE(over(IvfFlatReader<AnySource>::open(vectors), "max_payload_bytes"));
}

TEST(Limits, AHugeDirectoryIsNotRead) {
  const MemoryCap cap(32 * mebibyte);
  HugeFile container{read_file(golden("file-index/int/bsi.bin")), terabyte};
  detail::store_be<std::int32_t>(&container.head[12], INT32_MAX);  // the head's size
  EXPECT_TRUE(over(read_container_directory(container), "max_metadata_bytes"));
}

TEST(Limits, DeepNestingIsRefused) {
  const MemoryCap cap(128 * mebibyte);
  constexpr std::size_t depth = 100'000;
  EXPECT_TRUE(over(parse_type(times(depth, "ARRAY<")), "max_nesting_depth"));
  EXPECT_TRUE(over(parse_table_schema(times(depth, "[")), "max_nesting_depth"));
  EXPECT_TRUE(over(detail::AvroSchema::parse(times(depth, "["), {}), "max_nesting_depth"));
  const std::string nested = read_text(golden("splits/2.0.0/fallback-nested.bin"));
  const std::string frame = nested.substr(0, nested.find(nested.substr(0, 8), 1));
  EXPECT_TRUE(over(decode_split(as_bytes(times(depth, frame))), "max_nesting_depth"));
  const Schema schema{{"k", types::integer()}};
  for (const char* piece : {"(", "NOT "}) {
    EXPECT_TRUE(
        over(parse_predicate(times(depth, piece) + "k = 1", schema), "max_predicate_depth"));
  }
}

TEST(Limits, ATypeThatDoublesAtEachLevelIsRefused) {
  const MemoryCap cap(32 * mebibyte);
  DType type = dtypes::utf8();
  for (int level = 0; level < 50; ++level) type = dtypes::structure({{"a", type}, {"b", type}});
  EXPECT_TRUE(over(vortex::DTypeWriter::create(type), "max_type_nodes"));
  EXPECT_TRUE(over(vortex::to_arrow(type), "max_type_nodes"));
}

TEST(Limits, ForgedRowCountsAreRefused) {
  const MemoryCap cap(128 * mebibyte);
  MemoryFiles files;
  TableWriter writer(
      files, "/t", "k INT",
      {{"global-index.btree.index-columns", "k"}, {"sorted-index.records-per-file", "1"}});
  writer.commit({{writer.new_file(1'000'000'000)}});
  const auto view = ok(TableView::latest(writer.table()));
  const IndexFamilies families{scalar_family()};
  EXPECT_TRUE(over(plan_indexes(view, ok(validate_declarations(view.schema(), families)), families),
                   "the size of the plan"));
  writer.commit({{writer.new_file(std::uint64_t{1} << 60)}});
  EXPECT_TRUE(over(TableView::latest(writer.table()), "max_payload_bytes"));
}

}  // namespace
}  // namespace tarn::test
