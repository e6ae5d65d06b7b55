// An answer, joined with a plain scan of the rows that it leaves, must equal a plain scan of the
// table, whatever has happened to it.

#include "maintenance/answer_table.hpp"

namespace tarn::test {
namespace {

using Row = ModelTable::Row;
using Cell = ModelTable::Cell;

struct Condition {
  const char* sql;
  bool (*holds)(Row& row, FloatOrder floats);
  const char* column = nullptr;  ///< The only one that it tests, partitions apart.
};

constexpr Condition conditions[] = {
    {"TRUE", [](Row&, FloatOrder) { return true; }},
    {"p <> 1", [](Row& r, FloatOrder) { return r[2] != 1; }},
    {"a >= 3", [](Row& r, FloatOrder) { return r[0] >= 3; }, "a"},
    {"a BETWEEN 2 AND 7 AND p < 2",
     [](Row& r, FloatOrder) { return r[0] >= 2 && r[0] <= 7 && r[2] < 2; }, "a"},
    {"a < 6 OR a IS NULL", [](Row& r, FloatOrder) { return r[0] < 6; }, "a"},
    {"a IS NULL", [](Row& r, FloatOrder) { return !r[0]; }, "a"},
    {"b IN (1, 4, 5)", [](Row& r, FloatOrder) { return r[1] == 1 || r[1] == 4 || r[1] == 5; }, "b"},
    {"b <> 3", [](Row& r, FloatOrder) { return r[1] && r[1] != 3; }, "b"},
    {"a > 1 AND b < 8", [](Row& r, FloatOrder) { return r[0] > 1 && r[1] && r[1] < 8; }},
    {"a = 4", [](Row& r, FloatOrder) { return r[0] == 4; }},
    {"a IN (2, 7) AND b >= 3",
     [](Row& r, FloatOrder) { return (r[0] == 2 || r[0] == 7) && r[1] >= 3; }},
    {"a > 7 OR b IS NULL", [](Row& r, FloatOrder) { return r[0] > 7 || !r[1]; }},
    {"a > 6 OR p = 1", [](Row& r, FloatOrder) { return r[0] > 6 || r[2] == 1; }},
    {"s LIKE '%b%'", [](Row& r, FloatOrder) { return r[4] >= 3 && r[4] <= 8; }, "s"},
    {"f >= 0",
     [](Row& r, FloatOrder floats) {
       return r[3] >= (floats == FloatOrder::paimon ? 4 : 3) &&
              (floats != FloatOrder::ieee || r[3] != 9);
     },
     "f"}};

/// How often the answers needed no row, which shows that the comparisons are not idle.
struct Tally {
  int whole_aggregates = 0;
  int partial_aggregates = 0;
  int exact_tops = 0;
  int exact_statistics = 0;
  int guessed_tops = 0;  ///< Those that skipped manifests with no filter to skip them by.
  std::size_t keys = 0;
  std::size_t tuples = 0;
};

/// One random query of a table, put to each kind of answer. It is of `column`, if one is given.
class Question {
 public:
  Question(const AnswerTable& table, SnapshotView view, Random& random, BlockCache& cache,
           std::span<const Condition> choices = conditions, const char* column = nullptr)
      : view_(std::move(view)), random_(random) {
    constexpr FloatOrder orders[] = {FloatOrder::paimon, FloatOrder::zeros_equal, FloatOrder::ieee};
    const Condition& condition = choices[random.below(choices.size())];
    const Schema& fields = table.schema().fields;
    is_unfiltered_ = &condition == conditions;
    column_ = condition.column && !random.one_in(3) ? *find_field(fields, condition.column)
                                                    : random.pick(fields);
    if (column) column_ = *find_field(fields, column);
    order_ = {random.one_in(2), random.one_in(2)};
    context_ = {.float_order = random.pick(orders),
                .cache = random.one_in(2) ? &cache : nullptr,
                .reads = {.in_flight = static_cast<std::uint32_t>(1 + random.below(4))}};
    query_.where = ok(parse_predicate(condition.sql, fields));
    if (random.one_in(3)) query_.columns.emplace();
    if (random.one_in(6)) query_.options.files.use_statistics = false;
    for (auto [id, row] : table.live_rows()) {
      if (!condition.holds(row, context_.float_order)) continue;
      truth_[id] = row[column_.id];
      rows_[id] = row;
    }
    name = detail::concat(column_.name, order_.descending ? " DESC" : "",
                          order_.nulls_first ? " NULLS FIRST" : "", " WHERE ", condition.sql);
  }

  void check_aggregates(Tally& tally) {
    Aggregates wanted{.count = !random_.one_in(3), .exact_summary = random_.one_in(4)};
    const std::uint64_t ends = wanted.count && random_.one_in(2) ? 0 : 1 + random_.below(3);
    if (ends % 2 == 1) wanted.min = {column_.name};
    if (ends >= 2) wanted.max = {column_.name};
    const AggregatePlan plan = ok(plan_aggregates(view_, query_, wanted, context_));
    const Ids left = read(plan.left);
    ASSERT_EQ(plan.count, wanted.count ? truth_.size() - left.size() : 0);
    ++(plan.left.empty() ? tally.whole_aggregates : tally.partial_aggregates);
    if (wanted.exact_summary) {
      ASSERT_EQ(plan.summary.pruned, ok(plan_table(view_, query_, context_)).pruned);
    }
    const auto with_left = [&](const std::optional<Key>& answer) {
      std::vector<Cell> found = cells_of(left);
      found.push_back(cell_of(answer));
      return extremes(found);
    };
    const auto [min, max] = extremes(cells_of(all_ids()));
    ASSERT_TRUE(wanted.min.empty() || with_left(plan.min.at(0)).first == min);
    ASSERT_TRUE(wanted.max.empty() || with_left(plan.max.at(0)).second == max);
  }

  void check_first_rows(Tally& tally) {
    const FirstRows wanted{random_limit(), column_.name, order_, random_.one_in(3)};
    const auto splits = ok(plan_first_rows(view_, query_, wanted, context_)).splits;
    const std::vector<int> expected = first(cells_of(all_ids()), wanted.limit, wanted.with_ties);
    ASSERT_EQ(first(cells_of(read(splits)), wanted.limit, wanted.with_ties), expected);
    tally.exact_tops +=
        ids_in(splits).count() == expected.size() && expected.size() < truth_.size() ? 1 : 0;

    const auto any = ok(plan_first_rows(view_, query_, {.limit = wanted.limit}, context_)).splits;
    ASSERT_GE(read(any).size(), std::min<std::uint64_t>(wanted.limit, truth_.size()));
    ASSERT_LE(ids_in(any, /*only_exact=*/true).count(), wanted.limit);
  }

  /// With a limit that is small enough for its cut-off to be guessed.
  void check_few_first_rows(Tally& tally) {
    const FirstRows wanted{1 + random_.below(3), column_.name, order_, random_.one_in(3)};
    const FirstRowsPlan plan = ok(plan_first_rows(view_, query_, wanted, context_));
    ASSERT_EQ(first(cells_of(read(plan.splits)), wanted.limit, wanted.with_ties),
              first(cells_of(all_ids()), wanted.limit, wanted.with_ties));
    tally.guessed_tops += is_unfiltered_ && plan.summary.manifests_skipped != 0 ? 1 : 0;
  }

  void check_keys(Tally& tally) {
    const KeyRequest request = random_request();
    const bool is_distinct = request.form == KeyForm::distinct;
    IndexKeyReader reader = ok(IndexKeyReader::open(view_, query_, request, context_));
    const Ids left = read(reader.left());
    std::set<std::uint64_t> seen(left.begin(), left.end());
    std::vector<Cell> found = cells_of(left);
    std::optional<int> last;
    for (const auto& [key, number] : drain(reader)) {
      const Cell cell = cell_of(key);
      ASSERT_TRUE(!request.order || (is_distinct ? last < rank(cell) : last <= rank(cell)));
      last = rank(cell);
      if (request.form == KeyForm::with_row_ids) {
        ASSERT_TRUE(seen.insert(number).second) << number;
        ASSERT_EQ(cell, truth_.at(number));
      }
      found.insert(found.end(), is_distinct ? number : 1, cell);
      ++tally.keys;
    }
    const std::uint64_t limit = request.limit.value_or(UINT64_MAX);
    ASSERT_EQ(first(found, limit), first(cells_of(all_ids()), limit));
  }

  /// Some of the columns of `key`, in any order. It makes the first of them the question's.
  void check_tuples(const char* key, Tally& tally) {
    const Field whole = ok(find_key(view_.schema().fields, key));
    Schema columns(key_columns(whole).begin(), key_columns(whole).end());
    std::swap(columns[0], columns[random_.below(columns.size())]);
    if (columns.size() > 2 && random_.one_in(2)) columns.pop_back();
    column_ = columns[0];
    for (auto& [id, cell] : truth_) cell = rows_[id][column_.id];

    KeyRequest request = random_request();
    for (const Field& column : std::span(columns).subspan(1))
      request.extra_columns.push_back(column.name);
    const bool is_distinct = request.form == KeyForm::distinct;
    const auto tuple_of = [&](const std::function<Cell(std::size_t)>& cell_at) {
      std::vector<Cell> tuple;
      for (const Field& column : columns) {
        const Cell cell = cell_at(tuple.size());
        tuple.push_back(cell && is_distinct ? untied(*cell, column) : cell);
      }
      return tuple;
    };
    const auto true_tuple = [&](std::uint64_t id) {
      return tuple_of([&](std::size_t i) { return rows_.at(id)[columns[i].id]; });
    };
    std::multiset<std::vector<Cell>> unseen;
    for (const std::uint64_t id : all_ids()) unseen.insert(true_tuple(id));
    IndexKeyReader reader = ok(IndexKeyReader::open(view_, query_, request, context_));
    const Ids left = read(reader.left());
    for (const std::uint64_t id : left) unseen.extract(true_tuple(id));
    std::vector<Cell> found = cells_of(left);
    std::set<std::vector<Cell>> given;
    const auto schema = schema_to_arrow(reader.columns());
    while (const auto batch = ok(reader.next())) {
      const ArrowView rows = ok(ArrowView::of(*schema, **batch));
      for (std::size_t row = 0; row < rows.size(); ++row, ++tally.tuples) {
        const auto tuple = tuple_of([&](std::size_t i) {
          const auto value = rows.children()[i].get(row);
          return cell_of(value ? std::optional(Key(*value)) : std::nullopt, columns[i]);
        });
        const auto number = [&] {
          return static_cast<std::uint64_t>(rows.children().back().value(row).number);
        };
        ASSERT_TRUE(request.form != KeyForm::with_row_ids || tuple == true_tuple(number()));
        ASSERT_TRUE(given.insert(tuple).second || !is_distinct);
        ASSERT_TRUE(!request.order || found.size() == left.size() ||
                    rank(found.back()) <= rank(tuple[0]));
        for (std::uint64_t i = 0; i < (is_distinct ? number() : 1); ++i) {
          ASSERT_FALSE(unseen.extract(tuple).empty());
          found.push_back(tuple[0]);
        }
      }
    }
    const std::uint64_t limit = request.limit.value_or(UINT64_MAX);
    ASSERT_EQ(first(found, limit), first(cells_of(all_ids()), limit));
  }

  void check_statistics(Tally& tally) {
    Query query = query_;
    query.columns = {column_.name};
    const auto [rows, columns] = ok(table_statistics(view_, query, context_));
    ASSERT_TRUE(rows.is_exact ? rows.value == truth_.size() : rows.value >= truth_.size());
    std::optional<Key> min;
    std::optional<Key> max;
    std::uint64_t nulls = 0;
    for (const auto& [id, cell] : truth_) {
      const auto value = AnswerTable::value_of(cell, column_.type);
      nulls += cell ? 0U : 1U;
      min = min && value ? std::min(min, value) : std::max(min, value);
      max = std::max(max, value);
    }
    const ColumnStatistics& found = columns.at(0);
    ASSERT_TRUE(!found.null_count.is_exact || found.null_count.value == nulls);
    ASSERT_TRUE(found.min.is_exact ? found.min.value == min : !min || found.min.value <= min);
    ASSERT_TRUE(found.max.is_exact ? found.max.value == max
                                   : !found.max.value || found.max.value >= max);
    tally.exact_statistics += found.min.is_exact && min ? 1 : 0;
  }

  std::string name;

 private:
  using Ids = std::vector<std::uint64_t>;

  std::uint64_t random_limit() { return random_.below(random_.one_in(2) ? 6 : truth_.size() + 3); }

  KeyRequest random_request() {
    constexpr KeyForm forms[] = {KeyForm::values, KeyForm::with_row_ids, KeyForm::distinct};
    KeyRequest request{column_.name, random_.pick(forms)};
    request.batch_size = 1 + random_.below(20);
    const bool is_distinct = request.form == KeyForm::distinct;
    if (is_distinct || random_.one_in(2)) request.order = order_;
    if (request.order && !is_distinct && random_.one_in(2)) request.limit = random_limit();
    return request;
  }

  /// As a host would: it filters only where the plan says to.
  Ids read(const std::vector<PlannedSplit>& splits) const {
    const RowSet exact = ids_in(splits, /*only_exact=*/true);
    Ids ids = ids_in(splits).to_vector();
    std::erase_if(ids, [&](std::uint64_t id) {
      EXPECT_TRUE(truth_.contains(id) || !exact.contains(id)) << id;
      return !truth_.contains(id);
    });
    return ids;
  }

  Ids all_ids() const {
    Ids ids;
    for (const auto& [id, cell] : truth_) ids.push_back(id);
    return ids;
  }

  std::vector<Cell> cells_of(const Ids& ids) const {
    std::vector<Cell> cells;
    for (const std::uint64_t id : ids) cells.push_back(truth_.at(id));
    return cells;
  }

  Cell cell_of(const std::optional<Key>& key) const { return cell_of(key, column_); }
  static Cell cell_of(const std::optional<Key>& key, const Field& column) {
    for (std::int32_t cell = 0; key && cell < 10; ++cell) {
      if (AnswerTable::value_of(cell, column.type) == key) return cell;
    }
    EXPECT_FALSE(key) << "no row has this key";
    return std::nullopt;
  }

  /// Cells ascend as their values do, but 3 and 4 stand for the two zeros.
  int untied(int cell) const { return untied(cell, column_); }
  int untied(int cell, const Field& column) const {
    return column.type.is_floating() && context_.float_order != FloatOrder::paimon && cell == 3
               ? 4
               : cell;
  }

  int rank(Cell cell) const {
    if (!cell) return order_.nulls_first ? -99 : 99;
    return order_.descending ? -untied(*cell) : untied(*cell);
  }

  std::vector<int> first(const std::vector<Cell>& cells, std::uint64_t limit,
                         bool with_ties = false) const {
    std::vector<int> ranks;
    for (const Cell cell : cells) ranks.push_back(rank(cell));
    std::sort(ranks.begin(), ranks.end());
    std::size_t end = std::min<std::uint64_t>(limit, ranks.size());
    while (with_ties && end != 0 && end < ranks.size() && ranks[end] == ranks[end - 1]) ++end;
    ranks.resize(end);
    return ranks;
  }

  std::pair<int, int> extremes(const std::vector<Cell>& cells) const {
    std::pair ends(99, -99);
    for (const Cell cell : cells) {
      if (cell) ends = {std::min(ends.first, untied(*cell)), std::max(ends.second, untied(*cell))};
    }
    return ends;
  }

  SnapshotView view_;
  Random& random_;
  Field column_{"", types::integer()};
  SortOrder order_;
  Context context_;
  Query query_;
  bool is_unfiltered_ = false;
  std::map<std::uint64_t, Cell> truth_;  // the column, in the rows that match
  std::map<std::uint64_t, Row> rows_;    // the whole of those rows
};

void change(AnswerTable& table, Random& random) {
  const auto least = static_cast<std::int32_t>(random.one_in(2) ? 0 : random.below(10));
  table.style = {least, static_cast<std::int32_t>(random.one_in(2) ? 9 : random.between(least, 9)),
                 random.one_in(10) ? 6 : random.below(2), !random.one_in(4)};
  const TableView view = table.view();
  const auto part =
      view.schema().partition_keys.empty() ? 0 : static_cast<std::int32_t>(random.below(3));
  const std::uint64_t choice = view.buckets().empty() ? 0 : random.below(12);
  if (choice < 5) return static_cast<void>(table.append(1 + random.below(25), part));
  const TableBucket& bucket = random.pick(view.buckets());
  const RowRange group = random.pick(bucket.groups).rows;
  if (choice < 7) {
    table.update(std::string(1, "abfs"[random.below(4)]), group);
  } else if (choice < 9) {
    table.delete_rows({group.first + random.below(group.size()), group.last});
  } else if (choice == 9) {
    table.compact(random.pick(bucket.live_ranges));
    table.delete_rows({});
  } else if (choice == 10) {
    table.remove(group);
  } else {
    table.alter([](TableSchema& schema) {
      if (schema.fields.size() == 6) schema.fields[0].type = types::bigint();
      if (schema.fields.size() == 5) schema.fields.push_back({"added", types::integer(), 5});
    });
  }
}

class AnswerHistories : public testing::TestWithParam<std::uint64_t> {
 protected:
  /// Changes and questions a table with the `declared` indexes. Halfway, `later` may declare
  /// others.
  void run(Options declared, const std::function<void(AnswerTable&)>& later,
           const std::function<void(Question&)>& check_more) {
    declared.set("btree-index.block-size", "64 b");
    declared.set("sorted-index.records-per-file", "20");
    MemoryFiles files;
    AnswerTable table(files, declared, /*partitioned=*/GetParam() % 3 != 0);
    BlockCache cache(1 << 20);
    for (int step = 0; step < 8; ++step) {
      for (int i = 0; i < 2; ++i) change(table, random);
      if (step == 4) later(table);
      if (step % 2 == 0) ok(maintain(table.table(), table.host()));
      const SnapshotView views[] = {ok(SnapshotView::open(files, "/t")), table.view()};
      for (int i = 0; i < 6; ++i) {
        const std::span choices(conditions, i == 0 ? 1 : std::size(conditions));
        Question question(table, random.pick(views), random, cache, choices);
        SCOPED_TRACE(detail::concat("step ", step, ": ", question.name));
        ASSERT_NO_FATAL_FAILURE(question.check_aggregates(tally));
        ASSERT_NO_FATAL_FAILURE(question.check_first_rows(tally));
        ASSERT_NO_FATAL_FAILURE(question.check_keys(tally));
        ASSERT_NO_FATAL_FAILURE(check_more(question));
      }
    }
    EXPECT_GT(tally.whole_aggregates, 10);
    EXPECT_GT(tally.exact_tops, 3);
    EXPECT_GT(tally.keys, 50);
  }

  Random random{GetParam()};
  Tally tally;
};

TEST_P(AnswerHistories, AgreeWithAPlainScan) {
  const auto overlap_runs_of_two_kinds = [](AnswerTable& table) {
    if (GetParam() % 2 != 0) return;
    table.set_options({{"global-index.btree.index-columns", "b,f,s"},
                       {"global-index.bitmap.index-columns", "a"},
                       {"sorted-index.records-per-file", "33"}});
  };
  run({{"global-index.btree.index-columns", "a,f,s"}, {"global-index.bitmap.index-columns", "b"}},
      overlap_runs_of_two_kinds, [&](Question& question) { question.check_statistics(tally); });
  EXPECT_GT(tally.partial_aggregates, 0);
  EXPECT_GT(tally.exact_statistics, 0);
}

TEST_P(AnswerHistories, AgreeWithAPlainScanThroughCompositeKeys) {
  static constexpr const char* keys[] = {"a,b", "s,f,a", "f,b"};
  run(
      {{"global-index.btree.composite-keys", "a,b; s,f,a; f,b"}},
      [](AnswerTable& table) { table.set_options({{"global-index.btree.index-columns", "b"}}); },
      [&](Question& question) { question.check_tuples(random.pick(keys), tally); });
  EXPECT_GT(tally.tuples, 50);
}

INSTANTIATE_TEST_SUITE_P(Seeds, AnswerHistories, testing::Range<std::uint64_t>(1, 5));

/// The least and the greatest values are in a few files, whose rows change after they are indexed.
/// So a cut-off that is guessed from the indexes is at first right, and later often wrong.
TEST(AnswerGuesses, AgreeWithAPlainScan) {
  Random random(3);
  MemoryFiles files;
  AnswerTable table(files, declare_a({{"sorted-index.records-per-file", "200"}}));
  table.entries_per_manifest = 50;
  std::vector<TableWriter::Change> added;
  for (int i = 0; i < 540; ++i) {
    table.style = i < 3 ? AnswerTable::Style() : AnswerTable::Style{4, 5, 0};
    added.push_back(table.new_rows(i < 3 ? 40 : 1));
  }
  table.commit(std::move(added));
  ok(maintain(table.table(), table.host()));
  const std::function<void()> changes[] = {[] {},
                                           [&] { table.delete_rows(RowSet::of_range({0, 79})); },
                                           [&] { table.update("a", {80, 119}); }};
  BlockCache cache(8 << 20);
  Tally tally;
  for (const auto& step : changes) {
    step();
    const auto view = ok(SnapshotView::open(files, "/t", {.cache = &cache}));
    for (int i = 0; i < 7; ++i) {
      Question question(table, view, random, cache, {conditions, i < 4 ? 1U : 5U}, "a");
      SCOPED_TRACE(question.name);
      ASSERT_NO_FATAL_FAILURE(question.check_few_first_rows(tally));
    }
  }
  EXPECT_GT(tally.guessed_tops, 1);
}

}  // namespace
}  // namespace tarn::test
