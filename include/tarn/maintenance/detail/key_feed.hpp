#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include <tarn/maintenance/maintenance_plan.hpp>

// The columns of a composite key may lie in different files, and come in batches of different
// sizes. They are read side by side, and a builder gets as many rows at a time as all of them have.

namespace tarn::inline v1::detail {

/// One column of a task, as far as it has been read.
class ColumnFeed {
 public:
  ColumnFeed(const Field& column, std::span<const ColumnSlice> slices, RowRange rows)
      : column_(&column), slices_(slices), next_(rows.first), last_(rows.last) {}

  /// How many values are at hand, after reading more if none is. There must be rows left.
  Result<std::uint64_t> fill(ColumnReader& reader, const Context& context) {
    while (at_hand_ == 0) {
      TARN_CHECK(stream_ ? read_more(context) : start_slice(reader));
    }
    return at_hand_;
  }

  /// `count` of the values at hand, valid until the next call of any method.
  ColumnBatch take(std::uint64_t count) {
    const auto first = values_.length - static_cast<std::int64_t>(at_hand_);
    at_hand_ -= count;
    if (!stream_) return {};
    taken_ = SliceStream::window_of(values_, first, static_cast<std::int64_t>(count));
    return {&stream_->type(), &taken_};
  }

  /// After the last row, it checks that the host has no more.
  Status finish(const Context& context) {
    while (stream_) TARN_CHECK(read_more(context));
    return {};
  }

 private:
  Status read_more(const Context& context) {
    TARN_TRY(const auto values, stream_->next(context));
    values_ = values.value_or(ArrowArray{});
    at_hand_ = static_cast<std::uint64_t>(values_.length);
    if (!values) stream_.reset();
    return {};
  }

  Status start_slice(ColumnReader& reader) {
    if (slices_.empty() || slices_[0].rows.first != next_ || slices_[0].rows.last < next_ ||
        slices_[0].rows.last > last_) {
      return invalid("the task has no slice of column ", quote(column_->name), " for row ", next_);
    }
    const ColumnSlice& slice = slices_[0];
    slices_ = slices_.subspan(1);
    next_ = slice.rows.last + 1;
    if (slice.path.empty()) {
      at_hand_ = slice.rows.size();
      return {};
    }
    TARN_TRY(stream_, SliceStream::open(reader, *column_, slice));
    return {};
  }

  const Field* column_;
  std::span<const ColumnSlice> slices_;  // those that are not started
  std::uint64_t next_;                   // the first row of those
  std::uint64_t last_;
  std::optional<SliceStream> stream_;  // absent while the values at hand are NULL
  ArrowArray values_{};
  ArrowArray taken_{};
  std::uint64_t at_hand_ = 0;
};

inline Status feed_composite_key(const ShardTask& task, ColumnReader& reader,
                                 PayloadBuilder& builder, const Context& context,
                                 const std::function<void(std::uint64_t)>& on_rows) {
  constexpr std::uint64_t most_rows = 1 << 16;  // between checks for cancellation
  const std::vector<Field>& extra = task.definition.extra_columns;
  if (task.extra_slices.size() != extra.size())
    return invalid("the task does not have slices for each of its key's columns");
  std::vector<ColumnFeed> feeds;
  feeds.emplace_back(task.definition.column, task.slices, task.rows);
  for (std::size_t i = 0; i < extra.size(); ++i)
    feeds.emplace_back(extra[i], task.extra_slices[i], task.rows);
  std::vector<ColumnBatch> batches(feeds.size());
  for (std::uint64_t left = task.rows.size(); left != 0;) {
    TARN_CHECK(check_cancelled(context));
    std::uint64_t count = std::min(left, most_rows);
    for (ColumnFeed& feed : feeds) {
      TARN_TRY(const std::uint64_t at_hand, feed.fill(reader, context));
      count = std::min(count, at_hand);
    }
    for (std::size_t i = 0; i < feeds.size(); ++i) batches[i] = feeds[i].take(count);
    TARN_CHECK(builder.add_columns(batches, count));
    if (on_rows) on_rows(count);
    left -= count;
  }
  for (ColumnFeed& feed : feeds) TARN_CHECK(feed.finish(context));
  return {};
}

}  // namespace tarn::inline v1::detail
