#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <tarn/scan/detail/key_sections.hpp>
#include <tarn/table/declarations.hpp>
#include <tarn/table/read_options.hpp>

namespace tarn::inline v1::detail {

enum class MergeEngine : std::uint8_t { deduplicate, first_row, partial_update, aggregation };

inline constexpr std::string_view merge_engine_names[] = {"deduplicate", "first-row",
                                                          "partial-update", "aggregation"};

inline std::string quoted_name(MergeEngine engine) {
  return quote(merge_engine_names[static_cast<std::size_t>(engine)]);
}

inline Error unexpected_retraction(MergeEngine engine) {
  return unsupported("a key has a delete record, which the merge engine ", quoted_name(engine),
                     " does not take as the table is set up: option 'ignore-delete' skips them");
}

/// The place among `words` of an option's value, in any case. The first is the default.
inline Result<std::size_t> choice_of(const Options& options, std::string_view key,
                                     std::span<const std::string_view> words) {
  const std::string_view value = trim(options.find(key).value_or(words[0]));
  std::string all;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (equal_ignoring_case(value, words[i])) return i;
    all += concat(i == 0 ? "" : i + 1 < words.size() ? ", " : " or ", words[i]);
  }
  return options.bad_value(key, all);
}

/// The columns that `names`, a list between commas in the option `key`, names.
inline Result<Schema> columns_in_option(const Schema& fields, std::string_view key,
                                        std::string_view names) {
  Schema columns;
  for (const std::string_view name : split_names(names)) {
    if (name.empty()) continue;
    const Field* field = find_field(fields, name);
    if (!field)
      return invalid("option ", quote(key), " names ", quote(name), ", which is no column");
    columns.push_back(*field);
  }
  return columns;
}

inline Status check_comparable(const Schema& columns) {
  for (const Field& column : columns) {
    if (column.type.is_scalar()) continue;
    return unsupported("records are ordered by the column ", quote(column.name),
                       ", but tarn cannot compare values of ", printable(column.type.to_string()));
  }
  return {};
}

/// Everything but the files that settles the order of a key's records, and which of them survives.
struct MergeRules {
  static Result<MergeRules> of(const TableSchema& table, const Options& options) {
    constexpr std::string_view directions[] = {"ascending", "descending"};
    MergeRules out;
    TARN_TRY(const std::size_t engine, choice_of(options, "merge-engine", merge_engine_names));
    out.engine = static_cast<MergeEngine>(engine);
    out.key = trimmed_key(table);
    TARN_CHECK(check_comparable(out.key));
    TARN_TRY(out.sequence_fields, columns_in_option(table.fields, "sequence.field",
                                                    options.find("sequence.field").value_or("")));
    TARN_CHECK(check_comparable(out.sequence_fields));
    TARN_TRY(const auto direction, choice_of(options, "sequence.field.sort-order", directions));
    out.sequence_ascends = direction == 0;
    TARN_TRY(out.orders_by_snapshot, options.boolean("sequence.snapshot-ordering", false));
    TARN_TRY(out.ignores_deletes, options.boolean(key_in_use(options, "ignore-delete"), false));
    TARN_TRY(const bool is_clustered, table.options.boolean("pk-clustering-override", false));
    out.is_sorted_by_key = !is_clustered;
    TARN_TRY(const bool looks_up, needs_lookup(options));
    out.compacts_by_lookup = looks_up && out.engine != MergeEngine::first_row;
    return out;
  }

  /// Whether a key's row is one of its records.
  bool selects_rows() const {
    return engine == MergeEngine::deduplicate || engine == MergeEngine::first_row;
  }

  /// Equal only for rules that choose the same survivors.
  std::string fingerprint() const {
    std::string text = concat(quoted_name(engine), sequence_ascends, orders_by_snapshot,
                              ignores_deletes, compacts_by_lookup, trusts_metadata);
    for (const Schema* fields : {&key, &sequence_fields}) {
      for (const Field& field : *fields) text += concat(" ", field.id, " ", field.type.to_string());
      text += ';';
    }
    return text;
  }

  MergeEngine engine = MergeEngine::deduplicate;
  Schema key{};
  Schema sequence_fields{};
  bool sequence_ascends = true;
  /// The rows of a file that no compaction wrote all have its lowest sequence number.
  bool orders_by_snapshot = false;
  bool ignores_deletes = false;
  bool compacts_by_lookup = false;
  bool is_sorted_by_key = true;
  /// Whether a file's count of retractions and its range of sequence numbers may spare a column.
  bool trusts_metadata = true;

 private:
  /// `key`, or the older one that stands for it.
  static std::string_view key_in_use(const Options& options, std::string_view key) {
    for (const ReadOption& option : read_options()) {
      const auto setting = option.key == key ? find_setting(options, option) : std::nullopt;
      if (setting) return setting->key;
    }
    return key;
  }

  static Result<bool> needs_lookup(const Options& options) {
    TARN_TRY(const bool has_vectors, options.boolean("deletion-vectors.enabled", false));
    TARN_TRY(const bool is_forced, options.boolean("force-lookup", false));
    return has_vectors || is_forced ||
           equal_ignoring_case(trim(options.find("changelog-producer").value_or("")), "lookup");
  }
};

}  // namespace tarn::inline v1::detail
