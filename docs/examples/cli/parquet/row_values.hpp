#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include <tarn/arrow/array_view.hpp>
#include <tarn/scan.hpp>

#include "report.hpp"

namespace cli {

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
