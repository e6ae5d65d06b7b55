#include <set>

#include <tarn/table/detail/row_ranges.hpp>
#include <tarn/table/detail/sidecar.hpp>

#include "support/sidecars.hpp"

namespace tarn::test {
namespace {

using detail::parse_sidecar;
using detail::Sidecar;
using detail::SidecarBlock;

/// Reads the block as a planner would: alone, behind the sidecar's copy of the header.
nlohmann::json entries_of(const SidecarBlock& block, const Sidecar& sidecar, Bytes manifest) {
  detail::ByteWriter file;
  file.append(sidecar.avro_header.bytes);
  file.append(manifest.subspan(block.extent.offset, block.extent.size));
  return avro_records(file.bytes());
}

TEST(Sidecar, SummarisesExactlyWhatEachOfJavasBlocksHolds) {
  std::size_t most_blocks = 0;
  std::size_t most_partitions = 0;
  std::size_t most_ranges = 0;
  std::size_t most_buckets = 0;
  for (const auto& [name, files] : golden_sidecars()) {
    SCOPED_TRACE(name);
    EXPECT_TRUE(name.ends_with(detail::sidecar_suffix));
    const Sidecar sidecar =
        ok(parse_sidecar({files.sidecar}, files.manifest.size(), files.records, {}));
    EXPECT_TRUE(as_text(files.manifest).starts_with(as_text(sidecar.avro_header.bytes)));
    most_blocks = std::max(most_blocks, sidecar.blocks.size());
    for (const SidecarBlock& block : sidecar.blocks) {
      const nlohmann::json entries = entries_of(block, sidecar, files.manifest);
      EXPECT_EQ(block.records, entries.size());
      std::set<std::string> partitions;
      std::set<std::int32_t> buckets;
      std::set<std::int32_t> totals;
      std::vector<RowRange> rows;
      for (const nlohmann::json& entry : entries) {
        totals.insert(entry.at("_TOTAL_BUCKETS").get<std::int32_t>());
        partitions.insert(entry.at("_PARTITION").get<std::string>());
        if (entry.at("_TOTAL_BUCKETS") > 0) buckets.insert(entry.at("_BUCKET").get<std::int32_t>());
        const nlohmann::json& file = entry.at("_FILE");
        if (file.at("_FIRST_ROW_ID").is_null()) continue;
        const std::uint64_t first = file.at("_FIRST_ROW_ID");
        rows.push_back({first, first + file.at("_ROW_COUNT").get<std::uint64_t>() - 1});
      }
      rows = detail::merged_ranges(std::move(rows));

      std::set<std::string> named;
      for (const std::uint32_t position : block.partitions.value()) {
        named.insert(to_hex(sidecar.partitions.at(position).serialize()));
      }
      EXPECT_EQ(named, partitions);
      EXPECT_EQ(block.rows, rows.empty() ? std::nullopt : std::optional(rows));
      const std::vector<std::int32_t> listed(buckets.begin(), buckets.end());
      EXPECT_EQ(block.buckets, listed.empty() ? std::nullopt : std::optional(listed));
      EXPECT_EQ(block.total_buckets.value_or(-1), totals.size() == 1 ? *totals.begin() : -1);
      most_partitions = std::max(most_partitions, named.size());
      most_ranges = std::max(most_ranges, rows.size());
      most_buckets = std::max(most_buckets, buckets.size());
    }
  }
  // Or the goldens would leave a part of the format untested.
  EXPECT_GT(std::min({most_blocks, most_partitions, most_ranges, most_buckets}), 2U);
}

TEST(Sidecar, IsRefusedForAnotherManifestOrWhenDamaged) {
  GoldenSidecar files = golden_sidecars().begin()->second;
  const std::uint64_t size = files.manifest.size();
  const auto refused = [&](std::uint64_t bytes, std::uint64_t records, std::string_view words) {
    return fails(parse_sidecar({files.sidecar}, bytes, records, {}), ErrorCode::corrupt, words);
  };
  EXPECT_TRUE(refused(size + 1, files.records, " bytes"));
  EXPECT_TRUE(refused(size - 1, files.records, "in a manifest of"));
  EXPECT_TRUE(refused(size, files.records + 1, " records"));
  EXPECT_TRUE(refused(size, files.records - 1, "more records"));
  EXPECT_TRUE(fails(
      parse_sidecar({files.sidecar}, size, files.records, {.limits = {.max_metadata_bytes = 100}}),
      ErrorCode::limit, "max_metadata_bytes"));
  files.sidecar[100] ^= std::byte{1};
  EXPECT_TRUE(refused(size, files.records, "checksum"));
  files.sidecar.resize(7);
  EXPECT_TRUE(refused(size, files.records, "not a manifest sidecar"));
}

/// `digits` follow the magic, for a manifest of 10 bytes and 3 records.
Result<Sidecar> parse_forged_sidecar(const std::string& digits) {
  detail::ByteWriter file;
  file.append(as_bytes(detail::sidecar_magic));
  file.append(Bytes(hex(digits)));
  file.be<std::uint32_t>(libdeflate_crc(0, file.bytes()));
  return parse_sidecar(Buffer::adopt(file.to_vector()), 10, 3, {});
}

/// A header of 2 bytes, one partition without fields, and one block.
Result<Sidecar> with_summaries(const std::string& digits) {
  return parse_forged_sidecar("01 02 abcd  01 0c 00000000 0000000000000000  01 02 08 03" + digits);
}

TEST(Sidecar, KeepsABlockWhoseSummariesItDoesNotKnow) {
  const Sidecar sidecar = ok(with_summaries("00  02 03 ffffff  ff 00"));
  EXPECT_EQ(to_hex(sidecar.avro_header.bytes), "abcd");
  const SidecarBlock& block = sidecar.blocks.at(0);
  EXPECT_EQ(block.extent, (Extent{2, 8}));
  EXPECT_FALSE(block.partitions || block.rows || block.buckets);
}

TEST(Sidecar, ReadsRangesOfOneRowUpToTheLargestId) {
  const Sidecar sidecar =
      ok(with_summaries("00  01 15 7ffffffffffffffa 7fffffffffffffff 04 00 02 01 02  00"));
  constexpr std::uint64_t top = max_row_id;
  EXPECT_EQ(sidecar.blocks.at(0).rows,
            (std::vector<RowRange>{{top - 5, top - 5}, {top - 3, top - 2}, {top, top}}));
}

TEST(Sidecar, RefusesForgedBlocksBehindARightChecksum) {
  EXPECT_TRUE(fails(parse_forged_sidecar("02"), ErrorCode::unsupported, "version 2"));
  const std::pair<const char*, const char*> cases[] = {
      {"01 7f abcd", "truncated"},
      {"01 02 abcd  ffffffff0f", "a count of 4294967295"},
      {"01 02 abcd  01 0c 00000001 0000000000000000", "cannot hold 1 fields"},
      {"01 02 abcd  00  ffffffff0f", "a count of 4294967295"},
      {"01 02 abcd  00  00", "2 of the manifest's 10 bytes"},
      {"01 02 abcd  00  01 03 07 03 000000", "a block at 3 after one that ends at 2"},
      {"01 02 abcd  00  02 02 04 01 000000  05 05 02 000000", "a block at 5 after"},
      {"01 02 abcd  00  02 02 00 01 000000  02 08 02 000000", "a block of 0 bytes"},
      {"01 02 abcd  00  01 02 ffffffffffffffffff01 03 000000", "in a manifest of 10"},
      {"01 02 abcd  00  02 02 04 04 000000  06 04 ffffffffffffffffff01 000000", "more records"},
      {"01 02 abcd  00  01 02 08 03 01020100 00 00", "no partitions"},
      {"01 02 abcd  00  01 02 08 03 000000  00", "1 trailing bytes"},
  };
  for (const auto& [digits, words] : cases) {
    EXPECT_TRUE(fails(parse_forged_sidecar(digits), ErrorCode::corrupt, words)) << digits;
  }
}

TEST(Sidecar, RefusesForgedSummariesBehindARightChecksum) {
  const std::pair<const char*, const char*> cases[] = {
      {"01 01 00  00 00", "an empty list"},
      {"01 02 01 01  00 00", "a number above 0"},
      {"01 02 7f 00  00 00", "a count of 127"},
      {"01 03 01 00 00  00 00", "1 trailing bytes"},
      {"00  01 11 0000000000000005 0000000000000004 00  00", "row ids from 5 to 4"},
      {"00  01 11 0000000000000005 8000000000000000 00  00", "row ids from 5"},
      {"00  01 11 0000000000000005 0000000000000009 7e  00", "a count of 126"},
      {"00  01 12 0000000000000005 0000000000000009 01 01  00", "one end"},
      {"00  01 13 0000000000000005 0000000000000009 02 01 00  00", "overlap"},
      {"00  01 13 0000000000000005 0000000000000009 02 01 04  00", "a number above 9"},
      {"00 00  01 02 00 00", "an empty list"},
      {"00 00  01 08 01 8080808008 01 02", "a number above 2147483647"},
      {"00 00  01 05 01 03 02 08 00", "2 totals for 1 buckets"},
      {"00 00  02 09 00", "truncated"},
  };
  for (const auto& [digits, words] : cases) {
    EXPECT_TRUE(fails(with_summaries(digits), ErrorCode::corrupt, words)) << digits;
  }
}

}  // namespace
}  // namespace tarn::test
