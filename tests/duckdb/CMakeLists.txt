# The extension, loaded into DuckDB's Python package.

include(${PROJECT_SOURCE_DIR}/cmake/python_tests.cmake)
tarn_add_python_environment(duckdb)
file(GLOB tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_test.py)
foreach(test IN LISTS tests)
  string(REPLACE _test.py "" name ${test})
  add_test(NAME duckdb.${name} COMMAND ${venv}/bin/python -B ${CMAKE_CURRENT_SOURCE_DIR}/${test}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(duckdb.${name} PROPERTIES FIXTURES_REQUIRED duckdb TIMEOUT 600 ENVIRONMENT
    "PYTHONPATH=${PROJECT_SOURCE_DIR}/docs/examples/duckdb;EXTENSION=$<TARGET_FILE:tarn_duckdb>")
endforeach()
