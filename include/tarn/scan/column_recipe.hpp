#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <set>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/scan/split_plan.hpp>
#include <tarn/split/split.hpp>
#include <tarn/table/detail/column_source.hpp>
#include <tarn/table/value_recipe.hpp>

namespace tarn::inline v1 {

/// What one data file gives to a column.
struct ColumnSource {
  std::size_t file = 0;  ///< In `Split::data_files` and `SplitPlan::files`.
  /// Positions in the group. They are all of them, unless this is a blob or vector file.
  RowRange rows{};
  std::uint64_t first_position = 0;  ///< Of the first of those rows, in the file.
  ValueRecipe value;

  friend bool operator==(const ColumnSource&, const ColumnSource&) = default;
};

/// Where the values of one column lie in one group of files.
struct ColumnRecipe {
  /// By ascending rows. The column is NULL in a row that none of them has.
  std::vector<ColumnSource> sources{};
  /// Whether the column is a ROW whose members lie in several files, each of which has every row.
  /// A member then comes from the one source that stores it, and is NULL where that source's ROW
  /// is. The ROW itself is NULL only where it is in every source.
  bool merges_members = false;

  friend bool operator==(const ColumnRecipe&, const ColumnRecipe&) = default;
};

/// Gives the schema with an id, as `Table::schema` does.
using SchemaLookup = std::function<Result<std::shared_ptr<const TableSchema>>(std::int64_t id)>;

namespace detail {

class RecipeMaker {
 public:
  RecipeMaker(const Split& split, const SplitPlan& plan, const GroupPlan& group)
      : split_(split), plan_(plan), group_(group), files_(group.files) {
    std::sort(files_.begin(), files_.end());  // ties go to the file that is listed first
  }

  Status load(const SchemaLookup& lookup) {
    for (std::size_t i = 0; i < files_.size(); ++i) {
      TARN_TRY(schemas_.emplace_back(), lookup(file(i).schema_id));
      list_columns(i);
    }
    return {};
  }

  Result<ColumnRecipe> make(const Field& column) const {
    FilePlaces places;
    bool is_stored = false;
    for (std::size_t i = 0; i < files_.size(); ++i) {
      const auto held = columns_[i].find(column.id);
      if (held == columns_[i].end()) continue;
      is_stored = true;
      if (held->second.is_planned) places.push_back(i);
    }
    ColumnRecipe recipe;
    if (!is_stored || group_.rows.row_count() == 0) return recipe;
    if (places.empty()) return invalid("it is not among those that the query was planned for");
    recipe.merges_members = choose_sources(
        places, column.id, [&](std::size_t i) { return WrittenFile{file(i), *schemas_[i]}; });
    TARN_TRY(recipe.sources, sources_of(column, places, recipe.merges_members));
    if (recipe.merges_members) TARN_CHECK(share_members(column, recipe.sources));
    return recipe;
  }

 private:
  struct HeldColumn {
    const Field* field;  ///< In the file's schema.
    bool is_planned = false;
  };

  const DataFileMeta& file(std::size_t i) const { return split_.data_files[files_[i]]; }

  /// Finds the columns that have a `place_of` in a file all at once, since asking for each would
  /// take time in the square of their number.
  void list_columns(std::size_t i) {
    const TableSchema& schema = *schemas_[i];
    const auto& written = file(i).write_cols;
    std::set<std::string_view> names;
    if (written) names.insert(written->begin(), written->end());
    const bool has_paths = written && writes_members(schema);
    auto& held = columns_.emplace_back();
    for (const Field& field : schema.fields) {
      const bool is_whole = written ? names.contains(field.name) : is_implied(schema, field);
      if (is_whole ||
          (has_paths && field.type.kind() == TypeKind::row && place_of(schema, file(i), field))) {
        held.emplace(field.id, HeldColumn{&field});
      }
    }
    for (const std::int32_t id : plan_.files[files_[i]].field_ids) {
      if (const auto found = held.find(id); found != held.end()) found->second.is_planned = true;
    }
  }

  Result<std::vector<ColumnSource>> sources_of(const Field& column, const FilePlaces& places,
                                               bool overlap) const {
    std::vector<ColumnSource> sources;
    RangeList open{{0, group_.rows.row_count() - 1}};
    for (const std::size_t i : places) {
      if (file(i).row_count == 0) continue;
      const std::uint64_t start =
          file(i).first_row_id.value_or(0) - group_.first_row_id.value_or(0);
      const RowRange held{start, start + file(i).row_count - 1};
      for (const RowRange rows : ranges_within(open, held)) {
        const Field stored =
            as_written(*schemas_[i], file(i), *columns_[i].find(column.id)->second.field);
        TARN_TRY(ValueRecipe value, value_recipe(stored, column));
        sources.push_back({files_[i], rows, rows.first - start, std::move(value)});
      }
      if (!overlap) open = ranges_without(open, {held});
    }
    if (!overlap) {
      std::sort(sources.begin(), sources.end(),
                [](const auto& a, const auto& b) { return a.rows.first < b.rows.first; });
    }
    return sources;
  }

  /// Leaves each member to the first source that has it.
  static Status share_members(const Field& column, std::vector<ColumnSource>& sources) {
    if (column.type.kind() != TypeKind::row) {
      return unsupported("its members lie in several files, but it is no longer a ROW");
    }
    std::set<std::int32_t> taken;
    for (ColumnSource& source : sources) {
      for (ValueRecipe& member : source.value.children) {
        if (member.stored && !taken.insert(member.field.id).second) {
          TARN_CHECK(check_replaced(member, taken));
          member = {member.field};
        }
        add_stored_ids(member, taken);
      }
    }
    return {};
  }

  static void add_stored_ids(const ValueRecipe& value, std::set<std::int32_t>& ids) {
    if (!value.stored) return;
    ids.insert(value.field.id);
    if (value.field.type.kind() != TypeKind::row) return;
    for (const ValueRecipe& member : value.children) add_stored_ids(member, ids);
  }

  /// Paimon merges one level of members, and fails a read that would need more.
  static Status check_replaced(const ValueRecipe& member, const std::set<std::int32_t>& taken) {
    std::set<std::int32_t> ids;
    add_stored_ids(member, ids);
    if (std::includes(taken.begin(), taken.end(), ids.begin(), ids.end())) return {};
    return unsupported("its member ", quote(member.field.name),
                       " lies partly in each of two files");
  }

  const Split& split_;
  const SplitPlan& plan_;
  const GroupPlan& group_;
  std::vector<std::size_t> files_;
  std::vector<std::shared_ptr<const TableSchema>> schemas_;
  std::vector<std::map<std::int32_t, HeldColumn>> columns_;  // of each file, by id
};

}  // namespace detail

/// A recipe for each of `columns`, in `group`, which is one of `plan.groups`. The columns are
/// fields of the schema that the plan was made for, and among its `Query::columns` if it had any. A
/// ROW may be cut down to the members that are wanted.
inline Result<std::vector<ColumnRecipe>> column_recipes(std::span<const Field> columns,
                                                        const Split& split, const SplitPlan& plan,
                                                        const GroupPlan& group,
                                                        const SchemaLookup& schemas) {
  detail::RecipeMaker maker(split, plan, group);
  TARN_CHECK(maker.load(schemas));
  std::vector<ColumnRecipe> recipes;
  for (const Field& column : columns) {
    auto recipe = maker.make(column);
    if (!recipe) return std::move(recipe).error().within("column " + quote(column.name));
    recipes.push_back(*std::move(recipe));
  }
  return recipes;
}

}  // namespace tarn::inline v1
