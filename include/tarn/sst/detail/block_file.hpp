#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <utility>

#include <boost/container/small_vector.hpp>

#include <tarn/io/block_cache.hpp>
#include <tarn/io/cursor.hpp>
#include <tarn/io/detail/fetch.hpp>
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
  /// Reads the tail, which holds the footer and usually all that the footer points to. Readers
  /// that give the same `name` share their cached blocks; an empty one shares with none.
  static Result<BlockFile> open(S source, std::size_t footer_size, std::uint64_t window_size,
                                std::shared_ptr<BlockCache> cache, std::string_view name,
                                const Context& context) {
    const std::uint64_t size = source.size();
    if (size < footer_size) {
      return corrupt("the file is truncated: it has ", size, " bytes, and its footer alone takes ",
                     footer_size);
    }
    const auto tail_size =
        std::min(size, std::clamp<std::uint64_t>(window_size, footer_size, 64 << 10));
    BlockFile file(std::move(source), size - footer_size, window_size, std::move(cache));
    if (file.cache_) {
      file.id_ = name.empty() ? CachedFile{file.cache_->new_file_id()}
                              : CachedFile::named(concat("blocks ", size, " ", name));
    }
    TARN_TRY(file.tail_, read_extent(file.source_, {size - tail_size, tail_size}, context));
    count(context, &Counters::files_opened);
    return file;
  }

  Bytes footer() const { return tail_.bytes.last(source_.size() - body_size_); }
  /// The bytes before the footer.
  std::uint64_t body_size() const { return body_size_; }
  bool in_tail(Extent part) const { return part.offset >= tail_start(); }
  /// The memory of the tail, and of a part that `load` gave unless that lies in it.
  std::uint64_t size_with(Extent part, const Buffer& loaded) const {
    const bool is_shared = in_tail(part) && loaded.bytes.size() == part.size;
    return tail_.bytes.size() + (is_shared ? 0 : loaded.bytes.size());
  }
  const BlockCache* cache() const { return cache_.get(); }
  std::uint64_t window_size() const { return window_size_; }

  /// What a reader made of the file and left in the cache, which there must be. `slot` settles the
  /// type, and is below 2^63 - 1.
  template <class T>
  std::shared_ptr<const T> find_derived(std::uint64_t slot, const Context& context) const {
    auto found = Caching::find(*cache_, {id_, first_slot + slot}, context);
    return found ? std::static_pointer_cast<const T>(std::move(found->owner)) : nullptr;
  }
  void keep_derived(std::uint64_t slot, std::shared_ptr<const void> object,
                    std::uint64_t size) const {
    Caching::keep_object(*cache_, CacheKey{id_, first_slot + slot}, std::move(object), size);
  }

  /// The plain bytes of `part`, if the cache has them.
  std::optional<Buffer> find_cached(Extent part, const Context& context) const {
    return cache_ ? Caching::find(*cache_, {id_, part.offset}, context) : std::nullopt;
  }

  /// That `parts` lie in the file, ascend and are within the limits.
  Status check_parts(std::span<const Extent> parts, Framing framing, const Context& context) const {
    std::uint64_t previous_end = 0;
    for (const Extent part : parts) {
      TARN_TRY(const Extent framed, frame(part, framing, context));
      if (framed.offset < std::exchange(previous_end, framed.end())) {
        return overlapping_parts(framed.offset);
      }
    }
    return {};
  }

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
  /// Those that are neither cached nor in the tail are fetched together.
  Status for_each(std::span<const Extent> parts, Framing framing, const Context& context,
                  auto&& visit) const {
    return for_each(parts, framing, context, visit, [](std::size_t) { return true; });
  }

  /// As above, but a part that is read goes into the cache only if `is_kept(i)`.
  Status for_each(std::span<const Extent> parts, Framing framing, const Context& context,
                  auto&& visit, auto&& is_kept) const {
    TARN_CHECK(check_parts(parts, framing, context));
    // Parts that come after a missing one wait for it, and are held so that none can be evicted.
    boost::container::small_vector<Extent, 4> missing;
    boost::container::small_vector<std::pair<std::size_t, Buffer>, 2> waiting;
    std::size_t next = 0;
    for (std::size_t i = 0; i < parts.size(); ++i) {
      auto cached = find_cached(parts[i], context);
      if (cached && next == i) {
        TARN_CHECK(visit(next++, cached->bytes));
      } else if (cached) {
        waiting.emplace_back(i, *std::move(cached));
      } else if (!in_tail(parts[i])) {
        missing.push_back({parts[i].offset, parts[i].size + trailer_size(framing)});
      }
    }
    if (next == parts.size()) return {};

    auto held = waiting.begin();
    const auto visit_held = [&]() -> Status {
      for (; held != waiting.end() && held->first == next; ++held) {
        TARN_CHECK(visit(next++, std::exchange(held->second, {}).bytes));
      }
      return {};
    };
    const auto visit_stored = [&](Bytes framed) -> Status {
      const std::uint64_t offset = parts[next].offset;
      TARN_TRY(const Buffer plain, is_kept(next) ? verify_and_keep(framed, offset, framing, context)
                                                 : verify_part(framed, offset, framing, context));
      TARN_CHECK(visit(next++, plain.bytes));
      return visit_held();
    };
    TARN_CHECK(
        fetch(source_, {missing.data(), missing.size()}, {widest_gap, window_size_}, context,
              [&](std::size_t, const Buffer& framed) { return visit_stored(framed.bytes); }));
    while (next < parts.size()) {
      TARN_CHECK(visit_stored(tail_.bytes.subspan(parts[next].offset - tail_start(),
                                                  parts[next].size + trailer_size(framing))));
    }
    return {};
  }

  /// Puts the verified bytes of `part` into the cache, which there must be.
  void keep(Extent part, Bytes plain) const {
    if (plain.size() >= cache_->budget()) return;
    Caching::keep(*cache_, {id_, part.offset}, copy_buffer(plain, cache_->memory()));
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
        cache_(std::move(cache)) {}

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

  /// Valid while `framed` is. What the cache keeps is of its own memory, not the query's.
  Result<Buffer> verify_and_keep(Bytes framed, std::uint64_t offset, Framing framing,
                                 const Context& context) const {
    if (!cache_ || framed.size() >= cache_->budget()) {
      return verify_part(framed, offset, framing, context);
    }
    Context lasting = context;
    lasting.memory = cache_->memory();
    TARN_TRY(Buffer plain, verify_part(framed, offset, framing, lasting));
    Caching::keep(*cache_, {id_, offset},
                  plain.owner ? plain : copy_buffer(plain.bytes, lasting.memory));
    return plain;
  }

  /// On a local disk, reading over a gap this small is cheaper than another read.
  static constexpr std::uint64_t widest_gap = 4096;
  /// In the cache, parts go by their offsets, and what is derived comes after them all.
  static constexpr std::uint64_t first_slot = std::uint64_t{1} << 63;

  S source_;
  std::uint64_t body_size_;
  std::uint64_t window_size_;
  std::shared_ptr<BlockCache> cache_;
  CachedFile id_;
  Buffer tail_;
};

}  // namespace tarn::inline v1::detail
