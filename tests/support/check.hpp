#pragma once

#include <ostream>
#include <string_view>

#include <gtest/gtest.h>

#include "support/ok.hpp"

namespace tarn::test {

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
