#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include <tarn/rows/serialization.hpp>

// The payloads work on stored Roaring containers directly, and hand CRoaring only the result.

namespace tarn::inline v1::detail::file_index {

inline constexpr std::size_t container_bytes = 8 * container_words;

inline RowSet to_rows(Bitmap bitmap) {
  Buckets buckets;
  buckets.push_back({0, std::move(bitmap)});
  return RowSet(std::move(buckets));
}

/// The low bits of a valid container's last row.
inline std::uint32_t last_in(const Container& container) {
  const std::size_t end = container.payload.size() / 2;
  if (container.kind == ContainerKind::array) return container.u16(end - 1);
  if (container.kind == ContainerKind::runs) return container.u16(end - 2) + container.u16(end - 1);
  std::uint32_t i = container_words - 1;
  while (container.word(i) == 0) --i;
  return 64 * i + 63 - static_cast<std::uint32_t>(std::countl_zero(container.word(i)));
}

/// Takes one bitmap from `in` and checks all of it, and that its rows are below `row_count`.
inline Result<PortableView> read_rows(ByteReader& in, std::uint32_t row_count,
                                      const Context& context) {
  TARN_TRY(const PortableView view, read_valid_view(in, context));
  bool inside = true;
  view.for_each_container([&](const Container& container) {
    const std::uint32_t base = std::uint32_t{container.key} << 16;
    if ((base | 0xffff) >= row_count) inside &= (base | last_in(container)) < row_count;
  });
  if (!inside) return in.fault("a row past the last of ", row_count);
  return view;
}

/// Sets the bits of a valid container in one container's worth of words.
inline void set_container_bits(const Container& container, std::uint64_t* words) {
  if (container.kind == ContainerKind::array) {
    const std::byte* const end = container.payload.data() + container.payload.size();
    for (const std::byte* at = container.payload.data(); at != end; at += 2) {
      const std::uint32_t bit = load_le<std::uint16_t>(at);
      words[bit / 64] |= std::uint64_t{1} << (bit % 64);
    }
  } else if (container.kind == ContainerKind::bitset) {
    for (std::size_t i = 0; i < container_words; ++i) words[i] |= container.word(i);
  } else {
    container.for_each_run([&](std::uint32_t first, std::uint32_t last) {
      set_bit_range(reinterpret_cast<std::byte*>(words), first, last);
    });
  }
}

/// The first `words` words of a container, which may be null for none: in place if it is a bitset,
/// and otherwise in `scratch`, which has room for a whole one.
inline const std::byte* bits_of(const Container* container, std::uint64_t* scratch,
                                std::size_t words = container_words) {
  if (container && container->kind == ContainerKind::bitset) return container->payload.data();
  std::memset(scratch, 0, 8 * words);
  if (container) set_container_bits(*container, scratch);
  return reinterpret_cast<const std::byte*>(scratch);
}

/// Lays out one portable bitmap from containers that come in ascending order.
class PortableBuilder {
 public:
  explicit PortableBuilder(const Context& context)
      : kernels_(&row_kernels_of(context)), headers_(context.memory), bytes_(context.memory) {}

  /// Makes room for this many bitsets and their header. Call it first, if at all.
  void reserve(std::size_t containers) {
    room_ = portable_header_size(containers, false) + containers / 8 + 1;
    bytes_.reserve(room_ + containers * container_bytes + 16);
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

  /// `rows` ascend.
  void add_rows(std::span<const std::uint32_t> rows) {
    while (!rows.empty()) {
      const std::uint32_t key = rows[0] >> 16;
      std::uint32_t count = 1;
      while (count < rows.size() && rows[count] >> 16 == key) ++count;
      const std::uint32_t size = 2 * std::min(count, max_array_cardinality);
      std::byte* const out = bytes_.extend(size);
      if (count > max_array_cardinality) {
        std::memset(out, 0, size);
        for (const auto row : rows.first(count))
          out[(row & 0xffff) / 8] |= std::byte{1} << (row % 8);
      } else {
        for (std::size_t i = 0; i < count; ++i) {
          store_le(out + 2 * i, static_cast<std::uint16_t>(rows[i]));
        }
      }
      headers_.push_back({static_cast<std::uint16_t>(key), false, count, size});
      rows = rows.subspan(count);
    }
  }

  RowSet to_rows() { return empty() ? RowSet() : file_index::to_rows(load_bitmap(portable())); }

  /// Appends the bytes that Java would write, and starts a new bitmap. Returns their size.
  std::size_t flush(ByteWriter& out) {
    const std::size_t start = out.size();
    ByteReader in(portable(), "a bitmap");
    write_as_java(out, *PortableView::read(in));
    headers_.clear();
    bytes_.resize(room_);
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

}  // namespace tarn::inline v1::detail::file_index
