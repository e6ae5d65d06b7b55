file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
tarn_add_tests(other_writers ${sources})
target_compile_definitions(other_writers_test PRIVATE
  TARN_PROGRAM="$<TARGET_FILE:tarn_cli>" TARN_HAS_PARQUET=$<TARGET_EXISTS:tarn_parquet>)
add_dependencies(other_writers_test tarn_cli)
if(TARGET tarn_parquet)
  add_dependencies(other_writers_test tarn_parquet)
endif()
