#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>

#include <arrow/c/abi.h>
#include <arrow/c/bridge.h>
#include <arrow/record_batch.h>
#include <arrow/result.h>
#include <arrow/type.h>

#include <tarn/arrow/array_view.hpp>
#include <tarn/arrow/owner.hpp>
#include <tarn/arrow/schema.hpp>

// Between the Arrow library, which only this program links, and tarn.

namespace cli {

inline tarn::Status from_arrow(const arrow::Status& status) {
  if (status.ok()) return {};
  using tarn::ErrorCode;
  if (status.IsOutOfMemory()) return tarn::Error(ErrorCode::limit, "out of memory");
  return tarn::Error(status.IsNotImplemented() ? ErrorCode::unsupported
                     : status.IsIOError()      ? ErrorCode::io
                                               : ErrorCode::corrupt,
                     status.message());
}

template <class T>
tarn::Result<T> from_arrow(arrow::Result<T> result) {
  TARN_CHECK(from_arrow(result.status()));
  return std::move(result).MoveValueUnsafe();
}

/// Paimon keeps a timestamp's milliseconds even at a lower precision.
inline tarn::DataType with_milliseconds(const tarn::DataType& type) {
  if (type.is_timestamp() && type.precision() < 3) return tarn::DataType(type.kind(), 3);
  if (type.children().empty()) return type;
  tarn::Schema children(type.children().begin(), type.children().end());
  for (tarn::Field& child : children) child.type = with_milliseconds(child.type);
  return tarn::DataType(type.kind(), children, type.length()).with_nullable(type.nullable());
}

inline tarn::Result<std::shared_ptr<arrow::Schema>> to_arrow_schema(tarn::Schema columns) {
  for (tarn::Field& column : columns) column.type = with_milliseconds(column.type);
  return from_arrow(arrow::ImportSchema(&*tarn::schema_to_arrow(columns)));
}

/// A record batch as tarn sees it. The view's children are the columns.
class BatchView {
 public:
  BatchView() = default;
  BatchView(const BatchView&) = delete;
  BatchView& operator=(const BatchView&) = delete;

  /// The view lasts until the next call.
  tarn::Result<tarn::ArrowView> of(const arrow::RecordBatch& batch) {
    TARN_CHECK(from_arrow(arrow::ExportRecordBatch(batch, array_.out(), schema_.out())));
    return tarn::ArrowView::of(*schema_, *array_);
  }

 private:
  tarn::ArrowOwner<ArrowSchema> schema_;
  tarn::ArrowOwner<ArrowArray> array_;
};

}  // namespace cli
