#pragma once

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <tarn/types/value_order.hpp>

#include "host.hpp"

namespace cli {

struct ShapeArguments {
  std::vector<std::string> select;
  std::optional<std::string> order_by;
  std::optional<std::string> limit;
  std::optional<std::string> min;
  std::optional<std::string> max;
  bool count_only = false;
};

/// What a scan makes of the rows that match.
struct ResultShape {
  tarn::Schema shown{};  ///< None for a count, a minimum or a maximum.
  std::optional<tarn::Field> order_by{};
  tarn::SortOrder order{};
  std::optional<std::uint64_t> limit{};
  std::optional<tarn::Field> min{};
  std::optional<tarn::Field> max{};
  /// False for a minimum or maximum alone, which may pass over files without counting their rows.
  bool counts_rows = true;

  /// The columns whose values it takes.
  tarn::Schema needed() const {
    tarn::Schema columns = shown;
    for (const auto* column : {&order_by, &min, &max}) {
      if (*column && !tarn::find_field(columns, (*column)->name)) columns.push_back(**column);
    }
    return columns;
  }
};

/// Spaces and backticks around a name are left out, unless a column has them.
inline tarn::Result<tarn::Field> named_column(const std::string& flag, std::string_view name,
                                              const tarn::FieldsByName& available) {
  const tarn::Field* field = available.find(name);
  if (const std::size_t first = name.find_first_not_of(" `"); !field && first != name.npos) {
    field = available.find(name.substr(first, name.find_last_not_of(" `") + 1 - first));
  }
  if (!field) return usage_error(flag + ": the table has no column " + tarn::quote(name));
  if (flag == "--select" || field->type.is_scalar()) return *field;
  return usage_error(flag + ": column " + tarn::quote(field->name) + " is of type " +
                     field->type.to_string() + ", which has no order");
}

/// Takes `word`, given in lower case, from the end of `text` if a space comes before it there.
inline bool take_last_word(std::string_view& text, std::string_view word) {
  constexpr std::string_view spaces = " \t\r\n";
  const std::string_view rest = text.substr(0, text.find_last_not_of(spaces) + 1);
  const std::size_t gap = rest.find_last_of(spaces);
  const auto same = [](char given, char lower) { return (given | 0x20) == lower; };
  if (gap == rest.npos || !std::ranges::equal(rest.substr(gap + 1), word, same)) return false;
  text = rest.substr(0, rest.find_last_not_of(spaces, gap) + 1);
  return true;
}

/// `COLUMN [ASC | DESC] [NULLS FIRST | NULLS LAST]`.
inline tarn::Status parse_order(std::string_view text, const tarn::FieldsByName& available,
                                ResultShape& shape) {
  if (!available.find(text)) {
    std::string_view rest = text;
    const bool first = take_last_word(rest, "first");
    if ((first || take_last_word(rest, "last")) && take_last_word(rest, "nulls")) {
      shape.order.nulls_first = first;
      text = rest;
    }
    shape.order.descending = take_last_word(text, "desc");
    if (!shape.order.descending) take_last_word(text, "asc");
  }
  auto column = named_column("--order-by", text, available);
  if (!column && text.find_first_of(", ") != text.npos) {
    return usage_error(column.error().message() +
                       "; it takes one COLUMN [ASC | DESC] [NULLS FIRST | NULLS LAST]");
  }
  TARN_TRY(shape.order_by, std::move(column));
  return {};
}

inline tarn::Result<std::uint64_t> parse_limit(std::string_view text) {
  const std::size_t start = std::min(text.find_first_not_of(' '), text.size());
  const std::string_view digits = text.substr(start, text.find_last_not_of(' ') + 1 - start);
  std::uint64_t limit = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), limit);
  if (error == std::errc() && end == digits.data() + digits.size()) return limit;
  return usage_error("--limit needs a whole number from 0 to 2^64 - 1, not " + tarn::quote(text));
}

/// `all` are the columns that are shown if none is selected.
inline tarn::Result<ResultShape> parse_shape(const ShapeArguments& arguments,
                                             const tarn::FieldsByName& available,
                                             const tarn::Schema& all) {
  ResultShape shape;
  std::set<std::string> chosen;
  for (const std::string& name : arguments.select) {
    TARN_TRY(tarn::Field column, named_column("--select", name, available));
    if (chosen.insert(column.name).second) shape.shown.push_back(std::move(column));
  }
  if (arguments.min) {
    TARN_TRY(shape.min, named_column("--min", *arguments.min, available));
  }
  if (arguments.max) {
    TARN_TRY(shape.max, named_column("--max", *arguments.max, available));
  }
  if (arguments.order_by) TARN_CHECK(parse_order(*arguments.order_by, available, shape));
  if (arguments.limit) {
    TARN_TRY(shape.limit, parse_limit(*arguments.limit));
  }
  shape.counts_rows = arguments.count_only || (!shape.min && !shape.max);
  if (shape.shown.empty() && !arguments.count_only && shape.counts_rows) shape.shown = all;
  return shape;
}

}  // namespace cli
