#include <algorithm>
#include <iterator>
#include <numeric>
#include <vector>

#include <tarn/rows/row_set.hpp>
#include <tarn/simd/dispatch.hpp>

#include "support/check.hpp"
#include "support/random.hpp"
#include "support/rows.hpp"

namespace tarn::test {
namespace {

using Ids = std::vector<std::uint64_t>;
constexpr std::uint64_t two_32 = std::uint64_t{1} << 32;

Ids sorted_unique(Ids ids) {
  std::sort(ids.begin(), ids.end());
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  return ids;
}

RowSet set_of(const Ids& ids) {
  RowSet set;
  set.add_many(ids);
  return set;
}

/// Stretches of every density and order, near the borders of containers and of buckets.
Ids random_ids(Random& random, std::uint64_t most) {
  constexpr std::uint64_t starts[] = {0, 0, 65'000, 1'000'000, two_32 - 70'000, 5 * two_32 - 9};
  constexpr std::uint64_t spans[] = {10, 3'000, 66'000, 200'000, 5'000'000, 2 * two_32};
  Ids ids;
  for (auto stretches = random.below(4); stretches > 0; --stretches) {
    const std::uint64_t start = random.pick(starts);
    const std::uint64_t span = random.pick(spans);
    Ids stretch(random.below(random.one_in(3) ? 60 : most));
    for (auto& id : stretch) id = start + random.below(span);
    if (random.one_in(4)) std::sort(stretch.begin(), stretch.end());
    if (random.one_in(4)) std::iota(stretch.begin(), stretch.end(), start);
    ids.insert(ids.end(), stretch.begin(), stretch.end());
  }
  return ids;
}

TEST(RowSetBuilder, GivesTheSameSetAsSorting) {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    Random random(seed);
    const Ids ids = random_ids(random, 20'000);
    RowSetBuilder builder({.kernels = seed % 2 == 0 ? &dispatched_kernels() : nullptr});
    for (std::span<const std::uint64_t> rest = ids; !rest.empty();) {
      const std::size_t size = std::min<std::size_t>(rest.size(), random.below(3000));
      builder.add_many(rest.first(size));
      rest = rest.subspan(size);
    }
    const RowSet set = std::move(builder).finish();
    ASSERT_EQ(set.to_vector(), sorted_unique(ids)) << "seed " << seed;
    for (const auto& bucket : set.buckets()) {
      const char* reason = nullptr;
      ASSERT_TRUE(roaring_bitmap_internal_validate(bucket.low.get(), &reason)) << reason;
    }
  }
}

TEST(RowSetBuilder, SortsSparseContainersOfEverySize) {
  Random random(5);
  for (const std::uint64_t spread : {40U, 65'536U}) {  // the first makes repeats
    Ids ids;
    for (std::uint64_t container = 0; container < 1000; ++container) {
      const std::uint64_t size = container < 70 ? container : 1;
      for (std::uint64_t i = 0; i < size; ++i)
        ids.push_back(container << 16 | random.below(spread));
    }
    random.shuffle(ids);
    RowSetBuilder builder;
    builder.add_many(ids);
    EXPECT_EQ(std::move(builder).finish().to_vector(), sorted_unique(ids));
  }
}

TEST(RowSetBuilder, PacksFullContainersOfShuffledIds) {
  std::vector<std::uint32_t> ids(5 * 65'536 + 17);
  std::iota(ids.begin(), ids.end(), 65'530);
  Random(1).shuffle(ids);
  RowSetBuilder builder;
  builder.add_many(ids);
  const RowSet set = std::move(builder).finish();
  EXPECT_EQ(set, RowSet::of_range({65'530, 65'529 + ids.size()}));
  EXPECT_LT(set.size_in_bytes(), 200U);
}

TEST(RowSetBuilder, DoesNotTakeWrappingIdsForARange) {
  std::vector<std::uint32_t> ids(100);
  std::iota(ids.begin(), ids.end(), UINT32_MAX - 49);
  RowSetBuilder builder;
  builder.add_many(ids);
  EXPECT_EQ(std::move(builder).finish().ranges(),
            (std::vector<RowRange>{{0, 49}, {two_32 - 50, two_32 - 1}}));
}

TEST(RowSetBuilder, MixesIdsRangesAndSets) {
  RowSetBuilder builder;
  builder.add_range({0, 9});
  builder.add(10);
  builder.add(20);
  builder.add_range({two_32 - 1, two_32 + 1});
  builder.add(RowSet{21, 3 * two_32});
  EXPECT_EQ(std::move(builder).finish().ranges(),
            (std::vector<RowRange>{
                {0, 10}, {20, 21}, {two_32 - 1, two_32 + 1}, {3 * two_32, 3 * two_32}}));
}

TEST(RowSet, AlgebraMatchesSortedVectors) {
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    Random random(seed);
    const Ids a = sorted_unique(random_ids(random, 6'000));
    const Ids b = sorted_unique(random_ids(random, 6'000));
    Ids either;
    Ids both;
    Ids only_a;
    std::set_union(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(either));
    std::set_intersection(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(both));
    std::set_difference(a.begin(), a.end(), b.begin(), b.end(), std::back_inserter(only_a));
    EXPECT_EQ((set_of(a) | set_of(b)).to_vector(), either);
    EXPECT_EQ(set_of(a) & set_of(b), set_of(both));
    EXPECT_EQ(set_of(a) - set_of(b), set_of(only_a));
    EXPECT_EQ(set_of(a) == set_of(b), a == b);
  }
}

TEST(RowSet, SlicesAndShiftsMatchSortedVectors) {
  constexpr std::int64_t offsets[] = {
      0, 1, -1, 70'000, -70'000, 1LL << 32, -(1LL << 32) - 5, (3LL << 32) + 99'999};
  for (std::uint64_t seed = 0; seed < 80; ++seed) {
    Random random(seed);
    const Ids ids = sorted_unique(random_ids(random, 5'000));
    if (ids.empty()) continue;
    const RowSet set = set_of(ids);
    EXPECT_EQ(set.min(), ids.front());
    EXPECT_EQ(set.max(), ids.back());
    EXPECT_TRUE(set.contains(random.pick(ids)));
    EXPECT_FALSE(set.contains(ids.back() + 1));

    const RowRange range{random.pick(ids) + random.below(2), random.pick(ids)};
    const std::int64_t offset = random.pick(offsets);
    Ids inside;
    Ids moved;
    for (const std::uint64_t id : ids) {
      if (id >= range.first && id <= range.last) inside.push_back(id);
      if (static_cast<std::int64_t>(id) + offset >= 0)
        moved.push_back(id + static_cast<std::uint64_t>(offset));
    }
    EXPECT_EQ(set.within(range), set_of(inside));
    EXPECT_EQ(set.count_in(range), inside.size());
    EXPECT_EQ(set.shifted(offset), set_of(moved)) << "offset " << offset;
    const auto limit = random.between(0, std::ssize(ids));
    EXPECT_EQ(set.smallest(static_cast<std::uint64_t>(limit)).to_vector(),
              Ids(ids.begin(), ids.begin() + limit));
  }
}

TEST(RowSet, ShiftsABitsetIntoTwoArrays) {
  Ids evens;
  Ids moved;
  for (std::uint64_t id = 0; id < 9'000; id += 2) {
    evens.push_back(id);
    moved.push_back(id + 64'000);
  }
  EXPECT_EQ(set_of(evens).shifted(64'000).to_vector(), moved);
}

TEST(RowSet, OperatesOnItself) {
  RowSet set{1, two_32};
  const RowSet& same = set;
  EXPECT_EQ(set |= same, (RowSet{1, two_32}));
  EXPECT_EQ(set &= same, (RowSet{1, two_32}));
  EXPECT_TRUE((set -= same).empty());
  EXPECT_TRUE(RowSet::of_range({5, 4}).empty());
  EXPECT_TRUE(RowSet::first_n(0).empty());
}

}  // namespace
}  // namespace tarn::test
