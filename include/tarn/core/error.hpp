#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace tarn::inline v1 {

enum class ErrorCode : std::uint8_t {
  corrupt = 1,       ///< The bytes are damaged, truncated or of another format.
  unsupported,       ///< The bytes or the request are valid, but tarn cannot serve them.
  invalid_argument,  ///< An option, a predicate, a value or an order of calls is wrong.
  limit,             ///< A bound in `Limits`, or one of the format, would be passed.
  not_found,
  io,
  conflict,   ///< The file or snapshot exists already.
  cancelled,  ///< The host set `Context::cancelled`.
};

constexpr std::string_view to_string(ErrorCode code) {
  switch (code) {
    case ErrorCode::corrupt:
      return "corrupt";
    case ErrorCode::unsupported:
      return "unsupported";
    case ErrorCode::invalid_argument:
      return "invalid argument";
    case ErrorCode::limit:
      return "limit";
    case ErrorCode::not_found:
      return "not found";
    case ErrorCode::io:
      return "I/O";
    case ErrorCode::conflict:
      return "conflict";
    case ErrorCode::cancelled:
      return "cancelled";
  }
  return "unknown";
}

template <class T>
class Result;

/// Why an operation failed. One pointer wide, so that success costs a `Result` almost nothing.
class [[nodiscard]] Error {
 public:
  /// `host_code` is the host's own number for the failure. tarn passes it through unchanged.
  Error(ErrorCode code, std::string message, int host_code = 0)
      : details_(new Details{code, host_code, std::nullopt, std::move(message)}) {}

  Error(const Error& other) : details_(other.details_ ? new Details(*other.details_) : nullptr) {}
  Error(Error&&) noexcept = default;
  Error& operator=(const Error& other) { return *this = Error(other); }
  Error& operator=(Error&&) noexcept = default;
  ~Error() = default;

  ErrorCode code() const { return details_->code; }
  int host_code() const { return details_->host_code; }
  const std::string& message() const { return details_->message; }
  /// Where in the input the fault lies, in bytes.
  std::optional<std::uint64_t> offset() const { return details_->offset; }

  /// Sets the offset, unless an inner step has set a closer one.
  Error at(std::uint64_t offset) && {
    if (!details_->offset) details_->offset = offset;
    return std::move(*this);
  }

  /// Puts "`subject`: " before the message.
  Error within(std::string_view subject) && {
    details_->message = std::string(subject) + ": " + details_->message;
    return std::move(*this);
  }

  /// The message and the offset, on one line.
  std::string to_string() const {
    if (!details_->offset) return message();
    return message() + " (at byte " + std::to_string(*details_->offset) + ")";
  }

 private:
  template <class T>
  friend class Result;

  struct Details {
    ErrorCode code;
    int host_code;
    std::optional<std::uint64_t> offset;
    std::string message;
  };
  struct Deleter {
    [[gnu::cold, gnu::noinline]] void operator()(Details* details) const { delete details; }
  };

  Error() = default;

  std::unique_ptr<Details, Deleter> details_;
};

namespace detail {

/// Text or an integer, as one part of a message. Erasing the type here keeps the code for an error
/// out of the function that reports it.
class MessagePart {
 public:
  MessagePart(const char* text) : text_(text) {}
  MessagePart(std::string_view text) : text_(text) {}
  MessagePart(const std::string& text) : text_(text) {}
  template <std::integral T>
  MessagePart(T number)
      : bits_(static_cast<std::uint64_t>(number)),
        form_(std::signed_integral<T> ? Form::signed_number : Form::unsigned_number) {}

  void append_to(std::string& out) const {
    if (form_ == Form::text) out += text_;
    if (form_ == Form::signed_number) out += std::to_string(static_cast<std::int64_t>(bits_));
    if (form_ == Form::unsigned_number) out += std::to_string(bits_);
  }

 private:
  enum class Form : std::uint8_t { text, signed_number, unsigned_number };
  std::string_view text_;
  std::uint64_t bits_ = 0;
  Form form_ = Form::text;
};

[[gnu::noinline]] inline std::string join_parts(std::initializer_list<MessagePart> parts) {
  std::string out;
  for (const auto& part : parts) part.append_to(out);
  return out;
}

[[gnu::cold, gnu::noinline]] inline Error make_error(ErrorCode code,
                                                     std::initializer_list<MessagePart> parts) {
  return {code, join_parts(parts)};
}

/// These join text and integers. Pass anything that a user or a file supplied through `quote`.
std::string concat(const auto&... parts) { return join_parts({parts...}); }
Error corrupt(const auto&... parts) { return make_error(ErrorCode::corrupt, {parts...}); }
Error unsupported(const auto&... parts) { return make_error(ErrorCode::unsupported, {parts...}); }
Error invalid(const auto&... parts) { return make_error(ErrorCode::invalid_argument, {parts...}); }
Error not_found(const auto&... parts) { return make_error(ErrorCode::not_found, {parts...}); }

/// `name` is the field of `Limits` that a caller could raise.
inline Error over_limit(std::string_view what, std::uint64_t size, std::string_view name,
                        std::uint64_t limit) {
  return make_error(ErrorCode::limit,
                    {what, " is ", size, ", over the limit ", name, " = ", limit});
}

}  // namespace detail
}  // namespace tarn::inline v1
