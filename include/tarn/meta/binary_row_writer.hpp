#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include <tarn/meta/binary_row.hpp>

namespace tarn::inline v1 {
namespace detail {

/// Adds fields from first to last, in Java's bytes. Every field must be added before `finish`.
class BinaryFieldsWriter {
 public:
  void add_null() {
    mark_null();
    next_slot();
  }

  /// Name the type, as in `add_number<std::int32_t>(n)`: the width is part of the format.
  template <Scalar T>
  void add_number(std::type_identity_t<T> value) {
    TARN_ASSERT(sizeof(T) <= slot_width_);
    store_le(next_slot(), value);
  }

  void add_binary(Bytes value) {
    if (value.size() > max_inline_bytes) return add_variable(value, value.size(), value.size());
    TARN_ASSERT(slot_width_ == 8);
    std::byte* slot = next_slot();
    copy_bytes(slot, value);
    slot[7] = static_cast<std::byte>(0x80 | value.size());
  }

  void add_text(std::string_view value) { add_binary(as_bytes(value)); }
  void add_row(const BinaryRow& value) { add_binary(value.bytes()); }
  void add_array(const BinaryArray& value) {
    add_variable(value.bytes(), value.bytes().size(), value.bytes().size());
  }

  /// A value of the scalar `type`. Nothing stands for NULL.
  void add_datum(std::optional<Datum> value, const DataType& type) {
    if (!value) return add_null_of(type);
    TARN_ASSERT(type.is_scalar() && slot_width(type) <= slot_width_);
    if (type.holds_bytes()) return add_text(value->bytes);
    if (type.kind() == TypeKind::float32) return add_number<float>(value->to_float());
    if (type.kind() == TypeKind::float64) return add_number<double>(value->to_double());
    std::byte stored[max_big_integer_size];
    if (is_wide_decimal(type)) {
      const auto size = static_cast<std::size_t>(store_big_integer(stored, value->number) - stored);
      return add_variable({stored, size}, sizeof stored, size);
    }
    store_le(stored,
             type.is_timestamp() ? value->millis() : static_cast<std::int64_t>(value->number));
    if (is_wide_timestamp(type)) {
      return add_variable({stored, 8}, 8, static_cast<std::size_t>(value->nanos_of_milli()));
    }
    copy_bytes(next_slot(), {stored, slot_width(type)});
  }

 protected:
  BinaryFieldsWriter(std::size_t size, std::size_t null_bits_start, std::size_t slots_start,
                     std::size_t width)
      : bytes_(padded(slots_start + size * width)),
        size_(size),
        null_bits_start_(null_bits_start),
        slots_start_(slots_start),
        slot_width_(width) {}

  std::size_t size() const { return size_; }

  Result<ByteVector> take() {
    TARN_ASSERT(next_ == size_);
    if (bytes_.size() <= INT32_MAX) return std::move(bytes_);
    return make_error(ErrorCode::limit, {"a binary row or array is over the format's 2 GiB"});
  }

 private:
  static std::size_t padded(std::size_t size) { return (size + 7) / 8 * 8; }

  void mark_null() {
    TARN_ASSERT(next_ < size_);
    const std::size_t bit = null_bits_start_ + next_;
    bytes_[bit / 8] |= std::byte{1} << (bit % 8);
  }

  /// In a row, Java keeps room for a wide value even when it is null. Partitions are compared by
  /// their bytes, so the difference would matter.
  void add_null_of(const DataType& type) {
    const std::size_t room = is_wide_decimal(type)     ? max_big_integer_size
                             : is_wide_timestamp(type) ? 8
                                                       : 0;
    if (room == 0 || null_bits_start_ != row_null_bits_start) return add_null();
    mark_null();
    add_variable({}, room, 0);
  }

  std::byte* next_slot() {
    TARN_ASSERT(next_ < size_);
    return bytes_.data() + slots_start_ + slot_width_ * next_++;
  }

  /// Gives `value` `room` bytes of the variable part, and puts `low` beside their offset.
  void add_variable(Bytes value, std::size_t room, std::size_t low) {
    const std::size_t offset = bytes_.size();
    add_number<std::uint64_t>(std::uint64_t{offset} << 32 | low);
    bytes_.resize(offset + padded(room));
    copy_bytes(bytes_.data() + offset, value);
  }

  ByteVector bytes_;
  std::size_t size_;
  std::size_t null_bits_start_;
  std::size_t slots_start_;
  std::size_t slot_width_;
  std::size_t next_ = 0;
};

}  // namespace detail

class BinaryRowWriter : public detail::BinaryFieldsWriter {
 public:
  explicit BinaryRowWriter(std::size_t arity)
      : BinaryFieldsWriter(arity, detail::row_null_bits_start, detail::row_header_size(arity), 8) {}

  Result<BinaryRow> finish() && {
    TARN_TRY(ByteVector bytes, take());
    return BinaryRow::of(Buffer::adopt(std::move(bytes)), size());
  }
};

class BinaryArrayWriter : public detail::BinaryFieldsWriter {
 public:
  BinaryArrayWriter(std::size_t count, DataType element)
      : BinaryFieldsWriter(count, detail::array_null_bits_start, detail::array_header_size(count),
                           detail::slot_width(element)),
        element_(std::move(element)) {}

  Result<BinaryArray> finish() && {
    TARN_TRY(ByteVector bytes, take());
    detail::store_le(bytes.data(), static_cast<std::uint32_t>(size()));
    return BinaryArray::of(Buffer::adopt(std::move(bytes)), element_);
  }

 private:
  DataType element_;
};

}  // namespace tarn::inline v1
