#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/global_index/detail/btree/file.hpp>
#include <tarn/global_index/detail/composite/tuple_filter.hpp>
#include <tarn/io/source.hpp>

namespace tarn::inline v1::detail {

/// Finds the blocks of a BTree that may have a matching composite key, and the entries of those
/// that do. It borrows the file and the codec, and the plans that it fills borrow it.
class TupleSearch final : public EntryChooser {
 public:
  TupleSearch(const BTreeFile<AnySource>& file, const TupleCodec& codec, TupleFilter filter)
      : file_(file), codec_(codec), filter_(std::move(filter)) {}

  /// If the filter comes to a few whole keys, has `plan` look only for those that the Bloom filter
  /// may hold.
  Status consult_bloom_filter(const Context& context) {
    if (file_.footer().bloom_filter.size == 0) return {};
    auto keys = filter_.list_keys(most_probes);
    if (!keys) return {};
    return file_.with_bloom_filter(keys->size(), context, [&](Bytes bits) -> Status {
      if (bits.empty()) return {};
      const KeyBloom bloom(bits.size(), file_.footer().bloom_key_count);
      ByteWriter stored(context.memory);
      std::erase_if(*keys, [&](const Tuple& key) {
        stored.clear();
        codec_.encode(view_of(key), stored);
        return !bloom.may_hold(bits, murmur3(stored.bytes()));
      });
      candidates_ = std::move(keys);
      return {};
    });
  }

  /// It reads nothing.
  Status plan(BTreePlan& out) const {
    const Block& index = file_.index();
    if (index.count == 0) return {};
    Tuple start(codec_.size(), TupleFilter::before_null);
    Tuple last(codec_.size());
    if (!codec_.decode_at(index, index.count - 1, last.data())) return malformed(index);
    return plan_blocks(filter_, 0, index.count, view_of(start), view_of(last), out);
  }

  Status choose(const Block& block, EntryRuns& out) const override {
    if (block.count == 0) return {};
    Tuple first(codec_.size());
    Tuple last(codec_.size());
    if (!codec_.decode_at(block, 0, first.data()) ||
        !codec_.decode_at(block, block.count - 1, last.data())) {
      return malformed(block);
    }
    if (filter_.matches(view_of(first))) add_run(0, 1, out);
    if (block.count == 1) return {};
    TARN_CHECK(
        choose_between(filter_, block, 1, block.count - 1, view_of(first), view_of(last), out));
    if (filter_.matches(view_of(last))) add_run(block.count - 1, block.count, out);
    return {};
  }

 private:
  static constexpr std::size_t most_probes = 4096;
  /// Testing this many keys costs about what halving them further would.
  static constexpr std::size_t few_keys = 16;

  Error malformed(const Block& block) const { return codec_.malformed().at(block.file_offset); }

  static void add_run(std::size_t first, std::size_t end, EntryRuns& out) {
    if (!out.empty() && out.back().second == first) {
      out.back().second = end;
    } else {
      out.emplace_back(first, end);
    }
  }

  /// Whether the Bloom filter has left a key that is above `low` and not above `high`.
  bool has_candidate(TupleView low, TupleView high) const {
    if (!candidates_) return true;
    const auto is_above = [](const Tuple& key, TupleView bound) {
      return std::lexicographical_compare(bound.begin(), bound.end(), key.begin(), key.end());
    };
    const auto next = std::partition_point(candidates_->begin(), candidates_->end(),
                                           [&](const Tuple& key) { return !is_above(key, low); });
    return next != candidates_->end() && !is_above(*next, high);
  }

  /// Blocks `first` up to `end`, whose keys come after `low` and end with `high`.
  Status plan_blocks(const TupleFilter& filter, std::size_t first, std::size_t end, TupleView low,
                     TupleView high, BTreePlan& out) const {
    const Block& index = file_.index();
    if (!codec_.may_precede(low, high)) return codec_.out_of_order().at(index.file_offset);
    if (!has_candidate(low, high)) return {};
    Outcomes outcomes = filter.between(low, high);
    if (!outcomes.is_mixed()) outcomes |= Outcomes::certain(filter.matches(high));
    if (!outcomes.may_pass) return {};
    if (!outcomes.may_fail) return out.add_blocks(first, end, nullptr);
    if (end - first == 1) return out.add_blocks(first, end, this);
    const std::optional<TupleFilter> smaller = filter.narrowed(low, high);
    const TupleFilter& rest = smaller ? *smaller : filter;
    const std::size_t middle = first + (end - first) / 2;
    Tuple key(codec_.size());
    if (!codec_.decode_at(index, middle - 1, key.data())) return malformed(index);
    TARN_CHECK(plan_blocks(rest, first, middle, low, view_of(key), out));
    return plan_blocks(rest, middle, end, view_of(key), high, out);
  }

  /// Entries `first` up to `end`, whose neighbours have the keys `low` and `high`.
  Status choose_between(const TupleFilter& filter, const Block& block, std::size_t first,
                        std::size_t end, TupleView low, TupleView high, EntryRuns& out) const {
    if (!codec_.may_precede(low, high)) return codec_.out_of_order().at(block.file_offset);
    if (first == end) return {};
    if (const Outcomes outcomes = filter.between(low, high); !outcomes.is_mixed()) {
      if (outcomes.may_pass) add_run(first, end, out);
      return {};
    }
    const std::optional<TupleFilter> smaller = filter.narrowed(low, high);
    const TupleFilter& rest = smaller ? *smaller : filter;
    Tuple key(codec_.size());
    if (end - first <= few_keys) {
      for (std::size_t i = first; i < end; ++i) {
        if (!codec_.decode_at(block, i, key.data())) return malformed(block);
        if (rest.matches(view_of(key))) add_run(i, i + 1, out);
      }
      return {};
    }
    const std::size_t middle = first + (end - first) / 2;
    if (!codec_.decode_at(block, middle, key.data())) return malformed(block);
    TARN_CHECK(choose_between(rest, block, first, middle, low, view_of(key), out));
    if (rest.matches(view_of(key))) add_run(middle, middle + 1, out);
    return choose_between(rest, block, middle + 1, end, view_of(key), high, out);
  }

  const BTreeFile<AnySource>& file_;
  const TupleCodec& codec_;
  TupleFilter filter_;
  std::optional<std::vector<Tuple>> candidates_;  // ascending
};

}  // namespace tarn::inline v1::detail
