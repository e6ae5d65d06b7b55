#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include <tarn/global_index/btree_footer.hpp>
#include <tarn/global_index/detail/btree/packed_postings.hpp>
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
  static constexpr bool keeps_order = true;

  BTreeEncoder(const WriteOptions& options, const Context& context)
      : options_(options),
        data_(context.memory),
        index_(context.memory),
        hashes_(context.memory),
        bitmap_(context.memory),
        bitmap_writer_(context.memory, shortest_posting_range) {}

  Status add(Bytes key, std::span<const std::uint64_t> ids, FileOutput& out) {
    if (ids.size() == 1) {
      add_single(key, ids[0]);
    } else {
      TARN_CHECK(add_several(key, ids, out.context()));
    }
    return end_key(key, out);
  }

  /// `rows` has at least two ids. It may drain `out` to `sink`.
  [[gnu::noinline]] Status add_packed(Bytes key, const RowSet& rows, FileOutput& out,
                                      AnySink sink) {
    TARN_CHECK(options_.file_version == 1 ? add_list(key, rows, out, sink)
                                          : add_gaps_or_bitmap(key, rows, out.context()));
    return end_key(key, out);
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
  /// A codec needs a whole block in memory, so one that a key makes longer is not compressed.
  static constexpr std::uint64_t longest_compressed_list = 4 << 20;

  Status end_key(Bytes key, FileOutput& out) {
    if (options_.bloom_filter) hashes_.push_back(murmur3(key));
    return !data_.empty() && data_.size() > options_.block_size ? finish_block(out) : Status();
  }

  /// A key's rows lie in one block, which readers must be able to hold.
  Status check_room(Bytes key, std::size_t size, std::uint64_t rows, const Context& context) const {
    Status fits = check_block_size(data_.size_with(key, size), context);
    if (fits) return {};
    return std::move(fits).within(
        concat("a key has ", rows, " rows; use a bitmap index",
               options_.file_version == 1 ? ", btree-index.file-version=2" : "",
               " or fewer rows in a file"));
  }

  /// Version 1 starts it with a count of 1, and version 2 with the form 0.
  void add_single(Bytes key, std::uint64_t id) {
    std::byte* const at = data_.add(key, 1 + varint_size(id));
    *at = options_.file_version == 1 ? std::byte{1} : std::byte{0};
    store_varint_wide(at + 1, id);
  }

  [[gnu::noinline]] Status add_several(Bytes key, std::span<const std::uint64_t> ids,
                                       const Context& context) {
    return options_.file_version == 1 ? add_list(key, ids, context)
                                      : add_gaps_or_bitmap(key, ids, context);
  }

  Status add_list(Bytes key, std::span<const std::uint64_t> ids, const Context& context) {
    std::size_t size = varint_size(ids.size());
    for (const std::uint64_t id : ids) size += varint_size(id);
    if (size > options_.block_size) TARN_CHECK(check_room(key, size, ids.size(), context));
    std::byte* at = store_varint(data_.add(key, size), ids.size());
    for (const std::uint64_t id : ids) at = store_varint_wide(at, id);
    return {};
  }

  /// Such a list takes about four bytes a row, so it goes to the sink as it is encoded.
  Status add_list(Bytes key, const RowSet& rows, FileOutput& out, AnySink sink) {
    const std::uint64_t count = rows.count();
    const std::size_t size = varint_size(count) + listed_size(rows);
    TARN_CHECK(check_room(key, size, count, out.context()));
    const bool compresses = options_.compression.codec != Compression::none;
    if (size <= options_.block_size || (compresses && size <= longest_compressed_list)) {
      std::byte* at = store_varint(data_.add(key, size), count);
      for_each_id(rows, [&](std::uint64_t id) { at = store_varint_wide(at, id); });
      return {};
    }
    BlockStream stream(out, sink);
    TARN_TRY(const Extent handle, data_.write_ending_with(key, size, stream, [&] {
      out.varint(count);
      for_each_id(rows, [&](std::uint64_t id) {
        out.varint(id);
        stream.pass_on();
      });
    }));
    list_block(handle);
    return {};
  }

  Status add_gaps_or_bitmap(Bytes key, std::span<const std::uint64_t> ids, const Context& context) {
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
    TARN_TRY(std::byte * at, add_smaller_form(key, size, ids.size(), context));
    if (!at) return {};
    at = store_varint(at, ids[0]);
    for (std::size_t i = 1; i < ids.size(); ++i) at = store_varint_wide(at, ids[i] - ids[i - 1]);
    return {};
  }

  Status add_gaps_or_bitmap(Bytes key, const RowSet& rows, const Context& context) {
    const std::uint64_t count = rows.count();
    std::size_t size = varint_size(count);
    std::uint64_t last = 0;
    for_each_id(rows, [&](std::uint64_t id) { size += varint_size(id - std::exchange(last, id)); });
    bitmap_.clear();
    write_posting_bitmap(bitmap_, rows);
    TARN_TRY(std::byte * at, add_smaller_form(key, size, count, context));
    if (!at) return {};
    last = 0;
    for_each_id(
        rows, [&](std::uint64_t id) { at = store_varint_wide(at, id - std::exchange(last, id)); });
    return {};
  }

  /// Adds `bitmap_` and returns null if there is one and it is smaller than `gaps_size`. Otherwise
  /// it returns where the caller must put the first id and the gaps.
  Result<std::byte*> add_smaller_form(Bytes key, std::size_t gaps_size, std::uint64_t count,
                                      const Context& context) {
    const bool as_bitmap = !bitmap_.empty() && bitmap_.size() < gaps_size;
    const std::size_t size = 1 + (as_bitmap ? bitmap_.size() : gaps_size);
    if (size > options_.block_size) TARN_CHECK(check_room(key, size, count, context));
    std::byte* at = data_.add(key, size);
    *at++ = static_cast<std::byte>(as_bitmap ? PostingForm::bitmap : PostingForm::gaps);
    if (!as_bitmap) return store_varint(at, count);
    copy_bytes(at, bitmap_.bytes());
    return nullptr;
  }

  [[gnu::noinline]] Status finish_block(FileOutput& out) {
    TARN_TRY(const Extent handle, data_.write(out));
    list_block(handle);
    return {};
  }

  void list_block(Extent handle) {
    std::byte* at =
        index_.add(data_.last_key(), varint_size(handle.offset) + varint_size(handle.size));
    data_.clear();
    store_varint(store_varint(at, handle.offset), handle.size);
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
