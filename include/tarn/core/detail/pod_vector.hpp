#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory_resource>
#include <span>
#include <type_traits>
#include <utility>

namespace tarn::inline v1::detail {

/// A vector of plain values in the host's memory that, unlike `std::vector`, leaves new elements
/// uninitialised. For buffers that are about to be overwritten.
template <class T>
  requires std::is_trivially_copyable_v<T>
class PodVector {
 public:
  explicit PodVector(std::pmr::memory_resource* memory) : memory_(memory) {}
  PodVector(std::size_t size, std::pmr::memory_resource* memory) : memory_(memory) { resize(size); }
  PodVector(PodVector&& other) noexcept : memory_(other.memory_) { swap(other); }
  PodVector& operator=(PodVector&& other) noexcept {
    PodVector(std::move(other)).swap(*this);
    return *this;
  }
  ~PodVector() { deallocate(); }

  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t i) { return data_[i]; }
  const T& operator[](std::size_t i) const { return data_[i]; }
  T& back() { return data_[size_ - 1]; }
  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  std::pmr::memory_resource* memory() const { return memory_; }

  void clear() { size_ = 0; }
  void reserve(std::size_t capacity) {
    if (capacity > capacity_) reallocate(capacity);
  }
  void resize(std::size_t size) {
    if (size > capacity_) [[unlikely]]
      reallocate(std::max(size, 2 * capacity_));
    size_ = size;
  }
  /// Adds `count` uninitialised elements and returns the first.
  T* extend(std::size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(T value) { *extend(1) = value; }
  /// `values` must not lie in this vector.
  void append(std::span<const T> values) {
    if (!values.empty()) std::memcpy(extend(values.size()), values.data(), values.size_bytes());
  }
  void swap(PodVector& other) noexcept {
    std::swap(memory_, other.memory_);
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  static constexpr std::size_t alignment = std::max(alignof(T), alignof(std::max_align_t));

  [[gnu::noinline]] void reallocate(std::size_t capacity) {
    auto* data = static_cast<T*>(memory_->allocate(capacity * sizeof(T), alignment));
    if (size_ != 0) std::memcpy(static_cast<void*>(data), data_, size_ * sizeof(T));
    deallocate();
    data_ = data;
    capacity_ = capacity;
  }
  void deallocate() {
    if (data_) memory_->deallocate(data_, capacity_ * sizeof(T), alignment);
  }

  std::pmr::memory_resource* memory_;
  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace tarn::inline v1::detail
