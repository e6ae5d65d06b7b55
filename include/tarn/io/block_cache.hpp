#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

#include <tarn/io/buffer.hpp>

namespace tarn::inline v1 {

/// Verified, decompressed blocks within a byte budget; the least recently used go first. Any number
/// of threads and readers may share one. A block that is in use outlives its eviction.
class BlockCache {
 public:
  struct Key {
    std::uint64_t file;  ///< From `new_file_id`.
    std::uint64_t offset;
    friend bool operator==(Key, Key) = default;
  };

  /// What each block is charged beyond its bytes, so that tiny blocks cannot outgrow the budget.
  static constexpr std::uint64_t overhead_per_block = 192;

  explicit BlockCache(std::uint64_t budget) : budget_(budget) {}

  /// A number that no other file in this cache has.
  std::uint64_t new_file_id() { return next_file_id_.fetch_add(1, std::memory_order_relaxed); }

  std::uint64_t budget() const { return budget_; }
  std::uint64_t used() const {
    const std::lock_guard lock(mutex_);
    return used_;
  }

  std::optional<Buffer> find(Key key) {
    const std::lock_guard lock(mutex_);
    const auto found = index_.find(key);
    if (found == index_.end()) return std::nullopt;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->block;
  }

  /// Unlike `find`, this does not count as a use.
  bool contains(Key key) const {
    const std::lock_guard lock(mutex_);
    return index_.contains(key);
  }

  /// `block` should own its bytes and no others. One larger than the budget is not kept.
  void insert(Key key, Buffer block) {
    const std::uint64_t charge = charge_for(block);
    if (charge > budget_) return;
    // Declared before the lock, so that blocks are allocated and freed outside it.
    std::list<Entry> added;
    added.push_back({key, std::move(block)});
    std::list<Entry> evicted;

    const std::lock_guard lock(mutex_);
    if (!index_.try_emplace(key, added.begin()).second) return;
    entries_.splice(entries_.begin(), added);
    for (used_ += charge; used_ > budget_;) {
      used_ -= charge_for(entries_.back().block);
      index_.erase(entries_.back().key);
      evicted.splice(evicted.end(), entries_, std::prev(entries_.end()));
    }
  }

 private:
  struct Entry {
    Key key;
    Buffer block;
  };
  struct Hash {
    std::size_t operator()(Key key) const noexcept {
      return key.file * 0x9e3779b97f4a7c15 + key.offset;
    }
  };

  static std::uint64_t charge_for(const Buffer& block) {
    return block.bytes.size() + overhead_per_block;
  }

  const std::uint64_t budget_;
  std::atomic<std::uint64_t> next_file_id_{0};
  mutable std::mutex mutex_;
  std::uint64_t used_ = 0;
  std::list<Entry> entries_;  // most recently used first
  std::unordered_map<Key, std::list<Entry>::iterator, Hash> index_;
};

}  // namespace tarn::inline v1
