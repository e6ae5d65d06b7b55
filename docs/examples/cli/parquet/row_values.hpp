#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <tarn/arrow/array_view.hpp>
#include <tarn/scan.hpp>

#include "report.hpp"

// What an engine does with rows once it has them: filter them, and show them.

namespace cli {

/// The field that a test names, which for `m[k]` is `m`.
inline const tarn::Field& tested_field(const tarn::Schema& schema, std::string_view column) {
  const tarn::Field* field = tarn::find_field(schema, column);
  return field ? *field : *tarn::find_field(schema, column.substr(0, column.find('[')));
}

/// Adds to `columns` the fields of `schema` that `filter` tests, and that it lacks.
inline tarn::Status add_tested_columns(const tarn::Filter& filter, const tarn::Schema& schema,
                                       tarn::Schema& columns) {
  if (filter.kind == tarn::Filter::Kind::unknown) {
    return usage_error("--where has a test that this program cannot apply to rows");
  }
  for (const auto& child : filter.children) TARN_CHECK(add_tested_columns(child, schema, columns));
  if (filter.column.empty()) return {};
  const tarn::Field& field = tested_field(schema, filter.column);
  if (!tarn::find_field(columns, field.name)) columns.push_back(field);
  return {};
}

/// Whether one row passes a test of a column, of a map's key or of an array's elements.
inline bool passes(const tarn::Filter& test, const tarn::Field& field,
                   const tarn::ArrowView& values, std::size_t row) {
  const auto matches = [&](const tarn::ArrowView& array, const tarn::DataType& type, auto at) {
    if (array.is_null(at)) return test.values.matches_null();
    return test.values.matches(type.is_scalar() ? array.value(at) : tarn::Datum());
  };
  const bool of_elements = test.kind == tarn::Filter::Kind::element;
  if (!of_elements && test.column == field.name) return matches(values, field.type, row);
  if (values.is_null(row)) return !of_elements && test.values.matches_null();

  const auto [first, count] = values.elements(row);
  const tarn::ArrowView& keys = values.children()[0];
  const auto types = field.type.children();
  for (std::size_t at = first; at < first + count; ++at) {
    if (keys.is_null(at) || !types[0].type.is_scalar()) continue;
    if (of_elements) {
      if (test.values.matches(keys.value(at))) return true;
    } else if (test.column == tarn::map_key_column(
                                  field.name, tarn::format_datum(keys.value(at), types[0].type))) {
      return matches(values.children()[1], types[1].type, at);
    }
  }
  return !of_elements && test.values.matches_null();
}

/// Which rows of `batch`, whose fields are `columns`, pass `filter`.
inline std::vector<bool> apply_filter(const tarn::Filter& filter, const tarn::Schema& columns,
                                      const tarn::ArrowView& batch) {
  const bool all = filter.kind == tarn::Filter::Kind::all_of;
  std::vector<bool> kept(batch.size(), all);
  for (const tarn::Filter& child : filter.children) {
    const std::vector<bool> next = apply_filter(child, columns, batch);
    for (std::size_t row = 0; row < kept.size(); ++row) {
      if (next[row] != all) kept[row] = !all;
    }
  }
  if (filter.column.empty()) return kept;
  const tarn::Field& field = tested_field(columns, filter.column);
  const tarn::ArrowView& values = *batch.find(field.name);
  for (std::size_t row = 0; row < kept.size(); ++row)
    kept[row] = passes(filter, field, values, row);
  return kept;
}

/// Arrays are lists, rows are objects, and maps are lists of pairs.
inline Report cell_to_report(const tarn::ArrowView& values, std::size_t row,
                             const tarn::DataType& type) {
  using Kind = tarn::TypeKind;
  if (values.is_null(row)) return nullptr;
  if (type.is_scalar()) return to_report(values.value(row), type);
  const auto parts = values.children();
  if (parts.empty() && type.kind() != Kind::row) {
    return to_report(values.value(row), tarn::types::bytes());
  }
  const auto types = type.children();
  if (type.kind() == Kind::row || type.kind() == Kind::variant) {
    Report object = Report::object();
    for (std::size_t i = 0; i < parts.size(); ++i) {
      object[std::string(parts[i].name())] =
          cell_to_report(parts[i], row, types.empty() ? tarn::types::bytes() : types[i].type);
    }
    return object;
  }
  Report list = Report::array();
  const auto [first, count] = values.elements(row);
  for (std::size_t at = first; at < first + count; ++at) {
    Report item = cell_to_report(parts[0], at, types[0].type);
    if (parts.size() == 2) {
      const auto value_type = type.kind() == Kind::map ? types[1].type : tarn::types::integer();
      item = Report::array({std::move(item), cell_to_report(parts[1], at, value_type)});
    }
    list.push_back(std::move(item));
  }
  return list;
}

}  // namespace cli
