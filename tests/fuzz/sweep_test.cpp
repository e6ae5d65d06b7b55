// The fuzzers' targets as ordinary tests: their corpus, every small damage, and every fault.

#include <cstdlib>
#include <filesystem>

#include "fuzz/target.hpp"
#include "support/allocations.hpp"
#include "support/files.hpp"

namespace tarn::test::fuzz {

void PrintTo(const Target& target, std::ostream* out) { *out << target.name; }

namespace {

std::string name_of(const testing::TestParamInfo<Target>& info) {
  std::string name = info.param.name;
  std::replace(name.begin(), name.end(), '-', '_');
  return name;
}

std::vector<Target> parsers() {
  std::vector<Target> targets = all_targets();
  std::erase_if(targets, [](auto& target) { return target.kind == Target::Kind::differential; });
  return targets;
}

class EveryTarget : public testing::TestWithParam<Target> {};
class EveryParser : public testing::TestWithParam<Target> {};
INSTANTIATE_TEST_SUITE_P(Fuzz, EveryTarget, testing::ValuesIn(all_targets()), name_of);
INSTANTIATE_TEST_SUITE_P(Fuzz, EveryParser, testing::ValuesIn(parsers()), name_of);

/// Each answer is an error, which `is_expected` allows, or else is what the clean run gave.
testing::AssertionResult right_or_refused(const Probe& probe, const Probe& clean,
                                          bool (*is_expected)(const Error&)) {
  for (const auto& [question, answer] : probe.answers) {
    const auto right = clean.answers.find(question);
    if (right == clean.answers.end() || !right->second) continue;
    if (answer ? *answer == *right->second : is_expected(answer.error())) continue;
    return testing::AssertionFailure()
           << question << ": " << (answer ? "a wrong answer" : answer.error().to_string());
  }
  return testing::AssertionSuccess();
}

/// With `TARN_FULL_SWEEP` set, 1. Otherwise a step that makes about `sample` of `total` cases, and
/// is odd, so that it meets every bit of a byte.
std::size_t stride(std::size_t total, std::size_t sample) {
  return std::getenv("TARN_FULL_SWEEP") ? 1 : total / sample | 1;
}

TEST_P(EveryTarget, ReplaysItsCorpus) {
  const std::string folder = TARN_CORPUS "/" + GetParam().name + "/";
  const auto names = names_in(folder);
  EXPECT_FALSE(names.empty());
  for (const std::string& name : names) {
    Probe probe(GetParam().fuzzing_codecs());
    EXPECT_NO_THROW(GetParam().run(Input::parse(read_file(folder + name)), probe)) << name;
  }
}

/// Or the fuzzer would spend its time on the first check of each parser.
TEST_P(EveryParser, GetsPastTheChecksumsOfItsSeeds) {
  const std::vector<Input> seeds = GetParam().seeds();
  const std::vector<Input> blinded = GetParam().fuzzing_seeds();
  std::size_t answered = 0;
  for (std::size_t i = 0; i < seeds.size(); i += stride(seeds.size(), 15)) {
    Probe clean;
    GetParam().run(seeds[i], clean);
    Probe probe(GetParam().fuzzing_codecs());
    GetParam().run(Input::parse(as_bytes(blinded[i].to_file())), probe);
    EXPECT_TRUE(right_or_refused(probe, clean, [](const Error&) { return false; })) << "seed " << i;
    for (const auto& [question, answer] : probe.answers) answered += answer.ok() ? 1U : 0U;
  }
  EXPECT_GT(answered, 0U);
}

TEST_P(EveryParser, SurvivesEveryTruncationAndFlippedBit) {
  constexpr std::size_t small = 4096;
  constexpr std::size_t memory_bound = 64 << 20;
  std::vector<Input> seeds = GetParam().seeds();
  std::erase_if(seeds, [](const Input& seed) { return seed.body.size() > small; });
  std::size_t total = 0;
  for (const Input& seed : seeds) total += 9 * seed.body.size();
  const std::size_t step = stride(total, GetParam().name == "table" ? 60 : 500);
  std::size_t refused = 0;
  std::size_t at = 0;  // eight flips and then a truncation, for each byte
  for (const Input& seed : seeds) {
    Probe clean;
    GetParam().run(seed, clean);
    const std::vector<Extent> covered = GetParam().checksummed_parts(seed);
    for (; at < 9 * seed.body.size(); at += step) {
      const std::size_t byte = at / 9;
      const bool is_cut = at % 9 == 8;
      Input input{seed.lines,
                  {seed.body.data(), seed.body.data() + (is_cut ? byte : seed.body.size())}};
      if (!is_cut) input.body[byte] ^= std::byte{1} << at % 9;
      const auto where = [&] {
        return detail::concat("seed ", &seed - seeds.data(), ", byte ", byte, ", case ", at % 9);
      };
      Probe probe;
      bytes_allocated = 0;
      ASSERT_NO_THROW(GetParam().run(input, probe)) << where();
      ASSERT_LT(bytes_allocated + probe.memory.peak, memory_bound) << where();
      const auto covers = [&](Extent part) { return Extent{byte, 1}.lies_within(part); };
      if (!is_cut && std::any_of(covered.begin(), covered.end(), covers)) {
        ASSERT_TRUE(right_or_refused(probe, clean, [](const Error&) { return true; })) << where();
      }
      for (const auto& [question, answer] : probe.answers) refused += answer.ok() ? 0U : 1U;
    }
    at -= 9 * seed.body.size();
  }
  EXPECT_GT(refused, 0U);
  std::cout << total / step << " damaged inputs\n";
}

TEST_P(EveryParser, PassesOnEachFailedReadAndUnwindsFromEachFailedAllocation) {
  const std::vector<Input> seeds = GetParam().seeds();
  const std::size_t step = stride(seeds.size(), GetParam().name == "table" ? 1 : 3);
  for (std::size_t i = 0; i < seeds.size(); i += step) {
    Probe clean;
    GetParam().run(seeds[i], clean);
    for (std::size_t n = 0; n < clean.reads; ++n) {
      Probe probe;
      probe.failing_read = n;
      GetParam().run(seeds[i], probe);
      const auto is_the_fault = [](const Error& error) {
        return error.host_code() == Probe::read_fault;
      };
      ASSERT_TRUE(right_or_refused(probe, clean, is_the_fault)) << "seed " << i << ", read " << n;
    }
    for (std::size_t n = 0; n < clean.memory.allocations; ++n) {
      Probe probe;
      probe.memory.fail_at = n;
      ASSERT_THROW(GetParam().run(seeds[i], probe), std::bad_alloc)
          << "seed " << i << ", allocation " << n;
      ASSERT_EQ(probe.memory.in_use, 0U) << "seed " << i << ", allocation " << n;
    }
  }
}

}  // namespace
}  // namespace tarn::test::fuzz
