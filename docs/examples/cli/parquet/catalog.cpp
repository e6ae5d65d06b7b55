#include "catalog.hpp"

#include <cstdlib>
#include <string_view>
#include <utility>

#include "host.hpp"

namespace cli {
namespace {

constexpr const char* token_variable = "TARN_CATALOG_TOKEN";

/// Names that were copied from SQL may be in backquotes.
std::string_view unquoted(std::string_view name) {
  const bool is_quoted = name.size() > 1 && name.starts_with('`') && name.ends_with('`');
  return is_quoted ? name.substr(1, name.size() - 2) : name;
}

/// Says which input of the program is at fault.
template <class T>
tarn::Result<T> explained(tarn::Result<T> result) {
  if (result.ok()) return result;
  const tarn::Error& error = result.error();
  if (error.code() == tarn::ErrorCode::invalid_argument) return from_arguments(std::move(result));
  if (error.host_code() != 401) return result;
  return tarn::Error(error.code(), error.message() + "; check " + token_variable);
}

}  // namespace

void add_catalog_options(CLI::App& command, CatalogArguments& arguments) {
  const auto add = [&](const char* name, auto& variable, const std::string& description) {
    return command.add_option(name, variable, description)->group("Catalog");
  };
  // CLI11 would take an empty value for none, and so a shell variable that is unset for no catalog.
  CLI::Option* url =
      command
          .add_option_function<std::string>(
              "--catalog", [&arguments](const std::string& value) { arguments.url = value; },
              std::string("The URL of a REST catalog. Its token goes in ") + token_variable)
          ->group("Catalog");
  add("--warehouse", arguments.warehouse, "The catalog's warehouse")->needs(url);
  add("--catalog-timeout", arguments.http.timeout_seconds, "Seconds to wait for each reply")
      ->check(CLI::Range(1, 3600))
      ->capture_default_str()
      ->needs(url);
  add("--catalog-ca", arguments.http.ca_file, "A PEM file of the certificates to trust")
      ->check(CLI::ExistingFile)
      ->needs(url);
}

tarn::Result<CatalogEntry> CatalogEntry::find(const std::string& name,
                                              const CatalogArguments& arguments) {
  const std::string_view whole = name;
  const std::size_t dot = whole.find('.', whole.starts_with('`') ? whole.find('`', 1) : 0);
  if (dot == std::string_view::npos || whole.substr(0, dot).find('/') != std::string_view::npos) {
    return usage_error("with --catalog, the table is DB.TABLE, and not a folder");
  }
  const auto token = [](bool /*was_refused*/) -> tarn::Result<std::string> {
    const char* value = std::getenv(token_variable);
    return std::string(value ? value : "");
  };
  TARN_TRY(auto curl, open_curl(arguments.http));
  const tarn::RestSettings settings{arguments.url.value_or(""), arguments.warehouse, token};
  TARN_TRY(const auto catalog, explained(tarn::RestCatalog::connect(*curl, settings)));
  TARN_TRY(auto found, explained(catalog.find_table(unquoted(whole.substr(0, dot)),
                                                    unquoted(whole.substr(dot + 1)))));
  return CatalogEntry{std::move(curl), std::move(found)};
}

}  // namespace cli
