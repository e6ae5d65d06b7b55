#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include <tarn/global_index/detail/fm/band_blocks.hpp>
#include <tarn/global_index/detail/fm/plan.hpp>

// The two walks over a partition. Both go from a suffix's place to that of the suffix one symbol
// longer, by a rank in each level. Each rank waits for the one before, so many walks go in step: a
// round asks for all their blocks at once, and their cache misses overlap.

namespace tarn::inline v1::detail::fm {

inline Error levels_disagree() {
  return corrupt("the levels of the fm index do not spell the text that its directory describes");
}

/// The suffixes that one search has found in one partition: from `ends[0]` up to `ends[1]`.
struct Interval {
  static constexpr std::uint32_t no_symbol = UINT32_MAX;

  const Partition* partition;
  std::uint32_t search;
  std::uint32_t ends[2];
  std::uint32_t symbols[2];  ///< What each end is being extended by.

  std::uint32_t size() const { return ends[1] - ends[0]; }
};

/// Makes every search in every partition of a band, from the last byte of its text to the first.
class BackwardSearch {
 public:
  BackwardSearch(std::span<const Search> searches, BandBlocks& blocks, const Context& context)
      : searches_(searches), blocks_(blocks), open_(context.memory), found_(context.memory) {}

  /// An interval for each search and, within that, for each partition. Many are empty.
  Result<PodVector<Interval>> run(std::span<const Partition> partitions) && {
    std::size_t most_steps = 0;
    for (std::uint32_t i = 0; i < searches_.size(); ++i) {
      most_steps = std::max(most_steps, searches_[i].steps());
      for (const Partition& partition : partitions) {
        open_.push_back(start(i, partition));
        found_.push_back({&partition, i, {0, 0}, {}});
      }
    }
    for (const Partition& partition : partitions)
      level_count_ = std::max(level_count_, partition.level_count);
    blocks_.expect(most_steps * level_count_, partitions.front().first_block(),
                   partitions.back().end_block);
    for (std::size_t step = 0; choose_symbols(step, partitions); ++step) TARN_CHECK(extend());
    return std::move(found_);
  }

 private:
  /// Before any byte. Only the lowest suffix, the end of the text, starts no row and lies in none.
  Interval start(std::uint32_t search, const Partition& partition) const {
    const Search::Takes takes = searches_[search].takes;
    const std::uint32_t end = takes == Search::Takes::all    ? partition.length
                              : takes == Search::Takes::none ? 1
                                                             : 1 + partition.rows;
    return {&partition, search, {1, end}, {}};
  }

  /// Sets aside the intervals that are finished, and returns whether any other is left.
  bool choose_symbols(std::size_t step, std::span<const Partition> partitions) {
    std::size_t kept = 0;
    for (Interval interval : open_) {
      const Search& search = searches_[interval.search];
      const bool is_empty = interval.ends[0] >= interval.ends[1];
      // Ends that have met stay together if the same symbols follow.
      if (is_empty && (step >= search.length() || search.texts[0].data() == search.texts[1].data()))
        continue;
      if (step == search.steps()) {
        const auto place = static_cast<std::size_t>(interval.partition - partitions.data());
        found_[interval.search * partitions.size() + place] = interval;
        continue;
      }
      for (std::size_t side = 0; side < 2; ++side) choose_symbol(search, step, side, interval);
      open_[kept++] = interval;
    }
    open_.resize(kept);
    return kept != 0;
  }

  static void choose_symbol(const Search& search, std::size_t step, std::size_t side,
                            Interval& interval) {
    std::uint32_t& symbol = interval.symbols[side];
    symbol = step == search.length() ? search.lead : Interval::no_symbol;
    const std::size_t place = search.length() - 1 - step;
    if (step == search.length() || place >= search.texts[side].size()) return;
    const Partition& partition = *interval.partition;
    const std::uint16_t* own =
        &partition.symbol_of[static_cast<std::uint8_t>(search.texts[side][place])];
    if (own[0] != own[1]) {
      symbol = own[0];
    } else {
      interval.ends[side] = partition.suffixes_below[own[0]];  // a byte that never occurs
    }
  }

  /// Calls `visit(partition, end, symbol)` for the ends that pass through a level.
  void for_each_end(std::uint32_t level, const auto& visit) {
    for (Interval& interval : open_) {
      if (level >= interval.partition->level_count) continue;
      for (std::size_t side = 0; side < 2; ++side) {
        if (interval.symbols[side] != Interval::no_symbol)
          visit(*interval.partition, interval.ends[side], interval.symbols[side]);
      }
    }
  }

  Status extend() {
    for (std::uint32_t level = 0; level < level_count_; ++level) {
      for_each_end(level, [&](const Partition& partition, std::uint32_t at, std::uint32_t) {
        if (at != partition.length)
          blocks_.want(partition.levels[level].blocks + at / digits_per_block);
      });
      TARN_CHECK(blocks_.load());
      for_each_end(level, [&](const Partition& partition, std::uint32_t& at, std::uint32_t symbol) {
        const Partition::Level& own = partition.levels[level];
        const std::uint32_t digit = symbol >> 2 * (partition.level_count - 1 - level) & 3;
        at = at == partition.length
                 ? own.ends[digit]
                 : blocks_.ranks(own.blocks + at / digits_per_block).descend(at, digit);
      });
    }
    bool fits = true;
    for_each_end(0, [&](const Partition& partition, std::uint32_t& at, std::uint32_t symbol) {
      at += partition.to_suffix[symbol];
      fits &= at >= partition.suffixes_below[symbol] && at <= partition.suffixes_below[symbol + 1];
    });
    return fits ? Status() : levels_disagree();
  }

  std::span<const Search> searches_;
  BandBlocks& blocks_;
  PodVector<Interval> open_;
  PodVector<Interval> found_;
  std::uint32_t level_count_ = 0;
};

/// Finds the rows in which suffixes of one partition start. Each walks towards the start of the
/// text until it meets a position that was sampled, which takes fewer steps than the sample rate.
class Locator {
 public:
  static constexpr std::size_t batch_size = 2048;  ///< Their state stays in the nearest caches.

  /// The ranks that one occurrence takes, on average.
  static std::uint64_t ranks_for_each(const Partition& partition) {
    return (partition.sample_rate - 1) * (partition.level_count + 1) / 2 + 3;
  }

  Locator(BandBlocks& blocks, const Context& context)
      : blocks_(blocks), walking_(context.memory), arrived_(context.memory) {}

  std::size_t size() const { return walking_.size(); }
  void add(std::uint32_t suffix) { walking_.push_back({suffix, 0}); }

  /// Appends the ids of their rows or, if `takes_next`, of the rows after those.
  Status locate(const Partition& partition, bool takes_next, PodVector<std::uint64_t>& ids) {
    blocks_.expect(ranks_for_each(partition) * std::min<std::size_t>(size(), 2),
                   partition.first_block(), partition.end_block);
    arrived_.clear();
    for (std::uint32_t steps = 0;; ++steps) {
      TARN_CHECK(set_aside_sampled(partition, steps));
      if (walking_.empty()) break;
      if (steps + 1 == partition.sample_rate) return levels_disagree();
      TARN_CHECK(step_back(partition));
    }
    TARN_CHECK(load(arrived_, partition.samples, samples_per_block));
    for (Walker& walker : arrived_) {
      const std::byte* samples = blocks_.bytes(partition.samples + walker.at / samples_per_block);
      const std::uint64_t sample =
          load_be<std::uint32_t>(samples + std::size_t{4} * (walker.at % samples_per_block));
      if (sample + walker.extra >= partition.length) return sample_outside();
      walker.at = static_cast<std::uint32_t>(sample + walker.extra);
    }
    TARN_CHECK(load(arrived_, partition.row_ends, bits_per_block));
    std::uint64_t* id = ids.extend(arrived_.size());
    for (const Walker& walker : arrived_) {
      const RankBlock ends = blocks_.ranks(partition.row_ends + walker.at / bits_per_block);
      const std::uint32_t row = ends.ones_before(walker.at) + (takes_next ? 1 : 0);
      if (row >= partition.rows) return sample_outside();
      *id++ = partition.first_row + row;
    }
    return {};
  }

 private:
  struct Walker {
    std::uint32_t at;
    std::uint32_t extra;  ///< The digits of its symbol so far or, once it has arrived, its steps.
  };

  static Error sample_outside() { return corrupt("a sample of the fm index lies in no row"); }

  Status load(const PodVector<Walker>& walkers, std::uint32_t first_block, std::uint32_t each) {
    const int shift = std::countr_zero(each);
    for (const Walker& walker : walkers) blocks_.want(first_block + (walker.at >> shift));
    return blocks_.load();
  }

  /// Those that have arrived are then at the numbers of their samples.
  Status set_aside_sampled(const Partition& partition, std::uint32_t steps) {
    TARN_CHECK(load(walking_, partition.marks, bits_per_block));
    std::size_t kept = 0;
    for (const Walker& walker : walking_) {
      const std::uint32_t at = walker.at;
      const RankBlock marks = blocks_.ranks(partition.marks + at / bits_per_block);
      if (marks.bit(at)) {
        arrived_.push_back({marks.ones_before(at), steps});
      } else {
        walking_[kept++] = {at, 0};
      }
    }
    walking_.resize(kept);
    return {};
  }

  Status step_back(const Partition& partition) {
    for (std::uint32_t level = 0; level < partition.level_count; ++level) {
      const std::uint32_t first_block = partition.levels[level].blocks;
      TARN_CHECK(load(walking_, first_block, digits_per_block));
      for (Walker& walker : walking_) {
        const RankBlock block = blocks_.ranks(first_block + walker.at / digits_per_block);
        const std::uint32_t digit = block.digit(walker.at);
        walker = {block.descend(walker.at, digit), walker.extra << 2 | digit};
      }
    }
    for (Walker& walker : walking_) {
      if (walker.extra >= partition.symbol_count) return levels_disagree();
      walker.at += partition.to_suffix[walker.extra];
      if (walker.at >= partition.length) return levels_disagree();
    }
    return {};
  }

  BandBlocks& blocks_;
  PodVector<Walker> walking_;
  PodVector<Walker> arrived_;
};

}  // namespace tarn::inline v1::detail::fm
