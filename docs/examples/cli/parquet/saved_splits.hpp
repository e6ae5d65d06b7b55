#pragma once

#include <cstdint>
#include <string>
#include <utility>

#include <tarn/io/local_file_system.hpp>
#include <tarn/scan/planned_split.hpp>
#include <tarn/split.hpp>

#include "host.hpp"

namespace cli {

/// A local folder that takes a plan's splits, framed as Java's `SplitSerializer` frames them.
class SplitFolder {
 public:
  /// The splits of an earlier plan would pass for part of this one.
  static tarn::Result<SplitFolder> open(std::string path) {
    if (path.empty()) return usage_error("--save-splits needs a folder");
    const auto names = tarn::LocalFileSystem().list(path);
    if (!names && names.error().code() != tarn::ErrorCode::not_found) return names.error();
    if (names && !names->empty())
      return usage_error("--save-splits: " + tarn::quote(path) + " is not empty");
    return SplitFolder(std::move(path));
  }

  tarn::Status add(std::uint64_t number, const tarn::PlannedSplit& planned) const {
    tarn::Split split = planned.with_row_ranges();
    split.encoding.framed = true;
    TARN_TRY(const tarn::ByteVector bytes, tarn::encode_split(split));
    TARN_TRY(const auto file,
             tarn::LocalFileSystem().create(path_ + "/" + std::to_string(number) + ".split",
                                            tarn::IfExists::fail));
    TARN_CHECK(file->write(bytes));
    return file->commit();
  }

 private:
  explicit SplitFolder(std::string path) : path_(std::move(path)) {}

  std::string path_;
};

}  // namespace cli
