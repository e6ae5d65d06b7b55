#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include <tarn/core/text.hpp>

// The files of a Paimon table that the commands on one file do not read. Some have no magic number,
// and are known only by the names that Paimon gives them.

namespace cli {

/// A file as far as it is needed to tell its kind.
struct FileEnds {
  std::string_view name;  ///< Without its folder.
  std::uint64_t size;
  std::string_view head;  ///< The first and the last 64 bytes, or the whole of a shorter file.
  std::string_view tail;

  /// Whether the name is `prefix`, a UUID, and then anything.
  bool is_named(std::string_view prefix) const {
    if (!name.starts_with(prefix) || name.size() < prefix.size() + 36) return false;
    const std::string_view uuid = name.substr(prefix.size(), 36);
    return uuid.find_first_not_of("0123456789abcdef-") == std::string_view::npos && uuid[8] == '-';
  }

  /// Whether it ends with `magic` and then `gap` more bytes.
  bool closes_with(std::string_view magic, std::size_t gap = 0) const {
    return tail.size() > gap && tail.substr(0, tail.size() - gap).ends_with(magic);
  }

  bool is_json_with(std::string_view key) const {
    return head.starts_with('{') && head.find(key) != std::string_view::npos;
  }
};

inline std::optional<std::string> unread_data_file(const FileEnds& file) {
  const auto columnar = [&](const char* format) {
    const char* content = file.is_named("manifest-list-")    ? "a manifest list"
                          : file.is_named("manifest-")       ? "a manifest"
                          : file.is_named("index-manifest-") ? "an index manifest"
                                                             : "a data file";
    return std::string(content) + " in " + format;
  };
  if (file.head.starts_with("PAR1") && file.closes_with("PAR1")) return columnar("Parquet");
  if (file.head.starts_with("PARE") && file.closes_with("PARE"))
    return columnar("encrypted Parquet");
  if (file.head.starts_with("ORC") && file.closes_with("ORC", 1)) return columnar("ORC");
  if (file.closes_with("LANC")) return "a data file in Lance";
  if (file.closes_with("SWOR")) return "a data file in Paimon's row format";
  // One that holds only NULLs has no magic number.
  if ((file.head.starts_with("\xcf\x11NX") || file.name.ends_with(".blob")) &&
      file.closes_with("\1")) {
    return "a blob file";
  }
  if (!file.is_named("data-") && !file.is_named("changelog-")) return std::nullopt;
  for (const std::string format : {"csv", "json", "text", "mosaic"}) {
    if (file.name.find("." + format) == std::string_view::npos) continue;
    return "by its name, a data file in the format " + format;
  }
  return std::nullopt;
}

inline std::optional<std::string> unread_index_file(const FileEnds& file) {
  using namespace std::string_view_literals;
  if (file.head.starts_with("PFA1") && file.closes_with("PFA1"))
    return "a Puffin file of Iceberg's";
  // It is only 32-bit hashes. The other files that are named alike have magic numbers.
  if (file.is_named("index-") && file.size % 4 == 0) {
    return "by its name and size, the hash index of a dynamic bucket";
  }
  // It starts with its version and its number of rows, where today's format has zeros.
  if (file.is_named("bitmap-global-index-") && file.size > 8 &&
      (file.head[0] == 1 || file.head[0] == 2) && file.head.substr(1, 4) != "\0\0\0\0"sv) {
    return "a bitmap global index of Paimon 1.4";
  }
  const std::size_t end = file.name.find("-global-index-");
  if (end == std::string_view::npos || !file.is_named(file.name.substr(0, end + 14)))
    return std::nullopt;
  const std::string_view type = file.name.substr(0, end);
  for (const std::string_view read :
       {"btree", "bitmap", "multivalue", "full-text", "vector", "fm"}) {
    if (type.starts_with(read)) return std::nullopt;  // so it must show its magic number
  }
  return "by its name, a global index of type " + tarn::quote(type);
}

inline std::optional<std::string> unread_metadata_file(const FileEnds& file) {
  if (file.head.starts_with("PMSC")) return "the sidecar of a manifest";
  if (file.head.starts_with("\xac\xed") && file.size > 4) return "a Java object stream";
  if (file.name.ends_with(".crc") && file.head.starts_with("crc"))
    return "a checksum file of Hadoop's";
  if (file.name.ends_with(".reassign-plan")) return "by its name, a plan to reassign row ids";
  if (file.is_json_with("\"nextSnapshot\"")) return "the position of a consumer";
  if (file.is_json_with("\"format-version\"")) return "the metadata of an Iceberg table";
  if (file.is_named("stat-")) return "by its name, the statistics of a table";
  if (file.name.starts_with("service-") && file.head.starts_with('['))
    return "the addresses of a service";
  if (file.name.ends_with("_SUCCESS"))
    return "by its name, the mark of a finished partition or tag";
  return std::nullopt;
}

/// What the file is, in words, if it is a whole one of those kinds. Ask only about a file that has
/// the magic number of no `Format`.
inline std::optional<std::string> unread_kind(const FileEnds& file) {
  for (const auto kind_of : {unread_data_file, unread_index_file, unread_metadata_file}) {
    if (auto kind = kind_of(file)) return kind;
  }
  return std::nullopt;
}

}  // namespace cli
