#pragma once

#include <stdexcept>
#include <utility>

#include <tarn/core/result.hpp>

namespace tarn::test {

[[noreturn, gnu::cold, gnu::noinline]] inline void throw_unexpected(const Error& error) {
  throw std::runtime_error("unexpected error: " + error.to_string());
}

/// The value of a result that a test or a benchmark needs. An error ends it with its message.
template <class T>
T ok(Result<T> result) {
  if (!result.ok()) throw_unexpected(result.error());
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace tarn::test
