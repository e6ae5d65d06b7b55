#include <filesystem>
#include <numeric>

#include <tarn/io/temporary_file_system.hpp>

#include "global_index/harness.hpp"
#include "support/faults.hpp"
#include "support/memory_files.hpp"
#include "support/random.hpp"

// What writing an index takes, however the rows fall: memory, open files and temporary files.

namespace tarn::test {
namespace {

using RowIds = std::vector<std::uint64_t>;

/// Ascending ids from `first` on: runs of up to `longest_run`, up to `widest_gap` apart.
RowIds runs_of_ids(std::size_t count, std::uint64_t first, std::uint64_t longest_run,
                   std::uint64_t widest_gap) {
  Random random(count + longest_run);
  RowIds ids;
  for (std::uint64_t id = first; ids.size() < count; id += 1 + random.below(widest_gap)) {
    for (auto run = 1 + random.below(longest_run); run != 0; --run) ids.push_back(id++);
  }
  return ids;
}

/// The file that `Encoder` gives for a key between two others, whose `ids` it gets as a list or as
/// a set. Java's goldens vouch for the list.
template <class Encoder>
ByteVector encode_key(const typename Encoder::WriteOptions& options, RowIds ids, bool as_set) {
  const Context context = full_context();
  Encoder encoder(options, context);
  detail::FileOutput out(options.compression, context);
  MemorySink sink;
  RowIds few{7, 9};
  RowSet set;
  set.add_many(ids);
  ok(encoder.add(as_bytes("a"), few, out));
  ok(as_set ? encoder.add_packed(as_bytes("b"), set, out, sink)
            : encoder.add(as_bytes("b"), ids, out));
  ok(encoder.add(as_bytes("c"), few, out));
  ok(encoder.finish({}, out));
  ok(out.drain_to(sink));
  return sink.take();
}

TEST(HotKey, GivesTheSameBytesFromASetAsFromAList) {
  // A container of three ids is as large as a run, so its form depends on how long the run was.
  RowIds tie(70);
  std::iota(tie.begin(), tie.end(), 65'536 - 67);
  const RowIds shapes[] = {tie,
                           {tie.begin() + 30, tie.end()},
                           runs_of_ids(20'000, 0, 1, 3),
                           runs_of_ids(20'000, 5, 200, 40'000),
                           runs_of_ids(3'000, (std::uint64_t{1} << 32) - 9'000, 2, 100)};
  for (const RowIds& ids : shapes) {
    for (const BTreeWriteOptions options :
         {BTreeWriteOptions{.block_size = 100, .bloom_filter = true},
          {.block_size = 1 << 20},
          {.block_size = 100, .compression = {Compression::zstd}},
          {.file_version = 2}}) {
      EXPECT_TRUE(encode_key<detail::BTreeEncoder>(options, ids, true) ==
                  encode_key<detail::BTreeEncoder>(options, ids, false))
          << ids.size() << " ids, version " << options.file_version << ", blocks of "
          << options.block_size;
    }
    EXPECT_TRUE(encode_key<detail::BitmapGlobalEncoder>({}, ids, true) ==
                encode_key<detail::BitmapGlobalEncoder>({}, ids, false));
  }
}

TEST(HotKey, KeepsEveryIdInItsOrderWhereASetCouldNot) {
  const RowIds dense = runs_of_ids(70'000, 0, 3, 3);
  for (const std::uint64_t odd : {dense[5], dense.back(), std::uint64_t{1} << 50}) {
    for (const std::size_t place : {32'768U, 40'000U, 70'000U}) {
      RowIds ids = dense;
      ids.insert(ids.begin() + static_cast<std::ptrdiff_t>(place), odd);
      detail::KeyRows rows(/*keeps_order=*/true, {});
      for (const std::uint64_t id : ids) rows.add(id);
      EXPECT_TRUE((rows.finish() ? rows.set().to_vector()
                                 : RowIds(rows.list().begin(), rows.list().end())) == ids)
          << odd << " at " << place;
    }
  }
}

TEST(HotKey, TakesFarLessThanAListOfItsIds) {
  constexpr std::uint64_t count = 300'000;
  const auto write = [&]<class Writer>(const typename Writer::WriteOptions& options) {
    MeteredMemory memory;
    MemorySink file;
    AnySink sink(file);
    auto writer = ok(Writer::create(sink, types::bigint(), options, {.memory = &memory}));
    for (std::uint64_t id = 0; id < count; ++id) ok(writer.add(1, 2 * id));
    ok(writer.finish());
    EXPECT_LT(memory.peak, 8 * count / 3);
    return MemorySource(file.take());
  };
  for (const std::uint32_t version : {1U, 2U}) {
    const auto file = write.operator()<BTreeWriter<AnySink>>({.file_version = version});
    EXPECT_EQ(ok(BTree::verify(file, types::bigint())).rows.count(), count);
  }
  const auto file = write.operator()<BitmapGlobalWriter<AnySink>>({});
  EXPECT_EQ(ok(BitmapGlobal::verify(file, types::bigint())).rows.count(), count);
}

TEST(HotKey, PastTheLimitIsRefusedBeforeItsBlockIsMade) {
  constexpr std::uint64_t limit = 500'000;
  MeteredMemory memory;
  MemorySink file;
  AnySink sink(file);
  auto writer = ok(BTreeWriter<AnySink>::create(
      sink, types::bigint(), {}, {.memory = &memory, .limits = {.max_block_bytes = limit}}));
  for (std::uint64_t id = 0; id < 200'000; ++id) ok(writer.add(1, id));
  const auto written = writer.finish();
  EXPECT_TRUE(fails(written, ErrorCode::limit, "max_block_bytes"));
  EXPECT_TRUE(fails(written, ErrorCode::limit, "btree-index.file-version=2"));
  EXPECT_LT(memory.peak, limit);
  EXPECT_TRUE(file.bytes().empty());
}

TEST(HotKey, ASinkThatFailsPartWayThroughItsBlockFailsTheFile) {
  MemoryFiles store;
  int writes = 0;
  HookedFiles files(store, [&](const HookedFiles::Call& call) -> Status {
    if (call.name != "write" || call.done || ++writes != 2) return {};
    return Error(ErrorCode::io, "the disk is full");
  });
  const auto file = ok(files.create("/f", IfExists::fail));
  AnySink sink(*file);
  auto writer = ok(BTreeWriter<AnySink>::create(sink, types::bigint()));
  for (std::uint64_t id = 0; id < 60'000; ++id) ok(writer.add(1, id));
  EXPECT_TRUE(fails(writer.finish(), ErrorCode::io, "the disk is full"));
  EXPECT_EQ(writes, 2);
}

std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/dev/fd"), {});
}

TEST(Spills, AMergeHoldsOneOpenAtATime) {
  const TempFolder folder;
  LocalFileSystem disk;
  const std::ptrdiff_t before = open_descriptors();
  std::ptrdiff_t most = 0;
  HookedFiles files(disk, [&](const HookedFiles::Call& call) {
    if (call.name == "read") most = std::max(most, open_descriptors() - before);
    return Status();
  });
  std::vector<Row> rows;
  for (std::uint64_t id = 0; id < 1'000; ++id) rows.push_back({id * 7 % 100, id});
  EXPECT_EQ(build("btree", types::bigint(), rows, {}, {1, &files, folder.path()}).bytes,
            build("btree", types::bigint(), rows).bytes);
  EXPECT_EQ(most, 1);
}

TEST(TemporaryFiles, ShareOneDescriptorAndHaveNoName) {
  const TempFolder folder;
  const std::ptrdiff_t before = open_descriptors();
  TemporaryFileSystem files(folder.path());
  Random random(3);
  ByteVector noise(300'000);
  for (std::byte& byte : noise) byte = static_cast<std::byte>(random.next());
  // Files that grow side by side, in pages that others have given back.
  for (int round = 0; round < 2; ++round) {
    std::vector<std::unique_ptr<OutputFile>> open;
    std::vector<MemorySink> twins(3);
    for (const char* path : {"0", "1", "2"}) open.push_back(ok(files.create(path, IfExists::fail)));
    for (std::size_t i = 0; i < 12; ++i) {
      const Bytes piece = Bytes(noise).subspan(random.below(noise.size()));
      ok(open[i % 3]->write(piece));
      ok(twins[i % 3].write(piece));
    }
    EXPECT_TRUE(fails(files.open("0"), ErrorCode::not_found, "'0'"));
    for (std::size_t i = 0; i < 3; ++i) {
      ok(open[i]->commit());
      const AnySource file = ok(files.open(std::to_string(i)));
      EXPECT_TRUE(fails(ok(files.create(std::to_string(i), IfExists::fail))->commit(),
                        ErrorCode::conflict, "exists"));
      ok(files.remove(std::to_string(i)));
      EXPECT_TRUE(as_text(ok(file.read({1, file.size() - 1}, {})).bytes) ==
                  as_text(twins[i].bytes().subspan(1)));
    }
    EXPECT_EQ(open_descriptors(), before + 1);
    EXPECT_TRUE(names_in(folder.path()).empty());
  }
}

TEST(TemporaryFiles, NameAFolderThatIsMissing) {
  TemporaryFileSystem files("/no/such/folder");
  const auto file = ok(files.create("a", IfExists::fail));
  EXPECT_TRUE(fails(file->write(as_bytes("x")), ErrorCode::not_found, "'/no/such/folder'"));
  EXPECT_FALSE(file->commit().ok());
}

TEST(ScatteredIds, JoinAndCountAcrossManyBuckets) {
  Random random(4);
  RowIds ids(600);
  for (std::uint64_t& id : ids) id = random.below(300) << 40 | random.below(5);
  RowSet joined;
  for (std::size_t at = 0; at < ids.size(); at += 150)
    joined.add_many(std::span(ids).subspan(at, 150));
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  EXPECT_EQ(joined.to_vector(), ids);
  EXPECT_EQ(joined.count_in({ids[100], ids[199]}), 100U);
}

}  // namespace
}  // namespace tarn::test
