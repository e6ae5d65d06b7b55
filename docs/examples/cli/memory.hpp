#pragma once

#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <exception>
#include <new>
#include <string>
#include <string_view>
#include <tuple>

#include <roaring/roaring.h>
#include <sys/mman.h>
#include <unistd.h>

#include "host.hpp"

// What a process does about its memory, which a library must leave to its host.

namespace cli {

/// Where rows go when they do not fit in memory.
inline std::string spill_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder && *folder != '\0' ? folder : "/tmp";
}

/// Whether a cap such as `ulimit -v` leaves this much more. It is safe in a signal handler.
inline bool has_room_for(std::size_t size) {
  void* trial = ::mmap(nullptr, size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return trial != MAP_FAILED && ::munmap(trial, size) == 0;
}

/// So is this. If threads fail together, the first one speaks.
[[noreturn]] inline void exit_out_of_memory() {
  static std::atomic_flag is_exiting;
  while (is_exiting.test_and_set()) ::pause();
  constexpr std::string_view message = "tarn: out of memory\n";
  std::ignore = ::write(STDERR_FILENO, message.data(), message.size());
  std::_Exit(exit_bad_data);
}

/// Most failed allocations unwind to `Commands::run`. This gives the same message for those that
/// cannot: CRoaring's, any in a destructor, and those after which Arrow aborts.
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
  // If the handler returns, the abort goes on.
  std::ignore = std::signal(SIGABRT, [](int) {
    if (!has_room_for(128 << 20)) exit_out_of_memory();
  });
}

}  // namespace cli
