#pragma once

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <gtest/gtest.h>

#include <tarn/codec/all.hpp>
#include <tarn/io/local_file_system.hpp>
#include <tarn/scan.hpp>

#include "support/files.hpp"
#include "support/random.hpp"

namespace tarn::test::key_plans {

using detail::Json;

inline constexpr const char* table_names[] = {"fixed",      "cross-partition", "postponed",
                                              "first-row",  "summed",          "indexed",
                                              "substrings", "bucketed-append"};

/// A filter on the columns that all those tables have.
inline std::string random_filter(Random& random, int depth) {
  if (depth > 0 && !random.one_in(3)) {
    const std::string left = random_filter(random, depth - 1);
    const char* joint = random.one_in(2) ? " AND " : " OR ";
    return detail::concat("(", left, joint, random_filter(random, depth - 1), ")");
  }
  constexpr const char* operators[] = {" = ", " = ", " < ", " >= ", " <> "};
  const char* compared = random.pick(operators);
  const std::int64_t small = random.between(0, 19);
  switch (random.below(8)) {
    case 0:
      return detail::concat("p = ", small % 2);
    case 1:
      return detail::concat("id IN (", small, ", ", random.between(0, 70), ")");
    case 2:
      return detail::concat("tag", compared, "'t", small % 8, "'");
    case 3:
      return small < 5 ? "v IS NULL" : detail::concat("ARRAY_CONTAINS(tags, ", small % 12, ")");
    case 4:
    case 5:
      return detail::concat("id", compared, random.between(0, 70));
    default:
      return detail::concat("v", compared, 100 * random.between(0, 4) + small);
  }
}

/// A table of goldens/key-plans, and a plain reader of the records that Java found in its files.
class KeyTable {
 public:
  explicit KeyTable(const std::string& name)
      : KeyTable(name, golden("key-plans/" + name + "/table")) {}

  KeyTable(const std::string& name, const std::string& folder)
      : java(Json::parse(read_text(golden("key-plans/" + name + "/case.json")))),
        view(ok(SnapshotView::open(disk, folder, context))) {
    for (const Json& file : java.at("files")) records_[file.at("name")] = &file.at("records");
  }

  Query query(const std::string& where, Options overrides = {}) const {
    return {.where = where.empty() ? Predicate() : ok(parse_predicate(where, view.schema().fields)),
            .options = {.overrides = std::move(overrides)}};
  }

  TablePlan plan(const std::string& where, Options overrides = {}) const {
    return ok(plan_table(view, query(where, std::move(overrides)), context));
  }

  /// Java's unfiltered read, filtered afterwards.
  std::vector<Json> true_rows(const std::string& where) const {
    const Filter filter = bind(where);
    std::vector<Json> rows;
    for (const Json& row : java.at("rows")) {
      if (passes(filter, row)) rows.push_back(row);
    }
    std::sort(rows.begin(), rows.end());
    return rows;
  }

  /// It merges and filters only where the plan says to.
  std::vector<Json> read(const TablePlan& planned, const std::string& where) const {
    const Filter filter = bind(where);
    std::vector<Json> rows;
    for (const auto& [split, selected] : planned.splits) {
      std::vector<Json> to_merge;
      for (std::size_t i = 0; i < split.data_files.size(); ++i) {
        const Json& records = *records_.at(split.data_files[i].file_name);
        for (std::size_t position = 0; position < records.size(); ++position) {
          if (!selected.files[i].rows.contains(position)) continue;
          if (selected.needs_merge) {
            to_merge.push_back(records[position]);
          } else if (!selected.files[i].needs_filter || passes(filter, records[position])) {
            rows.push_back(values_of(records[position]));
          }
        }
      }
      for (const Json& record : merged(std::move(to_merge))) {
        if (passes(filter, record)) rows.push_back(values_of(record));
      }
    }
    std::sort(rows.begin(), rows.end());
    return rows;
  }

  LocalFileSystem disk;
  const Context context{.codecs = &all_codecs};
  const Json java;
  const SnapshotView view;

 private:
  /// The places in a record.
  enum : std::uint8_t { p, id, v, tag, tags, sequence, kind };

  static Json values_of(const Json& record) {
    return Json::array_t(record.begin(), record.begin() + sequence);
  }

  Filter bind(const std::string& where) const {
    return ok(bind_predicate(query(where).where, view.schema().fields));
  }

  bool passes(const Filter& filter, const Json& row) const {
    const auto child_passes = [&](const Filter& child) { return passes(child, row); };
    if (filter.kind == Filter::Kind::all_of)
      return std::all_of(filter.children.begin(), filter.children.end(), child_passes);
    if (filter.kind == Filter::Kind::any_of)
      return std::any_of(filter.children.begin(), filter.children.end(), child_passes);
    const auto is_among = [&](const Json& value) {
      if (value.is_null()) return filter.values.matches_null();
      return filter.values.matches(
          value.is_string() ? Datum(std::string_view(value.get_ref<const std::string&>()))
                            : Datum(value.get<std::int64_t>()));
    };
    const Json& cell =
        row.at(static_cast<std::size_t>(find_field(view.schema().fields, filter.column)->id));
    if (filter.kind == Filter::Kind::column) return is_among(cell);
    return std::any_of(cell.begin(), cell.end(), is_among);
  }

  std::vector<Json> merged(std::vector<Json> records) const {
    const auto engine = view.schema().options.find("merge-engine");
    std::sort(records.begin(), records.end(),
              [](const Json& a, const Json& b) { return a[sequence] < b[sequence]; });
    std::map<Json, Json> by_id;
    for (Json& record : records) {
      const auto [place, is_new] = by_id.try_emplace(record[id], record);
      if (is_new || engine == "first-row") continue;
      Json& row = place->second;
      if (engine == "aggregation") {
        if (!row[v].is_null() && !record[v].is_null())
          record[v] = row[v].get<int>() + record[v].get<int>();
        for (const std::size_t column : {v, tag, tags}) {
          if (record[column].is_null()) record[column] = row[column];
        }
      }
      row = record;
    }
    std::vector<Json> rows;
    for (const auto& [key, row] : by_id) {
      if (row[kind] == 0) rows.push_back(row);
    }
    return rows;
  }

  std::map<std::string, const Json*> records_;
};

/// A copy of one of the tables, to change.
class CopiedTable {
 public:
  explicit CopiedTable(const std::string& name) {
    std::filesystem::copy(golden("key-plans/" + name + "/table"), path(),
                          std::filesystem::copy_options::recursive);
  }

  std::string path() const { return folder_ / "table"; }

  /// Adds a schema.
  void alter(const std::function<void(Json&)>& change) {
    const std::string prefix = path() + "/schema/schema-";
    Json schema = Json::parse(read_text(prefix + std::to_string(last_schema_)));
    schema["id"] = ++last_schema_;
    change(schema);
    write_file(prefix + std::to_string(last_schema_), as_bytes(schema.dump()));
  }

 private:
  TempFolder folder_;
  int last_schema_ = 0;
};

}  // namespace tarn::test::key_plans
