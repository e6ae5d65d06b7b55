#pragma once

// Gives stored values their present types, as tarn's recipes say.

#include <span>

#include <tarn/table/value_recipe.hpp>

#include "common.hpp"

namespace tarn_duckdb {

/// Values as DuckDB's Parquet reader gave them, and how they become a column's.
struct StoredValues {
  Vector* values;
  const tarn::ValueRecipe* recipe;
};

/// Whether values that were read as `stored` are already those of the column.
bool needs_no_work(const tarn::ValueRecipe& recipe, const LogicalType& stored);

/// Fills `out`, an empty vector. Several sources each have some members of a ROW.
void follow_recipes(ClientContext& context, std::span<const StoredValues> sources, idx_t count,
                    Vector& out);

}  // namespace tarn_duckdb
