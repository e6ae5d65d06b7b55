#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <tarn/core/text.hpp>
#include <tarn/io/source.hpp>

namespace tarn::inline v1 {

/// The numbers are stored.
enum class VectorMetric : std::uint8_t {
  l2,             ///< Scores 1 / (1 + the squared Euclidean distance).
  inner_product,  ///< Scores the dot product. Paimon's default.
  cosine,         ///< Scores the cosine, which is 0 for a zero vector.
};

constexpr std::string_view to_string(VectorMetric metric) {
  if (metric == VectorMetric::l2) return "l2";
  return metric == VectorMetric::cosine ? "cosine" : "inner_product";
}

/// What every vector payload says about itself.
struct VectorHeader {
  std::string_view type;  ///< `ivf-flat`, `ivf-pq`, `ivf-sq`, `ivf-rq` or `diskann`. Static text.
  std::uint32_t dimension = 0;
  VectorMetric metric = VectorMetric::inner_product;

  friend bool operator==(const VectorHeader&, const VectorHeader&) = default;
};

namespace detail {

inline constexpr std::size_t vector_header_size = 64;

/// Each starts with its magic and a u32 version. All numbers are little-endian.
struct VectorLayout {
  std::string_view magic;
  std::string_view type;
  std::size_t dimension_at;
  std::size_t metric_at;
};

inline constexpr VectorLayout vector_layouts[] = {{"LFVI", "ivf-flat", 8, 16},
                                                  {"QPVI", "ivf-pq", 8, 28},
                                                  {"QSVI", "ivf-sq", 8, 16},
                                                  {"QRVI", "ivf-rq", 8, 20},
                                                  {"DANN", "diskann", 16, 20}};
inline constexpr const VectorLayout& ivf_flat_layout = vector_layouts[0];

inline const VectorLayout* find_vector_layout(Bytes head) {
  for (const VectorLayout& layout : vector_layouts) {
    if (as_text(head).starts_with(layout.magic)) return &layout;
  }
  return nullptr;
}

inline Result<VectorHeader> parse_vector_header(Bytes head) {
  const VectorLayout* layout = find_vector_layout(head);
  if (!layout) return corrupt("no magic number of a vector index").at(0);
  if (head.size() < vector_header_size)
    return corrupt("the ", layout->type, " header is truncated");
  const auto version = load_le<std::uint32_t>(&head[4]);
  if (version != 1) return unsupported(layout->type, " version ", version).at(4);
  const auto dimension = load_le<std::int32_t>(&head[layout->dimension_at]);
  if (dimension <= 0) return corrupt("a dimension of ", dimension).at(layout->dimension_at);
  const auto metric = load_le<std::uint32_t>(&head[layout->metric_at]);
  if (metric > 2) return unsupported("unknown vector metric ", metric).at(layout->metric_at);
  return VectorHeader{layout->type, static_cast<std::uint32_t>(dimension),
                      static_cast<VectorMetric>(metric)};
}

template <Source S>
Result<Buffer> read_vector_head(const S& source, const Context& context) {
  return read_extent(source, {0, std::min<std::uint64_t>(source.size(), vector_header_size)},
                     context);
}

}  // namespace detail

/// Whether the first bytes of a file are the magic number of one of Paimon's vector indexes.
inline bool is_vector_index(Bytes head) { return detail::find_vector_layout(head) != nullptr; }

/// Recognises all five algorithms, in one read.
template <Source S>
Result<VectorHeader> read_vector_header(const S& source, const Context& context = {}) {
  TARN_TRY(const Buffer head, detail::read_vector_head(source, context));
  return detail::parse_vector_header(head.bytes);
}

}  // namespace tarn::inline v1
