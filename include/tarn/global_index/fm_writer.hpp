#pragma once

#include <bit>
#include <cstdint>
#include <string_view>
#include <utility>

#include <tarn/codec/suffix_sorter.hpp>
#include <tarn/global_index/detail/fm/partition_writer.hpp>
#include <tarn/global_index/index_meta.hpp>

namespace tarn::inline v1 {

/// The shape of an `fm` file. The defaults are Java's.
struct FmWriteOptions {
  /// The most text in a partition, with a byte for the end of each row and one for its own.
  std::uint64_t partition_size = 16 << 20;
  std::uint64_t partition_row_count = 100'000;
  /// One text position in this many is stored: a power of two, up to 1,024. Halving it halves the
  /// time to find the row of an occurrence.
  std::uint32_t sample_rate = 32;
  BlockCompression compression{Compression::lz4};

  /// Reads `fm-index.partition-size`, `partition-row-count`, `sa-sample-rate`, `compression` and
  /// `compression-level`.
  static Result<FmWriteOptions> from(const Options& options) {
    FmWriteOptions out;
    TARN_TRY(out.partition_size,
             options.memory_size("fm-index.partition-size", out.partition_size, 2, INT32_MAX));
    TARN_TRY(const auto rows,
             options.integer("fm-index.partition-row-count",
                             static_cast<std::int64_t>(out.partition_row_count), 1, INT32_MAX));
    out.partition_row_count = static_cast<std::uint64_t>(rows);
    constexpr std::string_view rate_key = "fm-index.sa-sample-rate";
    const auto rate = options.integer(rate_key, out.sample_rate, 1, detail::fm::max_sample_rate);
    out.sample_rate = rate ? static_cast<std::uint32_t>(*rate) : 0;
    if (!std::has_single_bit(out.sample_rate))
      return options.bad_value(rate_key, "a power of two, up to 1024");
    TARN_TRY(out.compression, BlockCompression::from(options, "fm-index"));
    if (!options.find("fm-index.compression")) out.compression.codec = Compression::lz4;
    return out;
  }
};

/// Writes an `fm` index of consecutive rows, the first of which has id 0. Each partition goes to
/// the sink when it is full, so memory follows one partition, at about eight bytes for each of its
/// own. After an error, every call fails.
class FmWriter {
 public:
  /// Borrows what `sink` refers to.
  static Result<FmWriter> create(AnySink sink, SuffixSorter sorter,
                                 const FmWriteOptions& options = {}, const Context& context = {}) {
    if (!sorter) {
      return detail::unsupported(
          "building an fm index needs a suffix sorter, such as libdivsufsort's, and this program "
          "was built without one");
    }
    if (options.partition_size < 2 || options.partition_size > INT32_MAX ||
        options.partition_row_count == 0 || !std::has_single_bit(options.sample_rate) ||
        options.sample_rate > detail::fm::max_sample_rate) {
      return detail::invalid("an fm index needs a partition size from 2 to 2^31 - 1, a row count ",
                             "above 0, and a sample rate that is a power of two up to 1024");
    }
    TARN_CHECK(detail::FileOutput::check_codec(options.compression.codec, context));
    return FmWriter(sink, sorter, options, context);
  }

  /// A value must fit a partition.
  Status add(std::string_view value) { return state_ ? state_ = append(value, false) : state_; }
  Status add_null() { return state_ ? state_ = append({}, true) : state_; }

  /// With no rows, it writes nothing and returns a size of 0: the format has no empty file.
  Result<WrittenIndex> finish() {
    TARN_CHECK(std::exchange(state_, detail::invalid("the fm index is finished")));
    if (partition_.rows() == 0) return WrittenIndex{};
    TARN_CHECK(write_partition());
    detail::ByteWriter fields(context_.memory);
    fields.be<std::uint64_t>(0);
    fields.be<std::uint64_t>(rows_written_);
    fields.be<std::uint32_t>(
        static_cast<std::uint32_t>(entries_.size() / detail::fm::PartitionEntry::stored_size));
    detail::ByteWriter meta(context_.memory);
    meta.append(as_bytes(detail::fm::meta_magic));
    meta.be<std::uint32_t>(detail::fm::format_version);
    meta.append(fields.bytes());
    meta.append(entries_.bytes());
    detail::fm::seal(meta, context_);
    TARN_CHECK(out_.write_ending(meta.bytes(), fields.bytes(), detail::fm::file_magic));
    TARN_CHECK(out_.flush());
    return WrittenIndex{out_.position(), rows_written_, meta.to_vector()};
  }

 private:
  FmWriter(AnySink sink, SuffixSorter sorter, const FmWriteOptions& options, const Context& context)
      : options_(options),
        context_(context),
        out_(sink, options.compression, context),
        partition_(sorter, options.sample_rate, context),
        entries_(context.memory) {}

  Status append(std::string_view value, bool is_null) {
    TARN_CHECK(detail::check_cancelled(context_));
    if (value.size() + 2 > options_.partition_size) {
      return detail::invalid("a value of ", value.size(), " bytes does not fit a partition of ",
                             options_.partition_size, ": raise the option fm-index.partition-size");
    }
    if (partition_.rows() == options_.partition_row_count ||
        partition_.length() + value.size() + 1 > options_.partition_size) {
      TARN_CHECK(write_partition());
    }
    partition_.add(value, is_null);
    return {};
  }

  Status write_partition() {
    const std::uint32_t rows = partition_.rows();
    entries_.be<std::uint64_t>(out_.position());
    TARN_CHECK(partition_.write(rows_written_, out_));
    entries_.be<std::uint64_t>(out_.position());
    entries_.be<std::uint64_t>(rows_written_);
    entries_.be<std::uint32_t>(rows);
    rows_written_ += rows;
    return {};
  }

  FmWriteOptions options_;
  Context context_;
  detail::fm::Output out_;
  detail::fm::PartitionWriter partition_;
  detail::ByteWriter entries_;  // of the meta, one for each partition written
  std::uint64_t rows_written_ = 0;
  Status state_;
};

}  // namespace tarn::inline v1
