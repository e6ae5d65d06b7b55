add_test(NAME cli.global_index COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/global_index.sh
                                       $<TARGET_FILE:tarn_cli> ${PROJECT_SOURCE_DIR}/goldens)

find_package(Python3 3.11 COMPONENTS Interpreter)
if(NOT Python3_FOUND OR NOT TARGET tarn_parquet)
  return()
endif()

function(tarn_add_program_test name)
  add_test(NAME cli.${name}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(cli.${name} PROPERTIES ENVIRONMENT "TARN=$<TARGET_FILE:tarn_cli>")
endfunction()

tarn_add_program_test(answers)
tarn_add_program_test(jobs)
# A sanitizer would be measured too, and cannot run under a cap on the address space.
if(CMAKE_SYSTEM_NAME STREQUAL "Linux" AND NOT "${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_DEBUG}" MATCHES "sanitize")
  tarn_add_program_test(bounds)
endif()
