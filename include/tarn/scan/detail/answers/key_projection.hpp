#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/scan/detail/siblings.hpp>
#include <tarn/table/detail/run_judge.hpp>

namespace tarn::inline v1::detail {

/// What a walk's values must be in the order of.
enum class Sorting : std::uint8_t { nothing, first_column, every_column };

/// How one composite key gives the values of some of its columns, for the rows of a query.
struct KeyProjection {
  /// `wanted` is a column, or the `index_key` of several. Nothing if `key` lacks one of them.
  static std::optional<KeyProjection> of(const Field& key, const Field& wanted,
                                         const ScanFilter& where, Sorting sorting) {
    KeyProjection out{wanted, sorting};
    const auto columns = key_columns(key);
    for (const Field& column : key_columns(wanted)) {
      const auto place = place_in_key(key, column.name);
      if (!place || !same_values(columns[*place].type, column.type)) return std::nullopt;
      out.places.push_back(*place);
    }
    out.key_size = columns.size();
    std::vector<bool> is_fixed(columns.size());
    for (const ScanFilter& test :
         where.is_all_of() ? std::span(where.children) : std::span(&where, 1)) {
      if (!tests_only(test, key)) continue;
      out.filter.children.push_back(*test.bound);
      out.tests_others |= !test.field || test.field->name != wanted.name;
      if (test.field) is_fixed[*place_in_key(key, test.field->name)] = has_one_value(test);
    }
    out.must_sort = !out.comes_in_order(columns, is_fixed);
    return out;
  }

  /// `filter`, for the keys whose first wanted column is among `values`.
  Filter filter_with(ColumnFilter values) const {
    Filter narrower = filter;
    narrower.children.push_back(
        {Filter::Kind::column, key_columns(wanted)[0].name, std::move(values)});
    return narrower;
  }

  Field wanted;
  Sorting sorting;
  std::vector<std::size_t> places{};  ///< Of the wanted columns, in the key.
  std::size_t key_size = 0;
  Filter filter{};            ///< The tests of the key's columns that every row must pass.
  bool tests_others = false;  ///< Whether those say more than an index of `wanted` could use.
  bool must_sort = false;     ///< Whether the key's own order is not the one that is needed.

 private:
  static bool has_one_value(const ScanFilter& test) {
    const auto ranges = test.values().ranges().list();
    return ranges.empty() || (ranges.size() == 1 && !test.values().matches_null() &&
                              ranges[0].is_point(test.field->type));
  }

  /// Whether a walk of the key gives the values already sorted. Apart from columns that the filter
  /// fixes to one value, the sorted columns must start the key. None may be a float, since some
  /// writers leave the two zeros out of order.
  bool comes_in_order(std::span<const Field> columns, const std::vector<bool>& is_fixed) const {
    if (sorting == Sorting::nothing) return true;
    std::size_t next = 0;
    for (const std::size_t place :
         std::span(places).first(sorting == Sorting::first_column ? 1 : places.size())) {
      if (is_fixed[place]) continue;
      while (next < place && is_fixed[next]) ++next;
      if (next++ != place || columns[place].type.is_floating()) return false;
    }
    return true;
  }
};

}  // namespace tarn::inline v1::detail
