#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include <tarn/io/local_file_system.hpp>

// What a host on object storage lends to tarn: slow files, and threads to wait for them.

namespace tarn::bench {

/// Local files behind a delay on each request. Opening a file of a known size makes no request.
/// Opening any other is one request, which fetches it whole.
class RemoteStore final : public FileSystem {
 public:
  static constexpr std::chrono::milliseconds delay{30};

  Result<AnySource> open(const std::string& path) override {
    std::this_thread::sleep_for(delay);
    TARN_TRY(const AnySource file, local_.open(path));
    TARN_TRY(Buffer bytes, file.read({0, file.size()}, {}));
    return AnySource(MemorySource(std::move(bytes)));
  }

  Result<AnySource> open_file(const FileRef& file) override {
    if (!file.size) return open(file.path);
    TARN_TRY(AnySource source, local_.open(file.path));
    return AnySource(Object{std::move(source)});
  }

  Result<std::vector<std::string>> list(const std::string& path) override {
    std::this_thread::sleep_for(delay);
    return local_.list(path);
  }

 private:
  struct Object {
    AnySource file;

    std::uint64_t size() const { return file.size(); }
    Result<Buffer> read(Extent extent, const Context& context) const {
      std::this_thread::sleep_for(delay);
      return file.read(extent, context);
    }
  };

  LocalFileSystem local_;
};

class ThreadPool {
 public:
  explicit ThreadPool(std::size_t size) {
    while (threads_.size() < size) threads_.emplace_back([this] { work(); });
  }
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool() {
    for (std::size_t i = 0; i < threads_.size(); ++i) submit(nullptr);
    for (std::thread& thread : threads_) thread.join();
  }

  const Executor* executor() const { return &executor_; }

 private:
  /// An empty job ends the thread that takes it.
  void submit(std::function<void()> job) {
    const std::lock_guard lock(mutex_);
    jobs_.push_back(std::move(job));
    submitted_.notify_one();
  }

  std::function<void()> take() {
    std::unique_lock lock(mutex_);
    submitted_.wait(lock, [this] { return !jobs_.empty(); });
    std::function<void()> job = std::move(jobs_.front());
    jobs_.pop_front();
    return job;
  }

  void work() {
    while (const std::function<void()> job = take()) job();
  }

  std::mutex mutex_;
  std::condition_variable submitted_;
  std::deque<std::function<void()>> jobs_;
  std::vector<std::thread> threads_;
  Executor executor_ = [this](std::function<void()> job) { submit(std::move(job)); };
};

}  // namespace tarn::bench
