#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <tarn/arrow/array_view.hpp>
#include <tarn/core/detail/pod_vector.hpp>
#include <tarn/rows/row_range.hpp>

// Taking vectors in: the checks that every writer and query shares, and a writer's storage.

namespace tarn::inline v1::detail {

/// The message completes "row 7 ..." or "the query ...".
inline Status check_vector(std::span<const float> vector, std::size_t dimension) {
  if (vector.size() != dimension) {
    return invalid("has ", vector.size(), " dimensions, but the index has ", dimension);
  }
  // By the bits, so that it holds under a host's -ffast-math.
  const auto is_bad = [](float value) {
    return (~std::bit_cast<std::uint32_t>(value) & 0x7f800000) == 0;
  };
  unsigned bad = 0;
  for (const float value : vector) bad |= unsigned{is_bad(value)};
  if (bad == 0) return {};
  return invalid("has a value that is not finite, at index ",
                 std::find_if(vector.begin(), vector.end(), is_bad) - vector.begin());
}

inline Status check_row_vector(std::uint64_t row, std::span<const float> vector,
                               std::size_t dimension) {
  const Status status = check_vector(vector, dimension);
  return status ? status : invalid("row ", row, " ", status.error().message());
}

/// Leaves a zero vector as it is. Doubles keep the norm of very large or small values in range.
inline void normalize(std::span<float> vector) {
  double squares = 0;
  for (const double value : vector) squares += value * value;
  if (squares == 0) return;
  const double scale = 1 / std::sqrt(squares);
  for (float& value : vector) value = static_cast<float>(value * scale);
}

/// Calls `Status visit(row_id, vector)` for each row that is not null, with an unchecked vector
/// that lasts for the call. `column` is a list or a fixed-size list of floats.
Status for_each_vector(const ArrowView& column, std::uint64_t first_row_id, auto&& visit) {
  TARN_CHECK(column.check_type(types::array(types::float32())));
  const ArrowView& values = column.children()[0];
  const auto plain = values.may_have_nulls() ? std::nullopt : values.values<float>();
  std::vector<float> copy;
  for (std::size_t row = 0; row < column.size(); ++row) {
    if (column.is_null(row)) continue;
    const auto [first, count] = column.elements(row);
    copy.clear();
    for (std::size_t i = 0; !plain && i < count; ++i) {
      if (values.is_null(first + i)) {
        return invalid("row ", first_row_id + row, " has a null value, at index ", i);
      }
      copy.push_back(values.value(first + i).to_float());
    }
    TARN_CHECK(visit(first_row_id + row,
                     plain ? plain->subspan(first, count) : std::span<const float>(copy)));
  }
  return {};
}

/// Checked vectors with rising row ids. They lie in chunks, so growing never holds a second copy.
class VectorStore {
 public:
  VectorStore(std::size_t dimension, std::pmr::memory_resource* memory)
      : dimension_(dimension),
        chunk_bits_(std::countr_zero(std::bit_floor(chunk_floats / dimension + 1))),
        ids_(memory) {}

  /// Returns the stored copy.
  Result<std::span<float>> add(std::uint64_t row_id, std::span<const float> vector) {
    if (row_id > max_row_id) return invalid("row ", row_id, " is past the largest row id");
    if (!ids_.empty() && row_id <= ids_.back()) {
      return invalid("row ", row_id, " comes after row ", ids_.back(), ", but ids must rise");
    }
    TARN_CHECK(check_row_vector(row_id, vector, dimension_));
    if (size() == INT32_MAX) return make_error(ErrorCode::limit, {"2^31 vectors in one index"});
    if (size() >> chunk_bits_ == chunks_.size()) {
      chunks_.emplace_back(ids_.memory()).reserve(dimension_ << chunk_bits_);
    }
    ids_.push_back(row_id);
    chunks_.back().append(vector);
    return std::span(chunks_.back().end() - dimension_, dimension_);
  }

  std::size_t size() const { return ids_.size(); }
  std::size_t dimension() const { return dimension_; }
  std::span<const std::uint64_t> ids() const { return {ids_.data(), ids_.size()}; }
  /// Whole vectors, in order.
  std::span<const PodVector<float>> chunks() const { return chunks_; }
  std::span<const float> operator[](std::size_t i) const {
    const std::size_t within = i - (i >> chunk_bits_ << chunk_bits_);
    return {chunks_[i >> chunk_bits_].data() + within * dimension_, dimension_};
  }

 private:
  static constexpr std::size_t chunk_floats = 64 << 10;

  std::size_t dimension_;
  int chunk_bits_;
  PodVector<std::uint64_t> ids_;
  std::vector<PodVector<float>> chunks_;
};

}  // namespace tarn::inline v1::detail
