#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/table/index_family.hpp>
#include <tarn/table/search_mode.hpp>

// The one place where a table's options become index definitions, for automatic builds, manual
// builds and searches of unindexed rows alike.

namespace tarn::inline v1 {
namespace detail {

inline bool is_vector_type(std::string_view type) {
  return type == "ivf-flat" || type == "ivf-pq" || type == "ivf-sq" || type == "ivf-rq" ||
         type == "diskann";
}

/// The vector algorithms are one family. Every other type is a family of its own.
inline std::string_view family_name(std::string_view type) {
  return is_vector_type(type) ? "vector" : type;
}

inline bool is_search_type(std::string_view type) {
  return is_vector_type(type) || type == "full-text";
}

inline Options overlaid(Options base, const Options& top) {
  for (const auto& [key, value] : top.entries()) base.set(key, value);
  return base;
}

/// The one spelling of a vector index's setting, for those that Paimon takes in two.
inline std::string_view usual_vector_setting(std::string_view name) {
  if (name == "index.dimension") return "dimension";
  if (name == "distance.metric") return "metric";
  if (name == "pq.use-opq") return "use-opq";
  constexpr std::string_view graph = "diskann.";
  return name.starts_with(graph) ? name.substr(graph.size()) : name;
}

inline constexpr std::string_view scalar_width_key = "sorted-index.records-per-file";

/// Layers the options of one column's index.
class OptionResolver {
 public:
  OptionResolver(std::string_view column, std::string_view type)
      : type_(type),
        field_prefix_(concat("fields.", column, ".")),
        type_prefix_(concat(type, is_search_type(type) ? "." : "-index.")) {}

  Result<Options> resolve(const Options& table, const Options& overrides) const {
    const Options all = overlaid(table, overrides);
    const Options base = canonical(table);
    const Options top = canonical(overrides);
    const std::string shared_key = field_prefix_ + "index-options";
    const bool shared = all.find(shared_key).has_value();
    const std::string family_key =
        concat(field_prefix_, "global-index.", family_name(type_), ".index-options");
    TARN_TRY(const Options column, read_json(all, shared ? shared_key : family_key));
    for (const auto& [key, value] : column.entries()) {
      const auto other = base.find(key);
      if (shared || !other || *other == value || top.find(key)) continue;
      if (key.starts_with("global-index.")) continue;
      return invalid("option ", quote(family_key), " sets ", quote(key), " to ", quote(value),
                     ", but the table sets it to ", quote(*other));
    }
    return overlaid(overlaid(base, column), top);
  }

  /// For an index of a primary-key table.
  Result<Options> resolve_keyed(const Options& table) const {
    const std::string key = concat(field_prefix_, "pk-", type_, ".index.options");
    if (trim(table.find(key).value_or("")).empty()) return table;
    TARN_TRY(const Options column, read_json(table, key));
    return overlaid(table, column);
  }

 private:
  Result<Options> read_json(const Options& options, const std::string& key) const {
    const auto text = options.find(key);
    if (!text) return Options();
    const auto json = parse_json(*text, "the option", {});
    const auto malformed = [&] {
      return options.bad_value(key, "a JSON object of strings, numbers and booleans");
    };
    if (!json || !json->is_object()) return malformed();
    Options out;
    for (auto entry = json->begin(); entry != json->end(); ++entry) {
      if (entry->is_structured() || entry->is_null() || entry.key().empty()) return malformed();
      const std::string& name = entry.key();
      const bool full = name.starts_with(type_prefix_) || name.starts_with("fields.") ||
                        name.starts_with("global-index.") || name.starts_with("sorted-index.");
      out.set(full ? name : type_prefix_ + name, json_as_text(*entry));
    }
    return canonical(out);
  }

  /// Gives each setting one key within a layer, so that a higher layer wins however it spells it.
  Options canonical(const Options& layer) const {
    Options::Map entries = layer.entries();
    if (!is_search_type(type_)) {
      for (const std::string& old :
           {std::string("sorted-index.records-per-range"), type_prefix_ + "records-per-range",
            std::string("btree-index.records-per-range")}) {
        if (auto node = entries.extract(old)) entries.emplace(scalar_width_key, node.mapped());
      }
    }
    if (!is_vector_type(type_)) return Options(std::move(entries));
    // The column's keys beat the algorithm's. Within either, the usual spelling beats the other.
    for (const std::string& prefix : {type_prefix_, field_prefix_}) {
      const bool is_columns = prefix == field_prefix_;
      for (const auto& [key, value] : layer.entries()) {
        if (!key.starts_with(prefix)) continue;
        std::string_view name = std::string_view(key).substr(prefix.size());
        if (is_columns && name == "global-index.vector.distance-metric") name = "distance.metric";
        if (name.starts_with("global-index.") || name == "index-options") continue;
        const std::string_view usual = usual_vector_setting(name);
        entries.erase(key);
        if (usual == name || !layer.find(concat(prefix, usual))) {
          entries[concat(type_prefix_, usual)] = value;
        }
      }
    }
    return Options(std::move(entries));
  }

  std::string_view type_;
  std::string field_prefix_;
  std::string type_prefix_;
};

/// The family or algorithm that a key such as `global-index.btree.index-columns` declares.
inline std::optional<std::string_view> declared_name(std::string_view key, const Options& all) {
  constexpr std::string_view prefix = "global-index.";
  if (!key.starts_with(prefix)) return std::nullopt;
  // The singular is a fallback for the plural.
  const bool singular = key.ends_with(".index-column") && !all.find(concat(key, "s"));
  if (!singular && !key.ends_with(".index-columns")) return std::nullopt;
  key.remove_prefix(prefix.size());
  const std::size_t dot = key.rfind('.');
  if (dot == std::string_view::npos) return std::nullopt;
  return key.substr(0, dot);
}

/// The type that a key such as `global-index.btree.composite-keys` declares.
inline std::optional<std::string_view> composite_type(std::string_view key) {
  constexpr std::string_view prefix = "global-index.";
  constexpr std::string_view suffix = ".composite-keys";
  if (!key.starts_with(prefix) || !key.substr(prefix.size()).ends_with(suffix)) return std::nullopt;
  return key.substr(prefix.size(), key.size() - prefix.size() - suffix.size());
}

/// The most rows that one payload covers.
inline Result<std::uint64_t> shard_width(const IndexDefinition& definition) {
  const bool search = is_search_type(definition.type);
  TARN_TRY(
      const std::int64_t width,
      definition.options.integer(search ? "global-index.row-count-per-shard" : scalar_width_key,
                                 search ? 100'000 : 1'000'000, 1));
  return static_cast<std::uint64_t>(width);
}

}  // namespace detail

/// Resolves one index, declared or not. `column` is a column's name or, for a composite key,
/// several between commas. `type` is a payload type, or `vector` for the algorithm in
/// `fields.<column>.global-index.vector.index-type`. `overrides` beat the column's JSON options,
/// which beat the table's. For a vector index, every spelling of a setting, `fields.<column>.<key>`
/// included, ends up as `<algorithm>.<key>`, and the metric as `<algorithm>.metric`.
inline Result<IndexDefinition> define_index(const TableSchema& schema, std::string_view column,
                                            std::string_view type, const Options& overrides = {}) {
  TARN_TRY(const Field field, find_key(schema.fields, column));
  std::string resolved(type);
  if (type == "vector") {
    const std::string key = detail::concat("fields.", column, ".global-index.vector.index-type");
    const Options all = detail::overlaid(schema.options, overrides);
    resolved = detail::trim(all.find(key).value_or(""));
    if (!detail::is_vector_type(resolved)) {
      return all.bad_value(key, "ivf-flat, ivf-pq, ivf-sq, ivf-rq or diskann");
    }
  }
  TARN_TRY(Options options,
           detail::OptionResolver(field.name, resolved).resolve(schema.options, overrides));
  return detail::define_on_key(std::move(resolved), field, std::move(options));
}

/// The indexes that the options `global-index.<family>.index-columns` and
/// `global-index.<type>.composite-keys` declare. An empty, repeated or unknown column is an error,
/// as is one column in two families.
inline Result<std::vector<IndexDefinition>> declared_indexes(const TableSchema& schema,
                                                             const Options& overrides = {}) {
  const Options all = detail::overlaid(schema.options, overrides);
  std::vector<IndexDefinition> definitions;
  std::map<std::string_view, std::string_view> declared_by;
  for (const auto& [key, list] : all.entries()) {
    const auto name = detail::declared_name(key, all);
    if (!name) continue;
    for (const std::string_view column : detail::split_names(list)) {
      if (column.empty()) return all.bad_value(key, "a list of column names, none of them empty");
      if (const auto [first, added] = declared_by.emplace(column, key); !added) {
        return detail::invalid("column ", quote(column), " is declared by ", quote(first->second),
                               " and again by ", quote(key));
      }
      if (!find_field(schema.fields, column)) {
        return detail::invalid("option ", quote(key), ": the table has no column ", quote(column),
                               " to index. If it was renamed or dropped, change the option too");
      }
      TARN_TRY(IndexDefinition definition,
               define_index(schema, column, *name, overrides).within("option " + quote(key)));
      definitions.push_back(std::move(definition));
    }
  }
  for (const auto& [key, list] : all.entries()) {
    const auto type = detail::composite_type(key);
    if (!type) continue;
    for (const std::string_view names : detail::split_names(list, ';')) {
      TARN_TRY(IndexDefinition definition,
               define_index(schema, names, *type, overrides).within("option " + quote(key)));
      if (definition.extra_columns.empty() || std::ranges::count(definitions, definition) != 0) {
        return all.bad_value(key, "different keys of two or more columns, such as 'a,b; c,d'");
      }
      definitions.push_back(std::move(definition));
    }
  }
  return definitions;
}

}  // namespace tarn::inline v1
