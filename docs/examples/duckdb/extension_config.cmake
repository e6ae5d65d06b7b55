# For DuckDB's own build: -DDUCKDB_EXTENSION_CONFIGS=<this file>, with tarn installed.
duckdb_extension_load(parquet)
duckdb_extension_load(tarn
  SOURCE_DIR ${CMAKE_CURRENT_LIST_DIR} INCLUDE_DIR ${CMAKE_CURRENT_LIST_DIR})
