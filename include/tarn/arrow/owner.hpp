#pragma once

#include <concepts>
#include <optional>
#include <utility>

#include <tarn/arrow/c_abi.hpp>
#include <tarn/core/result.hpp>
#include <tarn/core/text.hpp>

namespace tarn::inline v1 {

/// Owns one struct of Arrow's C interfaces, and releases it.
template <class T>
  requires std::same_as<T, ArrowSchema> || std::same_as<T, ArrowArray> ||
           std::same_as<T, ArrowArrayStream>
class ArrowOwner {
 public:
  ArrowOwner() = default;
  /// Moves out of `source`, which is left marked as released.
  explicit ArrowOwner(T* source) : value_(std::exchange(*source, {})) {}
  ArrowOwner(ArrowOwner&& other) noexcept : value_(other.take()) {}
  ArrowOwner& operator=(ArrowOwner&& other) noexcept {
    const T incoming = other.take();
    *out() = incoming;
    return *this;
  }
  ~ArrowOwner() { reset(); }

  bool has_value() const { return value_.release != nullptr; }
  T& operator*() { return value_; }
  const T& operator*() const { return value_; }
  T* operator->() { return &value_; }
  const T* operator->() const { return &value_; }

  /// Releases what it holds, and gives the empty struct for a producer to fill.
  T* out() {
    reset();
    return &value_;
  }
  /// Hands the struct, and the duty to release it, to the caller.
  T take() { return std::exchange(value_, {}); }

 private:
  void reset() {
    if (has_value()) value_.release(&value_);
    value_ = {};
  }

  T value_{};
};

namespace detail {

inline Error stream_error(ArrowArrayStream& stream, int code) {
  const char* cause = stream.get_last_error ? stream.get_last_error(&stream) : nullptr;
  return {ErrorCode::io,
          concat("the Arrow stream failed: ", cause ? printable(cause) : concat("error ", code)),
          code};
}

}  // namespace detail

/// The schema of a stream's batches. The stream's error number becomes the `host_code`.
inline Result<ArrowOwner<ArrowSchema>> read_schema(ArrowArrayStream& stream) {
  if (!stream.release) return detail::invalid("the Arrow stream has been released");
  ArrowSchema schema{};
  if (const int code = stream.get_schema(&stream, &schema)) {
    return detail::stream_error(stream, code);
  }
  return ArrowOwner(&schema);
}

/// The next batch, or nothing at the end of the stream.
inline Result<std::optional<ArrowOwner<ArrowArray>>> read_batch(ArrowArrayStream& stream) {
  if (!stream.release) return detail::invalid("the Arrow stream has been released");
  ArrowArray batch{};
  if (const int code = stream.get_next(&stream, &batch)) return detail::stream_error(stream, code);
  if (!batch.release) return std::nullopt;
  return ArrowOwner(&batch);
}

}  // namespace tarn::inline v1
