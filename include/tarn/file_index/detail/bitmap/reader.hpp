#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/file_index/detail/key_blocks.hpp>
#include <tarn/file_index/detail/stored_bitmaps.hpp>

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

class BitmapReader final : public KeyedReader {
 public:
  using KeyedReader::KeyedReader;

  Status open() override {
    ByteReader in(payload().head(), "the bitmap index");
    TARN_TRY(version_, read_version(in, 2));
    TARN_TRY(row_count_, read_size(in));
    TARN_TRY(const std::uint32_t key_count, read_size(in));
    TARN_TRY(const auto has_nulls, in.u8());
    if (key_count > row_count_ || has_nulls > 1) return in.fault("an impossible header");
    if (has_nulls != 0) {
      TARN_TRY(const Bytes posting, in.take(version_ == 1 ? 4 : 8));
      null_posting_ = posting.data();
    }
    if (version_ == 2) {
      return payload().parse_from(in.offset(), guess_block_list_size(in), "the bitmap index",
                                  directory_,
                                  [&](ByteReader& rest) { return read_block_list(rest); });
    }
    const std::uint64_t guess = key_count * (layout().width() == 0 ? 32 : layout().width() + 4);
    return payload().parse_from(in.offset(), guess, "the bitmap index", directory_,
                                [&](ByteReader& rest) { return read_key_list(rest, key_count); });
  }

  std::optional<std::uint64_t> row_count() const override { return row_count_; }

 private:
  /// The rows of some keys, still to be read.
  struct Postings {
    PodVector<std::uint32_t> rows;
    PodVector<Extent> bitmaps;
    std::uint64_t bytes = 0;
  };

  /// Above every key, and below the open end of a range even after it is rescaled.
  static constexpr Datum above_all{Int128{1} << 64};

  /// As if every key were as long as the first.
  std::uint64_t guess_block_list_size(ByteReader in) const {
    const auto count = read_size(in);
    const auto first = layout().read(in);
    return count && first ? *count * (layout().size_of(*first) + 4) + 8 : 0;
  }

  Status read_block_list(ByteReader& in) {
    TARN_TRY(const std::size_t count, in.count_be(layout().size_of({}) + 4));
    std::vector<KeyBlocks::Handle> handles(count);
    for (KeyBlocks::Handle& handle : handles) {
      TARN_TRY(handle.first, layout().read(in));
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
    keys_.emplace(payload(), layout(), KeyBlocks::Form::blocks, std::move(handles), above_all);
    return {};
  }

  Status read_key_list(ByteReader& in, std::size_t count) {
    TARN_TRY(KeyBlock block, KeyBlock::read(in, directory_, count, 4, layout(), context()));
    body_ = in.offset();
    for (std::size_t i = 0; i < count; ++i) {
      const std::byte* entry = block.entry(i);
      const auto offset = load_be<std::int32_t>(entry + layout().size_of(layout().load(entry)));
      if (offset >= 0) starts_.push_back(static_cast<std::uint32_t>(offset));
    }
    if (!std::is_sorted(starts_.begin(), starts_.end())) std::sort(starts_.begin(), starts_.end());
    block.sort(layout());
    std::vector<KeyBlocks::Handle> handles;
    if (count != 0) handles.push_back({layout().load(block.entry(0)), {}});
    keys_.emplace(payload(), layout(), KeyBlocks::Form::blocks, std::move(handles), above_all);
    if (count != 0) keys_->set_only_block(std::move(block));
    return {};
  }

  Result<Match> query_keys(const ColumnFilter& filter) const override {
    TARN_TRY(KeySpans spans, keys_->find(filter));
    // Each row is under exactly one key or is null, so the fewer keys can stand for the others.
    const bool inverted = keys_->share_of(spans) > 0.5;
    if (inverted) spans = keys_->complement(spans);
    Postings postings{PodVector<std::uint32_t>(context().memory),
                      PodVector<Extent>(context().memory)};
    if (null_posting_ && filter.matches_null() != inverted) add(null_posting_, postings);
    TARN_CHECK(keys_->for_each(spans, [&](KeyPlace key) { add(keys_->after_key(key), postings); }));
    TARN_TRY(RowSet rows, unite(postings));
    return Match::exact(inverted ? RowSet::first_n(row_count_) - rows : std::move(rows));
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
      const std::uint64_t end = next == starts_.end() ? payload().size() : body_ + *next;
      extent.size = end - std::min(end, extent.offset);
    }
    postings.bitmaps.push_back(extent);
    postings.bytes += extent.size;
  }

  Result<RowSet> unite(Postings& postings) const {
    for (const std::uint32_t row : postings.rows) {
      if (row >= row_count_) return corrupt("the bitmap index has row ", row, " of ", row_count_);
    }
    const RowKernels& kernels = row_kernels_of(context());
    BitmapBuilder builder(kernels, context().memory);
    // Past this size, setting bits takes less time than sorting rows, and little more memory.
    const bool dense = postings.bitmaps.size() > 1 && row_count_ != 0 &&
                       std::min(postings.bytes, payload().size()) >= row_count_ / 64;
    DenseBits bits =
        dense ? DenseBits(0, row_count_ - 1, context().memory) : DenseBits(context().memory);
    // Java stores bitmaps in the order of its hash table.
    std::sort(postings.bitmaps.begin(), postings.bitmaps.end(),
              [](Extent a, Extent b) { return a.offset < b.offset; });
    TARN_CHECK(payload().read_each(postings.bitmaps, [&](std::size_t i, const Buffer& buffer) {
      ByteReader in(buffer.bytes, "a key's bitmap", postings.bitmaps[i].offset);
      const auto view = read_rows(in, row_count_, context());
      if (!view) return Status(view.error());
      if (dense) {
        view->for_each_container([&](const Container& container) {
          set_container_bits(container, bits.words() + container.key * container_words);
        });
      } else if (postings.bitmaps.size() == 1 || !list_rows(*view, postings.rows)) {
        builder.add(load_bitmap(view->bytes()));
      }
      return Status();
    }));
    if (dense) {
      kernels.set_bits(postings.rows.data(), postings.rows.size(), 0, bits.words());
      return to_rows(std::move(bits).to_bitmap(kernels));
    }
    builder.add(postings.rows);
    return to_rows(std::move(builder).finish());
  }

  /// Lists the rows of the array containers. Returns whether those are all.
  static bool list_rows(const PortableView& view, PodVector<std::uint32_t>& rows) {
    bool all = true;
    view.for_each_container([&](const Container& container) {
      all &= container.kind == ContainerKind::array;
      if (!all) return;
      std::uint32_t* const out = rows.extend(container.cardinality);
      for (std::size_t i = 0; i < container.cardinality; ++i) {
        out[i] = std::uint32_t{container.key} << 16 | container.u16(i);
      }
    });
    return all;
  }

  int version_ = 0;
  std::uint32_t row_count_ = 0;
  const std::byte* null_posting_ = nullptr;  // in the payload's head
  std::uint64_t body_ = 0;
  Buffer directory_;                   // holds the first keys
  std::vector<std::uint32_t> starts_;  // of version 1's bitmaps, ascending
  std::optional<KeyBlocks> keys_;
};

}  // namespace tarn::inline v1::detail::file_index
