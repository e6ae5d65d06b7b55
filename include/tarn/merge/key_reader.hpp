#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <tarn/arrow/c_abi.hpp>
#include <tarn/rows/row_range.hpp>
#include <tarn/table/value_recipe.hpp>

namespace tarn::inline v1 {

/// Consecutive rows of the few columns of one data file that a merge goes by.
struct KeyRead {
  std::string path{};
  std::uint64_t file_size = 0;
  std::uint64_t file_row_count = 0;
  RowRange positions{};  ///< Counting the file's rows from 0.
  /// At least one. Each is a scalar that the file stores: a column of the key or of
  /// `sequence.field`, `_SEQUENCE_NUMBER` or `_VALUE_KIND`.
  std::vector<ValueRecipe> columns{};
};

/// The host's reader of data files, for merges. If threads share one, they call it at once.
class KeyReader {
 public:
  virtual ~KeyReader() = default;
  /// Fills `out` with a stream of exactly those rows, in order, deleted ones included. Its batches
  /// have those columns, in their order and their present types, under any names. A merge keeps one
  /// stream open for each sorted run.
  virtual Status read(const KeyRead& read, ArrowArrayStream* out) = 0;
};

}  // namespace tarn::inline v1
