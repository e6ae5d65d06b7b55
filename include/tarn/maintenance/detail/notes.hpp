#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <tarn/maintenance/detail/option_spelling.hpp>
#include <tarn/maintenance/maintenance_plan.hpp>
#include <tarn/table/detail/write_columns.hpp>

// What a plan has to tell whoever runs it.

namespace tarn::inline v1::detail {

using Notes = std::vector<std::string>;

inline void note_spelling(const std::set<std::string_view>& keys, const TableSchema& schema,
                          Notes& notes) {
  const OptionSpelling spelling;
  for (const std::string_view key : keys) {
    if (auto doubt = spelling.doubt(key, schema)) notes.push_back(*std::move(doubt));
  }
}

/// "column 'a'", or "columns 'a', 'b', 'c' and 2 more".
inline std::string name_columns(const std::set<std::string_view>& names) {
  constexpr std::size_t most = 3;
  std::string text = names.size() == 1 ? "column " : "columns ";
  std::size_t count = 0;
  for (const std::string_view name : names) {
    if (count == most) return concat(text, " and ", names.size() - most, " more");
    text += (count++ == 0 ? "" : ", ") + quote(name);
  }
  return text;
}

/// Other engines go by the stored options, so one that already undoes an effect silences its note.
inline void note_first_indexes(const TableView& view, MaintenancePlan& plan) {
  using Key = std::vector<std::int32_t>;
  std::set<Key> listed;
  for (const IndexEntry& entry : view.indexes()) {
    if (entry.global) listed.insert(field_ids_of(*entry.global));
  }
  std::set<Key> keys = listed;
  for (const ShardTask& task : plan.tasks) keys.insert(field_ids_of(task.definition.key()));
  std::set<std::string_view> all;
  std::set<std::string_view> contested;
  std::map<std::string_view, std::set<std::string_view>> by_family;
  for (const ShardTask& task : plan.tasks) {
    const IndexDefinition& index = task.definition;
    const Key own = field_ids_of(index.key());
    if (listed.contains(own)) continue;
    all.insert(index.column.name);
    for (const Field& column : index.extra_columns) all.insert(column.name);
    by_family[is_search_type(index.type) ? family_name(index.type) : "scalar"].insert(
        index.column.name);
    const auto competes = [&](const Key& other) { return other[0] == own[0] && other != own; };
    if (std::any_of(keys.begin(), keys.end(), competes)) contested.insert(index.column.name);
  }
  if (all.empty()) return;

  const TableSchema& schema = view.schema();
  const auto stored = [&](std::string_view key, std::string_view usual) {
    return trim(schema.options.find(key).value_or(usual));
  };
  const auto note = [&](const std::set<std::string_view>& columns, const std::string& effect) {
    plan.notes.push_back(concat("with an index on ", name_columns(columns), ", ", effect));
  };
  if (!is_switched_on(schema, "data-evolution.enabled")) {
    return note(all, "only tarn's scans gain: Java Paimon's need data-evolution.enabled=true");
  }
  for (const auto& [family, columns] : by_family) {
    const std::string key = concat(family, "-index.search-mode");
    if (!equal_ignoring_case(stored(key, stored("global-index.search-mode", "fast")), "fast")) {
      continue;
    }
    note(columns,
         concat("Java Paimon's queries that use it leave out rows appended since, until ",
                "those are indexed too. To have them read, store ", key, "=full in the table"));
  }
  if (equal_ignoring_case(stored("global-index.column-update-action", "THROW_ERROR"),
                          "THROW_ERROR")) {
    note(all,
         "Spark, Flink and pypaimon refuse to update the indexed values. To allow that, store "
         "global-index.column-update-action=DROP_PARTITION_INDEX in the table");
  }
  if (is_switched_on(schema, "visibility-callback.enabled")) {
    note(all,
         "Java Paimon's batch writes wait until their rows are indexed, because of "
         "visibility-callback.enabled");
  }
  if (!contested.empty()) {
    note(contested,
         "Paimon 2.0.0's queries on it fail, because it starts a composite key and another index");
  }
  if (!stored("commit.callbacks", "").empty()) {
    plan.notes.emplace_back("tarn does not run the classes of commit.callbacks for its snapshots");
  }
}

}  // namespace tarn::inline v1::detail
