#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/core/detail/json.hpp>
#include <tarn/core/options.hpp>

namespace tarn::inline v1 {

/// One state of a table: the file `snapshot/snapshot-<id>`. The names are of files in `manifest/`.
struct Snapshot {
  std::int64_t id = 0;
  std::int64_t schema_id = 0;
  std::optional<std::string> uuid{};
  std::string base_manifest_list{};
  std::optional<std::int64_t> base_manifest_list_size{};
  std::string delta_manifest_list{};  ///< The files that this commit added and deleted.
  std::optional<std::int64_t> delta_manifest_list_size{};
  std::optional<std::string> index_manifest{};
  std::string commit_user{};
  std::int64_t commit_identifier = 0;
  std::string commit_kind{};  ///< `APPEND`, `OVERWRITE`, `COMPACT` or `ANALYZE`.
  std::int64_t time_millis = 0;
  std::optional<std::int64_t> total_record_count{};
  std::optional<std::int64_t> delta_record_count{};
  std::optional<std::int64_t> watermark{};
  std::optional<std::string> statistics{};
  std::optional<std::int64_t> next_row_id{};
  /// Of the table's files. Writers keep it under `write.sequence-number-init-mode = snapshot`.
  std::optional<std::int64_t> max_sequence_number{};

  friend bool operator==(const Snapshot&, const Snapshot&) = default;
};

namespace detail {

inline constexpr const char* max_sequence_key = "sequence.generation.max-sequence-number";

/// One that is not a number counts as absent, since a writer can find it again in the manifests.
inline std::optional<std::int64_t> max_sequence_number_of(const JsonObject& snapshot) {
  const Json* properties = snapshot.find("properties");
  const Json* value = properties ? JsonObject(*properties, "").find(max_sequence_key) : nullptr;
  if (!value) return std::nullopt;
  const auto number = Options{{"", json_as_text(*value)}}.integer("", 0);
  return number ? std::optional(*number) : std::nullopt;
}

}  // namespace detail

/// Ignores the fields that `Snapshot` lacks, none of which passes on to the next snapshot.
inline Result<Snapshot> parse_snapshot(std::string_view text, const Limits& limits = {}) {
  TARN_TRY(const detail::Json json, detail::parse_json(text, "the snapshot", limits));
  const detail::JsonObject in(json, "the snapshot");
  Snapshot out;
  TARN_TRY(out.id, in.integer("id", 0, INT64_MAX - 1));
  TARN_TRY(out.schema_id, in.integer("schemaId", 0));
  TARN_TRY(out.uuid, in.optional_text("uuid"));
  TARN_TRY(out.base_manifest_list, in.text("baseManifestList"));
  TARN_TRY(out.base_manifest_list_size, in.optional_integer("baseManifestListSize", 0));
  TARN_TRY(out.delta_manifest_list, in.text("deltaManifestList"));
  TARN_TRY(out.delta_manifest_list_size, in.optional_integer("deltaManifestListSize", 0));
  TARN_TRY(out.index_manifest, in.optional_text("indexManifest"));
  TARN_TRY(out.commit_user, in.text("commitUser"));
  TARN_TRY(out.commit_identifier, in.integer("commitIdentifier"));
  TARN_TRY(out.commit_kind, in.text("commitKind"));
  TARN_TRY(out.time_millis, in.integer("timeMillis"));
  TARN_TRY(out.total_record_count, in.optional_integer("totalRecordCount"));
  TARN_TRY(out.delta_record_count, in.optional_integer("deltaRecordCount"));
  TARN_TRY(out.watermark, in.optional_integer("watermark"));
  TARN_TRY(out.statistics, in.optional_text("statistics"));
  TARN_TRY(out.next_row_id, in.optional_integer("nextRowId", 0));
  out.max_sequence_number = detail::max_sequence_number_of(in);
  for (const char* key : {"baseManifestList", "deltaManifestList", "indexManifest", "statistics"}) {
    TARN_TRY(const auto name, in.optional_text(key));
    if (name && !detail::is_bare_name(*name)) return in.lacks(key, "a bare file name");
  }
  return out;
}

/// The text of a snapshot file, which is also what a REST catalog takes.
inline std::string to_json(const Snapshot& snapshot) {
  detail::Json out = {{"version", 3},
                      {"id", snapshot.id},
                      {"schemaId", snapshot.schema_id},
                      {"baseManifestList", snapshot.base_manifest_list},
                      {"deltaManifestList", snapshot.delta_manifest_list},
                      {"commitUser", snapshot.commit_user},
                      {"commitIdentifier", snapshot.commit_identifier},
                      {"commitKind", snapshot.commit_kind},
                      {"timeMillis", snapshot.time_millis}};
  const auto put = [&](const char* key, const auto& value) {
    if (value) out[key] = *value;
  };
  put("uuid", snapshot.uuid);
  put("baseManifestListSize", snapshot.base_manifest_list_size);
  put("deltaManifestListSize", snapshot.delta_manifest_list_size);
  put("indexManifest", snapshot.index_manifest);
  put("totalRecordCount", snapshot.total_record_count);
  put("deltaRecordCount", snapshot.delta_record_count);
  put("watermark", snapshot.watermark);
  put("statistics", snapshot.statistics);
  put("nextRowId", snapshot.next_row_id);
  if (snapshot.max_sequence_number) {
    out["properties"][detail::max_sequence_key] = std::to_string(*snapshot.max_sequence_number);
  }
  return detail::dump_json(out, 2);
}

}  // namespace tarn::inline v1
