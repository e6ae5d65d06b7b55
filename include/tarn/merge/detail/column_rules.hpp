#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/merge/detail/aggregate.hpp>
#include <tarn/merge/detail/rules.hpp>

namespace tarn::inline v1::detail {

/// Columns that change together, from a record whose `order` columns are not below the row's. Both
/// lists are places in `ColumnRules::columns`.
struct SequenceGroup {
  std::vector<std::size_t> order{};
  std::vector<std::size_t> members{};
  bool removes_row = false;  ///< Whether a delete record that is not out of date removes the row.
};

/// What the options of `partial-update` or `aggregation` say about some columns.
class ColumnRules {
 public:
  static Result<ColumnRules> of(Schema wanted, const TableSchema& table, const Options& options,
                                const MergeRules& rules) {
    if (rules.selects_rows()) {
      return invalid("the merge engine ", quoted_name(rules.engine), " combines no records");
    }
    ColumnRules out;
    out.columns = std::move(wanted);
    out.engine = rules.engine;
    out.ignores_deletes = rules.ignores_deletes;
    const bool aggregates = rules.engine == MergeEngine::aggregation;
    TARN_TRY(out.removes_on_delete,
             options.boolean(aggregates ? "aggregation.remove-record-on-delete"
                                        : "partial-update.remove-record-on-delete",
                             false));
    if (!aggregates) TARN_CHECK(out.add_groups(table, options));
    out.functions.resize(out.columns.size());
    TARN_CHECK(aggregates ? out.choose_aggregates(table, options, rules)
                          : out.choose_group_aggregates(table, options));
    return out;
  }

  Schema columns;  ///< Those wanted, and then the others that order their groups.
  MergeEngine engine = MergeEngine::aggregation;
  bool ignores_deletes = false;
  bool removes_on_delete = false;
  bool table_has_groups = false;
  std::vector<SequenceGroup> groups;  ///< Those that bear on the wanted columns.
  std::vector<std::size_t> ungrouped;
  std::vector<std::optional<FieldAggregate>> functions;  ///< Of each column.

 private:
  std::optional<std::size_t> place_of(const Field& field) const {
    const Field* found = find_field(columns, field.name);
    return found ? std::optional(static_cast<std::size_t>(found - columns.data())) : std::nullopt;
  }

  Status add_groups(const TableSchema& table, const Options& options) {
    constexpr std::string_view prefix = "fields.";
    constexpr std::string_view suffix = ".sequence-group";
    constexpr std::string_view removal = "partial-update.remove-record-on-sequence-group";
    TARN_TRY(const Schema removing,
             columns_in_option(table.fields, removal, options.find(removal).value_or("")));
    std::set<std::string> grouped;
    for (const auto& [key, value] : options.entries()) {
      if (!key.starts_with(prefix)) continue;
      std::string_view names = std::string_view(key).substr(prefix.size());
      if (!names.ends_with(suffix)) continue;
      names.remove_suffix(suffix.size());
      TARN_TRY(const Schema order, columns_in_option(table.fields, key, names));
      TARN_TRY(Schema members, columns_in_option(table.fields, key, value));
      std::erase_if(members, [&](const Field& field) { return find_field(order, field.name); });
      for (const Schema* fields : {&order, &std::as_const(members)}) {
        for (const Field& field : *fields) {
          if (grouped.insert(field.name).second) continue;
          return unsupported("the column ", quote(field.name), " is in two sequence groups");
        }
      }
      table_has_groups = true;
      TARN_CHECK(add_group(order, members, removing));
    }
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (!grouped.contains(columns[i].name)) ungrouped.push_back(i);
    }
    return {};
  }

  Status add_group(const Schema& order, const Schema& members, const Schema& removing) {
    SequenceGroup group;
    for (const Field& field : members) {
      if (const auto place = place_of(field)) group.members.push_back(*place);
    }
    bool is_wanted = !group.members.empty();
    for (const Field& field : order) {
      group.removes_row |= find_field(removing, field.name) != nullptr;
      is_wanted |= group.removes_row || place_of(field);
    }
    if (!is_wanted) return {};
    TARN_CHECK(check_comparable(order));
    for (const Field& field : order) {
      if (!place_of(field)) columns.push_back(field);
      group.order.push_back(*place_of(field));
    }
    groups.push_back(std::move(group));
    return {};
  }

  static std::optional<std::string_view> named_function(const Field& column,
                                                        const Options& options) {
    const auto own = options.find("fields." + column.name + ".aggregate-function");
    return own ? own : options.find("fields.default-aggregate-function");
  }

  static bool is_key(const TableSchema& table, const Field& column) {
    return std::count(table.primary_keys.begin(), table.primary_keys.end(), column.name) != 0;
  }

  Status choose_aggregates(const TableSchema& table, const Options& options,
                           const MergeRules& rules) {
    for (std::size_t i = 0; i < columns.size(); ++i) {
      std::string_view name = named_function(columns[i], options).value_or("last_non_null_value");
      if (is_key(table, columns[i])) name = "primary-key";
      if (find_field(rules.sequence_fields, columns[i].name)) name = "last_value";
      TARN_TRY(functions[i], FieldAggregate::create(name, columns[i], options));
    }
    return {};
  }

  Status choose_group_aggregates(const TableSchema& table, const Options& options) {
    for (const SequenceGroup& group : groups) {
      for (const std::size_t i : group.members) {
        const auto name = named_function(columns[i], options);
        if (!name) continue;
        TARN_TRY(functions[i], FieldAggregate::create(*name, columns[i], options));
      }
    }
    for (const std::size_t i : ungrouped) {
      const auto name = named_function(columns[i], options);
      if (!name || name == "last_non_null_value" || is_key(table, columns[i])) continue;
      return invalid("the column ", quote(columns[i].name), " has the aggregate function ",
                     quote(*name), ", for which 'partial-update' needs a sequence group");
    }
    return {};
  }
};

}  // namespace tarn::inline v1::detail
