#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include <tarn/core/detail/byte_reader.hpp>
#include <tarn/io/detail/fetch.hpp>

namespace tarn::inline v1::detail::file_index {

/// What is read of a payload's start, at least. It holds every type's fixed header.
inline constexpr std::uint64_t payload_head_size = 4096;

/// Where a payload lies, and its first bytes.
template <Source S>
struct PayloadPlace {
  S source;
  Extent extent;
  Buffer head{};
};

/// Bytes of a payload that have been read already.
struct Piece {
  std::uint64_t offset = 0;
  Buffer buffer;
};

/// One call's access to a payload, with offsets that start at 0. Every read is made with the call's
/// context. What `keep` and its like return may outlive the call: it is never in the call's memory.
///
/// A source may fail a read only to have the call repeated once the bytes have come. So readers
/// pass its errors on, remember no failure, and ask for the same extents again.
template <Source S>
class Payload {
 public:
  /// Borrows its arguments. `lasting` is the memory of the context that opened the reader.
  Payload(const PayloadPlace<S>& place, const Context& context, std::pmr::memory_resource* lasting)
      : place_(&place), context_(&context), lasting_(lasting) {}

  std::uint64_t size() const { return place_->extent.size; }
  Bytes head() const { return place_->head.bytes; }
  const Context& context() const { return *context_; }
  std::pmr::memory_resource* lasting_memory() const { return lasting_; }

  /// The same access, but it borrows `piece`, which was kept, and serves reads from it.
  Payload holding(const Piece& piece) const {
    Payload copy = *this;
    copy.piece_ = &piece;
    return copy;
  }

  /// Whether `extent` needs no read.
  bool holds(Extent extent) const {
    return in_head(extent) || in_piece(extent) || (extent.size == 0 && extent.offset <= size());
  }

  Result<Buffer> keep(Extent extent) const {
    if (holds(extent)) return held(extent);
    TARN_CHECK(check(extent));
    TARN_TRY(const Buffer buffer, read_extent(place_->source, in_source(extent), *context_));
    return detach(buffer);
  }

  /// Calls `visit(i, buffer)` for each of `extents`, which must not overlap and should ascend. They
  /// are fetched together. The buffers must not outlive the call.
  Status read_each(std::span<const Extent> extents, const auto& visit) const {
    if (extents.size() == 1 && !holds(extents[0])) {
      TARN_CHECK(check(extents[0]));
      TARN_TRY(const Buffer buffer, read_extent(place_->source, in_source(extents[0]), *context_));
      return visit(std::size_t{0}, buffer);
    }
    std::vector<Extent> wanted;
    std::vector<std::size_t> places;
    wanted.reserve(extents.size());
    places.reserve(extents.size());
    std::uint64_t total = 0;
    for (std::size_t i = 0; i < extents.size(); ++i) {
      const bool is_held = holds(extents[i]);
      if (!is_held) TARN_CHECK(check(extents[i]));
      if (total += extents[i].size; total > size()) return corrupt("parts of the payload overlap");
      if (is_held) {
        TARN_CHECK(visit(i, held(extents[i])));
      } else {
        wanted.push_back(in_source(extents[i]));
        places.push_back(i);
      }
    }
    return fetch(place_->source, wanted, shape, *context_,
                 [&](std::size_t i, const Buffer& buffer) { return visit(places[i], buffer); });
  }

  /// As `read_each`, for buffers to keep.
  Status keep_each(std::span<const Extent> extents, const auto& visit) const {
    return read_each(extents, [&](std::size_t i, const Buffer& buffer) {
      return visit(i, holds(extents[i]) ? buffer : detach(buffer));
    });
  }

  /// For a structure that does not state its size. `parse(in)` sees at least `guess` bytes from
  /// `offset`, and is tried again on more if it finds them corrupt. They are kept in `bytes`.
  Status parse_from(std::uint64_t offset, std::uint64_t guess, std::string_view subject,
                    Buffer& bytes, const auto& parse) const {
    TARN_CHECK(check({offset, 0}));
    if (offset < head().size()) guess = std::max(guess, head().size() - offset);
    for (;; guess = std::max(4 * guess, payload_head_size)) {
      TARN_TRY(bytes, keep({offset, std::min(guess, size() - offset)}));
      ByteReader in(bytes.bytes, subject, offset);
      Status status = parse(in);
      if (status || status.error().code() != ErrorCode::corrupt || guess >= size() - offset) {
        return status;
      }
    }
  }

 private:
  static constexpr ReadShape shape{.gap = 8192, .window = 4 << 20};

  Extent in_source(Extent extent) const {
    return {place_->extent.offset + extent.offset, extent.size};
  }
  bool in_head(Extent extent) const { return extent.lies_within({0, head().size()}); }
  bool in_piece(Extent extent) const {
    return piece_ && extent.lies_within({piece_->offset, piece_->buffer.bytes.size()});
  }

  Buffer held(Extent extent) const {
    if (in_head(extent)) return place_->head.slice(extent.offset, extent.size);
    if (in_piece(extent)) return piece_->buffer.slice(extent.offset - piece_->offset, extent.size);
    return {};
  }

  /// Only a `MemorySource` is known to take nothing from the memory of the context that it is
  /// given.
  Buffer detach(const Buffer& buffer) const {
    if (std::same_as<S, MemorySource> || context_->memory == lasting_) return buffer;
    return copy_buffer(buffer.bytes, lasting_);
  }

  Status check(Extent extent) const {
    if (!extent.lies_within({0, size()})) {
      return corrupt("the payload is truncated or damaged: ", extent.size, " bytes are wanted at ",
                     extent.offset, ", but it has ", size());
    }
    const std::uint64_t limit = context_->limits.max_payload_bytes;
    if (extent.size <= limit) return {};
    return over_limit("a part of the index", extent.size, "max_payload_bytes", limit);
  }

  const PayloadPlace<S>* place_;
  const Context* context_;
  std::pmr::memory_resource* lasting_;
  const Piece* piece_ = nullptr;
};

/// How much of a file's first `size` bytes to read when `wanted` are: as many more as the host
/// would rather read than make another request for.
inline std::uint64_t probe_size(std::uint64_t wanted, std::uint64_t size, const Context& context) {
  const std::uint64_t cheap =
      std::min({context.reads.gap.value_or(0), context.reads.window.value_or(UINT64_MAX),
                context.limits.max_payload_bytes});
  return std::min(size, std::max(wanted, cheap));
}

/// Reads what `place.head` should hold: at least `wanted` bytes, if the payload has them.
template <Source S>
Result<Buffer> read_payload_head(const PayloadPlace<S>& place, std::uint64_t wanted,
                                 const Context& context, std::pmr::memory_resource* lasting) {
  Context unlimited = context;  // the limit is for sizes that the file states
  unlimited.limits.max_payload_bytes = UINT64_MAX;
  return Payload<S>(place, unlimited, lasting)
      .keep({0, probe_size(wanted, place.extent.size, context)});
}

/// Takes a version byte from `in`.
inline Result<int> read_version(ByteReader& in, int newest) {
  TARN_TRY(const int version, in.u8());
  if (version == 0) return in.fault("version 0");
  if (version <= newest) return version;
  return unsupported("version ", version, " is newer than tarn");
}

/// Takes an i32 that cannot be negative from `in`.
inline Result<std::uint32_t> read_size(ByteReader& in) {
  TARN_TRY(const auto size, in.be<std::int32_t>());
  if (size < 0) return in.fault("a count, size or offset of ", size);
  return static_cast<std::uint32_t>(size);
}

}  // namespace tarn::inline v1::detail::file_index
