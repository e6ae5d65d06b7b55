#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

#include <xsimd/xsimd.hpp>

#include <tarn/core/context.hpp>
#include <tarn/simd/kernels.hpp>

namespace tarn::inline v1::detail {

/// Centroids laid out for `nearest`: in panels of `width`, each holding the first coordinate of all
/// its centroids, then the second, and so on, and last half of each one's squared norm. Unused
/// places have zeros and an infinite norm.
struct CentroidPanels {
  static constexpr std::size_t width = 32;
  /// How many points `nearest` takes at a time: with two batches each, they fill AVX2's registers.
  static constexpr std::size_t points_at_once = 6;

  const float* data;
  std::size_t count;  ///< Of panels.
  std::size_t dimension;
};

template <class Arch>
struct FloatKernels {
  using Batch = xsimd::batch<float, Arch>;
  static constexpr std::size_t lanes = Batch::size;
  static_assert(CentroidPanels::width % (2 * lanes) == 0);

  /// From `query` to each of `count` vectors, which need no alignment: the squared Euclidean
  /// distance, or else the negated dot product.
  template <bool Euclidean>
  static void distances(const float* query, const std::byte* vectors, std::size_t count,
                        std::size_t dimension, float* out) {
    const std::size_t stride = dimension * sizeof(float);
    // Memory sets the pace, and far-apart streams keep more cache misses in flight than one does.
    const std::size_t share = count / streams;
    for (std::size_t i = 0; i < share; ++i) {
      measure<Euclidean, streams>(query, vectors + i * stride, share, dimension, out + i);
    }
    for (std::size_t i = streams * share; i < count; ++i) {
      measure<Euclidean, 1>(query, vectors + i * stride, 0, dimension, out + i);
    }
  }

  /// The nearest centroid to each of `points_at_once` points, as a matrix product: the one with the
  /// least |c|^2 / 2 - x . c. Places are counted in floats, so there may be 2^24 at most.
  static void nearest(const float* points, const CentroidPanels& panels, std::uint32_t* out) {
    constexpr std::size_t rows = CentroidPanels::points_at_once;
    constexpr std::size_t width = CentroidPanels::width;
    const std::size_t dimension = panels.dimension;
    Batch least[rows];
    Batch place[rows];
    for (std::size_t row = 0; row < rows; ++row) {
      least[row] = Batch(__builtin_inff());
      place[row] = Batch(-1.0F);
    }
    for (std::size_t first = 0; first < panels.count * width; first += 2 * lanes) {
      const float* column = panels.data + first / width * width * (dimension + 1) + first % width;
      Batch sums[rows][2];
#pragma GCC unroll 12
      for (std::size_t i = 0; i < 2 * rows; ++i) {
        sums[i / 2][i % 2] = Batch::load_unaligned(column + dimension * width + i % 2 * lanes);
      }
      for (std::size_t axis = 0; axis < dimension; ++axis, column += width) {
        const Batch low = Batch::load_unaligned(column);
        const Batch high = Batch::load_unaligned(column + lanes);
#pragma GCC unroll 6
        for (std::size_t row = 0; row < rows; ++row) {
          const Batch coordinate(points[row * dimension + axis]);
          sums[row][0] = xsimd::fnma(coordinate, low, sums[row][0]);
          sums[row][1] = xsimd::fnma(coordinate, high, sums[row][1]);
        }
      }
#pragma GCC unroll 12
      for (std::size_t i = 0; i < 2 * rows; ++i) {
        const auto closer = sums[i / 2][i % 2] < least[i / 2];
        const Batch start(static_cast<float>(first + i % 2 * lanes));
        least[i / 2] = xsimd::select(closer, sums[i / 2][i % 2], least[i / 2]);
        place[i / 2] = xsimd::select(closer, start, place[i / 2]);
      }
    }
    for (std::size_t row = 0; row < rows; ++row) out[row] = best_place(least[row], place[row]);
  }

 private:
  static constexpr std::size_t streams = 8;
  static constexpr std::uintptr_t prefetch_distance = 512;

  /// Vectors and their results are `step` places apart.
  template <bool Euclidean, std::size_t Count>
  [[gnu::always_inline]] static void measure(const float* query, const std::byte* vectors,
                                             std::size_t step, std::size_t dimension, float* out) {
    const auto at = [&](std::size_t vector, std::size_t axis) {
      return vectors + (vector * step * dimension + axis) * sizeof(float);
    };
    Batch sums[Count];
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Count; ++i) sums[i] = Batch(0.0F);
    const std::size_t whole = dimension - dimension % lanes;
    for (std::size_t axis = 0; axis < whole; axis += lanes) {
      const Batch ours = Batch::load_unaligned(query + axis);
#pragma GCC unroll 8
      for (std::size_t i = 0; i < Count; ++i) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): a pointer may not go past the vectors' end
        __builtin_prefetch(reinterpret_cast<const void*>(
            reinterpret_cast<std::uintptr_t>(at(i, axis)) + prefetch_distance));
        typename Batch::register_type theirs;
        std::memcpy(&theirs, at(i, axis), sizeof theirs);
        const Batch gap = ours - Batch(theirs);
        sums[i] =
            Euclidean ? xsimd::fma(gap, gap, sums[i]) : xsimd::fnma(ours, Batch(theirs), sums[i]);
      }
    }
#pragma GCC unroll 8
    for (std::size_t i = 0; i < Count; ++i) {
      float sum = xsimd::reduce_add(sums[i]);
      for (std::size_t axis = whole; axis < dimension; ++axis) {
        float theirs = 0;
        std::memcpy(&theirs, at(i, axis), sizeof theirs);
        sum += Euclidean ? (query[axis] - theirs) * (query[axis] - theirs) : -query[axis] * theirs;
      }
      out[i * step] = sum;
    }
  }

  /// 0 if every distance overflowed.
  static std::uint32_t best_place(Batch least, Batch place) {
    float values[lanes];
    float starts[lanes];
    least.store_unaligned(values);
    place.store_unaligned(starts);
    std::size_t best = 0;
    for (std::size_t lane = 1; lane < lanes; ++lane) {
      if (values[lane] < values[best]) best = lane;
    }
    return starts[best] < 0 ? 0
                            : static_cast<std::uint32_t>(starts[best] + static_cast<float>(best));
  }
};

/// The kernels of vector search and of k-means.
struct DistanceKernels {
  using Distances = void (*)(const float*, const std::byte*, std::size_t, std::size_t, float*);
  Distances squared_l2;
  Distances negated_dot;
  void (*nearest)(const float*, const CentroidPanels&, std::uint32_t*);
};

template <class Arch>
inline constexpr DistanceKernels distance_kernels_for{FloatKernels<Arch>::template distances<true>,
                                                      FloatKernels<Arch>::template distances<false>,
                                                      FloatKernels<Arch>::nearest};

template <class Arch = xsimd::default_arch>
const DistanceKernels& distance_kernels_of(const Context& context) {
  if (context.kernels && context.kernels->distances) return *context.kernels->distances;
  return distance_kernels_for<Arch>;
}

}  // namespace tarn::inline v1::detail
