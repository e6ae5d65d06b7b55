#pragma once

#include <concepts>
#include <cstddef>
#include <utility>

#include <tarn/core/bytes.hpp>
#include <tarn/core/result.hpp>

namespace tarn::inline v1 {

/// Where a writer appends. `write` takes all of the bytes or fails. Writers borrow their sink and
/// count their own offsets from 0; closing or publishing it is left to its owner.
template <class S>
concept Sink = requires(S& sink, Bytes bytes) {
  { sink.write(bytes) } -> std::same_as<Status>;
  { sink.flush() } -> std::same_as<Status>;
};

class MemorySink {
 public:
  Status write(Bytes bytes) {
    bytes_.insert(bytes_.end(), bytes.begin(), bytes.end());
    return {};
  }
  Status flush() { return {}; }

  Bytes bytes() const { return bytes_; }
  ByteVector take() { return std::exchange(bytes_, {}); }

 private:
  ByteVector bytes_;
};

/// A reference to any sink, behind one type.
class AnySink {
 public:
  template <class S>
    requires(!std::same_as<S, AnySink> && Sink<S>)
  AnySink(S& sink)
      : sink_(&sink),
        write_([](void* self, Bytes bytes) { return static_cast<S*>(self)->write(bytes); }),
        flush_([](void* self) { return static_cast<S*>(self)->flush(); }) {}

  Status write(Bytes bytes) { return write_(sink_, bytes); }
  Status flush() { return flush_(sink_); }

 private:
  void* sink_;
  Status (*write_)(void*, Bytes);
  Status (*flush_)(void*);
};

/// Makes a `Sink` of a borrowed stream whose `write` says how many bytes it took. Taking fewer than
/// it was given is an error.
template <class Stream>
  requires requires(Stream& stream, Bytes bytes) {
    { stream.write(bytes) } -> std::same_as<Result<std::size_t>>;
    { stream.flush() } -> std::same_as<Status>;
  }
class StreamSink {
 public:
  explicit StreamSink(Stream& stream) : stream_(&stream) {}

  Status write(Bytes bytes) {
    TARN_TRY(const std::size_t taken, stream_->write(bytes));
    if (taken == bytes.size()) return {};
    return detail::make_error(ErrorCode::io,
                              {"a short write: ", taken, " of ", bytes.size(), " bytes"});
  }
  Status flush() { return stream_->flush(); }

 private:
  Stream* stream_;
};

static_assert(Sink<MemorySink> && Sink<AnySink>);

}  // namespace tarn::inline v1
