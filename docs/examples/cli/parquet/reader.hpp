#pragma once

#include <cstdint>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <tarn/scan.hpp>

#include "file_reader.hpp"

namespace cli {

/// A column that a table with row tracking has beside those of its schema.
inline tarn::Field row_id_field() {
  return {"_ROW_ID", tarn::types::bigint().with_nullable(false), INT32_MAX - 5};
}

using SchemaById =
    std::function<tarn::Result<std::shared_ptr<const tarn::TableSchema>>(std::int64_t id)>;

/// The selected rows of one group of a plan, in order. It stitches the columns of the group's files
/// together, and gives them their present names and types. It keeps no reference to its arguments.
class GroupReader final : public arrow::RecordBatchReader {
 public:
  /// `columns` are fields of the table's present schema, or `row_id_field()`, each at most once.
  /// It opens no data file yet. Those come from `context.files`.
  static tarn::Result<std::shared_ptr<GroupReader>> open(
      const SchemaById& schemas, const tarn::Split& split, const tarn::SplitPlan& plan,
      const tarn::GroupPlan& group, const tarn::Schema& columns, const tarn::Context& context);

  /// Starts to open the first files on the context's executor, if it has one. Call it before
  /// `next`.
  void prefetch();

  /// Null at the end.
  tarn::Result<BatchPointer> next();

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  arrow::Status ReadNext(BatchPointer* batch) override;

 private:
  /// Some columns of one file.
  struct Piece {
    tarn::FileRef file;
    tarn::RowSelection rows;
    std::vector<std::string> names;
  };

  /// Files that supply the same columns, one after another.
  struct Strand {
    std::vector<std::size_t> files;  ///< In the split.
    std::vector<int> columns{};      ///< In the output.
    std::vector<Piece> pieces{};
    std::size_t opened = 0;
    std::future<tarn::Result<ParquetReader>> prefetched{};  ///< The first piece.
    std::optional<ParquetReader> reader{};
    BatchPointer pending{};
  };

  tarn::Status add_column(const SchemaById& schemas, const tarn::Split& split,
                          const tarn::SplitPlan& plan, std::vector<std::size_t> files, int column,
                          const tarn::Field& field);
  tarn::Status refill(Strand& strand) const;
  tarn::Result<std::shared_ptr<arrow::Array>> next_row_ids(std::int64_t count);

  tarn::Context context_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Strand> strands_;
  std::uint64_t rows_left_ = 0;
  int row_id_column_ = -1;
  std::vector<tarn::RowRange> row_ids_;  // those still to come, last first
};

}  // namespace cli
