# The two promises to users. Each release adds programs and a folder of files, and none of them is
# ever changed: a program written against a release still builds and works, and what a release wrote
# still opens.

if(CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize")
  tarn_skip_test(compatibility "the other tests cover the same code under the sanitizers")
  return()
endif()

tarn_add_program(program_0_1 program_0_1.cpp)
add_library(surface_0_1 OBJECT surface_0_1.cpp)
target_link_libraries(surface_0_1 PRIVATE tarn_program)
target_compile_options(surface_0_1 PRIVATE -O0)  # it is never run
tarn_add_program(program_0_2 program_0_2.cpp surface_0_2.cpp)

foreach(release IN ITEMS 0_1 0_2)
  string(REPLACE _ . files ${release})
  set(files ${CMAKE_CURRENT_SOURCE_DIR}/${files})
  add_test(NAME compatibility.cpp_${release} COMMAND program_${release} ${files})

  add_executable(c_program_${release} program_${release}.c)
  target_link_libraries(c_program_${release} PRIVATE tarn::c_shared)
  target_compile_options(c_program_${release} PRIVATE -Wall -Wextra -Wpedantic -Werror)
  add_test(NAME compatibility.c_${release} COMMAND c_program_${release} WORKING_DIRECTORY ${files})

  add_test(NAME compatibility.includes_${release}
    COMMAND ${CMAKE_COMMAND} -Droot=${PROJECT_SOURCE_DIR}
            -Dpinned=${CMAKE_CURRENT_SOURCE_DIR}/includes_${release}.txt
            -P ${CMAKE_CURRENT_SOURCE_DIR}/includes.cmake)
endforeach()

add_test(NAME compatibility.command_line_0_2
  COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/command_line_0_2.sh $<TARGET_FILE:tarn_cli> ${PROJECT_SOURCE_DIR})
foreach(part IN ITEMS files tables)
  add_test(NAME compatibility.command_line_0_1_${part}
    COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/command_line_0_1.sh $<TARGET_FILE:tarn_cli>
            ${PROJECT_SOURCE_DIR} ${part})
endforeach()
if(NOT TARGET tarn_parquet)
  set_tests_properties(compatibility.command_line_0_1_tables compatibility.command_line_0_2 PROPERTIES
    SKIP_REGULAR_EXPRESSION "is built when Arrow's Parquet library is found")
endif()
