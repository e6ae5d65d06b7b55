#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <tarn/meta/binary_row_writer.hpp>
#include <tarn/table/commit.hpp>
#include <tarn/table/table_view.hpp>

#include "support/ok.hpp"

namespace tarn::test {

/// Plays the engine that writes a table's data: it commits schemas, manifests and snapshots as
/// Paimon does, for data files that it leaves to the test.
class TableWriter {
 public:
  struct Change {
    DataFileMeta file;
    BinaryRow partition{};
    bool is_addition = true;
    std::int32_t bucket = 0;
  };

  /// Row tracking and data evolution are on unless `options` says otherwise.
  TableWriter(FileSystem& files, std::string location, std::string_view columns,
              const Options& options = {}, std::vector<std::string> partition_keys = {})
      : files_(files), location_(std::move(location)) {
    schema_ = {-1, ok(parse_schema(columns)), std::move(partition_keys)};
    schema_.options = {{"row-tracking.enabled", "true"}, {"data-evolution.enabled", "true"}};
    set_options(options);
  }

  Table table(const Context& context = {}) const {
    return ok(Table::open(files_, location_, context, branch_));
  }
  TableView view() const { return ok(TableView::latest(table())); }
  const TableSchema& schema() const { return schema_; }

  /// A writer for a new branch, which has this one's schemas and no snapshot.
  TableWriter empty_branch(std::string name) {
    TableWriter other = *this;
    other.branch_ = std::move(name);
    names_ += 1'000'000;
    for (std::int64_t id = 0; id <= schema_.id; ++id) {
      const std::string path = detail::concat("schema/schema-", id);
      const AnySource file = ok(files_.open(path_of(path)));
      other.put(path, ok(read_extent(file, {0, file.size()}, {})).bytes);
    }
    return other;
  }

  void tag(const std::string& name, std::int64_t snapshot_id) {
    put("tag/tag-" + name, as_bytes(to_json(ok(table().snapshot(snapshot_id)))));
  }

  void alter(const std::function<void(TableSchema&)>& change) {
    change(schema_);
    ++schema_.id;
    const detail::Json json = {{"version", 3},
                               {"id", schema_.id},
                               {"fields", fields_json(schema_.fields)},
                               {"partitionKeys", schema_.partition_keys},
                               {"primaryKeys", schema_.primary_keys},
                               {"options", schema_.options.entries()}};
    put(detail::concat("schema/schema-", schema_.id), as_bytes(json.dump()));
  }

  void set_options(const Options& options) {
    alter([&](TableSchema& schema) {
      for (const auto& [key, value] : options.entries()) schema.options.set(key, value);
    });
  }

  /// A file of the present schema. Without a first row id it gets the next ones when committed.
  DataFileMeta new_file(std::uint64_t rows, std::optional<std::uint64_t> first_row_id = {},
                        std::optional<std::vector<std::string>> columns = {}) {
    return {.file_name = detail::concat("data-", names_++, ".parquet"),
            .file_size = 1000,
            .row_count = rows,
            .schema_id = schema_.id,
            .file_source = FileSourceKind::append,
            .first_row_id = first_row_id,
            .write_cols = std::move(columns)};
  }

  static BinaryRow partition(std::int32_t value) {
    BinaryRowWriter row(1);
    row.add_number<std::int32_t>(value);
    return ok(std::move(row).finish());
  }

  /// Returns the snapshot's id.
  std::int64_t commit(std::vector<Change> changes, std::string kind = "APPEND") {
    const Table opened = table({.codecs = codecs});
    const std::optional<Snapshot> base = ok(opened.latest_snapshot());
    Snapshot next = base.value_or(Snapshot{.total_record_count = 0, .next_row_id = 0});
    ++next.id;
    next.uuid.reset();
    next.schema_id = schema_.id;
    next.time_millis = time_millis;
    next.commit_user = "writer";
    next.commit_identifier = next.id;
    next.commit_kind = std::move(kind);
    next.base_manifest_list_size = next.delta_manifest_list_size = std::nullopt;
    std::vector<detail::ManifestMeta> earlier;
    if (base) earlier = ok(detail::read_manifest_list(opened, base->base_manifest_list));
    if (base) {
      for (auto& meta : ok(detail::read_manifest_list(opened, base->delta_manifest_list)))
        earlier.push_back(meta);
    }
    if (std::exchange(merges_manifests, false)) earlier = merged_manifests(earlier);
    for (Change& change : changes) {
      DataFileMeta& file = change.file;
      const auto rows = static_cast<std::uint64_t>(next.total_record_count.value_or(0));
      next.total_record_count =
          (change.is_addition ? rows + file.row_count : rows - file.row_count) & INT64_MAX;
      if (!change.is_addition || file.file_source != FileSourceKind::append) continue;
      if (file.min_sequence_number == 0)
        file.min_sequence_number = file.max_sequence_number = next.id;
      if (file.first_row_id) continue;
      file.first_row_id = *next.next_row_id;
      *next.next_row_id += static_cast<std::int64_t>(file.row_count);
    }
    next.base_manifest_list = write_list(earlier);
    next.delta_manifest_list = write_list(write_manifests(changes));
    write_snapshot(next);
    return next.id;
  }

  /// Lists `entries` as a snapshot of their own, as another implementation would, less `retired`.
  std::int64_t commit_indexes(const std::vector<IndexEntry>& entries,
                              const std::set<std::string>& retired = {}) {
    const Table opened = table({.codecs = codecs});
    const detail::IndexChanges changes{ok(opened.latest_snapshot())->id, schema_.id, entries,
                                       retired};
    return ok(detail::IndexCommit(opened, changes, {}).run()).snapshot->id;
  }

  void write_snapshot(const Snapshot& snapshot) {
    put(detail::concat("snapshot/snapshot-", snapshot.id), as_bytes(to_json(snapshot)));
    put("snapshot/LATEST", as_bytes(std::to_string(snapshot.id)));
  }

  void expire_before(std::int64_t id) {
    while (--id > 0) ok(files_.remove(path_of(detail::concat("snapshot/snapshot-", id))));
  }

  /// Writes records that are given as JSON arrays, field by field, and returns the file's name.
  std::string write_avro(std::string_view schema_text, const std::vector<detail::Json>& records) {
    const auto schema = ok(detail::AvroSchema::parse(schema_text, {}));
    detail::AvroWriter writer(schema, {}, {.codecs = codecs});
    for (const detail::Json& record : records) ok(writer.add(to_avro(record, schema.root())));
    std::string name = detail::concat("manifest-", names_++);
    put("manifest/" + name, ok(writer.finish()));
    return name;
  }

  const Codecs* codecs = nullptr;
  std::int64_t time_millis = 0;  ///< Of the next commits.
  std::size_t entries_per_manifest = 5000;
  /// Whether manifest lists bound row ids, partitions and buckets, as those of Paimon 1.4 on do.
  bool writes_bounds = true;
  /// Has the next commit rewrite the earlier manifests, less what their deletions cancel.
  bool merges_manifests = false;

 private:
  static constexpr std::string_view list_schema = R"({"type": "record", "name": "list", "fields": [
    {"name": "_FILE_NAME", "type": "string"}, {"name": "_FILE_SIZE", "type": "long"},
    {"name": "_NUM_ADDED_FILES", "type": "long"}, {"name": "_NUM_DELETED_FILES", "type": "long"},
    {"name": "_PARTITION_STATS", "type": {"type": "record", "name": "stats", "fields": [
      {"name": "_MIN_VALUES", "type": "bytes"}, {"name": "_MAX_VALUES", "type": "bytes"},
      {"name": "_NULL_COUNTS", "type": {"type": "array", "items": ["null", "long"]}}]}},
    {"name": "_MIN_BUCKET", "type": ["null", "int"]}, {"name": "_MAX_BUCKET", "type": ["null", "int"]},
    {"name": "_MIN_ROW_ID", "type": ["null", "long"]},
    {"name": "_MAX_ROW_ID", "type": ["null", "long"]}]})";
  static constexpr std::string_view manifest_schema = R"({"type": "record", "name": "e", "fields": [
    {"name": "_KIND", "type": "int"}, {"name": "_PARTITION", "type": "bytes"},
    {"name": "_BUCKET", "type": "int"},
    {"name": "_FILE", "type": {"type": "record", "name": "file", "fields": [
      {"name": "_FILE_NAME", "type": "string"}, {"name": "_FILE_SIZE", "type": "long"},
      {"name": "_ROW_COUNT", "type": "long"},
      {"name": "_MIN_KEY", "type": "bytes"}, {"name": "_MAX_KEY", "type": "bytes"},
      {"name": "_KEY_STATS", "type": {"type": "record", "name": "stats", "fields": [
        {"name": "_MIN_VALUES", "type": "bytes"}, {"name": "_MAX_VALUES", "type": "bytes"},
        {"name": "_NULL_COUNTS", "type": {"type": "array", "items": ["null", "long"]}}]}},
      {"name": "_VALUE_STATS", "type": "stats"},
      {"name": "_MIN_SEQUENCE_NUMBER", "type": "long"},
      {"name": "_MAX_SEQUENCE_NUMBER", "type": "long"},
      {"name": "_SCHEMA_ID", "type": "long"}, {"name": "_LEVEL", "type": "int"},
      {"name": "_EXTRA_FILES", "type": {"type": "array", "items": "string"}},
      {"name": "_FILE_SOURCE", "type": "int"},
      {"name": "_VALUE_STATS_COLS", "type": ["null", {"type": "array", "items": "string"}]},
      {"name": "_FIRST_ROW_ID", "type": ["null", "long"]},
      {"name": "_WRITE_COLS", "type": ["null", {"type": "array", "items": "string"}]},
      {"name": "_WRITE_COLS_SEQUENCES", "type": ["null", {"type": "array", "items": "long"}]}]}}]})";

  static detail::Json type_json(const DataType& type) {
    if (type.children().empty()) return type.to_string();
    if (type.kind() == TypeKind::row) {
      return {{"type", "ROW"},
              {"fields", fields_json({type.children().begin(), type.children().end()})}};
    }
    if (type.kind() == TypeKind::map) {
      return {{"type", "MAP"},
              {"key", type_json(type.children()[0].type)},
              {"value", type_json(type.children()[1].type)}};
    }
    return {{"type", type.kind() == TypeKind::vector ? "VECTOR" : "ARRAY"},
            {"element", type_json(type.children()[0].type)},
            {"length", type.length()}};
  }

  static detail::Json fields_json(const Schema& fields) {
    detail::Json out = detail::Json::array();
    for (const Field& field : fields) {
      out.push_back({{"id", field.id}, {"name", field.name}, {"type", type_json(field.type)}});
    }
    return out;
  }

  static detail::AvroValue to_avro(const detail::Json& json, const detail::AvroType& declared) {
    using detail::AvroKind;
    if (json.is_null()) return {};
    const detail::AvroType& type =
        declared.kind == AvroKind::choice ? *declared.children.back() : declared;
    if (json.is_number()) return detail::AvroValue::of(json.get<std::int64_t>());
    if (json.is_string()) return {type.kind, 0, as_bytes(json.get_ref<const std::string&>())};
    detail::AvroValue out{.kind = type.kind, .record = &type};
    for (std::size_t i = 0; i < json.size(); ++i) {
      out.items.push_back(to_avro(json[i], *type.children[type.kind == AvroKind::record ? i : 0]));
    }
    return out;
  }

  static std::string row(const BinaryRow& value) { return std::string(as_text(value.serialize())); }
  static detail::Json optional(const auto& value) {
    return value ? detail::Json(*value) : detail::Json();
  }
  static detail::Json stats(const SimpleStats& value) {
    detail::Json nulls = detail::Json::array();
    for (const auto& count : value.null_counts) nulls.push_back(optional(count));
    return detail::Json::array({row(value.min_values), row(value.max_values), nulls});
  }

  static detail::Json entry_json(const Change& change) {
    using detail::Json;
    const DataFileMeta& file = change.file;
    const bool has_stats = file.value_stats.min_values.size() != 0;
    return Json::array(
        {change.is_addition ? 0 : 1, row(change.partition), change.bucket,
         Json::array({file.file_name, file.file_size, file.row_count, row({}), row({}), stats({}),
                      stats(file.value_stats), file.min_sequence_number, file.max_sequence_number,
                      file.schema_id, file.level, file.extra_files,
                      static_cast<int>(*file.file_source), has_stats ? Json() : Json::array(),
                      optional(file.first_row_id), optional(file.write_cols),
                      optional(file.write_cols_sequences)})});
  }

  /// A partition is one INT, or there is none.
  static void add_bounds(std::span<const Change> changes, detail::ManifestMeta& meta) {
    const auto value = [](const Change& c) {
      return c.partition.size() == 0 ? 0 : c.partition.number<std::int32_t>(0);
    };
    const auto [least, greatest] = std::minmax_element(
        changes.begin(), changes.end(), [&](auto& a, auto& b) { return value(a) < value(b); });
    meta.partitions = {least->partition, greatest->partition,
                       std::vector<std::optional<std::int64_t>>(least->partition.size(), 0)};
    meta.buckets = {INT32_MAX, INT32_MIN};
    meta.rows = {max_row_id, 0};
    for (const Change& change : changes) {
      meta.buckets = {std::min(meta.buckets->first, change.bucket),
                      std::max(meta.buckets->second, change.bucket)};
      if (!detail::has_row_ids(change.file)) meta.rows.reset();
      if (!meta.rows) continue;
      const RowRange rows = detail::row_range_of(change.file);
      meta.rows = {std::min(meta.rows->first, rows.first), std::max(meta.rows->last, rows.last)};
    }
  }

  std::vector<detail::ManifestMeta> write_manifests(std::span<const Change> changes) {
    std::vector<detail::ManifestMeta> manifests;
    while (!changes.empty()) {
      const auto some = changes.first(std::min(entries_per_manifest, changes.size()));
      changes = changes.subspan(some.size());
      std::vector<detail::Json> records;
      std::uint64_t added = 0;
      for (const Change& change : some) {
        records.push_back(entry_json(change));
        added += change.is_addition ? 1U : 0U;
      }
      detail::ManifestMeta& meta = manifests.emplace_back(
          detail::ManifestMeta{write_avro(manifest_schema, records), added, some.size() - added});
      meta.file_size = ok(files_.open(location_ + "/manifest/" + meta.file_name)).size();
      if (writes_bounds) add_bounds(some, meta);
      entries_[meta.file_name].assign(some.begin(), some.end());
    }
    return manifests;
  }

  std::vector<detail::ManifestMeta> merged_manifests(
      const std::vector<detail::ManifestMeta>& manifests) {
    std::vector<Change> live;
    for (const detail::ManifestMeta& meta : manifests) {
      for (const Change& change : entries_.at(meta.file_name)) {
        std::erase_if(
            live, [&](const Change& old) { return old.file.file_name == change.file.file_name; });
        if (change.is_addition) live.push_back(change);
      }
    }
    std::reverse(live.begin(), live.end());  // merging may sort them in any way
    return write_manifests(live);
  }

  std::string write_list(const std::vector<detail::ManifestMeta>& manifests) {
    using detail::Json;
    std::vector<Json> records;
    records.reserve(manifests.size());
    for (const detail::ManifestMeta& m : manifests) {
      records.push_back(Json::array(
          {m.file_name, m.file_size, m.added_files, *m.deleted_files, stats(m.partitions),
           m.buckets ? Json(m.buckets->first) : Json(),
           m.buckets ? Json(m.buckets->second) : Json(), m.rows ? Json(m.rows->first) : Json(),
           m.rows ? Json(m.rows->last) : Json()}));
    }
    return write_avro(list_schema, records);
  }

  std::string path_of(const std::string& path) const {
    const bool is_shared = branch_.empty() || path.starts_with("manifest/");
    return location_ + (is_shared ? "" : "/branch/branch-" + branch_) + "/" + path;
  }

  void put(const std::string& path, Bytes bytes) {
    ok(detail::write_whole_file(files_, path_of(path), bytes, IfExists::replace));
  }

  FileSystem& files_;
  std::string location_;
  std::string branch_;
  TableSchema schema_;
  std::uint64_t names_ = 0;
  std::map<std::string, std::vector<Change>> entries_;  // of each manifest
};

}  // namespace tarn::test
