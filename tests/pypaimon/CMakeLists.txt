# pypaimon needs an older pyarrow than the packages in tests/python, so it has its own environment.

if(NOT TARN_INTEROP)
  return()
endif()

find_package(Python3 3.11 REQUIRED COMPONENTS Interpreter)
set(venv ${CMAKE_CURRENT_BINARY_DIR}/venv)

add_test(NAME pypaimon.install
  COMMAND sh -c [["$0" -m venv "$1" && "$1/bin/pip" install --quiet --no-compile -r "$2"]]
          ${Python3_EXECUTABLE} ${venv} ${CMAKE_CURRENT_SOURCE_DIR}/requirements.txt)
set_tests_properties(pypaimon.install PROPERTIES LABELS interop FIXTURES_SETUP pypaimon TIMEOUT 900)

# It reads the table that the Java tests leave behind.
add_test(NAME pypaimon.table
  COMMAND ${venv}/bin/python -B ${CMAKE_CURRENT_SOURCE_DIR}/table_test.py)
set_tests_properties(pypaimon.table PROPERTIES LABELS interop
  FIXTURES_REQUIRED "pypaimon;paimon-2.1.1"
  ENVIRONMENT "TARN=$<TARGET_FILE:tarn_cli>;WAREHOUSE=${PROJECT_BINARY_DIR}/tests/interop/2.1.1/maintained")
