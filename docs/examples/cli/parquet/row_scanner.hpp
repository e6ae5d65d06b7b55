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
#include "planning.hpp"
#include "reader.hpp"
#include "row_sink.hpp"
#include "s3_file_system.hpp"

namespace cli {

/// Which rows and columns a scan gives.
struct RowRequest {
  tarn::RowFilter filter;
  tarn::Schema needed{};  ///< None for a count.
  tarn::Schema tested{};  ///< Those needed, followed by the filter's others.
};

/// Reads planned splits in their order, and passes on the rows that match. While it decodes one
/// group of files, the next few are being fetched.
class RowScanner {
 public:
  RowScanner(const RowRequest& request, tarn::SchemaLookup schemas, Merger merger,
             const ReadSettings& settings, RowSink& sink)
      : request_(request),
        schemas_(std::move(schemas)),
        merger_(std::move(merger)),
        settings_(settings),
        sink_(sink) {}

  /// Some of the rows may be left for a later call.
  tarn::Status add(const tarn::Split& split, const tarn::SplitPlan& plan) {
    if (sink_.is_full()) return {};
    if (plan.needs_merge) return add_merged(split, plan);
    for (const tarn::GroupPlan& group : plan.groups) {
      if (group.rows.empty() || sink_.is_full()) continue;
      // Where the indexes were exact, the filter's columns need not even be read.
      const bool needs_filter = plan.files[group.files[0]].needs_filter;
      const tarn::Schema& columns = needs_filter ? request_.tested : request_.needed;
      TARN_TRY(auto reader, GroupReader::open(schemas_, split, plan, group, columns, settings_));
      if (columns.empty() && !needs_filter) {
        sink_.add_count(group.rows.count());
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

  tarn::Status finish() {
    while (!waiting_.empty()) TARN_CHECK(read_oldest());
    return {};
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
    while (!sink_.is_full()) {
      TARN_TRY(const BatchPointer batch, reader.next());
      if (!batch) return {};
      TARN_CHECK(take(*batch, /*needs_filter=*/true));
    }
    return {};
  }

  tarn::Status read_oldest() {
    const Group group = std::move(waiting_.front());
    waiting_.pop_front();
    while (!sink_.is_full()) {
      TARN_TRY(const BatchPointer batch, group.reader->next());
      if (!batch) return {};
      TARN_CHECK(take(*batch, group.needs_filter));
    }
    return {};
  }

  tarn::Status take(const arrow::RecordBatch& batch, bool needs_filter) {
    BatchView exported;
    TARN_TRY(const tarn::ArrowView view, exported.of(batch));
    std::vector<std::size_t> kept(needs_filter ? 0 : view.size());
    std::iota(kept.begin(), kept.end(), std::size_t{0});
    if (needs_filter) {
      TARN_TRY(kept, request_.filter.select(view));
    }
    TARN_CHECK(sink_.add(view, kept));
    rows_read_ += view.size();
    if (!sink_.prints_rows() || !output_is_terminal_) progress_.show("rows read", rows_read_);
    return {};
  }

  const RowRequest& request_;
  tarn::SchemaLookup schemas_;
  Merger merger_;
  ReadSettings settings_;
  RowSink& sink_;
  std::deque<Group> waiting_;
  std::uint64_t rows_read_ = 0;
  bool output_is_terminal_ = ::isatty(STDOUT_FILENO) != 0;  // progress would garble the rows
  Progress progress_;
};

}  // namespace cli
