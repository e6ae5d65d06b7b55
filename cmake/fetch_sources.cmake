# Builds each package named in tarn_missing from a pinned release. The last resort of a top-level
# build; FETCHCONTENT_SOURCE_DIR_<NAME> points any of them at a local copy.

include(FetchContent)
set(tarn_fetches_sources ON)
set(TARN_SOURCES_URL https://github.com CACHE STRING "Where the sources of missing packages are")

set(CMAKE_POLICY_DEFAULT_CMP0077 NEW) # the plain variables below override the packages' options
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(ENABLE_ROARING_TESTS OFF)
set(ROARING_USE_CPM OFF)
set(ZSTD_BUILD_PROGRAMS OFF)
set(ZSTD_BUILD_SHARED OFF)
set(ZSTD_BUILD_TESTS OFF)
set(LZ4_BUILD_CLI OFF)
set(LIBDEFLATE_BUILD_GZIP OFF)
set(LIBDEFLATE_BUILD_SHARED_LIB OFF)
set(SNAPPY_BUILD_TESTS OFF)
set(SNAPPY_BUILD_BENCHMARKS OFF)
set(BENCHMARK_ENABLE_TESTING OFF)
set(INSTALL_GTEST OFF)

# Stops with a list of what to install, where FetchContent would stop with a log of failed downloads.
function(tarn_require_source name repository)
  string(TOUPPER ${name} upper)
  string(TOLOWER ${name} lower)
  file(GLOB fetched ${FETCHCONTENT_BASE_DIR}/${lower}-src/*)
  if(fetched OR FETCHCONTENT_SOURCE_DIR_${upper})
    return()
  endif()
  execute_process(COMMAND git ls-remote ${TARN_SOURCES_URL}/${repository}.git HEAD
                  RESULT_VARIABLE status TIMEOUT 30 OUTPUT_QUIET ERROR_QUIET)
  if(status EQUAL 0)
    return()
  endif()

  set(advice
      "Boost 1.74 (libboost-dev)" "roaring 2.1.2 (libroaring-dev)" "xsimd 10 (libxsimd-dev)"
      "xxHash 0.8 (libxxhash-dev)" "zstd (libzstd-dev)" "lz4 (liblz4-dev)"
      "libdeflate (libdeflate-dev)" "snappy (libsnappy-dev)" "CLI11 2 (libcli11-dev)"
      "nlohmann_json 3.11 (nlohmann-json3-dev)" "GTest 1.12 (libgtest-dev)"
      "benchmark 1.8 (libbenchmark-dev)")
  list(JOIN tarn_missing "|" names)
  list(FILTER advice INCLUDE REGEX "^(${names}) ")
  list(JOIN advice "\n  " advice)
  message(FATAL_ERROR
    "tarn needs these packages, in at least these versions. Debian's names are in parentheses.\n"
    "  ${advice}\n"
    "Install them, or put micromamba on PATH, which will. They cannot be built from source, because "
    "git is missing or cannot reach ${TARN_SOURCES_URL}.")
endfunction()

# `folder` holds the package's CMakeLists.txt; "none" fetches its headers alone.
macro(tarn_fetch name repository tag folder)
  if(${name} IN_LIST tarn_missing)
    tarn_require_source(${name} ${repository})
    FetchContent_Declare(${name} GIT_REPOSITORY ${TARN_SOURCES_URL}/${repository}.git
                         GIT_TAG ${tag} GIT_SHALLOW ON GIT_SUBMODULES "" SOURCE_SUBDIR ${folder} SYSTEM)
    FetchContent_MakeAvailable(${name})
  endif()
endmacro()

# Gives a fetched package the target name that an installed one has.
function(tarn_adopt target include_dir)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${include_dir})
  target_link_libraries(${target} INTERFACE ${ARGN})
endfunction()

tarn_fetch(roaring RoaringBitmap/CRoaring v4.2.1 .)
tarn_fetch(xsimd xtensor-stack/xsimd 13.2.0 .)
tarn_fetch(xxHash Cyan4973/xxHash v0.8.3 none)
tarn_fetch(zstd facebook/zstd v1.5.7 build/cmake)
tarn_fetch(lz4 lz4/lz4 v1.10.0 build/cmake)
tarn_fetch(libdeflate ebiggers/libdeflate v1.24 .)
tarn_fetch(snappy google/snappy 1.2.2 .)
tarn_fetch(nlohmann_json nlohmann/json v3.12.0 .)
tarn_fetch(CLI11 CLIUtils/CLI11 v2.5.0 .)
tarn_fetch(GTest google/googletest v1.17.0 .)
tarn_fetch(benchmark google/benchmark v1.9.4 .)

if(Boost IN_LIST tarn_missing)
  tarn_require_source(Boost boostorg/boost)
  FetchContent_Declare(Boost SOURCE_SUBDIR none
    URL ${TARN_SOURCES_URL}/boostorg/boost/releases/download/boost-1.87.0/boost-1.87.0-b2-nodocs.tar.xz)
  FetchContent_MakeAvailable(Boost)
  tarn_adopt(Boost::headers ${boost_SOURCE_DIR})
endif()
if(roaring IN_LIST tarn_missing AND NOT TARGET roaring::roaring)
  tarn_adopt(roaring::roaring ${roaring_SOURCE_DIR}/include roaring)
endif()
if(xxHash IN_LIST tarn_missing)
  tarn_adopt(xxHash::headers ${xxhash_SOURCE_DIR})
endif()
if(zstd IN_LIST tarn_missing)
  tarn_adopt(tarn_zstd ${zstd_SOURCE_DIR}/lib libzstd_static)
endif()
if(lz4 IN_LIST tarn_missing)
  tarn_adopt(tarn_lz4 ${lz4_SOURCE_DIR}/lib lz4_static)
endif()
if(libdeflate IN_LIST tarn_missing)
  tarn_adopt(tarn_libdeflate ${libdeflate_SOURCE_DIR} libdeflate_static)
endif()
if(snappy IN_LIST tarn_missing)
  tarn_adopt(tarn_snappy ${snappy_SOURCE_DIR} snappy)
endif()
