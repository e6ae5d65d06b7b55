#pragma once

#include <cstdint>

#include <tarn/io/sink.hpp>

namespace tarn::inline v1 {

/// Where one payload goes. It borrows a sink, counts from 0 wherever that sink stands, and cannot
/// close it. Its first failure is final.
class PayloadSink {
 public:
  explicit PayloadSink(AnySink sink) : sink_(sink) {}
  PayloadSink(const PayloadSink&) = delete;
  PayloadSink& operator=(const PayloadSink&) = delete;
  ~PayloadSink() = default;

  Status write(Bytes bytes) {
    if (status_ && !bytes.empty()) status_ = sink_.write(bytes);
    if (status_) position_ += bytes.size();
    return status_;
  }
  Status flush() {
    if (status_) status_ = sink_.flush();
    return status_;
  }

  /// The bytes written so far.
  std::uint64_t position() const { return position_; }
  const Status& status() const { return status_; }

 private:
  AnySink sink_;
  std::uint64_t position_ = 0;
  Status status_;
};

static_assert(Sink<PayloadSink>);

}  // namespace tarn::inline v1
