#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/core/text.hpp>
#include <tarn/meta/binary_row_writer.hpp>
#include <tarn/meta/data_file.hpp>

// `DataFileMeta` as a binary row, with its fields in the order of the struct. Each version of the
// format has a prefix of them. Keys and bounds are byte fields that hold a serialized row.

namespace tarn::inline v1::detail {

inline constexpr const char* data_file_field_names[] = {"_FILE_NAME",
                                                        "_FILE_SIZE",
                                                        "_ROW_COUNT",
                                                        "_MIN_KEY",
                                                        "_MAX_KEY",
                                                        "_KEY_STATS",
                                                        "_VALUE_STATS",
                                                        "_MIN_SEQUENCE_NUMBER",
                                                        "_MAX_SEQUENCE_NUMBER",
                                                        "_SCHEMA_ID",
                                                        "_LEVEL",
                                                        "_EXTRA_FILES",
                                                        "_CREATION_TIME",
                                                        "_DELETE_ROW_COUNT",
                                                        "_EMBEDDED_FILE_INDEX",
                                                        "_FILE_SOURCE",
                                                        "_VALUE_STATS_COLS",
                                                        "_EXTERNAL_PATH",
                                                        "_FIRST_ROW_ID",
                                                        "_WRITE_COLS",
                                                        "_WRITE_COLS_SEQUENCES"};

/// Calls `visit` with each field in turn, until it returns false.
bool for_each_data_file_field(auto& file, auto&& visit) {
  return visit(file.file_name) && visit(file.file_size) && visit(file.row_count) &&
         visit(file.min_key) && visit(file.max_key) && visit(file.key_stats) &&
         visit(file.value_stats) && visit(file.min_sequence_number) &&
         visit(file.max_sequence_number) && visit(file.schema_id) && visit(file.level) &&
         visit(file.extra_files) && visit(file.creation_time_millis) &&
         visit(file.delete_row_count) && visit(file.embedded_index) && visit(file.file_source) &&
         visit(file.value_stats_cols) && visit(file.external_path) && visit(file.first_row_id) &&
         visit(file.write_cols) && visit(file.write_cols_sequences);
}

/// As `is_utf8`, and quick on ASCII, which nearly every name is.
inline bool is_utf8_name(std::string_view text) {
  std::uint64_t seen = 0;
  std::size_t i = 0;
  for (; i + 8 <= text.size(); i += 8) seen |= load_le<std::uint64_t>(as_bytes(text).data() + i);
  for (; i < text.size(); ++i) seen |= static_cast<unsigned char>(text[i]);
  return (seen & 0x8080808080808080) == 0 || is_utf8(text);
}

class DataFileReader {
 public:
  /// `owner` keeps every row given to `read` alive. Keys and bounds share it, and copy nothing.
  DataFileReader(std::size_t arity, const std::shared_ptr<const void>& owner)
      : arity_(arity), owner_(owner) {}

  Status read(Bytes bytes, DataFileMeta& file) const {
    TARN_TRY(const BinaryRow row, BinaryRow::of({bytes}, arity_));
    Status status;
    std::size_t i = 0;
    for_each_data_file_field(file, [&](auto& field) {
      Status outcome = read_field(row, i, field);
      if (outcome.ok()) [[likely]]
        return ++i < arity_;
      status = std::move(outcome);
      return false;
    });
    if (!status.ok()) return std::move(status).within(data_file_field_names[i]);
    return {};
  }

 private:
  template <class T>
  Status read_field(const BinaryFields& in, std::size_t i, T& out) const {
    if (in.is_null(i)) return corrupt("a required value is null");
    return read_value(in, i, out);
  }

  template <class T>
  Status read_field(const BinaryFields& in, std::size_t i, std::optional<T>& out) const {
    return in.is_null(i) ? Status() : read_value(in, i, out.emplace());
  }

  template <std::integral T>
  static Status read_value(const BinaryFields& in, std::size_t i, T& out) {
    out = in.number<T>(i);
    if (std::cmp_greater(out, INT64_MAX)) return corrupt("the value is negative");
    return {};
  }

  static Status read_value(const BinaryFields& in, std::size_t i, FileSourceKind& out) {
    const auto stored = in.number<std::uint8_t>(i);
    if (stored > 1) return unsupported("file source ", stored, " is unknown");
    out = static_cast<FileSourceKind>(stored);
    return {};
  }

  static Status read_value(const BinaryFields& in, std::size_t i, std::string& out) {
    TARN_TRY(const std::string_view text, in.text(i));
    if (!is_utf8_name(text)) return corrupt(quote(text), " is not UTF-8");
    out = std::string(text);
    return {};
  }

  static Status read_value(const BinaryFields& in, std::size_t i, ByteVector& out) {
    TARN_TRY(const Bytes bytes, in.binary(i));
    out.assign(bytes.begin(), bytes.end());
    return {};
  }

  /// `out` starts as the empty row, which is what every key of an append table is.
  Status read_value(const BinaryFields& in, std::size_t i, BinaryRow& out) const {
    TARN_TRY(const Bytes bytes, in.binary(i));
    if (as_text(bytes) == std::string_view("\0\0\0\0\0\0\0\0\0\0\0\0", 12)) return {};
    TARN_TRY(out, BinaryRow::deserialize({bytes, owner_}));
    return {};
  }

  Status read_value(const BinaryFields& in, std::size_t i, SimpleStats& out) const {
    TARN_TRY(const BinaryRow row, in.row(i, 3));
    TARN_CHECK(read_field(row, 0, out.min_values));
    TARN_CHECK(read_field(row, 1, out.max_values));
    return row.is_null(2) ? Status() : read_value(row, 2, out.null_counts);
  }

  template <class T>
  Status read_value(const BinaryFields& in, std::size_t i, std::vector<T>& out) const {
    TARN_TRY(const BinaryArray array, in.array(i, wide_element_));
    if (array.size() == 0) return {};
    out = std::vector<T>(array.size());
    [[maybe_unused]] std::size_t copied = 0;
    for (std::size_t k = 0; k < out.size(); ++k) {
      TARN_CHECK(read_field(array, k, out[k]));
      if constexpr (std::same_as<T, std::string>) {
        // Slots that all point at one long string would make the copies quadratic in the input.
        copied += out[k].size();
        if (copied > array.bytes().size()) return corrupt("the strings of an array overlap");
      }
    }
    return {};
  }

  std::size_t arity_;
  const std::shared_ptr<const void>& owner_;
  DataType wide_element_ = types::bigint();  // strings have slots of the same width
};

class DataFileWriter {
 public:
  /// A field beyond `arity` must be absent.
  static Result<BinaryRow> write(const DataFileMeta& file, std::size_t arity) {
    BinaryRowWriter out(arity);
    Status status;
    std::size_t i = 0;
    for_each_data_file_field(file, [&](const auto& field) {
      if (i < arity) {
        status = add(out, field);
      } else if (field != std::remove_cvref_t<decltype(field)>{}) {
        status = invalid("this version of the format has no such field");
      }
      if (status.ok()) ++i;
      return status.ok();
    });
    if (!status.ok()) return std::move(status).error().within(data_file_field_names[i]);
    return std::move(out).finish();
  }

 private:
  template <std::integral T>
  static Status add(BinaryFieldsWriter& out, T value) {
    if (std::cmp_greater(value, INT64_MAX)) return invalid(value, " is too large");
    out.add_number<T>(value);
    return {};
  }

  static Status add(BinaryFieldsWriter& out, FileSourceKind source) {
    return add(out, static_cast<std::uint8_t>(source));
  }

  static Status add(BinaryFieldsWriter& out, const std::string& text) {
    if (!is_utf8_name(text)) return invalid(quote(text), " is not UTF-8");
    out.add_text(text);
    return {};
  }

  static Status add(BinaryFieldsWriter& out, const ByteVector& bytes) {
    out.add_binary(bytes);
    return {};
  }

  static Status add(BinaryFieldsWriter& out, const BinaryRow& row) {
    return add(out, row.serialize());
  }

  static Status add(BinaryFieldsWriter& out, const SimpleStats& stats) {
    BinaryRowWriter fields(3);
    TARN_CHECK(add(fields, stats.min_values));
    TARN_CHECK(add(fields, stats.max_values));
    TARN_CHECK(add(fields, stats.null_counts));
    TARN_TRY(const BinaryRow row, std::move(fields).finish());
    out.add_row(row);
    return {};
  }

  template <class T>
  static Status add(BinaryFieldsWriter& out, const std::optional<T>& value) {
    if (value) return add(out, *value);
    out.add_null();
    return {};
  }

  template <class T>
  static Status add(BinaryFieldsWriter& out, const std::vector<T>& values) {
    BinaryArrayWriter elements(values.size(), types::bigint());
    for (const T& value : values) TARN_CHECK(add(elements, value));
    TARN_TRY(const BinaryArray array, std::move(elements).finish());
    out.add_array(array);
    return {};
  }
};

}  // namespace tarn::inline v1::detail
