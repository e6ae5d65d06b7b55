#pragma once

#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include <tarn/core/context.hpp>

namespace tarn::test {

/// A host's executor that starts a thread for each job, and joins them all at its end.
class Threads {
 public:
  const Executor executor = [this](std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    threads_.emplace_back(std::move(job));
  };

 private:
  std::mutex mutex_;
  std::vector<std::jthread> threads_;
};

}  // namespace tarn::test
