#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <tarn/core/options.hpp>
#include <tarn/global_index/vector/header.hpp>
#include <tarn/types/data_type.hpp>

namespace tarn::inline v1 {

/// How to build a vector index. Only the dimension and the metric change what it means.
struct VectorOptions {
  static constexpr std::uint32_t max_dimension = 1 << 20;
  static constexpr std::uint32_t max_nlist = 1 << 24;

  std::uint32_t dimension = 0;
  VectorMetric metric = VectorMetric::inner_product;
  /// The number of lists, lowered to the number of vectors. 0: near that number's square root.
  std::uint32_t nlist = 0;
  /// The largest share of the vectors that training may look at.
  double sample_ratio = 1;
  std::uint64_t seed = 0;  ///< Of `ivf-flat`'s k-means.

  /// Reads `dimension`, `metric` or `distance.metric`, `nlist`, `train.sample-ratio` and
  /// `train.seed`, each after `prefix`, such as "ivf-flat.". `column` must be a VECTOR or an ARRAY
  /// of FLOAT. As in Paimon, a VECTOR has its own length, and an ARRAY 128 unless the option is
  /// set.
  static inline Result<VectorOptions> parse(const DataType& column, const Options& options,
                                            std::string_view prefix = {});
};

namespace detail {

inline Result<VectorMetric> parse_vector_metric(const Options& options, const std::string& key) {
  const auto text = options.find(key);
  if (!text) return VectorMetric::inner_product;
  for (const auto metric : {VectorMetric::l2, VectorMetric::inner_product, VectorMetric::cosine}) {
    if (equal_ignoring_case(trim(*text), to_string(metric))) return metric;
  }
  return options.bad_value(key, "l2, inner_product or cosine");
}

inline Status check_vector_options(const VectorOptions& options) {
  if (options.dimension == 0 || options.dimension > VectorOptions::max_dimension) {
    return invalid("the dimension is ", options.dimension, ", but must be from 1 to ",
                   VectorOptions::max_dimension);
  }
  if (options.nlist > VectorOptions::max_nlist) {
    return invalid("nlist is ", options.nlist, ", but may be ", VectorOptions::max_nlist,
                   " at most");
  }
  if (options.metric > VectorMetric::cosine) return invalid("unknown vector metric");
  if (options.sample_ratio > 0 && options.sample_ratio <= 1) return {};
  return invalid("the sample ratio must be above 0 and at most 1");
}

}  // namespace detail

inline Result<VectorOptions> VectorOptions::parse(const DataType& column, const Options& options,
                                                  std::string_view prefix) {
  const bool sized = column.kind() == TypeKind::vector;
  if ((!sized && column.kind() != TypeKind::array) ||
      column.children()[0].type.kind() != TypeKind::float32) {
    return detail::invalid("a vector index needs a VECTOR or an ARRAY of FLOAT, not ",
                           printable(column.to_string()));
  }
  const auto key = [&](std::string_view name, std::string_view other = {}) {
    const bool use_other = !other.empty() && !options.find(detail::concat(prefix, name));
    return detail::concat(prefix, use_other ? other : name);
  };
  VectorOptions out;
  TARN_TRY(const auto dimension,
           sized ? Result<std::int64_t>(column.length())
                 : options.integer(key("dimension", "index.dimension"), 128, 1, max_dimension));
  out.dimension = static_cast<std::uint32_t>(dimension);
  TARN_TRY(out.metric, detail::parse_vector_metric(options, key("metric", "distance.metric")));
  if (detail::trim(options.find(key("nlist")).value_or("auto")) != "auto") {
    TARN_TRY(const auto nlist, options.integer(key("nlist"), 0, 1, max_nlist));
    out.nlist = static_cast<std::uint32_t>(nlist);
  }
  TARN_TRY(out.sample_ratio, options.number(key("train.sample-ratio"), 1));
  if (out.sample_ratio <= 0 || out.sample_ratio > 1) {
    return options.bad_value(key("train.sample-ratio"), "above 0 and at most 1");
  }
  TARN_TRY(const auto seed, options.integer(key("train.seed"), 0));
  out.seed = static_cast<std::uint64_t>(seed);
  TARN_CHECK(detail::check_vector_options(out));
  return out;
}

}  // namespace tarn::inline v1
