#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memory_resource>
#include <random>
#include <span>
#include <vector>

#include <tarn/core/detail/pod_vector.hpp>
#include <tarn/global_index/vector/detail/vectors.hpp>
#include <tarn/simd/detail/distance_kernels.hpp>

namespace tarn::inline v1::detail {

/// Finds each point's nearest centroid by Euclidean distance, whatever the index's metric.
class NearestCentroids {
 public:
  NearestCentroids(std::span<const float> centroids, std::size_t dimension, const Context& context)
      : context_(context), origin_(dimension, context.memory), panels_(context.memory) {
    // The kernel subtracts large products, so points far from the origin would lose their digits.
    const std::size_t count = centroids.size() / dimension;
    for (std::size_t axis = 0; axis < dimension; ++axis) {
      double sum = 0;
      for (std::size_t i = 0; i < count; ++i) sum += centroids[i * dimension + axis];
      origin_[axis] = static_cast<float>(sum / static_cast<double>(count));
    }
    const std::size_t places = (count + width - 1) / width * width;
    panels_.resize(places * (dimension + 1));
    for (std::size_t i = 0; i < places; ++i) {
      float* column = &panels_[i / width * width * (dimension + 1) + i % width];
      float squares = i < count ? 0 : std::numeric_limits<float>::infinity();
      for (std::size_t axis = 0; i < count && axis < dimension; ++axis) {
        const float value = column[axis * width] = centroids[i * dimension + axis] - origin_[axis];
        squares += value * value;
      }
      column[dimension * width] = squares / 2;
    }
  }

  /// `point(i)` gives the coordinates of the point for `out[i]`.
  Status find(std::span<std::uint32_t> out, const auto& point) const {
    constexpr std::size_t rows = CentroidPanels::points_at_once;
    const std::size_t dimension = origin_.size();
    const CentroidPanels panels{panels_.data(), panels_.size() / (dimension + 1) / width,
                                dimension};
    const auto nearest = distance_kernels_of(context_).nearest;
    std::pmr::vector<float> moved(rows * dimension, context_.memory);
    for (std::size_t first = 0; first < out.size(); first += rows) {
      TARN_CHECK(check_cancelled(context_));
      const std::size_t count = std::min(rows, out.size() - first);
      for (std::size_t row = 0; row < count; ++row) {
        const float* from = point(first + row).data();
        std::transform(from, from + dimension, origin_.data(), &moved[row * dimension],
                       std::minus());
      }
      std::uint32_t found[rows];
      nearest(moved.data(), panels, found);
      std::copy_n(found, count, &out[first]);
    }
    return {};
  }

 private:
  static constexpr std::size_t width = CentroidPanels::width;

  Context context_;
  std::pmr::vector<float> origin_;
  std::pmr::vector<float> panels_;
};

/// Lloyd's algorithm on samples, from k-means++ seeds. The result depends only on the vectors, the
/// seed and the kernels' rounding: the standard fixes the engine's output, and no distribution of
/// its own is used.
class KMeans {
 public:
  /// It looks at no more than `pool_size` of the vectors.
  KMeans(const VectorStore& vectors, std::size_t pool_size, std::uint64_t seed,
         const Context& context)
      : vectors_(vectors),
        context_(context),
        random_(seed),
        pool_(context.memory),
        sample_(context.memory) {
    draw(pool_size, vectors.size(),
         [&](std::size_t i) { pool_.push_back(static_cast<std::uint32_t>(i)); });
  }

  /// `count` must be from 1 to the pool's size.
  Result<PodVector<float>> train(std::size_t count) {
    resample(count * candidates_per_seed);
    TARN_TRY(PodVector<float> centroids, choose_seeds(count));
    std::pmr::vector<std::uint32_t> lists(context_.memory);
    for (const std::size_t per_centroid : rounds) {
      resample(count * per_centroid);
      lists.resize(sample_.size());
      TARN_CHECK(NearestCentroids({centroids.data(), centroids.size()}, dimension(), context_)
                     .find(lists, [&](std::size_t i) { return point(i); }));
      move_to_means(centroids, lists);
    }
    return centroids;
  }

 private:
  /// The points for each centroid in each round. Fresh samples keep the centroids from fitting one
  /// sample's accidents, and the early rounds, which move them far, need only a few points.
  static constexpr std::size_t rounds[] = {32, 32, 32, 32,  48,  48,  64,
                                           64, 96, 96, 128, 192, 256, 384};
  /// Seeding makes a pass for each centroid, so it looks at only this many points for each.
  static constexpr std::size_t candidates_per_seed = 16;

  std::size_t dimension() const { return vectors_.dimension(); }
  std::span<const float> point(std::size_t i) const { return vectors_[sample_[i]]; }

  /// Takes each number below `end` with the chance that is needed to reach `size` from those left.
  void draw(std::size_t size, std::size_t end, const auto& take) {
    for (std::size_t i = 0; size != 0 && i < end; ++i) {
      if (random_() % (end - i) >= size) continue;
      take(i);
      --size;
    }
  }

  void resample(std::size_t size) {
    sample_.clear();
    draw(size, pool_.size(), [&](std::size_t i) { sample_.push_back(pool_[i]); });
  }

  /// Draws each seed with a chance in proportion to its squared distance from the nearest so far.
  Result<PodVector<float>> choose_seeds(std::size_t count) {
    const std::size_t size = sample_.size();
    PodVector<float> candidates(context_.memory);
    candidates.reserve(size * dimension());
    for (std::size_t i = 0; i < size; ++i) candidates.append(point(i));
    std::pmr::vector<float> least(size, std::numeric_limits<float>::max(), context_.memory);
    PodVector<float> latest(size, context_.memory);
    PodVector<float> seeds(context_.memory);
    for (std::size_t chosen = random_() % size; seeds.size() < count * dimension();) {
      TARN_CHECK(check_cancelled(context_));
      const float* seed = &candidates[chosen * dimension()];
      seeds.append({seed, dimension()});
      distance_kernels_of(context_).squared_l2(
          seed, reinterpret_cast<const std::byte*>(candidates.data()), size, dimension(),
          latest.data());
      double total = 0;
      for (std::size_t i = 0; i < size; ++i) total += least[i] = std::min(least[i], latest[i]);
      double left = total * static_cast<double>(random_() >> 11) * 0x1p-53;
      for (chosen = 0; chosen + 1 < size && left >= least[chosen]; ++chosen) left -= least[chosen];
    }
    return seeds;
  }

  /// A centroid with no points stays where it is, and its list may be empty.
  void move_to_means(PodVector<float>& centroids, std::span<const std::uint32_t> lists) const {
    const std::size_t size = dimension();
    std::pmr::vector<double> sums(centroids.size(), context_.memory);
    std::pmr::vector<std::uint32_t> counts(centroids.size() / size, context_.memory);
    for (std::size_t i = 0; i < lists.size(); ++i) {
      double* sum = &sums[lists[i] * size];
      std::transform(sum, sum + size, point(i).data(), sum, std::plus<double>());
      ++counts[lists[i]];
    }
    for (std::size_t i = 0; i < centroids.size(); ++i) {
      if (counts[i / size] != 0) centroids[i] = static_cast<float>(sums[i] / counts[i / size]);
    }
  }

  const VectorStore& vectors_;
  Context context_;
  std::mt19937_64 random_;
  PodVector<std::uint32_t> pool_;    ///< Places in `vectors_`, rising.
  PodVector<std::uint32_t> sample_;  ///< Those of them that this round uses.
};

}  // namespace tarn::inline v1::detail
