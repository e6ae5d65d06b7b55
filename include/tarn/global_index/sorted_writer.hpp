#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include <tarn/global_index/detail/sort/key_rows.hpp>
#include <tarn/global_index/index_meta.hpp>
#include <tarn/io/sink.hpp>
#include <tarn/rows/row_set.hpp>
#include <tarn/sst/detail/block_frame.hpp>
#include <tarn/types/convert.hpp>

namespace tarn::inline v1 {
namespace detail {

inline Status check_row_id(std::uint64_t row_id) {
  if (row_id <= max_row_id) return {};
  return invalid("row id ", row_id, " is above Paimon's largest");
}

inline Status check_bitmap_size(std::uint64_t size) {
  if (size <= INT32_MAX) return {};
  return make_error(ErrorCode::limit, {"a bitmap of ", size, " bytes is past the format's 2 GiB"});
}

[[gnu::cold, gnu::noinline]] inline Error key_outside_type(const DataType& type,
                                                           std::uint64_t row_id) {
  return invalid("the key of row ", row_id, " is not a value of ",
                 printable(type.with_nullable(true).to_string()));
}

}  // namespace detail

/// Streams rows, in ascending order of key, into a BTree or bitmap global index. It holds one
/// block, a bitmap each of one key's rows and of the null rows, and a few bytes for each block
/// written. After any error it stays failed, and what the sink received is not an index.
template <class Encoder, Sink S>
class SortedIndexWriter {
 public:
  using WriteOptions = typename Encoder::WriteOptions;

  /// Borrows `sink`, and writes nothing yet.
  static Result<SortedIndexWriter> create(S& sink, const DataType& key_type,
                                          const WriteOptions& options = {},
                                          const Context& context = {}) {
    TARN_TRY(auto codec, detail::KeyCodec::of(key_type));
    TARN_CHECK(options.check());
    TARN_CHECK(detail::FileOutput::check_codec(options.compression.codec, context));
    return SortedIndexWriter(sink, std::move(codec), options, context);
  }

  /// Copies `key`, which must not be below the one before.
  Status add(const Datum& key, std::uint64_t row_id) {
    if (!state_) [[unlikely]]
      return state_;
    if (row_id > max_row_id) [[unlikely]]
      return state_ = detail::check_row_id(row_id);
    if (const auto order = order_after_last(key); std::is_neq(order)) {
      if (Status started = start_key(key, std::is_gt(order), row_id); !started) [[unlikely]]
        return state_ = started;
    }
    ids_.add(row_id);
    ++row_count_;
    return {};
  }

  /// Null rows may come at any point.
  Status add_null(std::uint64_t row_id) {
    TARN_CHECK(state_);
    TARN_CHECK(state_ = detail::check_row_id(row_id));
    nulls_.add(row_id);
    ++row_count_;
    return {};
  }

  Status add_nulls(const RowSet& row_ids) {
    TARN_CHECK(state_);
    if (!row_ids.empty()) TARN_CHECK(state_ = detail::check_row_id(row_ids.max()));
    nulls_.add(row_ids);
    row_count_ += row_ids.count();
    return {};
  }

  /// Writes the rest of the file and flushes the sink.
  Result<WrittenIndex> finish() {
    TARN_CHECK(std::exchange(state_, detail::invalid("the index writer is finished")));
    IndexMeta meta;
    if (!ids_.empty()) {
      meta.keys = {first_key_, key_};
      TARN_CHECK(write_key());
    }
    const RowSet nulls = std::move(nulls_).finish();
    meta.has_nulls = !nulls.empty();
    TARN_CHECK(encoder_.finish(nulls, out_));
    TARN_CHECK(out_.drain_to(*sink_));
    TARN_CHECK(sink_->flush());
    TARN_TRY(ByteVector stored, meta.serialize(codec_.type()));
    return WrittenIndex{out_.position(), row_count_, std::move(stored)};
  }

 private:
  SortedIndexWriter(S& sink, detail::KeyCodec codec, const WriteOptions& options,
                    const Context& context)
      : sink_(&sink),
        codec_(std::move(codec)),
        domain_(codec_.type()),
        encoder_(options, context),
        out_(options.compression, context),
        ids_(Encoder::keeps_order, context),
        nulls_(context) {}

  /// As `key <=> key_`, but eight bytes of text often settle it without a call.
  std::strong_ordering order_after_last(const Datum& key) const {
    if (ids_.empty()) return std::strong_ordering::greater;
    if (key.number != key_.number) return key.number <=> key_.number;
    if (key.bytes.empty() && key_.bytes.empty()) return std::strong_ordering::equal;
    if (key.bytes.size() >= 8 && key_.bytes.size() >= 8) {
      const auto head = [](std::string_view text) {
        return detail::load_be<std::uint64_t>(as_bytes(text).data());
      };
      if (head(key.bytes) != head(key_.bytes)) return head(key.bytes) <=> head(key_.bytes);
    }
    return key.bytes.compare(key_.bytes) <=> 0;
  }

  /// With unique keys this runs for each row, and calls would take much of its time. An encoder
  /// must keep its rarer work out of line.
  [[gnu::flatten]] Status start_key(const Datum& key, bool ascends, std::uint64_t row_id) {
    if (!domain_.contains(key)) [[unlikely]]
      return detail::key_outside_type(codec_.type(), row_id);
    if (ids_.empty()) {
      first_key_ = Key(key);
    } else {
      if (!ascends) [[unlikely]]
        return unsorted(key, row_id);
      TARN_CHECK(write_key());
    }
    key_.number = key.number;
    if (key_.bytes.size() != key.bytes.size()) key_.bytes.resize(key.bytes.size());
    detail::copy_short_bytes(reinterpret_cast<std::byte*>(key_.bytes.data()), as_bytes(key.bytes));
    return {};
  }

  Status write_key() {
    detail::KeyBuffer buffer;
    const Bytes key = codec_.encode(key_, buffer);
    TARN_CHECK(ids_.finish() ? encoder_.add_packed(key, ids_.set(), out_, *sink_)
                             : encoder_.add(key, ids_.list(), out_));
    ids_.clear();
    return out_.size() < 32 << 10 ? Status() : drain();
  }

  [[gnu::noinline]] Status drain() {
    TARN_CHECK(detail::check_cancelled(out_.context()));
    return out_.drain_to(*sink_);
  }

  [[gnu::cold, gnu::noinline]] Error unsorted(const Datum& key, std::uint64_t row_id) const {
    return detail::invalid("keys must ascend, but ", quote(format_datum(key, codec_.type())),
                           " of row ", row_id, " follows ",
                           quote(format_datum(key_, codec_.type())));
  }

  S* sink_;
  detail::KeyCodec codec_;
  detail::Domain domain_;
  Encoder encoder_;
  detail::FileOutput out_;
  Key first_key_;
  Key key_;
  detail::KeyRows ids_;  // of `key_`; empty only before the first key
  RowSetBuilder nulls_;
  std::uint64_t row_count_ = 0;
  Status state_;
};

}  // namespace tarn::inline v1
