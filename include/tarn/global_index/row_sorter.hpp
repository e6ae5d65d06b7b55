#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <tarn/codec/codecs.hpp>
#include <tarn/global_index/detail/sort/buffer.hpp>
#include <tarn/io/cursor.hpp>
#include <tarn/io/detail/random.hpp>
#include <tarn/io/file_system.hpp>

namespace tarn::inline v1 {

struct SortOptions {
  /// For rows that wait to be sorted: up to 48 bytes each, and more for text and wide numbers.
  std::uint64_t memory_budget = std::uint64_t{512} << 20;
  /// Where sorted runs go beyond the budget, such as a `TemporaryFileSystem`. If this is null,
  /// passing the budget is an error.
  FileSystem* file_system = nullptr;
  std::string spill_folder{};
};

namespace detail {

/// A sorted run on disk, removed with this object. It is chunks of `SortRecord`s:
///   size: u32 | CRC-32: u32 | records
class SpilledRun {
 public:
  SpilledRun(FileSystem& file_system, std::string path)
      : file_system_(file_system), path_(std::move(path)) {}
  SpilledRun(const SpilledRun&) = delete;
  SpilledRun& operator=(const SpilledRun&) = delete;
  ~SpilledRun() { static_cast<void>(file_system_.remove(path_)); }

  /// `produce(visit)` must call `visit` for each record in order.
  Status write(bool text, std::size_t chunk_size, const Context& context, auto&& produce) {
    TARN_TRY(const auto file, file_system_.create(path_, IfExists::replace));
    ByteWriter chunk(context.memory);
    const auto flush = [&]() -> Status {
      TARN_CHECK(check_cancelled(context));
      const std::uint32_t header[] = {static_cast<std::uint32_t>(chunk.size()),
                                      codecs_of(context).crc32(0, chunk.bytes())};
      TARN_CHECK(file->write(std::as_bytes(std::span(header))));
      TARN_CHECK(file->write(chunk.bytes()));
      size_ += sizeof header + chunk.size();
      chunk.clear();
      return {};
    };
    TARN_CHECK(produce([&](const SortRecord& record) {
      record.write(chunk, text);
      return chunk.size() < chunk_size ? Status() : flush();
    }));
    if (!chunk.empty()) TARN_CHECK(flush());
    return file->commit();
  }

  std::uint64_t size() const { return size_; }

  /// The file is open only during a read, so a merge of any width holds one descriptor.
  Result<Buffer> read(Extent extent, const Context& context) const {
    TARN_TRY(const AnySource file, file_system_.open_file({path_, size_}));
    if (file.size() != size_) return damaged();
    return file.read(extent, context);
  }

  static Error damaged() { return corrupt("a temporary file of sorted rows was changed"); }

 private:
  FileSystem& file_system_;
  std::string path_;
  std::uint64_t size_ = 0;
};

class RunReader {
 public:
  RunReader(const SpilledRun& run, bool text, std::size_t chunk_size, const Context& context)
      : run_(run), cursor_(run, 2 * chunk_size, context), context_(context), text_(text) {}
  RunReader(const RunReader&) = delete;

  /// Valid until the next `advance`.
  const SortRecord& record() const { return record_; }

  /// False at the end.
  Result<bool> advance() {
    if (chunk_.empty()) {
      if (cursor_.position() == run_.size()) return false;
      TARN_TRY(const Bytes header, cursor_.read(8));
      const auto checksum = load_le<std::uint32_t>(&header[4]);
      TARN_TRY(chunk_, cursor_.read(load_le<std::uint32_t>(header.data())));
      if (codecs_of(context_).crc32(0, chunk_) != checksum) return SpilledRun::damaged();
    }
    if (!record_.read(chunk_, text_)) return SpilledRun::damaged();
    return true;
  }

 private:
  const SpilledRun& run_;
  Cursor<SpilledRun> cursor_;
  const Context& context_;
  bool text_;
  Bytes chunk_;
  SortRecord record_;
};

/// Sorts rows by key and then id, within a memory budget.
class RowSorter {
 public:
  RowSorter(const DataType& type, SortOptions options, const Context& context)
      : type_(type),
        options_(std::move(options)),
        context_(context),
        buffer_(type, context.memory) {}

  Status add(const Datum& key, std::uint64_t id) {
    while (!buffer_.make_room(key, options_.memory_budget)) [[unlikely]]
      TARN_CHECK(spill_buffer());
    buffer_.add(key, id);
    return {};
  }

  /// Calls `visit(SortRecord)`, which returns a `Status`, for every row in order.
  Status drain(auto&& visit) {
    if (runs_.empty()) return buffer_.drain(visit);
    if (!buffer_.empty()) TARN_CHECK(spill_buffer());
    buffer_ = SortBuffer(type_, context_.memory);  // its memory goes to the merge
    while (runs_.size() > fan_in) {
      TARN_CHECK(spill([&](auto&& to_run) { return merge(fan_in, to_run); }));
    }
    return merge(runs_.size(), visit);
  }

 private:
  static constexpr std::size_t fan_in = 64;

  std::size_t chunk_size() const {
    return std::clamp<std::uint64_t>(options_.memory_budget / (4 * fan_in), 256, 128 << 10);
  }

  Status spill_buffer() {
    if (!options_.file_system) {
      return make_error(ErrorCode::limit,
                        {"the rows do not fit the memory budget of ", options_.memory_budget,
                         " bytes, and there is no file system to spill them to"});
    }
    return spill([&](auto&& to_run) { return buffer_.drain(to_run); });
  }

  Status spill(auto&& produce) {
    TARN_TRY(std::string path,
             temporary_path(options_.spill_folder.empty() ? "." : options_.spill_folder));
    auto run = std::make_unique<SpilledRun>(*options_.file_system, std::move(path));
    TARN_CHECK(run->write(buffer_.is_text(), chunk_size(), context_, produce));
    runs_.push_back(std::move(run));
    return {};
  }

  /// Merges the oldest `count` runs and removes them.
  Status merge(std::size_t count, auto&& visit) {
    std::deque<RunReader> readers;
    std::vector<RunReader*> heap;
    for (std::size_t i = 0; i < count; ++i) {
      auto& reader = readers.emplace_back(*runs_[i], buffer_.is_text(), chunk_size(), context_);
      TARN_TRY(const bool has_record, reader.advance());
      if (has_record) heap.push_back(&reader);
    }
    const auto later = [](auto* a, auto* b) { return b->record() < a->record(); };
    std::make_heap(heap.begin(), heap.end(), later);
    while (!heap.empty()) {
      std::pop_heap(heap.begin(), heap.end(), later);
      TARN_CHECK(visit(heap.back()->record()));
      TARN_TRY(const bool has_record, heap.back()->advance());
      if (has_record) {
        std::push_heap(heap.begin(), heap.end(), later);
      } else {
        heap.pop_back();
      }
    }
    runs_.erase(runs_.begin(), runs_.begin() + static_cast<std::ptrdiff_t>(count));
    return {};
  }

  DataType type_;
  SortOptions options_;
  Context context_;
  SortBuffer buffer_;
  std::vector<std::unique_ptr<SpilledRun>> runs_;
};

}  // namespace detail
}  // namespace tarn::inline v1
