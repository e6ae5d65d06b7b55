#pragma once

#include <algorithm>
#include <cmath>
#include <string>

#include <nlohmann/json.hpp>

#include <tarn/table.hpp>

#include "host.hpp"

namespace cli {

/// What a command has to say. It is printed as JSON, or as indented text for people.
using Report = nlohmann::ordered_json;

/// A value in the form that `--rows` takes.
inline Report to_report(tarn::Datum datum, const tarn::DataType& type) {
  if (type.kind() == tarn::TypeKind::boolean) return datum.number != 0;
  if (type.is_integer()) return static_cast<std::int64_t>(datum.number);
  if (type.is_floating()) {
    const bool narrow = type.kind() == tarn::TypeKind::float32;
    const double value = narrow ? double{datum.to_float()} : datum.to_double();
    if (std::isfinite(value)) return value;
  }
  return tarn::format_datum(datum, type);
}

inline std::string to_json(const Report& report) {
  return report.dump(-1, ' ', false, Report::error_handler_t::replace);
}

/// On one line, with no quotes round a string.
inline std::string to_text(const Report& value) {
  return tarn::printable(value.is_string() ? value.get<std::string>() : to_json(value));
}

/// Objects become `key: value` lines and lists of objects become `- ` items. `lead` starts the
/// first line, and `indent` the others.
inline void append_text(std::string& out, const Report& report, std::string lead,
                        const std::string& indent) {
  const auto has_lines = [](const Report& value) {
    return !value.empty() &&
           (value.is_object() ||
            (value.is_array() &&
             std::any_of(value.begin(), value.end(), [](auto& v) { return v.is_object(); })));
  };
  if (!has_lines(report)) {
    out += lead + to_text(report) + '\n';
    return;
  }
  for (const auto& [key, value] : report.items()) {
    const std::string start = std::exchange(lead, indent);
    if (report.is_array()) {
      append_text(out, value, start + "- ", indent + "  ");
    } else if (has_lines(value)) {
      out += start + tarn::printable(key) + ":\n";
      append_text(out, value, indent + "  ", indent + "  ");
    } else {
      append_text(out, value, start + tarn::printable(key) + ": ", indent);
    }
  }
}

}  // namespace cli
