#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/file_index/detail/bitmap/posting_union.hpp>
#include <tarn/file_index/detail/key_blocks.hpp>
#include <tarn/rows/match.hpp>

// A bitmap payload, big-endian:
//
//   u8 version | i32 rows | i32 keys | u8 has nulls | [i32 null offset | in version 2, i32 length]
//   version 1:  keys x { key | i32 offset }, in no order
//   version 2:  i32 blocks, each { first key | i32 offset } | i32 size of the blocks
//               blocks, each  i32 count | count x { key | i32 offset | i32 length }, ascending
//   the body:   Roaring bitmaps
//
// An offset counts from the start of the body. A negative one is a single row: -1 - row.

namespace tarn::inline v1::detail::file_index {

/// A query reads the blocks that it lacks, and then the bitmaps.
class BitmapReader {
 public:
  explicit BitmapReader(const KeyLayout& layout) : layout_(layout) {}

  Status open(const auto& payload) {
    size_ = payload.size();
    ByteReader in(payload.head(), "the bitmap index");
    TARN_TRY(version_, read_version(in, 2));
    TARN_TRY(row_count_, read_size(in));
    TARN_TRY(const std::uint32_t key_count, read_size(in));
    TARN_TRY(const auto has_nulls, in.u8());
    if (key_count > row_count_ || has_nulls > 1) return in.fault("an impossible header");
    if (has_nulls != 0) {
      TARN_TRY(const Bytes posting, in.take(version_ == 1 ? 4 : 8));
      null_posting_ = posting.data();
    }
    const std::uint64_t guess = version_ == 2
                                    ? guess_block_list_size(in)
                                    : key_count * (layout_.width() == 0 ? 32 : layout_.width() + 4);
    return payload.parse_from(
        in.offset(), guess, "the bitmap index", directory_, [&](ByteReader& rest) {
          return version_ == 2 ? read_block_list(rest)
                               : read_key_list(rest, key_count, payload.lasting_memory());
        });
  }

  std::optional<std::uint64_t> row_count() const { return row_count_; }

  Result<Match> query(const ColumnFilter& filter, const auto& payload) const {
    const KeyBlocks::Bounds bounds = keys_->bounds_of(filter);
    if (const KeyBlocks::Wanted wanted = keys_->wanted_to_walk(filter, bounds); !wanted.empty()) {
      TARN_CHECK(
          payload.keep_each(keys_->extents_of(wanted), [&](std::size_t i, const Buffer& buffer) {
            return keys_->set_block(wanted[i], buffer, payload.lasting_memory());
          }));
    }
    TARN_TRY(Postings postings, find_postings(filter, bounds, payload.context().memory));
    PostingUnion united(std::move(postings.rows), postings.bitmaps.size(),
                        std::min(postings.bytes, size_), row_count_, payload.context());
    TARN_CHECK(payload.read_each(postings.bitmaps, [&](std::size_t i, const Buffer& buffer) {
      return united.add(buffer.bytes, postings.bitmaps[i].offset);
    }));
    RowSet rows = std::move(united).finish();
    return Match::exact(postings.inverted ? RowSet::first_n(row_count_) - rows : std::move(rows));
  }

 private:
  /// The rows of some keys, still to be read.
  struct Postings {
    PodVector<std::uint32_t> rows;
    PodVector<Extent> bitmaps;
    std::uint64_t bytes = 0;
    bool inverted = false;  ///< They are those of the keys that do not match.
  };

  /// Above every key, and below the open end of a range even after it is rescaled.
  static constexpr Datum above_all{Int128{1} << 64};

  /// As if every key were as long as the first.
  std::uint64_t guess_block_list_size(ByteReader in) const {
    const auto count = read_size(in);
    const auto first = layout_.read(in);
    return count && first ? *count * (layout_.size_of(*first) + 4) + 8 : 0;
  }

  Status read_block_list(ByteReader& in) {
    TARN_TRY(const std::size_t count, in.count_be(layout_.size_of({}) + 4));
    std::vector<KeyBlocks::Handle> handles(count);
    for (KeyBlocks::Handle& handle : handles) {
      TARN_TRY(handle.first, layout_.read(in));
      TARN_TRY(handle.extent.offset, read_size(in));
    }
    TARN_TRY(std::uint64_t end, read_size(in));
    body_ = in.offset() + end;
    for (std::size_t i = count; i-- > 0;) {
      const std::uint64_t start = handles[i].extent.offset;
      if (start >= end || (i > 0 && handles[i - 1].first >= handles[i].first)) {
        return in.fault("blocks out of order");
      }
      handles[i].extent = {in.offset() + start, std::exchange(end, start) - start};
    }
    keys_.emplace(layout_, KeyBlocks::Form::blocks, std::move(handles), above_all);
    return {};
  }

  Status read_key_list(ByteReader& in, std::size_t count, std::pmr::memory_resource* memory) {
    TARN_TRY(KeyBlock block, KeyBlock::read(in, directory_, count, 4, layout_, memory));
    body_ = in.offset();
    for (std::size_t i = 0; i < count; ++i) {
      const std::byte* entry = block.entry(i);
      const auto offset = load_be<std::int32_t>(entry + layout_.size_of(layout_.load(entry)));
      if (offset >= 0) starts_.push_back(static_cast<std::uint32_t>(offset));
    }
    if (!std::is_sorted(starts_.begin(), starts_.end())) std::sort(starts_.begin(), starts_.end());
    block.sort(layout_);
    std::vector<KeyBlocks::Handle> handles;
    if (count != 0) handles.push_back({layout_.load(block.entry(0)), {}});
    keys_.emplace(layout_, KeyBlocks::Form::blocks, std::move(handles), above_all);
    if (count != 0) keys_->set_only_block(std::move(block));
    return {};
  }

  Result<Postings> find_postings(const ColumnFilter& filter, const KeyBlocks::Bounds& bounds,
                                 std::pmr::memory_resource* memory) const {
    KeySpans spans = keys_->find(filter, bounds);
    Postings postings{PodVector<std::uint32_t>(memory), PodVector<Extent>(memory)};
    // Each row is under exactly one key or is null, so the fewer keys can stand for the others.
    postings.inverted = keys_->share_of(spans) > 0.5;
    if (postings.inverted) spans = keys_->complement(spans);
    if (null_posting_ && filter.matches_null() != postings.inverted) add(null_posting_, postings);
    keys_->for_each(spans, [&](KeyPlace key) { add(keys_->after_key(key), postings); });
    for (const std::uint32_t row : postings.rows) {
      if (row >= row_count_) return corrupt("the bitmap index has row ", row, " of ", row_count_);
    }
    // Java stores bitmaps in the order of its hash table.
    std::sort(postings.bitmaps.begin(), postings.bitmaps.end(),
              [](Extent a, Extent b) { return a.offset < b.offset; });
    return postings;
  }

  void add(const std::byte* posting, Postings& postings) const {
    const auto offset = load_be<std::uint32_t>(posting);
    if (offset > INT32_MAX) return postings.rows.push_back(~offset);
    Extent extent{body_ + offset, 0};
    if (version_ == 2) {
      extent.size = load_be<std::uint32_t>(posting + 4);
    } else {
      // A bitmap ends where the next starts.
      const auto next = std::upper_bound(starts_.begin(), starts_.end(), offset);
      const std::uint64_t end = next == starts_.end() ? size_ : body_ + *next;
      extent.size = end - std::min(end, extent.offset);
    }
    postings.bitmaps.push_back(extent);
    postings.bytes += extent.size;
  }

  const KeyLayout& layout_;
  std::uint64_t size_ = 0;
  int version_ = 0;
  std::uint32_t row_count_ = 0;
  const std::byte* null_posting_ = nullptr;  // in the payload's head
  std::uint64_t body_ = 0;
  Buffer directory_;                   // holds the first keys
  std::vector<std::uint32_t> starts_;  // of version 1's bitmaps, ascending
  std::optional<KeyBlocks> keys_;
};

}  // namespace tarn::inline v1::detail::file_index
