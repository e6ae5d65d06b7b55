#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/merge.hpp>

#include "report.hpp"
#include "row_sink.hpp"
#include "storage.hpp"

namespace cli {

/// A split of a primary-key table, after its merge.
struct MergedSplit {
  tarn::SplitPlan plan;  ///< The rows that are read as they are stored.
  /// If there are more, the records that must be combined into them.
  std::optional<tarn::RecordStream> records{};
};

/// Merges the splits of one query. An option that it cannot follow is no error until one needs it.
class Merger {
 public:
  Merger(tarn::Result<tarn::SplitMerger> merger, const tarn::Context& context)
      : merger_(std::move(merger)), context_(context) {}

  /// `reader` must outlive the result.
  tarn::Result<MergedSplit> merge(const tarn::Split& split, const tarn::SplitPlan& plan,
                                  tarn::KeyReader& reader) const;

 private:
  tarn::Result<tarn::SplitMerger> merger_;
  tarn::Context context_;
};

/// Where a scan's splits come from: the snapshot that the options choose, or files that another
/// planner wrote.
class Planning {
 public:
  using Visitor = std::function<tarn::Status(const tarn::Split&, const tarn::SplitPlan&)>;

  /// `split_files` are local, and may be none.
  static tarn::Result<std::unique_ptr<Planning>> open(Storage& storage,
                                                      const std::vector<std::string>& split_files,
                                                      const tarn::Options& overrides,
                                                      const tarn::Context& context);

  virtual ~Planning() = default;

  virtual const tarn::Table& table() const = 0;
  /// The branch that has a split's schemas.
  virtual const tarn::Table& table_of(const tarn::Split&) const { return table(); }
  /// The one that queries are written against.
  virtual const tarn::TableSchema& schema() const = 0;

  virtual Merger merger(const tarn::Query& query) const = 0;

  /// Visits each split as soon as it is planned. The report says what was selected and skipped.
  /// What indexes can answer of `shape` goes to `sink`, if there is one, and into no split.
  virtual tarn::Result<Report> run(const tarn::Query& query, const ResultShape& shape,
                                   RowSink* sink, const Visitor& visit) const = 0;
};

}  // namespace cli
