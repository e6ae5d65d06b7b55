add_subdirectory(cli)

tarn_add_program(tarn_large_index large_index.cpp)

if(TARN_BUILD_TESTS)
  add_test(NAME examples.large_index
           COMMAND tarn_large_index ${CMAKE_CURRENT_BINARY_DIR}/large.index 50000)
  set_tests_properties(examples.large_index PROPERTIES PASS_REGULAR_EXPRESSION ": 5000 rows.*warm")
endif()
