foreach(check layers docs)
  add_test(NAME project.${check} COMMAND ${CMAKE_COMMAND} -Droot=${PROJECT_SOURCE_DIR}
                                         -P ${CMAKE_CURRENT_SOURCE_DIR}/${check}.cmake)
endforeach()

math(EXPR number "${tarn_VERSION_MAJOR} * 10000 + ${tarn_VERSION_MINOR} * 100 + ${tarn_VERSION_PATCH}")
add_library(version_check OBJECT version.cpp)
target_link_libraries(version_check PRIVATE tarn_program)
target_compile_definitions(version_check PRIVATE
  BUILD_VERSION="${tarn_VERSION}" BUILD_VERSION_NUMBER=${number})

# Every header in one unit. It is there for the linter, and is not built by default.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include
     ${PROJECT_SOURCE_DIR}/include/tarn/*.hpp)
list(FILTER headers EXCLUDE REGEX "^(${tarn_headers_apart})")
list(JOIN headers ">\n#include <" includes)
file(CONFIGURE OUTPUT tarn_headers.cpp CONTENT "#include <${includes}>\n")
add_library(tarn_headers OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/tarn_headers.cpp)
target_link_libraries(tarn_headers PRIVATE tarn_program)

# Fetched packages exist only inside this build, where another project cannot find them.
if(NOT CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize" AND NOT tarn_fetches_sources)
  foreach(way IN ITEMS package subdirectory fetch)
    add_test(NAME project.host.${way}
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/consume.sh ${way} ${PROJECT_BINARY_DIR}
              "${CMAKE_PREFIX_PATH}" -G ${CMAKE_GENERATOR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER})
    set_tests_properties(project.host.${way} PROPERTIES SKIP_RETURN_CODE 77)
  endforeach()
endif()

add_custom_target(toolchains USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/toolchains.sh ${PROJECT_SOURCE_DIR}/build/toolchains)
