#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>

#include "group_reader.hpp"

namespace tarn_duckdb {

/// Hands a plan's rows to DuckDB's threads, a piece at a time. The thread that finds no piece makes
/// some: it opens the next group, or first merges the next split.
class WorkQueue {
 public:
  struct Work {
    std::shared_ptr<const OpenGroup> group;
    const Piece* piece;
  };

  /// The arguments must outlive it.
  WorkQueue(const Session& session, Plan& plan, std::span<const ScanColumn> columns)
      : session_(session), plan_(plan), columns_(columns) {}

  /// Nothing once all is handed out. It waits only while another thread is making pieces.
  std::optional<Work> take();
  /// In the files that have been opened.
  std::uint64_t row_group_count() const;

 private:
  template <class Job>
  auto run_unlocked(std::unique_lock<std::mutex>& lock, const Job& job);

  const Session& session_;
  Plan& plan_;
  std::span<const ScanColumn> columns_;

  mutable std::mutex mutex_;
  std::condition_variable job_ended_;
  std::size_t running_jobs_ = 0;
  std::size_t next_split_ = 0;
  std::deque<Group> groups_;
  std::deque<Work> pieces_;
  std::uint64_t row_group_count_ = 0;
};

}  // namespace tarn_duckdb
