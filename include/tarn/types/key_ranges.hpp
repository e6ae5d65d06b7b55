#pragma once

#include <algorithm>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/types/datum.hpp>

namespace tarn::inline v1 {

/// The keys from `from` up to, but not including, `to`.
struct KeyRange {
  Key from = Key::lowest();
  Key to = Key::highest();

  /// The first key after `key`. Every type has one, so half-open ranges can state any bound.
  static Key after(Key key, const DataType& type) {
    if (type.holds_bytes()) {
      key.bytes += '\0';
    } else {
      ++key.number;
    }
    return key;
  }

  static KeyRange with_prefix(std::string_view prefix) {
    Key to{prefix.substr(0, prefix.find_last_not_of('\xff') + 1)};
    if (to.bytes.empty()) return {prefix.empty() ? Key::lowest() : Key(prefix), Key::highest()};
    to.bytes.back() = static_cast<char>(to.bytes.back() + 1);
    return {Key(prefix), std::move(to)};
  }

  /// Whether `from` is the only key.
  bool is_point(const DataType& type) const {
    if (!type.holds_bytes()) return to.number == from.number + 1;
    return to.number == from.number && to.bytes.size() == from.bytes.size() + 1 &&
           to.bytes.ends_with('\0') && to.bytes.starts_with(from.bytes);
  }

  friend bool operator==(const KeyRange&, const KeyRange&) = default;
};

/// A set of keys, as ascending ranges that are not empty and do not touch.
class KeyRanges {
 public:
  KeyRanges() = default;
  KeyRanges(KeyRange range) {
    if (range.from < range.to) ranges_.push_back(std::move(range));
  }
  /// The union of `ranges`, which may come in any order.
  explicit KeyRanges(std::vector<KeyRange> ranges) {
    // Sorting pointers moves far fewer bytes than sorting the ranges.
    std::vector<KeyRange*> order;
    order.reserve(ranges.size());
    for (KeyRange& range : ranges) {
      if (range.from < range.to) order.push_back(&range);
    }
    std::sort(order.begin(), order.end(), [](auto* a, auto* b) { return a->from < b->from; });
    ranges_.reserve(order.size());
    for (KeyRange* range : order) {
      if (ranges_.empty() || ranges_.back().to < range->from) {
        ranges_.push_back(std::move(*range));
      } else if (ranges_.back().to < range->to) {
        ranges_.back().to = std::move(range->to);
      }
    }
  }

  static KeyRanges all() { return KeyRange{}; }

  std::span<const KeyRange> list() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  bool is_all() const { return ranges_.size() == 1 && ranges_[0] == KeyRange{}; }

  bool contains(Datum key) const { return overlaps(key, key); }
  /// Whether the set has any key from `first` to `last`, inclusive.
  bool overlaps(Datum first, Datum last) const {
    const KeyRange* range = first_ending_after(first);
    return range && range->from.view() <= last;
  }
  /// Whether the set has every key from `first` to `last`, inclusive.
  bool covers(Datum first, Datum last) const {
    const KeyRange* range = first_ending_after(first);
    return range && range->from.view() <= first && last < range->to.view();
  }

  KeyRanges complement() const {
    KeyRanges out;
    Key from = Key::lowest();
    for (const KeyRange& range : ranges_) {
      if (from < range.from) out.ranges_.push_back({std::move(from), range.from});
      from = range.to;
    }
    if (from < Key::highest()) out.ranges_.push_back({std::move(from), Key::highest()});
    return out;
  }

  friend bool operator==(const KeyRanges&, const KeyRanges&) = default;

 private:
  const KeyRange* first_ending_after(Datum key) const {
    const auto found = std::partition_point(ranges_.begin(), ranges_.end(),
                                            [&](const auto& r) { return r.to.view() <= key; });
    return found == ranges_.end() ? nullptr : &*found;
  }

  std::vector<KeyRange> ranges_;
};

}  // namespace tarn::inline v1
