#pragma once

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/table/declarations.hpp>

// Paimon and tarn both pass over an option that they do not know, so a slip in a key would leave an
// index unbuilt, or built with defaults, and say nothing.

namespace tarn::inline v1::detail {

/// What can be declared or dropped in Paimon, whether tarn builds it or not.
inline constexpr std::string_view paimon_index_types[] = {
    "btree",   "bitmap", "multivalue", "full-text", "vector", "ivf-flat", "ivf-pq",
    "ivf-sq",  "ivf-rq", "diskann",    "fm",        "rtree",  "lumina",   "lumina-vector-ann",
    "es-index"};

/// Letters to add, remove or change. Case, and `_` for `-`, are free.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto plain = [](char c) { return c == '_' ? '-' : to_lower(c); };
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t changed = diagonal + (plain(letter) == plain(b[j - 1]) ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({changed, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

/// The closest of `names`, if it is at most `most_edits` away.
std::optional<std::string_view> closest_name(std::string_view text, const auto& names,
                                             std::size_t most_edits) {
  std::optional<std::string_view> best;
  std::size_t bound = most_edits + 1;
  for (const std::string_view name : names) {
    if (name.size() >= text.size() + bound || text.size() >= name.size() + bound) continue;
    if (const std::size_t edits = edit_distance(text, name); edits < bound) {
      best = name;
      bound = edits;
    }
  }
  return best;
}

/// Knows the keys of global indexes: those of Paimon 2.1.1, and tarn's.
class OptionSpelling {
 public:
  OptionSpelling() {
    add(keys_, "global-index.",
        "build.max-parallelism, build.max-shard, column-update-action, enabled, external-path,"
        "filter.refine-from-data, query-in-reader.enabled, row-count-per-shard, search-mode,"
        "thread-num, num-sorted-run.compaction-trigger, compaction.size-ratio,"
        "compaction.max-size-amplification-percent");
    add(keys_, "sorted-index.", "build.max-parallelism, records-per-file, records-per-range");
    add(keys_, "btree-index.",
        "block-size, bloom-filter.enabled, build.max-parallelism, cache-size, file-version,"
        "high-priority-pool-ratio, read-buffer-size");
    for (const char* prefix : {"bitmap-index.", "multivalue-index."}) {
      add(keys_, prefix, "dictionary-block-size");
    }
    for (const char* prefix : {"btree-index.", "bitmap-index.", "multivalue-index."}) {
      add(keys_, prefix,
          "compression, compression-level, fallback-scan-max-size, records-per-range");
    }
    add(keys_, "fm-index.",
        "compression, compression-level, demand-page-size, locate-cost-ratio, partition-row-count,"
        "partition-size, read-cache-size, sa-sample-rate");
    add(keys_, "",
        "scalar-index.search-mode, vector-index.search-mode, full-text-index.search-mode,"
        "tarn.payload-check, global-index.btree.composite-keys");
    add(column_keys_, "",
        "index-options, global-index.vector.index-type, global-index.vector.distance-metric");
    constexpr std::string_view vector_settings =
        "dimension, index.dimension, metric, distance.metric, nlist, train.sample-ratio, "
        "train.seed";
    for (const std::string_view type : paimon_index_types) {
      add(keys_, concat("global-index.", type, "."), "index-columns, index-column");
      add(column_keys_, concat("global-index.", type, "."), "index-options");
      if (is_vector_type(type)) add(keys_, concat(type, "."), vector_settings);
    }
  }

  /// What to tell the user about `key`, if it looks like a slip.
  std::optional<std::string> doubt(std::string_view key, const TableSchema& schema) const {
    if (key.starts_with("fields.")) return column_doubt(key, schema);
    if (std::find(keys_.begin(), keys_.end(), key) != keys_.end()) return std::nullopt;
    // A host may declare types of its own, and Elasticsearch's index has keys without end.
    if (declared_name(key, {}) || composite_type(key) || key.starts_with("global-index.es-index."))
      return std::nullopt;
    const std::string_view family = key.substr(0, key.find('.'));
    const bool is_ours = family == "global-index" || family == "sorted-index" ||
                         family == "btree-index" || family == "bitmap-index" ||
                         family == "multivalue-index" || family == "fm-index";
    const auto meant = closest_name(trim(key), keys_, is_ours ? key.size() / 4 : 2);
    if (meant) return ignored(key, concat(". Did you mean ", quote(*meant), "?"));
    if (is_ours || key.ends_with("index-columns")) return ignored(key, "");
    return std::nullopt;
  }

 private:
  static void add(std::vector<std::string>& keys, std::string_view prefix, std::string_view names) {
    for (const std::string_view name : split_names(names)) keys.push_back(concat(prefix, name));
  }

  static std::string ignored(std::string_view key, std::string_view more) {
    return concat("option ", quote(key), " is unknown, so it has no effect", more);
  }

  /// A column's name may have dots, so each dot is tried as its end.
  std::optional<std::string> column_doubt(std::string_view key, const TableSchema& schema) const {
    const std::size_t start = key.find('.') + 1;
    for (auto dot = key.find('.', start); dot != key.npos; dot = key.find('.', dot + 1)) {
      const auto meant = closest_name(key.substr(dot + 1), column_keys_, 2);
      if (!meant) continue;
      if (*meant != key.substr(dot + 1)) {
        const std::string whole = concat(key.substr(0, dot + 1), *meant);
        return ignored(key, concat(". Did you mean ", quote(whole), "?"));
      }
      const std::string_view column = key.substr(start, dot - start);
      if (find_key(schema.fields, column)) break;
      return concat("option ", quote(key), " has no effect: the table has no column ",
                    quote(column));
    }
    return std::nullopt;
  }

  std::vector<std::string> keys_;
  std::vector<std::string> column_keys_;  // after `fields.<column>.`
};

}  // namespace tarn::inline v1::detail
