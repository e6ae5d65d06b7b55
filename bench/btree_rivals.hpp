#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include <tarn/global_index/btree_reader.hpp>
#include <tarn/io/file_source.hpp>

#include "btree_data.hpp"

// What tarn's reader is measured against.

namespace tarn::bench {

/// Inclusive bounds.
using KeyBounds = std::vector<std::pair<Datum, Datum>>;

/// The usual method, written well: an iterator that goes entry by entry, compares keys only in a
/// range's first and last block, and hands each block's ids to CRoaring at once. It shares tarn's
/// I/O, cache and checksums, is compiled for its key type, and has no predicate to interpret.
template <class Order>
class Baseline {
 public:
  Baseline(const std::string& path, std::shared_ptr<BlockCache> cache)
      : file_(ok(File::open(ok(FileSource::open(path)), BTreeFooter::size,
                            IndexReadOptions().read_buffer_size, std::move(cache), {}, context_))) {
    const Extent handle = ok(detail::read_btree_footer(file_.footer())).index_block;
    index_bytes_ = ok(file_.load(handle, detail::Framing::block, context_));
    index_ = ok(detail::Block::parse(index_bytes_.bytes, handle.offset));
  }

  detail::Bitmap query(KeyBounds bounds) {
    detail::Bitmap rows = detail::new_bitmap();
    for_each_block(bounds, [&] { roaring_bitmap_add_many(rows.get(), ids_.size(), ids_.data()); });
    return rows;
  }

  /// The best simple method: the same iterator sets bits, and CRoaring gets the ids in order. It is
  /// told how many rows there are.
  detail::Bitmap query_by_bitset(KeyBounds bounds, std::uint32_t row_count) {
    std::vector<std::uint64_t> words((std::size_t{row_count} + 63) / 64);
    for_each_block(bounds, [&] {
      for (const std::uint32_t id : ids_) words[id / 64] |= std::uint64_t{1} << id % 64;
    });
    detail::Bitmap rows = detail::new_bitmap();
    for (std::size_t i = 0; i < words.size();) {
      for (ids_.clear(); i < words.size() && ids_.size() < 4096; ++i) {
        for (std::uint64_t word = words[i]; word != 0; word &= word - 1)
          ids_.push_back(static_cast<std::uint32_t>(64 * i) +
                         static_cast<std::uint32_t>(std::countr_zero(word)));
      }
      roaring_bitmap_add_many(rows.get(), ids_.size(), ids_.data());
    }
    return rows;
  }

  std::vector<Extent> blocks_of(KeyBounds bounds) {
    plan(bounds);
    return handles_;
  }

 private:
  using File = detail::BlockFile<FileSource>;

  struct Visit {
    std::size_t block;
    const Datum* from;  ///< Null if the range starts before the block.
    const Datum* to;    ///< Null if it ends after the block.
  };

  static void require(bool valid) {
    if (!valid) throw std::runtime_error("the index is malformed");
  }

  /// Calls `take()` with each block's matching ids in `ids_`.
  void for_each_block(KeyBounds& bounds, auto&& take) {
    plan(bounds);
    auto visit = visits_.begin();
    ok(file_.for_each(handles_, detail::Framing::block, context_, [&](std::size_t i, Bytes plain) {
      const auto block = ok(detail::Block::parse(plain, 0));
      ids_.clear();
      for (; visit != visits_.end() && visit->block == i; ++visit) {
        block.with_layout([&](auto layout) { scan(block, layout, *visit); });
      }
      take();
      return Status();
    }));
  }

  void plan(KeyBounds& bounds) {
    std::sort(bounds.begin(), bounds.end());
    handles_.clear();
    visits_.clear();
    for (const auto& range : bounds) plan(range);
  }

  void plan(const std::pair<Datum, Datum>& range) {
    index_.with_layout([&]<class Layout>(Layout layout) {
      detail::BlockIterator<Layout, Order> it(index_, layout, 0);
      require(it.seek(range.first));
      for (const Datum* from = &range.first; it.position() < index_.count;
           it.next(), from = nullptr) {
        const Extent handle = ok(detail::block_handle(index_, it.position()));
        if (handles_.empty() || handles_.back() != handle) handles_.push_back(handle);
        const bool last = !Order::less(Order::decode(it.entry().value().key).value(), range.second);
        visits_.push_back({handles_.size() - 1, from, last ? &range.second : nullptr});
        if (last) break;
      }
    });
  }

  template <class Layout>
  void scan(const detail::Block& block, Layout layout, const Visit& visit) {
    detail::BlockIterator<Layout, Order> it(block, layout, 0);
    if (visit.from) require(it.seek(*visit.from));
    for (; it.position() < block.count; it.next()) {
      const detail::BlockEntry entry = it.entry().value();
      if (visit.to && Order::less(*visit.to, Order::decode(entry.key).value())) break;
      const std::byte* at = entry.value.data();
      const std::byte* const end = at + entry.value.size();
      std::uint64_t count = 0;
      require(detail::load_varint(at, end, count));
      for (std::uint64_t id = 0; count > 0; --count) {
        require(detail::load_varint(at, end, id));
        ids_.push_back(static_cast<std::uint32_t>(id));
      }
    }
  }

  Context context_ = fast_context();
  File file_;
  Buffer index_bytes_;
  detail::Block index_;
  std::vector<Extent> handles_;
  std::vector<Visit> visits_;
  std::vector<std::uint32_t> ids_;
};

/// The least that a fresh query must do: the I/O for the blocks that it touches, told in advance
/// which they are, and with its buffer ready.
class Floor {
 public:
  explicit Floor(std::string path) : path_(std::move(path)) {
    const auto file = ok(FileSource::open(path_));
    const Buffer tail = ok(file.read({file.size() - BTreeFooter::size, BTreeFooter::size}, {}));
    index_ = ok(detail::read_btree_footer(tail.bytes)).index_block;
  }

  /// Opens the file, then reads, checksums and decompresses its index block and `blocks`. Returns
  /// the plain size of the latter.
  std::size_t read(const std::vector<Extent>& blocks) {
    const auto file = ok(detail::Descriptor::open(path_, O_RDONLY));
    const auto tail = room(ok(file.size()) - index_.offset);
    ok(file.read(index_.offset, tail));
    ok(detail::open_block(tail.first(index_.size + trailer), 0, context_));
    std::size_t total = 0;
    for (std::size_t first = 0, end = 1; first < blocks.size(); first = end++) {
      const std::uint64_t start = blocks[first].offset;
      while (end < blocks.size() && blocks[end].offset == blocks[end - 1].end() + trailer &&
             blocks[end].end() + trailer - start <= IndexReadOptions().read_buffer_size) {
        ++end;
      }
      const auto window = room(blocks[end - 1].end() + trailer - start);
      ok(file.read(start, window));
      for (std::size_t i = first; i < end; ++i) {
        const Bytes framed = window.subspan(blocks[i].offset - start, blocks[i].size + trailer);
        total += ok(detail::open_block(framed, 0, context_)).bytes.size();
      }
    }
    return total;
  }

 private:
  static constexpr std::size_t trailer = detail::block_trailer_size;

  std::span<std::byte> room(std::size_t size) {
    if (buffer_.size() < size) buffer_.resize(size);
    return {buffer_.data(), size};
  }

  Context context_ = fast_context();
  std::string path_;
  Extent index_;
  ByteVector buffer_;
};

}  // namespace tarn::bench
