#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>

#include <tarn/file_index/detail/key_dictionary.hpp>
#include <tarn/file_index/detail/payload_parts.hpp>
#include <tarn/file_index/index_type.hpp>
#include <tarn/rows/detail/sorted_ids.hpp>

namespace tarn::inline v1::detail::file_index {

/// Writes the layout in `reader.hpp`. Unlike Java it keeps the bitmaps in key order, so that
/// a range of keys is one read.
class BitmapWriter final : public PayloadWriter {
 public:
  static Result<std::unique_ptr<PayloadWriter>> create(const DataType& type, const Options& options,
                                                       const Context& context) {
    TARN_TRY(const auto version, options.integer("version", 2, 1, 2));
    TARN_TRY(const auto block_size, options.memory_size("index-block-size", 16 << 10));
    return std::make_unique<BitmapWriter>(type, static_cast<int>(version), block_size, context);
  }

  BitmapWriter(const DataType& type, int version, std::uint64_t block_size, const Context& context)
      : dictionary_(type, context), version_(version), block_size_(block_size), context_(context) {}

  Status add(std::span<const std::optional<Datum>> values) override {
    return dictionary_.add(values);
  }

  Result<bool> write_to(PayloadSink& sink) override {
    const auto [keys, codes] = dictionary_.encode();
    const Groups groups(codes, keys.size(), context_.memory);
    ByteWriter head(context_.memory);
    ByteWriter blocks(context_.memory);
    Body body{ByteWriter(context_.memory), SortedIdsWriter(context_.memory)};

    head.u8(static_cast<std::uint8_t>(version_));
    write_sizes(head, {codes.size(), keys.size()});
    const auto nulls = groups.rows_of(KeyDictionary::null_code);
    head.u8(nulls.empty() ? 0 : 1);
    if (!nulls.empty()) write_posting(head, nulls, one_row_bitmap_size, body);

    if (version_ == 1) {
      for (std::uint32_t code = 0; code < keys.size(); ++code) {
        dictionary_.layout().write(head, keys[code]);
        write_posting(head, groups.rows_of(code), no_length, body);
      }
    } else {
      write_blocks(keys, groups, head, blocks, body);
    }
    return write_parts(sink, {&head, &blocks, &body.bytes});
  }

 private:
  /// The lengths that Java states for a single row, which has no bitmap: of a key, and of NULL.
  static constexpr std::size_t no_length = UINT32_MAX;
  static constexpr std::size_t one_row_bitmap_size = 18;

  /// The rows sorted by code, the nulls first.
  class Groups {
   public:
    Groups(std::span<const std::uint32_t> codes, std::size_t keys,
           std::pmr::memory_resource* memory)
        : rows_(codes.size(), memory), ends_(keys + 1, memory) {
      std::fill(ends_.begin(), ends_.end(), 0);
      for (const std::uint32_t code : codes) ++ends_[group_of(code)];
      std::uint32_t total = 0;
      for (std::uint32_t& end : ends_) total += std::exchange(end, total);
      for (std::uint32_t row = 0; row < codes.size(); ++row)
        rows_[ends_[group_of(codes[row])]++] = row;
    }

    std::span<const std::uint32_t> rows_of(std::uint32_t code) const {
      const std::uint32_t group = group_of(code);
      return {rows_.data() + (group == 0 ? 0 : ends_[group - 1]), rows_.data() + ends_[group]};
    }

   private:
    static std::uint32_t group_of(std::uint32_t code) {
      return code + 1;
    }  // `null_code` wraps to 0

    PodVector<std::uint32_t> rows_;
    PodVector<std::uint32_t> ends_;
  };

  struct Body {
    ByteWriter bytes;
    SortedIdsWriter bitmaps;
  };

  void write_posting(ByteWriter& out, std::span<const std::uint32_t> rows, std::size_t length,
                     Body& body) const {
    write_sizes(out, {rows.size() == 1 ? ~rows[0] : body.bytes.size()});
    if (rows.size() > 1) {
      const std::size_t start = body.bytes.size();
      body.bitmaps.write32(body.bytes, rows);
      length = body.bytes.size() - start;
    }
    if (version_ == 2) write_sizes(out, {length});
  }

  /// A key that is larger than a block, which Java refuses, gets a block of its own.
  void write_blocks(std::span<const Datum> keys, const Groups& groups, ByteWriter& head,
                    ByteWriter& blocks, Body& body) const {
    const KeyLayout& layout = dictionary_.layout();
    const std::size_t count_at = head.size();
    std::uint32_t block_count = 0;
    head.zeros(4);
    for (std::uint32_t code = 0; code < keys.size(); ++block_count) {
      const std::size_t start = blocks.size();
      const std::uint32_t first = code;
      layout.write(head, keys[first]);
      write_sizes(head, {start});
      blocks.zeros(4);
      do {
        layout.write(blocks, keys[code]);
        write_posting(blocks, groups.rows_of(code), no_length, body);
        ++code;
      } while (code < keys.size() &&
               blocks.size() - start + layout.size_of(keys[code]) + 8 <= block_size_);
      store_be(blocks.data() + start, code - first);
    }
    store_be(head.data() + count_at, block_count);
    write_sizes(head, {blocks.size()});
  }

  KeyDictionary dictionary_;
  int version_;
  std::uint64_t block_size_;
  Context context_;
};

}  // namespace tarn::inline v1::detail::file_index
