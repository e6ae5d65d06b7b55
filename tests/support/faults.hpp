#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory_resource>
#include <new>

namespace tarn::test {

/// A host's memory resource that tracks its peak, and can refuse the Nth allocation.
class MeteredMemory final : public std::pmr::memory_resource {
 public:
  std::size_t in_use = 0;
  std::size_t peak = 0;
  std::size_t allocations = 0;
  std::size_t fail_at = SIZE_MAX;

 private:
  void* do_allocate(std::size_t size, std::size_t alignment) override {
    if (allocations++ == fail_at) throw std::bad_alloc();
    peak = std::max(peak, in_use += size);
    return std::pmr::new_delete_resource()->allocate(size, alignment);
  }
  void do_deallocate(void* pointer, std::size_t size, std::size_t alignment) override {
    in_use -= size;
    std::pmr::new_delete_resource()->deallocate(pointer, size, alignment);
  }
  bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace tarn::test
