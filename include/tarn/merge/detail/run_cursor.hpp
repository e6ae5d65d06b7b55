#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include <tarn/merge/detail/merge_files.hpp>
#include <tarn/merge/detail/merge_keys.hpp>

namespace tarn::inline v1::detail {

/// Goes through the files of one sorted run, and holds one batch of them. An index counts the rows
/// of that batch that the plan selects and the tests pass.
class RunCursor {
 public:
  /// The arguments must outlive it.
  RunCursor(std::span<const MergeFile> files, const KeyTests& tests, const MergeRules& rules,
            const Context& context)
      : files_(files),
        tests_(&tests),
        context_(&context),
        rows_(context.memory),
        keys_(rules.key, context.memory),
        sequences_(context.memory),
        kinds_(context.memory) {}

  /// Reads on if every key of the batch has been taken. False at the end of the run.
  Result<bool> refill(KeyReader& reader) {
    while (next_ == rows_.size() && !files_.empty()) {
      if (Status read = read_on(reader); !read)
        return std::move(read).error().within(quote(file().read.path));
    }
    return next_ != rows_.size();
  }

  const MergeFile& file() const { return files_.front(); }
  const MergeKeys& keys() const { return keys_; }
  /// The index of the first key that has not been taken.
  std::size_t next() const { return next_; }
  std::size_t size() const { return rows_.size(); }
  void take_until(std::size_t index) { next_ = index; }

  std::uint64_t position(std::size_t index) const {
    return stream_.first_position() + rows_[index];
  }
  RecordKind kind(std::size_t index) const { return kinds_[rows_[index]]; }
  std::int64_t sequence_number(std::size_t index) const { return sequences_[index]; }
  std::span<const std::int64_t> sequence_numbers() const { return sequences_; }
  /// The value of one of `MergeRules::sequence_fields`, or nothing for NULL.
  std::optional<Datum> sequence_field(std::size_t field, std::size_t index) const {
    const auto column = file().sequence_field_columns[field];
    return column ? stream_.columns()[*column].get(rows_[index]) : std::nullopt;
  }

 private:
  Status read_on(KeyReader& reader) {
    if (!std::exchange(is_open_, true)) TARN_CHECK(stream_.open(file().read, reader));
    if (!rows_.empty()) {
      const MergeKey last = keys_[rows_.size() - 1];
      last_number_ = last.number;
      last_bytes_ = last.bytes;
    }
    rows_.clear();
    next_ = 0;
    if (is_past_tests_) {
      stream_.close();
      files_ = {};
      return {};
    }
    TARN_TRY(is_open_, stream_.advance(*context_));
    if (is_open_) return load_batch();
    files_ = files_.subspan(1);
    return {};
  }

  Status load_batch() {
    rows_.resize(stream_.size());
    rows_.resize(file().rows.fill_indexes(stream_.first_position(), rows_));
    if (rows_.empty()) return {};
    const std::span<const ArrowView> columns = stream_.columns();
    TARN_CHECK(keys_.load(columns, rows_));
    TARN_CHECK(check_order());
    is_past_tests_ = tests_->end_before(columns, rows_.back());
    tests_->apply(columns, rows_);
    if (rows_.size() != keys_.size() && !rows_.empty()) TARN_CHECK(keys_.load(columns, rows_));
    if (const auto column = file().sequence_column) {
      TARN_CHECK(check_no_nulls(columns[*column], "_SEQUENCE_NUMBER"));
      gather_numbers(columns[*column], types::bigint(), rows_, sequences_);
    } else {
      sequences_.resize(rows_.size());
      std::fill(sequences_.begin(), sequences_.end(), file().sequence_number);
    }
    if (const auto column = file().kind_column) return decode_kinds(columns[*column], kinds_);
    kinds_.resize(stream_.size());
    std::fill(kinds_.begin(), kinds_.end(), RecordKind::insert);
    return {};
  }

  /// Keys out of order would let stale rows through, and the window counts on their order too.
  Status check_order() const {
    const bool follows = !last_number_ || MergeKey{*last_number_, last_bytes_} < keys_[0];
    const std::size_t sorted = follows ? keys_.ascending_count() : 0;
    if (sorted == rows_.size()) return {};
    return unsupported("the file is not sorted by key: that of row ", position(sorted),
                       " is not above the one before it");
  }

  std::span<const MergeFile> files_;  // the present one and those to come
  const KeyTests* tests_;
  const Context* context_;
  MergeInput stream_;
  bool is_open_ = false;
  bool is_past_tests_ = false;     // after this batch
  PodVector<std::uint32_t> rows_;  // the row of the batch at each index
  MergeKeys keys_;
  PodVector<std::int64_t> sequences_;  // by index
  PodVector<RecordKind> kinds_;        // by row
  std::size_t next_ = 0;
  std::optional<std::int64_t> last_number_;  // of the last key of the earlier batches
  std::string last_bytes_;
};

}  // namespace tarn::inline v1::detail
