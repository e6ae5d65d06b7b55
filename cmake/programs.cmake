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
target_link_libraries(tarn_program INTERFACE
  tarn::tarn tarn::dispatch tarn_zstd tarn_lz4 tarn_libdeflate tarn_snappy
  nlohmann_json::nlohmann_json Threads::Threads)
target_compile_options(tarn_program INTERFACE
  -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef
  # Designated initialisers that leave fields at their defaults are the intended way to set options.
  -Wno-missing-field-initializers
  # GCC 12 reports overlapping copies inside std::string that cannot happen (its bug 105329).
  $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>
  $<$<BOOL:${PROJECT_IS_TOP_LEVEL}>:-Werror>)
if(tarn_uses_conda_prefix)
  # The prefix's libraries need its libstdc++, which may be newer than the compiler's.
  target_link_directories(tarn_program INTERFACE ${TARN_CONDA_PREFIX}/lib)
endif()

# Compiles a target's sources as one unit: nearly all the time goes on the headers that they share.
function(tarn_add_program target)
  add_executable(${target} ${ARGN})
  target_link_libraries(${target} PRIVATE tarn_program)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endfunction()
