#pragma once

#include <algorithm>
#include <cstdio>
#include <string>
#include <utility>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/io/detail/posix.hpp>
#include <tarn/io/detail/random.hpp>
#include <tarn/io/file_system.hpp>

namespace tarn::inline v1 {
namespace detail {

/// A unique hidden name beside `path`. It shows whose it is, should a killed process leave it.
inline Result<std::string> hidden_path_for(std::string_view path) {
  std::string_view name = path.substr(path.rfind('/') + 1, 128);
  while (!is_utf8(name)) name.remove_suffix(1);  // some file systems insist
  TARN_TRY(const auto bytes, random_bytes());
  return concat(parent_folder(path), "/.tarn-", to_hex(Bytes(bytes).first(12)), "-", name, ".tmp");
}

/// Renames a file unless `to` exists, in one step. Returns 0, or else `errno`, which is `ENOTSUP`
/// if the file system has no way to do that.
inline int rename_if_absent(const char* from, const char* to) {
  // A link comes first, since NFS has that and no such rename.
  if (::link(from, to) == 0) {
    ::unlink(from);
    return 0;
  }
  if (errno != EPERM && errno != EOPNOTSUPP && errno != ENOSYS) return errno;
#if defined(RENAME_NOREPLACE)
  if (::renameat2(AT_FDCWD, from, AT_FDCWD, to, RENAME_NOREPLACE) == 0) return 0;
  if (errno != EINVAL && errno != EOPNOTSUPP && errno != ENOSYS) return errno;
#endif
  return ENOTSUP;
}

/// Whether a link or a rename that failed with this `errno` changed nothing. Over a network, one
/// that succeeded may still report `EIO` or a time-out, or `EEXIST` or `ENOENT` from being resent.
inline bool is_sure_failure(int number) {
  constexpr int sure[] = {EACCES, EPERM,   EROFS, ENOSPC,      EDQUOT,
                          EMLINK, ENOTSUP, EXDEV, ENAMETOOLONG};
  return std::find(std::begin(sure), std::end(sure), number) != std::end(sure);
}

inline Error creation_error(std::string_view path, int number) {
  if (number != ENOTSUP) return os_error("create", path, number);
  return unsupported("cannot create ", quote(path), " atomically: its file system has no hard ",
                     "links, and no rename that refuses to replace a file");
}

}  // namespace detail

/// A local file that appears whole or not at all: it is written under a hidden name in the same
/// folder, and `commit` syncs it and moves it into place.
class FileSink final : public OutputFile {
 public:
  static Result<FileSink> create(const std::string& path, IfExists if_exists = IfExists::replace) {
    TARN_CHECK(detail::check_path(path));
    if (struct stat status{}; ::stat(path.c_str(), &status) == 0) {
      if (if_exists == IfExists::fail) return detail::os_error("create", path, EEXIST);
      if (!S_ISREG(status.st_mode)) return detail::invalid(quote(path), " is not a regular file");
    }
    TARN_TRY(const auto hidden, detail::hidden_path_for(path));
    auto file = detail::Descriptor::open(hidden, O_WRONLY | O_CREAT | O_EXCL);
    if (!file) return detail::os_error("create", path, file.error().host_code());
    return FileSink(*std::move(file), path, if_exists);
  }

  FileSink(FileSink&& other) noexcept
      : file_(std::move(other.file_)),
        path_(std::move(other.path_)),
        if_exists_(other.if_exists_),
        pending_(std::move(other.pending_)),
        state_(std::move(other.state_)),
        owns_hidden_file_(std::exchange(other.owns_hidden_file_, false)),
        may_have_appeared_(other.may_have_appeared_) {}
  FileSink& operator=(FileSink&&) = delete;
  ~FileSink() override {
    if (owns_hidden_file_) ::unlink(file_.path().c_str());
  }

  Status write(Bytes bytes) override {
    if (pending_.size() + bytes.size() > buffer_size) TARN_CHECK(flush());
    TARN_CHECK(state_);
    if (bytes.size() >= buffer_size) return state_ = file_.write(bytes);
    pending_.append(bytes);
    return {};
  }

  Status flush() override {
    TARN_CHECK(state_);
    state_ = file_.write(pending_.bytes());
    pending_.clear();
    return state_;
  }

  Status commit() override {
    TARN_CHECK(flush());
    state_ = detail::invalid(quote(path_), " is closed");
    TARN_CHECK(file_.sync());
    const int number = move_into_place();
    may_have_appeared_ = !detail::is_sure_failure(number);
    if (number != 0) return detail::creation_error(path_, number);
    owns_hidden_file_ = false;
    return detail::sync_folder_of(path_);
  }

  bool may_have_appeared() const override { return may_have_appeared_; }

 private:
  static constexpr std::size_t buffer_size = 32 << 10;

  FileSink(detail::Descriptor file, std::string path, IfExists if_exists)
      : file_(std::move(file)), path_(std::move(path)), if_exists_(if_exists) {}

  int move_into_place() const {
    const char* hidden = file_.path().c_str();
    if (if_exists_ == IfExists::fail) return detail::rename_if_absent(hidden, path_.c_str());
    return ::rename(hidden, path_.c_str()) == 0 ? 0 : errno;
  }

  detail::Descriptor file_;
  std::string path_;
  IfExists if_exists_;
  detail::ByteWriter pending_;
  Status state_;  // a failure is final, so that a file with a hole is never committed
  bool owns_hidden_file_ = true;
  bool may_have_appeared_ = false;
};

}  // namespace tarn::inline v1
