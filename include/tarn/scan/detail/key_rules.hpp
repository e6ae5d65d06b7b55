#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include <tarn/scan/detail/bucket_selector.hpp>
#include <tarn/table/read_options.hpp>

namespace tarn::inline v1::detail {

/// What the options of a primary-key table say about its files.
struct KeyRules {
  /// `schema` is the snapshot's, which says how its files were written. `options` are the query's.
  static Result<KeyRules> of(const TableSchema& schema, const Options& options) {
    constexpr std::string_view engine_key = "merge-engine";
    const Options& stored = schema.options;
    const std::string_view engine = trim(stored.find(engine_key).value_or("deduplicate"));
    if (const auto asked = options.find(engine_key);
        asked && !equal_ignoring_case(trim(*asked), engine)) {
      return refusal_of({engine_key, *asked}, "but the table was written with " + quote(engine));
    }
    const bool keeps_first = equal_ignoring_case(engine, "first-row");
    TARN_TRY(const bool merges_level_0, options.boolean("deletion-vectors.merge-on-read", false));
    TARN_TRY(const bool is_clustered, stored.boolean("pk-clustering-override", false));
    TARN_TRY(const std::int64_t buckets, stored.integer("bucket", -1));
    KeyRules out;
    TARN_TRY(out.has_deletion_vectors, stored.boolean("deletion-vectors.enabled", false));
    out.keeps_one_record = keeps_first || equal_ignoring_case(engine, "deduplicate");
    out.levels_share_no_key = out.has_deletion_vectors || keeps_first;
    out.hides_level_0 = out.has_deletion_vectors ? !merges_level_0 : keeps_first;
    out.postpones = buckets == postponed_bucket;
    out.is_sorted_by_key = !is_clustered;
    out.list_merge_columns(schema, options);
    return out;
  }

  bool has_deletion_vectors = false;
  /// A merged row is one of its key's records, so it lies within the statistics of some file.
  bool keeps_one_record = false;
  /// Compaction leaves each key live in at most one file above level 0.
  bool levels_share_no_key = false;
  bool hides_level_0 = false;
  bool postpones = false;
  bool is_sorted_by_key = true;
  /// The ids of the columns that a merge reads, whatever the query selects.
  std::vector<std::int32_t> merge_columns{};

 private:
  void list_merge_columns(const TableSchema& schema, const Options& options) {
    const auto add = [&](std::string_view names) {
      for (const std::string_view name : split_names(names)) {
        if (const Field* field = find_field(schema.fields, name))
          merge_columns.push_back(field->id);
      }
    };
    constexpr std::string_view prefix = "fields.";
    constexpr std::string_view suffix = ".sequence-group";
    for (const Field& field : trimmed_key(schema)) merge_columns.push_back(field.id);
    for (const Options* each : {&schema.options, &options}) {
      add(each->find("sequence.field").value_or(""));
      for (const auto& entry : each->entries()) {
        std::string_view key = entry.first;
        if (!key.starts_with(prefix)) continue;
        key.remove_prefix(prefix.size());
        if (key.ends_with(suffix)) add(key.substr(0, key.size() - suffix.size()));
      }
    }
  }
};

}  // namespace tarn::inline v1::detail
