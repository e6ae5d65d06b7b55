#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include <tarn/file_index/container_format.hpp>
#include <tarn/file_index/payload_sink.hpp>

namespace tarn::inline v1 {

/// Writes one payload and returns true; or writes nothing and returns false, for an empty entry. No
/// callback means false.
using PayloadCallback = std::function<Result<bool>(PayloadSink&)>;

/// Writes a container to a sink that it borrows. A failure is final, except that a refused name
/// changes nothing. Destroying the writer never finishes the container.
template <ContainerVersion Version, Sink S>
class ContainerWriter {
 public:
  /// Version 2 writes its first 12 bytes here. Version 1 writes nothing before `finish`.
  static Result<ContainerWriter> create(S& sink, const Context& context = {}) {
    ContainerWriter writer(sink, context);
    if (streams) TARN_CHECK(writer.append(prefix().bytes()));
    return writer;
  }

  Status write_index(std::string_view column, std::string_view type,
                     const PayloadCallback& callback) {
    TARN_CHECK(state_);
    detail::ByteWriter scratch;
    TARN_CHECK(detail::write_modified_utf(scratch, column));
    TARN_CHECK(detail::write_modified_utf(scratch, type));
    const std::string subject = detail::file_index::index_name(type, column);
    if (!names_.emplace(column, type).second) return detail::invalid(subject, " is repeated");
    // This stands if the callback throws, and answers one that calls the writer again.
    state_ = detail::invalid(subject, " is unfinished");
    return state_ =
               write_payload({std::string(column), std::string(type)}, callback).within(subject);
  }

  /// Completes the container and flushes the sink.
  Status finish() {
    TARN_CHECK(state_);
    state_ = detail::invalid("the container is finished");
    Status status = streams ? write_footer() : write_head_and_payloads();
    if (status) status = sink_->flush();
    if (!status) state_ = status;
    return status;
  }

  /// The bytes given to the sink so far.
  std::uint64_t size() const { return size_; }

 private:
  static constexpr bool streams = Version::version >= 2;

  /// What a `PayloadSink` writes to.
  struct Body {
    ContainerWriter* writer;

    Status write(Bytes bytes) const {
      if (streams) return writer->append(bytes);
      TARN_CHECK(check_v1_size(writer->held_.size() + bytes.size()));
      writer->held_.append(bytes);
      return {};
    }
    Status flush() const { return writer->sink_->flush(); }
  };

  ContainerWriter(S& sink, const Context& context) : sink_(&sink), held_(context.memory) {}

  static detail::ByteWriter prefix() {
    detail::ByteWriter out;
    out.be<std::int64_t>(detail::file_index::container_magic);
    out.be<std::int32_t>(Version::version);
    return out;
  }

  static Status check_v1_size(std::uint64_t size) {
    if (size <= INT32_MAX) return {};
    return detail::make_error(
        ErrorCode::limit,
        {"a version 1 container stops at 2 GiB: set file-index.format.version to 2"});
  }

  Status append(Bytes bytes) {
    if (!bytes.empty()) TARN_CHECK(sink_->write(bytes));
    size_ += bytes.size();
    return {};
  }

  Status write_payload(ContainerEntry entry, const PayloadCallback& callback) {
    const std::uint64_t start = streams ? size_ : held_.size();
    Body body{this};
    PayloadSink sink(body);
    const Result<bool> written = callback ? callback(sink) : false;
    TARN_CHECK(sink.status());  // even if the callback ignored it
    TARN_CHECK(written);
    if (*written) {
      entry.payload = {start, sink.position()};
    } else if (sink.position() != 0) {
      return detail::invalid("its writer wrote ", sink.position(),
                             " bytes but reported no payload");
    }
    entries_.push_back(std::move(entry));
    return {};
  }

  Status write_footer() {
    detail::ByteWriter out(held_.memory());
    TARN_CHECK(detail::file_index::write_directory<Version>(out, entries_, 0));
    if (out.size() > INT32_MAX) {
      return detail::make_error(ErrorCode::limit, {"a container's directory stops at 2 GiB"});
    }
    out.be<std::int32_t>(static_cast<std::int32_t>(out.size()));
    out.append(as_bytes(detail::file_index::container_tail_magic));
    return append(out.bytes());
  }

  Status write_head_and_payloads() {
    // The starts depend on the size of the head, so it is written twice.
    detail::ByteWriter head;
    for (int pass = 0; pass < 2; ++pass) {
      const std::size_t head_size = std::exchange(head, prefix()).size();
      TARN_CHECK(check_v1_size(head_size + held_.size()));
      head.be<std::int32_t>(static_cast<std::int32_t>(head_size));
      TARN_CHECK(detail::file_index::write_directory<Version>(head, entries_, head_size));
      head.be<std::int32_t>(0);
    }
    TARN_CHECK(append(head.bytes()));
    return append(held_.bytes());
  }

  S* sink_;
  std::uint64_t size_ = 0;
  detail::ByteWriter held_;  // version 1's payloads
  std::vector<ContainerEntry> entries_;
  std::set<std::pair<std::string, std::string>> names_;
  Status state_;
};

/// A `ContainerWriter` whose version is chosen at run time.
template <Sink S>
class AnyContainerWriter {
 public:
  static Result<AnyContainerWriter> create(int version, S& sink, const Context& context = {}) {
    TARN_CHECK(detail::file_index::check_container_version(version));
    if (version == 1) return wrap(ContainerWriter<ContainerV1, S>::create(sink, context));
    return wrap(ContainerWriter<ContainerV2, S>::create(sink, context));
  }

  Status write_index(std::string_view column, std::string_view type,
                     const PayloadCallback& callback) {
    return std::visit([&](auto& out) { return out.write_index(column, type, callback); }, writer_);
  }
  Status finish() {
    return std::visit([](auto& out) { return out.finish(); }, writer_);
  }
  std::uint64_t size() const {
    return std::visit([](auto& out) { return out.size(); }, writer_);
  }

 private:
  using Writer = std::variant<ContainerWriter<ContainerV1, S>, ContainerWriter<ContainerV2, S>>;

  explicit AnyContainerWriter(Writer writer) : writer_(std::move(writer)) {}

  static Result<AnyContainerWriter> wrap(auto created) {
    TARN_TRY(auto writer, std::move(created));
    return AnyContainerWriter(Writer(std::move(writer)));
  }

  Writer writer_;
};

}  // namespace tarn::inline v1
