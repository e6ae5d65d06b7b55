#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>

#include <tarn/core/result.hpp>

namespace tarn::inline v1 {

struct RestSettings {
  std::string url;  ///< What comes before `/v1/`, as in Paimon's option `uri`.
  std::string warehouse{};
  /// Gives the bearer token, before each request and from any thread. After a status of 401 it is
  /// asked with `was_refused`, and another token gets one more try. Empty: requests carry none.
  std::function<Result<std::string>(bool was_refused)> token{};
  /// How often a read is repeated after a lost reply, throttling or a server's error.
  std::uint32_t max_retries = 4;
  /// Before the first repeat. It doubles with each, up to 10 seconds.
  std::chrono::milliseconds retry_wait{100};
};

}  // namespace tarn::inline v1
