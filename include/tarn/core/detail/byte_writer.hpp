#pragma once

#include <cstddef>
#include <cstdint>
#include <memory_resource>

#include <tarn/core/bytes.hpp>
#include <tarn/core/detail/pod_vector.hpp>
#include <tarn/core/detail/varint.hpp>

namespace tarn::inline v1::detail {

/// Appends numbers and bytes to a buffer in the host's memory.
class ByteWriter : public PodVector<std::byte> {
 public:
  explicit ByteWriter(std::pmr::memory_resource* memory = std::pmr::new_delete_resource())
      : PodVector(memory) {}

  /// Name the type, as in `le<std::int32_t>(n)`: the width is part of the format.
  template <Scalar T>
  void le(std::type_identity_t<T> value) {
    store_le(extend(sizeof(T)), value);
  }
  template <Scalar T>
  void be(std::type_identity_t<T> value) {
    store_be(extend(sizeof(T)), value);
  }
  void u8(std::uint8_t value) { push_back(std::byte{value}); }
  void varint(std::uint64_t value) { store_varint(extend(varint_size(value)), value); }
  void zeros(std::size_t count) {
    if (count != 0) std::memset(extend(count), 0, count);
  }

  Bytes bytes() const { return {data(), size()}; }
  ByteVector to_vector() const { return {begin(), end()}; }
};

}  // namespace tarn::inline v1::detail
