#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>

#include <tarn/rows/detail/container_layout.hpp>
#include <tarn/rows/detail/id_lists.hpp>

namespace tarn::inline v1::detail {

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

  /// Knowing their number and their span, it can choose a method before it touches an id.
  void add(const IdLists& lists) {
    if (lists.count() == 0) return;
    if (dense_.empty()) {
      widen(lists.min(), lists.max());
      if (!is_dense(listed_.size() + lists.count())) {
        if (lists.lists().size() > 1) listed_.reserve(listed_.size() + lists.count());
        for (const IdList& some : lists.lists()) listed_.append(some.ids);
        return;
      }
      move_list_to_bits(listed_.size() + lists.count());
    }
    if (dense_.covers(lists.min(), lists.max()))
      return lists.set_bits(dense_.base(), dense_.words(), *kernels_);
    for (const IdList& some : lists.lists()) add(some.ids);
  }

  /// A forecast that about `more` ids will follow, spread like those so far. It saves listing ids
  /// that would end up as bits anyway, or growing the list step by step.
  void expect(std::size_t more) {
    if (listed_.empty() || !dense_.empty()) return;
    if (is_dense(listed_.size() + more)) return move_list_to_bits(listed_.size());
    listed_.reserve(listed_.size() + more + more / 8);
  }

  /// The bits, for a kernel to set directly, if the ids have turned out to be dense.
  std::optional<BitTarget> bits() {
    return dense_.empty() ? std::nullopt : std::optional(dense_.target());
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
    if (!listed_.empty()) add(bitmap_of_list(listed_, min_, max_, *kernels_));
    flush_range();
    return std::move(result_);
  }

 private:
  /// Sorting needs 64 bits an id, so that is the density at which a bitset is smaller.
  static constexpr std::size_t ids_per_dense_container = container_bits / 64;
  static constexpr std::size_t shortest_range = 32;
  static constexpr std::size_t smallest_sample = 256;

  void add_batch(std::span<const std::uint32_t> ids) {
    const auto [min, max, consecutive] = kernels_->summarize(ids.data(), ids.size());
    if (consecutive && (ids.size() >= shortest_range || (min == range_end_ && min != 0))) {
      return add_range(min, max);
    }
    if (dense_.covers(min, max)) return set_bits(ids);
    if (!dense_.empty() && list_strays(ids)) return;
    list(ids, min, max);
    // Starting afresh costs no more than the ids listed since the last time, so it stays linear.
    if (is_dense(listed_.size())) move_list_to_bits(listed_.size());
  }

  /// Whether this many ids would be dense over the span of the listed ones.
  bool is_dense(std::size_t count) const {
    return count >= ((max_ >> 16) - (min_ >> 16) + 1) * ids_per_dense_container;
  }

  /// `sample` ids gave the span.
  void move_list_to_bits(std::size_t sample) {
    flush_dense();
    // The ends of a sample fall short of those to come by about one gap between ids.
    // Ids outside the bits take a slow path, so this allows for a few gaps more.
    const std::uint64_t gap = (max_ - min_) / std::max(sample, smallest_sample);
    const auto margin = static_cast<std::uint32_t>(8 * gap);
    dense_ = DenseBits(min_ - std::min(margin, min_), max_ + std::min(margin, UINT32_MAX - max_),
                       listed_.memory());
    set_bits(listed_);
    listed_ = PodVector<std::uint32_t>(listed_.memory());
  }

  /// If only a few of `ids` lie outside the bitset, lists those and sets the bits of the others.
  bool list_strays(std::span<const std::uint32_t> ids) {
    const auto is_stray = [&](std::uint32_t id) { return !dense_.covers(id, id); };
    if (std::count_if(ids.begin(), ids.end(), is_stray) > std::ssize(ids) / 64) return false;
    for (auto from = ids.begin();;) {
      const auto stray = std::find_if(from, ids.end(), is_stray);
      set_bits({from, stray});
      if (stray == ids.end()) return true;
      list({stray, 1}, *stray, *stray);
      from = stray + 1;
    }
  }

  void widen(std::uint32_t min, std::uint32_t max) {
    min_ = listed_.empty() ? min : std::min(min_, min);
    max_ = listed_.empty() ? max : std::max(max_, max);
  }

  void list(std::span<const std::uint32_t> ids, std::uint32_t min, std::uint32_t max) {
    widen(min, max);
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
