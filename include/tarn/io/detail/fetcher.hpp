#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/io/detail/file_requests.hpp>

// Batches across files, with neither threads nor coroutines. A reader is plain code that reads what
// it needs, one step after another. To overlap many readers, each runs as a task whose reads fail
// while their bytes are absent. The fetcher notes what they asked for, fetches it for all of them
// at once, and runs each task again.

namespace tarn::inline v1::detail {

struct WholeFile {
  FileRef file;
  SizeLimit limit;
};

/// One query's way to storage. It has one owner.
class Fetcher final : private FileSystem {
 public:
  /// A task may be run several times. It must pass a failed read up, and must not remember it.
  using Task = std::function<Status(std::size_t number)>;

  /// `files` serves unless the context has its own.
  Fetcher(FileSystem& files, const Context& context)
      : files_(context.files ? *context.files : files), host_(context), context_(context) {
    context_.files = this;
    if (context.counters) context_.counters = &work_;
  }
  Fetcher(const Fetcher&) = delete;
  Fetcher& operator=(const Fetcher&) = delete;
  ~Fetcher() override { report_work(); }

  /// For the query's readers: a `NamedSource` that is read under it reaches this fetcher.
  const Context& context() const { return context_; }

  /// For opening a reader that outlives the query. What it reads is copied to `memory`, so that it
  /// depends on neither the query's memory nor its storage.
  Context lasting_context(std::pmr::memory_resource* memory) {
    Context lasting = context_;
    lasting.memory = memory;
    lasting.files = &copying_;
    return lasting;
  }

  /// Runs the tasks numbered below `count`, until one fails.
  Status run(std::size_t count, const Task& task) {
    const std::size_t in_flight = requests_in_flight(host_);
    std::list<Run> waiting;
    std::deque<FileRequest*> queue;
    for (std::size_t next = 0; next < count || !waiting.empty();) {
      // Starting tasks a batch ahead leaves no batch but the last part empty.
      while (next < count && queue.size() < 2 * in_flight) {
        Run run{.number = next++, .may_wait = in_flight > 1 && count > 1};
        TARN_CHECK(attempt(run, task, queue));
        if (run.unserved != 0) waiting.push_back(std::move(run));
      }
      if (queue.empty()) continue;
      const auto end = queue.begin() + std::min(std::ssize(queue), std::ptrdiff_t(in_flight));
      const std::vector<FileRequest*> batch(queue.begin(), end);
      queue.erase(queue.begin(), end);
      TARN_CHECK(serve_batch(files_, batch, host_));
      // Runs wait in the order of their requests.
      for (std::size_t served = batch.size(); served != 0;) {
        Run& run = waiting.front();
        const std::size_t its_own = std::min(served, run.unserved);
        served -= its_own;
        run.unserved -= its_own;
        if (run.unserved != 0) break;
        TARN_CHECK(attempt(run, task, queue));
        if (run.unserved != 0) {
          waiting.splice(waiting.end(), waiting, waiting.begin());
        } else {
          waiting.pop_front();
        }
      }
    }
    return {};
  }

  /// Whether the running task has asked for bytes that are not there yet. What it returns is then
  /// ignored, even if a host's reader has made light of the failure.
  bool is_waiting() const { return current_ && current_->unserved != 0; }

  /// Reads whole files. One that cannot be read has an error of its own.
  Result<std::vector<Result<Buffer>>> read_whole(std::span<const WholeFile> files) {
    std::vector<FileRequest> requests;
    for (const auto& [file, limit] : files) requests.push_back({Kind::whole, file, {}, limit});
    TARN_CHECK(obtain(requests));
    return outcomes_of(requests);
  }

  Result<std::uint64_t> size_of(const FileRef& file) {
    if (file.size) return *file.size;
    FileRequest request{Kind::size, file};
    TARN_CHECK(obtain({&request, 1}));
    TARN_CHECK(std::move(request.outcome));
    return request.source->size();
  }

  Result<std::vector<std::string>> list(const std::string& path) override {
    TARN_CHECK(check_cancelled(host_));
    count_requests(host_, 1);
    return files_.list(path);
  }

  /// Passes on the readers' counts, but not those of their reads, which were counted when served.
  void report_work() {
    if (!host_.counters) return;
    for (const auto counter :
         {&Counters::cache_hits, &Counters::cache_misses, &Counters::blocks_scanned,
          &Counters::blocks_searched, &Counters::files_opened, &Counters::files_pruned}) {
      if (work_.*counter != 0) count(host_, counter, (work_.*counter).exchange(0));
    }
  }

 private:
  using Kind = FileRequest::Kind;

  /// A task that has asked this often reads by itself, so that repeating it stays cheap.
  static constexpr int most_waits = 12;

  /// A task that has begun.
  struct Run {
    std::size_t number;
    bool may_wait;
    int waits = 0;
    std::size_t unserved = 0;
    std::list<FileRequest> requests{};  ///< The last `unserved` of them are still to be fetched.
    std::vector<std::pair<std::string, AnySource>> open_files{};
  };

  struct CopyingReads final : FileSystem {
    explicit CopyingReads(Fetcher& owner) : fetcher(owner) {}

    Result<AnySource> open(const std::string& path) override { return fetcher.open(path); }
    std::optional<std::vector<Result<Buffer>>> read_files(std::span<const FileRead> reads,
                                                          const Context& context) override {
      auto outcomes = fetcher.read_files(reads, context);
      for (Result<Buffer>& outcome : *outcomes) {
        if (outcome) outcome = copy_buffer(outcome->bytes, context.memory);
      }
      return outcomes;
    }

    Fetcher& fetcher;
  };

  Status attempt(Run& run, const Task& task, std::deque<FileRequest*>& queue) {
    struct Scope {
      Run*& current;
      Run* outer;
      ~Scope() { current = outer; }
    } scope{current_, std::exchange(current_, &run)};
    report_work();
    Status status = task(run.number);
    if (run.unserved == 0) return status;
    work_.cache_hits = work_.cache_misses = 0;  // the next attempt looks again
    run.may_wait = run.may_wait && ++run.waits < most_waits;
    auto request = std::prev(run.requests.end(), static_cast<std::ptrdiff_t>(run.unserved));
    for (; request != run.requests.end(); ++request) queue.push_back(&*request);
    return {};
  }

  /// Gives each request its outcome, or fails because the running task must wait for them.
  Status obtain(std::span<FileRequest> requests) {
    if (!current_) return serve(files_, requests, host_);
    Run& run = *current_;
    if (run.unserved != 0) return not_yet();
    std::vector<FileRequest> missing;
    std::vector<FileRequest*> places;
    for (FileRequest& request : requests) {
      if (take_fetched(run, request)) continue;
      for (const auto& [path, source] : run.open_files) {
        if (path == request.file.path) request.source = source;
      }
      missing.push_back(std::move(request));
      places.push_back(&request);
    }
    // A full batch gains nothing by waiting, and what follows it must not make it be read again.
    if (missing.size() >= requests_in_flight(host_)) run.may_wait = false;
    if (run.may_wait && !missing.empty()) {
      run.unserved = missing.size();
      for (FileRequest& request : missing) run.requests.push_back(std::move(request));
      return not_yet();
    }
    TARN_CHECK(serve(files_, missing, host_));
    for (std::size_t i = 0; i < missing.size(); ++i) {
      keep_open(run, missing[i]);
      *places[i] = std::move(missing[i]);
    }
    return {};
  }

  static bool take_fetched(Run& run, FileRequest& wanted) {
    for (const FileRequest& fetched : run.requests) {
      if (fetched.file.path != wanted.file.path) continue;
      keep_open(run, fetched);
      const bool is_part = wanted.kind == Kind::extent;
      if (fetched.kind != wanted.kind || (is_part && !wanted.extent.lies_within(fetched.extent))) {
        continue;
      }
      wanted.source = fetched.source;
      wanted.outcome = fetched.outcome;
      if (is_part && fetched.outcome) {
        wanted.outcome = fetched.outcome->slice(wanted.extent.offset - fetched.extent.offset,
                                                wanted.extent.size);
      }
      return true;
    }
    return false;
  }

  static void keep_open(Run& run, const FileRequest& request) {
    const auto is_same = [&](const auto& open) { return open.first == request.file.path; };
    if (request.source && std::none_of(run.open_files.begin(), run.open_files.end(), is_same)) {
      run.open_files.emplace_back(request.file.path, *request.source);
    }
  }

  static Error not_yet() { return {ErrorCode::io, "the bytes have not been fetched yet"}; }

  static std::vector<Result<Buffer>> outcomes_of(std::span<FileRequest> requests) {
    std::vector<Result<Buffer>> outcomes;
    for (FileRequest& request : requests) outcomes.push_back(std::move(request.outcome));
    return outcomes;
  }

  Result<AnySource> open(const std::string& path) override { return files_.open(path); }

  /// How a `NamedSource` reads.
  std::optional<std::vector<Result<Buffer>>> read_files(std::span<const FileRead> reads,
                                                        const Context& /*context*/) override {
    std::vector<FileRequest> requests;
    for (const auto& [file, extent] : reads) {
      requests.push_back({extent ? Kind::extent : Kind::whole, *file, extent.value_or(Extent{})});
    }
    if (const Status status = obtain(requests); !status) {
      return std::vector<Result<Buffer>>(reads.size(), status.error());
    }
    return outcomes_of(requests);
  }

  FileSystem& files_;
  Context host_;
  Context context_;
  Counters work_;
  CopyingReads copying_{*this};
  Run* current_ = nullptr;
};

/// A file by its path and size. It holds nothing open, and is read through the `Fetcher` of
/// whichever query asks, so a reader of it can be kept from one query to the next.
class NamedSource {
 public:
  NamedSource(std::string path, std::uint64_t size) : file_{std::move(path), size} {}

  std::uint64_t size() const { return *file_.size; }

  Result<Buffer> read(Extent extent, const Context& context) const {
    TARN_TRY(std::vector<Buffer> buffers, read_many({&extent, 1}, context));
    return std::move(buffers[0]);
  }

  Result<std::vector<Buffer>> read_many(std::span<const Extent> extents,
                                        const Context& context) const {
    std::vector<FileRead> reads;
    for (const Extent extent : extents) reads.push_back({&file_, extent});
    auto outcomes = context.files ? context.files->read_files(reads, context) : std::nullopt;
    if (!outcomes) return invalid("an index must be read under the context of the call that asks");
    std::vector<Buffer> buffers(extents.size());
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      TARN_TRY(buffers[i], std::move((*outcomes)[i]));
    }
    return buffers;
  }

 private:
  FileRef file_;
};

static_assert(BatchSource<NamedSource>);

}  // namespace tarn::inline v1::detail
