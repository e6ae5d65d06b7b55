#pragma once

#include <algorithm>
#include <cstddef>
#include <functional>
#include <memory>
#include <memory_resource>
#include <mutex>
#include <span>
#include <utility>

#include <tarn/core/detail/work_queue.hpp>
#include <tarn/io/buffer.hpp>

namespace tarn::inline v1::detail {

/// Lets several threads allocate from a resource that expects one, as a query's arena does.
class LockedMemory final : public std::pmr::memory_resource {
 public:
  explicit LockedMemory(std::pmr::memory_resource* inner) : inner_(inner) {}

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    const std::lock_guard lock(mutex_);
    return inner_->allocate(size, alignment);
  }
  void do_deallocate(void* pointer, std::size_t size, std::size_t alignment) override {
    const std::lock_guard lock(mutex_);
    inner_->deallocate(pointer, size, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }

  std::pmr::memory_resource* inner_;
  std::mutex mutex_;
};

/// Calls `read(i, context)` to fill each of `buffers`, until one fails: side by side if the host
/// lends an executor, and otherwise in turn.
inline Status run_reads(std::span<Buffer> buffers, const Context& context,
                        const std::function<Status(std::size_t, const Context&)>& read) {
  const std::size_t threads = std::min(buffers.size(), requests_in_flight(context));
  if (threads <= 1 || !context.reads.executor) {
    for (std::size_t i = 0; i < buffers.size(); ++i) TARN_CHECK(read(i, context));
    return {};
  }
  /// A buffer returns its bytes through the lock, which must therefore outlive it.
  struct Owner {
    std::shared_ptr<LockedMemory> memory;
    std::shared_ptr<const void> bytes;
  };
  const auto memory = std::make_shared<LockedMemory>(context.memory);
  Context shared = context;
  shared.memory = memory.get();
  shared.reads.executor = nullptr;
  return run_in_parallel(buffers.size(), threads, *context.reads.executor, [&](std::size_t i) {
    const auto owner = std::make_shared<Owner>(Owner{memory, nullptr});
    Status status = check_cancelled(shared);
    if (status) status = read(i, shared);
    owner->bytes = std::exchange(buffers[i].owner, owner);
    return status;
  });
}

}  // namespace tarn::inline v1::detail
