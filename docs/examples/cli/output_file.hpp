#pragma once

#include <optional>
#include <string>
#include <utility>

#include <tarn/global_index.hpp>

#include "interrupts.hpp"

namespace cli {

/// A file that appears whole or not at all, and that an interrupt leaves no trace of. Nothing is on
/// the disk before the first write, so until then a signal may end the process at once, even while
/// it waits for input.
class OutputFile {
 public:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile() { close(); }

  /// Fails now if the file could not be created, rather than after the work.
  tarn::Status check() {
    const tarn::Status opened = open();
    close();
    return opened;
  }

  tarn::Status write(tarn::Bytes bytes) {
    TARN_CHECK(open());
    return file_->write(bytes);
  }
  tarn::Status flush() { return file_ ? file_->flush() : tarn::Status(); }
  tarn::Status commit() {
    TARN_CHECK(open());
    return file_->commit();
  }

 private:
  tarn::Status open() {
    if (*Interrupts::flag()) return tarn::Error(tarn::ErrorCode::cancelled, "interrupted");
    if (file_) return {};
    interrupts_.emplace();
    TARN_TRY(tarn::FileSink file, tarn::FileSink::create(path_));
    file_.emplace(std::move(file));
    return {};
  }

  void close() {
    file_.reset();
    interrupts_.reset();
    Interrupts::pass_on();
  }

  std::string path_;
  std::optional<Interrupts> interrupts_;
  std::optional<tarn::FileSink> file_;
};

}  // namespace cli
