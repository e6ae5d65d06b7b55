#pragma once

#include <string>
#include <utility>

#include <tarn/table/detail/read_choice.hpp>
#include <tarn/table/table.hpp>

namespace tarn::inline v1 {

/// The table at the branch that the option `branch` names: in `overrides`, or else in the schema of
/// `main`. This is the branch that Paimon would commit to.
inline Result<Table> open_branch(const Table& table, const Options& overrides) {
  TARN_TRY(Table named,
           detail::branch_of(table, detail::chosen_branch({}, overrides, table.branch())));
  TARN_TRY(const auto schema, named.latest_schema());
  TARN_TRY(Table stored, detail::branch_of(named, detail::chosen_branch(schema->options, overrides,
                                                                        named.branch())));
  if (stored.branch() != named.branch()) TARN_CHECK(stored.latest_schema());
  return stored;
}

/// As `Table::open`, at that branch.
inline Result<Table> open_branch(FileSystem& files, const std::string& location,
                                 const Options& overrides, const Context& context = {}) {
  TARN_TRY(auto folder, detail::TableFolder::of(location, {}));
  return open_branch(detail::TableParts::join(files, std::move(folder), context), overrides);
}

/// Refuses overrides that name a snapshot, or another branch than the table's. `maintain` does this
/// itself; a host that plans maintenance step by step should do it first.
inline Status check_maintenance_overrides(const Table& table, const Options& overrides) {
  TARN_TRY(const auto schema, table.latest_schema());
  return detail::check_maintenance_choice(schema->options, overrides, table.branch());
}

}  // namespace tarn::inline v1
