#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include <tarn/global_index/detail/btree/count.hpp>
#include <tarn/global_index/top_rows.hpp>

namespace tarn::inline v1::detail {

/// Offers a BTree's rows to a top-N, best first. Entries whose rows are all sure of a place are
/// decoded as a range is, with no look at their keys. Only those at the cut go one by one.
template <Source S>
class BTreeTopN {
 public:
  BTreeTopN(const BTreeFile<S>& file, TopRows& best, const Context& context)
      : file_(file), best_(best), context_(context), known_(BlockRowCounts::of(file, context)) {}

  Status offer() && {
    if (best_.nulls_first()) TARN_CHECK(offer_nulls());
    const std::size_t blocks = file_.block_count();
    for (std::size_t b = 0; b < blocks && !done_; ++b) {
      number_ = best_.nth(b, blocks);
      TARN_CHECK(file_.with_block(number_, context_,
                                  [&](const Block& block) { return offer_block(block); }));
    }
    offer_group();
    if (met_zero_) TARN_CHECK(file_.check_zeros(context_));
    return best_.nulls_first() ? Status() : offer_nulls();
  }

 private:
  /// Rows that are offered together, under the worst of their keys.
  struct Group {
    Group(std::uint32_t version, const Context& context)
        : sink(context), decoder(version, sink, context) {}

    RowSetSink sink;
    PostingDecoder decoder;
    std::uint64_t rows = 0;
    Key worst;
  };

  Status offer_nulls() {
    if (!best_.wants(best_.null_key())) return {};
    RowSetSink rows(context_);
    TARN_CHECK(file_.with_null_rows(
        context_, [&](ByteReader bitmap) { return rows.add_roaring64(bitmap, context_); }));
    best_.offer(best_.null_key(), std::move(rows).finish());
    return {};
  }

  Status offer_block(const Block& block) {
    // The two zeros may tie, so one of them is never sure of a place without the other.
    TARN_TRY(const bool may_have_zero, spans_zero(block, file_.codec()));
    const bool in_groups = file_.keys_ascend() && !may_have_zero;
    for (std::size_t taken = 0; taken < block.count;) {
      TARN_TRY(const std::size_t sure, in_groups ? add_sure(block, taken) : std::size_t{0});
      taken += sure;
      if (sure != 0) continue;
      offer_group();
      const std::size_t i = best_.nth(taken++, block.count);
      TARN_TRY(const Datum key, file_.codec().key_at(block, i));
      met_zero_ = met_zero_ || (may_have_zero && is_float_zero(key));
      done_ = file_.keys_ascend() && !best_.wants(key);
      if (done_) break;
      TARN_CHECK(add(block, i, i + 1, key));
      offer_group();
    }
    return {};
  }

  /// Adds some entries, after the `taken` best, whose rows are all sure of a place. Returns how
  /// many, which is 0 only if the next is not.
  Result<std::size_t> add_sure(const Block& block, std::size_t taken) {
    const std::uint64_t places = best_.sure_places() - (group_ ? group_->rows : 0);
    for (std::size_t size = std::min<std::uint64_t>(places, block.count - taken); size != 0;
         size /= 2) {
      const std::size_t worst = best_.nth(taken + size - 1, block.count);
      const std::size_t first = std::min(worst, best_.nth(taken, block.count));
      TARN_TRY(const std::uint64_t rows, count_rows(block, first, size));
      if (rows > places) continue;
      TARN_TRY(const Datum key, file_.codec().key_at(block, worst));
      TARN_CHECK(add(block, first, first + size, key));
      group_->rows += rows;
      return size;
    }
    return std::size_t{0};
  }

  /// Counting costs as much as decoding, so a whole block's count is shared through the cache.
  Result<std::uint64_t> count_rows(const Block& block, std::size_t first, std::size_t size) const {
    const bool is_shared = known_ && size == block.count;
    std::uint64_t rows = is_shared ? known_->get(number_) : 0;
    if (rows != 0) return rows;
    TARN_TRY(rows, count_entries(block, first, first + size, file_.footer().version, context_));
    if (is_shared) known_->set(number_, rows);
    return rows;
  }

  Status add(const Block& block, std::size_t first, std::size_t end, Datum worst) {
    if (!group_) group_.emplace(file_.footer().version, context_);
    group_->worst = Key(worst);
    return group_->decoder.add_entries(block, first, end);
  }

  void offer_group() {
    if (!group_) return;
    group_->decoder.flush();
    best_.offer(group_->worst, std::move(group_->sink).finish());
    group_.reset();
  }

  const BTreeFile<S>& file_;
  TopRows& best_;
  const Context& context_;
  std::shared_ptr<const BlockRowCounts> known_;  // null without a cache
  std::size_t number_ = 0;                       // of the block being offered
  std::optional<Group> group_;
  bool done_ = false;
  bool met_zero_ = false;
};

}  // namespace tarn::inline v1::detail
