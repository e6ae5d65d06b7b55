#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <utility>

#include <tarn/rows/bitmap.hpp>
#include <tarn/rows/portable_writer.hpp>

// CRoaring inserts an id by searching for its container and then its place, which costs about
// 100 ns when ids are shuffled. These classes lay out whole containers themselves, as portable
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

/// Sorts ids that lie from `min` to `max`, by radix with digits as wide as their number repays.
inline void sort_ids(PodVector<std::uint32_t>& ids, std::uint32_t min, std::uint32_t max) {
  if (std::is_sorted(ids.begin(), ids.end())) return;
  if (ids.size() <= 48) return std::sort(ids.begin(), ids.end());
  const auto bits = static_cast<unsigned>(std::bit_width(max - min));
  const unsigned widest = ids.size() < 4096 ? 8 : 12;
  const unsigned passes = (bits + widest - 1) / widest;
  const unsigned width = (bits + passes - 1) / passes;
  const std::uint32_t mask = (1U << width) - 1;

  PodVector<std::uint32_t> sorted(ids.size(), ids.memory());
  PodVector<std::uint32_t> starts(mask + 1, ids.memory());
  for (unsigned shift = 0; shift < bits; shift += width) {
    std::fill(starts.begin(), starts.end(), 0);
    for (const std::uint32_t id : ids) ++starts[(id - min) >> shift & mask];
    std::uint32_t total = 0;
    for (std::uint32_t& start : starts) total += std::exchange(start, total);
    for (const std::uint32_t id : ids) sorted[starts[(id - min) >> shift & mask]++] = id;
    ids.swap(sorted);
  }
}

/// `ids` ascend, and may repeat.
inline Bitmap bitmap_of_sorted(std::span<const std::uint32_t> ids,
                               std::pmr::memory_resource* memory) {
  const std::size_t most =
      std::min<std::size_t>(ids.size(), (ids.back() >> 16) - (ids[0] >> 16) + 1);
  const std::size_t room = portable_header_size(most, false);
  PodVector<std::byte> bytes(room + 2 * ids.size() + 2, memory);
  PodVector<ContainerHeader> headers(memory);
  headers.reserve(most);
  std::byte* end = bytes.data() + room;
  for (std::size_t i = 0; i < ids.size();) {
    const std::size_t first = i;
    const std::uint32_t key = ids[i] >> 16;
    std::uint32_t cardinality = 0;
    for (std::uint32_t previous = ~ids[i]; i < ids.size() && ids[i] >> 16 == key;
         previous = ids[i++]) {
      store_le(end + 2 * cardinality, static_cast<std::uint16_t>(ids[i]));
      cardinality += ids[i] != previous ? 1U : 0U;
    }
    const std::uint32_t size = 2 * std::min(cardinality, max_array_cardinality);
    if (cardinality > max_array_cardinality) {
      std::memset(end, 0, size);
      for (std::size_t k = first; k < i; ++k)
        end[(ids[k] & 0xffff) / 8] |= std::byte{1} << (ids[k] % 8);
    }
    headers.push_back({static_cast<std::uint16_t>(key), false, cardinality, size});
    end += size;
  }
  std::byte* const header = bytes.data() + room - portable_header_size(headers.size(), false);
  store_portable_header(header, headers);
  return load_bitmap({header, end});
}

/// Collects 32-bit ids in any order, and picks a method for each batch: consecutive ids extend a
/// range, ids that are dense enough set bits, and the rest wait in a list to be sorted. It moves to
/// bits only once they take less memory than sorting would.
class BitmapBuilder {
 public:
  BitmapBuilder(const RowKernels& kernels, std::pmr::memory_resource* memory)
      : kernels_(&kernels), listed_(memory), dense_(memory) {}

  void add(std::span<const std::uint32_t> ids) {
    constexpr std::size_t batch = 1024;  // still in the first-level cache on the second pass
    for (std::size_t at = 0; at < ids.size(); at += batch) {
      add_batch(ids.subspan(at, std::min(batch, ids.size() - at)));
    }
  }

  void add_range(std::uint32_t first, std::uint32_t last) {
    if (first != range_end_) {
      flush_range();
      range_start_ = first;
    }
    range_end_ = std::uint64_t{last} + 1;
  }

  void add(Bitmap bitmap) {
    if (result_) {
      roaring_bitmap_or_inplace(result_.get(), bitmap.get());
    } else {
      result_ = std::move(bitmap);
    }
  }

  /// `bitmap` must be valid. A few ids cost less to add singly than as containers of their own.
  void add(const PortableView& bitmap) {
    constexpr std::size_t few = 2048;
    bool sparse = bitmap.bytes().size() <= 2 * few;
    bitmap.for_each_container(
        [&](const Container& c) { sparse &= c.kind == ContainerKind::array; });
    if (!sparse) return add(load_bitmap(bitmap.bytes()));
    std::uint32_t ids[few];
    std::size_t count = 0;
    bitmap.for_each_container([&](const Container& c) {
      for (std::size_t i = 0; i < c.cardinality; ++i)
        ids[count++] = std::uint32_t{c.key} << 16 | c.u16(i);
    });
    add({ids, count});
  }

  /// Null if nothing was added.
  Bitmap finish() && {
    flush_dense();
    if (!listed_.empty()) {
      sort_ids(listed_, min_, max_);
      add(bitmap_of_sorted(listed_, listed_.memory()));
    }
    flush_range();
    return std::move(result_);
  }

 private:
  /// Sorting needs 64 bits an id, so that is the density at which a bitset is smaller.
  static constexpr std::size_t ids_per_dense_container = container_bits / 64;
  static constexpr std::size_t shortest_range = 32;

  void add_batch(std::span<const std::uint32_t> ids) {
    const auto [min, max, consecutive] = kernels_->summarize(ids.data(), ids.size());
    if (consecutive && (ids.size() >= shortest_range || (min == range_end_ && min != 0))) {
      return add_range(min, max);
    }
    if (dense_.covers(min, max)) return set_bits(ids);
    if (!dense_.empty() && list_strays(ids)) return;
    list(ids, min, max);
    if (listed_.size() < ((max_ >> 16) - (min_ >> 16) + 1) * ids_per_dense_container) return;
    // Starting afresh costs no more than the ids listed since the last time, so it stays linear.
    flush_dense();
    dense_ = DenseBits(min_, max_, listed_.memory());
    set_bits(listed_);
    listed_ = PodVector<std::uint32_t>(listed_.memory());
  }

  /// If only a few of `ids` lie outside the bitset, lists those and sets the bits of the others.
  bool list_strays(std::span<const std::uint32_t> ids) {
    const auto is_stray = [&](std::uint32_t id) { return !dense_.covers(id, id); };
    if (std::count_if(ids.begin(), ids.end(), is_stray) > std::ssize(ids) / 64) return false;
    for (const std::uint32_t& id : ids) is_stray(id) ? list({&id, 1}, id, id) : set_bits({&id, 1});
    return true;
  }

  void list(std::span<const std::uint32_t> ids, std::uint32_t min, std::uint32_t max) {
    min_ = listed_.empty() ? min : std::min(min_, min);
    max_ = listed_.empty() ? max : std::max(max_, max);
    listed_.append(ids);
  }

  void set_bits(std::span<const std::uint32_t> ids) {
    kernels_->set_bits(ids.data(), ids.size(), dense_.base(), dense_.words());
  }

  void flush_dense() {
    if (dense_.empty()) return;
    add(std::exchange(dense_, DenseBits(listed_.memory())).to_bitmap(*kernels_));
  }

  void flush_range() {
    if (range_start_ == range_end_) return;
    if (!result_) result_ = new_bitmap();
    roaring_bitmap_add_range_closed(result_.get(), static_cast<std::uint32_t>(range_start_),
                                    static_cast<std::uint32_t>(range_end_ - 1));
  }

  const RowKernels* kernels_;
  PodVector<std::uint32_t> listed_;
  std::uint32_t min_ = 0;  // of the listed ids
  std::uint32_t max_ = 0;
  DenseBits dense_;
  std::uint64_t range_start_ = 0;
  std::uint64_t range_end_ = 0;  // exclusive
  Bitmap result_;
};

}  // namespace tarn::inline v1::detail
