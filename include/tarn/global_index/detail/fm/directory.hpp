#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include <tarn/global_index/detail/fm/format.hpp>

// A partition's directory, big-endian:
//
//   directory    i32 rows, length, rate, levels, symbols, words per block
//                | 256 x i32 symbol of each byte, or -1 | (symbols + 1) x i32 count of lower
//                symbols | levels x (4 x i32 count of lower digits, vector) | vector of sampled
//                marks | sample list | vector of NULLs | vector of row ends
//   vector       i32 length | counts | i32 n, n x (i32 first, i32 length, counts before,
//                counts within, handle)
//   counts       4 x i32 for digits, or an i32 for the ones among bits
//   sample list  i32 length | i32 n, n x (i32 first, i32 length, handle)

namespace tarn::inline v1::detail::fm {

using Counts = std::array<std::uint32_t, 4>;

/// What the blocks of one list hold.
struct Items {
  std::uint32_t per_block;
  std::uint32_t per_word;  ///< 0 for samples, which are bare i32s.
  std::uint32_t counted;   ///< How many of `Counts` are stored.

  constexpr bool are_digits() const { return counted == 4; }
  constexpr bool are_samples() const { return per_word == 0; }

  constexpr std::uint32_t plain_size(std::uint32_t length) const {
    if (are_samples()) return 4 * length;
    const std::uint32_t words = divide_up(length, per_word);
    return 8 + (divide_up(words, words_per_count) + 1) * 4 * counted + 8 * words;
  }
};
inline constexpr Items digit_items{digits_per_block, 32, 4};
inline constexpr Items bit_items{bits_per_block, 64, 1};
inline constexpr Items sample_items{samples_per_block, 0, 0};

struct BlockEntry {
  Handle handle;
  const Items* items;
  std::uint32_t length;
  Counts before;  ///< For digits, with all the level's lower digits.
  Counts within;
};

/// Blocks are numbered through the whole file. Each list is known by its first.
struct Partition {
  struct Level {
    std::uint32_t blocks;
    Counts ends;  ///< Where the position after the last goes, for each digit.
  };

  std::uint64_t first_row;
  std::uint32_t rows;
  std::uint32_t length;  ///< Of the text.
  std::uint32_t sample_rate;
  std::uint32_t level_count = 0;
  std::uint32_t symbol_count = 0;
  std::uint32_t null_count = 0;
  Level levels[max_levels]{};
  std::uint32_t marks = 0;
  std::uint32_t samples = 0;
  std::uint32_t nulls = 0;
  std::uint32_t row_ends = 0;
  std::uint32_t end_block = 0;
  /// For each byte, how many symbols are lower. So it occurs if the next byte has more.
  std::uint16_t symbol_of[257]{};
  /// For each symbol, how many suffixes start with a lower one.
  std::uint32_t suffixes_below[max_symbols + 1]{};
  /// Added to a position after the last level, modulo 2^32, it gives the place among the suffixes.
  std::uint32_t to_suffix[max_symbols]{};

  std::uint32_t first_block() const { return levels[0].blocks; }
};

/// The partitions are consecutive, and there is at least one.
inline RowRange rows_of(std::span<const Partition> partitions) {
  return {partitions.front().first_row, partitions.back().first_row + partitions.back().rows - 1};
}

/// Checks all that a directory says against itself, so that whoever goes by it stays in bounds.
class DirectoryParser {
 public:
  /// The footer has given `partition` its rows, length and rate. Blocks must lie in `data`.
  DirectoryParser(Bytes directory, Extent data, Partition& partition, PodVector<BlockEntry>& blocks)
      : in_(directory, "the directory of an fm partition"),
        data_(data),
        partition_(partition),
        blocks_(blocks) {}

  Status parse() && {
    Partition& out = partition_;
    TARN_CHECK(parse_head());
    TARN_CHECK(parse_alphabet());
    for (std::uint32_t level = 0; level < out.level_count; ++level) {
      TARN_TRY(Fields in, take(16));
      const Counts lower{in.u32(), in.u32(), in.u32(), in.u32()};
      out.levels[level].blocks = next_block();
      TARN_TRY(const Counts ends, parse_list(digit_items, out.length, lower));
      if (lower != Counts{0, ends[0], ends[1], ends[2]}) return in_.fault("digits out of place");
      out.levels[level].ends = ends;
    }
    const std::uint32_t sample_count = divide_up(out.length, out.sample_rate);
    out.marks = next_block();
    TARN_TRY(const Counts marked, parse_list(bit_items, out.length));
    out.samples = next_block();
    TARN_CHECK(parse_list(sample_items, sample_count));
    out.nulls = next_block();
    TARN_TRY(const Counts nulls, parse_list(bit_items, out.rows));
    out.null_count = nulls[0];
    out.row_ends = next_block();
    TARN_TRY(const Counts ended, parse_list(bit_items, out.length));
    out.end_block = next_block();
    if (marked[0] != sample_count)
      return in_.fault(marked[0], " marks for ", sample_count, " samples");
    if (ended[0] != out.rows) return in_.fault(ended[0], " row ends for ", out.rows, " rows");
    return in_.expect_end();
  }

 private:
  std::uint32_t next_block() const { return static_cast<std::uint32_t>(blocks_.size()); }

  Result<Fields> take(std::uint64_t size) {
    TARN_TRY(const Bytes bytes, in_.take(size));
    return Fields(bytes);
  }

  Status parse_head() {
    Partition& out = partition_;
    TARN_TRY(Fields in, take(24));
    if (in.u32() != out.rows || in.u32() != out.length || in.u32() != out.sample_rate)
      return in_.fault("other sizes than its footer");
    if (out.length > INT32_MAX || out.length <= out.rows)
      return in_.fault("a text of ", out.length, " symbols for ", out.rows, " rows");
    if (!std::has_single_bit(out.sample_rate) || out.sample_rate > max_sample_rate)
      return in_.fault("a sample rate of ", out.sample_rate);
    out.level_count = in.u32();
    out.symbol_count = in.u32();
    if (out.symbol_count < first_byte_symbol || out.symbol_count > max_symbols ||
        out.level_count != levels_for(out.symbol_count)) {
      return in_.fault(out.level_count, " levels for ", out.symbol_count, " symbols");
    }
    if (const std::uint32_t words = in.u32(); words != words_per_block)
      return unsupported("an fm index with blocks of ", words, " words is not supported");
    return {};
  }

  Status parse_alphabet() {
    Partition& out = partition_;
    TARN_TRY(Fields in, take(std::uint64_t{4} * (256 + out.symbol_count + 1)));
    std::uint16_t next = first_byte_symbol;
    for (std::size_t byte = 0; byte < 256; ++byte) {
      out.symbol_of[byte] = next;
      const std::uint32_t symbol = in.u32();
      if (symbol != UINT32_MAX && symbol != next++) return in_.fault("symbols out of order");
    }
    out.symbol_of[256] = next;
    std::uint32_t* const below = out.suffixes_below;
    for (std::uint32_t symbol = 0; symbol <= out.symbol_count; ++symbol) below[symbol] = in.u32();
    if (next != out.symbol_count || below[text_end] != 0 || below[row_end] != 1 ||
        below[first_byte_symbol] != out.rows + 1 || below[next] != out.length ||
        !std::is_sorted(below, below + next + 1)) {
      return in_.fault("counts of symbols that do not fit its text");
    }
    // Each level sorts stably by its digit, so the last leaves symbols ordered by reversed digits.
    std::uint32_t start = 0;
    for (std::uint32_t reversed = 0; reversed < 1U << 2 * out.level_count; ++reversed) {
      std::uint32_t symbol = 0;
      for (std::uint32_t i = 0; i < out.level_count; ++i)
        symbol = symbol << 2 | (reversed >> 2 * i & 3);
      if (symbol >= out.symbol_count) continue;
      out.to_suffix[symbol] = below[symbol] - start;
      start += below[symbol + 1] - below[symbol];
    }
    return {};
  }

  /// Returns the list's counts, added to `lower`.
  Result<Counts> parse_list(const Items& items, std::uint32_t length, const Counts& lower = {}) {
    const std::uint32_t count = divide_up(length, items.per_block);
    const std::uint64_t entry_size = 8 + 8 * items.counted + handle_size;
    TARN_TRY(Fields in, take(8 + 4 * items.counted + count * entry_size));
    const auto counts = [&] {
      Counts read{};
      for (std::uint32_t i = 0; i < items.counted; ++i) read[i] = in.u32();
      return read;
    };
    bool fits = in.u32() == length;
    const Counts total = counts();
    fits &= in.u32() == count;
    Counts seen{};
    Counts next = lower;
    for (std::uint32_t first = 0; first < length && fits; first += items.per_block) {
      BlockEntry block{{}, &items, std::min(items.per_block, length - first), next, {}};
      fits = in.u32() == first && in.u32() == block.length && counts() == seen;
      block.within = counts();
      block.handle = Handle::read(in);
      std::uint64_t sum = 0;
      for (std::size_t i = 0; i < seen.size(); ++i) {
        sum += block.within[i];
        seen[i] += block.within[i];
        next[i] += block.within[i];
      }
      fits &= (items.are_digits() ? sum == block.length : sum <= block.length) &&
              block.handle.is_plausible(data_) &&
              block.handle.plain_size == items.plain_size(block.length);
      blocks_.push_back(block);
    }
    if (!fits || seen != total) return in_.fault("a list of blocks that does not add up");
    return next;
  }

  ByteReader in_;
  Extent data_;
  Partition& partition_;
  PodVector<BlockEntry>& blocks_;
};

}  // namespace tarn::inline v1::detail::fm
