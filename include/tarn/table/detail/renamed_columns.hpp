#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/table/declarations.hpp>
#include <tarn/table/table.hpp>

// Paimon renames or drops a column without touching the options that declare its index. Earlier
// schemas say which column an old name meant, so the declarations can be read as they were meant.

namespace tarn::inline v1::detail {

struct FollowedSchema {
  TableSchema schema;  ///< Its options name each declared column as it is called now.
  std::vector<std::string> notes{};
};

/// The id of the last column that had this name before `schema`.
inline Result<std::optional<std::int32_t>> former_id(const Table& table, const TableSchema& schema,
                                                     std::string_view name) {
  for (std::int64_t id = schema.id - 1; id >= 0; --id) {
    TARN_TRY(const auto earlier, if_found(table.schema(id)));
    if (!earlier) break;
    if (const Field* field = find_field((*earlier)->fields, name)) return field->id;
  }
  return std::nullopt;
}

inline std::string outdated_name_note(std::string_view option, std::string_view name,
                                      const Field* now) {
  return concat("option ", quote(option), " names the column ", quote(name),
                now ? ", which is now " + quote(now->name) : ", which is gone",
                ". Update the option");
}

/// Gives the stored options of the column or key `from` to `to`.
inline void move_field_options(const TableSchema& schema, std::string_view from,
                               std::string_view to, Options::Map& options) {
  const std::string prefix = concat("fields.", from, ".");
  for (const auto& [key, value] : schema.options.entries()) {
    if (!key.starts_with(prefix)) continue;
    options.erase(key);
    options.try_emplace(concat("fields.", to, ".", key.substr(prefix.size())), value);
  }
}

/// Rewrites `options[option]`, which lists composite keys. One that has lost a column goes.
inline Status follow_composite_keys(const Table& table, const std::string& option,
                                    Options::Map& options, FollowedSchema& out) {
  const TableSchema& schema = out.schema;
  std::optional<std::string> followed;
  for (const std::string_view key : split_names(*schema.options.find(option), ';')) {
    std::string before;
    std::string after;
    bool is_whole = true;
    for (const std::string_view name : split_names(key)) {
      std::optional<std::int32_t> id;
      if (!find_field(schema.fields, name)) {
        TARN_TRY(id, former_id(table, schema, name));
      }
      const Field* now = id ? schema.find_by_id(*id) : nullptr;
      if (id) out.notes.push_back(outdated_name_note(option, name, now));
      is_whole = is_whole && (!id || (now && now->name.find_first_of(",;") == std::string::npos));
      before += concat(",", name);
      after += concat(",", now ? std::string_view(now->name) : name);
    }
    if (!is_whole) continue;
    if (before != after) move_field_options(schema, before.substr(1), after.substr(1), options);
    followed = concat(followed ? *followed + ";" : "", after.substr(1));
  }
  if (followed) {
    options[option] = *std::move(followed);
  } else {
    options.erase(option);
  }
  return {};
}

/// A name that no column ever had stays, and so does whatever `overrides` declare.
inline Result<FollowedSchema> follow_renames(const Table& table, const TableSchema& schema,
                                             const Options& overrides) {
  const Options all = overlaid(schema.options, overrides);
  std::set<std::string_view> columns;
  for (const Field& field : schema.fields) columns.insert(field.name);
  std::set<std::string_view> declared;
  for (const auto& [key, list] : all.entries()) {
    if (!declared_name(key, all)) continue;
    for (const std::string_view name : split_names(list)) declared.insert(name);
  }

  FollowedSchema out{schema};
  Options::Map options = schema.options.entries();
  for (const auto& [key, list] : schema.options.entries()) {
    if (overrides.find(key)) continue;
    if (composite_type(key)) TARN_CHECK(follow_composite_keys(table, key, options, out));
    if (!declared_name(key, all)) continue;
    std::optional<std::string> followed;
    for (std::string_view name : split_names(list)) {
      std::optional<std::int32_t> id;
      if (!columns.contains(name)) {
        TARN_TRY(id, former_id(table, schema, name));
      }
      if (id) {
        const Field* now = schema.find_by_id(*id);
        out.notes.push_back(outdated_name_note(key, name, now));
        // No list can hold a name with a comma.
        if (!now || now->name.find(',') != std::string::npos) continue;
        if (!declared.insert(now->name).second) continue;
        move_field_options(schema, name, now->name, options);
        name = now->name;
      }
      followed = followed ? concat(*followed, ",", name) : std::string(name);
    }
    if (followed) {
      options[key] = *std::move(followed);
    } else {
      options.erase(key);
      // Or the singular, which this key was hiding, would declare something.
      if (key.ends_with('s')) options.erase(key.substr(0, key.size() - 1));
    }
  }
  out.schema.options = Options(std::move(options));
  return out;
}

}  // namespace tarn::inline v1::detail
