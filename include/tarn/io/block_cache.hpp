#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <optional>
#include <utility>

#include <tarn/core/context.hpp>
#include <tarn/io/buffer.hpp>
#include <tarn/io/detail/cache_store.hpp>

namespace tarn::inline v1 {
namespace detail {
struct Caching;
}

/// Verified blocks, open index readers and decoded manifests, within one byte budget; the least
/// recently used go first. Any number of threads, queries and tables may share one. What is in use
/// outlives its eviction.
///
/// A table's files are known by their paths, since Paimon never rewrites one. So a path must mean
/// the same file to all who share a cache, and a hit checks no one's right to read it.
class BlockCache {
 public:
  struct Key {
    std::uint64_t file;  ///< From `new_file_id`.
    std::uint64_t offset;
    friend bool operator==(Key, Key) = default;
  };

  /// What each entry is charged beyond its bytes, so that tiny ones cannot outgrow the budget.
  static constexpr std::uint64_t overhead_per_block = 192;

  /// The bytes that tarn caches come from `memory`, never from a query's. It must be thread-safe,
  /// and outlive the cache and the queries that used it.
  explicit BlockCache(std::uint64_t budget,
                      std::pmr::memory_resource* memory = std::pmr::new_delete_resource())
      : store_(budget), memory_(memory) {}

  /// A number that no other file in this cache has.
  std::uint64_t new_file_id() { return next_file_id_.fetch_add(1, std::memory_order_relaxed); }

  std::uint64_t budget() const { return store_.budget(); }
  std::uint64_t used() const { return store_.used(); }
  std::pmr::memory_resource* memory() const { return memory_; }

  std::optional<Buffer> find(Key key) { return store_.find({{key.file}, key.offset}); }

  /// Unlike `find`, this does not count as a use.
  bool contains(Key key) const { return store_.contains({{key.file}, key.offset}); }

  /// `block` should own its bytes and no others. One larger than the budget is not kept.
  void insert(Key key, Buffer block) {
    const std::uint64_t charge = block.bytes.size() + overhead_per_block;
    store_.insert({{key.file}, key.offset}, std::move(block), charge);
  }

 private:
  friend struct detail::Caching;

  detail::CacheStore store_;
  std::pmr::memory_resource* memory_;
  std::atomic<std::uint64_t> next_file_id_{0};
};

namespace detail {

/// How tarn uses a cache: by named files, and counting for the query.
struct Caching {
  static std::optional<Buffer> find(BlockCache& cache, CacheKey key, const Context& context) {
    std::optional<Buffer> found = cache.store_.find(key);
    count(context, found ? &Counters::cache_hits : &Counters::cache_misses);
    return found;
  }

  /// `block` is of the cache's memory.
  static void keep(BlockCache& cache, CacheKey key, Buffer block) {
    const std::uint64_t charge = block.bytes.size() + BlockCache::overhead_per_block;
    cache.store_.insert(key, std::move(block), charge);
  }

  /// Null if there is no cache, or it lacks the object. The name that `file` was made from must
  /// settle the type.
  template <class T>
  static std::shared_ptr<const T> find_object(CachedFile file, const Context& context) {
    auto found = context.cache ? find(*context.cache, {file}, context) : std::nullopt;
    return found ? std::static_pointer_cast<const T>(std::move(found->owner)) : nullptr;
  }

  static void keep_object(BlockCache& cache, CachedFile file, std::shared_ptr<const void> object,
                          std::uint64_t size) {
    keep_object(cache, CacheKey{file}, std::move(object), size);
  }
  static void keep_object(BlockCache& cache, CacheKey key, std::shared_ptr<const void> object,
                          std::uint64_t size) {
    cache.store_.insert(key, {{}, std::move(object)}, size + BlockCache::overhead_per_block);
  }
};

}  // namespace detail
}  // namespace tarn::inline v1
