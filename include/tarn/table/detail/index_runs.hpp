#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <tarn/index/composite_key.hpp>
#include <tarn/io/block_cache.hpp>
#include <tarn/table/detail/decoded_manifest.hpp>
#include <tarn/table/detail/provenance.hpp>

namespace tarn::inline v1::detail {

/// Those of its key's columns, in order.
inline std::vector<std::int32_t> field_ids_of(const GlobalIndexEntry& entry) {
  std::vector<std::int32_t> ids{entry.field_id};
  ids.insert(ids.end(), entry.extra_field_ids.begin(), entry.extra_field_ids.end());
  return ids;
}

/// Whether it is a global index on exactly the columns of `key`: see `index_key`.
inline bool has_key(const IndexEntry& entry, const Field& key) {
  const auto columns = key_columns(key);
  if (!entry.global || columns.empty() || entry.global->field_id != columns[0].id) return false;
  const std::vector<std::int32_t>& rest = entry.global->extra_field_ids;
  return std::equal(rest.begin(), rest.end(), columns.begin() + 1, columns.end(),
                    [](std::int32_t id, const Field& column) { return id == column.id; });
}

/// One payload of a global index.
struct Shard {
  const IndexEntry* entry;
  std::string path;
  CachedFile reader_name;  ///< Of its open reader, which depends on the column too.
};

inline Shard shard_of(const IndexEntry& entry, std::string path, const Field& column) {
  const CachedFile name = CachedFile::named(
      concat("reader ", path.size(), " ", path, column.name, " ", column.type.to_string()));
  return {&entry, std::move(path), name};
}

enum class RunState : std::uint8_t { undecided, current, outdated };

/// The payloads of one type, column and bucket over one range of row ids: see `IndexRun`.
struct Run {
  std::string_view type;
  RowRange range;
  BucketId bucket;
  std::vector<Shard> shards;
  /// The earliest snapshot that a payload was built from, if all of them say.
  std::optional<std::int64_t> source;
  /// Whether it has every id of its range, so that none can be of another partition.
  bool is_dense = false;
  /// The first query that needs to know works this out for the others.
  mutable std::atomic<RunState> state{RunState::undecided};
  /// Whether only the snapshot of a compaction shows that it is current. Set before `state`.
  mutable std::atomic<bool> rests_on_history{false};
  /// Its column's name, if maintenance could rebuild it. A primary-key table's runs have none.
  std::string column{};
};

/// The runs of one column or composite key, ascending by their first row.
class ColumnRuns : public std::deque<Run> {
 public:
  ColumnRuns(const Table& table, std::span<const IndexEntry> entries, const Field& column) {
    std::vector<const IndexEntry*> sorted;
    for (const IndexEntry& entry : entries) {
      if (has_key(entry, column)) sorted.push_back(&entry);
    }
    std::sort(sorted.begin(), sorted.end(), [](const IndexEntry* a, const IndexEntry* b) {
      return std::pair(run_key(*a), a) < std::pair(run_key(*b), b);
    });
    for (const IndexEntry* entry : sorted) {
      if (empty() || run_key(*back().shards[0].entry) != run_key(*entry)) start_run(*entry, column);
      back().shards.push_back(shard_of(*entry, table.index_path(*entry), column));
      back().source = std::min(back().source, source_of(*entry).snapshot_id);
    }
    for (Run& run : *this) {
      std::uint64_t rows = 0;
      for (const Shard& shard : run.shards) rows += shard.entry->row_count;
      run.is_dense = rows == run.range.size();
    }
  }

 private:
  static std::tuple<std::uint64_t, std::uint64_t, std::string_view, std::string_view, std::int32_t>
  run_key(const IndexEntry& entry) {
    return {entry.global->rows.first, entry.global->rows.last, entry.type,
            as_text(entry.partition.bytes()), entry.bucket};
  }

  void start_run(const IndexEntry& entry, const Field& column) {
    Run& run = emplace_back();
    run.type = entry.type;
    run.range = entry.global->rows;
    run.bucket = {entry.partition, entry.bucket};
    run.source = INT64_MAX;
    run.column = column.name;
  }
};

}  // namespace tarn::inline v1::detail
