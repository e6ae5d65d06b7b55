foreach(check layers docs)
  add_test(NAME project.${check} COMMAND ${CMAKE_COMMAND} -Droot=${PROJECT_SOURCE_DIR}
                                         -P ${CMAKE_CURRENT_SOURCE_DIR}/${check}.cmake)
endforeach()

# Builds and runs a host that takes tarn by add_subdirectory.
if(NOT CMAKE_CXX_FLAGS_DEBUG MATCHES "sanitize")
  add_test(NAME project.subdirectory
    COMMAND ${CMAKE_CTEST_COMMAND}
      --build-and-test ${CMAKE_CURRENT_SOURCE_DIR}/host ${CMAKE_CURRENT_BINARY_DIR}/host
      --build-generator ${CMAKE_GENERATOR}
      --build-options -DTARN_SOURCE=${PROJECT_SOURCE_DIR} -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER}
                      "-DCMAKE_PREFIX_PATH=${CMAKE_PREFIX_PATH}"
      --test-command host ${PROJECT_SOURCE_DIR}/goldens/btree/orders/index.bin)
  # Fetched packages exist only inside this build, where another project cannot find them.
  set_tests_properties(project.subdirectory PROPERTIES DISABLED $<BOOL:${tarn_fetches_sources}>
                       PASS_REGULAR_EXPRESSION "\n18 rows")
endif()
