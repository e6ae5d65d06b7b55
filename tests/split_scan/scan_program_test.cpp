#include <sstream>

#include <tarn/split/encode.hpp>

#include "split_scan/scan_goldens.hpp"
#include "support/run.hpp"

namespace tarn::test {
namespace {

class ScanProgram : public testing::Test {
  void SetUp() override {
    if (TARN_HAS_PARQUET == 0) GTEST_SKIP() << "Arrow's Parquet library was not found";
  }
};

using Words = std::vector<std::string>;

/// Reads `split` or, without one, all the table's splits.
Outcome run_scan(const std::string& table, Words words, const Split* split = nullptr) {
  const TempFolder scratch;
  words.insert(words.begin(), {TARN_PROGRAM, "scan", "goldens/scan/shop.db/" + table});
  if (split) {
    write_file(scratch / "split", ok(encode_split(*split)));
    words.insert(words.end(), {"--split", scratch / "split"});
  }
  for (const std::string& file : names_in(golden("scan"))) {
    if (split || !file.starts_with(table + "-")) continue;
    words.insert(words.end(), {"--split", "goldens/scan/" + file});
  }
  return run_from_root(words);
}

nlohmann::json scanned_rows(const std::string& table, Words words, const Split* split = nullptr) {
  words.insert(words.end(), {"--format", "json"});
  const Outcome outcome = run_scan(table, std::move(words), split);
  EXPECT_EQ(outcome.status, 0) << outcome.err;
  return nlohmann::json::parse(outcome.out).at("rows");
}

testing::AssertionResult exits(const Outcome& outcome, int status, std::string_view words) {
  if (outcome.status == status && outcome.err.find(words) != std::string::npos &&
      outcome.out.empty()) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "exit " << outcome.status << ": " << outcome.err;
}

TEST_F(ScanProgram, AnswersQueriesAsJavaDoes) {
  for (const std::string table : scan_tables) {
    const auto queries = scan_answers(table)["queries"];
    for (std::size_t i = queries.size() - 3; i < queries.size(); ++i) {
      std::vector<std::uint64_t> ids;
      for (const auto& row :
           scanned_rows(table, {"--where", queries[i]["where"], "--select", "id"})) {
        ids.push_back(row["id"]);
      }
      std::sort(ids.begin(), ids.end());
      EXPECT_EQ(ids, ids_of_answer(queries[i]).to_vector()) << table << ": " << queries[i]["where"];
    }
  }
}

TEST_F(ScanProgram, GivesEveryValueThatWasWritten) {
  for (const std::string table : {"altered", "patched", "accounts", "types"}) {
    const Schema fields = ScanGolden(table).schemas.back().fields;
    // Writers differ on how many zeros a fraction of a second has.
    const auto same = [](const nlohmann::json& a, const nlohmann::json& b, const DataType& type) {
      if (!a.is_string() || !b.is_string() || type.holds_bytes()) return a == b;
      return ok(to_key(a.get<std::string>(), type)) == ok(to_key(b.get<std::string>(), type));
    };
    std::map<std::uint64_t, nlohmann::json> by_id;
    const auto rows = scanned_rows(table, {});
    for (const auto& row : rows) by_id[row["id"]] = row;
    std::istringstream lines(read_text(golden("scan/" + table + ".jsonl")));
    std::size_t count = 0;
    for (std::string line; std::getline(lines, line); ++count) {
      const auto expected = nlohmann::json::parse(line);
      const auto& row = by_id.at(expected["id"]);
      for (const Field& field : fields) {
        ASSERT_TRUE(same(row.at(field.name), expected.at(field.name), field.type))
            << table << ": " << row[field.name] << " for " << field.name << " of " << line;
      }
    }
    EXPECT_EQ(rows.size(), count);
  }
}

TEST_F(ScanProgram, PrintsATableAndWhatWasSkipped) {
  const Outcome outcome = run_scan("orders", {"--where", "status = 'returned' AND amount > 490",
                                              "--select", "id, amount,region"});
  EXPECT_TRUE(outcome.out.starts_with(
      "id   amount  region\n283  495.99  eu\n743  495.99  eu\n\nrows_matched: 2\nrows_read: 2\n"))
      << outcome.out;
  EXPECT_TRUE(run_scan("patched", {"--count"}).out.starts_with("rows_matched: 415\n"));
}

TEST_F(ScanProgram, ReadsNestedValuesAndRowIds) {
  const auto expected = nlohmann::json::parse(R"([{"_ROW_ID": 0, "tags": ["new", null],
      "sizes": [["s", 4]], "at": {"x": 1, "day": "1970-01-03"},
      "seen": "1970-01-01 00:00:01.000000001"}])");
  EXPECT_EQ(scanned_rows("nested", {"--select", "_ROW_ID,tags,sizes,at,seen", "--where",
                                    "`sizes[s]` = 4 AND ARRAY_CONTAINS(tags, 'new') AND id = 0"}),
            expected);
  EXPECT_EQ(
      scanned_rows("nested", {"--select", "id", "--where", "`sizes[s]` IS NULL AND _ROW_ID > 0"}),
      nlohmann::json::parse(R"([{"id": 1}])"));
}

TEST_F(ScanProgram, FiltersByMembersKeysAndElements) {
  // Row 0 has tags ['new', NULL], sizes {s: 4} and at (1, 1970-01-03). In row 1 they are NULL.
  const std::pair<const char*, const char*> cases[] = {
      {"at.x = 1 AND DATE '1970-01-03' = at.day", R"([{"id": 0}])"},
      {"at.x IS DISTINCT FROM 1", R"([{"id": 1}])"},
      {"1 = 1 AND sizes.s > 3", R"([{"id": 0}])"},
      {"NOT ARRAY_CONTAINS(tags, 'old')", "[]"},
      {"ARRAY_CONTAINS(tags, 'new') IS NOT TRUE", R"([{"id": 1}])"}};
  for (const auto& [where, rows] : cases) {
    EXPECT_EQ(scanned_rows("nested", {"--select", "id", "--where", where}),
              nlohmann::json::parse(rows))
        << where;
  }
}

TEST_F(ScanProgram, NeverTouchesARowGroupWithNoSelectedRow) {
  const TempFolder scratch;
  Split split = ScanGolden("patched").splits[0];
  DataFileMeta& file = split.data_files[0];
  ByteVector bytes = read_file(file.path(split.bucket_path));
  std::fill_n(bytes.begin() + 4, 40, std::byte{0xff});
  write_file(*(file.external_path = scratch / "damaged.parquet"), bytes);

  split.row_ranges = {{0, 0}};
  EXPECT_TRUE(exits(run_scan("patched", {}, &split), 1, "damaged.parquet"));
  split.row_ranges = {{399, 399}};
  EXPECT_EQ(scanned_rows("patched", {"--select", "id"}, &split),
            nlohmann::json::parse(R"([{"id": 399}])"));
}

TEST_F(ScanProgram, PrintsARowOnEachLine) {
  const Outcome outcome = run_scan("orders", {"--where", "status = 'returned' AND amount > 490",
                                              "--select", "id,region", "--format", "jsonl"});
  EXPECT_EQ(outcome.out, "{\"id\":283,\"region\":\"eu\"}\n{\"id\":743,\"region\":\"eu\"}\n");
  EXPECT_EQ(scanned_rows("orders", {"--where", "id < 0"}), nlohmann::json::array());
}

TEST_F(ScanProgram, StreamsRowsAndMarksThemIfItThenFails) {
  for (const std::string format : {"text", "json", "jsonl"}) {
    Words words{"--format", format};
    for (int i = 0; i < 4; ++i)
      words.insert(words.end(), {"--split", "goldens/scan/orders-0.split"});
    words.insert(words.end(), {"--split", "absent.split"});
    const Outcome outcome = run_scan("orders", words);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_NE(outcome.out.find("returned"), std::string::npos) << format;
    EXPECT_TRUE(outcome.out.ends_with("<incomplete>\n")) << format;
  }
  // No lines would be an answer too.
  EXPECT_EQ(run_scan("orders", {"--format", "jsonl", "--split", "absent.split"}).out,
            "<incomplete>\n");
}

TEST_F(ScanProgram, HoldsManifestsToTheirLimit) {
  const auto count_within = [](const char* limit) {
    return run_from_root({TARN_PROGRAM, "scan", golden("scan/shop.db/orders"), "--count",
                          "--max-manifest-bytes", limit});
  };
  EXPECT_TRUE(exits(count_within("100"), 1, "max_manifest_bytes"));
  EXPECT_TRUE(exits(count_within("much"), 2, "--max-manifest-bytes"));
  EXPECT_EQ(count_within("1mb").status, 0);
}

TEST_F(ScanProgram, GivesTheSameRowsHoweverItReads) {
  for (const std::string table : {"orders", "patched"}) {
    const auto expected = scanned_rows(table, {});
    EXPECT_EQ(scanned_rows(table, {"--in-flight", "3", "--gap", "0", "--window", "7"}), expected);
    // With so wide a gap, row groups count as large, and are fetched as their turn comes.
    EXPECT_EQ(scanned_rows(table, {"--gap", "16mb", "--window", "1kb"}), expected);
  }
}

TEST_F(ScanProgram, ExplainsAndCountsWithoutTheDataFiles) {
  const TempFolder scratch;
  Split split = ScanGolden("patched").splits[0];
  for (DataFileMeta& file : split.data_files) file.external_path = scratch / "absent.parquet";
  split.row_ranges = {{399, 399}};
  EXPECT_TRUE(exits(run_scan("patched", {}, &split), 1, "absent.parquet"));

  auto count =
      nlohmann::json::parse(run_scan("patched", {"--count", "--format", "json"}, &split).out);
  auto plan =
      nlohmann::json::parse(run_scan("patched", {"--explain", "--format", "json"}, &split).out);
  EXPECT_EQ(count["rows_matched"], 1);
  for (const char* key : {"requests", "round_trips", "bytes"}) EXPECT_GT(plan["io"][key], 0) << key;
  count.erase("rows_matched");
  plan.erase("io");
  EXPECT_EQ(plan, count);

  const std::string text = run_scan("patched", {"--explain"}, &split).out;
  EXPECT_TRUE(
      text.starts_with("split  rows_in_file  rows_read  needs_filter  path\n"
                       "0      400           1          false         " +
                       scratch / "absent.parquet"))
      << text;
}

TEST_F(ScanProgram, LeavesALookupOverItsBudgetToTheFilter) {
  const auto report = [](const char* budget) {
    return nlohmann::json::parse(
        run_from_root({TARN_PROGRAM, "scan", "goldens/table/history-2.1.1/table", "--where",
                       "k = 3", "--lookup-budget", budget, "--format", "json"})
            .out);
  };
  const auto indexed = report("1mb");
  const auto filtered = report("0");
  EXPECT_EQ(indexed["lookups_declined"], 0);
  EXPECT_GT(filtered["lookups_declined"], 0);
  EXPECT_GT(filtered["rows_read"], indexed["rows_read"]);
  EXPECT_EQ(filtered["rows"], indexed["rows"]);
}

TEST_F(ScanProgram, ExplainsOnlyTheFilesOfTheSelectedColumns) {
  const auto files_for = [](const char* columns) {
    const Outcome plan = run_from_root({TARN_PROGRAM, "scan", "goldens/scan/shop.db/patched",
                                        "--explain", "--select", columns, "--format", "jsonl"});
    EXPECT_EQ(plan.status, 0) << plan.err;
    return std::count(plan.out.begin(), plan.out.end(), '\n');
  };
  EXPECT_LT(files_for("id"), files_for("id,c,tag"));
}

/// Of its 300 keys, 20 were written again. Taking the last value of each column gives the same
/// rows.
TEST_F(ScanProgram, MergesByKey) {
  const auto by_id = [](Words words) {
    std::map<std::uint64_t, nlohmann::json> rows;
    for (const auto& row : scanned_rows("unmerged", std::move(words))) {
      EXPECT_TRUE(rows.emplace(row["id"], row).second) << row;
    }
    return rows;
  };
  const auto newest = by_id({});
  EXPECT_EQ(newest.size(), 300U);
  EXPECT_EQ(newest, by_id({"--option", "merge-engine=aggregation", "--option",
                           "fields.default-aggregate-function=last_value"}));
  const auto oldest = by_id({"--option", "merge-engine=first-row"});
  for (const auto& [id, row] : newest) {
    EXPECT_EQ(row == oldest.at(id), id % 7 != 0 || id >= 140) << row;
  }
}

TEST_F(ScanProgram, RefusesByName) {
  EXPECT_TRUE(exits(run_scan("unmerged", {"--option", "merge-engine=aggregation", "--option",
                                          "fields.tier.aggregate-function=collect"}),
                    1, "aggregate function 'collect'"));
  EXPECT_TRUE(exits(run_scan("nested", {}), 1, "outside the years"));
  EXPECT_TRUE(exits(run_scan("orders", {"--select", "nothing"}), 2, "no column 'nothing'"));
  EXPECT_TRUE(exits(run_scan("orders", {"--where", "id <"}), 2, ""));
  EXPECT_TRUE(exits(run_scan("absent", {}), 1, "not a Paimon table"));
  EXPECT_TRUE(exits(run_scan("orders", {"--window", "0"}), 2, "--window"));
  EXPECT_TRUE(exits(run_scan("orders", {"--gap", "wide"}), 2, "--gap"));
  EXPECT_TRUE(exits(run_scan("orders", {"--in-flight", "0"}), 2, "--in-flight"));
  EXPECT_TRUE(exits(run_from_root({TARN_PROGRAM, "scan", "hdfs://t"}), 1, "scheme 'hdfs'"));
  Split split = ScanGolden("types").splits[0];
  split.data_files[0].row_count += 1;
  EXPECT_TRUE(exits(run_scan("types", {}, &split), 1, "is listed with 5"));
  split.data_files[0].file_name = "data-0.lance";
  EXPECT_TRUE(exits(run_scan("types", {}, &split), 1, "format 'lance'"));
}

}  // namespace
}  // namespace tarn::test
