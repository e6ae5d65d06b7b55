#pragma once

#include <memory>

#include <tarn/c/tarn.h>

namespace tarn::test {

using Failure = std::unique_ptr<tarn_error, decltype(&tarn_error_free)>;

inline Failure failure(tarn_error* error) { return {error, tarn_error_free}; }

/// Frees a handle at the end of its scope.
template <class T, void (*Free)(T*)>
struct Handle {
  Handle() = default;
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { Free(value); }
  T* value = nullptr;
};

}  // namespace tarn::test
