#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/sst/detail/block_file.hpp>

namespace tarn::inline v1::detail {

/// The position of the `i`th of `count` ascending things, in a walk that may go down.
constexpr std::size_t nth_of(std::size_t i, std::size_t count, bool descending) {
  return descending ? count - 1 - i : i;
}

/// Goes through some parts of a file, from either end. Many walks stop early, so its first read is
/// small, and each is twice the one before until it fills a window.
class PartWindow {
 public:
  PartWindow(Framing framing, bool descending, std::pmr::memory_resource* memory)
      : framing_(framing),
        descending_(descending),
        parts_(memory),
        starts_(memory),
        held_(memory) {}

  /// `parts` ascend.
  void start(std::span<const Extent> parts) {
    parts_.clear();
    parts_.append(parts);
    taken_ = first_held_ = end_held_ = 0;
  }

  bool at_end() const { return taken_ == parts_.size(); }
  /// The current part's place among those given to `start`.
  std::size_t position() const { return nth_of(taken_, parts_.size(), descending_); }
  Extent extent() const { return parts_[position()]; }
  void advance() { ++taken_; }

  bool is_loaded() const {
    return !at_end() && position() >= first_held_ && position() < end_held_;
  }
  /// Of a part that is loaded. They last until the next read.
  Bytes bytes() const {
    if (cached_) return cached_->bytes;
    const std::size_t i = position() - first_held_;
    return held_.bytes().subspan(starts_[i], starts_[i + 1] - starts_[i]);
  }

  /// Reads the current part and some that follow, unless it is loaded. It may be repeated.
  template <Source S>
  Status load(const BlockFile<S>& file, const Context& context) {
    if (is_loaded()) return {};
    first_held_ = end_held_ = 0;
    cached_ = extent().size > largest_copied ? file.find_cached(extent(), context) : std::nullopt;
    if (cached_) {
      first_held_ = position();
      end_held_ = first_held_ + 1;
      return {};
    }
    std::size_t count = 1;
    for (std::uint64_t size = extent().size; taken_ + count < parts_.size(); ++count) {
      size += parts_[nth_of(taken_ + count, parts_.size(), descending_)].size;
      if (size > read_size_) break;
    }
    const std::size_t first = descending_ ? position() + 1 - count : position();
    held_.clear();
    starts_.clear();
    starts_.push_back(0);
    TARN_CHECK(file.for_each({&parts_[first], count}, framing_, context, [&](auto, Bytes plain) {
      held_.append(plain);
      starts_.push_back(held_.size());
      return Status();
    }));
    first_held_ = first;
    end_held_ = first + count;
    read_size_ = std::min(2 * read_size_, context.reads.window.value_or(file.window_size()));
    return {};
  }

 private:
  /// A larger part is used where the cache has it. Small ones are gathered, to make long batches.
  static constexpr std::uint64_t largest_copied = 8 << 10;

  Framing framing_;
  bool descending_;
  PodVector<Extent> parts_;
  std::size_t taken_ = 0;
  std::uint64_t read_size_ = 64 << 10;
  std::size_t first_held_ = 0;
  std::size_t end_held_ = 0;
  PodVector<std::size_t> starts_;  // of each held part's bytes, and then their end
  ByteWriter held_;
  std::optional<Buffer> cached_;  // the only part that is held, in place of those above
};

}  // namespace tarn::inline v1::detail
