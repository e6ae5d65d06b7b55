#include <atomic>
#include <thread>

#include <tarn/io/block_cache.hpp>
#include <tarn/io/cursor.hpp>
#include <tarn/io/local_file_system.hpp>

#include "support/files.hpp"

namespace tarn::test {
namespace {

constexpr std::string_view alphabet = "abcdefghijklmnopqrstuvwxyz";

TEST(Sources, AllGiveTheSameBytesAndRefuseWhatIsOutside) {
  const TempFolder folder;
  write_file(folder / "f", as_bytes(alphabet));
  const std::string padded = "--" + std::string(alphabet) + "--";
  const std::vector<AnySource> sources{
      MemorySource(as_bytes(alphabet)), ok(FileSource::open(folder / "f")),
      ok(MappedSource::open(folder / "f")), SliceSource(MemorySource(as_bytes(padded)), {2, 26})};
  for (const AnySource& source : sources) {
    EXPECT_EQ(source.size(), 26U);
    EXPECT_EQ(as_text(ok(read_extent(source, {23, 3}, {})).bytes), "xyz");
    const Extent extents[] = {{4, 2}, {0, 1}};
    const auto buffers = ok(read_extents(source, extents, {}));
    EXPECT_EQ(as_text(buffers[0].bytes), "ef");
    EXPECT_EQ(as_text(buffers[1].bytes), "a");
    for (const Extent outside : {Extent{24, 3}, Extent{UINT64_MAX, 2}, Extent{1, UINT64_MAX}}) {
      EXPECT_TRUE(fails(source.read(outside, {}), ErrorCode::corrupt, "truncated"));
    }
  }
  EXPECT_TRUE(fails(FileSource::open(folder / "missing"), ErrorCode::not_found, "missing"));
  EXPECT_TRUE(fails(FileSource::open(folder.path()), ErrorCode::invalid_argument, "regular file"));
}

struct ShortSource {
  static std::uint64_t size() { return 10; }
  static Result<Buffer> read(Extent, const Context&) { return Buffer{as_bytes("ab")}; }
};

TEST(Sources, AShortReadOrACancellationIsAnError) {
  EXPECT_TRUE(fails(read_extent(ShortSource(), {0, 3}, {}), ErrorCode::io, "returned 2"));
  const std::atomic<bool> cancelled = true;
  EXPECT_TRUE(fails(read_extent(ShortSource(), {0, 2}, {.cancelled = &cancelled}),
                    ErrorCode::cancelled, "cancelled"));
}

TEST(Cursor, SeeksInsideItsWindowWithoutReading) {
  Counters counters;
  const Context context{.counters = &counters};
  const MemorySource source(as_bytes(alphabet));
  Cursor cursor(source, 10, context);
  EXPECT_EQ(as_text(ok(cursor.read(2))), "ab");
  cursor.seek(7);
  EXPECT_EQ(as_text(ok(cursor.read(3))), "hij");
  cursor.seek(1);
  EXPECT_EQ(as_text(ok(cursor.read(1))), "b");
  EXPECT_EQ(counters.reads, 1U);

  EXPECT_EQ(as_text(ok(cursor.read(12))), "cdefghijklmn");  // larger than the window
  EXPECT_EQ(as_text(ok(cursor.read(1, /*horizon=*/17))), "o");
  EXPECT_EQ(counters.reads, 3U);
  EXPECT_EQ(counters.bytes_read, 10U + 12 + 3);
  cursor.seek(25);
  EXPECT_TRUE(fails(cursor.read(2), ErrorCode::corrupt, "truncated"));
}

TEST(FileSink, AppearsWholeOrNotAtAll) {
  const TempFolder folder;
  write_file(folder / "f", as_bytes("old"));
  const std::string large(100'000, 'x');
  {
    auto abandoned = ok(FileSink::create(folder / "f"));
    ok(abandoned.write(as_bytes(large)));
  }
  EXPECT_EQ(read_text(folder / "f"), "old");

  auto sink = ok(FileSink::create(folder / "f"));
  for (const std::string_view part : {std::string_view("a"), std::string_view(large), alphabet})
    ok(sink.write(as_bytes(part)));
  ok(sink.commit());
  EXPECT_EQ(read_text(folder / "f"), "a" + large + std::string(alphabet));
  EXPECT_TRUE(fails(sink.write(as_bytes("more")), ErrorCode::invalid_argument, "closed"));
  EXPECT_EQ(names_in(folder.path()), std::vector<std::string>{"f"});
}

TEST(LocalFileSystem, LetsOneOfTwoRacingCommitsWin) {
  const TempFolder folder;
  LocalFileSystem files;
  const std::string path = "file:" + folder / "a/b/f";
  auto winner = ok(files.create(path, IfExists::fail));
  auto loser = ok(files.create(path, IfExists::fail));
  ok(winner->write(as_bytes("won")));
  ok(winner->commit());
  EXPECT_TRUE(fails(loser->commit(), ErrorCode::conflict, "exists"));
  loser.reset();
  EXPECT_EQ(ok(files.list(folder / "a/b")), std::vector<std::string>{"f"});
  EXPECT_EQ(ok(files.open(path)).size(), 3U);
  EXPECT_TRUE(fails(files.open(path + '\0' + "x"), ErrorCode::invalid_argument, "NUL"));
  ok(files.remove(path));
  ok(files.remove(path));
  EXPECT_TRUE(ok(files.list(folder / "a/b")).empty());
  EXPECT_TRUE(ok(files.list(folder / "missing")).empty());
}

TEST(BlockCache, EvictsTheLeastRecentlyUsedToStayInBudget) {
  const auto block = [](std::size_t size) { return Buffer::adopt(ByteVector(size)); };
  BlockCache cache(3 * (100 + BlockCache::overhead_per_block));
  for (std::uint64_t i = 0; i < 3; ++i) cache.insert({0, i}, block(100));
  const auto in_use = cache.find({0, 0});
  cache.insert({1, 0}, block(100));
  EXPECT_TRUE(cache.contains({0, 0}));
  EXPECT_FALSE(cache.contains({0, 1}));
  EXPECT_EQ(cache.used(), cache.budget());

  cache.insert({2, 0}, block(cache.budget()));
  EXPECT_FALSE(cache.contains({2, 0}));
  cache.insert({2, 0}, block(600));
  EXPECT_FALSE(cache.contains({0, 0}));
  EXPECT_EQ(in_use->bytes[99], std::byte{0});
}

TEST(BlockCache, ServesManyThreads) {
  BlockCache cache(5'000);
  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads(4);
  for (auto& thread : threads) {
    thread = std::thread([&] {
      for (std::uint64_t i = 0; i < 5'000; ++i) {
        const std::uint64_t size = i * 7 % 40;
        cache.insert({0, size}, Buffer::adopt(ByteVector(size)));
        if (const auto found = cache.find({0, size}); found && found->bytes.size() != size) ++wrong;
      }
    });
  }
  for (auto& thread : threads) thread.join();
  EXPECT_EQ(wrong, 0);
  EXPECT_LE(cache.used(), cache.budget());
}

}  // namespace
}  // namespace tarn::test
