#pragma once

#include <cstdint>
#include <span>

#include <tarn/io/sink.hpp>
#include <tarn/sst/detail/block.hpp>
#include <tarn/sst/detail/block_frame.hpp>

namespace tarn::inline v1::detail {

/// Passes one uncompressed block to a sink in pieces, after all that `out` holds. Append to `out`,
/// calling `pass_on` now and then.
class BlockStream {
 public:
  BlockStream(FileOutput& out, AnySink sink)
      : out_(out), sink_(sink), start_(out.position()), summed_(out.size()) {}

  FileOutput& out() const { return out_; }

  /// After a failure it drops what it is given, and `finish` reports the failure.
  void pass_on() {
    if (out_.size() < piece_size) return;
    add_to_checksum();
    if (state_) state_ = check_cancelled(out_.context());
    if (state_) state_ = out_.drain_to(sink_);
    out_.clear();
    summed_ = 0;
  }

  /// Appends the trailer, and returns the block's handle.
  Result<Extent> finish() {
    TARN_CHECK(state_);
    const Extent handle{start_, out_.position() - start_};
    out_.u8(static_cast<std::uint8_t>(Compression::none));
    add_to_checksum();
    out_.le<std::uint32_t>(checksum_);
    return handle;
  }

 private:
  static constexpr std::size_t piece_size = 32 << 10;

  void add_to_checksum() {
    checksum_ = codecs_of(out_.context()).crc32(checksum_, out_.bytes().subspan(summed_));
  }

  FileOutput& out_;
  AnySink sink_;
  std::uint64_t start_;
  std::size_t summed_;  // bytes of `out_` that the checksum has, or must not have
  std::uint32_t checksum_ = 0;
  Status state_;
};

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
    start_entry(size);
    std::byte* const entry = bytes_.extend(size + 8);
    bytes_.resize(bytes_.size() - 8);
    return store_varint(copy_short_bytes(store_varint(entry, key.size()), key), value_size);
  }

  /// Of the block, if it were finished with one more entry.
  std::uint64_t size_with(Bytes key, std::size_t value_size) const {
    const std::size_t size = entry_size(key, value_size);
    return bytes_.size() + size + (stays_aligned(size) ? 0 : 4 * (offsets_.size() + 1)) +
           block_footer_size;
  }

  /// Writes the block with a last entry whose value is too long to hold: `write_value()` must
  /// append it to `stream`. `clear` must come before the next entry.
  Result<Extent> write_ending_with(Bytes key, std::size_t value_size, BlockStream& stream,
                                   auto&& write_value) {
    start_entry(entry_size(key, value_size));
    bytes_.varint(key.size());
    bytes_.append(key);
    bytes_.varint(value_size);
    stream.out().append(bytes_.bytes());
    write_value();
    append_footer(stream.out());
    return stream.finish();
  }

  Bytes last_key() const {
    ByteReader in(bytes_.bytes().subspan(offsets_[offsets_.size() - 1]), "a new block");
    return *in.take(*in.varint());
  }

  /// Returns the block's handle. `clear` must come before the next entry.
  Result<Extent> write(FileOutput& out) {
    append_footer(bytes_);
    return out.write_block(bytes_.bytes());
  }

  void clear() {
    bytes_.clear();
    offsets_.clear();
    aligned_ = false;
  }

 private:
  static std::size_t entry_size(Bytes key, std::size_t value_size) {
    return varint_size(key.size()) + key.size() + varint_size(value_size) + value_size;
  }

  bool stays_aligned(std::size_t size) const { return empty() || (aligned_ && size == stride_); }

  [[gnu::always_inline]] void start_entry(std::size_t size) {
    aligned_ = stays_aligned(size);
    stride_ = size;
    offsets_.push_back(static_cast<std::uint32_t>(bytes_.size()));
  }

  void append_footer(ByteWriter& out) const {
    if (!aligned_) out.append(std::as_bytes(std::span(offsets_)));
    out.le<std::uint32_t>(static_cast<std::uint32_t>(aligned_ ? stride_ : offsets_.size()));
    out.u8(aligned_ ? 0 : 1);
  }

  ByteWriter bytes_;
  PodVector<std::uint32_t> offsets_;
  std::size_t stride_ = 0;
  bool aligned_ = false;  // an empty block is indexed, since a stride could not give its count
};

}  // namespace tarn::inline v1::detail
