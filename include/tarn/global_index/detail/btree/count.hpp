#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <utility>
#include <vector>

#include <tarn/global_index/detail/btree/file.hpp>
#include <tarn/global_index/detail/btree/postings.hpp>

namespace tarn::inline v1::detail {

/// How many rows an entry of `block` has, which is at least one. A list's ids are not decoded.
inline Result<std::uint64_t> count_value(Bytes value, const Block& block, std::uint32_t version,
                                         const Context& context) {
  const std::byte* at = value.data();
  const std::byte* const end = at + value.size();
  if (value.empty()) return malformed_postings(block, version);
  const auto form = version == 1 ? PostingForm::gaps : static_cast<PostingForm>(*at++);
  std::uint64_t rows = 1;
  bool valid = false;
  if (form == PostingForm::bitmap) {
    TARN_TRY(rows,
             count_roaring64({value.subspan(1), "a key's bitmap", block.file_offset}, context));
    valid = true;
  } else if (form == PostingForm::single ||
             (form == PostingForm::gaps && load_varint(at, end, rows))) {
    const auto left = static_cast<std::uint64_t>(end - at);
    valid = rows <= left && left <= rows * max_varint_size;
  }
  if (!valid || rows == 0) return malformed_postings(block, version);
  return rows;
}

/// The rows of entries `first` up to `end`.
inline Result<std::uint64_t> count_entries(const Block& block, std::size_t first, std::size_t end,
                                           std::uint32_t version, const Context& context) {
  std::uint64_t total = 0;
  while (first < end) {
    const std::size_t stop = std::min(first + id_batch_size, end);
    std::uint32_t ids[id_batch_room];
    const bool decoded = suits_entry_kernels(block, first, stop);
    const bool all_single = decoded && row_kernels_of(context).decode_single_ids(
                                           entry_batch(block, first, stop, version), ids);
    total += stop - first;
    for (std::size_t i = first; !all_single && i < stop; ++i) {
      if (decoded && ids[i - first] != undecoded_id) continue;
      TARN_TRY(const BlockEntry entry, entry_at(block, i));
      TARN_TRY(const std::uint64_t rows, count_value(entry.value, block, version, context));
      total += rows - 1;
    }
    first = stop;
  }
  return total;
}

/// How many rows each data block of a file has, as far as queries have counted them. It is one
/// entry of the cache, so a warm count looks up nothing for the blocks between a range's ends.
class BlockRowCounts {
 public:
  /// Null without a cache.
  template <Source S>
  static std::shared_ptr<const BlockRowCounts> of(const BTreeFile<S>& file,
                                                  const Context& context) {
    constexpr std::uint64_t slot = std::uint64_t{1} << 62;  // past the offset of any block
    const BlockFile<S>& parts = file.parts();
    if (!parts.cache()) return nullptr;
    auto counts = parts.template find_derived<BlockRowCounts>(slot, context);
    if (counts) return counts->rows_.size() == file.block_count() ? counts : nullptr;
    counts = std::make_shared<BlockRowCounts>(file.block_count(), parts.cache()->memory());
    parts.keep_derived(slot, counts, sizeof(std::uint64_t) * file.block_count());
    return counts;
  }

  BlockRowCounts(std::size_t blocks, std::pmr::memory_resource* memory) : rows_(blocks, memory) {}

  /// 0 if it is not known.
  std::uint64_t get(std::size_t block) const {
    return rows_[block].load(std::memory_order_relaxed);
  }
  void set(std::size_t block, std::uint64_t rows) const {
    rows_[block].store(rows, std::memory_order_relaxed);
  }

 private:
  mutable std::pmr::vector<std::atomic<std::uint64_t>> rows_;
};

/// The rows that `plan` selects. If `residual` is not null, only keys that match it count.
template <Source S>
Result<std::uint64_t> count_planned(const BTreeFile<S>& file, const BTreePlan& plan,
                                    const ColumnFilter* residual, const Context& context) {
  const auto is_whole = [&](std::size_t i) { return !residual && plan.takes_whole(i); };
  const auto known = BlockRowCounts::of(file, context);
  std::uint64_t total = 0;
  std::vector<std::size_t> places;
  std::vector<Extent> extents;
  for (std::size_t i = 0; i < plan.blocks().size(); ++i) {
    const std::uint64_t rows = known && is_whole(i) ? known->get(plan.number_of(i)) : 0;
    total += rows;
    if (rows != 0) continue;
    places.push_back(i);
    extents.push_back(plan.blocks()[i]);
  }

  const auto count_block = [&](std::size_t i, Bytes plain) -> Status {
    TARN_TRY(const Block block, Block::parse(plain, extents[i].offset));
    const std::uint32_t version = file.footer().version;
    const std::size_t number = plan.number_of(places[i]);
    return plan.for_each_run(
        places[i], block, residual, context, [&](auto first, auto end) -> Status {
          constexpr std::size_t short_run = 64;
          const bool is_all = end - first == block.count;
          std::uint64_t all = known ? known->get(number) : 0;
          if (known && all == 0 && (is_all || end - first > short_run)) {
            TARN_TRY(all, count_entries(block, 0, block.count, version, context));
            known->set(number, all);
          }
          std::uint64_t rows = is_all ? all : end - first;
          // Where there are as many rows as keys, each key has one.
          if (all == 0 || (!is_all && all != block.count)) {
            TARN_TRY(rows, count_entries(block, first, end, version, context));
          }
          total += rows;
          return {};
        });
  };
  TARN_CHECK(file.parts().for_each(extents, Framing::block, context, count_block,
                                   [&](std::size_t i) { return !is_whole(places[i]); }));
  return total;
}

}  // namespace tarn::inline v1::detail
