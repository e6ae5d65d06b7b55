#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <boost/container/small_vector.hpp>

#include <tarn/global_index/detail/composite/tuple_codec.hpp>
#include <tarn/types/filter.hpp>

// A filter is never turned into ranges of keys, whose number would multiply with each column.
// Instead it judges all the keys that could lie between two known ones, and a search halves only
// the stretches that are in doubt. That seeks by the leading columns, skips from one value of an
// untested column to the next, and works for any tree of AND and OR.

namespace tarn::inline v1::detail {

/// What a filter may say of the keys in some set. Neither, if the set is empty.
struct Outcomes {
  bool may_pass = false;
  bool may_fail = false;

  static Outcomes certain(bool passes) { return {passes, !passes}; }
  bool is_mixed() const { return may_pass && may_fail; }

  /// For the union of two sets.
  Outcomes& operator|=(Outcomes other) {
    may_pass |= other.may_pass;
    may_fail |= other.may_fail;
    return *this;
  }
};

/// A filter, applied to composite keys. It borrows the filter and the codec.
class TupleFilter {
 public:
  /// Stands for the start of a file, as the first value of a tuple.
  static constexpr Datum before_null = null_component.number - 1;

  /// A test of anything but the key's columns counts as true.
  TupleFilter(const Filter& filter, const TupleCodec& codec) : codec_(&codec) { add(filter); }

  /// Whether the filter has no test but of the key's columns.
  bool is_exact() const { return is_exact_; }

  /// Passes the keys that this one fails.
  TupleFilter opposite() const {
    TupleFilter other = *this;
    other.is_negated_ = !is_negated_;
    return other;
  }

  bool matches(TupleView key) const { return matches(nodes_[0], key.data()) != is_negated_; }

  Outcomes of_any_key() const {
    return oriented(judge_box(nodes_[0], {nullptr, 0, before_null, past_all}));
  }

  /// Of the keys that a file may have after `low` and before `high`.
  Outcomes between(TupleView low, TupleView high) const {
    return oriented(between(nodes_[0], low, high));
  }

  /// For a large filter, such as a long list of whole keys: a smaller one that agrees with it on
  /// the keys after `low`, up to and including `high`.
  std::optional<TupleFilter> narrowed(TupleView low, TupleView high) const {
    if (nodes_.size() <= few_nodes) return std::nullopt;
    TupleFilter out(*codec_);
    out.is_negated_ = is_negated_;
    out.add_live(nodes_[0], low, high);
    return out;
  }

  /// Ascending keys that include every match, if the filter names a few values of each column.
  std::optional<std::vector<Tuple>> list_keys(std::size_t most) const {
    std::vector<Tuple> keys(1);
    for (std::size_t i = 0; i < codec_->size(); ++i) {
      const auto values = list_values(i);
      if (!values || keys.size() * values->size() > most) return std::nullopt;
      std::vector<Tuple> longer;
      for (const Tuple& prefix : keys) {
        for (const Datum& value : *values) longer.emplace_back(prefix).push_back(value);
      }
      keys = std::move(longer);
    }
    return keys;
  }

 private:
  static constexpr Datum past_all = Int128{3} << 125;

  static constexpr std::size_t few_nodes = 32;

  /// The tree lies in `nodes_` with each parent before its children.
  struct Node {
    const ColumnFilter* values = nullptr;  ///< Null for an AND or an OR.
    std::size_t column = 0;
    bool is_all_of = true;
    std::size_t size = 1;  ///< With all that is under it.
  };

  /// The keys that have the values of `prefix` before `column`, and in that column a value above
  /// `low` and below `high`. Their later columns may hold anything.
  struct Box {
    const Datum* prefix;
    std::size_t column;
    Datum low;
    Datum high;
  };

  explicit TupleFilter(const TupleCodec& codec) : codec_(&codec) {}

  Outcomes oriented(Outcomes found) const {
    return is_negated_ ? Outcomes{found.may_fail, found.may_pass} : found;
  }

  /// Those keys make up boxes: some that start as `low` does, some that start as `high` does, and
  /// one between.
  Outcomes between(const Node& node, TupleView low, TupleView high) const {
    const std::size_t size = codec_->size();
    std::size_t split = 0;
    while (split < size && low[split] == high[split] && !codec_->is_zero(split, low[split]))
      ++split;
    if (split == size) return {};
    Outcomes all =
        judge_box(node, {low.data(), split, just_below(split, low), just_above(split, high)});
    const bool has_low = low[0].number != before_null.number;
    for (std::size_t i = split + 1; has_low && i < size && !all.is_mixed(); ++i) {
      if (codec_->is_zero(i - 1, low[i - 1])) break;
      all |= judge_box(node, {low.data(), i, just_below(i, low), past_all});
    }
    for (std::size_t i = split + 1; i < size && !all.is_mixed(); ++i) {
      if (codec_->is_zero(i - 1, high[i - 1])) break;
      all |= judge_box(node, {high.data(), i, before_null, just_above(i, high)});
    }
    return all;
  }

  /// Copies a tree, less the children of an OR that none of these keys passes.
  void add_live(const Node& node, TupleView low, TupleView high) {
    const std::size_t at = nodes_.size();
    nodes_.push_back(node);
    for (const Node* child = &node + 1; child != &node + node.size; child += child->size) {
      if (node.is_all_of || between(*child, low, high).may_pass || matches(*child, high.data()))
        add_live(*child, low, high);
    }
    nodes_[at].size = nodes_.size() - at;
  }

  void add(const Filter& filter) {
    const std::size_t at = nodes_.size();
    nodes_.emplace_back();
    if (filter.kind == Filter::Kind::all_of || filter.kind == Filter::Kind::any_of) {
      for (const Filter& child : filter.children) add(child);
      nodes_[at] = {nullptr, 0, filter.kind == Filter::Kind::all_of, nodes_.size() - at};
    } else if (const auto column = place_in_key(codec_->key(), filter.column);
               column && filter.kind == Filter::Kind::column) {
      nodes_[at] = {&filter.values, *column};
    } else {
      is_exact_ = false;
    }
  }

  /// A box that ends at a zero takes in both zeros: see `TupleCodec::is_zero`.
  Datum just_below(std::size_t i, TupleView key) const {
    return codec_->is_zero(i, key[i]) ? Datum(negative_zero.number - 1) : key[i];
  }
  Datum just_above(std::size_t i, TupleView key) const {
    return codec_->is_zero(i, key[i]) ? Datum(positive_zero.number + 1) : key[i];
  }

  static bool passes(const ColumnFilter& values, const Datum& value) {
    return is_null_component(value) ? values.matches_null() : values.matches(value);
  }

  static bool matches(const Node& node, const Datum* key) {
    if (node.values) return passes(*node.values, key[node.column]);
    for (const Node* child = &node + 1; child != &node + node.size; child += child->size) {
      if (matches(*child, key) != node.is_all_of) return !node.is_all_of;
    }
    return node.is_all_of;
  }

  Outcomes judge_box(const Node& node, const Box& box) const {
    const bool is_counted = !codec_->is_text(box.column) || is_null_component(box.high);
    return is_counted && box.low.number + 1 >= box.high.number ? Outcomes() : judge(node, box);
  }

  Outcomes judge(const Node& node, const Box& box) const {
    if (node.values) {
      if (node.column < box.column)
        return Outcomes::certain(passes(*node.values, box.prefix[node.column]));
      return node.column == box.column ? judge(node, box.low, box.high)
                                       : judge(node, before_null, past_all);
    }
    bool is_mixed = false;
    for (const Node* child = &node + 1; child != &node + node.size; child += child->size) {
      const Outcomes found = judge(*child, box);
      if (!(node.is_all_of ? found.may_pass : found.may_fail)) return found;
      is_mixed |= found.is_mixed();
    }
    return is_mixed ? Outcomes{true, true} : Outcomes::certain(node.is_all_of);
  }

  /// One column's test, of the values above `low` and below `high`.
  Outcomes judge(const Node& test, Datum low, const Datum& high) const {
    Outcomes all;
    if (low.number == before_null.number) {
      all = Outcomes::certain(test.values->matches_null());
      low = null_component;
    }
    const bool is_text = codec_->is_text(test.column) && !is_null_component(low);
    const auto reaches = [&](const Key& bound) {  // whether no value is above `low` and below it
      if (!is_text) return bound.number <= low.number + 1;
      const std::string_view text = bound.bytes;
      return Datum(bound.number, text.substr(0, text.size() - (text.ends_with('\0') ? 1 : 0))) <=
             low;
    };
    const auto ranges = test.values->ranges().list();
    const auto first = std::partition_point(
        ranges.begin(), ranges.end(), [&](const KeyRange& range) { return reaches(range.to); });
    if (first == ranges.end() || first->from.view() >= high) return all |= Outcomes::certain(false);
    const bool covers = reaches(first->from) && high <= first->to.view();
    return all |= {true, !covers || test.values->tests_keys()};
  }

  /// Those that a test which every match must pass allows in column `i`.
  std::optional<std::vector<Datum>> list_values(std::size_t i) const {
    if (is_negated_ || !nodes_[0].is_all_of) return std::nullopt;
    const DataType& type = key_columns(codec_->key())[i].type;
    for (std::size_t n = 1; n < nodes_.size(); n += nodes_[n].size) {
      if (!nodes_[n].values || nodes_[n].column != i) continue;
      std::vector<Datum> values;
      if (nodes_[n].values->matches_null()) values.push_back(null_component);
      for (const KeyRange& range : nodes_[n].values->ranges().list()) {
        if (!Domain(type).contains(range.from) || codec_->is_zero(i, range.from))
          return std::nullopt;
        if (range.is_point(type)) {
          values.push_back(range.from);
          continue;
        }
        // Binding has joined a list's consecutive integers into a range.
        constexpr int few_integers = 64;
        if (!type.is_integer() || range.to.number > range.from.number + few_integers)
          return std::nullopt;
        for (Int128 value = range.from.number; value < range.to.number; ++value)
          values.emplace_back(value);
      }
      return values;
    }
    return std::nullopt;
  }

  const TupleCodec* codec_;
  boost::container::small_vector<Node, 4> nodes_;
  bool is_exact_ = true;
  bool is_negated_ = false;
};

}  // namespace tarn::inline v1::detail
