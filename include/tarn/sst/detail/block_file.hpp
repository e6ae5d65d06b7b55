#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include <tarn/io/block_cache.hpp>
#include <tarn/io/cursor.hpp>
#include <tarn/sst/detail/block_frame.hpp>

namespace tarn::inline v1::detail {

/// What follows a part of a file, and so how it is verified.
enum class Framing : std::uint8_t {
  block,     ///< A block's trailer.
  checksum,  ///< A little-endian CRC-32.
  bare,      ///< Nothing.
};

constexpr std::uint64_t trailer_size(Framing framing) {
  if (framing == Framing::bare) return 0;
  return framing == Framing::block ? block_trailer_size : 4;
}

/// Were overlaps allowed, a small file could name the same bytes millions of times.
inline Error overlapping_parts(std::uint64_t offset) {
  return corrupt("two parts of the index overlap").at(offset);
}

inline Result<Buffer> verify_part(Bytes framed, std::uint64_t offset, Framing framing,
                                  const Context& context) {
  if (framing == Framing::block) return open_block(framed, offset, context);
  const Bytes part = framed.first(framed.size() - trailer_size(framing));
  if (framing == Framing::checksum &&
      codecs_of(context).crc32(0, part) != load_le<std::uint32_t>(&framed[part.size()])) {
    return corrupt("a bitmap does not match its checksum").at(offset);
  }
  return Buffer{part};
}

/// An index file, its tail and its place in a cache. Immutable.
template <Source S>
class BlockFile {
 public:
  /// Reads the tail, which holds the footer and usually all that the footer points to.
  static Result<BlockFile> open(S source, std::size_t footer_size, std::uint64_t window_size,
                                std::shared_ptr<BlockCache> cache, const Context& context) {
    const std::uint64_t size = source.size();
    if (size < footer_size) {
      return corrupt("the file is truncated: it has ", size, " bytes, and its footer alone takes ",
                     footer_size);
    }
    const auto tail_size =
        std::min(size, std::clamp<std::uint64_t>(window_size, footer_size, 64 << 10));
    BlockFile file(std::move(source), size - footer_size, window_size, std::move(cache));
    TARN_TRY(file.tail_, read_extent(file.source_, {size - tail_size, tail_size}, context));
    count(context, &Counters::files_opened);
    return file;
  }

  Bytes footer() const { return tail_.bytes.last(source_.size() - body_size_); }
  /// The bytes before the footer.
  std::uint64_t body_size() const { return body_size_; }
  bool in_tail(Extent part) const { return part.offset >= tail_start(); }
  const BlockCache* cache() const { return cache_.get(); }

  /// One part, for a reader to keep. It bypasses the cache.
  Result<Buffer> load(Extent part, Framing framing, const Context& context) const {
    TARN_TRY(const Extent framed, frame(part, framing, context));
    Buffer stored;
    if (in_tail(part)) {
      stored = tail_.slice(framed.offset - tail_start(), framed.size);
    } else {
      TARN_TRY(stored, read_extent(source_, framed, context));
    }
    TARN_TRY(Buffer plain, verify_part(stored.bytes, part.offset, framing, context));
    if (!plain.owner) plain.owner = std::move(stored.owner);
    return plain;
  }

  /// Calls `visit(i, plain_bytes)`, which returns a `Status`, for each of `parts`. They ascend.
  /// Neighbours that are not cached are read together, in windows that end where a part does.
  Status for_each(std::span<const Extent> parts, Framing framing, const Context& context,
                  auto&& visit) const {
    Cursor<S> cursor(source_, window_size_, context);
    cursor.adopt(tail_start(), {tail_.bytes});
    std::uint64_t previous_end = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      TARN_TRY(const Extent framed, frame(parts[i], framing, context));

      if (framed.offset < std::exchange(previous_end, framed.end())) {
        return overlapping_parts(framed.offset);
      }
      TARN_TRY(const Buffer plain, fetch(cursor, parts.subspan(i), framing, context));
      TARN_CHECK(visit(i, plain.bytes));
    }
    return {};
  }

  /// As `for_each`, for one part.
  Status with(Extent part, Framing framing, const Context& context, auto&& visit) const {
    return for_each({&part, 1}, framing, context,
                    [&](std::size_t, Bytes plain) { return visit(plain); });
  }

 private:
  BlockFile(S source, std::uint64_t body_size, std::uint64_t window_size,
            std::shared_ptr<BlockCache> cache)
      : source_(std::move(source)),
        body_size_(body_size),
        window_size_(window_size),
        cache_(std::move(cache)),
        id_(cache_ ? cache_->new_file_id() : 0) {}

  std::uint64_t tail_start() const { return source_.size() - tail_.bytes.size(); }

  Result<Extent> frame(Extent part, Framing framing, const Context& context) const {
    const Extent framed{part.offset, part.size + trailer_size(framing)};
    if (part.size > body_size_ || !framed.lies_within({0, body_size_})) {
      return corrupt("the file is truncated or damaged: a part of ", part.size, " bytes at ",
                     part.offset, " lies outside it");
    }
    if (framing == Framing::block) TARN_CHECK(check_block_size(part.size, context));
    if (const std::uint64_t limit = context.limits.max_payload_bytes; part.size > limit) {
      return over_limit("a part's size", part.size, "max_payload_bytes", limit);
    }
    return framed;
  }

  /// The first of `parts`, valid until the cursor's next read.
  Result<Buffer> fetch(Cursor<S>& cursor, std::span<const Extent> parts, Framing framing,
                       const Context& context) const {
    const Extent part = parts[0];
    if (cache_) {
      auto cached = cache_->find({id_, part.offset});
      count(context, cached ? &Counters::cache_hits : &Counters::cache_misses);
      if (cached) return *std::move(cached);
    }
    const Extent framed{part.offset, part.size + trailer_size(framing)};
    cursor.seek(part.offset);
    TARN_TRY(const Bytes stored,
             cursor.read(framed.size, cursor.holds(framed) ? 0 : window_end(parts, framing)));
    TARN_TRY(Buffer plain, verify_part(stored, part.offset, framing, context));
    if (cache_ && plain.bytes.size() < cache_->budget()) {
      cache_->insert({id_, part.offset},
                     plain.owner ? plain : copy_buffer(plain.bytes, context.memory));
    }
    return plain;
  }

  std::uint64_t window_end(std::span<const Extent> parts, Framing framing) const {
    constexpr std::uint64_t cheaper_than_a_read = 4096;  // a gap this small is read over
    const Extent window{parts[0].offset, window_size_};
    std::uint64_t end = parts[0].end() + trailer_size(framing);
    for (const Extent part : parts.subspan(1)) {
      const Extent framed{part.offset, part.size + trailer_size(framing)};
      if (part.offset - end > cheaper_than_a_read || !framed.lies_within(window)) break;
      if (cache_ && cache_->contains({id_, part.offset})) break;
      end = framed.end();
    }
    return end;
  }

  S source_;
  std::uint64_t body_size_;
  std::uint64_t window_size_;
  std::shared_ptr<BlockCache> cache_;
  std::uint64_t id_;
  Buffer tail_;
};

}  // namespace tarn::inline v1::detail
