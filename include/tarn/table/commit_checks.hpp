#pragma once

#include <string>
#include <string_view>

#include <tarn/table/committer.hpp>
#include <tarn/table/table.hpp>

// What must hold of a table before anything is built for a commit.

namespace tarn::inline v1 {
namespace detail {

/// Paimon writes no mark of ownership into a table's folder. But these options have a meaning only
/// under a REST catalog, so a schema that sets one belongs to such a catalog.
inline Status check_no_catalog_owns(const Table& table) {
  constexpr std::pair<std::string_view, std::string_view> signs[] = {
      {"metastore", "rest"}, {"query-auth.enabled", "true"}, {"data-token.enabled", "true"}};
  TARN_TRY(const auto schema, table.latest_schema());
  for (const auto& [key, value] : signs) {
    if (!equal_ignoring_case(trim(schema->options.find(key).value_or("")), value)) continue;
    return unsupported("a catalog owns ", quote(table.location()), ", as its option ", key, " = ",
                       value, " shows. Open the table through that catalog to commit to it");
  }
  return {};
}

/// Java writes Iceberg metadata after each of its commits, from that of the snapshot before. Where
/// that is missing it starts afresh, with a new table id and no history. No catalog writes it.
inline Status check_no_iceberg_metadata(const Table& table) {
  constexpr std::string_view key = "metadata.iceberg.storage";
  TARN_TRY(const auto schema, table.latest_schema());
  const std::string_view storage = trim(schema->options.find(key).value_or("disabled"));
  if (equal_ignoring_case(storage, "disabled")) return {};
  return unsupported(
      "option ", key, " is ", quote(storage), ", but tarn writes no Iceberg metadata. ",
      "After a snapshot without it, Paimon would give the Iceberg table a new identity");
}

/// The checks that write nothing. A host's own committer answers for what a commit needs.
inline Status check_commit_rules(const Table& table, const SnapshotCommitter* committer) {
  if (committer) return {};
  TARN_CHECK(check_no_iceberg_metadata(table));
  const TableFolder& folder = folder_of(table);
  if (folder.snapshot_catalog()) return {};
  if (!folder.catalog()) TARN_CHECK(check_no_catalog_owns(table));
  if (table.files().has_atomic_create()) return {};
  return unsupported("the store of ", quote(table.location()), " has no atomic create, ",
                     "so only a catalog that keeps its snapshots can commit to it");
}

}  // namespace detail

/// Refuses a table that cannot safely be committed to, whatever the plan.
inline Status check_can_commit(const Table& table, const SnapshotCommitter* committer = nullptr) {
  const detail::TableFolder& folder = detail::folder_of(table);
  TARN_CHECK(detail::check_commit_rules(table, committer));
  if (committer || folder.snapshot_catalog()) return {};
  TARN_TRY(const auto latest, table.latest_snapshot());
  return table.files().check_can_create(folder.snapshot_path(latest ? latest->id + 1 : 1));
}

}  // namespace tarn::inline v1
