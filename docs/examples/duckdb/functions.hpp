#pragma once

// What the extension registers.

#include <optional>
#include <vector>

#include <duckdb/optimizer/optimizer_extension.hpp>

#include "session.hpp"

namespace tarn_duckdb {

duckdb::TableFunction scan_function();
duckdb::TableFunction indexes_function();
/// Tells each `tarn_scan` of the aggregate or the limit that takes its rows.
duckdb::OptimizerExtension shortcuts();

/// A call of either function. All but the table only saves work, so DuckDB may lose it when it
/// copies a plan and binds the call anew.
struct BoundScan final : duckdb::TableFunctionData {
  /// A column that says how many rows each row stands for. `shortcuts` adds it for `COUNT(*)`.
  static constexpr duckdb::column_t weight_column = (duckdb::column_t{1} << 63) + 1000;

  explicit BoundScan(OpenTable opened) : table(std::move(opened)) {}

  duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<BoundScan>(*this);
  }
  /// A prepared statement must see new snapshots.
  bool SupportStatementCache() const override { return false; }

  /// The table's column that an expression refers to in the scan `get`, or null.
  const tarn::Field* column_of(const Expression& expression, const duckdb::LogicalGet& get) const;

  OpenTable table;
  /// Filters on several columns. DuckDB gives a scan none of these, and applies them itself.
  std::vector<tarn::Predicate> later_filters;
  std::optional<Totals> totals;
  std::optional<Limit> limit;
};

}  // namespace tarn_duckdb
