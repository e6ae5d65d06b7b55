#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include <tarn/core/context.hpp>
#include <tarn/core/options.hpp>

namespace tarn::inline v1 {

/// An option of Paimon 2.1.1 that changes what a batch read returns, and what tarn does about it.
struct ReadOption {
  enum class Handling : std::uint8_t {
    /// Chooses a snapshot or a branch, and is obeyed by `SnapshotView::open`.
    view,
    /// Obeyed by each query.
    query,
    /// Says how the table was written, so an override that differs from the schema is refused.
    stored,
    /// Refused unless it has its `usual` value. In a split, its planner has obeyed it.
    refused,
    /// Refused unless `Context::applies_query_auth`.
    access,
    /// Concerns what the host does: merging by primary key, or decoding a BLOB.
    host,
  };

  std::string_view key;
  Handling handling;
  std::string_view usual{};  ///< What it comes to when it is not set.
  /// Paimon's fallback keys, between spaces.
  std::string_view older_keys{};
};

inline std::span<const ReadOption> read_options() {
  using enum ReadOption::Handling;
  static constexpr ReadOption all[] = {
      {"branch", view, "main"},
      {"scan.mode", view, "default", "log.scan"},
      {"scan.snapshot-id", view},
      {"scan.tag-name", view},
      {"scan.timestamp", view},
      {"scan.timestamp-millis", view, "", "log.scan.timestamp-millis"},
      {"scan.watermark", view},
      {"scan.version", view},
      {"scan.fallback-branch", view},
      {"scan.primary-branch", view},

      {"file-index.read.enabled", query, "true"},
      {"global-index.enabled", query, "true"},
      {"global-index.search-mode", query},
      {"scalar-index.search-mode", query},
      {"vector-index.search-mode", query},
      {"full-text-index.search-mode", query},
      {"scan.bucket", query},
      {"deletion-vectors.merge-on-read", query, "false"},

      {"type", stored, "table"},
      {"row-tracking.enabled", stored, "false"},
      {"data-evolution.enabled", stored, "false"},
      {"data-evolution.nested-field.enabled", stored, "false"},
      {"data-evolution.write-cols-optimization.enabled", stored, "false"},
      {"deletion-vectors.enabled", stored, "false"},
      {"index-file-in-data-file-dir", stored, "false"},
      {"data-file.path-directory", stored},
      {"partition.default-name", stored, "__DEFAULT_PARTITION__"},
      {"partition.legacy-name", stored, "true"},
      {"blob-field", stored},
      {"blob-descriptor-field", stored, "", "blob.stored-descriptor-fields"},
      {"blob-view-field", stored},
      {"video-frame-field", stored},
      {"vector-field", stored},
      {"vector.file.format", stored},

      {"incremental-between", refused},
      {"incremental-between-timestamp", refused},
      {"incremental-to-auto-tag", refused},
      {"scan.creation-time-millis", refused},
      {"scan.file-creation-time-millis", refused},
      {"scan.ignore-corrupt-files", refused, "false"},
      {"scan.ignore-lost-files", refused, "false"},
      {"batch-scan-mode", refused, "none"},
      {"stream-scan-mode", refused, "none"},
      {"chain-table.enabled", refused, "false"},
      {"postpone.merge-on-read", refused, "false"},

      {"query-auth.enabled", access, "false"},

      {"merge-engine", host, "deduplicate"},
      {"sequence.field", host},
      {"sequence.field.sort-order", host, "ascending"},
      {"sequence.snapshot-ordering", host, "false"},
      {"ignore-delete", host, "false",
       "first-row.ignore-delete deduplicate.ignore-delete partial-update.ignore-delete"},
      {"fields.default-aggregate-function", host},
      {"aggregation.remove-record-on-delete", host, "false"},
      {"partial-update.remove-record-on-delete", host, "false"},
      {"partial-update.remove-record-on-sequence-group", host},
      {"blob-as-descriptor", host, "false"},
      {"blob-view.resolve.enabled", host, "true"},
  };
  return all;
}

namespace detail {

/// An option that is set, under the key that sets it.
struct Setting {
  std::string_view key;
  std::string_view value;
};

/// Its own key comes before the older ones.
inline std::optional<Setting> find_setting(const Options& options, const ReadOption& option) {
  if (const auto value = options.find(option.key)) return Setting{option.key, *value};
  for (std::string_view rest = option.older_keys; !rest.empty();) {
    const std::string_view key = rest.substr(0, rest.find(' '));
    if (const auto value = options.find(key)) return Setting{key, *value};
    rest.remove_prefix(key.size() + (key.size() < rest.size() ? 1 : 0));
  }
  return std::nullopt;
}

/// A blank value counts as none, which is how an override unsets what a schema has stored.
inline std::optional<Setting> unless_blank(std::optional<Setting> setting) {
  return setting && !trim(setting->value).empty() ? setting : std::nullopt;
}

inline std::optional<Setting> effective_setting(const Options& stored, const Options& overrides,
                                                const ReadOption& option) {
  const auto given = find_setting(overrides, option);
  return unless_blank(given ? given : find_setting(stored, option));
}

/// Paimon reads booleans and the names of modes in any case, but not names of columns or folders.
inline bool is_same_value(const ReadOption& option, std::string_view a, std::string_view b) {
  const bool is_word = !option.usual.empty() && option.usual.front() != '_';
  return is_word ? equal_ignoring_case(trim(a), trim(b)) : a == b;
}

inline Error refusal_of(Setting setting, std::string_view reason) {
  return unsupported("option ", quote(setting.key), " is ", quote(setting.value), ", ", reason);
}

inline Status check_as_stored(const Options& stored, const Options& overrides,
                              const ReadOption& option) {
  const auto given = find_setting(overrides, option);
  if (!given) return {};
  const auto own = find_setting(stored, option);
  const std::string_view value = own ? own->value : option.usual;
  if (is_same_value(option, given->value, value)) return {};
  return refusal_of(*given, concat("but the table was written with ", quote(value)));
}

/// What stops tarn from planning or searching a table, apart from its access rules.
inline Status check_plan_options(const Options& stored, const Options& overrides) {
  for (const ReadOption& option : read_options()) {
    if (option.handling == ReadOption::Handling::stored) {
      TARN_CHECK(check_as_stored(stored, overrides, option));
    } else if (option.handling == ReadOption::Handling::refused) {
      const auto setting = effective_setting(stored, overrides, option);
      if (!setting || is_same_value(option, setting->value, option.usual)) continue;
      return refusal_of(*setting, "which tarn does not support");
    }
  }
  const std::string_view type = stored.find("type").value_or("table");
  if (equal_ignoring_case(type, "table") || equal_ignoring_case(type, "materialized-table"))
    return {};
  return refusal_of({"type", type}, "and the rows of such a table are not in its snapshots");
}

/// An override can turn the rules on, but not off.
inline Result<bool> has_access_rules(const Options& stored, const Options& overrides) {
  TARN_TRY(const bool by_table, stored.boolean("query-auth.enabled", false));
  TARN_TRY(const bool by_override, overrides.boolean("query-auth.enabled", false));
  return by_table || by_override;
}

inline Status check_access(bool has_rules, const Context& context) {
  if (!has_rules || context.applies_query_auth) return {};
  return unsupported("option 'query-auth.enabled' is on, and this host does not apply the ",
                     "catalog's row filters and column masks");
}

}  // namespace detail

/// For a host that lets its users override options when it scans splits that others planned. It
/// refuses the overrides that only a planner could obey. `branch` is left to the host, which must
/// give that branch's schemas. `SplitScanner` itself checks what the schema has stored.
inline Status check_split_overrides(const Options& stored, const Options& overrides,
                                    const Context& context = {}) {
  using namespace detail;
  using Handling = ReadOption::Handling;
  for (const ReadOption& option : read_options()) {
    if (option.handling == Handling::stored) TARN_CHECK(check_as_stored(stored, overrides, option));
    const bool is_planners = option.handling == Handling::view ||
                             option.handling == Handling::refused || option.key == "scan.bucket" ||
                             option.key == "deletion-vectors.merge-on-read";
    if (!is_planners || option.key == "branch") continue;
    const auto given = unless_blank(find_setting(overrides, option));
    if (!given || is_same_value(option, given->value, option.usual)) continue;
    return refusal_of(*given, "but the rows of a split were chosen when it was planned");
  }
  TARN_TRY(const bool has_rules, has_access_rules(stored, overrides));
  return check_access(has_rules, context);
}

}  // namespace tarn::inline v1
