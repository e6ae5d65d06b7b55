#pragma once

#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include <tarn/core/context.hpp>
#include <tarn/core/result.hpp>
#include <tarn/io/buffer.hpp>
#include <tarn/io/detail/parallel_reads.hpp>

namespace tarn::inline v1 {

/// Immutable bytes of a known size. `read` returns the whole extent or an error, and many threads
/// may call it at once. Readers hold their source by value, so a copy should share the file.
template <class S>
concept Source = requires(const S& source, Extent extent, const Context& context) {
  { source.size() } -> std::same_as<std::uint64_t>;
  { source.read(extent, context) } -> std::same_as<Result<Buffer>>;
};

/// A source that can fetch several extents in parallel. It returns one buffer for each, in order.
template <class S>
concept BatchSource = Source<S> && requires(const S& source, std::span<const Extent> extents,
                                            const Context& context) {
  { source.read_many(extents, context) } -> std::same_as<Result<std::vector<Buffer>>>;
};

namespace detail {

inline Status check_inside(Extent extent, std::uint64_t file_size) {
  if (extent.lies_within({0, file_size})) return {};
  return corrupt("the file is truncated or damaged: ", extent.size, " bytes are wanted at ",
                 extent.offset, ", but it has ", file_size);
}

inline Status begin_read(Extent extent, std::uint64_t file_size, const Context& context) {
  TARN_CHECK(check_cancelled(context));
  TARN_CHECK(check_inside(extent, file_size));
  count(context, &Counters::reads);
  count(context, &Counters::bytes_read, extent.size);
  return {};
}

inline Status check_whole(const Buffer& buffer, Extent extent) {
  if (buffer.bytes.size() == extent.size) return {};
  return make_error(ErrorCode::io,
                    {"a read of ", extent.size, " bytes returned ", buffer.bytes.size()})
      .at(extent.offset);
}

template <Source S>
Result<std::vector<Buffer>> fetch_many(const S& source, std::span<const Extent> extents,
                                       const Context& context) {
  if constexpr (BatchSource<S>) {
    return source.read_many(extents, context);
  } else {
    std::vector<Buffer> buffers(extents.size());
    TARN_CHECK(run_reads(buffers, context, [&](std::size_t i, const Context& own) -> Status {
      TARN_TRY(buffers[i], source.read(extents[i], own));
      return {};
    }));
    return buffers;
  }
}

}  // namespace detail

/// How tarn reads. It checks the bounds and the cancellation flag, counts the read, and refuses a
/// short one, so a host's source needs to do none of that.
template <Source S>
Result<Buffer> read_extent(const S& source, Extent extent, const Context& context) {
  if (extent.size == 0 && extent.offset <= source.size()) return Buffer{};
  TARN_CHECK(detail::begin_read(extent, source.size(), context));
  detail::count_requests(context, 1);
  TARN_TRY(Buffer buffer, source.read(extent, context));
  TARN_CHECK(detail::check_whole(buffer, extent));
  return buffer;
}

/// As `read_extent`, in one call to a `BatchSource`, or else on the context's executor.
template <Source S>
Result<std::vector<Buffer>> read_extents(const S& source, std::span<const Extent> extents,
                                         const Context& context) {
  for (const Extent extent : extents)
    TARN_CHECK(detail::begin_read(extent, source.size(), context));
  detail::count_requests(context, extents.size());
  TARN_TRY(auto buffers, detail::fetch_many(source, extents, context));
  if (buffers.size() != extents.size()) {
    return detail::make_error(ErrorCode::io,
                              {"a read of ", extents.size(), " extents returned ", buffers.size()});
  }
  for (std::size_t i = 0; i < extents.size(); ++i) {
    TARN_CHECK(detail::check_whole(buffers[i], extents[i]));
  }
  return buffers;
}

/// Bytes in memory. Reads copy nothing.
class MemorySource {
 public:
  /// Borrows `bytes`, which must outlive every reader and buffer made from this source.
  explicit MemorySource(Bytes bytes) : buffer_{bytes} {}
  explicit MemorySource(ByteVector&& bytes) : buffer_(Buffer::adopt(std::move(bytes))) {}
  explicit MemorySource(Buffer buffer) : buffer_(std::move(buffer)) {}

  std::uint64_t size() const { return buffer_.bytes.size(); }
  Result<Buffer> read(Extent extent, const Context& /*context*/) const {
    TARN_CHECK(detail::check_inside(extent, size()));
    return buffer_.slice(extent.offset, extent.size);
  }

 private:
  Buffer buffer_;
};

/// Any source behind one type, at the price of a virtual call for each read.
class AnySource {
 public:
  template <class S>
    requires(!std::same_as<S, AnySource> && Source<S>)
  AnySource(S source) : source_(std::make_shared<const Model<S>>(std::move(source))) {}

  std::uint64_t size() const { return source_->size(); }
  Result<Buffer> read(Extent extent, const Context& context) const {
    return source_->read(extent, context);
  }
  Result<std::vector<Buffer>> read_many(std::span<const Extent> extents,
                                        const Context& context) const {
    return source_->read_many(extents, context);
  }

 private:
  struct Interface {
    virtual ~Interface() = default;
    virtual std::uint64_t size() const = 0;
    virtual Result<Buffer> read(Extent, const Context&) const = 0;
    virtual Result<std::vector<Buffer>> read_many(std::span<const Extent>,
                                                  const Context&) const = 0;
  };

  template <class S>
  struct Model final : Interface {
    explicit Model(S&& wrapped) : source(std::move(wrapped)) {}
    std::uint64_t size() const override { return source.size(); }
    Result<Buffer> read(Extent extent, const Context& context) const override {
      return source.read(extent, context);
    }
    Result<std::vector<Buffer>> read_many(std::span<const Extent> extents,
                                          const Context& context) const override {
      return detail::fetch_many(source, extents, context);
    }
    S source;
  };

  std::shared_ptr<const Interface> source_;
};

/// Part of another source, with offsets that start at 0.
template <Source S>
class SliceSource {
 public:
  /// `extent` must lie inside `source`.
  SliceSource(S source, Extent extent) : source_(std::move(source)), extent_(extent) {
    TARN_ASSERT(extent.lies_within({0, source_.size()}));
  }

  std::uint64_t size() const { return extent_.size; }
  Result<Buffer> read(Extent extent, const Context& context) const {
    TARN_CHECK(detail::check_inside(extent, size()));
    return source_.read({extent_.offset + extent.offset, extent.size}, context);
  }
  Result<std::vector<Buffer>> read_many(std::span<const Extent> extents,
                                        const Context& context) const {
    std::vector<Extent> shifted(extents.begin(), extents.end());
    for (Extent& extent : shifted) {
      TARN_CHECK(detail::check_inside(extent, size()));
      extent.offset += extent_.offset;
    }
    return detail::fetch_many(source_, shifted, context);
  }

 private:
  S source_;
  Extent extent_;
};

static_assert(Source<MemorySource> && BatchSource<AnySource> &&
              BatchSource<SliceSource<MemorySource>>);

}  // namespace tarn::inline v1
