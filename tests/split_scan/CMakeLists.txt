file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tarn_add_tests(split_scan ${sources})
target_compile_definitions(${tests} PRIVATE
  TARN_PROGRAM="$<TARGET_FILE:tarn_cli>" TARN_HAS_PARQUET=$<TARGET_EXISTS:tarn_parquet>)
add_dependencies(${tests} tarn_cli)
if(TARGET tarn_parquet)
  add_dependencies(${tests} tarn_parquet)
endif()
