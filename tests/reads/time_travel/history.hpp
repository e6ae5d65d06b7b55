#pragma once

#include <cstdint>
#include <set>
#include <string>

#include <tarn/scan.hpp>

#include "support/check.hpp"
#include "support/memory_files.hpp"
#include "support/table_writer.hpp"

namespace tarn::test {

/// The tests tell files apart by their numbers of rows.
using Sizes = std::multiset<std::uint64_t>;

inline Sizes sizes_in(const TablePlan& plan) {
  Sizes sizes;
  for (const PlannedSplit& planned : plan.splits) {
    for (const DataFileMeta& file : planned.split.data_files) sizes.insert(file.row_count);
  }
  return sizes;
}

inline Result<Sizes> files_read(const SnapshotView& view, const Options& overrides = {},
                                const Context& context = {}) {
  TARN_TRY(const TablePlan plan, plan_table(view, {.options = {.overrides = overrides}}, context));
  return sizes_in(plan);
}

/// A table that is partitioned by `p`.
class History : public testing::Test {
 protected:
  static DataFileMeta append(TableWriter& writer, std::uint64_t rows, std::int32_t partition = 0) {
    DataFileMeta file = writer.new_file(rows, 1000 * rows);
    writer.commit({{file, TableWriter::partition(partition)}});
    return file;
  }

  Result<SnapshotView> open(const Options& overrides = {}, const Context& context = {}) {
    return SnapshotView::open(files, "/t", overrides, context);
  }

  Result<Sizes> read(const Options& overrides = {}) {
    TARN_TRY(const SnapshotView view, open(overrides));
    return files_read(view);
  }

  MemoryFiles files;
  TableWriter main{files, "/t", "id INT, p INT", {}, {"p"}};
};

}  // namespace tarn::test
