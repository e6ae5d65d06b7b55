#pragma once

#include <cstdint>
#include <map>
#include <string>

#include <nlohmann/json.hpp>

#include <tarn/avro/avro_file.hpp>
#include <tarn/codec/all.hpp>

#include "support/files.hpp"

namespace tarn::test {

/// Bytes are in hexadecimal.
inline nlohmann::json avro_records(Bytes file) {
  const std::string text = ok(describe_avro_file(MemorySource(file), {.codecs = &all_codecs}));
  return nlohmann::json::parse(text).at("records");
}

struct GoldenSidecar {
  ByteVector sidecar;
  ByteVector manifest;
  std::uint64_t records = 0;
};

/// Those that any manifest list in `goldens/sidecars` names, by their names.
inline std::map<std::string, GoldenSidecar> golden_sidecars() {
  std::map<std::string, GoldenSidecar> found;
  for (const std::string& table : names_in(golden("sidecars"))) {
    const std::string folder = golden("sidecars/" + table + "/table/manifest/");
    for (const std::string& list : names_in(folder)) {
      if (!list.starts_with("manifest-list-")) continue;
      for (const nlohmann::json& meta : avro_records(read_file(folder + list))) {
        const std::string name = meta.at("_EXTRA_FILES").at(0);
        found[name] = {read_file(folder + name),
                       read_file(folder + meta.at("_FILE_NAME").get<std::string>()),
                       meta.at("_NUM_ADDED_FILES").get<std::uint64_t>() +
                           meta.at("_NUM_DELETED_FILES").get<std::uint64_t>()};
      }
    }
  }
  return found;
}

}  // namespace tarn::test
