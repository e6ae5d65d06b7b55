file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tarn_add_tests(split_scan ${sources})
target_compile_definitions(split_scan_test PRIVATE
  TARN_PROGRAM="$<TARGET_FILE:tarn_cli>" TARN_HAS_PARQUET=$<TARGET_EXISTS:tarn_parquet>)
add_dependencies(split_scan_test tarn_cli)
if(TARGET tarn_parquet)
  add_dependencies(split_scan_test tarn_parquet)
endif()
