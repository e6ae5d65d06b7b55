#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include "fuzz/target.hpp"
#include "support/files.hpp"

// Finds seeds among the goldens.

namespace tarn::test::fuzz {

/// Every file below a folder of goldens, by its path from there.
inline std::map<std::string, ByteVector> goldens_below(const std::string& folder) {
  const std::string root = golden(folder) + "/";
  std::map<std::string, ByteVector> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(root)) {
    const std::string path = entry.path().string();
    if (entry.is_regular_file()) files[path.substr(root.size())] = read_file(path);
  }
  return files;
}

inline ByteVector body_of(std::string_view text) {
  return {as_bytes(text).begin(), as_bytes(text).end()};
}

/// Appends a few of the conditions that a golden's JSON has answers for, of varied operators.
inline void add_conditions(const nlohmann::json& answers, std::size_t count,
                           std::vector<std::string>& lines) {
  const nlohmann::json& queries = answers["queries"];
  for (std::size_t i = 0; i < count; ++i) {
    const std::string where = queries[(2 * i + 1) * queries.size() / (2 * count)]["where"];
    if (where.find_first_of(std::string_view("\n\0", 2)) == std::string::npos)
      lines.push_back(where);
  }
}

/// The files called `name` in a folder of cases, each after its schema and some conditions.
inline std::vector<Input> index_seeds(const std::string& folder, std::string_view name) {
  std::vector<Input> seeds;
  const auto files = goldens_below(folder);
  for (const auto& [path, bytes] : files) {
    const std::size_t slash = path.find('/');
    if (slash == std::string::npos || !path.ends_with(".bin") ||
        !path.substr(slash + 1).starts_with(name)) {
      continue;
    }
    const auto answers =
        nlohmann::json::parse(as_text(files.at(path.substr(0, slash) + "/case.json")));
    add_conditions(answers, 5, seeds.emplace_back(Input{{answers["schema"]}, bytes}).lines);
  }
  return seeds;
}

}  // namespace tarn::test::fuzz
