#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/rows/detail/buckets.hpp>

namespace tarn::inline v1 {

/// A set of 64-bit row ids, as a value. CRoaring allocates it through its own process-wide hook,
/// not from `Context::memory`; `size_in_bytes` is for hosts that account for it.
class RowSet {
 public:
  RowSet() = default;
  RowSet(std::initializer_list<std::uint64_t> ids) {
    for (const std::uint64_t id : ids) add(id);
  }
  explicit RowSet(detail::Buckets buckets) : buckets_(std::move(buckets)) { drop_empty(); }
  explicit RowSet(detail::Bitmap low) {
    if (!roaring_bitmap_is_empty(low.get())) buckets_.push_back({0, std::move(low)});
  }

  RowSet(const RowSet& other) { *this |= other; }
  RowSet(RowSet&& other) noexcept {
    if (!other.empty()) *this = std::move(other);
  }
  RowSet& operator=(const RowSet& other) { return *this = RowSet(other); }
  RowSet& operator=(RowSet&& other) noexcept {
    if (this == &other) return *this;
    buckets_ = std::move(other.buckets_);
    other.buckets_.clear();
    return *this;
  }
  ~RowSet() = default;

  static RowSet of_range(RowRange range) {
    RowSet set;
    set.add_range(range);
    return set;
  }
  /// Ids 0 to `count` - 1.
  static RowSet first_n(std::uint64_t count) {
    return count == 0 ? RowSet() : of_range({0, count - 1});
  }

  bool empty() const { return buckets_.empty(); }
  std::uint64_t count() const {
    std::uint64_t total = 0;
    for (const auto& bucket : buckets_) total += roaring_bitmap_get_cardinality(bucket.low.get());
    return total;
  }
  std::uint64_t count_in(RowRange range) const {
    std::uint64_t total = 0;
    for_each_bucket_in(range, [&](const auto& bucket, std::uint64_t first, std::uint64_t last) {
      total += roaring_bitmap_range_cardinality(bucket.low.get(), first, last + 1);
    });
    return total;
  }
  bool contains(std::uint64_t id) const {
    const auto* low = find(detail::high_of(id));
    return low && roaring_bitmap_contains(low->get(), detail::low_of(id));
  }
  /// The set must not be empty.
  std::uint64_t min() const {
    TARN_ASSERT(!empty());
    return buckets_.front().base() | roaring_bitmap_minimum(buckets_.front().low.get());
  }
  std::uint64_t max() const {
    TARN_ASSERT(!empty());
    return buckets_.back().base() | roaring_bitmap_maximum(buckets_.back().low.get());
  }
  /// Close to the memory that the set holds.
  std::size_t size_in_bytes() const {
    std::size_t total = 0;
    for (const auto& bucket : buckets_) total += roaring_bitmap_size_in_bytes(bucket.low.get());
    return total;
  }

  /// Ids that are scattered over many multiples of 2^32 should ascend, or go to `add_many`.
  void add(std::uint64_t id) {
    roaring_bitmap_add(find_or_add(detail::high_of(id)).get(), detail::low_of(id));
  }
  /// An inverted range is empty. Time and memory grow with the range: 14 bytes per 65,536 ids.
  void add_range(RowRange range) {
    detail::split_range(range, [&](std::uint32_t high, std::uint32_t first, std::uint32_t last) {
      roaring_bitmap_add_range_closed(find_or_add(high).get(), first, last);
    });
  }
  /// Ids in any order, repeats allowed. For many batches, one `RowSetBuilder` is faster.
  void add_many(std::span<const std::uint64_t> ids, const Context& context = {}) {
    detail::BucketsBuilder builder(context);
    builder.add(ids);
    *this |= RowSet(std::move(builder).finish());
  }

  RowSet& operator|=(const RowSet& other) {
    if (this == &other) return *this;
    // New buckets are merged in together, since inserting each would move all those after it.
    detail::Buckets added;
    for (const auto& bucket : other.buckets_) {
      const detail::Bitmap* ours = find(bucket.high);
      if (!ours) ours = &added.emplace_back(detail::Bucket{bucket.high, detail::new_bitmap()}).low;
      roaring_bitmap_or_inplace(ours->get(), bucket.low.get());
    }
    merge_in(std::move(added));
    return *this;
  }
  RowSet& operator|=(RowSet&& other) {
    return empty() ? *this = std::move(other) : *this |= std::as_const(other);
  }
  RowSet& operator&=(const RowSet& other) {
    if (this == &other) return *this;
    for (auto& bucket : buckets_) {
      if (const auto* theirs = other.find(bucket.high)) {
        roaring_bitmap_and_inplace(bucket.low.get(), theirs->get());
      } else {
        bucket.low.reset();
      }
    }
    drop_empty();
    return *this;
  }
  RowSet& operator-=(const RowSet& other) {
    if (this == &other) return *this = RowSet();
    for (auto& bucket : buckets_) {
      if (const auto* theirs = other.find(bucket.high)) {
        roaring_bitmap_andnot_inplace(bucket.low.get(), theirs->get());
      }
    }
    drop_empty();
    return *this;
  }
  friend RowSet operator|(RowSet a, const RowSet& b) { return std::move(a |= b); }
  friend RowSet operator&(RowSet a, const RowSet& b) { return std::move(a &= b); }
  friend RowSet operator-(RowSet a, const RowSet& b) { return std::move(a -= b); }

  friend bool operator==(const RowSet& a, const RowSet& b) {
    return std::equal(a.buckets_.begin(), a.buckets_.end(), b.buckets_.begin(), b.buckets_.end(),
                      [](const auto& x, const auto& y) {
                        return x.high == y.high && roaring_bitmap_equals(x.low.get(), y.low.get());
                      });
  }

  /// The ids in `range`.
  RowSet within(RowRange range) const {
    detail::Buckets kept;
    for_each_bucket_in(range, [&](const auto& bucket, std::uint32_t first, std::uint32_t last) {
      const detail::Bitmap window = detail::new_bitmap();
      roaring_bitmap_add_range_closed(window.get(),
                                      std::max(first, roaring_bitmap_minimum(bucket.low.get())),
                                      std::min(last, roaring_bitmap_maximum(bucket.low.get())));
      kept.push_back(
          {bucket.high, detail::own(roaring_bitmap_and(bucket.low.get(), window.get()))});
    });
    return RowSet(std::move(kept));
  }

  /// The `limit` smallest ids.
  RowSet smallest(std::uint64_t limit) const {
    for (const auto& bucket : buckets_) {
      const std::uint64_t size = roaring_bitmap_get_cardinality(bucket.low.get());
      if (std::uint32_t low = 0; limit < size) {
        roaring_bitmap_select(bucket.low.get(), detail::low_of(limit), &low);
        const std::uint64_t first_dropped = bucket.base() | low;
        return first_dropped == 0 ? RowSet() : within({0, first_dropped - 1});
      }
      limit -= size;
    }
    return *this;
  }

  /// Each id plus `offset`. Ids that would fall below 0 or above 2^64 - 1 are dropped.
  RowSet shifted(std::int64_t offset) const {
    const std::int64_t low_offset = offset & UINT32_MAX;
    RowSet out;
    for (const auto& bucket : buckets_) {
      // A bucket lands in two: the ids that stay below the next multiple of 2^32, and the others.
      for (const std::int64_t carry : {0, 1}) {
        const std::int64_t high = bucket.high + (offset >> 32) + carry;
        if (high < 0 || high > UINT32_MAX || (carry == 1 && low_offset == 0)) continue;
        detail::Buckets moved;
        moved.push_back(
            {static_cast<std::uint32_t>(high),
             detail::own(roaring_bitmap_add_offset(bucket.low.get(), low_offset - (carry << 32)))});
        out |= RowSet(std::move(moved));
      }
    }
    return out;
  }

  /// Calls `visit(RowRange)` for each maximal run of ids, in ascending order.
  void for_each_range(auto&& visit) const {
    std::optional<RowRange> open;
    detail::ByteWriter storage;
    for (const auto& bucket : buckets_) {
      detail::view_bitmap(bucket.low, storage).for_each_container([&](const auto& container) {
        const std::uint64_t base = bucket.base() | std::uint64_t{container.key} << 16;
        container.for_each_run([&](std::uint32_t first, std::uint32_t last) {
          const bool continues = open && open->last + 1 == base + first;
          if (open && !continues) visit(*open);
          open = RowRange{continues ? open->first : base + first, base + last};
        });
      });
    }
    if (open) visit(*open);
  }
  std::vector<RowRange> ranges() const {
    std::vector<RowRange> out;
    for_each_range([&](RowRange range) { out.push_back(range); });
    return out;
  }
  std::vector<std::uint64_t> to_vector() const {
    std::vector<std::uint64_t> out;
    out.reserve(count());
    for_each_range([&](RowRange range) {
      for (std::uint64_t i = 0; i < range.size(); ++i) out.push_back(range.first + i);
    });
    return out;
  }

  const detail::Buckets& buckets() const { return buckets_; }

 private:
  const detail::Bitmap* find(std::uint32_t high) const {
    const auto found = detail::lower_bucket(buckets_, high);
    return found != buckets_.end() && found->high == high ? &found->low : nullptr;
  }

  detail::Bitmap& find_or_add(std::uint32_t high) {
    const auto found = detail::lower_bucket(buckets_, high);
    if (found != buckets_.end() && found->high == high) return found->low;
    return buckets_.insert(found, {high, detail::new_bitmap()})->low;
  }

  /// `added` ascend, and none of them is here yet. It merges from the back, so buckets that come
  /// after all of ours move nothing.
  void merge_in(detail::Buckets added) {
    std::size_t ours = buckets_.size();
    buckets_.resize(ours + added.size());
    for (std::size_t theirs = added.size(); theirs != 0;) {
      detail::Bucket& place = buckets_[ours + theirs - 1];
      const bool is_ours = ours != 0 && buckets_[ours - 1].high > added[theirs - 1].high;
      place = std::move(is_ours ? buckets_[--ours] : added[--theirs]);
    }
  }

  /// Calls `visit(bucket, first, last)` with the low bits of the part of `range` in each bucket.
  void for_each_bucket_in(RowRange range, auto&& visit) const {
    for (auto bucket = detail::lower_bucket(buckets_, detail::high_of(range.first));
         bucket != buckets_.end() && bucket->base() <= range.last; ++bucket) {
      const std::uint64_t first = std::max(range.first, bucket->base());
      const std::uint64_t last = std::min(range.last, bucket->base() | UINT32_MAX);
      if (first <= last) visit(*bucket, detail::low_of(first), detail::low_of(last));
    }
  }

  void drop_empty() {
    const auto is_empty = [](const auto& b) {
      return !b.low || roaring_bitmap_is_empty(b.low.get());
    };
    buckets_.erase(std::remove_if(buckets_.begin(), buckets_.end(), is_empty), buckets_.end());
  }

  detail::Buckets buckets_;
};

/// Gathers ids in any order, at a few nanoseconds each. It works in at most one bit for each id of
/// their span, or about a dozen bytes for each id added where that is less.
class RowSetBuilder {
 public:
  explicit RowSetBuilder(const Context& context = {}) : buckets_(context) {}

  void add_many(std::span<const std::uint32_t> ids) { buckets_.bucket(0).add(ids); }
  void add_many(std::span<const std::uint64_t> ids) { buckets_.add(ids); }
  void add(std::uint64_t id) {
    const std::uint32_t low = detail::low_of(id);
    buckets_.bucket(detail::high_of(id)).add({&low, 1});
  }
  void add_range(RowRange range) {
    detail::split_range(range, [&](std::uint32_t high, std::uint32_t first, std::uint32_t last) {
      buckets_.bucket(high).add_range(first, last);
    });
  }
  void add(const RowSet& rows) {
    for (const auto& bucket : rows.buckets()) {
      buckets_.bucket(bucket.high).add(detail::own(roaring_bitmap_copy(bucket.low.get())));
    }
  }

  RowSet finish() && { return RowSet(std::move(buckets_).finish()); }

 private:
  detail::BucketsBuilder buckets_;
};

}  // namespace tarn::inline v1
