#pragma once

#include <concepts>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include <tarn/core/error.hpp>

/// For a caller's mistake only. No input may reach an assertion. It ignores `NDEBUG`, so that an
/// inline function has the same body in every unit of a program.
#define TARN_ASSERT(condition) ((condition) ? void() : ::tarn::detail::fail_assertion(#condition))

#define TARN_DETAIL_JOIN2(a, b) a##b
#define TARN_DETAIL_JOIN(a, b) TARN_DETAIL_JOIN2(a, b)
// NOLINTBEGIN(bugprone-macro-parentheses): `target` may be a declaration
#define TARN_DETAIL_TRY(result, target, ...) \
  auto result = (__VA_ARGS__);               \
  if (!result.ok()) [[unlikely]]             \
    return std::move(result).error();        \
  target = *std::move(result)
#define TARN_DETAIL_CHECK(status, ...)                          \
  do {                                                          \
    if (auto status = (__VA_ARGS__); !status.ok()) [[unlikely]] \
      return std::move(status).error();                         \
  } while (false)
// NOLINTEND(bugprone-macro-parentheses)

/// `TARN_TRY(auto x, f());` declares or assigns `x`, or returns the error. Several statements.
#define TARN_TRY(target, ...) \
  TARN_DETAIL_TRY(TARN_DETAIL_JOIN(tarn_result_, __LINE__), target, __VA_ARGS__)

/// `TARN_CHECK(f());` returns the error, if there is one.
#define TARN_CHECK(...) TARN_DETAIL_CHECK(TARN_DETAIL_JOIN(tarn_status_, __LINE__), __VA_ARGS__)

namespace tarn::inline v1 {
namespace detail {

[[noreturn, gnu::cold, gnu::noinline]] inline void fail_assertion(const char* condition) {
  std::fprintf(stderr, "tarn was called wrongly: `%s` does not hold\n", condition);
  std::abort();
}

}  // namespace detail

// GCC cannot always see that the union is read only while it holds a value.
#pragma GCC diagnostic push
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

/// A value or an error. Taking the one that is absent is the caller's mistake.
template <class T>
class [[nodiscard]] Result {
 public:
  template <class U = T>
    requires(!std::same_as<std::remove_cvref_t<U>, Result> &&
             !std::same_as<std::remove_cvref_t<U>, Error> && std::convertible_to<U, T>)
  Result(U&& value) : value_(static_cast<T>(std::forward<U>(value))), has_value_(true) {}
  Result(Error error) : error_(std::move(error)) {}

  Result(const Result& other)
    requires std::is_copy_constructible_v<T>
      : error_(other.error_) {
    if (other.has_value_) hold(other.value_);
  }
  Result(Result&& other) noexcept(std::is_nothrow_move_constructible_v<T>)
      : error_(std::move(other.error_)) {
    if (other.has_value_) hold(std::move(other.value_));
  }
  Result& operator=(const Result& other)
    requires std::is_copy_constructible_v<T>
  {
    return *this = Result(other);
  }
  Result& operator=(Result&& other) noexcept(std::is_nothrow_move_constructible_v<T>) {
    if (this == &other) return *this;
    if (std::exchange(has_value_, false)) value_.~T();
    error_ = std::move(other.error_);
    if (other.has_value_) hold(std::move(other.value_));
    return *this;
  }
  ~Result() {
    if (has_value_) value_.~T();
  }

  bool ok() const { return has_value_; }
  explicit operator bool() const
    requires(!std::same_as<T, bool>)  // `if (result)` would read as a test of the value
  {
    return ok();
  }

  T& operator*() & { return *operator->(); }
  const T& operator*() const& { return *operator->(); }
  T operator*() && { return std::move(*operator->()); }
  T* operator->() {
    TARN_ASSERT(ok());
    return std::addressof(value_);
  }
  const T* operator->() const {
    TARN_ASSERT(ok());
    return std::addressof(value_);
  }

  const Error& error() const& {
    TARN_ASSERT(!ok());
    return error_;
  }
  Error error() && {
    TARN_ASSERT(!ok());
    return std::move(error_);
  }

  /// As `Error::within` and `Error::at`. A value passes through.
  Result within(std::string_view subject) && {
    return ok() ? std::move(*this) : Result(std::move(error_).within(subject));
  }
  Result at(std::uint64_t offset) && {
    return ok() ? std::move(*this) : Result(std::move(error_).at(offset));
  }

 private:
  template <class U>
  void hold(U&& value) {
    std::construct_at(std::addressof(value_), std::forward<U>(value));
    has_value_ = true;
  }

  // Not a std::optional, whose layers of templates for each `T` were a fifth of all that a planner
  // had to compile.
  union {
    T value_;
  };
  bool has_value_ = false;
  Error error_;
};

#pragma GCC diagnostic pop

/// Success, written `{}`, or an error.
template <>
class [[nodiscard]] Result<void> {
 public:
  Result() = default;
  Result(Error error) : error_(std::move(error)) {}

  bool ok() const { return error_.details_ == nullptr; }
  explicit operator bool() const { return ok(); }

  const Error& error() const& {
    TARN_ASSERT(!ok());
    return error_;
  }
  Error error() && {
    TARN_ASSERT(!ok());
    return std::move(error_);
  }

  Result within(std::string_view subject) && {
    return ok() ? Result() : Result(std::move(error_).within(subject));
  }
  Result at(std::uint64_t offset) && {
    return ok() ? Result() : Result(std::move(error_).at(offset));
  }

 private:
  Error error_;
};

using Status = Result<void>;

}  // namespace tarn::inline v1
