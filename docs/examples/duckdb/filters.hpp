#pragma once

#include <functional>

#include <tarn/types/predicate.hpp>

#include "common.hpp"

namespace tarn_duckdb {

/// One of DuckDB's filters in tarn's terms. A part that does not translate is taken as TRUE, so the
/// predicate holds wherever the filter does.
struct Translation {
  tarn::Predicate predicate{};
  /// Whether a row that passes the predicate needs no further test.
  bool is_exact = true;
  /// Whether an optional part was left out too. DuckDB adds those to save work, such as a join's
  /// Bloom filter, and gets the right rows without them.
  bool lacks_optional_part = false;
};

/// The column that an expression refers to, or null if it is anything else.
using ColumnFinder = std::function<const tarn::Field*(const Expression&)>;

Translation translate(const Expression& filter, const ColumnFinder& find_column);

}  // namespace tarn_duckdb
