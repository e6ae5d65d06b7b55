// The least reader that serves the example: it decodes a whole file, and then cuts it down.

#include "parquet_reader.h"

#include <cerrno>
#include <cstdint>
#include <iostream>
#include <span>
#include <vector>

#include <arrow/c/bridge.h>
#include <arrow/io/file.h>
#include <arrow/table.h>
#include <parquet/arrow/reader.h>

namespace {

arrow::Status export_rows(const char* path, std::span<const tarn_value_recipe> columns,
                          tarn_range rows, ArrowArrayStream* out) {
  ARROW_ASSIGN_OR_RAISE(const auto file, arrow::io::ReadableFile::Open(path));
  ARROW_ASSIGN_OR_RAISE(const auto reader,
                        parquet::arrow::OpenFile(file, arrow::default_memory_pool()));
  ARROW_ASSIGN_OR_RAISE(const auto batches, reader->GetRecordBatchReader());
  ARROW_ASSIGN_OR_RAISE(auto table, batches->ToTable());
  std::vector<int> places;
  for (const tarn_value_recipe& column : columns)
    places.push_back(table->schema()->GetFieldIndex(column.stored_name.data));
  ARROW_ASSIGN_OR_RAISE(table, table->SelectColumns(places));
  table = table->Slice(static_cast<std::int64_t>(rows.first),
                       static_cast<std::int64_t>(rows.last - rows.first + 1));
  ARROW_ASSIGN_OR_RAISE(const auto batch, table->CombineChunksToBatch());
  ARROW_ASSIGN_OR_RAISE(const auto stream, arrow::RecordBatchReader::Make({batch}));
  return arrow::ExportRecordBatchReader(stream, out);
}

}  // namespace

int read_parquet(const char* path, const tarn_value_recipe* columns, size_t count, tarn_range rows,
                 ArrowArrayStream* out) {
  const arrow::Status status = export_rows(path, {columns, count}, rows, out);
  if (status.ok()) return 0;
  std::cerr << path << ": " << status.ToString() << '\n';
  return EIO;
}
