#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/core/text.hpp>
#include <tarn/io/file_system.hpp>

namespace tarn::inline v1 {

/// Where a data file's container ended up. At most one of the two is not empty.
struct StoredFileIndex {
  ByteVector embedded{};    ///< For the manifest entry's `_EMBEDDED_FILE_INDEX`.
  std::string file_name{};  ///< Without its folder, for the entry's `_EXTRA_FILES`.
};

/// Keeps a container in memory while it is at most `threshold` bytes, and otherwise moves it to
/// `<data file>.index`. It never replaces a file. Destroying it before `finish` leaves no file.
class SpillableSink {
 public:
  /// Borrows `files`.
  SpillableSink(FileSystem& files, std::string_view data_file_path, std::uint64_t threshold,
                const Context& context = {})
      : files_(&files),
        path_(std::string(data_file_path) + ".index"),
        threshold_(threshold),
        held_(context.memory) {}

  Status write(Bytes bytes) { return state_ ? state_ = append(bytes) : state_; }
  Status flush() { return state_ && file_ ? state_ = file_->flush() : state_; }

  bool has_spilled() const { return file_ || committed_; }

  /// Publishes the file, if there is one.
  Result<StoredFileIndex> finish() {
    TARN_CHECK(state_);
    state_ = detail::invalid(quote(path_), " is closed");
    if (!file_) return StoredFileIndex{.embedded = held_.to_vector()};
    if (Status status = std::exchange(file_, nullptr)->commit(); !status) {
      state_ = status;
      return std::move(status).error();
    }
    committed_ = true;
    return StoredFileIndex{.file_name = path_.substr(path_.rfind('/') + 1)};
  }

  /// Discards everything, even after `finish`. It removes the file only if this sink made it.
  Status abort() {
    state_ = detail::invalid(quote(path_), " was aborted");
    file_.reset();
    if (committed_) TARN_CHECK(files_->remove(path_));
    committed_ = false;
    return {};
  }

 private:
  Status append(Bytes bytes) {
    if (!file_ && bytes.size() <= threshold_ - held_.size()) {
      held_.append(bytes);
      return {};
    }
    if (!file_) {
      TARN_TRY(file_, files_->create(path_, IfExists::fail));
      TARN_CHECK(file_->write(std::exchange(held_, detail::ByteWriter()).bytes()));
    }
    return file_->write(bytes);
  }

  FileSystem* files_;
  std::string path_;
  std::uint64_t threshold_;
  detail::ByteWriter held_;
  std::unique_ptr<OutputFile> file_;
  bool committed_ = false;
  Status state_;
};

static_assert(Sink<SpillableSink>);

}  // namespace tarn::inline v1
