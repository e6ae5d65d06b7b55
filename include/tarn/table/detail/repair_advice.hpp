#pragma once

#include <string_view>
#include <utility>

#include <tarn/core/error.hpp>
#include <tarn/core/text.hpp>

namespace tarn::inline v1::detail {

/// Whether a failure to read a payload shows that the payload is at fault, and not the storage.
inline bool is_damage(const Error& error) {
  return error.code() == ErrorCode::not_found || error.code() == ErrorCode::corrupt;
}

/// For a query that could not read a global index. Any other error passes through.
inline Error with_repair_advice(Error error, std::string_view column, std::string_view type) {
  if (!is_damage(error)) return error;
  Error advised(error.code(),
                concat(error.message(), ". Maintenance rebuilds a lost or damaged index: ",
                       "tarn maintain TABLE --verify --build ", quote(concat(column, "=", type))),
                error.host_code());
  if (const auto offset = error.offset()) return std::move(advised).at(*offset);
  return advised;
}

}  // namespace tarn::inline v1::detail
