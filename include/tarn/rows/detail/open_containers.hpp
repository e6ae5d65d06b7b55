#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory_resource>
#include <utility>
#include <vector>

#include <tarn/rows/row_set.hpp>
#include <tarn/simd/detail/mask_kernels.hpp>

namespace tarn::inline v1::detail {

/// A row set with its containers laid open, so that a batch's bits can be copied out in bulk.
class OpenContainers {
 public:
  OpenContainers(RowSet rows, const Context& context)
      : rows_(std::move(rows)), kernels_(&mask_kernels_of(context)), entries_(context.memory) {
    storage_.reserve(rows_.buckets().size());
    for (const Bucket& bucket : rows_.buckets()) {
      view_bitmap(bucket.low, storage_.emplace_back(context.memory))
          .for_each_container([&](const Container& container) {
            entries_.push_back({bucket.base() | std::uint64_t{container.key} << 16, container});
            count_ += container.cardinality;
          });
    }
  }

  const RowSet& rows() const { return rows_; }
  std::uint64_t count() const { return count_; }
  const MaskKernels& kernels() const { return *kernels_; }

  /// Sets bit i of the zeroed `words` if the set has `first + i`, for i below `count`.
  void set_bits(std::uint64_t first, std::size_t count, std::uint64_t* words) const {
    const std::uint64_t end = first + count;
    const Entry* entry = std::partition_point(entries_.begin(), entries_.end(), [&](auto& e) {
      return e.base + (container_bits - 1) < first;
    });
    for (; entry != entries_.end() && entry->base < end; ++entry) {
      const std::uint64_t start = std::max(first, entry->base);
      const Window window{start - entry->base, std::min(end - entry->base, container_size),
                          start - first, words};
      const Container& container = entry->container;
      if (container.kind == ContainerKind::array) set_from_array(container, window);
      if (container.kind == ContainerKind::runs) set_from_runs(container, window);
      if (container.kind == ContainerKind::bitset) set_from_bitset(container, window);
    }
  }

  /// Calls `visit(RowRange)` for runs that ascend, and touch only between containers.
  void for_each_run(auto&& visit) const {
    for (const Entry& entry : entries_) {
      entry.container.for_each_run([&](std::uint32_t first, std::uint32_t last) {
        visit(RowRange{entry.base + first, entry.base + last});
      });
    }
  }

 private:
  static constexpr std::uint64_t container_size = container_bits;

  struct Entry {
    std::uint64_t base;
    Container container;
  };

  /// A container's values from `from` up to `to` belong at bit `at` of `words` and onward.
  struct Window {
    std::size_t from;
    std::size_t to;
    std::size_t at;
    std::uint64_t* words;
  };

  /// The first of `count` places that is not `before`, found without branching on it.
  static std::size_t first_not(std::size_t count, auto&& before) {
    std::size_t low = 0;
    for (; count > 1; count -= count / 2) low += before(low + count / 2 - 1) ? count / 2 : 0;
    return low + (before(low) ? 1 : 0);
  }

  static void set_from_array(const Container container, const Window window) {
    std::size_t i =
        first_not(container.cardinality, [&](auto k) { return container.u16(k) < window.from; });
    for (; i < container.cardinality && container.u16(i) < window.to; ++i) {
      const std::size_t bit = container.u16(i) - window.from + window.at;
      window.words[bit / 64] |= std::uint64_t{1} << (bit % 64);
    }
  }

  static void set_from_runs(const Container container, const Window window) {
    const std::size_t runs = container.payload.size() / 4;
    const auto first_of = [&](std::size_t run) -> std::size_t { return container.u16(2 * run); };
    const auto last_of = [&](std::size_t run) {
      return first_of(run) + container.u16(2 * run + 1);
    };
    std::size_t run = first_not(runs, [&](auto k) { return last_of(k) < window.from; });
    for (; run < runs && first_of(run) < window.to; ++run) {
      set_bit_range(reinterpret_cast<std::byte*>(window.words),
                    std::max(first_of(run), window.from) - window.from + window.at,
                    std::min(last_of(run), window.to - 1) - window.from + window.at);
    }
  }

  void set_from_bitset(const Container container, Window window) const {
    // Moves up to 63 bits that do not cross a word of the output.
    const auto move_part = [&](std::size_t size) {
      if (size == 0) return;
      const std::size_t shift = window.from % 64;
      std::uint64_t bits = container.word(window.from / 64) >> shift;
      if (shift + size > 64) bits |= container.word(window.from / 64 + 1) << (64 - shift);
      window.words[window.at / 64] |= (bits & ((std::uint64_t{1} << size) - 1)) << (window.at % 64);
      window.from += size;
      window.at += size;
    };
    move_part(std::min(window.to - window.from, (64 - window.at % 64) % 64));
    const std::size_t whole = (window.to - window.from) / 64;
    kernels_->copy_bits(container.payload.data() + window.from / 64 * 8, window.from % 64, whole,
                        window.words + window.at / 64);
    window.from += 64 * whole;
    window.at += 64 * whole;
    move_part(window.to - window.from);
  }

  RowSet rows_;
  const MaskKernels* kernels_;
  std::vector<ByteWriter> storage_;
  PodVector<Entry> entries_;
  std::uint64_t count_ = 0;
};

}  // namespace tarn::inline v1::detail
