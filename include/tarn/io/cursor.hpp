#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include <tarn/io/source.hpp>

namespace tarn::inline v1 {

/// Reads a source through one window. Seeking does no I/O, and neither does a read that lies inside
/// the window. It has one owner, and borrows the source and the context.
template <Source S>
class Cursor {
 public:
  Cursor(const S& source, std::uint64_t window_size, const Context& context)
      : source_(&source), context_(&context), window_size_(window_size) {}

  std::uint64_t position() const { return position_; }
  void seek(std::uint64_t position) { position_ = position; }
  bool holds(Extent extent) const { return extent.lies_within({start_, window_.bytes.size()}); }

  /// Starts from bytes that the caller has read already, such as the file's tail.
  void adopt(std::uint64_t start, Buffer window) {
    start_ = start;
    window_ = std::move(window);
  }

  /// The next `size` bytes, valid until the next read. A new window starts at them, is never
  /// smaller than they are, and otherwise stops at `horizon`, past which the caller wants nothing.
  Result<Bytes> read(std::uint64_t size, std::uint64_t horizon = UINT64_MAX) {
    if (!holds({position_, size})) {
      const std::uint64_t end = std::max(position_, std::min(horizon, source_->size()));
      const Extent extent{position_, std::max(size, std::min(window_size_, end - position_))};
      window_ = {};  // so that two windows are never held at once
      TARN_TRY(window_, read_extent(*source_, extent, *context_));
      start_ = position_;
    }
    position_ += size;
    return window_.bytes.subspan(position_ - size - start_, size);
  }

 private:
  const S* source_;
  const Context* context_;
  std::uint64_t window_size_;
  std::uint64_t position_ = 0;
  std::uint64_t start_ = 0;
  Buffer window_;
};

}  // namespace tarn::inline v1
