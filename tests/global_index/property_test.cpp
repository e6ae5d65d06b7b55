#include <numeric>

#include "global_index/scenario.hpp"

namespace tarn::test {
namespace {

TEST(Property, EveryQueryMatchesAScan) {
  for (std::uint64_t seed = 0; seed < 240; ++seed) {
    Scenario s(seed);
    const Built built = build(seed % 4 == 0 ? "bitmap" : "btree", s.type, s.rows, s.options());
    Context context = full_context();
    context.float_order = s.order;
    if (s.random.one_in(2)) context.kernels = nullptr;
    IndexFacts facts;
    if (s.random.one_in(2)) facts.meta = built.meta();
    if (s.dense && s.random.one_in(2)) facts.dense_row_count = s.rows.size();
    const auto reader = built.open(context, s.read_options(), facts);
    for (int i = 0; i < 25; ++i) {
      const Predicate where = s.predicate();
      ASSERT_EQ(ok(reader.query(where)), Match::exact(s.scan(where)))
          << "seed " << seed << ", query " << i;
    }
  }
}

TEST(Property, ManyOverlappingFilesActAsOne) {
  const TempFolder folder;
  LocalFileSystem file_system;
  for (std::uint64_t seed = 1'000; seed < 1'060; ++seed) {
    Scenario s(seed);
    std::vector<IndexFile> files;
    for (std::span<const Row> rest = s.rows; !rest.empty();) {
      std::vector<Row> part(rest.begin(), rest.begin() + s.random.between(1, std::ssize(rest)));
      rest = rest.subspan(part.size());
      const std::uint64_t first = std::min_element(part.begin(), part.end(), [](auto& a, auto& b) {
                                    return a.id < b.id;
                                  })->id;
      for (Row& row : part) row.id -= first;
      const Built built = build(s.random.one_in(3) ? "bitmap" : "btree", s.type, part, s.options());
      files.push_back(
          {built.type, folder / std::to_string(files.size()), built.written.meta, first});
      if (s.random.one_in(4)) files.back().meta.reset();
      write_file(files.back().path, built.bytes);
    }
    Context context = full_context();
    context.float_order = s.order;
    const auto index =
        ok(ScalarIndex::create(files, {"k", s.type}, file_system, s.read_options(), context));
    for (int i = 0; i < 10; ++i) {
      const Predicate where = s.predicate();
      const RowSet matching = s.scan(where);
      ASSERT_EQ(ok(index.query(where)), Match::exact(matching))
          << "seed " << seed << ", query " << i;
      const TopN top{s.random.below(40), s.random.one_in(2), s.random.one_in(2),
                     s.random.one_in(2)};
      ASSERT_EQ(ok(index.top_n(top, {.deleted = &matching})), s.scan(top, matching))
          << "seed " << seed << ", query " << i;
    }
  }
}

/// Large enough for the bitset, the fused kernel and every way of sorting ids.
TEST(Property, LargeShuffledRangesMatchAScan) {
  constexpr std::uint64_t count = 150'000;
  for (const std::uint64_t rows_per_key : {1U, 2U, 300U}) {
    std::vector<std::uint64_t> ids(count);
    std::iota(ids.begin(), ids.end(), rows_per_key == 1 ? 2'000'000 : 0);
    Random(rows_per_key).shuffle(ids);
    for (const std::uint32_t version : {1U, 2U}) {
      auto builder = ok(BTreeBuilder::create(types::integer(), {.file_version = version}));
      for (std::uint64_t i = 0; i < count; ++i) ok(builder.add(i / rows_per_key, ids[i]));
      MemorySink sink;
      ok(builder.finish(sink));
      const auto reader =
          ok(BTree::open(MemorySource(sink.bytes()), {"k", types::integer()}, full_context()));
      for (const std::uint64_t size : {300U, 1'800U, 9'000U, 120'000U}) {
        constexpr std::uint64_t start = 6'000;
        RowSet expected;
        for (std::uint64_t i = start; i < start + size; ++i) expected.add(ids[i]);
        EXPECT_EQ(ok(reader.query(Column("k").between(start / rows_per_key,
                                                      (start + size - 1) / rows_per_key))),
                  Match::exact(expected));
      }
      // The short cut for look-ups, and the search that interpolates.
      RowSet expected;
      std::vector<Value> keys{-1, INT64_MAX};
      for (std::uint64_t i = 0; i < count; ++i) {
        if (i / rows_per_key % 97 != 0) continue;
        expected.add(ids[i]);
        keys.emplace_back(i / rows_per_key);
      }
      EXPECT_EQ(ok(reader.query(Column("k").in(keys))), Match::exact(expected));
    }
  }
}

/// Enough rows for the sorter to take them a bucket at a time, unless one bucket has most.
TEST(Property, ManyRowsAreSorted) {
  constexpr std::uint64_t count = 270'000;
  for (const std::uint64_t crowded : {std::uint64_t{0}, count / 2}) {
    Random random(crowded);
    std::vector<std::int64_t> keys(count);
    detail::SortBuffer buffer(types::bigint(), std::pmr::new_delete_resource());
    for (std::uint64_t id = 0; id < count; ++id) {
      keys[id] = static_cast<std::int64_t>(id < crowded ? random.below(999) : random.next());
      if (id != 0 && random.one_in(9)) keys[id] = keys[random.below(id)];
      ASSERT_TRUE(buffer.make_room(keys[id], UINT64_MAX));
      buffer.add(keys[id], id);
    }
    std::uint64_t in_place = 0;
    std::pair<std::int64_t, std::uint64_t> last{INT64_MIN, 0};
    ok(buffer.drain([&](const detail::SortRecord& row) {
      const std::pair next{keys[row.id], row.id};
      if (row.key.number == next.first && std::exchange(last, next) < next) ++in_place;
      return Status();
    }));
    EXPECT_EQ(in_place, count);
  }
}

TEST(Property, SpillingGivesTheSameBytes) {
  const TempFolder folder;
  LocalFileSystem file_system;
  for (std::uint64_t seed = 2'000; seed < 2'012; ++seed) {
    Scenario s(seed);
    const Options options = s.options();
    const SortOptions tiny{s.random.pick(std::vector<std::uint64_t>{1, 8'000}), &file_system,
                           folder.path()};
    EXPECT_EQ(build("btree", s.type, s.rows, options, tiny).bytes,
              build("btree", s.type, s.rows, options).bytes)
        << seed;
    EXPECT_TRUE(names_in(folder.path()).empty());
  }
}

}  // namespace
}  // namespace tarn::test
