#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tarn/meta/binary_row.hpp>

namespace tarn::inline v1 {

/// Bounds and null counts for a list of columns. A null bound or count is unknown.
struct SimpleStats {
  BinaryRow min_values{};
  BinaryRow max_values{};
  std::vector<std::optional<std::int64_t>> null_counts{};

  friend bool operator==(const SimpleStats&, const SimpleStats&) = default;
};

enum class FileSourceKind : std::uint8_t { append, compact };

/// What a manifest or a split says about one data file. Optional fields are absent where the writer
/// left them null or was too old to have them.
struct DataFileMeta {
  std::string file_name{};
  std::uint64_t file_size = 0;
  std::uint64_t row_count = 0;
  BinaryRow min_key{};
  BinaryRow max_key{};
  SimpleStats key_stats{};
  /// For `value_stats_cols`; without them, for `write_cols`; without those, for every column.
  SimpleStats value_stats{};
  std::int64_t min_sequence_number = 0;
  std::int64_t max_sequence_number = 0;
  std::int64_t schema_id = 0;
  std::int32_t level = 0;
  /// Names of files beside this one, such as its `.index`.
  std::vector<std::string> extra_files{};
  std::optional<std::int64_t> creation_time_millis{};
  /// Rows of a primary-key table that retract a key. Not those that a deletion vector removes.
  std::optional<std::uint64_t> delete_row_count{};
  /// A file index container. It takes precedence over an `.index` file.
  std::optional<ByteVector> embedded_index{};
  std::optional<FileSourceKind> file_source{};
  std::optional<std::vector<std::string>> value_stats_cols{};
  std::optional<std::string> external_path{};
  std::optional<std::uint64_t> first_row_id{};
  /// The columns in the file, as named by the schema `schema_id`. Absent: all of them.
  std::optional<std::vector<std::string>> write_cols{};
  /// For each of those columns, the sequence number of its last change.
  std::optional<std::vector<std::int64_t>> write_cols_sequences{};

  std::string path(std::string_view bucket_path) const {
    if (external_path) return *external_path;
    std::string joined;
    joined.reserve(bucket_path.size() + 1 + file_name.size());
    joined.append(bucket_path).append("/").append(file_name);
    return joined;
  }

  /// The path of the file's external index, if it has one.
  std::optional<std::string> index_path(std::string_view bucket_path) const {
    for (const std::string& name : extra_files) {
      if (!name.ends_with(".index")) continue;
      if (!external_path) return detail::concat(bucket_path, "/", name);
      return external_path->substr(0, external_path->rfind('/') + 1) + name;
    }
    return std::nullopt;
  }

  /// Whether this is a blob or vector file, which may hold only some of its group's rows.
  bool is_dedicated() const {
    return file_name.ends_with(".blob") || file_name.find(".vector.") != std::string::npos;
  }

  friend bool operator==(const DataFileMeta&, const DataFileMeta&) = default;
};

/// Where one data file's deletion vector lies.
struct DeletionFile {
  std::string path{};
  std::uint64_t offset = 0;
  /// As Paimon records it: for a 32-bit vector, 8 less than the bytes that it occupies.
  std::uint64_t length = 0;
  std::optional<std::uint64_t> cardinality{};

  friend bool operator==(const DeletionFile&, const DeletionFile&) = default;
};

}  // namespace tarn::inline v1
