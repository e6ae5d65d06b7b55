# Settings for tarn's own programs, tests and benchmarks. None of this reaches tarn::tarn.

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CXX_EXTENSIONS OFF)
  find_program(TARN_CCACHE ccache)
  if(TARN_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${TARN_CCACHE})
  endif()
endif()

if(NOT tarn_builds_programs)
  return()
endif()

find_package(Threads REQUIRED)

add_library(tarn_program INTERFACE)
# libdivsufsort goes before zstd, some builds of which export their own function of that name.
target_link_libraries(tarn_program INTERFACE
  tarn::tarn tarn::dispatch $<TARGET_NAME_IF_EXISTS:tarn_divsufsort> tarn_zstd tarn_lz4 tarn_libdeflate tarn_snappy
  nlohmann_json::nlohmann_json Threads::Threads)
target_compile_options(tarn_program INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef
  # Designated initialisers that leave fields at their defaults are the intended way to set options.
  -Wno-missing-field-initializers
  # GCC 12 reports overlapping copies inside std::string that cannot happen (its bug 105329).
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
  $<$<BOOL:${PROJECT_IS_TOP_LEVEL}>:-Werror>)
# The headers that cannot be compiled with the others, as a regular expression.
set(tarn_headers_apart "tarn/c/|tarn/compiled/")
if(TARGET tarn_divsufsort)
  target_compile_definitions(tarn_program INTERFACE TARN_HAS_DIVSUFSORT)
else()
  string(APPEND tarn_headers_apart "|tarn/codec/divsufsort")
endif()
if(tarn_uses_conda_prefix)
  # The prefix's libraries need its libstdc++, which may be newer than the compiler's.
  target_link_directories(tarn_program INTERFACE ${TARN_CONDA_PREFIX}/lib)
endif()

# Instrumenting the library once for each program would take most of a sanitized build's time. Clang
# can instead generate the code of a precompiled header once, into an object that they all link.
if(TARN_PRECOMPILE AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/tarn/*.hpp)
  list(FILTER headers EXCLUDE REGEX "/include/(${tarn_headers_apart})")
  file(CONFIGURE OUTPUT tarn_precompiled.cpp CONTENT "")
  add_library(tarn_precompiled OBJECT ${CMAKE_CURRENT_BINARY_DIR}/tarn_precompiled.cpp)
  target_precompile_headers(tarn_precompiled PRIVATE ${headers})
  target_link_libraries(tarn_precompiled PUBLIC tarn_program ${CMAKE_DL_LIBS})
  target_compile_options(tarn_precompiled PRIVATE -fpch-codegen -fpch-debuginfo)
  # The object has every inline function, even those of libstdc++ that call what it does not export.
  target_link_options(tarn_precompiled INTERFACE LINKER:--gc-sections)
  set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/tarn_precompiled.cpp PROPERTIES
    COMPILE_OPTIONS "-Xclang;-building-pch-with-obj")
endif()

# Compiles a target's sources as one unit: nearly all the time goes on the headers that they share.
function(tarn_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE tarn_program)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  if(TARGET tarn_precompiled)
    target_precompile_headers(${target} REUSE_FROM tarn_precompiled)
    target_link_libraries(${target} PRIVATE tarn_precompiled)
  endif()
endfunction()
