#pragma once

#include <cstddef>
#include <cstdint>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/core/detail/modified_utf.hpp>
#include <tarn/meta/detail/data_file_writer.hpp>
#include <tarn/split/detail/format.hpp>
#include <tarn/split/split.hpp>

namespace tarn::inline v1 {
namespace detail {

/// Refuses what has no encoding, and what the decoder would refuse.
inline Status check_encodable(const Split& split) {
  const std::int32_t version = split.encoding.version;
  if (version != 8 && version != 9) {
    return unsupported("DataSplit version ", version, " cannot be written; 8 and 9 can");
  }
  if (split.index_query) {
    return unsupported(
        "an IndexQuerySplit cannot be written; reset index_query to write its DataSplit");
  }
  if (split.bucket == -1) return invalid("a split's bucket cannot be -1");
  if (split.deletion_files && split.deletion_files->size() != split.data_files.size()) {
    return invalid(split.deletion_files->size(), " deletion files for ", split.data_files.size(),
                   " data files");
  }
  if (split.scores && !split.row_ranges) return invalid("scores need row ranges");
  if (split.is_fallback && split.row_ranges) {
    return invalid("an IndexedSplit takes its fallback flag in fallback_frames, not is_fallback");
  }
  if (!split.fallback_frames.empty() && !split.encoding.framed) {
    return invalid("fallback_frames need a framed encoding");
  }
  return {};
}

class SplitEncoder {
 public:
  explicit SplitEncoder(const Split& split) : split_(split) {}

  Result<ByteVector> encode() {
    for (const bool flag : split_.fallback_frames) {
      write_frame_header(SplitFrameType::fallback);
      write_bool(flag);
    }
    if (split_.encoding.framed) {
      write_frame_header(split_.row_ranges    ? SplitFrameType::indexed
                         : split_.is_fallback ? SplitFrameType::fallback_data
                                              : SplitFrameType::data);
    }
    TARN_CHECK(split_.row_ranges ? write_indexed_split() : write_data_split());
    if (split_.is_fallback) write_bool(*split_.is_fallback);
    // This also vouches for every count and size, since none can be larger than the whole.
    if (out_.size() <= INT32_MAX) return out_.to_vector();
    return make_error(ErrorCode::limit, {"the split is over the format's 2 GiB"});
  }

 private:
  void write_bool(bool value) { out_.u8(value ? 1 : 0); }
  void write_count(std::size_t count) { out_.be<std::uint32_t>(static_cast<std::uint32_t>(count)); }

  void write_sized(Bytes bytes) {
    write_count(bytes.size());
    out_.append(bytes);
  }

  void write_header(std::uint64_t magic, std::int32_t version) {
    out_.be<std::uint64_t>(magic);
    out_.be<std::int32_t>(version);
  }

  void write_frame_header(SplitFrameType type) {
    write_header(split_frame_magic, split_frame_version);
    out_.be<std::int32_t>(static_cast<std::int32_t>(type));
  }

  Status write_indexed_split() {
    write_header(indexed_split_magic, indexed_split_version);
    TARN_CHECK(write_data_split());
    write_count(split_.row_ranges->size());
    for (const RowRange range : *split_.row_ranges) {
      if (range.first > range.last || range.last > max_row_id) {
        return invalid("the row range from ", range.first, " to ", range.last,
                       " is inverted or too large");
      }
      out_.be<std::uint64_t>(range.first);
      out_.be<std::uint64_t>(range.last);
    }
    write_bool(split_.scores.has_value());
    if (!split_.scores) return {};
    write_count(split_.scores->size());
    for (const float score : *split_.scores) out_.be<float>(score);
    return {};
  }

  Status write_data_split() {
    write_header(data_split_magic, split_.encoding.version);
    out_.be<std::int64_t>(split_.snapshot_id);
    write_sized(split_.partition.serialize());
    out_.be<std::int32_t>(split_.bucket);
    TARN_CHECK(write_modified_utf(out_, split_.bucket_path));
    write_bool(split_.total_buckets.has_value());
    if (split_.total_buckets) out_.be<std::int32_t>(*split_.total_buckets);
    write_count(0);     // before-files
    write_bool(false);  // and their deletion files

    write_count(split_.data_files.size());
    for (const DataFileMeta& file : split_.data_files) {
      auto row = DataFileWriter::write(file, data_file_arity(split_.encoding.version));
      if (!row) return std::move(row).error().within("data file " + quote(file.file_name));
      write_sized(row->bytes());
    }
    write_bool(split_.deletion_files.has_value());
    if (split_.deletion_files) {
      write_count(split_.deletion_files->size());
      for (const auto& file : *split_.deletion_files) {
        write_bool(file.has_value());
        if (file) TARN_CHECK(write_deletion_file(*file));
      }
    }
    write_bool(split_.is_streaming);
    write_bool(split_.raw_convertible);
    return {};
  }

  Status write_deletion_file(const DeletionFile& file) {
    if ((file.offset | file.length | file.cardinality.value_or(0)) > INT64_MAX) {
      return invalid("a number of the deletion file ", quote(file.path), " is too large");
    }
    TARN_CHECK(write_modified_utf(out_, file.path));
    out_.be<std::uint64_t>(file.offset);
    out_.be<std::uint64_t>(file.length);
    out_.be<std::uint64_t>(file.cardinality.value_or(UINT64_MAX));
    return {};
  }

  const Split& split_;
  ByteWriter out_;
};

}  // namespace detail

/// Java's bytes for `split`, in the form that `split.encoding` names. A field that the form cannot
/// hold is an error.
inline Result<ByteVector> encode_split(const Split& split) {
  TARN_CHECK(detail::check_encodable(split));
  return detail::SplitEncoder(split).encode();
}

}  // namespace tarn::inline v1
