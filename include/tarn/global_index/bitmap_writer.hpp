#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <string>

#include <tarn/global_index/bitmap_footer.hpp>
#include <tarn/global_index/sorted_writer.hpp>
#include <tarn/rows/detail/sorted_ids.hpp>
#include <tarn/rows/serialization.hpp>

namespace tarn::inline v1 {

struct BitmapGlobalWriteOptions {
  std::uint64_t dictionary_block_size = 16 << 10;
  BlockCompression compression{};  ///< Of the dictionary only.
  /// The keys are the elements of arrays, so a row may come under many. Add no null rows.
  bool multivalue = false;

  /// Reads Paimon's `bitmap-index.*` or `multivalue-index.*` options.
  static Result<BitmapGlobalWriteOptions> from(const Options& options, bool multivalue = false) {
    const std::string prefix = multivalue ? "multivalue-index" : "bitmap-index";
    BitmapGlobalWriteOptions out{.multivalue = multivalue};
    TARN_TRY(out.dictionary_block_size,
             options.memory_size(prefix + ".dictionary-block-size", out.dictionary_block_size, 1,
                                 INT32_MAX));
    TARN_TRY(out.compression, BlockCompression::from(options, prefix));
    return out;
  }

  Status check() const {
    if (dictionary_block_size != 0) return {};
    return detail::invalid("the dictionary block size must not be 0");
  }
};

namespace detail {

/// A dictionary block or the index block.
class DictionaryBuilder {
 public:
  explicit DictionaryBuilder(std::pmr::memory_resource* memory)
      : entries_(memory), first_key_(memory) {}

  bool empty() const { return count_ == 0; }
  Bytes first_key() const { return first_key_.bytes(); }

  std::size_t size_with(Bytes key, Extent target) const {
    return varint_size(count_ + 1) + entries_.size() + varint_size(key.size()) + key.size() +
           varint_size(target.offset) + varint_size(target.size);
  }

  void add(Bytes key, Extent target) {
    if (count_++ == 0) {
      first_key_.clear();
      first_key_.append(key);
    }
    entries_.varint(key.size());
    entries_.append(key);
    entries_.varint(target.offset);
    entries_.varint(target.size);
  }

  /// Writes the block, returns its handle, and starts another.
  Result<Extent> finish(FileOutput& out) {
    ByteWriter block(entries_.memory());
    block.varint(std::exchange(count_, 0));
    block.append(entries_.bytes());
    entries_.clear();
    return out.write_block(block.bytes());
  }

 private:
  ByteWriter entries_;
  ByteWriter first_key_;
  std::size_t count_ = 0;
};

class BitmapGlobalEncoder {
 public:
  using WriteOptions = BitmapGlobalWriteOptions;
  static constexpr bool keeps_order = false;

  BitmapGlobalEncoder(const WriteOptions& options, const Context& context)
      : options_(options),
        dictionary_(context.memory),
        index_(context.memory),
        bitmaps_(context.memory),
        non_null_(context) {}

  /// May reorder `ids`.
  [[gnu::noinline]] Status add(Bytes key, std::span<std::uint64_t> ids, FileOutput& out) {
    if (!std::is_sorted(ids.begin(), ids.end())) std::sort(ids.begin(), ids.end());
    ids = {ids.begin(), std::unique(ids.begin(), ids.end())};
    if (!options_.multivalue) non_null_.add_many(std::span<const std::uint64_t>(ids));
    TARN_TRY(const Extent bitmap, place(out, [&] { bitmaps_.write(out, ids); }));
    return list_key(key, bitmap, out);
  }

  [[gnu::noinline]] Status add_packed(Bytes key, const RowSet& rows, FileOutput& out,
                                      AnySink /*sink*/) {
    if (!options_.multivalue) non_null_.add(rows);
    TARN_TRY(const Extent bitmap, place(out, [&] { write_roaring64(out, rows); }));
    return list_key(key, bitmap, out);
  }

  Status finish(const RowSet& nulls, FileOutput& out) {
    if (options_.multivalue && !nulls.empty())
      return invalid("a multivalue index has no null rows");
    if (!dictionary_.empty()) TARN_CHECK(finish_block(out));
    BitmapGlobalFooter footer{.key_count = key_count_};
    TARN_TRY(footer.null_rows, place(out, [&] { write_roaring64(out, nulls); }));
    TARN_TRY(footer.non_null_rows,
             place(out, [&] { write_roaring64(out, std::move(non_null_).finish()); }));
    TARN_TRY(footer.index_block, index_.finish(out));
    write_bitmap_footer(out, footer);
    return {};
  }

 private:
  static Result<Extent> place(FileOutput& out, auto&& write_bitmap) {
    const std::uint64_t start = out.position();
    write_bitmap();
    TARN_CHECK(check_bitmap_size(out.position() - start));
    return Extent{start, out.position() - start};
  }

  Status list_key(Bytes key, Extent bitmap, FileOutput& out) {
    if (key_count_++ == INT32_MAX)
      return make_error(ErrorCode::limit, {"a bitmap index holds fewer than 2^31 keys"});
    // As in Java, a full block is written after the first bitmap that it does not list.
    if (!dictionary_.empty() &&
        dictionary_.size_with(key, bitmap) > options_.dictionary_block_size) {
      TARN_CHECK(finish_block(out));
    }
    dictionary_.add(key, bitmap);
    return {};
  }

  Status finish_block(FileOutput& out) {
    TARN_TRY(const Extent handle, dictionary_.finish(out));
    index_.add(dictionary_.first_key(), handle);
    return {};
  }

  WriteOptions options_;
  DictionaryBuilder dictionary_;
  DictionaryBuilder index_;
  SortedIdsWriter bitmaps_;
  RowSetBuilder non_null_;
  std::uint32_t key_count_ = 0;
};

}  // namespace detail

/// Writes a bitmap or multivalue global index from sorted rows. Uncompressed, its bytes are Java's.
template <Sink S>
using BitmapGlobalWriter = SortedIndexWriter<detail::BitmapGlobalEncoder, S>;

}  // namespace tarn::inline v1
