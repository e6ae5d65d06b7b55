#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

#include <tarn/core/detail/byte_reader.hpp>
#include <tarn/simd/detail/row_kernels.hpp>

// A portable 32-bit Roaring bitmap, little-endian. It has one of two beginnings:
//
//   u32 12346 | u32 containers                          no run containers
//   u16 12347 | u16 containers - 1 | a bit for each     set where the container is runs
//
// Then, for each container, u16 key (the ids' high bits) and u16 cardinality - 1; for each, a u32
// offset, unless there are runs and fewer than four containers; and the containers themselves:
//
//   array    cardinality x u16, ascending               up to 4096 ids
//   bitset   1024 x u64                                 more than that
//   runs     u16 count | count x (u16 start, u16 length - 1)

namespace tarn::inline v1::detail {

inline constexpr std::uint32_t cookie_without_runs = 12346;
inline constexpr std::uint32_t cookie_with_runs = 12347;

constexpr bool has_offset_table(std::size_t containers, bool any_runs) {
  return !any_runs || containers >= 4;
}

enum class ContainerKind : std::uint8_t { array, bitset, runs };

/// One container, in place and not aligned.
struct Container {
  std::uint16_t key = 0;
  ContainerKind kind = ContainerKind::array;
  std::uint32_t cardinality = 0;
  Bytes payload;  ///< For runs, without their count.

  std::uint32_t u16(std::size_t i) const { return load_le<std::uint16_t>(payload.data() + 2 * i); }
  std::uint64_t word(std::size_t i) const { return load_le<std::uint64_t>(payload.data() + 8 * i); }

  /// Calls `visit(first, last)` for each maximal run of the low 16 bits, in ascending order.
  void for_each_run(auto&& visit) const {
    if (kind == ContainerKind::runs) {
      for (std::size_t i = 0; i < payload.size() / 2; i += 2) visit(u16(i), u16(i) + u16(i + 1));
    } else if (kind == ContainerKind::array) {
      for (std::size_t i = 0, last = 0; i < cardinality; i = ++last) {
        while (last + 1 < cardinality && u16(last + 1) == u16(last) + 1) ++last;
        visit(u16(i), u16(last));
      }
    } else {
      std::uint32_t first = 0;
      bool inside = false;
      for (std::uint32_t i = 0; i < container_words; ++i) {
        const std::uint64_t bits = word(i);
        for (auto edges = bits ^ (bits << 1 | (inside ? 1 : 0)); edges != 0; edges &= edges - 1) {
          const std::uint32_t at = i * 64 + static_cast<std::uint32_t>(std::countr_zero(edges));
          if (inside) visit(first, at - 1);
          first = at;
          inside = !inside;
        }
      }
      if (inside) visit(first, std::uint32_t{container_bits - 1});
    }
  }
};

/// A portable bitmap, read in place.
class PortableView {
 public:
  /// Takes one bitmap from `in`, and checks that its containers are in order and in bounds. What
  /// they hold is unchecked until `validate`.
  static Result<PortableView> read(ByteReader& in) {
    PortableView view;
    const Bytes start = in.rest();
    TARN_TRY(const auto cookie, in.le<std::uint32_t>());
    const bool any_runs = (cookie & 0xffff) == cookie_with_runs;
    if (any_runs) {
      view.count_ = (cookie >> 16) + 1;
      TARN_TRY(view.run_flags_, in.take((view.count_ + 7) / 8));
    } else if (cookie == cookie_without_runs) {
      TARN_TRY(view.count_, in.le<std::uint32_t>());
    } else {
      return in.fault("no Roaring bitmap where one should start");
    }
    TARN_TRY(view.headers_, in.take(4 * view.count_));
    if (has_offset_table(view.count_, any_runs)) TARN_CHECK(in.take(4 * view.count_));

    view.containers_ = in.rest().data();
    for (std::size_t i = 0; i < view.count_; ++i) {
      if (i > 0 && view.header(i).key <= view.header(i - 1).key) {
        return in.fault("Roaring containers out of order");
      }
      const Container container = view.header(i);
      std::size_t runs = 0;
      if (container.kind == ContainerKind::runs) {
        TARN_TRY(runs, in.le<std::uint16_t>());
      }
      TARN_CHECK(in.take(payload_size(container, runs)));
    }
    view.bytes_ = start.first(start.size() - in.remaining());
    return view;
  }

  Bytes bytes() const { return bytes_; }
  std::size_t container_count() const { return count_; }

  void for_each_container(auto&& visit) const {
    const std::byte* at = containers_;
    for (std::size_t i = 0; i < count_; ++i) {
      Container container = header(i);
      std::size_t runs = 0;
      if (container.kind == ContainerKind::runs) {
        runs = load_le<std::uint16_t>(at);
        at += 2;
      }
      container.payload = {at, payload_size(container, runs)};
      at += container.payload.size();
      visit(container);
    }
  }

  /// Checks what CRoaring takes on trust: that values ascend and cardinalities are true.
  Status validate(const RowKernels& kernels) const {
    bool valid = true;
    for_each_container([&](const Container& container) { valid &= is_valid(container, kernels); });
    if (valid) return {};
    return corrupt("a Roaring container is out of order, or has the wrong cardinality");
  }

 private:
  static std::size_t payload_size(const Container& container, std::size_t runs) {
    if (container.kind == ContainerKind::runs) return 4 * runs;
    return container.kind == ContainerKind::array ? 2 * container.cardinality : 8 * container_words;
  }

  static bool is_valid(const Container& container, const RowKernels& kernels) {
    if (container.kind == ContainerKind::bitset) {
      return kernels.count_bits(container.payload.data()) == container.cardinality;
    }
    unsigned faults = 0;
    if (container.kind == ContainerKind::array) {
      for (std::size_t i = 1; i < container.cardinality; ++i) {
        faults |= container.u16(i) <= container.u16(i - 1) ? 1U : 0U;
      }
      return faults == 0;
    }
    std::uint32_t earliest = 0;
    std::uint32_t total = 0;
    container.for_each_run([&](std::uint32_t first, std::uint32_t last) {
      faults |= first < earliest || last >= container_bits ? 1U : 0U;
      earliest = last + 2;
      total += last - first + 1;
    });
    return faults == 0 && total == container.cardinality;
  }

  Container header(std::size_t i) const {
    const std::uint32_t cardinality = load_le<std::uint16_t>(&headers_[4 * i + 2]) + 1U;
    const bool runs =
        !run_flags_.empty() && (run_flags_[i / 8] >> (i % 8) & std::byte{1}) != std::byte{0};
    const ContainerKind kind = runs                                  ? ContainerKind::runs
                               : cardinality > max_array_cardinality ? ContainerKind::bitset
                                                                     : ContainerKind::array;
    return {load_le<std::uint16_t>(&headers_[4 * i]), kind, cardinality, {}};
  }

  Bytes bytes_;
  Bytes run_flags_;
  Bytes headers_;
  const std::byte* containers_ = nullptr;
  std::size_t count_ = 0;
};

}  // namespace tarn::inline v1::detail
