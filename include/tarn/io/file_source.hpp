#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include <sys/mman.h>

#include <tarn/io/detail/posix.hpp>
#include <tarn/io/source.hpp>

namespace tarn::inline v1 {

/// A local file, read with `pread`. Copies share the descriptor.
class FileSource {
 public:
  static Result<FileSource> open(const std::string& path) {
    TARN_TRY(auto file, detail::Descriptor::open_to_read(path));
    TARN_TRY(const auto size, file.size());
    return FileSource(std::make_shared<const detail::Descriptor>(std::move(file)), size);
  }

  std::uint64_t size() const { return size_; }

  Result<Buffer> read(Extent extent, const Context& context) const {
    TARN_CHECK(detail::check_inside(extent, size_));
    NewBuffer out = allocate_buffer(extent.size, context.memory);
    TARN_CHECK(file_->read(extent.offset, out.bytes));
    return std::move(out.buffer);
  }

 private:
  FileSource(std::shared_ptr<const detail::Descriptor> file, std::uint64_t size)
      : file_(std::move(file)), size_(size) {}

  std::shared_ptr<const detail::Descriptor> file_;
  std::uint64_t size_;
};

/// A local file, mapped until the last copy and the last buffer are gone. As with any mapping, a
/// disk error or a truncation by another process raises SIGBUS; `FileSource` returns an error.
class MappedSource : public MemorySource {
 public:
  static Result<MappedSource> open(const std::string& path) {
    TARN_TRY(const auto file, detail::Descriptor::open_to_read(path));
    TARN_TRY(const auto size, file.size());
    if (size == 0) return MappedSource(Buffer{});
    void* address = ::mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
    if (address == MAP_FAILED) return detail::os_error("map", path);
    std::shared_ptr<void> owner(address, [size](void* mapped) { ::munmap(mapped, size); });
    return MappedSource({{static_cast<const std::byte*>(address), size}, std::move(owner)});
  }

 private:
  explicit MappedSource(Buffer buffer) : MemorySource(std::move(buffer)) {}
};

static_assert(Source<FileSource> && Source<MappedSource>);

}  // namespace tarn::inline v1
