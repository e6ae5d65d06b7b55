#include "s3_file_system.hpp"

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <mutex>
#include <random>
#include <span>
#include <thread>
#include <utility>
#include <vector>

#include <arrow/filesystem/s3fs.h>
#include <arrow/io/interfaces.h>
#include <arrow/util/config.h>

#include "arrow_bridge.hpp"
#include "curl_transport.hpp"
#include "s3_errors.hpp"

namespace cli {

void set_s3_defaults() {
  // Otherwise uploads are sent in chunks with a trailing checksum, which many stores refuse.
  ::setenv("AWS_REQUEST_CHECKSUM_CALCULATION", "when_required", /*replace=*/0);
}

#ifdef ARROW_S3
namespace {

using ArrowS3 = std::shared_ptr<arrow::fs::S3FileSystem>;

/// Makes a request until it succeeds, fails for good, or has failed for about two seconds.
tarn::Status with_retries(const std::function<arrow::Status()>& request) {
  constexpr int most_attempts = 7;
  for (int attempt = 1;; ++attempt) {
    const arrow::Status status = request();
    if (status.ok()) return {};
    const S3Cause* cause = s3_cause(status);
    if (!cause || cause->remedy == Remedy::none) return s3_error(status);
    if (attempt == most_attempts) {
      return s3_error(status).within("gave up after " + std::to_string(attempt) + " attempts");
    }
    // At random, so that requests that were throttled together do not return together.
    std::random_device random;
    std::uniform_int_distribution pause(10 << attempt, 20 << attempt);
    std::this_thread::sleep_for(std::chrono::milliseconds(pause(random)));
  }
}

/// A HEAD request.
arrow::Result<std::uint64_t> stored_size(const ArrowS3& s3, const std::string& key) {
  ARROW_ASSIGN_OR_RAISE(const auto file, s3->OpenInputFile(key));
  ARROW_ASSIGN_OR_RAISE(const std::int64_t size, file->GetSize());
  return static_cast<std::uint64_t>(size);
}

/// `BUCKET/KEY`, as Arrow wants it.
std::string key_of(const std::string& path) { return path.substr(path.find("://") + 3); }

/// An object, which is taken to exist and to have its size until a read shows otherwise.
class S3Object {
 public:
  S3Object(ArrowS3 s3, std::string path, std::uint64_t size)
      : s3_(std::move(s3)), path_(std::move(path)), size_(size) {}

  std::uint64_t size() const { return size_; }

  tarn::Result<tarn::Buffer> read(tarn::Extent extent, const tarn::Context& context) const {
    if (extent.size == 0) return tarn::Buffer{};
    tarn::NewBuffer out = tarn::allocate_buffer(extent.size, context.memory);
    TARN_CHECK(with_retries([&] {
                 return diagnosed(get(extent.offset, out.bytes));
               }).within("cannot read " + path_));
    return std::move(out.buffer);
  }

 private:
  /// A GET request. Arrow reports a full read even if the response was shorter, so the last byte is
  /// marked beforehand. If the mark is still there, a second one tells whether that was chance.
  arrow::Status get(std::uint64_t offset, std::span<std::byte> out) const {
    arrow::fs::FileInfo info(key_of(path_), arrow::fs::FileType::File);
    info.set_size(static_cast<std::int64_t>(size_));
    ARROW_ASSIGN_OR_RAISE(const auto file, s3_->OpenInputFile(info));
    for (const std::byte mark : {std::byte{0xa5}, std::byte{0xda}}) {
      // The SDK receives an error's XML here too, and parses the buffer up to its first zero.
      std::ranges::fill(out, std::byte{0});
      out.back() = mark;
      ARROW_RETURN_NOT_OK(
          file->ReadAt(static_cast<std::int64_t>(offset), std::ssize(out), out.data()));
      if (out.back() != mark) return arrow::Status::OK();
    }
    return arrow::Status::IOError("short response");
  }

  /// Asks about the object if a GET's failure may hide another cause.
  arrow::Status diagnosed(const arrow::Status& status) const {
    if (status.ok()) return status;
    const S3Cause* cause = s3_cause(status);
    if (cause && cause->remedy != Remedy::check_and_retry) return status;
    ARROW_ASSIGN_OR_RAISE(const std::uint64_t size, stored_size(s3_, key_of(path_)));
    if (size == size_) return status;
    return arrow::Status::IOError("the object is truncated or was replaced: it has ", size,
                                  " bytes, but is listed with ", size_);
  }

  ArrowS3 s3_;
  std::string path_;
  std::uint64_t size_;
};

static_assert(tarn::Source<S3Object>);

/// An object being uploaded: by one request if it is small, and otherwise a part at a time. S3
/// shows it only when it is complete.
class S3Upload final : public tarn::OutputFile {
 public:
  S3Upload(std::shared_ptr<arrow::io::OutputStream> stream, std::string path)
      : stream_(std::move(stream)), path_(std::move(path)) {}
  S3Upload(const S3Upload&) = delete;
  S3Upload& operator=(const S3Upload&) = delete;
  /// Left alone, Arrow would complete the upload. If this fails, what stays is an orphan.
  ~S3Upload() override {
    if (!stream_->closed()) static_cast<void>(stream_->Abort());
  }

  tarn::Status write(tarn::Bytes bytes) override {
    TARN_CHECK(state_);
    return note(stream_->Write(bytes.data(), std::ssize(bytes)));
  }
  tarn::Status flush() override { return state_; }
  tarn::Status commit() override {
    TARN_CHECK(state_);
    return note(stream_->Close());
  }

 private:
  tarn::Status note(const arrow::Status& status) {
    if (!status.ok()) state_ = s3_error(status).within("cannot write " + path_);
    return state_;
  }

  std::shared_ptr<arrow::io::OutputStream> stream_;
  std::string path_;
  tarn::Status state_;  // a failure is final, so that an object with a hole is never completed
};

class S3Files final : public tarn::FileSystem {
 public:
  explicit S3Files(ArrowS3 s3) : s3_(std::move(s3)) {}
  S3Files(const S3Files&) = delete;
  S3Files& operator=(const S3Files&) = delete;
  ~S3Files() override { ARROW_WARN_NOT_OK(arrow::fs::FinalizeS3(), "closing S3"); }

  tarn::Result<tarn::AnySource> open(const std::string& path) override {
    std::uint64_t size = 0;
    TARN_CHECK(with_retries([&] {
                 return stored_size(s3_, key_of(path)).Value(&size);
               }).within("cannot open " + path));
    return tarn::AnySource(S3Object(s3_, path, size));
  }

  tarn::Result<tarn::AnySource> open_file(const tarn::FileRef& file) override {
    if (!file.size) return open(file.path);
    return tarn::AnySource(S3Object(s3_, file.path, *file.size));
  }

  tarn::Result<std::vector<std::string>> list(const std::string& path) override {
    arrow::fs::FileSelector folder;
    folder.base_dir = key_of(path);
    folder.allow_not_found = true;
    arrow::fs::FileInfoVector entries;
    TARN_CHECK(with_retries([&] {
                 return s3_->GetFileInfo(folder).Value(&entries);
               }).within("cannot list " + path));
    std::vector<std::string> names;
    for (const arrow::fs::FileInfo& entry : entries) names.push_back(entry.base_name());
    return names;
  }

  tarn::Result<std::unique_ptr<tarn::OutputFile>> create(const std::string& path,
                                                         tarn::IfExists if_exists) override {
    if (if_exists == tarn::IfExists::fail) {
      return tarn::Error(tarn::ErrorCode::unsupported, "cannot create " + path + " atomically");
    }
    TARN_TRY(const ArrowS3 s3, uploader());
    auto stream = s3->OpenOutputStream(key_of(path));
    if (!stream.ok()) return s3_error(stream.status()).within("cannot create " + path);
    return std::make_unique<S3Upload>(*std::move(stream), path);
  }

  tarn::Status remove(const std::string& path) override {
    tarn::Status removed = with_retries([&] { return delete_object(key_of(path)); });
    if (!removed && removed.error().code() == tarn::ErrorCode::not_found) return {};
    return std::move(removed).within("cannot remove " + path);
  }

 private:
  /// After deleting, Arrow always writes an empty object `FOLDER/`. That is a harmless marker on
  /// AWS, but some other stores make it a file in the folder's place. So those get a bare request.
  arrow::Status delete_object(const std::string& key) const {
    const arrow::fs::S3Options options = s3_->options();
    if (options.endpoint_override.empty()) return s3_->DeleteFile(key);
    const S3Signer signer{s3_->region(), options.GetAccessKey(), options.GetSecretKey(),
                          options.GetSessionToken()};
    const auto status = delete_s3_object(options.endpoint_override, key, signer,
                                         static_cast<int>(options.request_timeout));
    if (!status && status.error().code() == tarn::ErrorCode::unsupported) {
      return s3_->DeleteFile(key);
    }
    // The failures are in Arrow's words, which `s3_cause` knows.
    if (!status) {
      return arrow::Status::IOError("AWS Error NETWORK_CONNECTION: ", status.error().message());
    }
    if (*status / 100 == 2 || *status == 404) return arrow::Status::OK();
    return arrow::Status::IOError("AWS Error UNKNOWN (HTTP status ", *status, ")");
  }

  /// A client whose SDK repeats failed requests, since only it has the bytes of a part.
  tarn::Result<ArrowS3> uploader() {
    const std::lock_guard lock(mutex_);
    if (uploader_) return uploader_;
    arrow::fs::S3Options options = s3_->options();
    options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsDefaultRetryStrategy(6);
    options.allow_delayed_open = true;
    options.background_writes = false;  // or a slow store would leave every part in memory
    TARN_TRY(uploader_, from_arrow(arrow::fs::S3FileSystem::Make(options)));
    return uploader_;
  }

  ArrowS3 s3_;
  std::mutex mutex_;
  ArrowS3 uploader_;
};

}  // namespace

tarn::Result<std::unique_ptr<tarn::FileSystem>> open_s3(const S3Settings& settings) {
  // Arrow allows as many connections as it has threads for I/O.
  TARN_CHECK(from_arrow(arrow::io::SetIOThreadPoolCapacity(settings.connections)));
  TARN_CHECK(from_arrow(arrow::fs::InitializeS3({.log_level = arrow::fs::S3LogLevel::Off})));
  auto options = arrow::fs::S3Options::Defaults();
  // Left to itself, Arrow ignores AWS_ENDPOINT_URL and goes to AWS.
  options.endpoint_override = settings.endpoint.value_or("");
  if (options.endpoint_override.starts_with("http://")) options.scheme = "http";
  options.connect_timeout = options.request_timeout = settings.timeout_seconds;
  // A retry inside the SDK would find the mark of `S3Object::get` overwritten by the failure.
  options.retry_strategy = arrow::fs::S3RetryStrategy::GetAwsDefaultRetryStrategy(0);
  TARN_TRY(ArrowS3 s3, from_arrow(arrow::fs::S3FileSystem::Make(options)));
  return std::make_unique<S3Files>(std::move(s3));
}

#else

tarn::Result<std::unique_ptr<tarn::FileSystem>> open_s3(const S3Settings& /*settings*/) {
  return tarn::Error(tarn::ErrorCode::unsupported, "this build of Arrow has no S3 file system");
}

#endif

}  // namespace cli
