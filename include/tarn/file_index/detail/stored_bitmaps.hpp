#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include <tarn/rows/detail/portable_builder.hpp>
#include <tarn/rows/serialization.hpp>

// The payloads work on stored Roaring containers directly, and hand CRoaring only the result.

namespace tarn::inline v1::detail::file_index {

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

inline RowSet to_rows(PortableBuilder& builder) {
  return builder.empty() ? RowSet() : to_rows(builder.to_bitmap());
}

}  // namespace tarn::inline v1::detail::file_index
