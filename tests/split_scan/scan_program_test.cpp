#include <sstream>

#include <tarn/split/encode.hpp>

#include "split_scan/scan_goldens.hpp"
#include "support/run.hpp"

namespace tarn::test {
namespace {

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

TEST(ScanProgram, AnswersQueriesAsJavaDoes) {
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

TEST(ScanProgram, GivesEveryValueThatWasWritten) {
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

TEST(ScanProgram, PrintsATableAndWhatWasSkipped) {
  const Outcome outcome = run_scan("orders", {"--where", "status = 'returned' AND amount > 490",
                                              "--select", "id, amount,region"});
  EXPECT_TRUE(outcome.out.starts_with(
      "id   amount  region\n283  495.99  eu\n743  495.99  eu\n\nrows_matched: 2\nrows_read: 2\n"))
      << outcome.out;
  EXPECT_TRUE(run_scan("patched", {"--count"}).out.starts_with("rows_matched: 415\n"));
}

TEST(ScanProgram, ReadsNestedValuesAndRowIds) {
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

TEST(ScanProgram, NeverTouchesARowGroupWithNoSelectedRow) {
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

TEST(ScanProgram, RefusesByName) {
  EXPECT_TRUE(exits(run_scan("unmerged", {}), 1, "merged by primary key"));
  EXPECT_TRUE(exits(run_scan("nested", {}), 1, "outside the years"));
  EXPECT_TRUE(exits(run_scan("orders", {"--select", "nothing"}), 2, "no column 'nothing'"));
  EXPECT_TRUE(exits(run_scan("orders", {"--where", "id <"}), 2, ""));
  EXPECT_TRUE(exits(run_scan("absent", {}), 1, "not a Paimon table"));
  Split split = ScanGolden("types").splits[0];
  split.data_files[0].row_count += 1;
  EXPECT_TRUE(exits(run_scan("types", {}, &split), 1, "is listed with 5"));
  split.data_files[0].file_name = "data-0.orc";
  EXPECT_TRUE(exits(run_scan("types", {}, &split), 1, "format 'orc'"));
}

}  // namespace
}  // namespace tarn::test
