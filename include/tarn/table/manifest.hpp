#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/avro/detail/avro_value.hpp>
#include <tarn/meta/data_file.hpp>
#include <tarn/rows/row_range.hpp>
#include <tarn/table/detail/sidecar.hpp>

// The records of manifest lists and index manifests. Fields go by name, so a file from
// any Paimon version reads: those that it lacks are absent, and those that tarn lacks are skipped.

namespace tarn::inline v1 {

/// What an entry of a global index adds.
struct GlobalIndexEntry {
  RowRange rows{};  ///< Ids inside the payload count from `rows.first`.
  std::int32_t field_id = 0;
  std::vector<std::int32_t> extra_field_ids{};  ///< The later columns of a composite key.
  std::optional<ByteVector> meta{};             ///< The index type's own summary of the payload.
  std::optional<ByteVector> source_meta{};      ///< Names the snapshot that it was built from.

  friend bool operator==(const GlobalIndexEntry&, const GlobalIndexEntry&) = default;
};

/// One data file's deletion vector, inside a `DELETION_VECTORS` file.
struct DeletionVectorEntry {
  std::string data_file{};
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  std::optional<std::uint64_t> cardinality{};

  friend bool operator==(const DeletionVectorEntry&, const DeletionVectorEntry&) = default;
};

/// One file that a snapshot's index manifest lists.
struct IndexEntry {
  BinaryRow partition{};
  std::int32_t bucket = 0;
  std::string type{};
  std::string file_name{};
  std::uint64_t file_size = 0;
  std::uint64_t row_count = 0;
  std::vector<DeletionVectorEntry> deletion_vectors{};
  std::optional<std::string> external_path{};
  std::optional<GlobalIndexEntry> global{};

  friend bool operator==(const IndexEntry&, const IndexEntry&) = default;
};

namespace detail {

/// The first bucket and the last.
using BucketRange = std::pair<std::int32_t, std::int32_t>;

/// A record of a manifest list. The bounds span a manifest's deletions too, and any may be unknown.
struct ManifestMeta {
  std::string file_name;
  std::uint64_t added_files = 0;
  std::optional<std::uint64_t> deleted_files{};
  std::uint64_t file_size = 0;  ///< 0 if it is not known.
  SimpleStats partitions{};
  std::optional<BucketRange> buckets{};
  std::optional<RowRange> rows{};  ///< Absent too if some file has no row ids.
  std::optional<std::string> sidecar{};
  std::optional<std::int32_t> total_buckets{};  ///< If all of its entries state the same.

  std::uint64_t records() const { return added_files + deleted_files.value_or(0); }
};

inline BinaryRow binary_row_field(AvroFields& in, std::string_view name) {
  const AvroValue* value = in.find(name);
  if (!in.expect(value && value->kind == AvroKind::bytes, name, "bytes")) return {};
  if (as_text(value->bytes) == std::string_view("\0\0\0\0\0\0\0\0\0\0\0\0", 12)) return {};
  auto row = BinaryRow::deserialize(Buffer::adopt({value->bytes.begin(), value->bytes.end()}));
  return in.expect(row.ok(), name, "a binary row") ? *std::move(row) : BinaryRow();
}

inline std::optional<std::uint64_t> optional_natural(AvroFields& in, std::string_view name) {
  const auto number = in.get<std::optional<std::int64_t>>(name);
  if (!number || !in.expect(*number >= 0, name, "a number from 0 up")) return std::nullopt;
  return static_cast<std::uint64_t>(*number);
}

inline std::string checked_file_name(AvroFields& in, std::string_view field, std::string name) {
  in.expect(is_bare_name(name), field, "a bare file name");
  return name;
}

inline std::string file_name_field(AvroFields& in) {
  return checked_file_name(in, "_FILE_NAME", in.get<std::string>("_FILE_NAME"));
}

inline bool is_addition(AvroFields& in) {
  const auto kind = in.get<std::int32_t>("_KIND");
  return in.expect(kind == 0 || kind == 1, "_KIND", "0 or 1") && kind == 0;
}

inline SimpleStats stats_from_avro(AvroFields in) {
  return {binary_row_field(in, "_MIN_VALUES"), binary_row_field(in, "_MAX_VALUES"),
          in.get<std::vector<std::optional<std::int64_t>>>("_NULL_COUNTS")};
}

/// Bounds that are malformed are left unknown, so that they prune nothing.
inline void read_manifest_bounds(const AvroValue& record, ManifestMeta& meta) {
  Status status;
  AvroFields in(record, status);
  SimpleStats partitions = stats_from_avro(in.get<AvroFields>("_PARTITION_STATS"));
  if (std::exchange(status, {}).ok()) meta.partitions = std::move(partitions);
  const auto first_bucket = in.get<std::optional<std::int32_t>>("_MIN_BUCKET");
  const auto last_bucket = in.get<std::optional<std::int32_t>>("_MAX_BUCKET");
  const auto total_buckets = in.get<std::optional<std::int32_t>>("_TOTAL_BUCKETS");
  const auto first_row = optional_natural(in, "_MIN_ROW_ID");
  const auto last_row = optional_natural(in, "_MAX_ROW_ID");
  if (!status.ok()) return;
  if (first_bucket && first_bucket <= last_bucket) meta.buckets = {*first_bucket, *last_bucket};
  meta.total_buckets = total_buckets;
  if (first_row && first_row <= last_row) meta.rows = {*first_row, *last_row};
}

inline Result<ManifestMeta> manifest_meta_from_avro(const AvroValue& record) {
  Status status;
  AvroFields in(record, status);
  ManifestMeta meta{file_name_field(in), in.natural("_NUM_ADDED_FILES"),
                    optional_natural(in, "_NUM_DELETED_FILES"),
                    optional_natural(in, "_FILE_SIZE").value_or(0)};
  for (std::string& name : in.get<std::vector<std::string>>("_EXTRA_FILES")) {
    if (name.ends_with(sidecar_suffix) && is_bare_name(name)) meta.sidecar = std::move(name);
  }
  TARN_CHECK(std::move(status));
  read_manifest_bounds(record, meta);
  return meta;
}

inline Result<IndexEntry> index_entry_from_avro(const AvroValue& record) {
  Status status;
  AvroFields in(record, status);
  in.expect(is_addition(in), "_KIND", "0, since an index manifest lists only live files");
  IndexEntry entry{binary_row_field(in, "_PARTITION"), in.get<std::int32_t>("_BUCKET"),
                   in.get<std::string>("_INDEX_TYPE"), file_name_field(in),
                   in.natural("_FILE_SIZE"),           in.natural("_ROW_COUNT")};
  for (AvroFields& vector : in.get<std::vector<AvroFields>>("_DELETIONS_VECTORS_RANGES")) {
    entry.deletion_vectors.push_back({vector.get<std::string>("f0"), vector.natural("f1"),
                                      vector.natural("f2"),
                                      optional_natural(vector, "_CARDINALITY")});
  }
  entry.external_path = in.get<std::optional<std::string>>("_EXTERNAL_PATH");
  if (auto global = in.get<std::optional<AvroFields>>("_GLOBAL_INDEX")) {
    entry.global = {{global->natural("_ROW_RANGE_START"), global->natural("_ROW_RANGE_END")},
                    global->get<std::int32_t>("_INDEX_FIELD_ID"),
                    global->get<std::vector<std::int32_t>>("_EXTRA_FIELD_IDS"),
                    global->get<std::optional<ByteVector>>("_INDEX_META"),
                    global->get<std::optional<ByteVector>>("_SOURCE_META")};
    in.expect(entry.global->rows.first <= entry.global->rows.last, "_ROW_RANGE_END",
              "at least _ROW_RANGE_START");
  }
  TARN_CHECK(std::move(status));
  return entry;
}

inline constexpr std::string_view index_manifest_schema = R"({
  "type": "record", "name": "record", "namespace": "org.apache.paimon.avro.generated", "fields": [
    {"name": "_VERSION", "type": "int"},
    {"name": "_KIND", "type": "int"},
    {"name": "_PARTITION", "type": "bytes"},
    {"name": "_BUCKET", "type": "int"},
    {"name": "_INDEX_TYPE", "type": "string"},
    {"name": "_FILE_NAME", "type": "string"},
    {"name": "_FILE_SIZE", "type": "long"},
    {"name": "_ROW_COUNT", "type": "long"},
    {"name": "_DELETIONS_VECTORS_RANGES", "default": null, "type": ["null", {
      "type": "array", "items": ["null", {
        "type": "record", "name": "record__DELETIONS_VECTORS_RANGES", "fields": [
          {"name": "f0", "type": "string"},
          {"name": "f1", "type": "int"},
          {"name": "f2", "type": "int"},
          {"name": "_CARDINALITY", "default": null, "type": ["null", "long"]}]}]}]},
    {"name": "_EXTERNAL_PATH", "default": null, "type": ["null", "string"]},
    {"name": "_GLOBAL_INDEX", "default": null, "type": ["null", {
      "type": "record", "name": "record__GLOBAL_INDEX", "fields": [
        {"name": "_ROW_RANGE_START", "type": "long"},
        {"name": "_ROW_RANGE_END", "type": "long"},
        {"name": "_INDEX_FIELD_ID", "type": "int"},
        {"name": "_EXTRA_FIELD_IDS", "default": null,
         "type": ["null", {"type": "array", "items": "int"}]},
        {"name": "_INDEX_META", "default": null, "type": ["null", "bytes"]},
        {"name": "_SOURCE_META", "default": null, "type": ["null", "bytes"]}]}]}]})";

/// A global entry as a record of `type`, the root of `index_manifest_schema`. It
/// borrows `entry` and `partition`, which is the entry's, serialized.
inline AvroValue index_entry_to_avro(const IndexEntry& entry, Bytes partition,
                                     const AvroType& type) {
  const auto number = [](auto value) { return AvroValue::of(static_cast<std::int64_t>(value)); };
  const GlobalIndexEntry& global = *entry.global;
  AvroValue extra_ids{global.extra_field_ids.empty() ? AvroKind::null : AvroKind::array};
  for (const std::int32_t id : global.extra_field_ids) extra_ids.items.push_back(number(id));
  AvroValue inner{.kind = AvroKind::record,
                  .record = type.children.back()->children.back(),
                  .items = {number(global.rows.first), number(global.rows.last),
                            number(global.field_id), std::move(extra_ids),
                            AvroValue::of(global.meta), AvroValue::of(global.source_meta)}};
  return {.kind = AvroKind::record,
          .record = &type,
          .items = {number(1), number(0), AvroValue::of(partition), number(entry.bucket),
                    AvroValue::of(entry.type), AvroValue::of(entry.file_name),
                    number(entry.file_size), number(entry.row_count), AvroValue(),
                    AvroValue::of(entry.external_path), std::move(inner)}};
}

}  // namespace detail
}  // namespace tarn::inline v1
