#pragma once

#include <atomic>
#include <exception>
#include <memory>
#include <new>
#include <string>
#include <string_view>
#include <utility>

#include <tarn/c/tarn.h>
#include <tarn/io/source.hpp>
#include <tarn/rows/row_selection.hpp>
#include <tarn/table/table_schema.hpp>

namespace tarn::inline v1 {

/// The memory, limits, codecs and kernels behind every call of the C interface. The file that
/// includes implementation.hpp defines it.
Context c_base_context();

namespace detail {

/// Lives as long as any handle that was made with it.
struct SharedContext {
  Counters counters;
  std::atomic<bool> cancelled{false};
  std::shared_ptr<void> host;  ///< Owns what `context` points to, if a `tarn_host` gave that.
  Context context = c_base_context();
};

}  // namespace detail
}  // namespace tarn::inline v1

struct tarn_error {
  tarn_code code;
  int host_code;
  std::string message;
};

struct tarn_context {
  std::shared_ptr<tarn::detail::SharedContext> shared;
};

struct tarn_schema {
  tarn::TableSchema schema;
};

struct tarn_predicate {
  tarn::Predicate predicate;
  std::uint32_t depth = 0;
};

struct tarn_selection {
  std::shared_ptr<const void> memory_owner;  ///< The context that made the rows, if one did.
  tarn::RowSelection rows;
};

namespace tarn::inline v1::detail {

static_assert(static_cast<int>(ErrorCode::corrupt) == TARN_CORRUPT &&
              static_cast<int>(ErrorCode::cancelled) == TARN_CANCELLED);

/// Stands for the error that there was no memory to make. Its message needs no allocation either.
inline tarn_error* out_of_memory_error() noexcept {
  static const tarn_error error{TARN_LIMIT, 0, "out of memory"};
  return const_cast<tarn_error*>(&error);
}

inline tarn_error* error_for_current_exception() noexcept {
  try {
    try {
      throw;
    } catch (const std::bad_alloc&) {
      return out_of_memory_error();
    } catch (const std::exception& thrown) {
      return new tarn_error{TARN_EXCEPTION, 0,
                            "an exception was thrown: " + printable(thrown.what())};
    } catch (...) {
      return new tarn_error{TARN_EXCEPTION, 0, "an exception was thrown"};
    }
  } catch (...) {
    return out_of_memory_error();
  }
}

/// Runs the body of a C function, which returns a `Status`.
tarn_error* guarded(const auto& body) noexcept {
  try {
    const Status status = body();
    if (status.ok()) return nullptr;
    const Error& error = status.error();
    return new tarn_error{static_cast<tarn_code>(error.code()), error.host_code(),
                          error.to_string()};
  } catch (...) {
    return error_for_current_exception();
  }
}

inline Status require(const void* pointer, const char* name) {
  return pointer ? Status() : invalid("`", name, "` is null");
}

/// As `guarded`, for a body that returns a `Result<Handle>`.
template <class Handle>
tarn_error* make_handle(Handle** out, const auto& body) noexcept {
  return guarded([&]() -> Status {
    TARN_CHECK(require(out, "out"));
    *out = nullptr;
    TARN_TRY(Handle handle, body());
    *out = std::make_unique<Handle>(std::move(handle)).release();
    return {};
  });
}

inline Result<std::string_view> require_input(const void* data, std::size_t size,
                                              const char* name) {
  TARN_CHECK(require(data, name));
  if (size == 0) return invalid("`", name, "` is empty");
  return std::string_view(static_cast<const char*>(data), size);
}

inline std::shared_ptr<const SharedContext> share_context(const tarn_context* context) {
  return context ? context->shared : std::make_shared<SharedContext>();
}

inline tarn_string to_c_string(const std::string& text) { return {text.c_str(), text.size()}; }

inline Result<std::string> from_c_string(tarn_string text, const char* name) {
  if (text.size == 0) return std::string();
  TARN_CHECK(require(text.data, name));
  return std::string(text.data, text.size);
}

/// A copy of a struct that starts with `struct_size`. The host's may be of a later release, and so
/// longer, as long as it sets no member that this one lacks. No such struct has grown yet: once one
/// does, its earlier sizes must be accepted too.
template <class Struct>
Result<Struct> copy_sized(const Struct* given, const char* name) {
  TARN_CHECK(require(given, name));
  if (given->struct_size < sizeof(Struct) || given->struct_size > 4096) {
    return invalid("the `struct_size` of `", name, "` is ", given->struct_size, ", not its size");
  }
  const std::string_view bytes(reinterpret_cast<const char*>(given), given->struct_size);
  if (bytes.find_first_not_of('\0', sizeof(Struct)) != std::string_view::npos) {
    return unsupported("`", name, "` sets a member that this release of tarn does not have");
  }
  return *given;
}

/// The error for a callback that returned `code`. With 0 for `not_found_code`, it is always `io`.
inline Error host_error(const std::string& what, int code, int not_found_code) {
  return {code == not_found_code ? ErrorCode::not_found : ErrorCode::io, what, code};
}

/// Takes charge of a host's source, which may be null, before anything can fail.
class OwnedSource {
 public:
  explicit OwnedSource(const tarn_source* source, int not_found_code = 0) noexcept
      : source_(source ? *source : tarn_source{}), not_found_code_(not_found_code) {}
  OwnedSource(OwnedSource&& other) noexcept
      : source_(std::exchange(other.source_, {})), not_found_code_(other.not_found_code_) {}
  OwnedSource& operator=(OwnedSource&&) = delete;
  ~OwnedSource() {
    try {
      if (source_.close) source_.close(source_.host);
    } catch (...) {  // NOLINT(bugprone-empty-catch): a free function has no way to report it
    }
  }

  Result<AnySource> share() && {
    if (!source_.read) return invalid("the source or its `read` is null");
    return AnySource(std::move(*this));
  }

  std::uint64_t size() const { return source_.size; }

  Result<Buffer> read(Extent extent, const Context& context) const {
    NewBuffer out = allocate_buffer(extent.size, context.memory);
    const int code = source_.read(source_.host, extent.offset, out.bytes.data(), out.bytes.size());
    if (code == 0) return std::move(out.buffer);
    return host_error(concat("the host's read failed with code ", code), code, not_found_code_)
        .at(extent.offset);
  }

 private:
  tarn_source source_;
  int not_found_code_;
};

}  // namespace tarn::inline v1::detail
