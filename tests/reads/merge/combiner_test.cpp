// The rules of `partial-update` and `aggregation`, a key at a time. MergeInteropTest compares them
// with Paimon's on random histories.

#include <string>
#include <vector>

#include "reads/merge/merge_bucket.hpp"

namespace tarn::test {
namespace {

using Texts = std::vector<std::string>;

/// The first `shown` columns after the key, as text, of the row that `records` make, or "none".
/// Each record is those columns' values, perhaps after a "-".
Result<std::string> combined(const std::string& columns, const Options& options,
                             const std::vector<Texts>& records, std::size_t shown = 99) {
  MergeBucket bucket("id INT NOT NULL, " + columns, 1, options);
  for (Texts record : records) {
    record.insert(record.begin() + (record[0] == "-" ? 1 : 0), "1");
    bucket.write({record});
  }
  RecordStream stream = ok(ok(bucket.merger()).records(bucket.split, bucket.plan(), bucket, {}));
  Schema wanted(bucket.fields().begin() + 1, bucket.fields().end());
  while (wanted.size() > shown) wanted.pop_back();
  TARN_TRY(RowCombiner combiner, stream.combiner(wanted));

  // One batch has every file's one row.
  std::vector<std::pair<std::string, TestArray>> arrays;
  for (const Field& field : combiner.columns()) {
    Cells cells;
    for (std::size_t file = 0; file < records.size(); ++file) {
      cells.push_back(bucket.rows_of(file)[0].cells[static_cast<std::size_t>(field.id)]);
    }
    arrays.emplace_back(field.name, array_of(cells, field.type));
  }
  const TestArray batch = TestArray::batch(arrays);
  const ArrowView view = ok(ArrowView::of(batch.schema(), batch.array()));
  ok(combiner.check_batch(view));
  const KeyRecords key = ok(stream.next())[0];
  std::vector<RecordValues> values;
  for (const MergeRecord& record : key.records) values.push_back({&view, record.file});
  TARN_TRY(const bool has_row, combiner.combine(key, values));
  if (!has_row) return "none";

  std::string text;
  for (std::size_t i = 0; i < wanted.size(); ++i) {
    const auto [record, computed] = combiner.value(i);
    const auto value = record ? view.children()[i].get(values[*record].row) : computed;
    text += i == 0 ? "" : " ";
    text += value ? ok(cast_datum(*value, wanted[i].type, types::string()))->bytes : "NULL";
  }
  return text;
}

Result<std::string> aggregated(const char* function, const std::string& type,
                               const std::vector<Texts>& records, Options options = {}) {
  options.set("merge-engine", "aggregation");
  options.set("fields.c.aggregate-function", function);
  return combined("c " + type, options, records);
}

TEST(MergeAggregation, HasTheCommonFunctions) {
  const std::vector<Texts> numbers{{""}, {"3"}, {"-5"}, {"2"}, {""}};
  for (const auto& [function, expected] :
       std::vector<std::pair<const char*, std::string>>{{"sum", "0"},
                                                        {"product", "-30"},
                                                        {"min", "-5"},
                                                        {"max", "3"},
                                                        {"first_value", "NULL"},
                                                        {"first_non_null_value", "3"},
                                                        {"last_value", "NULL"},
                                                        {"last_non_null_value", "2"}}) {
    EXPECT_EQ(ok(aggregated(function, "INT", numbers)), expected) << function;
  }
  EXPECT_EQ(ok(aggregated("bool_and", "BOOLEAN", {{"true"}, {"false"}, {"true"}})), "false");
  EXPECT_EQ(ok(aggregated("bool_or", "BOOLEAN", {{"false"}, {"true"}, {"false"}})), "true");
  EXPECT_EQ(ok(aggregated("sum", "DECIMAL(5, 2)", {{"1.25"}, {"2.5"}})), "3.75");
  EXPECT_EQ(ok(aggregated("listagg", "STRING", {{" "}, {"a"}, {"\xe3\x80\x80"}, {"a"}})), "a,a");
  EXPECT_EQ(ok(aggregated("listagg", "STRING", {{"a--b"}, {"b--c"}},
                          {{"fields.c.distinct", "true"}, {"fields.c.list-agg-delimiter", "--"}})),
            "a--b--c");
}

TEST(MergeAggregation, Retracts) {
  const std::vector<Texts> records{{"6"}, {"-", "2"}};
  EXPECT_EQ(ok(aggregated("sum", "DOUBLE", records)), "4.0");
  EXPECT_EQ(ok(aggregated("sum", "DOUBLE", {{"-", "0"}, {""}})), "-0.0");
  EXPECT_EQ(ok(aggregated("product", "INT", records)), "3");
  EXPECT_EQ(ok(aggregated("last_non_null_value", "INT", records)), "NULL");
  EXPECT_TRUE(
      fails(aggregated("max", "INT", records), ErrorCode::unsupported, "fields.c.ignore-retract"));
  EXPECT_EQ(ok(aggregated("max", "INT", records, {{"fields.c.ignore-retract", "true"}})), "6");
  EXPECT_EQ(
      ok(aggregated("max", "INT", records, {{"aggregation.remove-record-on-delete", "true"}})),
      "none");
}

TEST(MergeAggregation, RefusesByName) {
  const std::vector<Texts> records{{"100"}, {"100"}};
  EXPECT_TRUE(fails(aggregated("hll_sketch", "BYTES", records), ErrorCode::unsupported,
                    "function 'hll_sketch', which the column 'c' needs"));
  EXPECT_TRUE(fails(aggregated("product", "DECIMAL(9, 1)", records), ErrorCode::unsupported,
                    "'product' for DECIMAL(9, 1)"));
  EXPECT_TRUE(fails(aggregated("sum", "TINYINT", records), ErrorCode::invalid_argument,
                    "overflows TINYINT"));
  EXPECT_TRUE(fails(aggregated("product", "INT", {{"1"}, {"-", "0"}}), ErrorCode::invalid_argument,
                    "zero"));
  EXPECT_EQ(
      ok(aggregated("sum", "DECIMAL(38, 0)", {{std::string(38, '9')}, {std::string(38, '9')}})),
      "NULL");
}

TEST(MergePartialUpdate, TakesTheLastValueThatIsNotNull) {
  Options options{{"merge-engine", "partial-update"}};
  EXPECT_EQ(ok(combined("a INT, b INT", options, {{"1", "2"}, {"", "3"}, {"", ""}})), "1 3");
  const std::vector<Texts> deleted{{"1", "2"}, {"-", "", ""}};
  EXPECT_TRUE(fails(combined("a INT, b INT", options, deleted), ErrorCode::unsupported, "delete"));
  options.set("partial-update.remove-record-on-delete", "true");
  EXPECT_EQ(ok(combined("a INT, b INT", options, deleted)), "none");
  EXPECT_EQ(ok(combined("a INT, b INT", options, {deleted[0], deleted[1], {"", "4"}})), "NULL 4");
}

TEST(MergePartialUpdate, FollowsSequenceGroups) {
  const std::string columns = "a INT, n INT, s INT";
  Options options{{"merge-engine", "partial-update"},
                  {"fields.s.sequence-group", "a,n"},
                  {"fields.n.aggregate-function", "sum"}};
  const std::vector<Texts> records{{"1", "1", "5"}, {"2", "10", "4"}, {"3", "100", ""}};
  EXPECT_EQ(ok(combined(columns, options, records)), "1 11 5");
  EXPECT_EQ(ok(combined(columns, options, records, 1)), "1");
  EXPECT_EQ(ok(combined(columns, options, {records[0], {"", "", "5"}})), "NULL 1 5");

  const std::vector<Texts> deleted{records[0], {"-", "1", "1", "6"}};
  EXPECT_EQ(ok(combined(columns, options, deleted)), "NULL 0 6");
  options.set("partial-update.remove-record-on-sequence-group", "s");
  EXPECT_EQ(ok(combined(columns, options, deleted)), "none");
  EXPECT_EQ(ok(combined("other INT, " + columns, options,
                        {{"7", "1", "1", "5"}, {"-", "", "", "", "6"}}, 1)),
            "none");
}

}  // namespace
}  // namespace tarn::test
