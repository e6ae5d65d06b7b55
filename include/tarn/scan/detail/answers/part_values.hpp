#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/scan/detail/answers/part.hpp>

namespace tarn::inline v1::detail {

/// The column that a request names, which may be `_ROW_ID`.
inline Result<Field> requested_column(const TableSchema& table, const std::string& name) {
  if (const Field* field = find_field(table.fields, name)) return *field;
  TARN_TRY(const bool has_row_ids, table.options.boolean("row-tracking.enabled", false));
  if (name != row_id_column || !has_row_ids)
    return invalid("the table has no column ", quote(name));
  return Field{name, types::bigint().with_nullable(false), -1};
}

inline Result<Field> ordered_column(const TableSchema& table, const std::string& name) {
  TARN_TRY(Field field, requested_column(table, name));
  if (field.type.is_scalar()) return field;
  return invalid("column ", quote(name), " is of type ", printable(field.type.to_string()),
                 ", which has no order");
}

/// The branch's own field for a column of the view. Null unless it holds the same values.
inline const Field* field_in(const PlannedBranch& branch, const Field& column) {
  if (is_composite_key(column)) return nullptr;
  const Field* field = find_field(branch.query.view.schema().fields, column.name);
  return field && same_values(field->type, column.type) ? field : nullptr;
}

/// What metadata proves about one column, in the rows of the result that come from one part.
struct PartValues {
  std::uint64_t rows = 0;  ///< Selected.
  std::uint64_t fewest_nulls = 0;
  std::uint64_t most_nulls = 0;
  /// Of the whole group's rows, selected or not, where that is known.
  std::optional<std::uint64_t> stored_nulls{};
  /// Every value that is not NULL lies from one to the other.
  Key low = Key::lowest();
  Key high = Key::highest();
  bool has_bounds_as_values = false;  ///< Some selected row has each of them.

  bool is_all_null() const { return fewest_nulls == rows; }
  bool is_constant() const { return is_all_null() || (most_nulls == 0 && low == high); }
  /// Of a constant part.
  std::optional<Key> value() const { return is_all_null() ? std::nullopt : std::optional(low); }
};

class ValueJudge {
 public:
  explicit ValueJudge(const Field& column) : column_(column) {}

  Result<PartValues> of(const Part& part) {
    if (branch_ != part.branch) enter(*part.branch);
    const std::uint64_t rows = part.rows().count();
    PartValues out{.rows = rows, .most_nulls = rows};
    if (column_.id == -1 && part.group->first_row_id) {
      out.low = Key(part.row_ids().first);
      out.high = Key(part.row_ids().last);
      out.has_bounds_as_values = true;
      out.stored_nulls = 0;
    } else if (partition_index_) {
      TARN_CHECK(add_partition(part, out));
    } else if (field_ && (is_primary_key_ || !part.split->plan.needs_merge)) {
      // A merge may give any other column a value that no file has.
      TARN_CHECK(add_statistics(part, out));
    }
    if (const auto nulls = out.stored_nulls) {
      out.most_nulls = std::min(*nulls, rows);
      out.fewest_nulls = *nulls - std::min(*nulls, part.rows().row_count() - rows);
    }
    if (test_ && !test_->values().matches_null()) out.fewest_nulls = out.most_nulls = 0;
    if (test_ && test_->values().ranges().empty()) out.fewest_nulls = out.most_nulls = rows;
    out.has_bounds_as_values = (out.has_bounds_as_values && part.rows().is_all()) ||
                               (out.low == out.high && out.most_nulls < rows);
    return out;
  }

 private:
  void enter(const PlannedBranch& branch) {
    branch_ = &branch;
    const TableSchema& table = branch.query.view.schema();
    field_ = field_in(branch, column_);
    test_ = required_test(branch.query.setup.filter, column_);
    const auto& keys = table.partition_keys;
    const auto key = std::find(keys.begin(), keys.end(), column_.name);
    partition_index_.reset();
    if (field_ && key != keys.end()) partition_index_ = key - keys.begin();
    is_primary_key_ =
        std::count(table.primary_keys.begin(), table.primary_keys.end(), column_.name) != 0;
  }

  Status add_partition(const Part& part, PartValues& out) const {
    const BinaryRow& partition = part.split->split.partition;
    if (*partition_index_ >= partition.size()) {
      return corrupt("a partition has ", partition.size(),
                     " values, fewer than the table has keys");
    }
    TARN_TRY(const auto value,
             partition.datum(*partition_index_, column_.type).within("partition"));
    out.stored_nulls = value ? 0 : part.rows().row_count();
    if (value) out.low = out.high = Key(*value);
    return {};
  }

  Status add_statistics(const Part& part, PartValues& out) const {
    const DataFileMeta* file = nullptr;
    for (const std::size_t i : part.group->files) {
      const auto& ids = part.split->plan.files[i].field_ids;
      if (std::find(ids.begin(), ids.end(), field_->id) == ids.end()) continue;
      if (file) return {};  // no one file has all of the column
      file = &part.split->split.data_files[i];
    }
    if (!file) {
      out.stored_nulls = part.rows().row_count();
      return {};
    }
    const ScanSetup& setup = branch_->query.setup;
    TARN_TRY(const StoredSchema* schema, setup.schemas.of(*file));
    TARN_TRY(const Field* stored, schema->find_in(*file, field_->id));
    if (!stored || !setup.filter.use_statistics || file->is_dedicated() ||
        !keeps_datums(stored->type, field_->type)) {
      return {};
    }
    const ColumnBounds bounds = bounds_in(*file, schema->fields_of(*file), *stored);
    if (bounds.null_count != bounds.row_count || (!bounds.min && !bounds.max))
      out.stored_nulls = bounds.null_count;
    const auto range = reliable_range(stored->type, bounds);
    if (!range) return {};
    out.low = Key(range->first);
    out.high = Key(stored->type.is_floating() ? float_of(stored->type, NAN) : range->second);
    // Writers shorten text, and nothing says which bounds they left whole.
    out.has_bounds_as_values = !stored->type.holds_bytes() && !stored->type.is_floating() &&
                               range->first == bounds.min && range->second == bounds.max;
    return {};
  }

  const Field& column_;
  const PlannedBranch* branch_ = nullptr;
  const Field* field_ = nullptr;
  const ScanFilter* test_ = nullptr;
  std::optional<std::size_t> partition_index_;
  bool is_primary_key_ = false;
};

}  // namespace tarn::inline v1::detail
