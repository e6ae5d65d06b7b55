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
    for (const Entry* entry = first_reaching(first); entry != entries_.end() && entry->base < end;
         ++entry) {
      const std::uint64_t start = std::max(first, entry->base);
      const Window window{start - entry->base, std::min(end - entry->base, container_size),
                          start - first, words};
      const Container& container = entry->container;
      if (container.kind == ContainerKind::array) set_from_array(container, window);
      if (container.kind == ContainerKind::runs) set_from_runs(container, window);
      if (container.kind == ContainerKind::bitset) set_from_bitset(container, window);
    }
  }

  /// As `RowSet::count_in`, in time that follows the range, not the containers that it touches.
  std::uint64_t count_in(RowRange range) const {
    std::uint64_t total = 0;
    for (const Entry* entry = first_reaching(range.first);
         entry != entries_.end() && entry->base <= range.last; ++entry) {
      total += count_between(entry->container, std::max(range.first, entry->base) - entry->base,
                             std::min(range.last - entry->base, container_size - 1) + 1);
    }
    return total;
  }

  /// Calls `visit(RowRange)` for ascending ranges that take in every id: just those where they are
  /// few, and otherwise a whole container's.
  void for_each_span(auto&& visit) const {
    constexpr std::size_t few_bytes = 512;
    for (const auto& [base, container] : entries_) {
      if (container.payload.size() > few_bytes) {
        visit(RowRange{base, base + container_size - 1});
        continue;
      }
      container.for_each_run([&, start = base](std::uint32_t first, std::uint32_t last) {
        visit(RowRange{start + first, start + last});
      });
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

  const Entry* first_reaching(std::uint64_t id) const {
    return std::partition_point(entries_.begin(), entries_.end(), [&](const Entry& entry) {
      return entry.base + (container_size - 1) < id;
    });
  }

  /// Without the processor's instruction, which a host's flags may not allow, a loop of this is
  /// vectorised where one of `std::popcount` makes a call for each word.
  static std::uint64_t ones(std::uint64_t word) {
    word -= word >> 1 & 0x5555555555555555;
    word = (word & 0x3333333333333333) + (word >> 2 & 0x3333333333333333);
    word = (word + (word >> 4)) & 0x0f0f0f0f0f0f0f0f;
    word += word >> 8;
    word += word >> 16;
    return (word + (word >> 32)) & 0x7f;
  }

  /// The values from `from` up to `to`, which is above it.
  static std::uint64_t count_between(const Container container, std::size_t from, std::size_t to) {
    if (to - from == container_size) return container.cardinality;
    if (container.kind == ContainerKind::array) {
      const auto below = [&](std::size_t bound) {
        return first_not(container.cardinality, [&](auto k) { return container.u16(k) < bound; });
      };
      return below(to) - below(from);
    }
    std::uint64_t total = 0;
    if (container.kind == ContainerKind::runs) {
      for_each_run_between(container, from, to,
                           [&](std::size_t first, std::size_t last) { total += last - first + 1; });
      return total;
    }
    const std::size_t last_word = (to - 1) / 64;
    for (std::size_t i = from / 64; i <= last_word; ++i) total += ones(container.word(i));
    return total - ones(container.word(from / 64) & ((std::uint64_t{1} << from % 64) - 1)) -
           ones(container.word(last_word) >> (to - 1) % 64 >> 1);
  }

  static void for_each_run_between(const Container container, std::size_t from, std::size_t to,
                                   auto&& visit) {
    const std::size_t runs = container.payload.size() / 4;
    const auto first_of = [&](std::size_t run) -> std::size_t { return container.u16(2 * run); };
    const auto last_of = [&](std::size_t run) {
      return first_of(run) + container.u16(2 * run + 1);
    };
    std::size_t run = first_not(runs, [&](auto k) { return last_of(k) < from; });
    for (; run < runs && first_of(run) < to; ++run)
      visit(std::max(first_of(run), from), std::min(last_of(run), to - 1));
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
    for_each_run_between(
        container, window.from, window.to, [&](std::size_t first, std::size_t last) {
          set_bit_range(reinterpret_cast<std::byte*>(window.words), first - window.from + window.at,
                        last - window.from + window.at);
        });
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
