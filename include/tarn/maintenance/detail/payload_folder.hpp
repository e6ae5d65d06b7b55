#pragma once

#include <string>
#include <string_view>

#include <tarn/core/options.hpp>
#include <tarn/io/local_file_system.hpp>
#include <tarn/table/table.hpp>

// Where new payloads go. An external path is committed as it is written, so it must lead to the
// same file from every folder and for every engine.

namespace tarn::inline v1::detail {

inline constexpr std::string_view external_path_key = "global-index.external-path";

/// Empty if payloads go to the table's own `index/`.
inline Result<std::string_view> external_path_of(const Options& options) {
  const std::string_view path = trim(options.find(external_path_key).value_or(""));
  const std::string_view scheme = scheme_of(path);
  const std::string_view rest = path.substr(scheme.empty() ? 0 : scheme.size() + 1);
  const bool names_host = rest.starts_with("//") && !rest.starts_with("///");
  // Without a scheme or with `file:`, some engines would take a host for a folder.
  const bool is_local = scheme.empty() || equal_ignoring_case(scheme, "file");
  if (path.empty() || (rest.starts_with('/') && rest != "//" && !(is_local && names_host))) {
    return path;
  }
  return options.bad_value(external_path_key,
                           "an absolute path, such as file:///data/indexes or s3://bucket/indexes");
}

struct PayloadFolder {
  std::string path;
  bool is_external = false;

  /// It asks the storage about an external folder, to find one that the host cannot reach.
  static Result<PayloadFolder> of(const Table& table, const Options& options) {
    TARN_TRY(std::string_view external, external_path_of(options));
    if (external.empty()) return PayloadFolder{table.location() + "/index"};
    const std::string_view store = scheme_of(table.location());
    if (scheme_of(external).empty() && !store.empty() && store != "file") {
      return options.bad_value(external_path_key,
                               concat("a path with a scheme, since the table is on ", store, ":"));
    }
    while (external.ends_with('/')) external.remove_suffix(1);
    TARN_CHECK(if_found(table.files().open(concat(external, "/global-index.index")))
                   .within("option " + quote(external_path_key)));
    return PayloadFolder{std::string(external), true};
  }
};

}  // namespace tarn::inline v1::detail
