#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>

#include <tarn/codec/codecs.hpp>
#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/io/detail/random.hpp>
#include <tarn/io/sink.hpp>
#include <tarn/table/index_family.hpp>

namespace tarn::inline v1::detail {

/// A sink for a builder that writes as its rows arrive, although it is given the payload's own sink
/// only after the last. Bytes wait in memory, and then in a temporary file.
class HeldPayload {
 public:
  /// It moves to a file after `most_held` bytes. With nowhere to spill, it may hold the whole
  /// budget.
  HeldPayload(const BuildResources& resources, std::uint64_t most_held)
      : resources_(resources),
        most_held_(
            std::min(resources.spill_files ? most_held : UINT64_MAX, resources.memory_budget)),
        held_(resources.context.memory) {}
  HeldPayload(const HeldPayload&) = delete;
  HeldPayload& operator=(const HeldPayload&) = delete;
  ~HeldPayload() {
    if (!path_.empty()) static_cast<void>(resources_.spill_files->remove(path_));
  }

  Status write(Bytes bytes) {
    if (!file_ && held_.size() + bytes.size() <= most_held_) {
      held_.append(bytes);
      return {};
    }
    if (!file_) TARN_CHECK(create_file());
    checksum_ = codecs_of(resources_.context).crc32(checksum_, bytes);
    return file_->write(bytes);
  }
  Status flush() { return {}; }

  /// Call it once, after the last write.
  Status copy_to(AnySink out) {
    TARN_CHECK(out.write(held_.bytes()));
    if (file_) TARN_CHECK(copy_file_to(out));
    return out.flush();
  }

 private:
  static constexpr std::uint64_t copied_at_once = 1 << 20;

  Status create_file() {
    if (!resources_.spill_files) {
      return make_error(ErrorCode::limit,
                        {"the index does not fit the memory budget of ", most_held_,
                         " bytes, and there is no file system to spill it to"});
    }
    TARN_TRY(path_,
             temporary_path(resources_.spill_folder.empty() ? "." : resources_.spill_folder));
    TARN_TRY(file_, resources_.spill_files->create(path_, IfExists::replace));
    return {};
  }

  Status copy_file_to(AnySink out) {
    const Context& context = resources_.context;
    TARN_CHECK(file_->commit());
    TARN_TRY(const AnySource spilled, resources_.spill_files->open(path_));
    std::uint32_t checksum = 0;
    for (std::uint64_t at = 0; at < spilled.size(); at += copied_at_once) {
      TARN_TRY(const Buffer part,
               read_extent(spilled, {at, std::min(copied_at_once, spilled.size() - at)}, context));
      checksum = codecs_of(context).crc32(checksum, part.bytes);
      TARN_CHECK(out.write(part.bytes));
    }
    return checksum == checksum_ ? Status() : corrupt("a temporary file of the index was changed");
  }

  BuildResources resources_;
  std::uint64_t most_held_;
  ByteWriter held_;  // the first bytes, which the file's follow
  std::string path_;
  std::unique_ptr<OutputFile> file_;
  std::uint32_t checksum_ = 0;  // of the file
};

}  // namespace tarn::inline v1::detail
