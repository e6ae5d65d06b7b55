#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "output.hpp"
#include "result_shape.hpp"
#include "row_values.hpp"

namespace cli {

/// Takes the rows that match, and counts, aggregates, sorts, limits and prints them. Only a sort
/// holds rows: all of them, or about twice its limit.
class RowSink {
 public:
  RowSink(const ResultShape& shape, tarn::FloatOrder floats, Output& output)
      : shape_(shape), floats_(floats), output_(output), limit_(shape.limit.value_or(UINT64_MAX)) {
    if (shape.order_by) order_.emplace(shape.order_by->type, shape.order, floats);
  }

  /// Promises that the rows will come in the shape's order.
  void expect_sorted_rows() { order_.reset(); }

  bool prints_rows() const { return !shape_.shown.empty(); }
  /// Whether more rows would change nothing.
  bool is_full() const { return count_ == limit_; }

  /// For rows of which no value is needed.
  void add_count(std::uint64_t rows) { count_ += std::min(rows, limit_ - count_); }

  void add_min(const std::optional<tarn::Datum>& value) {
    keep_first(min_, value, *shape_.min, false);
  }
  void add_max(const std::optional<tarn::Datum>& value) {
    keep_first(max_, value, *shape_.max, true);
  }

  /// `batch` has the shape's needed columns, in any order.
  tarn::Status add(const tarn::ArrowView& batch, std::span<const std::size_t> rows) {
    if (shape_.shown.empty()) {
      add_count(rows.size());
      const tarn::ArrowView* lows = shape_.min ? batch.find(shape_.min->name) : nullptr;
      const tarn::ArrowView* highs = shape_.max ? batch.find(shape_.max->name) : nullptr;
      for (const std::size_t row : rows) {
        if (lows) add_min(lows->get(row));
        if (highs) add_max(highs->get(row));
      }
      return {};
    }
    columns_.clear();
    for (const tarn::Field& column : shape_.shown) {
      const tarn::ArrowView* usual = &batch.children()[columns_.size()];
      columns_.push_back(usual->name() == column.name ? usual : batch.find(column.name));
    }
    const tarn::ArrowView* keys = order_ ? batch.find(shape_.order_by->name) : nullptr;
    for (const std::size_t row : rows) {
      if (is_full()) break;
      if (keys) {
        hold(keys->get(row).value_or(order_->null()), row);
      } else {
        TARN_CHECK(print(cells_of(row)));
      }
    }
    return {};
  }

  /// Prints the rows that were held for sorting.
  tarn::Result<Report> finish() {
    sort_held();
    for (const HeldRow& row : held_) TARN_CHECK(print(row.cells));
    Report report;
    if (shape_.min) report["min"] = min_ ? to_report(*min_, shape_.min->type) : Report();
    if (shape_.max) report["max"] = max_ ? to_report(*max_, shape_.max->type) : Report();
    if (shape_.counts_rows) report["rows_matched"] = count_;
    return report;
  }

 private:
  struct HeldRow {
    tarn::Key key;
    std::uint64_t arrival;
    std::vector<Report> cells;
  };

  void keep_first(std::optional<tarn::Key>& first, const std::optional<tarn::Datum>& value,
                  const tarn::Field& column, bool descending) const {
    const tarn::ValueOrder order(column.type, {descending}, floats_);
    if (value && (!first || order.before(*value, *first))) first.emplace(*value);
  }

  std::vector<Report> cells_of(std::size_t row) const {
    std::vector<Report> cells;
    cells.reserve(columns_.size());
    for (std::size_t i = 0; i < columns_.size(); ++i)
      cells.push_back(cell_to_report(*columns_[i], row, shape_.shown[i].type));
    return cells;
  }

  tarn::Status print(std::span<const Report> cells) {
    ++count_;
    return output_.add_row(cells);
  }

  void hold(const tarn::Datum& key, std::size_t row) {
    if (cut_off_ && !order_->before(key, *cut_off_)) return;
    held_.push_back({tarn::Key(key), arrivals_++, cells_of(row)});
    if (held_.size() / 2 < limit_) return;
    sort_held();
    cut_off_ = held_.back().key;
  }

  /// And drops those past the limit. Rows that tie stay in the order in which they came.
  void sort_held() {
    std::sort(held_.begin(), held_.end(), [&](const HeldRow& a, const HeldRow& b) {
      return order_->before(a.key, b.key) ||
             (!order_->before(b.key, a.key) && a.arrival < b.arrival);
    });
    while (held_.size() > limit_) held_.pop_back();
  }

  const ResultShape& shape_;
  tarn::FloatOrder floats_;
  Output& output_;
  std::uint64_t limit_;
  std::uint64_t count_ = 0;
  std::optional<tarn::Key> min_;
  std::optional<tarn::Key> max_;
  std::vector<const tarn::ArrowView*> columns_;  // those shown, in the batch that is being added

  std::optional<tarn::ValueOrder> order_;  // absent unless rows must be sorted here
  std::vector<HeldRow> held_;
  std::uint64_t arrivals_ = 0;
  std::optional<tarn::Key> cut_off_;  // as many rows as the limit come no later than this
};

}  // namespace cli
