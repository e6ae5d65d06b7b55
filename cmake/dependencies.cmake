# Finds what tarn needs. Only a top-level build ever downloads: first into a conda-forge prefix,
# and failing that from pinned sources. A target that a parent project has defined is used as it is.

set(TARN_CONDA_PREFIX "${PROJECT_SOURCE_DIR}/build/deps"
    CACHE PATH "Where a top-level build installs missing packages")

if(TARN_BUILD_PROGRAM OR TARN_BUILD_TESTS OR TARN_BUILD_BENCHMARKS OR TARN_DUCKDB)
  set(tarn_builds_programs ON)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/find_packages.cmake)

# Leaves the names of the packages that it did not find in tarn_missing.
macro(tarn_find_dependencies)
  set(tarn_missing "")
  tarn_find_header_dependencies()
  if(tarn_builds_programs)
    tarn_find_codecs()
    tarn_find_package(CLI11::CLI11 CLI11 2 CONFIG)
  elseif(TARN_BUILD_DEMO)
    tarn_find_plain(tarn_zstd zstd zstd.h zstd)
  endif()
  if(tarn_builds_programs OR TARN_BUILD_DEMO)
    tarn_find_package(nlohmann_json::nlohmann_json nlohmann_json 3.11 CONFIG)
  endif()
  if(TARN_BUILD_TESTS)
    tarn_find_package(GTest::gtest_main GTest 1.12 CONFIG)
  endif()
  if(TARN_BUILD_BENCHMARKS)
    tarn_find_package(benchmark::benchmark benchmark 1.8 CONFIG)
  endif()
endmacro()

if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/conda_prefix.cmake)
  # Imported targets cannot be taken back, and compiled packages from two origins may not link
  # together. So the system is searched in a scratch folder, and the prefix replaces all of it.
  if(NOT EXISTS ${TARN_CONDA_PREFIX}/conda-meta)
    add_subdirectory(${CMAKE_CURRENT_LIST_DIR}/probe probe)
  endif()
  if(tarn_missing OR EXISTS ${TARN_CONDA_PREFIX}/conda-meta)
    tarn_use_conda_prefix()
  endif()
  if(tarn_missing AND NOT tarn_uses_conda_prefix)
    include(${CMAKE_CURRENT_LIST_DIR}/fetch_sources.cmake)
  endif()
endif()

tarn_find_dependencies()
if(tarn_missing)
  list(JOIN tarn_missing ", " tarn_missing)
  message(FATAL_ERROR "tarn needs these packages, or newer versions of them: ${tarn_missing}. "
                      "Add their prefix to CMAKE_PREFIX_PATH, or define their targets first.")
endif()

# Only writing an fm index needs a suffix sorter, so the programs are built without one if need be.
if(tarn_builds_programs)
  tarn_find_plain(tarn_divsufsort divsufsort divsufsort.h divsufsort)
  if(tarn_missing AND tarn_uses_conda_prefix)
    # conda-forge has libdivsufsort only inside this package, of which nothing else is linked.
    tarn_add_to_conda_prefix(sdsl-lite)
    tarn_find_plain(tarn_divsufsort divsufsort divsufsort.h divsufsort)
  endif()
  if(NOT TARGET tarn_divsufsort)
    message(STATUS "libdivsufsort was not found, so the programs will not build fm indexes")
  endif()
  set(tarn_missing "")
endif()
