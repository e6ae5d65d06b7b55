#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include <tarn/core/context.hpp>
#include <tarn/core/detail/byte_reader.hpp>
#include <tarn/core/detail/modified_utf.hpp>
#include <tarn/split/detail/format.hpp>
#include <tarn/split/detail/index_query.hpp>
#include <tarn/split/split.hpp>

namespace tarn::inline v1 {
namespace detail {

template <class File>
class SplitDecoder {
 public:
  static Result<BasicSplit<File>> run(const Buffer& input, const Limits& limits) {
    Result<BasicSplit<File>> split = BasicSplit<File>{};
    if (Status status = SplitDecoder(input, limits, *split).decode(); !status.ok()) {
      split = std::move(status).error();
    }
    return split;
  }

 private:
  SplitDecoder(const Buffer& input, const Limits& limits, BasicSplit<File>& out)
      : input_(input), limits_(limits), in_(input.bytes, "the split"), out_(out) {}

  Status decode() {
    const std::uint64_t magic = peek_magic();
    if (magic >> 32 == java_object_stream_magic) {
      return unsupported(
          "this is a Java object stream; serialize the split with SplitSerializer or with its own "
          "serialize method");
    }
    if (magic == split_frame_magic) {
      TARN_CHECK(read_frames());
    } else if (magic == indexed_split_magic) {
      TARN_CHECK(read_indexed_split());
    } else {
      TARN_CHECK(read_data_split());
      // A raw FallbackDataSplit differs from a DataSplit only by this byte.
      if (in_.remaining() == 1 && in_.rest()[0] <= std::byte{1}) {
        TARN_TRY(out_.is_fallback, read_bool());
      }
    }
    return in_.expect_end();
  }

  /// Converts late, so that the compiler can build the large struct inside the vector.
  struct InPlace {
    const DataFileView& view;
    const std::shared_ptr<const void>& owner;
    operator DataFileMeta() const { return view.to_meta(owner); }
  };

  std::uint64_t peek_magic() const {
    return in_.remaining() < 8 ? 0 : load_be<std::uint64_t>(in_.rest().data());
  }

  Status read_header(std::uint64_t magic, std::int32_t version, const char* name) {
    TARN_TRY(const auto found_magic, in_.be<std::uint64_t>());
    if (found_magic != magic) return in_.fault("no ", name, " where one should start");
    TARN_TRY(const auto found, in_.be<std::int32_t>());
    if (found != version) return unsupported(name, " version ", found, " is not supported");
    return {};
  }

  Result<bool> read_bool() {
    TARN_TRY(const auto byte, in_.u8());
    if (byte > 1) return in_.fault(byte, " in place of a boolean");
    return byte == 1;
  }

  Result<std::uint64_t> read_unsigned(const char* what) {
    TARN_TRY(const auto value, in_.be<std::int64_t>());
    if (value < 0) return in_.fault("a negative ", what);
    return static_cast<std::uint64_t>(value);
  }

  Result<Bytes> read_sized() {
    TARN_TRY(const auto size, in_.be<std::uint32_t>());
    return in_.take(size);
  }

  Status read_path(std::string& out) {
    ByteReader ahead = in_;
    TARN_TRY(const auto size, ahead.be<std::uint16_t>());
    TARN_TRY(const Bytes bytes, ahead.take(size));
    if (is_utf8_name(as_text(bytes))) {
      out = std::string(as_text(bytes));
      in_ = ahead;
      return {};
    }
    TARN_TRY(out, read_modified_utf(in_));
    return {};
  }

  Status read_frames() {
    out_.encoding.framed = true;
    while (out_.fallback_frames.size() < limits_.max_nesting_depth) {
      TARN_CHECK(read_header(split_frame_magic, split_frame_version, "split frame"));
      TARN_TRY(const auto type, in_.be<std::int32_t>());
      if (SplitFrameType{type} != SplitFrameType::fallback) return read_body(SplitFrameType{type});
      TARN_TRY(const bool flag, read_bool());
      out_.fallback_frames.push_back(flag);
    }
    return over_limit("the depth of the split's frames", out_.fallback_frames.size() + 1,
                      "max_nesting_depth", limits_.max_nesting_depth);
  }

  Status read_body(SplitFrameType type) {
    switch (type) {
      case SplitFrameType::data:
        return read_data_split();
      case SplitFrameType::indexed:
        return read_indexed_split();
      case SplitFrameType::fallback_data: {
        TARN_CHECK(read_data_split());
        TARN_TRY(out_.is_fallback, read_bool());
        return {};
      }
      case SplitFrameType::incremental:
        return unsupported("an incremental split is not supported");
      case SplitFrameType::chain:
        return unsupported("a chain split is not supported");
      case SplitFrameType::query_auth:
        return unsupported(
            "a query-auth split is not supported: unwrapping it would drop its access rules");
      case SplitFrameType::index_query:
        return read_index_query_split();
      default:
        return unsupported("split frame type ", static_cast<std::int32_t>(type), " is unknown");
    }
  }

  Status read_index_query_split() {
    TARN_TRY(const auto version, in_.be<std::int32_t>());
    if (version != index_query_split_version)
      return unsupported("IndexQuerySplit version ", version, " is not supported");
    TARN_CHECK(read_data_split());
    return IndexQueryDecoder(in_).read(out_.index_query.emplace());
  }

  Status read_indexed_split() {
    TARN_CHECK(read_header(indexed_split_magic, indexed_split_version, "IndexedSplit"));
    TARN_CHECK(read_data_split());
    TARN_TRY(const std::size_t range_count, in_.count_be(/*min_bytes_each=*/16));
    for (RowRange& range : out_.row_ranges.emplace(range_count)) {
      TARN_TRY(range.first, read_unsigned("row id"));
      TARN_TRY(range.last, read_unsigned("row id"));
      if (range.first > range.last) {
        return in_.fault("an inverted row range, from ", range.first, " to ", range.last);
      }
    }
    TARN_TRY(const bool has_scores, read_bool());
    if (!has_scores) return {};
    TARN_TRY(const std::size_t score_count, in_.count_be(/*min_bytes_each=*/4));
    for (float& score : out_.scores.emplace(score_count)) {
      TARN_TRY(score, in_.be<float>());
    }
    return {};
  }

  Status read_data_split() {
    std::int32_t& version = out_.encoding.version = 1;
    if (peek_magic() == data_split_magic) {
      TARN_CHECK(in_.take(8));
      TARN_TRY(version, in_.be<std::int32_t>());
      if (version < 2 || version > newest_split_version) {
        return unsupported("DataSplit version ", version, " is not supported");
      }
    }
    TARN_TRY(out_.snapshot_id, in_.be<std::int64_t>());
    TARN_TRY(const Bytes partition, read_sized());
    TARN_TRY(out_.partition,
             BinaryRow::deserialize({partition, input_.owner}).at(in_.offset() - partition.size()));
    TARN_TRY(out_.bucket, in_.be<std::int32_t>());
    if (out_.bucket == -1) return in_.fault("no bucket");
    TARN_CHECK(read_path(out_.bucket_path));
    TARN_TRY(const bool has_total, version >= 6 ? read_bool() : false);
    if (has_total) {
      TARN_TRY(out_.total_buckets, in_.be<std::int32_t>());
    }

    TARN_TRY(const auto before_files, in_.be<std::int32_t>());
    if (before_files < 0) return in_.fault("a count of ", before_files);
    if (before_files > 0) return unsupported("a split with before-files is not supported");
    TARN_TRY(const bool has_before_deletions, read_bool());
    if (has_before_deletions) {
      return unsupported("a split with before-deletion files is not supported");
    }

    TARN_CHECK(read_data_files(data_file_arity(version)));
    TARN_CHECK(read_deletion_files(/*with_cardinality=*/version >= 4));
    TARN_TRY(out_.is_streaming, read_bool());
    TARN_TRY(out_.raw_convertible, read_bool());
    return {};
  }

  Status read_data_files(std::size_t arity) {
    TARN_TRY(const std::size_t count, in_.count_be(4 + row_header_size(arity) + 8 * arity));
    out_.data_files.reserve(count);
    for (std::size_t i = 0; i < count; ++i) {
      TARN_TRY(const Bytes row, read_sized());
      auto view = DataFileView::of(row, arity);
      if (!view.ok()) [[unlikely]] {
        return std::move(view)
            .error()
            .within(concat("data file ", i))
            .at(in_.offset() - row.size());
      }
      if constexpr (std::same_as<File, DataFileView>) {
        out_.data_files.push_back(*view);
      } else {
        out_.data_files.emplace_back(InPlace{*view, input_.owner});
      }
    }
    return {};
  }

  Status read_deletion_files(bool with_cardinality) {
    TARN_TRY(const bool has_list, read_bool());
    if (!has_list) return {};
    TARN_TRY(const std::size_t count, in_.count_be(/*min_bytes_each=*/1));
    if (count != out_.data_files.size()) {
      return in_.fault(count, " deletion files for ", out_.data_files.size(), " data files");
    }
    for (std::optional<DeletionFile>& entry : out_.deletion_files.emplace(count)) {
      TARN_TRY(const bool present, read_bool());
      if (!present) continue;
      DeletionFile& file = entry.emplace();
      TARN_CHECK(read_path(file.path));
      TARN_TRY(file.offset, read_unsigned("deletion vector offset"));
      TARN_TRY(file.length, read_unsigned("deletion vector length"));
      if (!with_cardinality) continue;
      TARN_TRY(const auto cardinality, in_.be<std::int64_t>());
      if (cardinality < -1) return in_.fault("a negative deletion vector cardinality");
      if (cardinality != -1) file.cardinality = static_cast<std::uint64_t>(cardinality);
    }
    return {};
  }

  const Buffer& input_;
  const Limits& limits_;
  ByteReader in_;
  BasicSplit<File>& out_;
};

}  // namespace detail

/// Whether `head`, the first 8 bytes or more, has the magic number of a split or of a Java object
/// stream. A DataSplit of version 1 has none.
inline bool has_split_magic(Bytes head) {
  if (head.size() < 8) return false;
  const auto magic = detail::load_be<std::uint64_t>(head.data());
  return magic == detail::data_split_magic || magic == detail::indexed_split_magic ||
         magic == detail::split_frame_magic || magic >> 32 == detail::java_object_stream_magic;
}

/// Decodes a DataSplit of versions 1 to 9, an IndexedSplit or a fallback split, raw or in the frame
/// of `SplitSerializer`, or an IndexQuerySplit in that frame. The split's binary rows share
/// `input`. Whatever the bytes say, decoding allocates at most 32 times their size, plus 1 KiB.
inline Result<Split> decode_split(const Buffer& input, const Context& context = {}) {
  return detail::SplitDecoder<DataFileMeta>::run(input, context.limits);
}

/// As above, on a copy of `bytes`.
inline Result<Split> decode_split(Bytes bytes, const Context& context = {}) {
  return decode_split(copy_buffer(bytes, context.memory), context);
}

/// Makes every check of `decode_split`, but leaves the files' metadata in `bytes`, which must
/// outlive the view. It allocates nothing for a data file.
inline Result<SplitView> view_split(Bytes bytes, const Context& context = {}) {
  return detail::SplitDecoder<DataFileView>::run({bytes}, context.limits);
}

}  // namespace tarn::inline v1
