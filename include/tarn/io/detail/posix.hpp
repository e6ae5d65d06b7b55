#pragma once

#include <cerrno>
#include <cstdint>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <tarn/core/result.hpp>
#include <tarn/core/text.hpp>

namespace tarn::inline v1::detail {

/// The error for a failed system call. Its host code is `errno`.
inline Error os_error(std::string_view action, std::string_view path, int number = errno) {
  const ErrorCode code = number == ENOENT   ? ErrorCode::not_found
                         : number == EEXIST ? ErrorCode::conflict
                                            : ErrorCode::io;
  return {
      code,
      concat("cannot ", action, " ", quote(path), ": ", std::generic_category().message(number)),
      number};
}

inline std::string parent_folder(std::string_view path) {
  const std::size_t slash = path.rfind('/');
  if (slash == std::string_view::npos) return ".";
  return std::string(path.substr(0, slash == 0 ? 1 : slash));
}

/// The system would take a path with a NUL in it for a shorter one.
inline Status check_path(std::string_view path) {
  if (path.find('\0') == std::string_view::npos) return {};
  return invalid("the path ", quote(path), " holds a NUL character");
}

/// An open file, and its path for messages.
class Descriptor {
 public:
  static Result<Descriptor> open(const std::string& path, int flags) {
    TARN_CHECK(check_path(path));
    const int number = ::open(path.c_str(), flags | O_CLOEXEC, 0666);
    if (number < 0) return os_error((flags & O_CREAT) != 0 ? "create" : "open", path);
    return Descriptor(number, path);
  }

  /// Does not wait for a named pipe to get a writer. But it does wait for a process that has a
  /// lease on the file, as an NFS or Samba server may, to let go.
  static Result<Descriptor> open_to_read(const std::string& path) {
    Result<Descriptor> file = open(path, O_RDONLY | O_NONBLOCK);
    if (!file && file.error().host_code() == EWOULDBLOCK) return open(path, O_RDONLY);
    return file;
  }

  Descriptor(int number, std::string path) : number_(number), path_(std::move(path)) {}
  Descriptor(Descriptor&& other) noexcept
      : number_(std::exchange(other.number_, -1)), path_(std::move(other.path_)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    std::swap(path_, other.path_);
    return *this;
  }
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }

  int number() const { return number_; }
  const std::string& path() const { return path_; }

  Result<std::uint64_t> size() const {
    struct stat status{};
    if (::fstat(number_, &status) != 0) return os_error("examine", path_);
    if (!S_ISREG(status.st_mode)) return invalid(quote(path_), " is not a regular file");
    return static_cast<std::uint64_t>(status.st_size);
  }

  Status read(std::uint64_t offset, std::span<std::byte> out) const {
    while (!out.empty()) {
      const auto done = ::pread(number_, out.data(), out.size(), static_cast<off_t>(offset));
      if (done < 0 && errno == EINTR) continue;
      if (done < 0) return os_error("read", path_).at(offset);
      if (done == 0) return make_error(ErrorCode::io, {quote(path_), " has shrunk"}).at(offset);
      offset += static_cast<std::uint64_t>(done);
      out = out.subspan(static_cast<std::size_t>(done));
    }
    return {};
  }

  Status write(Bytes bytes) const {
    while (!bytes.empty()) {
      const auto done = ::write(number_, bytes.data(), bytes.size());
      if (done < 0 && errno == EINTR) continue;
      if (done < 0) return os_error("write", path_);
      bytes = bytes.subspan(static_cast<std::size_t>(done));
    }
    return {};
  }

  Status sync() const {
    if (::fsync(number_) != 0) return os_error("sync", path_);
    return {};
  }

 private:
  int number_;
  std::string path_;
};

/// Makes the name `path` durable.
inline Status sync_folder_of(std::string_view path) {
  TARN_TRY(const auto folder, Descriptor::open(parent_folder(path), O_RDONLY));
  return folder.sync();
}

}  // namespace tarn::inline v1::detail
