#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include <tarn/rows/detail/bitmap.hpp>
#include <tarn/rows/detail/portable_writer.hpp>

namespace tarn::inline v1::detail {

inline constexpr std::size_t container_bytes = 8 * container_words;

/// Lays out one portable bitmap from containers that come in ascending order.
class PortableBuilder {
 public:
  PortableBuilder(const RowKernels& kernels, std::pmr::memory_resource* memory)
      : kernels_(&kernels), headers_(memory), bytes_(memory) {}
  explicit PortableBuilder(const Context& context)
      : PortableBuilder(row_kernels_of(context), context.memory) {}

  /// Makes room for this many containers, of `size` bytes in all. Call it first, if at all.
  void reserve(std::size_t containers, std::size_t size) {
    headers_.reserve(containers);
    room_ = portable_header_size(containers, false) + containers / 8 + 1;
    bytes_.reserve(room_ + size + 16);
    bytes_.resize(room_);
  }

  bool empty() const { return headers_.empty(); }

  void add(const Container& container) {
    const bool runs = container.kind == ContainerKind::runs;
    const std::size_t start = bytes_.size();
    if (runs) bytes_.le<std::uint16_t>(static_cast<std::uint16_t>(container.payload.size() / 4));
    bytes_.append(container.payload);
    headers_.push_back({container.key, runs, container.cardinality,
                        static_cast<std::uint32_t>(bytes_.size() - start)});
  }

  /// The low bits of one container's ids, at least one, in any order. They may repeat.
  void add_unsorted(std::uint16_t key, std::span<const std::uint16_t> lows) {
    const std::size_t start = bytes_.size();
    std::byte* const out = bytes_.extend(std::min(2 * lows.size(), container_bytes));
    const std::uint32_t count = kernels_->pack_container(lows.data(), lows.size(), out);
    headers_.push_back({key, false, count, 2 * std::min(count, max_array_cardinality)});
    bytes_.resize(start + headers_.back().stored_size);
  }

  /// Room for one container's bits, not aligned. Fill all of it, and then call `end_bits`.
  std::byte* begin_bits() { return bytes_.extend(container_bytes); }

  /// The bits may all be zero.
  void end_bits(std::uint16_t key) {
    const std::byte* const bits = bytes_.end() - container_bytes;
    const std::uint32_t count = kernels_->count_bits(bits);
    if (count > max_array_cardinality)
      return headers_.push_back({key, false, count, container_bytes});
    bytes_.resize(bytes_.size() - container_bytes);
    if (count == 0) return;
    std::uint64_t words[container_words];
    std::memcpy(words, bits, container_bytes);
    std::uint16_t values[max_array_cardinality + 8];
    kernels_->list_bits(words, values);
    add({key, ContainerKind::array, count, std::as_bytes(std::span(values, count))});
  }

  Bitmap to_bitmap() { return load_bitmap(portable()); }

  /// Appends the bytes that Java would write. Returns their size.
  std::size_t write(ByteWriter& out) {
    const std::size_t start = out.size();
    ByteReader in(portable(), "a bitmap");
    write_as_java(out, *PortableView::read(in));
    return out.size() - start;
  }

 private:
  Bytes portable() {
    const std::size_t header = portable_header_size(headers_.size(), any_runs(headers_));
    if (header > room_) {
      const std::size_t body = bytes_.size() - room_;
      bytes_.resize(header + body);
      std::memmove(bytes_.data() + header, bytes_.data() + room_, body);
      room_ = header;
    }
    store_portable_header(bytes_.data() + room_ - header, headers_);
    return bytes_.bytes().subspan(room_ - header);
  }

  const RowKernels* kernels_;
  PodVector<ContainerHeader> headers_;
  ByteWriter bytes_;  // room for the header, and then the containers
  std::size_t room_ = 0;
};

}  // namespace tarn::inline v1::detail
