#pragma once

#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/meta/binary_row.hpp>
#include <tarn/table/table_schema.hpp>
#include <tarn/types/convert.hpp>

// A manifest gives a file's partition as values, and leaves the reader to spell its folder exactly
// as the writer did.

namespace tarn::inline v1::detail {

/// As Java prints a float: plain from 0.001 up to 10^7, and like `1.5E10` otherwise. Before JDK 19
/// it gave a few values more digits than they need, which this does not.
template <std::floating_point T>
std::string java_float_text(T value) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value < 0 ? "-Infinity" : "Infinity";
  const T size = std::abs(value);
  const bool plain = size == 0 || (size >= static_cast<T>(0.001) && size < 10'000'000);
  char buffer[40];
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  const std::string text(buffer, std::to_chars(buffer, buffer + sizeof buffer, value, format).ptr);
  const std::size_t e = text.find('e');
  std::string out = text.substr(0, e);
  if (out.find('.') == std::string::npos) out += ".0";
  if (plain) return out;
  return concat(out, text[e + 1] == '-' ? "E-" : "E",
                text.substr(text.find_first_not_of('0', e + 2)));
}

/// As Java's `LocalDateTime` prints: `2024-01-31T08:00`, then only as many digits as it needs.
inline std::string java_date_time_text(Datum value) {
  std::string text = format_datum(value, types::timestamp(9));
  text[text.find(' ')] = 'T';
  for (int group = 0; group < 3 && text.ends_with("000"); ++group) text.resize(text.size() - 3);
  if (!text.ends_with('.')) return text;
  text.pop_back();
  return text.ends_with(":00") ? text.substr(0, text.size() - 3) : text;
}

/// Whether every character passes Java's `Character.isWhitespace`.
inline bool is_java_blank(std::string_view text) {
  while (!text.empty()) {
    const auto [c, size] = first_code_point(text);
    const bool blank = (c >= 9 && c <= 13) || (c >= 0x1c && c <= 0x20) || c == 0x1680 ||
                       (c >= 0x2000 && c <= 0x200a && c != 0x2007) || c == 0x2028 || c == 0x2029 ||
                       c == 0x205f || c == 0x3000;
    if (size == 0 || !blank) return false;
    text.remove_prefix(size);
  }
  return true;
}

/// The legacy spelling, which is the default, shows dates and times as their stored numbers.
inline std::string partition_value_text(Datum value, const DataType& type, bool legacy) {
  if (type.holds_bytes()) return std::string(value.bytes);
  if (type.kind() == TypeKind::float32) return java_float_text(value.to_float());
  if (type.kind() == TypeKind::float64) return java_float_text(value.to_double());
  if (legacy && type.is_timestamp()) return java_date_time_text(value);
  const bool as_number = legacy && (type.kind() == TypeKind::date || type.kind() == TypeKind::time);
  std::string text = format_datum(value, as_number ? types::integer() : type);
  if (!legacy && type.kind() == TypeKind::time && type.precision() > 0) {
    while (text.ends_with('0') && !text.ends_with(".0")) text.pop_back();
  }
  return text;
}

inline std::string escape_path_name(std::string_view name) {
  constexpr std::string_view special = "\"#%'*/:=?\\\x7f{}[]^";
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string out;
  for (const char c : name) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && special.find(c) == std::string_view::npos) {
      out += c;
    } else {
      out += {'%', digits[byte >> 4], digits[byte & 15]};
    }
  }
  return out;
}

/// `<location>/<key>=<value>/.../bucket-<number>`.
inline Result<std::string> bucket_path(std::string_view location, const TableSchema& schema,
                                       const BinaryRow& partition, std::int32_t bucket) {
  const Schema fields = schema.partition_fields();
  if (partition.size() != fields.size()) {
    return corrupt("a partition has ", partition.size(), " values for ", fields.size(), " keys");
  }
  std::string path(location);
  if (const auto folder = schema.options.find("data-file.path-directory")) {
    const bool absolute = folder->starts_with('/') || folder->find(":/") != std::string_view::npos;
    path = absolute ? std::string(*folder) : concat(location, "/", *folder);
  }
  TARN_TRY(const bool legacy, schema.options.boolean("partition.legacy-name", true));
  for (std::size_t i = 0; i < fields.size(); ++i) {
    TARN_TRY(const std::optional<Datum> value, partition.datum(i, fields[i].type));
    std::string text = value ? partition_value_text(*value, fields[i].type, legacy) : "";
    if (is_java_blank(text)) {
      text = schema.options.find("partition.default-name").value_or("__DEFAULT_PARTITION__");
    }
    path += concat("/", escape_path_name(fields[i].name), "=", escape_path_name(text));
  }
  return bucket == -2 ? path + "/bucket-postpone" : concat(path, "/bucket-", bucket);
}

}  // namespace tarn::inline v1::detail
