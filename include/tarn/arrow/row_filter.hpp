#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include <tarn/arrow/detail/flat_filter.hpp>

namespace tarn::inline v1 {

/// Applies a predicate to Arrow batches, exactly: the step that is left where a plan says
/// `needs_filter`. It owns all that it needs, and threads may share it.
class RowFilter {
 public:
  /// A test that rows cannot decide is `ErrorCode::unsupported`: an opaque one, one of a column
  /// that `schema` lacks, or one whose literal cannot be compared with its column.
  static Result<RowFilter> bind(const Predicate& predicate, std::span<const Field> schema,
                                const Context& context = {}) {
    RowFilter out;
    TARN_TRY(out.flat_, detail::FlatFilter::bind(predicate, schema, context));
    for (const detail::RowOperand& operand : out.flat_.operands()) {
      if (!find_field(out.columns_, operand.column().name))
        out.columns_.push_back(operand.column());
    }
    return out;
  }

  /// The top-level columns that a batch must have, in any order and among any others.
  const Schema& columns() const { return columns_; }

  /// The rows of `batch` for which the predicate is TRUE, in ascending order.
  Result<std::vector<std::size_t>> select(const ArrowView& batch) const {
    for (const Field& column : columns_) {
      const ArrowView* values = batch.find(column.name);
      if (!values) return detail::invalid("the batch has no column ", quote(column.name));
      TARN_CHECK(values->check_type(column.type).within("column " + quote(column.name)));
    }
    Rows rows(batch.size());
    std::iota(rows.begin(), rows.end(), std::size_t{0});
    keep(flat_.filter(), true, batch, rows);
    return rows;
  }

 private:
  using Rows = std::vector<std::size_t>;

  RowFilter() = default;

  /// Keeps the rows that pass `node` or, unless `passing`, those that fail it. A test sees only the
  /// rows that those before it left undecided.
  void keep(const Filter& node, bool passing, const ArrowView& batch, Rows& rows) const {
    if (node.kind == Filter::Kind::column) {
      const detail::RowOperand& operand = flat_.operand_of(node);
      const ArrowView& values = *batch.find(operand.column().name);
      std::erase_if(rows, [&](std::size_t row) {
        return operand.is_among(node.values, values, row) != passing;
      });
    } else if ((node.kind == Filter::Kind::all_of) == passing) {
      for (const Filter& child : node.children) keep(child, passing, batch, rows);
    } else {
      Rows others = rows;
      keep(node, !passing, batch, others);
      Rows rest;
      std::set_difference(rows.begin(), rows.end(), others.begin(), others.end(),
                          std::back_inserter(rest));
      rows = std::move(rest);
    }
  }

  detail::FlatFilter flat_;
  Schema columns_;
};

}  // namespace tarn::inline v1
