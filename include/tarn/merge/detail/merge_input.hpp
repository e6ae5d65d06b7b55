#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <span>
#include <utility>

#include <tarn/arrow/array_view.hpp>
#include <tarn/arrow/owner.hpp>
#include <tarn/core/detail/pod_vector.hpp>
#include <tarn/merge/key_reader.hpp>
#include <tarn/merge/record.hpp>

namespace tarn::inline v1::detail {

/// The host's answer to one `KeyRead`, checked batch by batch: one row too few would shift every
/// later position.
class MergeInput {
 public:
  /// `read` must outlive the stream.
  Status open(const KeyRead& read, KeyReader& reader) {
    close();
    read_ = &read;
    first_ = end_ = read.positions.first;
    TARN_CHECK(reader.read(read, stream_.out()));
    TARN_TRY(schema_, read_schema(*stream_));
    return {};
  }

  /// Moves to the next batch that has rows. False at the end.
  Result<bool> advance(const Context& context) {
    for (first_ = end_; first_ == end_;) {
      TARN_CHECK(check_cancelled(context));
      view_.reset();
      batch_ = {};
      TARN_TRY(auto next, read_batch(*stream_));
      if (!next) {
        close();
        if (end_ > read_->positions.last) return false;
        return invalid("the stream has ", end_ - read_->positions.first, " of the ",
                       read_->positions.size(), " rows asked for");
      }
      batch_ = *std::move(next);
      TARN_TRY(view_, ArrowView::of(*schema_, *batch_, context.limits));
      TARN_CHECK(check_batch());
      end_ += view_->size();
    }
    return true;
  }

  std::uint64_t first_position() const { return first_; }
  std::size_t size() const { return view_->size(); }
  std::span<const ArrowView> columns() const { return view_->children(); }

  void close() {
    view_.reset();
    batch_ = {};
    schema_ = {};
    stream_ = {};
  }

 private:
  Status check_batch() const {
    if (std::string_view(schema_->format) != "+s" || columns().size() != read_->columns.size()) {
      return invalid("the stream's batches must have exactly the ", read_->columns.size(),
                     " columns asked for");
    }
    if (size() > read_->positions.last + 1 - end_) {
      return invalid("the stream has more than the ", read_->positions.size(), " rows asked for");
    }
    if (size() > INT32_MAX) return invalid("a batch has ", size(), " rows, which is 2^31 or more");
    for (std::size_t i = 0; i < columns().size(); ++i) {
      const Field& field = read_->columns[i].field;
      if (auto fits = columns()[i].check_type(field.type); !fits) {
        return std::move(fits).within("column " + quote(field.name));
      }
    }
    return {};
  }

  const KeyRead* read_ = nullptr;
  ArrowOwner<ArrowArrayStream> stream_;
  ArrowOwner<ArrowSchema> schema_;
  ArrowOwner<ArrowArray> batch_;
  std::optional<ArrowView> view_;
  std::uint64_t first_ = 0;  // the positions of the batch
  std::uint64_t end_ = 0;
};

inline Status check_no_nulls(const ArrowView& column, std::string_view name) {
  for (std::size_t row = 0; column.may_have_nulls() && row < column.size(); ++row) {
    if (column.is_null(row)) return corrupt("the column ", quote(name), " has a NULL");
  }
  return {};
}

/// The `Datum::number` of each of `rows`, in a column without nulls whose numbers fit 64 bits.
inline void gather_numbers(const ArrowView& column, const DataType& type,
                           std::span<const std::uint32_t> rows, PodVector<std::int64_t>& out) {
  out.resize(rows.size());
  const auto gather = [&](const auto& values) {
    std::int64_t* to = out.data();
    for (const std::uint32_t row : rows) *to++ = values[row];
  };
  // Other types may be stored in another unit.
  if (type.is_integer()) {
    if (const auto values = column.values<std::int64_t>()) return gather(*values);
    if (const auto values = column.values<std::int32_t>()) return gather(*values);
  }
  for (std::size_t i = 0; i < rows.size(); ++i) {
    out[i] = static_cast<std::int64_t>(column.value(rows[i]).number);
  }
}

/// The kind of every row of `_VALUE_KIND`.
inline Status decode_kinds(const ArrowView& column, PodVector<RecordKind>& out) {
  TARN_CHECK(check_no_nulls(column, "_VALUE_KIND"));
  out.resize(column.size());
  RecordKind* const kinds = out.data();
  const std::size_t count = column.size();
  if (const auto plain = column.values<std::int8_t>(); plain && count != 0) {
    std::memcpy(kinds, plain->data(), count);
  } else {
    for (std::size_t row = 0; row < count; ++row) {
      kinds[row] = static_cast<RecordKind>(column.value(row).number);
    }
  }
  std::uint8_t seen = 0;
  for (std::size_t row = 0; row < count; ++row) {
    const auto kind = static_cast<std::uint8_t>(kinds[row]);
    kinds[row] = static_cast<RecordKind>(kind == 2 ? 0 : kind);
    seen |= kind;
  }
  if (seen <= 3) return {};
  return corrupt("the column '_VALUE_KIND' has a value that is not from 0 to 3");
}

}  // namespace tarn::inline v1::detail
