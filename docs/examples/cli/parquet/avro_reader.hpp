#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include <tarn/avro.hpp>

#include "batch_builder.hpp"

namespace cli {

/// Avro has no index of its rows, so this decodes them all, as far as the last that is selected.
class AvroReader final : public FileReader {
 public:
  static tarn::Result<std::unique_ptr<FileReader>> open(const FileRead& read,
                                                        const tarn::Context& context) {
    TARN_TRY(tarn::AnySource source, context.files->open_file(read.file));
    TARN_TRY(auto records, tarn::AvroReader::open(std::move(source), context));
    TARN_TRY(auto builder, BatchBuilder::of(read.columns));
    return std::make_unique<AvroReader>(std::move(records), read.rows, std::move(builder));
  }

  AvroReader(tarn::AvroReader records, tarn::RowSelection rows, BatchBuilder builder)
      : records_(std::move(records)), rows_(std::move(rows)), builder_(std::move(builder)) {}

  tarn::Result<BatchPointer> next() override {
    const std::uint64_t rest = rows_.row_count() - position_;
    if (rows_.count_in(position_, rest) == 0) return BatchPointer();
    const auto size = static_cast<std::size_t>(std::min<std::uint64_t>(rest, rows_in_batch));
    const RowMask selected(rows_, position_, size);
    for (std::size_t i = 0; i < size; ++i, ++position_) {
      TARN_TRY(const auto record, records_.next());
      if (!record) return wrong_row_count(std::to_string(position_), rows_.row_count());
      if (selected[i]) TARN_CHECK(builder_.add_row(*record));
    }
    if (size == rest) {
      TARN_TRY(const auto extra, records_.next());
      if (extra) return wrong_row_count("more", rows_.row_count());
    }
    return builder_.finish();
  }

 private:
  tarn::AvroReader records_;
  tarn::RowSelection rows_;
  BatchBuilder builder_;
  std::uint64_t position_ = 0;
};

}  // namespace cli
