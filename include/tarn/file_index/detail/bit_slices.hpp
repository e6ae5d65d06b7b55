#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <tarn/file_index/detail/stored_bitmaps.hpp>
#include <tarn/io/buffer.hpp>
#include <tarn/simd/detail/slice_kernels.hpp>

// `range-bitmap` and `bsi` store a number for each row as slices: slice i is the bitmap of the rows
// whose number has bit i set. One more bitmap holds the rows that have a number at all.

namespace tarn::inline v1::detail::file_index {

/// The numbers are Java's, and never negative.
inline constexpr std::size_t most_slices = 63;

/// A stored bitmap that has been checked, in place.
class Slice {
 public:
  /// Takes one bitmap from `in`, which reads `owner`. The slice lives in `memory`.
  static Result<Slice> read(ByteReader& in, const Buffer& owner, std::uint32_t row_count,
                            const Context& context, std::pmr::memory_resource* memory) {
    TARN_TRY(const PortableView view, read_rows(in, row_count, context));
    Slice slice({view.bytes(), owner.owner}, memory);
    slice.containers_.reserve(view.container_count());
    view.for_each_container([&](const Container& next) { slice.containers_.push_back(next); });
    return slice;
  }

  std::span<const Container> containers() const { return containers_; }
  RowSet rows() const { return to_rows(load_bitmap(bytes_.bytes)); }

  /// Null if the slice has no row there.
  const Container* find(std::uint16_t key) const {
    if (key < containers_.size() && containers_[key].key == key) return &containers_[key];
    const Container* found = std::partition_point(containers_.begin(), containers_.end(),
                                                  [&](const Container& c) { return c.key < key; });
    return found != containers_.end() && found->key == key ? found : nullptr;
  }

 private:
  Slice(Buffer bytes, std::pmr::memory_resource* memory)
      : bytes_(std::move(bytes)), containers_(memory) {}

  Buffer bytes_;
  PodVector<Container> containers_;
};

/// The lowest bit first.
using Slices = std::span<const Slice* const>;

/// Both inclusive.
struct NumberRange {
  std::uint64_t first;
  std::uint64_t last;
};

constexpr std::uint64_t low_bits(std::size_t count) { return (std::uint64_t{1} << count) - 1; }

/// How many of the lowest slices cannot change whether a number is in `ranges`.
inline std::size_t idle_slices(std::span<const NumberRange> ranges, std::size_t slice_count) {
  std::uint64_t edges = std::uint64_t{1} << slice_count;
  for (const NumberRange& range : ranges) edges |= range.first | ~range.last;
  return static_cast<std::size_t>(std::countr_zero(edges));
}

/// Finds the rows whose numbers lie in some ranges, one container at a time.
class SliceSelector {
 public:
  /// `ranges` ascend, are apart, and fit the slices.
  SliceSelector(Slices slices, std::span<const NumberRange> ranges, const Context& context)
      : slices_(slices),
        ranges_(ranges),
        kernels_(slice_kernels_of(context)),
        out_(context),
        scratch_((slices.size() + 1) * container_words, context.memory),
        marks_(context.memory) {}

  RowSet select(const Slice& present) && {
    constexpr std::size_t reserved = 256;  // beyond that, let the result show that it is large
    const std::size_t containers = std::min(present.containers().size(), reserved);
    out_.reserve(containers, containers * container_bytes);
    for (const Container& container : present.containers()) select_in(container);
    return to_rows(out_);
  }

 private:
  /// More ranges than this cost more than looking up each row's number.
  static constexpr std::size_t most_passes = 64;
  static constexpr std::size_t most_mark_bits = 20;

  void select_in(const Container& present) {
    // High slices that hold all of the rows or none bound the numbers without being read. That
    // settles most containers of a sorted column.
    std::size_t count = slices_.size();
    std::uint64_t least = 0;
    for (; count > 0; --count) {
      const Container* top = slices_[count - 1]->find(present.key);
      if (top && top->cardinality != present.cardinality) break;
      if (top) least |= std::uint64_t{1} << (count - 1);
    }
    const std::uint64_t most = least | low_bits(count);
    const auto from = std::partition_point(ranges_.begin(), ranges_.end(),
                                           [&](NumberRange r) { return r.last < least; });
    const auto to =
        std::partition_point(from, ranges_.end(), [&](NumberRange r) { return r.first <= most; });
    if (from == to) return;
    if (from->first <= least && from->last >= most) return out_.add(present);

    const std::size_t words = (last_in(present) / 64 / slice_tile_words + 1) * slice_tile_words;
    const auto room = [&](std::size_t i) { return &scratch_[i * container_words]; };
    std::array<const std::byte*, most_slices> bits;
    for (std::size_t i = 0; i < count; ++i) {
      bits[i] = bits_of(slices_[i]->find(present.key), room(i), words);
    }
    const bool full = present.cardinality == container_bits;
    const SliceBatch batch{bits.data(), static_cast<unsigned>(count),
                           full ? nullptr : bits_of(&present, room(count), words), words};
    std::byte* const matches = out_.begin_bits();
    std::fill(matches + 8 * words, matches + container_bytes, std::byte{0});
    if (const std::span ranges(from, to); ranges.size() > most_passes) {
      look_up(batch, least, matches);
    } else {
      for (const NumberRange& range : ranges) {
        kernels_.select_range(batch, std::max(range.first, least) - least,
                              std::min(range.last, most) - least, &range != ranges.data(), matches);
      }
    }
    out_.end_bits(present.key);
  }

  /// Puts each row's number together again. A table of its high bits answers for most rows, and
  /// for all of them if those are all of its bits.
  void look_up(const SliceBatch& batch, std::uint64_t least, std::byte* matches) {
    const std::size_t shift = slices_.size() - std::min(slices_.size(), most_mark_bits);
    if (marks_.empty()) {
      marks_.zeros(low_bits(slices_.size() - shift) / 8 + 1);
      for (const auto [first, last] : ranges_) {
        set_bit_range(marks_.data(), first >> shift, last >> shift);
      }
    }
    for (std::size_t word = 0; word < batch.words; ++word) {
      const auto present =
          batch.present ? load_le<std::uint64_t>(batch.present + 8 * word) : UINT64_MAX;
      store_le(matches + 8 * word, std::uint64_t{0});
      if (present == 0) continue;
      std::uint64_t numbers[64]{};
      for (unsigned i = 0; i < batch.count; ++i) {
        numbers[i] = load_le<std::uint64_t>(batch.slices[i] + 8 * word);
      }
      kernels_.transpose(numbers);
      std::uint64_t found = 0;
      for (unsigned row = 0; row < 64; ++row) {
        const std::uint64_t mark = (least | numbers[row]) >> shift;
        found |= (std::to_integer<std::uint64_t>(marks_[mark / 8]) >> (mark % 8) & 1) << row;
      }
      found &= present;
      for (std::uint64_t rest = shift == 0 ? 0 : found; rest != 0; rest &= rest - 1) {
        const int row = std::countr_zero(rest);
        if (!contains(least | numbers[row])) found ^= std::uint64_t{1} << row;
      }
      store_le(matches + 8 * word, found);
    }
  }

  bool contains(std::uint64_t number) const {
    const auto found = std::partition_point(ranges_.begin(), ranges_.end(),
                                            [&](NumberRange r) { return r.last < number; });
    return found != ranges_.end() && found->first <= number;
  }

  Slices slices_;
  std::span<const NumberRange> ranges_;
  const SliceKernels& kernels_;
  PortableBuilder out_;
  PodVector<std::uint64_t> scratch_;  // for the containers that are not bitsets
  ByteWriter marks_;
};

/// The rows of `present` whose numbers lie in `ranges`, which ascend, are apart and fit the slices.
/// It does not touch the `idle_slices`, which may be null.
inline RowSet select_numbers(const Slice& present, Slices slices, std::vector<NumberRange> ranges,
                             const Context& context) {
  if (ranges.empty()) return {};
  const std::size_t idle = idle_slices(ranges, slices.size());
  if (idle == slices.size()) return present.rows();
  for (NumberRange& range : ranges) range = {range.first >> idle, range.last >> idle};
  return SliceSelector(slices.subspan(idle), ranges, context).select(present);
}

}  // namespace tarn::inline v1::detail::file_index
