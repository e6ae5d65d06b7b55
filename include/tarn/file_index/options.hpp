#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <tarn/core/options.hpp>

namespace tarn::inline v1 {
namespace detail::file_index {

inline constexpr std::string_view option_prefix = "file-index.";

/// `file-index.<type>.columns`, with no column; or `file-index.<type>.<column>.<setting>`.
struct OptionKey {
  std::string_view type;
  std::optional<std::string_view> column;
  std::string_view setting;
};

/// Nothing for a key that is about no one index type.
inline std::optional<OptionKey> parse_option_key(std::string_view key) {
  if (!key.starts_with(option_prefix)) return std::nullopt;
  key.remove_prefix(option_prefix.size());
  const std::size_t first = key.find('.');
  const std::size_t last = key.rfind('.');
  if (key.ends_with(".columns")) return OptionKey{key.substr(0, last), {}, {}};
  if (first == last) return std::nullopt;
  return OptionKey{key.substr(0, first), key.substr(first + 1, last - first - 1),
                   key.substr(last + 1)};
}

/// As in Java, commas may trail the list.
inline std::vector<std::string_view> split_columns(std::string_view list) {
  list = list.substr(0, list.find_last_not_of(',') + 1);
  std::vector<std::string_view> names;
  for (std::size_t start = 0, end = 0; start <= list.size(); start = end + 1) {
    end = std::min(list.find(',', start), list.size());
    names.push_back(trim(list.substr(start, end - start)));
  }
  return names;
}

/// `m` for `m[k]`, and any other name whole.
inline std::string_view top_level_column(std::string_view name) {
  return name.ends_with(']') ? name.substr(0, name.find('[')) : name;
}

}  // namespace detail::file_index

/// One index that a table's options ask for.
struct FileIndexSpec {
  std::string column;  ///< `m[k]` for the key `k` of the map `m`.
  std::string type;
  Options options{};  ///< With short keys, such as `fpp`.

  friend bool operator==(const FileIndexSpec&, const FileIndexSpec&) = default;
};

/// What the `file-index.*` table options tell a writer.
struct FileIndexOptions {
  int format_version = 1;
  std::uint64_t in_manifest_threshold = 500;
  std::vector<FileIndexSpec> indexes{};

  /// A setting for a map applies to each of its indexed keys that has none of its own.
  static Result<FileIndexOptions> parse(const Options& table) {
    using namespace detail::file_index;
    FileIndexOptions out;
    TARN_TRY(const auto version, table.integer("file-index.format.version", 1, 1, 2));
    out.format_version = static_cast<int>(version);
    TARN_TRY(out.in_manifest_threshold, table.memory_size("file-index.in-manifest-threshold",
                                                          out.in_manifest_threshold, 0, INT32_MAX));
    Takers takers;
    for (const auto& [key, value] : table.entries()) {
      const auto parsed = parse_option_key(key);
      if (!parsed || parsed->column) continue;
      std::set<std::string_view> listed;
      for (const std::string_view column : split_columns(value)) {
        if (column.empty()) return table.bad_value(key, "column names between commas");
        if (!listed.insert(column).second) continue;
        takers[{parsed->type, column}].push_back(out.indexes.size());
        if (const std::string_view map = top_level_column(column); map != column) {
          takers[{parsed->type, map}].push_back(out.indexes.size());
        }
        out.indexes.push_back({std::string(column), std::string(parsed->type)});
      }
    }
    for (const auto& [key, value] : table.entries()) {
      const auto parsed = parse_option_key(key);
      // Java ignores a key with more dots, so a table may hold one that names no column.
      if (!parsed || !parsed->column || out.apply(*parsed, value, takers) ||
          parsed->column->find('.') != std::string_view::npos) {
        continue;
      }
      return detail::invalid("option ", quote(key), " is for the column ", quote(*parsed->column),
                             ", which ", option_prefix, printable(parsed->type),
                             ".columns does not list");
    }
    return out;
  }

  friend bool operator==(const FileIndexOptions&, const FileIndexOptions&) = default;

 private:
  /// By type and column, the positions of the indexes that a setting is for.
  using Takers = std::map<std::pair<std::string_view, std::string_view>, std::vector<std::size_t>>;

  /// Returns whether any index took the setting.
  bool apply(const detail::file_index::OptionKey& key, const std::string& value,
             const Takers& takers) {
    const auto found = takers.find({key.type, key.column.value_or("")});
    if (found == takers.end()) return false;
    for (const std::size_t position : found->second) {
      FileIndexSpec& index = indexes[position];
      if (index.column == key.column || !index.options.find(key.setting))
        index.options.set(std::string(key.setting), value);
    }
    return true;
  }
};

/// A table's options after top-level columns are renamed, all at once, from each key of `renames`
/// to its value. Only the names in `file-index.*` options change.
inline Result<Options> rename_file_index_columns(const Options& table,
                                                 const Options::Map& renames) {
  using namespace detail::file_index;
  const auto rename = [&](std::string_view name) -> Result<std::string> {
    const auto found = renames.find(renames.contains(name) ? name : top_level_column(name));
    if (found == renames.end()) return std::string(name);
    const std::string& to = found->second;
    if (to.empty() || to.find(',') != std::string::npos || detail::trim(to) != to) {
      return detail::invalid("a list of indexed columns cannot hold the name ", quote(to));
    }
    return detail::concat(to, name.substr(found->first.size()));
  };
  Options::Map out;
  for (auto [old_key, value] : table.entries()) {
    std::string key = old_key;
    const auto parsed = parse_option_key(old_key);
    if (parsed && parsed->column) {
      TARN_TRY(const std::string column, rename(*parsed->column));
      key = detail::concat(option_prefix, parsed->type, ".", column, ".", parsed->setting);
    } else if (parsed) {
      std::string list;
      for (const std::string_view name : split_columns(value)) {
        TARN_TRY(const std::string column, rename(name));
        list += "," + column;
      }
      value = list.substr(1);
    }
    if (!out.emplace(key, value).second) {
      return detail::invalid("the renaming gives two options the key ", quote(key));
    }
  }
  return Options(std::move(out));
}

}  // namespace tarn::inline v1
