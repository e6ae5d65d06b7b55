#include <map>
#include <numeric>

#include "global_index/scenario.hpp"
#include "support/faults.hpp"

// An answer in the forms other than a row set: a count, a list, a mask, a top-N, and keys.

namespace tarn::test {
namespace {

using Ids = std::vector<std::uint64_t>;
using KeyedRows = std::vector<std::pair<Key, Ids>>;

/// What a test of `k` binds to, unless it needs no index.
std::optional<Filter> leaf_of(const Built& built, const Predicate& where, const Context& context) {
  Filter filter = ok(bind_predicate(where, {&built.column, 1}, context));
  return filter.column == "k" ? std::optional(std::move(filter)) : std::nullopt;
}

ColumnFilter values_of(const Built& built, std::string_view where) {
  return leaf_of(built, built.where(where), {}).value_or(Filter()).values;
}

/// All of a walk. Without ids, a key has as many zeros as rows. `next` stands for the cursor's.
KeyedRows walk_with(bool with_ids, auto&& next) {
  KeyedRows walked;
  bool continues = false;
  for (KeyBatch batch; next(batch); continues = batch.continues) {
    EXPECT_EQ(batch.ends.size(), batch.keys.size());
    EXPECT_EQ(batch.ids.size(), with_ids ? batch.ends.back() : 0);
    EXPECT_LE(batch.ids.size(), 2U * 8'192);
    for (std::size_t i = 0, first = 0; i < batch.keys.size(); first = batch.ends[i++]) {
      if (i != 0 || !continues) walked.emplace_back(batch.keys[i], Ids());
      EXPECT_EQ(walked.back().first, Key(batch.keys[i]));
      for (std::size_t row = first; row < batch.ends[i]; ++row)
        walked.back().second.push_back(with_ids ? batch.ids[row] : 0);
    }
  }
  EXPECT_FALSE(continues);
  return walked;
}

KeyedRows walk(const IndexReader& reader, const ColumnFilter& values, KeyWalk how,
               const Context& context = full_context()) {
  const auto cursor = ok(reader.keys(values, how, context));
  return walk_with(how.with_ids, [&](KeyBatch& batch) { return ok(cursor->next(batch, context)); });
}

/// What a walk over the `matching` rows must give.
KeyedRows group(const std::vector<Row>& rows, const DataType& type, const RowSet& matching,
                KeyWalk how) {
  std::map<Key, Ids> by_key;
  for (const auto& [value, id] : rows) {
    if (!value.is_null() && matching.contains(id))
      by_key[ok(to_key(value, type))].push_back(how.with_ids ? id : 0);
  }
  KeyedRows grouped(by_key.begin(), by_key.end());
  for (auto& key : grouped) std::sort(key.second.begin(), key.second.end());
  if (how.descending) std::reverse(grouped.begin(), grouped.end());
  return grouped;
}

Ids ids_in(std::span<const std::uint64_t> mask) {
  Ids ids;
  for (std::uint64_t id = 0; id < 64 * mask.size(); ++id) {
    if ((mask[id / 64] >> id % 64 & 1) != 0) ids.push_back(id);
  }
  return ids;
}

TEST(Forms, EachMatchesAScan) {
  int leaves = 0;
  for (std::uint64_t seed = 3'000; seed < 3'075; ++seed) {
    Scenario s(seed);
    const bool is_btree = seed % 3 != 0;
    const Built built = build(is_btree ? "btree" : "bitmap", s.type, s.rows, s.options());
    Context context = full_context();
    context.float_order = s.order;
    IndexFacts facts;
    if (s.dense && s.random.one_in(2)) facts.dense_row_count = s.rows.size();
    const auto reader = built.open(context, s.read_options(), facts);
    const auto btree = BTree::open(built.source(), built.column, context, s.read_options(), facts);
    for (int i = 0; i < 10; ++i) {
      SCOPED_TRACE(detail::concat("seed ", seed, ", query ", i));
      const Predicate where = s.predicate(1);
      const RowSet matching = s.scan(where);
      const auto leaf = leaf_of(built, where, context);
      if (!leaf) continue;
      ++leaves;
      ASSERT_EQ(ok(reader.count(*leaf, context)), matching.count());
      const KeyWalk how{s.random.one_in(2), s.random.one_in(2)};
      ASSERT_EQ(walk(reader, leaf->values, how), group(s.rows, s.type, matching, how));
      if (!is_btree) continue;

      ASSERT_EQ(ok(btree->list(leaf->values, context)), matching.to_vector());
      const TopN top{s.random.below(2 + s.rows.size()), s.random.one_in(2), s.random.one_in(2),
                     s.random.one_in(2)};
      const RowSet deleted = s.random.one_in(2) ? matching : RowSet();
      ASSERT_EQ(ok(btree->top_n(top, {.deleted = &deleted})), s.scan(top, deleted));
      if (!s.dense) continue;
      Ids mask((s.rows.size() + 63) / 64, UINT64_MAX);
      ok(btree->fill_mask(leaf->values, mask, context));
      ASSERT_EQ(ids_in(mask), matching.to_vector());
    }
  }
  EXPECT_GT(leaves, 550);
}

/// Large enough for bits in several passes, for keys in parts, and for every form of a block's ids.
TEST(Forms, ColdAndWarmAgreeOnLargeFiles) {
  constexpr std::uint64_t count = 40'000;
  struct Shape {
    std::uint64_t rows_per_key, first_id, id_step;
    bool shuffled;
    std::uint32_t version;
  };
  for (const Shape shape : {Shape{1, 70'000, 40, true, 1},
                            {1, 5, 1, false, 2},
                            {200, 0, 3, true, 2},
                            {200, UINT32_MAX - 60'000, 3, true, 2},
                            {9'000, 0, 1, false, 2},
                            {9'000, 0, 2, true, 1}}) {
    SCOPED_TRACE(detail::concat(shape.rows_per_key, " rows a key, from ", shape.first_id));
    Ids ids(count);
    for (std::uint64_t i = 0; i < count; ++i) ids[i] = shape.first_id + i * shape.id_step;
    if (shape.shuffled) Random(1).shuffle(ids);
    auto builder =
        ok(BTreeBuilder::create(types::integer(), {.block_size = shape.shuffled ? 8'000U : 20U,
                                                   .file_version = shape.version}));
    for (std::uint64_t i = 0; i < count; ++i) ok(builder.add(i / shape.rows_per_key, ids[i]));
    MemorySink sink;
    ok(builder.finish(sink));
    const Context context = full_context();
    const auto reader = ok(BTree::open(MemorySource(sink.bytes()), {"k", types::integer()}, context,
                                       {.cache_size = 64 << 20}));

    const std::uint64_t start = std::max<std::uint64_t>(shape.rows_per_key, 1'000);
    for (const std::uint64_t end :
         {start + std::max<std::uint64_t>(start, 2'000), std::uint64_t{36'000}}) {
      const ColumnFilter values(
          KeyRange{Key(start / shape.rows_per_key), Key(end / shape.rows_per_key)});
      Ids expected(&ids[start], &ids[end]);
      std::sort(expected.begin(), expected.end());
      for (int turn = 0; turn < 2; ++turn) {
        ASSERT_EQ(ok(reader.find(values, context)).to_vector(), expected);
        ASSERT_EQ(ok(reader.count(values, context)), expected.size());
      }
      ASSERT_EQ(ok(reader.list(values, context)), expected);
      Ids mask(std::min<std::uint64_t>(expected.back() / 64 + 1, 30'000));
      const Status filled = reader.fill_mask(values, mask, context);
      if (expected.back() < 64 * mask.size()) {
        ASSERT_TRUE(filled.ok() && ids_in(mask) == expected);
        mask.pop_back();
      }
      EXPECT_TRUE(fails(reader.fill_mask(values, mask, context), ErrorCode::invalid_argument,
                        "has no bit for row"));
    }
    Ids best(ids.data(), &ids[18'000]);
    std::sort(best.begin(), best.end());
    EXPECT_EQ(ok(reader.top_n({.limit = best.size()})).to_vector(), best);
  }
}

/// 20,000 rows of one key, between others of few.
std::vector<Row> skewed_rows() {
  std::vector<Row> rows;
  for (std::uint64_t id = 0; id < 30'000; ++id) rows.push_back({id % 3 == 0 ? id : 15'001, 3 * id});
  return rows;
}

TEST(Keys, AWalkResumesAfterEachFailedRead) {
  const std::vector<Row> rows = skewed_rows();
  const RowSet all = RowSet::first_n(90'000);
  for (const char* type : {"btree", "bitmap"}) {
    const Built built = build(
        type, types::bigint(), rows,
        {{"btree-index.block-size", "4 kb"}, {"bitmap-index.dictionary-block-size", "16 kb"}});
    const auto reader = built.open(full_context(), {.read_buffer_size = 10'000});
    for (const bool descending : {false, true}) {
      Counters counters;
      std::atomic<bool> cancelled = true;
      const Context context{.counters = &counters, .cancelled = &cancelled};
      const auto cursor = ok(reader.keys(ColumnFilter(KeyRanges::all()), {descending}, context));
      int failures = 0;
      // Each call that must read fails once.
      const auto next = [&](KeyBatch& batch) {
        cancelled = true;
        const Result<bool> more = cursor->next(batch, context);
        if (more.ok()) return *more;
        EXPECT_EQ(more.error().code(), ErrorCode::cancelled);
        ++failures;
        cancelled = false;
        return ok(cursor->next(batch, context));
      };
      EXPECT_EQ(walk_with(true, next), group(rows, types::bigint(), all, {descending})) << type;
      EXPECT_GT(failures, 5) << type;
      EXPECT_LE(counters.bytes_read, built.bytes.size()) << type;
    }
  }
}

TEST(Keys, TheFirstBatchTakesOneRead) {
  const Built built = build_sequence(20'000, {});
  const auto reader = built.open();
  Counters counters;
  const Context context{.counters = &counters};
  const auto cursor = ok(reader.keys(values_of(built, "k > 6"), {}, context));
  EXPECT_EQ(counters.reads, 0U);
  KeyBatch batch;
  ASSERT_TRUE(ok(cursor->next(batch, context)));
  EXPECT_EQ(batch.keys[0], Datum(7));
  EXPECT_LT(counters.bytes_read, 70'000U);
}

TEST(Forms, AListOfABitmapsRunsKeepsToTheLimit) {
  const Built built = build("btree", types::integer(), rows_of(std::vector<Value>(3'000)));
  const auto reader = ok(BTree::open(built.source(), built.column));
  EXPECT_TRUE(
      fails(reader.list(values_of(built, "k IS NULL"), {.limits = {.max_payload_bytes = 999}}),
            ErrorCode::limit, "max_payload_bytes"));
}

}  // namespace
}  // namespace tarn::test
