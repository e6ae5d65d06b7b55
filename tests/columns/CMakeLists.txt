file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tarn_add_tests(columns ${sources})
target_compile_definitions(columns_test PRIVATE
  TARN_PROGRAM="$<TARGET_FILE:tarn_cli>" TARN_HAS_PARQUET=$<TARGET_EXISTS:tarn_parquet>)
add_dependencies(columns_test tarn_cli)
if(TARGET tarn_parquet)
  # For TARN_HAS_ORC.
  target_compile_definitions(columns_test PRIVATE
    $<TARGET_PROPERTY:tarn_parquet,COMPILE_DEFINITIONS>)
  add_dependencies(columns_test tarn_parquet)
endif()
