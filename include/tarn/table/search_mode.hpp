#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <tarn/core/options.hpp>

namespace tarn::inline v1 {

/// What a search does about rows that no index covers.
enum class SearchMode : std::uint8_t {
  fast,    ///< Leaves them out.
  full,    ///< Adds every uncovered id below the snapshot's next row id.
  detail,  ///< Adds the uncovered rows of live files.
};

/// Reads `<kind>-index.search-mode`, where `kind` is `scalar`, `vector` or `full-text`, and then
/// `global-index.search-mode`. Unlike Java's, the default is `full`, which loses no row.
inline Result<SearchMode> search_mode(const Options& options, std::string_view kind) {
  for (const std::string_view scope : {kind, std::string_view("global")}) {
    const std::string key = detail::concat(scope, "-index.search-mode");
    const auto text = options.find(key);
    if (!text) continue;
    if (detail::equal_ignoring_case(detail::trim(*text), "fast")) return SearchMode::fast;
    if (detail::equal_ignoring_case(detail::trim(*text), "full")) return SearchMode::full;
    if (detail::equal_ignoring_case(detail::trim(*text), "detail")) return SearchMode::detail;
    return options.bad_value(key, "fast, full or detail");
  }
  return SearchMode::full;
}

}  // namespace tarn::inline v1
