#pragma once

#include <string>

#include <nlohmann/json.hpp>

#include "support/run.hpp"

namespace tarn::test {

inline std::string split_golden(const std::string& name, const std::string& release = "2.0.0") {
  return golden("splits/" + release + "/" + name);
}

inline nlohmann::json split_cases(const std::string& release = "2.0.0") {
  return nlohmann::json::parse(read_text(split_golden("case.json", release)));
}

inline Outcome inspect(const std::string& path) {
  return run_from_root({TARN_PROGRAM, "inspect", path, "--format", "json"});
}

}  // namespace tarn::test
