#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <utility>

#include <tarn/rows/row_set.hpp>

namespace tarn::inline v1::detail {

/// The row ids of one key. Most keys have a short list. A long one is packed into a row set as it
/// grows, where a row costs at most a bit for each id of the span rather than eight bytes.
class KeyRows {
 public:
  /// If `keeps_order`, ids are packed only while they ascend strictly, since a set has no other
  /// order and no repeats.
  KeyRows(bool keeps_order, const Context& context)
      : keeps_order_(keeps_order), context_(context), list_(context.memory) {}

  bool empty() const { return list_.empty(); }

  void add(std::uint64_t id) {
    if (list_.size() == longest_list) [[unlikely]]
      pack();
    list_.push_back(id);
  }

  /// Ends the key. If true, all its ids are in `set()`, and otherwise in `list()`.
  bool finish() { return !set_.empty() && pack(); }

  const RowSet& set() const { return set_; }
  std::span<std::uint64_t> list() { return list_; }

  void clear() {
    list_.clear();
    if (!set_.empty()) set_ = RowSet();
  }

 private:
  static constexpr std::size_t longest_list = 1 << 15;

  /// Moves the list into the set or, failing that, the set back into the list. That is then past
  /// `longest_list` for good.
  [[gnu::noinline]] bool pack() {
    if (can_pack()) {
      set_.add_many(list_, context_);
      list_.clear();
      return true;
    }
    PodVector<std::uint64_t> all(list_.memory());
    all.append(std::exchange(set_, {}).to_vector());
    all.append(list_);
    list_ = std::move(all);
    return false;
  }

  bool can_pack() const {
    // Ids that are far apart would take a bitmap each, which is larger than their list.
    const auto [min, max] = std::minmax_element(list_.begin(), list_.end());
    if (high_of(*max - *min) != 0) return false;
    if (!keeps_order_) return true;
    return (set_.empty() || set_.max() < list_[0]) &&
           std::adjacent_find(list_.begin(), list_.end(), std::greater_equal()) == list_.end();
  }

  bool keeps_order_;
  Context context_;
  PodVector<std::uint64_t> list_;  // the latest ids; empty only before the first
  RowSet set_;
};

}  // namespace tarn::inline v1::detail
