#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include <tarn/arrow/array_view.hpp>
#include <tarn/core/detail/pod_vector.hpp>
#include <tarn/types/filter.hpp>

namespace tarn::inline v1::detail {

/// The tests of key columns that every wanted row must pass. All of a key's records pass or fail
/// them together, so a merge may leave out those that fail.
class KeyTests {
 public:
  KeyTests() = default;
  /// It borrows from `filter`.
  KeyTests(const Filter& filter, const Schema& key) { collect(filter, key); }

  /// Whether no key from that of `row` on can pass. The key's columns come first in `columns`.
  bool end_before(std::span<const ArrowView> columns, std::size_t row) const {
    return std::any_of(tests_.begin(), tests_.end(), [&](const Test& test) {
      if (test.column != 0 || columns[0].is_null(row)) return false;
      const auto ranges = test.values->ranges().list();
      return ranges.empty() || ranges.back().to.view() <= columns[0].value(row);
    });
  }

  /// Removes those that fail from `rows`, whose keys ascend.
  void apply(std::span<const ArrowView> columns, PodVector<std::uint32_t>& rows) const {
    for (const Test& test : tests_) {
      const ArrowView& column = columns[test.column];
      const ColumnFilter& values = *test.values;
      // The first column ascends too, after its NULLs, so its two ends often settle the batch.
      if (test.column == 0 && !rows.empty() && !column.is_null(rows[0])) {
        const Datum first = column.value(rows[0]);
        const Datum last = column.value(rows.back());
        if (!values.ranges().overlaps(first, last)) return rows.clear();
        if (!values.tests_keys() && values.ranges().covers(first, last)) continue;
      }
      const auto fails = [&](std::uint32_t row) {
        return column.is_null(row) ? !values.matches_null() : !values.matches(column.value(row));
      };
      const std::uint32_t* end = std::remove_if(rows.begin(), rows.end(), fails);
      rows.resize(static_cast<std::size_t>(end - rows.begin()));
    }
  }

 private:
  struct Test {
    std::size_t column;
    const ColumnFilter* values;
  };

  void collect(const Filter& filter, const Schema& key) {
    if (filter.kind == Filter::Kind::all_of) {
      for (const Filter& child : filter.children) collect(child, key);
    }
    for (std::size_t i = 0; i < key.size() && filter.kind == Filter::Kind::column; ++i) {
      if (key[i].name == filter.column) tests_.push_back({i, &filter.values});
    }
  }

  std::vector<Test> tests_;
};

}  // namespace tarn::inline v1::detail
