#pragma once

#include <cstddef>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>
#include <string>

#include <roaring/roaring.h>

#include "host.hpp"

// What a process does about its memory, which a library must leave to its host.

namespace cli {

/// Where rows go when they do not fit in memory.
inline std::string spill_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder && *folder != '\0' ? folder : "/tmp";
}

[[noreturn]] inline void exit_out_of_memory() {
  std::fputs("tarn: out of memory\n", stderr);
  std::_Exit(exit_bad_data);
}

/// Most failed allocations unwind to `Commands::run`. This gives the same message for those that
/// cannot: CRoaring's, and any in a destructor.
inline void report_failed_allocations() {
  static constexpr auto checked = [](void* memory, std::size_t size) {
    if (!memory && size != 0) exit_out_of_memory();
    return memory;
  };
  roaring_init_memory_hook({
      .malloc = [](std::size_t size) { return checked(std::malloc(size), size); },
      .realloc = [](void* old, std::size_t size) { return checked(std::realloc(old, size), size); },
      .calloc = [](std::size_t count,
                   std::size_t size) { return checked(std::calloc(count, size), count * size); },
      .free = std::free,
      .aligned_malloc =
          [](std::size_t alignment, std::size_t size) {
            void* memory = nullptr;
            return checked(::posix_memalign(&memory, alignment, size) == 0 ? memory : nullptr,
                           size);
          },
      .aligned_free = std::free,
  });
  static const std::terminate_handler usual = std::set_terminate([] {
    try {
      if (const auto thrown = std::current_exception()) std::rethrow_exception(thrown);
    } catch (const std::bad_alloc&) {
      exit_out_of_memory();
    } catch (...) {
      usual();
    }
    std::abort();
  });
}

}  // namespace cli
