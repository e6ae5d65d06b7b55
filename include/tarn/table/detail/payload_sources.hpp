#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/core/detail/modified_utf.hpp>
#include <tarn/rows/row_range.hpp>

// A payload of a primary-key table's index covers the files of one level of one bucket. Its entry's
// source metadata lists them, big-endian:
//
//   i32 version, 1 | i32 level | i32 n | n x (file name as Java's `writeUTF` | i64 rows)
//
// The payload numbers their rows from 0, one file after another, deleted rows included.

namespace tarn::inline v1::detail {

struct PayloadSource {
  std::string file_name;
  std::uint64_t first_ordinal;
  std::uint64_t row_count;
};

struct PayloadSources {
  /// Null if the payload does not cover the file.
  const PayloadSource* find(std::string_view file_name) const {
    const auto found = std::partition_point(files.begin(), files.end(),
                                            [&](auto& file) { return file.file_name < file_name; });
    return found != files.end() && found->file_name == file_name ? &*found : nullptr;
  }

  std::vector<PayloadSource> files{};  ///< Their names ascend strictly.
  std::uint64_t row_count = 0;
};

inline Result<PayloadSources> parse_payload_sources(Bytes meta) {
  constexpr std::string_view subject = "its list of data files";
  ByteReader in(meta, subject);
  TARN_TRY(const auto version, in.be<std::int32_t>());
  if (version != 1) return unsupported(subject, " has version ", version, ", not 1");
  TARN_TRY(const auto level, in.be<std::int32_t>());
  if (level < 1) return in.fault("level ", level);
  TARN_TRY(const std::size_t size, in.count_be(/*min_bytes_each=*/2 + 8));
  PayloadSources out;
  out.files.reserve(size);
  while (out.files.size() < size) {
    TARN_TRY(std::string name, read_modified_utf(in));
    if (!out.files.empty() && name <= out.files.back().file_name)
      return in.fault(quote(name), " out of order");
    TARN_TRY(const auto rows, in.be<std::uint64_t>());
    if (rows > max_row_id - out.row_count) return in.fault("too many rows");
    out.files.push_back({std::move(name), out.row_count, rows});
    out.row_count += rows;
  }
  TARN_CHECK(in.expect_end());
  return out;
}

}  // namespace tarn::inline v1::detail
