add_subdirectory(cli)

tarn_add_program(tarn_large_index large_index.cpp)

set(large_index ${CMAKE_CURRENT_BINARY_DIR}/large.index)
add_custom_target(demo
  COMMAND ${CMAKE_COMMAND} -E echo "Prices from 100 to 104.99, in an index that Java Paimon wrote:"
  COMMAND tarn_cli query goldens/btree/orders/index.bin --schema "price DECIMAL(10, 2)"
          --where "price BETWEEN 100 AND 104.99"
  COMMAND tarn_large_index ${large_index} 10000000
  COMMAND ${CMAKE_COMMAND} -E rm ${large_index}
  WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} USES_TERMINAL VERBATIM)

if(TARN_BUILD_TESTS)
  add_test(NAME examples.large_index COMMAND tarn_large_index ${large_index} 50000)
  set_tests_properties(examples.large_index PROPERTIES PASS_REGULAR_EXPRESSION ": 5000 rows.*warm")
endif()
