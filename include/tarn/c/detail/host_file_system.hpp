#pragma once

// A C host's storage callbacks as file systems.

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory_resource>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/c/detail/handles.hpp>
#include <tarn/c/host.h>
#include <tarn/io/file_system.hpp>

// A host calls back into tarn to fill a `tarn_names` or a `PendingRead`. No exception may unwind
// through its frames, so each keeps what was thrown until the host has returned.

struct tarn_names {
  void add(const char* name, std::size_t size) noexcept {
    try {
      has_null |= name == nullptr;
      if (name) names.emplace_back(name, size);
    } catch (...) {
      thrown = std::current_exception();
    }
  }

  std::vector<std::string> names;
  bool has_null = false;
  std::exception_ptr thrown;
};

namespace tarn::inline v1::detail {

inline Status check_c_path(const std::string& path) {
  if (path.find('\0') == std::string::npos) return {};
  return invalid(quote(path), " has a NUL in it");
}

/// `open(source)` is the host's callback.
Result<AnySource> open_through_host(const std::string& path, int not_found_code, const auto& open) {
  TARN_CHECK(check_c_path(path));
  tarn_source source{};
  if (const int code = open(&source); code != 0) {
    return host_error(concat("the host cannot open ", quote(path), ": code ", code), code,
                      not_found_code);
  }
  return OwnedSource(&source, not_found_code).share();
}

/// A scan of splits only opens files.
class CallbackFileSystem final : public FileSystem {
 public:
  explicit CallbackFileSystem(tarn_file_system callbacks) : callbacks_(callbacks) {}

  Result<AnySource> open(const std::string& path) override {
    return open_through_host(path, 0, [&](tarn_source* out) {
      return callbacks_.open(callbacks_.host, path.c_str(), out);
    });
  }

 private:
  tarn_file_system callbacks_;
};

/// A request of a batch, and the buffer that the host fills for it.
class PendingRead : public tarn_read {
 public:
  PendingRead(const FileRead& request, std::uint64_t most_bytes, std::pmr::memory_resource* memory)
      : tarn_read{request.file->path.c_str(),
                  request.file->size.value_or(TARN_UNKNOWN_SIZE),
                  0,
                  TARN_UNKNOWN_SIZE,
                  nullptr,
                  -1},
        most_bytes_(most_bytes),
        memory_(memory) {
    if (request.extent) offset = request.extent->offset;
    if (request.extent || request.file->size)
      allocate(request.extent ? request.extent->size : file_size);
  }

  void* reserve(std::uint64_t bytes) noexcept {
    if (buffer_) return bytes == size ? out : refuse(bytes);
    if (bytes > most_bytes_) return refuse(bytes);
    try {
      allocate(bytes);
    } catch (...) {
      thrown_ = std::current_exception();
    }
    return out;
  }

  Result<Buffer> finish(const std::string& file, int not_found_code) {
    if (thrown_) std::rethrow_exception(thrown_);
    if (refused_ && buffer_) {
      return invalid("the host reserved ", *refused_, " bytes for a read of ", quote(file),
                     " that has a size");
    }
    if (refused_)
      return over_limit("the size of " + quote(file), *refused_, "max_manifest_bytes", most_bytes_);
    if (code != 0) {
      return host_error(concat("the host cannot read ", quote(file), ": code ", code), code,
                        not_found_code);
    }
    if (!buffer_) return invalid("the host read ", quote(file), " without `tarn_read_reserve`");
    return *std::move(buffer_);
  }

 private:
  void allocate(std::uint64_t bytes) {
    // The spare byte gives an empty file an address too.
    const NewBuffer fresh = allocate_buffer(bytes == 0 ? 1 : bytes, memory_);
    buffer_ = fresh.buffer.slice(0, bytes);
    size = bytes;
    out = fresh.bytes.data();
  }
  void* refuse(std::uint64_t bytes) {
    refused_ = bytes;
    return nullptr;
  }

  std::uint64_t most_bytes_;
  std::pmr::memory_resource* memory_;
  std::optional<Buffer> buffer_;
  std::optional<std::uint64_t> refused_;
  std::exception_ptr thrown_;
};

class HostFileSystem final : public FileSystem {
 public:
  HostFileSystem(const tarn_host& host, const Limits& limits)
      : host_(host), largest_file_(limits.max_manifest_bytes) {}

  Result<AnySource> open(const std::string& path) override { return open_file({path}); }

  Result<AnySource> open_file(const FileRef& file) override {
    return open_through_host(file.path, host_.not_found_code, [&](tarn_source* out) {
      return host_.open(host_.host, file.path.c_str(), file.size.value_or(TARN_UNKNOWN_SIZE), out);
    });
  }

  Result<std::vector<std::string>> list(const std::string& path) override {
    if (!host_.list) return unsupported("cannot list ", quote(path), ": the host's `list` is null");
    TARN_CHECK(check_c_path(path));
    tarn_names found;
    const int code = host_.list(host_.host, path.c_str(), &found);
    if (found.thrown) std::rethrow_exception(found.thrown);
    if (code == host_.not_found_code) return std::vector<std::string>();
    if (code != 0) {
      return Error(ErrorCode::io, concat("the host cannot list ", quote(path), ": code ", code),
                   code);
    }
    if (found.has_null) return invalid("the host listed a null name in ", quote(path));
    return std::move(found.names);
  }

  std::optional<std::vector<Result<Buffer>>> read_files(std::span<const FileRead> reads,
                                                        const Context& context) override {
    if (!host_.read_many) return std::nullopt;
    std::vector<PendingRead> pending;
    pending.reserve(reads.size());
    std::vector<tarn_read*> pointers;
    for (const FileRead& read : reads) {
      // `open_file` then refuses that path alone.
      if (!check_c_path(read.file->path)) return std::nullopt;
      pointers.push_back(&pending.emplace_back(read, largest_file_, context.memory));
    }
    host_.read_many(host_.host, pointers.data(), pointers.size());
    std::vector<Result<Buffer>> outcomes;
    outcomes.reserve(reads.size());
    for (std::size_t i = 0; i < reads.size(); ++i)
      outcomes.push_back(pending[i].finish(reads[i].file->path, host_.not_found_code));
    return outcomes;
  }

 private:
  tarn_host host_;
  std::uint64_t largest_file_;  // of those that are read whole
};

}  // namespace tarn::inline v1::detail
