file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tarn_add_tests(split ${sources})
target_compile_definitions(split_test PRIVATE TARN_PROGRAM="$<TARGET_FILE:tarn_cli>")
add_dependencies(split_test tarn_cli)

# For tests/interop.
if(TARN_INTEROP)
  tarn_add_program(write_splits write_splits.cpp)
  set_target_properties(write_splits PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
endif()
