# Each folder of *_test.cpp files is one program, <folder>_test. A folder that needs more than that
# has its own CMakeLists.txt, which may call tarn_add_tests too.

include(GoogleTest)

function(tarn_add_tests name)
  tarn_add_program(${name}_test ${ARGN})
  target_include_directories(${name}_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  target_link_libraries(${name}_test PRIVATE GTest::gtest_main)
  target_compile_definitions(${name}_test PRIVATE TARN_GOLDENS="${PROJECT_SOURCE_DIR}/goldens")
  gtest_discover_tests(${name}_test TEST_PREFIX ${name}. DISCOVERY_MODE PRE_TEST
                       DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES)
endfunction()

file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *)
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
