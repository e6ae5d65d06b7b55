#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>

#include <tarn/table.hpp>

namespace cli {

/// One of tarn's sources as a file for Arrow. It holds the file's end, and the ranges that it was
/// last told to fetch, so that the many small reads of a decoder make no request. One thread may
/// use it at a time.
class DataFile final : public arrow::io::RandomAccessFile {
 public:
  /// Fetches the end, which has a Parquet file's footer, and often the whole of a small file.
  static tarn::Result<std::shared_ptr<DataFile>> open(const tarn::FileRef& file,
                                                      const tarn::Context& context) {
    TARN_TRY(tarn::AnySource source, context.files->open_file(file));
    auto out = std::make_shared<DataFile>(std::move(source), context);
    const std::uint64_t size = out->source_.size();
    const std::uint64_t tail = std::min({size, std::uint64_t{64} << 10, out->window()});
    out->tail_start_ = size - tail;
    TARN_TRY(out->held_[size - tail],
             tarn::read_extent(out->source_, {size - tail, tail}, context));
    return out;
  }

  DataFile(tarn::AnySource source, const tarn::Context& context)
      : source_(std::move(source)), context_(context) {}

  /// Ranges this close are best fetched as one.
  std::int64_t gap() const {
    return static_cast<std::int64_t>(
        std::min<std::uint64_t>(context_.reads.gap.value_or(8 << 10), INT32_MAX));
  }

  /// Replaces the ranges that are held. The requests are made side by side, a window each. Ranges
  /// of more than `most` bytes in all are left to be read as the decoder comes to them.
  tarn::Status fetch(std::span<const arrow::io::ReadRange> ranges,
                     std::optional<std::int64_t> most) {
    held_.erase(held_.begin(), held_.find(tail_start_));
    for (std::int64_t total = 0; const arrow::io::ReadRange& range : ranges) {
      if (most && range.length > *most - total) return {};
      total += range.length;
    }
    std::vector<tarn::Extent> requests;
    for (const arrow::io::ReadRange& range : ranges) {
      const auto end =
          std::min(static_cast<std::uint64_t>(range.offset + range.length), tail_start_);
      for (auto at = static_cast<std::uint64_t>(range.offset); at < end;
           at = requests.back().end()) {
        requests.push_back({at, std::min(end - at, window())});
      }
    }
    TARN_TRY(auto buffers, tarn::read_extents(source_, requests, context_));
    for (std::size_t i = 0; i < requests.size(); ++i) {
      held_[requests[i].offset] = std::move(buffers[i]);
    }
    return {};
  }

  // Arrow builds its other reads on these.

  arrow::Result<std::int64_t> Read(std::int64_t size, void* out) override {
    const std::uint64_t start = std::min(position_, source_.size());
    const std::uint64_t count = std::min(static_cast<std::uint64_t>(size), source_.size() - start);
    for (std::uint64_t done = 0; done < count;) {
      const auto part = bytes_from({start + done, count - done});
      if (!part) return arrow::Status::IOError(part.error().to_string());
      std::memcpy(static_cast<std::byte*>(out) + done, part->bytes.data(), part->bytes.size());
      done += part->bytes.size();
    }
    position_ += count;
    return static_cast<std::int64_t>(count);
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(std::int64_t size) override {
    ARROW_ASSIGN_OR_RAISE(std::shared_ptr buffer, arrow::AllocateBuffer(size));
    ARROW_ASSIGN_OR_RAISE(const std::int64_t count, Read(size, buffer->mutable_data()));
    return arrow::SliceBuffer(std::move(buffer), 0, count);
  }

  arrow::Status Seek(std::int64_t position) override {
    position_ = static_cast<std::uint64_t>(position);
    return arrow::Status::OK();
  }
  arrow::Result<std::int64_t> Tell() const override { return static_cast<std::int64_t>(position_); }
  arrow::Result<std::int64_t> GetSize() override {
    return static_cast<std::int64_t>(source_.size());
  }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  std::uint64_t window() const { return context_.reads.window.value_or(32 << 20); }

  /// The start of `wanted`, at least one byte of it. What is not held, such as a long footer, is
  /// read now.
  tarn::Result<tarn::Buffer> bytes_from(tarn::Extent wanted) const {
    const auto next = held_.upper_bound(wanted.offset);
    if (next != held_.begin()) {
      const auto& [start, buffer] = *std::prev(next);
      if (const std::uint64_t skip = wanted.offset - start; skip < buffer.bytes.size()) {
        return buffer.slice(skip, std::min<std::uint64_t>(wanted.size, buffer.bytes.size() - skip));
      }
    }
    // The end is held, so there is a next.
    wanted.size = std::min({wanted.size, next->first - wanted.offset, window()});
    return tarn::read_extent(source_, wanted, context_);
  }

  tarn::AnySource source_;
  tarn::Context context_;
  std::map<std::uint64_t, tarn::Buffer> held_;  // by offset
  std::uint64_t tail_start_ = 0;
  std::uint64_t position_ = 0;
};

}  // namespace cli
