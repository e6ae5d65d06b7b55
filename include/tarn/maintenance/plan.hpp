#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/maintenance/detail/column_planner.hpp>
#include <tarn/maintenance/detail/notes.hpp>
#include <tarn/maintenance/maintenance_plan.hpp>
#include <tarn/table/detail/renamed_columns.hpp>
#include <tarn/table/detail/snapshot_swap.hpp>

// The first step of maintenance: what to build and what to retire.

namespace tarn::inline v1 {

namespace detail {

inline Status check_indexable(const TableSchema& schema) {
  if (!schema.primary_keys.empty()) {
    return unsupported("global indexes cannot be maintained on a table with a primary key");
  }
  const std::string_view kind = trim(schema.options.find("type").value_or("table"));
  if (!equal_ignoring_case(kind, "table") && !equal_ignoring_case(kind, "materialized-table")) {
    return unsupported("global indexes cannot be maintained where the option type is ",
                       quote(kind));
  }
  TARN_TRY(const bool tracks_rows, schema.options.boolean("row-tracking.enabled", false));
  if (!tracks_rows) return unsupported("global indexes need row-tracking.enabled = true");
  TARN_TRY(const std::int64_t buckets, schema.options.integer("bucket", -1));
  if (buckets != -1) return unsupported("global indexes need bucket = -1, not ", buckets);
  return {};
}

inline Result<const IndexFamily*> validate_index(const TableSchema& schema,
                                                 const IndexDefinition& definition,
                                                 const IndexFamilies& families) {
  TARN_CHECK(check_indexable(schema));
  TARN_TRY(const IndexFamily* family, family_for(families, definition));
  const std::string subject =
      concat("the ", printable(definition.type), " index of ", describe_key(definition.key()));
  TARN_CHECK(shard_width(definition).within(subject));
  TARN_CHECK(CoalescingRule::of(definition.options).within(subject));
  TARN_CHECK(external_path_of(definition.options).within(subject));
  TARN_CHECK(payload_check_of(definition.options).within(subject));
  TARN_CHECK(family->validate(definition, schema).within(subject));
  return family;
}

inline MaintenancePlan empty_plan(const TableView& view) {
  if (!view.snapshot()) return {.schema_id = view.schema().id};
  return {.snapshot_id = view.snapshot()->id,
          .schema_id = view.schema().id,
          .base_fingerprint = fingerprint_of(*view.snapshot(), view.schema())};
}

/// A commit writes Avro, and Java reads every manifest in the format that the option names.
inline Status check_manifest_format(const TableView& view) {
  const auto format = view.schema().options.find("manifest.format").value_or("avro");
  if (equal_ignoring_case(format, "avro") && ViewParts::state(view).has_avro_manifests) return {};
  return unsupported("tarn cannot commit to a table whose manifest.format is not avro");
}

/// The key that turns automatic maintenance off, if one does.
inline Result<std::optional<std::string_view>> write_only_key(const Options& options) {
  const std::string_view key = options.find("write-only") ? "write-only" : "write.compaction-skip";
  TARN_TRY(const bool is_on, options.boolean(key, false));
  return is_on ? std::optional(key) : std::nullopt;
}

inline Result<std::vector<IndexDefinition>> validate_all(const TableSchema& schema,
                                                         const IndexFamilies& families,
                                                         const Options& overrides) {
  TARN_TRY(const auto skipped_by, write_only_key(overlaid(schema.options, overrides)));
  if (skipped_by) return std::vector<IndexDefinition>();
  TARN_TRY(auto definitions, declared_indexes(schema, overrides));
  for (const IndexDefinition& definition : definitions) {
    TARN_CHECK(validate_index(schema, definition, families));
  }
  return definitions;
}

struct Declarations {
  std::vector<IndexDefinition> definitions;
  Notes notes;  ///< If there is no definition, they say why.
};

/// `schema` is one of the table's.
inline Result<Declarations> declarations_of(const Table& table, const TableSchema& schema,
                                            const IndexFamilies& families,
                                            const Options& overrides) {
  const Options all = overlaid(schema.options, overrides);
  TARN_TRY(const auto skipped_by, write_only_key(all));
  if (skipped_by) {
    return Declarations{{}, {concat("no index is maintained, because ", *skipped_by, " is true")}};
  }
  TARN_TRY(FollowedSchema followed, follow_renames(table, schema, overrides));
  TARN_TRY(auto definitions, validate_all(followed.schema, families, overrides));
  if (definitions.empty()) {
    std::set<std::string_view> keys;
    for (const auto& [key, value] : all.entries()) keys.insert(key);
    note_spelling(keys, schema, followed.notes);
    followed.notes.emplace_back(
        "no index is declared. An option such as global-index.btree.index-columns=COLUMN declares "
        "one");
  }
  return Declarations{std::move(definitions), std::move(followed.notes)};
}

inline Result<MaintenancePlan> plan_definitions(const TableView& view,
                                                std::span<const IndexDefinition> definitions,
                                                const IndexFamilies& families,
                                                PayloadChecker& checker) {
  MaintenancePlan plan = empty_plan(view);
  std::set<std::pair<std::vector<std::int32_t>, std::string_view>> planned;
  for (const IndexDefinition& definition : definitions) {
    const Field key = definition.key();
    if (key_with_ids(view.schema().fields, field_ids_of(key)) != key)
      return invalid(describe_key(key), " is not as defined in schema ", view.schema().id);
    if (!planned.emplace(field_ids_of(key), family_name(definition.type)).second)
      return invalid(describe_key(key), " has two definitions in one family");
    TARN_TRY(const IndexFamily* family, validate_index(view.schema(), definition, families));
    TARN_CHECK(ColumnPlanner(view, definition, plan).run(*family, checker));
  }
  if (!plan.empty()) TARN_CHECK(check_manifest_format(view));
  if (definitions.empty()) return plan;
  std::set<std::string_view> keys;
  for (const IndexDefinition& definition : definitions) {
    for (const auto& [key, value] : definition.options.entries()) keys.insert(key);
  }
  note_spelling(keys, view.schema(), plan.notes);
  note_first_indexes(view, plan);
  for (const TableBucket& bucket : view.buckets()) {
    for (const DataFileMeta& file : bucket.files) {
      if (!file.first_row_id) plan.rows_without_ids += file.row_count;
    }
  }
  return plan;
}

inline Result<MaintenancePlan> plan_declared(const TableView& view, const IndexFamilies& families,
                                             const Options& overrides, PayloadChecker& checker) {
  TARN_TRY(const auto declared, declarations_of(view.table(), view.schema(), families, overrides));
  TARN_TRY(MaintenancePlan plan, plan_definitions(view, declared.definitions, families, checker));
  plan.notes.insert(plan.notes.begin(), declared.notes.begin(), declared.notes.end());
  return plan;
}

/// Without families, tarn cannot tell a slip from a type of the host's own.
inline Status check_type_to_drop(const TableView& view, std::string_view type,
                                 const IndexFamilies& families) {
  const auto builds = [&](const auto& family) { return family->builds(type); };
  const auto has_type = [&](const IndexEntry& entry) { return entry.type == type; };
  if (families.empty() || std::any_of(families.begin(), families.end(), builds) ||
      std::any_of(view.indexes().begin(), view.indexes().end(), has_type) ||
      std::count(std::begin(paimon_index_types), std::end(paimon_index_types), type) != 0) {
    return {};
  }
  const auto meant = closest_name(trim(type), paimon_index_types, 2);
  return invalid(quote(type), " is not a type of global index. ",
                 meant ? "Did you mean " + quote(*meant) + "?"
                       : "The usual ones are btree, bitmap, multivalue, vector and full-text");
}

}  // namespace detail

/// The indexes that maintenance would keep up, each checked. Call it before committing data, so
/// that a bad declaration fails the write rather than the index. Under `write-only=true` there are
/// none, and nothing is checked.
inline Result<std::vector<IndexDefinition>> validate_declarations(const TableSchema& schema,
                                                                  const IndexFamilies& families,
                                                                  const Options& overrides = {}) {
  return detail::validate_all(schema, families, overrides);
}

/// As above, for the table's latest schema. Its earlier schemas let a declaration follow a column
/// that was renamed, and pass over one that was dropped, as maintenance does.
inline Result<std::vector<IndexDefinition>> validate_declarations(const Table& table,
                                                                  const IndexFamilies& families,
                                                                  const Options& overrides = {}) {
  TARN_TRY(const auto schema, table.latest_schema());
  TARN_TRY(auto declared, detail::declarations_of(table, *schema, families, overrides));
  return std::move(declared.definitions);
}

/// What makes `definitions`, which must be of the view's schema, cover every row with sound
/// payloads. Entries of other columns and other families are left alone.
inline Result<MaintenancePlan> plan_indexes(const TableView& view,
                                            std::span<const IndexDefinition> definitions,
                                            const IndexFamilies& families) {
  detail::PayloadChecker checker(view);
  return detail::plan_definitions(view, definitions, families, checker);
}

/// As `plan_indexes`, for the indexes that are declared. This is what `maintain` does.
inline Result<MaintenancePlan> plan_maintenance(const TableView& view,
                                                const IndexFamilies& families,
                                                const Options& overrides = {}) {
  detail::PayloadChecker checker(view);
  return detail::plan_declared(view, families, overrides, checker);
}

/// Retires the indexes of `type`, or of every algorithm if that is `vector`, on exactly `column`,
/// which may list the columns of a composite key as in `define_index`.
/// Given the host's `families`, it refuses a type that they, Paimon and the table do not know.
inline Result<MaintenancePlan> plan_drop(const TableView& view, std::string_view column,
                                         std::string_view type,
                                         const IndexFamilies& families = {}) {
  TARN_CHECK(detail::check_indexable(view.schema()));
  TARN_CHECK(detail::check_type_to_drop(view, type, families));
  TARN_TRY(const Field key, find_key(view.schema().fields, column));
  MaintenancePlan plan = detail::empty_plan(view);
  for (const IndexEntry& entry : view.indexes()) {
    if (!detail::has_key(entry, key)) continue;
    if (entry.type == type || detail::family_name(entry.type) == type)
      plan.retired.push_back(entry);
  }
  if (plan.empty()) {
    plan.notes.push_back(detail::concat(detail::describe_key(key), " has no index of type ",
                                        quote(type), " to drop"));
  }
  if (!plan.empty()) TARN_CHECK(detail::check_manifest_format(view));
  return plan;
}

}  // namespace tarn::inline v1
