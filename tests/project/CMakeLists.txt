add_test(NAME project.layers COMMAND ${CMAKE_COMMAND} -Droot=${PROJECT_SOURCE_DIR}
                                     -P ${CMAKE_CURRENT_SOURCE_DIR}/layers.cmake)

find_package(Python3 3.9 COMPONENTS Interpreter)
if(Python3_FOUND)
  add_test(NAME project.docs COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/docs_test.py)
else()
  tarn_skip_test(project.docs "Python 3.9 was not found")
endif()

math(EXPR number "${tarn_VERSION_MAJOR} * 10000 + ${tarn_VERSION_MINOR} * 100 + ${tarn_VERSION_PATCH}")
add_library(version_check OBJECT version.cpp)
target_link_libraries(version_check PRIVATE tarn_program)
target_compile_definitions(version_check PRIVATE
  BUILD_VERSION="${tarn_VERSION}" BUILD_VERSION_NUMBER=${number})

# Every header, and the tutorial, in one unit. It is there for the linter, and is not built by default.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
     ${PROJECT_SOURCE_DIR}/include/tarn/*.hpp)
list(FILTER headers EXCLUDE REGEX "^(${tarn_headers_apart})")
list(JOIN headers ">\n#include <" includes)
file(CONFIGURE OUTPUT tarn_headers.cpp CONTENT
     "#include <${includes}>\n#include <tarn/compiled/planner.ipp>\n#include <tests/project/tutorial_programs.cpp>\n")
add_library(tarn_headers OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/tarn_headers.cpp)
target_include_directories(tarn_headers PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(tarn_headers PRIVATE tarn_program)

# Projects outside the checkout. The tutorial's takes tarn as a subdirectory.
foreach(way IN ITEMS package fetch tutorial)
  if(CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize")
    tarn_skip_test(project.host.${way} "another project would not be built with the sanitizers")
  elseif(tarn_fetches_sources)
    tarn_skip_test(project.host.${way} "another project cannot find packages that this build fetched")
  else()
    set(script consume.sh ${way} ${PROJECT_BINARY_DIR})
    if(way STREQUAL "tutorial")
      set(script tutorial.sh)
    endif()
    add_test(NAME project.host.${way}
      COMMAND bash ${script} "${CMAKE_PREFIX_PATH}" -G ${CMAKE_GENERATOR}
              -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
      WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(project.host.${way} PROPERTIES SKIP_RETURN_CODE 77)
  endif()
endforeach()

# With a package missing, no conda client and no sources in reach, the demo says what to install.
set(bare ${CMAKE_CURRENT_BINARY_DIR}/bare)
add_test(NAME project.without_conda
  COMMAND ${CMAKE_COMMAND} --preset demo --fresh -S ${PROJECT_SOURCE_DIR} -B ${bare}
          -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
          -DCMAKE_DISABLE_FIND_PACKAGE_roaring=ON -DTARN_CONDA=OFF -DTARN_CONDA_PREFIX=${bare}/deps
          -DTARN_SOURCES_URL=${bare}/nowhere)
set_tests_properties(project.without_conda PROPERTIES
  PASS_REGULAR_EXPRESSION "roaring 2.1.2 .libroaring-dev.*Install them")

add_custom_target(toolchains USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/toolchains.sh ${PROJECT_SOURCE_DIR}/build/toolchains)
