set(warnings -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wundef -Werror)
set(c99 C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
set(examples ${PROJECT_SOURCE_DIR}/docs/examples/c)

# C99, against the static library. The worker is for tests/interop too.
add_executable(c99_test c99_test.c signatures.c)
add_executable(c_worker ${examples}/worker.c)
foreach(program IN ITEMS c99_test c_worker)
  target_link_libraries(${program} PRIVATE tarn::c_static)
  target_compile_options(${program} PRIVATE ${warnings})
  set_target_properties(${program} PROPERTIES
    ${c99} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endforeach()
add_test(NAME c.c99 COMMAND c99_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
add_test(NAME c.worker WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND sh -c
  "echo \"status = 'returned' AND amount > 490\" | \"$0\" goldens/scan/shop.db/orders goldens/scan/orders-0.split"
  $<TARGET_FILE:c_worker>)
set_tests_properties(c.worker PROPERTIES
  PASS_REGULAR_EXPRESSION "^[^\t]*\tfirst\texact\t283 \n[^\t]*\tfirst\texact\t343 \n$")

# C++17, against the shared one.
add_executable(cxx17_test cxx17_test.cpp table_test.cpp)
target_link_libraries(cxx17_test PRIVATE tarn::c_shared GTest::gtest_main nlohmann_json::nlohmann_json)
target_include_directories(cxx17_test PRIVATE ${PROJECT_SOURCE_DIR}/tests)
target_compile_options(cxx17_test PRIVATE ${warnings})
set_target_properties(cxx17_test PROPERTIES CXX_STANDARD 17 CXX_STANDARD_REQUIRED ON)
add_test(NAME c.cxx17 COMMAND cxx17_test WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# The example that reads a table's rows needs a Parquet reader.
find_package(Parquet CONFIG QUIET)
if(TARGET Parquet::parquet_shared)
  add_executable(c_range_query ${examples}/range_query.c ${examples}/parquet_reader.cpp)
  target_link_libraries(c_range_query PRIVATE tarn::c_shared Parquet::parquet_shared)
  target_compile_options(c_range_query PRIVATE ${warnings})
  set_target_properties(c_range_query PROPERTIES ${c99} CXX_STANDARD 20)
  target_compile_definitions(cxx17_test PRIVATE RANGE_QUERY="$<TARGET_FILE:c_range_query>")
  add_dependencies(cxx17_test c_range_query)
else()
  target_compile_definitions(cxx17_test PRIVATE RANGE_QUERY="")
endif()

foreach(kind IN ITEMS shared static)
  add_test(NAME c.exports.${kind} COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DKIND=${kind}
    -DLIBRARY=$<TARGET_FILE:tarn_c_${kind}> -P ${CMAKE_CURRENT_SOURCE_DIR}/exports.cmake)
endforeach()
