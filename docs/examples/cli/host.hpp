#pragma once

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <unistd.h>

#include <tarn/codec/all.hpp>
#include <tarn/codec/suffix_sorter.hpp>
#include <tarn/simd/dispatch.hpp>
#include <tarn/table.hpp>

#ifdef TARN_HAS_DIVSUFSORT
#include <tarn/codec/divsufsort.hpp>
#endif

// What every command needs: a context, options, progress and a way to fail.

namespace cli {

inline tarn::Context host_context() {
  return {.codecs = &tarn::all_codecs, .kernels = &tarn::dispatched_kernels()};
}

/// Without one, the program reads fm indexes but refuses to build them.
#ifdef TARN_HAS_DIVSUFSORT
inline constexpr tarn::SuffixSorter host_sorter = tarn::divsufsort_sorter;
#else
inline constexpr tarn::SuffixSorter host_sorter = nullptr;
#endif

inline constexpr int exit_bad_data = 1;
inline constexpr int exit_wrong_usage = 2;
inline constexpr int exit_superseded = 3;  ///< This and the next are only for `publish`.
inline constexpr int exit_outcome_unknown = 4;

/// Marks an error as a fault of the command line rather than of the data.
inline tarn::Error usage_error(std::string message) {
  return {tarn::ErrorCode::invalid_argument, std::move(message), -exit_wrong_usage};
}

template <class T>
tarn::Result<T> from_arguments(tarn::Result<T> result) {
  if (result.ok()) return result;
  return usage_error(result.error().to_string());
}

/// Reads `--option KEY=VALUE` arguments.
inline tarn::Result<tarn::Options> parse_options(const std::vector<std::string>& arguments) {
  tarn::Options options;
  for (const std::string& argument : arguments) {
    const std::size_t equals = argument.find('=');
    if (equals == 0 || equals == std::string::npos) {
      return usage_error("--option needs KEY=VALUE, not " + tarn::quote(argument));
    }
    options.set(argument.substr(0, equals), argument.substr(equals + 1));
  }
  return options;
}

/// A table that could not be opened for a bad option is a fault of the command line, if that has
/// any.
template <class T>
tarn::Result<T> blaming(const tarn::Options& overrides, tarn::Result<T> opened) {
  const bool is_invalid =
      !opened.ok() && opened.error().code() == tarn::ErrorCode::invalid_argument;
  return is_invalid && !overrides.entries().empty() ? from_arguments(std::move(opened))
                                                    : std::move(opened);
}

/// Reads an argument such as `64 mb`.
inline tarn::Result<std::uint64_t> parse_size(const char* option, const std::string& argument) {
  return from_arguments(tarn::parse_memory_size(argument).within(option));
}

/// Prints the error on one line, and returns the exit status, which its host code may give negated.
inline int fail(const tarn::Error& error) {
  std::fprintf(stderr, "tarn: %s\n", tarn::printable(error.to_string()).c_str());
  const bool gives_status =
      error.host_code() <= -exit_wrong_usage && error.host_code() >= -exit_outcome_unknown;
  return gives_status ? static_cast<int>(-error.host_code()) : exit_bad_data;
}

/// One line on standard error that says how long work is going, if that is a terminal.
class Progress {
 public:
  Progress() = default;
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (shown_) std::fputs("\r\033[K", stderr);
  }

  void show(std::string_view what, std::uint64_t count) {
    if (!terminal_ || Clock::now() - last_ < std::chrono::milliseconds(200)) return;
    std::fprintf(stderr, "\r\033[K%s: %s", std::string(what).c_str(),
                 std::to_string(count).c_str());
    last_ = Clock::now();
    shown_ = true;
  }

 private:
  using Clock = std::chrono::steady_clock;
  bool terminal_ = ::isatty(STDERR_FILENO) != 0;
  bool shown_ = false;
  Clock::time_point last_ = Clock::now();
};

}  // namespace cli
