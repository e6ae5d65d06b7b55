#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/rows/detail/portable_view.hpp>

namespace tarn::inline v1::detail {

/// What a portable bitmap's header says about one container.
struct ContainerHeader {
  std::uint16_t key;
  bool runs;
  std::uint32_t cardinality;
  std::uint32_t stored_size;  ///< With the count of runs, if it has one.

  ContainerKind kind() const {
    if (runs) return ContainerKind::runs;
    return cardinality > max_array_cardinality ? ContainerKind::bitset : ContainerKind::array;
  }
};

/// The form that Java's `runOptimize` gives a container. One that was runs already stays so on a
/// tie, for which Java also counts two bytes against the array.
inline ContainerHeader java_container(std::uint16_t key, std::uint32_t cardinality,
                                      std::uint32_t runs, bool was_runs = false) {
  const std::uint32_t as_runs = 2 + 4 * runs;
  const std::uint32_t plain = 2 * std::min(cardinality, max_array_cardinality);
  const bool use_runs =
      was_runs ? as_runs <= std::min(plain + 2, 2 * max_array_cardinality) : as_runs < plain;
  return {key, use_runs, cardinality, use_runs ? as_runs : plain};
}

inline bool any_runs(std::span<const ContainerHeader> containers) {
  return std::any_of(containers.begin(), containers.end(), [](auto& c) { return c.runs; });
}

constexpr std::size_t portable_header_size(std::size_t containers, bool any_runs) {
  return (any_runs ? 4 + (containers + 7) / 8 : 8) +
         (has_offset_table(containers, any_runs) ? 8 : 4) * containers;
}

/// Writes everything that comes before the containers.
inline void store_portable_header(std::byte* at, std::span<const ContainerHeader> containers) {
  const auto put = [&](std::size_t value) {
    store_le(at, static_cast<std::uint32_t>(value));
    at += 4;
  };
  const std::size_t count = containers.size();
  const bool runs = any_runs(containers);
  if (runs) {
    put(cookie_with_runs | (count - 1) << 16);
    for (std::size_t i = 0; i < count; ++i) {
      if (i % 8 == 0) *at++ = std::byte{0};
      if (containers[i].runs) at[-1] |= std::byte{1} << (i % 8);
    }
  } else {
    put(cookie_without_runs);
    put(count);
  }
  for (const ContainerHeader& container : containers) {
    put(container.key | (container.cardinality - 1) << 16);
  }
  if (!has_offset_table(count, runs)) return;
  std::size_t offset = portable_header_size(count, runs);
  for (const ContainerHeader& container : containers) {
    put(offset);
    offset += container.stored_size;
  }
}

inline std::uint32_t count_runs(const Container& container) {
  std::uint32_t runs = 0;
  if (container.kind != ContainerKind::bitset) {
    container.for_each_run([&](std::uint32_t, std::uint32_t) { ++runs; });
    return runs;
  }
  std::uint64_t carry = 0;
  for (std::size_t i = 0; i < container_words; ++i) {
    const std::uint64_t word = container.word(i);
    runs += static_cast<std::uint32_t>(std::popcount(word & ~(word << 1 | carry)));
    carry = word >> 63;
  }
  return runs;
}

/// Sets bits `first` to `last`, inclusive, of little-endian words at any address.
inline void set_bit_range(std::byte* bits, std::size_t first, std::size_t last) {
  const auto head = static_cast<std::byte>(0xff << (first % 8));
  const auto tail = static_cast<std::byte>(0xff >> (7 - last % 8));
  if (first / 8 == last / 8) {
    bits[first / 8] |= head & tail;
    return;
  }
  bits[first / 8] |= head;
  std::fill(bits + first / 8 + 1, bits + last / 8, std::byte{0xff});
  bits[last / 8] |= tail;
}

inline void write_container(ByteWriter& out, const Container& from, const ContainerHeader& to) {
  const auto put = [&](std::uint32_t value) {
    out.le<std::uint16_t>(static_cast<std::uint16_t>(value));
  };
  if (to.runs) put(to.stored_size / 4);
  if (from.kind == to.kind()) {
    out.append(from.payload);
  } else if (to.runs) {
    from.for_each_run([&](std::uint32_t first, std::uint32_t last) {
      put(first);
      put(last - first);
    });
  } else if (to.cardinality <= max_array_cardinality) {
    from.for_each_run([&](std::uint32_t first, std::uint32_t last) {
      for (std::uint32_t value = first; value <= last; ++value) put(value);
    });
  } else {
    out.zeros(to.stored_size);
    std::byte* bits = out.end() - to.stored_size;
    from.for_each_run(
        [&](std::uint32_t first, std::uint32_t last) { set_bit_range(bits, first, last); });
  }
}

/// Appends the bytes that Java writes for these ids, if it added them one by one and then called
/// `runOptimize`: a container is runs only where that is strictly smaller. CRoaring's own choice
/// differs on the border, and between releases. `began_as_runs` are the exceptions, in ascending
/// order: `base` plus the key of each container that Java started with a range.
inline void write_as_java(ByteWriter& out, const PortableView& bitmap,
                          std::span<const std::uint64_t> began_as_runs = {},
                          std::uint64_t base = 0) {
  PodVector<ContainerHeader> headers(out.memory());
  bitmap.for_each_container([&](const Container& container) {
    const bool was_runs =
        std::binary_search(began_as_runs.begin(), began_as_runs.end(), base + container.key);
    headers.push_back(
        java_container(container.key, container.cardinality, count_runs(container), was_runs));
  });
  store_portable_header(out.extend(portable_header_size(headers.size(), any_runs(headers))),
                        headers);
  const ContainerHeader* header = headers.data();
  bitmap.for_each_container(
      [&](const Container& container) { write_container(out, container, *header++); });
}

}  // namespace tarn::inline v1::detail
