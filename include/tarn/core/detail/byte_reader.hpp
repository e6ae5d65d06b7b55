#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <tarn/core/bytes.hpp>
#include <tarn/core/detail/varint.hpp>
#include <tarn/core/result.hpp>

namespace tarn::inline v1::detail {

/// Reads untrusted bytes from front to back. Errors name `subject`, which must outlive the reader,
/// and give offsets counted from `origin`.
class ByteReader {
 public:
  ByteReader(Bytes bytes, std::string_view subject, std::uint64_t origin = 0)
      : bytes_(bytes), subject_(subject), origin_(origin) {}

  std::size_t position() const { return position_; }
  std::uint64_t offset() const { return origin_ + position_; }
  std::size_t remaining() const { return bytes_.size() - position_; }
  bool at_end() const { return remaining() == 0; }
  Bytes rest() const { return bytes_.subspan(position_); }

  template <Scalar T>
  Result<T> le() {
    if (remaining() < sizeof(T)) [[unlikely]]
      return truncated(sizeof(T));
    return load_le<T>(advance(sizeof(T)));
  }

  template <Scalar T>
  Result<T> be() {
    if (remaining() < sizeof(T)) [[unlikely]]
      return truncated(sizeof(T));
    return load_be<T>(advance(sizeof(T)));
  }

  Result<std::uint8_t> u8() { return le<std::uint8_t>(); }

  Result<std::uint64_t> varint() {
    const std::byte* at = bytes_.data() + position_;
    std::uint64_t value = 0;
    if (!load_varint(at, bytes_.data() + bytes_.size(), value)) [[unlikely]] {
      return fault("a malformed varint");
    }
    position_ = static_cast<std::size_t>(at - bytes_.data());
    return value;
  }

  Result<Bytes> take(std::uint64_t size) {
    if (size > remaining()) [[unlikely]]
      return truncated(size);
    return Bytes(advance(size), size);
  }

  /// Vets a stored count before it sizes anything: the remaining bytes must be able to hold it.
  template <std::integral T>
  Result<std::size_t> check_count(T count, std::size_t min_bytes_each) const {
    if (std::cmp_less(count, 0) || std::cmp_greater(count, remaining() / min_bytes_each)) {
      return fault("a count of ", count, " with ", remaining(), " bytes left");
    }
    return static_cast<std::size_t>(count);
  }

  /// A count as Java's `DataOutput` writes it: a big-endian i32.
  Result<std::size_t> count_be(std::size_t min_bytes_each) {
    TARN_TRY(const auto count, be<std::int32_t>());
    return check_count(count, min_bytes_each);
  }

  Status expect_end() const {
    if (at_end()) return {};
    return fault(remaining(), " trailing bytes");
  }

  /// "`subject` has `parts`", at the current offset.
  Error fault(const auto&... parts) const {
    return corrupt(subject_, " has ", parts...).at(offset());
  }

 private:
  const std::byte* advance(std::size_t size) {
    position_ += size;
    return bytes_.data() + position_ - size;
  }

  [[gnu::cold, gnu::noinline]] Error truncated(std::uint64_t size) const {
    return corrupt(subject_, " is truncated: ", size, " bytes needed, ", remaining(), " left")
        .at(offset());
  }

  Bytes bytes_;
  std::string_view subject_;
  std::uint64_t origin_;
  std::size_t position_ = 0;
};

}  // namespace tarn::inline v1::detail
