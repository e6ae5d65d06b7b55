#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <tarn/maintenance/maintain.hpp>
#include <tarn/maintenance/payload_health.hpp>

// What a table's global indexes cover, whether they are whole, and what maintenance would do.

namespace tarn::inline v1 {

struct PayloadStatus {
  IndexEntry entry{};
  PayloadHealth health = PayloadHealth::unchecked;
  std::string reason{};  ///< For people. It may be empty.
};

/// The payloads of one type on one key. An index that is declared but not built has none.
struct IndexStatus {
  std::string type{};
  /// Those of its key, as they are called now. One that has been dropped has an empty name.
  std::vector<std::string> columns{};
  bool is_declared = false;
  /// The live rows that it can answer for. Absent for a table with a primary key.
  std::optional<std::uint64_t> rows_covered{};
  std::uint64_t size = 0;                       ///< Of its files, as the table lists them.
  PayloadHealth health = PayloadHealth::sound;  ///< The worst of its payloads'.
  std::vector<PayloadStatus> payloads{};
};

struct TableStatus {
  /// In live files, before deletion vectors and before rows with one primary key are merged.
  std::uint64_t rows = 0;
  std::vector<IndexStatus> indexes{};
  /// What `maintain` would do. Absent if it could not plan, or the view is not of the latest state.
  std::optional<MaintenancePlan> plan{};
  /// Why it would fail before building anything, or why there is no plan.
  std::optional<Error> refusal{};
};

namespace detail {

class StatusReader {
 public:
  StatusReader(const TableView& view, const MaintenanceHost& host)
      : view_(view),
        host_(host),
        options_(overlaid(view.options(), host.overrides)),
        checker_(view) {}

  Result<TableStatus> run() && {
    TARN_CHECK(payload_check_of(options_));
    if (Status planned = plan(); !planned) {
      if (planned.error().code() == ErrorCode::cancelled) return std::move(planned).error();
      status_.refusal = std::move(planned).error();
    }
    for (const TableBucket& bucket : view_.buckets()) {
      status_.rows += rows_in(bucket.live_ranges);
      for (const DataFileMeta& file : bucket.files) {
        if (!has_row_ids(file)) status_.rows += file.row_count;
      }
    }
    TARN_CHECK(list_indexes());
    for (const auto& [key, listed] : listed_) TARN_CHECK(describe(key, listed));
    return std::move(status_);
  }

 private:
  using Key = std::pair<std::vector<std::int32_t>, std::string>;  ///< Field ids, and a type.
  struct Listed {
    std::vector<const IndexEntry*> entries;
    bool is_declared = false;
  };

  Status plan() {
    const Table& table = view_.table();
    TARN_TRY(const auto schema, table.latest_schema());
    TARN_TRY(const auto snapshot, table.latest_snapshot());
    if (schema->id != view_.schema().id || snapshot != view_.snapshot()) {
      return unsupported("maintenance starts from the latest snapshot and schema, not these");
    }
    TARN_TRY(status_.plan, plan_declared(view_, host_.families, host_.overrides, checker_));
    return status_.plan->empty() ? Status() : check_commit_rules(table, host_.committer);
  }

  Status list_indexes() {
    for (const IndexEntry& entry : view_.indexes()) {
      if (!entry.global) continue;
      listed_[{field_ids_of(*entry.global), entry.type}].entries.push_back(&entry);
    }
    TARN_TRY(const auto followed, follow_renames(view_.table(), view_.schema(), host_.overrides));
    // What is wrong with a declaration is the plan's to report.
    if (const auto declared = declared_indexes(followed.schema, host_.overrides)) {
      for (const IndexDefinition& one : *declared) {
        listed_[{field_ids_of(one.key()), one.type}].is_declared = true;
      }
    }
    return {};
  }

  Status describe(const Key& key, const Listed& listed) {
    const auto& [ids, type] = key;
    IndexStatus& index = status_.indexes.emplace_back(IndexStatus{type, {}, listed.is_declared});
    for (const std::int32_t id : ids) {
      const Field* field = view_.schema().find_by_id(id);
      index.columns.push_back(field ? field->name : "");
    }
    const std::optional<Field> column = key_with_ids(view_.schema().fields, ids);
    if (!column) {
      index.rows_covered = 0;
      add(index, listed.entries, Diagnosis{PayloadHealth::outdated, "its column was dropped"});
    } else if (!view_.schema().primary_keys.empty()) {
      add(index, listed.entries);
    } else {
      TARN_CHECK(describe_runs(index, *column));
    }
    std::sort(index.payloads.begin(), index.payloads.end(), [](const auto& a, const auto& b) {
      return std::tie(a.entry.global->rows.first, a.entry.file_name) <
             std::tie(b.entry.global->rows.first, b.entry.file_name);
    });
    return {};
  }

  Status describe_runs(IndexStatus& index, const Field& column) {
    TARN_TRY(const Coverage coverage, index_coverage(view_, column, index.type));
    for (const IndexRun& run : coverage.outdated) {
      add(index, run.entries,
          Diagnosis{PayloadHealth::outdated,
                    run.rows.empty() ? "its rows are gone"
                                     : "its column may have changed since it was built"});
    }
    const auto family = family_for(host_.families, define_on_key(index.type, column));
    TARN_CHECK(
        checker_.check(entries_of(coverage.runs), column, family ? *family : nullptr, options_));
    RowSet covered;
    for (const IndexRun& run : coverage.runs) {
      if (add(index, run.entries)) covered |= run.rows;
    }
    index.rows_covered = (covered & coverage.covered).count();
    return {};
  }

  /// Returns whether all of them are fit for use.
  bool add(IndexStatus& index, const std::vector<const IndexEntry*>& entries,
           const std::optional<Diagnosis>& known = {}) const {
    bool are_fit = true;
    for (const IndexEntry* entry : entries) {
      Diagnosis diagnosis = known ? *known : checker_.diagnosis_of(*entry);
      are_fit = are_fit && !diagnosis.needs_rebuild();
      index.size += entry->file_size;
      index.health = std::max(index.health, diagnosis.health);
      index.payloads.push_back({*entry, diagnosis.health, std::move(diagnosis.reason)});
    }
    return are_fit;
  }

  const TableView& view_;
  const MaintenanceHost& host_;
  Options options_;
  PayloadChecker checker_;
  std::map<Key, Listed> listed_;
  TableStatus status_;
};

}  // namespace detail

/// Changes nothing, and reads no data file. Of `host`, it uses the families, the overrides and
/// whether there is a committer. The option `tarn.payload-check` says how much of each payload it
/// reads.
inline Result<TableStatus> table_status(const TableView& view, const MaintenanceHost& host) {
  return detail::StatusReader(view, host).run();
}

}  // namespace tarn::inline v1
