#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <tarn/core/bytes.hpp>
#include <tarn/io/buffer.hpp>
#include <tarn/types/datum.hpp>
#include <tarn/types/detail/big_integer.hpp>

// Paimon's binary rows and arrays, little-endian:
//
//   row     u8 row kind | null bits, padded to 8 bytes in all | 8-byte slots | variable part
//   array   i32 count | null bits in 4-byte words | slots of 1, 2, 4 or 8 bytes | variable part
//
// A slot holds a number, or up to 7 bytes with `0x80 | size` in its last byte, or
// `offset << 32 | size`, counted from the start of the row or array. A DECIMAL of over 18 digits is
// big-endian two's complement in the variable part. A TIMESTAMP above precision 3 has its
// milliseconds there, and the nanoseconds that they leave in place of the size.

namespace tarn::inline v1 {

class BinaryArray;
class BinaryRow;

namespace detail {

inline constexpr std::size_t max_inline_bytes = 7;
inline constexpr std::size_t row_null_bits_start = 8;
inline constexpr std::size_t array_null_bits_start = 32;
inline constexpr std::byte empty_row_bytes[8]{};

constexpr std::size_t row_header_size(std::size_t arity) { return (arity + 71) / 64 * 8; }
constexpr std::size_t array_header_size(std::size_t count) { return 4 + (count + 31) / 32 * 4; }

constexpr bool row_fits(std::size_t arity, std::size_t size) {
  return arity <= INT32_MAX && row_header_size(arity) + 8 * arity <= size;
}
constexpr bool array_fits(std::size_t count, std::size_t width, std::size_t size) {
  return count <= INT32_MAX && array_header_size(count) + width * count <= size;
}

inline bool test_bit(Bytes bits, std::size_t bit) {
  return (bits[bit / 8] >> (bit % 8) & std::byte{1}) != std::byte{0};
}

/// The bytes that `slot` holds or points to. Nothing if they lie outside it or outside `parent`.
[[gnu::always_inline]] inline std::optional<Bytes> slot_bytes(Bytes parent, const std::byte* slot) {
  const auto word = load_le<std::uint64_t>(slot);
  if (word >> 63 != 0) {
    const std::size_t size = word >> 56 & 0x7f;
    if (size > max_inline_bytes) return std::nullopt;
    return Bytes(slot, size);
  }
  if ((word >> 32) + (word & UINT32_MAX) > parent.size()) return std::nullopt;
  return Bytes(parent.data() + (word >> 32), word & UINT32_MAX);
}

inline bool is_wide_decimal(const DataType& type) {
  return type.kind() == TypeKind::decimal && type.precision() > max_compact_decimal_precision;
}
inline bool is_wide_timestamp(const DataType& type) {
  return type.is_timestamp() && type.precision() > 3;
}

/// The bytes of its slot that a value uses. In an array, slots are no wider than that.
inline std::size_t slot_width(const DataType& type) {
  switch (type.kind()) {
    case TypeKind::boolean:
    case TypeKind::tinyint:
      return 1;
    case TypeKind::smallint:
      return 2;
    case TypeKind::integer:
    case TypeKind::date:
    case TypeKind::time:
    case TypeKind::float32:
      return 4;
    default:
      return 8;
  }
}

/// The getters of rows and arrays. The bytes do not record types, so the caller names them; a wrong
/// one gives a wrong value or an error, but never a read out of bounds. `i` must be below `size()`.
class BinaryFields {
 public:
  std::size_t size() const { return size_; }
  Bytes bytes() const { return buffer_.bytes; }

  bool is_null(std::size_t i) const {
    TARN_ASSERT(i < size_);
    return test_bit(bytes(), null_bits_start_ + i);
  }

  /// A boolean, an integer or a float, as in `number<std::int32_t>(0)`.
  template <Scalar T>
  T number(std::size_t i) const {
    TARN_ASSERT(sizeof(T) <= slot_width_);
    if constexpr (std::same_as<T, bool>) {
      return *slot(i) != std::byte{0};
    } else {
      return load_le<T>(slot(i));
    }
  }

  /// This view, and those of `text` and `datum`, last as long as the row or array.
  Result<Bytes> binary(std::size_t i) const {
    if (slot_width_ != 8) return fault(i, "is narrower than its type");
    if (const auto stored = slot_bytes(bytes(), slot(i))) return *stored;
    return fault(i, "lies outside it");
  }

  Result<std::string_view> text(std::size_t i) const {
    TARN_TRY(const Bytes stored, binary(i));
    return as_text(stored);
  }

  inline Result<BinaryRow> row(std::size_t i, std::size_t arity) const;
  inline Result<BinaryArray> array(std::size_t i, const DataType& element) const;

  /// A value of any scalar type. Nothing stands for NULL.
  Result<std::optional<Datum>> datum(std::size_t i, const DataType& type) const {
    if (!type.is_scalar()) return unsupported(printable(type.to_string()), " is not a scalar type");
    if (slot_width(type) > slot_width_) return fault(i, "is narrower than its type");
    if (is_null(i)) return std::nullopt;
    if (type.holds_bytes()) {
      TARN_TRY(const std::string_view stored, text(i));
      return Datum(stored);
    }
    if (is_wide_decimal(type)) return wide_decimal(i);
    if (is_wide_timestamp(type)) return wide_timestamp(i);
    if (type.is_timestamp()) return Datum::of_timestamp(number<std::int64_t>(i));
    if (type.kind() == TypeKind::boolean) return Datum(number<bool>(i));
    if (type.kind() == TypeKind::float32) return Datum::of_float(number<float>(i));
    if (type.kind() == TypeKind::float64) return Datum::of_double(number<double>(i));
    switch (slot_width(type)) {
      case 1:
        return Datum(number<std::int8_t>(i));
      case 2:
        return Datum(number<std::int16_t>(i));
      case 4:
        return Datum(number<std::int32_t>(i));
      default:
        return Datum(number<std::int64_t>(i));
    }
  }

  /// The same bytes, as in Java. Rows from different writers may differ in their padding alone.
  friend bool operator==(const BinaryFields& a, const BinaryFields& b) {
    return a.size_ == b.size_ && as_text(a.bytes()) == as_text(b.bytes());
  }

 protected:
  BinaryFields(Buffer buffer, std::size_t size, std::size_t null_bits_start,
               std::size_t slots_start, std::size_t width)
      : buffer_(std::move(buffer)),
        size_(static_cast<std::uint32_t>(size)),
        slots_start_(static_cast<std::uint32_t>(slots_start)),
        null_bits_start_(static_cast<std::uint8_t>(null_bits_start)),
        slot_width_(static_cast<std::uint8_t>(width)) {}

 private:
  const std::byte* slot(std::size_t i) const {
    TARN_ASSERT(i < size_);
    return buffer_.bytes.data() + slots_start_ + i * slot_width_;
  }

  [[gnu::cold, gnu::noinline]] Error fault(std::size_t i, const char* what) const {
    const bool is_row = null_bits_start_ == row_null_bits_start;
    return corrupt("field ", i, " of a binary ", is_row ? "row " : "array ", what);
  }

  /// Old pypaimon puts a wide value itself in the slot, where most read as an offset of 0.
  bool points_past_slots(std::size_t i) const {
    const auto word = number<std::int64_t>(i);
    return word >> 32 >= std::int64_t{slots_start_} + std::int64_t{size_} * slot_width_;
  }

  Result<std::optional<Datum>> wide_decimal(std::size_t i) const {
    TARN_TRY(const Bytes stored, binary(i));
    const auto unscaled = load_big_integer(stored);
    if (unscaled && points_past_slots(i)) return Datum(*unscaled);
    return fault(i, "is not a decimal");
  }

  Result<std::optional<Datum>> wide_timestamp(std::size_t i) const {
    const auto word = number<std::uint64_t>(i);
    const auto nanos = static_cast<std::int64_t>(word & UINT32_MAX);
    if ((word >> 32) + 8 > bytes().size()) return fault(i, "lies outside it");
    if (nanos >= nanos_per_milli || !points_past_slots(i)) return fault(i, "is not a timestamp");
    return Datum::of_timestamp(load_le<std::int64_t>(bytes().data() + (word >> 32)), nanos);
  }

  Buffer buffer_;
  std::uint32_t size_;
  std::uint32_t slots_start_;
  std::uint8_t null_bits_start_;
  std::uint8_t slot_width_;
};

}  // namespace detail

/// A partition, a key or a row of bounds. Immutable; copies and nested values share its buffer.
class BinaryRow : public detail::BinaryFields {
 public:
  /// No fields.
  BinaryRow() : BinaryRow(Buffer{detail::empty_row_bytes}, 0) {}

  /// Checks that every slot is there. What a slot points to is checked by its getter.
  static Result<BinaryRow> of(Buffer buffer, std::size_t arity) {
    const std::size_t size = buffer.bytes.size();
    if (!detail::row_fits(arity, size)) {
      return detail::corrupt("a binary row of ", size, " bytes cannot hold ", arity, " fields");
    }
    return BinaryRow(std::move(buffer), arity);
  }

  /// The form in manifests and splits: a big-endian i32 arity, then the row.
  static Result<BinaryRow> deserialize(Buffer buffer) {
    if (buffer.bytes.size() < 4) return detail::corrupt("a binary row has no arity");
    const auto arity = detail::load_be<std::uint32_t>(buffer.bytes.data());
    buffer.bytes = buffer.bytes.subspan(4);
    return of(std::move(buffer), arity);
  }

  ByteVector serialize() const {
    ByteVector out(4 + bytes().size());
    detail::store_be(out.data(), static_cast<std::uint32_t>(size()));
    detail::copy_bytes(out.data() + 4, bytes());
    return out;
  }

 private:
  BinaryRow(Buffer buffer, std::size_t arity)
      : BinaryFields(std::move(buffer), arity, detail::row_null_bits_start,
                     detail::row_header_size(arity), 8) {}
};

class BinaryArray : public detail::BinaryFields {
 public:
  /// Checks that the null bits and every slot are there, so `size()` is safe to allocate for.
  static Result<BinaryArray> of(Buffer buffer, const DataType& element) {
    const std::size_t size = buffer.bytes.size();
    if (size < 4) return detail::corrupt("a binary array has no count");
    const std::size_t count = detail::load_le<std::uint32_t>(buffer.bytes.data());
    const std::size_t width = detail::slot_width(element);
    if (!detail::array_fits(count, width, size)) {
      return detail::corrupt("a binary array of ", size, " bytes cannot hold ", count, " elements");
    }
    return BinaryArray(std::move(buffer), count, width);
  }

 private:
  BinaryArray(Buffer buffer, std::size_t count, std::size_t width)
      : BinaryFields(std::move(buffer), count, detail::array_null_bits_start,
                     detail::array_header_size(count), width) {}
};

inline Result<BinaryRow> detail::BinaryFields::row(std::size_t i, std::size_t arity) const {
  TARN_TRY(const Bytes stored, binary(i));
  return BinaryRow::of({stored, buffer_.owner}, arity);
}

inline Result<BinaryArray> detail::BinaryFields::array(std::size_t i,
                                                       const DataType& element) const {
  TARN_TRY(const Bytes stored, binary(i));
  return BinaryArray::of({stored, buffer_.owner}, element);
}

}  // namespace tarn::inline v1
