#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include <arrow/array/data.h>

#include <tarn/merge.hpp>

#include "batch_builder.hpp"
#include "reader.hpp"

namespace cli {

/// The rows that `partial-update` or `aggregation` makes of a split's overlapping files. It reads
/// each file once, in step with the records, and holds one batch of each sorted run.
class CombinedReader {
 public:
  /// `plan` is the one that `records` was made from. All must outlive the reader.
  static tarn::Result<CombinedReader> open(const tarn::SchemaLookup& schemas,
                                           const tarn::Split& split, const tarn::SplitPlan& plan,
                                           tarn::RecordStream& records, const tarn::Schema& columns,
                                           const ReadSettings& settings) {
    TARN_TRY(auto combiner, records.combiner(columns));
    CombinedReader out(records, std::move(combiner));
    TARN_TRY(out.schema_, to_arrow_schema(columns));
    for (const auto& field : out.schema_->fields()) {
      TARN_TRY(out.builders_.emplace_back(), from_arrow(arrow::MakeBuilder(field->type())));
    }
    for (const tarn::GroupPlan& group : plan.groups) {
      File& file = out.files_[group.files[0]];
      file.rows = group.rows;
      TARN_TRY(file.reader,
               GroupReader::open(schemas, split, plan, group, out.combiner_.columns(), settings));
    }
    return out;
  }

  /// Null at the end. A batch may be empty.
  tarn::Result<BatchPointer> next() {
    TARN_TRY(const auto keys, records_->next());
    if (keys.empty()) return BatchPointer();
    std::int64_t count = 0;
    for (const tarn::KeyRecords& key : keys) {
      TARN_TRY(const bool has_row, add(key));
      count += has_row ? 1 : 0;
    }
    arrow::ArrayVector arrays;
    for (const auto& builder : builders_) {
      TARN_TRY(arrays.emplace_back(), from_arrow(builder->Finish()));
    }
    return arrow::RecordBatch::Make(schema_, count, std::move(arrays));
  }

 private:
  struct File {
    tarn::RowSelection rows;
    std::shared_ptr<GroupReader> reader;
    std::uint64_t position = 0;  ///< Of the latest record.
    std::uint64_t passed = 0;    ///< How many of `rows` lie before it.
    std::uint64_t before_batch = 0;
    BatchPointer batch;
    BatchView exported;
    std::optional<tarn::ArrowView> view;
    std::vector<arrow::ArraySpan> columns;
  };

  CombinedReader(tarn::RecordStream& records, tarn::RowCombiner combiner)
      : records_(&records), combiner_(std::move(combiner)) {}

  tarn::Result<tarn::RecordValues> seek(File& file, std::uint64_t position) const {
    file.passed += file.rows.count_in(file.position, position - file.position);
    file.position = position;
    while (!file.view || file.passed - file.before_batch >= file.view->size()) {
      file.before_batch += file.view ? file.view->size() : 0;
      TARN_TRY(file.batch, file.reader->next());
      TARN_TRY(file.view, file.exported.of(*file.batch));
      TARN_CHECK(combiner_.check_batch(*file.view));
      file.columns.clear();
      for (const auto& column : file.batch->column_data()) file.columns.emplace_back(*column);
    }
    return tarn::RecordValues{&*file.view, file.passed - file.before_batch};
  }

  tarn::Result<bool> add(const tarn::KeyRecords& key) {
    values_.clear();
    for (const tarn::MergeRecord& record : key.records) {
      TARN_TRY(values_.emplace_back(), seek(files_.at(record.file), record.position));
    }
    TARN_TRY(const bool has_row, combiner_.combine(key, values_));
    for (std::size_t column = 0; has_row && column < builders_.size(); ++column) {
      TARN_CHECK(from_arrow(append_value(key, column)));
    }
    for (const tarn::MergeRecord& record : key.records) {
      const File& file = files_.at(record.file);
      if (file.passed + 1 == file.rows.count()) files_.erase(record.file);
    }
    return has_row;
  }

  arrow::Status append_value(const tarn::KeyRecords& key, std::size_t column) {
    arrow::ArrayBuilder& out = *builders_[column];
    const auto [record, computed] = combiner_.value(column);
    if (computed) return append_datum(out, *computed);
    if (!record) return out.AppendNull();
    return out.AppendArraySlice(files_.at(key.records[*record].file).columns[column],
                                static_cast<std::int64_t>(values_[*record].row), 1);
  }

  tarn::RecordStream* records_;
  tarn::RowCombiner combiner_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<std::unique_ptr<arrow::ArrayBuilder>> builders_;
  std::map<std::size_t, File> files_;  // by place in the split, until their last row is used
  std::vector<tarn::RecordValues> values_;
};

}  // namespace cli
