#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <tarn/core/text.hpp>
#include <tarn/meta/binary_row_writer.hpp>
#include <tarn/meta/data_file_view.hpp>

namespace tarn::inline v1::detail {

/// Calls `visit` with each field in turn, until it returns false.
bool for_each_data_file_field(const DataFileMeta& file, auto&& visit) {
  return visit(file.file_name) && visit(file.file_size) && visit(file.row_count) &&
         visit(file.min_key) && visit(file.max_key) && visit(file.key_stats) &&
         visit(file.value_stats) && visit(file.min_sequence_number) &&
         visit(file.max_sequence_number) && visit(file.schema_id) && visit(file.level) &&
         visit(file.extra_files) && visit(file.creation_time_millis) &&
         visit(file.delete_row_count) && visit(file.embedded_index) && visit(file.file_source) &&
         visit(file.value_stats_cols) && visit(file.external_path) && visit(file.first_row_id) &&
         visit(file.write_cols) && visit(file.write_cols_sequences);
}

/// Writes the row that `DataFileView` reads.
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
    TARN_TRY(BinaryRow row, std::move(out).finish());
    // The reader's checks are the rules, such as that names are bare.
    const auto view = DataFileView::of(row.bytes(), arity);
    if (!view) return invalid(view.error().message());
    return row;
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
