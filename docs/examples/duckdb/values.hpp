#pragma once

// Paimon's types and values as DuckDB's, and back.

#include <optional>
#include <span>

#include <tarn/arrow/array_view.hpp>
#include <tarn/types/datum.hpp>

#include "common.hpp"

namespace tarn_duckdb {

LogicalType logical_type(const tarn::DataType& type);
duckdb::child_list_t<LogicalType> logical_members(std::span<const tarn::Field> fields);

/// Of a scalar type. Nothing stands for NULL.
Value value_of(std::optional<tarn::Datum> datum, const tarn::DataType& type);

/// Nothing unless `value` is a timestamp of some kind.
std::optional<tarn::Int128> nanos_of(const Value& value);
/// An integer, or a DECIMAL without its scale.
tarn::Int128 unscaled(const Value& value);

/// Fills an empty vector with `keys`, which are of `type`.
void copy_keys(const tarn::ArrowView& keys, const tarn::DataType& type, Vector& out);

}  // namespace tarn_duckdb
