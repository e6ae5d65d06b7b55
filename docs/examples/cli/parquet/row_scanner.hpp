#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <numeric>
#include <utility>
#include <vector>

#include "arrow_bridge.hpp"
#include "combined_reader.hpp"
#include "key_reader.hpp"
#include "output.hpp"
#include "planning.hpp"
#include "reader.hpp"
#include "row_values.hpp"
#include "s3_file_system.hpp"

namespace cli {

/// Which rows and columns a scan gives.
struct RowRequest {
  tarn::RowFilter filter;
  tarn::Schema shown{};   ///< None for a count.
  tarn::Schema tested{};  ///< Those shown, followed by the filter's others.
};

/// Reads planned splits in their order, and prints the rows that match. While it decodes one group
/// of files, the next few are being fetched.
class RowScanner {
 public:
  RowScanner(const RowRequest& request, tarn::SchemaLookup schemas, Merger merger,
             const ReadSettings& settings, Output& output)
      : request_(request),
        schemas_(std::move(schemas)),
        merger_(std::move(merger)),
        settings_(settings),
        output_(output) {}

  /// Some of the rows may be left for a later call.
  tarn::Status add(const tarn::Split& split, const tarn::SplitPlan& plan) {
    if (plan.needs_merge) return add_merged(split, plan);
    for (const tarn::GroupPlan& group : plan.groups) {
      if (group.rows.empty()) continue;
      // Where the indexes were exact, the filter's columns need not even be read.
      const bool needs_filter = plan.files[group.files[0]].needs_filter;
      const tarn::Schema& columns = needs_filter ? request_.tested : request_.shown;
      TARN_TRY(auto reader, GroupReader::open(schemas_, split, plan, group, columns, settings_));
      if (columns.empty() && !needs_filter) {
        rows_matched_ += group.rows.count();
        continue;
      }
      reader->prefetch();
      waiting_.push_back({std::move(reader), needs_filter});
      const std::uint32_t in_flight = settings_.context.reads.in_flight.value_or(1);
      // A disk keeps up with the decoder, so opening more of its files would only take memory.
      const bool is_remote = is_s3_path(plan.files[group.files[0]].path);
      if (waiting_.size() >= (is_remote ? in_flight : std::min(in_flight, 2U)))
        TARN_CHECK(read_oldest());
    }
    return {};
  }

  /// Returns how many rows matched.
  tarn::Result<std::uint64_t> finish() {
    while (!waiting_.empty()) TARN_CHECK(read_oldest());
    return rows_matched_;
  }

 private:
  struct Group {
    std::shared_ptr<GroupReader> reader;
    bool needs_filter;
  };

  tarn::Status add_merged(const tarn::Split& split, const tarn::SplitPlan& plan) {
    DataKeyReader keys(settings_);
    TARN_TRY(MergedSplit merged, merger_.merge(split, plan, keys));
    if (!merged.records) return add(split, merged.plan);
    TARN_TRY(auto reader, CombinedReader::open(schemas_, split, plan, *merged.records,
                                               request_.tested, settings_));
    TARN_CHECK(add(split, merged.plan));
    while (!waiting_.empty()) TARN_CHECK(read_oldest());
    while (true) {
      TARN_TRY(const BatchPointer batch, reader.next());
      if (!batch) return {};
      TARN_CHECK(take(*batch, /*needs_filter=*/true));
    }
  }

  tarn::Status read_oldest() {
    const Group group = std::move(waiting_.front());
    waiting_.pop_front();
    while (true) {
      TARN_TRY(const BatchPointer batch, group.reader->next());
      if (!batch) return {};
      TARN_CHECK(take(*batch, group.needs_filter));
    }
  }

  tarn::Status take(const arrow::RecordBatch& batch, bool needs_filter) {
    BatchView exported;
    TARN_TRY(const tarn::ArrowView view, exported.of(batch));
    std::vector<std::size_t> kept(needs_filter ? 0 : view.size());
    std::iota(kept.begin(), kept.end(), std::size_t{0});
    if (needs_filter) {
      TARN_TRY(kept, request_.filter.select(view));
    }
    std::vector<Report> cells(request_.shown.size());
    for (const std::size_t row : kept) {
      ++rows_matched_;
      if (cells.empty()) continue;
      for (std::size_t i = 0; i < cells.size(); ++i) {
        cells[i] = cell_to_report(view.children()[i], row, request_.shown[i].type);
      }
      TARN_CHECK(output_.add_row(cells));
    }
    rows_read_ += view.size();
    if (cells.empty() || !output_is_terminal_) progress_.show("rows read", rows_read_);
    return {};
  }

  const RowRequest& request_;
  tarn::SchemaLookup schemas_;
  Merger merger_;
  ReadSettings settings_;
  Output& output_;
  std::deque<Group> waiting_;
  std::uint64_t rows_read_ = 0;
  std::uint64_t rows_matched_ = 0;
  bool output_is_terminal_ = ::isatty(STDOUT_FILENO) != 0;  // progress would garble the rows
  Progress progress_;
};

}  // namespace cli
