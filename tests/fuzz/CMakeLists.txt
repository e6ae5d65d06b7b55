file(GLOB groups CONFIGURE_DEPENDS *_targets.cpp)

if(TARN_FUZZ)
  # Not one unit, so that a change to one group rebuilds only that.
  add_executable(tarn_fuzz driver.cpp target.cpp ${groups})
  target_link_options(tarn_fuzz PRIVATE -fsanitize=fuzzer)
  set_target_properties(tarn_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
else()
  # Without libFuzzer the driver cannot link, but it is still compiled and linted.
  add_library(tarn_fuzz OBJECT driver.cpp)
endif()
target_link_libraries(tarn_fuzz PRIVATE tarn_test_support tarn::c_shared GTest::gtest)

file(GLOB tests CONFIGURE_DEPENDS *_test.cpp)
tarn_add_tests(fuzz ${tests} target.cpp ${groups})
target_link_libraries(fuzz_test PRIVATE tarn::c_shared)
target_compile_definitions(fuzz_test PRIVATE TARN_CORPUS="${CMAKE_CURRENT_SOURCE_DIR}/corpus")

if(TARN_FUZZ)
  set(TARN_FUZZ_SECONDS 300 CACHE STRING "How long each fuzzer runs")
  add_custom_target(fuzz
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/run $<TARGET_FILE:tarn_fuzz> ${TARN_FUZZ_SECONDS}
    USES_TERMINAL VERBATIM)
endif()
