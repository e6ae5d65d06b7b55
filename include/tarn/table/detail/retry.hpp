#pragma once

#include <algorithm>
#include <charconv>
#include <chrono>
#include <cstdint>
#include <string_view>
#include <thread>

#include <tarn/core/context.hpp>
#include <tarn/core/options.hpp>
#include <tarn/io/detail/random.hpp>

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
  /// Whole milliseconds would leave a short wait few lengths to differ by.
  using Span = std::chrono::duration<double, std::milli>;

  /// With no time limit, and Paimon's longest wait.
  RetryBudget(std::int64_t retries, std::chrono::milliseconds first_wait)
      : retries_left_(retries), wait_(first_wait) {}

  static Result<RetryBudget> of(const Options& options) {
    RetryBudget budget(10, std::chrono::milliseconds(10));
    TARN_TRY(budget.retries_left_, options.integer("commit.max-retries", budget.retries_left_, 0));
    TARN_TRY(budget.timeout_, duration_option(options, "commit.timeout", budget.timeout_));
    TARN_TRY(budget.wait_, duration_option(options, "commit.min-retry-wait", budget.wait_));
    TARN_TRY(budget.max_wait_, duration_option(options, "commit.max-retry-wait", budget.max_wait_));
    return budget;
  }

  /// Takes one retry, if there is one.
  bool spend() { return retries_left_-- > 0 && since(start_) <= timeout_; }

  /// Each is twice as long as the last, plus up to a fifth at random so that racers drift apart.
  Result<Span> next_wait() {
    TARN_TRY(const auto random, random_bytes());
    const double share = load_le<std::uint32_t>(random.data()) * 0x1p-32;
    const auto base = std::min(wait_, max_wait_);
    wait_ = 2 * base;
    return Span(base) * (1 + share / 5);
  }

  /// Sleeps for `next_wait`, unless the host cancels.
  Status wait(const Context& context) {
    const auto begin = Clock::now();
    TARN_TRY(const Span length, next_wait());
    for (Span left = length; left.count() > 0; left = length - (Clock::now() - begin)) {
      TARN_CHECK(check_cancelled(context));
      std::this_thread::sleep_for(std::min(left, Span(20)));
    }
    return {};
  }

 private:
  using Clock = std::chrono::steady_clock;

  static std::chrono::milliseconds since(Clock::time_point then) {
    return std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - then);
  }

  Clock::time_point start_ = Clock::now();
  std::int64_t retries_left_;
  std::chrono::milliseconds timeout_ = std::chrono::milliseconds::max();
  std::chrono::milliseconds wait_;
  std::chrono::milliseconds max_wait_{10'000};
};

}  // namespace tarn::inline v1::detail
