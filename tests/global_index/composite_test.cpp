#include <algorithm>
#include <array>
#include <limits>
#include <sstream>

#include <nlohmann/json.hpp>

#include <tarn/global_index.hpp>

#include "global_index/harness.hpp"
#include "global_index/oracle.hpp"
#include "support/check.hpp"
#include "support/memory_files.hpp"
#include "support/random.hpp"

namespace tarn::test::composite {
namespace {

using Values = std::vector<Value>;

struct File {
  Field key;
  ByteVector bytes;
  ByteVector meta;

  CompositeBTreeReader open(const Context& context = full_context(),
                            const IndexReadOptions& options = {},
                            const IndexFacts& facts = {}) const {
    return ok(CompositeBTreeReader::open(MemorySource(Bytes(bytes)), key, context, options, facts));
  }
  Predicate where(std::string_view text) const {
    return ok(parse_predicate(text, key_columns(key)));
  }
};

Field key_of(std::string_view columns) { return index_key(ok(parse_schema(columns))); }

/// Row n has id n.
File build(const Field& key, const std::vector<Values>& rows, const Options& options = {},
           const SortOptions& sort = {}) {
  auto builder = ok(CompositeBTreeBuilder::create(key, ok(BTreeWriteOptions::from(options)), sort,
                                                  full_context()));
  for (std::size_t id = 0; id < rows.size(); ++id) {
    std::vector<std::optional<Key>> keys;
    for (const Field& column : key_columns(key)) {
      const Value& value = rows[id][keys.size()];
      keys.push_back(value.is_null() ? std::nullopt
                                     : std::optional(ok(to_key(value, column.type))));
    }
    ok(builder.add(std::vector<std::optional<Datum>>(keys.begin(), keys.end()), id));
  }
  MemorySink sink;
  WrittenIndex written = ok(builder.finish(sink));
  EXPECT_EQ(written.row_count, rows.size());
  EXPECT_EQ(written.size, sink.bytes().size());
  return {key, sink.take(), std::move(written.meta)};
}

Value value_of(const nlohmann::json& cell) {
  if (cell.is_string()) return cell.get<std::string>();
  if (cell.is_boolean()) return cell.get<bool>();
  if (cell.is_number_integer()) return cell.get<std::int64_t>();
  return cell.is_null() ? Value() : Value(cell.get<double>());
}

TEST(Composite, JavasFilesAreReadAndWrittenAsJavaDoes) {
  const auto names = names_in(golden("btree-composite"));
  ASSERT_FALSE(names.empty());
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    const std::string folder = golden("btree-composite/" + name);
    const auto facts = nlohmann::json::parse(read_text(folder + "/case.json"));
    const File java{key_of(facts["schema"].get<std::string>()), read_file(folder + "/index.bin"),
                    hex(facts["meta_hex"])};
    std::vector<Values> rows;
    std::istringstream lines(read_text(folder + "/rows.jsonl"));
    for (std::string line; std::getline(lines, line);) {
      const auto row = nlohmann::json::parse(line);
      rows.emplace_back();
      for (const Field& column : key_columns(java.key))
        rows.back().push_back(value_of(row[column.name]));
    }
    const File ours = build(java.key, rows, Options(facts["options"].get<Options::Map>()));
    EXPECT_EQ(to_hex(ours.meta), to_hex(java.meta));
    if (facts["deterministic"]) {
      EXPECT_EQ(to_hex(ours.bytes), to_hex(java.bytes));
    }
    const IndexMeta meta = ok(IndexMeta::parse_composite(java.meta));
    for (const File* file : {&java, &ours}) {
      const auto reader = file->open(full_context(), {}, {meta});
      for (const auto& query : facts["queries"]) {
        RowSet expected;
        for (const auto& range : query["ranges"]) expected.add_range({range[0], range[1]});
        const std::string where = query["where"];
        EXPECT_EQ(ok(reader.query(java.where(where))), Match::exact(expected)) << where;
      }
    }
    const IndexSummary summary =
        ok(CompositeBTreeReader::verify(MemorySource(Bytes(java.bytes)), java.key, full_context()));
    EXPECT_EQ(summary.meta, meta);
    EXPECT_EQ(summary.rows, RowSet::first_n(rows.size()));
  }
}

/// Random rows and predicates over a few awkward values of an INT, a STRING and a DOUBLE, which
/// make up a key in any order.
class Scenario {
 public:
  explicit Scenario(std::uint64_t seed) : random(seed), columns_{"i", "s", "f"} {
    random.shuffle(columns_);
    if (random.one_in(2)) columns_.pop_back();
    for (std::uint64_t left = random.below(250); left != 0; --left) {
      rows.emplace_back();
      for (const std::string& column : columns_) rows.back().push_back(value(column));
    }
  }

  Field key() const {
    Schema fields;
    for (const std::string& name : columns_) {
      fields.push_back({name, name == "i"   ? types::integer()
                              : name == "s" ? types::string()
                                            : types::float64()});
    }
    return index_key(fields);
  }

  Predicate predicate(int depth = 2) {
    if (depth == 0 || random.one_in(5)) return test();
    if (random.one_in(3)) return whole_keys(random.one_in(3) ? 20 : 1);
    Predicate first = predicate(depth - 1);
    Predicate both = random.one_in(3) ? std::move(first) || predicate(depth - 1)
                                      : std::move(first) && predicate(depth - 1);
    return random.one_in(6) ? !std::move(both) : both;
  }

  RowSet scan(const Predicate& where, FloatOrder order) const {
    RowSet found;
    for (std::size_t id = 0; id < rows.size(); ++id) {
      if (evaluate(where, rows[id], Oracle(order)) == true) found.add(id);
    }
    return found;
  }

  Random random;
  std::vector<Values> rows;

 private:
  Value value(const std::string& column) {
    using namespace std::string_view_literals;
    using Doubles = std::numeric_limits<double>;
    constexpr std::int64_t integers[] = {INT32_MIN, -1, 0, 1, 2, 255, 256, INT32_MAX};
    constexpr std::string_view texts[] = {"",      "\0"sv,    "a",       "a\0"sv,      "a\0b"sv,
                                          "a\x7f", "a\u00e9", "\u6587a", "\U0001f600", "b"};
    constexpr double doubles[] = {-Doubles::infinity(), -1.5, -0.0, 0.0, Doubles::denorm_min(), 2,
                                  Doubles::quiet_NaN()};
    if (random.one_in(8)) return {};
    if (column == "i") return random.pick(integers);
    return column == "s" ? Value(random.pick(texts)) : Value(random.pick(doubles));
  }

  Predicate test() {
    const std::string name = random.pick(columns_);
    if (name == "s" && random.one_in(4))
      return {Op::like, name, {Value(random.pick(std::array{"a%", "%a", "_", "a_", "%\u00e9"}))}};
    const Op op = random.pick(std::array{Op::equal, Op::less, Op::less_equal, Op::greater,
                                         Op::greater_equal, Op::between, Op::in, Op::is_null});
    Values literals(op == Op::is_null ? 0 : op == Op::between || op == Op::in ? 2 : 1);
    for (Value& literal : literals) literal = value(name);
    return {op, name, literals};
  }

  Predicate whole_keys(int count) {
    Predicate any{Op::any_of};
    for (; count != 0; --count) {
      Predicate& all = any.children.emplace_back(Predicate{Op::all_of});
      for (const std::string& name : columns_)
        all.children.push_back({Op::null_safe_equal, name, {value(name)}});
    }
    return any;
  }

  Oracle::Truth evaluate(const Predicate& where, const Values& row, const Oracle& oracle) const {
    if (!where.column.empty()) {
      const auto place = std::find(columns_.begin(), columns_.end(), where.column);
      return oracle.evaluate(where, row[static_cast<std::size_t>(place - columns_.begin())]);
    }
    const bool all = where.op == Op::all_of;
    Oracle::Truth truth = all;
    for (const Predicate& child : where.children) {
      const Oracle::Truth next = evaluate(child, row, oracle);
      if (where.op == Op::negation) return next ? Oracle::Truth(!*next) : next;
      if (next == !all) return next;
      if (!next) truth.reset();
    }
    return truth;
  }

  std::vector<std::string> columns_;
};

/// The rows of a walk. It checks that each comes with its own values, and that those are in order.
RowSet walk(const CompositeBTreeReader& reader, const Filter& filter, bool descending,
            const Scenario& scenario) {
  const Field key = scenario.key();
  const auto columns = key_columns(key);
  const auto cursor = ok(reader.composite_keys(filter, {descending}, {}));
  RowSet rows;
  std::vector<std::vector<std::optional<Key>>> tuples;
  for (KeyBatch batch; ok(cursor->next(batch, full_context()));) {
    for (std::size_t k = 0, at = 0; k < batch.keys.size(); ++k) {
      const auto values = batch.components.subspan(k * columns.size(), columns.size());
      tuples.emplace_back(values.begin(), values.end());
      for (; at < batch.ends[k]; ++at) {
        rows.add(batch.ids[at]);
        for (std::size_t c = 0; c < columns.size(); ++c) {
          const Value& stored = scenario.rows.at(batch.ids[at])[c];
          EXPECT_TRUE(stored.is_null() ? !values[c]
                                       : values[c] == ok(to_key(stored, columns[c].type)).view());
        }
      }
    }
  }
  if (descending) std::reverse(tuples.begin(), tuples.end());
  EXPECT_TRUE(std::is_sorted(tuples.begin(), tuples.end()));
  return rows;
}

TEST(Composite, EveryPredicateHasTheRowsOfAScan) {
  const IndexKind& kind = *scalar_index_kinds().find("btree", /*is_composite=*/true);
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Scenario scenario(seed);
    Random& random = scenario.random;
    MemoryFiles spills;
    const File file =
        build(scenario.key(), scenario.rows,
              {{"btree-index.block-size", random.pick(std::array{"1 b", "100 b", "64 kb"})},
               {"btree-index.file-version", random.one_in(2) ? "1" : "2"},
               {"btree-index.bloom-filter.enabled", random.one_in(2) ? "true" : "false"}},
              {random.one_in(4) ? 8'000U : 1U << 20, &spills, "/spills"});
    Context context = full_context();
    context.float_order =
        random.pick(std::array{FloatOrder::paimon, FloatOrder::zeros_equal, FloatOrder::ieee});
    IndexFacts facts;
    if (random.one_in(2)) facts.dense_row_count = scenario.rows.size();
    const auto reader = file.open(context, {.cache_size = random.below(2) << 20}, facts);
    for (int turn = 0; turn < 15; ++turn) {
      const Predicate where = scenario.predicate();
      const RowSet expected = scenario.scan(where, context.float_order);
      const Filter filter = ok(bind_predicate(where, key_columns(file.key), context));
      ASSERT_EQ(ok(reader.query(where)), Match::exact(expected)) << turn;
      ASSERT_EQ(ok(reader.count(filter, context)), expected.count()) << turn;
      ASSERT_TRUE(expected.empty() || ok(kind.may_match(file.meta, file.key, filter))) << turn;
      if (turn < 2) {
        ASSERT_EQ(walk(reader, filter, turn == 0, scenario), expected) << turn;
      }
    }
  }
}

/// As Spark and Java's writer would make it: the zeros sort as one value, but stay two keys.
File build_with_tied_zeros(const Scenario& scenario) {
  const Field key = scenario.key();
  const auto codec = ok(detail::TupleCodec::of(key));
  std::vector<std::uint64_t> ids = RowSet::first_n(scenario.rows.size()).to_vector();
  const auto is_less = [](const Value& a, const Value& b) {
    if (a.is_null() || b.is_null()) return !b.is_null();
    return std::is_lt(Oracle(FloatOrder::zeros_equal).compare(a, b));
  };
  const auto is_before = [&](std::uint64_t a, std::uint64_t b) {
    return std::ranges::lexicographical_compare(scenario.rows[a], scenario.rows[b], is_less);
  };
  std::sort(ids.begin(), ids.end(), [&](std::uint64_t a, std::uint64_t b) {
    return is_before(a, b) || (!is_before(b, a) && a < b);
  });
  std::vector<std::pair<ByteVector, std::vector<std::uint64_t>>> entries;
  for (const std::uint64_t id : ids) {
    std::vector<Key> values;
    for (const Value& value : scenario.rows[id]) {
      const DataType& type = key_columns(key)[values.size()].type;
      values.push_back(value.is_null() ? Key(detail::null_component) : ok(to_key(value, type)));
    }
    detail::ByteWriter stored;
    codec.encode(std::vector<Datum>(values.begin(), values.end()), stored);
    if (entries.empty() || entries.back().first != stored.to_vector())
      entries.push_back({stored.to_vector(), {}});
    entries.back().second.push_back(id);
  }
  const Context context = full_context();
  detail::BTreeEncoder encoder({.block_size = 150, .bloom_filter = true}, context);
  detail::FileOutput out({}, context);
  for (const auto& [stored, rows] : entries) ok(encoder.add(stored, rows, out));
  ok(encoder.finish({}, out));
  return {key, out.to_vector(), {}};
}

TEST(Composite, ZerosThatSparkSortedAsOneLoseNoRow) {
  for (std::uint64_t seed = 100; seed < 125; ++seed) {
    Scenario scenario(seed);
    const File file = build_with_tied_zeros(scenario);
    const auto reader = file.open();
    for (int turn = 0; turn < 15; ++turn) {
      const Predicate where = scenario.predicate();
      ASSERT_EQ(ok(reader.query(where)), Match::exact(scenario.scan(where, FloatOrder::paimon)))
          << seed << " " << turn;
    }
  }
}

/// Each pair of a below 4 and an even b below 2,000, in blocks of about 16 keys.
File grid(bool has_bloom_filter) {
  std::vector<Values> rows;
  for (int i = 0; i < 4'000; ++i) rows.push_back({i / 1'000, 2 * (i % 1'000)});
  return build(key_of("a INT, b INT"), rows,
               {{"btree-index.block-size", "256 b"},
                {"btree-index.bloom-filter.enabled", has_bloom_filter ? "true" : "false"}});
}

TEST(Composite, ReadsOnlyTheBlocksThatMayMatchAndSearchesOnlyTheirEnds) {
  const File file = grid(false);
  const auto reader = file.open();
  const auto blocks = [&](const std::string& where, std::uint64_t rows) {
    Counters counters;
    Context context = full_context();
    context.counters = &counters;
    EXPECT_EQ(ok(reader.query(file.where(where), context)).rows().count(), rows) << where;
    return std::pair(counters.blocks_scanned.load(), counters.blocks_searched.load());
  };
  EXPECT_EQ(blocks("a = 2 AND b = 500", 1).first, 1);
  EXPECT_EQ(blocks("a = 9", 0).first, 0);
  const auto [scanned, searched] = blocks("a = 2 AND b BETWEEN 400 AND 1399", 500);
  EXPECT_LE(scanned, 500 / 14 + 2);
  EXPECT_LE(searched, 2);
  // For each value of a: the block with the key, and one in which a changes.
  EXPECT_LE(blocks("b = 500", 4).first, 8);
  EXPECT_LE(blocks("(a = 0 AND b = 2) OR (a = 3 AND b IN (4, 1500))", 3).first, 3);
}

TEST(Composite, TheBloomFilterSparesTheBlocksOfAbsentKeys) {
  std::string where = "a IN (1, 2) AND b IN (500";
  for (int b = 1; b < 2'000; b += 50) where += ", " + std::to_string(b);
  std::uint64_t blocks[2];
  for (const bool has_filter : {false, true}) {
    const File file = grid(has_filter);
    Counters counters;
    Context context = full_context();
    context.counters = &counters;
    EXPECT_EQ(ok(file.open().query(file.where(where + ")"), context)).rows(), (RowSet{1250, 2250}));
    blocks[has_filter ? 1 : 0] = counters.blocks_scanned;
  }
  EXPECT_LT(4 * blocks[1], blocks[0]);
}

TEST(Composite, TestsOfOtherColumnsGiveASupersetOrNothing) {
  const File file = build(key_of("a INT, b INT"), {{1, 1}, {1, 2}, {2, 2}});
  const auto reader = file.open();
  EXPECT_EQ(ok(reader.query(Column("b") == 2 && Column("c") == 0)), Match::superset({1, 2}));
  EXPECT_TRUE(ok(reader.query(Column("b") == 2 || Column("c") == 0)).is_unknown());
  EXPECT_EQ(ok(reader.query(Predicate())), Match::exact({0, 1, 2}));
}

TEST(Composite, RefusesBadKeysRowsAndFiles) {
  constexpr auto invalid = ErrorCode::invalid_argument;
  const Field a{"a", types::integer()};
  EXPECT_TRUE(fails(CompositeBTreeBuilder::create(a), invalid, "two columns"));
  EXPECT_TRUE(fails(CompositeBTreeBuilder::create(index_key({a, a})), invalid, "'a' twice"));
  EXPECT_TRUE(fails(CompositeBTreeBuilder::create(key_of("a INT, b BYTES")), ErrorCode::unsupported,
                    "column 'b'"));
  const Field key = key_of("a INT, b TINYINT");
  using Row = std::vector<std::optional<Datum>>;
  EXPECT_TRUE(fails(ok(CompositeBTreeBuilder::create(key)).add(Row{1}, 0), invalid, "1 values"));
  auto builder = ok(CompositeBTreeBuilder::create(key));
  EXPECT_TRUE(fails(builder.add(Row{1, 128}, 7), invalid, "column 'b': the key of row 7"));
  MemorySink sink;
  EXPECT_TRUE(fails(builder.finish(sink), invalid, "row 7"));

  const auto open = [](const ByteVector& bytes, std::string_view columns, const IndexFacts& facts) {
    return CompositeBTreeReader::open(MemorySource(Bytes(bytes)), key_of(columns), {}, {}, facts);
  };
  const File file = build(key, {{-1, 5}, {1, 2}});
  EXPECT_TRUE(fails(open(file.bytes, "a INT, b INT", {}), ErrorCode::corrupt, "malformed"));
  EXPECT_TRUE(fails(open(build(key, {{255, 0}, {256, 0}, {384, 0}}).bytes, "b TINYINT, a INT", {}),
                    ErrorCode::corrupt, "out of order"));
  const Built single = test::build("btree", types::integer(), rows_of({Value()}));
  EXPECT_TRUE(fails(open(single.bytes, "a INT, b INT", {}), ErrorCode::corrupt, "have no key"));
  const IndexMeta other = ok(IndexMeta::parse_composite(build(key, {{3, 3}}).meta));
  EXPECT_TRUE(
      fails(open(file.bytes, "a INT, b TINYINT", {other}), ErrorCode::corrupt, "another file"));
}

TEST(Composite, MetadataRulesAFileOutUnlessItIsCutShort) {
  const IndexKind& kind = *scalar_index_kinds().find("btree", /*is_composite=*/true);
  const File file = build(key_of("a STRING, b TIMESTAMP(9)"), {{"k", Value::timestamp(5, 300)}});
  const auto may_match = [&](Bytes meta, std::string_view where) {
    return kind.may_match(meta, file.key,
                          ok(bind_predicate(file.where(where), key_columns(file.key))));
  };
  EXPECT_TRUE(ok(may_match(file.meta, "a = 'k'")));
  EXPECT_FALSE(ok(may_match(file.meta, "a = 'k' AND b IS NULL")));
  // The last two bytes are a later addition, which Java's first writers left out.
  for (std::size_t size = 0; size < file.meta.size() - 2; ++size)
    EXPECT_FALSE(may_match(Bytes(file.meta).first(size), "a = 'k'").ok()) << size;
}

}  // namespace
}  // namespace tarn::test::composite
