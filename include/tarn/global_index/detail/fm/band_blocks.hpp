#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <tarn/global_index/detail/fm/file.hpp>

namespace tarn::inline v1::detail::fm {

/// The blocks of one band that a query has loaded, which stay until it leaves the band. It works in
/// rounds: `want` for every position in hand, one `load`, and then the ranks.
class BandBlocks {
 public:
  BandBlocks(const File& file, Band band, const Context& context)
      : file_(file),
        context_(context),
        first_(file.partitions(band).front().first_block()),
        loaded_(file.partitions(band).back().end_block - first_, context.memory),
        is_wanted_(loaded_.size(), context.memory),
        wanted_(context.memory),
        scratch_(context.memory) {
    std::fill(loaded_.begin(), loaded_.end(), nullptr);
    std::fill(is_wanted_.begin(), is_wanted_.end(), false);
  }

  void want(std::uint32_t block) {
    if (is_wanted_[block - first_]) [[likely]]
      return;
    is_wanted_[block - first_] = true;
    wanted_.push_back(block);
  }

  /// Says that about this many rounds follow, among these blocks. If waiting for each would take
  /// longer than reading all those blocks, as on an object store, the first miss does that.
  void expect(std::uint64_t rounds, std::uint32_t first_block, std::uint32_t end_block) {
    ahead_ = {rounds, first_block, end_block};
  }

  Status load() { return wanted_.empty() ? Status() : load_wanted(); }

  /// The block must have been wanted and loaded.
  const std::byte* bytes(std::uint32_t block) const { return loaded_[block - first_]; }
  RankBlock ranks(std::uint32_t block) const { return RankBlock(bytes(block)); }

 private:
  struct Forecast {
    std::uint64_t rounds = 0;
    std::uint32_t first_block = 0;
    std::uint32_t end_block = 0;
  };

  Status load_wanted() {
    const auto is_cached = [this](std::uint32_t block) { return take_cached(block); };
    wanted_.resize(static_cast<std::size_t>(
        std::remove_if(wanted_.begin(), wanted_.end(), is_cached) - wanted_.begin()));
    if (wanted_.empty()) return {};
    TARN_CHECK(read_ahead());
    std::sort(wanted_.begin(), wanted_.end());
    PodVector<std::uint32_t> unread(context_.memory);
    for (const std::uint32_t block : wanted_) {
      if (has_stored(block)) {
        TARN_CHECK(decode(block, std::exchange(stored_[block - first_], {}).bytes));
      } else {
        unread.push_back(block);
      }
    }
    wanted_.clear();
    return read(unread, /*decodes=*/true);
  }

  Status read_ahead() {
    const auto [rounds, first, end] = std::exchange(ahead_, {});
    // The gap is how many bytes a request is worth, and a round trip has room for several.
    const UInt128 round_trip =
        UInt128{context_.reads.gap.value_or(read_shape.gap)} * requests_in_flight(context_);
    if (rounds < 2 || rounds * round_trip < file_.stored_size(first, end)) return {};
    PodVector<std::uint32_t> unread(context_.memory);
    for (std::uint32_t block = first; block < end; ++block) {
      if (bytes(block) || has_stored(block)) continue;
      if (is_wanted_[block - first_] || !take_cached(block)) unread.push_back(block);
    }
    stored_.resize(loaded_.size());
    return read(unread, /*decodes=*/false);
  }

  bool has_stored(std::uint32_t block) const {
    return !stored_.empty() && !stored_[block - first_].bytes.empty();
  }

  Status read(std::span<const std::uint32_t> blocks, bool decodes) {
    PodVector<Extent> extents(context_.memory);
    for (const std::uint32_t block : blocks) extents.push_back(file_.blocks()[block].handle.stored);
    return fetch(file_.source(), extents, read_shape, context_,
                 [&](std::size_t i, const Buffer& stored) -> Status {
                   if (decodes) return decode(blocks[i], stored.bytes);
                   stored_[blocks[i] - first_] = stored;
                   return {};
                 });
  }

  bool take_cached(std::uint32_t block) {
    if (!file_.cache()) return false;
    auto found = Caching::find(*file_.cache(), file_.key_of(block), context_);
    if (!found) return false;
    hold(block, *std::move(found));
    return true;
  }

  Status decode(std::uint32_t block, Bytes stored) {
    const BlockEntry& entry = file_.blocks()[block];
    TARN_CHECK(check_block_size(entry.handle.plain_size, context_));
    TARN_TRY(const Bytes plain, unpack(entry.handle, stored, scratch_, context_));
    BlockCache* const cache = file_.cache();
    NewBuffer out = allocate_buffer(loaded_size(entry), cache ? cache->memory() : context_.memory);
    if (entry.items->are_samples()) {
      copy_bytes(out.bytes.data(), plain);
    } else {
      TARN_CHECK(RankBlock::load(entry, plain, out.bytes.data()));
    }
    count(context_, &Counters::blocks_scanned);
    if (cache) Caching::keep(*cache, file_.key_of(block), out.buffer);
    hold(block, std::move(out.buffer));
    return {};
  }

  void hold(std::uint32_t block, Buffer buffer) {
    loaded_[block - first_] = buffer.bytes.data();
    is_wanted_[block - first_] = true;
    held_.push_back(std::move(buffer));
  }

  const File& file_;
  const Context& context_;
  std::uint32_t first_;
  PodVector<const std::byte*> loaded_;
  PodVector<bool> is_wanted_;
  PodVector<std::uint32_t> wanted_;  // since the last round
  ByteWriter scratch_;
  std::vector<Buffer> held_;
  std::vector<Buffer> stored_;  // of each block that was read ahead and is not loaded yet
  Forecast ahead_;
};

}  // namespace tarn::inline v1::detail::fm
