#pragma once

#include <atomic>
#include <memory>
#include <utility>

#include <tarn/core/result.hpp>

namespace tarn::inline v1::detail::file_index {

/// A value that an immutable reader loads on first use. No lock is held over I/O: racing threads
/// may each load it, and the first one's stays.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(Lazy&& other) noexcept : value_(other.value_.exchange(nullptr)) {}
  Lazy& operator=(Lazy&&) = delete;
  ~Lazy() { delete value_.load(); }

  /// Null until it is set.
  const T* peek() const { return value_.load(std::memory_order_acquire); }

  const T* set(T value) const {
    auto fresh = std::make_unique<const T>(std::move(value));
    const T* earlier = nullptr;
    return value_.compare_exchange_strong(earlier, fresh.get()) ? fresh.release() : earlier;
  }

  /// `load` returns a `Result<T>`. A failure is not remembered.
  Result<const T*> get(const auto& load) const {
    if (const T* value = peek()) return value;
    TARN_TRY(T value, load());
    return set(std::move(value));
  }

 private:
  mutable std::atomic<const T*> value_{nullptr};
};

}  // namespace tarn::inline v1::detail::file_index
