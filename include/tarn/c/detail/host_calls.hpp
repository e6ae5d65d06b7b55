#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <memory_resource>
#include <new>
#include <optional>
#include <utility>

#include <tarn/c/detail/handles.hpp>
#include <tarn/c/detail/host_file_system.hpp>
#include <tarn/c/host.h>
#include <tarn/io/block_cache.hpp>
#include <tarn/version.hpp>

namespace tarn::inline v1::detail {

/// A host's allocator as a memory resource, or else the base context's.
class HostMemory final : public std::pmr::memory_resource {
 public:
  explicit HostMemory(tarn_allocator allocator) : allocator_(allocator) {}

  static Status check(const tarn_allocator& allocator) {
    if (!allocator.allocate == !allocator.deallocate) return {};
    return invalid("an allocator needs both `allocate` and `deallocate`");
  }

  std::pmr::memory_resource* resource() {
    return allocator_.allocate ? this : c_base_context().memory;
  }

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    // An allocator may answer a request for nothing with NULL, which would look like a failure.
    void* memory = allocator_.allocate(allocator_.host, size == 0 ? 1 : size, alignment);
    if (!memory) throw std::bad_alloc();
    return memory;
  }
  void do_deallocate(void* memory, std::size_t size, std::size_t alignment) override {
    allocator_.deallocate(allocator_.host, memory, size == 0 ? 1 : size, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  tarn_allocator allocator_;
};

struct SharedCache {
  SharedCache(std::uint64_t budget, tarn_allocator allocator)
      : memory(allocator), blocks(budget, memory.resource()) {}

  HostMemory memory;
  BlockCache blocks;
};

/// What a context that was made from a `tarn_host` points to.
struct HostParts {
  HostParts(const tarn_host& host, const Limits& limits)
      : memory(host.allocator), files(host, limits), user(host.host) {}
  HostParts(const HostParts&) = delete;
  HostParts& operator=(const HostParts&) = delete;
  ~HostParts() {
    cache.reset();
    try {
      if (release) release(user);
    } catch (...) {  // NOLINT(bugprone-empty-catch): a free function has no way to report it
    }
  }

  HostMemory memory;
  HostFileSystem files;
  std::shared_ptr<SharedCache> cache;
  void* user;
  void (*release)(void*) = nullptr;
};

inline Result<tarn_context> new_context(tarn_float_order float_order) {
  static_assert(static_cast<int>(FloatOrder::ieee) == TARN_FLOATS_IEEE);
  if (float_order < TARN_FLOATS_PAIMON || float_order > TARN_FLOATS_IEEE) {
    return invalid(float_order, " is not a tarn_float_order");
  }
  auto shared = std::make_shared<SharedContext>();
  shared->context.float_order = static_cast<FloatOrder>(float_order);
  shared->context.counters = &shared->counters;
  shared->context.cancelled = &shared->cancelled;
  return tarn_context{std::move(shared)};
}

inline Status check_host(const tarn_host& host) {
  if (host.flags > TARN_HOST_APPLIES_QUERY_AUTH) {
    return invalid("the host's flags ", host.flags, " include an unknown one");
  }
  if (!host.open && (host.list || host.read_many)) return invalid("the host's `open` is null");
  if (host.open && host.not_found_code == 0) {
    return invalid(
        "the host's `not_found_code` is 0, so tarn could not tell that a file is missing");
  }
  return HostMemory::check(host.allocator);
}

}  // namespace tarn::inline v1::detail

struct tarn_cache {
  std::shared_ptr<tarn::detail::SharedCache> shared;
};

// NOLINTBEGIN(misc-definitions-in-headers): one file includes this

int32_t tarn_version(void) { return tarn::version_number; }

const char* tarn_version_string(void) { return tarn::version_string.data(); }

tarn_code tarn_error_code(const tarn_error* error) { return error ? error->code : TARN_OK; }

const char* tarn_error_message(const tarn_error* error) {
  return error ? error->message.c_str() : "";
}

int tarn_error_host_code(const tarn_error* error) { return error ? error->host_code : 0; }

void tarn_error_free(tarn_error* error) {
  if (error != tarn::detail::out_of_memory_error()) delete error;
}

tarn_error* tarn_context_new(tarn_float_order float_order, tarn_context** out) {
  return tarn::detail::make_handle(out, [&] { return tarn::detail::new_context(float_order); });
}

tarn_error* tarn_context_from_host(const tarn_host* host, tarn_context** out) {
  using namespace tarn::detail;
  HostParts* made = nullptr;
  tarn_error* error = make_handle(out, [&]() -> tarn::Result<tarn_context> {
    TARN_TRY(const tarn_host given, copy_sized(host, "host"));
    TARN_CHECK(check_host(given));
    TARN_TRY(tarn_context handle, new_context(given.float_order));
    tarn::Context& context = handle.shared->context;
    auto parts = std::make_shared<HostParts>(given, context.limits);
    context.memory = parts->memory.resource();
    if (given.open) context.files = &parts->files;
    if (given.cache) {
      parts->cache = given.cache->shared;
      context.cache = &parts->cache->blocks;
    }
    if (given.gap != 0) context.reads.gap = given.gap;
    if (given.window != 0) context.reads.window = given.window;
    if (given.in_flight != 0) context.reads.in_flight = given.in_flight;
    context.applies_query_auth |= (given.flags & TARN_HOST_APPLIES_QUERY_AUTH) != 0;
    made = parts.get();
    handle.shared->host = std::move(parts);
    return handle;
  });
  if (!error) made->release = host->release;
  return error;
}

void tarn_context_cancel(tarn_context* context) {
  if (context) context->shared->cancelled = true;
}

uint64_t tarn_context_reads(const tarn_context* context) {
  return context ? context->shared->counters.reads.load() : 0;
}

uint64_t tarn_context_bytes_read(const tarn_context* context) {
  return context ? context->shared->counters.bytes_read.load() : 0;
}

uint64_t tarn_context_counter(const tarn_context* context, tarn_counter counter) {
  using tarn::Counters;
  static constexpr std::atomic<uint64_t> Counters::* members[] = {
      &Counters::requests, &Counters::round_trips, &Counters::cache_hits, &Counters::cache_misses};
  static_assert(std::size(members) == TARN_COUNTER_CACHE_MISSES + 1);
  if (!context || counter < 0 || counter > TARN_COUNTER_CACHE_MISSES) return 0;
  return (context->shared->counters.*members[counter]).load();
}

void tarn_context_free(tarn_context* context) { delete context; }

tarn_error* tarn_cache_new(uint64_t budget, const tarn_allocator* allocator, tarn_cache** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_cache> {
    const tarn_allocator given = allocator ? *allocator : tarn_allocator{};
    TARN_CHECK(HostMemory::check(given));
    return tarn_cache{std::make_shared<SharedCache>(budget, given)};
  });
}

uint64_t tarn_cache_used(const tarn_cache* cache) {
  return cache ? cache->shared->blocks.used() : 0;
}

void tarn_cache_free(tarn_cache* cache) { delete cache; }

void tarn_names_add(tarn_names* names, const char* name, size_t size) {
  if (names) names->add(name, size);
}

void* tarn_read_reserve(tarn_read* read, uint64_t size) {
  return read ? static_cast<tarn::detail::PendingRead*>(read)->reserve(size) : nullptr;
}

// NOLINTEND(misc-definitions-in-headers)
