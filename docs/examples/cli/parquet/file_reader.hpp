#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include <arrow/record_batch.h>

#include <tarn/scan.hpp>

namespace cli {

using BatchPointer = std::shared_ptr<arrow::RecordBatch>;

inline constexpr std::size_t rows_in_batch = 8192;

/// What reading any of a table's data files takes.
struct ReadSettings {
  /// `overrides` beat the table's options. The files come from `context.files`.
  static tarn::Result<ReadSettings> of(const tarn::TableSchema& table,
                                       const tarn::Options& overrides,
                                       const tarn::Context& context) {
    constexpr const char* legacy = "orc.timestamp-ltz.legacy.type";
    TARN_TRY(const bool shifts,
             (overrides.find(legacy) ? overrides : table.options).boolean(legacy, true));
    return ReadSettings{context, shifts};
  }

  tarn::Context context;
  /// Whether ORC files hold a timestamp with a local time zone as if it had none.
  bool orc_shifts_instants = true;
  /// If set, a reader holds about this many bytes of its file, and as many of decoded values,
  /// rather than the wanted columns of a whole row group or stripe.
  std::optional<std::int64_t> piece_size{};
};

/// Some rows of some columns of one data file.
struct FileRead {
  tarn::FileRef file;
  tarn::RowSelection rows;
  std::vector<tarn::ValueRecipe> columns{};  ///< At least one, and each is stored.
};

/// Gives the rows of a `FileRead` in order, and its columns in their present types.
class FileReader {
 public:
  /// The file's name says its format.
  static tarn::Result<std::unique_ptr<FileReader>> open(const FileRead& read,
                                                        const ReadSettings& settings);

  virtual ~FileReader() = default;

  /// Null at the end. A batch may be empty.
  virtual tarn::Result<BatchPointer> next() = 0;
};

}  // namespace cli
