#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <tarn/rows/detail/open_containers.hpp>
#include <tarn/rows/match.hpp>

namespace tarn::inline v1 {
namespace detail {

struct SelectionWindow;

/// The `count` ids from `first`, as positions from 0.
inline RowSet rows_from(const RowSet& ids, std::uint64_t first, std::uint64_t count) {
  if (count == 0) return {};
  return ids.within({first, first + count - 1}).shifted(-static_cast<std::int64_t>(first));
}

}  // namespace detail

/// Which rows a mask, a filter or a list marks.
enum class Polarity : std::uint8_t {
  selected,  ///< Those to read.
  excluded,  ///< Those to skip, as an engine's set of deleted rows does.
};

/// The rows to read from one file, by position, in the forms that engines consume. Immutable, cheap
/// to copy, and safe to share between threads. Positions from `row_count()` on are excluded.
class RowSelection {
 public:
  /// A file with no rows.
  RowSelection() = default;

  static RowSelection all(std::uint64_t row_count) { return {row_count, Polarity::excluded}; }
  static RowSelection none(std::uint64_t row_count) { return {row_count, Polarity::selected}; }

  /// The positions in `rows`, or all but those.
  static RowSelection of(std::uint64_t row_count, RowSet rows,
                         Polarity polarity = Polarity::selected, const Context& context = {}) {
    RowSelection out(row_count, polarity);
    if (row_count == 0) return out;
    if (!rows.empty() && rows.max() >= row_count) rows = rows.within({0, row_count - 1});
    if (!rows.empty()) {
      out.listed_ = std::make_shared<const detail::OpenContainers>(std::move(rows), context);
      out.listed_count_ = out.listed_->count();
    }
    return out;
  }

  /// The rows that may match, less the deleted ones.
  static RowSelection of(std::uint64_t row_count, Match match, RowSet deleted,
                         const Context& context = {}) {
    if (match.is_unknown()) return of(row_count, std::move(deleted), Polarity::excluded, context);
    return of(row_count, std::move(match).rows() - deleted, Polarity::selected, context);
  }

  /// The rows that `other`, which must be of the same file, selects too.
  RowSelection intersect(const RowSelection& other, const Context& context = {}) const {
    TARN_ASSERT(row_count_ == other.row_count_);
    if (!lists_selected() && other.lists_selected()) return other.intersect(*this, context);
    RowSet rows = to_row_set(listed_polarity_);
    const RowSet theirs = other.to_row_set(other.listed_polarity_);
    if (other.lists_selected()) {
      rows &= theirs;
    } else if (lists_selected()) {
      rows -= theirs;
    } else {
      rows |= theirs;
    }
    return of(row_count_, std::move(rows), listed_polarity_, context);
  }

  /// The rows in the file.
  std::uint64_t row_count() const { return row_count_; }
  /// The rows selected.
  std::uint64_t count() const {
    return lists_selected() ? listed_count_ : row_count_ - listed_count_;
  }
  bool empty() const { return count() == 0; }
  bool is_all() const { return count() == row_count_; }

  bool contains(std::uint64_t row) const {
    return row < row_count_ &&
           (listed_ && listed_->rows().contains(offset_ + row)) == lists_selected();
  }

  /// The rows selected among the `count` from `first`. Where it is 0, skip the row group or page.
  std::uint64_t count_in(std::uint64_t first, std::uint64_t count) const {
    const std::uint64_t inside = rows_inside(first, count);
    if (inside == 0) return 0;
    const std::uint64_t listed =
        listed_ ? listed_->count_in({offset_ + first, offset_ + first + inside - 1}) : 0;
    return lists_selected() ? listed : inside - listed;
  }

  /// Bit i % 64 of `words[i / 64]` says whether row `first + i` is marked, for i below `count`. It
  /// writes (`count` + 63) / 64 words, with the spare bits clear.
  void fill_mask(std::uint64_t first, std::size_t count, std::span<std::uint64_t> words,
                 Polarity polarity = Polarity::selected) const {
    const std::size_t word_count = (count + 63) / 64;
    TARN_ASSERT(words.size() >= word_count);
    const std::size_t inside = rows_inside(first, count);
    std::fill_n(words.data(), word_count, 0);
    if (listed_ && inside != 0) listed_->set_bits(offset_ + first, inside, words.data());
    if (inside != count && !lists_selected()) {
      detail::set_bit_range(std::as_writable_bytes(words).data(), inside, count - 1);
    }
    if (polarity == listed_polarity_) return;
    kernels().invert(words.data(), word_count);
    if (count % 64 != 0) words[word_count - 1] &= (std::uint64_t{1} << (count % 64)) - 1;
  }

  /// `filter[i]` becomes 1 if row `first + i` is marked, and otherwise 0.
  void fill_bytes(std::uint64_t first, std::span<std::uint8_t> filter,
                  Polarity polarity = Polarity::selected) const {
    for_each_mask(first, filter.size(), polarity, [&](auto* words, auto at, auto count) {
      kernels().to_bytes(words, count, filter.data() + at);
    });
  }

  /// A selection vector: lists each i below `indexes.size()` for which row `first + i` is marked,
  /// and returns how many there are. The rest of `indexes` is used as scratch.
  std::size_t fill_indexes(std::uint64_t first, std::span<std::uint32_t> indexes,
                           Polarity polarity = Polarity::selected) const {
    TARN_ASSERT(indexes.size() <= UINT32_MAX);
    std::size_t found = 0;
    for_each_mask(first, indexes.size(), polarity, [&](auto* words, auto at, auto count) {
      found += kernels().to_indexes(words, count, detail::low_of(at), indexes.data() + found);
    });
    return found;
  }

  /// The selected rows as ascending ranges that do not touch. With a `max_gap`, ranges with up to
  /// that many rows between them are joined, so they include rows that a mask must still remove.
  std::vector<RowRange> ranges(std::uint64_t max_gap = 0) const {
    std::vector<RowRange> out;
    const auto add = [&](std::uint64_t first, std::uint64_t end) {
      if (first == end) return;
      if (out.empty() || first - out.back().last - 1 > max_gap) out.push_back({first, first});
      out.back().last = end - 1;
    };
    std::uint64_t next = 0;
    const auto add_listed = [&](RowRange run) {
      lists_selected() ? add(run.first, run.last + 1) : add(next, run.first);
      next = run.last + 1;
    };
    if (is_window()) {
      listed_rows().for_each_range(add_listed);
    } else if (listed_) {
      listed_->for_each_run(add_listed);
    }
    if (!lists_selected()) add(next, row_count_);
    return out;
  }

  /// The marked rows of the file. `serialize_roaring64` turns them into bytes for a host's bitmap.
  RowSet to_row_set(Polarity polarity = Polarity::selected) const {
    RowSet listed = listed_rows();
    if (polarity == listed_polarity_) return listed;
    return RowSet::first_n(row_count_) - listed;
  }

 private:
  friend struct detail::SelectionWindow;

  RowSelection(std::uint64_t row_count, Polarity listed)
      : row_count_(row_count), listed_polarity_(listed) {}

  bool lists_selected() const { return listed_polarity_ == Polarity::selected; }

  bool is_window() const { return listed_ && (offset_ != 0 || listed_count_ != listed_->count()); }

  RowSet listed_rows() const {
    if (is_window()) return detail::rows_from(listed_->rows(), offset_, row_count_);
    return listed_ ? listed_->rows() : RowSet();
  }

  std::uint64_t rows_inside(std::uint64_t first, std::uint64_t count) const {
    return first < row_count_ ? std::min(count, row_count_ - first) : 0;
  }

  const detail::MaskKernels& kernels() const {
    return listed_ ? listed_->kernels() : detail::mask_kernels_of(Context{});
  }

  /// Calls `visit(words, at, count)` with masks for consecutive pieces of a batch.
  void for_each_mask(std::uint64_t first, std::size_t count, Polarity polarity,
                     auto&& visit) const {
    constexpr std::size_t piece = 8192;
    std::uint64_t words[piece / 64];
    for (std::size_t at = 0; at < count; at += piece) {
      const std::size_t size = std::min(piece, count - at);
      fill_mask(first + std::min<std::uint64_t>(at, UINT64_MAX - first), size, words, polarity);
      visit(words, at, size);
    }
  }

  // Whichever side was given is kept, so a few deletions in a huge file stay small.
  std::uint64_t row_count_ = 0;
  Polarity listed_polarity_ = Polarity::selected;
  std::shared_ptr<const detail::OpenContainers> listed_;  // null when no row is listed
  // The files of one index shard share its answer: position 0 is `offset_` in `listed_`.
  std::uint64_t offset_ = 0;
  std::uint64_t listed_count_ = 0;
};

namespace detail {

struct SelectionWindow {
  /// Selects the ids that `rows` has in `window`, as positions from its start. It copies none.
  static RowSelection of(const std::shared_ptr<const OpenContainers>& rows, RowRange window) {
    RowSelection out = RowSelection::none(window.size());
    out.listed_count_ = rows->count_in(window);
    out.offset_ = window.first;
    if (out.listed_count_ != 0) out.listed_ = rows;
    return out;
  }
};

}  // namespace detail

}  // namespace tarn::inline v1
