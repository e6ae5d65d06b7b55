#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/global_index/vector/detail/kmeans.hpp>
#include <tarn/global_index/vector/options.hpp>
#include <tarn/io/sink.hpp>

namespace tarn::inline v1 {
namespace detail {

/// The power of two nearest to the square root, with at least 64 vectors to a list.
inline std::size_t default_list_count(std::size_t vectors) {
  const auto root = static_cast<std::size_t>(std::sqrt(static_cast<double>(vectors)));
  return std::bit_floor(std::max<std::size_t>(1, std::min(root + root / 3, vectors / 64)));
}

/// How many vectors training may look at: at least one for each list.
inline std::size_t training_size(std::size_t vectors, std::size_t lists, double ratio) {
  const auto allowed = static_cast<std::size_t>(std::ceil(static_cast<double>(vectors) * ratio));
  return std::clamp(allowed, lists, vectors);
}

/// Writes the layout that `IvfFlatDirectory` describes, through a small buffer.
class IvfFlatSerializer {
 public:
  IvfFlatSerializer(const VectorStore& vectors, AnySink sink, const Context& context)
      : vectors_(vectors),
        sink_(sink),
        context_(context),
        out_(context.memory),
        order_(context.memory),
        starts_(context.memory) {}

  Result<std::uint64_t> write(std::span<const float> centroids, VectorMetric metric) {
    const std::size_t lists = centroids.size() / vectors_.dimension();
    TARN_CHECK(group_by_list(centroids, lists));
    out_.append(as_bytes(ivf_flat_layout.magic));
    out_.le<std::uint32_t>(1);
    out_.le<std::uint32_t>(static_cast<std::uint32_t>(vectors_.dimension()));
    out_.le<std::uint32_t>(static_cast<std::uint32_t>(lists));
    out_.le<std::uint32_t>(static_cast<std::uint32_t>(metric));
    out_.le<std::uint64_t>(vectors_.size());
    out_.le<std::uint32_t>(1);
    out_.zeros(32);
    out_.append(std::as_bytes(centroids));
    std::uint64_t offset = out_.size() + 16 * lists;
    for (std::size_t list = 0; list < lists; ++list) {
      const std::size_t count = members(list).size();
      const std::uint64_t id_bytes = size_of_ids(list);
      if (id_bytes > INT32_MAX) return make_error(ErrorCode::limit, {"a list's ids pass 2 GiB"});
      out_.le<std::uint64_t>(offset);
      out_.le<std::uint32_t>(static_cast<std::uint32_t>(count));
      out_.le<std::uint32_t>(static_cast<std::uint32_t>(id_bytes));
      if (count != 0) offset += 12 + id_bytes + count * vectors_.dimension() * sizeof(float);
    }
    for (std::size_t list = 0; list < lists; ++list) TARN_CHECK(write_list(list));
    TARN_CHECK(drain(0));
    TARN_CHECK(sink_.flush());
    return offset;
  }

 private:
  /// A counting sort, which keeps each list's ids rising.
  Status group_by_list(std::span<const float> centroids, std::size_t lists) {
    std::pmr::vector<std::uint32_t> list_of(vectors_.size(), context_.memory);
    TARN_CHECK(NearestCentroids(centroids, vectors_.dimension(), context_)
                   .find(list_of, [&](std::size_t i) { return vectors_[i]; }));
    starts_.assign(lists + 1, 0);
    for (const std::uint32_t list : list_of) ++starts_[list];
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    order_.resize(vectors_.size());
    for (auto i = static_cast<std::uint32_t>(order_.size()); i-- > 0;) {
      order_[--starts_[list_of[i]]] = i;
    }
    return {};
  }

  std::span<const std::uint32_t> members(std::size_t list) const {
    return {order_.data() + starts_[list], order_.data() + starts_[list + 1]};
  }

  void for_each_gap(std::size_t list, auto&& visit) const {
    const auto places = members(list);
    for (std::size_t i = 0; i < places.size(); ++i) {
      visit(vectors_.ids()[places[i]] - vectors_.ids()[places[i == 0 ? 0 : i - 1]]);
    }
  }

  std::uint64_t size_of_ids(std::size_t list) const {
    std::uint64_t size = 0;
    for_each_gap(list, [&](std::uint64_t gap) { size += varint_size(gap); });
    return size;
  }

  Status write_list(std::size_t list) {
    if (members(list).empty()) return {};
    out_.le<std::uint64_t>(vectors_.ids()[members(list).front()]);
    out_.le<std::uint32_t>(static_cast<std::uint32_t>(size_of_ids(list)));
    for_each_gap(list, [&](std::uint64_t gap) { out_.varint(gap); });
    for (const std::uint32_t place : members(list)) {
      TARN_CHECK(drain(64 << 10));
      out_.append(std::as_bytes(vectors_[place]));
    }
    return {};
  }

  Status drain(std::size_t above) {
    if (out_.size() <= above) return {};
    TARN_CHECK(sink_.write(out_.bytes()));
    out_.clear();
    return {};
  }

  const VectorStore& vectors_;
  AnySink sink_;
  const Context& context_;
  ByteWriter out_;
  std::pmr::vector<std::uint32_t> order_;   ///< Places in `vectors_`, list after list.
  std::pmr::vector<std::uint32_t> starts_;  ///< Where each list starts in `order_`, and the end.
};

}  // namespace detail

/// Builds Paimon's `ivf-flat` payload. It holds one copy of the vectors until `finish`, which
/// trains on them and streams the payload to a sink.
class IvfFlatWriter {
 public:
  static Result<IvfFlatWriter> create(const VectorOptions& options, const Context& context = {}) {
    TARN_CHECK(detail::check_vector_options(options));
    return IvfFlatWriter(options, context);
  }

  /// Ids must rise. Leave out a row that is null. A wrong dimension or a value that is not finite
  /// is an error that names the row, and adds nothing.
  Status add(std::uint64_t row_id, std::span<const float> vector) {
    TARN_TRY(const std::span<float> stored, vectors_.add(row_id, vector));
    if (options_.metric == VectorMetric::cosine) detail::normalize(stored);
    return {};
  }

  /// The rows of a list or fixed-size list of floats, less those that are null.
  Status add(std::uint64_t first_row_id, const ArrowView& column) {
    return detail::for_each_vector(
        column, first_row_id,
        [&](std::uint64_t id, std::span<const float> vector) { return add(id, vector); });
  }

  std::uint64_t vector_count() const { return vectors_.size(); }

  /// Returns the payload's size. With no vectors that is 0: Paimon has no payload for them.
  Result<std::uint64_t> finish(AnySink sink) const {
    const std::size_t count = vectors_.size();
    if (count == 0) return 0U;
    const std::size_t lists = options_.nlist != 0 ? std::min<std::size_t>(options_.nlist, count)
                                                  : detail::default_list_count(count);
    const std::size_t sample = detail::training_size(count, lists, options_.sample_ratio);
    TARN_TRY(const auto centroids,
             detail::KMeans(vectors_, sample, options_.seed, context_).train(lists));
    return finish(sink, {centroids.data(), centroids.size()});
  }

  /// With the host's own centroids, one after another, in place of training.
  Result<std::uint64_t> finish(AnySink sink, std::span<const float> centroids) const {
    if (centroids.empty() || centroids.size() % options_.dimension != 0 ||
        centroids.size() / options_.dimension > VectorOptions::max_nlist ||
        !detail::check_vector(centroids, centroids.size())) {
      return detail::invalid("the centroids must be 1 to 2^24 finite vectors of ",
                             options_.dimension, " dimensions");
    }
    if (vectors_.size() == 0) return 0U;
    return detail::IvfFlatSerializer(vectors_, sink, context_).write(centroids, options_.metric);
  }

 private:
  IvfFlatWriter(const VectorOptions& options, const Context& context)
      : options_(options), context_(context), vectors_(options.dimension, context.memory) {}

  VectorOptions options_;
  Context context_;
  detail::VectorStore vectors_;
};

}  // namespace tarn::inline v1
