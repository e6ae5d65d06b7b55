# Sets duckdb_sources to DuckDB's source tree, for its internal headers. Its Python package on PyPI has
# the tree that the wheel of the same version was built from.

set(duckdb_version 2.0.1)
set(duckdb_sha256 5b3f493140e35b75298ee0fc606d98e3065e8601e64fe81b09326de7a6fd68e0)

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
set(downloads ${PROJECT_BINARY_DIR}/downloads)
set(duckdb_sources ${downloads}/duckdb-${duckdb_version}/external/duckdb)
if(EXISTS ${downloads}/${duckdb_sha256})
  return()
endif()

message(STATUS "Downloading the headers of DuckDB ${duckdb_version}")
file(WRITE ${downloads}/requirements.txt "duckdb==${duckdb_version} --hash=sha256:${duckdb_sha256}\n")
execute_process(COMMAND ${Python3_EXECUTABLE} -m venv ${downloads}/venv COMMAND_ERROR_IS_FATAL ANY)
execute_process(
  COMMAND venv/bin/pip download --quiet --no-deps --no-binary duckdb -r requirements.txt
  WORKING_DIRECTORY ${downloads} COMMAND_ERROR_IS_FATAL ANY)
file(ARCHIVE_EXTRACT INPUT ${downloads}/duckdb-${duckdb_version}.tar.gz DESTINATION ${downloads})
file(TOUCH ${downloads}/${duckdb_sha256})
