#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <utility>
#include <vector>

namespace tarn::inline v1 {

/// A row that a vector or full-text search found. A larger score is better.
struct Hit {
  std::uint64_t row_id = 0;
  float score = 0;

  friend bool operator==(const Hit&, const Hit&) = default;
};

/// Keeps the best hits of any number of shards. Of equal scores, the lower row id wins.
class TopHits {
 public:
  explicit TopHits(std::size_t limit) : limit_(limit) {}

  /// False if a hit with this score could not be among the best.
  bool admits(float score) const { return !(score < floor_); }

  /// A score that is NaN counts as the worst.
  void add(Hit hit) {
    if (admits(hit.score)) insert(hit);
  }

  /// One shard's hits, whose ids count from `first_row_id`.
  void add_shard(std::span<const Hit> hits, std::uint64_t first_row_id) {
    for (const Hit& hit : hits) add(Hit{first_row_id + hit.row_id, hit.score});
  }

  bool is_full() const { return heap_.size() == limit_; }

  /// The best first.
  std::vector<Hit> finish() && {
    std::sort_heap(heap_.begin(), heap_.end(), is_better);
    return std::move(heap_);
  }

 private:
  static constexpr float worst = -std::numeric_limits<float>::infinity();

  static bool is_better(const Hit& a, const Hit& b) {
    return a.score > b.score || (a.score == b.score && a.row_id < b.row_id);
  }

  [[gnu::noinline]] void insert(Hit hit) {
    if (!(hit.score >= worst)) hit.score = worst;
    if (is_full()) {
      if (heap_.empty() || !is_better(hit, heap_.front())) return;
      std::pop_heap(heap_.begin(), heap_.end(), is_better);
      heap_.pop_back();
    }
    heap_.push_back(hit);
    std::push_heap(heap_.begin(), heap_.end(), is_better);
    if (is_full()) floor_ = heap_.front().score;
  }

  std::size_t limit_;
  float floor_ = worst;    ///< No lower score can get in.
  std::vector<Hit> heap_;  ///< The worst is at the front.
};

}  // namespace tarn::inline v1
