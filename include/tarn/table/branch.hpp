#pragma once

#include <string>
#include <utility>

#include <tarn/table/detail/read_choice.hpp>
#include <tarn/table/table.hpp>

namespace tarn::inline v1 {

/// As `Table::open`, at the branch that the option `branch` names: in `overrides`, or else in the
/// schema of `main`. This is the branch that Paimon would commit to.
inline Result<Table> open_branch(FileSystem& files, const std::string& location,
                                 const Options& overrides, const Context& context = {}) {
  TARN_TRY(auto folder,
           detail::TableFolder::of(location, detail::chosen_branch({}, overrides, "main")));
  Table table = detail::TableParts::join(files, std::move(folder), context);
  TARN_TRY(const auto schema, table.latest_schema());
  std::string branch = detail::chosen_branch(schema->options, overrides, table.branch());
  if (branch == table.branch()) return table;
  return Table::open(files, location, context, std::move(branch));
}

/// Refuses overrides that name a snapshot, or another branch than the table's. `maintain` does this
/// itself; a host that plans maintenance step by step should do it first.
inline Status check_maintenance_overrides(const Table& table, const Options& overrides) {
  TARN_TRY(const auto schema, table.latest_schema());
  return detail::check_maintenance_choice(schema->options, overrides, table.branch());
}

}  // namespace tarn::inline v1
