#pragma once

#include <cstdio>
#include <string>
#include <utility>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/io/detail/posix.hpp>
#include <tarn/io/detail/random.hpp>
#include <tarn/io/file_system.hpp>

namespace tarn::inline v1 {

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
    TARN_TRY(const auto hidden, detail::temporary_path(detail::parent_folder(path)));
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
        owns_hidden_file_(std::exchange(other.owns_hidden_file_, false)) {}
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
    // `rename` replaces silently, whereas `link` fails if the name is taken.
    const char* hidden = file_.path().c_str();
    const bool replace = if_exists_ == IfExists::replace;
    if ((replace ? ::rename(hidden, path_.c_str()) : ::link(hidden, path_.c_str())) != 0) {
      return detail::os_error("create", path_);
    }
    if (!replace) ::unlink(hidden);
    owns_hidden_file_ = false;
    return detail::sync_folder_of(path_);
  }

 private:
  static constexpr std::size_t buffer_size = 32 << 10;

  FileSink(detail::Descriptor file, std::string path, IfExists if_exists)
      : file_(std::move(file)), path_(std::move(path)), if_exists_(if_exists) {}

  detail::Descriptor file_;
  std::string path_;
  IfExists if_exists_;
  detail::ByteWriter pending_;
  Status state_;  // a failure is final, so that a file with a hole is never committed
  bool owns_hidden_file_ = true;
};

}  // namespace tarn::inline v1
