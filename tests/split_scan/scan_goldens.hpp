#pragma once

#include <map>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <tarn/io/local_file_system.hpp>
#include <tarn/scan/split_scanner.hpp>
#include <tarn/split/decode.hpp>
#include <tarn/types/predicate_parser.hpp>

#include "support/files.hpp"
#include "support/rows.hpp"

namespace tarn::test {

/// A table of goldens/scan, with the paths of its splits made absolute.
struct ScanGolden {
  explicit ScanGolden(const std::string& name) {
    const std::string folder = golden("scan/shop.db/" + name + "/schema/");
    schemas.resize(names_in(folder).size());
    for (std::size_t id = 0; id < schemas.size(); ++id) {
      schemas[id] = ok(parse_table_schema(read_text(folder + "schema-" + std::to_string(id))));
    }
    for (const std::string& file : names_in(golden("scan"))) {
      if (!file.starts_with(name + "-")) continue;
      Split& split = splits.emplace_back(ok(decode_split(read_file(golden("scan/" + file)))));
      split.bucket_path = golden("../" + split.bucket_path);
      if (!split.deletion_files) continue;
      for (auto& vector : *split.deletion_files) {
        if (vector) vector->path = golden("../" + vector->path);
      }
    }
  }

  Result<SplitPlan> try_plan(const std::string& where, std::size_t split = 0,
                             const Match& by_row_id = Match::unknown()) {
    const auto predicate =
        where.empty() ? Predicate() : ok(parse_predicate(where, schemas.back().fields));
    return ok(SplitScanner::create(schemas, predicate, files, options, context))
        .plan(splits.at(split), by_row_id);
  }

  SplitPlan plan(const std::string& where, std::size_t split = 0) {
    return ok(try_plan(where, split));
  }

  std::vector<TableSchema> schemas;
  std::vector<Split> splits;
  LocalFileSystem files;
  ScanOptions options;
  Counters counters;
  Context context{.counters = &counters};
};

inline nlohmann::json scan_answers(const std::string& table) {
  return nlohmann::json::parse(read_text(golden("scan/" + table + ".json")));
}

/// The ids that a query's hexadecimal mask names.
inline RowSet ids_of_answer(const nlohmann::json& query) {
  const std::string digits = query["mask"];
  RowSet ids;
  for (std::size_t i = 0; i < digits.size(); ++i) {
    const int digit = std::stoi(digits.substr(digits.size() - 1 - i, 1), nullptr, 16);
    for (unsigned bit = 0; bit < 4; ++bit) {
      if ((digit >> bit & 1) != 0) ids.add(4 * i + bit);
    }
  }
  return ids;
}

inline constexpr const char* scan_tables[] = {"orders", "altered", "patched", "accounts", "types"};

}  // namespace tarn::test
