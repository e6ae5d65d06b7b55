#pragma once

#include <cstdint>
#include <functional>
#include <utility>

#include <tarn/arrow/array_view.hpp>
#include <tarn/arrow/detail/flat_filter.hpp>
#include <tarn/scan/table_scan.hpp>

namespace tarn::inline v1 {
namespace detail {

using ValuesVisitor = std::function<Status(std::uint64_t first_row_id, const ArrowView& values)>;

/// Visits batches of `column` that take in all of `rows`, and maybe others. A row that no file has
/// the column for is in no batch.
inline Status visit_column(const TableView& view, const Field& column, const RowSet& rows,
                           ColumnReader* reader, const ValuesVisitor& visit) {
  if (rows.empty()) return {};
  const Context& context = view.table().context();
  TARN_TRY(auto slices, column_slices(view, column, {rows.min(), rows.max()}));
  for (ColumnSlice& slice : slices) {
    if (slice.path.empty() || rows.count_in(slice.rows) == 0) continue;
    if (!reader)
      return invalid("column ", quote(column.name), " must be read, which needs a ColumnReader");
    const RowSet wanted = rows.within(slice.rows);
    slice.first_position += wanted.min() - slice.rows.first;
    slice.rows = {wanted.min(), wanted.max()};
    std::uint64_t next = slice.rows.first;
    const auto on_batch = [&](const ArrowSchema& type, const ArrowArray& array) -> Status {
      TARN_TRY(const auto values, ArrowView::of(type, array, context.limits));
      TARN_CHECK(values.check_type(column.type));
      return visit(std::exchange(next, next + values.size()), values);
    };
    TARN_CHECK(read_slice(*reader, column, slice, context, on_batch));
  }
  return {};
}

/// Tests one leaf of `flat` against the stored values of `candidates`.
inline Result<Match> test_values(const TableView& view, const FlatFilter& flat, const Filter& leaf,
                                 const RowSet& candidates, ColumnReader* reader) {
  const RowOperand& operand = flat.operand_of(leaf);
  // If nulls pass, collect the rows that fail, since those that no batch has are null too.
  const bool inverted = leaf.values.matches_null();
  RowSetBuilder found(view.table().context());
  const auto test = [&](std::uint64_t first, const ArrowView& values) {
    for (std::size_t row = 0; row < values.size(); ++row) {
      if (operand.is_among(leaf.values, values, row) != inverted) found.add(first + row);
    }
    return Status();
  };
  TARN_CHECK(visit_column(view, operand.column(), candidates, reader, test));
  const RowSet rows = std::move(found).finish();
  return Match::exact(inverted ? candidates - rows : candidates & rows);
}

}  // namespace detail

/// Exactly the ids of the live rows for which `predicate` is true, as a search's row filter needs.
/// Indexes answer where they can, and `columns` reads the values that they leave in doubt; it may
/// be null if there are none. Deleted rows are not taken out.
inline Result<RowSet> exact_rows(const TableView& view, const Predicate& predicate,
                                 ColumnReader* columns, const Options& overrides = {}) {
  TARN_TRY(Match match, matching_rows(view, predicate, {SearchMode::full, overrides}));
  if (match.is_exact()) return std::move(match).rows();
  RowSet candidates = match.is_unknown() ? view.live_rows() : match.rows();
  if (candidates.empty()) return candidates;
  TARN_CHECK(detail::check_ids_name_rows(view, candidates));
  TARN_TRY(const auto flat,
           detail::FlatFilter::bind(predicate, view.schema().fields, view.table().context()));
  const Filter& filter = flat.filter();
  if (filter.kind == Filter::Kind::all_of && filter.children.empty()) return candidates;
  TARN_TRY(match, evaluate_leaves(filter, [&](const Filter& leaf) {
             return detail::test_values(view, flat, leaf, candidates, columns);
           }));
  return std::move(match).rows();
}

}  // namespace tarn::inline v1
