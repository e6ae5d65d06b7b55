#pragma once

#include <cstdint>
#include <span>

#include <tarn/global_index/btree_footer.hpp>
#include <tarn/global_index/sorted_writer.hpp>
#include <tarn/rows/detail/sorted_ids.hpp>
#include <tarn/rows/serialization.hpp>
#include <tarn/sst/detail/block_builder.hpp>
#include <tarn/sst/detail/key_bloom.hpp>

namespace tarn::inline v1 {

struct BTreeWriteOptions {
  /// A block ends with the first key that takes it past this size.
  std::uint64_t block_size = 64 << 10;
  BlockCompression compression{};
  /// Version 2 is smaller when keys repeat, and needs each key's ids in ascending order. Paimon
  /// 2.0.0 misreads it.
  std::uint32_t file_version = 1;
  /// Costs the writer four bytes of memory for each distinct key.
  bool bloom_filter = false;

  /// Reads Paimon's `btree-index.*` options.
  static Result<BTreeWriteOptions> from(const Options& options) {
    BTreeWriteOptions out;
    TARN_TRY(out.block_size,
             options.memory_size("btree-index.block-size", out.block_size, 1, INT32_MAX));
    TARN_TRY(out.compression, BlockCompression::from(options, "btree-index"));
    TARN_TRY(const auto version, options.integer("btree-index.file-version", 1, 1, 2));
    out.file_version = static_cast<std::uint32_t>(version);
    TARN_TRY(out.bloom_filter, options.boolean("btree-index.bloom-filter.enabled", false));
    return out;
  }

  Status check() const {
    if (file_version == 1 || file_version == 2) return {};
    return detail::invalid("the BTree file version must be 1 or 2, not ", file_version);
  }
};

namespace detail {

class BTreeEncoder {
 public:
  using WriteOptions = BTreeWriteOptions;

  BTreeEncoder(const WriteOptions& options, const Context& context)
      : options_(options),
        data_(context.memory),
        index_(context.memory),
        hashes_(context.memory),
        bitmap_(context.memory),
        bitmap_writer_(context.memory, /*shortest_range=*/64) {}

  Status add(Bytes key, std::span<const std::uint64_t> ids, FileOutput& out) {
    if (ids.size() == 1) {
      add_single(key, ids[0]);
    } else if (options_.file_version == 1) {
      add_list(key, ids);
    } else {
      TARN_CHECK(add_gaps_or_bitmap(key, ids));
    }
    if (options_.bloom_filter) hashes_.push_back(murmur3(key));

    return data_.size() > options_.block_size ? finish_block(out) : Status();
  }

  Status finish(const RowSet& nulls, FileOutput& out) {
    if (!data_.empty()) TARN_CHECK(finish_block(out));
    BTreeFooter footer{.bloom_key_count = hashes_.size(), .version = options_.file_version};
    if (!nulls.empty()) {
      const std::size_t start = out.size();
      footer.null_rows.offset = out.position();
      write_roaring64(out, nulls);
      footer.null_rows.size = out.size() - start;
      TARN_CHECK(check_bitmap_size(footer.null_rows.size));
      out.le<std::uint32_t>(codecs_of(out.context()).crc32(0, out.bytes().subspan(start)));
    }
    if (!hashes_.empty()) {
      const std::size_t size = KeyBloom::size_for(hashes_.size());
      footer.bloom_filter = {out.position(), size};
      out.zeros(size);
      const KeyBloom bloom(size, hashes_.size());
      for (const std::uint32_t hash : hashes_) bloom.add({out.end() - size, size}, hash);
    }
    TARN_TRY(footer.index_block, index_.write(out));
    write_btree_footer(out, footer);
    return {};
  }

 private:
  /// Version 1 starts it with a count of 1, and version 2 with the form 0.
  void add_single(Bytes key, std::uint64_t id) {
    std::byte* const at = data_.add(key, 1 + varint_size(id));
    *at = options_.file_version == 1 ? std::byte{1} : std::byte{0};
    store_varint_wide(at + 1, id);
  }

  void add_list(Bytes key, std::span<const std::uint64_t> ids) {
    std::size_t size = varint_size(ids.size());
    for (const std::uint64_t id : ids) size += varint_size(id);
    std::byte* at = store_varint(data_.add(key, size), ids.size());
    for (const std::uint64_t id : ids) at = store_varint_wide(at, id);
  }

  Status add_gaps_or_bitmap(Bytes key, std::span<const std::uint64_t> ids) {
    std::size_t size = varint_size(ids.size()) + varint_size(ids[0]);
    for (std::size_t i = 1; i < ids.size(); ++i) {
      if (ids[i] <= ids[i - 1]) {
        return invalid("in file version 2 a key's row ids must ascend, but ", ids[i], " follows ",
                       ids[i - 1]);
      }
      size += varint_size(ids[i] - ids[i - 1]);
    }
    constexpr std::size_t smallest_bitmap = 27;
    bitmap_.clear();
    if (size > smallest_bitmap) bitmap_writer_.write(bitmap_, ids);
    const bool as_bitmap = !bitmap_.empty() && bitmap_.size() < size;

    std::byte* at = data_.add(key, 1 + (as_bitmap ? bitmap_.size() : size));
    *at++ = static_cast<std::byte>(as_bitmap ? PostingForm::bitmap : PostingForm::gaps);
    if (as_bitmap) {
      copy_bytes(at, bitmap_.bytes());
      return {};
    }
    at = store_varint(store_varint(at, ids.size()), ids[0]);
    for (std::size_t i = 1; i < ids.size(); ++i) at = store_varint_wide(at, ids[i] - ids[i - 1]);
    return {};
  }

  Status finish_block(FileOutput& out) {
    TARN_TRY(const Extent handle, data_.write(out));
    std::byte* at =
        index_.add(data_.last_key(), varint_size(handle.offset) + varint_size(handle.size));
    data_.clear();
    store_varint(store_varint(at, handle.offset), handle.size);
    return {};
  }

  WriteOptions options_;
  BlockBuilder data_;
  BlockBuilder index_;
  PodVector<std::uint32_t> hashes_;
  ByteWriter bitmap_;
  SortedIdsWriter bitmap_writer_;
};

}  // namespace detail

/// Writes a BTree global index from sorted rows. Uncompressed, its bytes are Java's.
template <Sink S>
using BTreeWriter = SortedIndexWriter<detail::BTreeEncoder, S>;

}  // namespace tarn::inline v1
