#include <tarn/io/detail/fetch.hpp>
#include <tarn/io/detail/fetcher.hpp>

#include "support/check.hpp"
#include "support/faults.hpp"
#include "support/memory_files.hpp"
#include "support/ok.hpp"
#include "support/random.hpp"
#include "support/recording_files.hpp"
#include "support/threads.hpp"

namespace tarn::test {
namespace {

ByteVector numbered_bytes(std::size_t size) {
  ByteVector bytes(size);
  for (std::size_t i = 0; i < size; ++i) bytes[i] = static_cast<std::byte>(i % 251);
  return bytes;
}

using Batches = std::vector<std::vector<Extent>>;

/// A host's source that serves batches itself.
struct BatchingSource : MemorySource {
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): sources bind at compile time
  Result<Buffer> read(Extent extent, const Context& context) const {
    batches->push_back({extent});
    return MemorySource::read(extent, context);
  }
  Result<std::vector<Buffer>> read_many(std::span<const Extent> extents,
                                        const Context& context) const {
    batches->emplace_back(extents.begin(), extents.end());
    std::vector<Buffer> buffers;
    for (const Extent extent : extents) buffers.push_back(ok(MemorySource::read(extent, context)));
    return buffers;
  }
  Batches* batches;
};

TEST(Fetch, TheHostSetsTheGapTheWindowAndTheRequestsInFlight) {
  const Extent extents[] = {{0, 10}, {12, 8}, {50, 10}, {60, 40}, {500, 200}};
  const auto batches_for = [&](ReadPolicy policy) {
    Batches batches;
    const BatchingSource source{MemorySource(numbered_bytes(1000)), &batches};
    ok(detail::fetch(source, extents, {.gap = 2, .window = 100}, {.reads = policy},
                     [&](std::size_t i, const Buffer& got) {
                       EXPECT_EQ(got.bytes.size(), extents[i].size);
                       EXPECT_EQ(got.bytes[0], static_cast<std::byte>(extents[i].offset % 251));
                       return Status();
                     }));
    return batches;
  };
  EXPECT_EQ(batches_for({}), (Batches{{{0, 20}, {50, 50}}, {{500, 200}}}));
  EXPECT_EQ(batches_for({.gap = 30}), (Batches{{{0, 100}}, {{500, 200}}}));
  EXPECT_EQ(batches_for({.gap = 400, .window = 700}), (Batches{{{0, 700}}}));
  EXPECT_EQ(batches_for({.window = 15, .in_flight = 3}),
            (Batches{{{0, 10}, {12, 8}, {50, 10}}, {{60, 40}, {500, 200}}}));
}

TEST(Fetch, ThreadsOfAnExecutorShareMemoryThatIsNotThreadSafe) {
  struct Copying : MemorySource {
    // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): sources bind at compile time
    Result<Buffer> read(Extent extent, const Context& context) const {
      return copy_buffer(ok(MemorySource::read(extent, context)).bytes, context.memory);
    }
  };
  const Copying source{MemorySource(numbered_bytes(5000))};
  std::vector<Extent> extents;
  for (std::uint64_t at = 0; at < 5000; at += 10) extents.push_back({at, 5});
  MeteredMemory memory;
  Counters counters;
  {
    Threads threads;
    const Context context{.memory = &memory,
                          .counters = &counters,
                          .reads = {.in_flight = 8, .executor = &threads.executor}};
    const std::vector<Buffer> buffers = ok(read_extents(source, extents, context));
    EXPECT_EQ(buffers.at(499).bytes[0], std::byte{4990 % 251});
  }
  EXPECT_EQ(memory.allocations, 1000);
  EXPECT_EQ(memory.in_use, 0);
  EXPECT_EQ(counters.round_trips, 63);
}

TEST(Fetcher, TasksOfAnyShapeGetTheirBytesAndNoneIsFetchedTwice) {
  MemoryFiles files;
  const auto file = ok(files.create("f", IfExists::fail));
  ok(file->write(numbered_bytes(250)));
  ok(file->commit());
  const detail::NamedSource source("f", 250);
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    // For each task, the sizes of its steps, each of which depends on the one before.
    std::vector<std::vector<std::size_t>> steps(1 + random.below(30));
    std::size_t reads = 0;
    for (auto& task : steps) {
      task.resize(random.below(random.one_in(8) ? 20 : 4));
      for (std::size_t& size : task) reads += size = 1 + random.below(random.one_in(8) ? 12 : 2);
    }
    RecordingFiles store(files);
    const auto in_flight = static_cast<std::uint32_t>(1 + random.below(8));
    detail::Fetcher fetcher(store, {.reads = {.in_flight = in_flight}});
    std::vector<int> finished(steps.size());
    ok(fetcher.run(steps.size(), [&](std::size_t task) -> Status {
      std::uint64_t next = 0;
      for (const std::size_t size : steps[task]) {
        std::vector<Extent> extents;
        while (extents.size() < size) extents.push_back({next++, 1});
        TARN_TRY(const auto buffers, read_extents(source, extents, fetcher.context()));
        EXPECT_EQ(buffers.back().bytes[0], static_cast<std::byte>(next - 1));
      }
      ++finished[task];
      return {};
    }));
    EXPECT_EQ(finished, std::vector(steps.size(), 1));
    EXPECT_EQ(store.requests(), reads);
    EXPECT_LE(store.largest_batch(), in_flight);
  }
}

TEST(Fetcher, RefusesAHostsBatchThatComesBackShort) {
  struct Short final : FileSystem {
    Result<AnySource> open(const std::string& /*path*/) override { return MemorySource(Bytes()); }
    std::optional<std::vector<Result<Buffer>>> read_files(std::span<const FileRead> /*reads*/,
                                                          const Context& /*context*/) override {
      return std::vector<Result<Buffer>>(1, Buffer::adopt(ByteVector(3)));
    }
  } store;
  detail::Fetcher fetcher(store, {.reads = {.in_flight = 2}});
  const detail::NamedSource source("f", 100);
  const Extent extents[] = {{0, 4}, {50, 4}};
  EXPECT_TRUE(fails(read_extent(source, extents[0], fetcher.context()), ErrorCode::io,
                    "4 bytes returned 3"));
  EXPECT_TRUE(
      fails(read_extents(source, extents, fetcher.context()), ErrorCode::io, "2 reads returned 1"));
  EXPECT_TRUE(fails(store.create("f", IfExists::fail), ErrorCode::unsupported, "only reads"));
}

}  // namespace
}  // namespace tarn::test
