// What a query reads.

#include "containers.hpp"
#include "support/random.hpp"

namespace tarn::test {
namespace {

class Reads : public testing::Test {
 protected:
  struct Cost {
    std::uint64_t reads;
    std::uint64_t bytes;
  };

  /// 60,000 rows with values from `least` to `least` + 16,383, and default settings.
  Index open(const std::string& type, std::int64_t least = 0) {
    Random random(1);
    Cells cells(60'000);
    for (auto& cell : cells) cell = least + random.between(0, 16'383);
    ByteVector bytes = ok(build_index({type, {}}, types::integer(), cells));
    size = bytes.size();
    Index index(std::move(bytes), "c INT", {.counters = &counters});
    EXPECT_EQ(take().reads, 1U);
    return index;
  }

  Cost take() { return {counters.reads.exchange(0), counters.bytes_read.exchange(0)}; }

  Cost cost_of(const Index& index, const std::string& sql) {
    index.where(sql);
    return take();
  }

  Counters counters;
  std::uint64_t size = 0;
};

TEST_F(Reads, ASmallContainerIsOneRead) {
  const Index index(ok(build_index(range_bitmap, types::integer(), {1, 2, 3})), "c INT",
                    {.counters = &counters});
  EXPECT_EQ(cost_of(index, "c > 1").reads, 1U);
}

TEST_F(Reads, ABloomFilterIsProbedInPlaceUntilReadingItIsCheaper) {
  const Index index = open("bloom-filter");
  EXPECT_EQ(cost_of(index, "c > 5").reads, 0U);  // the header came with the directory
  EXPECT_LE(cost_of(index, "c = 5").bytes, 3U);
  std::uint64_t bytes = 0;
  for (int key = 20'000; key < 20'020; ++key) {
    EXPECT_EQ(ok(index->query(Column("c") == key)), exactly({}));
    bytes += take().bytes;
  }
  EXPECT_NEAR(static_cast<double>(bytes), static_cast<double>(size), 20'000);
  EXPECT_EQ(cost_of(index, "c IN (1, 5, 9)").reads, 0U);
}

TEST_F(Reads, ABitmapIndexReadsABlockAndTheBitmapsThatItNeeds) {
  const Index index = open("bitmap");
  const Cost point = cost_of(index, "c = 9000");
  EXPECT_EQ(point.reads, 2U);  // a block and a bitmap
  EXPECT_LT(point.bytes, 21'000U);
  EXPECT_EQ(cost_of(index, "c BETWEEN 9001 AND 9100").reads, 1U);
  EXPECT_EQ(cost_of(index, "c <> 9000").reads, 1U);
  EXPECT_EQ(cost_of(index, "c IS NOT NULL").reads, 0U);
}

TEST_F(Reads, ARangeBitmapReadsOnlyTheSlicesThatMatter) {
  const Index index = open("range-bitmap");
  EXPECT_EQ(cost_of(index, "c > 20000").reads, 0U);  // the header has the greatest key
  EXPECT_LT(cost_of(index, "c IS NULL").bytes, 500U);
  const Cost point = cost_of(index, "c = 9000");
  EXPECT_EQ(point.reads, 2U);  // a chunk, and the slices together
  EXPECT_LT(point.bytes, size - 40'000);
  EXPECT_EQ(cost_of(index, "c < 9001").reads, 0U);

  Cells cells;
  for (int row = 0; row < 60'000; ++row) cells.emplace_back(row * 37 % 256);
  const Index byte_wide(ok(build_index({"range-bitmap", {}}, types::integer(), cells)), "c INT",
                        {.counters = &counters});
  take();
  EXPECT_LT(cost_of(byte_wide, "c >= 128").bytes, 4096U + 2 * 8192);
}

TEST_F(Reads, ABsiReadsOnlyTheHalvesThatMatter) {
  const Index index = open("bsi", -8192);
  EXPECT_EQ(cost_of(index, "c > 9000").reads, 0U);
  const Cost positive = cost_of(index, "c > 100");
  EXPECT_EQ(positive.reads, 1U);
  EXPECT_LT(positive.bytes, size * 55 / 100);
  EXPECT_EQ(cost_of(index, "c < 100").reads, 1U);
  EXPECT_EQ(cost_of(index, "c <> 7").reads, 0U);
}

TEST_F(Reads, LimitsAndCancellationStopAQuery) {
  Random random(1);
  Cells cells(60'000);
  for (auto& cell : cells) cell = random.between(0, 999);
  const ByteVector bytes = ok(build_index(bsi, types::integer(), cells));
  const Index limited(bytes, "c INT", {.limits = {.max_payload_bytes = 5000}});
  EXPECT_TRUE(fails(limited->query(Column("c") > 5), ErrorCode::limit, "max_payload_bytes"));

  std::atomic<bool> cancelled = false;
  const Index index(bytes, "c INT", {.cancelled = &cancelled});
  cancelled = true;
  EXPECT_TRUE(fails(index->query(Column("c") > 5), ErrorCode::cancelled, "cancelled"));
  cancelled = false;
  EXPECT_TRUE(index.where("c > 5").is_exact());
}

}  // namespace
}  // namespace tarn::test
