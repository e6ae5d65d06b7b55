#pragma once

#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <tarn/global_index/detail/btree/block_ids.hpp>
#include <tarn/global_index/detail/btree/file.hpp>

namespace tarn::inline v1::detail {

/// Gives a sink the row ids that a plan selects.
template <Source S>
class BTreeLookup {
 public:
  /// If `residual` is not null, only keys that match it count.
  BTreeLookup(const BTreeFile<S>& file, const BTreePlan& plan, const ColumnFilter* residual,
              IdSink& sink, const Context& context)
      : file_(file),
        plan_(plan),
        residual_(residual),
        sink_(sink),
        context_(context),
        decoder_(file.footer().version, sink, context) {
    for (std::size_t i = 0; i < plan.blocks().size(); ++i) whole_blocks_ += is_whole(i) ? 1U : 0U;
  }

  Status run() && {
    if (whole_blocks_ != 0 && file_.parts().cache()) {
      TARN_CHECK(run_through_cache());
    } else {
      TARN_CHECK(
          file_.parts().for_each(plan_.blocks(), Framing::block, context_,
                                 [&](std::size_t i, Bytes plain) { return scan(i, plain); }));
    }
    decoder_.flush();
    return {};
  }

 private:
  /// A block that is to be read, or taken from the cache as it is stored.
  struct Pending {
    std::size_t place;  ///< In the plan.
    bool decodes;       ///< Whether the cache is to have its ids.
  };

  bool is_whole(std::size_t i) const { return !residual_ && plan_.takes_whole(i); }

  Status scan(std::size_t i, Bytes plain) {
    TARN_TRY(const Block block, Block::parse(plain, plan_.blocks()[i].offset));
    const std::size_t ids_before = decoder_.ids_so_far();
    TARN_CHECK(plan_.for_each_run(i, block, residual_, context_, [&](auto first, auto end) {
      return decoder_.add_entries(block, first, end);
    }));
    if (is_whole(i)) forecast(decoder_.ids_so_far() - ids_before);
    return {};
  }

  /// The first block that is taken whole stands for the others.
  void forecast(std::size_t ids) {
    if (whole_blocks_ > 1) sink_.expect(ids * std::exchange(whole_blocks_, 0));
  }

  Status run_through_cache() {
    const BlockFile<S>& parts = file_.parts();
    TARN_CHECK(parts.check_parts(plan_.blocks(), Framing::block, context_));
    std::vector<std::shared_ptr<const BlockIds>> cached;
    cached.reserve(whole_blocks_);
    std::vector<Pending> pending;
    std::vector<Extent> extents;
    for (std::size_t i = 0; i < plan_.blocks().size(); ++i) {
      const Extent extent = plan_.blocks()[i];
      auto ids =
          is_whole(i) ? parts.template find_derived<BlockIds>(extent.offset, context_) : nullptr;
      if (ids && ids->form != BlockIds::Form::stored) {
        cached.push_back(std::move(ids));
        continue;
      }
      pending.push_back({i, is_whole(i) && !ids});
      extents.push_back(extent);
    }
    // Reads come first, since one that fails has all of this repeated.
    PodVector<std::uint64_t> scratch(context_.memory);
    TARN_CHECK(parts.for_each(
        extents, Framing::block, context_,
        [&](std::size_t i, Bytes plain) {
          const auto [place, decodes] = pending[i];
          return decodes ? decode_and_keep(place, plain, scratch) : scan(place, plain);
        },
        [&](std::size_t i) { return !pending[i].decodes; }));
    decoder_.flush();
    add_decoded(cached);
    return {};
  }

  Status decode_and_keep(std::size_t i, Bytes plain, PodVector<std::uint64_t>& scratch) {
    const BlockFile<S>& parts = file_.parts();
    const Extent extent = plan_.blocks()[i];
    TARN_TRY(const Block block, Block::parse(plain, extent.offset));
    TARN_TRY(const auto ids, BlockIds::decode(block, file_.footer().version, scratch,
                                              parts.cache()->memory(), context_));
    parts.keep_derived(extent.offset, ids, ids->size_in_bytes());
    if (ids->form == BlockIds::Form::stored) {
      parts.keep(extent, plain);
      return scan(i, plain);
    }
    add_decoded({&ids, 1});
    forecast(ids->ids.size());
    return {};
  }

  void add_decoded(std::span<const std::shared_ptr<const BlockIds>> blocks) {
    count(context_, &Counters::blocks_scanned, blocks.size());
    PodVector<IdList> lists(context_.memory);
    lists.reserve(blocks.size());
    for (const auto& block : blocks) {
      if (block->form == BlockIds::Form::range) {
        sink_.add_range({block->min, block->max});
      } else {
        lists.push_back({block->ids, block->min, block->max});
      }
    }
    if (!lists.empty()) sink_.add_lists(IdLists(lists));
  }

  const BTreeFile<S>& file_;
  const BTreePlan& plan_;
  const ColumnFilter* residual_;
  IdSink& sink_;
  const Context& context_;
  std::size_t whole_blocks_ = 0;  // until they have been forecast
  PostingDecoder decoder_;
};

}  // namespace tarn::inline v1::detail
