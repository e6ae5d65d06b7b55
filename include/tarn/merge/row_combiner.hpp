#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <tarn/arrow/array_view.hpp>
#include <tarn/merge/detail/column_rules.hpp>
#include <tarn/merge/record.hpp>

namespace tarn::inline v1 {

/// Where the host holds one record's values.
struct RecordValues {
  const ArrowView* batch = nullptr;  ///< A struct that has passed `RowCombiner::check_batch`.
  std::size_t row = 0;
};

/// One column of a combined row. With neither member, it is NULL.
struct CombinedValue {
  std::optional<std::size_t> record{};  ///< The value is that of this one of the key's records.
  std::optional<Datum> computed{};      ///< It is this, as a sum is.
};

/// Makes a row of a key's records, as `partial-update` or `aggregation` does. It copies no value:
/// it says which record has each. `RecordStream::combiner` makes one, and it has one owner.
class RowCombiner {
 public:
  /// The columns to read from each file: those asked for, and then any that order their sequence
  /// groups.
  const Schema& columns() const { return rules_.columns; }

  /// Whether a batch has `columns()`, in their order.
  Status check_batch(const ArrowView& batch) const {
    if (batch.children().size() != columns().size()) {
      return detail::invalid("the batch must have exactly ", columns().size(), " columns");
    }
    for (std::size_t i = 0; i < columns().size(); ++i) {
      const Field& column = columns()[i];
      TARN_CHECK(batch.children()[i].check_type(column.type).within(quote(column.name)));
    }
    return {};
  }

  /// Returns whether the key has a row. `values` has an element for each of its records.
  Result<bool> combine(const KeyRecords& key, std::span<const RecordValues> values) {
    TARN_ASSERT(!values.empty() && values.size() == key.records.size());
    values_ = values;
    if (!key.needs_engine) {
      copy_record(0);
      return !is_retraction(key.records[0].kind);
    }
    std::fill(row_.begin(), row_.end(), MergeCell());
    for (auto& function : rules_.functions) {
      if (function) function->reset();
    }
    const bool aggregates = rules_.engine == detail::MergeEngine::aggregation;
    bool has_addition = false;
    for (std::size_t i = 0; i < values.size(); ++i) {
      const RecordKind kind = key.records[i].kind;
      is_removed_ = false;
      has_addition |= !is_retraction(kind);
      TARN_CHECK(aggregates            ? aggregate(i, kind)
                 : is_retraction(kind) ? retract(i, kind)
                                       : update(i));
    }
    return !is_removed_ && (aggregates || has_addition);
  }

  /// Of the row that `combine` last made. It lasts until the next call of that.
  CombinedValue value(std::size_t column) const {
    const MergeCell& cell = row_[column];
    return {cell.record, cell.computed ? std::optional(cell.computed->view()) : std::nullopt};
  }

 private:
  friend class RecordStream;
  using MergeCell = detail::MergeCell;

  /// How a record's sequence in a group compares with the row's.
  enum class Age : std::uint8_t { absent, older, current };

  static Result<RowCombiner> create(Schema wanted, const TableSchema& table, const Options& options,
                                    const detail::MergeRules& rules) {
    TARN_TRY(auto chosen, detail::ColumnRules::of(std::move(wanted), table, options, rules));
    return RowCombiner(std::move(chosen));
  }

  explicit RowCombiner(detail::ColumnRules rules)
      : rules_(std::move(rules)), row_(rules_.columns.size()) {}

  MergeCell cell_of(std::size_t record, std::size_t column) const {
    const auto [batch, row] = values_[record];
    const ArrowView& cells = batch->children()[column];
    if (cells.is_null(row)) return {};
    return {record, std::nullopt, columns()[column].type.is_scalar() ? cells.value(row) : Datum()};
  }

  void copy_record(std::size_t record) {
    for (std::size_t i = 0; i < row_.size(); ++i) row_[i] = cell_of(record, i);
  }

  /// The records that follow build on the delete record's own values, as they do in Paimon.
  Status remove(std::size_t record) {
    is_removed_ = true;
    copy_record(record);
    return {};
  }

  Status store(std::size_t column, Result<MergeCell> result) {
    if (!result) return std::move(result).error().within("column " + quote(columns()[column].name));
    row_[column] = *std::move(result);
    return {};
  }

  Status aggregate(std::size_t record, RecordKind kind) {
    if (rules_.removes_on_delete && kind == RecordKind::remove) return remove(record);
    for (std::size_t i = 0; i < row_.size(); ++i) {
      detail::FieldAggregate& function = *rules_.functions[i];
      TARN_CHECK(store(i, is_retraction(kind)
                              ? function.retract(std::move(row_[i]), cell_of(record, i))
                              : function.add(std::move(row_[i]), cell_of(record, i))));
    }
    return {};
  }

  Age age_in(const detail::SequenceGroup& group, std::size_t record) const {
    const auto is_null = [&](std::size_t i) { return cell_of(record, i).is_null(); };
    if (std::all_of(group.order.begin(), group.order.end(), is_null)) return Age::absent;
    const auto rank = [](const MergeCell& cell) {
      return cell.is_null() ? std::nullopt : std::optional(cell.stored);
    };
    for (const std::size_t i : group.order) {
      const auto theirs = rank(cell_of(record, i));
      if (theirs != rank(row_[i])) return theirs < rank(row_[i]) ? Age::older : Age::current;
    }
    return Age::current;
  }

  /// Under `partial-update`, as is `retract`.
  Status update(std::size_t record) {
    for (const std::size_t i : rules_.ungrouped) {
      if (MergeCell cell = cell_of(record, i); !cell.is_null()) row_[i] = std::move(cell);
    }
    for (const detail::SequenceGroup& group : rules_.groups) {
      const Age age = age_in(group, record);
      if (age == Age::absent) continue;
      if (age == Age::current) advance(group, record);
      for (const std::size_t i : group.members) {
        if (auto& function = rules_.functions[i]; !function) {
          if (age == Age::current) row_[i] = cell_of(record, i);
        } else if (age == Age::current) {
          TARN_CHECK(store(i, function->add(std::move(row_[i]), cell_of(record, i))));
        } else {
          TARN_CHECK(store(i, function->add(cell_of(record, i), std::move(row_[i]))));
        }
      }
    }
    return {};
  }

  void advance(const detail::SequenceGroup& group, std::size_t record) {
    for (const std::size_t i : group.order) row_[i] = cell_of(record, i);
  }

  Status retract(std::size_t record, RecordKind kind) {
    if (record == 0) copy_record(record);
    if (rules_.ignores_deletes) return {};
    if (!rules_.table_has_groups) {
      if (!rules_.removes_on_delete) return detail::unexpected_retraction(rules_.engine);
      return kind == RecordKind::remove ? remove(record) : Status();
    }
    for (const detail::SequenceGroup& group : rules_.groups) {
      const Age age = age_in(group, record);
      if (age == Age::absent) continue;
      if (age == Age::current && group.removes_row && kind == RecordKind::remove) {
        return remove(record);
      }
      if (age == Age::current) advance(group, record);
      for (const std::size_t i : group.members) {
        if (const auto& function = rules_.functions[i]) {
          TARN_CHECK(store(i, function->retract(std::move(row_[i]), cell_of(record, i))));
        } else if (age == Age::current) {
          row_[i] = {};
        }
      }
    }
    return {};
  }

  detail::ColumnRules rules_;
  std::span<const RecordValues> values_;
  std::vector<MergeCell> row_;
  bool is_removed_ = false;  // by the latest record
};

}  // namespace tarn::inline v1
