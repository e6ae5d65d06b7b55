#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <tarn/core/detail/byte_reader.hpp>
#include <tarn/core/text.hpp>
#include <tarn/split/split.hpp>

// What follows the DataSplit of an IndexQuerySplit. It is big-endian, and `bytes` is an i32 size
// and its data.
//
//   query  node | i32 n, n x (bytes key, bytes value), which are table options
//          | i32 n, n x range of rows to read regardless
//   node   u8 1 for AND or 2 for OR | i32 n, n x node
//          or u8 0 | bytes test, as a Java object stream | i32 n, n x index
//   index  bytes type | bytes field | i32 n, n x bytes further field | range | i32 n, n x file
//   file   bytes path | i64 size | i64 rows, or negative if unknown | optional bytes meta
//   range  i64 first | i64 last

namespace tarn::inline v1::detail {

class IndexQueryDecoder {
 public:
  explicit IndexQueryDecoder(ByteReader& in) : in_(in) {}

  Status read(SplitIndexQuery& out) {
    // Only the leaves matter, so a count of the nodes to come takes the place of recursion.
    for (std::uint64_t nodes = 1; nodes != 0; --nodes) {
      TARN_TRY(const auto kind, in_.u8());
      if (kind > 2) return in_.fault("an index query with a node of kind ", kind);
      if (kind == 0) TARN_CHECK(read_sized());
      TARN_TRY(std::size_t count, in_.count_be(/*min_bytes_each=*/5));
      if (kind != 0) nodes += count;
      for (; kind == 0 && count != 0; --count) TARN_CHECK(read_index(out.indexes.emplace_back()));
    }
    TARN_TRY(const std::size_t option_count, in_.count_be(/*min_bytes_each=*/8));
    for (std::size_t i = 0; i < 2 * option_count; ++i) TARN_CHECK(read_sized());
    TARN_TRY(const std::size_t range_count, in_.count_be(/*min_bytes_each=*/16));
    out.extra_rows.resize(range_count);
    for (RowRange& range : out.extra_rows) TARN_CHECK(read_range(range));
    return {};
  }

 private:
  Result<Bytes> read_sized() {
    TARN_TRY(const auto size, in_.be<std::uint32_t>());
    return in_.take(size);
  }

  Status read_text(std::string& out) {
    TARN_TRY(const Bytes bytes, read_sized());
    if (!is_utf8(as_text(bytes))) return in_.fault("text in its index query that is not UTF-8");
    out = as_text(bytes);
    return {};
  }

  Status read_range(RowRange& range) {
    TARN_TRY(range.first, in_.be<std::uint64_t>());
    TARN_TRY(range.last, in_.be<std::uint64_t>());
    if (range.first <= range.last && range.last <= max_row_id) return {};
    return in_.fault("an inverted or negative row range in its index query");
  }

  Status read_index(SplitIndex& index) {
    TARN_CHECK(read_text(index.type));
    TARN_CHECK(read_text(index.fields_json.emplace_back()));
    TARN_TRY(const std::size_t further, in_.count_be(/*min_bytes_each=*/4));
    index.fields_json.resize(1 + further);
    for (std::size_t i = 1; i <= further; ++i) TARN_CHECK(read_text(index.fields_json[i]));
    TARN_CHECK(read_range(index.rows));
    TARN_TRY(const std::size_t file_count, in_.count_be(/*min_bytes_each=*/21));
    index.files.resize(file_count);
    for (SplitIndexFile& file : index.files) TARN_CHECK(read_file(file));
    return {};
  }

  Status read_file(SplitIndexFile& file) {
    TARN_CHECK(read_text(file.path));
    TARN_TRY(file.size, in_.be<std::uint64_t>());
    if (file.size > INT64_MAX) return in_.fault("an index file of negative size");
    TARN_TRY(const auto rows, in_.be<std::int64_t>());
    if (rows >= 0) file.row_count = static_cast<std::uint64_t>(rows);
    TARN_TRY(const auto has_meta, in_.u8());
    if (has_meta > 1) return in_.fault(has_meta, " in place of a boolean");
    if (has_meta == 0) return {};
    TARN_TRY(const Bytes meta, read_sized());
    file.meta.emplace(meta.begin(), meta.end());
    return {};
  }

  ByteReader& in_;
};

}  // namespace tarn::inline v1::detail
