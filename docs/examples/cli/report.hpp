#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <string>

#include <nlohmann/json.hpp>

#include <tarn/types/convert.hpp>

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
    out += lead +
           tarn::printable(report.is_string() ? report.get<std::string>() : to_json(report)) + '\n';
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

/// Prints a command's outcome, and returns the exit status.
inline int finish(const tarn::Result<Report>& report, bool json) {
  if (!report) return fail(report.error());
  std::string text;
  if (json) {
    text = to_json(*report) + '\n';
  } else {
    append_text(text, *report, "", "");
  }
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0) {
    return 0;
  }
  return fail({tarn::ErrorCode::io, "cannot write to standard output"});
}

}  // namespace cli
