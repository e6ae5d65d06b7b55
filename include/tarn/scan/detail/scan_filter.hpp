#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include <tarn/meta/data_file.hpp>
#include <tarn/scan/detail/statistics.hpp>
#include <tarn/table/table_schema.hpp>
#include <tarn/types/filter.hpp>

namespace tarn::inline v1::detail {

inline constexpr std::string_view row_id_column = "_ROW_ID";

/// A node of a bound filter, with its column looked up in the table. It borrows from both.
struct ScanFilter {
  const Filter* bound;
  std::vector<ScanFilter> children{};
  const Field* field = nullptr;  ///< Of a test of a column, or of a composite key.
  std::string map_key{};         ///< `[k]` for one key of a map; otherwise empty.
  std::optional<std::size_t> partition_index{};
  bool is_primary_key = false;
  bool is_row_id = false;
  bool use_statistics = true;

  static ScanFilter of(const Filter& filter, const TableSchema& table) {
    ScanFilter out{&filter};
    for (const Filter& child : filter.children) out.children.push_back(of(child, table));
    if (filter.kind != Filter::Kind::column && filter.kind != Filter::Kind::element) return out;
    out.field = find_field(table.fields, filter.column);
    if (!out.field) {
      out.field = find_field(table.fields, filter.column.substr(0, filter.column.find('[')));
      out.is_row_id = !out.field && filter.column == row_id_column;
      if (out.field) out.map_key = filter.column.substr(out.field->name.size());
      return out;
    }
    const auto& keys = table.partition_keys;
    const auto key = std::find(keys.begin(), keys.end(), filter.column);
    if (key != keys.end() && out.tests_value())
      out.partition_index = static_cast<std::size_t>(key - keys.begin());
    out.is_primary_key =
        std::count(table.primary_keys.begin(), table.primary_keys.end(), filter.column) != 0;
    return out;
  }

  void distrust_statistics() {
    use_statistics = false;
    for (ScanFilter& child : children) child.distrust_statistics();
  }

  bool is_all_of() const { return bound->kind == Filter::Kind::all_of; }
  /// The test of a composite key is a leaf, though it is bound to an AND or an OR.
  bool is_leaf() const { return field || (!is_all_of() && bound->kind != Filter::Kind::any_of); }
  /// Whether it tests a column's value, and not its elements.
  bool tests_value() const { return bound->kind == Filter::Kind::column; }
  const ColumnFilter& values() const { return bound->values; }

  void for_each_leaf(const auto& visit) const {
    if (is_leaf()) visit(*this);
    for (const ScanFilter& child : children) child.for_each_leaf(visit);
  }

  /// Combines `of_leaf(leaf)`, a `Result<Verdict>`, over the tree.
  Result<Verdict> judge(const auto& of_leaf) const {
    if (is_leaf()) return of_leaf(*this);
    const bool all = is_all_of();
    Verdict verdict = all ? Verdict::all : Verdict::none;
    for (const ScanFilter& child : children) {
      TARN_TRY(const Verdict next, child.judge(of_leaf));
      verdict = all ? std::min(verdict, next) : std::max(verdict, next);
      if (verdict == (all ? Verdict::none : Verdict::all)) break;
    }
    return verdict;
  }
};

/// Judges one leaf by the values of a partition.
inline Result<Verdict> judge_partition(const ScanFilter& test, const BinaryRow& partition) {
  if (!test.partition_index) return Verdict::maybe;
  if (*test.partition_index >= partition.size()) {
    return corrupt("a partition has ", partition.size(), " values, fewer than the table has keys");
  }
  TARN_TRY(const auto value,
           partition.datum(*test.partition_index, test.field->type).within("partition"));
  return judge_value(test.values(), value);
}

/// Judges one leaf by the bounds of the partitions in a manifest. Bounds that are malformed rule
/// out nothing.
inline Verdict judge_partitions(const ScanFilter& test, const SimpleStats& stats,
                                std::uint64_t entries, std::size_t key_count) {
  if (!test.partition_index || !test.use_statistics) return Verdict::maybe;
  const DataType& type = test.field->type;
  return judge_bounds(test.values(), type,
                      partition_bounds(stats, *test.partition_index, key_count, type, entries));
}

}  // namespace tarn::inline v1::detail
