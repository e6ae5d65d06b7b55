#include <bitset>
#include <numeric>
#include <set>

#include <tarn/core/detail/byte_writer.hpp>
#include <tarn/simd/detail/row_kernels.hpp>
#include <tarn/simd/dispatch.hpp>

#include "rows/kernel_twins.hpp"
#include "support/check.hpp"
#include "support/random.hpp"

// Each kernel beside a scalar twin, for the baseline instruction set and for this processor's best.
// Inputs are heap blocks of their exact size, so that AddressSanitizer sees any stray access.

namespace tarn::test {
namespace {

using detail::container_bits;
using detail::container_words;
using Ids32 = std::vector<std::uint32_t>;

class RowKernels : public testing::TestWithParam<bool> {
 protected:
  const detail::RowKernels& kernels =
      detail::row_kernels_of({.kernels = GetParam() ? &dispatched_kernels() : nullptr});
  Random random{1};

  /// Of any varint length up to `longest` bytes.
  std::uint64_t random_id(std::uint64_t longest) {
    return random.below(std::uint64_t{1} << (7 * (1 + random.below(longest))));
  }
};

INSTANTIATE_TEST_SUITE_P(Dispatched, RowKernels, testing::Bool());

TEST_P(RowKernels, Summarize) {
  for (std::size_t count = 1; count < 70; ++count) {
    for (std::size_t odd_one = 0; odd_one <= count; ++odd_one) {
      Ids32 ids(count);
      std::iota(ids.begin(), ids.end(), random.next());
      if (odd_one < count) ids[odd_one] = static_cast<std::uint32_t>(random.next());
      detail::IdSummary twin{ids[0], ids[0], true};
      for (std::size_t i = 1; i < count; ++i) {
        twin = {std::min(twin.min, ids[i]), std::max(twin.max, ids[i]),
                twin.consecutive && ids[i] == ids[i - 1] + 1ULL};
      }
      ASSERT_EQ(kernels.summarize(ids.data(), count), twin);
    }
  }
}

TEST_P(RowKernels, SetCountListAndPackBits) {
  for (const std::size_t count : {1U, 7U, 600U, 4'096U, 4'300U, 30'000U, 1'000'000U}) {
    std::vector<std::uint16_t> lows(count);
    Ids32 ids;
    std::bitset<container_bits> twin;
    for (auto& low : lows) {
      low = static_cast<std::uint16_t>(random.next());
      ids.push_back(0x70000U + low);
      twin.set(low);
    }
    std::vector<std::uint16_t> ascending;
    std::vector<std::uint64_t> twin_words(container_words);
    for (std::size_t bit = 0; bit < container_bits; ++bit) {
      if (twin[bit]) ascending.push_back(static_cast<std::uint16_t>(bit));
      twin_words[bit / 64] |= std::uint64_t{twin[bit]} << (bit % 64);
    }

    std::vector<std::uint64_t> words(container_words);
    kernels.set_bits(ids.data(), count, 0x70000, words.data());
    EXPECT_EQ(words, twin_words);
    EXPECT_EQ(kernels.count_bits(std::as_bytes(std::span(words)).data()), twin.count());
    std::vector<std::uint16_t> listed(twin.count() + 8);
    kernels.list_bits(words.data(), listed.data());
    listed.resize(twin.count());
    EXPECT_EQ(listed, ascending);

    const Bytes container =
        twin.count() > 4096 ? std::as_bytes(std::span(words)) : std::as_bytes(std::span(ascending));
    ByteVector packed(container.size());
    EXPECT_EQ(kernels.pack_container(lows.data(), count, packed.data()), twin.count());
    EXPECT_EQ(as_text(packed), as_text(container));
  }
}

TEST_P(RowKernels, DecodeRun) {
  std::size_t decoded = 0;
  for (int round = 0; round < 600; ++round) {
    detail::ByteWriter out;
    const std::uint64_t longest = random.one_in(4) ? 9 : 1 + random.below(4);
    const bool in_stretches = random.one_in(3);  // of four bytes each, as in an ascending list
    for (auto count = random.below(700); count > 0; --count) {
      out.varint(in_stretches && !random.one_in(40) ? (1 << 21) + random.below(1 << 27)
                                                    : random_id(longest));
    }
    const ByteVector bytes = out.to_vector();
    const std::size_t wanted = 1 + random.below(700);
    Ids32 ids(detail::id_batch_room);
    const std::byte* at = bytes.data();
    const std::byte* const end = at + bytes.size();
    const detail::VarintRun run = kernels.decode_run(at, end, wanted, ids.data());
    ASSERT_LE(run.count, wanted);
    for (std::size_t i = 0; i < run.count; ++i) {
      std::uint64_t twin = 0;
      ASSERT_TRUE(detail::load_varint(at, end, twin));
      ASSERT_EQ(ids[i], twin);
    }
    ASSERT_EQ(at, bytes.data() + run.size);
    if (longest <= 4 && bytes.size() >= 68) {
      ASSERT_GT(run.count, 0U);
    }
    decoded += run.count;
  }
  EXPECT_GT(decoded, 50'000U);
}

TEST_P(RowKernels, DecodeAndSetSingleIds) {
  std::size_t set_directly = 0;
  for (int round = 0; round < 400; ++round) {
    const bool aligned = random.one_in(3);
    const auto tag = static_cast<std::uint8_t>(random.below(2));
    const std::size_t count = 1 + random.below(detail::id_batch_size);
    detail::ByteWriter out;
    Ids32 offsets;
    for (std::size_t i = 0; i < count; ++i) {
      offsets.push_back(static_cast<std::uint32_t>(out.size()));
      const std::size_t key_size = aligned ? 8 : random.below(random.one_in(900) ? 300 : 20);
      const std::uint64_t id =
          aligned ? 70'000 + random.below(60'000) : random_id(random.one_in(400) ? 6 : 3);
      out.varint(key_size);
      out.zeros(key_size);
      out.varint(1 + detail::varint_size(id));
      out.u8(tag);
      out.varint(id);
    }
    ByteVector data = out.to_vector();
    for (auto faults = random.below(3); faults > 0; --faults) {
      data[random.below(data.size())] = static_cast<std::byte>(random.next());
      if (!aligned && random.one_in(3))
        offsets[random.below(count)] = static_cast<std::uint32_t>(random_id(5));
    }
    const detail::EntryBatch batch{data.data(),
                                   data.size(),
                                   aligned ? nullptr : std::as_bytes(std::span(offsets)).data(),
                                   0,
                                   data.size() / count,
                                   count,
                                   tag};
    Ids32 twin;
    for (const std::uint32_t offset : offsets) twin.push_back(single_id_twin(data, offset, tag));

    Ids32 ids(detail::id_batch_room);
    const bool all = kernels.decode_single_ids(batch, ids.data());
    ids.resize(count);
    ASSERT_EQ(ids, twin) << "round " << round;
    ASSERT_EQ(all, std::count(twin.begin(), twin.end(), detail::undecoded_id) == 0);

    const std::uint32_t first = aligned ? 65'536 : 0;
    std::vector<std::uint64_t> words(aligned ? container_words : 32 * container_words);
    std::vector<std::uint64_t> twin_words = words;
    const std::size_t done = kernels.set_single_ids(
        batch, {words.data(), first, first + static_cast<std::uint32_t>(64 * words.size() - 1)});
    for (std::size_t i = 0; i < done; ++i)
      twin_words.at((twin[i] - first) / 64) |= std::uint64_t{1} << (twin[i] % 64);
    ASSERT_TRUE(words == twin_words) << "round " << round;
    set_directly += done;
  }
  EXPECT_GT(set_directly, 20'000U);
}

TEST_P(RowKernels, EveryFamilyAgreesWithItsTwinsOnAnyBytes) {
  for (int round = 0; round < 300; ++round) {
    ByteVector bytes(1 + random.below(2'000));
    const std::uint64_t spread = random.one_in(2) ? 4 : 256;
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random.below(spread));
    const Context context{.kernels = GetParam() ? &dispatched_kernels() : nullptr};
    ASSERT_EQ(KernelTwins(bytes, random, context).first_difference(), "") << "round " << round;
  }
}

}  // namespace
}  // namespace tarn::test
