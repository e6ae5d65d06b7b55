#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/global_index/detail/batching_cursor.hpp>
#include <tarn/global_index/detail/btree/count.hpp>
#include <tarn/global_index/detail/part_window.hpp>

namespace tarn::inline v1::detail {

/// Walks a BTree whose keys ascend, and fails where it finds that they do not.
template <Source S>
class BTreeCursor final : public BatchingCursor {
 public:
  BTreeCursor(const BTreeFile<S>& file, ColumnFilter values, KeyWalk how,
              std::pmr::memory_resource* memory)
      : BatchingCursor(how, memory),
        file_(file),
        values_(std::move(values)),
        blocks_(Framing::block, how.descending, memory),
        stretches_(memory),
        decoded_(memory) {}

  /// Walks the entries that `planner` chooses, for keys that the file's codec cannot compare.
  BTreeCursor(const BTreeFile<S>& file, std::function<Status(BTreePlan&)> planner, KeyWalk how,
              std::pmr::memory_resource* memory)
      : BTreeCursor(file, ColumnFilter(), how, memory) {
    planner_ = std::move(planner);
  }

 private:
  /// Consecutive entries of a block.
  struct Stretch {
    std::size_t first;
    std::size_t count;
  };

  Result<bool> fill(const Context& context) override {
    while (stretches_.empty()) {
      if (!plan_) TARN_CHECK(make_plan(context));
      if (!blocks_.at_end()) {
        TARN_CHECK(enter_block(context));
      } else if (later_values_) {
        plan_.reset();
        values_ = *std::exchange(later_values_, std::nullopt);
      } else {
        return false;
      }
    }
    PostingDecoder decoder(file_.footer().version, sink(), context);
    while (has_room() && !stretches_.empty()) {
      Stretch& left = stretches_.back();
      const std::size_t count = std::min({left.count, room(), id_batch_size});
      const std::size_t first = walk().descending ? left.first + left.count - count : left.first;
      TARN_TRY(const std::size_t taken, add_some({first, count}, decoder, context));
      if (!walk().descending) left.first += taken;
      left.count -= taken;
      if (left.count == 0) stretches_.pop_back();
    }
    if (stretches_.empty()) last_key_ = kept_key_ = Key(*last_key_);
    return true;
  }

  /// Many walks stop early, and planning every block would be most of their cost. So the keys
  /// beyond the first few blocks are set aside, to be planned only if the walk gets that far.
  Status set_aside_far_keys() {
    constexpr std::size_t few_blocks = 4;
    const KeyCodec& codec = file_.codec();
    const auto ranges = values_.ranges().list();
    if (planner_ || ranges.empty() || codec.type().is_floating()) return {};
    TARN_TRY(const std::size_t first, codec.lower_bound(file_.index(), ranges.front().from, 0));
    TARN_TRY(const std::size_t last, codec.lower_bound(file_.index(), ranges.back().to, first));
    if (last - first <= 8 * few_blocks) return {};
    const std::size_t border = walk().descending ? last - few_blocks : first + few_blocks - 1;
    TARN_TRY(const Datum key, codec.key_at(file_.index(), border));
    const ColumnFilter low(KeyRange{Key::lowest(), KeyRange::after(Key(key), codec.type())});
    const ColumnFilter near = walk().descending ? low.complement() : low;
    later_values_ = ColumnFilter::combine({values_, near.complement()}, /*all=*/true);
    values_ = ColumnFilter::combine({values_, near}, /*all=*/true);
    return {};
  }

  Status make_plan(const Context& context) {
    if (!has_set_aside_) TARN_CHECK(set_aside_far_keys());
    has_set_aside_ = true;
    TARN_CHECK(file_.check_ends(values_, context));
    BTreePlan plan = file_.new_plan();
    TARN_CHECK(planner_ ? planner_(plan) : file_.plan_filter(plan, values_, context));
    TARN_CHECK(file_.parts().check_parts(plan.blocks(), Framing::block, context));
    blocks_.start(plan.blocks());
    plan_.emplace(std::move(plan));
    return {};
  }

  /// Finds the wanted entries of the next block.
  Status enter_block(const Context& context) {
    TARN_CHECK(blocks_.load(file_.parts(), context));
    TARN_TRY(block_, Block::parse(blocks_.bytes(), blocks_.extent().offset));
    TARN_TRY(const bool may_have_zero, spans_zero(block_, file_.codec()));
    if (may_have_zero) TARN_CHECK(file_.check_zeros(context));
    std::pmr::vector<Stretch> wanted(stretches_.get_allocator());
    const ColumnFilter* residual = planner_ ? nullptr : file_.residual_of(values_);
    TARN_CHECK(plan_->for_each_run(blocks_.position(), block_, residual, context,
                                   [&](std::size_t first, std::size_t end) {
                                     wanted.push_back({first, end - first});
                                     return Status();
                                   }));
    if (!walk().descending) std::reverse(wanted.begin(), wanted.end());
    stretches_ = std::move(wanted);
    blocks_.advance();
    return {};
  }

  /// Adds the entries in the order of the walk until the batch is full, and returns how many. Keys
  /// that have one row are taken in bulk.
  Result<std::size_t> add_some(Stretch entries, PostingDecoder& decoder, const Context& context) {
    const auto [first, count] = entries;
    const bool descends = walk().descending;
    decoded_.resize(count);
    const std::span<Datum> keys(decoded_.data(), count);
    TARN_CHECK(file_.codec().decode_ascending(block_, first, keys));
    if (last_key_ && !(descends ? file_.codec().may_precede(keys.back(), *last_key_)
                                : file_.codec().may_precede(*last_key_, keys.front()))) {
      return file_.codec().out_of_order().at(block_.file_offset);
    }
    std::uint32_t ids[id_batch_room];
    bool are_single = false;
    if (suits_entry_kernels(block_, first, first + count)) {
      are_single = row_kernels_of(context).decode_single_ids(
          entry_batch(block_, first, first + count, file_.footer().version), ids);
    } else {
      std::fill_n(ids, count, undecoded_id);
    }
    if (descends) {
      std::reverse(keys.begin(), keys.end());
      std::reverse(ids, ids + count);
    }
    std::size_t taken = 0;
    while (taken < count && has_room()) {
      std::uint32_t* const next = ids + taken;
      std::uint32_t* const end = next + std::min(count - taken, room());
      const auto singles =
          static_cast<std::size_t>((are_single ? end : std::find(next, end, undecoded_id)) - next);
      if (singles != 0) {
        add_singles(keys.subspan(taken, singles), next);
      } else {
        TARN_CHECK(add(keys[taken], first + nth_of(taken, count, descends), decoder, context));
      }
      taken += std::max<std::size_t>(singles, 1);
    }
    last_key_ = keys[taken - 1];
    return taken;
  }

  /// Entry `i`, which has `key`.
  Status add(const Datum& key, std::size_t i, PostingDecoder& decoder, const Context& context) {
    const std::uint32_t version = file_.footer().version;
    TARN_TRY(const BlockEntry entry, entry_at(block_, i));
    TARN_TRY(const std::uint64_t rows, count_value(entry.value, block_, version, context));
    if (!walk().with_ids) {
      add_counted(key, rows);
    } else if (rows <= most_ids) {
      TARN_CHECK(decoder.add(entry, block_));
      decoder.flush();
      add_listed(key);
    } else {
      RowSetSink large(context);
      PostingDecoder large_decoder(version, large, context);
      TARN_CHECK(large_decoder.add(entry, block_));
      large_decoder.flush();
      add_large(key, std::move(large).finish());
    }
    return {};
  }

  const BTreeFile<S>& file_;
  ColumnFilter values_;
  std::optional<ColumnFilter> later_values_;
  bool has_set_aside_ = false;
  std::function<Status(BTreePlan&)> planner_;  // in place of `values_`, if there is one
  std::optional<BTreePlan> plan_;
  PartWindow blocks_;
  Block block_;
  std::pmr::vector<Stretch> stretches_;  // what is still wanted of `block_`, with the next last
  PodVector<Datum> decoded_;
  std::optional<Datum> last_key_;  // in `block_` or, once that is done with, in `kept_key_`
  Key kept_key_;
};

}  // namespace tarn::inline v1::detail
