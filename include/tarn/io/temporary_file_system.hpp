#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/io/detail/posix.hpp>
#include <tarn/io/detail/random.hpp>
#include <tarn/io/file_system.hpp>

namespace tarn::inline v1 {
namespace detail {

/// A local file without a name, lent out in pages. It is made when the first is needed, and is
/// sparse, so the unwritten end of a page takes no disk.
class PagePool {
 public:
  static constexpr std::uint64_t page_size = 256 << 10;

  explicit PagePool(std::string folder) : folder_(std::move(folder)) {}

  /// Gives the page's offset in `file()`.
  Result<std::uint64_t> take() {
    const std::lock_guard lock(mutex_);
    if (!file_) {
      TARN_TRY(file_, create_unnamed());
    }
    if (free_.empty()) {
      // With room for every page, giving one back cannot fail.
      if (free_.capacity() == page_count_) free_.reserve(2 * page_count_ + 16);
      return page_size * page_count_++;
    }
    const std::uint64_t page = free_.back();
    free_.pop_back();
    return page;
  }

  void give_back(std::span<const std::uint64_t> pages) {
    const std::lock_guard lock(mutex_);
    free_.insert(free_.end(), pages.rbegin(), pages.rend());
  }

  /// Only for one who holds a page.
  const Descriptor& file() const { return *file_; }

 private:
  /// The name lasts for two system calls, during which only its owner could open it.
  Result<Descriptor> create_unnamed() const {
    TARN_CHECK(check_path(folder_));
    TARN_TRY(const std::string path, temporary_path(folder_));
    const int number = ::open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (number < 0) return os_error("create a temporary file in", folder_);
    ::unlink(path.c_str());
    return Descriptor(number, path);
  }

  std::string folder_;
  std::mutex mutex_;
  std::optional<Descriptor> file_;
  std::vector<std::uint64_t> free_;
  std::size_t page_count_ = 0;
};

/// Bytes in a pool's pages, which go back with this object.
class PagedBytes {
 public:
  explicit PagedBytes(std::shared_ptr<PagePool> pool) : pool_(std::move(pool)) {}
  PagedBytes(const PagedBytes&) = delete;
  PagedBytes& operator=(const PagedBytes&) = delete;
  ~PagedBytes() { pool_->give_back(pages_); }

  std::uint64_t size() const { return size_; }

  Status append(Bytes bytes) {
    while (!bytes.empty()) {
      if (size_ == pages_.size() * PagePool::page_size) {
        TARN_TRY(const std::uint64_t page, pool_->take());
        pages_.push_back(page);
      }
      const Extent place = locate(size_, bytes.size());
      const Descriptor& file = pool_->file();
      const auto done =
          ::pwrite(file.number(), bytes.data(), place.size, static_cast<off_t>(place.offset));
      if (done < 0 && errno == EINTR) continue;
      if (done < 0) return os_error("write", file.path());
      size_ += static_cast<std::uint64_t>(done);
      bytes = bytes.subspan(static_cast<std::size_t>(done));
    }
    return {};
  }

  Status read(std::uint64_t offset, std::span<std::byte> out) const {
    while (!out.empty()) {
      const Extent place = locate(offset, out.size());
      TARN_CHECK(pool_->file().read(place.offset, out.first(place.size)));
      offset += place.size;
      out = out.subspan(place.size);
    }
    return {};
  }

 private:
  /// Where the bytes from `offset` on lie in the pool's file, as far as their page goes.
  Extent locate(std::uint64_t offset, std::uint64_t size) const {
    const std::uint64_t skip = offset % PagePool::page_size;
    return {pages_[offset / PagePool::page_size] + skip,
            std::min(size, PagePool::page_size - skip)};
  }

  std::shared_ptr<PagePool> pool_;
  std::vector<std::uint64_t> pages_;
  std::uint64_t size_ = 0;
};

}  // namespace detail

/// A place to spill. Its files all lie in one local file that has no name, so they take one
/// descriptor, no other user can read them, and nothing is left however the process ends. Paths
/// are only keys, and nothing is synced.
class TemporaryFileSystem final : public FileSystem {
 public:
  /// `folder` chooses the disk. It is not touched until something is written.
  explicit TemporaryFileSystem(std::string folder)
      : pool_(std::make_shared<detail::PagePool>(std::move(folder))) {}

  Result<AnySource> open(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    const auto found = files_.find(path);
    if (found == files_.end()) return detail::os_error("open", path, ENOENT);
    return AnySource(Reader{found->second});
  }

  Result<std::unique_ptr<OutputFile>> create(const std::string& path, IfExists if_exists) override {
    return std::make_unique<Writer>(*this, path, if_exists);
  }

  Status remove(const std::string& path) override {
    const std::lock_guard lock(mutex_);
    files_.erase(path);
    return {};
  }

 private:
  struct Reader {
    std::shared_ptr<const detail::PagedBytes> bytes;

    std::uint64_t size() const { return bytes->size(); }
    Result<Buffer> read(Extent extent, const Context& context) const {
      TARN_CHECK(detail::check_inside(extent, size()));
      NewBuffer out = allocate_buffer(extent.size, context.memory);
      TARN_CHECK(bytes->read(extent.offset, out.bytes));
      return std::move(out.buffer);
    }
  };

  class Writer final : public OutputFile {
   public:
    Writer(TemporaryFileSystem& owner, std::string path, IfExists if_exists)
        : owner_(owner),
          path_(std::move(path)),
          if_exists_(if_exists),
          bytes_(std::make_shared<detail::PagedBytes>(owner.pool_)) {}

    Status write(Bytes bytes) override { return state_ ? state_ = bytes_->append(bytes) : state_; }
    Status flush() override { return state_; }
    Status commit() override {
      TARN_CHECK(std::exchange(state_, detail::invalid(quote(path_), " is closed")));
      const std::lock_guard lock(owner_.mutex_);
      if (if_exists_ == IfExists::fail && owner_.files_.contains(path_)) {
        return detail::os_error("create", path_, EEXIST);
      }
      owner_.files_[path_] = std::move(bytes_);
      return {};
    }

   private:
    TemporaryFileSystem& owner_;
    std::string path_;
    IfExists if_exists_;
    std::shared_ptr<detail::PagedBytes> bytes_;
    Status state_;
  };

  std::shared_ptr<detail::PagePool> pool_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const detail::PagedBytes>> files_;
};

}  // namespace tarn::inline v1
