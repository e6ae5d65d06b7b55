# The extension. As part of tarn's build it needs only DuckDB's headers, and leaves DuckDB's symbols to
# the process that loads it. DuckDB's own build can add this folder too: see extension_config.cmake.

# DuckDB's headers and tarn's planner each take long to compile, so each is compiled once, side by side.
file(GLOB engine_sources CONFIGURE_DEPENDS *.cpp)
list(FILTER engine_sources EXCLUDE REGEX "/planning.cpp$")

if(COMMAND build_extension_library)
  set(duckdb_sources ${PROJECT_SOURCE_DIR})
  find_package(tarn REQUIRED)
  find_package(nlohmann_json 3.11 REQUIRED)
  build_extension_library(tarn ${engine_sources} planning.cpp)
  set(targets tarn_extension tarn_loadable_extension)
  foreach(target IN LISTS targets)
    target_link_libraries(${target} tarn::tarn tarn::dispatch nlohmann_json::nlohmann_json
                          zstd lz4 deflate snappy)
  endforeach()
else()
  include(download.cmake)
  add_library(tarn_duckdb MODULE ${engine_sources} planning.cpp)
  # The packages do not export the class for a Parquet offset index, which is in this generated file.
  add_library(duckdb_thrift OBJECT ${duckdb_sources}/third_party/parquet/parquet_types.cpp)
  set_target_properties(duckdb_thrift PROPERTIES
    POSITION_INDEPENDENT_CODE ON EXPORT_COMPILE_COMMANDS OFF)
  target_compile_options(duckdb_thrift PRIVATE -ffunction-sections -fdata-sections)
  target_link_libraries(tarn_duckdb PRIVATE duckdb_thrift)
  set(targets tarn_duckdb duckdb_thrift)
  set_source_files_properties(planning.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
  set_target_properties(tarn_duckdb PROPERTIES
    UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0 CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON
    PREFIX "" OUTPUT_NAME tarn SUFFIX .duckdb_extension LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  # DuckDB's packages are built without assertions, which add members to its classes.
  target_compile_definitions(tarn_duckdb PRIVATE NDEBUG DUCKDB_BUILD_LOADABLE_EXTENSION)
  target_link_libraries(tarn_duckdb PRIVATE tarn_program)
  # GCC reports a member of one of DuckDB's own classes, once that is inlined.
  target_compile_options(tarn_duckdb PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
  target_link_options(tarn_duckdb PRIVATE LINKER:--gc-sections
    LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  add_custom_command(TARGET tarn_duckdb POST_BUILD VERBATIM
    COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/add_footer.py $<TARGET_FILE:tarn_duckdb>
            ${PROJECT_VERSION} ${duckdb_version})
endif()

set(folders src/include extension/parquet/include third_party/parquet third_party/thrift
    third_party/fastpforlib third_party/fmt/include third_party/re2 third_party/utf8proc/include)
list(TRANSFORM folders PREPEND ${duckdb_sources}/)
foreach(target IN LISTS targets)
  target_include_directories(${target} SYSTEM PRIVATE ${folders})
endforeach()
