#pragma once

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <string_view>
#include <thread>

#include <tarn/core/context.hpp>
#include <tarn/core/options.hpp>

namespace tarn::inline v1::detail {

/// A duration as Paimon writes it: digits, then a unit, or none for milliseconds.
inline Result<std::chrono::milliseconds> duration_option(const Options& options,
                                                         std::string_view key,
                                                         std::chrono::milliseconds fallback) {
  const auto value = options.find(key);
  if (!value) return fallback;
  const std::string_view text = trim(*value);
  std::uint32_t number = 0;
  const auto parsed = std::from_chars(text.data(), text.data() + text.size(), number);
  std::string_view unit = trim({parsed.ptr, text.data() + text.size()});
  if (unit.size() > 3 && to_lower(unit.back()) == 's') unit.remove_suffix(1);
  constexpr std::pair<std::string_view, std::int64_t> units[] = {
      {"", 1},           {"ms", 1},          {"milli", 1},     {"millisecond", 1},
      {"s", 1000},       {"sec", 1000},      {"second", 1000}, {"m", 60'000},
      {"min", 60'000},   {"minute", 60'000}, {"h", 3'600'000}, {"hour", 3'600'000},
      {"d", 86'400'000}, {"day", 86'400'000}};
  for (const auto& [name, millis] : units) {
    if (parsed.ec == std::errc() && equal_ignoring_case(unit, name)) {
      return std::chrono::milliseconds(number * millis);
    }
  }
  return options.bad_value(key, "a whole number, then ms, s, min, h or d");
}

/// Paimon's `commit.*` options: how often and how long to try again after losing a race.
class RetryBudget {
 public:
  static Result<RetryBudget> of(const Options& options) {
    using std::chrono::milliseconds;
    RetryBudget budget;
    TARN_TRY(budget.retries_left_, options.integer("commit.max-retries", 10, 0));
    TARN_TRY(budget.timeout_, duration_option(options, "commit.timeout", milliseconds::max()));
    TARN_TRY(budget.wait_, duration_option(options, "commit.min-retry-wait", milliseconds(10)));
    TARN_TRY(budget.max_wait_,
             duration_option(options, "commit.max-retry-wait", milliseconds(10'000)));
    return budget;
  }

  /// Takes one retry, if there is one.
  bool spend() { return retries_left_-- > 0 && since(start_) <= timeout_; }

  /// Sleeps, each time for twice as long, plus up to a fifth so that racers drift apart.
  Status wait(const Context& context) {
    wait_ = std::min(wait_, max_wait_);
    const auto begin = Clock::now();
    const auto length = wait_ + wait_ / 100 * (begin.time_since_epoch().count() % 21);
    for (auto left = length; left.count() > 0; left = length - since(begin)) {
      TARN_CHECK(check_cancelled(context));
      std::this_thread::sleep_for(std::min(left, std::chrono::milliseconds(20)));
    }
    wait_ *= 2;
    return {};
  }

 private:
  using Clock = std::chrono::steady_clock;

  static std::chrono::milliseconds since(Clock::time_point then) {
    return std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - then);
  }

  Clock::time_point start_ = Clock::now();
  std::int64_t retries_left_ = 0;
  std::chrono::milliseconds timeout_{};
  std::chrono::milliseconds wait_{};
  std::chrono::milliseconds max_wait_{};
};

}  // namespace tarn::inline v1::detail
