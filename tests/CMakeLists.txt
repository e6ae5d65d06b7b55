# Each folder of *_test.cpp files is one program, <folder>_test. A folder that needs more than that
# has its own CMakeLists.txt, which may call tarn_add_tests too.

include(GoogleTest)
include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)

add_library(tarn_test_support INTERFACE)
target_link_libraries(tarn_test_support INTERFACE tarn_program)
target_include_directories(tarn_test_support INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_compile_definitions(tarn_test_support INTERFACE TARN_GOLDENS="${PROJECT_SOURCE_DIR}/goldens")

# The folders that TARN_JOIN_TESTS makes one program of, so that they compile the planner once.
set(joined_folders maintenance reads search split_scan table)

# Sets `tests` to the program's target.
function(tarn_add_tests name)
  if(TARN_JOIN_TESTS AND name IN_LIST joined_folders)
    set(name joined)
  endif()
  set(tests ${name}_test PARENT_SCOPE)
  if(TARGET ${name}_test)
    target_sources(${name}_test PRIVATE ${ARGN})
    return()
  endif()
  tarn_add_program(${name}_test ${ARGN})
  target_link_libraries(${name}_test PRIVATE tarn_test_support GTest::gtest_main)
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

# Stands in for a test that this build cannot run, so that ctest lists it as skipped.
function(tarn_skip_test name reason)
  add_test(NAME ${name} COMMAND ${CMAKE_COMMAND} -E echo "Skipped: ${reason}")
  set_tests_properties(${name} PROPERTIES SKIP_REGULAR_EXPRESSION "Skipped: ")
endfunction()

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
list(REMOVE_ITEM entries duckdb) # it needs none of the above, and has its own preset
if(NOT TARN_INTEROP)
  list(REMOVE_ITEM entries interop)
endif()
foreach(folder IN LISTS entries)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  elseif(sources)
    tarn_add_tests(${folder} ${sources})
  endif()
endforeach()
