#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/file_index/detail/key_layout.hpp>
#include <tarn/file_index/index_type.hpp>

namespace tarn::inline v1::detail::file_index {

/// A value that an immutable reader loads on first use. No lock is held over I/O: racing threads
/// may each load it, and the first one's stays.
template <class T>
class Lazy {
 public:
  Lazy() = default;
  Lazy(Lazy&& other) noexcept : value_(other.value_.exchange(nullptr)) {}
  Lazy& operator=(Lazy&&) = delete;
  ~Lazy() { delete value_.load(); }

  /// Null until it is set.
  const T* peek() const { return value_.load(std::memory_order_acquire); }

  const T* set(T value) const {
    auto fresh = std::make_unique<const T>(std::move(value));
    const T* earlier = nullptr;
    return value_.compare_exchange_strong(earlier, fresh.get()) ? fresh.release() : earlier;
  }

  /// `load` returns a `Result<T>`. A failure is not remembered.
  Result<const T*> get(const auto& load) const {
    if (const T* value = peek()) return value;
    TARN_TRY(T value, load());
    return set(std::move(value));
  }

 private:
  mutable std::atomic<const T*> value_{nullptr};
};

/// The bytes of a built-in index. It keeps the first few, which hold every type's header.
class Payload {
 public:
  static Result<Payload> open(AnySource source, const Context& context) {
    TARN_CHECK(check_payload_size(source.size()));
    TARN_TRY(Buffer head, read_extent(source, {0, std::min(source.size(), head_size)}, context));
    return Payload(std::move(source), context, std::move(head));
  }

  std::uint64_t size() const { return source_.size(); }
  const Context& context() const { return context_; }
  Bytes head() const { return head_.bytes; }

  Result<Buffer> read(Extent extent) const {
    if (extent.lies_within({0, head().size()})) return head_.slice(extent.offset, extent.size);
    TARN_CHECK(check(extent));
    return read_extent(source_, extent, context_);
  }

  /// Calls `visit(i, buffer)` for each of `extents`, which must not overlap and should ascend.
  /// Neighbours are read as one, and a `BatchSource` gets a window's worth of reads at once.
  Status read_each(std::span<const Extent> extents, const auto& visit) const {
    if (extents.size() == 1) {
      TARN_TRY(const Buffer buffer, read(extents[0]));
      return visit(std::size_t{0}, buffer);
    }
    std::uint64_t total = 0;
    for (const Extent extent : extents) {
      TARN_CHECK(check(extent));
      total += extent.size;
      if (total > size()) return corrupt("parts of the payload overlap");
    }
    for (std::size_t i = 0; i < extents.size();) {
      TARN_TRY(const Window window, read_window(extents.subspan(i)));
      for (const std::size_t read : window.read_of) {
        const std::uint64_t start = extents[i].offset - window.reads[read].offset;
        TARN_CHECK(visit(i, window.buffers[read].slice(start, extents[i].size)));
        ++i;
      }
    }
    return {};
  }

  /// For a structure that does not state its size. `parse(in)` sees at least `guess` bytes from
  /// `offset`, and is tried again on more if it finds them corrupt. They stay in `bytes`.
  Status parse_from(std::uint64_t offset, std::uint64_t guess, std::string_view subject,
                    Buffer& bytes, const auto& parse) const {
    TARN_CHECK(check({offset, 0}));
    if (offset < head().size()) guess = std::max(guess, head().size() - offset);
    for (;; guess = std::max(4 * guess, head_size)) {
      TARN_TRY(bytes, read({offset, std::min(guess, size() - offset)}));
      ByteReader in(bytes.bytes, subject, offset);
      Status status = parse(in);
      if (status || status.error().code() != ErrorCode::corrupt || guess >= size() - offset) {
        return status;
      }
    }
  }

 private:
  static constexpr std::uint64_t head_size = 4096;
  static constexpr std::uint64_t window_size = 4 << 20;
  static constexpr std::uint64_t widest_gap = 8192;

  struct Window {
    std::vector<Extent> reads;
    std::vector<Buffer> buffers;
    std::vector<std::size_t> read_of;  // for each extent taken
  };

  Payload(AnySource source, const Context& context, Buffer head)
      : source_(std::move(source)), context_(context), head_(std::move(head)) {}

  Status check(Extent extent) const {
    if (!extent.lies_within({0, size()})) {
      return corrupt("the payload is truncated or damaged: ", extent.size, " bytes are wanted at ",
                     extent.offset, ", but it has ", size());
    }
    const std::uint64_t limit = context_.limits.max_payload_bytes;
    if (extent.size <= limit) return {};
    return over_limit("a part of the index", extent.size, "max_payload_bytes", limit);
  }

  /// Reads as many of the first `extents` as fit a window, and at least one.
  Result<Window> read_window(std::span<const Extent> extents) const {
    Window window;
    std::uint64_t total = 0;
    for (const Extent extent : extents) {
      if (total != 0 && total + extent.size > window_size) break;
      Extent* last = window.reads.empty() ? nullptr : &window.reads.back();
      if (last && extent.offset >= last->offset && extent.offset <= last->end() + widest_gap) {
        const std::uint64_t growth = std::max(extent.end(), last->end()) - last->end();
        last->size += growth;
        total += growth;
      } else {
        window.reads.push_back(extent);
        total += extent.size;
      }
      window.read_of.push_back(window.reads.size() - 1);
    }
    if (window.reads.size() == 1) {
      TARN_TRY(window.buffers.emplace_back(), read(window.reads[0]));
    } else {
      TARN_TRY(window.buffers, read_extents(source_, window.reads, context_));
    }
    return window;
  }

  AnySource source_;
  Context context_;
  Buffer head_;
};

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

/// What the built-in readers share: they answer filters on keys rather than on values.
class KeyedReader : public PayloadReader {
 public:
  KeyedReader(Payload payload, const DataType& type)
      : payload_(std::move(payload)), layout_(type) {}

  /// Reads the header. Call it once, before anything else.
  virtual Status open() = 0;

  Result<Match> query(const ColumnFilter& filter) const final {
    if (!layout_.is_scaled()) return query_keys(filter);
    const auto [keys, exact] = layout_.rescale(filter);
    TARN_TRY(Match match, query_keys(keys));
    return exact || match.is_unknown() ? std::move(match)
                                       : Match::superset(std::move(match).rows());
  }

 protected:
  virtual Result<Match> query_keys(const ColumnFilter& filter) const = 0;

  const Payload& payload() const { return payload_; }
  const KeyLayout& layout() const { return layout_; }
  const Context& context() const { return payload_.context(); }

 private:
  Payload payload_;
  KeyLayout layout_;
};

}  // namespace tarn::inline v1::detail::file_index
