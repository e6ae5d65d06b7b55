#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include <boost/container/small_vector.hpp>

#include <tarn/core/context.hpp>
#include <tarn/global_index/detail/btree/postings.hpp>
#include <tarn/sst/detail/key_codec.hpp>
#include <tarn/types/column_filter.hpp>

namespace tarn::inline v1::detail {

inline Result<Extent> block_handle(const Block& index, std::size_t i) {
  TARN_TRY(const BlockEntry entry, entry_at(index, i));
  const std::byte* at = entry.value.data();
  const std::byte* const end = at + entry.value.size();
  Extent handle;
  if (load_varint(at, end, handle.offset) && load_varint(at, end, handle.size) && at == end) {
    return handle;
  }
  return corrupt("the index block has a malformed handle").at(index.file_offset);
}

/// The data blocks that some key ranges touch. Finding both ends of each range in the index block
/// first leaves keys to compare only in the blocks where a range starts or stops.
class BTreePlan {
 public:
  /// `first_key` is the file's smallest, or `Key::lowest()` if that is not known.
  BTreePlan(const Block& index, const KeyCodec& codec, const Key& first_key)
      : index_(index), codec_(codec), first_key_(first_key) {}

  /// Keys and ranges come in ascending order, and must outlive the plan.
  Status add(const Datum& key) {
    if (key < first_key_.view()) return {};
    TARN_TRY(const std::size_t block, codec_.lower_bound(index_, key, last_block_));
    if (block == index_.count) return {};
    TARN_CHECK(add_block(block));
    steps_.push_back({blocks_.size() - 1, nullptr, nullptr, key});
    return {};
  }

  Status add(const KeyRange& range) {
    if (range.to <= first_key_) return {};
    const bool from_start = range.from <= first_key_;
    std::size_t first = 0;
    if (!from_start) {
      TARN_TRY(first, codec_.lower_bound(index_, range.from, last_block_));
    }
    if (first == index_.count) return {};
    // The first block whose last key is past the range, if there is one.
    std::size_t stop = first;
    TARN_TRY(Datum last_key, codec_.key_at(index_, first));
    if (range.to == Key::highest()) {
      stop = index_.count;
    } else if (last_key < range.to.view()) {
      TARN_TRY(stop, codec_.lower_bound(index_, range.to, first + 1));
      TARN_TRY(last_key, codec_.key_at(index_, stop - 1));
    }
    const bool ends_with_block =
        stop == index_.count ||
        (stop > first && KeyRange::after(Key(last_key), codec_.type()) == range.to);
    const std::size_t last = ends_with_block ? stop - 1 : stop;

    for (std::size_t block = first; block <= last; ++block) {
      TARN_CHECK(add_block(block));
      steps_.push_back({blocks_.size() - 1, block == first && !from_start ? &range.from : nullptr,
                        block == last && !ends_with_block ? &range.to : nullptr});
      if (!steps_.back().from && !steps_.back().to) ++whole_blocks_;
    }
    return {};
  }

  std::span<const Extent> blocks() const { return {blocks_.data(), blocks_.size()}; }

  /// Collects the rows of `blocks()[i]`. Call it for each in turn. If `residual` is not null, only
  /// keys that match it count.
  Status scan(std::size_t i, Bytes plain, const ColumnFilter* residual, PostingCollector& rows,
              const Context& context) {
    TARN_TRY(const Block block, Block::parse(plain, blocks_[i].offset));
    const std::size_t ids_before = rows.ids_so_far();
    bool searched = residual != nullptr;
    for (std::size_t first = 0; next_step_ < steps_.size() && steps_[next_step_].block == i;
         ++next_step_) {
      const Step& step = steps_[next_step_];
      searched = searched || step.from || step.to || step.key;
      if (step.key) {
        TARN_TRY(first, codec_.lower_bound(block, *step.key, first));
        TARN_CHECK(add_if_equal(block, first, *step.key, rows));
        continue;
      }
      if (step.from) {
        TARN_TRY(first, codec_.lower_bound(block, *step.from, first));
      }
      TARN_TRY(const std::size_t end,
               step.to ? codec_.lower_bound(block, *step.to, first) : block.count);
      TARN_CHECK(residual ? add_matching(block, first, end, *residual, rows)
                          : rows.add_entries(block, first, end));
      first = end;
    }
    count(context, &Counters::blocks_scanned);
    if (searched) count(context, &Counters::blocks_searched);
    // The first block that is taken whole stands for the others.
    if (!searched && whole_blocks_ != 0)
      rows.expect((rows.ids_so_far() - ids_before) * std::exchange(whole_blocks_, 0));
    return {};
  }

 private:
  /// One key, or one range's part of a block. A null bound lies outside the block.
  struct Step {
    std::size_t block;
    const Key* from;
    const Key* to;
    std::optional<Datum> key{};
  };

  Status add_block(std::size_t block) {
    if (!blocks_.empty() && block == last_block_) return {};
    TARN_TRY(const Extent handle, block_handle(index_, block));
    blocks_.push_back(handle);
    last_block_ = block;
    return {};
  }

  Status add_if_equal(const Block& block, std::size_t i, const Datum& key,
                      PostingCollector& rows) const {
    if (i == block.count) return codec_.out_of_order().at(block.file_offset);
    TARN_TRY(const BlockEntry entry, entry_at(block, i));
    TARN_TRY(const Datum found, codec_.decode(entry.key));
    return found == key ? rows.add(entry, block) : Status();
  }

  Status add_matching(const Block& block, std::size_t first, std::size_t end,
                      const ColumnFilter& filter, PostingCollector& rows) const {
    for (std::size_t i = first; i < end; ++i) {
      TARN_TRY(const Datum key, codec_.key_at(block, i));
      if (filter.matches(key)) continue;
      if (first < i) TARN_CHECK(rows.add_entries(block, first, i));
      first = i + 1;
    }
    return rows.add_entries(block, first, end);
  }

  const Block& index_;
  const KeyCodec& codec_;
  const Key& first_key_;
  boost::container::small_vector<Extent, 4> blocks_;
  boost::container::small_vector<Step, 4> steps_;
  std::size_t last_block_ = 0;
  std::size_t next_step_ = 0;
  std::size_t whole_blocks_ = 0;
};

}  // namespace tarn::inline v1::detail
