#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memory_resource>
#include <span>
#include <utility>

#include <tarn/core/bytes.hpp>
#include <tarn/core/detail/pod_vector.hpp>

namespace tarn::inline v1 {

/// A stretch of a file.
struct Extent {
  std::uint64_t offset = 0;
  std::uint64_t size = 0;

  std::uint64_t end() const { return offset + size; }
  /// Safe on forged numbers: it does not overflow.
  bool lies_within(Extent outer) const {
    return offset >= outer.offset && size <= outer.size &&
           offset - outer.offset <= outer.size - size;
  }
  friend bool operator==(Extent, Extent) = default;
};

/// Bytes, and whatever keeps them alive. `owner` is null when the host vouches for their lifetime.
struct Buffer {
  Bytes bytes;
  std::shared_ptr<const void> owner{};

  Buffer slice(std::size_t offset, std::size_t size) const {
    return {bytes.subspan(offset, size), owner};
  }

  static Buffer adopt(ByteVector bytes) {
    auto owned = std::make_shared<const ByteVector>(std::move(bytes));
    return {*owned, owned};
  }
};

/// Uninitialised bytes to fill through `bytes`, and the buffer that owns them.
struct NewBuffer {
  std::span<std::byte> bytes;
  Buffer buffer;
};

inline NewBuffer allocate_buffer(std::size_t size, std::pmr::memory_resource* memory) {
  using Storage = detail::PodVector<std::byte>;
  auto storage =
      std::allocate_shared<Storage>(std::pmr::polymorphic_allocator<Storage>(memory), size, memory);
  const std::span<std::byte> bytes(storage->data(), size);
  return {bytes, {bytes, std::move(storage)}};
}

inline Buffer copy_buffer(Bytes bytes, std::pmr::memory_resource* memory) {
  NewBuffer copy = allocate_buffer(bytes.size(), memory);
  detail::copy_bytes(copy.bytes.data(), bytes);
  return std::move(copy.buffer);
}

}  // namespace tarn::inline v1
