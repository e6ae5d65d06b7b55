#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <tarn/core/context.hpp>
#include <tarn/core/options.hpp>
#include <tarn/global_index/index_meta.hpp>
#include <tarn/io/block_cache.hpp>

namespace tarn::inline v1 {

struct IndexReadOptions {
  /// The most that one read fetches, unless a single block is larger. `ReadPolicy::window` beats
  /// it.
  std::uint64_t read_buffer_size = 256 << 10;
  /// If `Context::cache` is null and this is not 0, the reader keeps a cache of its own.
  std::uint64_t cache_size = 0;
  /// A Bloom filter has no checksum, so damage to one can hide a key. Turn this off to rely only on
  /// bytes that are verified.
  bool use_bloom_filter = true;
  /// Refuses a small BTree whose keys are out of order, rather than testing every key, and checks
  /// all of a large one's index block, rather than a sample.
  bool require_key_order = false;

  /// Reads `btree-index.read-buffer-size` and `btree-index.cache-size`.
  static Result<IndexReadOptions> from(const Options& options) {
    IndexReadOptions out;
    TARN_TRY(out.read_buffer_size, options.memory_size("btree-index.read-buffer-size",
                                                       out.read_buffer_size, 1, INT32_MAX));
    TARN_TRY(out.cache_size, options.memory_size("btree-index.cache-size", out.cache_size));
    return out;
  }
};

/// What a manifest says about one index file. A reader works without any of it, but does less work
/// with it.
struct IndexFacts {
  std::optional<IndexMeta> meta{};
  /// A promise that the file holds exactly the ids from 0 to this number less 1, as it does when
  /// its entry's row count is the size of its row range. A query for most rows then reads the
  /// others.
  std::optional<std::uint64_t> dense_row_count{};
  /// Readers that give the same path share their blocks in a cache.
  std::string path{};
};

namespace detail {

inline std::shared_ptr<BlockCache> cache_for(const IndexReadOptions& options,
                                             const Context& context) {
  if (context.cache) return {std::shared_ptr<void>(), context.cache};  // borrowed
  return options.cache_size == 0 ? nullptr : std::make_shared<BlockCache>(options.cache_size);
}

}  // namespace detail
}  // namespace tarn::inline v1
