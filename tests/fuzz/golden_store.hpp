#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include <tarn/io/file_system.hpp>
#include <tarn/table/table_schema.hpp>

#include "fuzz/seeds.hpp"

namespace tarn::test::fuzz {

/// The golden tables in memory, under the paths that their splits use, with one file perhaps
/// replaced. No path that an input makes up reaches the real file system.
class GoldenStore final : public FileSystem {
 public:
  explicit GoldenStore(Probe& probe) : probe_(probe) {}

  static const std::map<std::string, ByteVector>& files() {
    static const auto all = [] {
      std::map<std::string, ByteVector> found;
      for (const std::string folder : {"scan", "table", "key-plans"}) {
        for (auto& [path, bytes] : goldens_below(folder)) {
          found[detail::concat("goldens/", folder, "/", path)] = std::move(bytes);
        }
      }
      return found;
    }();
    return all;
  }

  /// The text of each schema of a table in `goldens/scan`. None for an unknown table.
  static std::vector<std::string_view> schema_texts(const std::string& table) {
    std::vector<std::string_view> texts;
    while (true) {
      const auto found = files().find(
          detail::concat("goldens/scan/shop.db/", table, "/schema/schema-", texts.size()));
      if (found == files().end()) return texts;
      texts.push_back(as_text(found->second));
    }
  }

  /// Each split of those tables, after its table's name and some conditions.
  static std::vector<Input> split_seeds() {
    std::vector<Input> seeds;
    for (const std::string& name : names_in(golden("scan"))) {
      if (!name.ends_with(".split")) continue;
      const std::string table = name.substr(0, name.find('-'));
      Input& seed = seeds.emplace_back(Input{{table}, files().at("goldens/scan/" + name)});
      if (const auto answers = files().find("goldens/scan/" + table + ".json");
          answers != files().end()) {
        add_conditions(nlohmann::json::parse(as_text(answers->second)), 2, seed.lines);
      } else {
        seed.lines.emplace_back("id > 1");
      }
    }
    return seeds;
  }

  /// Borrows `bytes`.
  void replace(std::string path, Bytes bytes) {
    replaced_path_ = std::move(path);
    replacement_ = bytes;
  }

  Result<AnySource> open(const std::string& path) override {
    const auto found = files().find(path);
    if (found == files().end()) return detail::not_found("no file ", quote(path));
    return probe_.source(path == replaced_path_ ? replacement_ : Bytes(found->second));
  }

  Result<std::vector<std::string>> list(const std::string& path) override {
    std::vector<std::string> names;
    const std::string prefix = path + "/";
    for (auto at = files().lower_bound(prefix);
         at != files().end() && at->first.starts_with(prefix); ++at) {
      names.push_back(at->first.substr(prefix.size()));
    }
    return names;
  }

  Result<std::unique_ptr<OutputFile>> create(const std::string& /*path*/,
                                             IfExists /*if_exists*/) override {
    throw std::logic_error("a reader created a file");
  }
  Status remove(const std::string& /*path*/) override {
    throw std::logic_error("a reader removed a file");
  }

 private:
  Probe& probe_;
  std::string replaced_path_;
  Bytes replacement_;
};

}  // namespace tarn::test::fuzz
