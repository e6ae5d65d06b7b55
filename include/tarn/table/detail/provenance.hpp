#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include <tarn/table/table.hpp>

// When an index was built, which decides whether later writes or a later type have outdated it.

namespace tarn::inline v1::detail {

// An entry's source metadata, big-endian:  "DEIX" | i32 version | i64 snapshot id
// Version 2 adds an i64 schema id, but readers before it throw on it, so tarn writes version 1 and
// ends the payload's name with `-schema-<id>.index` instead.
inline constexpr std::string_view source_meta_magic = "DEIX";
inline constexpr std::string_view schema_name_marker = "-schema-";
inline constexpr std::string_view payload_extension = ".index";

inline ByteVector encode_source_meta(std::int64_t snapshot_id) {
  ByteWriter out;
  out.append(as_bytes(source_meta_magic));
  out.be<std::int32_t>(1);
  out.be<std::int64_t>(snapshot_id);
  return out.to_vector();
}

struct IndexSource {
  std::optional<std::int64_t> snapshot_id;
  std::optional<std::int64_t> schema_id;
};

inline IndexSource source_of(const IndexEntry& entry) {
  IndexSource source;
  std::string_view name = entry.file_name;
  if (const std::size_t at = name.rfind(schema_name_marker);
      at != std::string_view::npos && name.ends_with(payload_extension)) {
    name.remove_suffix(payload_extension.size());
    source.schema_id = parse_id(name.substr(at + schema_name_marker.size()));
  }
  const Bytes meta = entry.global->source_meta ? *entry.global->source_meta : Bytes();
  if (meta.size() < 16 || !as_text(meta).starts_with(source_meta_magic)) return source;
  const auto version = load_be<std::int32_t>(&meta[4]);
  if (version == 2 && meta.size() == 24) source.schema_id = load_be<std::int64_t>(&meta[16]);
  if (version == 1 || version == 2) source.snapshot_id = load_be<std::int64_t>(&meta[8]);
  return source;
}

/// Dates entries from the snapshots that are left, and reads each of those at most once. Where the
/// evidence has expired, the answer is no.
class IndexHistory {
 public:
  /// Looks no further than the snapshot `present_id`.
  IndexHistory(const TableFolder& folder, std::int64_t present_id, Fetcher& fetcher)
      : folder_(folder), fetcher_(fetcher), present_id_(present_id) {}

  /// Whether `entry` was built from the snapshot `id` or a later one. Without source metadata, that
  /// holds if it was published later.
  Result<bool> has_seen_snapshot(const IndexEntry& entry, std::int64_t id) {
    if (const auto source = source_of(entry).snapshot_id) return *source >= id;
    TARN_CHECK(list_snapshots());
    const auto witness = std::lower_bound(ids_->begin(), ids_->end(), id);
    if (witness == ids_->end()) return false;
    auto listed = listed_.find(*witness);
    if (listed == listed_.end()) {
      TARN_TRY(const auto snapshot, if_found(folder_.snapshot(*witness, fetcher_)));
      if (!snapshot) return false;
      TARN_TRY(auto entries, if_found(folder_.indexes(*snapshot, fetcher_)));
      if (!entries) return false;
      listed = listed_.try_emplace(*witness).first;
      for (IndexEntry& old : *entries) listed->second.insert(std::move(old.file_name));
    }
    return !listed->second.contains(entry.file_name);
  }

  /// Whether `entry` was built under the schema `id` or a later one.
  Result<bool> has_seen_schema(const IndexEntry& entry, std::int64_t id) {
    if (const auto source = source_of(entry).schema_id) return *source >= id;
    auto first = first_under_schema_.find(id);
    if (first == first_under_schema_.end()) {
      TARN_TRY(const auto found, first_snapshot_under(id));
      first = first_under_schema_.emplace(id, found).first;
    }
    if (!first->second) return false;
    return has_seen_snapshot(entry, *first->second);
  }

 private:
  Status list_snapshots() {
    if (ids_) return {};
    TARN_TRY(ids_, folder_.list_ids("snapshot", fetcher_));
    std::erase_if(*ids_, [&](std::int64_t id) { return id > present_id_; });
    return {};
  }

  Result<std::optional<std::int64_t>> first_snapshot_under(std::int64_t schema_id) {
    TARN_CHECK(list_snapshots());
    std::optional<std::int64_t> first;
    for (std::size_t low = 0, high = ids_->size(); low < high;) {
      const std::size_t middle = low + (high - low) / 2;
      TARN_TRY(const auto snapshot, if_found(folder_.snapshot((*ids_)[middle], fetcher_)));
      if (snapshot && snapshot->schema_id >= schema_id) {
        first = snapshot->id;
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return first;
  }

  const TableFolder& folder_;
  Fetcher& fetcher_;
  std::int64_t present_id_;
  std::optional<std::vector<std::int64_t>> ids_;
  std::map<std::int64_t, std::unordered_set<std::string>> listed_;
  std::map<std::int64_t, std::optional<std::int64_t>> first_under_schema_;
};

}  // namespace tarn::inline v1::detail
