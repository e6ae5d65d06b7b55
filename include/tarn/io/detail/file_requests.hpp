#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/core/text.hpp>
#include <tarn/io/file_system.hpp>

// Where a batch of requests for any files reaches the host's storage, and is checked and counted.

namespace tarn::inline v1::detail {

/// The most that a file which is read whole may hold, and the field of `Limits` that says so.
struct SizeLimit {
  std::uint64_t bytes = UINT64_MAX;
  const char* name = "";
};

struct FileRequest {
  enum class Kind : std::uint8_t { extent, whole, size };

  Kind kind;
  FileRef file;
  Extent extent{};
  SizeLimit limit{};
  std::optional<AnySource> source{};  ///< The open file: given if it is at hand, and returned.
  Result<Buffer> outcome = Buffer{};
};

/// Metadata that states no size has 0 in its place.
inline FileRef file_ref(std::string path, std::uint64_t listed_size) {
  return {std::move(path), listed_size == 0 ? std::nullopt : std::optional(listed_size)};
}

inline Status check_size(const FileRequest& request, std::uint64_t size) {
  const FileRef& file = request.file;
  if (request.kind == FileRequest::Kind::extent && file.size != size) {
    return corrupt("the file is truncated or damaged: it has ", size, " bytes, but is listed with ",
                   file.size.value_or(0));
  }
  if (size <= request.limit.bytes) return {};
  return over_limit("the size of " + quote(file.path), size, request.limit.name,
                    request.limit.bytes);
}

inline Result<Buffer> open_and_read(FileSystem& files, FileRequest& request,
                                    const Context& context) {
  std::optional<AnySource> source = std::move(request.source);
  if (!source) {
    TARN_TRY(source, files.open_file(request.file));
  }
  TARN_CHECK(check_size(request, source->size()));
  if (request.kind == FileRequest::Kind::whole) {
    request.extent = {0, source->size()};
  } else {
    request.source = source;
  }
  if (request.extent.size == 0) return Buffer{};
  return source->read(request.extent, context);
}

/// Offers the reads among `batch` to the host. Returns the requests that are left to tarn.
inline Result<std::vector<FileRequest*>> offer_batch(FileSystem& files,
                                                     std::span<FileRequest* const> batch,
                                                     const Context& context) {
  std::vector<FileRead> reads;
  for (const FileRequest* request : batch) {
    if (request->kind == FileRequest::Kind::size) continue;
    TARN_CHECK(check_size(*request, request->file.size.value_or(0)));
    const bool whole = request->kind == FileRequest::Kind::whole;
    reads.push_back({&request->file, whole ? std::nullopt : std::optional(request->extent)});
  }
  auto served = reads.empty() ? std::nullopt : files.read_files(reads, context);
  if (!served) return std::vector(batch.begin(), batch.end());
  if (served->size() != reads.size()) {
    return make_error(ErrorCode::io,
                      {"a batch of ", reads.size(), " reads returned ", served->size()});
  }
  std::vector<FileRequest*> left;
  auto outcome = served->begin();
  for (FileRequest* request : batch) {
    if (request->kind == FileRequest::Kind::size) {
      left.push_back(request);
      continue;
    }
    request->outcome = std::move(*outcome++);
    if (request->kind == FileRequest::Kind::whole && request->outcome) {
      request->extent = {0, request->outcome->bytes.size()};
      TARN_CHECK(check_size(*request, request->extent.size));
    }
  }
  return left;
}

/// One round trip. Each request gets its own outcome, since a missing file may be an answer.
inline Status serve_batch(FileSystem& files, std::span<FileRequest* const> batch,
                          const Context& context) {
  TARN_CHECK(check_cancelled(context));
  count_requests(context, batch.size());
  Context uncounted = context;
  uncounted.counters = nullptr;
  TARN_TRY(const auto left, offer_batch(files, batch, uncounted));
  std::vector<Buffer> buffers(left.size());
  TARN_CHECK(run_reads(buffers, uncounted, [&](std::size_t i, const Context& own) {
    left[i]->outcome = open_and_read(files, *left[i], own);
    if (left[i]->outcome) buffers[i] = *std::move(left[i]->outcome);
    return Status();
  }));
  for (std::size_t i = 0; i < left.size(); ++i) {
    if (left[i]->outcome) left[i]->outcome = std::move(buffers[i]);
  }
  for (FileRequest* request : batch) {
    if (!request->outcome || request->kind == FileRequest::Kind::size) continue;
    count(context, &Counters::reads);
    count(context, &Counters::bytes_read, request->outcome->bytes.size());
    if (Status whole = check_whole(*request->outcome, request->extent); !whole) {
      request->outcome = std::move(whole).error().within(quote(request->file.path));
    }
  }
  return {};
}

/// Serves any number of requests, a batch at a time.
inline Status serve(FileSystem& files, std::span<FileRequest> requests, const Context& context) {
  std::vector<FileRequest*> batch;
  for (FileRequest& request : requests) {
    batch.push_back(&request);
    if (batch.size() < requests_in_flight(context) && &request != &requests.back()) continue;
    TARN_CHECK(serve_batch(files, batch, context));
    batch.clear();
  }
  return {};
}

}  // namespace tarn::inline v1::detail
