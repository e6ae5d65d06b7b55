#include <nlohmann/json.hpp>

#include <tarn/rows/detail/sorted_ids.hpp>
#include <tarn/rows/serialization.hpp>

#include "support/files.hpp"
#include "support/rows.hpp"

namespace tarn::test {
namespace {

TEST(Serialization, GivesJavasBytesHoweverTheSetWasMade) {
  const auto cases = nlohmann::json::parse(read_text(golden("rows/cases.json")));
  ASSERT_GT(cases.size(), 30U);
  for (const auto& one : cases) {
    const std::string path = golden("rows/" + one["name"].get<std::string>());
    SCOPED_TRACE(path);
    RowSet by_id;
    for (const auto& [first, step, count] :
         one["strides"].get<std::vector<std::array<std::uint64_t, 3>>>()) {
      for (std::uint64_t i = 0; i < count; ++i) by_id.add(first + i * step);
    }
    RowSet by_range;
    by_id.for_each_range([&](RowRange range) { by_range.add_range(range); });

    const ByteVector java = read_file(path + ".bin");
    EXPECT_EQ(ok(deserialize_roaring64(java)), by_id);
    EXPECT_EQ(serialize_roaring64(by_id), java);
    EXPECT_EQ(serialize_roaring64(by_range), java);
    detail::ByteWriter direct;
    detail::SortedIdsWriter(direct.memory()).write(direct, by_id.to_vector());
    EXPECT_EQ(direct.to_vector(), java);

    if (by_id.empty() || by_id.max() <= INT32_MAX) {
      EXPECT_EQ(ok(serialize_roaring32(by_range)), read_file(path + ".32.bin"));
      EXPECT_EQ(ok(deserialize_roaring32(read_file(path + ".32.bin"))), by_id);
    } else if (by_id.max() > UINT32_MAX) {
      EXPECT_TRUE(fails(serialize_roaring32(by_id), ErrorCode::invalid_argument, "32-bit"));
    }
  }
}

TEST(Serialization, RefusesWhatCRoaringWouldTakeOnTrust) {
  const std::pair<const char*, const char*> cases[] = {
      {"3a300000 01000000 00000100 10000000 0500 0400", "out of order"},
      {"3a300000 02000000 01000000 00000000 18000000 1a000000 0100 0100", "out of order"},
      {"3b300000 01 00000100 0100 ffff 0100", "out of order"},            // a run past 65535
      {"3b300000 01 00000300 0200 0000 0100 0100 0100", "out of order"},  // runs that overlap
      {"3b300000 01 00000900 0100 0000 0100", "cardinality"},
      {"3b300000 01 00000000 0000", "cardinality"},
      {"3a300000 ffffffff", "truncated"},
      {"3a300000 00000000 00", "trailing"},
      {"00000000", "no Roaring bitmap"}};
  for (const auto& [digits, words] : cases) {
    EXPECT_TRUE(fails(deserialize_roaring32(hex(digits)), ErrorCode::corrupt, words)) << digits;
  }
  EXPECT_TRUE(fails(deserialize_roaring64(hex("ffffffffffffff7f")), ErrorCode::corrupt, "count"));
  EXPECT_TRUE(fails(deserialize_roaring64(hex("0100000000000000 00000080 3a30000000000000")),
                    ErrorCode::corrupt, "negative"));
}

}  // namespace
}  // namespace tarn::test
