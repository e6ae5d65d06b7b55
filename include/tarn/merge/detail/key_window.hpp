#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <vector>

#include <tarn/merge/detail/merge_keys.hpp>

// Merges slices of sorted runs by 64-bit words that stand for their keys. A tree of losers would
// mispredict a branch or two for each row, and compare whole keys. Merging words in pairs of runs
// does neither.
//
// An integer is its own word. A string's word holds the 7 bytes that follow what all the strings
// share, and then how many bytes are left, up to 8. So equal words with a count below 8 are equal
// keys. Other equal words are compared, and merged again by their next bytes if they differ.

namespace tarn::inline v1::detail {

struct WindowEntry {
  std::uint64_t word;
  std::uint32_t run;
  std::uint32_t index;  ///< In the run's `MergeKeys`.
};

/// Some thousands of keys of several runs, in order.
class KeyWindow {
 public:
  /// Consecutive keys of one run. They strictly ascend.
  struct Slice {
    const MergeKeys* keys;
    std::size_t first;
    std::size_t end;
  };

  explicit KeyWindow(std::pmr::memory_resource* memory)
      : entries_(memory), scratch_(memory), starts_key_(memory), key_starts_(memory) {}

  /// There is a slice for each run, and at least one has keys.
  void merge(std::span<const Slice> slices) {
    slices_ = slices;
    entries_.clear();
    edges_.assign(1, 0);
    bool are_numbers = false;
    for (std::uint32_t run = 0; run < slices.size(); ++run) {
      if (slices[run].first == slices[run].end) continue;
      are_numbers = slices[run].keys->are_numbers();
      add(slices[run], run);
    }
    scratch_.resize(entries_.size());
    starts_key_.resize(entries_.size());
    if (are_numbers) {
      merge_pieces();
    } else {
      merge_strings();
    }
    list_keys();
  }

  std::size_t key_count() const { return key_starts_.size() - 1; }
  /// The entries of one key, by ascending run. The caller may reorder them.
  std::span<WindowEntry> key(std::size_t i) {
    return {entries_.data() + key_starts_[i], entries_.data() + key_starts_[i + 1]};
  }

  /// Those of every key, and for each whether it is the first of its key.
  std::span<const WindowEntry> entries() const { return entries_; }
  std::span<const bool> starts_key() const { return starts_key_; }

 private:
  static constexpr std::size_t bytes_in_word = 7;
  /// From this ratio of sizes on, searching the larger of two pieces beats stepping through it.
  static constexpr std::ptrdiff_t lopsided = 16;

  /// Entries whose keys share their first `depth` bytes. Those of each run lie together, ascending.
  struct Tie {
    std::size_t first;
    std::size_t end;
    std::size_t depth;
  };

  void add(const Slice& slice, std::uint32_t run) {
    WindowEntry* out = entries_.extend(slice.end - slice.first);
    const std::int64_t* numbers =
        slice.keys->are_numbers() ? slice.keys->numbers().data() : nullptr;
    for (std::size_t i = slice.first, end = slice.end; i < end; ++i) {
      const auto number = static_cast<std::uint64_t>(numbers ? numbers[i] : 0);
      *out++ = {number ^ std::uint64_t{1} << 63, run, static_cast<std::uint32_t>(i)};
    }
    edges_.push_back(entries_.size());
  }

  std::string_view string_of(const WindowEntry& entry) const {
    return slices_[entry.run].keys->strings()[entry.index];
  }

  void merge_strings() {
    ties_.assign(1, {0, entries_.size(), 0});
    while (!ties_.empty()) {
      const Tie tie = ties_.back();
      ties_.pop_back();
      if (tie.depth != 0) find_edges(tie);
      if (edges_.size() == 2) {  // the keys of one run are in order, and all differ
        std::fill(starts_key_.begin() + tie.first, starts_key_.begin() + tie.end, true);
        continue;
      }
      const std::size_t depth = shared_size(tie);
      for (std::size_t piece = 0; piece + 1 < edges_.size(); ++piece) fill_words(piece, depth);
      merge_pieces();
      find_ties(tie.first, tie.end, depth + bytes_in_word);
    }
  }

  void find_edges(const Tie& tie) {
    edges_.assign(1, tie.first);
    for (std::size_t i = tie.first + 1; i < tie.end; ++i) {
      if (entries_[i].run != entries_[i - 1].run) edges_.push_back(i);
    }
    edges_.push_back(tie.end);
  }

  /// How many leading bytes all the keys share. It is enough to compare the first and last key of
  /// each piece, since the others lie between them.
  std::size_t shared_size(const Tie& tie) const {
    std::string_view shared = string_of(entries_[tie.first]).substr(tie.depth);
    for (std::size_t piece = 0; piece + 1 < edges_.size(); ++piece) {
      for (const std::size_t end : {edges_[piece], edges_[piece + 1] - 1}) {
        const std::string_view key = string_of(entries_[end]).substr(tie.depth);
        const auto differing = std::mismatch(shared.begin(), shared.end(), key.begin(), key.end());
        shared = {shared.begin(), differing.first};
      }
    }
    return tie.depth + shared.size();
  }

  void fill_words(std::size_t piece, std::size_t depth) {
    const std::span entries(entries_.data() + edges_[piece], entries_.data() + edges_[piece + 1]);
    const std::span<const std::string_view> keys = slices_[entries[0].run].keys->strings();
    for (WindowEntry& entry : entries) entry.word = word_of(as_bytes(keys[entry.index]), depth);
  }

  static std::uint64_t word_of(Bytes key, std::size_t depth) {
    const std::size_t left = key.size() - depth;
    if (left >= 8) return (load_be<std::uint64_t>(key.data() + depth) & ~std::uint64_t{0xff}) | 8;
    if (left == 0) return 0;
    if (key.size() >= 8) {
      return load_be<std::uint64_t>(key.data() + key.size() - 8) << (64 - 8 * left) | left;
    }
    std::uint64_t word = left;
    for (std::size_t i = 0; i < left; ++i) {
      word |= std::to_integer<std::uint64_t>(key[depth + i]) << (56 - 8 * i);
    }
    return word;
  }

  /// Both have at least 8 bytes, and they share their first `depth`.
  static bool are_equal_from(std::string_view a, std::string_view b, std::size_t depth) {
    const auto differ_at = [&](std::size_t i) {
      return load_le<std::uint64_t>(as_bytes(a).data() + i) !=
             load_le<std::uint64_t>(as_bytes(b).data() + i);
    };
    if (a.size() != b.size()) return false;
    for (std::size_t i = depth; i + 8 < a.size(); i += 8) {
      if (differ_at(i)) return false;
    }
    return !differ_at(a.size() - 8);
  }

  /// Notes each stretch of equal words whose keys differ from `depth` on.
  void find_ties(std::size_t first, std::size_t end, std::size_t depth) {
    const WindowEntry* const entries = entries_.data();
    for (std::size_t i = first + 1; i < end; ++i) {
      const bool may_differ = (entries[i].word & 8) != 0;
      if (!may_differ || entries[i].word != entries[i - 1].word) continue;
      if (are_equal_from(string_of(entries[i]), string_of(entries[i - 1]), depth)) continue;
      Tie tie{i - 1, i + 1, depth};
      while (tie.first > first && entries[tie.first - 1].word == entries[i].word) --tie.first;
      while (tie.end < end && entries[tie.end].word == entries[i].word) ++tie.end;
      ties_.push_back(tie);
      i = tie.end;
    }
  }

  /// Merges the pieces between `edges_`, and marks where the word changes.
  void merge_pieces() {
    merge_between(edges_);
    const WindowEntry* const entries = entries_.data();
    bool* const starts = starts_key_.data();
    starts[edges_.front()] = true;
    for (std::size_t i = edges_.front() + 1, end = edges_.back(); i < end; ++i) {
      starts[i] = entries[i].word != entries[i - 1].word;
    }
  }

  /// It halves the entries and not the pieces, so that a large run takes part in few merges.
  void merge_between(std::span<const std::size_t> edges) {
    if (edges.size() <= 2) return;
    const std::size_t half = edges.front() + (edges.back() - edges.front()) / 2;
    std::size_t cut = 1;
    while (cut + 2 < edges.size() && edges[cut] + edges[cut + 1] < 2 * half) ++cut;
    merge_between(edges.first(cut + 1));
    merge_between(edges.subspan(cut));
    merge_two(entries_.data() + edges.front(), entries_.data() + edges[cut],
              entries_.data() + edges.back());
  }

  /// Merges two pieces that adjoin. It is stable.
  void merge_two(WindowEntry* first, WindowEntry* middle, WindowEntry* end) {
    if (middle[-1].word <= middle->word) return;
    const std::ptrdiff_t left = middle - first;
    const std::ptrdiff_t right = end - middle;
    if (std::max(left, right) >= lopsided * std::min(left, right)) {
      return merge_by_search(first, middle, end);
    }
    WindowEntry* const aside = scratch_.data();
    std::copy(first, end, aside);
    merge_from_both_ends({aside, aside + left}, {aside + left, aside + left + right}, first);
  }

  /// Merges forwards from the front and backwards from the end at once. Each step of a merge waits
  /// for the loads of the one before, so the processor runs two independent chains of steps in the
  /// time of one.
  static void merge_from_both_ends(std::span<const WindowEntry> a, std::span<const WindowEntry> b,
                                   WindowEntry* out) {
    const WindowEntry* left = a.data();
    const WindowEntry* left_end = left + a.size();
    const WindowEntry* right = b.data();
    const WindowEntry* right_end = right + b.size();
    WindowEntry* out_end = out + a.size() + b.size();
    // In that many steps, neither chain can leave a piece or meet the other chain.
    while (std::ptrdiff_t steps = std::min(left_end - left, right_end - right)) {
      for (; steps != 0; --steps) {
        const std::ptrdiff_t from_right = right->word < left->word ? 1 : 0;
        *out++ = left[(right - left) & -from_right];
        right += from_right;
        left += 1 - from_right;
        const std::ptrdiff_t from_left = right_end[-1].word < left_end[-1].word ? 1 : 0;
        *--out_end = right_end[((left_end - right_end) & -from_left) - 1];
        left_end -= from_left;
        right_end -= 1 - from_left;
      }
    }
    std::copy(right, right_end, std::copy(left, left_end, out));
  }

  /// The left piece moves aside, so that the output never overtakes the right one.
  void merge_by_search(WindowEntry* out, const WindowEntry* right, const WindowEntry* right_end) {
    const WindowEntry* left = scratch_.data();
    const WindowEntry* const left_end = std::copy_n(out, right - out, scratch_.data());
    if (left_end - left > right_end - right) {
      for (; right != right_end; *out++ = *right++) {
        gallop(left, left_end, out, [&](std::uint64_t word) { return word <= right->word; });
      }
      std::copy(left, left_end, out);
      return;
    }
    for (; left != left_end; *out++ = *left++) {
      gallop(right, right_end, out, [&](std::uint64_t word) { return word < left->word; });
    }
  }

  /// Moves the entries whose words pass `is_before` from the front of a piece to `out`.
  static void gallop(const WindowEntry*& from, const WindowEntry* end, WindowEntry*& out,
                     const auto& is_before) {
    std::ptrdiff_t reach = lopsided;
    while (reach < end - from && is_before(from[reach].word)) reach *= 2;
    const auto passes = [&](const WindowEntry& entry) { return is_before(entry.word); };
    const auto count =
        std::partition_point(from, from + std::min(reach, end - from), passes) - from;
    std::memmove(out, from, static_cast<std::size_t>(count) * sizeof(WindowEntry));
    from += count;
    out += count;
  }

  void list_keys() {
    const std::size_t size = entries_.size();
    key_starts_.resize(size + 1);
    std::size_t* const starts = key_starts_.data();
    const bool* const starts_key = starts_key_.data();
    std::size_t count = 0;
    for (std::size_t i = 0; i < size; ++i) {
      starts[count] = i;
      count += starts_key[i] ? 1U : 0U;
    }
    starts[count] = size;
    key_starts_.resize(count + 1);
  }

  std::span<const Slice> slices_;
  PodVector<WindowEntry> entries_;
  PodVector<WindowEntry> scratch_;
  PodVector<bool> starts_key_;         // of each entry
  PodVector<std::size_t> key_starts_;  // and then the end of the last
  std::vector<std::size_t> edges_;     // of the ascending pieces that are to be merged
  std::vector<Tie> ties_;
};

}  // namespace tarn::inline v1::detail
