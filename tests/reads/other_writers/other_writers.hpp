#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tarn/codec/all.hpp>
#include <tarn/io/local_file_system.hpp>

#include "maintenance/model_table.hpp"
#include "support/files.hpp"

namespace tarn::test {

inline LocalFileSystem local_disk;

inline SnapshotView latest_of(const Table& table) {
  return ok(SnapshotView::latest(table, table.context()));
}

inline SnapshotView other_writer(const std::string& name, FileSystem& files = local_disk) {
  return latest_of(
      ok(Table::open(files, golden("other-writers/" + name), {.codecs = &all_codecs})));
}

inline TablePlan plan_where(const SnapshotView& view, const std::string& where,
                            TableScanOptions options = {}) {
  const Predicate predicate =
      where.empty() ? Predicate() : ok(parse_predicate(where, view.schema().fields));
  return ok(plan_table(view, {.where = predicate, .options = std::move(options)},
                       view.table().context()));
}

/// What a plan makes of a table's one file.
inline Verdict verdict_on(const SnapshotView& view, const std::string& where,
                          TableScanOptions options = {}) {
  const TablePlan plan = plan_where(view, where, std::move(options));
  if (plan.splits.empty()) return Verdict::none;
  return plan.splits[0].plan.files[0].needs_filter ? Verdict::maybe : Verdict::all;
}

}  // namespace tarn::test
