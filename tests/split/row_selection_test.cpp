#include <tarn/rows/row_selection.hpp>
#include <tarn/simd/dispatch.hpp>

#include "support/check.hpp"
#include "support/random.hpp"
#include "support/rows.hpp"

namespace tarn::test {
namespace {

/// Each stretch of 65,536 rows gets another kind of container, or none.
RowSet mixed_rows(Random& random, std::uint64_t first, std::uint64_t count) {
  RowSetBuilder rows;
  const std::uint64_t turn = random.below(5);
  for (std::uint64_t row = first; row < first + count;) {
    const std::uint64_t kind = (row / 65536 + turn) % 5;
    const std::uint64_t run = kind == 2 ? 1 + random.below(300) : kind == 3 ? 70000 : 1;
    if (kind != 4) rows.add_range({row, row + run - 1});
    row += run + random.below(kind == 0 ? 200 : kind == 1 ? 6 : 90);
  }
  return std::move(rows).finish();
}

void check_batch(const RowSelection& selection, const std::vector<std::uint8_t>& selected,
                 std::uint64_t first, Polarity polarity) {
  const std::size_t count = selected.size();
  std::vector<std::uint64_t> words((count + 63) / 64);
  std::vector<std::uint8_t> bytes(count);
  std::vector<std::uint32_t> indexes;
  for (std::uint32_t i = 0; i < count; ++i) {
    if ((selected[i] != 0) != (polarity == Polarity::selected)) continue;
    words[i / 64] |= std::uint64_t{1} << (i % 64);
    bytes[i] = 1;
    indexes.push_back(i);
  }
  std::vector<std::uint64_t> our_words(words.size(), 0xdeadbeefdeadbeef);
  selection.fill_mask(first, count, our_words, polarity);
  EXPECT_EQ(our_words, words);
  std::vector<std::uint8_t> our_bytes(count, 7);
  selection.fill_bytes(first, our_bytes, polarity);
  EXPECT_EQ(our_bytes, bytes);
  std::vector<std::uint32_t> our_indexes(count);
  our_indexes.resize(selection.fill_indexes(first, our_indexes, polarity));
  EXPECT_EQ(our_indexes, indexes);
  if (polarity == Polarity::selected) {
    EXPECT_EQ(selection.count_in(first, count), indexes.size());
  }
}

TEST(RowSelection, EveryFormMatchesAPerRowLoop) {
  Random random(2);
  constexpr std::uint64_t span = 5 * 65536;
  for (unsigned round = 0; round < 8; ++round) {
    const Context context{.kernels = (round & 1) != 0 ? &dispatched_kernels() : nullptr};
    const Polarity given = (round & 2) != 0 ? Polarity::excluded : Polarity::selected;
    const std::uint64_t base = (round & 4) != 0 ? (std::uint64_t{1} << 32) - 131072 : 0;
    const std::uint64_t row_count = base + span - random.below(30000);
    const RowSet rows = mixed_rows(random, base, span);
    const auto selection = RowSelection::of(row_count, rows, given, context);
    for (std::uint64_t batch = 0; batch < 60; ++batch) {
      const std::size_t sizes[] = {0, 1, 63, 64, 65, 1024, random.below(3000)};
      std::vector<std::uint8_t> selected(batch % 20 == 0 ? 9000 : random.pick(sizes));
      // Often across the end of a container, or of the file.
      const std::uint64_t edge = batch % 6 == 5 ? row_count : base + (1 + batch % 6) * 65536;
      std::uint64_t first = edge - random.below(random.one_in(2) ? selected.size() + 2 : 65536);
      if (random.one_in(3)) first -= first % 64;
      for (std::size_t i = 0; i < selected.size(); ++i) {
        selected[i] =
            first + i < row_count && rows.contains(first + i) == (given == Polarity::selected);
      }
      SCOPED_TRACE(testing::Message() << round << ": " << selected.size() << " from " << first);
      if (!selected.empty()) {
        EXPECT_EQ(selection.contains(first), selected[0] != 0);
      }
      check_batch(selection, selected, first, Polarity::selected);
      check_batch(selection, selected, first, Polarity::excluded);
    }
  }
}

TEST(RowSelection, SetsRangesAndIntersectionsAgree) {
  Random random(3);
  constexpr std::uint64_t row_count = 200000;
  const RowSet all = RowSet::first_n(row_count);
  std::vector<std::pair<RowSelection, RowSet>> cases{{RowSelection::all(row_count), all},
                                                     {RowSelection::none(row_count), {}}};
  for (const Polarity given : {Polarity::selected, Polarity::excluded}) {
    const RowSet rows = mixed_rows(random, 0, row_count + 500);
    cases.emplace_back(RowSelection::of(row_count, rows, given),
                       given == Polarity::selected ? all & rows : all - rows);
  }
  for (const auto& [selection, rows] : cases) {
    EXPECT_EQ(selection.count(), rows.count());
    EXPECT_EQ(selection.ranges(), rows.ranges());
    EXPECT_EQ(selection.to_row_set(), rows);
    EXPECT_EQ(selection.to_row_set(Polarity::excluded), all - rows);
    for (const auto& other : cases) {
      EXPECT_EQ(selection.intersect(other.first).to_row_set(), rows & other.second);
    }
  }
}

TEST(RowSelection, JoinsRangesAcrossSmallGaps) {
  const auto rows = RowSelection::of(20, Match::superset({0, 1, 2, 4, 7, 8, 19}), {1});
  EXPECT_EQ(rows.ranges(1), (std::vector<RowRange>{{0, 4}, {7, 8}, {19, 19}}));
  EXPECT_EQ(rows.ranges(2), (std::vector<RowRange>{{0, 8}, {19, 19}}));
  EXPECT_EQ(rows.ranges(UINT64_MAX), (std::vector<RowRange>{{0, 19}}));
}

TEST(RowSelection, AHugeFileCostsNothingAndNoBatchWrapsAround) {
  const auto rows = RowSelection::of(max_row_id, Match::unknown(), {5});
  EXPECT_EQ(rows.count_in(2, UINT64_MAX), max_row_id - 3);
  EXPECT_EQ(rows.ranges(), (std::vector<RowRange>{{0, 4}, {6, max_row_id - 1}}));
  check_batch(rows, std::vector<std::uint8_t>(9000), UINT64_MAX - 3, Polarity::selected);
  check_batch(RowSelection::all(2), {1, 1, 0}, 0, Polarity::excluded);
  check_batch(RowSelection(), {0, 0}, 0, Polarity::excluded);
}

TEST(RowSelection, AWindowOnASetIsThatPartOfIt) {
  Random random(5);
  const RowSet rows = mixed_rows(random, 0, 400'000);
  const auto shared = std::make_shared<const detail::OpenContainers>(rows, Context());
  for (int round = 0; round < 60; ++round) {
    const std::uint64_t first = random.one_in(4) ? 65536 * random.below(6) : random.below(400'000);
    const std::uint64_t count = 1 + random.below(random.one_in(2) ? 200 : 140'000);
    const RowSelection window = detail::SelectionWindow::of(shared, {first, first + count - 1});
    const RowSelection copy = RowSelection::of(count, detail::rows_from(rows, first, count));
    ASSERT_EQ(window.count(), copy.count());
    ASSERT_EQ(window.ranges(), copy.ranges());
    ASSERT_EQ(window.to_row_set(Polarity::excluded), copy.to_row_set(Polarity::excluded));
    const std::uint64_t at = random.below(count);
    ASSERT_EQ(window.count_in(at, 5000),
              rows.count_in({first + at, first + std::min(at + 5000, count) - 1}));
    std::vector<std::uint8_t> selected(300);
    copy.fill_bytes(at, selected);
    check_batch(window, selected, at, Polarity::selected);
    ASSERT_EQ(window.contains(at), copy.contains(at));
  }
}

}  // namespace
}  // namespace tarn::test
