#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/avro/avro_file.hpp>
#include <tarn/io/file_system.hpp>
#include <tarn/table/manifest.hpp>
#include <tarn/table/snapshot.hpp>
#include <tarn/table/table_schema.hpp>

namespace tarn::inline v1 {
namespace detail {

/// The number that `text` is, if it is only digits.
inline std::optional<std::int64_t> parse_id(std::string_view text) {
  std::int64_t id = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), id);
  const bool whole = error == std::errc() && end == text.data() + text.size();
  return whole && id >= 0 && id < INT64_MAX ? std::optional(id) : std::nullopt;
}

/// Makes `not_found` an empty value.
template <class T>
Result<std::optional<T>> if_found(Result<T> result) {
  if (result.ok()) return std::optional<T>(*std::move(result));
  if (result.error().code() == ErrorCode::not_found) return std::nullopt;
  return std::move(result).error();
}

}  // namespace detail

/// A Paimon table's folder. It holds no state but a cache of schemas, which never change, so each
/// call sees the table as it is then. Copies share the cache, and many threads may use one.
class Table {
 public:
  /// Checks that there is a table at `location`. `files` must outlive it. An empty `branch` is
  /// `main`.
  static Result<Table> open(FileSystem& files, std::string location, const Context& context = {},
                            std::string branch = {}) {
    while (location.size() > 1 && location.ends_with('/')) location.pop_back();
    if (branch.empty()) branch = "main";
    if (!detail::is_bare_name(branch))
      return detail::invalid(quote(branch), " cannot name a branch");
    Table table(files, std::move(location), context, std::move(branch));
    TARN_CHECK(table.latest_schema());
    return table;
  }

  FileSystem& files() const { return *files_; }
  const std::string& location() const { return location_; }
  const std::string& branch() const { return branch_; }
  const Context& context() const { return context_; }

  Result<std::shared_ptr<const TableSchema>> schema(std::int64_t id) const {
    {
      const std::lock_guard lock(cache_->mutex);
      if (const auto hit = cache_->schemas.find(id); hit != cache_->schemas.end()) {
        return hit->second;
      }
    }
    const std::string path = detail::concat(branch_path("schema"), "/schema-", id);
    TARN_TRY(const Buffer text, read_small(path));
    TARN_TRY(TableSchema parsed,
             parse_table_schema(as_text(text.bytes), context_.limits).within(quote(path)));
    if (parsed.id != id) return detail::corrupt(quote(path), " holds schema ", parsed.id);
    const std::lock_guard lock(cache_->mutex);
    return cache_->schemas.emplace(id, std::make_shared<const TableSchema>(std::move(parsed)))
        .first->second;
  }

  Result<std::shared_ptr<const TableSchema>> latest_schema() const {
    TARN_TRY(const auto ids, list_ids("schema"));
    if (!ids.empty()) return schema(ids.back());
    return detail::not_found(quote(location_),
                             " is not a Paimon table: ", quote(branch_path("schema")),
                             " has no schema");
  }

  /// One that has expired gives `ErrorCode::not_found`.
  Result<Snapshot> snapshot(std::int64_t id) const {
    const std::string path = snapshot_path(id);
    TARN_TRY(const Buffer text, read_small(path));
    TARN_TRY(Snapshot parsed,
             parse_snapshot(as_text(text.bytes), context_.limits).within(quote(path)));
    if (parsed.id != id) return detail::corrupt(quote(path), " holds snapshot ", parsed.id);
    return parsed;
  }

  /// Ascending. It lists the folder.
  Result<std::vector<std::int64_t>> snapshot_ids() const { return list_ids("snapshot"); }

  /// Nothing for a table that was never written.
  Result<std::optional<Snapshot>> latest_snapshot() const {
    // LATEST is a hint, written after the commit: it may be behind, absent or half written.
    TARN_TRY(const auto hint, detail::if_found(read_small(latest_hint_path())));
    if (const auto id = detail::parse_id(hint ? detail::trim(as_text(hint->bytes)) : "")) {
      TARN_TRY(const auto next, detail::if_found(files_->open(snapshot_path(*id + 1))));
      if (!next) {
        TARN_TRY(auto hinted, detail::if_found(snapshot(*id)));
        if (hinted) return hinted;
      }
    }
    TARN_TRY(const auto ids, snapshot_ids());
    if (ids.empty()) return std::nullopt;
    TARN_TRY(Snapshot latest, snapshot(ids.back()));
    return latest;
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
    std::vector<IndexEntry> entries;
    if (!snapshot.index_manifest) return entries;
    TARN_CHECK(read_manifest(*snapshot.index_manifest, [&](const auto& record) -> Status {
      TARN_TRY(IndexEntry entry, detail::index_entry_from_avro(record));
      entries.push_back(std::move(entry));
      return {};
    }));
    return entries;
  }

  /// Where the payload of a global index lies.
  std::string index_path(const IndexEntry& entry) const {
    return entry.external_path.value_or(location_ + "/index/" + entry.file_name);
  }

  // The rest is for tarn's own use.

  std::string snapshot_path(std::int64_t id) const {
    return detail::concat(branch_path("snapshot"), "/snapshot-", id);
  }
  std::string latest_hint_path() const { return branch_path("snapshot") + "/LATEST"; }
  std::string manifest_path(std::string_view name) const {
    return detail::concat(location_, "/manifest/", name);
  }

  Result<detail::AvroFile> open_manifest(std::string_view name) const {
    const std::string path = manifest_path(name);
    TARN_TRY(const AnySource source, files_->open(path));
    return detail::AvroFile::open(source, context_).within(quote(path));
  }

  Status read_manifest(std::string_view name,
                       const std::function<Status(const detail::AvroValue&)>& visit) const {
    TARN_TRY(const detail::AvroFile file, open_manifest(name));
    return file.for_each(visit).within(quote(manifest_path(name)));
  }

  Result<std::vector<detail::ManifestMeta>> read_manifest_list(std::string_view name) const {
    std::vector<detail::ManifestMeta> manifests;
    TARN_CHECK(read_manifest(name, [&](const auto& record) -> Status {
      TARN_TRY(auto meta, detail::manifest_meta_from_avro(record));
      manifests.push_back(std::move(meta));
      return {};
    }));
    return manifests;
  }

 private:
  struct Cache {
    std::mutex mutex;
    std::map<std::int64_t, std::shared_ptr<const TableSchema>> schemas;
  };

  Table(FileSystem& files, std::string location, const Context& context, std::string branch)
      : files_(&files),
        location_(std::move(location)),
        branch_(std::move(branch)),
        context_(context) {}

  /// Branches have their own schemas and snapshots, and share all else.
  std::string branch_path(std::string_view folder) const {
    return detail::concat(location_, branch_ == "main" ? "" : "/branch/branch-" + branch_, "/",
                          folder);
  }

  /// The numbers of the files `<kind>/<kind>-<number>`, ascending.
  Result<std::vector<std::int64_t>> list_ids(std::string_view kind) const {
    TARN_TRY(const auto names, files_->list(branch_path(kind)));
    const std::string prefix = detail::concat(kind, "-");
    std::vector<std::int64_t> ids;
    for (const std::string_view name : names) {
      if (!name.starts_with(prefix)) continue;
      if (const auto id = detail::parse_id(name.substr(prefix.size()))) ids.push_back(*id);
    }
    std::sort(ids.begin(), ids.end());
    return ids;
  }

  Result<Buffer> read_small(const std::string& path) const {
    TARN_TRY(const AnySource source, files_->open(path));
    if (const std::uint64_t limit = context_.limits.max_metadata_bytes; source.size() > limit) {
      return detail::over_limit("the size of " + quote(path), source.size(), "max_metadata_bytes",
                                limit);
    }
    return read_extent(source, {0, source.size()}, context_);
  }

  FileSystem* files_;
  std::string location_;
  std::string branch_;
  Context context_;
  std::shared_ptr<Cache> cache_ = std::make_shared<Cache>();
};

}  // namespace tarn::inline v1
