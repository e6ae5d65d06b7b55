#pragma once

#include <cstdint>
#include <iterator>
#include <map>
#include <utility>

#include <tarn/rows/row_set.hpp>
#include <tarn/types/detail/comparison.hpp>

namespace tarn::inline v1 {

/// The rows that may count toward a top-N. They must be known exactly: cutting to N under a filter
/// that is only a superset would lose rows.
struct EligibleRows {
  const RowSet* only = nullptr;     ///< Null: every row.
  const RowSet* deleted = nullptr;  ///< Null: none.
};

namespace detail {

/// Keeps the best rows that it is offered, from any number of files and in any order.
class TopRows {
 public:
  TopRows(const TopN& top, const EligibleRows& eligible, const DataType& type,
          std::size_t file_count, const Context& context)
      : top_(top),
        eligible_(eligible),
        has_one_file_(file_count == 1),
        ties_(type, context.float_order),
        groups_(Better{top.descending}) {}

  /// The answer of one index.
  static Result<RowSet> of(const auto& reader, const TopN& top, const EligibleRows& eligible,
                           const DataType& type, const Context& context) {
    TopRows best(top, eligible, type, 1, context);
    TARN_CHECK(best.take_from(reader, context));
    return std::move(best).finish();
  }

  /// Has an index offer its rows.
  Status take_from(const auto& reader, const Context& context) {
    return reader.offer_to(*this, context);
  }

  bool nulls_first() const { return top_.nulls_first; }
  /// The position of the `i`th best of `count` ascending things.
  std::size_t nth(std::size_t i, std::size_t count) const {
    return top_.descending ? count - 1 - i : i;
  }
  /// Added to the ids that are offered from now on.
  void set_first_row_id(std::uint64_t id) { first_row_id_ = id; }

  /// Stands for NULL in the calls below.
  Key null_key() const {
    return top_.nulls_first != top_.descending ? Key::lowest() : Key::highest();
  }

  /// If this is false, it stays so, for `key` and for every key after it.
  bool wants(Datum key) const {
    if (top_.limit == 0) return false;
    return count_ < top_.limit || !groups_.key_comp()(groups_.rbegin()->first, rank(key));
  }

  /// How many more rows are kept whatever their keys, if they are the best that are left. An index
  /// may offer so many as one group, under the worst of their keys.
  std::uint64_t sure_places() const {
    return has_one_file_ && count_ < top_.limit ? top_.limit - count_ - 1 : 0;
  }

  void offer(Datum key, RowSet rows) {
    if (first_row_id_ != 0) rows = rows.shifted(static_cast<std::int64_t>(first_row_id_));
    if (eligible_.only) rows &= *eligible_.only;
    if (eligible_.deleted) rows -= *eligible_.deleted;
    if (rows.empty() || !wants(key)) return;
    RowSet& group = groups_[rank(key)];
    count_ -= group.count();
    count_ += (group |= std::move(rows)).count();
    while (count_ - groups_.rbegin()->second.count() >= top_.limit) {
      count_ -= groups_.rbegin()->second.count();
      groups_.erase(std::prev(groups_.end()));
    }
  }

  /// Among rows that tie for the last places, the smallest ids win.
  RowSet finish() && {
    if (!top_.with_ties && count_ > top_.limit) {
      RowSet& last = groups_.rbegin()->second;
      last = last.smallest(last.count() - (count_ - top_.limit));
    }
    RowSet rows;
    for (auto& group : groups_) rows |= std::move(group.second);
    return rows;
  }

 private:
  struct Better {
    bool descending;
    bool operator()(const Key& a, const Key& b) const { return descending ? b < a : a < b; }
  };

  Key rank(Datum key) const { return ties_.ties_of(Key(key)).from; }

  TopN top_;
  EligibleRows eligible_;
  bool has_one_file_;
  ComparisonBinder ties_;
  // Best first. Dropping the last group would leave fewer than `limit` rows.
  std::map<Key, RowSet, Better> groups_;
  std::uint64_t count_ = 0;
  std::uint64_t first_row_id_ = 0;
};

}  // namespace detail
}  // namespace tarn::inline v1
