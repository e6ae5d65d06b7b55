#include "tarn_extension.hpp"

#include <duckdb/main/extension/extension_loader.hpp>

#include "functions.hpp"

void duckdb::TarnExtension::Load(ExtensionLoader& loader) {
  loader.SetDescription("Reads Apache Paimon tables through their indexes");
  DBConfig& config = DBConfig::GetConfig(loader.GetDatabaseInstance());
  tarn_duckdb::Session::add_settings(config);
  OptimizerExtension::Register(config, tarn_duckdb::shortcuts());
  loader.RegisterFunction(tarn_duckdb::scan_function());
  loader.RegisterFunction(tarn_duckdb::indexes_function());
}

extern "C" {
DUCKDB_CPP_EXTENSION_ENTRY(tarn, loader) { duckdb::TarnExtension().Load(loader); }
}
