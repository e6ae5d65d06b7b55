#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>

#include <tarn/core/detail/sha256.hpp>
#include <tarn/io/buffer.hpp>

namespace tarn::inline v1::detail {

/// A file in a cache: 128 bits of the hash of its name or, with a `scope` of 0, a serial number.
struct CachedFile {
  std::uint64_t number = 0;
  std::uint64_t scope = 0;

  static CachedFile named(std::string_view name) {
    const auto hash = sha256(as_bytes(name));
    return {load_le<std::uint64_t>(&hash[0]), load_le<std::uint64_t>(&hash[8]) | 1};
  }
  friend bool operator==(CachedFile, CachedFile) = default;
};

struct CacheKey {
  /// In place of a block's offset: what was made of the file as a whole, such as its open reader.
  static constexpr std::uint64_t whole_file = UINT64_MAX;

  CachedFile file;
  std::uint64_t offset = whole_file;
  friend bool operator==(CacheKey, CacheKey) = default;
};

/// Buffers within one budget, spread over shards that lock separately. Each shard keeps its entries
/// in order of use, and the next to go is the oldest of the shards' oldest.
class CacheStore {
 public:
  explicit CacheStore(std::uint64_t budget) : budget_(budget) {}

  std::uint64_t budget() const { return budget_; }
  std::uint64_t used() const { return used_.load(std::memory_order_relaxed); }

  std::optional<Buffer> find(CacheKey key) {
    Shard& shard = shards_[shard_of(key)];
    const std::lock_guard lock(shard.mutex);
    const auto found = shard.index.find(key);
    if (found == shard.index.end()) return std::nullopt;
    found->second->used_at = clock_.load(std::memory_order_relaxed) + 1;
    shard.entries.splice(shard.entries.begin(), shard.entries, found->second);
    shard.publish_oldest();
    return found->second->value;
  }

  bool contains(CacheKey key) const {
    const Shard& shard = shards_[shard_of(key)];
    const std::lock_guard lock(shard.mutex);
    return shard.index.contains(key);
  }

  void insert(CacheKey key, Buffer value, std::uint64_t charge) {
    if (charge > budget_ || contains(key)) return;
    // Declared before the lock, so that entries are allocated and freed outside it.
    std::list<Entry> added;
    added.push_back({key, std::move(value), charge});
    if (!reserve(charge)) return;
    /// Returns the room unless the entry went in, even if the index cannot grow.
    struct Reservation {
      CacheStore& store;
      const std::list<Entry>& unplaced;
      ~Reservation() { store.used_ -= unplaced.empty() ? 0 : unplaced.front().charge; }
    } reservation{*this, added};

    Shard& shard = shards_[shard_of(key)];
    const std::lock_guard lock(shard.mutex);
    if (!shard.index.try_emplace(key, added.begin()).second) return;
    added.front().used_at = clock_.fetch_add(2, std::memory_order_relaxed) + 2;
    shard.entries.splice(shard.entries.begin(), added);
    shard.publish_oldest();
  }

 private:
  static constexpr int shard_bits = 4;
  static constexpr std::uint64_t never = UINT64_MAX;

  struct Entry {
    CacheKey key;
    Buffer value;
    std::uint64_t charge;
    std::uint64_t used_at = 0;
  };
  struct Hash {
    std::size_t operator()(CacheKey key) const noexcept {
      return (key.file.number * 0xff51afd7ed558ccd + key.offset) * 0x9e3779b97f4a7c15;
    }
  };
  struct Shard {
    void publish_oldest() {
      oldest.store(entries.empty() ? never : entries.back().used_at, std::memory_order_relaxed);
    }

    mutable std::mutex mutex;
    std::list<Entry> entries;  // most recently used first
    std::unordered_map<CacheKey, std::list<Entry>::iterator, Hash> index;
    std::atomic<std::uint64_t> oldest{never};
  };

  static std::size_t shard_of(CacheKey key) { return Hash()(key) >> (64 - shard_bits); }

  /// Evicts before it takes, so that the total never passes the budget. It fails if other threads
  /// have reserved all that there is.
  bool reserve(std::uint64_t charge) {
    for (std::uint64_t now = used();;) {
      if (now > budget_ - charge) {
        if (!evict_one()) return false;
        now = used();
      } else if (used_.compare_exchange_weak(now, now + charge)) {
        return true;
      }
    }
  }

  bool evict_one() {
    Shard* victim = nullptr;
    std::uint64_t oldest = never;
    for (Shard& shard : shards_) {
      const std::uint64_t used_at = shard.oldest.load(std::memory_order_relaxed);
      if (used_at < oldest) victim = &shard;
      oldest = std::min(oldest, used_at);
    }
    if (!victim) return false;
    std::list<Entry> evicted;
    const std::lock_guard lock(victim->mutex);
    if (victim->entries.empty()) return true;  // another thread was quicker
    evicted.splice(evicted.end(), victim->entries, std::prev(victim->entries.end()));
    victim->index.erase(evicted.front().key);
    victim->publish_oldest();
    used_ -= evicted.front().charge;
    return true;
  }

  const std::uint64_t budget_;
  std::atomic<std::uint64_t> used_{0};
  /// Only insertions advance it, so that hits write to nothing that the shards share.
  std::atomic<std::uint64_t> clock_{0};
  std::array<Shard, std::size_t{1} << shard_bits> shards_;
};

}  // namespace tarn::inline v1::detail
