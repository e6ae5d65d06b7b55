#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include <tarn/rows/serialization.hpp>

// The forms of a BTree entry's value, for a key whose ids are in a row set rather than a list.

namespace tarn::inline v1::detail {

/// Java's BTree writer adds runs of this many ids to a bitmap as ranges, and others one by one.
inline constexpr std::size_t shortest_posting_range = 64;

/// The size of the ids as varints, without their count.
inline std::uint64_t listed_size(const RowSet& rows) {
  std::uint64_t size = rows.count();
  for (int bits = 7; bits < 64; bits += 7) {
    size += rows.count_in({std::uint64_t{1} << bits, UINT64_MAX});
  }
  return size;
}

void for_each_id(const RowSet& rows, auto&& visit) {
  rows.for_each_range([&](RowRange range) {
    for (std::uint64_t i = 0; i < range.size(); ++i) visit(range.first + i);
  });
}

/// The bytes that `SortedIdsWriter` gives with `shortest_posting_range`.
inline void write_posting_bitmap(ByteWriter& out, const RowSet& rows) {
  // Java makes a run container when a range puts the first three or more ids into it.
  std::vector<std::uint64_t> began_as_runs;
  std::uint64_t untouched = 0;  // the first container that no earlier range reached
  rows.for_each_range([&](RowRange range) {
    for (std::uint64_t key = std::max(untouched, range.first >> 16); key <= range.last >> 16;
         ++key) {
      const RowRange part{std::max(range.first, key << 16),
                          std::min(range.last, key << 16 | 0xffff)};
      if (range.size() >= shortest_posting_range && part.size() >= 3) began_as_runs.push_back(key);
    }
    untouched = (range.last >> 16) + 1;
  });
  write_roaring64(out, rows, began_as_runs);
}

}  // namespace tarn::inline v1::detail
