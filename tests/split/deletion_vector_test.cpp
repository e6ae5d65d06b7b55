#include <tarn/meta/deletion_vector.hpp>

#include "split/split_goldens.hpp"
#include "support/rows.hpp"

namespace tarn::test {
namespace {

struct GoldenDeletions {
  ByteVector bytes;
  DeletionVectorKind kind;
  std::vector<DeletionFile> entries{};
  std::vector<RowSet> positions{};
};

std::vector<GoldenDeletions> golden_deletions() {
  std::vector<GoldenDeletions> files;
  const auto cases = split_cases()["deletion_files"];
  for (const auto& one : cases) {
    const bool narrow = one["vectors"][0]["bits"] == 32;
    files.push_back({read_file(split_golden(one["file"])),
                     narrow ? DeletionVectorKind::bitmap32 : DeletionVectorKind::bitmap64});
    for (const auto& vector : one["vectors"]) {
      files.back().entries.push_back(
          {"p", vector["offset"], vector["length"], vector["cardinality"].get<std::uint64_t>()});
      RowSet& rows = files.back().positions.emplace_back();
      for (const auto& range : vector["ranges"]) rows.add_range({range[0], range[1]});
    }
  }
  EXPECT_EQ(files.size(), 2U);
  return files;
}

TEST(DeletionVector, ReadsJavasInAnyOrderWithOneRead) {
  for (GoldenDeletions& file : golden_deletions()) {
    std::reverse(file.entries.begin(), file.entries.end());
    std::reverse(file.positions.begin(), file.positions.end());
    const MemorySource source{Bytes(file.bytes)};
    Counters counters;
    EXPECT_EQ(ok(read_deletion_vectors(source, file.entries, {.counters = &counters})),
              file.positions);
    EXPECT_EQ(counters.reads, 1U);
    for (std::size_t i = 0; i < file.entries.size(); ++i) {
      file.entries[i].cardinality.reset();
      EXPECT_EQ(ok(read_deletion_vector(source, file.entries[i])), file.positions[i]);
    }
  }
}

TEST(DeletionVector, WritesJavasBytes) {
  for (const GoldenDeletions& file : golden_deletions()) {
    MemorySink sink;
    auto writer = ok(DeletionFileWriter<MemorySink>::create(sink, "p", file.kind));
    EXPECT_TRUE(fails(
        writer.add({std::uint64_t{1} << (file.kind == DeletionVectorKind::bitmap32 ? 31 : 52)}),
        ErrorCode::invalid_argument, "too large"));
    for (std::size_t i = 0; i < file.entries.size(); ++i) {
      EXPECT_TRUE(ok(writer.add(file.positions[i])) == file.entries[i]) << i;
    }
    EXPECT_EQ(to_hex(sink.bytes()), to_hex(file.bytes));
    EXPECT_EQ(writer.size(), file.bytes.size());
  }
}

TEST(DeletionVector, InspectListsEveryVector) {
  const auto cases = split_cases()["deletion_files"];
  for (const auto& one : cases) {
    const auto shown = nlohmann::json::parse(inspect(split_golden(one["file"])).out);
    EXPECT_EQ(shown.at("vectors"), one["vectors"]);
  }
  const TempFolder scratch;
  write_file(scratch / "empty", hex("01"));
  EXPECT_EQ(inspect(scratch / "empty").out, "{\"kind\":\"deletion-file\",\"vectors\":[]}\n");
}

TEST(DeletionVector, DistantVectorsAreReadApart) {
  RowSet large;
  for (std::uint64_t id = 0; id < 40 * 65536; id += 15) large.add(id);
  MemorySink sink;
  auto writer = ok(DeletionFileWriter<MemorySink>::create(sink, "p", DeletionVectorKind::bitmap32));
  const DeletionFile first = ok(writer.add({1}));
  ok(writer.add(large));
  const DeletionFile wanted[] = {ok(writer.add({2})), first, ok(writer.add({3})), first};
  Counters counters;
  EXPECT_EQ(ok(read_deletion_vectors(MemorySource(sink.bytes()), wanted, {.counters = &counters})),
            (std::vector<RowSet>{{2}, {1}, {3}, {1}}));
  EXPECT_EQ(counters.reads, 2U);
  EXPECT_LT(counters.bytes_read, 100U);
}

TEST(DeletionVector, NoFlippedBitOrTruncationGoesUnnoticed) {
  for (GoldenDeletions& file : golden_deletions()) {
    const Bytes bytes = file.bytes;
    for (std::size_t at = 1; at < bytes.size(); ++at) {
      EXPECT_FALSE(read_deletion_vectors(MemorySource(bytes.first(at)), file.entries).ok()) << at;
      const auto bit = static_cast<std::byte>(1 << (at % 8));
      file.bytes[at] ^= bit;
      EXPECT_FALSE(read_deletion_vectors(MemorySource(bytes), file.entries).ok()) << at;
      EXPECT_FALSE(read_deletion_file(MemorySource(bytes)).ok()) << at;
      file.bytes[at] ^= bit;
    }
    file.bytes[20] ^= std::byte{1};
    EXPECT_TRUE(fails(read_deletion_file(MemorySource(bytes)), ErrorCode::corrupt, "checksum"));
  }
}

TEST(DeletionVector, AnEntryMustDescribeItsVector) {
  for (const GoldenDeletions& file : golden_deletions()) {
    const auto read = [&](std::uint64_t offset, std::uint64_t length, std::uint64_t rows) {
      return read_deletion_vector(MemorySource(Bytes(file.bytes)), {"", offset, length, rows});
    };
    const std::uint64_t length = file.entries[0].length;
    EXPECT_TRUE(fails(read(1, length + 8, 2), ErrorCode::corrupt, "listed with"));
    EXPECT_TRUE(fails(read(1, length, 3), ErrorCode::corrupt, "2 rows, but is listed with 3"));
    EXPECT_TRUE(fails(read(UINT64_MAX - 3, length, 2), ErrorCode::corrupt, "truncated"));
    EXPECT_TRUE(fails(read(1, INT64_MAX, 2), ErrorCode::limit, "max_payload_bytes"));
  }
}

}  // namespace
}  // namespace tarn::test
