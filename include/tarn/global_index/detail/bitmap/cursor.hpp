#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include <tarn/global_index/detail/batching_cursor.hpp>
#include <tarn/global_index/detail/bitmap/dictionary.hpp>
#include <tarn/global_index/detail/part_window.hpp>
#include <tarn/types/column_filter.hpp>

namespace tarn::inline v1::detail {

/// Walks a bitmap index: a block of its dictionary, then the bitmaps of that block's keys.
template <Source S>
class BitmapCursor final : public BatchingCursor {
 public:
  /// `blocks` are those of the dictionary in which `values` may be.
  BitmapCursor(const BlockFile<S>& file, const KeyCodec& codec, std::vector<DictionaryEntry> blocks,
               ColumnFilter values, KeyWalk how, std::pmr::memory_resource* memory)
      : BatchingCursor(how, memory),
        file_(file),
        codec_(codec),
        values_(std::move(values)),
        listed_(std::move(blocks)),
        blocks_(Framing::block, how.descending, memory),
        bitmaps_(Framing::bare, how.descending, memory) {
    blocks_.start(targets_of(listed_));
  }

 private:
  Result<bool> fill(const Context& context) override {
    while (bitmaps_.at_end()) {
      if (blocks_.at_end()) return false;
      TARN_CHECK(enter_block(context));
    }
    TARN_CHECK(bitmaps_.load(file_, context));
    for (; has_room() && bitmaps_.is_loaded(); bitmaps_.advance()) {
      const ByteReader bitmap(bitmaps_.bytes(), "a bitmap", bitmaps_.extent().offset);
      TARN_CHECK(add(entries_[bitmaps_.position()].key, bitmap, context));
    }
    return true;
  }

  Status enter_block(const Context& context) {
    TARN_CHECK(blocks_.load(file_, context));
    const std::size_t i = blocks_.position();
    TARN_TRY(entries_, parse_listed_block(blocks_.bytes(), listed_[i], codec_, context));
    if (i + 1 < listed_.size() && listed_[i + 1].key <= entries_.back().key)
      return codec_.out_of_order().at(blocks_.extent().offset);
    std::erase_if(entries_, [&](const auto& entry) { return !values_.matches(entry.key); });
    bitmaps_.start(targets_of(entries_));
    blocks_.advance();
    return {};
  }

  Status add(Datum key, ByteReader bitmap, const Context& context) {
    TARN_TRY(const std::uint64_t rows, count_roaring64(bitmap, context));
    if (!walk().with_ids) {
      add_counted(key, rows);
    } else if (rows <= most_ids) {
      TARN_CHECK(sink().add_roaring64(bitmap, context));
      add_listed(key);
    } else {
      TARN_TRY(RowSet large, read_roaring64(bitmap, context));
      add_large(key, std::move(large));
    }
    return {};
  }

  const BlockFile<S>& file_;
  const KeyCodec& codec_;
  ColumnFilter values_;
  std::vector<DictionaryEntry> listed_;
  PartWindow blocks_;
  std::vector<DictionaryEntry> entries_;  // those of the last block that match
  PartWindow bitmaps_;
};

}  // namespace tarn::inline v1::detail
