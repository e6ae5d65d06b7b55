#pragma once

#include <cstdint>

#include <tarn/global_index/index_meta.hpp>
#include <tarn/rows/row_set.hpp>

namespace tarn::inline v1 {

/// What a reader's `verify` found in a whole index file.
struct IndexSummary {
  std::uint32_t version = 1;
  std::uint64_t bloom_filter_size = 0;
  IndexMeta meta{};
  std::uint64_t block_count = 0;
  std::uint64_t key_count = 0;
  RowSet rows{};  ///< Every row that the file lists, NULL or not.
  std::uint64_t null_count = 0;
  /// False for a small BTree whose writer was given a few keys out of order.
  bool keys_ascend = true;
};

namespace detail {

/// Adds the keys of the next data block, whose last key the index block has `listed`.
inline Status survey_block(const Block& block, const Datum& listed, const KeyCodec& codec,
                           IndexSummary& summary) {
  auto& keys = summary.meta.keys;
  Datum last = keys ? keys->last.view() : Datum(Key::lowest().number);
  for (std::size_t i = 0; i < block.count; ++i) {
    TARN_TRY(const Datum key, codec.key_at(block, i));
    summary.keys_ascend &= codec.may_precede(std::exchange(last, key), key);
    if (!keys) keys = {Key(key), Key(key)};
  }
  if (block.count == 0 || last != listed) {
    return corrupt("a block does not end with the key that the index block lists")
        .at(block.file_offset);
  }
  keys->last = Key(last);
  summary.key_count += block.count;
  return {};
}

}  // namespace detail

}  // namespace tarn::inline v1
