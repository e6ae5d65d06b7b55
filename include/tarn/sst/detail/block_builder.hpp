#pragma once

#include <cstdint>
#include <span>

#include <tarn/sst/detail/block.hpp>
#include <tarn/sst/detail/block_frame.hpp>

namespace tarn::inline v1::detail {

/// Lays out the block that `Block` reads, choosing the layout as Java does.
class BlockBuilder {
 public:
  explicit BlockBuilder(std::pmr::memory_resource* memory) : bytes_(memory), offsets_(memory) {}

  bool empty() const { return offsets_.empty(); }
  /// Of the block, if it were finished now.
  std::size_t size() const {
    return bytes_.size() + (aligned_ ? 0 : 4 * offsets_.size()) + block_footer_size;
  }

  /// Returns where the caller must put the value. The eight bytes after it may be overwritten.
  [[gnu::always_inline]] std::byte* add(Bytes key, std::size_t value_size) {
    const bool is_short = (key.size() | value_size) < 0x80;
    const std::size_t size = key.size() + value_size +
                             (is_short ? 2 : varint_size(key.size()) + varint_size(value_size));
    aligned_ = empty() || (aligned_ && size == stride_);
    stride_ = size;
    offsets_.push_back(static_cast<std::uint32_t>(bytes_.size()));
    std::byte* const entry = bytes_.extend(size + 8);
    bytes_.resize(bytes_.size() - 8);
    return store_varint(copy_short_bytes(store_varint(entry, key.size()), key), value_size);
  }

  Bytes last_key() const {
    ByteReader in(bytes_.bytes().subspan(offsets_[offsets_.size() - 1]), "a new block");
    return *in.take(*in.varint());
  }

  /// Returns the block's handle. `clear` must come before the next entry.
  Result<Extent> write(FileOutput& out) {
    if (!aligned_) bytes_.append(std::as_bytes(std::span(offsets_)));
    bytes_.le<std::uint32_t>(static_cast<std::uint32_t>(aligned_ ? stride_ : offsets_.size()));
    bytes_.u8(aligned_ ? 0 : 1);
    return out.write_block(bytes_.bytes());
  }

  void clear() {
    bytes_.clear();
    offsets_.clear();
    aligned_ = false;
  }

 private:
  ByteWriter bytes_;
  PodVector<std::uint32_t> offsets_;
  std::size_t stride_ = 0;
  bool aligned_ = false;  // an empty block is indexed, since a stride could not give its count
};

}  // namespace tarn::inline v1::detail
