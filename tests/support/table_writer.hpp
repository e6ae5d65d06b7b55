#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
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
    return ok(Table::open(files_, location_, context));
  }
  TableView view() const { return ok(TableView::latest(table())); }
  const TableSchema& schema() const { return schema_; }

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
    Snapshot next = base.value_or(Snapshot{.next_row_id = 0});
    ++next.id;
    next.uuid.reset();
    next.schema_id = schema_.id;
    next.commit_user = "writer";
    next.commit_identifier = next.id;
    next.commit_kind = std::move(kind);
    next.base_manifest_list_size = next.delta_manifest_list_size = std::nullopt;
    std::vector<detail::ManifestMeta> earlier;
    if (base) earlier = ok(opened.read_manifest_list(base->base_manifest_list));
    if (base) {
      for (auto& meta : ok(opened.read_manifest_list(base->delta_manifest_list)))
        earlier.push_back(meta);
    }
    for (Change& change : changes) {
      DataFileMeta& file = change.file;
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
    while (--id > 0) ok(files_.remove(detail::concat(location_, "/snapshot/snapshot-", id)));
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

 private:
  static constexpr std::string_view list_schema = R"({"type": "record", "name": "list", "fields": [
    {"name": "_FILE_NAME", "type": "string"}, {"name": "_NUM_ADDED_FILES", "type": "long"}]})";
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

  static detail::Json entry_json(const Change& change) {
    using detail::Json;
    const auto row = [](const BinaryRow& value) { return std::string(as_text(value.serialize())); };
    const auto optional = [](const auto& value) { return value ? Json(*value) : Json(); };
    const auto stats = [&](const SimpleStats& value) {
      Json nulls = Json::array();
      for (const auto& count : value.null_counts) nulls.push_back(optional(count));
      return Json::array({row(value.min_values), row(value.max_values), nulls});
    };
    const DataFileMeta& file = change.file;
    const bool has_stats = file.value_stats.min_values.size() != 0;
    return Json::array(
        {change.is_addition ? 0 : 1, row(change.partition), 0,
         Json::array({file.file_name, file.file_size, file.row_count, row({}), row({}), stats({}),
                      stats(file.value_stats), file.min_sequence_number, file.max_sequence_number,
                      file.schema_id, file.level, file.extra_files,
                      static_cast<int>(*file.file_source), has_stats ? Json() : Json::array(),
                      optional(file.first_row_id), optional(file.write_cols),
                      optional(file.write_cols_sequences)})});
  }

  std::vector<detail::ManifestMeta> write_manifests(const std::vector<Change>& changes) {
    constexpr std::size_t per_manifest = 5000;
    std::vector<detail::ManifestMeta> manifests;
    for (std::size_t first = 0; first < changes.size(); first += per_manifest) {
      std::vector<detail::Json> records;
      std::uint64_t added = 0;
      for (std::size_t i = first; i < std::min(first + per_manifest, changes.size()); ++i) {
        records.push_back(entry_json(changes[i]));
        added += changes[i].is_addition ? 1U : 0U;
      }
      manifests.push_back({write_avro(manifest_schema, records), added});
    }
    return manifests;
  }

  std::string write_list(const std::vector<detail::ManifestMeta>& manifests) {
    std::vector<detail::Json> records;
    records.reserve(manifests.size());
    for (const auto& [name, added] : manifests)
      records.push_back(detail::Json::array({name, added}));
    return write_avro(list_schema, records);
  }

  void put(const std::string& path, Bytes bytes) {
    ok(detail::write_whole_file(files_, location_ + "/" + path, bytes, IfExists::replace));
  }

  FileSystem& files_;
  std::string location_;
  TableSchema schema_;
  std::uint64_t names_ = 0;
};

}  // namespace tarn::test
