#pragma once

// DuckDB's own build looks for this header and this class when it links an extension in.

#include <string>

#include <duckdb.hpp>

namespace duckdb {

class TarnExtension : public Extension {
 public:
  void Load(ExtensionLoader& loader) override;
  std::string Name() override { return "tarn"; }
};

}  // namespace duckdb
