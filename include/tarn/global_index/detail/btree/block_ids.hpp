#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <functional>
#include <memory>
#include <numeric>
#include <span>

#include <tarn/global_index/detail/btree/postings.hpp>

namespace tarn::inline v1::detail {

/// The row ids of one data block, without its keys: all that a range needs of the blocks between
/// its ends. The cache keeps these in place of the blocks, at four bytes a row.
struct BlockIds {
  enum class Form : std::uint8_t {
    listed,  ///< `ids` has them, grouped by their top bits.
    range,   ///< They are every id from `min` to `max`.
    stored,  ///< They are too wide, or far smaller as they are stored, so the block is kept too.
  };

  explicit BlockIds(std::pmr::memory_resource* memory) : ids(memory) {}

  /// `scratch` is working memory, and the result is of `memory`.
  static Result<std::shared_ptr<const BlockIds>> decode(const Block& block, std::uint32_t version,
                                                        PodVector<std::uint64_t>& scratch,
                                                        std::pmr::memory_resource* memory,
                                                        const Context& context) {
    scratch.clear();
    ListSink sink(scratch, block.entries.size());
    PostingDecoder decoder(version, sink, context);
    TARN_CHECK(decoder.add_entries(block, 0, block.count));
    decoder.flush();
    auto decoded = std::make_shared<BlockIds>(memory);
    if (!sink.overflowed() && !scratch.empty()) decoded->take(scratch);
    return decoded;
  }

  std::uint64_t size_in_bytes() const { return sizeof *this + 4 * ids.capacity(); }

  Form form = Form::stored;
  std::uint32_t min = 0;
  std::uint32_t max = 0;
  PodVector<std::uint32_t> ids;

 private:
  void take(std::span<const std::uint64_t> all) {
    const auto out_of_order = std::adjacent_find(all.begin(), all.end(), std::greater_equal());
    const bool ascend = out_of_order == all.end();
    std::uint64_t low = all.front();
    std::uint64_t high = all.back();
    for (std::size_t i = 0; !ascend && i < all.size(); ++i) {
      low = std::min(low, all[i]);
      high = std::max(high, all[i]);
    }
    if (high > UINT32_MAX) return;
    min = low_of(low);
    max = low_of(high);
    form = ascend && high - low + 1 == all.size() ? Form::range : Form::listed;
    if (form == Form::range) return;
    std::uint32_t* const out = ids.extend(all.size());
    if (ascend) {
      std::transform(all.begin(), all.end(), out, low_of);
      return;
    }
    // One pass of a radix sort gives all the order that setting bits can use.
    const int shift = std::max(0, static_cast<int>(std::bit_width(high - low)) - 8);
    std::size_t ends[256]{};
    for (const std::uint64_t id : all) ++ends[(id - low) >> shift];
    std::exclusive_scan(std::begin(ends), std::end(ends), ends, std::size_t{0});
    for (const std::uint64_t id : all) out[ends[(id - low) >> shift]++] = low_of(id);
  }
};

}  // namespace tarn::inline v1::detail
