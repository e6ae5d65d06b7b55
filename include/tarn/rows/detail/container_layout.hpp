#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include <tarn/rows/detail/portable_builder.hpp>

// CRoaring inserts an id by searching for its container and then its place, which costs about
// 100 ns when ids are shuffled. These lay out whole containers themselves, as portable
// bytes, and have CRoaring load those.

namespace tarn::inline v1::detail {

/// Bits for the ids of some consecutive containers.
class DenseBits {
 public:
  explicit DenseBits(std::pmr::memory_resource* memory) : words_(memory) {}
  /// All clear, for the containers of `min` through `max`.
  DenseBits(std::uint32_t min, std::uint32_t max, std::pmr::memory_resource* memory)
      : words_(memory), base_(min & ~0xffffU), containers_((max >> 16) - (min >> 16) + 1) {
    words_.resize(header_words() + containers_ * container_words);
    std::memset(words(), 0, containers_ * container_words * 8);
  }

  bool empty() const { return containers_ == 0; }
  bool covers(std::uint32_t min, std::uint32_t max) const {
    return min >= base_ && (max - base_) >> 16 < containers_;
  }
  BitTarget target() {
    return {words(), base_, static_cast<std::uint32_t>(base_ + containers_ * container_bits - 1)};
  }
  std::uint32_t base() const { return base_; }
  std::uint64_t* words() { return words_.data() + header_words(); }

  /// Packs the containers in place, behind a header for which room was left.
  Bitmap to_bitmap(const RowKernels& kernels) && {
    PodVector<ContainerHeader> headers(words_.memory());
    headers.reserve(containers_);
    auto* const start = reinterpret_cast<std::byte*>(words());
    std::byte* end = start;
    for (std::size_t i = 0; i < containers_; ++i) {
      const std::uint64_t* bits = words() + i * container_words;
      const std::uint32_t cardinality =
          kernels.count_bits(reinterpret_cast<const std::byte*>(bits));
      if (cardinality == 0) continue;
      const std::uint32_t size = pack(bits, cardinality, end, kernels);
      headers.push_back({static_cast<std::uint16_t>((base_ >> 16) + i),
                         cardinality == container_bits, cardinality, size});
      end += size;
    }
    std::byte* const header = start - portable_header_size(headers.size(), any_runs(headers));
    store_portable_header(header, headers);
    return load_bitmap({header, end});
  }

 private:
  std::size_t header_words() const { return 2 + containers_ + containers_ / 64; }

  /// `to` is not after `bits`. Returns the size written.
  static std::uint32_t pack(const std::uint64_t* bits, std::uint32_t cardinality, std::byte* to,
                            const RowKernels& kernels) {
    if (cardinality == container_bits) {
      constexpr std::uint16_t one_full_run[] = {1, 0, 0xffff};
      std::memcpy(to, one_full_run, sizeof one_full_run);
      return sizeof one_full_run;
    }
    if (cardinality > max_array_cardinality) {
      if (static_cast<const void*>(bits) != to) std::memmove(to, bits, 8 * container_words);
      return 8 * container_words;
    }
    std::uint16_t values[max_array_cardinality + 8];
    kernels.list_bits(bits, values);
    std::memcpy(to, values, 2 * cardinality);
    return 2 * cardinality;
  }

  PodVector<std::uint64_t> words_;
  std::uint32_t base_ = 0;
  std::size_t containers_ = 0;
};

/// Visits the ids of several stretches in turn. Where a list is made of sorted runs, neighbours
/// share a digit, and each step on its counter would wait for the one before.
void for_each_interleaved(std::span<const std::uint32_t> ids, auto visit) {
  constexpr std::size_t ways = 8;
  constexpr std::size_t stretch = 128;
  for (; ids.size() >= ways * stretch; ids = ids.subspan(ways * stretch)) {
    for (std::size_t i = 0; i < stretch; ++i) {
      for (std::size_t way = 0; way < ways; ++way) visit(ids[way * stretch + i]);
    }
  }
  for (const std::uint32_t id : ids) visit(id);
}

/// One pass of a radix sort. Afterwards, `ends[d]` is where the ids with digit `d` end.
template <class Out>
void scatter_ids(std::span<const std::uint32_t> ids, Out* out, std::span<std::uint32_t> ends,
                 bool stable, auto digit_of) {
  std::fill(ends.begin(), ends.end(), 0);
  for_each_interleaved(ids, [=](std::uint32_t id) { ++ends[digit_of(id)]; });
  std::uint32_t total = 0;
  for (std::uint32_t& end : ends) total += std::exchange(end, total);
  const auto place = [=](std::uint32_t id) { out[ends[digit_of(id)]++] = static_cast<Out>(id); };
  if (!stable) return for_each_interleaved(ids, place);
  for (const std::uint32_t id : ids) place(id);
}

inline constexpr std::size_t most_ranked_lows = 16;

/// Sorts at most `most_ranked_lows` values by counting those below each, which takes no branch on a
/// value and is a few vector instructions. It reads that many whatever `count` is. If two values
/// are equal, it changes nothing and gives false.
inline bool sort_by_rank(std::uint16_t* lows, std::size_t count) {
  std::uint16_t values[most_ranked_lows];
  std::memcpy(values, lows, sizeof values);
  std::uint16_t ranks[most_ranked_lows]{};
  for (std::size_t i = 0; i < count; ++i) {
    const std::uint16_t other = lows[i];
    for (std::size_t j = 0; j < most_ranked_lows; ++j)
      ranks[j] = static_cast<std::uint16_t>(ranks[j] + (other < values[j]));
  }
  std::size_t total = 0;
  for (std::size_t i = 0; i < count; ++i) total += ranks[i];
  if (total != count * (count - 1) / 2) return false;
  for (std::size_t i = 0; i < count; ++i) lows[ranks[i]] = values[i];
  return true;
}

/// The bitmap of `ids`, which lie from `min` to `max` and may repeat. It reorders them.
inline Bitmap bitmap_of_list(PodVector<std::uint32_t>& ids, std::uint32_t min, std::uint32_t max,
                             const RowKernels& kernels) {
  std::pmr::memory_resource* const memory = ids.memory();
  const std::uint32_t first_key = min >> 16;
  const std::size_t keys = (max >> 16) - first_key + 1;
  PortableBuilder containers(kernels, memory);
  containers.reserve(std::min(keys, ids.size()), 2 * ids.size());
  PodVector<std::uint16_t> lows(ids.size() + most_ranked_lows, memory);
  std::fill_n(&lows[ids.size()], most_ranked_lows, 0);
  const auto add_distinct = [&](std::size_t key, std::span<const std::uint16_t> ascending) {
    containers.add({static_cast<std::uint16_t>(key), ContainerKind::array,
                    static_cast<std::uint32_t>(ascending.size()), std::as_bytes(ascending)});
  };
  // `count` lows, which ascend if they are `sorted`.
  const auto add = [&](std::size_t key, std::uint16_t* from, std::size_t count, bool sorted) {
    if (!sorted || count > max_array_cardinality)
      return containers.add_unsorted(static_cast<std::uint16_t>(key), {from, count});
    add_distinct(key, {from, std::unique(from, from + count)});
  };

  const bool ascending = std::is_sorted(ids.begin(), ids.end());
  if (ascending || ids.size() < 64 + keys / 8) {
    if (!ascending) std::sort(ids.begin(), ids.end());
    for (std::size_t first = 0, end = 0; first < ids.size(); first = end) {
      for (; end < ids.size() && ids[end] >> 16 == ids[first] >> 16; ++end)
        lows[end] = static_cast<std::uint16_t>(ids[end]);
      add(ids[first] >> 16, &lows[first], end - first, true);
    }
    return containers.to_bitmap();
  }

  // The kernel orders a container at a fixed cost, which a few hundred ids repay. A handful are
  // ranked, and those between are sorted all together.
  const bool by_radix = ids.size() < 256 * keys && ids.size() > 10 * keys;
  if (by_radix) {
    PodVector<std::uint32_t> scratch(ids.size(), memory);
    std::uint32_t ends[256];
    scatter_ids(ids, scratch.data(), ends, /*stable=*/false,
                [](std::uint32_t id) { return id & 0xff; });
    scatter_ids(scratch, ids.data(), ends, /*stable=*/true,
                [](std::uint32_t id) { return id >> 8 & 0xff; });
  }
  PodVector<std::uint32_t> ends(keys, memory);
  scatter_ids(ids, lows.data(), ends, /*stable=*/by_radix,
              [first_key](std::uint32_t id) { return (id >> 16) - first_key; });
  for (std::size_t i = 0, first = 0; i < keys; first = ends[i++]) {
    const std::size_t count = ends[i] - first;
    if (count == 0) continue;
    if (by_radix || count > 4 * most_ranked_lows) {
      add(first_key + i, &lows[first], count, by_radix);
    } else if (count <= most_ranked_lows && sort_by_rank(&lows[first], count)) {
      add_distinct(first_key + i, {&lows[first], count});
    } else {
      std::sort(&lows[first], &lows[first + count]);
      add(first_key + i, &lows[first], count, true);
    }
  }
  return containers.to_bitmap();
}

}  // namespace tarn::inline v1::detail
