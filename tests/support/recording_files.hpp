#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tarn/io/file_system.hpp>

namespace tarn::test {

/// A store that only reads, and serves batches itself. It keeps its own record of what it was
/// asked, against which tarn's counters can be held. It has one owner.
class RecordingFiles final : public FileSystem {
 public:
  explicit RecordingFiles(FileSystem& inner) : inner_(inner) {}

  Result<AnySource> open(const std::string& path) override {
    opened.push_back(path);
    return inner_.open(path);
  }

  Result<std::vector<std::string>> list(const std::string& path) override {
    batches.push_back({path});
    return inner_.list(path);
  }

  std::optional<std::vector<Result<Buffer>>> read_files(std::span<const FileRead> reads,
                                                        const Context& context) override {
    batches.emplace_back();
    std::vector<Result<Buffer>> outcomes;
    for (const FileRead& read : reads) {
      batches.back().push_back(read.file->path);
      outcomes.push_back(serve(read, context));
    }
    return outcomes;
  }

  /// The requests for files with `part` in their paths.
  std::size_t requests(std::string_view part = "") const {
    std::size_t count = 0;
    for (const auto& batch : batches) {
      for (const std::string& path : batch) count += path.find(part) != path.npos ? 1U : 0U;
    }
    return count;
  }

  std::size_t largest_batch() const {
    std::size_t largest = 0;
    for (const auto& batch : batches) largest = std::max(largest, batch.size());
    return largest;
  }

  std::vector<std::vector<std::string>> batches;
  std::vector<std::string> opened;  ///< To learn their sizes.

 private:
  /// The bytes are of the query's memory, as a real store's would be.
  Result<Buffer> serve(const FileRead& read, const Context& context) {
    TARN_TRY(const AnySource file, inner_.open(read.file->path));
    TARN_TRY(const Buffer stored, file.read(read.extent.value_or(Extent{0, file.size()}), context));
    return copy_buffer(stored.bytes, context.memory);
  }

  FileSystem& inner_;
};

}  // namespace tarn::test
