#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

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
        entries_(memory) {}

 private:
  Result<bool> fill(const Context& context) override {
    if (!plan_) TARN_CHECK(make_plan(context));
    while (taken_ == entries_.size()) {
      if (blocks_.at_end()) return false;
      TARN_CHECK(enter_block(context));
    }
    PostingDecoder decoder(file_.footer().version, sink(), context);
    for (; has_room() && taken_ < entries_.size(); ++taken_) {
      const std::size_t i = entries_[nth_of(taken_, entries_.size(), walk().descending)];
      TARN_CHECK(add(i, decoder, context));
    }
    if (taken_ == entries_.size()) last_key_ = kept_key_ = Key(*last_key_);
    return true;
  }

  Status make_plan(const Context& context) {
    TARN_CHECK(file_.check_ends(values_, context));
    BTreePlan plan = file_.new_plan();
    TARN_CHECK(file_.plan_filter(plan, values_, context));
    TARN_CHECK(file_.parts().check_parts(plan.blocks(), Framing::block, context));
    blocks_.start(plan.blocks());
    plan_.emplace(std::move(plan));
    return {};
  }

  /// Lists the wanted entries of the next block.
  Status enter_block(const Context& context) {
    TARN_CHECK(blocks_.load(file_.parts(), context));
    TARN_TRY(block_, Block::parse(blocks_.bytes(), blocks_.extent().offset));
    TARN_TRY(const bool may_have_zero, spans_zero(block_, file_.codec()));
    if (may_have_zero) TARN_CHECK(file_.check_zeros(context));
    PodVector<std::size_t> wanted(entries_.memory());
    TARN_CHECK(plan_->for_each_run(blocks_.position(), block_, file_.residual_of(values_), context,
                                   [&](std::size_t first, std::size_t end) {
                                     std::size_t* const added = wanted.extend(end - first);
                                     std::iota(added, wanted.end(), first);
                                     return Status();
                                   }));
    entries_ = std::move(wanted);
    taken_ = 0;
    blocks_.advance();
    return {};
  }

  Status add(std::size_t i, PostingDecoder& decoder, const Context& context) {
    const std::uint32_t version = file_.footer().version;
    TARN_TRY(const BlockEntry entry, entry_at(block_, i));
    TARN_TRY(const Datum key, file_.codec().decode(entry.key));
    if (last_key_ && !(walk().descending ? key < *last_key_ : *last_key_ < key))
      return file_.codec().out_of_order().at(block_.file_offset);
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
    last_key_ = key;
    return {};
  }

  const BTreeFile<S>& file_;
  ColumnFilter values_;
  std::optional<BTreePlan> plan_;
  PartWindow blocks_;
  Block block_;
  PodVector<std::size_t> entries_;  // the places of those that are wanted in `block_`
  std::size_t taken_ = 0;
  std::optional<Datum> last_key_;  // in `block_` or, once that is done with, in `kept_key_`
  Key kept_key_;
};

}  // namespace tarn::inline v1::detail
