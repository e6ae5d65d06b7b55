#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include <tarn/global_index/detail/fm/directory.hpp>

// A rank is how many items of one value come before a position. A stored block, big-endian:
//
//   i32 words | i32 n, n x counts within the block, before every 64th word and then in all | u64...
//
// Items fill a word from its low end. In that form a rank would count through up to 64 words, so a
// block is loaded into cells of two words with counts of their own, and a rank is one popcount.

namespace tarn::inline v1::detail::fm {

inline constexpr std::uint64_t even_bits = 0x5555'5555'5555'5555;

/// Compilers make this one instruction where their flags allow. Where not, GCC's `std::popcount`
/// is a call.
[[gnu::always_inline]] inline std::uint32_t count_ones(std::uint64_t word) {
  word -= word >> 1 & even_bits;
  word = (word & 0x3333'3333'3333'3333) + (word >> 2 & 0x3333'3333'3333'3333);
  word = (word + (word >> 4)) & 0x0f0f'0f0f'0f0f'0f0f;
  return static_cast<std::uint32_t>(word * 0x0101'0101'0101'0101 >> 56);
}

/// Of 64 digits, the low bits in one word and the high bits in the other, with the first 32 digits
/// at the even places. Or else 128 bits, as they were stored.
struct Cell {
  std::uint64_t words[2];
  std::uint16_t before[4];  ///< Since the start of its group: of each digit, or for each word.
};
inline constexpr std::uint32_t cells_per_group = words_per_count / 2;

/// For each of a cell's digits, the places of those before it.
inline constexpr auto places_before = [] {
  std::array<std::uint64_t, 64> masks{};
  for (std::size_t i = 1; i < 64; ++i)
    masks[i] = masks[i - 1] | std::uint64_t{1} << ((i - 1) % 32 * 2 + (i - 1) / 32);
  return masks;
}();

/// Two stored words of digits, or of bits, as a cell holds them. Adds their items to `counts`,
/// where the padding after the last digit passes for zeros.
[[gnu::always_inline]] inline Cell make_cell(bool of_digits, std::uint64_t first,
                                             std::uint64_t second, Counts& counts) {
  const auto narrow = [](std::uint32_t count) { return static_cast<std::uint16_t>(count); };
  if (!of_digits) {
    const std::uint32_t start = counts[0];
    const std::uint32_t middle = start + count_ones(first);
    counts[0] = middle + count_ones(second);
    return {{first, second}, {narrow(start), narrow(middle), 0, 0}};
  }
  const std::uint64_t low = (first & even_bits) | (second & even_bits) << 1;
  const std::uint64_t high = (first >> 1 & even_bits) | (second & ~even_bits);
  const Cell cell{{low, high},
                  {narrow(counts[0]), narrow(counts[1]), narrow(counts[2]), narrow(counts[3])}};
  const std::uint32_t threes = count_ones(low & high);
  const std::uint32_t ones = count_ones(low) - threes;
  const std::uint32_t twos = count_ones(high) - threes;
  counts = {counts[0] + 64 - ones - twos - threes, counts[1] + ones, counts[2] + twos,
            counts[3] + threes};
  return cell;
}

/// Calls `visit(i, cell)` for each two of `length` items' words, which `word(i)` gives, and
/// `start(group, counts)` with the counts before each group, and last with those of the block.
[[gnu::always_inline]] inline void count_cells(const Items& items, std::uint32_t length,
                                               const auto& word, const auto& start,
                                               const auto& visit) {
  const bool of_digits = items.are_digits();
  const std::uint32_t words = divide_up(length, items.per_word);
  const std::uint32_t groups = divide_up(words, words_per_count);
  Counts total{};
  for (std::uint32_t group = 0; group < groups; ++group) {
    start(group, total);
    Counts counts{};
    const std::uint32_t end = std::min(words, (group + 1) * words_per_count);
    for (std::uint32_t i = group * words_per_count; i < end; i += 2)
      visit(i / 2, make_cell(of_digits, word(i), i + 1 < end ? word(i + 1) : 0, counts));
    for (std::size_t i = 0; i < total.size(); ++i) total[i] += counts[i];
  }
  if (of_digits) total[0] = length - total[1] - total[2] - total[3];
  start(groups, total);
}

/// A view of a loaded block: the counts before each group, and then the cells. Positions and ranks
/// are those of the whole list.
class RankBlock {
 public:
  explicit RankBlock(const std::byte* loaded) : loaded_(loaded) {}

  static std::size_t loaded_size(const BlockEntry& entry) {
    return cells_offset + divide_up(entry.length, 2 * entry.items->per_word) * sizeof(Cell);
  }

  /// `plain` has the size that the entry's length calls for. Its items are counted anew, so no rank
  /// can pass those that the directory states.
  static Status load(const BlockEntry& entry, Bytes plain, std::byte* loaded) {
    const Items& items = *entry.items;
    const std::uint32_t words = divide_up(entry.length, items.per_word);
    const std::uint32_t groups = divide_up(words, words_per_count);
    const std::byte* const stored = plain.last(std::size_t{8} * words).data();
    const auto word = [stored](std::size_t i) { return load_be<std::uint64_t>(stored + 8 * i); };
    const std::uint32_t last_bits = entry.length % items.per_word * (64 / items.per_word);
    Fields in(plain);
    bool fits = in.u32() == words && in.u32() == groups + 1 &&
                (last_bits == 0 || word(words - 1) >> last_bits == 0);
    auto* const starts = reinterpret_cast<Counts*>(loaded);
    auto* const cells = reinterpret_cast<Cell*>(loaded + cells_offset);
    const auto start = [&](std::uint32_t group, const Counts& counts) {
      for (std::uint32_t i = 0; i < items.counted; ++i) {
        fits &= in.u32() == counts[i] && (group < groups || counts[i] == entry.within[i]);
        if (group < groups) starts[group][i] = entry.before[i] + counts[i];
      }
    };
    count_cells(items, entry.length, word, start,
                [cells](std::uint32_t i, const Cell& cell) { cells[i] = cell; });
    if (fits) return {};
    return corrupt("a block of the fm index does not have the items that its counts state")
        .at(entry.handle.stored.offset);
  }

  const Cell& digit_cell(std::uint32_t at) const { return cell(at % digits_per_block / 64); }
  const Cell& bit_cell(std::uint32_t at) const { return cell(at % bits_per_block / 128); }

  std::uint32_t digit(std::uint32_t at) const {
    const Cell& own = digit_cell(at);
    const std::uint32_t place = at % 32 * 2 + at / 32 % 2;
    return static_cast<std::uint32_t>((own.words[0] >> place & 1) | (own.words[1] >> place & 1)
                                                                        << 1);
  }

  /// Where a position goes when the level is sorted stably by its digits, were its digit `value`.
  std::uint32_t descend(std::uint32_t at, std::uint32_t value) const {
    const Cell& own = digit_cell(at);
    const std::uint64_t equal = (own.words[0] ^ (std::uint64_t{value & 1} - 1)) &
                                (own.words[1] ^ (std::uint64_t{value >> 1} - 1));
    return start_of(at % digits_per_block / 64)[value] + own.before[value] +
           count_ones(equal & places_before[at % 64]);
  }

  bool bit(std::uint32_t at) const { return (bit_cell(at).words[at / 64 % 2] >> at % 64 & 1) != 0; }

  std::uint32_t ones_before(std::uint32_t at) const {
    const Cell& own = bit_cell(at);
    const std::uint32_t half = at / 64 % 2;
    return start_of(at % bits_per_block / 128)[0] + own.before[half] +
           count_ones(own.words[half] & ((std::uint64_t{1} << at % 64) - 1));
  }

 private:
  static constexpr std::size_t cells_offset = words_per_block / words_per_count * sizeof(Counts);

  const Cell& cell(std::uint32_t number) const {
    return reinterpret_cast<const Cell*>(loaded_ + cells_offset)[number];
  }
  const Counts& start_of(std::uint32_t cell_number) const {
    return reinterpret_cast<const Counts*>(loaded_)[cell_number / cells_per_group];
  }

  const std::byte* loaded_;
};

}  // namespace tarn::inline v1::detail::fm
