#pragma once

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/io/detail/fetcher.hpp>
#include <tarn/table/detail/catalog_link.hpp>
#include <tarn/table/detail/manifest_file.hpp>
#include <tarn/table/manifest.hpp>
#include <tarn/table/snapshot.hpp>
#include <tarn/table/table_schema.hpp>

// Where a table's small files lie, and how to read them through a query's fetcher.

namespace tarn::inline v1::detail {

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

inline SizeLimit text_size_limit(const Context& context) {
  return {context.limits.max_metadata_bytes, "max_metadata_bytes"};
}
inline SizeLimit manifest_size_limit(const Context& context) {
  return {context.limits.max_payload_bytes, "max_payload_bytes"};
}

inline Result<Buffer> read_whole(std::string path, SizeLimit limit, Fetcher& fetcher) {
  const WholeFile file{{std::move(path)}, limit};
  TARN_TRY(auto contents, fetcher.read_whole({&file, 1}));
  return std::move(contents[0]);
}

struct SchemaFile {
  std::shared_ptr<const TableSchema> schema;
  std::string text;  ///< With its time of writing, it tells one history from another.
                     ///< A schema from a catalog has none.
};

/// One branch of a table. Copies share the schemas that have been read.
class TableFolder {
 public:
  static Result<TableFolder> of(std::string location, std::string branch,
                                std::shared_ptr<const CatalogLink> catalog = nullptr) {
    while (location.size() > 1 && location.ends_with('/')) location.pop_back();
    if (branch.empty()) branch = "main";
    if (!is_bare_name(branch)) return invalid(quote(branch), " cannot name a branch");
    return TableFolder(std::move(location), std::move(branch), std::move(catalog));
  }

  Result<TableFolder> at_branch(std::string name) const {
    return of(location_, std::move(name), catalog_);
  }

  /// A copy for one moment of the table. It starts with no schema, and never forgets one.
  TableFolder frozen() const {
    TableFolder copy(location_, branch_, catalog_);
    copy.schemas_->is_frozen = true;
    copy.avro_schemas_ = avro_schemas_;
    return copy;
  }

  const std::string& location() const { return location_; }
  const std::string& branch() const { return branch_; }
  /// Null for a table that was opened by its folder.
  const CatalogLink* catalog() const { return catalog_.get(); }
  /// Null unless a catalog says which snapshot is the latest, and commits the next.
  const CatalogLink* snapshot_catalog() const {
    return catalog_ && catalog_->keeps_snapshots() ? catalog_.get() : nullptr;
  }

  std::string schema_path(std::int64_t id) const {
    return concat(branch_path("schema"), "/schema-", id);
  }
  std::string snapshot_path(std::int64_t id) const {
    return concat(branch_path("snapshot"), "/snapshot-", id);
  }
  std::string tag_path(std::string_view name) const {
    return concat(branch_path("tag"), "/tag-", name);
  }
  std::string latest_hint_path() const { return branch_path("snapshot") + "/LATEST"; }
  std::string manifest_path(std::string_view name) const {
    return concat(location_, "/manifest/", name);
  }

  /// The base list, and then the delta list.
  std::vector<WholeFile> manifest_lists(const Snapshot& snapshot, const Context& context) const {
    const auto list = [&](const std::string& name, std::optional<std::int64_t> size) {
      return WholeFile{file_ref(manifest_path(name), static_cast<std::uint64_t>(size.value_or(0))),
                       manifest_size_limit(context)};
    };
    return {list(snapshot.base_manifest_list, snapshot.base_manifest_list_size),
            list(snapshot.delta_manifest_list, snapshot.delta_manifest_list_size)};
  }

  /// The numbers of the files `<kind>/<kind>-<number>`, ascending.
  Result<std::vector<std::int64_t>> list_ids(std::string_view kind, Fetcher& fetcher) const {
    TARN_TRY(const auto names, fetcher.list(branch_path(kind)));
    const std::string prefix = concat(kind, "-");
    std::vector<std::int64_t> ids;
    for (const std::string_view name : names) {
      if (!name.starts_with(prefix)) continue;
      if (const auto id = parse_id(name.substr(prefix.size()))) ids.push_back(*id);
    }
    std::sort(ids.begin(), ids.end());
    return ids;
  }

  /// Null if it has not been read.
  std::shared_ptr<const TableSchema> known_schema(std::int64_t id) const {
    const std::lock_guard lock(schemas_->mutex);
    const auto found = schemas_->by_id.find(id);
    return found == schemas_->by_id.end() ? nullptr : found->second;
  }

  std::shared_ptr<const TableSchema> keep(const std::shared_ptr<const TableSchema>& schema) const {
    const std::lock_guard lock(schemas_->mutex);
    return schemas_->by_id.try_emplace(schema->id, schema).first->second;
  }

  void keep_schemas_of(const TableFolder& other) const {
    const std::lock_guard lock(other.schemas_->mutex);
    for (const auto& [id, schema] : other.schemas_->by_id) keep(schema);
  }

  void forget_schemas() const {
    const std::lock_guard lock(schemas_->mutex);
    if (!schemas_->is_frozen) schemas_->by_id.clear();
  }

  Result<SchemaFile> parse_schema(Result<Buffer> contents, std::int64_t id,
                                  const Limits& limits) const {
    TARN_TRY(const Buffer bytes, std::move(contents));
    const std::string_view text = as_text(bytes.bytes);
    TARN_TRY(TableSchema parsed, parse_table_schema(text, limits).within(quote(schema_path(id))));
    if (parsed.id != id) return corrupt(quote(schema_path(id)), " holds schema ", parsed.id);
    return SchemaFile{std::make_shared<const TableSchema>(std::move(parsed)), std::string(text)};
  }

  Result<std::shared_ptr<const TableSchema>> schema(std::int64_t id, Fetcher& fetcher) const {
    if (auto known = known_schema(id)) return known;
    TARN_TRY(const SchemaFile file, read_schema(id, fetcher));
    return keep(file.schema);
  }

  /// Reads together those that `schema` would read one by one. It leaves their faults to that.
  Status fetch_schemas(std::vector<std::int64_t> ids, Fetcher& fetcher) const {
    std::erase_if(ids, [&](std::int64_t id) { return known_schema(id) != nullptr; });
    std::vector<WholeFile> files;
    for (const std::int64_t id : ids) {
      files.push_back({{schema_path(id)}, text_size_limit(fetcher.context())});
    }
    TARN_TRY(auto contents, fetcher.read_whole(files));
    for (std::size_t i = 0; i < ids.size(); ++i) {
      TARN_TRY(auto found, if_found(std::move(contents[i])));
      if (!found) continue;
      if (auto file = parse_schema(*std::move(found), ids[i], fetcher.context().limits)) {
        keep(file->schema);
      }
    }
    return {};
  }

  Result<SchemaFile> latest_schema(Fetcher& fetcher) const {
    if (catalog_) {
      TARN_TRY(TableSchema latest, catalog_->latest_schema(branch_, fetcher.context()));
      return SchemaFile{std::make_shared<const TableSchema>(std::move(latest)), ""};
    }
    TARN_TRY(const auto ids, list_ids("schema", fetcher));
    if (!ids.empty()) return read_schema(ids.back(), fetcher);
    const std::string branch = branch_ == "main" ? "" : " with a branch " + quote(branch_);
    return not_found(quote(location_), " is not a Paimon table", branch, ": ",
                     quote(branch_path("schema")), " has no schema");
  }

  Result<Snapshot> parse_snapshot(Result<Buffer> contents, std::int64_t id,
                                  const Limits& limits) const {
    TARN_TRY(const Buffer text, std::move(contents));
    const std::string path = snapshot_path(id);
    TARN_TRY(Snapshot parsed,
             tarn::parse_snapshot(as_text(text.bytes), limits).within(quote(path)));
    if (parsed.id != id) return corrupt(quote(path), " holds snapshot ", parsed.id);
    return parsed;
  }

  Result<Snapshot> snapshot(std::int64_t id, Fetcher& fetcher) const {
    const Context& context = fetcher.context();
    return parse_snapshot(read_whole(snapshot_path(id), text_size_limit(context), fetcher), id,
                          context.limits);
  }

  Result<std::optional<Snapshot>> latest_snapshot(Fetcher& fetcher) const {
    if (snapshot_catalog()) return catalog_->latest_snapshot(branch_, fetcher.context());
    return latest_snapshot(
        read_whole(latest_hint_path(), text_size_limit(fetcher.context()), fetcher), fetcher);
  }

  /// LATEST is a hint, written after the commit: it may be behind, absent or half written.
  Result<std::optional<Snapshot>> latest_snapshot(Result<Buffer> hint_file,
                                                  Fetcher& fetcher) const {
    const Context& context = fetcher.context();
    TARN_TRY(const auto hint, if_found(std::move(hint_file)));
    if (const auto id = parse_id(hint ? trim(as_text(hint->bytes)) : "")) {
      const WholeFile files[] = {{{snapshot_path(*id + 1)}, text_size_limit(context)},
                                 {{snapshot_path(*id)}, text_size_limit(context)}};
      TARN_TRY(auto contents, fetcher.read_whole(files));
      TARN_TRY(const auto next, if_found(std::move(contents[0])));
      if (!next) {
        TARN_TRY(auto hinted,
                 if_found(parse_snapshot(std::move(contents[1]), *id, context.limits)));
        if (hinted) return hinted;
      }
    }
    TARN_TRY(const auto ids, list_ids("snapshot", fetcher));
    if (ids.empty()) return std::nullopt;
    TARN_TRY(Snapshot latest, snapshot(ids.back(), fetcher));
    return latest;
  }

  RecentAvroSchemas* avro_schemas() const { return avro_schemas_.get(); }

  /// The records of a manifest list or an index manifest.
  template <class T>
  Result<std::vector<T>> parse_records(Result<Buffer> contents, const std::string& path,
                                       Result<T> (*parse)(const AvroValue&),
                                       const Context& context) const {
    TARN_TRY(Buffer bytes, std::move(contents));
    TARN_TRY(const AvroFile file,
             manifest_as_avro(std::move(bytes), context, avro_schemas()).within(quote(path)));
    std::vector<T> records;
    ByteWriter plain(context.memory);
    AvroValue record;
    std::uint64_t size = 0;
    const auto add_block = [&](ByteReader& in, std::size_t count) -> Status {
      size += in.remaining() + count * sizeof(T);
      if (const std::uint64_t limit = context.limits.max_manifest_bytes; size > limit) {
        return over_limit("its size in memory", size, "max_manifest_bytes", limit);
      }
      AvroDecoder decoder(in, context.limits);
      for (std::size_t i = 0; i < count; ++i) {
        TARN_CHECK(decoder.read(file.schema().root(), record));
        TARN_TRY(T parsed, parse(record));
        records.push_back(std::move(parsed));
      }
      return in.expect_end();
    };
    TARN_CHECK(file.for_each_block(file.body(), plain, add_block).within(quote(path)));
    return records;
  }

  Result<std::vector<IndexEntry>> indexes(const Snapshot& snapshot, Fetcher& fetcher) const {
    if (!snapshot.index_manifest) return std::vector<IndexEntry>();
    const std::string path = manifest_path(*snapshot.index_manifest);
    return parse_records(read_whole(path, manifest_size_limit(fetcher.context()), fetcher), path,
                         index_entry_from_avro, fetcher.context());
  }

 private:
  struct Schemas {
    std::mutex mutex;
    std::map<std::int64_t, std::shared_ptr<const TableSchema>> by_id;
    bool is_frozen = false;
  };

  TableFolder(std::string location, std::string branch, std::shared_ptr<const CatalogLink> catalog)
      : location_(std::move(location)), branch_(std::move(branch)), catalog_(std::move(catalog)) {}

  /// Branches have their own schemas, snapshots and tags, and share all else.
  std::string branch_path(std::string_view folder) const {
    return concat(location_, branch_ == "main" ? "" : "/branch/branch-" + branch_, "/", folder);
  }

  Result<SchemaFile> read_schema(std::int64_t id, Fetcher& fetcher) const {
    const Context& context = fetcher.context();
    return parse_schema(read_whole(schema_path(id), text_size_limit(context), fetcher), id,
                        context.limits);
  }

  std::string location_;
  std::string branch_;
  std::shared_ptr<const CatalogLink> catalog_;
  std::shared_ptr<Schemas> schemas_ = std::make_shared<Schemas>();
  std::shared_ptr<RecentAvroSchemas> avro_schemas_ = std::make_shared<RecentAvroSchemas>();
};

}  // namespace tarn::inline v1::detail
