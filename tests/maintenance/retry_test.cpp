#include <set>

#include <tarn/table/detail/retry.hpp>

#include "support/check.hpp"

namespace tarn::test {
namespace {

TEST(Retries, EveryWaitHasJitterOfUpToAFifth) {
  std::vector racers(50, ok(detail::RetryBudget::of({{"commit.max-retry-wait", "100 ms"}})));
  for (const double base : {10, 20, 40, 80, 100, 100}) {
    std::set<double> lengths;
    for (auto& racer : racers) lengths.insert(ok(racer.next_wait()).count());
    EXPECT_GE(*lengths.begin(), base);
    EXPECT_LE(*lengths.rbegin(), base * 1.2);
    EXPECT_GT(*lengths.rbegin() - *lengths.begin(), base * 0.1);
  }
}

}  // namespace
}  // namespace tarn::test
