#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/scan/detail/answers/shard_merge.hpp>

// Cuts a plan down for ORDER BY with LIMIT. Indexes give rows with their keys, and statistics
// promise that some rows of a part sort no later than one of its bounds. Both are taken in order
// until they add up to the limit. The key reached is the cut-off: no row after it is needed, and
// every row that could come before it is kept.

namespace tarn::inline v1::detail {

class TopCut {
 public:
  TopCut(PlannedRows& planned, IndexCover& cover, const Field& column, const TopN& top)
      : planned_(planned),
        cover_(cover),
        judge_(column),
        top_(top),
        order_(column.type, {top.descending, top.nulls_first}, planned.context().float_order) {}

  /// False if the limit leaves every row, so that the cover has not been chosen.
  Result<bool> run() {
    UInt128 selected = 0;
    for (const Part& part : planned_.parts) selected += part.rows().count();
    const bool cuts = top_.limit < selected;
    if (cuts) {
      TARN_CHECK(find_cut_off());
      cut();
    } else {
      TARN_CHECK(planned_.apply_deferred([](const Part&) { return true; }));
    }
    planned_.note_cut();
    return cuts;
  }

 private:
  Status find_cut_off() {
    std::vector<bool> is_constant;
    for (Part& part : planned_.parts) {
      TARN_TRY(const PartValues values, judge_.of(part));
      is_constant.push_back(part.deferred == 0 && values.is_constant());
      part.is_dropped = top_.limit == 0;
    }
    for (bool is_retry = false;; is_retry = true) {
      TARN_CHECK(
          cover_.choose([&](const Part& part) { return !is_constant[part.number]; }, top_.limit));
      if (top_.limit != 0) TARN_CHECK(gather(is_retry));
      if (!cover_.is_broken()) return {};
    }
  }

  /// A promise that `count` rows of a part sort no later than `key`. A part's promises are about
  /// different rows.
  struct Promise {
    Key key;
    std::uint64_t count;
    Part* part;
    std::optional<RowSelection> rows{};  ///< If they are known. They all have the key.
  };

  /// What stays of one part.
  struct Kept {
    Key first_key;           ///< None of its rows comes before this.
    bool is_by_row = false;  ///< Whether it keeps just the rows below.
    bool is_promised = false;
    std::vector<std::uint64_t> positions{};
    std::vector<RowSelection> selections{};
  };

  void promise(EqualRows equal) {
    promises_.push_back({equal.value.value_or(Key(order_.null())), equal.rows.count(), equal.part,
                         std::move(equal.rows)});
  }

  Status promise_from_statistics(Part& part) {
    Kept& kept = kept_[part.number];
    kept.is_by_row = cover_.covers(part) || part.rows().empty();
    if (kept.is_by_row) return {};
    TARN_TRY(const PartValues values, judge_.of(part));
    const Key null(order_.null());
    const Key& best = top_.descending ? values.high : values.low;
    const Key& worst = top_.descending ? values.low : values.high;
    const bool starts_null = top_.nulls_first ? values.most_nulls != 0 : values.is_all_null();
    kept.first_key = starts_null ? null : best;
    if (!part.is_exact()) return {};
    if (values.is_constant()) {
      kept.is_by_row = true;
      promise({values.value(), &part, part.rows()});
      return {};
    }
    std::uint64_t promised = 0;
    const auto up_to = [&](const Key& key, std::uint64_t count) {
      if (count > promised)
        promises_.push_back({key, count - std::exchange(promised, count), &part});
    };
    if (top_.nulls_first) up_to(null, values.fewest_nulls);
    if (values.has_bounds_as_values) up_to(best, promised + 1);
    up_to(worst, values.rows - (top_.nulls_first ? 0 : values.most_nulls));
    up_to(null, values.rows);
    return {};
  }

  Status promise_nulls() {
    TARN_TRY(std::vector<EqualRows> nulls, cover_.null_rows());
    for (EqualRows& equal : nulls) promise(std::move(equal));
    return {};
  }

  /// Of promises with one key, those of known rows go first, since they leave the least to read.
  void sort_promises(std::size_t first) {
    std::sort(promises_.begin() + static_cast<std::ptrdiff_t>(first), promises_.end(),
              [&](const Promise& a, const Promise& b) {
                return order_.before(a.key, b.key) ||
                       (!order_.before(b.key, a.key) && a.rows && !b.rows);
              });
  }

  bool wants(const Datum& key) const {
    return !cut_off_ || (top_.with_ties && !order_.before(*cut_off_, key));
  }

  /// How many to take of `count` more rows.
  std::uint64_t take(const Datum& key, std::uint64_t count) {
    const std::uint64_t needed = std::min(count, missing_);
    missing_ -= needed;
    if (missing_ == 0 && !cut_off_) cut_off_.emplace(key);
    return top_.with_ties ? count : needed;
  }

  Status take(const Promise& promised) {
    Kept& kept = kept_[promised.part->number];
    const std::uint64_t count = take(promised.key, promised.count);
    kept.is_promised = true;
    if (!promised.rows) return {};
    TARN_TRY(kept.selections.emplace_back(), first_rows(*promised.rows, count, planned_.context()));
    return {};
  }

  void take(const ShardEntry& entry) {
    for (const std::uint64_t offset : entry.ids.first(take(entry.key, entry.count))) {
      const std::uint64_t id = entry.run->use.run->range.first + offset;
      const Part& part = *entry.run->piece_of(id)->part;
      kept_[part.number].positions.push_back(id - *part.group->first_row_id);
    }
  }

  Status gather(bool is_retry) {
    missing_ = top_.limit;
    cut_off_.reset();
    promises_.clear();
    kept_.assign(planned_.parts.size(), {});
    for (Part& part : planned_.parts) TARN_CHECK(promise_from_statistics(part));
    if (top_.nulls_first) TARN_CHECK(promise_nulls());
    sort_promises(0);
    std::size_t next = 0;
    const auto take_promises_before = [&](const Datum& key) -> Status {
      for (; next < promises_.size() && order_.before(promises_[next].key, key); ++next) {
        if (wants(promises_[next].key)) TARN_CHECK(take(promises_[next]));
      }
      return {};
    };
    const Key first = top_.descending ? Key::highest() : Key::lowest();
    TARN_CHECK(take_promises_before(first));
    ShardMerge merge(cover_, {order_, /*with_ids=*/true, top_.limit});
    TARN_CHECK(merge.start(/*opens_all=*/is_retry));
    while (!cut_off_ || (top_.with_ties && wants(first))) {
      TARN_TRY(const ShardEntry* entry, merge.next());
      if (!entry) break;
      TARN_CHECK(take_promises_before(entry->key));
      if (!wants(entry->key)) break;
      take(*entry);
    }
    TARN_CHECK(take_promises_before(order_.null()));
    if (!top_.nulls_first && wants(order_.null()) && !cover_.is_broken()) {
      TARN_CHECK(promise_nulls());
      sort_promises(next);
    }
    for (; next < promises_.size() && wants(promises_[next].key); ++next)
      TARN_CHECK(take(promises_[next]));
    return {};
  }

  void cut() {
    if (top_.limit == 0) return;
    const Context& context = planned_.context();
    for (Part& part : planned_.parts) {
      Kept& kept = kept_[part.number];
      if (!kept.is_by_row) {
        part.is_dropped = !kept.is_promised && !wants(kept.first_key) &&
                          !order_.before(kept.first_key, *cut_off_);
      } else if (kept.positions.empty() && kept.selections.size() <= 1) {
        part.select(kept.selections.empty() ? RowSelection::none(part.rows().row_count())
                                            : kept.selections[0]);
      } else {
        RowSet rows;
        rows.add_many(kept.positions, context);
        for (const RowSelection& more : kept.selections) rows |= more.to_row_set();
        part.select(RowSelection::of(part.rows().row_count(), std::move(rows), Polarity::selected,
                                     context));
      }
    }
    cover_.recount();
  }

  PlannedRows& planned_;
  IndexCover& cover_;
  ValueJudge judge_;
  TopN top_;
  ValueOrder order_;
  std::vector<Promise> promises_;
  std::vector<Kept> kept_;  // by the number of the part
  std::uint64_t missing_ = 0;
  std::optional<Key> cut_off_;  // once none is missing
};

}  // namespace tarn::inline v1::detail
