# pypaimon needs an older pyarrow than the packages in tests/python, so it has its own environment.

if(NOT TARN_INTEROP)
  return()
endif()

tarn_add_python_environment(pypaimon)

# It reads the table that the Java tests leave behind.
add_test(NAME pypaimon.table
  COMMAND ${venv}/bin/python -B ${CMAKE_CURRENT_SOURCE_DIR}/table_test.py)
set_tests_properties(pypaimon.table PROPERTIES LABELS interop
  FIXTURES_REQUIRED "pypaimon;paimon-2.1.1"
  ENVIRONMENT "TARN=$<TARGET_FILE:tarn_cli>;WAREHOUSE=${PROJECT_BINARY_DIR}/tests/interop/2.1.1/maintained")
