# Each *_bench.cpp registers its own benchmarks. A folder with a CMakeLists.txt adds a program that
# needs more than tarn's usual dependencies.

file(GLOB sources CONFIGURE_DEPENDS *_bench.cpp)
add_executable(tarn_bench main.cpp ${sources})
target_link_libraries(tarn_bench PRIVATE tarn_program benchmark::benchmark)
target_include_directories(tarn_bench PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(tarn_bench PRIVATE TARN_GOLDENS="${PROJECT_SOURCE_DIR}/goldens")
# Nobody times a debug build. There the linter compiles the benchmarks.
set_target_properties(tarn_bench PROPERTIES EXCLUDE_FROM_ALL $<CONFIG:Debug> RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

file(GLOB lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list IN LISTS lists)
  cmake_path(GET list PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
