#pragma once

#include <string>
#include <vector>

#include <tarn/io/file_system.hpp>
#include <tarn/scan/split_scanner.hpp>

#include "report.hpp"

namespace cli {

struct ScanRequest {
  std::string table;  ///< Its folder.
  tarn::FileSystem& files;
  std::vector<tarn::TableSchema> schemas;  ///< By ascending id.
  tarn::Predicate predicate;
  tarn::Options options;  ///< From the command line. They are in the last schema too.
  tarn::Context context;
};

struct PlannedSplit {
  tarn::Split split;
  tarn::SplitPlan plan;
};

struct PlannedTable {
  std::vector<PlannedSplit> splits;
  Report notes = Report::object();  ///< Members to add to the output.
};

/// Every schema of a table, by ascending id.
tarn::Result<std::vector<tarn::TableSchema>> load_schemas(const std::string& table,
                                                          tarn::FileSystem& files);

/// Plans a scan that was given no splits.
tarn::Result<PlannedTable> plan_table(const ScanRequest& request);

}  // namespace cli
