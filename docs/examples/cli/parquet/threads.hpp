#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "memory.hpp"

namespace cli {

/// Threads that start as jobs need them. Under a cap on memory or on threads it makes do with those
/// that it can get, whereas Arrow's pool then waits for ever for the one that never started.
class Threads {
 public:
  explicit Threads(std::size_t most) : most_(most) {}
  Threads(const Threads&) = delete;
  Threads& operator=(const Threads&) = delete;
  ~Threads() { join(); }

  /// With no thread to be had, the job runs now.
  void run(std::function<void()> job) {
    std::unique_lock lock(mutex_);
    if (!closing_ && jobs_.size() >= idle_ && threads_.size() < most_) start_thread();
    if (closing_ || threads_.empty()) {
      lock.unlock();
      return job();
    }
    jobs_.push_back(std::move(job));
    changed_.notify_one();
  }

  /// Waits for all the jobs, and throws what the first to fail threw.
  void finish() {
    join();
    if (thrown_) std::rethrow_exception(thrown_);
  }

 private:
  void start_thread() {
    // A thread soon reserves about this much address space, in its stack and its allocators'
    // arenas.
    constexpr std::size_t share = 192 << 20;
    if (!has_room_for(share * std::min<std::size_t>(threads_.size() + 1, 4))) {
      most_ = threads_.size();
      return;
    }
    try {
      threads_.emplace_back([this] { work(); });
    } catch (const std::system_error&) {
      most_ = threads_.size();
    }
  }

  void work() {
    while (const std::function<void()> job = next_job()) {
      try {
        job();
      } catch (...) {
        const std::lock_guard lock(mutex_);
        if (!thrown_) thrown_ = std::current_exception();
      }
    }
  }

  /// Empty when there will be no more.
  std::function<void()> next_job() {
    std::unique_lock lock(mutex_);
    ++idle_;
    changed_.wait(lock, [&] { return closing_ || !jobs_.empty(); });
    --idle_;
    if (jobs_.empty()) return {};
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  void join() {
    {
      const std::lock_guard lock(mutex_);
      closing_ = true;
    }
    changed_.notify_all();
    for (std::thread& thread : threads_) {
      if (thread.joinable()) thread.join();
    }
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<std::function<void()>> jobs_;
  std::vector<std::thread> threads_;
  std::size_t most_;
  std::size_t idle_ = 0;
  bool closing_ = false;
  std::exception_ptr thrown_;
};

}  // namespace cli
