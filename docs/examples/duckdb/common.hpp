#pragma once

#include <string>
#include <utility>

#include <duckdb.hpp>

#include <tarn/core/result.hpp>
#include <tarn/core/text.hpp>

namespace tarn_duckdb {

using duckdb::ClientContext;
using duckdb::DataChunk;
using duckdb::Expression;
using duckdb::idx_t;
using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using duckdb::Value;
using duckdb::Vector;

/// DuckDB's exceptions go the other way as they are, since tarn lets a host's unwind through it.
[[noreturn]] inline void raise(const tarn::Error& error) {
  const std::string message = tarn::printable(error.to_string());
  switch (error.code()) {
    case tarn::ErrorCode::unsupported:
      throw duckdb::NotImplementedException("tarn: %s", message);
    case tarn::ErrorCode::invalid_argument:
    case tarn::ErrorCode::limit:
      throw duckdb::InvalidInputException("tarn: %s", message);
    default:
      throw duckdb::IOException("tarn: %s", message);
  }
}

[[noreturn]] inline void refuse(std::string message) {
  raise({tarn::ErrorCode::unsupported, std::move(message)});
}

template <class T>
T unwrap(tarn::Result<T> result) {
  if (!result) raise(result.error());
  return *std::move(result);
}

}  // namespace tarn_duckdb
