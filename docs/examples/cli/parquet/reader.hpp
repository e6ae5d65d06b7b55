#pragma once

#include <cstdint>
#include <future>
#include <memory>
#include <span>
#include <vector>

#include <tarn/merge.hpp>

#include "file_reader.hpp"

namespace cli {

/// A column that a table with row tracking has beside those of its schema.
inline tarn::Field row_id_field() {
  return {"_ROW_ID", tarn::types::bigint().with_nullable(false), INT32_MAX - 5};
}

/// The selected rows of one group of a plan, in order. It stitches the columns of the group's files
/// together as their recipes say. It keeps no reference to its arguments.
class GroupReader final : public arrow::RecordBatchReader {
 public:
  /// `columns` are fields of the table's present schema, or `row_id_field()`, each at most once.
  /// It opens no data file yet.
  static tarn::Result<std::shared_ptr<GroupReader>> open(
      const tarn::SchemaLookup& schemas, const tarn::Split& split, const tarn::SplitPlan& plan,
      const tarn::GroupPlan& group, const tarn::Schema& columns, const ReadSettings& settings);

  /// For the one column of a slice.
  static tarn::Result<std::shared_ptr<GroupReader>> open(const tarn::Field& column,
                                                         const tarn::ColumnSlice& slice,
                                                         const ReadSettings& settings);

  /// For the columns that a merge goes by.
  static tarn::Result<std::shared_ptr<GroupReader>> open(const tarn::KeyRead& read,
                                                         const ReadSettings& settings);

  /// Starts to open the first files on the context's executor, if it has one. Call it before
  /// `next`.
  void prefetch();

  /// Null at the end.
  tarn::Result<BatchPointer> next();

  std::shared_ptr<arrow::Schema> schema() const override { return schema_; }
  arrow::Status ReadNext(BatchPointer* batch) override;

 private:
  /// Consecutive rows of the group, from one file or else all NULL.
  struct Piece {
    std::uint64_t count = 0;  ///< Of those that are selected and still to come.
    std::optional<FileRead> read{};
  };

  /// Pieces that supply the same columns, one after another.
  struct Strand {
    std::vector<std::pair<std::size_t, tarn::RowRange>> files{};  ///< And their rows in the group.
    std::vector<Piece> pieces{};                                  ///< None is empty.
    arrow::FieldVector fields{};
    std::size_t current = 0;
    std::future<tarn::Result<std::unique_ptr<FileReader>>> prefetched{};  ///< The first piece.
    std::unique_ptr<FileReader> reader{};
    BatchPointer pending{};
  };

  /// One column of one strand, which is an output column or has some of its members.
  struct Part {
    std::size_t strand = 0;
    int column = 0;
    std::vector<bool> has_member{};
  };

  Part add_part(std::span<const tarn::ColumnSource> sources,
                const std::shared_ptr<arrow::Field>& field, const tarn::Split& split,
                const tarn::SplitPlan& plan, const tarn::GroupPlan& group);
  tarn::Status refill(Strand& strand) const;
  tarn::Result<BatchPointer> read_piece(Strand& strand, const FileRead& read) const;
  tarn::Result<std::shared_ptr<arrow::Array>> next_column(std::size_t column, std::int64_t count);
  tarn::Result<std::shared_ptr<arrow::Array>> next_row_ids(std::int64_t count);

  ReadSettings settings_;
  std::shared_ptr<arrow::Schema> schema_;
  std::vector<Strand> strands_;
  std::vector<std::vector<Part>> parts_;  // of each column; none for row ids that are counted
  std::uint64_t rows_left_ = 0;
  std::vector<tarn::RowRange> row_ids_;  // those still to come, last first
};

}  // namespace cli
