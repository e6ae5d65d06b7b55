#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <new>

// Replaces `operator new`, to measure it or to make it fail. For one unit of a program only.

namespace tarn::test {

inline thread_local std::size_t bytes_allocated = 0;
/// Once these are used up, every allocation throws.
inline thread_local std::size_t allocations_left = SIZE_MAX;

}  // namespace tarn::test

// NOLINTBEGIN(misc-definitions-in-headers)
[[gnu::noinline]] void* operator new(std::size_t size) {
  if (tarn::test::allocations_left == 0) throw std::bad_alloc();
  --tarn::test::allocations_left;
  tarn::test::bytes_allocated += size;
  if (void* memory = std::malloc(size == 0 ? 1 : size)) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void* operator new(std::size_t size, const std::nothrow_t& /*tag*/) noexcept {
  return std::malloc(size == 0 ? 1 : size);
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*size*/) noexcept {
  std::free(memory);
}
// NOLINTEND(misc-definitions-in-headers)
