#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include <tarn/global_index/vector/detail/vectors.hpp>
#include <tarn/global_index/vector/header.hpp>
#include <tarn/rows/hits.hpp>
#include <tarn/rows/row_set.hpp>
#include <tarn/simd/detail/distance_kernels.hpp>

namespace tarn::inline v1 {

/// A search for nearest neighbours. It borrows what it points to.
struct VectorQuery {
  std::span<const float> vector;
  std::size_t top_k = 10;
  /// How many lists an `ivf-*` index probes: Paimon's `ivf.nprobe`. With 0 it chooses, and probes
  /// on until it has `top_k` hits. With all of its lists, `ivf-flat` is exact.
  std::uint32_t nprobe = 0;
  /// The size of `diskann`'s search list: Paimon's `diskann.l_search`. With 0 it chooses.
  std::uint32_t l_search = 0;
  /// The only rows that may be hits, such as a predicate's less the deleted ones. Null: any.
  const RowSet* rows = nullptr;
};

namespace detail {

inline Status check_query_vector(std::span<const float> vector, std::size_t dimension) {
  const Status status = check_vector(vector, dimension);
  return status ? status : invalid("the query ", status.error().message());
}

/// Exact distances from one query, and the best of them. Hits are ranked by the negated distance
/// until `finish`, because Paimon's score for L2 rounds near distances together.
class NearestRows {
 public:
  static Result<NearestRows> create(const VectorQuery& query, std::size_t dimension,
                                    VectorMetric metric, const Context& context) {
    TARN_CHECK(check_query_vector(query.vector, dimension));
    return NearestRows(query, metric, context);
  }

  /// Normalized for the cosine.
  std::span<const float> query() const { return query_; }
  bool is_full() const { return best_.is_full(); }

  /// `count` vectors, normalized for the cosine, and with no alignment. `get_ids()` gives their ids
  /// as a `Result` of a span. Most lists of a search hold no hit, and then it is not called.
  Status add(const std::byte* vectors, std::size_t count, const auto& get_ids) {
    distances_.resize(count);
    if (!rows_) {
      measure_(query_.data(), vectors, count, query_.size(), distances_.data());
      const auto is_near = [&](float distance) { return best_.admits(-distance); };
      if (std::none_of(distances_.begin(), distances_.end(), is_near)) return {};
    }
    TARN_TRY(const std::span<const std::uint64_t> ids, get_ids());
    for (std::size_t first = 0; first < count; ++first) {  // a run of allowed rows, and one more
      std::size_t end = rows_ ? first : count;
      while (end < count && rows_->contains(ids[end])) ++end;
      if (rows_ && end != first) {
        measure_(query_.data(), vectors + first * query_.size() * sizeof(float), end - first,
                 query_.size(), &distances_[first]);
      }
      for (; first < end; ++first) best_.add({ids[first], -distances_[first]});
    }
    return {};
  }

  /// A vector as a table holds it.
  Status add_raw(std::uint64_t id, std::span<const float> vector) {
    if (rows_ && !rows_->contains(id)) return {};
    TARN_CHECK(check_row_vector(id, vector, query_.size()));
    raw_.assign(vector.begin(), vector.end());
    if (metric_ == VectorMetric::cosine) normalize(raw_);
    return add(reinterpret_cast<const std::byte*>(raw_.data()), 1,
               [&] { return Result<std::span<const std::uint64_t>>(std::span(&id, 1)); });
  }

  std::vector<Hit> finish() && {
    std::vector<Hit> hits = std::move(best_).finish();
    for (Hit& hit : hits) {
      // Adding zero turns -0.0 into 0.0.
      hit.score = metric_ == VectorMetric::l2 ? 1 / (1 - hit.score) : hit.score + 0.0F;
    }
    return hits;
  }

 private:
  NearestRows(const VectorQuery& query, VectorMetric metric, const Context& context)
      : query_(query.vector.begin(), query.vector.end()),
        rows_(query.rows),
        metric_(metric),
        measure_(metric == VectorMetric::l2 ? distance_kernels_of(context).squared_l2
                                            : distance_kernels_of(context).negated_dot),
        best_(query.top_k),
        distances_(context.memory) {
    if (metric == VectorMetric::cosine) normalize(query_);
  }

  std::vector<float> query_;
  const RowSet* rows_;
  VectorMetric metric_;
  DistanceKernels::Distances measure_;
  TopHits best_;
  PodVector<float> distances_;
  std::vector<float> raw_;
};

}  // namespace detail
}  // namespace tarn::inline v1
