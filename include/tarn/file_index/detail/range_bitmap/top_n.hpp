#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include <tarn/file_index/detail/bit_slices.hpp>

namespace tarn::inline v1::detail::file_index {

/// Where the first rows of an order end.
struct Cutoff {
  std::uint64_t number = 0;  ///< Of the last row taken.
  RowSet ahead;              ///< The rows before that number: fewer than the limit.
  RowSet tied;               ///< The rows that have it.
};

/// Finds the number of the `limit`th of some rows, one bit at a time from the highest. It keeps
/// only the words that still hold a tied row, so each step costs about half of the one before.
class CutoffFinder {
 public:
  /// `candidates` have numbers, and there are at least `limit` of them, which is not 0.
  static Cutoff find(const RowSet& candidates, Slices slices, std::uint64_t limit, bool descending,
                     const Context& context) {
    CutoffFinder finder(candidates, context);
    Cutoff cutoff;
    for (std::size_t i = slices.size(); i-- > 0;) {
      const std::uint64_t leaders = finder.split(*slices[i], descending);
      const bool enough = leaders >= limit;
      if (!enough) limit -= leaders;
      if (enough == descending) cutoff.number |= std::uint64_t{1} << i;
      finder.narrow(enough);
    }
    cutoff.ahead = finder.take_listed();
    for (const Word& word : finder.words_) finder.list(word.index, word.tied);
    cutoff.tied = finder.take_listed();
    return cutoff;
  }

 private:
  struct Word {
    std::uint64_t tied;
    std::uint64_t leaders;  // those of the tied rows that the current slice puts first
    std::uint32_t index;
  };

  CutoffFinder(const RowSet& candidates, const Context& context)
      : context_(context),
        words_(context.memory),
        listed_(context.memory),
        scratch_(container_words, context.memory) {
    ByteWriter storage(context.memory);
    view_bitmap(candidates.buckets()[0].low, storage).for_each_container([&](const Container& c) {
      const std::byte* bits = bits_of(&c, scratch_.data());
      for (std::uint32_t i = 0; i < container_words; ++i) {
        const auto tied = load_le<std::uint64_t>(bits + 8 * i);
        if (tied != 0) words_.push_back({tied, 0, c.key * std::uint32_t{container_words} + i});
      }
    });
  }

  /// Returns the number of leaders.
  std::uint64_t split(const Slice& slice, bool descending) {
    const std::uint64_t flip = descending ? 0 : UINT64_MAX;
    std::uint64_t count = 0;
    for (Word* word = words_.begin(); word != words_.end();) {
      const auto key = static_cast<std::uint16_t>(word->index / container_words);
      const std::byte* bits = bits_of(slice.find(key), scratch_.data());
      for (; word != words_.end() && word->index / container_words == key; ++word) {
        const auto set = load_le<std::uint64_t>(bits + 8 * (word->index % container_words));
        word->leaders = word->tied & (set ^ flip);
        count += static_cast<std::uint64_t>(std::popcount(word->leaders));
      }
    }
    return count;
  }

  /// Goes on among the leaders; or lists them all, and goes on among the others.
  void narrow(bool among_leaders) {
    std::size_t kept = 0;
    for (Word word : words_) {
      if (!among_leaders) list(word.index, word.leaders);
      word.tied = among_leaders ? word.leaders : word.tied ^ word.leaders;
      words_[kept] = word;
      kept += word.tied != 0 ? 1 : 0;
    }
    words_.resize(kept);
  }

  void list(std::uint32_t index, std::uint64_t bits) {
    for (; bits != 0; bits &= bits - 1) {
      listed_.push_back(64 * index + static_cast<std::uint32_t>(std::countr_zero(bits)));
    }
  }

  RowSet take_listed() {
    RowSetBuilder builder(context_);
    builder.add_many(std::span<const std::uint32_t>(listed_));
    listed_.clear();
    return std::move(builder).finish();
  }

  const Context& context_;
  PodVector<Word> words_;
  PodVector<std::uint32_t> listed_;
  PodVector<std::uint64_t> scratch_;
};

}  // namespace tarn::inline v1::detail::file_index
