#pragma once

#include <memory>
#include <optional>
#include <string>

#include <CLI/CLI.hpp>

#include <tarn/catalog.hpp>

#include "curl_transport.hpp"

namespace cli {

struct CatalogArguments {
  std::optional<std::string> url;
  std::string warehouse;
  HttpSettings http;
};

void add_catalog_options(CLI::App& command, CatalogArguments& arguments);

/// A table of a REST catalog, and the transport that it uses.
struct CatalogEntry {
  /// `name` is `DB.TABLE`, and `arguments` has a URL. The token is that of `TARN_CATALOG_TOKEN`.
  static tarn::Result<CatalogEntry> find(const std::string& name,
                                         const CatalogArguments& arguments);

  std::unique_ptr<tarn::HttpTransport> transport;
  tarn::CatalogTable table;
};

}  // namespace cli
