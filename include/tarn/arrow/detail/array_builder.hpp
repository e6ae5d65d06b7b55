#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <memory_resource>
#include <span>
#include <utility>
#include <vector>

#include <tarn/arrow/schema.hpp>
#include <tarn/core/detail/pod_vector.hpp>

namespace tarn::inline v1::detail {

/// What an exported array owns.
struct ArrowArrayParts {
  std::size_t length = 0;
  std::size_t null_count = 0;
  std::vector<PodVector<std::byte>> buffers{};  ///< The first is the validity bitmap.
  std::vector<ArrowOwner<ArrowArray>> children{};
};

inline ArrowOwner<ArrowArray> make_arrow_array(ArrowArrayParts parts) {
  struct Kept {
    ArrowArrayParts parts;
    std::vector<const void*> buffers{};
    std::vector<ArrowArray*> children{};
  };
  auto kept = std::make_unique<Kept>(Kept{std::move(parts)});
  for (const auto& buffer : kept->parts.buffers) kept->buffers.push_back(buffer.data());
  if (kept->parts.null_count == 0) kept->buffers[0] = nullptr;
  for (auto& child : kept->parts.children) kept->children.push_back(&*child);
  ArrowArray array{};
  array.length = static_cast<std::int64_t>(kept->parts.length);
  array.null_count = static_cast<std::int64_t>(kept->parts.null_count);
  array.n_buffers = std::ssize(kept->buffers);
  array.n_children = std::ssize(kept->children);
  array.buffers = kept->buffers.data();
  array.children = kept->children.data();
  array.release = [](ArrowArray* self) {
    delete static_cast<Kept*>(self->private_data);
    self->release = nullptr;
  };
  array.private_data = kept.release();
  return ArrowOwner(&array);
}

/// Builds one array of a scalar type, in the format that `type_to_arrow` gives it.
class ScalarArrayBuilder {
 public:
  static Result<ScalarArrayBuilder> create(const DataType& type, std::size_t capacity,
                                           std::pmr::memory_resource* memory) {
    TARN_TRY(ArrowFormat format, parse_arrow_format(arrow_format_of(type)));
    return ScalarArrayBuilder(std::move(format), capacity, memory);
  }

  std::size_t size() const { return size_; }
  /// Offsets have 31 bits, so an array of long values ends early.
  bool is_full() const { return size_ == capacity_ || bytes_.size() >= enough_bytes; }

  /// The array must not be full.
  void add_null() {
    validity_[size_ / 8] &= ~(std::byte{1} << size_ % 8);
    ++null_count_;
    if (format_.layout == ArrowLayout::offset_bytes) return end_bytes();
    if (format_.layout != ArrowLayout::bits) std::memset(&values_[size_ * width()], 0, width());
    ++size_;
  }

  /// The array must not be full. False if Arrow's type cannot hold the value.
  [[nodiscard]] bool add(const Datum& value) {
    if (format_.layout == ArrowLayout::signed_number) return add_number(value.number);
    if (format_.layout == ArrowLayout::offset_bytes) {
      if (value.bytes.size() > INT32_MAX - bytes_.size()) return false;
      bytes_.append(as_bytes(value.bytes));
      end_bytes();
    } else if (format_.layout == ArrowLayout::floating) {
      width() == 4 ? put(value.to_float()) : put(value.to_double());
    } else {
      values_[size_ / 8] |= std::byte{value.number != 0} << size_ % 8;
      ++size_;
    }
    return true;
  }

  /// Adds up to `count` values, until the array is full. `step` is 1 for consecutive ones, and 0 to
  /// repeat the first. False as for `add`.
  [[nodiscard]] bool add_many(const Datum* values, std::size_t step, std::uint64_t count) {
    const std::size_t most = std::min<std::uint64_t>(count, capacity_ - size_);
    if (format_.layout == ArrowLayout::signed_number && format_.multiplier == 1) {
      if (width() == 8) return add_numbers<std::int64_t>(values, step, most);
      if (width() == 4) return add_numbers<std::int32_t>(values, step, most);
    }
    for (std::size_t i = 0; i < most && !is_full(); ++i) {
      if (!add(values[i * step])) return false;
    }
    return true;
  }

  /// For a BIGINT. The array must not be full.
  void add_bigint(std::uint64_t value) { put(value); }

  /// For a BIGINT: `base` plus each of `offsets`. The array must have room for them.
  void add_bigints(std::uint64_t base, std::span<const std::uint64_t> offsets) {
    std::byte* const out = values_.data() + size_ * sizeof base;
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      const std::uint64_t value = base + offsets[i];
      std::memcpy(out + i * sizeof value, &value, sizeof value);
    }
    size_ += offsets.size();
  }

  ArrowOwner<ArrowArray> finish() && {
    ArrowArrayParts parts{size_, null_count_};
    parts.buffers.push_back(std::move(validity_));
    parts.buffers.push_back(std::move(values_));
    if (format_.layout == ArrowLayout::offset_bytes) parts.buffers.push_back(std::move(bytes_));
    return make_arrow_array(std::move(parts));
  }

 private:
  static constexpr std::size_t enough_bytes = 16 << 20;

  ScalarArrayBuilder(ArrowFormat format, std::size_t capacity, std::pmr::memory_resource* memory)
      : format_(std::move(format)),
        capacity_(capacity),
        validity_(capacity / 8 + 1, memory),
        values_(format_.layout == ArrowLayout::bits ? validity_.size() : (capacity + 1) * width(),
                memory),
        bytes_(memory) {
    std::memset(validity_.data(), 0xff, validity_.size());
    std::memset(values_.data(), 0, format_.layout == ArrowLayout::bits ? values_.size() : width());
    // Some consumers take a null pointer for a missing buffer, even if no value has a byte.
    if (format_.layout == ArrowLayout::offset_bytes) bytes_.reserve(capacity);
  }

  std::size_t width() const { return static_cast<std::size_t>(format_.width); }

  template <class T>
  void put(T value) {
    std::memcpy(&values_[size_++ * sizeof value], &value, sizeof value);
  }

  template <class T>
  bool add_numbers(const Datum* values, std::size_t step, std::size_t count) {
    std::byte* const out = values_.data() + size_ * sizeof(T);
    bool all_fit = true;
    for (std::size_t i = 0; i < count; ++i, values += step) {
      const auto value = static_cast<T>(values->number);
      all_fit &= value == values->number;
      std::memcpy(out + i * sizeof value, &value, sizeof value);
    }
    size_ += count;
    return all_fit;
  }

  void end_bytes() {
    const auto end = static_cast<std::int32_t>(bytes_.size());
    std::memcpy(&values_[++size_ * sizeof end], &end, sizeof end);
  }

  bool add_number(Int128 number) {
    if (format_.multiplier != 1) {
      // Dividing 64 bits is several times faster, and serves the years from 1970 to 2554.
      const auto low = static_cast<std::uint64_t>(number);
      number = low == number ? low / static_cast<std::uint64_t>(format_.multiplier)
                             : floor_divide(number, format_.multiplier);
    }
    switch (width()) {
      case 1:
        put(static_cast<std::int8_t>(number));
        return true;
      case 2:
        put(static_cast<std::int16_t>(number));
        return true;
      case 4:
        put(static_cast<std::int32_t>(number));
        return true;
      case 8:
        put(static_cast<std::int64_t>(number));
        return number >= INT64_MIN && number <= INT64_MAX;
      default:
        put(number);
        return true;
    }
  }

  ArrowFormat format_;
  std::size_t capacity_;
  std::size_t size_ = 0;
  std::size_t null_count_ = 0;
  PodVector<std::byte> validity_;
  PodVector<std::byte> values_;  // or offsets
  PodVector<std::byte> bytes_;
};

}  // namespace tarn::inline v1::detail
