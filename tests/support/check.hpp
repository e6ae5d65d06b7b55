#pragma once

#include <ostream>
#include <stdexcept>
#include <string_view>
#include <utility>

#include <gtest/gtest.h>

#include <tarn/core/result.hpp>

namespace tarn::test {

/// The value of a result that the test needs. An error fails the test with its message.
template <class T>
T ok(Result<T> result) {
  if (!result.ok()) throw std::runtime_error("unexpected error: " + result.error().to_string());
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

inline testing::AssertionResult is_error(const Error& error, ErrorCode code,
                                         std::string_view words) {
  if (error.code() == code && error.message().find(words) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "failed with " << to_string(error.code()) << ": " << error.to_string();
}

/// For `EXPECT_TRUE(fails(f(), ErrorCode::corrupt, "checksum"))`.
template <class T>
testing::AssertionResult fails(const Result<T>& result, ErrorCode code, std::string_view words) {
  if (result.ok()) return testing::AssertionFailure() << "succeeded";
  return is_error(result.error(), code, words);
}

}  // namespace tarn::test
