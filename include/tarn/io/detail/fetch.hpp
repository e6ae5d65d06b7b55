#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <tarn/io/source.hpp>

// Where the extents that a reader needs of one file become requests. `Fetcher` gathers the requests
// of several files.

namespace tarn::inline v1::detail {

/// A reader's own choices, for what the host's `ReadPolicy` leaves open.
struct ReadShape {
  std::uint64_t gap;
  std::uint64_t window;
};

/// The requests that serve some extents from the front of a list.
struct ReadBatch {
  std::vector<Extent> requests;
  std::vector<std::size_t> ends;  ///< For each request, the place after its last extent.
};

/// Takes at least one extent. A batch is `in_flight` requests or, if the host has not set that, as
/// many as fit one window.
inline ReadBatch next_batch(std::span<const Extent> extents, ReadShape shape,
                            const ReadPolicy& policy) {
  const std::uint64_t gap = policy.gap.value_or(shape.gap);
  const std::uint64_t window = policy.window.value_or(shape.window);
  ReadBatch batch;
  std::uint64_t total = 0;
  for (std::size_t i = 0; i < extents.size();) {
    Extent request = extents[i];
    for (++i; i < extents.size(); ++i) {
      const Extent next = extents[i];
      const bool near = next.offset >= request.offset &&
                        next.offset - std::min(next.offset, request.end()) <= gap;
      if (!near || next.end() - request.offset > std::max(window, request.size)) break;
      request.size = std::max(request.size, next.end() - request.offset);
    }
    total += request.size;
    const bool full =
        policy.in_flight ? batch.requests.size() >= *policy.in_flight : total > window;
    if (full && !batch.requests.empty()) break;
    batch.requests.push_back(request);
    batch.ends.push_back(i);
  }
  return batch;
}

/// Calls `visit(i, buffer)`, which returns a `Status`, for each of `extents` in turn. Those that
/// ascend and lie close are read as one, and only one batch of requests is in memory at a time.
template <Source S>
Status fetch(const S& source, std::span<const Extent> extents, ReadShape shape,
             const Context& context, const auto& visit) {
  if (extents.size() == 1) {
    TARN_TRY(const Buffer buffer, read_extent(source, extents[0], context));
    return visit(std::size_t{0}, buffer);
  }
  for (const Extent extent : extents) TARN_CHECK(check_inside(extent, source.size()));
  for (std::size_t i = 0; i < extents.size();) {
    const std::size_t first = i;
    const ReadBatch batch = next_batch(extents.subspan(first), shape, context.reads);
    std::vector<Buffer> buffers;
    if (batch.requests.size() == 1) {
      TARN_TRY(buffers.emplace_back(), read_extent(source, batch.requests[0], context));
    } else {
      TARN_TRY(buffers, read_extents(source, batch.requests, context));
    }
    for (std::size_t r = 0; r < buffers.size(); ++r) {
      for (; i < first + batch.ends[r]; ++i) {
        const std::uint64_t start = extents[i].offset - batch.requests[r].offset;
        TARN_CHECK(visit(i, buffers[r].slice(start, extents[i].size)));
      }
    }
  }
  return {};
}

}  // namespace tarn::inline v1::detail
