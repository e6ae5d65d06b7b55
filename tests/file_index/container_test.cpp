#include <cstring>
#include <fstream>
#include <tuple>

#include <sys/mman.h>
#include <sys/resource.h>

#include <tarn/io/local_file_system.hpp>

#include "containers.hpp"

namespace tarn::test {
namespace {

// Both were written by Java.
const std::string java_v1 =
    "00054e4ed01a35ae 00000001 0000002f 00000001 00026331 00000001"
    "0005656d707479 ffffffff 00000000 00000000";
const std::string java_v2 =
    "00054e4ed01a35ae 00000002 2a2b 00000001 00026331 00000002"
    "0005656d707479 ffffffffffffffff 0000000000000000"
    "0007756e6b6e6f776e 000000000000000c 0000000000000002 0000003c 5041464944583032";

Result<ContainerDirectory> directory_of(const ByteVector& bytes, const Context& context = {}) {
  return read_container_directory(MemorySource(Bytes(bytes)), context);
}

/// Takes `room` bytes, and then cuts each write short.
struct CrampedStream {
  std::size_t room;
  std::size_t flushes = 0;

  Result<std::size_t> write(Bytes bytes) {
    const std::size_t taken = std::min(room, bytes.size());
    room -= taken;
    return taken;
  }
  Status flush() {
    ++flushes;
    return {};
  }
};

TEST(Container, Version1HasJavasBytesAndWaitsForFinish) {
  MemorySink sink;
  auto writer = ok(ContainerWriter<ContainerV1, MemorySink>::create(sink));
  ok(writer.write_index("c1", "empty", nullptr));
  EXPECT_TRUE(sink.bytes().empty());
  ok(writer.finish());
  EXPECT_EQ(writer.size(), 47U);
  EXPECT_EQ(sink.take(), hex(java_v1));
  EXPECT_EQ(ok(directory_of(hex(java_v1))).entries, (std::vector<ContainerEntry>{{"c1", "empty"}}));
}

TEST(Container, Version2HasJavasBytesAndStreams) {
  MemorySink sink;
  auto writer = ok(ContainerWriter<ContainerV2, MemorySink>::create(sink));
  EXPECT_EQ(sink.bytes().size(), 12U);
  ok(writer.write_index("c1", "empty", [](PayloadSink&) { return false; }));
  ok(writer.write_index("c1", "unknown", [&](PayloadSink& payload) {
    EXPECT_EQ(payload.position(), 0U);
    ok(payload.write(hex("2a2b")));
    EXPECT_EQ(payload.position(), 2U);
    EXPECT_EQ(sink.bytes().size(), 14U);
    return true;
  }));
  ok(writer.finish());
  EXPECT_EQ(writer.size(), 86U);
  EXPECT_EQ(sink.take(), hex(java_v2));
  const ContainerDirectory directory = ok(directory_of(hex(java_v2)));
  EXPECT_EQ(directory.version, 2);
  EXPECT_EQ(directory.entries,
            (std::vector<ContainerEntry>{{"c1", "empty"}, {"c1", "unknown", Extent{12, 2}}}));
}

TEST(Container, RefusesDamagedFraming) {
  for (const std::string& golden_hex : {java_v1, java_v2}) {
    for (ByteVector cut = hex(golden_hex); !cut.empty();) {
      cut.pop_back();
      EXPECT_TRUE(fails(directory_of(cut), ErrorCode::corrupt, "container")) << cut.size();
    }
  }
  const auto with = [](const std::string& golden_hex, std::size_t at, int value) {
    ByteVector bytes = hex(golden_hex);
    bytes[at] = static_cast<std::byte>(value);
    return directory_of(bytes);
  };
  EXPECT_TRUE(fails(with(java_v2, 0, 1), ErrorCode::corrupt, "not a file index"));
  EXPECT_TRUE(fails(with(java_v2, 11, 3), ErrorCode::unsupported, "version 3"));
  EXPECT_TRUE(fails(with(java_v2, 85, 0), ErrorCode::corrupt, "tail magic"));
  EXPECT_TRUE(fails(with(java_v2, 74, 0x7f), ErrorCode::corrupt, "a directory of"));
  EXPECT_TRUE(fails(with(java_v2, 74, 0xff), ErrorCode::corrupt, "a directory of"));
  EXPECT_TRUE(fails(with(java_v2, 14, 0xff), ErrorCode::corrupt, "a count of -"));
  EXPECT_TRUE(fails(with(java_v2, 15, 0x01), ErrorCode::corrupt, "a count of 65537"));
  EXPECT_TRUE(fails(with(java_v2, 40, 0xfe), ErrorCode::corrupt, "at -2"));
  EXPECT_TRUE(fails(with(java_v2, 48, 0x01), ErrorCode::corrupt, "1 bytes at -1"));
  EXPECT_TRUE(fails(with(java_v2, 65, 0x0b), ErrorCode::corrupt, "outside the payloads"));
  EXPECT_TRUE(fails(with(java_v2, 66, 0xff), ErrorCode::corrupt, "outside the payloads"));
  EXPECT_TRUE(fails(with(java_v2, 73, 0x03), ErrorCode::corrupt, "outside the payloads"));
  EXPECT_TRUE(fails(with(java_v1, 15, 0x30), ErrorCode::corrupt, "a head of 48"));
  EXPECT_TRUE(fails(directory_of(hex(java_v2), {.limits = {.max_metadata_bytes = 59}}),
                    ErrorCode::limit, "max_metadata_bytes"));
}

class EitherVersion : public testing::TestWithParam<int> {
 protected:
  MemorySink sink;
  AnyContainerWriter<MemorySink> writer =
      ok(AnyContainerWriter<MemorySink>::create(GetParam(), sink));
};
INSTANTIATE_TEST_SUITE_P(Container, EitherVersion, testing::Values(1, 2));

TEST_P(EitherVersion, GroupsEntriesByColumnInALargeDirectory) {
  for (const char* type : {"x", "y"}) {
    for (int i = 0; i < 300; ++i) {
      const std::string column = "c" + std::to_string(i);
      ok(writer.write_index(column, type, writing(column + type)));
    }
  }
  ok(writer.write_index("no bytes", "x", writing("")));
  ok(writer.finish());
  const ByteVector bytes = sink.take();
  ContainerDirectory directory = ok(directory_of(bytes));
  EXPECT_EQ(directory.version, GetParam());
  ASSERT_EQ(directory.entries.size(), 601U);
  EXPECT_EQ(directory.entries[1].type, "y");
  EXPECT_EQ(directory.entries.back().payload.value().size, 0U);
  directory.entries.pop_back();
  for (const auto& [column, type, payload] : directory.entries) {
    EXPECT_EQ(as_text(bytes).substr(payload->offset, payload->size), column + type);
  }
}

TEST_P(EitherVersion, NamesAreModifiedUtf8) {
  ok(writer.write_index("\U0001F600", "x", nullptr));
  ok(writer.finish());
  EXPECT_NE(to_hex(sink.bytes()).find("0006eda0bdedb880"), std::string::npos);
  EXPECT_EQ(ok(directory_of(sink.take())).entries[0].column, "\U0001F600");
}

TEST_P(EitherVersion, ARefusedNameChangesNothing) {
  ok(writer.write_index("c", "x", writing("1")));
  EXPECT_TRUE(
      fails(writer.write_index("c", "x", writing("2")), ErrorCode::invalid_argument, "repeated"));
  EXPECT_TRUE(fails(writer.write_index(std::string(65536, 'c'), "x", writing("3")),
                    ErrorCode::limit, "65535"));
  EXPECT_TRUE(
      fails(writer.write_index("c", "\xff", writing("4")), ErrorCode::invalid_argument, "UTF-8"));
  ok(writer.finish());
  EXPECT_TRUE(fails(writer.finish(), ErrorCode::invalid_argument, "finished"));
  EXPECT_TRUE(
      fails(writer.write_index("d", "x", nullptr), ErrorCode::invalid_argument, "finished"));
  EXPECT_EQ(ok(directory_of(sink.take())).entries.size(), 1U);
}

TEST_P(EitherVersion, BytesWithNoPayloadFailForGood) {
  const auto lying = [](PayloadSink& payload) { return !payload.write(hex("00")).ok(); };
  EXPECT_TRUE(
      fails(writer.write_index("c", "x", lying), ErrorCode::invalid_argument, "no payload"));
  EXPECT_TRUE(
      fails(writer.write_index("d", "x", nullptr), ErrorCode::invalid_argument, "no payload"));
  EXPECT_TRUE(fails(writer.finish(), ErrorCode::invalid_argument, "no payload"));
}

TEST_P(EitherVersion, ACallbacksErrorOrExceptionFailsForGood) {
  const auto failing = [](PayloadSink&) { return Error(ErrorCode::io, "gave up", 42); };
  EXPECT_TRUE(fails(writer.write_index("c", "x", failing), ErrorCode::io, "gave up"));
  EXPECT_EQ(writer.finish().error().host_code(), 42);

  auto other = ok(AnyContainerWriter<MemorySink>::create(GetParam(), sink));
  const auto throwing = [](PayloadSink&) -> bool { throw std::length_error("host"); };
  EXPECT_THROW(ok(other.write_index("c", "x", throwing)), std::length_error);
  EXPECT_TRUE(fails(other.finish(), ErrorCode::invalid_argument, "unfinished"));
}

TEST_P(EitherVersion, AShortWriteAnywhereFailsEvenIfTheCallbackIgnoresIt) {
  const auto write_into = [&](CrampedStream& stream) -> Status {
    StreamSink out(stream);
    TARN_TRY(auto cramped, AnyContainerWriter<decltype(out)>::create(GetParam(), out));
    const Status written = cramped.write_index("c", "x", [](PayloadSink& payload) {
      std::ignore = payload.write(hex("010203"));
      return true;
    });
    Status finished = cramped.finish();
    EXPECT_TRUE(written.ok() || !finished.ok());
    EXPECT_FALSE(cramped.finish().ok());
    return finished;
  };
  CrampedStream roomy{1000};
  ok(write_into(roomy));
  for (std::size_t room = 0; room < 1000 - roomy.room; ++room) {
    CrampedStream stream{room};
    EXPECT_TRUE(fails(write_into(stream), ErrorCode::io, "short write")) << room;
  }
}

TEST_P(EitherVersion, APayloadsFlushReachesTheSink) {
  CrampedStream stream{1000};
  StreamSink out(stream);
  auto flushed = ok(AnyContainerWriter<decltype(out)>::create(GetParam(), out));
  ok(flushed.write_index("c", "x", [](PayloadSink& payload) { return payload.flush().ok(); }));
  EXPECT_EQ(stream.flushes, 1U);
  ok(flushed.write_index("d", "x", writing("still open")));
}

TEST(Container, OnlyVersions1And2CanBeWritten) {
  MemorySink sink;
  EXPECT_TRUE(fails(AnyContainerWriter<MemorySink>::create(3, sink), ErrorCode::invalid_argument,
                    "1 or 2"));
}

constexpr std::uint64_t two_gib = std::uint64_t{1} << 31;

TEST(Container, Version1StopsAt2GiB) {
  // Address space that would fault if the writer copied from it.
  void* const reserved = ::mmap(nullptr, two_gib, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(reserved, MAP_FAILED);
  MemorySink sink;
  auto writer = ok(ContainerWriter<ContainerV1, MemorySink>::create(sink));
  ok(writer.write_index("a", "x", writing("1")));
  const Status status = writer.write_index("b", "x", [&](PayloadSink& payload) {
    return payload.write({static_cast<const std::byte*>(reserved), two_gib - 1}).ok();
  });
  ::munmap(reserved, two_gib);
  EXPECT_TRUE(fails(status, ErrorCode::limit, "2 GiB"));
  EXPECT_TRUE(fails(writer.finish(), ErrorCode::limit, "2 GiB"));
  EXPECT_TRUE(sink.bytes().empty());
}

/// A real file, in which a large write of zeros leaves a hole.
class SparseFile {
 public:
  explicit SparseFile(const std::string& path) : out_(path, std::ios::binary) {}

  Status write(Bytes bytes) {
    if (bytes.size() > 4096 && bytes[0] == std::byte{0} &&
        std::memcmp(bytes.data(), bytes.data() + 1, bytes.size() - 1) == 0) {
      out_.seekp(std::ssize(bytes), std::ios::cur);
    } else {
      out_ << as_text(bytes);
    }
    return out_ ? Status() : Error(ErrorCode::io, "cannot write");
  }
  Status flush() { return out_.flush() ? Status() : Error(ErrorCode::io, "cannot flush"); }

 private:
  std::ofstream out_;
};

std::int64_t peak_memory_kib() {
  rusage usage{};
  ::getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss;
}

TEST(Container, Version2StreamsPast2GiBInLittleMemory) {
  const TempFolder folder;
  const std::int64_t before = peak_memory_kib();
  SparseFile file(folder / "large.index");
  auto writer = ok(ContainerWriter<ContainerV2, SparseFile>::create(file));
  ok(writer.write_index("big", "bitmap", [](PayloadSink& payload) {
    const ByteVector chunk(1 << 20);
    while (payload.position() <= two_gib) ok(payload.write(chunk));
    return true;
  }));
  const auto index = ok(create_payload_writer("range-bitmap", types::integer()));
  ok(index->add(Cells{5, {}, 9, 7}));
  ok(writer.write_index("c", "range-bitmap",
                        [&](PayloadSink& out) { return index->write_to(out); }));
  ok(writer.finish());

  const Index reader(ok(FileSource::open(folder / "large.index")),
                     ok(parse_schema("big INT, c INT")));
  EXPECT_GT(reader->entries()[0].payload->size, two_gib);
  EXPECT_GT(reader->entries()[1].payload->offset, two_gib);
  EXPECT_EQ(reader.where("c > 5"), exactly({2, 3}));
  EXPECT_TRUE(fails(reader->query(Column("big") == 1), ErrorCode::limit, "stops at 2 GiB"));
  EXPECT_LT(peak_memory_kib() - before, 64 << 10);
}

class Spill : public testing::Test {
 protected:
  TempFolder folder;
  LocalFileSystem files;
  std::string data = folder / "data-0.orc";

  Result<StoredFileIndex> write_golden(SpillableSink& sink) {
    TARN_TRY(auto writer, AnyContainerWriter<SpillableSink>::create(2, sink));
    TARN_CHECK(writer.write_index("c1", "empty", nullptr));
    TARN_CHECK(writer.write_index("c1", "unknown", writing("*+")));
    TARN_CHECK(writer.finish());
    return sink.finish();
  }
};

TEST_F(Spill, TheThresholdCountsTheFooterAndTrailer) {
  SpillableSink roomy(files, data, 86);
  const StoredFileIndex embedded = ok(write_golden(roomy));
  EXPECT_EQ(embedded.embedded, hex(java_v2));
  EXPECT_EQ(embedded.file_name, "");
  EXPECT_TRUE(names_in(folder.path()).empty());

  SpillableSink tight(files, data, 85);
  const StoredFileIndex external = ok(write_golden(tight));
  EXPECT_TRUE(external.embedded.empty());
  EXPECT_EQ(external.file_name, "data-0.orc.index");
  EXPECT_EQ(read_file(data + ".index"), hex(java_v2));
}

TEST_F(Spill, AnAbortRemovesItsFileBeforeOrAfterFinishing) {
  SpillableSink unfinished(files, data, 1);
  ok(unfinished.write(hex("00")));
  EXPECT_FALSE(unfinished.has_spilled());
  ok(unfinished.write(hex("00")));
  EXPECT_TRUE(unfinished.has_spilled());
  ok(unfinished.abort());
  EXPECT_TRUE(fails(unfinished.finish(), ErrorCode::invalid_argument, "aborted"));
  EXPECT_TRUE(names_in(folder.path()).empty());

  SpillableSink finished(files, data, 0);
  ok(write_golden(finished));
  ok(finished.abort());
  EXPECT_TRUE(names_in(folder.path()).empty());
  write_file(data + ".index", as_bytes("a later writer's"));
  ok(finished.abort());
  EXPECT_EQ(read_text(data + ".index"), "a later writer's");
}

TEST_F(Spill, AnotherWritersFileSurvives) {
  SpillableSink racing(files, data, 0);
  ok(racing.write(hex("00")));
  write_file(data + ".index", as_bytes("theirs"));
  EXPECT_TRUE(fails(racing.finish(), ErrorCode::conflict, "data-0.orc.index"));
  ok(racing.abort());

  SpillableSink late(files, data, 0);
  EXPECT_TRUE(fails(write_golden(late), ErrorCode::conflict, "data-0.orc.index"));
  EXPECT_TRUE(fails(late.finish(), ErrorCode::conflict, "data-0.orc.index"));
  ok(late.abort());
  EXPECT_EQ(names_in(folder.path()), std::vector<std::string>{"data-0.orc.index"});
  EXPECT_EQ(read_text(data + ".index"), "theirs");
}

}  // namespace
}  // namespace tarn::test
