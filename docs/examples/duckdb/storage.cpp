#include "storage.hpp"

#include <cstdint>
#include <memory>

#include <duckdb/common/file_system.hpp>
#include <duckdb/parallel/async_result.hpp>
#include <duckdb/parallel/callback_async_task.hpp>

namespace tarn_duckdb {
namespace {

struct HandleSource {
  ClientContext* client;
  std::shared_ptr<duckdb::FileHandle> handle;
  std::uint64_t file_size;

  std::uint64_t size() const { return file_size; }
  tarn::Result<tarn::Buffer> read(tarn::Extent extent, const tarn::Context& context) const {
    client->InterruptCheck();
    const tarn::NewBuffer out = tarn::allocate_buffer(extent.size, context.memory);
    handle->Read(*client, out.bytes.data(), extent.size, extent.offset);
    return out.buffer;
  }
};

tarn::Result<tarn::Buffer> read_one(Storage& storage, const tarn::FileRead& read) {
  TARN_TRY(const tarn::AnySource file, storage.open(read.file->path));
  return tarn::read_extent(file, read.extent.value_or(tarn::Extent{0, file.size()}), {});
}

}  // namespace

tarn::Result<tarn::AnySource> Storage::open(const std::string& path) {
  using duckdb::FileFlags;
  context_.InterruptCheck();
  auto flags = FileFlags::FILE_FLAGS_READ | FileFlags::FILE_FLAGS_PARALLEL_ACCESS |
               FileFlags::FILE_FLAGS_NULL_IF_NOT_EXISTS;
  // tarn sizes its own requests, so a remote file needs no buffer.
  if (duckdb::FileSystem::IsRemoteFile(path)) flags |= FileFlags::FILE_FLAGS_DIRECT_IO;
  std::shared_ptr<duckdb::FileHandle> handle(
      duckdb::FileSystem::GetFileSystem(context_).OpenFile(path, flags).release());
  if (!handle) return tarn::Error(tarn::ErrorCode::not_found, tarn::quote(path) + " is missing");
  return tarn::AnySource(HandleSource{&context_, handle, handle->GetFileSize()});
}

tarn::Result<std::vector<std::string>> Storage::list(const std::string& path) {
  context_.InterruptCheck();
  std::vector<std::string> names;
  // Some file systems give whole paths.
  const auto add = [&](const std::string& name, bool /*is_folder*/) {
    names.push_back(name.substr(name.rfind('/') + 1));
  };
  duckdb::FileSystem::GetFileSystem(context_).ListFiles(path, add);
  return names;
}

std::optional<std::vector<tarn::Result<tarn::Buffer>>> Storage::read_files(
    std::span<const tarn::FileRead> reads, const tarn::Context& /*context*/) {
  if (reads.size() < 2) return std::nullopt;
  std::vector<tarn::Result<tarn::Buffer>> results(reads.size(), tarn::Buffer{});
  duckdb::vector<duckdb::unique_ptr<duckdb::AsyncTask>> tasks;
  for (std::size_t i = 0; i < reads.size(); ++i) {
    tasks.push_back(duckdb::make_uniq<duckdb::CallbackAsyncTask>(
        [&, i] { results[i] = read_one(*this, reads[i]); }));
  }
  duckdb::AsyncResult(std::move(tasks), duckdb::TaskSchedulerType::ASYNC)
      .ExecuteTasksSynchronously(context_);
  return results;
}

}  // namespace tarn_duckdb
