#pragma once

#include <optional>
#include <string>

#include <tarn/table/committer.hpp>
#include <tarn/table/table_schema.hpp>

namespace tarn::inline v1::detail {

/// What a table asks of the catalog that it was opened through. The catalog says which schema and
/// snapshot are the latest, and the folder has the earlier ones. Many threads may call it at once.
class CatalogLink {
 public:
  virtual ~CatalogLink() = default;

  virtual Result<TableSchema> latest_schema(const std::string& branch,
                                            const Context& context) const = 0;
  /// False for an external table, whose snapshots are found and committed in its folder.
  virtual bool keeps_snapshots() const = 0;
  virtual Result<std::optional<Snapshot>> latest_snapshot(const std::string& branch,
                                                          const Context& context) const = 0;
  /// An error means that the call had no effect. Repeating a commit that succeeded gives
  /// `superseded`, as a lost race does.
  virtual Result<CommitOutcome> commit(const std::string& branch, const Snapshot& base,
                                       const Snapshot& next, const Context& context) const = 0;
};

}  // namespace tarn::inline v1::detail
