#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include <tarn/table/detail/folder_listings.hpp>
#include <tarn/table/detail/index_runs.hpp>
#include <tarn/table/table.hpp>

// What a view of a table holds, and how it is read in three round trips: the hint; the snapshot;
// and then its manifest lists, index manifest and schema.

namespace tarn::inline v1::detail {

/// An index manifest.
struct IndexList {
  struct Vector {
    const IndexEntry* file;
    const DeletionVectorEntry* vector;
  };
  /// By the name of the data file.
  using Vectors = std::unordered_map<std::string_view, Vector>;

  explicit IndexList(std::vector<IndexEntry> all) : entries(std::move(all)) {
    for (const IndexEntry& entry : entries) {
      if (entry.deletion_vectors.empty()) continue;
      Vectors& vectors = deletions[{entry.partition, entry.bucket}];
      for (const auto& vector : entry.deletion_vectors)
        vectors[vector.data_file] = {&entry, &vector};
    }
  }
  IndexList(const IndexList&) = delete;
  IndexList& operator=(const IndexList&) = delete;

  std::vector<IndexEntry> entries;
  BucketMap<Vectors> deletions;
};

/// The names of the manifests of some snapshots, by id. Null for one that has expired.
using ManifestNames = std::unordered_set<std::string>;
using Witnesses = std::map<std::int64_t, std::shared_ptr<const ManifestNames>>;

/// Immutable, but for what queries have worked out about its indexes.
struct ViewState {
  explicit ViewState(Table frozen) : table(std::move(frozen)) {}

  const TableFolder& folder() const { return folder_of(table); }

  /// `key` is a field of the schema, or the `index_key` of several.
  const ColumnRuns& runs_of(const Field& key) const {
    std::vector<std::int32_t> ids = field_ids_of(key);
    const std::lock_guard lock(mutex);
    return runs.try_emplace(std::move(ids), table, indexes->entries, key).first->second;
  }

  /// The composite keys that have an index, and all of whose columns the schema has.
  const std::vector<Field>& composite_keys() const {
    const std::lock_guard lock(mutex);
    if (keys) return *keys;
    std::set<std::vector<std::int32_t>> listed;
    for (const IndexEntry& entry : indexes->entries) {
      if (entry.global && !entry.global->extra_field_ids.empty())
        listed.insert(field_ids_of(*entry.global));
    }
    std::vector<Field> found;
    for (const std::vector<std::int32_t>& ids : listed) {
      if (auto key = key_with_ids(schema.schema->fields, ids)) found.push_back(*std::move(key));
    }
    return keys.emplace(std::move(found));
  }

  Table table;
  SchemaFile schema;
  std::optional<Snapshot> snapshot;
  std::vector<ManifestMeta> manifests;
  std::size_t base_manifests = 0;  ///< Those at the front, which are of the snapshot before.
  std::shared_ptr<const IndexList> indexes;
  bool has_avro_manifests = true;

  mutable FolderListings listings;
  mutable std::mutex mutex;
  mutable std::map<std::vector<std::int32_t>, ColumnRuns> runs;  ///< By field ids.
  mutable std::optional<std::vector<Field>> keys;
  mutable Witnesses witnesses;
};

class ViewLoader {
 public:
  using View = std::shared_ptr<const ViewState>;

  /// Reads under `context`. The view will have the table's own.
  ViewLoader(const Table& table, const Context& context)
      : fetcher_(table.files(), context),
        view_(std::make_shared<ViewState>(
            TableParts::join(table.files(), folder_of(table).frozen(), table.context()))) {
    folder_of(table).forget_schemas();
  }

  Result<View> latest() && {
    TARN_CHECK(find_latest());
    return load(/*wants_latest_schema=*/true);
  }

  Result<View> at(std::int64_t id) && {
    TARN_TRY(Snapshot snapshot, folder().snapshot(id, fetcher_));
    return std::move(*this).at(std::move(snapshot));
  }

  Result<View> at(Snapshot snapshot) && {
    view_->snapshot = std::move(snapshot);
    return load(/*wants_latest_schema=*/false);
  }

  /// Ids are used again after a rollback or a fast-forward, so `old` is trusted only if its own
  /// snapshot and schema are still what their files hold.
  Result<View> after(const View& old) && {
    if (!old->snapshot) return std::move(*this).latest();
    if (folder().catalog()) return after_by_catalog(old);
    const std::int64_t id = old->snapshot->id;
    const std::int64_t schema_id = old->schema.schema->id;
    const WholeFile files[] = {
        text(folder().snapshot_path(id)), text(folder().snapshot_path(id + 1)),
        text(folder().schema_path(schema_id)), text(folder().schema_path(schema_id + 1)),
        text(folder().latest_hint_path())};
    TARN_TRY(auto contents, fetcher_.read_whole(files));
    TARN_TRY(const auto snapshot,
             if_found(folder().parse_snapshot(std::move(contents[0]), id, limits())));
    TARN_TRY(const auto next_snapshot, if_found(std::move(contents[1])));
    TARN_TRY(const auto schema, if_found(std::move(contents[2])));
    TARN_TRY(const auto next_schema, if_found(std::move(contents[3])));
    const bool same_schema = schema && as_text(schema->bytes) == old->schema.text;
    const bool same_history = same_schema && snapshot == old->snapshot;
    if (same_history && !next_snapshot && !next_schema) return old;

    if (same_schema) folder().keep_schemas_of(old->folder());
    TARN_TRY(view_->snapshot, folder().latest_snapshot(std::move(contents[4]), fetcher_));
    if (view_->snapshot && view_->snapshot->index_manifest == old->snapshot->index_manifest) {
      view_->indexes = old->indexes;
    }
    if (same_schema && !next_schema && view_->snapshot && view_->snapshot->schema_id <= schema_id) {
      view_->schema = old->schema;
    }
    TARN_CHECK(load(/*wants_latest_schema=*/true));
    if (same_history) inherit_witnesses(*old);
    return View(view_);
  }

 private:
  const TableFolder& folder() const { return view_->folder(); }
  const Limits& limits() const { return fetcher_.context().limits; }
  WholeFile text(std::string path) const {
    return {{std::move(path)}, text_size_limit(fetcher_.context())};
  }

  /// The snapshot comes first, so that a catalog's schema is at least as new.
  Status find_latest() {
    TARN_TRY(view_->snapshot, folder().latest_snapshot(fetcher_));
    if (!folder().catalog()) return {};
    TARN_TRY(view_->schema, folder().latest_schema(fetcher_));
    return {};
  }

  Result<View> after_by_catalog(const View& old) {
    TARN_CHECK(find_latest());
    const bool same_schema = *view_->schema.schema == *old->schema.schema;
    if (same_schema && view_->snapshot == old->snapshot) return old;
    if (view_->snapshot && view_->snapshot->index_manifest == old->snapshot->index_manifest) {
      view_->indexes = old->indexes;
    }
    return load(/*wants_latest_schema=*/true);
  }

  /// Reads what the view does not have yet.
  Result<View> load(bool wants_latest_schema) {
    if (view_->snapshot) TARN_CHECK(load_snapshot(*view_->snapshot, wants_latest_schema));
    if (!view_->indexes)
      view_->indexes = std::make_shared<const IndexList>(std::vector<IndexEntry>());
    if (!view_->schema.schema) {
      TARN_TRY(view_->schema, folder().latest_schema(fetcher_));
    }
    view_->schema.schema = folder().keep(view_->schema.schema);
    return View(view_);
  }

  /// Schemas are numbered without gaps, so the snapshot's is the latest unless there is a next one.
  Status load_snapshot(const Snapshot& snapshot, bool wants_latest_schema) {
    const Context& context = fetcher_.context();
    std::vector<WholeFile> files = folder().manifest_lists(snapshot, context);
    const bool reads_indexes = snapshot.index_manifest && !view_->indexes;
    if (reads_indexes) {
      files.push_back(
          {{folder().manifest_path(*snapshot.index_manifest)}, manifest_size_limit(context)});
    }
    const std::size_t schema_at = files.size();
    if (!view_->schema.schema) {
      files.push_back(text(folder().schema_path(snapshot.schema_id)));
      if (wants_latest_schema && snapshot.schema_id != INT64_MAX) {
        files.push_back(text(folder().schema_path(snapshot.schema_id + 1)));
      }
    }
    TARN_TRY(auto contents, fetcher_.read_whole(files));
    view_->has_avro_manifests = !contents[1] || !foreign_format_of(contents[1]->bytes);
    for (std::size_t i = 0; i < 2; ++i) {
      TARN_TRY(auto list, folder().parse_records(std::move(contents[i]), files[i].file.path,
                                                 manifest_meta_from_avro, context));
      view_->base_manifests = view_->manifests.size();
      std::move(list.begin(), list.end(), std::back_inserter(view_->manifests));
    }
    if (reads_indexes) {
      TARN_TRY(auto entries, folder().parse_records(std::move(contents[2]), files[2].file.path,
                                                    index_entry_from_avro, context));
      view_->indexes = std::make_shared<const IndexList>(std::move(entries));
    }
    if (view_->schema.schema) return {};
    if (wants_latest_schema) {
      TARN_TRY(const auto last, if_found(contents.back()));
      if (last || !contents[schema_at]) return {};  // left to a listing
    }
    TARN_TRY(view_->schema,
             folder().parse_schema(std::move(contents[schema_at]), snapshot.schema_id, limits()));
    return {};
  }

  /// Keeps what `old` knew of the snapshots that the indexes were built from, itself included.
  void inherit_witnesses(const ViewState& old) {
    const std::lock_guard lock(old.mutex);
    for (const IndexEntry& entry : view_->indexes->entries) {
      const auto source = entry.global ? source_of(entry).snapshot_id : std::nullopt;
      if (!source || view_->witnesses.contains(*source)) continue;
      if (const auto known = old.witnesses.find(*source); known != old.witnesses.end()) {
        view_->witnesses.insert(*known);
      } else if (*source == old.snapshot->id || *source == old.snapshot->id - 1) {
        const std::size_t count =
            *source == old.snapshot->id ? old.manifests.size() : old.base_manifests;
        ManifestNames names;
        for (std::size_t i = 0; i < count; ++i) names.insert(old.manifests[i].file_name);
        view_->witnesses[*source] = std::make_shared<const ManifestNames>(std::move(names));
      }
    }
  }

  Fetcher fetcher_;
  std::shared_ptr<ViewState> view_;
};

}  // namespace tarn::inline v1::detail
