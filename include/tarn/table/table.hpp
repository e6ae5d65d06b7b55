#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/avro/avro_file.hpp>
#include <tarn/io/file_system.hpp>
#include <tarn/table/detail/table_folder.hpp>
#include <tarn/table/manifest.hpp>
#include <tarn/table/snapshot.hpp>
#include <tarn/table/table_schema.hpp>

namespace tarn::inline v1 {
namespace detail {
struct TableParts;
}

/// A Paimon table's folder, and the catalog that it was opened through, if any. Each call sees the
/// table as it is then, and many threads may use one. It keeps only the schemas that it has read,
/// until the next look at the latest one: a fast-forward gives their ids to others.
class Table {
 public:
  /// Checks that there is a table at `location`. `files` must outlive it. An empty `branch` is
  /// `main`.
  static Result<Table> open(FileSystem& files, std::string location, const Context& context = {},
                            std::string branch = {}) {
    TARN_TRY(auto folder, detail::TableFolder::of(std::move(location), std::move(branch)));
    Table table(files, std::move(folder), context);
    TARN_CHECK(table.latest_schema());
    return table;
  }

  FileSystem& files() const { return *files_; }
  const std::string& location() const { return folder_.location(); }
  const std::string& branch() const { return folder_.branch(); }
  const Context& context() const { return context_; }

  Result<std::shared_ptr<const TableSchema>> schema(std::int64_t id) const {
    if (auto known = folder_.known_schema(id)) return known;
    detail::Fetcher fetcher(*files_, context_);
    return folder_.schema(id, fetcher);
  }

  Result<std::shared_ptr<const TableSchema>> latest_schema() const {
    detail::Fetcher fetcher(*files_, context_);
    folder_.forget_schemas();
    TARN_TRY(detail::SchemaFile latest, folder_.latest_schema(fetcher));
    return std::move(latest.schema);
  }

  /// Every schema, by ascending id, as a `SplitScanner` takes them.
  Result<std::vector<TableSchema>> schemas() const {
    detail::Fetcher fetcher(*files_, context_);
    const detail::TableFolder folder = folder_.frozen();
    TARN_TRY(auto ids, folder.list_ids("schema", fetcher));
    if (folder.catalog()) {
      TARN_TRY(const detail::SchemaFile latest, folder.latest_schema(fetcher));
      std::erase_if(ids, [&](std::int64_t id) { return id >= latest.schema->id; });
      ids.push_back(folder.keep(latest.schema)->id);
    }
    TARN_CHECK(folder.fetch_schemas(ids, fetcher));
    std::vector<TableSchema> all;
    for (const std::int64_t id : ids) {
      TARN_TRY(const auto one, folder.schema(id, fetcher));
      all.push_back(*one);
    }
    return all;
  }

  /// One that has expired gives `ErrorCode::not_found`.
  Result<Snapshot> snapshot(std::int64_t id) const {
    detail::Fetcher fetcher(*files_, context_);
    return folder_.snapshot(id, fetcher);
  }

  /// Ascending. It lists the folder.
  Result<std::vector<std::int64_t>> snapshot_ids() const {
    detail::Fetcher fetcher(*files_, context_);
    return folder_.list_ids("snapshot", fetcher);
  }

  /// Nothing for a table that was never written.
  Result<std::optional<Snapshot>> latest_snapshot() const {
    detail::Fetcher fetcher(*files_, context_);
    return folder_.latest_snapshot(fetcher);
  }

  /// The newest snapshot after `after_id` that `user` committed under `identifier`.
  Result<std::optional<Snapshot>> find_commit(std::string_view user, std::int64_t identifier,
                                              std::int64_t after_id = 0) const {
    TARN_TRY(std::optional<Snapshot> at, latest_snapshot());
    while (at && at->id > after_id) {
      if (at->commit_user == user && at->commit_identifier == identifier) return at;
      TARN_TRY(at, detail::if_found(snapshot(at->id - 1)));
    }
    return std::nullopt;
  }

  /// Global indexes, deletion vectors and whatever else the snapshot's index manifest lists.
  Result<std::vector<IndexEntry>> indexes(const Snapshot& snapshot) const {
    detail::Fetcher fetcher(*files_, context_);
    return folder_.indexes(snapshot, fetcher);
  }

  /// Where the payload of a global index lies.
  std::string index_path(const IndexEntry& entry) const {
    return entry.external_path ? *entry.external_path : location() + "/index/" + entry.file_name;
  }

 private:
  friend struct detail::TableParts;

  Table(FileSystem& files, detail::TableFolder folder, const Context& context)
      : files_(&files), folder_(std::move(folder)), context_(context) {}

  FileSystem* files_;
  detail::TableFolder folder_;
  Context context_;
};

namespace detail {

struct TableParts {
  static Table join(FileSystem& files, TableFolder folder, const Context& context) {
    return {files, std::move(folder), context};
  }
  static const TableFolder& folder(const Table& table) { return table.folder_; }
};

inline const TableFolder& folder_of(const Table& table) { return TableParts::folder(table); }

/// Another branch of the same table. It makes no request.
inline Result<Table> branch_of(const Table& table, std::string branch) {
  if (branch == table.branch()) return table;
  TARN_TRY(auto folder, folder_of(table).at_branch(std::move(branch)));
  return TableParts::join(table.files(), std::move(folder), table.context());
}

/// A file of `manifest/`, of any kind.
inline Result<AvroFile> open_manifest(const Table& table, std::string_view name) {
  const std::string path = folder_of(table).manifest_path(name);
  Fetcher fetcher(table.files(), table.context());
  TARN_TRY(Buffer file, read_whole(path, manifest_size_limit(table.context()), fetcher));
  return AvroFile::of(std::move(file), table.context(), folder_of(table).avro_schemas())
      .within(quote(path));
}

inline Result<std::vector<ManifestMeta>> read_manifest_list(const Table& table,
                                                            std::string_view name) {
  const std::string path = folder_of(table).manifest_path(name);
  Fetcher fetcher(table.files(), table.context());
  return folder_of(table).parse_records(
      read_whole(path, manifest_size_limit(table.context()), fetcher), path,
      manifest_meta_from_avro, table.context());
}

}  // namespace detail
}  // namespace tarn::inline v1
