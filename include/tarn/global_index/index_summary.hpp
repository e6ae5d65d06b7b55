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
};

}  // namespace tarn::inline v1
