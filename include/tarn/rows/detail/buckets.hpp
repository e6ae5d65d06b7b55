#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include <boost/container/small_vector.hpp>

#include <tarn/rows/detail/bitmap_builder.hpp>
#include <tarn/rows/row_range.hpp>

namespace tarn::inline v1::detail {

/// The 64-bit ids that share their high 32 bits.
struct Bucket {
  std::uint32_t high;
  Bitmap low;

  std::uint64_t base() const { return std::uint64_t{high} << 32; }
};

/// In ascending order. Nearly every set has just one.
using Buckets = boost::container::small_vector<Bucket, 1>;

constexpr std::uint32_t high_of(std::uint64_t id) { return static_cast<std::uint32_t>(id >> 32); }
constexpr std::uint32_t low_of(std::uint64_t id) { return static_cast<std::uint32_t>(id); }

/// The first element whose `high` is not below `high`.
auto lower_bucket(auto& buckets, std::uint32_t high) {
  return std::partition_point(buckets.begin(), buckets.end(),
                              [&](const auto& bucket) { return bucket.high < high; });
}

/// Calls `visit(high, first, last)` for the part of `range` in each bucket.
void split_range(RowRange range, auto&& visit) {
  if (range.first > range.last) return;
  for (std::uint64_t high = high_of(range.first); high <= high_of(range.last); ++high) {
    visit(low_of(high), high == high_of(range.first) ? low_of(range.first) : 0,
          high == high_of(range.last) ? low_of(range.last) : UINT32_MAX);
  }
}

/// A `BitmapBuilder` for each bucket.
class BucketsBuilder {
 public:
  explicit BucketsBuilder(const Context& context)
      : kernels_(&row_kernels_of(context)), memory_(context.memory), others_(memory_) {}

  bool empty() const { return !first_ && others_.empty(); }

  BitmapBuilder& bucket(std::uint32_t high) {
    if (high == 0) return first_ ? *first_ : first_.emplace(*kernels_, memory_);
    return others_.try_emplace(high, *kernels_, memory_).first->second;
  }

  void add(std::span<const std::uint64_t> ids) {
    constexpr std::size_t batch = 1024;
    std::uint32_t lows[batch];
    for (std::size_t at = 0; at < ids.size(); at += batch) {
      const auto some = ids.subspan(at, std::min(batch, ids.size() - at));
      std::uint64_t differences = 0;
      for (std::size_t i = 0; i < some.size(); ++i) {
        lows[i] = low_of(some[i]);
        differences |= some[i] ^ some[0];
      }
      if (high_of(differences) == 0) {
        bucket(high_of(some[0])).add({lows, some.size()});
        continue;
      }
      for (std::size_t first = 0, end = 0; first < some.size(); first = end) {
        while (end < some.size() && high_of(some[end]) == high_of(some[first])) ++end;
        bucket(high_of(some[first])).add({lows + first, end - first});
      }
    }
  }

  Buckets finish() && {
    Buckets buckets;
    if (first_) buckets.push_back({0, std::move(*first_).finish()});
    for (auto& [high, builder] : others_) buckets.push_back({high, std::move(builder).finish()});
    return buckets;
  }

 private:
  const RowKernels* kernels_;
  std::pmr::memory_resource* memory_;
  std::optional<BitmapBuilder> first_;  // of the ids below 2^32, which are nearly always all
  // A tree, since scattered ids may each start a bucket, in any order.
  std::pmr::map<std::uint32_t, BitmapBuilder> others_;
};

}  // namespace tarn::inline v1::detail
