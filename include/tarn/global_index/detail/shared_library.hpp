#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <dlfcn.h>

#include <tarn/core/options.hpp>
#include <tarn/io/sink.hpp>
#include <tarn/io/source.hpp>

// What the adapters over C libraries share: loading one, and lending it tarn's sources and sinks.
// A callback may run on the library's own threads, and no exception may unwind through it.

namespace tarn::inline v1::detail {

/// Binds functions by name. The library is never unloaded, since its threads may outlive our use.
class SharedLibrary {
 public:
  SharedLibrary(const std::string& path, std::string_view prefix)
      // An empty path would give the running program.
      : handle_(path.empty() ? nullptr : ::dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL)),
        path_(path),
        prefix_(prefix) {
    if (handle_) return;
    const char* cause = path.empty() ? nullptr : ::dlerror();
    status_ = make_error(ErrorCode::io, {"cannot load the library ", quote(path), ": ",
                                         printable(cause ? cause : "no such file")});
  }

  template <class Function>
  void bind(Function*& function, std::string_view name) {
    if (!status_) return;
    const std::string symbol = concat(prefix_, name);
    function = reinterpret_cast<Function*>(::dlsym(handle_, symbol.c_str()));
    if (!function) status_ = unsupported("the library ", quote(path_), " has no function ", symbol);
  }

  /// The first failure to load or to bind.
  Status status() const { return status_; }

 private:
  void* handle_;
  std::string path_;
  std::string_view prefix_;
  Status status_;
};

using LibraryFree = void (*)(void*);
using LibraryHandle = std::unique_ptr<void, LibraryFree>;

inline Status check_c_string(std::string_view text, std::string_view subject) {
  if (text.find('\0') == std::string_view::npos && is_utf8(text)) return {};
  return invalid(subject, " must be UTF-8 without NUL characters, but is ", quote(text));
}

/// Options as two arrays of C strings. It borrows them.
struct COptions {
  std::vector<const char*> keys;
  std::vector<const char*> values;

  static Result<COptions> of(const Options& options) {
    COptions out;
    for (const auto& [key, value] : options.entries()) {
      TARN_CHECK(check_c_string(key, "an option's key"));
      TARN_CHECK(check_c_string(value, "option " + quote(key)));
      out.keys.push_back(key.c_str());
      out.values.push_back(value.c_str());
    }
    return out;
  }
};

/// Keeps the first error of a callback, which the library would reduce to a number.
class CallbackErrors {
 public:
  /// What the callback returns.
  int keep(Status status) {
    if (status) return 0;
    const std::lock_guard lock(mutex_);
    if (!first_) first_ = std::move(status).error();
    return -1;
  }

  /// Why a call to the library failed: the host's own error if there was one, or else `theirs`.
  Error cause(Error theirs) {
    const std::lock_guard lock(mutex_);
    return std::exchange(first_, std::nullopt).value_or(std::move(theirs));
  }

 private:
  std::mutex mutex_;
  std::optional<Error> first_;
};

/// The functions take a pointer to one of these as their first argument.
struct LentSink {
  AnySink sink;
  std::uint64_t size = 0;
  CallbackErrors errors{};

  static int write(void* self, const std::byte* bytes, std::size_t count) noexcept {
    auto& lent = *static_cast<LentSink*>(self);
    lent.size += count;
    return lent.errors.keep(lent.sink.write({bytes, count}));
  }
  static int flush(void* self) noexcept {
    auto& lent = *static_cast<LentSink*>(self);
    return lent.errors.keep(lent.sink.flush());
  }
  static std::int64_t position(void* self) noexcept {
    return static_cast<std::int64_t>(static_cast<LentSink*>(self)->size);
  }
};

struct LentSource {
  struct Request {
    std::uint64_t offset;
    std::byte* into;
    std::size_t size;
  };

  AnySource source;
  Context context;
  CallbackErrors errors{};

  static int read_many(void* self, Request* requests, std::size_t count) noexcept {
    auto& lent = *static_cast<LentSource*>(self);
    return lent.errors.keep(lent.fill({requests, count}));
  }
  static int read(void* self, std::uint64_t offset, std::byte* into, std::size_t size) noexcept {
    Request request{offset, into, size};
    return read_many(self, &request, 1);
  }

  Status fill(std::span<const Request> requests) const {
    std::vector<Extent> extents;
    for (const Request& request : requests) extents.push_back({request.offset, request.size});
    TARN_TRY(const auto buffers, read_extents(source, extents, context));
    for (std::size_t i = 0; i < buffers.size(); ++i) copy_bytes(requests[i].into, buffers[i].bytes);
    return {};
  }
};

/// A library's reader, with the source that it calls back into. It must not move.
template <class Api>
struct LibraryReader {
  LibraryReader(std::shared_ptr<const Api> library, AnySource source, const Context& context)
      : api(std::move(library)),
        input{std::move(source), context},
        handle(nullptr, api->reader_free) {}

  /// Why the last call on this thread failed.
  Error failure(ErrorCode code) { return input.errors.cause(api->failure(code)); }

  std::shared_ptr<const Api> api;
  LentSource input;
  LibraryHandle handle;
  std::mutex turn;  ///< Held during a search.
};

}  // namespace tarn::inline v1::detail
