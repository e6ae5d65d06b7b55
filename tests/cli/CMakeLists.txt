add_test(NAME cli.global_index COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/global_index.sh
                                       $<TARGET_FILE:tarn_cli> ${PROJECT_SOURCE_DIR}/goldens)

find_package(Python3 3.11 COMPONENTS Interpreter)
find_program(TARN_VALGRIND valgrind)
if(NOT Python3_FOUND)
  set(obstacle "Python 3.11 was not found")
elseif(NOT TARGET tarn_parquet)
  set(obstacle "Arrow's Parquet library was not found")
endif()

# Runs <name>_test.py, unless `obstacle` says why it cannot be run.
function(tarn_add_program_test name)
  if(obstacle)
    tarn_skip_test(cli.${name} "${obstacle}")
    return()
  endif()
  add_test(NAME cli.${name}
    COMMAND Python3::Interpreter -B ${CMAKE_CURRENT_SOURCE_DIR}/${name}_test.py)
  set_tests_properties(cli.${name} PROPERTIES ENVIRONMENT "TARN=$<TARGET_FILE:tarn_cli>")
endfunction()

tarn_add_program_test(answers)
tarn_add_program_test(jobs)

if(NOT CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(obstacle "it reads Linux's /proc")
elseif("${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_DEBUG}" MATCHES "sanitize")
  set(obstacle "the sanitizer would be measured too, and cannot run under a cap on memory")
endif()
tarn_add_program_test(bounds)

if(NOT TARN_VALGRIND)
  set(obstacle "valgrind, which counts the instructions, was not found")
endif()
tarn_add_program_test(growth)
