// Each writer, with every call to storage and every allocation of the host's memory failing in
// turn.

#include <functional>

#include <tarn/file_index/data_file_index_writer.hpp>
#include <tarn/global_index/scalar_index_builder.hpp>
#include <tarn/global_index/vector/ivf_flat_writer.hpp>
#include <tarn/meta/deletion_vector.hpp>

#include "support/faults.hpp"
#include "support/memory_files.hpp"
#include "vortex/types.hpp"

namespace tarn::test {
namespace {

/// Leaves the one file `/out/f.index`.
using Job = std::function<Status(FileSystem&, const Context&)>;

Status to_file(FileSystem& files, const std::function<Status(OutputFile&)>& write) {
  TARN_TRY(const auto file, files.create("/out/f.index", IfExists::fail));
  TARN_CHECK(write(*file));
  return file->commit();
}

void fail_each_step(const Job& job) {
  MemoryFiles whole;
  MeteredMemory meter;
  std::size_t calls = 0;
  std::size_t victim = SIZE_MAX;
  // A fault after a call's effect, or in a removal, may leave a file whatever a writer does.
  const auto hook = [&](const HookedFiles::Call& call) -> Status {
    if (call.done || call.name == "remove" || calls++ != victim) return {};
    return Error(ErrorCode::io, "the disk is full", 28);
  };
  HookedFiles counted(whole, hook);
  ok(job(counted, {.memory = &meter}));
  ASSERT_EQ(whole.paths(), std::set<std::string>{"/out/f.index"});
  ASSERT_GT(meter.allocations, 0U);

  const std::size_t call_count = calls;
  for (victim = 0; victim < call_count; ++victim) {
    calls = 0;
    MemoryFiles files;
    HookedFiles faulty(files, hook);
    const Status status = job(faulty, {});
    ASSERT_TRUE(fails(status, ErrorCode::io, "the disk is full")) << "call " << victim;
    EXPECT_EQ(status.error().host_code(), 28);
    EXPECT_TRUE(files.paths().empty()) << "call " << victim;
  }
  for (std::size_t n = 0; n < meter.allocations; ++n) {
    MemoryFiles files;
    MeteredMemory memory;
    memory.fail_at = n;
    ASSERT_THROW(ok(job(files, {.memory = &memory})), std::bad_alloc) << "allocation " << n;
    EXPECT_EQ(memory.in_use, 0U) << "allocation " << n;
    EXPECT_TRUE(files.paths().empty()) << "allocation " << n;
  }
}

TEST(WriterFaults, GlobalIndexesThatSpill) {
  for (const char* type : {"btree", "bitmap"}) {
    fail_each_step([&](FileSystem& files, const Context& context) -> Status {
      const Options options{{"btree-index.file-version", "2"},
                            {"btree-index.bloom-filter.enabled", "true"}};
      TARN_TRY(auto builder, ScalarIndexBuilder::create(type, types::string(), options,
                                                        {4'000, &files, "/spill"}, context));
      for (std::uint64_t id = 0; id < 120; ++id) {
        TARN_CHECK(id % 9 == 0 ? builder.add_null(id)
                               : builder.add(std::string_view(std::to_string(id % 13)), id));
      }
      return to_file(files, [&](OutputFile& file) -> Status {
        TARN_CHECK(builder.finish(file));
        return {};
      });
    });
  }
}

TEST(WriterFaults, FileIndexes) {
  for (const int version : {1, 2}) {
    fail_each_step([&](FileSystem& files, const Context& context) -> Status {
      const FileIndexOptions options{.format_version = version,
                                     .indexes = {{"k", "bloom-filter", {{"items", "9"}}},
                                                 {"k", "bitmap"},
                                                 {"k", "range-bitmap"},
                                                 {"k", "bsi"}}};
      TARN_TRY(auto writer,
               DataFileIndexWriter::create(Schema{{"k", types::integer()}}, options, context));
      TARN_CHECK(writer.add_column("k", std::vector<std::optional<Datum>>{7, -3, {}, 7, 900}));
      TARN_CHECK(writer.finish(files, "/out/f"));
      return {};
    });
  }
}

TEST(WriterFaults, DeletionFiles) {
  fail_each_step([](FileSystem& files, const Context& context) {
    return to_file(files, [&](OutputFile& file) -> Status {
      TARN_TRY(auto writer, DeletionFileWriter<OutputFile>::create(
                                file, "", DeletionVectorKind::bitmap64, context));
      TARN_CHECK(writer.add({1, 5}));
      TARN_CHECK(writer.add(RowSet::first_n(70'000)));
      return {};
    });
  });
}

TEST(WriterFaults, VectorIndexes) {
  fail_each_step([](FileSystem& files, const Context& context) {
    return to_file(files, [&](OutputFile& file) -> Status {
      TARN_TRY(auto writer, IvfFlatWriter::create({.dimension = 2, .nlist = 3}, context));
      for (std::uint64_t id = 0; id < 20; ++id)
        TARN_CHECK(writer.add(id, std::vector<float>{static_cast<float>(id), 1}));
      TARN_CHECK(writer.finish(file));
      return {};
    });
  });
}

TEST(WriterFaults, VortexTypes) {
  fail_each_step([](FileSystem& files, const Context& context) {
    return to_file(files, [&](OutputFile& file) -> Status {
      TARN_TRY(const auto writer, vortex::DTypeWriter::create(golden_dtype("nested"), {}, context));
      return writer.write(file);
    });
  });
}

}  // namespace
}  // namespace tarn::test
