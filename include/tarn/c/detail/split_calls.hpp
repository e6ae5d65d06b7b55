#pragma once

#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/c/detail/host_file_system.hpp>
#include <tarn/c/detail/table_handles.hpp>
#include <tarn/merge/split_merger.hpp>
#include <tarn/scan/column_recipe.hpp>

namespace tarn::inline v1::detail {

/// Gives recipes their C form, and owns what those point to.
class RecipeStore {
 public:
  tarn_string add(std::string text) { return to_c_string(texts_.emplace_back(std::move(text))); }

  tarn_value_recipe add(const ValueRecipe& value) {
    static_assert(static_cast<int>(Cast::print) == TARN_CAST_PRINT);
    return {.name = add(value.field.name),
            .type = add(value.field.type.to_string()),
            .stored_name = value.stored ? add(value.stored->name) : tarn_string{},
            .stored_type = value.stored ? add(value.stored->type.to_string()) : tarn_string{},
            .field_id = value.field.id,
            .cast = static_cast<tarn_cast>(value.cast),
            .is_verbatim = value.is_verbatim(),
            .children = add(value.children),
            .child_count = value.children.size()};
  }

  const tarn_value_recipe* add(const std::vector<ValueRecipe>& values) {
    if (values.empty()) return nullptr;
    std::vector<tarn_value_recipe>& list = values_.emplace_back();
    for (const ValueRecipe& value : values) list.push_back(add(value));
    return list.data();
  }

  tarn_column_recipe add(const Field& column, const ColumnRecipe& recipe) {
    std::vector<tarn_column_source>& list = sources_.emplace_back();
    for (const ColumnSource& source : recipe.sources) {
      list.push_back({source.file,
                      {source.rows.first, source.rows.last},
                      source.first_position,
                      add(source.value)});
    }
    return {add(column.name), list.data(), list.size(), recipe.merges_members};
  }

 private:
  std::list<std::string> texts_;
  std::list<std::vector<tarn_value_recipe>> values_;
  std::list<std::vector<tarn_column_source>> sources_;
};

/// Every `tarn_group` that a host has is one of these.
struct OwnedGroup : tarn_group {
  OwnedGroup(const tarn_split& split, const GroupPlan& group)
      : tarn_group{}, selection{split.query, group.rows} {}

  tarn_selection selection;
  RecipeStore store;
  std::vector<tarn_column_recipe> recipes;
};

inline Result<std::unique_ptr<OwnedGroup>> describe_group(const tarn_split& split,
                                                          const GroupPlan& group) {
  const BoundQuery& query = *split.query;
  const SplitPlan& plan = split.scan.plan;
  const Table& branch = query.table.view.table_of(split.plan.split);
  Fetcher fetcher(branch.files(), query.context);
  const SchemaLookup schemas = [&](std::int64_t id) {
    return folder_of(branch).schema(id, fetcher);
  };
  TARN_TRY(const auto recipes,
           column_recipes(query.columns, split.plan.split, plan, group, schemas));
  auto out = std::make_unique<OwnedGroup>(split, group);
  for (std::size_t i = 0; i < recipes.size(); ++i)
    out->recipes.push_back(out->store.add(query.columns[i], recipes[i]));
  out->rows = &out->selection;
  out->row_count = group.rows.row_count();
  out->first_row_id = group.first_row_id ? static_cast<std::int64_t>(*group.first_row_id) : -1;
  for (const std::size_t file : group.files) out->needs_filter |= plan.files[file].needs_filter;
  out->columns = out->recipes.data();
  out->column_count = out->recipes.size();
  return out;
}

class CallbackKeyReader final : public KeyReader {
 public:
  explicit CallbackKeyReader(tarn_key_reader callbacks) : callbacks_(callbacks) {}

  Status read(const KeyRead& wanted, ArrowArrayStream* out) override {
    TARN_CHECK(check_c_path(wanted.path));
    RecipeStore store;
    const tarn_key_read request{
        to_c_string(wanted.path),  wanted.file_size,
        wanted.file_row_count,     {wanted.positions.first, wanted.positions.last},
        store.add(wanted.columns), wanted.columns.size()};
    const int code = callbacks_.read(callbacks_.host, &request, out);
    if (code == 0) return {};
    return Error(ErrorCode::io,
                 concat("the host cannot read the keys of ", quote(wanted.path), ": code ", code),
                 code);
  }

 private:
  tarn_key_reader callbacks_;
};

}  // namespace tarn::inline v1::detail

// NOLINTBEGIN(misc-definitions-in-headers): one file includes this

const tarn_plan* tarn_split_plan(const tarn_split* split) { return split ? &split->plan : nullptr; }

const tarn_scan* tarn_split_scan(const tarn_split* split) { return split ? &split->scan : nullptr; }

size_t tarn_split_group_count(const tarn_split* split) {
  return split ? split->scan.plan.groups.size() : 0;
}

void tarn_split_free(tarn_split* split) { delete split; }

tarn_error* tarn_split_group(const tarn_split* split, size_t group, tarn_group** out) {
  using namespace tarn::detail;
  return guarded([&]() -> tarn::Status {
    TARN_CHECK(require(out, "out"));
    *out = nullptr;
    TARN_CHECK(require(split, "split"));
    const tarn::SplitPlan& plan = split->scan.plan;
    if (plan.needs_merge) return invalid("the split must first go through `tarn_split_merge`");
    if (group >= plan.groups.size())
      return invalid("there is no group ", group, " among ", plan.groups.size());
    TARN_TRY(auto described, describe_group(*split, plan.groups[group]));
    *out = described.release();
    return {};
  });
}

void tarn_group_free(tarn_group* group) { delete static_cast<tarn::detail::OwnedGroup*>(group); }

bool tarn_split_needs_merge(const tarn_split* split) {
  return split && split->scan.plan.needs_merge;
}

tarn_error* tarn_split_merge(const tarn_split* split, const tarn_key_reader* reader,
                             tarn_split** out) {
  using namespace tarn::detail;
  return make_handle(out, [&]() -> tarn::Result<tarn_split> {
    TARN_CHECK(require(split, "split"));
    if (!reader || !reader->read) return invalid("the key reader or its `read` is null");
    if (!split->scan.plan.needs_merge) return *split;
    const BoundQuery& query = *split->query;
    TARN_TRY(const auto merger,
             tarn::SplitMerger::create(query.table.view, query.query, query.context));
    CallbackKeyReader keys(*reader);
    TARN_TRY(tarn::SplitPlan survivors,
             merger.survivors(split->plan.split, split->scan.plan, keys, query.context));
    return tarn_split{split->query, split->plan, scan_handle(std::move(survivors), split->query)};
  });
}

// NOLINTEND(misc-definitions-in-headers)
