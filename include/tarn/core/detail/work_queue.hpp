#pragma once

#include <condition_variable>
#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>

#include <tarn/core/context.hpp>

namespace tarn::inline v1::detail {

/// Numbered steps that several threads take in turn, until all are done or one fails.
class WorkQueue {
 public:
  WorkQueue(std::size_t count, const std::function<Status(std::size_t)>& step)
      : count_(count), step_(step) {}

  void work() {
    std::unique_lock lock(mutex_);
    while (next_ < count_) {
      const std::size_t index = next_++;
      Turn turn(*this, lock);
      turn.outcome = step_(index);
    }
  }

  /// Starts no more steps and waits for those under way. `step` is never used afterwards.
  Status close() {
    std::unique_lock lock(mutex_);
    next_ = count_;
    idle_.wait(lock, [&] { return running_ == 0; });
    return status_;
  }

 private:
  /// Releases the lock for one step. If the host throws in it, the step counts as failed.
  struct Turn {
    Turn(WorkQueue& owner, std::unique_lock<std::mutex>& held) : queue(owner), lock(held) {
      ++queue.running_;
      lock.unlock();
    }
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() {
      lock.lock();
      if (!outcome.ok()) queue.next_ = queue.count_;
      if (queue.status_.ok()) queue.status_ = std::move(outcome);
      if (--queue.running_ == 0) queue.idle_.notify_all();
    }

    WorkQueue& queue;
    std::unique_lock<std::mutex>& lock;
    Status outcome = Error(ErrorCode::io, "the work was ended by an exception");
  };

  std::mutex mutex_;
  std::condition_variable idle_;
  std::size_t count_;
  std::size_t next_ = 0;
  std::size_t running_ = 0;
  const std::function<Status(std::size_t)>& step_;
  Status status_;
};

/// Calls `step` for each index below `count`, on this thread and up to `threads` - 1 of the host's.
inline Status run_in_parallel(std::size_t count, std::size_t threads, const Executor& executor,
                              const std::function<Status(std::size_t)>& step) {
  const auto queue = std::make_shared<WorkQueue>(count, step);
  const auto close = [](WorkQueue* open) { static_cast<void>(open->close()); };
  const std::unique_ptr<WorkQueue, decltype(close)> on_unwind(queue.get(), close);
  for (std::size_t i = 1; i < threads; ++i) executor([queue] { queue->work(); });
  queue->work();
  return queue->close();
}

}  // namespace tarn::inline v1::detail
