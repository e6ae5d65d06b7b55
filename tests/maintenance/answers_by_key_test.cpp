// Answers for Java's tables with a primary key, joined with a merge of the rows that they leave,
// must equal Java's own read.

#include "maintenance/answer_table.hpp"
#include "reads/key_plans/key_table.hpp"

namespace tarn::test::key_plans {
namespace {

using Values = std::vector<std::optional<Key>>;

/// One random query of one of the tables, put to each kind of answer.
class KeyQuestion {
 public:
  KeyQuestion(const KeyTable& table, Random& random)
      : table_(table),
        where_(random.one_in(3) ? "" : random_filter(random, 1)),
        query_(table.query(where_)),
        column_(table.view.schema().fields[random.below(4)]),
        order_{random.one_in(2), random.one_in(2)},
        limit_(random.below(random.one_in(2) ? 4 : 40)),
        truth_(values_in(table.true_rows(where_))) {}

  std::string name() const {
    return detail::concat(column_.name, order_.descending ? " DESC" : "",
                          order_.nulls_first ? " NULLS FIRST" : "", " LIMIT ", limit_, " WHERE ",
                          where_);
  }

  /// Whether no row was left to read.
  bool check_count() const {
    const auto plan = ok(plan_aggregates(table_.view, query_, {.count = true}, table_.context));
    EXPECT_EQ(plan.count + read(plan.left).size(), truth_.size());
    return plan.count != 0 && plan.left.empty();
  }

  void check_extreme() const {
    Aggregates wanted;
    (order_.descending ? wanted.max : wanted.min) = {column_.name};
    const auto plan = ok(plan_aggregates(table_.view, query_, wanted, table_.context));
    Values found = read(plan.left);
    found.push_back((order_.descending ? plan.max : plan.min).at(0));
    EXPECT_EQ(first(found, 1, {order_.descending}), extreme(order_.descending));
  }

  /// Whether the limit spared a row.
  bool check_first_rows() const {
    const auto top =
        ok(plan_first_rows(table_.view, query_, {limit_, column_.name, order_}, table_.context));
    EXPECT_EQ(first(read(top.splits), limit_, order_), first(truth_, limit_, order_));
    const auto any = ok(plan_first_rows(table_.view, query_, {.limit = limit_}, table_.context));
    const Values some = first(read(any.splits), UINT64_MAX, {});
    const Values all = first(truth_, UINT64_MAX, {});
    EXPECT_GE(some.size(), std::min<std::uint64_t>(limit_, all.size()));
    EXPECT_TRUE(std::includes(all.begin(), all.end(), some.begin(), some.end(), before({})));
    return limit_ != 0 && top.summary.rows_past_limit != 0;
  }

  /// Whether any key was given.
  bool check_keys() const {
    auto reader = ok(IndexKeyReader::open(table_.view, query_, {column_.name, KeyForm::distinct},
                                          table_.context));
    Values found = read(reader.left());
    const std::vector<KeyRow> keys = drain(reader);
    for (const auto& [key, count] : keys) found.insert(found.end(), count, key);
    EXPECT_EQ(first(found, UINT64_MAX, {}), first(truth_, UINT64_MAX, {}));
    return !keys.empty();
  }

  void check_statistics() const {
    const TableStatistics found = ok(table_statistics(table_.view, query_, table_.context));
    const Statistic<std::uint64_t>& rows = found.row_count;
    EXPECT_TRUE(rows.is_exact ? rows.value == truth_.size() : rows.value >= truth_.size());
    const ColumnStatistics& own = found.columns.at(static_cast<std::size_t>(column_.id));
    const auto nulls = std::count(truth_.begin(), truth_.end(), std::nullopt);
    EXPECT_TRUE(!own.null_count.is_exact || std::cmp_equal(own.null_count.value, nulls));
    const std::optional<Key> min = extreme(false)[0];
    const std::optional<Key> max = extreme(true)[0];
    EXPECT_TRUE(own.min.is_exact ? own.min.value == min : !min || own.min.value <= min);
    EXPECT_TRUE(own.max.is_exact ? own.max.value == max : !own.max.value || own.max.value >= max);
  }

 private:
  using Order = std::function<bool(const std::optional<Key>&, const std::optional<Key>&)>;

  static Order before(SortOrder order) {
    return [order](const std::optional<Key>& a, const std::optional<Key>& b) {
      if (!a || !b) return order.nulls_first ? !a && b : a && !b;
      return order.descending ? *b < *a : *a < *b;
    };
  }

  static Values first(Values values, std::uint64_t limit, SortOrder order) {
    std::sort(values.begin(), values.end(), before(order));
    values.resize(std::min<std::uint64_t>(limit, values.size()));
    return values;
  }

  /// One value, which is NULL if there is no other.
  Values extreme(bool is_max) const {
    Values values = first(truth_, 1, {is_max});
    values.resize(1);
    return values;
  }

  Values values_in(const std::vector<Json>& rows) const {
    Values values;
    for (const Json& row : rows) {
      const Json& cell = row.at(static_cast<std::size_t>(column_.id));
      std::optional<Key>& value = values.emplace_back();
      if (cell.is_number()) value.emplace(cell.get<std::int64_t>());
      if (cell.is_string()) value.emplace(std::string_view(cell.get_ref<const std::string&>()));
    }
    return values;
  }

  Values read(const std::vector<PlannedSplit>& splits) const {
    return values_in(table_.read({splits}, where_));
  }

  const KeyTable& table_;
  std::string where_;
  Query query_;
  Field column_;
  SortOrder order_;
  std::uint64_t limit_;
  Values truth_;
};

class AnswersByKey : public testing::TestWithParam<const char*> {};

TEST_P(AnswersByKey, AgreeWithJavasRead) {
  const KeyTable table(GetParam());
  Random random(15);
  int counts = 0;
  int tops = 0;
  int keys = 0;
  for (int i = 0; i < 25; ++i) {
    const KeyQuestion question(table, random);
    SCOPED_TRACE(question.name());
    counts += question.check_count() ? 1 : 0;
    tops += question.check_first_rows() ? 1 : 0;
    keys += question.check_keys() ? 1 : 0;
    question.check_extreme();
    question.check_statistics();
  }
  // Where nothing needs a merge, the answers must not simply leave every row.
  const auto splits = table.plan("").splits;
  if (std::ranges::any_of(splits, [](const auto& split) { return split.plan.needs_merge; })) return;
  EXPECT_GT(counts, 0);
  EXPECT_GT(tops, 0);
  EXPECT_GT(keys, 0);
}

INSTANTIATE_TEST_SUITE_P(Tables, AnswersByKey, testing::ValuesIn(table_names),
                         [](const auto& table) { return std::to_string(table.index); });

}  // namespace
}  // namespace tarn::test::key_plans
