#include "work_queue.hpp"

#include "key_reader.hpp"

namespace tarn_duckdb {

/// It returns with the lock held, so the caller can queue the result before any waiter wakes.
template <class Job>
auto WorkQueue::run_unlocked(std::unique_lock<std::mutex>& lock, const Job& job) {
  struct Relock {
    WorkQueue& queue;
    std::unique_lock<std::mutex>& held;
    ~Relock() {
      held.lock();
      --queue.running_jobs_;
      queue.job_ended_.notify_all();
    }
  };
  ++running_jobs_;
  lock.unlock();
  const Relock relock{*this, lock};
  return job();
}

std::optional<WorkQueue::Work> WorkQueue::take() {
  std::unique_lock lock(mutex_);
  while (pieces_.empty()) {
    session_.context().InterruptCheck();
    if (!groups_.empty()) {
      Group group = std::move(groups_.front());
      groups_.pop_front();
      const auto opened = run_unlocked(
          lock, [&] { return std::make_shared<OpenGroup>(session_, std::move(group), columns_); });
      for (const Piece& piece : opened->pieces()) pieces_.push_back({opened, &piece});
      row_group_count_ += opened->row_group_count();
    } else if (next_split_ < plan_.split_count()) {
      const std::size_t split = next_split_++;
      ParquetKeyReader keys(session_);
      for (Group& group : run_unlocked(lock, [&] { return unwrap(plan_.groups_of(split, keys)); }))
        groups_.push_back(std::move(group));
    } else if (running_jobs_ != 0) {
      job_ended_.wait(lock);
    } else {
      return std::nullopt;
    }
  }
  Work work = std::move(pieces_.front());
  pieces_.pop_front();
  return work;
}

std::uint64_t WorkQueue::row_group_count() const {
  const std::lock_guard lock(mutex_);
  return row_group_count_;
}

}  // namespace tarn_duckdb
